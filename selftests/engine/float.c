// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Tests floating point against the CPU that runs the test, in the mode for that CPU.
 * instructions.c tests what x86 lacks.
 */
#include <fenv.h>
#include <inttypes.h>
#include <math.h>

#include "../support/harness.h"
#include "engine/rv/float.h"
#include "support/random.h"

/* From f1 or x1, f2 and f3, to f4 or x4 */
#define OP_FP(funct5, rs2)	((u32)(funct5) << 27 | (rs2) << 20 | 1 << 15 | 4 << 7 | 0x53)
#define FUSED(major)		(3 << 27 | 2 << 20 | 1 << 15 | 4 << 7 | (major))
#define CSR(funct3, csr)	((u32)(csr) << 20 | 1 << 15 | (funct3) << 12 | 4 << 7 | 0x73)
#define DOUBLE			(1 << 25)
#define DYNAMIC			(7 << 12)

#define INEXACT		0x01
#define UNDERFLOWED	0x02
#define OVERFLOWED	0x04
#define BY_ZERO		0x08
#define INVALID		0x10

/* Assembly, since a compiler may swap the operands, and so the NaNs. */
#ifdef __aarch64__
#define CASES		100000		/* this is usually emulated */
#define ANY_MODE	WDA_MODE_ARM64

/* The third operand is always c. */
#define ARM(for_floats, for_doubles, first, second) ({					\
	union value to = { 0 }, x = (first), y = (second);				\
											\
	if (is_double)									\
		asm volatile(for_doubles : "=w"(to.d) : "w"(x.d), "w"(y.d), "w"(c.d));	\
	else										\
		asm volatile(for_floats : "=w"(to.s) : "w"(x.s), "w"(y.s), "w"(c.s));	\
	to;										\
})
#define CPU(name, a, b)	ARM("f" #name " %s0, %s1, %s2", "f" #name " %d0, %d1, %d2", a, b)
#define FMA(name)	ARM(#name " %s0, %s1, %s2, %s3", #name " %d0, %d1, %d2, %d3", a, b)
#define ROOT_OF_A	ARM("fsqrt %s0, %s1", "fsqrt %d0, %d1", a, b)
#define AT_MOST(a, b)	CPU(cmge, b, a)
#define LESS(a, b)	CPU(cmgt, b, a)
#define EQUAL(a, b)	CPU(cmeq, a, b)
#define NARROW		"fcvt %s0, %d1"
#define WIDEN		"fcvt %d0, %s1"
#define REGISTER	"w"
#else
#define CASES		1000000
#define ANY_MODE	(one_in(2) ? WDA_MODE_KEEP_NANS : 0)

#define CPU(name, a, b) ({					\
	union value to = (a), from = (b);			\
								\
	if (is_double)						\
		asm volatile(#name "sd %1, %0" : "+x"(to.d) : "x"(from.d)); \
	else							\
		asm volatile(#name "ss %1, %0" : "+x"(to.s) : "x"(from.s)); \
	to;							\
})
#define ROOT_OF_A	CPU(sqrt, a, a)
#define AT_MOST(a, b)	CPU(cmple, a, b)
#define LESS(a, b)	CPU(cmplt, a, b)
#define EQUAL(a, b)	CPU(cmpeq, a, b)
#define NARROW		"cvtsd2ss %1, %0"
#define WIDEN		"cvtss2sd %1, %0"
#define REGISTER	"x"
#endif

union value {
	u64 bits;
	double d;
	float s;
};

static struct wde_hart hart;

/* The case at hand */
static bool is_double;
static union value a, b, c;
static u32 rounding;
static u32 flags_seen;

static u64 sign_bit(void)
{
	return 1ULL << (is_double ? 63 : 31);
}

static u64 quiet_nan(void)
{
	return is_double ? 0x7ff8000000000000 : 0x7fc00000;
}

static bool is_nan(union value v)
{
	return (v.bits & (sign_bit() - 1)) > (quiet_nan() & quiet_nan() << 1);
}

static u64 boxed(union value v)
{
	return is_double ? v.bits : v.bits | NAN_BOX;
}

/* Within a few steps of @v or of its opposite */
static union value near(union value v)
{
	v.bits += between(-2, 2);
	v.bits ^= one_in(2) ? sign_bit() : 0;
	v.bits &= 2 * sign_bit() - 1;
	return v;
}

static union value smallest_normal(void)
{
	return (union value){ 1ULL << (is_double ? 52 : 23) };
}

static void new_case(void)
{
	static const int modes[] = { FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD };

	is_double = one_in(2);
	a.bits = edgy_float(is_double);
	b.bits = edgy_float(is_double);
	c.bits = edgy_float(is_double);
	/* Sums that cancel, products on the brink of underflow, and roots that are nearly exact */
	if (one_in(8))
		b = near(a);
	else if (one_in(8))
		b = near(CPU(div, smallest_normal(), a));
	else if (one_in(8))
		a = near(CPU(mul, b, b));
	if (one_in(4))
		c = near(CPU(mul, a, b));

	hart.f[1] = boxed(a);
	hart.f[2] = boxed(b);
	hart.f[3] = boxed(c);
	hart.mode = ANY_MODE;
	rounding = below(ARRAY_SIZE(modes));
	fesetround(modes[rounding]);
	feclearexcept(FE_ALL_EXCEPT);
}

static u32 host_flags(void)
{
	int raised = fetestexcept(FE_ALL_EXCEPT);

	return (raised & FE_INEXACT ? INEXACT : 0) | (raised & FE_UNDERFLOW ? UNDERFLOWED : 0) |
	       (raised & FE_OVERFLOW ? OVERFLOWED : 0) | (raised & FE_DIVBYZERO ? BY_ZERO : 0) |
	       (raised & FE_INVALID ? INVALID : 0);
}

/* Puts the case's rounding mode in the instruction or in frm. */
static u32 rounded(u32 word)
{
	bool dynamic = one_in(2);

	hart.fcsr = (dynamic ? rounding : below(8)) << 5;
	return word | (dynamic ? DYNAMIC : rounding << 12);
}

static bool gives(u32 word, const u64 *result, u64 expected, u32 flags)
{
	u32 fcsr = hart.fcsr | flags;

	word |= is_double ? DOUBLE : 0;
	flags_seen |= flags;
	if (wde_rv_float(&hart, word) && *result == expected && hart.fcsr == fcsr)
		return true;
	printf("# %08x in mode %u, with f1 %" PRIx64 ", f2 %" PRIx64 ", f3 %" PRIx64 ", x1 %" PRIx64
	       ":\n# %" PRIx64 " and fcsr %02x, not %" PRIx64 " and %02x\n", word, hart.mode,
	       hart.f[1], hart.f[2], hart.f[3], hart.x[1], *result, hart.fcsr, expected, fcsr);
	fflush(stdout);
	return false;
}

/* The host has just computed @expected. */
static bool matches(u32 word, union value expected)
{
	if (is_nan(expected) && !hart.mode)
		expected.bits = quiet_nan();
	return gives(rounded(word), &hart.f[4], boxed(expected), host_flags());
}

TEST(sums_and_differences_match)
{
	for (int i = 0; i < CASES; i++) {
		new_case();
		ASSERT_TRUE(matches(OP_FP(0x00, 2), CPU(add, a, b)));
		new_case();
		ASSERT_TRUE(matches(OP_FP(0x01, 2), CPU(sub, a, b)));
	}
	EXPECT_EQ(INEXACT | OVERFLOWED | INVALID, flags_seen);
}

TEST(products_match)
{
	for (int i = 0; i < CASES; i++) {
		new_case();
		ASSERT_TRUE(matches(OP_FP(0x02, 2), CPU(mul, a, b)));
	}
	EXPECT_EQ(INEXACT | UNDERFLOWED | OVERFLOWED | INVALID, flags_seen);
}

TEST(quotients_match)
{
	for (int i = 0; i < CASES; i++) {
		new_case();
		ASSERT_TRUE(matches(OP_FP(0x03, 2), CPU(div, a, b)));
	}
	EXPECT_EQ(INEXACT | UNDERFLOWED | OVERFLOWED | BY_ZERO | INVALID, flags_seen);
}

TEST(square_roots_match)
{
	for (int i = 0; i < CASES; i++) {
		new_case();
		ASSERT_TRUE(matches(OP_FP(0x0b, 0), ROOT_OF_A));
	}
	EXPECT_EQ(INEXACT | INVALID, flags_seen);
}

#ifdef __aarch64__
static union value host_fma(u32 negations)
{
	switch (negations) {
	case 0:
		return FMA(fmadd);
	case 1:
		return FMA(fnmsub);
	case 2:
		return FMA(fmsub);
	default:
		return FMA(fnmadd);
	}
}

TEST(minimums_and_maximums_match)
{
	for (int i = 0; i < CASES; i++) {
		u32 maximum = below(2);
		union value extreme;

		new_case();
		extreme = maximum ? CPU(maxnm, a, b) : CPU(minnm, a, b);
		hart.fcsr = 0;
		ASSERT_TRUE(gives(OP_FP(0x05, 2) | maximum << 12, &hart.f[4], boxed(extreme),
				  host_flags()));
	}
}
#else
static union value host_fma(u32 negations)
{
	volatile union value result = { 0 };

	a.bits ^= negations & 2 && !is_nan(a) ? sign_bit() : 0;
	c.bits ^= negations & 1 && !is_nan(c) ? sign_bit() : 0;
	/* Which NaN libm gives is its own affair, and to it 0 * infinity + NaN may be valid. */
	if (is_nan(a) || is_nan(b) || is_nan(c)) {
		union value product = CPU(mul, a, b);

		feclearexcept(FE_ALL_EXCEPT & ~FE_INVALID);
		return is_nan(a) || is_nan(b) ? CPU(add, product, c) : CPU(add, c, product);
	}
	if (is_double)
		result.d = fma(a.d, b.d, c.d);
	else
		result.s = fmaf(a.s, b.s, c.s);
	return (union value){ result.bits };
}
#endif

TEST(fused_multiply_adds_match)
{
	for (int i = 0; i < 2 * CASES; i++) {
		u32 negations = below(4);

		new_case();
		ASSERT_TRUE(matches(FUSED(0x43 + 4 * negations), host_fma(negations)));
	}
	EXPECT_EQ(INEXACT | UNDERFLOWED | OVERFLOWED | INVALID, flags_seen);
}

TEST(comparisons_match)
{
	for (int i = 0; i < CASES; i++) {
		u32 kind = below(3);
		union value mask;

		new_case();
		mask = kind == 0 ? AT_MOST(a, b) : kind == 1 ? LESS(a, b) : EQUAL(a, b);
		hart.fcsr = 0;
		ASSERT_TRUE(gives(OP_FP(0x14, 2) | kind << 12, &hart.x[4], mask.bits & 1,
				  host_flags()));
	}
}

TEST(conversions_between_the_formats_match)
{
	for (int i = 0; i < CASES; i++) {
		union value result = { 0 };

		new_case();
		if (is_double)
			asm volatile(NARROW : "=" REGISTER(result.s) : REGISTER(a.d));
		else
			asm volatile(WIDEN : "=" REGISTER(result.d) : REGISTER(a.s));
		is_double = !is_double;
		ASSERT_TRUE(matches(OP_FP(0x08, !is_double), result));
	}
	EXPECT_EQ(INEXACT | UNDERFLOWED | OVERFLOWED | INVALID, flags_seen);
}

/* A long double holds any of the four types of integer exactly. */
static long double value_of(u64 n, u32 type)
{
	const long double values[] = { (s32)n, (u32)n, (s64)n, n };

	return values[type];
}

TEST(conversions_from_integers_match)
{
	for (int i = 0; i < CASES; i++) {
		volatile union value result = { 0 };
		u64 n = edgy_integer();
		u32 type = below(4);

		new_case();
		hart.x[1] = n;
		if (is_double)
			result.d = (double)value_of(n, type);
		else
			result.s = (float)value_of(n, type);
		ASSERT_TRUE(matches(OP_FP(0x1a, type), (union value){ result.bits }));
	}
}

TEST(conversions_to_integers_round_as_the_host_does_and_saturate)
{
	static const long double lowest[] = { INT32_MIN, 0, INT64_MIN, 0 };
	static const long double highest[] = { INT32_MAX, UINT32_MAX, INT64_MAX, UINT64_MAX };

	for (int i = 0; i < CASES; i++) {
		long double exact, whole, fitted;
		u32 type = below(4);
		u64 n;

		new_case();
		exact = is_double ? (long double)a.d : (long double)a.s;
		whole = nearbyintl(exact);
		fitted = fmaxl(fminl(whole, highest[type]), lowest[type]);
		if (hart.mode & WDA_MODE_ARM64 && is_nan(a))
			fitted = 0;
		n = fitted < 0 ? (u64)(s64)fitted : (u64)fitted;
		ASSERT_TRUE(gives(rounded(OP_FP(0x18, type)), &hart.x[4], type < 2 ? (s32)n : n,
				  fitted != whole ? INVALID : whole != exact ? INEXACT : 0));
	}
}

static bool is_refused(u32 word)
{
	u32 fcsr = hart.fcsr;

	hart.x[4] = 1234;
	hart.f[4] = 1234;
	return !wde_rv_float(&hart, word) && hart.x[4] == 1234 && hart.f[4] == 1234 &&
	       hart.fcsr == fcsr;
}

TEST(a_reserved_rounding_mode_is_illegal_and_changes_nothing)
{
	/* Even where the result is always exact, as in the last two */
	static const u32 words[] = {
		OP_FP(0x03, 2), FUSED(0x43), OP_FP(0x18, 0), OP_FP(0x08, 0), OP_FP(0x1a, 0),
	};

	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		for (u32 mode = 0; mode < 8; mode++) {
			hart.fcsr = mode << 5;
			EXPECT_EQ(mode > 4, is_refused(words[i] | DOUBLE | DYNAMIC));
			EXPECT_EQ(mode > 4, is_refused(words[i] | DOUBLE | mode << 12));
		}
	}
}

TEST(there_are_three_csrs)
{
	for (u32 i = 0; i < 4096 * 8; i++) {
		u32 csr = i / 8, funct3 = i % 8;

		ASSERT_EQ(csr < 1 || csr > 3 || !(funct3 % 4), is_refused(CSR(funct3, csr)));
	}
}

TEST_HARNESS_MAIN
