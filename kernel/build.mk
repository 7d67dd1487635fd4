# SPDX-License-Identifier: MIT

KDIR ?= /lib/modules/$(shell uname -r)/build
KERNEL_SOURCES := $(shell find Kbuild engine kernel include/uapi -type f)

# $(call kbuild,KERNEL,SOURCE,OUTPUT), with none of the flags that are for programs.
kbuild = env -u ARCH -u CC -u CFLAGS -u CPPFLAGS -u LDFLAGS -u LLVM MAKEFLAGS= \
	 make $(if $(V),V=$(V),-s) \
	 -j$$(nproc) -C $(1) M=$(abspath $(2)) MO=$(CURDIR)/$(3) W=1 $(KBUILD_TARGET)

modules: | packages-build
	scripts/build-modules $(KDIR) $(BUILD)/modules/host $(if $(V),V=$(V),-s) W=1 $(KBUILD_TARGET)

$(BUILD)/modules/%/.built: $(KERNEL_SOURCES) $(BUILD)/guest/linux-%.id
	$(call say,KBUILD)
	$(call kbuild,$(BUILD)/guest/linux-$*,.,$(@D))
	touch $@

.PHONY: modules
