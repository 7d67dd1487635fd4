// SPDX-License-Identifier: MIT
/* Makes the device's module from the host's, optimises it, and compiles and links it. */
#include <llvm-c/Comdat.h>
#include <llvm-c/Support.h>

#include "split.h"

#define TRIPLE		"riscv64-unknown-linux-gnu"
/* Compressed instructions would only save space. Relaxation would make use of gp. */
#define FEATURES	"+m,+a,+f,+d,+zicsr,+unaligned-scalar-mem,-relax"

/*
 * A table that the optimiser made of a switch could hold the host's addresses,
 * which the image cannot.
 */
#define NO_TABLES	"no-jump-tables"

#define OPTIMISED	"default<O2>,function(partially-inline-libcalls)"
#define UNOPTIMISED	"always-inline,function(sroa,lower-constant-intrinsics)"

/* Far below the 2 GiB that an image's offsets can span, and that a program has for all its code. */
#define MAX_IMAGE_MIB	64

static const char *const host_settings[] = {
	"target-cpu", "target-features", "tune-cpu", "frame-pointer", "probe-stack", "split-stack",
	"patchable-function-entry", "patchable-function-prefix", "zero-call-used-regs",
	"instrument-function-entry", "instrument-function-exit", "fentry-call",
	"instrument-function-entry-inlined", "instrument-function-exit-inlined",
};

static const char *const host_attributes[] = {
	"optnone", "uwtable", "ssp", "sspreq", "sspstrong", "safestack",
	"speculative_load_hardening",
};

static LLVMTargetMachineRef machine;

static void make_machine(bool optimise)
{
	/* Without -O, a loop that waits for a plain variable must read it each time. */
	const char *const options[] = { "wdcc", "-trap-unreachable", "-hoist-const-loads=false" };
	LLVMTargetMachineOptionsRef settings = LLVMCreateTargetMachineOptions();
	LLVMTargetRef target;
	char *message;

	LLVMParseCommandLineOptions(optimise ? 2 : 3, options, NULL);
	LLVMInitializeRISCVTargetInfo();
	LLVMInitializeRISCVTarget();
	LLVMInitializeRISCVTargetMC();
	LLVMInitializeRISCVAsmParser();
	LLVMInitializeRISCVAsmPrinter();
	if (LLVMGetTargetFromTriple(TRIPLE, &target, &message))
		die("%s", message);
	LLVMTargetMachineOptionsSetCPU(settings, "generic-rv64");
	LLVMTargetMachineOptionsSetFeatures(settings, FEATURES);
	LLVMTargetMachineOptionsSetABI(settings, "lp64d");
	LLVMTargetMachineOptionsSetRelocMode(settings, LLVMRelocPIC);
	LLVMTargetMachineOptionsSetCodeModel(settings, LLVMCodeModelMedium);
	machine = LLVMCreateTargetMachineWithOptions(target, TRIPLE, settings);
}

/* LLVM's interface cannot delete an alias, so these are left unused for a pass to find. */
static void drop_aliases(LLVMModuleRef module)
{
	LLVMValueRef at;

	while ((at = LLVMGetFirstGlobalIFunc(module))) {
		declare_instead(module, at);
		LLVMEraseGlobalIFunc(at);
	}
	for (at = LLVMGetFirstGlobalAlias(module); at; at = LLVMGetNextGlobalAlias(at)) {
		LLVMValueRef target = LLVMAliasGetAliasee(at);

		/* Otherwise the optimiser would take the two names for two objects. */
		if (is_weak(at) || (LLVMIsAGlobalValue(target) && is_weak(target)))
			LLVMSetThreadLocalMode(declare_instead(module, at),
					       LLVMGetThreadLocalMode(at));
		else
			LLVMReplaceAllUsesWith(at, target);
		LLVMSetLinkage(at, LLVMPrivateLinkage);
	}
}

/* The optimiser may still read a constant's value. */
static void import_variables(LLVMModuleRef module)
{
	for (LLVMValueRef at = LLVMGetFirstGlobal(module), next; at; at = next) {
		next = LLVMGetNextGlobal(at);
		if (LLVMGetLinkage(at) == LLVMAppendingLinkage) {
			LLVMDeleteGlobal(at);
		} else if (!LLVMIsDeclaration(at)) {
			bool known = LLVMIsGlobalConstant(at) && !is_weak(at);

			if (!known)
				LLVMSetInitializer(at, NULL);
			LLVMSetLinkage(at, known ? LLVMAvailableExternallyLinkage :
						   LLVMExternalLinkage);
			LLVMSetComdat(at, NULL);
		}
	}
}

static void retarget(const struct unit *unit, LLVMValueRef function)
{
	for (size_t i = 0; i < sizeof(host_settings) / sizeof(char *); i++)
		LLVMRemoveStringAttributeAtIndex(function, FUNCTION_ITSELF, host_settings[i],
						 strlen(host_settings[i]));
	for (size_t i = 0; i < sizeof(host_attributes) / sizeof(char *); i++)
		LLVMRemoveEnumAttributeAtIndex(function, FUNCTION_ITSELF,
					       attribute_kind(host_attributes[i]));
	if (LLVMIsDeclaration(function))
		return;
	LLVMAddTargetDependentFunctionAttr(function, NO_TABLES, "true");
	/* So that a use of NULL is a fault at that address, and not a trap. */
	add_attribute(function, "null_pointer_is_valid");
	LLVMSetSection(function, "");
	LLVMSetComdat(function, NULL);
	LLVMSetAlignment(function, 0);
	/* Until the entry point exists, only linkage keeps the optimiser from changing it. */
	if (set_has(&unit->callable, find_global(unit->host, name_of(function))) &&
	    !is_weak(function))
		LLVMSetLinkage(function, LLVMExternalLinkage);
}

void make_device_module(struct unit *unit)
{
	LLVMModuleRef module = LLVMCloneModule(unit->host);

	if (!machine)
		make_machine(unit->command->optimise);
	unit->device = module;
	LLVMSetTarget(module, TRIPLE);
	LLVMSetModuleDataLayout(module, LLVMCreateTargetDataLayout(machine));
	LLVMSetModuleInlineAsm2(module, "", 0);
	drop_aliases(module);
	import_variables(module);
	for (LLVMValueRef at = LLVMGetFirstFunction(module); at; at = LLVMGetNextFunction(at))
		retarget(unit, at);

	run_passes(module, "globaldce", machine);
	run_passes(module, unit->command->optimise ? OPTIMISED : UNOPTIMISED, machine);
	run_passes(module, "elim-avail-extern,globaldce", machine);
}

/* This destroys the module: only the head and what it refers to are kept. */
void make_image(struct unit *unit)
{
	const char *object = temporary("device.o"), *image = temporary("device.elf");
	const struct target *target = target_of_triple(LLVMGetTarget(unit->host));
	struct words linker = { 0 };
	char *message;

	flatten_arguments(unit->device);
	for (LLVMValueRef *function = functions_of(unit->device); *function; function++) {
		LLVMRemoveStringAttributeAtIndex(*function, FUNCTION_ITSELF, NO_TABLES,
						 strlen(NO_TABLES));
		LLVMSetLinkage(*function, LLVMInternalLinkage);
	}
	run_passes(unit->device, "globaldce", machine);
	/* For the loads of imports. */
	if (unit->command->optimise)
		run_passes(unit->device, "function(early-cse<memssa>,loop-mssa(licm))", machine);
	if (LLVMTargetMachineEmitToFile(machine, unit->device, object, LLVMObjectFile, &message))
		die("cannot compile for the device: %s", message);

	add_word(&linker, LLVM_BIN "/ld.lld");
	ADD_WORDS(&linker, "-T", target_file(target, "lib/wdcc/unit.ld"), "--nmagic",
		  "--no-relax", "--gc-sections", "--discard-locals", "-o", image, object,
		  target_file(target, "lib/wdcc/builtins.o"),
		  target_file(target, "lib/wdcc/libgcc.a"));
	if (!run(&linker))
		die("cannot link for the device");
	unit->image = read_whole(image);
	if (unit->image.size > (size_t)MAX_IMAGE_MIB << 20)
		die("the device's image has %zu bytes, and the limit is %d MiB: divide the file",
		    unit->image.size, MAX_IMAGE_MIB);
}
