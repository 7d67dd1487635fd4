// SPDX-License-Identifier: MIT
/* Finds, before the split, the kernels and the functions that other code could call. */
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

bool find_kernels(struct unit *unit)
{
	const struct words *names = &unit->command->offload;
	struct set marked = { 0 };
	bool good = find_marked(unit, &marked);

	for (LLVMValueRef at = LLVMGetFirstFunction(unit->host); at; at = LLVMGetNextFunction(at)) {
		if (attribute_at(at, FUNCTION_ITSELF, LINX_KERNEL))
			set_add(&marked, at);
		LLVMRemoveEnumAttributeAtIndex(at, FUNCTION_ITSELF, attribute_kind(LINX_KERNEL));
	}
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

/*
 * Marks variables that are never written as constant, which neither side can do after the split.
 * The kernels are made weak for this pass, so that it does not look into them or change them.
 */
static void find_constants(struct unit *unit)
{
	LLVMLinkage *linkages = zeroed(unit->kernels.count, sizeof(*linkages));

	for (size_t i = 0; i < unit->kernels.count; i++) {
		linkages[i] = LLVMGetLinkage(unit->kernels.at[i]);
		LLVMSetLinkage(unit->kernels.at[i], LLVMWeakAnyLinkage);
	}
	run_passes(unit->host, "globalopt", NULL);
	for (size_t i = 0; i < unit->kernels.count; i++)
		LLVMSetLinkage(unit->kernels.at[i], linkages[i]);
	free(linkages);
}

void prepare_host(struct unit *unit)
{
	bool shared = has_flag(unit->host, "PIC Level") && !has_flag(unit->host, "PIE Level");

	for (LLVMValueRef *function = functions_of(unit->host); *function; function++)
		for (LLVMValueRef *at = instructions_of(*function); *at; at++)
			normalise(*at);
	if (unit->command->optimise)
		find_constants(unit);
	/* Sanitizers and OpenMP make variables with no name to find them by. */
	for (LLVMValueRef at = LLVMGetFirstGlobal(unit->host); at; at = LLVMGetNextGlobal(at))
		if (!*name_of(at))
			rename_value(at, "wda.unnamed");

	for (LLVMValueRef *at = functions_of(unit->host); *at; at++) {
		LLVMValueRef function = *at;

		if (LLVMGetLinkage(function) == LLVMAvailableExternallyLinkage)
			continue;
		if (!is_local(function) || has_address_taken(function) ||
		    set_has(&unit->kernels, function))
			set_add(&unit->callable, function);
		if (is_weak(function) || (shared && !is_local(function) &&
					  LLVMGetVisibility(function) == LLVMDefaultVisibility))
			set_add(&unit->replaceable, function);
	}
}
