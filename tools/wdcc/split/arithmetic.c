// SPDX-License-Identifier: MIT
/* Rewrites arithmetic that needs a library, or whose result would differ from the CPU's. */
#include "split.h"

static const char in_libm[] =
	"acos asin atan cos cosh exp exp10 exp2 ldexp log log10 log2 nearbyint "
	"pow sin sinh tan tanh";

/* The back end does these itself, unless they are strict. */
static const char exact[] = "ceil floor frem maxnum minnum rint round trunc";

static const char *as_in_c(const char *name)
{
	return !strcmp(name, "frem") ? "fmod" : !strcmp(name, "maxnum") ? "fmax" :
	       !strcmp(name, "minnum") ? "fmin" : name;
}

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
		bool strict = starts_with(name_of(callee), "llvm." STRICT);

		name = name_of(callee) + strlen(strict ? "llvm." STRICT : "llvm.");
		name = text("%.*s", (int)strcspn(name, "."), name);
		if (!is_among(name, in_libm) && !(strict && is_among(name, exact)))
			return NULL;
		name = as_in_c(name);
	} else if (LLVMGetInstructionOpcode(instruction) != LLVMFRem) {
		return NULL;
	}
	return LLVMTypeOf(instruction) == LLVMFloatType() ? text("%sf", name) : name;
}

static void call_library(LLVMValueRef instruction, const char *name)
{
	LLVMModuleRef module = LLVMGetGlobalParent(function_of(instruction));
	unsigned int operands = LLVMGetNumOperands(instruction) - !!callee_of(instruction), count;
	LLVMValueRef args[2], function;
	LLVMTypeRef types[2], type;

	/* A strict intrinsic has its settings after its arguments. */
	for (count = 0; count < operands && count < 2; count++) {
		args[count] = LLVMGetOperand(instruction, count);
		types[count] = LLVMTypeOf(args[count]);
		if (LLVMGetTypeKind(types[count]) == LLVMMetadataTypeKind)
			break;
	}
	type = LLVMFunctionType(LLVMTypeOf(instruction), types, count, false);
	function = find_global(module, name) ?: LLVMAddFunction(module, name, type);
	replace(instruction, LLVMBuildCall2(builder, type, function, args, count, ""));
}

/* On x86 a value out of range gives the lowest integer. RISC-V would give the nearest. */
static LLVMValueRef lowest_unless_fits(LLVMValueRef value, LLVMValueRef integer)
{
	LLVMTypeRef type = LLVMTypeOf(integer);
	uint64_t lowest = 1ULL << (LLVMGetIntTypeWidth(type) - 1);
	LLVMValueRef size = build_intrinsic("llvm.fabs", LLVMTypeOf(value), value);
	LLVMValueRef fits = LLVMBuildFCmp(builder, LLVMRealOLT, size,
					  LLVMConstReal(LLVMTypeOf(value), (double)lowest), "");

	return LLVMBuildSelect(builder, fits, integer, number(type, lowest), "");
}

static LLVMValueRef truncate_signed(LLVMValueRef value, LLVMTypeRef type)
{
	return lowest_unless_fits(value, LLVMBuildFPToSI(builder, value, type, ""));
}

static void round_as_x86(LLVMValueRef call)
{
	LLVMValueRef value = LLVMGetOperand(call, 0);

	if (is_floating(LLVMTypeOf(value)))
		replace(call, lowest_unless_fits(value, build_call(callee_of(call), &value, 1)));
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
	static const char to_nearest[] = "llvm.lrint.* llvm.llrint.* llvm.lround.* llvm.llround.*";
	LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
	LLVMValueRef callee = callee_of(instruction);
	const char *name = library_function_for(instruction);

	build_before(instruction);
	if (name)
		call_library(instruction, name);
	else if (opcode == LLVMFPToSI || opcode == LLVMFPToUI)
		convert_as_x86(instruction, opcode == LLVMFPToSI);
	else if (callee && is_among(name_of(callee), to_nearest))
		round_as_x86(instruction);
}
