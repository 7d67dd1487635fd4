# SPDX-License-Identifier: MIT

SAMPLES := $(patsubst %.c,build/%,$(wildcard samples/*.c))

$(eval $(call with_wdcc,$(SAMPLES) $(call objects,samples/*.c)))

$(SAMPLES): build/samples/%: build/obj/samples/%.o
	$(call say,LD)
	$(LINK) $< $(OUR_LIBS) -o $@
