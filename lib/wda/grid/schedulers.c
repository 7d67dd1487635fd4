// SPDX-License-Identifier: MIT
/* Starts and stops the scheduler threads that run a grid's cores. */
#include "grid.h"

#define MAX_CPU_SCHEDULERS	16
#define STOP_MS			3000

static size_t workers_of(struct wda_grid *grid)
{
	size_t count;

	if (!grid->on_device) {
		count = sysconf(_SC_NPROCESSORS_ONLN);
		return MIN(count, MAX_CPU_SCHEDULERS);
	}
	wda_lock(grid->wait_queue);
	count = grid->wait_queue->rings->control.workers;
	wda_unlock(grid->wait_queue);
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

/* Opens a queue for each scheduler. If queues run out, the grid has fewer schedulers. */
int wda_schedulers_open(struct wda_grid *grid, unsigned int flags, unsigned int max_workers)
{
	size_t workers = workers_of(grid), cores = wda_nr_cores(grid);
	size_t wanted = MIN(MIN(workers, max_workers), cores);
	struct wdrt_grid *shared = &grid->shared;

	grid->schedulers = calloc(wanted, sizeof(*grid->schedulers));
	shared->cores = calloc(cores, sizeof(*shared->cores));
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
	wda_current_grid = wda_grid_of(arg);
	if (!wda_current_grid->on_device)
		wda_caller = CALLER_CPU_ONLY;
}

static void ended(void *arg)
{
	struct wdrt_scheduler *sched = arg;
	struct wda_grid *grid = wda_grid_of(sched);

	wda_fibers_end(grid, sched);
	STORE(grid->schedulers[sched - grid->shared.schedulers].ended, true);
	wdrt_notify_host(&grid->shared);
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
	return wda_thread_start_internal(sched->thread, sched->tq, &hooks);
}

int wda_schedulers_start(struct wda_grid *grid)
{
	struct wdrt_grid *shared = &grid->shared;
	int err = wda_schedulers_stopping(grid) ? wda_schedulers_stop(grid) : 0;

	if (grid->running)
		return err;
	shared->stop = false;
	shared->first_waiting = NULL;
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

/* Joins a scheduler that ended by itself. Returns 0, or its fault with the error set. */
int wda_scheduler_join(struct wda_grid *grid, uint32_t index)
{
	const struct wda_core *kernel = grid->shared.schedulers[index].running;
	struct wda_thread *thread = grid->schedulers[index].thread;

	/* The message should name the user's kernel, and not the scheduler's function. */
	if (thread->task)
		thread->task->entry = kernel && !kernel->kernel->role ? kernel->code : NULL;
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

/* Kernels keep their state, for error reports. No command runs afterwards, even if this fails. */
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
 * Returns whether nothing will run until the host acts. With @notify, the host is notified when the
 * grid next becomes idle. Two equal readings prove that all schedulers slept at the same time.
 */
bool wda_schedulers_idle(struct wda_grid *grid, bool notify)
{
	uint64_t before, after;

	if (notify)
		wdrt_request_wakeup(&grid->shared.idle_awaited);
	return all_asleep(&grid->shared, &before) && all_asleep(&grid->shared, &after) &&
	       before == after;
}
