// SPDX-License-Identifier: MIT
/*
 * Implements complex multiplication and division, for which clang calls libgcc. Debian's libgcc for
 * RV64 uses FMA in other places than the CPU's, so these versions repeat each rounding step of the
 * CPU's. Infinities are recovered as Annex G of C99 requires.
 */
#include <float.h>
#include <math.h>
#include <stdbool.h>

#include "prototypes.h"

/* Rounding a sum or product of floats to double first does not change the float result. */
static double rounded(double x, bool single)
{
	return single ? (float)x : x;
}

/* A plain conversion would lose the sign of a NaN. */
static struct pair widen(float re, float im)
{
	return (struct pair){ copysign(re, signbit(re) ? -1 : 1),
			      copysign(im, signbit(im) ? -1 : 1) };
}

static struct float_pair narrow(struct pair z)
{
	return (struct float_pair){ z.re, z.im };
}

static bool is_infinite(struct pair z)
{
	return isinf(z.re) || isinf(z.im);
}

static bool is_finite(struct pair z)
{
	return isfinite(z.re) && isfinite(z.im);
}

static bool is_all_nan(struct pair z)
{
	return isnan(z.re) && isnan(z.im);
}

static struct pair scale(struct pair z, double factor)
{
	return (struct pair){ z.re * factor, z.im * factor };
}

static struct pair direction(struct pair z)
{
	return (struct pair){ copysign(!!isinf(z.re), z.re), copysign(!!isinf(z.im), z.im) };
}

static struct pair without_nans(struct pair z)
{
	return (struct pair){ isnan(z.re) ? copysign(0, z.re) : z.re,
			      isnan(z.im) ? copysign(0, z.im) : z.im };
}

static struct pair conjugate(struct pair z)
{
	return (struct pair){ z.re, -z.im };
}

static struct pair times(struct pair x, struct pair y, bool single)
{
	return (struct pair){
		rounded(rounded(x.re * y.re, single) - rounded(x.im * y.im, single), single),
		rounded(rounded(x.re * y.im, single) + rounded(x.im * y.re, single), single),
	};
}

static bool overflows(struct pair x, double factor, bool single)
{
	return isinf(rounded(x.re * factor, single)) || isinf(rounded(x.im * factor, single));
}

static struct pair multiply(struct pair x, struct pair y, bool single)
{
	struct pair z = times(x, y, single);

	if (!is_all_nan(z) || !(is_infinite(x) || is_infinite(y) ||
				overflows(x, y.re, single) || overflows(x, y.im, single)))
		return z;
	x = is_infinite(x) ? direction(x) : without_nans(x);
	y = is_infinite(y) ? direction(y) : without_nans(y);
	return scale(times(x, y, single), INFINITY);
}

static struct pair recover_quotient(struct pair z, struct pair x, struct pair y, bool single)
{
	if (!is_all_nan(z))
		return z;
	if (y.re == 0 && y.im == 0)
		return scale(x, copysign(INFINITY, y.re));
	if (is_infinite(x) && is_finite(y))
		return scale(times(direction(x), conjugate(y), single), INFINITY);
	if (is_infinite(y) && is_finite(x))
		return scale(times(x, conjugate(direction(y)), single), 0);
	return z;
}

/* Only in the division of doubles does it change a result that arm64's libgcc fuses these. */
static double multiply_add(double a, double b, double c)
{
#ifdef WDRT_BESIDE_aarch64
	return fma(a, b, c);
#else
	return a * b + c;
#endif
}

/* Returns a scale factor that keeps Smith's method from overflow and underflow, as in GCC 12. */
static double safe_factor(struct pair x, double divisor)
{
	const double large = DBL_MAX / 2 * DBL_EPSILON;
	double re = fabs(x.re), im = fabs(x.im);

	if (divisor >= DBL_MAX / 2)
		return 0.5;
	if (divisor < DBL_EPSILON ||
	    (divisor < large && re < large && im < large && (re < DBL_MIN || im < DBL_MIN)))
		return 1 / DBL_EPSILON;
	return 1;
}

struct pair __divdc3(double a, double b, double c, double d)
{
	bool steep = fabs(c) < fabs(d);
	struct pair x = { a, b }, y = { c, d }, part, z;
	double factor = safe_factor(x, fabs(steep ? d : c));
	double major, minor, ratio, divisor;

	if (factor != 1) {
		x = scale(x, factor);
		y = scale(y, factor);
	}
	major = steep ? y.im : y.re;
	minor = steep ? y.re : y.im;
	ratio = minor / major;
	divisor = multiply_add(minor, ratio, major);
	if (fabs(ratio) > DBL_MIN) {
		part = x;
	} else {
		part = (struct pair){ x.re / major, x.im / major };
		ratio = minor;
	}
	if (steep)
		z = (struct pair){ multiply_add(part.re, ratio, x.im),
				   multiply_add(part.im, ratio, -x.re) };
	else
		z = (struct pair){ multiply_add(part.im, ratio, x.re),
				   multiply_add(-part.re, ratio, x.im) };
	z = (struct pair){ z.re / divisor, z.im / divisor };

	/* Scaling loses the sign of a NaN, which may become that of a zero. */
	y.im = copysign(y.im, d);
	return recover_quotient(z, x, y, false);
}

struct float_pair __divsc3(float a, float b, float c, float d)
{
	struct pair x = widen(a, b), y = widen(c, d), z = times(x, conjugate(y), false);
	double divisor = y.re * y.re + y.im * y.im;

	z = (struct pair){ z.re / divisor, z.im / divisor };
	return narrow(recover_quotient(z, x, y, true));
}

struct pair __muldc3(double a, double b, double c, double d)
{
	return multiply((struct pair){ a, b }, (struct pair){ c, d }, false);
}

struct float_pair __mulsc3(float a, float b, float c, float d)
{
	return narrow(multiply(widen(a, b), widen(c, d), true));
}
