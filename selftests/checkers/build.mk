# SPDX-License-Identifier: MIT
#
# One program, built as its author would for each checker, with the ordinary libraries.

CHECKED := $(addprefix build/selftests/checked-,cc-thread cc-address cc-valgrind \
						wdcc-thread wdcc-address wdcc-valgrind)

$(eval $(call with_wdcc,$(filter build/selftests/checked-wdcc-%,$(CHECKED))))

build/selftests/checked-%-thread: private OWN_FLAGS := -fsanitize=thread
build/selftests/checked-%-address: private OWN_FLAGS := -fsanitize=address
# Valgrind cannot read all of clang's DWARF 5.
build/selftests/checked-%-valgrind: private OWN_FLAGS := -gdwarf-4

$(CHECKED): $(wildcard selftests/checkers/* include/*.h) | $(LIBRARIES) build/lib/libwdz.so packages-test
	$(call say,CC)
	$(CC) $(BASE_FLAGS) $(WARNINGS) -O1 -g $(OWN_FLAGS) -pthread $(filter %.c,$^) \
		-Lbuild/lib -lwdz $(OUR_LIBS) -lz -o $@

tests needs/checkers: $(CHECKED)
.PHONY: needs/checkers
