// SPDX-License-Identifier: MIT
/* Copies a buffer on the best device, and prints which device that was. */
#include <stdio.h>
#include <wda.h>

int main(void)
{
	static char from[1 << 20] = "a plain pointer", to[1 << 20];

	if (wda_copy(NULL, to, from, sizeof(from)))
		return fprintf(stderr, "%s\n", wda_last_error()), 1;
	printf("%s copied \"%s\"\n", wda_last_device(), to);
}
