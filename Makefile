# SPDX-License-Identifier: MIT

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
MAKEFLAGS += --no-builtin-rules --no-print-directory
ifeq ($(MAKELEVEL)$(filter clean,$(MAKECMDGOALS)),0)
MAKEFLAGS += -j$(shell nproc)
endif

define HELP
make            the libraries, wd, wdcc and the samples, in build/
make run        hash, compress and restore FILE on the embedded device, then in the guest
make test       the tests of every subject; ALL=1 adds the long ones, ONLY=NAME picks programs
                or subjects, and FLAVOUR=release uses no kernel with sanitizers
make kselftest  the guest's tests with the kernel's run_kselftest.sh, in build/kselftest
make soak       32 processes under every disturbance, for MINUTES; SEED repeats one
make fuzz       each fuzzer for MINUTES; ONLY=NAME picks some
make bench      measure against baselines, into build/bench.tsv
make lint       checkpatch, sparse, clang-tidy, shellcheck, libwda's layers, and the interfaces in packaging/abi/
make abi        record additions to the interfaces in packaging/abi/
make netlink    generate the netlink header and policies from their YNL specification
make man        the manual pages, in build/man
make guest      QEMU, the guest's kernel and its modules; qemu/wd-vm does this itself
make modules    the modules for the running kernel, or the one in KDIR
make install    into PREFIX, below DESTDIR; COMPONENTS picks from libs, dev, tools, dkms
                and guest, and only the last builds QEMU and a kernel
make uninstall  remove what was installed there
make deb        Debian packages, in build/deb
make test-packages  install a fresh clone, and the packages, in a clean Debian
make clean      remove build/, and keep the cache of QEMU and kernels

ARCH=arm64 builds into build/arm64, and runs, tests and measures in the arm64 guest.
LINUX_SRC and QEMU_SRC name source trees to use. V=1 shows the commands.
endef

include scripts/arch.mk

PACKAGES = build
LLVM ?= /usr/lib/llvm-19
CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Werror -Wshadow -Wstrict-prototypes -Wmissing-prototypes \
	    -Wno-unused-parameter -Wno-missing-field-initializers
BASE_FLAGS := -std=gnu11 -D_GNU_SOURCE -Iinclude
COMPILE = $(CC) $(BASE_FLAGS) $(WARNINGS) $(OWN_FLAGS) $(CPPFLAGS) $(CFLAGS) -pthread -MMD -MP
LINK = $(CC) $(OWN_FLAGS) $(CFLAGS) $(LDFLAGS) -pthread
# For a program in a directory of build/.
OUR_LIBS := -L$(BUILD)/lib -lwda -lwd -Wl,-rpath,'$$ORIGIN/../lib'

ifeq ($(V),1)
say = @mkdir -p $(@D)
else
.SILENT:
say = printf '  %-6s %s\n' $(1) $@; mkdir -p $(@D)
endif

objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard $(1)))

$(BUILD)/obj/%.o: %.c Makefile | packages-$(PACKAGES)
	$(call say,CC)
	$(COMPILE) -c $< -o $@

# An object's own flags come from a build.mk above its source.
$(foreach rules,$(wildcard */build.mk */*/build.mk), \
	$(eval $(call objects,$(addprefix $(dir $(rules)),*.c */*.c */*/*.c */*/*/*.c)): $(rules)))

$(addprefix packages-,libraries build arm64 man guest test dpdk bench lint deb clean): packages-%: FORCE
	scripts/install-packages $*

include engine/build.mk lib/build.mk $(wildcard lib/*/build.mk) tools/build.mk kernel/build.mk
include samples/build.mk $(wildcard samples/*/build.mk)
include qemu/build.mk selftests/build.mk $(wildcard selftests/*/build.mk) bench/build.mk
include packaging/man/build.mk
include packaging/install.mk scripts/lint.mk
-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)

all: $(LIBRARIES) $(RUNTIME) $(TOOLS) $(SAMPLES)

# The first result needs neither LLVM nor the guest, which take long to install and to build.
FILE = /bin/bash
run:
ifndef WD_ARCH
	$(MAKE) build/samples/roundtrip PACKAGES=libraries
	scripts/demo local "$$FILE"
	printf '\nNext comes the guest. '
endif
	printf 'The first build of a guest takes about 15 minutes on two cores.\n\n'
	$(MAKE) guest
	scripts/demo guest "$$FILE"
run: export FILE := $(FILE)

clean:
	rm -rf $(BUILD)

help:
	$(info $(HELP))

.PHONY: all run clean help FORCE
