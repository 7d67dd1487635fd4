// SPDX-License-Identifier: MIT
/* What has gone wrong on a grid, in words, and which commands it has cost. */
#include <stdlib.h>

#include "grid.h"

struct report {
	FILE *file;
	char *text;
	size_t len;
};

static void drop_commands(struct wda_cq *cq, int error, const char *reason)
{
	struct wdrt_cq *shared = &cq->shared;
	struct wda_loss *loss;

	if (shared->done == shared->enqueued)
		return;
	loss = malloc(sizeof(*loss) + strlen(reason) + 1);
	if (loss) {
		*loss = (struct wda_loss){ cq->losses, shared->done, shared->enqueued, error };
		memcpy(loss->reason, reason, strlen(reason) + 1);
		cq->losses = loss;
	} else {
		cq->untold = shared->enqueued;
	}
	cq->failed = true;
	shared->done = shared->enqueued;
	shared->current = NULL;
	shared->trace_end = NULL;
	shared->launched = false;
}

/* The schedulers run no command any more. */
static void fail(struct wda_grid *grid, int error, const char *reason)
{
	for (uint32_t i = 0; i < grid->shared.nr_cqs; i++)
		drop_commands(wda_cq_at(grid, i), error, reason);
	wda_grid_retire(grid);
	wdrt_tell_host(&grid->shared);
}

static void fail_with(struct wda_grid *grid, int error, struct report *report)
{
	bool written = report->file && !fclose(report->file);

	fail(grid, error, written ? report->text : strerror(error));
	free(report->text);
}

/* Of a command that has ended: 0, or the error that dropped it. */
int wda_cq_outcome(const struct wda_cq *cq, uint64_t position)
{
	for (const struct wda_loss *loss = cq->losses; loss; loss = loss->next)
		if (position > loss->first && position <= loss->last)
			return wda_fail_at_length(loss->error, loss->reason);
	if (position && position <= cq->untold)
		return wda_fail(ENOMEM, "commands were dropped, and no memory was left to say why");
	return 0;
}

static void name(FILE *file, const struct wda_core *instance)
{
	const struct wdrt_core *core = instance->part->core;

	if (instance->kernel->is_node)
		fprintf(file, "node \"%s\"", instance->kernel->name);
	else
		fprintf(file, "%s on core (%u, %u)", instance->kernel->name, core->x, core->y);
}

static int explain(struct wda_grid *grid, uint32_t index, FILE *file)
{
	const struct wdrt_scheduler *sched = &grid->shared.schedulers[index];
	const struct wdrt_mistake *mistake = &sched->mistake;
	const uint64_t *numbers = mistake->numbers;
	const struct wda_job operation = { .dst_len = numbers[0], .result = { mistake->status } };
	int err = wda_scheduler_join(grid, index);

	err = err ?: wda_job_error(&operation);
	if (!file)
		return -err ?: mistake->error ?: ECANCELED;
	if (sched->running)
		name(file, sched->running);
	else
		fputs("a command", file);
	if (err) {
		fprintf(file, " failed: %s", wda_last_error());
		return -err;
	}
	fputc(' ', file);
	fprintf(file, mistake->format ?: "ended its thread", numbers[0], numbers[1], numbers[2],
		numbers[3]);
	return mistake->error ?: ECANCELED;
}

/* Deals with a scheduler that has ended, if there is one. */
void wda_grid_review(struct wda_grid *grid)
{
	for (uint32_t i = 0; grid->running && !grid->shared.stop && i < grid->shared.nr_schedulers;
	     i++) {
		struct report report = { 0 };
		int error;

		if (!LOAD(grid->schedulers[i].ended))
			continue;
		report.file = open_memstream(&report.text, &report.len);
		error = explain(grid, i, report.file);
		wda_schedulers_stop(grid);
		fail_with(grid, error, &report);
	}
}

/* Adds to the last error. A kernel that never waits keeps others from running, and is named. */
void wda_grid_name_running(const struct wda_grid *grid)
{
	for (uint32_t i = 0; i < grid->shared.nr_schedulers; i++) {
		const struct wda_core *kernel = LOAD(grid->shared.schedulers[i].running);

		if (kernel)
			wda_fail_further("; %s is running on core (%u, %u)", kernel->kernel->name,
					 kernel->part->core->x, kernel->part->core->y);
	}
}

static void list_waiters(FILE *file, const struct wdrt_part *part)
{
	for (uint32_t i = 0; part && i < part->nr_kernels; i++) {
		const struct wda_core *kernel = &part->kernels[i];

		if (kernel->state == WDRT_DONE)
			continue;
		fputs("\n  ", file);
		name(file, kernel);
		fputs(" waits ", file);
		fprintf(file, kernel->wait, kernel->wait_numbers[0], kernel->wait_numbers[1],
			*kernel->word);
	}
}

/* The schedulers are idle, and a command is unfinished. */
void wda_grid_end_deadlock(struct wda_grid *grid)
{
	struct report report = { 0 };

	wda_schedulers_stop(grid);
	report.file = open_memstream(&report.text, &report.len);
	if (report.file) {
		fprintf(report.file, "deadlock on %s:", grid->device);
		for (size_t i = 0; i < wda_nr_cores(grid); i++)
			list_waiters(report.file, grid->shared.cores[i].part);
	}
	fail_with(grid, EDEADLK, &report);
}

int wda_grid_cancel(struct wda_grid *grid)
{
	int err;

	GUARD(grid);

	if (!guard.grid)
		return -errno;
	wda_grid_review(grid);
	err = wda_schedulers_stop(grid);
	fail(grid, ECANCELED, "the grid's commands were cancelled");
	return err;
}
