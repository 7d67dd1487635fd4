# SPDX-License-Identifier: MIT

HARNESS := -isystem build/guest/linux-source/tools/testing/selftests
TEST_PROGRAMS := $(patsubst %.c,build/%,$(wildcard selftests/*.c))
TEST_LIBS := -lcrypto -lz

# The harness's macros compare signed with unsigned.
TEST_FLAGS := $(HARNESS) -Wno-sign-compare
build/obj/selftests/%.o: OWN_FLAGS := $(TEST_FLAGS)
$(call objects,selftests/*.c selftests/*/*.c): build/guest/linux-source.id | packages-test

$(TEST_PROGRAMS): build/%: build/obj/%.o $(call objects,selftests/support/*.c) $(LIBRARIES)
	$(call say,LD)
	$(LINK) $(filter %.o,$^) $(OUR_LIBS) $(TEST_LIBS) -o $@

# The engine on the host, with a body of the tests' own.
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all
ENGINE_TESTS := $(patsubst %.c,build/%,$(filter-out %/rig.c,$(wildcard selftests/engine/*.c)))
ENGINE_RIG := $(wildcard kernel/engine/*.c kernel/engine/*/*.c) selftests/engine/rig.c \
	      selftests/support/data.c

build/obj/sanitized/%.o: %.c build/guest/linux-source.id | packages-test
	$(call say,CC)
	$(COMPILE) $(SANITIZERS) -Ikernel $(if $(filter selftests/%,$<),$(TEST_FLAGS)) -c $< -o $@

$(ENGINE_TESTS): build/%: build/obj/sanitized/%.o $(ENGINE_RIG:%.c=build/obj/sanitized/%.o)
	$(call say,LD)
	$(LINK) $(SANITIZERS) $^ $(TEST_LIBS) -lnettle -lm -o $@

build/selftests/bench: $(call objects,selftests/bench/*.c) $(LIBRARIES)
	$(call say,LD)
	$(LINK) $(filter %.o,$^) $(OUR_LIBS) -o $@

build/classic/%/.built: $(wildcard selftests/bench/classic/*) build/guest/linux-%.id
	$(call say,KBUILD)
	$(call kbuild,build/guest/linux-$*,selftests/bench/classic,$(@D))
	touch $@

BENCH := build/selftests/bench build/classic/$(FLAVOUR)/.built

tests: guest build/modules/release/.built $(TEST_PROGRAMS) $(ENGINE_TESTS) build/selftests/bench \
       build/classic/release/.built

test: tests
	FLAVOUR=$(FLAVOUR) selftests/run $(ONLY)

bench: guest $(BENCH)
	qemu/wd-vm $(if $(filter debug,$(FLAVOUR)),--debug) \
		--module build/classic/$(FLAVOUR)/wd_classic.ko -- \
		build/selftests/bench build/bench.tsv $(ONLY) </dev/null

.PHONY: tests test bench
