// SPDX-License-Identifier: MIT
/* Sets up a grid whose waits sleep, and programs and buffers for its first core. */
#include "bench.h"

static const struct wda_range first_core = { 0, 0, 1, 1 };

struct wda_grid *sleeping_grid(const char *device, struct wda_cq **cq)
{
	struct wda_grid *grid = wda_grid_open(device, WDA_OPEN_SLEEP);

	check(grid);
	*cq = wda_cq_create(grid);
	check(*cq);
	return grid;
}

struct wda_buffer *one_page(struct wda_grid *grid, size_t size)
{
	struct wda_buffer_config config = { WDA_MEMORY_BANKED, WDA_INTERLEAVED, size, .rows = 1 };
	struct wda_buffer *buffer = wda_buffer_create(grid, &config);

	check(buffer);
	return buffer;
}

struct wda_program *one_kernel(struct wda_grid *grid, void (*function)(struct wda_core *core),
			       struct wda_kernel **kernel)
{
	struct wda_program *program = wda_program_create(grid);

	check(program);
	*kernel = wda_program_add_kernel(program, function, &first_core, 1);
	check(*kernel);
	return program;
}
