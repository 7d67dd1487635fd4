# SPDX-License-Identifier: MIT

MODELS := $(patsubst %.pml,build/%,$(filter-out %/memory.pml,$(wildcard selftests/models/*.pml)))

# spin writes its checker's source into the working directory.
$(MODELS): build/%: %.pml selftests/models/memory.pml | packages-test
	$(call say,SPIN)
	mkdir -p $@.source
	cd $@.source && spin -a $(abspath $<)
	$(CC) -w -O1 -DSAFETY -DNOREDUCE -DCOLLAPSE -DVECTORSZ=2048 $@.source/pan.c -o $@

tests needs/models: $(MODELS)

.PHONY: needs/models
