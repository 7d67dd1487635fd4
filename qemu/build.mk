# SPDX-License-Identifier: MIT

FLAVOUR ?= release
ifeq ($(filter $(FLAVOUR),release debug 64k),)
$(error FLAVOUR must be release, debug or 64k)
endif

# Absolute, because the tests and the demonstration change directory.
override LINUX_SRC := $(abspath $(LINUX_SRC))
override QEMU_SRC := $(abspath $(QEMU_SRC))
export LINUX_SRC QEMU_SRC

guest: guest-$(FLAVOUR)

guest-release guest-debug guest-64k: guest-%: guest-machine $(BUILD)/modules/%/.built

# All but a kernel
guest-machine: all guest-qemu build/lib/warpdrive/wd-jit build/guest/relay $(BUILD)/guest/initramfs

# The scripts know when the cache is up to date, and then return at once.
guest-qemu: | packages-build packages-guest
	qemu/scripts/build-qemu $(BUILD)/guest/qemu

$(patsubst %,$(BUILD)/guest/linux-%.id,source release debug 64k): $(BUILD)/guest/linux-%.id: FORCE \
		| packages-build packages-guest
	qemu/scripts/build-linux $* $(BUILD)/guest/linux-$*

$(BUILD)/guest/relay: $(call objects,$(addprefix qemu/guest/,relay.c keyboard.c channel.c clock.c \
		server/*.c))
	$(call say,LD)
	$(LINK) $^ -o $@

$(BUILD)/guest/init: $(call objects,$(addprefix qemu/guest/,init.c mounts.c session.c share.c \
		channel.c clock.c))
	$(call say,LD)
	$(LINK) -static -s $^ -o $@

$(BUILD)/guest/initramfs: $(BUILD)/guest/init | packages-guest
	$(call say,CPIO)
	echo init | cpio --quiet -o -H newc -R 0:0 -D $(<D) >$@

.PHONY: guest guest-release guest-debug guest-64k guest-machine guest-qemu
