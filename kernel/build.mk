# SPDX-License-Identifier: MIT

KDIR ?= /lib/modules/$(shell uname -r)/build
KERNEL_SOURCES := $(shell find Kbuild engine kernel include/uapi -type f)

# $(call kbuild,KERNEL,SOURCE,OUTPUT), with none of the flags that are for programs.
kbuild = env -u CC -u CFLAGS -u CPPFLAGS -u LDFLAGS MAKEFLAGS= make $(if $(V),V=$(V),-s) \
	 -j$$(nproc) -C $(1) M=$(abspath $(2)) MO=$(CURDIR)/$(3) W=1

modules: | packages-build
	scripts/build-modules $(KDIR) build/modules/host $(if $(V),V=$(V),-s) W=1

build/modules/%/.built: $(KERNEL_SOURCES) build/guest/linux-%.id
	$(call say,KBUILD)
	$(call kbuild,build/guest/linux-$*,.,$(@D))
	touch $@

.PHONY: modules
