// SPDX-License-Identifier: MIT
/* For situations.c: gives it control while the loader is busy. */
#include "zlib_plugin.h"

static void __attribute__((constructor)) call_the_program(void)
{
	while_loading();
}
