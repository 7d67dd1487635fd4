// SPDX-License-Identifier: MIT
/* Before the split: finds the kernels and the entries, and makes what both sides must agree on. */
#include <stdlib.h>

#include "split.h"

static const char *string_in(LLVMValueRef global)
{
	size_t len;

	return LLVMGetAsString(LLVMGetInitializer(global), &len);
}

/* An annotation has the value, its text, the file and the line. */
static bool find_marked(struct unit *unit, struct set *marked)
{
	LLVMValueRef list = LLVMGetNamedGlobal(unit->host, "llvm.global.annotations");
	bool good = true;

	for (int i = 0; list && i < LLVMGetNumOperands(LLVMGetInitializer(list)); i++) {
		LLVMValueRef annotation = LLVMGetOperand(LLVMGetInitializer(list), i);
		LLVMValueRef value = LLVMGetOperand(annotation, 0);

		if (strcmp(string_in(LLVMGetOperand(annotation, 1)), "wd_kernel") != 0)
			continue;
		if (LLVMIsAFunction(value)) {
			set_add(marked, value);
			continue;
		}
		fprintf(stderr,
			"%s:%llu: error: '%s' is not a function, so it cannot be a kernel\n",
			string_in(LLVMGetOperand(annotation, 2)),
			LLVMConstIntGetZExtValue(LLVMGetOperand(annotation, 3)), name_of(value));
		good = false;
	}
	if (list)
		LLVMDeleteGlobal(list);
	return good;
}

static bool find_kernels(struct unit *unit)
{
	const struct words *names = &unit->command->offload;
	struct set marked = { 0 };
	bool good = find_marked(unit, &marked);

	for (size_t i = 0; i < names->count; i++)
		if (LLVMGetNamedFunction(unit->host, names->at[i]))
			set_add(&marked, LLVMGetNamedFunction(unit->host, names->at[i]));
	for (size_t i = 0; i < marked.count; i++) {
		if (LLVMGetLinkage(marked.at[i]) == LLVMAvailableExternallyLinkage) {
			/* Inlining this copy would keep the call on the CPU. */
			declare_instead(unit->host, marked.at[i]);
			LLVMDeleteFunction(marked.at[i]);
		} else if (!LLVMIsDeclaration(marked.at[i])) {
			set_add(&unit->kernels, marked.at[i]);
		}
	}
	return good;
}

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

/* A pragma can still ask for this, and only one of the sides might fuse it. */
static void unfuse(LLVMValueRef call)
{
	LLVMValueRef product;

	build_before(call);
	product = LLVMBuildFMul(builder, LLVMGetOperand(call, 0), LLVMGetOperand(call, 1), "");
	replace(call, LLVMBuildFAdd(builder, product, LLVMGetOperand(call, 2), ""));
}

/* Clang gives a function one indirect jump, which all its computed gotos go through. */
static void agree(LLVMValueRef function)
{
	struct set all = instructions_of(function);

	for (size_t i = 0; i < all.count; i++) {
		LLVMValueRef callee = callee_of(all.at[i]);

		if (LLVMIsAIndirectBrInst(all.at[i]))
			number_labels(function, all.at[i]);
		else if (callee && starts_with(name_of(callee), "llvm.fmuladd."))
			unfuse(all.at[i]);
	}
	free(all.at);
}

static bool has_address_taken(LLVMValueRef function)
{
	for (LLVMUseRef use = LLVMGetFirstUse(function); use; use = LLVMGetNextUse(use)) {
		LLVMValueRef user = LLVMGetUser(use);

		/* The callee is a call's last operand. */
		if (!callee_of(user) ||
		    use != LLVMGetOperandUse(user, LLVMGetNumOperands(user) - 1))
			return true;
	}
	return false;
}

static bool has_flag(LLVMModuleRef module, const char *name)
{
	return LLVMGetModuleFlag(module, name, strlen(name));
}

bool prepare_host(struct unit *unit)
{
	bool shared = has_flag(unit->host, "PIC Level") && !has_flag(unit->host, "PIE Level");
	bool good = find_kernels(unit);
	struct set functions = functions_of(unit->host);

	for (size_t i = 0; i < functions.count; i++) {
		LLVMValueRef function = functions.at[i];

		agree(function);
		if (LLVMGetLinkage(function) == LLVMAvailableExternallyLinkage)
			continue;
		if (!is_local(function) || has_address_taken(function) ||
		    set_has(&unit->kernels, function))
			set_add(&unit->entries, function);
		if (is_weak(function) || (shared && !is_local(function) &&
					  LLVMGetVisibility(function) == LLVMDefaultVisibility))
			set_add(&unit->replaceable, function);
	}
	return good;
}
