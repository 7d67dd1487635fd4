// SPDX-License-Identifier: MIT
/* Describes arm64: its calling convention, AAPCS64, and its results where C leaves a choice. */
#include "split.h"

/* For arguments, of each of the two kinds */
#define REGISTERS	8

static bool fits_integer_registers(LLVMTypeRef type)
{
	return LLVMGetIntTypeWidth(type) <= 128;
}

/* Clang passes other vectors as integers or in memory, but returns some in a way of its own. */
static bool fits_vector_register(LLVMTypeRef type)
{
	unsigned int count, bits;

	if (LLVMGetTypeKind(type) != LLVMVectorTypeKind)
		return is_floating(type);
	count = LLVMGetVectorSize(type) == 3 ? 4 : LLVMGetVectorSize(type);
	bits = scalar_bits(LLVMGetElementType(type));
	return bits >= 8 && bits <= 64 && (count * bits == 64 || count * bits == 128);
}

/* Takes registers for all the parts or for none. After that, no later argument gets that kind. */
static bool take_registers(struct layout *layout, LLVMTypeRef part, unsigned int parts,
			   struct place *place)
{
	unsigned int words = integer_words(part);
	unsigned int *used = words ? &layout->integers : &layout->vectors;

	/* A 128-bit integer begins in an even register. */
	if (words == 2)
		*used += *used & 1;
	if (*used + parts * (words ?: 1) > REGISTERS) {
		*used = REGISTERS;
		return false;
	}
	while (place->parts < parts)
		place_in_register(layout, part, place);
	return true;
}

/*
 * An argument is a scalar, a vector, or an array of them that stands for a small or homogeneous
 * struct. For any other struct, clang has made a copy and passes a plain pointer.
 */
static bool place_block(struct layout *layout, LLVMValueRef call_or_function, unsigned int index,
			struct place *place)
{
	LLVMAttributeRef stated = attribute_at(call_or_function, index + 1, "alignstack");
	LLVMTypeRef type = argument_type(call_or_function, index);
	bool is_array = LLVMGetTypeKind(type) == LLVMArrayTypeKind;
	LLVMTypeRef part = is_array ? member_type(type, 0) : type;
	unsigned int parts = is_array ? count_members(type) : 1, align;
	uint64_t size;

	if (attribute_at(call_or_function, index + 1, "sret")) {
		place->offsets[place->parts++] = FRAME_RESULT;
		return true;
	}
	if (parts > MAX_PARTS || !(integer_words(part) || fits_vector_register(part)))
		return false;
	if (take_registers(layout, part, parts, place))
		return true;

	size = size_of(call_or_function, part);
	align = stated ? LLVMGetEnumAttributeValue(stated) : size;
	place_on_stack(layout, parts * size, align > 8 ? align : 8, place);
	for (; place->parts < parts; place->parts++)
		place->offsets[place->parts] = place->offsets[0] + place->parts * size;
	return true;
}

/*
 * A va_list has the stack, the ends of the integers and of the vectors, and the offset from each
 * end to the next argument.
 */
static void fill_va_list(LLVMValueRef list, LLVMValueRef frame, LLVMValueRef stack,
			 const struct layout *fixed)
{
	uint32_t integers_left = 8 * (REGISTERS - fixed->integers);
	uint32_t vectors_left = VECTOR_SIZE * (REGISTERS - fixed->vectors);

	LLVMBuildStore(builder, stack, list);
	LLVMBuildStore(builder, build_offset(frame, FRAME_VECTOR), build_offset(list, 8));
	LLVMBuildStore(builder, build_offset(frame, FRAME_STACK), build_offset(list, 16));
	LLVMBuildStore(builder, number(I32, -integers_left), build_offset(list, 24));
	LLVMBuildStore(builder, number(I32, -vectors_left), build_offset(list, 28));
}

static LLVMTypeRef scalar_of(LLVMTypeRef type)
{
	return LLVMGetTypeKind(type) == LLVMVectorTypeKind ? LLVMGetElementType(type) : type;
}

/*
 * gcc's code converts to 32 or 64 bits with saturation, and then drops the bits that a narrower
 * type lacks. LLVM's would vary with the optimiser, so both sides get exactly those steps.
 */
static void saturate(LLVMValueRef instruction, bool is_signed)
{
	const char *name = is_signed ? "llvm.fptosi.sat" : "llvm.fptoui.sat";
	LLVMTypeRef type = LLVMTypeOf(instruction), types[2];
	LLVMValueRef value = LLVMGetOperand(instruction, 0);

	if (!is_floating(scalar_of(LLVMTypeOf(value))) || scalar_bits(scalar_of(type)) > 64)
		return;
	types[0] = scalar_bits(scalar_of(type)) > 32 ? I64 : I32;
	if (type != scalar_of(type))
		types[0] = LLVMVectorType(types[0], LLVMGetVectorSize(type));
	types[1] = LLVMTypeOf(value);
	build_before(instruction);
	if (is_strict_call(instruction)) {
		LLVMValueRef args[] = { value, LLVMGetOperand(instruction, 1) };

		name = is_signed ? "llvm." STRICT "fptosi" : "llvm." STRICT "fptoui";
		value = build_call(find_intrinsic(name, types, 2), args, 2);
		add_attribute(value, "strictfp");
	} else {
		value = build_call(find_intrinsic(name, types, 2), &value, 1);
	}
	replace(instruction, LLVMBuildTrunc(builder, value, type, ""));
}

static LLVMValueRef is_negative(LLVMValueRef value)
{
	return LLVMBuildICmp(builder, LLVMIntSLT, value, LLVMConstNull(LLVMTypeOf(value)), "");
}

static LLVMValueRef negated_if(LLVMValueRef condition, LLVMValueRef value)
{
	return LLVMBuildSelect(builder, condition, LLVMBuildNeg(builder, value, ""), value, "");
}

/* LLVM would call __muloti4(), which libgcc lacks. So this multiplies the magnitudes. */
static void expand_checked_product(LLVMValueRef call)
{
	LLVMValueRef args[] = { LLVMGetOperand(call, 0), LLVMGetOperand(call, 1) };
	LLVMValueRef negative, result, size, limit, overflow;
	LLVMTypeRef type = LLVMTypeOf(args[0]);

	if (type != scalar_of(type) || scalar_bits(type) <= 64)
		return;
	build_before(call);
	negative = is_negative(LLVMBuildXor(builder, args[0], args[1], ""));
	for (int i = 0; i < 2; i++)
		args[i] = negated_if(is_negative(args[i]), args[i]);
	result = build_call(find_intrinsic("llvm.umul.with.overflow", &type, 1), args, 2);
	size = LLVMBuildExtractValue(builder, result, 0, "");
	limit = LLVMBuildLShr(builder, LLVMConstAllOnes(type), number(type, 1), "");
	limit = LLVMBuildAdd(builder, limit, LLVMBuildZExt(builder, negative, type, ""), "");
	overflow = LLVMBuildOr(builder, LLVMBuildExtractValue(builder, result, 1, ""),
			       LLVMBuildICmp(builder, LLVMIntUGT, size, limit, ""), "");
	result = LLVMBuildInsertValue(builder, result, negated_if(negative, size), 0, "");
	replace(call, LLVMBuildInsertValue(builder, result, overflow, 1, ""));
}

static void normalise_arithmetic(LLVMValueRef instruction)
{
	LLVMValueRef callee = callee_of(instruction);
	bool is_signed;

	if (is_cast_to_integer(instruction, &is_signed))
		saturate(instruction, is_signed);
	else if (callee && starts_with(name_of(callee), "llvm.smul.with.overflow."))
		expand_checked_product(instruction);
}

/* LLVM has no strict conversion that saturates. saturate() has widened the narrow ones. */
static void imitate_strict_cast(LLVMValueRef instruction)
{
	LLVMTypeRef type = LLVMTypeOf(instruction);
	LLVMValueRef value;
	bool is_signed;

	if (!is_strict_call(instruction) || !is_cast_to_integer(instruction, &is_signed))
		return;
	value = LLVMGetOperand(instruction, 0);
	if (is_floating(LLVMTypeOf(value)) && (type == I32 || type == I64))
		replace(instruction, build_fcvt(value, type, is_signed, "rtz", true));
}

const struct cpu cpu_arm64 = {
	.frame_integers = REGISTERS,
	.frame_size = 224,
	.va_list_size = 32,
	.vector_results = 4,
	.long_double = LLVMFP128TypeKind,
	.intrinsics = "aarch64.",
	.bad_vector = "a vector is returned for which clang and gcc use different registers",
	/* The first instruction is "bti c". */
	.stub = "hint #34\n"
		"adrp x17, $0\n"
		"add x17, x17, :lo12:$0\n"
		"adrp x16, :got:wda_unit_enter\n"
		"ldr x16, [x16, :got_lo12:wda_unit_enter]\n"
		"br x16",
	.stub_constraint = "S",
	.load_from_got = "adrp $0, :got:$1\nldr $0, [$0, :got_lo12:$1]",
	.landing_pad = "branch-target-enforcement",
	.place_argument = place_block,
	.fits_integer_registers = fits_integer_registers,
	.fits_vector_register = fits_vector_register,
	.fill_va_list = fill_va_list,
	.normalise = normalise_arithmetic,
	.imitate = imitate_strict_cast,
};
