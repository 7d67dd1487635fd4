// SPDX-License-Identifier: MIT
/*
 * A job that the device holds at a fault. Some pages only come for their owner:
 * userfaultfd serves no IOMMU. Such a page may also never come, and no timeout
 * or cancel should wait for it, so a pthread asks for it and then answers.
 */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "internal.h"

struct request {
	uint64_t hold;
	uint64_t address;
	bool write;
};

static void *fetch(void *arg)
{
	struct request *request = arg;
	bool came = wda_bring_in(request->address, 1, request->write);
	struct wda_queue *queue = wda_lock_holder(request->hold);

	if (queue) {
		wda_ring_answer(queue, came);
		wda_unlock(queue);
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
		wda_ring_answer(queue, wda_bring_in(fault->fault_address, 1, write));
	}
}
