# SPDX-License-Identifier: MIT

$(eval $(call with_wdcc,$(call objects,bench/kernels/*.c)))
$(BUILD)/obj/bench/%.o: OWN_FLAGS := $(TEST_FLAGS)
$(call objects,bench/*.c bench/*/*.c): $(BUILD)/guest/linux-source.id | packages-test

# The interpreter's baseline has the same compiler as the device's code.
$(BUILD)/obj/cpu/bench/%.o: private override CC := $(LLVM)/bin/clang $(CLANG_TARGET)

$(BUILD)/bench/bench: $(call objects,bench/*.c bench/kernels/*.c) \
		       $(BUILD)/obj/cpu/bench/kernels/workloads.o $(RECOGNISER) \
		       $(call objects,samples/histogram/adapter/*.c) \
		       $(BUILD)/obj/selftests/devices/histogram_sharing/client.o \
		       $(call objects,selftests/support/*.c) $(LIBRARIES)
	$(call say,LD)
	$(LINK) $(filter %.o,$^) $(OUR_LIBS) $(TEST_LIBS) -ldeflate -lisal -luring -lm -o $@

$(BUILD)/classic/%/.built: $(wildcard bench/classic/*) $(BUILD)/guest/linux-%.id
	$(call say,KBUILD)
	$(call kbuild,$(BUILD)/guest/linux-$*,bench/classic,$(@D))
	touch $@

BENCH := $(BUILD)/bench/bench $(BUILD)/classic/$(FLAVOUR)/.built $(BUILD)/histogram/$(FLAVOUR)/.built

BENCH_GUEST := qemu/wd-vm $(if $(filter debug,$(FLAVOUR)),--debug) --qemu -global --qemu wda.workers=1 \
	       --model samples/histogram/model \
	       --module $(BUILD)/classic/$(FLAVOUR)/wd_classic.ko -- $(BUILD)/bench/bench

bench: guest $(BENCH) $(BUILD)/guest/linux-source.id $(if $(filter-out chart,$(ONLY)),,| packages-bench)
ifneq ($(ONLY),chart)
	WD_TEST_FILES=$$(selftests/support/corpus) \
		$(BUILD)/bench/bench $(BUILD)/bench.tsv '$(ONLY)' \
		$(BENCH_GUEST) --guest $(BUILD)/histogram/$(FLAVOUR)/histogram.ko
endif
ifeq ($(filter-out chart,$(ONLY)),)
	$(BENCH_GUEST) --sizes >$(BUILD)/bench-sizes.tsv </dev/null
	gnuplot -c bench/chart.gp $(BUILD)/bench-sizes.tsv >$(BUILD)/bench.svg
	echo "the chart of time against size is $(BUILD)/bench.svg"
endif

.PHONY: bench
