// SPDX-License-Identifier: MIT
/* A carrier: runs the kernels of the cores that have been stirred, and naps. */
#include "machine.h"

/* Over one core's kernels, before the next core has a turn. */
#define PASSES	8

static void list_core(struct wdrt_carrier *carrier, struct wdrt_core *core)
{
	if (core->listed)
		return;
	core->listed = true;
	core->next_listed = NULL;
	*(carrier->first ? &carrier->last->next_listed : &carrier->first) = core;
	carrier->last = core;
}

static bool end_nap(struct wdrt_carrier *carrier)
{
	uint32_t naps = __atomic_load_n(&carrier->naps, __ATOMIC_SEQ_CST);

	return naps % 2 && __atomic_compare_exchange_n(&carrier->naps, &naps, naps + 1, false,
						       __ATOMIC_SEQ_CST, __ATOMIC_RELAXED);
}

void wdrt_rouse(struct wdrt_carrier *carrier)
{
	if (end_nap(carrier))
		wdrt_wake_carrier(carrier);
}

void wdrt_stir(struct wdrt_carrier *from, struct wdrt_core *core)
{
	struct wdrt_carrier *carrier = core->carrier;

	if (carrier == from) {
		list_core(carrier, core);
		return;
	}
	if (__atomic_exchange_n(&core->posted, 1, __ATOMIC_SEQ_CST))
		return;
	core->next_posted = NULL;
	while (!__atomic_compare_exchange_n(&carrier->inbox, &core->next_posted, core, true,
					    __ATOMIC_SEQ_CST, __ATOMIC_RELAXED))
		;
	wdrt_rouse(carrier);
}

static void empty_inbox(struct wdrt_carrier *carrier)
{
	struct wdrt_core *core = __atomic_exchange_n(&carrier->inbox, NULL, __ATOMIC_SEQ_CST);

	for (struct wdrt_core *next; core; core = next) {
		next = core->next_posted;
		/* Whoever has found it posted has made its change by now. */
		__atomic_exchange_n(&core->posted, 0, __ATOMIC_SEQ_CST);
		list_core(carrier, core);
	}
}

/* Every waiter on the host looks again, and asks again for what it still wants. */
void wdrt_tell_host(struct wdrt_grid *grid)
{
	__atomic_store_n(&grid->idle_awaited, 0, __ATOMIC_RELAXED);
	__atomic_fetch_add(&grid->news, 1, __ATOMIC_SEQ_CST);
	wdrt_wake_host(grid);
}

static bool all_nap(const struct wdrt_grid *grid)
{
	for (uint32_t i = 0; i < grid->nr_carriers; i++)
		if (!(LOAD(grid->carriers[i].naps) % 2))
			return false;
	return true;
}

static void nap(struct wdrt_carrier *carrier)
{
	uint32_t naps = __atomic_add_fetch(&carrier->naps, 1, __ATOMIC_SEQ_CST);
	struct wdrt_grid *grid = carrier->grid;

	/* Whoever posts or stops does that first, and then looks whether we nap. */
	FULL_FENCE();
	if (LOAD(carrier->inbox) || LOAD(grid->stop)) {
		end_nap(carrier);
		return;
	}
	if (LOAD(grid->idle_awaited) && all_nap(grid))
		wdrt_tell_host(grid);
	while (LOAD(carrier->naps) == naps)
		wdrt_nap(carrier, naps);
}

/* Returns when the kernel may go on. If it were inline, each caller would save all registers. */
__attribute__((noinline)) void wdrt_leave(struct wda_core *self)
{
	wdrt_check_side(self);
	wdrt_switch(&self->context, &self->carrier->context);
}

__attribute__((noinline, cold)) void wdrt_give_up(struct wda_core *self,
						  const struct wdrt_mistake *mistake)
{
	self->carrier->mistake = *mistake;
	wdrt_leave(self);
	__builtin_trap();
}

void wda_core_lacks_arg(struct wda_core *self, unsigned int index, int is_common)
{
	const struct wda_core_args *args = self->head.args;

	if (is_common)
		MISTAKE(self, "reads common argument %lu, and has only %lu", index,
			args->nr_common);
	MISTAKE(self, "reads argument %lu, and has only %lu", index, args->nr_own);
}

void wda_yield(struct wda_core *self)
{
	self->state = WDRT_READY;
	wdrt_leave(self);
}

static _Noreturn void begin(struct wdrt_context *from, struct wdrt_context *context)
{
	struct wda_core *self = container_of(context, struct wda_core, context);

	wdrt_invoke(self->code, self, NULL);
	self->state = WDRT_DONE;
	self->part->kernels_left--;
	wdrt_jump(&self->carrier->context);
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
static inline __attribute__((always_inline)) bool pass(struct wdrt_carrier *carrier,
						       struct wdrt_part *part)
{
	struct wda_core *kernel = part->kernels, *end = kernel + part->nr_kernels;
	bool more = false;

	for (; kernel < end; kernel++) {
		if (!can_run(kernel))
			continue;
		__atomic_store_n(&carrier->running, kernel, __ATOMIC_RELAXED);
		wdrt_before_kernel(carrier, kernel);
		wdrt_switch(&carrier->context, &kernel->context);
		wdrt_after_kernel(carrier);
		if (carrier->mistake.error)
			return false;
		__atomic_store_n(&carrier->running, NULL, __ATOMIC_RELAXED);
		if (!part->kernels_left)
			return false;
		/* Circular buffers change without a stir. */
		more |= part->nr_kernels > 1 || kernel->state == WDRT_READY;
	}
	return more;
}

static inline __attribute__((always_inline)) void visit(struct wdrt_carrier *carrier,
							struct wdrt_core *core)
{
	struct wdrt_part *part = LOAD(core->part);

	if (!part)
		return;
	for (int passes = 1; pass(carrier, part); passes++) {
		if (passes == PASSES) {
			list_core(carrier, core);
			return;
		}
	}
	if (part->kernels_left)
		return;
	core->part = NULL;
	ANNOUNCE_RELEASE(&part->program->parts_left);
	/* The program may be gone after this. */
	if (!__atomic_sub_fetch(&part->program->parts_left, 1, __ATOMIC_ACQ_REL))
		wdrt_stir(carrier, &carrier->grid->dispatcher);
}

/* A carrier's thread. It ends at a mistake, or when it is told to stop. */
void *wda_grid_carry(void *arg)
{
	struct wdrt_carrier *carrier = arg;
	struct wdrt_grid *grid = carrier->grid;

	while (!carrier->mistake.error && !__atomic_load_n(&grid->stop, __ATOMIC_RELAXED)) {
		struct wdrt_core *core;

		if (__atomic_load_n(&carrier->inbox, __ATOMIC_RELAXED))
			empty_inbox(carrier);
		core = carrier->first;
		if (!core) {
			nap(carrier);
			continue;
		}
		carrier->first = core->next_listed;
		core->listed = false;
		if (core == &grid->dispatcher)
			wdrt_dispatch(carrier);
		else
			visit(carrier, core);
	}
	return NULL;
}
