# SPDX-License-Identifier: MIT

build/selftests/vm-files: $(call objects,selftests/vm/*.c selftests/support/*.c) $(LIBRARIES)
	$(call say,LD)
	$(LINK) $(filter %.o,$^) $(OUR_LIBS) $(TEST_LIBS) -o $@

needs/vm: build/selftests/vm-files
