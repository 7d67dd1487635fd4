# SPDX-License-Identifier: MIT

SHORT_SAMPLES := $(patsubst %.c,build/%,$(wildcard samples/*.c))
SAMPLES := $(SHORT_SAMPLES) build/bin/wd-gestures

$(eval $(call with_wdcc,$(SAMPLES) $(call objects,samples/*.c samples/gestures/*.c)))

$(SHORT_SAMPLES): build/samples/%: build/obj/samples/%.o
	$(call say,LD)
	$(LINK) $< $(OUR_LIBS) -o $@

# The benchmark has these too.
RECOGNISER := $(patsubst %,build/obj/samples/gestures/%.o,examples generate learn pipeline stages)

build/bin/wd-gestures: $(call objects,samples/gestures/*.c)
	$(call say,LD)
	$(LINK) $(filter %.o,$^) $(OUR_LIBS) -lcsv -lncursesw -ltinfo -lm -o $@
