# SPDX-License-Identifier: MIT
#
# The targets that install WarpDrive and build its Debian packages.

VERSION := $(shell sed -n '1s/.*(\(.*\)).*/\1/p' debian/changelog)

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
UDEVDIR ?= $(PREFIX)/lib/udev/rules.d
DKMSDIR ?= $(PREFIX)/src
INSTALL_DIRS := PREFIX BINDIR LIBDIR INCLUDEDIR DATADIR UDEVDIR DKMSDIR

ALL_COMPONENTS := libs dev tools dkms guest
COMPONENTS ?= $(ALL_COMPONENTS)

SHARED_OBJECTS := $(patsubst %,$(BUILD)/lib/lib%.so.0,wd wda wdrt wdz wdmodel)

quote = '$(subst ','\'',$(1))'
INSTALLER = $(foreach name,DESTDIR $(INSTALL_DIRS) VERSION FLAVOUR SHARED_OBJECTS, \
		      $(name)=$(call quote,$($(name)))) packaging/install

# The settings are checked first, because the build may take a quarter of an hour.
ifneq ($(filter install,$(MAKECMDGOALS)),)
$(if $(shell $(INSTALLER) --check $(COMPONENTS) && echo good),,$(error nothing was installed))
endif

# sudo changes the home directory. Without this, the guest would be built again in root's cache.
ifneq ($(and $(SUDO_USER),$(realpath $(BUILD)/guest/linux-release)),)
export WD_CACHE ?= $(dir $(realpath $(BUILD)/guest/linux-release))
endif

for-libs: $(SHARED_OBJECTS) $(JIT)
for-dev: $(BUILD)/bin/wdcc man
for-tools: $(BUILD)/bin/wd $(BUILD)/bin/wd-gestures $(ADAPTERS) man
for-dkms:
for-guest: guest-release guest-$(FLAVOUR) man

install: $(addprefix for-,$(COMPONENTS))
	$(INSTALLER) $(COMPONENTS)

uninstall:
	$(INSTALLER) --remove

deb: | packages-build packages-man packages-guest packages-deb
	packaging/build-debs $(BUILD)/deb

test-packages: deb | packages-clean
	selftests/packaging/clean_install.sh $(BUILD)/deb

.PHONY: $(addprefix for-,$(ALL_COMPONENTS)) install uninstall deb test-packages
