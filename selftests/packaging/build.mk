# SPDX-License-Identifier: MIT
#
# The whole programs in the manual's pages, which selftests/packaging/examples.sh runs.

EXAMPLES := $(addprefix build/selftests/examples/,libwda threads programs graphs)

$(EXAMPLES:=.c): build/selftests/examples/%.c: Documentation/user/%.md
	$(call say,SED)
	sed -n '/^```c$$/,/^```$$/{/^```/!p}' $< >$@

$(EXAMPLES): %: %.c build/bin/wdcc $(RUNTIME) $(wildcard include/*.h)
	$(call say,WDCC)
	build/bin/wdcc -O2 -Wall -Wextra -Werror $< -o $@

need/examples: $(EXAMPLES) ;
