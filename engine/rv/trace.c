// SPDX-License-Identifier: GPL-2.0-or-later OR MIT
/* The worker's cache of decoded code. When it is full, it starts again empty. */
#include "rv.h"

#define TRACE_LENGTH	48
/* Each instruction may bring a check of sp, and a jump may follow the last. */
#define TRACE_ROOM	(2 * TRACE_LENGTH + 1)

/* A half at a time, since the next page need not exist unless the instruction runs into it. */
static bool wde_trace_fetch(struct wde_hart *hart, u64 pc, u32 *word)
{
	u16 halves[2] = { 0 };

	for (int i = 0; i < 2; i++) {
		const u8 *host = wde_rv_page(hart, pc + 2 * i, false);

		if (!host)
			return false;
		halves[i] = READ_ONCE(*(const u16 *)host);
		if (wde_rv_is_compressed(halves[0]))
			break;
	}
	*word = halves[0] | (u32)halves[1] << 16;
	return true;
}

static struct wde_insn *wde_trace_append(struct wde_hart *hart, u64 pc, unsigned int count)
{
	struct wde_insn *insn = &hart->insns[hart->nr_insns++];

	insn->pc = pc;
	insn->count = count;
	insn->length = 0;
	insn->first = false;
	insn->is_case = false;
	insn->next = NULL;
	return insn;
}

/* Only the first instruction, which has been fetched, may lie partly on another page. */
static void wde_trace_decode(struct wde_hart *hart, u64 pc, u32 word)
{
	u64 last_safe = (pc | ~WDE_PAGE_MASK) - 3;
	unsigned int count = 0;
	struct wde_insn *insn;

	do {
		insn = wde_trace_append(hart, pc, ++count);
		wde_rv_decode(insn, word, pc);
		wde_rv_charge(hart, RV_COST_DECODE);
		if (wde_rv_ends_trace(insn->code))
			return;
		pc += insn->length;

		if (insn->rd == RV_SP && insn->code != RV_MOVE_SP && !wde_rv_writes_float(insn)) {
			wde_trace_append(hart, pc, count)->code = RV_CHECK_SP;
		} else if (count > 1 && wde_rv_fuse(insn - 1, insn)) {
			insn[-1].count = count;
			hart->nr_insns--;
		}
	} while (count < TRACE_LENGTH && pc <= last_safe && wde_trace_fetch(hart, pc, &word));

	insn = wde_trace_append(hart, pc, count);
	insn->code = RV_JAL;
	insn->rd = WDE_X_DISCARD;
	insn->imm = pc;
}

static u16 *wde_trace_index(struct wde_hart *hart, u64 pc)
{
	return &hart->traces[((pc >> 2) ^ (pc >> 12)) % WDE_HART_TRACES];
}

/* The trace that begins at @pc, if there is one already. */
struct wde_insn *wde_rv_find_trace(struct wde_hart *hart, u64 pc)
{
	u16 index = *wde_trace_index(hart, pc);
	struct wde_insn *trace = &hart->insns[index];

	/* Dropping the code leaves the indices behind. */
	return index < hart->nr_insns && trace->first && trace->pc == pc ? trace : NULL;
}

/* The trace at hart->pc, or NULL at a miss. @from, if any, is the jump that led there. */
struct wde_insn *wde_rv_trace(struct wde_hart *hart, struct wde_insn *from)
{
	struct wde_insn *trace = wde_rv_find_trace(hart, hart->pc);
	u32 word;

	if (!trace) {
		if (!wde_trace_fetch(hart, hart->pc, &word))
			return NULL;
		if (hart->nr_insns > WDE_HART_INSNS - TRACE_ROOM) {
			hart->nr_insns = 0;
			from = NULL;
		}
		*wde_trace_index(hart, hart->pc) = hart->nr_insns;
		trace = &hart->insns[hart->nr_insns];
		wde_trace_decode(hart, hart->pc, word);
		trace->first = true;
	}
	if (from) {
		from->next = trace;
		trace->is_case |= from->code == RV_JALR && from->rd == WDE_X_DISCARD &&
				  from->rs1 != RV_RA;
	}
	return trace;
}

/* Makes each jump look for its target again, since that may have been compiled. */
void wde_rv_unlink_traces(struct wde_hart *hart)
{
	for (unsigned int i = 0; i < hart->nr_insns; i++)
		hart->insns[i].next = NULL;
}
