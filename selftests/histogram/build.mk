# SPDX-License-Identifier: MIT

build/selftests/histogram-guest: $(call objects,selftests/histogram/*.c selftests/support/*.c \
					       samples/histogram/adapter/*.c) $(LIBRARIES)
	$(call say,LD)
	$(LINK) $(filter %.o,$^) $(OUR_LIBS) $(TEST_LIBS) -o $@

needs/histogram: build/selftests/histogram-guest for-libs for-dev for-tools guest-release \
		 | packages-test
tests: needs/histogram

.PHONY: needs/histogram
