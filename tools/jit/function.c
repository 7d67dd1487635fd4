// SPDX-License-Identifier: MIT
/*
 * Turns a region into one function of LLVM's, which takes the hart, the credit and the number of
 * an entry. It saves no register, so that going from one region to the next is only a jump.
 */
#include "jit.h"

/* preserve_none, which LLVM's C interface has no name for */
#define CONVENTION	21

LLVMAttributeRef attribute(struct translation *t, const char *name)
{
	return LLVMCreateEnumAttribute(t->context,
				       LLVMGetEnumAttributeKindForName(name, strlen(name)), 0);
}

static LLVMTypeRef region_type(struct translation *t)
{
	return LLVMFunctionType(t->i64, (LLVMTypeRef[]){ t->pointer, t->i64, t->i64 }, 3, false);
}

static LLVMValueRef call_region(struct translation *t, LLVMValueRef function, LLVMValueRef credit,
				LLVMValueRef index)
{
	LLVMValueRef call = LLVMBuildCall2(t->ir, region_type(t), function,
					   (LLVMValueRef[]){ t->hart, credit, index }, 3, "");

	LLVMSetInstructionCallConv(call, CONVENTION);
	LLVMAddCallSiteAttribute(call, LLVMAttributeFunctionIndex, attribute(t, "strictfp"));
	return call;
}

LLVMValueRef tail_call(struct translation *t, LLVMValueRef function, LLVMValueRef credit,
		       LLVMValueRef index)
{
	LLVMValueRef call = call_region(t, function, credit, index);

	LLVMSetTailCallKind(call, LLVMTailCallKindMustTail);
	return call;
}

static void start_function(struct translation *t, const char *name, LLVMTypeRef type)
{
	t->function = LLVMAddFunction(t->module, name, type);
	LLVMAddAttributeAtIndex(t->function, LLVMAttributeFunctionIndex, attribute(t, "nounwind"));
	LLVMAddAttributeAtIndex(t->function, LLVMAttributeFunctionIndex, attribute(t, "strictfp"));
	t->hart = LLVMGetParam(t->function, 0);
	LLVMPositionBuilderAtEnd(t->ir, new_block(t));
}

/* The wde_jit_enter that C calls */
static void build_enter(struct translation *t)
{
	LLVMTypeRef parameters[] = { t->pointer, t->pointer, t->i64 };

	start_function(t, ENTER_NAME, LLVMFunctionType(t->i64, parameters, 3, false));
	LLVMBuildRet(t->ir, call_region(t, LLVMGetParam(t->function, 1),
					load(t, t->i64, HART(t, credit)),
					LLVMGetParam(t->function, 2)));
}

static void build_entries(struct translation *t, struct wde_jit_reply *reply)
{
	LLVMBasicBlockRef never = new_block(t);
	LLVMValueRef choice = LLVMBuildSwitch(t->ir, LLVMGetParam(t->function, 2), never, 0);

	LLVMPositionBuilderAtEnd(t->ir, never);
	LLVMBuildUnreachable(t->ir);
	for (struct op *op = t->region->ops; op < t->region->ops + t->region->count; op++) {
		if (!op->is_entry)
			continue;
		LLVMAddCase(choice, constant(t, reply->nr_entries), way_into(t, op));
		reply->entries[reply->nr_entries++] = op->insn.pc;
	}
}

/* Returns false if it has ended the block. */
static bool translate_op(struct translation *t)
{
	switch (t->op->insn.code) {
	case RV_MOVE_SP:
	case RV_LI ... RV_REMUW:
		translate_integer(t);
		return true;
	case RV_LB ... RV_FSD:
		translate_access(t);
		return true;
	case RV_BEQ ... RV_BGEU:
		translate_branch(t);
		return true;
	case RV_JAL:
	case RV_JALR:
		translate_jump(t);
		return false;
	case RV_FLOAT:
		return translate_float(t) || translate_by_assist(t);
	case RV_ATOMIC:
		return translate_by_assist(t);
	case RV_FENCE:
		LLVMBuildFence(t->ir, LLVMAtomicOrderingAcquireRelease, false, "");
		return true;
	case RV_FULL_FENCE:
		LLVMBuildFence(t->ir, LLVMAtomicOrderingSequentiallyConsistent, false, "");
		return true;
	default:
		exit_here(t, WDE_JIT_UNCOMMON);
		return false;
	}
}

static void translate_block(struct translation *t, struct op *first)
{
	t->block = (struct block){ 0 };
	LLVMPositionBuilderAtEnd(t->ir, first->block);
	for (t->op = first; translate_op(t); t->op = t->op->next) {
		t->block.count++;
		if (!t->op->next || t->op->next->jumps_in) {
			go_to(t, t->op->insn.pc + t->op->insn.length);
			return;
		}
	}
}

/* Only now is it known which registers the loops read. */
static void build_ways_in(struct translation *t)
{
	for (struct op *op = t->region->ops; op < t->region->ops + t->region->count; op++) {
		if (!op->way_in)
			continue;
		t->op = op;
		LLVMPositionBuilderAtEnd(t->ir, op->way_in);
		load_loop_registers(t);
		reset_streams(t);
		LLVMBuildBr(t->ir, op->block);
	}
}

/* Also fills in the reply's entries. */
LLVMModuleRef translate_region(LLVMContextRef context, const struct host *host,
			       struct region *region, struct wde_jit_reply *reply)
{
	struct translation translation = {
		.region = region,
		.host = host,
		.context = context,
		.module = LLVMModuleCreateWithNameInContext(MODULE_NAME, context),
		.ir = LLVMCreateBuilderInContext(context),
		.i32 = LLVMInt32TypeInContext(context),
		.i64 = LLVMInt64TypeInContext(context),
		.f32 = LLVMFloatTypeInContext(context),
		.f64 = LLVMDoubleTypeInContext(context),
		.pointer = LLVMPointerTypeInContext(context, 0),
	}, *t = &translation;

	build_enter(t);
	start_function(t, FUNCTION_NAME, region_type(t));
	LLVMSetFunctionCallConv(t->function, CONVENTION);
	t->credit = new_slot(t, t->i64);
	t->next_pc = new_slot(t, t->i64);
	t->outcome = new_slot(t, t->i64);
	for (int i = 0; i < MAX_STREAMS; i++)
		t->streams[i] = (struct stream){ new_slot(t, t->i64), new_slot(t, t->i64) };
	LLVMBuildStore(t->ir, LLVMGetParam(t->function, 1), t->credit);
	build_entries(t, reply);
	build_dispatch(t);
	while (t->nr_pending)
		translate_block(t, t->pending[--t->nr_pending]);
	build_ways_in(t);
	LLVMDisposeBuilder(t->ir);
	return t->module;
}
