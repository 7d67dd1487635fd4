# SPDX-License-Identifier: MIT

$(eval $(call with_wdcc,$(call objects,bench/kernels/*.c)))
build/obj/bench/%.o: OWN_FLAGS := $(TEST_FLAGS)
$(call objects,bench/*.c bench/*/*.c): build/guest/linux-source.id | packages-test

# The interpreter's baseline has the same compiler as the device's code.
build/obj/cpu/bench/%.o: private override CC := $(LLVM)/bin/clang

build/bench/bench: $(call objects,bench/*.c bench/kernels/*.c) \
		       build/obj/cpu/bench/kernels/workloads.o $(RECOGNISER) \
		       $(call objects,samples/histogram/adapter/*.c) \
		       build/obj/selftests/devices/histogram_sharing/client.o \
		       $(call objects,selftests/support/*.c) $(LIBRARIES)
	$(call say,LD)
	$(LINK) $(filter %.o,$^) $(OUR_LIBS) $(TEST_LIBS) -ldeflate -lisal -luring -lm -o $@

build/classic/%/.built: $(wildcard bench/classic/*) build/guest/linux-%.id
	$(call say,KBUILD)
	$(call kbuild,build/guest/linux-$*,bench/classic,$(@D))
	touch $@

BENCH := build/bench/bench build/classic/$(FLAVOUR)/.built build/histogram/$(FLAVOUR)/.built

BENCH_GUEST := qemu/wd-vm $(if $(filter debug,$(FLAVOUR)),--debug) --qemu -global --qemu wda.workers=1 \
	       --model samples/histogram/model \
	       --module build/classic/$(FLAVOUR)/wd_classic.ko -- build/bench/bench

bench: guest $(BENCH) build/guest/linux-source.id $(if $(filter-out chart,$(ONLY)),,| packages-bench)
ifneq ($(ONLY),chart)
	WD_TEST_FILES=$$(selftests/support/corpus) \
		build/bench/bench build/bench.tsv '$(ONLY)' \
		$(BENCH_GUEST) --guest build/histogram/$(FLAVOUR)/histogram.ko
endif
ifeq ($(filter-out chart,$(ONLY)),)
	$(BENCH_GUEST) --sizes >build/bench-sizes.tsv </dev/null
	gnuplot -c bench/chart.gp build/bench-sizes.tsv >build/bench.svg
	echo "the chart of time against size is build/bench.svg"
endif

.PHONY: bench
