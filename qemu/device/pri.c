// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Page requests.
 *
 * A miss asks for the pages ahead too, as one group. Linux fails a group at its
 * first bad page, which need not be the one that the job waits for. So after a
 * failure the device asks for that page alone, and only then gives up.
 *
 * Whatever the answer, the job just tries again. If it misses again, the
 * queue remembers how far things have come.
 */
#include "model.h"

#include "hw/pci/pcie.h"

#include "../trace.h"

/* Pages that never arrive must leave room for other processes' requests. */
#define GROUPS_PER_SPACE	4
#define SHARE_OF_FREE		8

/* Against a page that the system supplies and the IOMMU still will not translate. */
#define MAX_ATTEMPTS		32

#define OVERFLOW_RETRY_MS	1

static int64_t now_ms(void)
{
	return qemu_clock_get_ms(QEMU_CLOCK_VIRTUAL);
}

static void wake_waiters(void *opaque)
{
	struct wda_model *wda = opaque;
	struct wda_queue *queue;

	while (!wda->paused && (queue = QTAILQ_FIRST(&wda->waiters))) {
		QTAILQ_REMOVE(&wda->waiters, queue, waiter);
		wde_queue_resume(&queue->engine, true);
	}
}

void wda_pri_init(struct wda_model *wda)
{
	QTAILQ_INIT(&wda->waiters);
	wda->overflow_timer = timer_new_ms(QEMU_CLOCK_VIRTUAL, wake_waiters, wda);
}

/* The queue's miss is over, or it has stopped. An answer may still come. */
void wda_pri_forget(struct wda_queue *queue)
{
	if (queue->group)
		queue->group->queue = NULL;
	if (QTAILQ_IN_USE(queue, waiter))
		QTAILQ_REMOVE(&queue->wda->waiters, queue, waiter);
	queue->group = NULL;
	queue->attempts = 0;
	queue->ask_for_one = false;
	queue->refused = false;
}

static void give_up(struct wda_queue *queue)
{
	wda_pri_forget(queue);
	wde_queue_resume(&queue->engine, false);
}

/* How many requests a group of this space may have now. */
static unsigned int allowance(struct wda_space *space)
{
	struct wda_model *wda = space->wda;
	u32 credits = MIN(pcie_pri_get_req_alloc(&wda->pci), WDA_PRI_CAPACITY);
	u32 spoken_for = wda->nr_requests + WDA_PRI_GROUPS - wda->nr_groups;

	if (wda->paused || wda->nr_groups == WDA_PRI_GROUPS || space->groups == GROUPS_PER_SPACE ||
	    wda->nr_requests >= credits)
		return 0;
	/* Each free index has a credit put by, so only the rest goes on pages ahead. */
	return 1 + (credits > spoken_for ? (credits - spoken_for) / SHARE_OF_FREE : 0);
}

/* Linux matches requests to groups by index alone, so these are unique in the device. */
static unsigned int free_index(struct wda_model *wda)
{
	do
		wda->next_group = (wda->next_group + 1) % WDA_PRI_GROUPS;
	while (wda->groups[wda->next_group].space);
	return wda->next_group;
}

static int send_group(struct wda_queue *queue, unsigned int pages)
{
	const struct wde_miss *miss = &queue->engine.miss;
	struct wda_space *space = queue->space;
	struct wda_model *wda = queue->wda;
	unsigned int index = free_index(wda);
	int err = 0;

	for (unsigned int i = 0; i < pages && !err; i++)
		err = pci_pri_request_page(&wda->pci, space->pasid, false, false,
					   miss->address + i * WDE_PAGE_SIZE, i == pages - 1, index,
					   !miss->write, miss->write);
	trace_wda_page_request(space->pasid, miss->address, pages, miss->write ? 'w' : 'r', index,
			       err);
	if (err)
		return err;

	wda->groups[index] = (struct wda_group){ space, queue, pages, now_ms() };
	wda->nr_groups++;
	wda->nr_requests += pages;
	space->groups++;
	space->refs++;
	queue->group = &wda->groups[index];
	queue->attempts++;
	return 0;
}

/* The first of @pages at the queue's miss has no translation. */
void wda_pri_request(struct wda_queue *queue, unsigned int pages)
{
	struct wda_model *wda = queue->wda;
	int err;

	if (queue->refused || queue->attempts == MAX_ATTEMPTS || !pcie_pri_enabled(&wda->pci)) {
		give_up(queue);
		return;
	}
	pages = MIN(queue->ask_for_one ? 1 : pages, allowance(queue->space));
	err = pages ? send_group(queue, pages) : -EAGAIN;
	if (err == -ENOSPC)
		/* The IOMMU's queue overflowed, and the part that was sent is discarded. */
		timer_mod(wda->overflow_timer, now_ms() + OVERFLOW_RETRY_MS);
	if (err == -ENOSPC || err == -EAGAIN)
		QTAILQ_INSERT_TAIL(&wda->waiters, queue, waiter);
	else if (err)
		/* The process has exited, and no answer will come. */
		give_up(queue);
}

static void end_group(struct wda_group *group)
{
	struct wda_space *space = group->space;

	space->wda->nr_groups--;
	space->wda->nr_requests -= group->pages;
	space->groups--;
	*group = (struct wda_group){ 0 };
	wda_space_put(space);
}

void wda_pri_respond(IOMMUPRINotifier *notifier, IOMMUPRIResponse *response)
{
	struct wda_space *space = container_of(notifier, struct wda_space, responses);
	struct wda_model *wda = space->wda;
	struct wda_group *group = &wda->groups[response->prgi % WDA_PRI_GROUPS];
	struct wda_queue *queue = group->queue;

	trace_wda_page_response(space->pasid, response->prgi, response->response_code);
	if (group->space != space)
		return;
	if (response->response_code == IOMMU_PRI_RESP_SUCCESS)
		wde_engine_count_fault(&wda->engine, queue ? &queue->engine : NULL);
	if (queue) {
		queue->group = NULL;
		if (response->response_code != IOMMU_PRI_RESP_SUCCESS) {
			queue->refused = group->pages == 1;
			queue->ask_for_one = true;
		}
		wde_queue_resume(&queue->engine, true);
	}
	end_group(group);
	wake_waiters(wda);
}

void wda_pri_set_paused(struct wda_model *wda, bool paused)
{
	wda->paused = paused;
	wake_waiters(wda);
}

u32 wda_pri_oldest_ms(struct wda_model *wda)
{
	int64_t now = now_ms(), oldest = now;

	for (unsigned int i = 0; i < WDA_PRI_GROUPS; i++)
		if (wda->groups[i].space)
			oldest = MIN(oldest, wda->groups[i].sent_ms);
	return MIN(now - oldest, INT32_MAX);
}

/* Every queue has stopped. */
void wda_pri_reset(struct wda_model *wda)
{
	for (unsigned int i = 0; i < WDA_PRI_GROUPS; i++)
		if (wda->groups[i].space)
			end_group(&wda->groups[i]);
	wda->paused = false;
}
