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
	wde_jit_space_exit(wda_engine_space(space));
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
	if (miss->resume == wda_resume_ahead)
		return &container_of(miss, struct wda_queue, ahead)->engine;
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

/* The job will find the pages, or miss them, when it gets there. */
void wda_resume_ahead(struct sva_miss *ahead, bool retry)
{
}

/* How many bytes of the job's buffer lie at @address and beyond. A thread has no buffer. */
static u64 buffer_left(const struct wde_queue *queue, u64 address, bool write)
{
	const struct wda_descriptor *desc = &queue->job.desc;
	u64 offset = address - ((write ? desc->dst : desc->src) & ~queue->tag_bits);
	u64 len = write && desc->op != WDA_OP_COPY ? desc->dst_len : desc->src_len;

	return offset < len ? len - offset : 0;
}

/* A job that is near the end of the pages that it has asked for will probably need more. */
static void look_ahead(struct wda_queue *queue, const struct wde_miss *miss)
{
	u64 *end = &queue->asked_until[miss->write];
	u64 len = MIN(buffer_left(&queue->engine, *end, miss->write), WDE_BLOCK_SIZE);

	if (*end - miss->address > WDE_BLOCK_SIZE || queue->ahead.group)
		return;
	sva_miss_request_ahead(&queue->ahead, queue->space, *end, DIV_ROUND_UP(len, SVA_PAGE_SIZE),
			       miss->write);
	if (queue->ahead.group)
		*end = queue->ahead.end;
}

/* Their pages may never arrive, and other memory may be at those addresses by now. */
static void forget_earlier_jobs(struct wda_queue *queue)
{
	if (queue->jobs_before == queue->engine.usage.jobs)
		return;
	queue->jobs_before = queue->engine.usage.jobs;
	sva_miss_forget(&queue->ahead);
	memset(queue->asked_until, 0, sizeof(queue->asked_until));
}

void wda_serve_miss(struct wda_queue *queue)
{
	struct wde_space *space = wda_engine_space(queue->space);
	/* A copy, because the job runs again as soon as it is resumed */
	const struct wde_miss miss = queue->engine.miss;
	struct wde_fill fill;
	bool waits;
	int found;

	if (!miss.again)
		sva_miss_forget(&queue->miss);
	forget_earlier_jobs(queue);
	/* Or the job would follow the guest through these pages, with a miss for every few. */
	waits = sva_miss_take_over(&queue->miss, &queue->ahead, miss.address, miss.write);
	look_ahead(queue, &miss);
	if (waits)
		return;
	wde_tlb_fill_begin(space, &fill, &miss);
	found = sva_translate(queue->space, miss.address, miss.pages, miss.write, fill.host);
	wde_tlb_fill_end(space, &fill, MAX(found, 0));
	if (found) {
		sva_miss_forget(&queue->miss);
		wde_queue_resume(&queue->engine, found > 0);
	} else {
		sva_miss_request(&queue->miss, queue->space, miss.address, miss.pages, miss.write);
		queue->asked_until[miss.write] = queue->miss.end;
	}
}
