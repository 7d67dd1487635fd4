// SPDX-License-Identifier: MIT
/* Gives calls.c a shared library that has its own variables and calls the program. */
#include <wda.h>

#include "../support/other_files.h"

int plugin_global = 100;
static __thread int local = 20;
static int calls;

int plugin_plain(unsigned int n)
{
	return plugin_global++ + local++ + other_local + is_even(n) + 1000 * ++calls;
}

WD_KERNEL int plugin_kernel(unsigned int n)
{
	return plugin_plain(n);
}
