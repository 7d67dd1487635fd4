// SPDX-License-Identifier: MIT
/* Branches and jumps. Each loop has a step back or a computed jump, and those check the credit. */
#include "jit.h"

static LLVMBasicBlockRef block_of(struct translation *t, struct op *op)
{
	if (!op->block) {
		op->block = new_block(t);
		t->pending[t->nr_pending++] = op;
	}
	return op->block;
}

/* Where to go for @op, when the hart has all of the registers. */
LLVMBasicBlockRef way_into(struct translation *t, struct op *op)
{
	LLVMBasicBlockRef block = block_of(t, op);

	if (op->loop && !op->way_in)
		op->way_in = new_block(t);
	return op->way_in ?: block;
}

static LLVMValueRef add_credit(struct translation *t, LLVMValueRef amount)
{
	LLVMValueRef credit = binary(t, LLVMAdd, load(t, t->i64, t->credit), amount);

	LLVMBuildStore(t->ir, credit, t->credit);
	return credit;
}

/* Counts the block's instructions, and returns whether any credit is left. */
static LLVMValueRef end_block(struct translation *t, LLVMValueRef next_pc)
{
	LLVMBuildStore(t->ir, next_pc, t->next_pc);
	return compare(t, LLVMIntSGT, add_credit(t, constant(t, -(u64)t->block.count)),
		       constant(t, 0));
}

/* The block's count includes the present instruction. */
void go_to(struct translation *t, u64 pc)
{
	LLVMValueRef has_credit = end_block(t, constant(t, pc));
	struct op *op = find_op(t->region, pc);
	LLVMBasicBlockRef block, stop;

	if (!op || !op->jumps_in) {
		store_loop_registers(t);
		LLVMBuildBr(t->ir, t->dispatch);
		return;
	}
	if (op->loop != t->op->loop)
		store_loop_registers(t);
	block = op->loop == t->op->loop ? block_of(t, op) : way_into(t, op);
	if (op > t->op) {
		LLVMBuildBr(t->ir, block);
		return;
	}
	stop = new_block(t);
	branch_likely(t, has_credit, block, stop);
	LLVMPositionBuilderAtEnd(t->ir, stop);
	leave(t, WDE_JIT_JUMPED, 0);
}

/* Leaves t->op at the last instruction that the branch skips. */
static void translate_skips(struct translation *t, LLVMValueRef taken)
{
	unsigned int skips = t->op->skips;

	add_credit(t, binary(t, LLVMMul, resize(t, taken, 64, false), constant(t, skips)));
	t->block.skipped = taken;
	for (unsigned int i = 0; i < skips; i++) {
		t->op = t->op->next;
		t->block.count++;
		translate_integer(t);
	}
	t->block.skipped = NULL;
}

void translate_branch(struct translation *t)
{
	static const LLVMIntPredicate predicates[] = {
		[RV_BEQ] = LLVMIntEQ, [RV_BNE] = LLVMIntNE, [RV_BLT] = LLVMIntSLT,
		[RV_BGE] = LLVMIntSGE, [RV_BLTU] = LLVMIntULT, [RV_BGEU] = LLVMIntUGE,
	};
	const struct wde_insn *insn = &t->op->insn;
	LLVMValueRef taken = compare(t, predicates[insn->code], read_x(t, insn->rs1),
				     read_x(t, insn->rs2));
	LLVMBasicBlockRef away, rest;

	if (t->op->skips) {
		translate_skips(t, taken);
		return;
	}
	away = new_block(t);
	rest = new_block(t);
	LLVMBuildCondBr(t->ir, taken, away, rest);
	LLVMPositionBuilderAtEnd(t->ir, away);
	t->block.count++;
	go_to(t, insn->imm);
	t->block.count--;
	note_exit(t, away);
	LLVMPositionBuilderAtEnd(t->ir, rest);
}

static bool is_likely_target(const struct op *jump, const struct op *op)
{
	for (unsigned int i = 0; i < jump->nr_returns; i++)
		if (jump->returns[i] == op)
			return true;
	return op == jump->taken || (is_switch(jump) && op->source.flags & WDE_JIT_CASE);
}

static void go_to_computed(struct translation *t, LLVMValueRef target)
{
	LLVMBasicBlockRef guess = new_block(t);
	LLVMValueRef choice;

	branch_likely(t, end_block(t, target), guess, t->dispatch);
	LLVMPositionBuilderAtEnd(t->ir, guess);
	choice = LLVMBuildSwitch(t->ir, target, t->dispatch, 0);
	for (struct op *op = t->region->ops; op < t->region->ops + t->region->count; op++)
		if (is_likely_target(t->op, op))
			LLVMAddCase(choice, constant(t, op->insn.pc), way_into(t, op));
}

void translate_jump(struct translation *t)
{
	const struct wde_insn *insn = &t->op->insn;
	LLVMValueRef target = constant(t, insn->imm);

	/* write_x() would check it, and the interpreter does not. */
	if (insn->rd == RV_SP) {
		exit_here(t, WDE_JIT_UNCOMMON);
		return;
	}
	if (insn->code == RV_JALR)
		target = binary(t, LLVMAnd, binary(t, LLVMAdd, read_x(t, insn->rs1), target),
				constant(t, ~1ULL));
	write_x(t, insn->rd, constant(t, insn->pc + insn->length));
	t->block.count++;
	if (LLVMIsAConstantInt(target))
		go_to(t, LLVMConstIntGetZExtValue(target));
	else
		go_to_computed(t, target);
}
