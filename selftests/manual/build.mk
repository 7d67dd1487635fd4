# SPDX-License-Identifier: MIT
#
# The whole programs in the manual's pages, which selftests/examples.sh runs.

EXAMPLES := $(addprefix build/selftests/manual/,libwda threads programs graphs)

$(EXAMPLES:=.c): build/selftests/manual/%.c: Documentation/user/%.md
	$(call say,SED)
	sed -n '/^```c$$/,/^```$$/{/^```/!p}' $< >$@

$(EXAMPLES): %: %.c build/bin/wdcc $(RUNTIME) $(wildcard include/*.h)
	$(call say,WDCC)
	build/bin/wdcc -O2 -Wall -Wextra -Werror $< -o $@

needs/examples: $(EXAMPLES) guest-release build/selftests/interleave
needs/manual: all | packages-test
tests: needs/examples needs/manual

.PHONY: needs/examples needs/manual
