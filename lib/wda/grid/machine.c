// SPDX-License-Identifier: MIT
/* What a grid's runtime needs of the CPU: as a carrier there, and as the host of any. */
#include <limits.h>
#include <unistd.h>

#include "../../runtime/cores/machine.h"
#include "grid.h"

static struct wda_grid *grid_of(const struct wdrt_carrier *carrier)
{
	return (struct wda_grid *)carrier->grid;
}

static struct wda_queue *queue_of(const struct wdrt_carrier *carrier)
{
	return grid_of(carrier)->carriers[carrier - carrier->grid->carriers].lane->queue;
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

void wdrt_nap(struct wdrt_carrier *carrier, uint32_t naps)
{
	wda_futex_wait(&carrier->naps, naps, NULL);
}

void wdrt_wake_carrier(struct wdrt_carrier *carrier)
{
	wake(grid_of(carrier), queue_of(carrier), &carrier->naps);
}

void wdrt_wake_host(struct wdrt_grid *shared)
{
	struct wda_grid *grid = (struct wda_grid *)shared;
	const struct wd_descriptor *event = LOAD(grid->event);

	NO_CANCEL_IN_SCOPE();

	wake(grid, grid->listener, &shared->news);
	if (!grid->on_device && event)
		wda_event_set(event, true);
}

struct wdrt_outcome wdrt_operate(struct wdrt_carrier *carrier, const struct wda_descriptor *desc)
{
	struct wda_job job;

	wda_prep(&job, desc->op, (void *)(uintptr_t)desc->dst, desc->dst_len,
		 (void *)(uintptr_t)desc->src, desc->src_len);
	job.flags = desc->flags;
	job.level = desc->level;
	job.result.status = WDA_NO_MEMORY;
	wda_run(queue_of(carrier), &job);
	return (struct wdrt_outcome){ job.result.status, job.result.produced, job.result.value };
}

void wdrt_move(void *dst, const void *src, size_t len)
{
	if (len)
		memmove(dst, src, len);
}

/* The kernel's other registers are on the device, so there is nothing here to switch to. */
void wdrt_check_side(struct wda_core *self)
{
	if (!grid_of(self->carrier)->on_device)
		return;
	if (!self->carrier->mistake.error)
		self->carrier->mistake = (struct wdrt_mistake){
			.error = ENOEXEC,
			.format = "waits in a function that has no code for the device",
		};
	pthread_exit(NULL);
}
