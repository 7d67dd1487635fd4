// SPDX-License-Identifier: MIT
/*
 * The queues that threads run on, and the pthread that watches them.
 *
 * A queue has one worker at a time, and waits as a whole for a page. So each
 * thread gets a lane to itself while there are few, and only then do they share.
 *
 * A thread may need the CPU while nobody is joining it. An interrupt for every
 * completion would cost far more than a short thread does, so the watcher looks
 * from time to time instead, and ends when there have long been no threads.
 */
#include <stdlib.h>
#include <unistd.h>

#include "offload.h"

#define LANES_PER_WORKER	4
#define MIN_LANES		8
#define MAX_LANES		128
#define FIRST_PAUSE_US		1000
#define LONGEST_PAUSE_US	16000
#define IDLE_LOOKS		64

static struct wda_lane *lanes;	/* only ever grows, at its head */

static bool watching;

static struct wda_lane *first_lane(void)
{
	struct wda_lane *first = __atomic_load_n(&lanes, __ATOMIC_ACQUIRE);

	wda_announce_acquire(&lanes);
	return first;
}

static void repair_after_fork(void)
{
	watching = false;
	for (struct wda_lane *lane = lanes; lane; lane = lane->next) {
		lane->load = 0;
		LIST_INIT(&lane->unescorted);
	}
}

WDA_FORK_HOOK(.repair = repair_after_fork);

/* Takes what wda_queue_create() gave. */
static struct wda_lane *lane_of(struct wda_queue *queue)
{
	struct wda_lane *lane;

	queue = wda_queue_open(queue, wda_attach_for_blocking);
	lane = queue ? malloc(sizeof(*lane)) : NULL;
	if (!lane) {
		wda_close(queue);
		if (queue)
			wda_fail(ENOMEM, "out of memory");
		return NULL;
	}
	*lane = (struct wda_lane){ .queue = queue, .load = 1 };
	lane->on_host = queue->attachment == ATTACHED_TO_HOST;
	queue->is_lane = true;
	return lane;
}

struct wda_lane *wda_lane_open_private(const char *device, unsigned int flags)
{
	return lane_of(wda_queue_create(device, flags, OWNER_PROGRAM));
}

void wda_lane_close_private(struct wda_lane *lane)
{
	wda_close(lane->queue);
	free(lane);
}

/* With every queue taken, sharing one that is @like is better than falling back on the CPU. */
static struct wda_lane *open_lane(const char *wanted, const struct wda_lane *like)
{
	struct wda_lane *lane = lane_of(wda_queue_create(wanted, 0, OWNER_LIBRARY));

	if (!lane)
		return NULL;
	if (like && lane->on_host && !like->on_host) {
		wda_lane_close_private(lane);
		return NULL;
	}
	lane->next = first_lane();
	wda_announce_release(&lanes);
	while (!__atomic_compare_exchange_n(&lanes, &lane->next, lane, false, __ATOMIC_RELEASE,
					    __ATOMIC_ACQUIRE))
		;
	return lane;
}

/* How many lanes keep the workers behind this one busy, whatever each thread takes. */
static int lanes_worth_having(struct wda_lane *lane)
{
	struct wda_queue *queue = wda_lock(lane->queue);
	int count = wda_attach_for_blocking(queue);

	if (!count && wda_device_takes_all(queue))
		count = LANES_PER_WORKER * (int)(queue->rings->control.workers ?: 1);
	else if (!count)
		count = (int)sysconf(_SC_NPROCESSORS_ONLN);
	wda_unlock(queue);
	return count;
}

static struct wda_lane *least_loaded(const char *wanted, unsigned int *load, int *count)
{
	struct wda_lane *best = NULL;

	*count = 0;
	for (struct wda_lane *lane = first_lane(); lane && (!best || *load); lane = lane->next) {
		unsigned int its_load = __atomic_load_n(&lane->load, __ATOMIC_RELAXED);

		if (strcmp(lane->queue->wanted, wanted) != 0)
			continue;
		++*count;
		if (!best || its_load < *load) {
			best = lane;
			*load = its_load;
		}
	}
	return best;
}

/* A lane with room for one more thread, or NULL. */
struct wda_lane *wda_lane_get(const char *wanted)
{
	struct wda_lane *lane, *fresh;
	unsigned int load = 0;
	int count;

	wda_notice_fork();
	do {
		lane = least_loaded(wanted, &load, &count);
		if (load == WDA_RING_ENTRIES && count >= MAX_LANES) {
			wda_fail(EAGAIN, "the limit is %d threads that have not been joined",
				 MAX_LANES * WDA_RING_ENTRIES);
			return NULL;
		}
		if (!lane || load == WDA_RING_ENTRIES)
			return open_lane(wanted, NULL);
		if (load && count < MAX_LANES &&
		    (count < MIN_LANES || count < lanes_worth_having(lane)) &&
		    (unsigned int)count < wda_hidden_bound() / 2) {
			fresh = open_lane(wanted, lane);
			if (fresh)
				return fresh;
		}
	} while (!__atomic_compare_exchange_n(&lane->load, &load, load + 1, false, __ATOMIC_SEQ_CST,
					      __ATOMIC_RELAXED));
	return lane;
}

void wda_lane_put(struct wda_lane *lane)
{
	__atomic_fetch_sub(&lane->load, 1, __ATOMIC_RELAXED);
}

/* Into how many threads work should be divided, or a negative errno. */
int wda_lanes_for(const char *device)
{
	const char *wanted = wda_wanted(device);
	struct wda_lane *lane = wanted ? wda_lane_get(wanted) : NULL;
	int count;

	if (!lane)
		return -errno;
	count = lanes_worth_having(lane);
	wda_lane_put(lane);
	return count;
}

/* Returns how many threads are still to be watched. */
static unsigned int look_at_lanes(void)
{
	unsigned int left = 0;

	for (struct wda_lane *lane = first_lane(); lane; lane = lane->next) {
		struct wda_thread *thread, *next;

		wda_lock(lane->queue);
		if (!LIST_EMPTY(&lane->unescorted))
			wda_ring_harvest(lane->queue);
		for (thread = LIST_FIRST(&lane->unescorted); thread; thread = next) {
			next = LIST_NEXT(thread, link);
			wda_thread_settle(thread);
			left += thread->state == THREAD_UNESCORTED;
		}
		wda_unlock(lane->queue);
	}
	return left;
}

/* Returns whether the caller is to see to it that there is a watcher. */
static bool take_watch(void)
{
	return !__atomic_load_n(&watching, __ATOMIC_SEQ_CST) &&
	       !__atomic_exchange_n(&watching, true, __ATOMIC_SEQ_CST);
}

/* It must end, or a process whose last thread calls pthread_exit() never would. */
static void *watch(void *unused)
{
	unsigned int pause_us = FIRST_PAUSE_US;

	pthread_setname_np(pthread_self(), "wda-watcher");
	do {
		for (int idle = 0; idle < IDLE_LOOKS; idle = look_at_lanes() ? 0 : idle + 1) {
			usleep(pause_us);
			pause_us *= pause_us < LONGEST_PAUSE_US ? 2 : 1;
		}
		/* A thread is on its lane before its starter looks whether we are here. */
		__atomic_store_n(&watching, false, __ATOMIC_SEQ_CST);
	} while (look_at_lanes() && take_watch());
	return NULL;
}

/* Follows the putting of a thread on its lane. */
int wda_lanes_watch(void)
{
	int err;

	if (!take_watch())
		return 0;
	err = wda_spawn_helper(watch, NULL);
	if (err)
		__atomic_store_n(&watching, false, __ATOMIC_SEQ_CST);
	return err;
}
