// SPDX-License-Identifier: MIT
/*
 * Computes hypot() as glibc does on x86-64. For doubles, glibc has one method with FMA and one
 * without, and x86-64 uses the second: the corrected unfused method of Borges, "An Improved
 * Algorithm for hypot(a,b)", 2019. arm64 uses the first, as RV64 does.
 */
#include <linux/errno.h>
#include <math.h>

#include "entry-point.h"

#ifdef WDRT_BESIDE_aarch64
#define UNFUSED	0
#else
#define UNFUSED	1
#endif

static double corrected(double a, double b)
{
	double h = sqrt(a * a + b * b), d, excess;

	if (h <= 2 * b) {
		d = h - b;
		excess = a * (2 * d - a) + (d - 2 * (a - b)) * d;
	} else {
		d = h - a;
		excess = 2 * d * (a - 2 * b) + ((4 * d - b) * b + d * d);
	}
	return h - excess / (2 * h);
}

static double hypotenuse(double a, double b)
{
	double scale = 1, h;

	if (a > 0x1p511)
		scale = 1 / 0x1p600;
	else if (b < 1 / 0x1p459)
		scale = 0x1p600;
	h = b * 0x1p54 <= a ? a + b : corrected(a * scale, b * scale) / scale;
	if (isinf(h))
		errno = ERANGE;
	return h;
}

ENTRY_POINT(hypot, WDRT_SAME_LIBM)
{
	double x = __builtin_fabs(DOUBLE(0)), y = __builtin_fabs(DOUBLE(1));

	if (UNFUSED && isfinite(x) && isfinite(y))
		DOUBLE(0) = x < y ? hypotenuse(y, x) : hypotenuse(x, y);
	else
		DOUBLE(0) = hypot(x, y);
}

ENTRY_POINT(hypotf, WDRT_SAME_LIBM)
{
	FLOAT(0) = hypotf(FLOAT(0), FLOAT(1));
}
