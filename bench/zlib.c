// SPDX-License-Identifier: MIT
/* Debian's python3 compresses the corpus, with libwdz and without. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "bench.h"

double python_compress(const char *device, bool ours)
{
	char command[256], figure[64];
	FILE *python;

	snprintf(command, sizeof(command),
		 "WD_DEVICE=%s LD_PRELOAD=%s /usr/bin/python3 -IS bench/zlib.py </dev/null",
		 device, ours ? "libwdz.so" : "");
	python = popen(command, "r");
	if (!python || !fgets(figure, sizeof(figure), python) || pclose(python))
		errx(1, "this failed: %s", command);
	return strtod(figure, NULL);
}
