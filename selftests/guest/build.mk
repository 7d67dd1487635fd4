# SPDX-License-Identifier: MIT
#
# The modules for Debian's kernels. A warning is an error.

ARM64 := aarch64-linux-gnu

# STEM is SERIES-ARCHITECTURE. 6.12-amd64 is built by wd-vm --kernel.
$(BUILD)/stock/%/.built: $(KERNEL_SOURCES) | packages-build packages-test
	$(call say,KBUILD)
	scripts/build-modules "$$(qemu/scripts/fetch-stock headers $(subst -, ,$*))" $(@D) -s W=1 \
		$(if $(filter %-arm64,$*),ARCH=arm64 CROSS_COMPILE=$(ARM64)-) >$(@D)/log 2>&1 || \
		{ cat $(@D)/log; false; }
	touch $@

need/debian-builds: $(patsubst %,$(BUILD)/stock/%/.built,6.1-amd64 6.12-arm64) guest-machine ;
need/host-bench: build/bench/bench ;
need/bench: host-bench $(BUILD)/bench/bench $(BUILD)/classic/release/.built ;
