// SPDX-License-Identifier: MIT
/*
 * Rewrites inline assembly that has no instructions, which means the same on any processor. It is a
 * barrier to the compiler, and each output gets the input that is tied to it.
 */
#include <ctype.h>

#include "split.h"

#define MAX_OPERANDS	64

struct output {
	LLVMValueRef address;	/* if it is in memory */
	LLVMTypeRef type;
	LLVMValueRef value;	/* NULL if nothing is tied to it */
};

static LLVMTypeRef result_type(LLVMValueRef call, unsigned int index)
{
	LLVMTypeRef type = LLVMTypeOf(call);

	return LLVMGetTypeKind(type) == LLVMStructTypeKind ? LLVMStructGetTypeAtIndex(type, index) :
							     type;
}

/* Returns how many outputs there are, or -1 if a constraint names one of the CPU's registers. */
static int find_outputs(LLVMValueRef call, struct output *outputs)
{
	size_t len;
	const char *at = LLVMGetInlineAsmConstraintString(LLVMGetCalledValue(call), &len);
	unsigned int args = 0, results = 0;
	int count = 0;

	for (const char *end = at + len; at < end && *at != '~'; at += strcspn(at, ",") + 1) {
		if (at[strcspn(at, ",{")] == '{' || count == MAX_OPERANDS)
			return -1;
		if (starts_with(at, "=*")) {
			LLVMAttributeRef pointee = attribute_at(call, args + 1, "elementtype");

			outputs[count++] = (struct output){ LLVMGetOperand(call, args++),
							    LLVMGetTypeAttributeValue(pointee) };
		} else if (*at == '=') {
			outputs[count++] = (struct output){ .type = result_type(call, results++) };
		} else {
			if (isdigit((unsigned char)*at))
				outputs[strtoul(at, NULL, 10)].value = LLVMGetOperand(call, args);
			args++;
		}
	}
	return count;
}

static bool is_integral(LLVMTypeRef type)
{
	return LLVMGetTypeKind(type) == LLVMIntegerTypeKind || type == PTR;
}

bool is_portable_asm(LLVMValueRef call)
{
	struct output outputs[MAX_OPERANDS];
	int count = find_outputs(call, outputs);
	size_t len;
	const char *code = LLVMGetInlineAsmAsmString(LLVMGetCalledValue(call), &len);

	for (int i = 0; i < count; i++) {
		LLVMTypeRef from = outputs[i].value ? LLVMTypeOf(outputs[i].value) : NULL;
		LLVMTypeRef to = outputs[i].type;

		if (from && from != to && !(is_integral(from) && is_integral(to)))
			return false;
	}
	return count >= 0 && strspn(code, " \t\n") >= len;
}

static LLVMValueRef value_of(const struct output *output)
{
	LLVMValueRef value = output->value;

	if (!value)
		return LLVMConstNull(output->type);
	if (LLVMTypeOf(value) == output->type)
		return value;
	if (LLVMTypeOf(value) == PTR)
		return LLVMBuildPtrToInt(builder, value, output->type, "");
	if (output->type == PTR)
		return LLVMBuildIntToPtr(builder, value, PTR, "");
	return LLVMBuildIntCast2(builder, value, output->type, false, "");
}

void rewrite_asm(LLVMValueRef call)
{
	LLVMTypeRef nothing = procedure_type(0);
	bool several = LLVMGetTypeKind(LLVMTypeOf(call)) == LLVMStructTypeKind;
	LLVMValueRef result = several ? LLVMGetPoison(LLVMTypeOf(call)) : NULL;
	static const char clobber[] = "~{memory}";
	struct output outputs[MAX_OPERANDS];
	int count = find_outputs(call, outputs);
	unsigned int results = 0;

	build_before(call);
	for (const struct output *at = outputs; at < outputs + count; at++) {
		if (at->address && at->value)
			LLVMSetAlignment(LLVMBuildStore(builder, value_of(at), at->address), 1);
		else if (!at->address && several)
			result = LLVMBuildInsertValue(builder, result, value_of(at), results++, "");
		else if (!at->address)
			result = value_of(at);
	}
	LLVMBuildCall2(builder, nothing,
		       LLVMGetInlineAsm(nothing, "", 0, clobber, strlen(clobber), true, false,
					LLVMInlineAsmDialectATT, false), NULL, 0, "");
	replace(call, result);
}
