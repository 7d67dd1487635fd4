# SPDX-License-Identifier: MIT

SHORT_SAMPLES := $(patsubst %.c,build/%,$(wildcard samples/*.c))
SAMPLES := $(SHORT_SAMPLES) build/bin/wd-gestures

# wd-gestures is installed, so it is linked without wdcc's run path to this checkout.
# "make run" builds roundtrip before there is a wdcc.
$(eval $(call with_wdcc,$(filter-out %/roundtrip %/roundtrip.o, \
	$(SHORT_SAMPLES) $(call objects,samples/*.c samples/gestures/*.c))))

$(SHORT_SAMPLES): build/samples/%: build/obj/samples/%.o $(LIBRARIES)
	$(call say,LD)
	$(LINK) $< $(OUR_LIBS) -o $@

# The benchmark has these too.
RECOGNISER := $(patsubst %,build/obj/samples/gestures/%.o,examples generate learn pipeline stages)

build/bin/wd-gestures: $(call objects,samples/gestures/*.c)
	$(call say,LD)
	$(LINK) $(filter %.o,$^) $(OUR_LIBS) -lcsv -lncursesw -ltinfo -lm -o $@

# The histogram unit's driver, for the tests and the benchmark
build/histogram/%/.built: $(wildcard samples/histogram/driver/*) samples/histogram/registers.h \
		build/modules/%/.built
	$(call say,KBUILD)
	$(call kbuild,build/guest/linux-$*,samples/histogram/driver,$(@D)) \
		KBUILD_EXTRA_SYMBOLS=$(CURDIR)/build/modules/$*/Module.symvers \
		KCPPFLAGS='-I$(CURDIR)/kernel/include -I$(CURDIR)/include'
	touch $@
