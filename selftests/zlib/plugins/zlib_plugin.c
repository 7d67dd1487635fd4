// SPDX-License-Identifier: MIT
/* Calls back to situations.c while the dynamic loader holds its lock. */
#include "zlib_plugin.h"

static void __attribute__((constructor)) call_the_program(void)
{
	while_loading();
}
