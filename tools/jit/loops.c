// SPDX-License-Identifier: MIT
/*
 * Finds the innermost loops that make no call, which is where most time goes. Any set of
 * instructions would give right code, so a loop is simply all from a jump back to its target.
 */
#include "jit.h"

/* Each exit from a loop adds to the time that compiling takes, for each register that it writes. */
#define MAX_LOOP_OPS	200

/* With a longer step, an access is on a new page so often that a check of each is quicker. */
#define MAX_STEP	256

static bool is_small_step_up(const struct wde_insn *insn)
{
	return insn->code == RV_ADDI && insn->rs1 == insn->rd && insn->imm <= MAX_STEP;
}

static void add_to_loop(struct loop *loop, struct op *op)
{
	const struct wde_insn *insn = &op->insn;
	unsigned int reg = insn->rd % WDE_X_DISCARD;

	op->loop = loop;
	if (wde_rv_writes_float(insn)) {
		loop->written |= 1ULL << (DOUBLE_REGISTERS + reg);
	} else if (reg) {
		loop->written |= 1ULL << (X_REGISTERS + reg);
		loop->jumpy |= (u32)!is_small_step_up(insn) << reg;
	}
}

static void try_loop(struct loop *loop, struct op *first, struct op *last)
{
	if (last - first >= MAX_LOOP_OPS)
		return;
	for (const struct op *op = first; op <= last; op++)
		if (op->loop || op->insn.code == RV_JALR || is_call(op))
			return;
	for (struct op *op = first; op <= last; op++)
		add_to_loop(loop, op);
	/* No block is partly in a loop. */
	if (last->next)
		last->next->jumps_in++;
}

/* An inner loop ends first. Of several jumps back to one place, the last is the loop's end. */
void find_loops(struct region *region)
{
	struct op *const end = region->ops + region->count;

	for (struct op *op = region->ops; op < end; op++) {
		struct op *later = op + 1;

		if (!op->taken || op->taken > op)
			continue;
		while (later < end && (later->taken != op->taken || is_call(later)))
			later++;
		if (later == end)
			try_loop(&region->loops[op - region->ops], op->taken, op);
	}
	/* The last may lie beyond a call. */
	for (struct op *op = region->ops; op < end; op++)
		if (op->taken && op->taken <= op)
			try_loop(&region->loops[op - region->ops], op->taken, op);
}
