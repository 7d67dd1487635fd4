# SPDX-License-Identifier: MIT
#
# What "make ARCH=arm64" changes on a machine of another architecture. arch.sh has the same for
# scripts. Only the command line sets ARCH: one in the environment is meant for some other build.

HOST_ARCH := $(patsubst aarch64,arm64,$(shell uname -m))
ARCH := $(HOST_ARCH)
override ARCH := $(patsubst aarch64,arm64,$(or $(ARCH),$(HOST_ARCH)))
ifeq ($(filter $(HOST_ARCH) arm64,$(ARCH)),)
$(error ARCH must be $(if $(filter arm64,$(HOST_ARCH)),,$(HOST_ARCH) or )arm64, not '$(ARCH)')
endif

export WD_ARCH := $(filter-out $(HOST_ARCH),$(ARCH))
BUILD := build$(addprefix /,$(WD_ARCH))

ifdef WD_ARCH
NATIVE_GOALS := $(filter install uninstall deb test-packages lint lint-% abi fuzz,$(MAKECMDGOALS))
$(if $(NATIVE_GOALS),$(error "make $(firstword $(NATIVE_GOALS))" is only for this machine: leave out ARCH))

TRIPLET := aarch64-linux-gnu
KBUILD_TARGET := ARCH=$(ARCH) CROSS_COMPILE=$(TRIPLET)-
SYSROOT := --sysroot=$(BUILD)/root
CLANG_TARGET := --target=$(TRIPLET) $(SYSROOT)
CC := $(TRIPLET)-gcc $(SYSROOT)
AR := $(TRIPLET)-ar

packages-libraries packages-build: $(BUILD)/root

$(BUILD)/root: FORCE | packages-arm64
	mkdir -p $(@D)
	root=$$(qemu/scripts/fetch-root) && { [ "$$root" -ef $@ ] || ln -sfn "$$root" $@; }

# These run on this machine.
build/bin/wdcc build/lib/warpdrive/wd-jit build/guest/relay: host-tools ;
host-tools: FORCE
	$(MAKE) ARCH= build/bin/wdcc build/guest/relay
endif

WDCC := build/bin/wdcc $(CLANG_TARGET)
