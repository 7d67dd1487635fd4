# SPDX-License-Identifier: MIT
#
# The manual pages. A plain "make" does not build them, because they need more packages.

man: $(BUILD)/man/.built

$(BUILD)/man/.built: $(wildcard include/*.h Documentation/*.md Documentation/*/*.md packaging/man/*) \
		  qemu/wd-vm | packages-man
	$(call say,MAN)
	packaging/man/generate $(@D)
	touch $@

lint: lint-man
lint-man: man | packages-lint
	packaging/man/check $(BUILD)/man include/*.h kernel/include/warpdrive.h qemu/sva/sva.h

.PHONY: man lint-man
