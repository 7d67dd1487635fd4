# SPDX-License-Identifier: MIT

build/bare/%/.built: selftests/bare/Kbuild selftests/bare/wd_bare.c build/modules/%/.built
	$(call say,KBUILD)
	$(call kbuild,build/guest/linux-$*,selftests/bare,$(@D)) \
		KBUILD_EXTRA_SYMBOLS=$(CURDIR)/build/modules/$*/Module.symvers
	touch $@
