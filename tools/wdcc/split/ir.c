// SPDX-License-Identifier: MIT
/* Provides the helpers that LLVM's C interface lacks. */
#include <llvm-c/Transforms/PassBuilder.h>
#include <search.h>

#include "split.h"

struct member {
	LLVMValueRef value;
	size_t index;
};

LLVMBuilderRef builder;

static int by_value(const void *left, const void *right)
{
	const struct member *a = left, *b = right;

	return (a->value > b->value) - (a->value < b->value);
}

/* Adds the value even if it is a repeat. A set that is built this way cannot go to set_has(). */
void append(struct set *set, LLVMValueRef value)
{
	set->at = grown(set->at, set->count, sizeof(void *));
	set->at[set->count++] = value;
}

/* Returns the value's index, whether or not it is new. */
size_t set_add(struct set *set, LLVMValueRef value)
{
	struct member *member = zeroed(0, sizeof(*member)), **found;

	*member = (struct member){ value, set->count };
	found = tsearch(member, &set->tree, by_value);
	if (!found)
		die("out of memory");
	if (*found == member)
		append(set, value);
	else
		free(member);
	return (*found)->index;
}

bool set_has(const struct set *set, LLVMValueRef value)
{
	return tfind(&(struct member){ value }, &set->tree, by_value);
}

/* Adds every function that can reach one of these by direct calls. */
void set_add_callers(struct set *functions)
{
	for (size_t i = 0; i < functions->count; i++)
		for (LLVMUseRef use = LLVMGetFirstUse(functions->at[i]); use;
		     use = LLVMGetNextUse(use))
			if (callee_of(LLVMGetUser(use)) == functions->at[i])
				set_add(functions, function_of(LLVMGetUser(use)));
}

/* These two return arrays that end with NULL, and that stay the same while the module changes. */
LLVMValueRef *functions_of(LLVMModuleRef module)
{
	struct set set = { 0 };

	for (LLVMValueRef at = LLVMGetFirstFunction(module); at; at = LLVMGetNextFunction(at))
		if (!LLVMIsDeclaration(at))
			append(&set, at);
	append(&set, NULL);
	return set.at;
}

LLVMValueRef *instructions_of(LLVMValueRef function)
{
	struct set set = { 0 };

	for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
	     block = LLVMGetNextBasicBlock(block))
		for (LLVMValueRef at = LLVMGetFirstInstruction(block); at;
		     at = LLVMGetNextInstruction(at))
			append(&set, at);
	append(&set, NULL);
	return set.at;
}

const char *name_of(LLVMValueRef value)
{
	size_t len;

	return LLVMGetValueName2(value, &len);
}

void rename_value(LLVMValueRef value, const char *name)
{
	LLVMSetValueName2(value, name, strlen(name));
}

LLVMValueRef find_global(LLVMModuleRef module, const char *name)
{
	return LLVMGetNamedFunction(module, name) ?: LLVMGetNamedGlobal(module, name) ?:
	       LLVMGetNamedGlobalAlias(module, name, strlen(name)) ?:
	       LLVMGetNamedGlobalIFunc(module, name, strlen(name));
}

/* NULL unless it is a call of a function by name. */
LLVMValueRef callee_of(LLVMValueRef instruction)
{
	if (!LLVMIsACallInst(instruction) && !LLVMIsAInvokeInst(instruction))
		return NULL;
	return LLVMIsAFunction(LLVMGetCalledValue(instruction));
}

/* Gives "" for anything but a direct call. */
const char *callee_name(LLVMValueRef instruction)
{
	LLVMValueRef callee = callee_of(instruction);

	return callee ? name_of(callee) : "";
}

LLVMValueRef function_of(LLVMValueRef instruction)
{
	return LLVMGetBasicBlockParent(LLVMGetInstructionParent(instruction));
}

bool is_local(LLVMValueRef global)
{
	return LLVMGetLinkage(global) == LLVMInternalLinkage ||
	       LLVMGetLinkage(global) == LLVMPrivateLinkage;
}

bool is_weak(LLVMValueRef global)
{
	LLVMLinkage linkage = LLVMGetLinkage(global);

	return linkage == LLVMWeakAnyLinkage || linkage == LLVMLinkOnceAnyLinkage ||
	       linkage == LLVMCommonLinkage || linkage == LLVMExternalWeakLinkage;
}

bool has_flag(LLVMModuleRef module, const char *name)
{
	return LLVMGetModuleFlag(module, name, strlen(name));
}

unsigned int attribute_kind(const char *name)
{
	return LLVMGetEnumAttributeKindForName(name, strlen(name));
}

/* @index is 0 for the result, and counts the arguments from 1. */
LLVMAttributeRef attribute_at(LLVMValueRef call_or_function, unsigned int index, const char *name)
{
	if (LLVMIsAFunction(call_or_function))
		return LLVMGetEnumAttributeAtIndex(call_or_function, index, attribute_kind(name));
	return LLVMGetCallSiteEnumAttribute(call_or_function, index, attribute_kind(name));
}

void add_attribute(LLVMValueRef call_or_function, const char *name)
{
	LLVMAttributeRef attribute =
		LLVMCreateEnumAttribute(LLVMGetGlobalContext(), attribute_kind(name), 0);

	if (LLVMIsAFunction(call_or_function))
		LLVMAddAttributeAtIndex(call_or_function, FUNCTION_ITSELF, attribute);
	else
		LLVMAddCallSiteAttribute(call_or_function, FUNCTION_ITSELF, attribute);
}

void copy_attributes(LLVMValueRef to, LLVMValueRef from, unsigned int index)
{
	unsigned int count = LLVMGetAttributeCountAtIndex(from, index);
	LLVMAttributeRef *attributes = zeroed(count, sizeof(void *));

	LLVMGetAttributesAtIndex(from, index, attributes);
	for (unsigned int i = 0; i < count; i++)
		LLVMAddAttributeAtIndex(to, index, attributes[i]);
	free(attributes);
}

/* Gives the name and the uses of @global to a new declaration. The caller disposes of @global. */
LLVMValueRef declare_instead(LLVMModuleRef module, LLVMValueRef global)
{
	LLVMTypeRef type = LLVMGlobalGetValueType(global);
	char *name = text("%s", name_of(global));
	LLVMValueRef declaration;

	rename_value(global, "");
	if (LLVMGetTypeKind(type) == LLVMFunctionTypeKind)
		declaration = LLVMAddFunction(module, name, type);
	else
		declaration = LLVMAddGlobal(module, type, name);
	LLVMReplaceAllUsesWith(global, declaration);
	free(name);
	return declaration;
}

/* @value may be NULL if the instruction has none. */
void replace(LLVMValueRef instruction, LLVMValueRef value)
{
	if (value)
		LLVMReplaceAllUsesWith(instruction, value);
	LLVMInstructionEraseFromParent(instruction);
}

/* Returns the type of a function that takes 0 or 1 pointers, and returns nothing. */
LLVMTypeRef procedure_type(unsigned int pointers)
{
	return LLVMFunctionType(LLVMVoidType(), (LLVMTypeRef[]){ PTR }, pointers, false);
}

bool is_floating(LLVMTypeRef type)
{
	return type == LLVMFloatType() || type == LLVMDoubleType();
}

/* Of an intrinsic that obeys the rounding mode, and whose flags matter */
bool is_strict_call(LLVMValueRef instruction)
{
	return starts_with(callee_name(instruction), "llvm." STRICT);
}

/* From a floating type, strictly or not */
bool is_cast_to_integer(LLVMValueRef instruction, bool *is_signed)
{
	const char *callee = callee_name(instruction);

	*is_signed = LLVMIsAFPToSIInst(instruction) || starts_with(callee, "llvm." STRICT "fptosi");
	return *is_signed || LLVMIsAFPToUIInst(instruction) ||
	       starts_with(callee, "llvm." STRICT "fptoui");
}

/* For an integer, a pointer, a float or a double */
unsigned int scalar_bits(LLVMTypeRef type)
{
	if (LLVMGetTypeKind(type) == LLVMIntegerTypeKind)
		return LLVMGetIntTypeWidth(type);
	return type == LLVMFloatType() ? 32 : 64;
}

LLVMValueRef number(LLVMTypeRef type, uint64_t value)
{
	return LLVMConstInt(type, value, false);
}

/* New instructions get the source location of @instruction. */
void build_before(LLVMValueRef instruction)
{
	LLVMPositionBuilderBefore(builder, instruction);
}

void build_at_start(LLVMValueRef function)
{
	build_before(LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function)));
}

void build_in_new_block(LLVMValueRef function)
{
	LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlock(function, ""));
	LLVMSetCurrentDebugLocation2(builder, NULL);
}

/* It moves the builder. */
LLVMValueRef build_local(LLVMValueRef function, uint64_t size, unsigned int align)
{
	LLVMValueRef local;

	build_at_start(function);
	local = LLVMBuildAlloca(builder, LLVMArrayType2(I8, size), "");
	LLVMSetAlignment(local, align);
	return local;
}

LLVMValueRef build_offset(LLVMValueRef pointer, uint64_t offset)
{
	return LLVMBuildGEP2(builder, I8, pointer, (LLVMValueRef[]){ number(I64, offset) }, 1, "");
}

LLVMValueRef build_call(LLVMValueRef function, LLVMValueRef *args, unsigned int count)
{
	LLVMValueRef call = LLVMBuildCall2(builder, LLVMGlobalGetValueType(function), function,
					   args, count, "");

	LLVMSetInstructionCallConv(call, LLVMGetFunctionCallConv(function));
	return call;
}

/* Declares an intrinsic that is overloaded on @types, in the module where the builder is. */
LLVMValueRef find_intrinsic(const char *name, LLVMTypeRef *types, unsigned int count)
{
	LLVMModuleRef module =
		LLVMGetGlobalParent(LLVMGetBasicBlockParent(LLVMGetInsertBlock(builder)));

	return LLVMGetIntrinsicDeclaration(module, LLVMLookupIntrinsicID(name, strlen(name)), types,
					   count);
}

/* Calls an intrinsic that is overloaded on @type and has one argument. */
LLVMValueRef build_intrinsic(const char *name, LLVMTypeRef type, LLVMValueRef arg)
{
	return build_call(find_intrinsic(name, &type, 1), &arg, 1);
}

void run_passes(LLVMModuleRef module, const char *passes, LLVMTargetMachineRef machine)
{
	LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
	LLVMErrorRef error;

	LLVMPassBuilderOptionsSetLoopVectorization(options, false);
	LLVMPassBuilderOptionsSetSLPVectorization(options, false);
	error = LLVMRunPasses(module, passes, machine, options);
	if (error)
		die("%s", LLVMGetErrorMessage(error));
	LLVMDisposePassBuilderOptions(options);
}
