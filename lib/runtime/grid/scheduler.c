// SPDX-License-Identifier: MIT
/* Runs a scheduler, which gives turns to the kernels of runnable cores, and sleeps when idle. */
#include "coroutine.h"

/* The most passes over one core's kernels before the next core gets a turn. */
#define PASSES	8

static void add_runnable(struct wdrt_scheduler *sched, struct wdrt_core *core)
{
	if (core->runnable)
		return;
	core->runnable = true;
	core->next_runnable = NULL;
	*(sched->first ? &sched->last->next_runnable : &sched->first) = core;
	sched->last = core;
}

static bool mark_awake(struct wdrt_scheduler *sched)
{
	uint32_t seq = __atomic_load_n(&sched->sleep_seq, __ATOMIC_SEQ_CST);

	return seq % 2 && __atomic_compare_exchange_n(&sched->sleep_seq, &seq, seq + 1, false,
						      __ATOMIC_SEQ_CST, __ATOMIC_RELAXED);
}

void wdrt_wake_scheduler(struct wdrt_scheduler *sched)
{
	if (mark_awake(sched))
		wdrt_machine_wake(sched);
}

void wdrt_wake_core(struct wdrt_scheduler *from, struct wdrt_core *core)
{
	struct wdrt_scheduler *sched = core->sched;

	if (sched == from) {
		add_runnable(sched, core);
		return;
	}
	if (__atomic_exchange_n(&core->posted, 1, __ATOMIC_SEQ_CST))
		return;
	core->next_posted = NULL;
	while (!__atomic_compare_exchange_n(&sched->inbox, &core->next_posted, core, true,
					    __ATOMIC_SEQ_CST, __ATOMIC_RELAXED))
		;
	wdrt_wake_scheduler(sched);
}

static void empty_inbox(struct wdrt_scheduler *sched)
{
	struct wdrt_core *core = __atomic_exchange_n(&sched->inbox, NULL, __ATOMIC_SEQ_CST);

	for (struct wdrt_core *next; core; core = next) {
		next = core->next_posted;
		/* This makes visible the changes of all wakers that found the core posted. */
		__atomic_exchange_n(&core->posted, 0, __ATOMIC_SEQ_CST);
		add_runnable(sched, core);
	}
}

/* Each waiter on the host checks its condition again, and requests a new wakeup if needed. */
void wdrt_notify_host(struct wdrt_grid *grid)
{
	__atomic_store_n(&grid->idle_awaited, 0, __ATOMIC_RELAXED);
	__atomic_fetch_add(&grid->notify_seq, 1, __ATOMIC_SEQ_CST);
	wdrt_machine_wake_host(grid);
}

static bool all_asleep(const struct wdrt_grid *grid)
{
	for (uint32_t i = 0; i < grid->nr_schedulers; i++)
		if (!(LOAD(grid->schedulers[i].sleep_seq) % 2))
			return false;
	return true;
}

static void go_to_sleep(struct wdrt_scheduler *sched)
{
	uint32_t seq = __atomic_add_fetch(&sched->sleep_seq, 1, __ATOMIC_SEQ_CST);
	struct wdrt_grid *grid = sched->grid;

	/* A waker first writes inbox or stop, and then reads sleep_seq. */
	FULL_FENCE();
	if (LOAD(sched->inbox) || LOAD(grid->stop)) {
		mark_awake(sched);
		return;
	}
	if (LOAD(grid->idle_awaited) && all_asleep(grid))
		wdrt_notify_host(grid);
	while (LOAD(sched->sleep_seq) == seq)
		wdrt_machine_sleep(sched, seq);
}

/*
 * Returns when the kernel can continue. If this were inline, each caller would save all registers.
 */
__attribute__((noinline)) void wdrt_suspend(struct wda_core *self)
{
	wdrt_check_can_suspend(self);
	wdrt_switch(&self->context, &self->sched->context);
}

__attribute__((noinline, cold)) void wdrt_fail(struct wda_core *self,
					       const struct wdrt_failure *failure)
{
	self->sched->failure = *failure;
	wdrt_suspend(self);
	__builtin_trap();
}

void wda_core_lacks_arg(struct wda_core *self, unsigned int index, int is_common)
{
	const struct wda_core_args *args = self->head.args;

	if (is_common)
		MISUSE(self, "reads common argument %lu, and has only %lu", index,
		       args->nr_common);
	MISUSE(self, "reads argument %lu, and has only %lu", index, args->nr_own);
}

void wda_yield(struct wda_core *self)
{
	self->state = WDRT_READY;
	wdrt_suspend(self);
}

static _Noreturn void begin(struct wdrt_context *from, struct wdrt_context *context)
{
	struct wda_core *self = container_of(context, struct wda_core, context);

	wdrt_invoke(self->code, self, NULL);
	self->state = WDRT_DONE;
	self->part->kernels_left--;
	wdrt_jump(&self->sched->context);
}

static bool can_run(struct wda_core *kernel)
{
	struct wdrt_context *context = &kernel->context;

	if (__builtin_expect(kernel->state == WDRT_NEW, 1)) {
		context->pc = begin;
		context->sp = wdrt_first_sp((char *)context->stack_base + context->stack_size);
		kernel->head.args = &kernel->part->program->args[kernel->index];
		return true;
	}
	switch (kernel->state) {
	case WDRT_READY:
		return true;
	case WDRT_UNTIL_EQUAL:
		return LOAD(*kernel->word) == kernel->value;
	case WDRT_UNTIL_AT_LEAST:
		return LOAD(*kernel->word) >= kernel->value;
	case WDRT_UNTIL_REACHED:
		return (int32_t)(LOAD(*kernel->word) - kernel->value) >= 0;
	default:
		return false;
	}
}

/* Runs each kernel that can run. Returns whether another pass may find one that can. */
static inline __attribute__((always_inline)) bool run_pass(struct wdrt_scheduler *sched,
							   struct wdrt_part *part)
{
	struct wda_core *kernel = part->kernels, *end = kernel + part->nr_kernels;
	bool more = false;

	for (; kernel < end; kernel++) {
		if (!can_run(kernel))
			continue;
		__atomic_store_n(&sched->running, kernel, __ATOMIC_RELAXED);
		wdrt_before_kernel(sched, kernel);
		wdrt_switch(&sched->context, &kernel->context);
		wdrt_after_kernel(sched);
		if (sched->failure.error)
			return false;
		__atomic_store_n(&sched->running, NULL, __ATOMIC_RELAXED);
		if (!part->kernels_left)
			return false;
		/* A change to a circular buffer does not wake the core, so check again. */
		more |= part->nr_kernels > 1 || kernel->state == WDRT_READY;
	}
	return more;
}

static inline __attribute__((always_inline)) void run_core(struct wdrt_scheduler *sched,
							   struct wdrt_core *core)
{
	struct wdrt_part *part = LOAD(core->part);

	if (!part)
		return;
	for (int passes = 1; run_pass(sched, part); passes++) {
		if (passes == PASSES) {
			add_runnable(sched, core);
			return;
		}
	}
	if (part->kernels_left)
		return;
	core->part = NULL;
	ANNOUNCE_RELEASE(&part->program->parts_left);
	/* The program may be gone after this. */
	if (!__atomic_sub_fetch(&part->program->parts_left, 1, __ATOMIC_ACQ_REL))
		wdrt_wake_core(sched, &sched->grid->dispatcher);
}

/* The function of a scheduler thread. It ends when a kernel fails, or when it is told to stop. */
void *wda_grid_schedule(void *arg)
{
	struct wdrt_scheduler *sched = arg;
	struct wdrt_grid *grid = sched->grid;

	while (!sched->failure.error && !__atomic_load_n(&grid->stop, __ATOMIC_RELAXED)) {
		struct wdrt_core *core;

		if (__atomic_load_n(&sched->inbox, __ATOMIC_RELAXED))
			empty_inbox(sched);
		core = sched->first;
		if (!core) {
			go_to_sleep(sched);
			continue;
		}
		sched->first = core->next_runnable;
		core->runnable = false;
		if (core == &grid->dispatcher)
			wdrt_dispatch(sched);
		else
			run_core(sched, core);
	}
	return NULL;
}
