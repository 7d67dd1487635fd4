// SPDX-License-Identifier: MIT
/*
 * Floating point on the host's unit, which engine/jit/fpu.h sets up. IEEE 754 fixes each result
 * and flag, but for NaNs, for conversions that are out of range, and for when a result is tiny.
 * Those cases go to the interpreter.
 */
#include <float.h>

#include "../../engine/rv/float.h"
#include "../../engine/rv/softfloat.h"
#include "jit.h"

#define CONSTRAINED(name)	"llvm.experimental.constrained." name

#define VALUES(...)	((LLVMValueRef[]) { __VA_ARGS__, NULL })
#define TYPES(...)	((LLVMTypeRef[]) { __VA_ARGS__, NULL })

/* Of the operations that convert to and from integers */
enum { SIGNED_WORD, UNSIGNED_WORD, SIGNED_LONG, UNSIGNED_LONG, INTEGER_TYPES };

/* The lists end with NULL. @types are those that tell the intrinsic's forms apart. */
static LLVMValueRef intrinsic(struct translation *t, const char *name, LLVMTypeRef *types,
			      LLVMValueRef *arguments)
{
	unsigned int id = LLVMLookupIntrinsicID(name, strlen(name)), nr_types = 0, count = 0;
	LLVMValueRef function, call;

	while (types[nr_types])
		nr_types++;
	while (arguments[count])
		count++;
	function = LLVMGetIntrinsicDeclaration(t->module, id, types, nr_types);
	call = LLVMBuildCall2(t->ir, LLVMGlobalGetValueType(function), function, arguments, count,
			      "");
	LLVMAddCallSiteAttribute(call, LLVMAttributeFunctionIndex, attribute(t, "strictfp"));
	return call;
}

static LLVMValueRef text(struct translation *t, const char *string)
{
	return LLVMMetadataAsValue(t->context,
				   LLVMMDStringInContext2(t->context, string, strlen(string)));
}

#define FLAGS(t)	text(t, "fpexcept.strict")
#define BY_FRM(t)	text(t, "round.dynamic")

/* Only a signalling NaN raises a flag. */
static LLVMValueRef compare_quietly(struct translation *t, const char *predicate, LLVMValueRef a,
				    LLVMValueRef b)
{
	return intrinsic(t, CONSTRAINED("fcmp"), TYPES(LLVMTypeOf(a)),
			 VALUES(a, b, text(t, predicate), FLAGS(t)));
}

static LLVMValueRef magnitude(struct translation *t, LLVMValueRef a)
{
	return intrinsic(t, "llvm.fabs", TYPES(LLVMTypeOf(a)), VALUES(a));
}

static LLVMValueRef negate(struct translation *t, LLVMValueRef a)
{
	return LLVMBuildFNeg(t->ir, a, "");
}

static LLVMTypeRef type_of(struct translation *t, bool is_double)
{
	return is_double ? t->f64 : t->f32;
}

static LLVMValueRef bits_of(struct translation *t, LLVMValueRef a)
{
	return reinterpret(t, a, LLVMTypeOf(a) == t->f64 ? t->i64 : t->i32);
}

/* LLVM would round constants to nearest. That gives x - x a wrong sign. */
static LLVMValueRef hide(struct translation *t, LLVMValueRef integer)
{
	static const char constraints[] = "=r,0";
	LLVMTypeRef type = LLVMFunctionType(t->i64, &t->i64, 1, false);
	LLVMValueRef nothing = LLVMGetInlineAsm(type, "", 0, constraints, strlen(constraints),
						false, false, LLVMInlineAsmDialectATT, false);
	LLVMValueRef call = LLVMBuildCall2(t->ir, type, nothing, &integer, 1, "");

	LLVMAddCallSiteAttribute(call, LLVMAttributeFunctionIndex, attribute(t, "strictfp"));
	return call;
}

static bool is_arm64_thread(const struct translation *t)
{
	return t->region->options & WDE_JIT_ARM64;
}

/*
 * arm64 calls a result tiny before it is rounded, and the others afterwards. An arm64 host would
 * raise a flag too many for the others, which cannot be taken back.
 */
static bool can_round_products(const struct translation *t)
{
	return !t->host->is_arm64 || is_arm64_thread(t);
}

static bool write_number(struct translation *t, const struct wde_fp_insn *insn, LLVMValueRef result)
{
	exit_unless(t, compare_quietly(t, "ord", result, result), WDE_JIT_UNCOMMON);
	write_f(t, insn->rd, result);
	return true;
}

/* For an operation that can round up to the smallest normal number. */
static bool write_product(struct translation *t, const struct wde_fp_insn *insn,
			  LLVMValueRef result)
{
	LLVMValueRef smallest = LLVMConstReal(LLVMTypeOf(result),
					      insn->is_double ? DBL_MIN : FLT_MIN);

	if (t->host->is_arm64 == is_arm64_thread(t))
		return write_number(t, insn, result);
	exit_unless(t, compare_quietly(t, "one", magnitude(t, result), smallest), WDE_JIT_UNCOMMON);
	write_f(t, insn->rd, result);
	return true;
}

static LLVMValueRef first(struct translation *t, const struct wde_fp_insn *insn)
{
	return read_f(t, insn->rs1, insn->is_double);
}

static LLVMValueRef second(struct translation *t, const struct wde_fp_insn *insn)
{
	return read_f(t, insn->rs2, insn->is_double);
}

static bool translate_fused(struct translation *t, const struct wde_fp_insn *insn, u32 major)
{
	LLVMValueRef a, c;

	if (!t->host->has_fma || !can_round_products(t) || insn->funct3 != RV_ROUNDING_DYNAMIC)
		return false;
	a = first(t, insn);
	c = read_f(t, insn->funct5, insn->is_double);
	if (major == RV_MAJOR_NMSUB || major == RV_MAJOR_NMADD)
		a = negate(t, a);
	if (major == RV_MAJOR_MSUB || major == RV_MAJOR_NMADD)
		c = negate(t, c);
	return write_product(t, insn, intrinsic(t, CONSTRAINED("fma"), TYPES(LLVMTypeOf(a)),
						VALUES(a, second(t, insn), c, BY_FRM(t),
						       FLAGS(t))));
}

static bool translate_arithmetic(struct translation *t, const struct wde_fp_insn *insn)
{
	static const char *const names[] = {
		[RV_FP_ADD] = CONSTRAINED("fadd"), [RV_FP_SUB] = CONSTRAINED("fsub"),
		[RV_FP_MUL] = CONSTRAINED("fmul"), [RV_FP_DIV] = CONSTRAINED("fdiv"),
	};
	bool is_product = insn->funct5 >= RV_FP_MUL;
	LLVMValueRef result;

	if (insn->funct3 != RV_ROUNDING_DYNAMIC || (is_product && !can_round_products(t)))
		return false;
	result = intrinsic(t, names[insn->funct5], TYPES(type_of(t, insn->is_double)),
			   VALUES(first(t, insn), second(t, insn), BY_FRM(t), FLAGS(t)));
	return is_product ? write_product(t, insn, result) : write_number(t, insn, result);
}

static bool translate_sqrt(struct translation *t, const struct wde_fp_insn *insn)
{
	if (insn->funct3 != RV_ROUNDING_DYNAMIC || insn->rs2)
		return false;
	return write_number(t, insn,
			    intrinsic(t, CONSTRAINED("sqrt"), TYPES(type_of(t, insn->is_double)),
				      VALUES(first(t, insn), BY_FRM(t), FLAGS(t))));
}

static bool translate_sign(struct translation *t, const struct wde_fp_insn *insn)
{
	LLVMValueRef a = first(t, insn), b = second(t, insn);

	if (insn->funct3 > 2)
		return false;
	if (a == b) {
		write_f(t, insn->rd, !insn->funct3 ? a : insn->funct3 == 1 ? negate(t, a) :
									     magnitude(t, a));
		return true;
	}
	if (insn->funct3 == 1)
		b = negate(t, b);
	else if (insn->funct3 == 2)
		b = reinterpret(t, binary(t, LLVMXor, bits_of(t, a), bits_of(t, b)), LLVMTypeOf(a));
	write_f(t, insn->rd, intrinsic(t, "llvm.copysign", TYPES(LLVMTypeOf(a)), VALUES(a, b)));
	return true;
}

/* As integers, numbers are in order with -0 below +0, but backwards if both are negative. */
static bool translate_min_max(struct translation *t, const struct wde_fp_insn *insn)
{
	LLVMValueRef a = bits_of(t, first(t, insn)), b = bits_of(t, second(t, insn)), less, result;

	if (insn->funct3 > 1)
		return false;
	exit_unless(t, compare_quietly(t, "ord", first(t, insn), second(t, insn)),
		    WDE_JIT_UNCOMMON);
	less = binary(t, LLVMXor, compare(t, LLVMIntSLT, a, b),
		      compare(t, LLVMIntSLT, binary(t, LLVMAnd, a, b),
			      LLVMConstNull(LLVMTypeOf(a))));
	result = insn->funct3 ? choose(t, less, b, a) : choose(t, less, a, b);
	write_f(t, insn->rd, reinterpret(t, result, type_of(t, insn->is_double)));
	return true;
}

static bool translate_compare(struct translation *t, const struct wde_fp_insn *insn)
{
	LLVMValueRef a = first(t, insn), b = second(t, insn), result;

	if (insn->funct3 > 2)
		return false;
	if (insn->funct3 == 2)
		result = compare_quietly(t, "oeq", a, b);
	else
		result = intrinsic(t, CONSTRAINED("fcmps"), TYPES(LLVMTypeOf(a)),
				   VALUES(a, b, text(t, insn->funct3 ? "olt" : "ole"), FLAGS(t)));
	write_x(t, insn->rd, resize(t, result, 64, false));
	return true;
}

/* An exact operation may have any legal rounding mode. */
static bool can_round(const struct wde_fp_insn *insn, bool is_exact)
{
	return insn->funct3 == RV_ROUNDING_DYNAMIC ||
	       (is_exact && insn->funct3 <= WDE_FP_NEAREST_AWAY);
}

static bool translate_conversion(struct translation *t, const struct wde_fp_insn *insn)
{
	LLVMValueRef a = read_f(t, insn->rs1, !insn->is_double);

	if (insn->rs2 != !insn->is_double || !can_round(insn, insn->is_double))
		return false;
	if (insn->is_double)
		return write_number(t, insn, intrinsic(t, CONSTRAINED("fpext"),
						       TYPES(t->f64, t->f32), VALUES(a, FLAGS(t))));
	return can_round_products(t) &&
	       write_product(t, insn, intrinsic(t, CONSTRAINED("fptrunc"), TYPES(t->f32, t->f64),
						VALUES(a, BY_FRM(t), FLAGS(t))));
}

static LLVMValueRef real(struct translation *t, const struct wde_fp_insn *insn, double value)
{
	return LLVMConstReal(type_of(t, insn->is_double), value);
}

static LLVMValueRef from_long(struct translation *t, const struct wde_fp_insn *insn,
			      LLVMValueRef value)
{
	return intrinsic(t, CONSTRAINED("sitofp"), TYPES(type_of(t, insn->is_double), t->i64),
			 VALUES(hide(t, value), BY_FRM(t), FLAGS(t)));
}

/* A sum with so large a number has no room for a fraction. LLVM's rint may be a call of libm. */
static LLVMValueRef round_as_frm_says(struct translation *t, const struct wde_fp_insn *insn,
				      LLVMValueRef a)
{
	LLVMValueRef large = real(t, insn, 1 / (insn->is_double ? DBL_EPSILON : FLT_EPSILON));
	LLVMTypeRef type = LLVMTypeOf(a);

	exit_unless(t, compare_quietly(t, "olt", magnitude(t, a), large), WDE_JIT_UNCOMMON);
	large = intrinsic(t, "llvm.copysign", TYPES(type), VALUES(large, a));
	a = intrinsic(t, CONSTRAINED("fadd"), TYPES(type), VALUES(a, large, BY_FRM(t), FLAGS(t)));
	return intrinsic(t, CONSTRAINED("fsub"), TYPES(type),
			 VALUES(a, large, BY_FRM(t), FLAGS(t)));
}

/* Cutting off the fraction raises the same flag as any rounding does, and the rest is exact. */
static LLVMValueRef round_to_long(struct translation *t, const struct wde_fp_insn *insn,
				  LLVMValueRef a)
{
	bool is_nearest = insn->funct3 == WDE_FP_NEAREST_AWAY;
	LLVMTypeRef type = LLVMTypeOf(a);
	LLVMValueRef whole, rest, step;

	if (insn->funct3 == RV_ROUNDING_DYNAMIC)
		a = round_as_frm_says(t, insn, a);
	whole = intrinsic(t, CONSTRAINED("fptosi"), TYPES(t->i64, type), VALUES(a, FLAGS(t)));
	if (insn->funct3 == WDE_FP_TO_ZERO || insn->funct3 == RV_ROUNDING_DYNAMIC)
		return whole;
	rest = intrinsic(t, CONSTRAINED("fsub"), TYPES(type),
			 VALUES(a, from_long(t, insn, whole), BY_FRM(t), FLAGS(t)));
	if (insn->funct3 != WDE_FP_DOWN) {
		step = compare_quietly(t, is_nearest ? "oge" : "ogt", rest,
				       real(t, insn, is_nearest ? 0.5 : 0));
		whole = binary(t, LLVMAdd, whole, resize(t, step, 64, false));
	}
	if (insn->funct3 != WDE_FP_UP) {
		step = compare_quietly(t, is_nearest ? "ole" : "olt", rest,
				       real(t, insn, is_nearest ? -0.5 : 0));
		whole = binary(t, LLVMSub, whole, resize(t, step, 64, false));
	}
	return whole;
}

/* Only within the range of a signed long. */
static bool translate_to_integer(struct translation *t, const struct wde_fp_insn *insn)
{
	static const double below[INTEGER_TYPES] = { -0x1p31, -1, -0x1p63, -1 };
	static const double above[INTEGER_TYPES] = { 0x1p31, 0x1p32, 0x1p63, 0x1p63 };
	LLVMValueRef a = first(t, insn), low, high, result;
	int margin = insn->funct3 != WDE_FP_TO_ZERO;

	if (insn->rs2 >= INTEGER_TYPES || insn->funct3 == WDE_FP_NEAREST_EVEN ||
	    !can_round(insn, true))
		return false;
	low = compare_quietly(t, "ogt", a, real(t, insn, below[insn->rs2] + margin));
	high = compare_quietly(t, "olt", a, real(t, insn, above[insn->rs2] - margin));
	exit_unless(t, binary(t, LLVMAnd, low, high), WDE_JIT_UNCOMMON);
	result = round_to_long(t, insn, a);
	if (insn->rs2 == UNSIGNED_WORD)
		result = resize(t, resize(t, result, 32, true), 64, true);
	write_x(t, insn->rd, result);
	return true;
}

static bool translate_from_integer(struct translation *t, const struct wde_fp_insn *insn)
{
	u64 exact = 1ULL << (insn->is_double ? DBL_MANT_DIG : FLT_MANT_DIG);
	LLVMValueRef value = read_x(t, insn->rs1);

	if (insn->rs2 >= INTEGER_TYPES || !can_round(insn, true))
		return false;
	if (insn->rs2 < SIGNED_LONG)
		value = resize(t, resize(t, value, 32, false), 64, insn->rs2 == SIGNED_WORD);
	if (insn->rs2 == UNSIGNED_LONG)
		exit_unless(t, compare(t, LLVMIntSGE, value, constant(t, 0)), WDE_JIT_UNCOMMON);
	if (!can_round(insn, insn->is_double && insn->rs2 < SIGNED_LONG))
		exit_unless(t, compare(t, LLVMIntULE, binary(t, LLVMAdd, value, constant(t, exact)),
				       constant(t, 2 * exact)), WDE_JIT_UNCOMMON);
	write_f(t, insn->rd, from_long(t, insn, value));
	return true;
}

static bool translate_move(struct translation *t, const struct wde_fp_insn *insn)
{
	LLVMValueRef value;

	if (insn->rs2 || insn->funct3)
		return false;
	if (insn->funct5 == RV_FP_MOVE_TO_X) {
		value = insn->is_double ? first(t, insn) : read_low_half(t, insn->rs1);
		write_x(t, insn->rd, resize(t, bits_of(t, value), 64, true));
		return true;
	}
	value = resize(t, hide(t, read_x(t, insn->rs1)), insn->is_double ? 64 : 32, false);
	write_f(t, insn->rd, reinterpret(t, value, type_of(t, insn->is_double)));
	return true;
}

/* Returns false, having built nothing that has an effect, if the engine is to run it. */
bool translate_float(struct translation *t)
{
	u32 word = t->op->insn.imm, major = word & 0x7f;
	const struct wde_fp_insn insn = wde_fp_decode(word);

	if (major == RV_MAJOR_SYSTEM || wde_fp_is_half_or_quad(word))
		return false;
	if (major != RV_MAJOR_OP_FP)
		return translate_fused(t, &insn, major);
	switch (insn.funct5) {
	case RV_FP_ADD ... RV_FP_DIV:
		return translate_arithmetic(t, &insn);
	case RV_FP_SQRT:
		return translate_sqrt(t, &insn);
	case RV_FP_SIGN:
		return translate_sign(t, &insn);
	case RV_FP_MIN_MAX:
		return translate_min_max(t, &insn);
	case RV_FP_COMPARE:
		return translate_compare(t, &insn);
	case RV_FP_CONVERT:
		return translate_conversion(t, &insn);
	case RV_FP_TO_INTEGER:
		return translate_to_integer(t, &insn);
	case RV_FP_FROM_INTEGER:
		return translate_from_integer(t, &insn);
	case RV_FP_MOVE_TO_X:
	case RV_FP_MOVE_FROM_X:
		return translate_move(t, &insn);
	default:
		return false;
	}
}
