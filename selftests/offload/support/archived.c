// SPDX-License-Identifier: MIT
/* Gives calls.c functions that are linked from an archive. */
#include <wda.h>

#include "other_files.h"

int other_calls;
__thread int other_local = 5;

/* Its namesake in calls.c is another variable. */
static int counter = 1000;

int is_odd(unsigned int n)
{
	other_calls++;
	return n && is_even(n - 1);
}

WD_KERNEL int other_kernel(void)
{
	return ++counter + other_local++;
}

int replaced(void)
{
	return 2;
}
