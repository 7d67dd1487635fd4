// SPDX-License-Identifier: MIT
/* Provides the kernels that the rows about traces and graphs launch. */
#include "launches.h"

typedef int node_function(struct wda_item *items, void *arg);

WD_KERNEL void fold_term(struct wda_core *core)
{
	uint64_t *sum = wda_page(core, (void *)wda_common_arg(core, 0), 0);

	*sum = fold(*sum, wda_common_arg(core, 1));
}

WD_KERNEL void run_node(struct wda_core *core)
{
	node_function *function = (void *)wda_common_arg(core, 0);
	struct wda_item *items = (void *)wda_common_arg(core, 1);

	if (function(items, (void *)wda_common_arg(core, 2)))
		__builtin_trap();
}
