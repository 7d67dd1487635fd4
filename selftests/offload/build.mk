# SPDX-License-Identifier: MIT

# calls.c also calls functions in an archive, in a shared object, and in a file that cc compiled.
ARCHIVED := $(call objects,selftests/offload/support/archived.c)
$(eval $(call with_wdcc,$(ARCHIVED)))
$(BUILD)/obj/selftests/archived.a: $(ARCHIVED)
$(BUILD)/selftests/calls: $(BUILD)/obj/selftests/archived.a $(BUILD)/obj/cpu/selftests/offload/calls/shapes.o

# sanitizers.sh runs one program, built for each checker as its author would build it.
SCENES := $(foreach compiler,cc wdcc,$(addprefix $(BUILD)/selftests/checked-$(compiler)-, \
		thread address valgrind))
$(eval $(call with_wdcc,$(filter $(BUILD)/selftests/checked-wdcc-%,$(SCENES))))

$(BUILD)/selftests/checked-%-thread: private OWN_FLAGS := -fsanitize=thread
$(BUILD)/selftests/checked-%-address: private OWN_FLAGS := -fsanitize=address
# Valgrind cannot read all of clang's DWARF 5.
$(BUILD)/selftests/checked-%-valgrind: private OWN_FLAGS := -gdwarf-4

$(SCENES): $(wildcard selftests/offload/sanitizers/* include/*.h) \
	   | $(LIBRARIES) $(RUNTIME) $(BUILD)/lib/libwdz.so packages-test
	$(call say,CC)
	$(CC) $(BASE_FLAGS) $(WARNINGS) -O1 -g $(OWN_FLAGS) -pthread $(filter %.c,$^) \
		-L$(BUILD)/lib -lwdz $(OUR_LIBS) -lz -o $@

need/sanitized-scenes: $(SCENES) ;

# Unpacking takes longer than the sample of the tests does. The ieee tests join the others.
$(BUILD)/selftests/gcc-torture: | packages-test
	$(call say,TAR)
	rm -rf $@.new && mkdir $@.new
	tar -C $@.new -xf /usr/src/gcc-12/gcc-12*.tar.xz --strip-components=5 --exclude=builtins \
		--wildcards '*/gcc/testsuite/gcc.c-torture/execute'
	cp -n $@.new/ieee/*.[ch] $@.new
	mv $@.new $@
