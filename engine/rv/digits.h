/* SPDX-License-Identifier: GPL-2.0-or-later OR MIT */
/*
 * Arithmetic on finite numbers that are not zero, before rounding. A result has at least two bits
 * more than its format. The lowest bit is sticky: it is set if anything below it was lost.
 */
#ifndef _WDE_RV_DIGITS_H
#define _WDE_RV_DIGITS_H

#include "softfloat.h"

#define ONE_HALF	(1ULL << 63)

/* Its magnitude is digits * 2^(exponent - 63). */
struct number {
	u64 digits;
	int exponent;
	bool negative;
};

static __always_inline u64 shift_sticky(u64 value, int count)
{
	if (count >= 64)
		return !!value;
	return value >> count | (value >> count << count != value);
}

static __always_inline u128 shift_sticky_wide(u128 value, int count)
{
	if (count >= 128)
		return !!value;
	return value >> count | (value >> count << count != value);
}

static __always_inline struct number normalize(struct number n)
{
	int zeros = __builtin_clzll(n.digits);

	n.digits <<= zeros;
	n.exponent -= zeros;
	return n;
}

/* The top digit comes out set, and at least 11 low ones clear. */
static __always_inline struct number unpack(const struct wde_fp_format *format, u64 a)
{
	int biased = wde_fp_magnitude(format, a) >> format->fraction_bits;
	struct number n = {
		.digits = a << (63 - format->fraction_bits) | 1ULL << 63,
		.exponent = biased - format->bias,
		.negative = a & format->sign,
	};

	if (biased)
		return n;
	n.digits <<= 1;
	return normalize(n);
}

/* Both have their top digit set and two low ones clear. The digits are 0 if they cancel. */
static __always_inline struct number number_sum(struct number larger, struct number smaller)
{
	/* Room for a carry */
	larger.digits >>= 1;
	larger.exponent++;
	smaller.digits = shift_sticky(smaller.digits, larger.exponent - smaller.exponent);
	larger.digits += larger.negative == smaller.negative ? smaller.digits : -smaller.digits;
	return larger;
}

static __always_inline struct number number_product(struct number x, struct number y)
{
	x.digits = shift_sticky_wide((u128)x.digits * y.digits, 64);
	x.exponent += y.exponent + 1;
	x.negative ^= y.negative;
	return x;
}

/*
 * @x * @y + @z, with digits of 0 if they cancel. Both terms leave room for a carry. They lose
 * digits only if they are too far apart to cancel.
 */
static __always_inline struct number number_fused(struct number x, struct number y, struct number z)
{
	u128 product = (u128)(x.digits >> 1) * y.digits, addend = (u128)z.digits << 63, sum;
	int exponent = x.exponent + y.exponent + 2, lead = exponent - (z.exponent + 1), zeros;
	bool negative = x.negative != y.negative;

	if (lead >= 0) {
		addend = shift_sticky_wide(addend, lead);
	} else {
		product = shift_sticky_wide(product, -lead);
		exponent -= lead;
	}
	if (negative == z.negative) {
		sum = product + addend;
	} else if (product > addend) {
		sum = product - addend;
	} else {
		sum = addend - product;
		negative = z.negative;
	}
	zeros = sum >> 64 ? __builtin_clzll(sum >> 64) : 64;
	return (struct number){ shift_sticky_wide(sum << zeros, 64), exponent - zeros, negative };
}

#endif /* _WDE_RV_DIGITS_H */
