// SPDX-License-Identifier: GPL-2.0-or-later OR MIT
/*
 * Each operation deals with zeros, infinities and NaNs first. It then finds the result's digits,
 * and wde_fp_pack() rounds them.
 */
#include "digits.h"

static inline bool is_zero(const struct wde_fp *fp, u64 a)
{
	return !wde_fp_magnitude(&fp->format, a);
}

static inline bool is_infinite(const struct wde_fp *fp, u64 a)
{
	return wde_fp_magnitude(&fp->format, a) == fp->format.infinity;
}

static inline bool is_nan(const struct wde_fp *fp, u64 a)
{
	return wde_fp_is_nan(&fp->format, a);
}

static inline u64 invalid(struct wde_fp *fp)
{
	fp->flags |= WDE_FP_INVALID;
	return wde_fp_canonical_nan(&fp->format) | (fp->style == WDE_FP_X86 ? fp->format.sign : 0);
}

/* At least one of the two is a NaN. */
u64 wde_fp_pass_nan(struct wde_fp *fp, u64 a, u64 b)
{
	bool a_signals = wde_fp_is_signalling(&fp->format, a);
	bool b_signals = wde_fp_is_signalling(&fp->format, b);

	if (a_signals || b_signals)
		fp->flags |= WDE_FP_INVALID;
	if (fp->style == WDE_FP_RISCV)
		return wde_fp_canonical_nan(&fp->format);
	if (!is_nan(fp, a) || (fp->style == WDE_FP_ARM64 && b_signals && !a_signals))
		a = b;
	return a | wde_fp_quiet_bit(&fp->format);
}

/* The sum of a number and its opposite. */
static inline u64 cancelled(const struct wde_fp *fp)
{
	return fp->rounding == WDE_FP_DOWN ? fp->format.sign : 0;
}

/* Whether a magnitude of @whole + @rest / 2^64 is rounded to @whole + 1. */
static inline bool rounds_away(const struct wde_fp *fp, bool negative, u64 whole, u64 rest)
{
	if (fp->rounding == WDE_FP_NEAREST_EVEN)
		return (rest | (whole & 1)) > ONE_HALF;
	if (fp->rounding == WDE_FP_NEAREST_AWAY)
		return rest >= ONE_HALF;
	return rest && fp->rounding == (negative ? WDE_FP_DOWN : WDE_FP_UP);
}

static inline u64 round_digits(const struct wde_fp *fp, struct number n, int precision)
{
	u64 whole = n.digits >> (64 - precision);

	return whole + rounds_away(fp, n.negative, whole, n.digits << precision);
}

/* @n is not zero. */
static u64 wde_fp_pack(struct wde_fp *fp, struct number n)
{
	const struct wde_fp_format *format = &fp->format;
	int precision = format->fraction_bits + 1, biased;
	u32 if_inexact = WDE_FP_INEXACT;
	u64 result;

	n = normalize(n);
	biased = n.exponent + format->bias;
	if (biased < 1) {
		/*
		 * It is not tiny if, with no limit on the exponent, it would round to a normal.
		 * But arm64 decides before it rounds.
		 */
		if (biased < 0 || fp->style == WDE_FP_ARM64 ||
		    !(round_digits(fp, n, precision) >> precision))
			if_inexact |= WDE_FP_UNDERFLOW;
		n.digits = shift_sticky(n.digits, 1 - biased);
		biased = 1;
	}
	if (n.digits << precision)
		fp->flags |= if_inexact;

	/* The leading digit, and a carry out of it, add to the exponent. */
	result = ((u64)(biased - 1) << format->fraction_bits) + round_digits(fp, n, precision);
	if (result >= format->infinity) {
		fp->flags |= WDE_FP_OVERFLOW | WDE_FP_INEXACT;
		result = format->infinity - !rounds_away(fp, n.negative, 0, ~0ULL);
	}
	return result | (format->sign & -(u64)n.negative);
}

u64 wde_fp_add(struct wde_fp *fp, u64 a, u64 b)
{
	bool in_order = wde_fp_magnitude(&fp->format, a) >= wde_fp_magnitude(&fp->format, b);
	u64 larger = in_order ? a : b, smaller = in_order ? b : a;
	bool opposite = (a ^ b) == fp->format.sign;

	if (is_nan(fp, larger))
		return wde_fp_pass_nan(fp, a, b);
	if (is_infinite(fp, larger))
		return opposite ? invalid(fp) : larger;
	if (opposite)
		return cancelled(fp);
	if (is_zero(fp, smaller))
		return larger;
	return wde_fp_pack(fp, number_sum(unpack(&fp->format, larger),
					  unpack(&fp->format, smaller)));
}

u64 wde_fp_multiply(struct wde_fp *fp, u64 a, u64 b)
{
	u64 sign = (a ^ b) & fp->format.sign;
	bool zero = is_zero(fp, a) || is_zero(fp, b);

	if (is_nan(fp, a) || is_nan(fp, b))
		return wde_fp_pass_nan(fp, a, b);
	if (is_infinite(fp, a) || is_infinite(fp, b))
		return zero ? invalid(fp) : sign | fp->format.infinity;
	if (zero)
		return sign;
	return wde_fp_pack(fp, number_product(unpack(&fp->format, a), unpack(&fp->format, b)));
}

/* At least one is a NaN. Signalling ones go first, and among equals the addend does. */
static u64 wde_fp_pass_nan_of_three(struct wde_fp *fp, u64 a, u64 b, u64 c)
{
	const struct wde_fp_format *format = &fp->format;

	if (!wde_fp_is_signalling(format, c) &&
	    ((is_zero(fp, a) && is_infinite(fp, b)) || (is_infinite(fp, a) && is_zero(fp, b))))
		return invalid(fp);
	if (!is_nan(fp, a) || (wde_fp_is_signalling(format, b) && !wde_fp_is_signalling(format, a)))
		a = b;
	return wde_fp_pass_nan(fp, c, a);
}

u64 wde_fp_multiply_add(struct wde_fp *fp, u64 a, u64 b, u64 c)
{
	const struct wde_fp_format *format = &fp->format;
	struct number sum;

	if (fp->style == WDE_FP_ARM64 && (is_nan(fp, a) || is_nan(fp, b) || is_nan(fp, c)))
		return wde_fp_pass_nan_of_three(fp, a, b, c);
	/* These products are exact. Infinity times zero is invalid even if @c is a quiet NaN. */
	if (is_nan(fp, a) || is_nan(fp, b))
		return wde_fp_pass_nan(fp, wde_fp_pass_nan(fp, a, b), c);
	if (is_zero(fp, a) || is_zero(fp, b) || is_infinite(fp, a) || is_infinite(fp, b))
		return wde_fp_add(fp, c, wde_fp_multiply(fp, a, b));

	if (is_nan(fp, c))
		return wde_fp_pass_nan(fp, c, c);
	if (is_infinite(fp, c))
		return c;
	if (is_zero(fp, c))
		return wde_fp_multiply(fp, a, b);
	sum = number_fused(unpack(format, a), unpack(format, b), unpack(format, c));
	return sum.digits ? wde_fp_pack(fp, sum) : cancelled(fp);
}

/* Long division, by as many bits at a time as the divisor leaves free in a u64. */
static struct number wde_fp_quotient(struct number x, struct number y, int precision)
{
	int step = 64 - precision, found = 0;
	u64 divisor = y.digits >> step, rest = x.digits, digits = 0;

	for (; found < precision + 2; found += step) {
		digits = digits << step | rest / divisor;
		rest = rest % divisor << step;
	}
	x.digits = rest ? digits | 1 : digits;
	x.exponent += 63 - found - y.exponent;
	x.negative ^= y.negative;
	return x;
}

u64 wde_fp_divide(struct wde_fp *fp, u64 a, u64 b)
{
	const struct wde_fp_format *format = &fp->format;
	u64 sign = (a ^ b) & format->sign;

	if (is_nan(fp, a) || is_nan(fp, b))
		return wde_fp_pass_nan(fp, a, b);
	if (is_infinite(fp, a))
		return is_infinite(fp, b) ? invalid(fp) : sign | format->infinity;
	if (is_zero(fp, a))
		return is_zero(fp, b) ? invalid(fp) : sign;
	if (is_infinite(fp, b))
		return sign;
	if (is_zero(fp, b)) {
		fp->flags |= WDE_FP_DIVIDE_BY_ZERO;
		return sign | format->infinity;
	}
	return wde_fp_pack(fp, wde_fp_quotient(unpack(format, a), unpack(format, b),
					       format->fraction_bits + 1));
}

/* The root of @square * 2^48, where @square is at least 2^62. */
static u64 wde_fp_sticky_root(u64 square)
{
	/* A straight line is within 5%, and three of Newton's steps make that 32 bits. */
	u64 root = (square >> 31) / 3 + (17ULL << 31) / 24;
	u128 wide = (u128)square << 48;

	for (int i = 0; i < 3; i++)
		root = (root + square / root) / 2;
	/* A fourth, with 24 more bits, is right or one too high. */
	root = (((root + square / root) << 24) + (square % root << 24) / root) / 2;
	root -= (u128)root * root > wide;
	return root | ((u128)root * root != wide);
}

u64 wde_fp_sqrt(struct wde_fp *fp, u64 a)
{
	struct number x;
	int odd;

	if (is_nan(fp, a))
		return wde_fp_pass_nan(fp, a, a);
	if (is_zero(fp, a) || a == fp->format.infinity)
		return a;
	if (a & fp->format.sign)
		return invalid(fp);

	x = unpack(&fp->format, a);
	odd = x.exponent & 1;
	x.digits = wde_fp_sticky_root(odd ? x.digits : x.digits >> 1) << 8;
	x.exponent = (x.exponent - odd) / 2;
	return wde_fp_pack(fp, x);
}

/* A signalling NaN is invalid here, and unless @quiet so is any other. */
enum wde_fp_order wde_fp_compare(struct wde_fp *fp, u64 a, u64 b, bool quiet)
{
	if (is_nan(fp, a) || is_nan(fp, b)) {
		if (!quiet || wde_fp_is_signalling(&fp->format, a) ||
		    wde_fp_is_signalling(&fp->format, b))
			fp->flags |= WDE_FP_INVALID;
		return WDE_FP_UNORDERED;
	}
	if (a == b || is_zero(fp, a | b))
		return WDE_FP_EQUAL;
	/* A sign on either side reverses the order of the encodings. */
	return ((a | b) & fp->format.sign ? a > b : a < b) ? WDE_FP_LESS : WDE_FP_GREATER;
}

u64 wde_fp_convert(struct wde_fp *fp, const struct wde_fp_format *from, u64 a)
{
	const struct wde_fp_format *to = &fp->format;
	u64 magnitude = wde_fp_magnitude(from, a), sign = a & from->sign ? to->sign : 0;
	u64 payload = a << (64 - from->fraction_bits) >> (64 - to->fraction_bits);

	if (!magnitude)
		return sign;
	if (magnitude < from->infinity)
		return wde_fp_pack(fp, unpack(from, a));
	if (magnitude == from->infinity)
		return sign | to->infinity;
	if (wde_fp_is_signalling(from, a))
		fp->flags |= WDE_FP_INVALID;
	return wde_fp_canonical_nan(to) | (fp->style == WDE_FP_RISCV ? 0 : sign | payload);
}

u64 wde_fp_from_integer(struct wde_fp *fp, u64 value, bool is_signed)
{
	bool negative = is_signed && (s64)value < 0;

	if (!value)
		return 0;
	return wde_fp_pack(fp, (struct number){ negative ? -value : value, 63, negative });
}

/*
 * What does not fit in @width bits gives the nearest integer that does. A NaN gives the highest,
 * or 0 on arm64.
 */
u64 wde_fp_to_integer(struct wde_fp *fp, u64 a, int width, bool is_signed)
{
	bool negative = a & fp->format.sign && !is_nan(fp, a);
	u64 limit = ~0ULL >> (64 - width + is_signed);
	struct number x;

	if (is_zero(fp, a))
		return 0;
	if (negative)
		limit = is_signed ? limit + 1 : 0;
	if (fp->style == WDE_FP_ARM64 && is_nan(fp, a))
		limit = 0;

	/* Infinities and NaNs pass for very large numbers. */
	x = unpack(&fp->format, a);
	if (x.exponent < 64) {
		u128 fixed = shift_sticky_wide((u128)x.digits << 64, 63 - x.exponent);
		u64 whole = fixed >> 64, rest = fixed;

		whole += rounds_away(fp, negative, whole, rest);
		if (whole <= limit) {
			fp->flags |= rest ? WDE_FP_INEXACT : 0;
			return negative ? -whole : whole;
		}
	}
	fp->flags |= WDE_FP_INVALID;
	return negative ? -limit : limit;
}
