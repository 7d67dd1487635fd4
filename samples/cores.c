// SPDX-License-Identifier: MIT
/* Runs a program in which, on each of 64 cores, one kernel feeds another by a circular buffer. */
#include <err.h>
#include <stdio.h>

#include "wda.h"

#define PAGES	16
#define NUMBERS	32	/* to a page */

static int numbers[64][PAGES][NUMBERS];
static long total;

static WD_KERNEL void reader(struct wda_core *core)
{
	unsigned int me = wda_core_y(core) * 8 + wda_core_x(core);

	for (int page = 0; page < PAGES; page++) {
		memcpy(wda_cb_reserve(core, 0, 1), numbers[me][page], sizeof(numbers[0][0]));
		wda_cb_push(core, 0, 1);
	}
}

static WD_KERNEL void summer(struct wda_core *core)
{
	long sum = 0;

	for (int page = 0; page < PAGES; page++) {
		const int *values = wda_cb_wait(core, 0, 1);

		for (int i = 0; i < NUMBERS; i++)
			sum += values[i];
		wda_cb_pop(core, 0, 1);
	}
	__atomic_fetch_add(&total, sum, __ATOMIC_RELAXED);
}

int main(void)
{
	const struct wda_range cores = { 0, 0, 8, 8 };
	struct wda_grid *grid = wda_grid_open(NULL, 0);
	struct wda_program *program = grid ? wda_program_create(grid) : NULL;
	struct wda_cq *cq = program ? wda_cq_create(grid) : NULL;

	for (int i = 0; i < 64 * PAGES * NUMBERS; i++)
		numbers[i / NUMBERS / PAGES][i / NUMBERS % PAGES][i % NUMBERS] = i;
	if (!cq || wda_program_add_cb(program, 0, sizeof(numbers[0][0]), 2, &cores, 1) ||
	    !wda_program_add_kernel(program, reader, &cores, 1) ||
	    !wda_program_add_kernel(program, summer, &cores, 1) ||
	    wda_enqueue_launch(cq, program) || wda_finish(cq, -1))
		errx(1, "%s", wda_last_error());
	printf("%s found the sum %ld on 64 cores\n", wda_grid_info(grid)->device, total);
	wda_grid_close(grid);
	return 0;
}
