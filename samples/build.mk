# SPDX-License-Identifier: MIT

SHORT_SAMPLES := $(patsubst %.c,$(BUILD)/%,$(wildcard samples/*.c))
SAMPLES := $(SHORT_SAMPLES) $(BUILD)/bin/wd-gestures

# wd-gestures is installed, so it is linked without wdcc's run path to this checkout.
# "make run" builds roundtrip before there is a wdcc.
$(eval $(call with_wdcc,$(filter-out %/roundtrip %/roundtrip.o, \
	$(SHORT_SAMPLES) $(call objects,samples/*.c samples/gestures/*.c))))

$(SHORT_SAMPLES): $(BUILD)/samples/%: $(BUILD)/obj/samples/%.o $(LIBRARIES)
	$(call say,LD)
	$(LINK) $< $(OUR_LIBS) -o $@

# The benchmark has these too.
RECOGNISER := $(patsubst %,$(BUILD)/obj/samples/gestures/%.o,examples generate learn pipeline stages)

$(BUILD)/bin/wd-gestures: $(call objects,samples/gestures/*.c)
	$(call say,LD)
	$(LINK) $(filter %.o,$^) $(OUR_LIBS) -lcsv -lncursesw -ltinfo -lm -o $@

# The histogram unit's driver, for the tests and the benchmark
$(BUILD)/histogram/%/.built: $(wildcard samples/histogram/driver/*) samples/histogram/registers.h \
		$(BUILD)/modules/%/.built
	$(call say,KBUILD)
	$(call kbuild,$(BUILD)/guest/linux-$*,samples/histogram/driver,$(@D)) \
		KBUILD_EXTRA_SYMBOLS=$(CURDIR)/$(BUILD)/modules/$*/Module.symvers \
		KCPPFLAGS='-I$(CURDIR)/kernel/include -I$(CURDIR)/include'
	touch $@
