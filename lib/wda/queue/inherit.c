// SPDX-License-Identifier: MIT
/*
 * Repairs a queue in a child of fork(), which has neither the rings nor the other threads. Any
 * thread may have been in the middle of a call on the queue, even the thread that forked.
 */
#include <sys/mman.h>

#include "queue.h"

/* Another thread was changing the lists. job.c and ring.c order their stores to allow this. */
static void repair_lists(struct wda_queue *queue)
{
	queue->last_finished = NULL;
	for (struct wda_job *job = queue->first_finished; job; job = job->library.next) {
		job->library.prev = queue->last_finished;
		queue->last_finished = job;
	}
	queue->nr_in_ring = 0;
	for (int tag = 0; tag < WDA_RING_ENTRIES; tag++) {
		struct wda_job *job = queue->in_ring[tag];

		if (job && job->library.place == JOB_FINISHED && job != queue->last_finished)
			wda_job_finish(queue, job);
		if (job && job->library.place == JOB_IN_RING)
			queue->nr_in_ring++;
		else
			queue->in_ring[tag] = NULL;
	}
}

static void forget_other_threads(struct wda_queue *queue)
{
	if (queue->lock.state != MUTEX_FREE && !wda_mutex_is_mine(&queue->lock)) {
		queue->lock = (struct wda_mutex){ 0 };
		repair_lists(queue);
	}
	if (queue->poller != wda_self())
		queue->poller = 0;
	if (queue->cpu_runner != wda_self())
		queue->cpu_runner = 0;
	/* This thread may be about to sleep for one of them. */
	queue->changed.broadcasts++;
}

static bool map_at(void *address, size_t size)
{
	return mmap(address, size, PROT_READ | PROT_WRITE,
		    MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) == address;
}

/* The signal handler that forked may return to code that uses the rings. */
static bool map_ended_rings(struct wda_queue *queue)
{
	if (!map_at(queue->rings, sizeof(*queue->rings)))
		return false;
	if (queue->doorbell && !map_at(queue->doorbell, sizeof(*queue->doorbell)))
		queue->doorbell = NULL;
	queue->rings->control.state = WDA_QUEUE_GONE;
	return true;
}

void wda_queue_inherit(struct wda_queue *queue)
{
	forget_other_threads(queue);
	/* The epoll set is the parent's too. */
	wda_notify_close(queue);
	if (queue->inherited)
		return;
	if (queue->attachment == ATTACHED_TO_DEVICE && wda_is_inside(queue))
		queue->inherited = map_ended_rings(queue);
	if (!queue->inherited) {
		wda_detach(queue, WDA_FORKED);
		wda_ring_end_all(queue, WDA_FORKED);
	}
	queue->is_counted = false;
}

void wda_release_inherited(struct wda_queue *queue)
{
	queue->inherited = false;
	munmap(queue->rings, sizeof(*queue->rings));
	if (queue->doorbell)
		munmap(queue->doorbell, sizeof(*queue->doorbell));
}
