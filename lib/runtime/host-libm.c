// SPDX-License-Identifier: MIT
/* Finds out whether the host's inexact maths functions round in the same way as the device's. */
#include <fenv.h>
#include <gnu/libc-version.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "internal.h"

#ifdef __x86_64__
#include <sys/platform/x86.h>

#define HAS_FMA	(CPU_FEATURE_ACTIVE(FMA) && CPU_FEATURE_ACTIVE(AVX2))
#define NEWEST	41
#else
#define HAS_FMA	true
#define NEWEST	36
#endif

/*
 * Another release needs its own list in image.lds, or its own wrappers in device/arm64-math.c, and
 * selftests/offload/c_library.c to pass.
 */
static bool was_measured(unsigned int glibc_minor)
{
	return glibc_minor == 36 || glibc_minor == NEWEST;
}

static bool gives(double (*volatile function)(double), double x, double result)
{
	return function(x) == result;
}

/*
 * Updates to 2.36 added FMA versions of these without a new release number. The last bit differs.
 */
static bool has_newer_fma(void)
{
	fenv_t saved;
	bool has;

	fegetenv(&saved);
	fesetenv(FE_DFL_ENV);
	has = gives(expm1, 0.1630859375, 0.17713784562546905) &&
	      gives(log1p, 0.2412109375, 0.21608746559000094) &&
	      gives(log2, 22.5859375, 4.49735289347705);
	fesetenv(&saved);
	return has;
}

enum wdrt_condition wdrt_host_condition(unsigned int glibc_minor)
{
	char release[16];

	snprintf(release, sizeof(release), "2.%u", glibc_minor);
	if (!was_measured(glibc_minor) || strcmp(release, gnu_get_libc_version()) != 0 || !HAS_FMA)
		return WDRT_ALWAYS;

	return has_newer_fma() ? WDRT_NEWER_FMA : WDRT_SAME_LIBM;
}
