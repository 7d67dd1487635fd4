// SPDX-License-Identifier: MIT
/*
 * Gives each thread a queue, and runs the pthread that watches those queues.
 *
 * One worker at a time serves a queue, and a page fault stops the whole queue. So each thread gets
 * its own queue while there are few threads. After that they share.
 *
 * A thread may need the CPU while nobody is joining it. An interrupt for each completion would cost
 * much more than a short thread. So the watcher polls, and exits after a time with no threads.
 */
#include "offload.h"

#define QUEUES_PER_WORKER	4
#define MIN_QUEUES		8
#define MAX_QUEUES		128
#define FIRST_PAUSE_US		1000
#define LONGEST_PAUSE_US	16000
#define IDLE_POLLS		64

static struct wda_thread_queue *thread_queues;	/* only ever grows, at its head */

static bool watching;

static struct wda_thread_queue *first_queue(void)
{
	struct wda_thread_queue *first = __atomic_load_n(&thread_queues, __ATOMIC_ACQUIRE);

	wda_announce_acquire(&thread_queues);
	return first;
}

static void repair_after_fork(void)
{
	watching = false;
	for (struct wda_thread_queue *tq = thread_queues; tq; tq = tq->next) {
		tq->load = 0;
		LIST_INIT(&tq->unproxied);
	}
}

WDA_FORK_HOOK(.repair = repair_after_fork);

/* Takes ownership of @queue, which is the result of wda_queue_create() and may be NULL. */
static struct wda_thread_queue *open_thread_queue(struct wda_queue *queue)
{
	struct wda_thread_queue *tq;

	queue = wda_queue_open(queue, wda_attach_for_blocking);
	tq = queue ? malloc(sizeof(*tq)) : NULL;
	if (!tq) {
		wda_close(queue);
		if (queue)
			wda_no_memory();
		return NULL;
	}
	*tq = (struct wda_thread_queue){ .queue = queue, .load = 1 };
	tq->on_host = queue->attachment == ATTACHED_TO_HOST;
	queue->for_threads = true;
	return tq;
}

struct wda_thread_queue *wda_thread_queue_open(const char *device, unsigned int flags)
{
	return open_thread_queue(wda_queue_create(device, flags, OWNER_PROGRAM));
}

void wda_thread_queue_close(struct wda_thread_queue *tq)
{
	wda_close(tq->queue);
	free(tq);
}

/* If @like is on a device and the new queue is not, this fails: sharing is better than the CPU. */
static struct wda_thread_queue *open_shared(const char *wanted, const struct wda_thread_queue *like)
{
	struct wda_thread_queue *tq = open_thread_queue(wda_queue_create(wanted, 0, OWNER_LIBRARY));

	if (!tq)
		return NULL;
	if (like && tq->on_host && !like->on_host) {
		wda_thread_queue_close(tq);
		return NULL;
	}
	tq->next = first_queue();
	wda_announce_release(&thread_queues);
	while (!__atomic_compare_exchange_n(&thread_queues, &tq->next, tq, false, __ATOMIC_RELEASE,
					    __ATOMIC_ACQUIRE))
		;
	return tq;
}

/* Returns how many queues keep the device's workers busy, even if threads differ in length. */
static int useful_count(struct wda_thread_queue *tq)
{
	struct wda_queue *queue = wda_lock(tq->queue);
	int count = wda_attach_for_blocking(queue);

	if (!count && wda_device_takes_all(queue))
		count = QUEUES_PER_WORKER * (int)(queue->rings->control.workers ?: 1);
	else if (!count)
		count = (int)sysconf(_SC_NPROCESSORS_ONLN);
	wda_unlock(queue);
	return count;
}

static struct wda_thread_queue *least_loaded(const char *wanted, unsigned int *load, int *count)
{
	struct wda_thread_queue *best = NULL;

	*count = 0;
	for (struct wda_thread_queue *tq = first_queue(); tq && (!best || *load); tq = tq->next) {
		unsigned int its_load = __atomic_load_n(&tq->load, __ATOMIC_RELAXED);

		if (strcmp(tq->queue->wanted, wanted) != 0)
			continue;
		++*count;
		if (!best || its_load < *load) {
			best = tq;
			*load = its_load;
		}
	}
	return best;
}

/* Returns a queue with room for one more thread, or NULL. */
struct wda_thread_queue *wda_thread_queue_get(const char *wanted)
{
	struct wda_thread_queue *tq, *fresh;
	unsigned int load = 0;
	int count;

	wda_notice_fork();
	do {
		tq = least_loaded(wanted, &load, &count);
		if (load == WDA_RING_ENTRIES && count >= MAX_QUEUES)
			return wda_fail_null(EAGAIN,
					     "the limit is %d threads that have not been joined",
					     MAX_QUEUES * WDA_RING_ENTRIES);
		if (!tq || load == WDA_RING_ENTRIES)
			return open_shared(wanted, NULL);
		if (load && count < MAX_QUEUES &&
		    (count < MIN_QUEUES || count < useful_count(tq)) &&
		    (unsigned int)count < wda_hidden_bound() / 2) {
			fresh = open_shared(wanted, tq);
			if (fresh)
				return fresh;
		}
	} while (!__atomic_compare_exchange_n(&tq->load, &load, load + 1, false, __ATOMIC_SEQ_CST,
					      __ATOMIC_RELAXED));
	return tq;
}

void wda_thread_queue_put(struct wda_thread_queue *tq)
{
	__atomic_fetch_sub(&tq->load, 1, __ATOMIC_RELAXED);
}

/* Returns the number of threads to divide work into, or a negative errno. */
int wda_parallelism(const char *device)
{
	const char *wanted = wda_wanted_device(device);
	struct wda_thread_queue *tq = wanted ? wda_thread_queue_get(wanted) : NULL;
	int count;

	if (!tq)
		return -errno;
	count = useful_count(tq);
	wda_thread_queue_put(tq);
	return count;
}

/* Returns how many threads are still to be watched. */
static unsigned int poll_threads(void)
{
	unsigned int left = 0;

	for (struct wda_thread_queue *tq = first_queue(); tq; tq = tq->next) {
		struct wda_thread *thread, *next;

		wda_lock(tq->queue);
		if (!LIST_EMPTY(&tq->unproxied))
			wda_ring_harvest(tq->queue);
		for (thread = LIST_FIRST(&tq->unproxied); thread; thread = next) {
			next = LIST_NEXT(thread, link);
			wda_thread_update(thread);
			left += thread->state == THREAD_UNPROXIED;
		}
		wda_unlock(tq->queue);
	}
	return left;
}

/* Returns true if there is no watcher. The caller must then start one, or be one. */
static bool claim_watcher(void)
{
	return !__atomic_load_n(&watching, __ATOMIC_SEQ_CST) &&
	       !__atomic_exchange_n(&watching, true, __ATOMIC_SEQ_CST);
}

/* The watcher must exit, or a process whose last thread calls pthread_exit() would never end. */
static void *watch(void *unused)
{
	unsigned int pause_us = FIRST_PAUSE_US;

	pthread_setname_np(pthread_self(), "wda-watcher");
	do {
		for (int idle = 0; idle < IDLE_POLLS; idle = poll_threads() ? 0 : idle + 1) {
			usleep(pause_us);
			pause_us *= pause_us < LONGEST_PAUSE_US ? 2 : 1;
		}
		/* A thread is listed before its starter reads this flag, so poll once more. */
		__atomic_store_n(&watching, false, __ATOMIC_SEQ_CST);
	} while (poll_threads() && claim_watcher());
	return NULL;
}

/* Call this after adding a thread to the list of its queue. */
int wda_watcher_start(void)
{
	int err;

	if (!claim_watcher())
		return 0;
	err = wda_spawn_helper(watch, NULL);
	if (err)
		__atomic_store_n(&watching, false, __ATOMIC_SEQ_CST);
	return err;
}
