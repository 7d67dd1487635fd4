// SPDX-License-Identifier: MIT
/*
 * Makes the image's head, and replaces each use of a host address by a load from the import table.
 */
#include "split.h"

/* Tells the optimiser that any entry of the table can be loaded early. */
#define READABLE	(1ULL << 32)

struct importer {
	struct unit *unit;
	LLVMValueRef table;	/* in the present function, once it is needed */
	LLVMValueRef before;
};

static void make_head(struct unit *unit)
{
	size_t count = unit->exported.count;
	LLVMTypeRef members[] = { I64, LLVMArrayType2(I32, count) };
	LLVMValueRef head =
		LLVMAddGlobal(unit->device, LLVMStructType(members, 2, false), "wda.head");
	LLVMValueRef *offsets = zeroed(count, sizeof(void *));

	for (size_t i = 0; i < count; i++) {
		LLVMValueRef entry = LLVMConstPtrToInt(entry_point_of(unit->exported.at[i]), I64);

		offsets[i] = LLVMConstTrunc(LLVMConstSub(entry, LLVMConstPtrToInt(head, I64)), I32);
	}
	LLVMSetInitializer(head, LLVMConstStruct((LLVMValueRef[]){
		number(I64, 0), LLVMConstArray2(I32, offsets, count)
	}, 2, false));
	/* The host's linker fills the first member in. */
	LLVMSetExternallyInitialized(head, true);
	LLVMSetGlobalConstant(head, true);
	LLVMSetVisibility(head, LLVMHiddenVisibility);
	LLVMSetSection(head, ".rodata.head");
	unit->head = head;
	free(offsets);
}

static void annotate(LLVMValueRef instruction, const char *kind, LLVMValueRef operand)
{
	LLVMContextRef context = LLVMGetGlobalContext();
	LLVMMetadataRef metadata = operand ? LLVMValueAsMetadata(operand) : NULL;

	LLVMSetMetadata(instruction, LLVMGetMDKindID(kind, strlen(kind)),
			LLVMMetadataAsValue(context,
					    LLVMMDNodeInContext2(context, &metadata, !!operand)));
}

/* With no alignment to prove, the optimiser is free to take it out of a loop. */
static LLVMValueRef load_invariant(LLVMTypeRef type, LLVMValueRef address)
{
	LLVMValueRef value = load_value(type, address);

	annotate(value, "invariant.load", NULL);
	return value;
}

static LLVMValueRef load_import(struct importer *importer, size_t index)
{
	LLVMValueRef head = importer->unit->head, address;

	if (!importer->table) {
		build_at_start(function_of(importer->before));
		address = LLVMBuildAdd(builder, LLVMConstPtrToInt(head, I64),
				       load_invariant(I64, head), "");
		importer->table = LLVMBuildIntToPtr(builder, address, PTR, "");
		annotate(importer->table, "dereferenceable", number(I64, READABLE));
		build_before(importer->before);
	}
	return load_invariant(PTR, build_offset(importer->table, index * sizeof(void *)));
}

static LLVMValueRef find_thread_local(struct importer *importer, LLVMValueRef variable)
{
	size_t index = set_add(&importer->unit->thread_locals, variable);
	LLVMValueRef slot = load_invariant(I64, load_import(importer, 0)), call;

	slot = LLVMBuildAdd(builder, slot, number(I64, index), "");
	call = build_service(offsetof(struct wda_services, thread_local_address), PTR, &slot, 1);
	add_attribute(call, "memory");
	add_attribute(call, "nounwind");
	add_attribute(call, "willreturn");
	return call;
}

/* The only variables that the device has are the head and strings of the optimiser's making. */
static bool is_import(LLVMValueRef value)
{
	return LLVMIsAFunction(value) || (LLVMIsAGlobalVariable(value) && LLVMIsDeclaration(value));
}

static bool has_import(LLVMValueRef value)
{
	if (!LLVMIsAConstant(value) || LLVMIsAGlobalValue(value))
		return is_import(value);
	for (int i = 0; i < LLVMGetNumOperands(value); i++)
		if (has_import(LLVMGetOperand(value, i)))
			return true;
	return false;
}

static LLVMValueRef compute(LLVMValueRef constant, LLVMValueRef *parts, unsigned int count)
{
	LLVMTypeRef type = LLVMTypeOf(constant);
	LLVMValueRef value = LLVMGetPoison(type);

	if (!LLVMIsAConstantExpr(constant)) {
		for (unsigned int i = 0; i < count; i++)
			value = LLVMIsAConstantVector(constant) ?
					LLVMBuildInsertElement(builder, value, parts[i],
							       number(I32, i), "") :
					LLVMBuildInsertValue(builder, value, parts[i], i, "");
		return value;
	}
	switch (LLVMGetConstOpcode(constant)) {
	case LLVMGetElementPtr:
		return LLVMBuildGEP2(builder, LLVMGetGEPSourceElementType(constant), parts[0],
				     parts + 1, count - 1, "");
	case LLVMExtractElement:
		return LLVMBuildExtractElement(builder, parts[0], parts[1], "");
	case LLVMInsertElement:
		return LLVMBuildInsertElement(builder, parts[0], parts[1], parts[2], "");
	case LLVMShuffleVector:
		die("cannot offload a constant that shuffles addresses");
	default:
		return count == 1 ? LLVMBuildCast(builder, LLVMGetConstOpcode(constant), parts[0],
						  type, "") :
				    LLVMBuildBinOp(builder, LLVMGetConstOpcode(constant), parts[0],
						   parts[1], "");
	}
}

/* Builds the instructions that give the value, if it has an import in it. */
static LLVMValueRef import(struct importer *importer, LLVMValueRef value)
{
	LLVMValueRef *parts;
	unsigned int count;

	if (!has_import(value))
		return value;
	if (LLVMIsAGlobalVariable(value) && LLVMIsThreadLocal(value))
		return find_thread_local(importer, value);
	if (is_import(value))
		return load_import(importer,
				   FIRST_IMPORT + set_add(&importer->unit->imports, value));
	count = LLVMGetNumOperands(value);
	parts = zeroed(count, sizeof(void *));
	for (unsigned int i = 0; i < count; i++)
		parts[i] = import(importer, LLVMGetOperand(value, i));
	value = compute(value, parts, count);
	free(parts);
	return value;
}

static void import_operand(struct importer *importer, LLVMValueRef instruction, unsigned int index)
{
	importer->before = instruction;
	if (LLVMIsAPHINode(instruction)) {
		LLVMBasicBlockRef from = LLVMGetIncomingBlock(instruction, index);

		/* A block that comes twice must bring the same value. */
		for (unsigned int i = 0; i < index; i++) {
			if (LLVMGetIncomingBlock(instruction, i) == from) {
				LLVMSetOperand(instruction, index, LLVMGetOperand(instruction, i));
				return;
			}
		}
		importer->before = LLVMGetBasicBlockTerminator(from);
	}
	build_before(importer->before);
	LLVMSetOperand(instruction, index, import(importer, LLVMGetOperand(instruction, index)));
}

void rewrite_imports(struct unit *unit)
{
	LLVMValueRef *functions = functions_of(unit->device);

	make_head(unit);
	for (; *functions; functions++) {
		struct importer importer = { unit };

		for (LLVMValueRef *at = instructions_of(*functions); *at; at++) {
			/* By now, a call by name is of the device's own code. */
			int count = LLVMGetNumOperands(*at) - !!callee_of(*at);

			for (int operand = 0; operand < count; operand++)
				if (has_import(LLVMGetOperand(*at, operand)))
					import_operand(&importer, *at, operand);
		}
	}
}
