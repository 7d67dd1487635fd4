# SPDX-License-Identifier: MIT

# The whole programs in the manual's pages, which selftests/packaging/examples.sh runs.
EXAMPLES := $(addprefix $(BUILD)/selftests/examples/,libwda threads programs graphs)

$(EXAMPLES:=.c): $(BUILD)/selftests/examples/%.c: Documentation/user/%.md
	$(call say,SED)
	sed -n '/^```c$$/,/^```$$/{/^```/!p}' $< >$@

$(EXAMPLES): %: %.c build/bin/wdcc $(WDCC_FILES) $(RUNTIME) $(wildcard include/*.h)
	$(call say,WDCC)
	$(WDCC) -O2 -Wall -Wextra -Werror $< -o $@

need/examples: $(EXAMPLES) ;

# The samples as this commit's wdcc and libraries built them, for old_programs.sh. The old libraries
# are then deleted, so that nothing can load them. Without the history, the folder stays empty.
OLD_COMMIT := 3dbcbd0076d73b625a3e3d4947a2b326beb392a8
OLD_SAMPLES := $(addprefix build/samples/,hello batch sum tree overlap counter cores pipeline)

$(BUILD)/selftests/old-samples: | packages-build
	$(call say,OLD)
	rm -rf $@.tree && mkdir -p $@.tree/build/samples
	if git cat-file -e $(OLD_COMMIT) 2>/dev/null; then \
		git archive $(OLD_COMMIT) | tar -x -C $@.tree && \
		env MAKEFLAGS= MAKELEVEL=0 make -C $@.tree $(OLD_SAMPLES) >/dev/null; \
	fi
	mv $@.tree/build/samples $@
	rm -rf $@.tree
