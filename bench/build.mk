# SPDX-License-Identifier: MIT

$(eval $(call with_wdcc,$(call objects,bench/kernels/*.c)))
$(BUILD)/obj/bench/%.o: OWN_FLAGS := $(TEST_FLAGS)
$(call objects,bench/kernels/float.c): OWN_FLAGS += -fno-math-errno
$(call objects,bench/*.c bench/*/*.c): $(BUILD)/guest/linux-source.id | packages-test

# The baseline of device code has the same compiler, and is as scalar as the device.
$(BUILD)/obj/cpu/bench/%.o: private override CC := $(LLVM)/bin/clang $(CLANG_TARGET) \
	-fno-vectorize -fno-slp-vectorize -ffp-contract=off -fno-math-errno

build/bench/riscv-workloads: bench/riscv/main.c bench/kernels/integer.c bench/kernels/workloads.h \
			     | packages-build
	$(call say,CC)
	$(LLVM)/bin/clang --target=riscv64-linux-gnu -march=rv64g -mno-strict-align -O2 \
		$(BASE_FLAGS) $(WARNINGS) -static -fuse-ld=lld $(filter %.c,$^) -o $@

$(BUILD)/bench/bench: $(call objects,bench/*.c bench/kernels/*.c) \
		       $(patsubst %,$(BUILD)/obj/cpu/bench/kernels/%.o,integer float) $(RECOGNISER) \
		       $(call objects,samples/histogram/adapter/*.c) \
		       $(BUILD)/obj/selftests/devices/histogram_sharing/client.o \
		       $(call objects,selftests/support/*.c) $(LIBRARIES) \
		       | $(if $(WD_ARCH),,build/bench/riscv-workloads)
	$(call say,LD)
	$(LINK) $(filter %.o,$^) $(OUR_LIBS) $(TEST_LIBS) -ldeflate -lisal -luring -lm -o $@

$(BUILD)/classic/%/.built: $(wildcard bench/classic/*) $(BUILD)/guest/linux-%.id
	$(call say,KBUILD)
	$(call kbuild,$(BUILD)/guest/linux-$*,bench/classic,$(@D))
	touch $@

BENCH := $(BUILD)/bench/bench $(BUILD)/classic/$(FLAVOUR)/.built $(BUILD)/histogram/$(FLAVOUR)/.built

BENCH_GUEST := qemu/wd-vm $(if $(filter debug,$(FLAVOUR)),--debug) $(if $(WD_ARCH),--package python3) \
	       $(if $(filter 64k,$(FLAVOUR)),--pages 64K) --qemu -global --qemu wda.workers=1 \
	       --model samples/histogram/model \
	       --module $(BUILD)/classic/$(FLAVOUR)/wd_classic.ko -- $(BUILD)/bench/bench

# The baselines on the host need the host's own build.
host-bench: $(if $(WD_ARCH),host-tools)
	$(if $(WD_ARCH),$(MAKE) ARCH= build/bench/bench,true)

bench: guest host-bench $(BENCH) $(BUILD)/guest/linux-source.id $(if $(filter-out chart,$(ONLY)),,| packages-bench)
ifneq ($(ONLY),chart)
	WD_TEST_FILES=$$(selftests/support/corpus) \
		build/bench/bench $(BUILD)/bench.tsv '$(ONLY)' \
		$(BENCH_GUEST) --guest $(BUILD)/histogram/$(FLAVOUR)/histogram.ko
endif
ifeq ($(filter-out chart,$(ONLY)),)
	build/bench/bench --sizes host >$(BUILD)/bench-sizes-host.tsv
	$(BENCH_GUEST) --sizes guest >$(BUILD)/bench-sizes.tsv </dev/null
	gnuplot -c bench/chart.gp $(BUILD)/bench-sizes-host.tsv $(BUILD)/bench-sizes.tsv >$(BUILD)/bench.svg
	echo "the chart of time against size is $(BUILD)/bench.svg"
endif

.PHONY: bench host-bench
