// SPDX-License-Identifier: MIT
/* The steps of the split, in their order. */
#include <llvm-c/Analysis.h>
#include <llvm-c/BitReader.h>
#include <llvm-c/BitWriter.h>
#include <llvm-c/DebugInfo.h>

#include "split.h"

static LLVMModuleRef read_module(const char *path)
{
	struct buffer file = read_whole(path);
	LLVMModuleRef module;
	const char *triple;

	if (LLVMParseBitcode2(LLVMCreateMemoryBufferWithMemoryRange(file.data, file.size, path,
								    false), &module))
		die("cannot read what clang has made of the source");
	triple = LLVMGetTarget(module);
	if (!starts_with(triple, "x86_64") || !strstr(triple, "linux") ||
	    LLVMPointerSize(LLVMGetModuleDataLayout(module)) != sizeof(uint64_t))
		die("only programs for x86-64 Linux can be built, and this is for %s", triple);
	return module;
}

static void verify(LLVMModuleRef module)
{
	char *trouble;

	if (LLVMVerifyModule(module, LLVMReturnStatusAction, &trouble))
		die("a fault in wdcc itself:\n%s", trouble);
}

static void lower_device(struct unit *unit)
{
	struct set functions = functions_of(unit->device);

	for (size_t i = 0; i < functions.count; i++)
		rewrite_calls(unit, functions.at[i]);
	set_add_callers(&unit->open);
	for (size_t i = 0; i < unit->entries.count; i++) {
		LLVMValueRef function = find_global(unit->device, name_of(unit->entries.at[i]));

		if (function && !LLVMIsDeclaration(function) && fits_frame(function))
			set_add(&unit->twinned, function);
	}
	rewrite_imports(unit);
}

/* Rewrites the file as the host's module, with the device's image in it. */
bool split_unit(const struct command *command, const char *bitcode)
{
	struct unit unit = { .command = command, .host = read_module(bitcode) };

	builder = builder ?: LLVMCreateBuilder();
	if (!prepare_host(&unit))
		return false;
	make_device_module(&unit);
	survey(&unit);
	if (!check_graph(text("%s", unit.graph.data), NULL))
		return false;

	LLVMStripModuleDebugInfo(unit.device);
	lower_device(&unit);
	verify(unit.device);
	if (!command->debug)
		LLVMStripModuleDebugInfo(unit.host);
	finish_host(&unit);
	verify(unit.host);
	if (LLVMWriteBitcodeToFile(unit.host, bitcode))
		die("cannot write %s", bitcode);
	LLVMDisposeModule(unit.device);
	LLVMDisposeModule(unit.host);
	return true;
}
