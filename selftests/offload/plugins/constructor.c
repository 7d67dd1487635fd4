// SPDX-License-Identifier: MIT
/* Calls back to loader.c from a shared library, while the dynamic loader holds its lock. */
#include <wda.h>

#include "../support/other_files.h"

static WD_KERNEL int three(void)
{
	return 3;
}

static __attribute__((constructor)) void load(void)
{
	while_loading(three);
}

static __attribute__((destructor)) void unload(void)
{
	while_unloading(three);
}
