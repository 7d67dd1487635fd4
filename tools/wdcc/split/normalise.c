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

static LLVMValueRef rebuild_as(LLVMOpcode opcode, LLVMValueRef instruction)
{
	build_before(instruction);
	return LLVMBuildBinOp(builder, opcode, LLVMGetOperand(instruction, 0),
			      LLVMGetOperand(instruction, 1), "");
}

/*
 * A pragma can still ask for fusing, and only one of the sides might do it. For arm64, LLVM fuses
 * even if only the addition allows it.
 */
static bool may_be_fused(LLVMValueRef instruction)
{
	LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);

	return (opcode == LLVMFMul || opcode == LLVMFAdd || opcode == LLVMFSub) &&
	       LLVMGetFastMathFlags(instruction) == LLVMFastMathAllowContract;
}

static void make_strict_call_plain(LLVMValueRef call)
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
	static const char strict_terms[] =
		"llvm." STRICT "fmul.* llvm." STRICT "fadd.* llvm." STRICT "fsub.*";
	const char *callee = callee_name(instruction);

	/* Clang gives a function one of these, which all its computed gotos go through. */
	if (LLVMIsAIndirectBrInst(instruction))
		number_labels(function_of(instruction), instruction);
	else if (starts_with(callee, "llvm.fmuladd."))
		replace(instruction, LLVMBuildFAdd(builder, rebuild_as(LLVMFMul, instruction),
						   LLVMGetOperand(instruction, 2), ""));
	else if (may_be_fused(instruction))
		replace(instruction,
			rebuild_as(LLVMGetInstructionOpcode(instruction), instruction));
	else if (is_among(callee, strict_terms))
		make_strict_call_plain(instruction);
	else if (*callee && !starts_with(callee, "llvm."))
		LLVMRemoveCallSiteEnumAttribute(instruction, FUNCTION_ITSELF,
						attribute_kind(LINX_KERNEL));
	else
		cpu->normalise(instruction);
}
