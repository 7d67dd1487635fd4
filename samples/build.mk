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
