// SPDX-License-Identifier: MIT
/* Provides a device thread that never ends, for the rows about fair shares. */
#include <wda.h>

#include "workloads.h"

WD_KERNEL void *count_for_ever(void *count)
{
	for (long rounds = 1;; rounds++)
		__atomic_store_n((long *)count, rounds, __ATOMIC_RELAXED);
}
