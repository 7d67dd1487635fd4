// SPDX-License-Identifier: MIT
/* Waiting: spin briefly, then sleep. */
#include <poll.h>
#include <sched.h>
#include <time.h>

#include "internal.h"

#define SPIN_NS		200000
#define SPIN_LOADS	2048	/* between two looks at the clock */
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
	wda_mutex_lock(&queue->lock);
	queue->attended = false;
	wda_condition_broadcast(&queue->news);
}

/* Not where that would take the CPU from the worker. */
static bool may_spin(const struct wda_queue *queue)
{
	uint32_t worker = __atomic_load_n(&queue->rings->control.worker_cpu, __ATOMIC_RELAXED);

	return !(queue->flags & WDA_OPEN_SLEEP) &&
	       (!worker || worker != (uint32_t)sched_getcpu() + 1);
}

/* Watches the ring for a few microseconds. */
static bool glance(const struct wda_queue *queue, uint32_t head, uint32_t *tail)
{
	const struct wda_completion *next = &queue->rings->cq[head % WDA_RING_ENTRIES];

	for (int i = 0; i < SPIN_LOADS; i++)
		if (wda_is_announced(next, head, tail))
			return true;
	return false;
}

static bool spin(const struct wda_queue *queue, uint32_t head)
{
	uint32_t tail;

	for (int64_t start = now_ns(); may_spin(queue) && now_ns() - start < SPIN_NS;)
		if (glance(queue, head, &tail))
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
	bool polled, alive;

	wda_attend(queue);
	polled = !spin(queue, head);
	alive = !polled || sleep_on_device(queue, deadline);
	wda_stop_attending(queue);
	/* A poll that found its completion has left a request for an interrupt behind. */
	if (polled && queue->epoll_fd < 0)
		__atomic_store_n(&queue->rings->control.notify, 0, __ATOMIC_RELAXED);
	if (alive)
		return;
	wda_ring_harvest(queue);
	wda_detach(queue, WDA_NO_DEVICE);
}

static OFF_PATH void sleep_on_attendant(struct wda_queue *queue, int64_t deadline)
{
	struct timespec until = to_timespec(deadline);

	if (queue->event_fd >= 0)
		wda_notify_update(queue);
	wda_condition_wait(&queue->news, &queue->lock, &until);
}

/* A short job is over by then, and has cost no look at the clock or at the device's index. */
static bool take_at_a_glance(struct wda_queue *queue)
{
	uint32_t tail;

	if (queue->attachment != ATTACHED_TO_DEVICE || queue->attended || !may_spin(queue) ||
	    !glance(queue, queue->cq_head, &tail))
		return false;
	do
		wda_ring_take(queue, tail);
	while (wda_in_ring(queue) &&
	       wda_is_announced(wda_next_completion(queue), queue->cq_head, &tail));
	return true;
}

/*
 * @done must be true once the ring is empty and nobody attends. Returns false
 * after @timeout_ms, unless that is negative.
 */
bool wda_wait_until(struct wda_queue *queue, bool (*done)(const struct wda_queue *, const void *),
		    const void *arg, int timeout_ms)
{
	int64_t deadline;

	if (timeout_ms && !done(queue, arg) && take_at_a_glance(queue) && done(queue, arg))
		return true;
	deadline = timeout_ms > 0 ? now_ns() + timeout_ms * NS_PER_MS : NEVER;
	for (;;) {
		wda_ring_harvest(queue);
		if (done(queue, arg))
			return true;
		if (!timeout_ms || (deadline != NEVER && now_ns() >= deadline))
			return false;
		if (queue->attended)
			sleep_on_attendant(queue, deadline);
		else
			watch_device(queue, deadline);
	}
}
