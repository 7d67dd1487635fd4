// SPDX-License-Identifier: MIT
/* Measures how long Debian's python3 takes to compress the corpus, with libwdz and without. */
#include "bench.h"

double python_compress(struct trial *trial)
{
	char command[256], figure[64];
	FILE *python;

	snprintf(command, sizeof(command),
		 "WD_DEVICE=%s LD_PRELOAD=%s /usr/bin/python3 -IS bench/zlib.py </dev/null",
		 trial->device, trial->ours ? "libwdz.so" : "");
	python = popen(command, "r");
	if (!python || !fgets(figure, sizeof(figure), python) || pclose(python))
		errx(1, "this failed: %s", command);
	return strtod(figure, NULL);
}
