// SPDX-License-Identifier: MIT
/* Copies between two blocks that malloc() has tagged, and prints where that ran. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../../support/support.h"
#include "wda.h"

#define LEN	5000

int main(void)
{
	char *src = malloc(LEN), *dst = malloc(LEN);

	MUST((uintptr_t)src >> 56 && (uintptr_t)dst >> 56);
	MUST(!wda_copy(NULL, dst, memset(src, 7, LEN), LEN) && all_are(dst, 7, LEN));
	puts(wda_last_device());
	free(src);
	free(dst);
	return 0;
}
