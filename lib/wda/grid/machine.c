// SPDX-License-Identifier: MIT
/* Implements, for the CPU, the machine functions that lib/runtime/grid calls. */
#include <limits.h>

#include "../../runtime/grid/coroutine.h"
#include "grid.h"

static struct wda_queue *queue_of(const struct wdrt_scheduler *sched)
{
	return wda_grid_of(sched)->schedulers[sched - sched->grid->schedulers].tq->queue;
}

static void wake(const struct wda_grid *grid, struct wda_queue *queue, uint32_t *word)
{
	if (grid->on_device) {
		wda_ring_nudge(wda_lock(queue));
		wda_unlock(queue);
	} else {
		wda_futex_wake(word, INT_MAX);
	}
}

void wdrt_machine_sleep(struct wdrt_scheduler *sched, uint32_t sleep_seq)
{
	wda_futex_wait(&sched->sleep_seq, sleep_seq, NULL);
}

void wdrt_machine_wake(struct wdrt_scheduler *sched)
{
	wake(wda_grid_of(sched), queue_of(sched), &sched->sleep_seq);
}

void wdrt_machine_wake_host(struct wdrt_grid *shared)
{
	struct wda_grid *grid = (struct wda_grid *)shared;
	const struct wd_descriptor *event = LOAD(grid->event);

	NO_CANCEL_IN_SCOPE();

	wake(grid, grid->wait_queue, &shared->notify_seq);
	if (!grid->on_device && event)
		wda_event_set(event, true);
}

struct wdrt_result wdrt_run_job(struct wdrt_scheduler *sched, const struct wda_descriptor *desc)
{
	struct wda_job job;

	wda_prep(&job, desc->op, (void *)(uintptr_t)desc->dst, desc->dst_len,
		 (void *)(uintptr_t)desc->src, desc->src_len);
	job.flags = desc->flags;
	job.level = desc->level;
	job.result.status = WDA_NO_MEMORY;
	wda_run(queue_of(sched), &job);
	return (struct wdrt_result){ job.result.status, job.result.produced, job.result.value };
}

void wdrt_move(void *dst, const void *src, size_t len)
{
	if (len)
		memmove(dst, src, len);
}

/* A device kernel that got here through a library call cannot switch stacks, so it fails. */
void wdrt_check_can_suspend(struct wda_core *self)
{
	if (!wda_grid_of(self->sched)->on_device)
		return;
	if (!self->sched->failure.error)
		self->sched->failure = (struct wdrt_failure){
			.error = ENOEXEC,
			.format = "waits in a function that has no code for the device",
		};
	pthread_exit(NULL);
}
