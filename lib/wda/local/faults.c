// SPDX-License-Identifier: MIT
/*
 * Translates addresses for the embedded device. Each address is its own translation, so it is
 * enough to learn from the kernel that the page allows the access.
 */
#include <sys/mman.h>

#include "local.h"

#define PAGE_ENTRIES	(WDE_TLB_SETS * WDE_TLB_WAYS)
#define BLOCK_ENTRIES	(WDE_BLOCK_SETS * WDE_TLB_WAYS)

/* Under fault_lock. A job that goes on missing has more data than even blocks can cover. */
static bool is_scattered(struct wda_local_queue *queue)
{
	if (queue->flushes != queue->space.total_flushes)
		queue->lone_misses = 0;
	queue->flushes = queue->space.total_flushes;
	if (queue->engine.miss.pages != 1)
		return false;
	queue->lone_misses++;
	return queue->lone_misses > PAGE_ENTRIES &&
	       (queue->lone_misses < PAGE_ENTRIES + 4 * BLOCK_ENTRIES ||
		!(queue->lone_misses % WDE_FILL_PAGES));
}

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
	fault->is_scattered = is_scattered(queue);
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

static bool is_resident(u64 block)
{
	unsigned char pages[WDE_FILL_PAGES];

	if (mincore((void *)(uintptr_t)block, WDE_BLOCK_SIZE, pages))
		return false;
	for (size_t i = 0; i < WDE_BLOCK_SIZE / getpagesize(); i++)
		if (!(pages[i] & 1))
			return false;
	return true;
}

/*
 * A whole block takes one entry in the cache. Pages that nobody has used yet are left alone. It is
 * never for writing, which would copy or dirty pages that the job does not write.
 */
static unsigned int populate(struct wde_miss *miss, bool try_block)
{
	u64 block = miss->address & ~(WDE_BLOCK_SIZE - 1);
	size_t len = miss->pages * WDE_PAGE_SIZE;

	if (try_block && !miss->write && is_resident(block) &&
	    wde_populate(block, WDE_BLOCK_SIZE, false) == WDE_BLOCK_SIZE) {
		miss->address = block;
		miss->pages = WDE_FILL_PAGES;
		return miss->pages;
	}
	return wde_populate(miss->address, len, miss->write) / WDE_PAGE_SIZE;
}

void local_fault_serve(struct local_device *device, struct local_fault *fault)
{
	struct wde_miss miss = fault->fill.miss;
	unsigned int pages = populate(&miss, fault->is_scattered);
	struct wda_local_queue *queue;

	for (unsigned int i = 0; i < pages; i++)
		fault->fill.host[i] = (void *)(uintptr_t)(miss.address + i * WDE_PAGE_SIZE);
	pthread_mutex_lock(&device->fault_lock);
	queue = fault->queue;
	if (queue) {
		fault->fill.miss = miss;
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
