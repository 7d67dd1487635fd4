// SPDX-License-Identifier: MIT
/* The ways out of a region: back to the engine, through a call of the engine, or to another. */
#include "../../engine/rv/float.h"
#include "../../engine/rv/softfloat.h"
#include "jit.h"

#define LIKELY_WEIGHT	2000

static void set_metadata(struct translation *t, LLVMValueRef instruction, const char *kind,
			 LLVMMetadataRef *parts, size_t count)
{
	LLVMSetMetadata(instruction, LLVMGetMDKindIDInContext(t->context, kind, strlen(kind)),
			LLVMMetadataAsValue(t->context,
					    LLVMMDNodeInContext2(t->context, parts, count)));
}

void tag(struct translation *t, LLVMValueRef instruction, const char *kind)
{
	set_metadata(t, instruction, kind, NULL, 0);
}

/* For what stays the same until compiled code returns */
LLVMValueRef load_unchanging(struct translation *t, LLVMTypeRef type, LLVMValueRef pointer)
{
	LLVMValueRef value = load(t, type, pointer);

	tag(t, value, "invariant.load");
	return value;
}

void branch_likely(struct translation *t, LLVMValueRef condition, LLVMBasicBlockRef likely,
		   LLVMBasicBlockRef unlikely)
{
	static const char name[] = "branch_weights";
	LLVMMetadataRef weights[] = {
		LLVMMDStringInContext2(t->context, name, strlen(name)),
		LLVMValueAsMetadata(LLVMConstInt(t->i32, LIKELY_WEIGHT, false)),
		LLVMValueAsMetadata(LLVMConstInt(t->i32, 1, false)),
	};

	set_metadata(t, LLVMBuildCondBr(t->ir, condition, likely, unlikely), "prof", weights,
		     ARRAY_SIZE(weights));
}

/* Each way out of the middle of a block must be noted, once its code is there. */
void note_exit(struct translation *t, LLVMBasicBlockRef exit)
{
	t->block.exits[t->block.nr_exits++ % RECENT_EXITS] = exit;
}

/* Ends the builder's block. t->next_pc has been set. */
void leave(struct translation *t, enum wde_jit_reason reason, unsigned int uncounted)
{
	struct loop *loop = t->op ? t->op->loop : NULL;
	union wde_jit_exit exit = { .reason = reason, .uncounted = uncounted, .id = t->region->id };

	LLVMBuildStore(t->ir, constant(t, exit.bits), t->outcome);
	if (loop && loop->leave) {
		LLVMBuildBr(t->ir, loop->leave);
		return;
	}
	if (loop) {
		loop->leave = new_block(t);
		LLVMBuildBr(t->ir, loop->leave);
		LLVMPositionBuilderAtEnd(t->ir, loop->leave);
		store_loop_registers(t);
	}
	LLVMBuildBr(t->ir, t->leave);
}

/* Leaves the present instruction to the interpreter. */
void exit_here(struct translation *t, enum wde_jit_reason reason)
{
	LLVMBuildStore(t->ir, constant(t, t->op->insn.pc), t->next_pc);
	leave(t, reason, t->block.count);
}

static void exit_to(struct translation *t, LLVMValueRef unless, enum wde_jit_reason reason, u64 pc,
		    unsigned int uncounted)
{
	LLVMBasicBlockRef rest = new_block(t), exit = new_block(t);

	branch_likely(t, unless, rest, exit);
	LLVMPositionBuilderAtEnd(t->ir, exit);
	LLVMBuildStore(t->ir, constant(t, pc), t->next_pc);
	leave(t, reason, uncounted);
	note_exit(t, exit);
	LLVMPositionBuilderAtEnd(t->ir, rest);
}

/* The present instruction must have had no effect yet, but for flags that it raises in any case. */
void exit_unless(struct translation *t, LLVMValueRef condition, enum wde_jit_reason reason)
{
	exit_to(t, condition, reason, t->op->insn.pc, t->block.count);
}

/* Has the engine run the present instruction. Returns false if it has ended the block. */
bool translate_by_assist(struct translation *t)
{
	const struct wde_insn *insn = &t->op->insn;
	LLVMTypeRef i8 = LLVMInt8TypeInContext(t->context), parameters[] = { t->pointer, t->i32 };
	LLVMValueRef arguments[] = { t->hart, LLVMConstInt(t->i32, insn->imm, false) }, done;

	if (insn->rd == RV_SP && !wde_rv_writes_float(insn)) {
		exit_here(t, WDE_JIT_UNCOMMON);
		return false;
	}
	store_loop_registers(t);
	LLVMBuildStore(t->ir, load(t, t->i64, t->credit), HART(t, credit));
	done = LLVMBuildCall2(t->ir, LLVMFunctionType(i8, parameters, 2, false),
			      load(t, t->pointer, HART(t, jit.assist)), arguments, 2, "");
	LLVMAddCallSiteAttribute(done, LLVMAttributeFunctionIndex, attribute(t, "strictfp"));
	LLVMBuildStore(t->ir, load(t, t->i64, HART(t, credit)), t->credit);
	exit_unless(t, resize(t, done, 1, false), WDE_JIT_UNCOMMON);
	reload_result(t);

	/* See wde_fpu_can_round(). */
	if ((insn->imm & 0x7f) == RV_MAJOR_SYSTEM)
		exit_to(t, compare(t, LLVMIntULT, load(t, t->i32, HART(t, fcsr)),
				   LLVMConstInt(t->i32, WDE_FP_NEAREST_AWAY << RV_FRM_SHIFT, 0)),
			WDE_JIT_JUMPED, insn->pc + insn->length, t->block.count + 1);
	return true;
}

static LLVMValueRef target_for(struct translation *t, LLVMValueRef pc)
{
	LLVMValueRef slot = binary(t, LLVMAnd, binary(t, LLVMLShr, pc, constant(t, 2)),
				   constant(t, WDE_JIT_TARGETS - 1));

	return advance(t, HART(t, jit.targets),
		       binary(t, LLVMMul, slot, constant(t, sizeof(struct wde_jit_target))));
}

/* Builds t->dispatch and t->leave. */
void build_dispatch(struct translation *t)
{
	LLVMBasicBlockRef look = new_block(t), found = new_block(t), stop = new_block(t);
	LLVMValueRef pc, credit, target, key, function, index;

	t->dispatch = new_block(t);
	t->leave = new_block(t);

	LLVMPositionBuilderAtEnd(t->ir, t->dispatch);
	pc = load(t, t->i64, t->next_pc);
	credit = load(t, t->i64, t->credit);
	branch_likely(t, compare(t, LLVMIntSGT, credit, constant(t, 0)), look, stop);

	LLVMPositionBuilderAtEnd(t->ir, look);
	target = target_for(t, pc);
	key = load(t, t->i64, MEMBER(t, target, struct wde_jit_target, key));
	branch_likely(t, compare(t, LLVMIntEQ, key, binary(t, LLVMAdd, pc, constant(t, 1))), found,
		      stop);

	LLVMPositionBuilderAtEnd(t->ir, found);
	function = load(t, t->pointer, MEMBER(t, target, struct wde_jit_target, function));
	index = load(t, t->i64, MEMBER(t, target, struct wde_jit_target, index));
	LLVMBuildRet(t->ir, tail_call(t, function, credit, index));

	LLVMPositionBuilderAtEnd(t->ir, stop);
	leave(t, WDE_JIT_JUMPED, 0);

	LLVMPositionBuilderAtEnd(t->ir, t->leave);
	LLVMBuildStore(t->ir, load(t, t->i64, t->next_pc), HART(t, pc));
	LLVMBuildStore(t->ir, load(t, t->i64, t->credit), HART(t, credit));
	LLVMBuildRet(t->ir, load(t, t->i64, t->outcome));
}
