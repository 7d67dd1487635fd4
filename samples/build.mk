# SPDX-License-Identifier: MIT

SAMPLES := $(patsubst %.c,build/%,$(wildcard samples/*.c))

$(SAMPLES): build/samples/%: build/obj/samples/%.o $(LIBRARIES)
	$(call say,LD)
	$(LINK) $< $(OUR_LIBS) -o $@
