// SPDX-License-Identifier: GPL-2.0-or-later OR MIT
/*
 * Nearly all floating-point work adds and multiplies normal numbers, and rounds to nearest. This
 * has code for only that, with the format as a constant. The rest goes to float.c.
 */
#include "digits.h"
#include "float.h"

/* Of a register's content */
static __always_inline bool is_normal(const struct wde_fp_format *format, u64 a)
{
	u64 box = format->sign >> 32 ? 0 : RV_NAN_BOX;

	return ((a ^ box) & ~format->sign) - (1ULL << format->fraction_bits) <
	       format->infinity - (1ULL << format->fraction_bits);
}

/* Fails, and has no effect, unless the result is sure to be normal. */
static __always_inline bool write_normal(struct wde_hart *hart, const struct wde_fp_insn *insn,
					 const struct wde_fp_format *format, struct number n)
{
	int precision = format->fraction_bits + 1, biased;
	u64 whole, rest;

	if (!n.digits)
		return false;
	n = normalize(n);
	biased = n.exponent + format->bias;
	if (biased < 1 || biased >= 2 * format->bias)
		return false;
	whole = n.digits >> (64 - precision);
	rest = n.digits << precision;
	whole += ((u64)(biased - 1) << format->fraction_bits) + ((rest | (whole & 1)) > ONE_HALF);
	hart->f[insn->rd] = whole | (format->sign & -(u64)n.negative) |
			    (insn->is_double ? 0 : RV_NAN_BOX);
	if (rest && !(hart->fcsr & WDE_FP_INEXACT))
		hart->fcsr |= WDE_FP_INEXACT;
	return true;
}

static __always_inline struct number sum_of(const struct wde_fp_format *format, u64 a, u64 b)
{
	bool in_order = wde_fp_magnitude(format, a) >= wde_fp_magnitude(format, b);

	return number_sum(unpack(format, in_order ? a : b), unpack(format, in_order ? b : a));
}

/* The product of two singles has only 48 digits. */
static __always_inline struct number fused_singles(struct number x, struct number y,
						   struct number z)
{
	x.digits = (x.digits >> 32) * (y.digits >> 32);
	x.exponent += y.exponent + 1;
	x.negative ^= y.negative;
	x = normalize(x);
	if (x.exponent > z.exponent || (x.exponent == z.exponent && x.digits > z.digits))
		return number_sum(x, z);
	return number_sum(z, x);
}

static __always_inline bool run_fused(struct wde_hart *hart, const struct wde_fp_insn *insn,
				      const struct wde_fp_format *format, u32 major)
{
	u64 a = hart->f[insn->rs1], c = hart->f[insn->funct5];
	struct number x, y, z;

	if (!is_normal(format, c))
		return false;
	if (major == RV_MAJOR_NMSUB || major == RV_MAJOR_NMADD)
		a ^= format->sign;
	if (major == RV_MAJOR_MSUB || major == RV_MAJOR_NMADD)
		c ^= format->sign;
	x = unpack(format, a);
	y = unpack(format, hart->f[insn->rs2]);
	z = unpack(format, c);
	return write_normal(hart, insn, format,
			    insn->is_double ? number_fused(x, y, z) : fused_singles(x, y, z));
}

static __always_inline bool run_quickly(struct wde_hart *hart, u32 word, bool is_double)
{
	const struct wde_fp_format format = is_double ? WDE_FP_DOUBLE : WDE_FP_SINGLE;
	struct wde_fp_insn insn = wde_fp_decode(word);
	u64 a = hart->f[insn.rs1], b = hart->f[insn.rs2];

	insn.is_double = is_double;
	if (!is_normal(&format, a) || !is_normal(&format, b))
		return false;
	if ((word & 0x7f) != RV_MAJOR_OP_FP)
		return run_fused(hart, &insn, &format, word & 0x7f);
	if (insn.funct5 == RV_FP_MUL)
		return write_normal(hart, &insn, &format,
				    number_product(unpack(&format, a), unpack(&format, b)));
	return write_normal(hart, &insn, &format,
			    sum_of(&format, a, insn.funct5 == RV_FP_SUB ? b ^ format.sign : b));
}

static __always_inline bool is_common(const struct wde_hart *hart, u32 word)
{
	const struct wde_fp_insn insn = wde_fp_decode(word);
	u32 major = word & 0x7f;

	return insn.funct3 == RV_ROUNDING_DYNAMIC && !wde_fp_is_half_or_quad(word) &&
	       (major == RV_MAJOR_OP_FP ? insn.funct5 <= RV_FP_MUL : major != RV_MAJOR_SYSTEM) &&
	       hart->fcsr >> RV_FRM_SHIFT == WDE_FP_NEAREST_EVEN;
}

bool wde_rv_float(struct wde_hart *hart, u32 word)
{
	bool is_double = wde_fp_decode(word).is_double;

	if (is_common(hart, word) &&
	    (is_double ? run_quickly(hart, word, true) : run_quickly(hart, word, false)))
		return true;
	return wde_rv_any_float(hart, word);
}
