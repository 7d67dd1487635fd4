// SPDX-License-Identifier: MIT
/* Starting and stopping the threads that carry a grid's cores. */
#include <stdlib.h>
#include <unistd.h>

#include "grid.h"

#define MAX_CPU_SCHEDULERS	16
#define STOP_MS			3000

__thread const struct wda_grid *wda_current_grid;

static size_t min(size_t a, size_t b)
{
	return a < b ? a : b;
}

static size_t workers_of(struct wda_grid *grid)
{
	size_t count;

	if (!grid->on_device)
		return min(sysconf(_SC_NPROCESSORS_ONLN), MAX_CPU_SCHEDULERS);
	wda_lock(grid->listener);
	count = grid->listener->rings->control.workers;
	wda_unlock(grid->listener);
	return count ?: 1;
}

static void divide_cores(struct wdrt_grid *shared)
{
	for (uint32_t i = 0, turn = 0; i < shared->width * shared->height; i++) {
		shared->cores[i] = (struct wdrt_core){
			.sched = &shared->schedulers[turn],
			.x = i % shared->width,
			.y = i / shared->width,
			.fast = shared->cores[i].fast,
		};
		turn = turn + 1 < shared->nr_schedulers ? turn + 1 : 0;
	}
	shared->dispatcher = (struct wdrt_core){ .sched = shared->schedulers };
}

/* Fewer schedulers will do, if the queues run out. */
int wda_schedulers_open(struct wda_grid *grid, unsigned int flags, unsigned int max_workers)
{
	size_t wanted = min(min(workers_of(grid), max_workers), wda_nr_cores(grid));
	struct wdrt_grid *shared = &grid->shared;

	grid->schedulers = calloc(wanted, sizeof(*grid->schedulers));
	shared->cores = calloc(wda_nr_cores(grid), sizeof(*shared->cores));
	shared->schedulers = aligned_alloc(_Alignof(struct wdrt_scheduler),
					   wanted * sizeof(*shared->schedulers));
	if (!grid->schedulers || !shared->cores || !shared->schedulers)
		return wda_no_memory();
	for (; shared->nr_schedulers < wanted; shared->nr_schedulers++) {
		struct wda_thread_queue *tq =
			wda_thread_queue_open(grid->device, flags | WDA_OPEN_SLEEP);

		if (!tq)
			break;
		grid->schedulers[shared->nr_schedulers].tq = tq;
	}
	if (!shared->nr_schedulers)
		return -errno;
	grid->info.workers = shared->nr_schedulers;
	divide_cores(shared);
	return 0;
}

void wda_schedulers_close(struct wda_grid *grid)
{
	while (wda_schedulers_stop(grid))
		;
	for (uint32_t i = 0; i < grid->shared.nr_schedulers; i++)
		wda_thread_queue_close(grid->schedulers[i].tq);
	free(grid->schedulers);
	free(grid->shared.schedulers);
	free(grid->shared.cores);
}

/* These two run on a scheduler's pthread. A kernel that it calls there stays on the CPU. */
static void began(void *arg)
{
	wda_current_grid = (struct wda_grid *)((struct wdrt_scheduler *)arg)->grid;
	if (!wda_current_grid->on_device)
		wda_caller = CALLER_TIED;
}

static void ended(void *arg)
{
	struct wdrt_scheduler *sched = arg;
	struct wda_grid *grid = (struct wda_grid *)sched->grid;

	wda_fibers_end(grid, sched);
	STORE(grid->schedulers[sched - grid->shared.schedulers].ended, true);
	wdrt_tell_host(&grid->shared);
}

static int open_streams(struct wda_grid *grid, struct wda_queue *queue, uint32_t ids[2])
{
	int err = wda_attach(wda_lock(queue));

	for (int i = 0; i < 2 && !err; i++) {
		struct wda_stream *stream = &queue->own_streams[i];

		if (!grid->codecs[i])
			continue;
		err = grid->on_device ? wda_stream_to_device(stream) : wda_host_codec_alloc(stream);
		ids[i] = stream->id;
	}
	wda_unlock(queue);
	return err;
}

static int start(struct wda_grid *grid, uint32_t index)
{
	static const struct wda_thread_hooks hooks = { began, ended };
	struct wdrt_scheduler *shared = &grid->shared.schedulers[index];
	struct wda_scheduler *sched = &grid->schedulers[index];
	int err = open_streams(grid, sched->tq->queue, shared->streams);

	if (err)
		return err;
	sched->ended = false;
	sched->thread = wda_thread_create(grid->device, wda_grid_schedule, shared);
	if (!sched->thread)
		return -errno;
	return wda_thread_start_resident(sched->thread, sched->tq, &hooks);
}

int wda_schedulers_start(struct wda_grid *grid)
{
	struct wdrt_grid *shared = &grid->shared;
	int err = wda_schedulers_stopping(grid) ? wda_schedulers_stop(grid) : 0;

	if (grid->running)
		return err;
	shared->stop = false;
	shared->next_in_line = NULL;
	for (uint32_t i = 0; i < shared->nr_schedulers; i++)
		shared->schedulers[i] = (struct wdrt_scheduler){ .grid = shared };
	divide_cores(shared);
	grid->running = true;
	for (uint32_t i = 0; i < shared->nr_schedulers && !err; i++)
		err = start(grid, i);
	if (err) {
		wda_schedulers_stop(grid);
		errno = -err;
	}
	return err;
}

/* Of one that has ended by itself: 0, or its fault and a wda_last_error(). */
int wda_scheduler_join(struct wda_grid *grid, uint32_t index)
{
	const struct wda_core *kernel = grid->shared.schedulers[index].running;
	struct wda_thread *thread = grid->schedulers[index].thread;

	/* A fault is under the kernel, as far as its author is concerned. */
	if (thread->task)
		thread->task->entry = kernel && !kernel->kernel->is_node ? kernel->code : NULL;
	return wda_thread_join(thread, NULL);
}

/* A kernel on the CPU, or a library call, may never come to a point where it can be stopped. */
static int await_end(struct wda_grid *grid, uint32_t index)
{
	struct wda_thread *thread = grid->schedulers[index].thread;
	const struct wda_core *kernel;
	struct wda_saved_error saved;
	bool late;

	wda_error_save(&saved);
	do {
		kernel = LOAD(grid->shared.schedulers[index].running);
		late = thread && thread->tq &&
		       wda_thread_timed_join(thread, NULL, STOP_MS) == -ETIMEDOUT;
	} while (late && !kernel);
	wda_error_restore(&saved);
	if (late)
		return wda_fail(EBUSY, "%s on core (%u, %u) is in a call that cannot be cancelled",
				kernel->kernel->name, kernel->part->core->x, kernel->part->core->y);
	wda_thread_destroy(thread);
	grid->schedulers[index].thread = NULL;
	return 0;
}

/* Each kernel stays as it was, for a diagnosis. No command runs any more, even after an error. */
int wda_schedulers_stop(struct wda_grid *grid)
{
	struct wdrt_grid *shared = &grid->shared;
	int err = 0;

	if (!grid->running)
		return 0;
	__atomic_store_n(&shared->stop, true, __ATOMIC_SEQ_CST);
	for (uint32_t i = 0; i < shared->nr_schedulers; i++) {
		if (!grid->on_device)
			wdrt_wake_scheduler(&shared->schedulers[i]);
		if (grid->schedulers[i].thread)
			wda_thread_cancel(grid->schedulers[i].thread);
	}
	for (uint32_t i = 0; i < shared->nr_schedulers && !err; i++)
		err = await_end(grid, i);
	grid->running = err;
	return err;
}

static bool all_asleep(const struct wdrt_grid *shared, uint64_t *sum)
{
	*sum = 0;
	for (uint32_t i = 0; i < shared->nr_schedulers; i++) {
		uint32_t seq = LOAD(shared->schedulers[i].sleep_seq);

		if (!(seq % 2) || LOAD(shared->schedulers[i].inbox))
			return false;
		*sum += seq;
	}
	return true;
}

/*
 * Whether nothing will run until the host acts. With @ask, there will be news when
 * that next is so. Two looks that agree show that all schedulers napped at one moment.
 */
bool wda_schedulers_idle(struct wda_grid *grid, bool ask)
{
	uint64_t before, after;

	if (ask)
		wdrt_ask(&grid->shared.idle_awaited);
	return all_asleep(&grid->shared, &before) && all_asleep(&grid->shared, &after) &&
	       before == after;
}
