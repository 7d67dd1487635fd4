// SPDX-License-Identifier: MIT
/* Gives programs.c a kernel in a shared object that nothing links against. */
#include "wda.h"

void sum_columns(struct wda_core *core);

WD_KERNEL void sum_columns(struct wda_core *core)
{
	__atomic_fetch_add((long *)wda_common_arg(core, 0), wda_core_x(core), __ATOMIC_RELAXED);
}
