# SPDX-License-Identifier: MIT

build/intree/.built: $(wildcard selftests/intree/wd_intree.* selftests/intree/Kbuild) \
		     build/guest/linux-release.id
	$(call say,KBUILD)
	$(call kbuild,build/guest/linux-release,selftests/intree,$(@D))
	touch $@

build/selftests/drive-intree: $(call objects,selftests/intree/drive.c) $(LIBRARIES)
	$(call say,LD)
	$(LINK) $(filter %.o,$^) $(OUR_LIBS) -o $@

needs/intree: guest-release build/intree/.built build/selftests/drive-intree
tests: needs/intree

.PHONY: needs/intree
