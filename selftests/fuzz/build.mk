# SPDX-License-Identifier: MIT

FUZZERS := $(addprefix $(BUILD)/selftests/fuzz/,engine gzip image programs)
FUZZ_CC := $(LLVM)/bin/clang
fuzzed = $(patsubst %.c,$(BUILD)/obj/fuzzed/%.o,$(wildcard $(1)))

$(BUILD)/obj/fuzzed/%.o: %.c selftests/fuzz/build.mk | packages-test
	$(call say,CC)
	$(FUZZ_CC) $(BASE_FLAGS) $(WARNINGS) -I. $(WDRT_FLAGS) -O1 -g -MMD -MP $(SANITIZERS) \
		-fsanitize=fuzzer-no-link -fno-sanitize-coverage=trace-cmp $(FUZZ_FLAGS) -c $< -o $@

$(FUZZERS): $(BUILD)/%: $(call fuzzed,selftests/fuzz/support/fuzz.c) $(call objects,selftests/support/data.c)
	$(call say,LD)
	$(FUZZ_CC) $(SANITIZERS) -fsanitize=fuzzer $(filter %.o,$^) $(OWN_LIBS) \
		-lcrypto -lisal -lnettle -lz -o $@

$(BUILD)/selftests/fuzz/engine: $(call fuzzed,selftests/fuzz/engine/*.c selftests/engine/support/rig.c \
					   $(ENGINE_SOURCES))

FUZZED_LIBWDA := $(call fuzzed,$(sort $(wildcard lib/wd/*.c) $(LIBWDA_SOURCES)))
$(BUILD)/selftests/fuzz/programs: $(call fuzzed,selftests/fuzz/programs/*.c) $(FUZZED_LIBWDA)
$(BUILD)/selftests/fuzz/gzip: $(call fuzzed,selftests/fuzz/gzip/*.c tools/wd/gzip-format.c \
					 tools/wd/gzip-*flate.c) \
			   $(FUZZED_LIBWDA)

# The code that switches stacks must have no frames of ASan's. One type calls all kernels.
$(FUZZED_LIBWDA) $(call fuzzed,selftests/fuzz/programs/*.c): private FUZZ_FLAGS := \
	-mllvm -asan-stack=0 -fno-sanitize=function -fno-sanitize-coverage=stack-depth

$(BUILD)/obj/fuzzed/lib/runtime/load.o: $(WDRT_IMAGE)
$(BUILD)/selftests/fuzz/image: private OWN_LIBS := -Wl,--wrap=read_whole,--wrap=add_word
$(BUILD)/selftests/fuzz/image: $(call fuzzed,selftests/fuzz/image/*.c lib/runtime/load.c \
	lib/runtime/unfuse.c tools/wdcc/call-graph.c tools/wdcc/util.c) $(FUZZED_LIBWDA)

need/fuzzers: $(FUZZERS) ;

fuzz: $(FUZZERS) $(BUILD)/selftests/fuzz_syscalls
	selftests/fuzz/fuzz.sh '$(or $(MINUTES),1)' '$(SEED)' $(ONLY)

soak: $(BUILD)/selftests/soak guest-$(TEST_FLAVOUR)
	selftests/fuzz/soak.sh $(TEST_FLAVOUR) '$(or $(MINUTES),5)' '$(SEED)'

MODELS := $(patsubst selftests/fuzz/%.pml,$(BUILD)/selftests/%, \
	    $(filter-out %/memory.pml,$(wildcard selftests/fuzz/models/*.pml)))

# spin writes its checker's source into the working directory.
$(MODELS): $(BUILD)/selftests/%: selftests/fuzz/%.pml selftests/fuzz/models/memory.pml | packages-test
	$(call say,SPIN)
	mkdir -p $@.source
	cd $@.source && spin -a $(abspath $<)
	$(CC) -w -O1 -DSAFETY -DNOREDUCE -DCOLLAPSE -DVECTORSZ=2048 $@.source/pan.c -o $@

need/models: $(MODELS) ;

.PHONY: fuzz soak
