// SPDX-License-Identifier: GPL-2.0-or-later OR MIT
/*
 * Chooses the instructions of a region, by following jumps and calls from its first. Code that the
 * interpreter has decoded has run, so it comes first. Compiling is slow, so little else is added.
 */
#include "private.h"

#define MAX_GUESSED	160		/* instructions that are not known to have run */
#define MAX_DEBT	16384		/* of credit, after which it takes only the cheap ways */
#define MAX_PENDING	256
#define SEEN_SLOTS	(2 * WDE_JIT_MAX_INSNS)
#define SWITCH_REACH	(16 * 1024ULL)	/* from a computed jump to its cases */

struct pending {
	unsigned int head;
	unsigned int tail;
	u64 pcs[MAX_PENDING];
};

struct search {
	struct wde_hart *hart;
	struct wde_jit_request *request;
	struct pending ran;
	struct pending guessed;
	bool has_switch;
	u16 seen[SEEN_SLOTS];	/* the number of an instruction, plus 1 */
};

static u16 *wde_discover_slot(struct search *search, u64 pc)
{
	u32 slot = pc / 2 % SEEN_SLOTS;

	while (search->seen[slot] && search->request->insns[search->seen[slot] - 1].pc != pc)
		slot = (slot + 1) % SEEN_SLOTS;
	return &search->seen[slot];
}

static void wde_discover_later(struct search *search, u64 pc)
{
	struct pending *list = wde_rv_find_trace(search->hart, pc) ? &search->ran :
								     &search->guessed;

	if (list->tail - list->head < MAX_PENDING && !*wde_discover_slot(search, pc))
		list->pcs[list->tail++ % MAX_PENDING] = pc;
}

/* Where the interpreter last went from the jump at @pc, or 0. */
static u64 wde_discover_last_target(struct wde_hart *hart, u64 pc)
{
	if (hart->credit < -MAX_DEBT)
		return 0;
	wde_rv_charge(hart, hart->nr_insns / 4);
	for (const struct wde_insn *insn = hart->insns; insn < hart->insns + hart->nr_insns; insn++)
		if (insn->pc == pc && insn->code == RV_JALR && insn->next)
			return insn->next->pc;
	return 0;
}

/* A switch's table is not known. But each case that has run has a trace, near the jump. */
static void wde_discover_cases(struct search *search, u64 pc)
{
	const struct wde_hart *hart = search->hart;

	search->has_switch = true;
	for (const struct wde_insn *insn = hart->insns; insn < hart->insns + hart->nr_insns; insn++)
		if (insn->is_case && insn->pc - pc + SWITCH_REACH < 2 * SWITCH_REACH)
			wde_discover_later(search, insn->pc);
}

/* Returns the likely target of a jalr, or 0. */
static u64 wde_discover_jalr(struct search *search, const struct wde_insn *jump,
			     const struct wde_insn *before)
{
	if (before->code == RV_LI && before->rd == jump->rs1)
		return (before->imm + jump->imm) & ~1ULL;
	if (jump->rd != WDE_X_DISCARD)
		return wde_discover_last_target(search->hart, jump->pc);
	if (jump->rs1 != RV_RA && !search->has_switch)
		wde_discover_cases(search, jump->pc);
	return 0;
}

static u32 wde_discover_flags(struct wde_hart *hart, u64 pc)
{
	const struct wde_insn *trace = wde_rv_find_trace(hart, pc);
	bool is_taken = hart->credit >= -MAX_DEBT && wde_jit_usable_entry(hart, pc);

	return (is_taken ? WDE_JIT_NO_ENTRY : 0) | (trace && trace->is_case ? WDE_JIT_CASE : 0);
}

/* Adds instructions from @pc on, up to one that never goes on to the next. */
static void wde_discover_run(struct search *search, u64 pc, u32 limit)
{
	struct wde_jit_request *request = search->request;
	struct wde_insn insn = { 0 }, before;
	u32 word;

	while (request->count < limit && !*wde_discover_slot(search, pc) &&
	       wde_jit_fetch(search->hart, pc, &word)) {
		struct wde_jit_insn *added = &request->insns[request->count];

		*wde_discover_slot(search, pc) = request->count + 1;
		request->count++;
		*added = (struct wde_jit_insn){
			.pc = pc, .word = word, .flags = wde_discover_flags(search->hart, pc),
		};
		before = insn;
		wde_rv_decode(&insn, word, pc);
		pc += insn.length;

		if (insn.code == RV_JALR)
			added->target = wde_discover_jalr(search, &insn, &before);
		if (added->target)
			wde_discover_later(search, added->target);
		if (insn.code == RV_JAL || wde_rv_is_branch(insn.code))
			wde_discover_later(search, insn.imm);
		if ((insn.code == RV_JAL || insn.code == RV_JALR) && insn.rd != WDE_X_DISCARD)
			wde_discover_later(search, pc);
		if (wde_rv_ends_trace(insn.code))
			return;
	}
}

/* Fills in the request's instructions. There are none if the one at @pc cannot be fetched. */
void wde_jit_discover(struct wde_hart *hart, struct wde_jit_request *request, u64 pc)
{
	bool eager = READ_ONCE(wde_jit_of(hart)->policy) == WDE_JIT_EAGER;
	struct search search = { .hart = hart, .request = request };
	u32 guesses = eager ? WDE_JIT_MAX_INSNS : MAX_GUESSED;

	request->count = 0;
	wde_discover_run(&search, pc, WDE_JIT_MAX_INSNS);
	for (;;) {
		u32 count = request->count;

		if (search.ran.head != search.ran.tail) {
			wde_discover_run(&search, search.ran.pcs[search.ran.head++ % MAX_PENDING],
					 WDE_JIT_MAX_INSNS);
		} else if (search.guessed.head != search.guessed.tail) {
			wde_discover_run(&search,
					 search.guessed.pcs[search.guessed.head++ % MAX_PENDING],
					 min_t(u32, count + guesses, WDE_JIT_MAX_INSNS));
			guesses -= request->count - count;
		} else {
			break;
		}
	}
	wde_rv_charge(hart, (long)request->count * RV_COST_DECODE);
}
