# SPDX-License-Identifier: MIT

build/selftests/remote-host: $(call objects,selftests/remote/*.c selftests/support/data.c) \
			     build/lib/libwdmodel.so $(LIBRARIES)
	$(call say,LD)
	$(LINK) $(filter %.o,$^) $(OUR_LIBS) -lwdmodel $(TEST_LIBS) -o $@

needs/remote: build/selftests/remote-host guest-qemu
tests: needs/remote

.PHONY: needs/remote
