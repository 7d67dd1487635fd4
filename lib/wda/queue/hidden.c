// SPDX-License-Identifier: MIT
/*
 * Limits the descriptors of hidden queues, which are those that the program has not opened.
 *
 * At the bound, a queue that names no device goes to the CPU. A queue that names a device cannot
 * do that. If it is a thread's own queue, it replaces another thread's idle one. If it has
 * WDA_OPEN_HIDDEN, it fails. Device threads share their queues once they use half of the bound.
 */
#include <sys/param.h>
#include <sys/resource.h>

#include "queue.h"

#define MAX_HIDDEN		256
#define SHARE_OF_LIMIT		16
#define SHARE_LEFT_TO_PROGRAM	8

/* The busy queues may be waiting for another's job, so one more opens after each such time. */
#define LONGEST_STALL_NS	NS_PER_S

/* Both atomic */
static unsigned int count;
static int64_t last_progress;	/* when a place was last freed, passed on or added */

static rlim_t descriptor_limit(void)
{
	struct rlimit limit = { 0 };

	getrlimit(RLIMIT_NOFILE, &limit);
	return limit.rlim_cur;
}

unsigned int wda_hidden_bound(void)
{
	rlim_t limit = descriptor_limit();

	return MIN(limit / SHARE_OF_LIMIT, MAX_HIDDEN);
}

/* Linux gives the lowest free number, so a high one means that few are left. */
bool wda_hidden_crowds_program(const struct wda_queue *queue, int fd)
{
	rlim_t limit;

	if (queue->owner == OWNER_PROGRAM || queue->wanted[0])
		return false;
	limit = descriptor_limit();
	return (rlim_t)fd >= limit - limit / SHARE_LEFT_TO_PROGRAM;
}

static bool count_in(struct wda_queue *queue, unsigned int most)
{
	unsigned int old = __atomic_load_n(&count, __ATOMIC_RELAXED);

	while (old < most && !queue->is_counted)
		queue->is_counted = __atomic_compare_exchange_n(&count, &old, old + 1, false,
								__ATOMIC_RELAXED, __ATOMIC_RELAXED);
	return queue->is_counted;
}

static void note_progress(void)
{
	__atomic_store_n(&last_progress, wda_now_ns(), __ATOMIC_RELAXED);
}

void wda_hidden_release(struct wda_queue *queue)
{
	if (!queue->is_counted)
		return;
	queue->is_counted = false;
	__atomic_fetch_sub(&count, 1, __ATOMIC_RELAXED);
	note_progress();
}

void wda_hidden_after_fork(void)
{
	count = 0;
}

/* Its thread would not notice that it had been detached. */
static bool is_idle(const struct wda_queue *queue)
{
	return queue->attachment == ATTACHED_TO_DEVICE && !wda_in_ring(queue) &&
	       !queue->poller && !queue->cpu_runner && !queue->nr_streams && !queue->epoll;
}

/* Remembers the idle queue that was attached first, and keeps it locked. */
static void consider(struct wda_queue *queue, void *arg)
{
	struct wda_queue **oldest = arg;

	if (queue->owner != OWNER_THREAD || !wda_mutex_try(&queue->lock))
		return;
	if (is_idle(queue) && (!*oldest || queue->device_serial < (*oldest)->device_serial)) {
		struct wda_queue *newer = *oldest;

		*oldest = queue;
		queue = newer;
	}
	if (queue)
		wda_mutex_unlock(&queue->lock);
}

static bool take_place_of_idle(struct wda_queue *queue)
{
	struct wda_queue *oldest = NULL;

	UNINTERRUPTED_IN_SCOPE();

	wda_queues_visit(consider, &oldest);
	if (!oldest)
		return false;
	queue->is_counted = oldest->is_counted;
	oldest->is_counted = false;
	note_progress();
	wda_detach(oldest, WDA_NO_DEVICE);
	wda_unlock(oldest);
	return true;
}

/* Returns true to only one of the threads that wait, for each stall. */
static bool claim_stall(int64_t start, int64_t now)
{
	int64_t seen = __atomic_load_n(&last_progress, __ATOMIC_RELAXED);

	return now - MAX(seen, start) > LONGEST_STALL_NS &&
	       __atomic_compare_exchange_n(&last_progress, &seen, now, false, __ATOMIC_RELAXED,
					   __ATOMIC_RELAXED);
}

static void wait_for_place(struct wda_queue *queue)
{
	unsigned int most = wda_hidden_bound() ?: 1;
	int64_t start = wda_now_ns();

	while (!count_in(queue, most)) {
		int64_t now = wda_now_ns();

		if (take_place_of_idle(queue))
			continue;
		if (claim_stall(start, now))
			return;
		/* A thousand threads may be waiting, so the sleeps grow long. */
		wda_poll(-1, MIN(NS_PER_MS + (now - start) / 4, LONGEST_STALL_NS), NULL);
	}
}

/* Whether the queue may have a descriptor. If it then gets none, wda_hidden_release() follows. */
bool wda_hidden_admit(struct wda_queue *queue)
{
	if (queue->owner == OWNER_PROGRAM)
		return true;
	if (!queue->wanted[0])
		return count_in(queue, wda_hidden_bound());
	if (queue->flags & WDA_OPEN_HIDDEN)
		return count_in(queue, wda_hidden_bound() ?: 1);
	if (queue->owner == OWNER_THREAD)
		wait_for_place(queue);
	return count_in(queue, UINT_MAX);
}
