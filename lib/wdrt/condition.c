// SPDX-License-Identifier: MIT
/* Finds out whether the host's inexact maths functions round as the device's do. */
#include <gnu/libc-version.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/platform/x86.h>

#include "internal.h"

/* Another release needs its own list in image.lds, and selftests/offload/library.c to pass. */
static bool was_measured(unsigned int glibc_minor)
{
	return glibc_minor == 36 || glibc_minor == 41;
}

static bool gives(double (*volatile function)(double), double x, double result)
{
	return function(x) == result;
}

enum wdrt_condition wdrt_host_condition(unsigned int glibc_minor)
{
	char release[16];

	snprintf(release, sizeof(release), "2.%u", glibc_minor);
	if (!was_measured(glibc_minor) || strcmp(release, gnu_get_libc_version()) != 0 ||
	    !CPU_FEATURE_ACTIVE(FMA) || !CPU_FEATURE_ACTIVE(AVX2))
		return WDRT_ALWAYS;

	/* Updates to 2.36 added these, under the same number. Without FMA the last bit differs. */
	if (gives(expm1, 0.1630859375, 0.17713784562546905) &&
	    gives(log1p, 0.2412109375, 0.21608746559000094) &&
	    gives(log2, 22.5859375, 4.49735289347705))
		return WDRT_LATER_FMA;
	return WDRT_SAME_LIBM;
}
