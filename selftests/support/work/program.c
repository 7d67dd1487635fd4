// SPDX-License-Identifier: MIT
/* Does the work as a program. Two cores take the rounds in turn, and signal by a semaphore. */
#include <errno.h>

#include "work.h"

static const struct wda_range both = { .width = 2, .height = 1 };

static WD_KERNEL void take_turns(struct wda_core *core)
{
	struct work *work = (struct work *)wda_common_arg(core, 0);
	unsigned int x = wda_core_x(core);
	bool over = false;

	work->alive = true;
	for (uint32_t handed = x; !over; handed++) {
		wda_semaphore_wait_min(core, 0, handed);
		while (work->paused)
			wda_yield(core);
		over = work->rounds >= work->limit;
		if (!over)
			work_round(work);
		wda_semaphore_add(core, 0, !x, 0, 1);
	}
}

static int program_open(struct work *work)
{
	uint64_t arg = (uintptr_t)work;
	struct wda_kernel *kernel;

	work->grid = wda_grid_open(work->device, 0);
	if (!work->grid)
		return -errno;
	work->cq = wda_cq_create(work->grid);
	work->program = work->cq ? wda_program_create(work->grid) : NULL;
	kernel = work->program ? wda_program_add_kernel(work->program, take_turns, &both, 1) : NULL;
	if (!kernel)
		return -errno;
	return wda_program_add_semaphore(work->program, 0, 0, &both, 1) ?:
	       wda_kernel_set_common_args(kernel, &arg, 1);
}

static int program_start(struct work *work)
{
	return wda_enqueue_launch(work->cq, work->program);
}

static int program_wait(struct work *work, int timeout_ms)
{
	return wda_finish(work->cq, timeout_ms);
}

static void program_cancel(struct work *work)
{
	MUST(!wda_grid_cancel(work->grid));
}

static void program_close(struct work *work)
{
	if (work->grid)
		wda_grid_close(work->grid);
}

const struct form as_program = {
	"instructions", program_open, program_start, program_wait, program_cancel,
	program_close,
};
