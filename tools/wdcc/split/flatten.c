// SPDX-License-Identifier: MIT
/*
 * Replaces each argument that is an array of vectors by its elements. Clang makes such arguments
 * for arm64's homogeneous structs, and LLVM 19 for RV64 stores all the vectors in the same place.
 */
#include "split.h"

/* Returns 0 unless the value is an array of vectors. */
static unsigned int vectors_in(LLVMValueRef value)
{
	LLVMTypeRef type = LLVMTypeOf(value);

	if (LLVMGetTypeKind(type) != LLVMArrayTypeKind ||
	    LLVMGetTypeKind(LLVMGetElementType(type)) != LLVMVectorTypeKind)
		return 0;
	return count_members(type);
}

/* Returns NULL if the function needs no change. */
static LLVMTypeRef flat_type_of(LLVMValueRef function)
{
	LLVMTypeRef type = LLVMGlobalGetValueType(function), flat = NULL;
	LLVMTypeRef *types = zeroed((size_t)MAX_PARTS * LLVMCountParams(function), sizeof(void *));
	unsigned int count = 0;
	bool changed = false;

	for (LLVMValueRef at = LLVMGetFirstParam(function); at; at = LLVMGetNextParam(at)) {
		if (!vectors_in(at)) {
			types[count++] = LLVMTypeOf(at);
			continue;
		}
		changed = true;
		for (unsigned int i = 0; i < vectors_in(at); i++)
			types[count++] = member_type(LLVMTypeOf(at), i);
	}
	if (changed)
		flat = LLVMFunctionType(LLVMGetReturnType(type), types, count,
					LLVMIsFunctionVarArg(type));
	free(types);
	return flat;
}

static void move_body(LLVMValueRef to, LLVMValueRef from)
{
	LLVMBasicBlockRef block;
	unsigned int next = 0;

	while ((block = LLVMGetFirstBasicBlock(from))) {
		LLVMRemoveBasicBlockFromParent(block);
		LLVMAppendExistingBasicBlock(to, block);
	}
	build_at_start(to);
	for (LLVMValueRef at = LLVMGetFirstParam(from); at; at = LLVMGetNextParam(at)) {
		LLVMValueRef value = LLVMGetPoison(LLVMTypeOf(at));

		if (!vectors_in(at))
			value = LLVMGetParam(to, next++);
		for (unsigned int i = 0; i < vectors_in(at); i++, next++)
			value = LLVMBuildInsertValue(builder, value, LLVMGetParam(to, next), i, "");
		LLVMReplaceAllUsesWith(at, value);
	}
}

static void redirect(LLVMValueRef call, LLVMValueRef function)
{
	struct set args = { 0 };

	build_before(call);
	for (unsigned int i = 0; i < LLVMGetNumArgOperands(call); i++) {
		LLVMValueRef arg = LLVMGetOperand(call, i);

		if (!vectors_in(arg))
			append(&args, arg);
		for (unsigned int j = 0; j < vectors_in(arg); j++)
			append(&args, LLVMBuildExtractValue(builder, arg, j, ""));
	}
	replace(call, build_call(function, args.at, args.count));
}

/* By now, the only uses of such a function are calls of its own type. */
void flatten_arguments(LLVMModuleRef module)
{
	for (LLVMValueRef *at = functions_of(module); *at; at++) {
		LLVMTypeRef type = flat_type_of(*at);
		LLVMValueRef flat;
		char *name;

		if (!type)
			continue;
		name = text("%s", name_of(*at));
		rename_value(*at, "");
		flat = LLVMAddFunction(module, name, type);
		copy_attributes(flat, *at, FUNCTION_ITSELF);
		move_body(flat, *at);
		while (LLVMGetFirstUse(*at))
			redirect(LLVMGetUser(LLVMGetFirstUse(*at)), flat);
		LLVMDeleteFunction(*at);
	}
}
