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

/* The function of the C library that does what the instruction does, or NULL. */
const char *library_function_for(LLVMValueRef instruction)
{
	LLVMValueRef callee = callee_of(instruction);
	const char *name = "fmod";

	if (!is_floating(LLVMTypeOf(instruction)))
		return NULL;
	if (callee && LLVMGetIntrinsicID(callee)) {
		bool strict = is_strict_call(instruction);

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

/* RISC-V's own instruction, since LLVM's has no result or flags for a value out of range. */
LLVMValueRef build_fcvt(LLVMValueRef value, LLVMTypeRef type, bool is_signed, const char *rounding,
			bool is_strict)
{
	static const char constraints[] = "=r,f";
	LLVMTypeRef from = LLVMTypeOf(value), signature = LLVMFunctionType(type, &from, 1, false);
	bool is_single = from == LLVMFloatType();
	const char *code = text("fcvt.%c%s.%c $0, $1, %s", type == I64 ? 'l' : 'w',
				is_signed ? "" : "u", is_single ? 's' : 'd', rounding);
	LLVMValueRef call = LLVMBuildCall2(builder, signature,
					   LLVMGetInlineAsm(signature, code, strlen(code),
							    constraints, strlen(constraints),
							    is_strict, false,
							    LLVMInlineAsmDialectATT, false),
					   &value, 1, "");

	add_attribute(call, "nounwind");
	add_attribute(call, "willreturn");
	/* With no value, this says that it uses none. */
	if (!is_strict)
		add_attribute(call, "memory");
	return call;
}

/* Leaves any other instruction alone. */
void rewrite_arithmetic(LLVMValueRef instruction)
{
	const char *name = library_function_for(instruction);

	build_before(instruction);
	if (name)
		call_library(instruction, name);
	else
		cpu->imitate(instruction);
}
