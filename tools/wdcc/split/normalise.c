// SPDX-License-Identifier: MIT
/* Rewrites, before the split, operations whose results would differ between the two back ends. */
#include "split.h"

static LLVMValueRef address_of_label(LLVMBasicBlockRef block)
{
	for (LLVMUseRef use = LLVMGetFirstUse(LLVMBasicBlockAsValue(block)); use;
	     use = LLVMGetNextUse(use))
		if (LLVMIsABlockAddress(LLVMGetUser(use)))
			return LLVMGetUser(use);
	return NULL;
}

/* A table of labels is shared like any data, so labels become numbers on both sides. */
static void number_labels(LLVMValueRef function, LLVMValueRef jump)
{
	LLVMValueRef label, choice;
	struct set targets = { 0 };

	for (unsigned int i = 0; i < LLVMGetNumSuccessors(jump); i++)
		set_add(&targets, LLVMBasicBlockAsValue(LLVMGetSuccessor(jump, i)));
	build_in_new_block(function);
	LLVMBuildUnreachable(builder);
	build_before(jump);
	choice = LLVMBuildSwitch(builder,
				 LLVMBuildPtrToInt(builder, LLVMGetOperand(jump, 0), I64, ""),
				 LLVMGetLastBasicBlock(function), targets.count);
	for (size_t i = 0; i < targets.count; i++) {
		LLVMAddCase(choice, number(I64, i + 1), LLVMValueAsBasicBlock(targets.at[i]));
		label = address_of_label(LLVMValueAsBasicBlock(targets.at[i]));
		if (label)
			LLVMReplaceAllUsesWith(label, LLVMConstIntToPtr(number(I64, i + 1), PTR));
	}
	replace(jump, NULL);
}

/* A pragma can still ask for fusing, and only one of the sides might do it. */
static LLVMValueRef plain_product(LLVMValueRef instruction)
{
	build_before(instruction);
	return LLVMBuildFMul(builder, LLVMGetOperand(instruction, 0),
			     LLVMGetOperand(instruction, 1), "");
}

static void make_strict_product_plain(LLVMValueRef call)
{
	LLVMValueRef args[4], plain;

	for (unsigned int i = 0; i < 4; i++)
		args[i] = LLVMGetOperand(call, i);
	build_before(call);
	plain = build_call(callee_of(call), args, 4);
	add_attribute(plain, "strictfp");
	replace(call, plain);
}

void normalise(LLVMValueRef instruction)
{
	const char *callee = callee_of(instruction) ? name_of(callee_of(instruction)) : "";

	/* Clang gives a function one of these, which all its computed gotos go through. */
	if (LLVMIsAIndirectBrInst(instruction))
		number_labels(function_of(instruction), instruction);
	else if (starts_with(callee, "llvm.fmuladd."))
		replace(instruction, LLVMBuildFAdd(builder, plain_product(instruction),
						   LLVMGetOperand(instruction, 2), ""));
	else if (LLVMGetInstructionOpcode(instruction) == LLVMFMul &&
		 LLVMGetFastMathFlags(instruction) == LLVMFastMathAllowContract)
		replace(instruction, plain_product(instruction));
	else if (starts_with(callee, "llvm." STRICT "fmul."))
		make_strict_product_plain(instruction);
	else if (*callee && !starts_with(callee, "llvm."))
		LLVMRemoveCallSiteEnumAttribute(instruction, FUNCTION_ITSELF,
						attribute_kind(LINX_KERNEL));
	else
		cpu->normalise(instruction);
}
