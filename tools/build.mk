# SPDX-License-Identifier: MIT

TOOLS := build/bin/wd

build/bin/wd: $(call objects,tools/wd/*.c) $(LIBRARIES)
	$(call say,LD)
	$(LINK) $(filter %.o,$^) $(OUR_LIBS) -lz -o $@
