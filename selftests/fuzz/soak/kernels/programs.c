// SPDX-License-Identifier: MIT
/* Rounds of a program: on each core, one kernel reads pages and another changes and writes them. */
#include <errno.h>

#include "scramble.h"

#define WIDTH		2
#define CORES		(WIDTH * WIDTH)
#define CB		0
#define FINISHED	0	/* a semaphore */

enum { INPUT, OUTPUT, PAGES, PAGE_SIZE, KEY, ARGS };

static size_t first_page(struct wda_core *core)
{
	return wda_core_y(core) * WIDTH + wda_core_x(core);
}

static void read_pages(struct wda_core *core)
{
	for (size_t page = first_page(core); page < wda_common_arg(core, PAGES); page += CORES) {
		wda_page_read(core, wda_cb_reserve(core, CB, 1),
			      (void *)wda_common_arg(core, INPUT), page);
		wda_cb_push(core, CB, 1);
	}
}

static void write_pages(struct wda_core *core)
{
	for (size_t page = first_page(core); page < wda_common_arg(core, PAGES); page += CORES) {
		uint8_t *bytes = wda_cb_wait(core, CB, 1);

		scramble(bytes, wda_common_arg(core, PAGE_SIZE), wda_common_arg(core, KEY) + page);
		wda_page_write(core, (void *)wda_common_arg(core, OUTPUT), page, bytes);
		wda_cb_pop(core, CB, 1);
	}
	wda_semaphore_add(core, FINISHED, 0, 0, 1);
	if (!first_page(core))
		wda_semaphore_wait(core, FINISHED, CORES);
}

static struct wda_program *build(struct wda_grid *grid, uint64_t args[ARGS])
{
	struct wda_buffer_config config = {
		.memory = below(2), .layout = below(4), .page_size = args[PAGE_SIZE],
		.rows = args[PAGES],
	};
	const struct wda_range cores = { 0, 0, WIDTH, WIDTH };
	struct wda_program *program = wda_program_create(grid);

	/* One column would put all of it in one core. */
	config.layout = config.memory == WDA_MEMORY_FAST ? config.layout % 2 : config.layout;
	args[INPUT] = (uintptr_t)wda_buffer_create(grid, &config);
	args[OUTPUT] = (uintptr_t)wda_buffer_create(grid, &config);
	MUST(program && args[INPUT] && args[OUTPUT]);
	MUST(!wda_program_add_cb(program, CB, args[PAGE_SIZE], 1 + below(2), &cores, 1));
	MUST(!wda_program_add_semaphore(program, FINISHED, 0, &cores, 1));
	for (int i = 0; i < 2; i++) {
		struct wda_kernel *kernel =
			wda_program_add_kernel(program, i ? write_pages : read_pages, &cores, 1);

		MUST(kernel && !wda_kernel_set_common_args(kernel, args, ARGS));
	}
	return program;
}

static int enqueue(struct round *round, struct wda_cq *cq, struct wda_program *program,
		   const uint64_t args[ARGS])
{
	size_t len = args[PAGES] * args[PAGE_SIZE];

	return wda_enqueue_write(cq, (void *)args[INPUT], 0, arena + round->from, len) ?:
	       wda_enqueue_launch(cq, program) ?:
	       wda_enqueue_read(cq, arena + round->to, (void *)args[OUTPUT], 0, len);
}

/* Either the commands themselves, or a trace of them several times over. */
int run_program(struct round *round)
{
	size_t page_size = 1 + below(round->len < PAGE ? round->len : PAGE);
	uint64_t args[ARGS] = {
		[PAGES] = round->len / page_size, [PAGE_SIZE] = page_size, [KEY] = random(),
	};
	struct wda_grid *grid = wda_grid_open(round->device, WDA_OPEN_SLEEP);
	size_t replays = below(4);
	struct wda_trace *trace;
	struct wda_cq *cq;
	int err;

	if (!grid)
		return -errno;
	args[PAGES] = args[PAGES] < 256 ? args[PAGES] : 256;
	cq = wda_cq_create(grid);
	MUST(cq && !strcmp(wda_grid_info(grid)->device, round->device));
	MUST(!replays || !wda_trace_begin(cq));
	err = enqueue(round, cq, build(grid, args), args);
	trace = replays ? wda_trace_end(cq) : NULL;
	while (!err && replays--)
		err = wda_enqueue_trace(cq, trace);
	round->self->busy = true;
	err = err ?: wda_finish(cq, -1);
	wda_grid_close(grid);

	for (size_t page = 0, at = 0; !err && page < args[PAGES]; page++, at += page_size) {
		memcpy(shadow + round->to + at, shadow + round->from + at, page_size);
		scramble(shadow + round->to + at, page_size, args[KEY] + page);
	}
	return err;
}
