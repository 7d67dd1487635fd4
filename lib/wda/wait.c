// SPDX-License-Identifier: MIT
/* Waiting: spin briefly, then sleep. */
#include <poll.h>
#include <sched.h>
#include <time.h>

#include "internal.h"

#define SPIN_NS		200000
#define SPIN_LOADS	1024	/* between two looks at the clock */
#define NS_PER_S	1000000000LL
#define NS_PER_MS	1000000LL
#define NEVER		INT64_MAX

static int64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NS_PER_S + now.tv_nsec;
}

static struct timespec to_timespec(int64_t ns)
{
	return (struct timespec){ .tv_sec = ns / NS_PER_S, .tv_nsec = ns % NS_PER_S };
}

/* On CLOCK_MONOTONIC. */
struct timespec wda_time_after(int ms)
{
	return to_timespec(now_ns() + ms * NS_PER_MS);
}

/* Unlocks. The queue stays attached as it is until wda_stop_attending(). */
void wda_attend(struct wda_queue *queue)
{
	queue->attended = true;
	wda_unlock(queue);
}

/* The sleepers get the lock only when the caller has taken the completions. */
void wda_stop_attending(struct wda_queue *queue)
{
	pthread_mutex_lock(&queue->lock);
	queue->attended = false;
	if (queue->sleepers)
		pthread_cond_broadcast(&queue->news);
}

/* Not where that would take the CPU from the worker. */
static bool may_spin(const struct wda_queue *queue)
{
	uint32_t worker = __atomic_load_n(&queue->rings->control.worker_cpu, __ATOMIC_RELAXED);

	return !(queue->flags & WDA_OPEN_SLEEP) &&
	       (!worker || worker != (uint32_t)sched_getcpu() + 1);
}

/*
 * Watches the ring for about a microsecond. It reads the next record too, so that
 * its cache line travels together with the index's and not after it.
 */
static bool glance(const struct wda_queue *queue, uint32_t head)
{
	const uint32_t *tail = &queue->rings->control.cq_tail;
	const __u64 *record = &queue->rings->cq[head % WDA_RING_ENTRIES].tag;

	for (int i = 0; i < SPIN_LOADS; i++) {
		__atomic_load_n(record, __ATOMIC_RELAXED);
		if (__atomic_load_n(tail, __ATOMIC_RELAXED) != head)
			return true;
	}
	return false;
}

static bool spin(const struct wda_queue *queue, uint32_t head)
{
	for (int64_t start = now_ns(); may_spin(queue) && now_ns() - start < SPIN_NS;)
		if (glance(queue, head))
			return true;
	return false;
}

/* Returns false if the descriptor says that no completion will come. */
static bool sleep_on_device(const struct wda_queue *queue, int64_t deadline)
{
	struct pollfd device = { .fd = wd_ctx_get_fd(queue->handle), .events = POLLIN };
	int64_t left = deadline == NEVER ? 0 : deadline - now_ns();
	struct timespec timeout = to_timespec(left > 0 ? left : 0);

	NO_CANCEL_IN_SCOPE();

	ppoll(&device, 1, deadline == NEVER ? NULL : &timeout, NULL);
	return !(device.revents & (POLLERR | POLLHUP | POLLNVAL));
}

static OFF_PATH void watch_device(struct wda_queue *queue, int64_t deadline)
{
	uint32_t head = queue->cq_head;
	bool alive = true;

	wda_attend(queue);
	if (!spin(queue, head))
		alive = sleep_on_device(queue, deadline);
	wda_stop_attending(queue);
	if (alive)
		return;
	wda_ring_harvest(queue);
	wda_detach(queue, WDA_NO_DEVICE);
}

static OFF_PATH void sleep_on_attendant(struct wda_queue *queue, int64_t deadline)
{
	struct timespec until = to_timespec(deadline);

	NO_CANCEL_IN_SCOPE();

	if (queue->event_fd >= 0)
		wda_notify_update(queue);
	queue->sleepers++;
	pthread_cond_clockwait(&queue->news, &queue->lock, CLOCK_MONOTONIC, &until);
	queue->sleepers--;
}

/*
 * @done must be true once the ring is empty and nobody attends. Returns false
 * after @timeout_ms, unless that is negative.
 */
bool wda_wait_until(struct wda_queue *queue, bool (*done)(const struct wda_queue *, const void *),
		    const void *arg, int timeout_ms)
{
	int64_t deadline = timeout_ms > 0 ? now_ns() + timeout_ms * NS_PER_MS : NEVER;

	for (;;) {
		wda_ring_harvest(queue);
		if (done(queue, arg))
			return true;
		if (!timeout_ms || (deadline != NEVER && now_ns() >= deadline))
			return false;
		if (queue->attended)
			sleep_on_attendant(queue, deadline);
		else if (!may_spin(queue) || !glance(queue, queue->cq_head))
			watch_device(queue, deadline);
	}
}
