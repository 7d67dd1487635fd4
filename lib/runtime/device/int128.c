// SPDX-License-Identifier: MIT
/*
 * Implements the 128-bit integer operations that a unit cannot take from libgcc. libgcc lacks one,
 * and its versions of the others use the GOT, which a unit's image cannot have.
 */
#include <stdint.h>

#include "prototypes.h"

/* One 32-bit digit of long division. @divisor has its top bit set, and exceeds *@rest. */
static uint64_t next_digit(uint64_t *rest, uint32_t brought_down, uint64_t divisor)
{
	u128 part = (u128)*rest << 32 | brought_down;
	uint64_t digit = *rest / (divisor >> 32);

	while ((u128)digit * divisor > part)
		digit--;
	*rest = (uint64_t)part - digit * divisor;
	return digit;
}

/* The quotient fits in 64 bits. */
static uint64_t divide_by_word(u128 a, uint64_t b)
{
	int shift = __builtin_clzll(b);
	uint64_t rest = a << shift >> 64, low = (uint64_t)a << shift;
	uint64_t high = next_digit(&rest, low >> 32, b << shift);

	return high << 32 | next_digit(&rest, (uint32_t)low, b << shift);
}

/* A divisor of 0 reaches a division instruction, and so traps as on the CPU. */
u128 __udivti3(u128 a, u128 b)
{
	uint64_t high = a >> 64, word = (uint64_t)b, guess;
	int excess;

	if (!(b >> 64)) {
		if (!high)
			return (uint64_t)a / word;
		guess = high / word;
		return (u128)guess << 64 | divide_by_word(a - ((u128)(guess * word) << 64), word);
	}
	/* Dividing by the divisor's top 64 bits gives the quotient, or one more than it. */
	excess = 64 - __builtin_clzll(b >> 64);
	guess = divide_by_word(a >> 1, (uint64_t)(b >> excess)) >> (excess - 1);
	guess -= !!guess;
	return guess + (a - guess * b >= b);
}

u128 __umodti3(u128 a, u128 b)
{
	return a - __udivti3(a, b) * b;
}

static u128 negated_if(u128 a, int negative)
{
	return negative ? -a : a;
}

s128 __divti3(s128 a, s128 b)
{
	return negated_if(__udivti3(negated_if(a, a < 0), negated_if(b, b < 0)), (a ^ b) < 0);
}

s128 __modti3(s128 a, s128 b)
{
	return negated_if(__umodti3(negated_if(a, a < 0), negated_if(b, b < 0)), a < 0);
}

s128 __muloti4(s128 a, s128 b, int *overflow)
{
	int negative = (a ^ b) < 0;
	u128 size;

	*overflow = __builtin_mul_overflow(negated_if(a, a < 0), negated_if(b, b < 0), &size) ||
		    size > (~(u128)0 >> 1) + negative;
	return (s128)negated_if(size, negative);
}

/*
 * Narrows a number to at most 62 bits, of which the lowest is a sticky bit. Converting the result
 * rounds in the same way as converting the whole number.
 */
static int64_t narrow(u128 a, int negative, double *scale)
{
	u128 size = negated_if(a, negative);
	int shift = size >> 64 ? 66 - __builtin_clzll(size >> 64) : size >> 62 ? 2 : 0;
	int64_t kept = (int64_t)(size >> shift) | (size >> shift << shift != size);

	*scale = (double)(1LL << shift / 2) * (double)(1LL << (shift - shift / 2));
	return negative ? -kept : kept;
}

static double to_double(u128 a, int negative)
{
	double scale, value = (double)narrow(a, negative, &scale);

	return value * scale;
}

static float to_float(u128 a, int negative)
{
	double scale;
	float value = (float)narrow(a, negative, &scale);

	return value * (float)scale;
}

double __floatuntidf(u128 a)
{
	return to_double(a, 0);
}

float __floatuntisf(u128 a)
{
	return to_float(a, 0);
}

double __floattidf(s128 a)
{
	return to_double(a, a < 0);
}

float __floattisf(s128 a)
{
	return to_float(a, a < 0);
}
