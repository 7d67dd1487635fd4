// SPDX-License-Identifier: MIT
/* Runs the steps of the split in order. */
#include <llvm-c/Analysis.h>
#include <llvm-c/BitReader.h>
#include <llvm-c/BitWriter.h>
#include <llvm-c/DebugInfo.h>

#include "split.h"

const struct cpu *cpu;

static LLVMModuleRef read_module(const char *path)
{
	struct buffer file = read_whole(path);
	LLVMModuleRef module;

	if (LLVMParseBitcode2(LLVMCreateMemoryBufferWithMemoryRange(file.data, file.size, path,
								    false), &module))
		die("cannot read the bitcode that clang wrote");
	return module;
}

/* Returns NULL if a program for the module's target cannot have kernels. */
static const struct cpu *cpu_of(LLVMModuleRef module)
{
	const struct target *target = target_of_triple(LLVMGetTarget(module));

	if (!target || LLVMPointerSize(LLVMGetModuleDataLayout(module)) != sizeof(uint64_t))
		return NULL;
	return target == &target_arm64 ? &cpu_arm64 : &cpu_x86_64;
}

static void verify(LLVMModuleRef module)
{
	char *message;

	if (LLVMVerifyModule(module, LLVMReturnStatusAction, &message))
		die("internal error:\n%s", message);
}

static void lower_device(struct unit *unit)
{
	LLVMValueRef *functions = functions_of(unit->device);

	for (size_t i = 0; functions[i]; i++)
		rewrite_calls(unit, functions[i]);
	set_add_callers(&unit->calls_out);
	for (size_t i = 0; i < unit->callable.count; i++) {
		LLVMValueRef function = find_global(unit->device, name_of(unit->callable.at[i]));

		if (function && !LLVMIsDeclaration(function) && fits_frame(function))
			set_add(&unit->exported, function);
	}
	rewrite_imports(unit);
}

static bool split(struct unit *unit)
{
	prepare_host(unit);
	make_device_module(unit);
	write_graph(unit);
	if (!check_graph(text("%s", unit->graph.data), NULL))
		return false;
	LLVMStripModuleDebugInfo(unit->device);
	lower_device(unit);
	verify(unit->device);
	finish_host(unit);
	LLVMDisposeModule(unit->device);
	return true;
}

/* Rewrites the file as the host's module, with the device's image in it. */
bool split_unit(const struct command *command, const char *bitcode)
{
	struct unit unit = { .command = command, .host = read_module(bitcode) };

	builder = builder ?: LLVMCreateBuilder();
	cpu = cpu_of(unit.host);
	if (!find_kernels(&unit) || (cpu && !split(&unit)))
		return false;
	if (unit.kernels.count && !cpu)
		die("only programs for x86-64 or arm64 Linux can have kernels, and this is for %s",
		    LLVMGetTarget(unit.host));
	if (!command->debug && !command->coverage)
		LLVMStripModuleDebugInfo(unit.host);
	verify(unit.host);
	if (LLVMWriteBitcodeToFile(unit.host, bitcode))
		die("cannot write %s", bitcode);
	LLVMDisposeModule(unit.host);
	return true;
}
