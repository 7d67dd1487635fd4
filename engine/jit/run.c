// SPDX-License-Identifier: GPL-2.0-or-later OR MIT
/*
 * Runs a thread's step, as compiled code where there is some and in the interpreter elsewhere.
 * Samples of the interpreter's work decide what is compiled next.
 */
#include "fpu.h"
#include "private.h"

/* These count interpreted instructions. Starting the compiler costs more than a few million. */
#define SAMPLE_PERIOD		4099
#define BEFORE_FIRST_REQUEST	(2 * 1024 * 1024UL)
#define BETWEEN_REQUESTS	(64 * 1024UL)
#define LONG_STRETCH		512

/*
 * Compiled code uses up a slice's credit in a few microseconds. So it gets more, while nothing has
 * to wait for that, and for as long as the interpreter's slice takes in any case.
 */
#define MORE_CREDIT		(WDE_SLICE / WDE_COST_INSTRUCTION)
#define SHARED_SLICE_NS		30000
#define LONE_SLICE_NS		1000000

/* With the credit above. More means that a group of accesses keeps lying on two pages. */
#define MAX_NEEDLESS_EXITS	64

/* In interpreted instructions. A loop that carries a NaN leaves compiled code at each step. */
#define COST_OF_EXIT		32
#define MAX_LOSS		1024

struct run {
	struct wde_hart *hart;
	bool ran_compiled;		/* since it was last given credit */
	unsigned int needless_exits;	/* likewise */
	long loss;			/* likewise: against interpreting everything */
	union wde_jit_exit last_exit;
};

static long wde_jit_credit_for_instructions(const struct wde_hart *hart)
{
	return hart->credit + hart->overhead;
}

static bool wde_jit_assist_atomic(struct wde_hart *hart, const struct wde_insn *insn)
{
	u64 address = hart->x[insn->rs1];
	void *host;

	/* Compiled code relies on its pages not changing, so this must not ask for one. */
	return wde_rv_point(wde_rv_slot(hart, address, wde_rv_atomic_writes(insn)), address, 1,
			    &host) && wde_rv_atomic(hart, insn) == RV_DONE;
}

/* Runs an atomic or a floating-point instruction for compiled code, or has no effect and fails. */
static bool wde_jit_assist(struct wde_hart *hart, u32 word)
{
	struct wde_insn insn;
	bool done;

	if ((word & 0x7f) == RV_MAJOR_AMO) {
		wde_rv_decode(&insn, word, 0);
		return wde_jit_assist_atomic(hart, &insn);
	}
	done = (word & 0x7f) == RV_MAJOR_SYSTEM ? wde_fpu_access_csr(hart, word) :
						  wde_rv_float(hart, word);
	hart->x[0] = 0;
	wde_rv_charge(hart, RV_COST_FLOAT);
	return done;
}

static void wde_jit_run_compiled(struct run *run, const struct wde_jit_target *target)
{
	struct wde_hart *hart = run->hart;
	struct wde_stats *stats = &hart->worker->stats;
	long before = wde_jit_credit_for_instructions(hart), count;

	wde_fpu_begin(hart);
	run->last_exit.bits = target->enter(hart, target->function, target->index);
	wde_fpu_end(hart);
	hart->credit -= run->last_exit.uncounted;
	count = before - wde_jit_credit_for_instructions(hart);
	WRITE_ONCE(stats->compiled, stats->compiled + count);
	run->loss += (run->last_exit.reason == WDE_JIT_UNCOMMON ? COST_OF_EXIT : 0) - count;
	wde_rv_charge(hart, RV_COST_PAGE);
	run->ran_compiled = true;
}

/* Without WDE_JIT_ENTRY in @flags, the start of a loop that @pc is in will do as the entry. */
static void wde_jit_request_region(struct wde_hart *hart, u64 pc, u32 flags)
{
	struct wde_jit_request *request;

	if (!wde_fpu_can_round(hart) || wde_jit_usable_entry(hart, pc))
		return;
	/* Data has pushed the code's translation out. Decoding the code again brings that back. */
	if (!wde_jit_code_page(hart, pc)) {
		hart->nr_insns = 0;
		return;
	}
	request = wde_jit_request_begin(hart);
	if (!request)
		return;
	wde_jit_discover(hart, request, pc);
	request->insns[0].flags |= flags;
	wde_jit_request_end(hart);
	WRITE_ONCE(hart->queue->space->shared->jit.interpreted, 0);
}

/* The same instructions with the same flags get the same entries, which replace the region's. */
static void wde_jit_request_ungrouped(struct wde_hart *hart, const struct wde_jit_region *region)
{
	struct wde_jit_request *request;

	if (region->options & WDE_JIT_UNGROUPED ||
	    wde_jit_cache_find(hart->jit.cache, region->entries[0].pc) != &region->entries[0])
		return;
	request = wde_jit_request_begin(hart);
	if (!request)
		return;
	request->options |= WDE_JIT_UNGROUPED;
	request->count = region->count;
	memcpy(request->insns, region->insns, region->count * sizeof(region->insns[0]));
	wde_jit_request_end(hart);
}

/* The interpreter has run @count instructions from @start. */
static void wde_jit_sample(const struct run *run, u64 start, long count, bool unfinished)
{
	struct wde_hart *hart = run->hart;
	struct wde_jit_space *space = &hart->queue->space->shared->jit;
	u64 interpreted;

	hart->jit.until_sample -= count;
	if (hart->jit.until_sample > 0)
		return;
	interpreted = READ_ONCE(space->interpreted) + SAMPLE_PERIOD - hart->jit.until_sample;
	WRITE_ONCE(space->interpreted, interpreted);
	hart->jit.until_sample = SAMPLE_PERIOD;
	if (interpreted < (hart->jit.cache ? BETWEEN_REQUESTS : BEFORE_FIRST_REQUEST))
		return;
	if (unfinished && count > LONG_STRETCH)
		wde_jit_request_region(hart, hart->pc, 0);
	else if (run->last_exit.reason == WDE_JIT_JUMPED || count > LONG_STRETCH)
		wde_jit_request_region(hart, start, WDE_JIT_ENTRY);
}

static enum wde_step wde_jit_interpret(struct run *run)
{
	struct wde_hart *hart = run->hart;
	long before = wde_jit_credit_for_instructions(hart);
	u64 start = hart->pc, pages_added = hart->jit.pages_added;
	enum wde_step step = wde_rv_run(hart);

	if (run->last_exit.reason == WDE_JIT_NO_PAGE && pages_added == hart->jit.pages_added &&
	    ++run->needless_exits == MAX_NEEDLESS_EXITS)
		wde_jit_request_ungrouped(hart, hart->jit.cache->regions[run->last_exit.id]);
	wde_jit_sample(run, start, before - wde_jit_credit_for_instructions(hart),
		       step == WDE_STEP_YIELD && hart->credit <= 0);
	run->last_exit.reason = WDE_JIT_JUMPED;
	return step;
}

/* For the rest of the credit. The jumps that this links must be undone before the next step. */
static enum wde_step wde_jit_only_interpret(struct wde_hart *hart)
{
	enum wde_step step;

	hart->jit.is_avoided = true;
	step = wde_rv_run(hart);
	hart->jit.is_avoided = false;
	hart->jit.look_again = true;
	return step;
}

static bool wde_jit_may_go_on(const struct run *run)
{
	const struct wde_hart *hart = run->hart;
	const struct wde_queue *queue = hart->queue;
	bool alone;

	if (!run->ran_compiled || READ_ONCE(queue->quiesced) ||
	    READ_ONCE(queue->space->total_changes) != hart->code_changes)
		return false;
	alone = !READ_ONCE(queue->engine->waiting) && !wde_threads_waiting(queue) &&
		!wde_ring_has_work(queue);
	return wde_backend_clock() - hart->worker->since <
	       (alone ? LONE_SLICE_NS : SHARED_SLICE_NS);
}

static void wde_jit_prepare(struct wde_hart *hart)
{
	wde_jit_check_targets(hart);
	if (!hart->jit.cache)
		return;
	wde_jit_check_pages(hart);
	hart->jit.assist = wde_jit_assist;
}

static const struct wde_jit_target *wde_jit_find_code(struct wde_hart *hart)
{
	const struct wde_jit_target *target = hart->jit.cache ? wde_jit_target(hart) : NULL;

	if (target || READ_ONCE(wde_jit_of(hart)->policy) != WDE_JIT_EAGER)
		return target;
	wde_jit_request_region(hart, hart->pc, WDE_JIT_ENTRY);
	wde_jit_prepare(hart);
	return hart->jit.cache ? wde_jit_target(hart) : NULL;
}

/* As wde_rv_run(). Credit that it adds is taken from the overhead, so the count stays right. */
enum wde_step wde_jit_run(struct wde_hart *hart)
{
	enum wde_step step = WDE_STEP_YIELD;
	struct run run = { .hart = hart };

	if (READ_ONCE(wde_jit_of(hart)->policy) == WDE_JIT_OFF && !hart->jit.cache)
		return wde_rv_run(hart);
	wde_jit_prepare(hart);
	do {
		const struct wde_jit_target *target = wde_jit_find_code(hart);

		if (target)
			wde_jit_run_compiled(&run, target);
		if (!target || run.last_exit.reason != WDE_JIT_JUMPED)
			step = wde_jit_interpret(&run);
		if (step == WDE_STEP_YIELD && hart->credit > 0 && run.loss > MAX_LOSS &&
		    READ_ONCE(wde_jit_of(hart)->policy) != WDE_JIT_EAGER) {
			step = wde_jit_only_interpret(hart);
			break;
		}
		if (step == WDE_STEP_YIELD && hart->credit <= 0 && wde_jit_may_go_on(&run)) {
			wde_rv_charge(hart, hart->credit - MORE_CREDIT);
			run = (struct run){ .hart = hart };
		}
	} while (step == WDE_STEP_YIELD && hart->credit > 0);
	if (!wde_jit_of(hart)->identity)
		wde_jit_drop_pages(hart, true);
	return step;
}
