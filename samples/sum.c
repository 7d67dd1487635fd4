// SPDX-License-Identifier: MIT
/* Calling a marked function runs it on the device, on the program's own variables. */
#include <stdio.h>
#include <wda.h>

#define COUNT	1000

static int a[COUNT], b[COUNT];

static WD_KERNEL long sum(void)
{
	long total = 0;

	for (int i = 0; i < COUNT; i++)
		total += a[i] + b[i];
	return total;
}

int main(void)
{
	long total;

	for (int i = 0; i < COUNT; i++) {
		a[i] = i;
		b[i] = 2 * i;
	}
	total = sum();
	printf("%s found the sum %ld\n", wda_last_device(), total);
}
