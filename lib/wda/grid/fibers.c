// SPDX-License-Identifier: MIT
/*
 * Tells the sanitizers and valgrind about the stacks of kernels on the CPU. To them each stack is a
 * *fiber*, from its first kernel until its scheduler ends. Without such a tool there are none.
 *
 * A switch orders memory for ThreadSanitizer, because the kernels of one scheduler take turns, and
 * may share errno and other thread-local variables.
 */
#include <valgrind/valgrind.h>

#include "../../runtime/grid/coroutine.h"
#include "grid.h"

struct wda_fiber {
	const char *stack;	/* NULL if it has not begun */
	size_t stack_size;
	void *tsan_state;
	void *fake_stack;	/* AddressSanitizer's frames that may outlive their calls */
	unsigned int valgrind_id;
};

/* On a scheduler's pthread: its own stack, and the fiber that it has switched to, if any. */
static __thread struct wda_fiber own, *entered;

static size_t nr_fibers(const struct wda_grid *grid)
{
	return wda_nr_cores(grid) * WDA_KERNELS_PER_CORE;
}

int wda_fibers_alloc(struct wda_grid *grid)
{
	bool watched = __tsan_create_fiber || __sanitizer_start_switch_fiber || RUNNING_ON_VALGRIND;

	if (grid->on_device || !watched)
		return 0;
	grid->fibers = wda_alloc(nr_fibers(grid) * sizeof(*grid->fibers));
	return grid->fibers ? 0 : -errno;
}

static void begin(struct wda_fiber *fiber, const struct wdrt_context *context)
{
	const char *stack = context->stack_base;

	*fiber = (struct wda_fiber){ stack, context->stack_size };
	fiber->valgrind_id = VALGRIND_STACK_REGISTER(stack, stack + fiber->stack_size - 1);
	if (__tsan_create_fiber)
		fiber->tsan_state = __tsan_create_fiber(0);
}

/* A kernel that never returned has left AddressSanitizer's marks around its arrays. */
static void forget_stack(struct wda_fiber *fiber)
{
	if (__asan_unpoison_memory_region)
		__asan_unpoison_memory_region(fiber->stack, fiber->stack_size);
	VALGRIND_STACK_DEREGISTER(fiber->valgrind_id);
	fiber->stack = NULL;
}

/* None of the program's code runs between this and the switch itself. */
static void announce_switch(struct wda_fiber *from, const struct wda_fiber *to)
{
	if (__tsan_switch_to_fiber) {
		from->tsan_state = __tsan_get_current_fiber();
		__tsan_switch_to_fiber(to->tsan_state, 0);
	}
	if (__sanitizer_start_switch_fiber) {
		__sanitizer_start_switch_fiber(&from->fake_stack, to->stack, to->stack_size);
		__sanitizer_finish_switch_fiber(to->fake_stack, (const void **)&from->stack,
						&from->stack_size);
	}
}

static OFF_PATH void enter(const struct wda_grid *grid, const struct wda_core *kernel)
{
	const struct wdrt_part *part = kernel->part;
	size_t core = part->core - grid->shared.cores;

	entered = &grid->fibers[core * WDA_KERNELS_PER_CORE + (kernel - part->kernels)];
	if (!entered->stack)
		begin(entered, &kernel->context);
	announce_switch(&own, entered);
}

static OFF_PATH void leave(void)
{
	announce_switch(entered, &own);
	entered = NULL;
}

void wdrt_before_kernel(struct wdrt_scheduler *sched, struct wda_core *kernel)
{
	if (wda_grid_of(sched)->fibers)
		enter(wda_grid_of(sched), kernel);
}

void wdrt_after_kernel(struct wdrt_scheduler *sched)
{
	if (wda_grid_of(sched)->fibers)
		leave();
}

static void end(struct wda_fiber *fiber)
{
	if (__tsan_destroy_fiber)
		__tsan_destroy_fiber(fiber->tsan_state);
	/* The only way to free a fake stack is to switch away from it, and not save it. */
	if (__sanitizer_start_switch_fiber) {
		announce_switch(&own, fiber);
		__sanitizer_start_switch_fiber(NULL, own.stack, own.stack_size);
		__sanitizer_finish_switch_fiber(own.fake_stack, NULL, NULL);
	}
	forget_stack(fiber);
}

/* Runs on a scheduler's pthread. A cancel inside a kernel has already left that kernel's stack. */
void wda_fibers_end(struct wda_grid *grid, const struct wdrt_scheduler *sched)
{
	if (!grid->fibers)
		return;
	if (entered)
		leave();
	for (size_t i = 0; i < nr_fibers(grid); i++)
		if (grid->shared.cores[i / WDA_KERNELS_PER_CORE].sched == sched &&
		    grid->fibers[i].stack)
			end(&grid->fibers[i]);
}

/* In a child of fork(), the schedulers have disappeared without ending their fibers. */
void wda_fibers_free(struct wda_grid *grid)
{
	for (size_t i = 0; grid->fibers && i < nr_fibers(grid); i++)
		if (grid->fibers[i].stack)
			forget_stack(&grid->fibers[i]);
	free(grid->fibers);
}
