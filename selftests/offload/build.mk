# SPDX-License-Identifier: MIT
#
# What the tests of failures need beyond their own files.

WORK := $(call objects,selftests/offload/parts/work*.c)

$(addprefix build/selftests/,sva reach mishaps): $(WORK)
build/selftests/sva: $(call objects,selftests/offload/parts/sva-*.c)
build/selftests/mishaps: $(PARTS)/removal.o

$(eval $(call with_wdcc,build/selftests/hotplug-guest))

build/selftests/hotplug-guest: $(PARTS)/hotplug.o $(PARTS)/removal.o $(WORK) \
			       $(call objects,selftests/support/*.c) | $(RUNTIME)
	$(call say,LD)
	$(LINK) $(filter %.o,$^) $(OUR_LIBS) $(TEST_LIBS) -o $@

needs/hotplug: build/selftests/hotplug-guest guest-$(TEST_FLAVOUR) build/bare/$(TEST_FLAVOUR)/.built
tests: needs/hotplug

.PHONY: needs/hotplug
