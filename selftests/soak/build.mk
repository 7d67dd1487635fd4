# SPDX-License-Identifier: MIT

$(eval $(call with_wdcc,build/selftests/soak $(call objects,selftests/soak/kernels/*.c)))

build/selftests/soak: $(call objects,selftests/soak/*.c selftests/soak/kernels/*.c) \
		      $(call objects,selftests/support/*.c) | $(RUNTIME)
	$(call say,LD)
	$(LINK) $(filter %.o,$^) $(OUR_LIBS) $(TEST_LIBS) -o $@

tests: build/selftests/soak

soak: build/selftests/soak guest-$(TEST_FLAVOUR)
	selftests/soak/run $(TEST_FLAVOUR) '$(or $(MINUTES),5)' '$(SEED)'

.PHONY: soak
