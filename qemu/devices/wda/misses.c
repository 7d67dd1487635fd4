// SPDX-License-Identifier: GPL-2.0-or-later
/* Fills the engine's cache from the SVA library, and invalidates it. */
#include "model.h"

_Static_assert(WDE_PAGE_SIZE == SVA_PAGE_SIZE, "the engine and the library count pages alike");

void wda_space_init(struct sva_space *space)
{
	wde_space_init(wda_engine_space(space), &WDA(space->sva)->engine);
}

void wda_space_exit(struct sva_space *space)
{
	wde_space_set_groups(wda_engine_space(space), NULL, 0);
}

void wda_invalidate(struct sva_space *space, u64 first, u64 last)
{
	wde_tlb_invalidate(wda_engine_space(space), first, last);
}

void wde_backend_wrote(void *host, size_t len)
{
	sva_wrote(host, len);
}

static struct wde_queue *queue_of(struct sva_miss *miss)
{
	return &container_of(miss, struct wda_queue, miss)->engine;
}

void wda_answered(struct sva_device *sva, struct sva_miss *miss, bool served)
{
	if (served)
		wde_engine_count_fault(&WDA(sva)->engine, miss ? queue_of(miss) : NULL);
}

void wda_resume(struct sva_miss *miss, bool retry)
{
	wde_queue_resume(queue_of(miss), retry);
}

void wda_serve_miss(struct wda_queue *queue)
{
	struct wde_space *space = wda_engine_space(queue->space);
	const struct wde_miss *miss = &queue->engine.miss;
	struct wde_fill fill;
	int found;

	if (!miss->again)
		sva_miss_forget(&queue->miss);
	wde_tlb_fill_begin(space, &fill, miss);
	found = sva_translate(queue->space, miss->address, miss->pages, miss->write, fill.host);
	wde_tlb_fill_end(space, &fill, MAX(found, 0));
	if (!found) {
		sva_miss_request(&queue->miss, queue->space, miss->address, miss->pages,
				 miss->write);
		return;
	}
	sva_miss_forget(&queue->miss);
	wde_queue_resume(&queue->engine, found > 0);
}
