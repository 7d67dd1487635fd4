// SPDX-License-Identifier: MIT
/* Measures a hundred small launches as one trace, and one by one. */
#include "bench.h"
#include "kernels/launches.h"

#define LAUNCHES	100

struct series {
	struct wda_cq *cq;
	struct wda_program *program;
	struct wda_kernel *kernel;
	struct wda_buffer *sum;
	struct wda_trace *trace;
	unsigned int runs;
};

static void enqueue(struct series *series, uint64_t term)
{
	uint64_t args[] = { (uintptr_t)series->sum, term };

	check(!wda_kernel_set_common_args(series->kernel, args, 2));
	check(!wda_enqueue_launch(series->cq, series->program));
}

static void launch_each(void *arg)
{
	struct series *series = arg;

	for (int i = 0; i < LAUNCHES; i++) {
		enqueue(series, i);
		check(!wda_finish(series->cq, TIMEOUT_MS));
	}
	series->runs++;
}

static void replay(void *arg)
{
	struct series *series = arg;

	check(!wda_enqueue_trace(series->cq, series->trace));
	check(!wda_finish(series->cq, TIMEOUT_MS));
	series->runs++;
}

static void record(struct series *series)
{
	check(!wda_trace_begin(series->cq));
	for (int i = 0; i < LAUNCHES; i++)
		enqueue(series, i);
	series->trace = wda_trace_end(series->cq);
	check(series->trace);
}

double hundred_launches(struct trial *trial)
{
	void (*run)(void *series) = trial->ours ? replay : launch_each;
	struct series series = { 0 };
	struct wda_grid *grid = sleeping_grid(trial->device, &series.cq);
	uint64_t expected = 0, *sum;
	double us;

	series.program = one_kernel(grid, fold_term, &series.kernel);
	series.sum = one_page(grid, sizeof(*sum));
	sum = wda_buffer_page(series.sum, 0);
	*sum = 0;
	if (trial->ours)
		record(&series);
	/* The first run faults the grid's pages in, so it is not timed. */
	run(&series);
	us = mean_us(run, &series, 1);

	for (unsigned int i = 0; i < series.runs * LAUNCHES; i++)
		expected = fold(expected, i % LAUNCHES);
	if (*sum != expected)
		errx(1, "the launches on %s gave a wrong sum", trial->device);
	wda_grid_close(grid);
	return us;
}
