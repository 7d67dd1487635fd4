# SPDX-License-Identifier: MIT

FUZZERS := $(addprefix build/selftests/fuzz/,engine gzip image programs)
FUZZ_CC := $(LLVM)/bin/clang
fuzzed = $(patsubst %.c,build/obj/fuzzed/%.o,$(wildcard $(1)))

build/obj/fuzzed/%.o: %.c selftests/fuzz/build.mk | packages-test
	$(call say,CC)
	$(FUZZ_CC) $(BASE_FLAGS) $(WARNINGS) -I. $(WDRT_FLAGS) -O1 -g -MMD -MP $(SANITIZERS) \
		-fsanitize=fuzzer-no-link -fno-sanitize-coverage=trace-cmp $(FUZZ_FLAGS) -c $< -o $@

$(FUZZERS): build/%: $(call fuzzed,selftests/fuzz/fuzz.c) $(call objects,selftests/support/data.c)
	$(call say,LD)
	$(FUZZ_CC) $(SANITIZERS) -fsanitize=fuzzer $(filter %.o,$^) $(OWN_LIBS) \
		-lcrypto -lnettle -lz -o $@

build/selftests/fuzz/engine: $(call fuzzed,selftests/fuzz/engine/*.c selftests/engine/rig.c \
					   $(ENGINE_SOURCES))

FUZZED_LIBWDA := $(call fuzzed,$(sort $(wildcard lib/wd/*.c) $(LIBWDA_SOURCES)))
build/selftests/fuzz/programs: $(call fuzzed,selftests/fuzz/programs/*.c) $(FUZZED_LIBWDA)
build/selftests/fuzz/gzip: $(call fuzzed,selftests/fuzz/gzip/*.c tools/wd/gzip-format.c) \
			   $(FUZZED_LIBWDA)

# The code that switches stacks must have no frames of ASan's. One type calls all kernels.
$(FUZZED_LIBWDA) $(call fuzzed,selftests/fuzz/programs/*.c): private FUZZ_FLAGS := \
	-mllvm -asan-stack=0 -fno-sanitize=function -fno-sanitize-coverage=stack-depth

build/obj/fuzzed/lib/runtime/load.o: $(WDRT_IMAGE)
build/selftests/fuzz/image: private OWN_LIBS := -Wl,--wrap=read_whole,--wrap=add_word
build/selftests/fuzz/image: $(call fuzzed,selftests/fuzz/image/*.c lib/runtime/load.c \
	lib/runtime/unfuse.c tools/wdcc/graph.c tools/wdcc/util.c) $(FUZZED_LIBWDA)

build/selftests/fuzz/syscalls: $(call objects,selftests/fuzz/syscalls/*.c selftests/support/*.c) \
			       $(LIBRARIES)
	$(call say,LD)
	$(LINK) $(filter %.o,$^) $(subst ORIGIN,ORIGIN/..,$(OUR_LIBS)) $(TEST_LIBS) -o $@

tests needs/fuzz: $(FUZZERS)
tests needs/fuzz-syscalls: build/selftests/fuzz/syscalls $(IN_GUEST)

fuzz: $(FUZZERS) build/selftests/fuzz/syscalls
	selftests/fuzz/run '$(or $(MINUTES),1)' '$(SEED)' $(ONLY)

.PHONY: fuzz needs/fuzz needs/fuzz-syscalls
