# SPDX-License-Identifier: MIT

# calls.c also calls functions in an archive, in a shared object, and in a file that cc compiled.
ARCHIVED := $(call objects,selftests/offload/support/archived.c)
$(eval $(call with_wdcc,$(ARCHIVED)))
build/obj/selftests/archived.a: $(ARCHIVED)
build/selftests/calls: build/obj/selftests/archived.a build/obj/cpu/selftests/offload/calls/shapes.o

# sanitizers.sh runs one program, built for each checker as its author would build it.
SCENES := $(foreach compiler,cc wdcc,$(addprefix build/selftests/checked-$(compiler)-, \
		thread address valgrind))
$(eval $(call with_wdcc,$(filter build/selftests/checked-wdcc-%,$(SCENES))))

build/selftests/checked-%-thread: private OWN_FLAGS := -fsanitize=thread
build/selftests/checked-%-address: private OWN_FLAGS := -fsanitize=address
# Valgrind cannot read all of clang's DWARF 5.
build/selftests/checked-%-valgrind: private OWN_FLAGS := -gdwarf-4

$(SCENES): $(wildcard selftests/offload/sanitizers/* include/*.h) \
	   | $(LIBRARIES) $(RUNTIME) build/lib/libwdz.so packages-test
	$(call say,CC)
	$(CC) $(BASE_FLAGS) $(WARNINGS) -O1 -g $(OWN_FLAGS) -pthread $(filter %.c,$^) \
		-Lbuild/lib -lwdz $(OUR_LIBS) -lz -o $@

need/sanitized-scenes: $(SCENES) ;

# Unpacking takes longer than the sample of the tests does. The ieee tests join the others.
build/selftests/gcc-torture: | packages-test
	$(call say,TAR)
	rm -rf $@.new && mkdir $@.new
	tar -C $@.new -xf /usr/src/gcc-12/gcc-12*.tar.xz --strip-components=5 --exclude=builtins \
		--wildcards '*/gcc/testsuite/gcc.c-torture/execute'
	cp -n $@.new/ieee/*.[ch] $@.new
	mv $@.new $@
