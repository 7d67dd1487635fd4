// SPDX-License-Identifier: MIT
/*
 * Wraps the maths functions that glibc builds differently for arm64 and for RV64. The linker sends
 * every call of them here, even a call from another maths function.
 *
 * Each divides its argument into equal steps and a remainder. arm64 finds the nearest step with an
 * instruction of its own, and RV64 with an addition. They can disagree half-way between two steps,
 * and in other rounding modes than the default. The CPU makes those few calls.
 */
#include <math.h>
#include <stdbool.h>
#include <string.h>

#include "entry-point.h"
#include "prototypes.h"

#ifdef WDRT_BESIDE_aarch64

typeof(exp) __real_exp, __wrap_exp;
typeof(pow) __real_pow, __wrap_pow;
typeof(powf) __real_powf, __wrap_powf;
typeof(expf) __real_expf, __wrap_expf;
typeof(exp10f) __real_exp10f, __wrap_exp10f;
typeof(sinf) __real_sinf, __wrap_sinf;
typeof(cosf) __real_cosf, __wrap_cosf;
typeof(tanf) __real_tanf, __wrap_tanf;
typeof(sincosf) __real_sincosf, __wrap_sincosf;

/* Steps for each power of two in the result */
#define DOUBLE_STEPS	128
#define FLOAT_STEPS	32

static void on_cpu(const char *name, struct wda_frame *frame)
{
	const struct wdrt_export *export = wdrt_exports;

	while (strcmp(export->name, name) != 0)
		export++;
	ask_host(WDRT_CALL, frame, export->address);
}

static double double_on_cpu(const char *name, double x, double y)
{
	struct wda_frame frame = { .vector = { { .d = x }, { .d = y } } };

	on_cpu(name, &frame);
	return frame.vector[0].d;
}

static float float_on_cpu(const char *name, float x, float y)
{
	struct wda_frame frame = { .vector = { { .f = { x } }, { .f = { y } } } };

	on_cpu(name, &frame);
	return frame.vector[0].f[0];
}

/* This raises no exception for a NaN. */
static bool is_within(double x, double least, double most)
{
	return isgreaterequal(__builtin_fabs(x), least) && isless(__builtin_fabs(x), most);
}

/* @error bounds how far @steps is from the number that glibc computes. */
static bool is_half_way(double steps, double error)
{
	return is_within(steps, 0.25, 0x1p20) &&
	       __builtin_fabs(__builtin_fabs(steps - (double)(long)steps) - 0.5) <= error;
}

static bool may_differ(double steps, double error)
{
	return __builtin_flt_rounds() != 1 || is_half_way(steps, error);
}

static bool power_may_differ(double x, double y, int steps, double error)
{
	return isfinite(x) && x != 0 && is_within(y, 1 / 0x1p150, 0x1p128) &&
	       may_differ(y * log2(__builtin_fabs(x)) * steps, error);
}

double __wrap_exp(double x)
{
	if (is_within(x, 1 / 0x1p54, 1024) &&
	    may_differ(x * (M_LOG2E * DOUBLE_STEPS), 1 / 0x1p32))
		return double_on_cpu("exp", x, 0);
	return __real_exp(x);
}

double __wrap_pow(double x, double y)
{
	if (power_may_differ(x, y, DOUBLE_STEPS, 1 / 0x1p30))
		return double_on_cpu("pow", x, y);
	return __real_pow(x, y);
}

float __wrap_powf(float x, float y)
{
	if (power_may_differ(x, y, FLOAT_STEPS, 1 / 0x1p17))
		return float_on_cpu("powf", x, y);
	return __real_powf(x, y);
}

/* For floats, RV64 also fuses the product that gives @steps. So this repeats arm64's roundings. */
static float power_of_two(double steps)
{
	const double *c = __exp2f_data.polynomial;
	long whole = lround(steps);
	double r = steps - (double)whole;
	union {
		uint64_t bits;
		double value;
	} scale = { __exp2f_data.powers[whole & (FLOAT_STEPS - 1)] + ((uint64_t)whole << 47) };

	return (float)(scale.value * __builtin_fma(__builtin_fma(c[0], r, c[1]), r * r,
						   __builtin_fma(c[2], r, 1)));
}

/* Outside these limits, glibc reports an overflow or an underflow and computes nothing. */
float __wrap_expf(float x)
{
	if (isgreaterequal(x, -0x1.9d1d9ep6f) && islessequal(x, 0x1.62e42ep6f))
		return power_of_two(x * (M_LOG2E * FLOAT_STEPS));
	return __real_expf(x);
}

float __wrap_exp10f(float x)
{
	if (isgreaterequal((double)x, -0x1.66d3e78p5) && islessequal(x, 0x1.344134p5f))
		return power_of_two(x * (0x3.5269e12f346e2p0 * FLOAT_STEPS));
	return __real_exp10f(x);
}

/* The other maths functions call those two by these names. */
double __wrap___ieee754_exp(double x) __attribute__((alias("__wrap_exp")));
float __wrap___ieee754_expf(float x) __attribute__((alias("__wrap_expf")));

/* The steps are right angles. RV64 counts them in fixed point, which rounds a half upwards. */
static bool quadrant_may_differ(float x)
{
	return signbit(x) && is_within(x, 0.5, 120) && is_half_way(x * M_2_PI, 1 / 0x1p23);
}

float __wrap_sinf(float x)
{
	return quadrant_may_differ(x) ? float_on_cpu("sinf", x, 0) : __real_sinf(x);
}

float __wrap_cosf(float x)
{
	return quadrant_may_differ(x) ? float_on_cpu("cosf", x, 0) : __real_cosf(x);
}

float __wrap_tanf(float x)
{
	return quadrant_may_differ(x) ? float_on_cpu("tanf", x, 0) : __real_tanf(x);
}

void __wrap_sincosf(float x, float *sine, float *cosine)
{
	if (quadrant_may_differ(x))
		on_cpu("sincosf", &(struct wda_frame){
			{ (uintptr_t)sine, (uintptr_t)cosine }, { { .f = { x } } }
		});
	else
		__real_sincosf(x, sine, cosine);
}

#endif
