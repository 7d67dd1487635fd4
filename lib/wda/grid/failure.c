// SPDX-License-Identifier: MIT
/* Describes the failures of a grid, and records which commands they dropped. */
#include "grid.h"

struct report {
	FILE *file;
	char *text;
	size_t len;
};

static void drop_commands(struct wda_cq *cq, int error, const char *reason)
{
	struct wdrt_cq *shared = &cq->shared;
	struct wda_dropped *range;

	if (shared->done == shared->enqueued)
		return;
	range = malloc(sizeof(*range) + strlen(reason) + 1);
	if (range) {
		*range = (struct wda_dropped){ cq->dropped, shared->done, shared->enqueued, error };
		memcpy(range->reason, reason, strlen(reason) + 1);
		cq->dropped = range;
	} else {
		cq->unexplained = shared->enqueued;
	}
	cq->failed = true;
	shared->done = shared->enqueued;
	shared->current = NULL;
	shared->trace_end = NULL;
	shared->launched = false;
}

/* The schedulers must have been told to stop. */
static void fail(struct wda_grid *grid, int error, const char *reason)
{
	for (uint32_t i = 0; i < grid->shared.nr_cqs; i++)
		drop_commands(wda_cq_at(grid, i), error, reason);
	wda_grid_retire(grid);
	wdrt_notify_host(&grid->shared);
}

static void fail_with(struct wda_grid *grid, int error, struct report *report)
{
	bool written = report->file && !fclose(report->file);

	fail(grid, error, written ? report->text : strerror(error));
	free(report->text);
}

/* Returns 0 for a command that has finished, or the error that dropped it. */
int wda_cq_error(const struct wda_cq *cq, uint64_t position)
{
	for (const struct wda_dropped *range = cq->dropped; range; range = range->next)
		if (position > range->first && position <= range->last)
			return wda_fail_at_length(range->error, range->reason);
	if (position && position <= cq->unexplained)
		return wda_fail(ENOMEM, "commands were dropped, with no memory to record why");
	return 0;
}

static void name(FILE *file, const struct wda_core *instance)
{
	const struct wdrt_core *core = instance->part->core;

	if (instance->kernel->role)
		fprintf(file, "%s \"%s\"", instance->kernel->role, instance->kernel->name);
	else
		fprintf(file, "%s on core (%u, %u)", instance->kernel->name, core->x, core->y);
}

static int explain(struct wda_grid *grid, uint32_t index, FILE *file)
{
	const struct wdrt_scheduler *sched = &grid->shared.schedulers[index];
	const struct wdrt_failure *failure = &sched->failure;
	const uint64_t *numbers = failure->numbers;
	const struct wda_job operation = { .dst_len = numbers[0], .result = { failure->status } };
	int err = wda_scheduler_join(grid, index);

	err = err ?: wda_job_error(&operation);
	if (!file)
		return -err ?: failure->error ?: ECANCELED;
	if (sched->running)
		name(file, sched->running);
	else
		fputs("a command", file);
	if (err) {
		fprintf(file, " failed: %s", wda_last_error());
		return -err;
	}
	fputc(' ', file);
	fprintf(file, failure->format ?: "ended its thread", numbers[0], numbers[1], numbers[2],
		numbers[3]);
	return failure->error ?: ECANCELED;
}

/* If a scheduler has ended by itself, this stops the grid and drops its commands. */
void wda_grid_check_failure(struct wda_grid *grid)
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

/* Names the running kernels in the last error. One that never waits keeps others from running. */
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

/* Call this when the schedulers are idle although a command is unfinished. */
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
	wda_grid_check_failure(grid);
	err = wda_schedulers_stop(grid);
	fail(grid, ECANCELED, "the grid's commands were cancelled");
	return err;
}
