// SPDX-License-Identifier: MIT
/*
 * Translates addresses for the embedded device. Each address is its own translation, so it is
 * enough to learn from the kernel that the page allows the access.
 */
#include "local.h"

/* The thread that met the miss serves it, after the turn. A cancel need not wait for that. */
void wde_backend_translate(struct wde_queue *engine_queue)
{
	struct local_device *device = to_local_device(engine_queue->engine);
	struct wda_local_queue *queue = to_local_queue(engine_queue);
	struct local_fault *fault = &local_thread->fault;

	local_thread->has_fault = true;
	pthread_mutex_lock(&device->fault_lock);
	fault->queue = queue;
	queue->fault = fault;
	wde_tlb_fill_begin(&queue->space, &fault->fill, &engine_queue->miss);
	pthread_mutex_unlock(&device->fault_lock);
}

/* Under fault_lock. */
static void end_fault(struct wda_local_queue *queue, unsigned int pages)
{
	wde_tlb_fill_end(&queue->space, &queue->fault->fill, pages);
	queue->fault->queue = NULL;
	queue->fault = NULL;
}

void local_fault_serve(struct local_device *device, struct local_fault *fault)
{
	const struct wde_miss *miss = &fault->fill.miss;
	size_t len = wde_populate(miss->address, miss->pages * WDE_PAGE_SIZE, miss->write);
	unsigned int pages = len / WDE_PAGE_SIZE;
	struct wda_local_queue *queue;

	for (unsigned int i = 0; i < pages; i++)
		fault->fill.host[i] = (void *)(uintptr_t)(miss->address + i * WDE_PAGE_SIZE);
	pthread_mutex_lock(&device->fault_lock);
	queue = fault->queue;
	if (queue) {
		end_fault(queue, pages);
		if (pages)
			wde_engine_count_fault(&device->engine, &queue->engine);
		wde_queue_resume(&queue->engine, pages);
	}
	pthread_mutex_unlock(&device->fault_lock);
}

void wde_backend_forget(struct wde_queue *engine_queue)
{
	struct local_device *device = to_local_device(engine_queue->engine);
	struct wda_local_queue *queue = to_local_queue(engine_queue);

	pthread_mutex_lock(&device->fault_lock);
	if (queue->fault)
		end_fault(queue, 0);
	pthread_mutex_unlock(&device->fault_lock);
}
