// SPDX-License-Identifier: MIT
/* Adds to the host's module a stub for each kernel, the image, and the tables of the unit. */
#include <ctype.h>
#include <elf.h>
#include <llvm-c/Comdat.h>

#include "split.h"

#define IMAGE_SECTION	".wda.image"

/* Before any constructor of the program's, and after its destructors. */
#define PRIORITY	1

static LLVMValueRef add_private(LLVMModuleRef module, const char *name, LLVMTypeRef type)
{
	LLVMValueRef global = LLVMAddGlobal(module, type, name);

	LLVMSetLinkage(global, LLVMPrivateLinkage);
	LLVMSetGlobalConstant(global, true);
	LLVMSetAlignment(global, sizeof(void *));
	return global;
}

static LLVMValueRef add_helper(LLVMModuleRef module, const char *name, unsigned int pointers)
{
	LLVMValueRef function = LLVMAddFunction(module, name, procedure_type(pointers));

	LLVMSetLinkage(function, LLVMInternalLinkage);
	add_attribute(function, "nounwind");
	if (cpu->landing_pad)
		LLVMAddTargetDependentFunctionAttr(function, cpu->landing_pad, "");
	build_in_new_block(function);
	return function;
}

static LLVMValueRef address_in(LLVMValueRef global, uint64_t offset)
{
	return LLVMConstInBoundsGEP2(I8, global, (LLVMValueRef[]){ number(I64, offset) }, 1);
}

/* The stub takes over the kernel's name and uses. It changes no argument register. */
static LLVMValueRef make_stub(LLVMModuleRef module, LLVMValueRef kernel, LLVMValueRef record)
{
	LLVMTypeRef type = procedure_type(1);
	LLVMValueRef stub = declare_instead(module, kernel);

	LLVMSetLinkage(stub, LLVMGetLinkage(kernel));
	LLVMSetVisibility(stub, LLVMGetVisibility(kernel));
	LLVMSetAlignment(stub, LLVMGetAlignment(kernel));
	LLVMSetComdat(stub, LLVMGetComdat(kernel));
	for (unsigned int i = 0; i <= LLVMCountParams(kernel); i++)
		copy_attributes(stub, kernel, i);
	add_attribute(stub, "naked");
	add_attribute(stub, "noinline");
	add_attribute(stub, "nounwind");
	add_attribute(stub, "optnone");
	/* A caller that is marked flatten asks for this, and would get it. */
	for (LLVMUseRef use = LLVMGetFirstUse(stub); use; use = LLVMGetNextUse(use))
		if (callee_of(LLVMGetUser(use)) == stub)
			LLVMRemoveCallSiteEnumAttribute(LLVMGetUser(use), FUNCTION_ITSELF,
							attribute_kind("alwaysinline"));
	build_in_new_block(stub);
	LLVMBuildCall2(builder, type,
		       LLVMGetInlineAsm(type, cpu->stub, strlen(cpu->stub), cpu->stub_constraint,
					strlen(cpu->stub_constraint), true, false,
					LLVMInlineAsmDialectATT, false), &record, 1, "");
	LLVMBuildUnreachable(builder);

	rename_value(kernel, text("%s.cpu", name_of(stub)));
	LLVMSetLinkage(kernel, LLVMInternalLinkage);
	LLVMSetComdat(kernel, NULL);
	return stub;
}

/* A recursive call in a kernel's CPU code stays on the CPU, and skips the stub. */
static void recurse_on_cpu(LLVMValueRef kernel, LLVMValueRef stub)
{
	for (LLVMValueRef *at = instructions_of(kernel); *at && !is_weak(stub); at++)
		if (callee_of(*at) == stub)
			LLVMSetOperand(*at, LLVMGetNumOperands(*at) - 1, kernel);
}

/*
 * Makes a struct wda_function. Its address is that of this definition, even if another replaces it.
 */
static LLVMValueRef describe(struct unit *unit, LLVMValueRef device, LLVMValueRef record)
{
	LLVMValueRef code = find_global(unit->host, name_of(device)), address = code;
	bool is_kernel = set_has(&unit->kernels, code);

	if (is_kernel) {
		address = make_stub(unit->host, code, record);
		recurse_on_cpu(code, address);
	}
	if (set_has(&unit->replaceable, code)) {
		address = LLVMAddAlias2(unit->host, LLVMGlobalGetValueType(code), 0, address,
					"wda.own");
		LLVMSetLinkage(address, LLVMPrivateLinkage);
	}
	return LLVMConstStruct((LLVMValueRef[]){
		address, is_kernel ? code : address,
		number(I64, set_has(&unit->calls_out, device) ? 0 : WDA_FUNCTION_CLOSED)
	}, 3, false);
}

static LLVMValueRef make_functions(struct unit *unit)
{
	LLVMTypeRef type = LLVMStructType((LLVMTypeRef[]){ PTR, PTR, I64 }, 3, false);
	LLVMValueRef table = add_private(unit->host, "wda.functions",
					 LLVMArrayType2(type, unit->exported.count));
	struct set records = { 0 };

	for (size_t i = 0; i < unit->exported.count; i++)
		append(&records, describe(unit, unit->exported.at[i],
					  address_in(table, i * sizeof(struct wda_function))));
	LLVMSetInitializer(table, LLVMConstArray2(type, records.at, records.count));
	return table;
}

static void append_to(LLVMModuleRef module, const char *name, LLVMValueRef entry)
{
	LLVMValueRef list = LLVMGetNamedGlobal(module, name), array;
	struct set entries = { 0 };

	for (int i = 0; list && i < LLVMGetNumOperands(LLVMGetInitializer(list)); i++)
		append(&entries, LLVMGetOperand(LLVMGetInitializer(list), i));
	append(&entries, entry);
	if (list)
		LLVMDeleteGlobal(list);
	array = LLVMConstArray2(LLVMTypeOf(entry), entries.at, entries.count);
	list = LLVMAddGlobal(module, LLVMTypeOf(array), name);
	LLVMSetLinkage(list, LLVMAppendingLinkage);
	LLVMSetInitializer(list, array);
}

static bool is_external(LLVMValueRef function)
{
	return LLVMIsDeclaration(function) ||
	       LLVMGetLinkage(function) == LLVMAvailableExternallyLinkage;
}

static void add_hook(LLVMModuleRef module, const char *list, LLVMValueRef hook)
{
	append_to(module, list, LLVMConstStruct((LLVMValueRef[]){
		number(I32, PRIORITY), hook, LLVMConstNull(PTR)
	}, 3, false));
}

/*
 * Without PIE, arm64's linker gives data the address of a function's PLT entry, which has no device
 * code. So a constructor copies those addresses from the GOT, and @addresses has NULL for them.
 */
static void import_from_got(LLVMModuleRef module, LLVMValueRef table, struct set *addresses)
{
	LLVMTypeRef type = LLVMFunctionType(PTR, (LLVMTypeRef[]){ PTR }, 1, false);
	LLVMValueRef load = LLVMGetInlineAsm(type, cpu->load_from_got, strlen(cpu->load_from_got),
					     "=r,S", strlen("=r,S"), false, false,
					     LLVMInlineAsmDialectATT, false);

	add_hook(module, "llvm.global_ctors", add_helper(module, "wda.bind", 0));
	for (size_t i = 0; i < addresses->count; i++) {
		if (!LLVMIsAFunction(addresses->at[i]) || !is_external(addresses->at[i]))
			continue;
		LLVMBuildStore(builder,
			       LLVMBuildCall2(builder, type, load, &addresses->at[i], 1, ""),
			       build_offset(table, i * sizeof(void *)));
		addresses->at[i] = LLVMConstNull(PTR);
	}
	LLVMBuildRetVoid(builder);
}

static LLVMValueRef make_imports(struct unit *unit, LLVMValueRef record)
{
	struct set addresses = { 0 };
	LLVMValueRef table;

	append(&addresses, address_in(record, offsetof(struct wda_unit, first_slot)));
	for (size_t i = 0; i < unit->imports.count; i++) {
		LLVMValueRef import = unit->imports.at[i];

		/* The optimiser can add calls: it turns printf into puts, for example. */
		append(&addresses, find_global(unit->host, name_of(import)) ?:
				   LLVMAddFunction(unit->host, name_of(import),
						   LLVMGlobalGetValueType(import)));
	}
	table = add_private(unit->host, "wda.imports", LLVMArrayType2(PTR, addresses.count));
	/* In .rodata, a non-PIE program would get PLT addresses, which have no device code. */
	LLVMSetGlobalConstant(table, false);
	if (cpu->load_from_got && !has_flag(unit->host, "PIC Level"))
		import_from_got(unit->host, table, &addresses);
	else
		LLVMSetSection(table, ".data.rel.ro.wda");
	LLVMSetInitializer(table, LLVMConstArray2(PTR, addresses.at, addresses.count));
	return table;
}

static LLVMValueRef make_locate(struct unit *unit)
{
	LLVMValueRef function;

	if (!unit->thread_locals.count)
		return LLVMConstNull(PTR);
	function = add_helper(unit->host, "wda.locate", 1);
	for (size_t i = 0; i < unit->thread_locals.count; i++) {
		LLVMValueRef variable = find_global(unit->host, name_of(unit->thread_locals.at[i]));

		LLVMBuildStore(builder, build_intrinsic("llvm.threadlocal.address", PTR, variable),
			       build_offset(LLVMGetParam(function, 0), i * sizeof(void *)));
	}
	LLVMBuildRetVoid(builder);
	return function;
}

/* The distance to the imports is known at the link, so the image is never written to. */
static LLVMValueRef embed_image(struct unit *unit, LLVMValueRef imports)
{
	const struct buffer *file = &unit->image;
	size_t head = ((const Elf64_Ehdr *)file->data)->e_entry, rest = head + sizeof(int64_t);
	LLVMValueRef before = LLVMConstString(file->data, head, true);
	LLVMValueRef after = LLVMConstString(file->data + rest, file->size - rest, true);
	LLVMTypeRef types[] = { LLVMTypeOf(before), I64, LLVMTypeOf(after) };
	LLVMValueRef image = add_private(unit->host, "wda.image", LLVMStructType(types, 3, true));
	LLVMValueRef distance = LLVMConstSub(LLVMConstPtrToInt(imports, I64),
					     LLVMConstPtrToInt(address_in(image, head), I64));

	LLVMSetInitializer(image,
			   LLVMConstStruct((LLVMValueRef[]){ before, distance, after }, 3, true));
	LLVMSetSection(image, IMAGE_SECTION);
	LLVMSetAlignment(image, 16);
	return image;
}

/* The reference is weak, so that a program with no kernels does not need libwda. */
static void call_from(LLVMModuleRef module, const char *list, const char *name, LLVMValueRef record)
{
	LLVMTypeRef type = procedure_type(1);
	LLVMValueRef callee = LLVMGetNamedFunction(module, name);
	LLVMValueRef hook = add_helper(module, text("%s.hook", name), 0);
	LLVMBasicBlockRef call = LLVMAppendBasicBlock(hook, "");
	LLVMBasicBlockRef end = LLVMAppendBasicBlock(hook, "");

	if (!callee) {
		callee = LLVMAddFunction(module, name, type);
		LLVMSetLinkage(callee, LLVMExternalWeakLinkage);
		/* Or a program that is not position-independent would test its PLT entry. */
		add_attribute(callee, "nonlazybind");
	}
	LLVMBuildCondBr(builder, LLVMBuildIsNotNull(builder, callee, ""), call, end);
	LLVMPositionBuilderAtEnd(builder, call);
	LLVMBuildCall2(builder, type, callee, &record, 1, "");
	LLVMBuildBr(builder, end);
	LLVMPositionBuilderAtEnd(builder, end);
	LLVMBuildRetVoid(builder);
	add_hook(module, list, hook);
}

/* Only assembly can ask for a section that is not loaded. */
static void embed_graph(struct unit *unit)
{
	struct buffer code;
	FILE *out = open_memstream(&code.data, &code.size);

	if (!out)
		die("out of memory");
	fputs(".pushsection " GRAPH_SECTION ", \"\", @progbits\n.ascii \"", out);
	for (const unsigned char *at = (void *)unit->graph.data; *at; at++)
		fprintf(out, isalnum(*at) || *at == '_' ? "%c" : "\\%03o", *at);
	fputs("\"\n.popsection\n", out);
	if (fclose(out))
		die("out of memory");
	LLVMAppendModuleInlineAsm(unit->host, code.data, code.size);
	free(code.data);
}

static void add_unit(struct unit *unit)
{
	LLVMTypeRef types[] = { I32, I32, PTR, PTR, I32, I32, PTR, I64, PTR, PTR };
	LLVMValueRef record = add_private(unit->host, "wda.unit", LLVMStructType(types, 10, false));
	LLVMValueRef functions = make_functions(unit), imports = make_imports(unit, record);
	LLVMValueRef locate = make_locate(unit), null = LLVMConstNull(PTR);

	make_image(unit);
	LLVMSetGlobalConstant(record, false);
	LLVMSetInitializer(record, LLVMConstStruct((LLVMValueRef[]){
		number(I32, sizeof(struct wda_unit)), number(I32, 0), embed_image(unit, imports),
		functions, number(I32, unit->exported.count),
		number(I32, unit->thread_locals.count), locate, number(I64, 0), null, null
	}, 10, false));
	call_from(unit->host, "llvm.global_ctors", "wda_unit_register", record);
	call_from(unit->host, "llvm.global_dtors", "wda_unit_unregister", record);
}

void finish_host(struct unit *unit)
{
	embed_graph(unit);
	if (unit->exported.count)
		add_unit(unit);
}
