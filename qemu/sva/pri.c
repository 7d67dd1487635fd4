// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Sends page requests to the IOMMU, and handles its responses. Behind an IOMMU
 * that stalls, stall.c takes the place of the PCI messages.
 *
 * A miss asks for the pages ahead too, as one group. Linux fails a group at its
 * first bad page, which need not be the one that the job waits for. So after a
 * failure the device asks for that page alone, and only then gives up.
 *
 * After any response, the job tries again. If it misses again, struct sva_miss
 * records which of these steps comes next.
 */
#include "internal.h"

#include "hw/pci/pcie.h"
#include "trace/trace-hw_misc.h"

/* Pages that never arrive must leave room for other processes' requests. */
#define GROUPS_PER_SPACE	4
#define SHARE_OF_FREE		7	/* of 1024 credits, that allows two full groups */

/*
 * These end the loop if the guest supplies a page and the IOMMU still does not translate it. Only
 * quick attempts count: a guest may answer a request for a slow page early, to free its credit.
 */
#define MAX_ATTEMPTS		32
#define MAX_LOOP_MS		1000
#define QUICK_MS		10

#define OVERFLOW_RETRY_MS	1

static int64_t now_ms(void)
{
	return qemu_clock_get_ms(QEMU_CLOCK_VIRTUAL);
}

/* A miss may ask again, and so rejoin the list, before its resume returns. */
static void wake_waiters(void *opaque)
{
	struct sva_device *sva = opaque;
	unsigned int count = 0;
	struct sva_miss *miss;

	QTAILQ_FOREACH(miss, &sva->waiters, waiter)
		count++;
	while (count-- && !sva->paused && (miss = QTAILQ_FIRST(&sva->waiters))) {
		QTAILQ_REMOVE(&sva->waiters, miss, waiter);
		miss->resume(miss, true);
	}
}

void sva_pri_init(struct sva_device *sva)
{
	QTAILQ_INIT(&sva->waiters);
	sva->overflow_timer = timer_new_ms(QEMU_CLOCK_VIRTUAL, wake_waiters, sva);
}

/* An answer may still come. */
void sva_miss_forget(struct sva_miss *miss)
{
	if (miss->group)
		miss->group->miss = NULL;
	if (QTAILQ_IN_USE(miss, waiter))
		QTAILQ_REMOVE(&miss->sva->waiters, miss, waiter);
	miss->group = NULL;
	miss->attempts = 0;
	miss->ask_for_one = false;
	miss->refused = false;
}

static void give_up(struct sva_miss *miss)
{
	sva_miss_forget(miss);
	miss->resume(miss, false);
}

/* How many requests a group of this space may have now. */
static unsigned int max_requests(struct sva_space *space)
{
	struct sva_device *sva = space->sva;
	uint32_t granted = sva->stalls ? UINT32_MAX : pcie_pri_get_req_alloc(&sva->pci);
	uint32_t credits = MIN(granted, sva->pri_capacity);
	uint32_t reserved = sva->nr_requests + MIN(SVA_GROUPS - sva->nr_groups, credits / 2);

	if (sva->paused || sva->nr_groups == SVA_GROUPS || space->groups == GROUPS_PER_SPACE ||
	    sva->nr_requests >= credits)
		return 0;
	/* A credit is reserved for each free index, up to half. The others are for pages ahead. */
	return 1 + (credits > reserved ? (credits - reserved) / SHARE_OF_FREE : 0);
}

/* Linux matches requests to groups by index alone, so these are unique in the device. */
static unsigned int free_index(struct sva_device *sva)
{
	do
		sva->next_group = (sva->next_group + 1) % SVA_GROUPS;
	while (sva->groups[sva->next_group].pages);
	return sva->next_group;
}

/* Returns how many requests were sent, or an error. */
static int request_pages(struct sva_space *space, uint64_t address, unsigned int pages, bool write,
			 unsigned int index)
{
	int err = 0;

	for (unsigned int i = 0; i < pages && !err; i++)
		err = pci_pri_request_page(&space->sva->pci, space->pasid, false, false,
					   address + i * SVA_PAGE_SIZE, i == pages - 1, index,
					   !write, write);
	return err ?: (int)pages;
}

static int send_group(struct sva_miss *miss, struct sva_space *space, uint64_t address,
		      unsigned int pages, bool write)
{
	struct sva_device *sva = space->sva;
	unsigned int index = free_index(sva);
	int sent = sva->stalls ? sva_stall_probe(space, address, pages, write, index) :
				 request_pages(space, address, pages, write, index);

	trace_sva_page_request(space->pasid, address, sent < 0 ? pages : sent, write ? 'w' : 'r',
			       index, MIN(sent, 0), sva->name);
	if (sent < 0)
		return sent;

	sva->groups[index] = (struct sva_group){
		.space = space,
		.miss = miss,
		.address = address,
		.write = write,
		.pages = sent,
		.stalls = sva->stalls ? sent : 0,
		.sent_ms = now_ms(),
	};
	sva->nr_groups++;
	sva->nr_requests += sent;
	space->groups++;
	space->refs++;
	miss->group = &sva->groups[index];
	miss->end = address + sent * SVA_PAGE_SIZE;
	if (!miss->attempts++)
		miss->first_ms = now_ms();
	miss->last_ms = now_ms();
	return 0;
}

static bool is_looping(struct sva_miss *miss)
{
	if (now_ms() - miss->last_ms >= QUICK_MS)
		miss->attempts = 0;
	return miss->attempts >= MAX_ATTEMPTS && now_ms() - miss->first_ms >= MAX_LOOP_MS;
}

void sva_miss_request(struct sva_miss *miss, struct sva_space *space, uint64_t address,
		      unsigned int pages, bool write)
{
	struct sva_device *sva = space->sva;
	int err;

	assert(bql_locked());
	miss->sva = sva;
	pages = sva_reachable_pages(address, miss->ask_for_one ? 1 : pages);
	if (!pages || miss->refused || is_looping(miss) ||
	    !(sva->stalls || pcie_pri_enabled(&sva->pci))) {
		give_up(miss);
		return;
	}
	pages = MIN(pages, max_requests(space));
	err = pages ? send_group(miss, space, address, pages, write) : -EAGAIN;
	if (err == -ENOSPC)
		/* The IOMMU's queue overflowed, and any part that was sent is discarded. */
		timer_mod(sva->overflow_timer, now_ms() + OVERFLOW_RETRY_MS);
	if (err == -ENOSPC || err == -EAGAIN)
		QTAILQ_INSERT_TAIL(&sva->waiters, miss, waiter);
	else if (err)
		/* The process has exited, and no answer will come. */
		give_up(miss);
}

/*
 * The guest then serves one group while the device works on the last. Pages that never arrive may
 * hold this group too, so it leaves half of the space's groups to pages that are needed now.
 */
void sva_miss_request_ahead(struct sva_miss *ahead, struct sva_space *space, uint64_t address,
			    unsigned int pages, bool write)
{
	struct sva_device *sva = space->sva;
	void *host;

	assert(bql_locked());
	pages = sva_reachable_pages(address, pages);
	if (ahead->group || sva->stalls || !pcie_pri_enabled(&sva->pci) ||
	    !QTAILQ_EMPTY(&sva->waiters) || space->groups >= GROUPS_PER_SPACE / 2 ||
	    !pages || pages > max_requests(space) || sva_translate(space, address, 1, write, &host))
		return;
	ahead->sva = sva;
	sva_miss_forget(ahead);
	send_group(ahead, space, address, pages, write);
}

bool sva_miss_take_over(struct sva_miss *miss, struct sva_miss *ahead, uint64_t address, bool write)
{
	struct sva_group *group = ahead->group;

	if (!group || group->write != write ||
	    address - group->address >= group->pages * SVA_PAGE_SIZE)
		return false;
	sva_miss_forget(ahead);
	miss->sva = ahead->sva;
	miss->group = group;
	group->miss = miss;
	return true;
}

static void leave_space(struct sva_group *group)
{
	if (!group->space)
		return;
	group->space->groups--;
	sva_space_put(group->space);
	group->space = NULL;
}

static void end_group(struct sva_device *sva, struct sva_group *group)
{
	sva->nr_groups--;
	sva->nr_requests -= group->pages;
	leave_space(group);
	*group = (struct sva_group){ 0 };
}

void sva_group_answer(struct sva_device *sva, unsigned int index, IOMMUPRIResponseCode code)
{
	bool served = code == IOMMU_PRI_RESP_SUCCESS;
	struct sva_group *group = &sva->groups[index];
	struct sva_miss *miss = group->miss;

	trace_sva_page_response(group->space ? group->space->pasid : 0, index, code, sva->name);
	if (miss) {
		miss->group = NULL;
		if (served) {
			sva_transfers_served(miss);
		} else {
			miss->refused = group->pages == 1;
			miss->ask_for_one = true;
		}
	}
	end_group(sva, group);
	if (sva->class->answered)
		sva->class->answered(sva, miss, served);
	if (miss)
		miss->resume(miss, true);
	wake_waiters(sva);
}

void sva_pri_respond(IOMMUPRINotifier *notifier, IOMMUPRIResponse *response)
{
	struct sva_space *space = container_of(notifier, struct sva_space, responses);
	unsigned int index = response->prgi % SVA_GROUPS;

	if (space->sva->groups[index].space == space)
		sva_group_answer(space->sva, index, response->response_code);
}

void sva_pause_faults(struct sva_device *sva, bool paused)
{
	sva->paused = paused;
	wake_waiters(sva);
}

uint32_t sva_oldest_fault_ms(struct sva_device *sva)
{
	int64_t now = now_ms(), oldest = now;

	for (unsigned int i = 0; i < SVA_GROUPS; i++)
		if (sva->groups[i].pages)
			oldest = MIN(oldest, sva->groups[i].sent_ms);
	return MIN(now - oldest, INT32_MAX);
}

/*
 * The caller has called sva_miss_forget() for every miss. Stalls are in the IOMMU, where no reset
 * of the device reaches. They count until Linux answers, so that a driver can wait for that.
 */
void sva_pri_reset(struct sva_device *sva)
{
	for (unsigned int i = 0; i < SVA_GROUPS; i++) {
		if (sva->groups[i].stalls)
			leave_space(&sva->groups[i]);
		else if (sva->groups[i].pages)
			end_group(sva, &sva->groups[i]);
	}
	sva->paused = false;
}
