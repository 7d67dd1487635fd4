// SPDX-License-Identifier: MIT
/*
 * Serves a job that the device holds at a fault.
 *
 * userfaultfd does not serve an IOMMU, so only the process itself can fault in such a page. The
 * page may never come, and no timeout or cancel should wait for it. So a helper pthread faults it
 * in, and then answers the device.
 */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "queue.h"

struct request {
	uint64_t hold;
	uint64_t address;
	bool write;
	bool came;
	bool was_locked;	/* the queue was locked, so try again */
};

/* A queue that has been closed meanwhile is not found. */
static void answer(struct wda_queue *queue, void *arg)
{
	struct request *request = arg;

	if (__atomic_load_n(&queue->hold, __ATOMIC_RELAXED) != request->hold)
		return;
	request->was_locked = !wda_mutex_try(&queue->lock);
	if (request->was_locked)
		return;
	if (queue->hold == request->hold)
		wda_ring_answer(queue, request->came);
	wda_unlock(queue);
}

static void *fetch(void *arg)
{
	struct request *request = arg;
	int64_t start;

	request->came = wda_fault_in(request->address, 1, request->write);
	for (start = wda_now_ns();; wda_poll(-1, wda_sleep_time(wda_now_ns() - start), NULL)) {
		request->was_locked = false;
		wda_queues_visit(answer, request);
		if (!request->was_locked)
			break;
	}
	free(request);
	return NULL;
}

static bool is_mapped(uint64_t address)
{
	unsigned char resident;

	return !mincore((void *)(uintptr_t)(address & -getpagesize()), 1, &resident) ||
	       errno != ENOMEM;
}

OFF_PATH void wda_serve_held(struct wda_queue *queue, const struct wda_completion *fault)
{
	bool write = fault->flags & WDA_C_WRITE;
	static uint64_t holds;
	struct request *request;

	UNINTERRUPTED_IN_SCOPE();

	if (queue->held_address != fault->fault_address)
		queue->held_count = 0;
	queue->held_address = fault->fault_address;
	queue->held_tag = fault->tag;
	if (queue->held_count++ >= MAX_RESUMES || !is_mapped(fault->fault_address)) {
		wda_ring_answer(queue, false);
		return;
	}
	__atomic_store_n(&queue->hold, __atomic_add_fetch(&holds, 1, __ATOMIC_RELAXED),
			 __ATOMIC_RELAXED);
	request = malloc(sizeof(*request));
	if (request)
		*request = (struct request){ queue->hold, fault->fault_address, write };
	if (!request || wda_spawn_helper(fetch, request)) {
		free(request);
		wda_ring_answer(queue, wda_fault_in(fault->fault_address, 1, write));
	}
}
