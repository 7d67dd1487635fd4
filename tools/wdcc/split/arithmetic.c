// SPDX-License-Identifier: MIT
/* Arithmetic that the back end would get from a library, or would do otherwise than the CPU. */
#include "split.h"

static const char in_libm[] =
	"acos asin atan cos cosh exp exp10 exp2 ldexp log log10 log2 nearbyint "
	"pow sin sinh tan tanh";

static bool is_floating(LLVMTypeRef type)
{
	return type == LLVMFloatType() || type == LLVMDoubleType();
}

/* The function of the C library that does what the instruction does, or NULL. */
const char *library_function_for(LLVMValueRef instruction)
{
	LLVMValueRef callee = callee_of(instruction);
	const char *name = "fmod";

	if (!is_floating(LLVMTypeOf(instruction)))
		return NULL;
	if (callee && LLVMGetIntrinsicID(callee)) {
		name = name_of(callee) + strlen("llvm.");
		name = text("%.*s", (int)strcspn(name, "."), name);
		if (!is_among(name, in_libm))
			return NULL;
	} else if (LLVMGetInstructionOpcode(instruction) != LLVMFRem) {
		return NULL;
	}
	return LLVMTypeOf(instruction) == LLVMFloatType() ? text("%sf", name) : name;
}

static void call_library(LLVMValueRef instruction, const char *name)
{
	LLVMModuleRef module = LLVMGetGlobalParent(function_of(instruction));
	unsigned int count = callee_of(instruction) ? LLVMGetNumArgOperands(instruction) : 2;
	LLVMValueRef args[2], function;
	LLVMTypeRef types[2], type;

	for (unsigned int i = 0; i < count && i < 2; i++) {
		args[i] = LLVMGetOperand(instruction, i);
		types[i] = LLVMTypeOf(args[i]);
	}
	type = LLVMFunctionType(LLVMTypeOf(instruction), types, count, false);
	function = find_global(module, name) ?: LLVMAddFunction(module, name, type);
	replace(instruction, LLVMBuildCall2(builder, type, function, args, count, ""));
}

/* What does not fit gives the lowest integer. RISC-V would give the nearest. */
static LLVMValueRef truncate_signed(LLVMValueRef value, LLVMTypeRef type)
{
	uint64_t lowest = 1ULL << (LLVMGetIntTypeWidth(type) - 1);
	LLVMValueRef size = build_intrinsic("llvm.fabs", LLVMTypeOf(value), value);
	LLVMValueRef fits = LLVMBuildFCmp(builder, LLVMRealOLT, size,
					  LLVMConstReal(LLVMTypeOf(value), (double)lowest), "");

	return LLVMBuildSelect(builder, fits, LLVMBuildFPToSI(builder, value, type, ""),
			       number(type, lowest), "");
}

static LLVMValueRef truncate_unsigned(LLVMValueRef value)
{
	LLVMValueRef half = LLVMConstReal(LLVMTypeOf(value), 0x1p63);
	LLVMValueRef low = truncate_signed(value, I64);
	LLVMValueRef high = truncate_signed(LLVMBuildFSub(builder, value, half, ""), I64);
	LLVMValueRef too_big = LLVMBuildAShr(builder, low, number(I64, 63), "");

	return LLVMBuildOr(builder, low, LLVMBuildAnd(builder, high, too_big, ""), "");
}

/* C leaves it undefined, but programs count on (unsigned int)-1.0 and the like. */
static void convert_as_x86(LLVMValueRef instruction, bool is_signed)
{
	LLVMValueRef value = LLVMGetOperand(instruction, 0);
	LLVMTypeRef type = LLVMTypeOf(instruction);
	unsigned int bits;

	if (!is_floating(LLVMTypeOf(value)) || LLVMGetIntTypeWidth(type) > 64)
		return;
	bits = LLVMGetIntTypeWidth(type) + !is_signed;
	value = bits > 64 ? truncate_unsigned(value) :
			    truncate_signed(value, bits > 32 ? I64 : I32);
	replace(instruction, LLVMBuildTrunc(builder, value, type, ""));
}

/* Leaves any other instruction alone. */
void rewrite_arithmetic(LLVMValueRef instruction)
{
	LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
	const char *name = library_function_for(instruction);

	build_before(instruction);
	if (name)
		call_library(instruction, name);
	else if (opcode == LLVMFPToSI || opcode == LLVMFPToUI)
		convert_as_x86(instruction, opcode == LLVMFPToSI);
}
