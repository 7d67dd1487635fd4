// SPDX-License-Identifier: MIT
/*
 * Writes the unit's call graph, and removes from the device's module what cannot be offloaded. This
 * runs after the optimiser, so code that can never run is not refused.
 */
#include "split.h"

static void write_refusal(FILE *graph, LLVMValueRef value, LLVMValueRef function,
			  const char *reason)
{
	const char *file;
	unsigned int len;

	if (!LLVMGetDebugLocLine(value))
		value = function;
	file = LLVMGetDebugLocFilename(value, &len);
	if (!len) {
		size_t source_len;

		file = LLVMGetSourceFileName(LLVMGetGlobalParent(function), &source_len);
		len = source_len;
	}
	fprintf(graph, "refused\t%.*s:%u\t%s\n", (int)len, file, LLVMGetDebugLocLine(value),
		reason);
}

static const char *linkage_flag(LLVMValueRef host)
{
	return !host || is_local(host) ? "l" : is_weak(host) ? "w" : "g";
}

/* Returns whether it can be offloaded, whatever it calls. */
static bool describe(const struct unit *unit, FILE *graph, LLVMValueRef function)
{
	LLVMValueRef host = find_global(unit->host, name_of(function)), culprit = function;
	bool is_kernel = set_has(&unit->kernels, host);
	const char *reason = signature_refusal(function, is_kernel), *inner = NULL;
	struct set callees = { 0 };

	fprintf(graph, "function\t%s\t%s%s\n", name_of(function), linkage_flag(host),
		is_kernel ? "k" : "");
	for (LLVMValueRef *at = instructions_of(function); *at; at++) {
		LLVMValueRef callee = callee_of(*at);

		if (callee && !LLVMGetIntrinsicID(callee))
			set_add(&callees, callee);
		/* Report the first refused instruction that has a line number. */
		if (!reason && (!inner || !LLVMGetDebugLocLine(culprit))) {
			const char *its = instruction_refusal(unit, *at);

			inner = its ?: inner;
			culprit = its ? *at : culprit;
		}
	}
	for (size_t i = 0; i < callees.count; i++)
		fprintf(graph, "calls\t%s\n", name_of(callees.at[i]));
	if (reason || inner)
		write_refusal(graph, culprit, function, reason ?: inner);
	return !reason && !inner;
}

void write_graph(struct unit *unit)
{
	FILE *graph = open_memstream(&unit->graph.data, &unit->graph.size);
	struct set refused = { 0 };

	if (!graph)
		die("out of memory");
	fputs("unit\n", graph);
	for (LLVMValueRef *function = functions_of(unit->device); *function; function++)
		if (!describe(unit, graph, *function))
			set_add(&refused, *function);
	for (LLVMValueRef at = LLVMGetFirstGlobalAlias(unit->host); at;
	     at = LLVMGetNextGlobalAlias(at))
		if (LLVMIsAFunction(LLVMAliasGetAliasee(at)))
			fprintf(graph, "function\t%s\t%s\ncalls\t%s\n", name_of(at),
				linkage_flag(at), name_of(LLVMAliasGetAliasee(at)));
	if (fclose(graph))
		die("out of memory");

	set_add_callers(&refused);
	for (size_t i = 0; i < refused.count; i++) {
		declare_instead(unit->device, refused.at[i]);
		LLVMDeleteFunction(refused.at[i]);
	}
}
