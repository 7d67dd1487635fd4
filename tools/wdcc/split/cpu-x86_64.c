// SPDX-License-Identifier: MIT
/* Describes x86-64: its calling convention, and its results where C leaves a choice. */
#include "split.h"

#define INTEGERS	6

static bool fits_integer_registers(LLVMTypeRef type)
{
	return LLVMGetIntTypeWidth(type) <= 64 || LLVMGetIntTypeWidth(type) == 128;
}

static bool fits_vector_register(LLVMTypeRef type)
{
	if (LLVMGetTypeKind(type) != LLVMVectorTypeKind)
		return is_floating(type);
	return LLVMGetVectorSize(type) * scalar_bits(LLVMGetElementType(type)) <= 8 * VECTOR_SIZE;
}

static bool place_value(struct layout *layout, LLVMTypeRef type, struct place *place)
{
	unsigned int words = integer_words(type);
	unsigned int size = LLVMGetTypeKind(type) == LLVMVectorTypeKind ? VECTOR_SIZE : 8;

	if (!words && !fits_vector_register(type))
		return false;
	if (words ? layout->integers + words <= INTEGERS : layout->vectors < WDA_FRAME_VECTORS) {
		place_in_register(layout, type, place);
	} else if (words) {
		layout->integers = INTEGERS;
		place_on_stack(layout, 8UL * words, 8 * words, place);
	} else {
		place_on_stack(layout, size, size, place);
	}
	return true;
}

/* An argument is a scalar, a vector, or a copy in memory. */
static bool place_value_or_copy(struct layout *layout, LLVMValueRef call_or_function,
				unsigned int index, struct place *place)
{
	LLVMAttributeRef copy = attribute_at(call_or_function, index + 1, "byval");
	LLVMAttributeRef stated = attribute_at(call_or_function, index + 1, "align");
	unsigned int align = stated ? LLVMGetEnumAttributeValue(stated) : 0;

	if (!copy)
		return place_value(layout, argument_type(call_or_function, index), place);
	place->copied = size_of(call_or_function, LLVMGetTypeAttributeValue(copy));
	/* Even an empty struct takes a word. */
	place_on_stack(layout, place->copied ?: 1, align > 8 ? align : 8, place);
	place->is_copy = true;
	return true;
}

/* A va_list has the offsets of the next integer and vector, the stack, and the frame. */
static void fill_va_list(LLVMValueRef list, LLVMValueRef frame, LLVMValueRef stack,
			 const struct layout *fixed)
{
	LLVMBuildStore(builder, number(I32, 8UL * fixed->integers), list);
	LLVMBuildStore(builder, number(I32, FRAME_VECTOR + VECTOR_SIZE * fixed->vectors),
		       build_offset(list, 4));
	LLVMBuildStore(builder, stack, build_offset(list, 8));
	LLVMBuildStore(builder, frame, build_offset(list, 16));
}

/* For zeros of opposite signs either result is allowed, and this picks the one that x86 gives. */
static void choose(LLVMValueRef call, LLVMRealPredicate better)
{
	LLVMValueRef a = LLVMGetOperand(call, 0), b = LLVMGetOperand(call, 1), second;

	build_before(call);
	second = LLVMBuildOr(builder, LLVMBuildFCmp(builder, LLVMRealUNO, a, a, ""),
			     LLVMBuildFCmp(builder, better, b, a, ""), "");
	replace(call, LLVMBuildSelect(builder, second, b, a, ""));
}

static void normalise_extreme(LLVMValueRef instruction)
{
	const char *callee = callee_name(instruction);

	if (is_among(callee, "llvm.minnum.* llvm.maxnum.*"))
		choose(instruction, starts_with(callee, "llvm.min") ? LLVMRealOLT : LLVMRealOGT);
}

static LLVMValueRef is_below(LLVMValueRef value, double limit)
{
	return LLVMBuildFCmp(builder, LLVMRealOLT, value, LLVMConstReal(LLVMTypeOf(value), limit),
			     "");
}

/*
 * For a NaN or too large a value, RISC-V gives the highest integer. One more is the lowest, which
 * x86 gives. The flags are the same.
 */
static LLVMValueRef to_signed(LLVMValueRef value, LLVMTypeRef type, const char *rounding,
			      bool is_strict)
{
	LLVMValueRef too_large = LLVMBuildNot(builder,
					      is_below(value, type == I64 ? 0x1p63 : 0x1p31), "");

	return LLVMBuildAdd(builder, build_fcvt(value, type, true, rounding, is_strict),
			    LLVMBuildZExt(builder, too_large, type, ""), "");
}

/* x86 has no instruction for it. These are the steps of LLVM's code for the CPU. */
static LLVMValueRef to_unsigned(LLVMValueRef value)
{
	LLVMValueRef half = LLVMConstReal(LLVMTypeOf(value), 0x1p63);
	LLVMValueRef low = to_signed(value, I64, "rtz", false);
	LLVMValueRef high = to_signed(LLVMBuildFSub(builder, value, half, ""), I64, "rtz", false);
	LLVMValueRef too_big = LLVMBuildAShr(builder, low, number(I64, 63), "");

	return LLVMBuildOr(builder, low, LLVMBuildAnd(builder, high, too_big, ""), "");
}

/* Likewise, where the flags matter. */
static LLVMValueRef to_unsigned_strictly(LLVMValueRef value)
{
	LLVMTypeRef type = LLVMTypeOf(value);
	LLVMValueRef half = LLVMConstReal(type, 0x1p63);
	LLVMValueRef is_high = LLVMBuildFCmp(builder, LLVMRealOGE, value, half, "");
	LLVMValueRef offset = LLVMBuildSelect(builder, is_high, half, LLVMConstNull(type), "");
	LLVMValueRef top = LLVMBuildShl(builder, LLVMBuildZExt(builder, is_high, I64, ""),
					number(I64, 63), "");

	value = to_signed(LLVMBuildFSub(builder, value, offset, ""), I64, "rtz", true);
	return LLVMBuildXor(builder, value, top, "");
}

/* C leaves it undefined, but programs count on (unsigned int)-1.0 and the like. */
static void convert_as_x86(LLVMValueRef instruction, bool is_signed, const char *rounding)
{
	LLVMValueRef value = LLVMGetOperand(instruction, 0);
	LLVMTypeRef type = LLVMTypeOf(instruction);
	bool is_strict = is_strict_call(instruction);
	unsigned int bits;

	if (!is_floating(LLVMTypeOf(value)) || LLVMGetIntTypeWidth(type) > 64)
		return;
	bits = LLVMGetIntTypeWidth(type) + !is_signed;
	if (bits > 64)
		value = is_strict ? to_unsigned_strictly(value) : to_unsigned(value);
	else
		value = to_signed(value, bits > 32 ? I64 : I32, rounding, is_strict);
	replace(instruction, LLVMBuildTrunc(builder, value, type, ""));
}

static void imitate_conversion(LLVMValueRef instruction)
{
	const char *callee = callee_name(instruction);
	bool is_signed;

	if (is_cast_to_integer(instruction, &is_signed))
		convert_as_x86(instruction, is_signed, "rtz");
	else if (is_among(callee, "llvm.lrint.* llvm.llrint.*"))
		convert_as_x86(instruction, true, "dyn");
	else if (is_among(callee, "llvm.lround.* llvm.llround.*"))
		convert_as_x86(instruction, true, "rmm");
}

const struct cpu cpu_x86_64 = {
	.frame_integers = INTEGERS,
	.frame_size = 192,
	.va_list_size = 24,
	.vector_results = 2,
	.long_double = LLVMX86_FP80TypeKind,
	.intrinsics = "x86.",
	.bad_vector = "a vector of more than 128 bits is passed in registers",
	.stub = "leaq ${0:c}(%rip), %r11\njmpq *wda_unit_enter@GOTPCREL(%rip)",
	.stub_constraint = "i",
	.place_argument = place_value_or_copy,
	.fits_integer_registers = fits_integer_registers,
	.fits_vector_register = fits_vector_register,
	.fill_va_list = fill_va_list,
	.normalise = normalise_extreme,
	.imitate = imitate_conversion,
};
