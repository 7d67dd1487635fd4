// SPDX-License-Identifier: GPL-2.0-or-later OR MIT
/* Runs the F and D extensions and their three CSRs. Loads and stores are in run.c. */
#include "float.h"
#include "softfloat.h"

static inline u64 read_f(const struct wde_hart *hart, int reg, bool is_double)
{
	u64 value = hart->f[reg];

	if (is_double)
		return value;
	return value >= RV_NAN_BOX ? (u32)value : wde_fp_canonical_nan(&WDE_FP_SINGLE);
}

static inline bool write_f(struct wde_hart *hart, const struct wde_fp_insn *insn, u64 value)
{
	hart->f[insn->rd] = insn->is_double ? value : value | RV_NAN_BOX;
	return true;
}

static inline bool write_x(struct wde_hart *hart, const struct wde_fp_insn *insn, u64 value)
{
	hart->x[insn->rd] = value;
	return true;
}

static inline u64 sign_extend_word(u64 value)
{
	return (s64)(s32)value;
}

static bool wde_fpu_rounding(const struct wde_hart *hart, struct wde_fp *fp, u32 rounding)
{
	if (rounding == RV_ROUNDING_DYNAMIC)
		rounding = hart->fcsr >> RV_FRM_SHIFT & 7;
	fp->rounding = rounding;
	return rounding <= WDE_FP_NEAREST_AWAY;
}

static u64 wde_fpu_inject_sign(const struct wde_fp_format *format, u64 a, u64 b, int funct3)
{
	u64 sign = funct3 == 0 ? b : funct3 == 1 ? ~b : a ^ b;

	return wde_fp_magnitude(format, a) | (sign & format->sign);
}

static u64 wde_fpu_min_max(struct wde_fp *fp, u64 a, u64 b, bool maximum)
{
	enum wde_fp_order order = wde_fp_compare(fp, a, b, true);

	/* Here -0 is less than +0. */
	if (order == WDE_FP_EQUAL)
		return maximum ? a & b : a | b;
	if (order != WDE_FP_UNORDERED)
		return (order == WDE_FP_GREATER) == maximum ? a : b;
	if ((wde_fp_is_nan(&fp->format, a) && wde_fp_is_nan(&fp->format, b)) ||
	    (fp->style == WDE_FP_ARM64 && fp->flags & WDE_FP_INVALID))
		return fp->style == WDE_FP_ARM64 ? wde_fp_pass_nan(fp, a, b) :
						   wde_fp_canonical_nan(&fp->format);
	return wde_fp_is_nan(&fp->format, a) ? b : a;
}

/* fle, flt and feq */
static bool wde_fpu_compare(struct wde_fp *fp, u64 a, u64 b, int funct3)
{
	enum wde_fp_order order = wde_fp_compare(fp, a, b, funct3 == 2);

	return (order == WDE_FP_LESS && funct3 != 2) || (order == WDE_FP_EQUAL && funct3 != 1);
}

static u64 wde_fpu_classify(const struct wde_fp_format *format, u64 a)
{
	u64 magnitude = wde_fp_magnitude(format, a);
	/* Zero, subnormal, normal or infinite */
	int size = !!magnitude + !!(a & format->infinity) + (magnitude == format->infinity);

	if (wde_fp_is_nan(format, a))
		return wde_fp_is_signalling(format, a) ? 0x100 : 0x200;
	return a & format->sign ? 0x08 >> size : 0x10 << size;
}

/* In these two, @type counts through w, wu, l and lu. */
static u64 wde_fpu_to_int(struct wde_fp *fp, u64 a, int type)
{
	u64 value = wde_fp_to_integer(fp, a, type < 2 ? 32 : 64, !(type & 1));

	return type < 2 ? sign_extend_word(value) : value;
}

static u64 wde_fpu_from_int(struct wde_fp *fp, u64 value, int type)
{
	if (type < 2)
		value = type ? (u32)value : sign_extend_word(value);
	return wde_fp_from_integer(fp, value, !(type & 1));
}

static u64 wde_fpu_convert(const struct wde_hart *hart, struct wde_fp *fp,
			   const struct wde_fp_insn *insn)
{
	return wde_fp_convert(fp, insn->is_double ? &WDE_FP_SINGLE : &WDE_FP_DOUBLE,
			      read_f(hart, insn->rs1, !insn->is_double));
}

/* Those in which funct3 is a rounding mode */
static bool wde_fpu_rounded(struct wde_hart *hart, struct wde_fp *fp,
			    const struct wde_fp_insn *insn, u64 a, u64 b)
{
	switch (insn->funct5) {
	case RV_FP_ADD:
		return write_f(hart, insn, wde_fp_add(fp, a, b));
	case RV_FP_SUB:
		return write_f(hart, insn, wde_fp_add(fp, a, wde_fp_negate(&fp->format, b)));
	case RV_FP_MUL:
		return write_f(hart, insn, wde_fp_multiply(fp, a, b));
	case RV_FP_DIV:
		return write_f(hart, insn, wde_fp_divide(fp, a, b));
	case RV_FP_SQRT:
		return !insn->rs2 && write_f(hart, insn, wde_fp_sqrt(fp, a));
	case RV_FP_CONVERT:
		return insn->rs2 == !insn->is_double &&
		       write_f(hart, insn, wde_fpu_convert(hart, fp, insn));
	case RV_FP_TO_INTEGER:
		return insn->rs2 < 4 && write_x(hart, insn, wde_fpu_to_int(fp, a, insn->rs2));
	case RV_FP_FROM_INTEGER:
		return insn->rs2 < 4 &&
		       write_f(hart, insn, wde_fpu_from_int(fp, hart->x[insn->rs1], insn->rs2));
	default:
		return false;
	}
}

static bool wde_fpu_op_fp(struct wde_hart *hart, struct wde_fp *fp, const struct wde_fp_insn *insn,
			  u64 a, u64 b)
{
	u64 raw = hart->f[insn->rs1];
	int funct3 = insn->funct3;

	switch (insn->funct5) {
	case RV_FP_SIGN:
		return funct3 < 3 &&
		       write_f(hart, insn, wde_fpu_inject_sign(&fp->format, a, b, funct3));
	case RV_FP_MIN_MAX:
		return funct3 < 2 && write_f(hart, insn, wde_fpu_min_max(fp, a, b, funct3));
	case RV_FP_COMPARE:
		return funct3 < 3 && write_x(hart, insn, wde_fpu_compare(fp, a, b, funct3));
	case RV_FP_MOVE_TO_X:
		if (insn->rs2 || funct3 > 1)
			return false;
		if (funct3)
			return write_x(hart, insn, wde_fpu_classify(&fp->format, a));
		return write_x(hart, insn, insn->is_double ? raw : sign_extend_word(raw));
	case RV_FP_MOVE_FROM_X:
		return !insn->rs2 && !funct3 && write_f(hart, insn, hart->x[insn->rs1]);
	default:
		return wde_fpu_rounding(hart, fp, funct3) && wde_fpu_rounded(hart, fp, insn, a, b);
	}
}

/* In a fused operation, arm64 changes the sign of a NaN too. */
static inline u64 negate_term(const struct wde_fp *fp, u64 a)
{
	return fp->style == WDE_FP_ARM64 ? a ^ fp->format.sign : wde_fp_negate(&fp->format, a);
}

static bool wde_fpu_fused(struct wde_hart *hart, struct wde_fp *fp, const struct wde_fp_insn *insn,
			  u64 a, u64 b, u32 major)
{
	u64 c = read_f(hart, insn->funct5, insn->is_double);

	if (major == RV_MAJOR_NMSUB || major == RV_MAJOR_NMADD)
		a = negate_term(fp, a);
	if (major == RV_MAJOR_MSUB || major == RV_MAJOR_NMADD)
		c = negate_term(fp, c);
	return wde_fpu_rounding(hart, fp, insn->funct3) &&
	       write_f(hart, insn, wde_fp_multiply_add(fp, a, b, c));
}

static bool wde_fpu_csr(struct wde_hart *hart, const struct wde_fp_insn *insn, u32 csr)
{
	/* fflags, frm and fcsr */
	static const u8 masks[] = { [1] = 0x1f, [2] = 0xe0, [3] = 0xff };
	u32 operand = insn->funct3 & 4 ? insn->rs1 : hart->x[insn->rs1];
	int shift = csr == 2 ? RV_FRM_SHIFT : 0, action = insn->funct3 & 3;
	u32 old;

	if (csr < 1 || csr > 3 || !action)
		return false;
	csr = array_index_nospec(csr, ARRAY_SIZE(masks));
	old = hart->fcsr & masks[csr];
	operand = operand << shift & masks[csr];
	if (action == 1)
		hart->fcsr ^= old ^ operand;
	else if (action == 2)
		hart->fcsr |= operand;
	else
		hart->fcsr &= ~operand;
	return write_x(hart, insn, old >> shift);
}

bool wde_rv_any_float(struct wde_hart *hart, u32 word)
{
	const struct wde_fp_insn insn = wde_fp_decode(word);
	struct wde_fp fp = {
		.format = insn.is_double ? WDE_FP_DOUBLE : WDE_FP_SINGLE,
		.style = hart->mode & WDA_MODE_ARM64 ? WDE_FP_ARM64 :
			 hart->mode & WDA_MODE_KEEP_NANS ? WDE_FP_X86 : WDE_FP_RISCV,
	};
	u64 a = read_f(hart, insn.rs1, insn.is_double), b = read_f(hart, insn.rs2, insn.is_double);
	u32 major = word & 0x7f;
	bool legal;

	if (major == RV_MAJOR_SYSTEM)
		return wde_fpu_csr(hart, &insn, word >> 20);
	if (wde_fp_is_half_or_quad(word))
		return false;
	if (major == RV_MAJOR_OP_FP)
		legal = wde_fpu_op_fp(hart, &fp, &insn, a, b);
	else
		legal = wde_fpu_fused(hart, &fp, &insn, a, b, major);
	hart->fcsr |= fp.flags;
	return legal;
}
