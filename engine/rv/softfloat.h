/* SPDX-License-Identifier: GPL-2.0-or-later OR MIT */
/*
 * IEEE 754 arithmetic on integers. A number is its encoding, in the low bits of a u64.
 */
#ifndef _WDE_RV_SOFTFLOAT_H
#define _WDE_RV_SOFTFLOAT_H

#include "../env.h"

/* Numbered as in frm */
enum wde_fp_rounding {
	WDE_FP_NEAREST_EVEN,
	WDE_FP_TO_ZERO,
	WDE_FP_DOWN,
	WDE_FP_UP,
	WDE_FP_NEAREST_AWAY,
};

/* As in fflags */
#define WDE_FP_INEXACT		0x01
#define WDE_FP_UNDERFLOW	0x02
#define WDE_FP_OVERFLOW		0x04
#define WDE_FP_DIVIDE_BY_ZERO	0x08
#define WDE_FP_INVALID		0x10

struct wde_fp_format {
	u64 sign;
	u64 infinity;
	int fraction_bits;
	int bias;
};

#define WDE_FP_SINGLE	((struct wde_fp_format){ 1ULL << 31, 0xffULL << 23, 23, 127 })
#define WDE_FP_DOUBLE	((struct wde_fp_format){ 1ULL << 63, 0x7ffULL << 52, 52, 1023 })

/* Whose choice to make, where the standard leaves one */
enum wde_fp_style {
	WDE_FP_RISCV,
	WDE_FP_X86,		/* only for NaNs that are results */
	WDE_FP_ARM64,
};

struct wde_fp {
	struct wde_fp_format format;
	enum wde_fp_rounding rounding;
	enum wde_fp_style style;
	u32 flags;		/* operations add to these */
};

enum wde_fp_order {
	WDE_FP_LESS,
	WDE_FP_EQUAL,
	WDE_FP_GREATER,
	WDE_FP_UNORDERED,
};

static inline u64 wde_fp_magnitude(const struct wde_fp_format *format, u64 a)
{
	return a & (format->sign - 1);
}

static inline u64 wde_fp_quiet_bit(const struct wde_fp_format *format)
{
	return 1ULL << (format->fraction_bits - 1);
}

static inline u64 wde_fp_canonical_nan(const struct wde_fp_format *format)
{
	return format->infinity | wde_fp_quiet_bit(format);
}

static inline bool wde_fp_is_nan(const struct wde_fp_format *format, u64 a)
{
	return wde_fp_magnitude(format, a) > format->infinity;
}

static inline bool wde_fp_is_signalling(const struct wde_fp_format *format, u64 a)
{
	return wde_fp_is_nan(format, a) && !(a & wde_fp_quiet_bit(format));
}

/* For an operand that is subtracted: a NaN keeps its sign. */
static inline u64 wde_fp_negate(const struct wde_fp_format *format, u64 a)
{
	return wde_fp_is_nan(format, a) ? a : a ^ format->sign;
}

u64 wde_fp_pass_nan(struct wde_fp *fp, u64 a, u64 b);
u64 wde_fp_add(struct wde_fp *fp, u64 a, u64 b);
u64 wde_fp_multiply(struct wde_fp *fp, u64 a, u64 b);
u64 wde_fp_multiply_add(struct wde_fp *fp, u64 a, u64 b, u64 c);
u64 wde_fp_divide(struct wde_fp *fp, u64 a, u64 b);
u64 wde_fp_sqrt(struct wde_fp *fp, u64 a);
enum wde_fp_order wde_fp_compare(struct wde_fp *fp, u64 a, u64 b, bool quiet);
u64 wde_fp_convert(struct wde_fp *fp, const struct wde_fp_format *from, u64 a);
u64 wde_fp_from_integer(struct wde_fp *fp, u64 value, bool is_signed);
u64 wde_fp_to_integer(struct wde_fp *fp, u64 a, int width, bool is_signed);

#endif /* _WDE_RV_SOFTFLOAT_H */
