# SPDX-License-Identifier: MIT

all: man
lint: lint-man

man: build/man/.built

build/man/.built: $(wildcard include/*.h Documentation/*/*.md scripts/man/*) \
		  qemu/wd-vm
	$(call say,MAN)
	scripts/man/build $(@D)
	touch $@

lint-man: man | packages-lint
	scripts/man/check build/man

.PHONY: man lint-man
