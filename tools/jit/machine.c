// SPDX-License-Identifier: MIT
/* Has LLVM turn a module into code for this CPU, in one piece that runs at any page's start. */
#include <err.h>
#include <llvm-c/LLJIT.h>
#include <llvm-c/Object.h>
#include <llvm-c/OrcEE.h>
#include <llvm-c/Support.h>
#include <llvm-c/Transforms/PassBuilder.h>

#include "jit.h"

/* The thread's own compiler has done the rest, and each pass takes time. */
#define PASSES	"function(mem2reg,early-cse,instsimplify,adce,simplifycfg)"

/* In a cross build, what LLVM's headers call native is the machine that builds. */
#ifdef __aarch64__
#define INITIALIZE(part)	LLVMInitializeAArch64 ## part()
#else
#define INITIALIZE(part)	LLVMInitializeX86 ## part()
#endif

static const char *const llvm_options[] = {
	"wd-jit",
	/* These two would add values to a loop, which has the thread's registers to keep. */
	"-disable-lsr", "-disable-constant-hoisting",
	/* The cases of a switch are addresses, and so lie far apart. */
	"-jump-table-density=1", "-min-jump-table-entries=5",
};

static LLVMTargetMachineRef machine;
static LLVMOrcLLJITRef linker;

static u8 code[WDE_JIT_MAX_CODE] __attribute__((__aligned__(WDE_PAGE_SIZE)));
static size_t code_size;

static void must(LLVMErrorRef error)
{
	if (error)
		errx(EXIT_FAILURE, "%s", LLVMGetErrorMessage(error));
}

static uint8_t *allocate_code(void *unused, uintptr_t size, unsigned int alignment,
			      unsigned int section, const char *name)
{
	size_t start = alignment ? (code_size + alignment - 1) / alignment * alignment : code_size;

	if (start + size > sizeof(code))
		errx(EXIT_FAILURE, "a region's code is too large");
	code_size = start + size;
	return code + start;
}

static uint8_t *allocate_data(void *unused, uintptr_t size, unsigned int alignment,
			      unsigned int section, const char *name, LLVMBool is_read_only)
{
	return allocate_code(unused, size, alignment, section, name);
}

static void *no_context(void *unused)
{
	return NULL;
}

static void do_nothing(void *unused)
{
}

static LLVMBool leave_writable(void *unused, char **error)
{
	return false;
}

static LLVMOrcObjectLayerRef create_layer(void *unused, LLVMOrcExecutionSessionRef session,
					  const char *triple)
{
	return LLVMOrcCreateRTDyldObjectLinkingLayerWithMCJITMemoryManagerLikeCallbacks(session,
			NULL, no_context, do_nothing, allocate_code, allocate_data, leave_writable,
			do_nothing);
}

void start_machine(struct host *host)
{
	char *triple = LLVMGetDefaultTargetTriple(), *features = LLVMGetHostCPUFeatures(), *error;
	LLVMOrcLLJITBuilderRef builder = LLVMOrcCreateLLJITBuilder();
	LLVMTargetRef target;

	LLVMParseCommandLineOptions(ARRAY_SIZE(llvm_options), llvm_options, "");
	INITIALIZE(TargetInfo);
	INITIALIZE(Target);
	INITIALIZE(TargetMC);
	INITIALIZE(AsmParser);
	INITIALIZE(AsmPrinter);
	if (LLVMGetTargetFromTriple(triple, &target, &error))
		errx(EXIT_FAILURE, "%s", error);
	machine = LLVMCreateTargetMachine(target, triple, LLVMGetHostCPUName(), features,
					  LLVMCodeGenLevelDefault, LLVMRelocPIC,
					  LLVMCodeModelSmall);
	LLVMOrcLLJITBuilderSetObjectLinkingLayerCreator(builder, create_layer, NULL);
	must(LLVMOrcCreateLLJIT(&linker, builder));
	host->is_arm64 = !strncmp(triple, "aarch64", strlen("aarch64"));
	host->has_fma = host->is_arm64 || strstr(features, "+fma");
}

/* LLVM calls a library for what the CPU lacks, and the code will run in another process. */
static void check_symbols(LLVMMemoryBufferRef object)
{
	char *error;
	LLVMBinaryRef file = LLVMCreateBinary(object, NULL, &error);
	LLVMSymbolIteratorRef symbol;
	LLVMSectionIteratorRef section;

	if (!file)
		errx(EXIT_FAILURE, "%s", error);
	symbol = LLVMObjectFileCopySymbolIterator(file);
	section = LLVMObjectFileCopySectionIterator(file);
	for (; !LLVMObjectFileIsSymbolIteratorAtEnd(file, symbol); LLVMMoveToNextSymbol(symbol)) {
		LLVMMoveToContainingSection(section, symbol);
		if (LLVMObjectFileIsSectionIteratorAtEnd(file, section) &&
		    strcmp(LLVMGetSymbolName(symbol), MODULE_NAME) != 0)
			errx(EXIT_FAILURE, "a region needs %s", LLVMGetSymbolName(symbol));
	}
	LLVMDisposeSectionIterator(section);
	LLVMDisposeSymbolIterator(symbol);
	LLVMDisposeBinary(file);
}

static LLVMMemoryBufferRef compile(LLVMModuleRef module)
{
	LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
	LLVMTargetDataRef layout = LLVMCreateTargetDataLayout(machine);
	char *triple = LLVMGetTargetMachineTriple(machine), *error;
	LLVMMemoryBufferRef object;

	LLVMSetTarget(module, triple);
	LLVMSetModuleDataLayout(module, layout);
	must(LLVMRunPasses(module, PASSES, machine, options));
	if (LLVMTargetMachineEmitToMemoryBuffer(machine, module, LLVMObjectFile, &error, &object))
		errx(EXIT_FAILURE, "%s", error);
	LLVMDisposeMessage(triple);
	LLVMDisposeTargetData(layout);
	LLVMDisposePassBuilderOptions(options);
	return object;
}

static u32 offset_of(const char *name)
{
	LLVMOrcExecutorAddress address;

	must(LLVMOrcLLJITLookup(linker, &address, name));
	return address - (uintptr_t)code;
}

/* Fills in the reply, but for its entries. The code lasts until the next call. */
const void *generate_code(LLVMModuleRef module, struct wde_jit_reply *reply)
{
	LLVMOrcResourceTrackerRef tracker =
		LLVMOrcJITDylibCreateResourceTracker(LLVMOrcLLJITGetMainJITDylib(linker));
	LLVMMemoryBufferRef object = compile(module);

	check_symbols(object);
	memset(code, 0, code_size);
	code_size = 0;
	must(LLVMOrcLLJITAddObjectFileWithRT(linker, tracker, object));
	reply->enter = offset_of(ENTER_NAME);
	reply->function = offset_of(FUNCTION_NAME);
	reply->size = code_size;
	must(LLVMOrcResourceTrackerRemove(tracker));
	LLVMOrcReleaseResourceTracker(tracker);
	return code;
}
