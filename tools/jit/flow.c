// SPDX-License-Identifier: MIT
/* Finds how control flows through a region: its blocks, its entries, and where returns go. */
#include "jit.h"

#define MAX_SKIPS	3

static int by_address(const void *a, const void *b)
{
	u64 first = ((const struct op *)a)->insn.pc, second = ((const struct op *)b)->insn.pc;

	return (first > second) - (first < second);
}

struct op *find_op(struct region *region, u64 pc)
{
	const struct op key = { .insn.pc = pc };

	return bsearch(&key, region->ops, region->count, sizeof(key), by_address);
}

static bool is_return(const struct op *op)
{
	return op->insn.code == RV_JALR && !is_call(op) && !op->source.target &&
	       op->insn.rs1 == RV_RA;
}

static bool goes_on(const struct op *op)
{
	return !wde_rv_ends_trace(op->insn.code);
}

/* Marks all that @op leads to within its function with the region's present number of visits. */
static void visit(struct region *region, struct op *op)
{
	struct op *stack[2 * WDE_JIT_MAX_INSNS + 1] = { op };
	unsigned int depth = 1;

	while (depth) {
		op = stack[--depth];
		if (!op || op->visit == region->visits)
			continue;
		op->visit = region->visits;
		if (goes_on(op) || is_call(op))
			stack[depth++] = op->next;
		if (!is_call(op))
			stack[depth++] = op->taken;
	}
}

static void link_returns(struct region *region, struct op *call)
{
	region->visits++;
	visit(region, call->taken);
	for (struct op *op = region->ops; op < region->ops + region->count; op++)
		if (op->visit == region->visits && is_return(op) && op->nr_returns < MAX_RETURNS)
			op->returns[op->nr_returns++] = call->next;
}

static void start_block(struct op *op, bool may_be_entry)
{
	if (!op)
		return;
	op->jumps_in++;
	op->is_entry |= may_be_entry && !(op->source.flags & WDE_JIT_NO_ENTRY);
}

static void link_op(struct region *region, struct op *op)
{
	op->next = find_op(region, op->insn.pc + op->insn.length);
	if (op->insn.code == RV_JAL || wde_rv_is_branch(op->insn.code))
		op->taken = find_op(region, op->insn.imm);
	else if (op->insn.code == RV_JALR && op->source.target)
		op->taken = find_op(region, op->source.target);

	start_block(op->taken, op->taken && (is_call(op) || op->taken <= op));
	if (is_call(op))
		start_block(op->next, true);
	/* Instructions overlap here, so two may go on to the same one. */
	else if (op->next != op + 1)
		start_block(op->next, false);
	if (op->source.flags & (WDE_JIT_ENTRY | WDE_JIT_CASE))
		start_block(op, true);
}

/* The thread will soon be at the start of a loop. An entry in its middle would make it slower. */
static void choose_first_entry(struct region *region, struct op *first)
{
	bool has_entry = false;

	region->visits++;
	if (goes_on(first) || is_call(first))
		visit(region, first->next);
	if (!is_call(first))
		visit(region, first->taken);
	for (unsigned int i = 0; i < region->count; i++)
		has_entry |= region->ops[i].is_entry;
	if (!has_entry || first->visit != region->visits) {
		first->jumps_in++;
		first->is_entry = true;
	}
}

static bool is_cheap_and_safe(const struct op *op)
{
	return op->insn.code >= RV_LI && op->insn.code <= RV_SRAW && op->insn.rd != RV_SP;
}

/* RV64GC has no conditional move, so it has branches here that the host would often mispredict. */
static void find_skips(struct op *branch)
{
	unsigned int count = 0;
	struct op *op = branch->next;

	for (; op && !op->jumps_in && is_cheap_and_safe(op) && count < MAX_SKIPS; op = op->next)
		count++;
	if (count && op && op == branch->taken) {
		branch->skips = count;
		op->jumps_in--;
	}
}

/* The request has one instruction at least, and no two at one address. */
void read_region(struct region *region, const struct wde_jit_request *request)
{
	struct op *const end = region->ops + request->count;

	*region = (struct region){
		.options = request->options, .id = request->id, .count = request->count,
	};
	for (unsigned int i = 0; i < region->count; i++) {
		region->ops[i].source = request->insns[i];
		wde_rv_decode(&region->ops[i].insn, request->insns[i].word, request->insns[i].pc);
	}
	qsort(region->ops, region->count, sizeof(region->ops[0]), by_address);
	for (struct op *op = region->ops; op < end; op++)
		link_op(region, op);
	choose_first_entry(region, find_op(region, request->insns[0].pc));
	find_loops(region);
	for (struct op *op = region->ops; op < end; op++) {
		if (is_call(op) && op->next)
			link_returns(region, op);
		if (wde_rv_is_branch(op->insn.code))
			find_skips(op);
	}
}
