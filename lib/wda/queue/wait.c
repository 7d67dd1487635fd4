// SPDX-License-Identifier: MIT
/* Waiting: spin briefly, then sleep. */
#include <poll.h>
#include <sched.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "queue.h"

#define SPIN_NS		200000
#define SPIN_LOADS	2048	/* between two looks at the clock */
#define SHORTEST_NAP_NS	50000
#define LONGEST_NAP_NS	(4 * NS_PER_MS)

/* If another thread closes the descriptor and gets its number again, no completion ends a poll. */
#define LONGEST_POLL_NS	NS_PER_S

static int64_t read_clock(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * NS_PER_S + now.tv_nsec;
}

int64_t wda_now_ns(void)
{
	return read_clock(CLOCK_MONOTONIC);
}

/* Up to a tick behind, and never a system call. */
int64_t wda_coarse_ns(void)
{
	return read_clock(CLOCK_MONOTONIC_COARSE);
}

static struct timespec to_timespec(int64_t ns)
{
	return (struct timespec){ .tv_sec = ns / NS_PER_S, .tv_nsec = ns % NS_PER_S };
}

/* On CLOCK_MONOTONIC. */
struct timespec wda_time_after(int ms)
{
	return to_timespec(wda_now_ns() + ms * NS_PER_MS);
}

/* Unlocks. The queue stays attached as it is until stop_attending(). */
static void attend(struct wda_queue *queue)
{
	__atomic_store_n(&queue->attendant, wda_self(), __ATOMIC_RELAXED);
	wda_unlock(queue);
}

/* The sleepers get the lock only when the caller has taken the completions. */
static void stop_attending(struct wda_queue *queue)
{
	wda_mutex_lock(&queue->lock);
	__atomic_store_n(&queue->attendant, 0, __ATOMIC_RELAXED);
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

	for (int64_t start = wda_now_ns(); may_spin(queue) && wda_now_ns() - start < SPIN_NS;)
		if (glance(queue, head, &tail))
			return true;
	return false;
}

/*
 * Returns the events of @fd, which may be negative, within @ns. It is no cancellation point and
 * leaves errno alone, so a signal handler may jump out of it.
 */
short wda_poll(int fd, int64_t ns, const sigset_t *mask)
{
	struct pollfd device = { .fd = fd, .events = POLLIN };
	struct timespec timeout = to_timespec(ns > 0 ? ns : 0);
	int error = errno;

	syscall(SYS_ppoll, &device, 1, &timeout, mask, _NSIG / 8);
	errno = error;
	return device.revents;
}

/* How long to sleep when nothing will wake us, so as to add little to the wait. */
int64_t wda_nap_for(int64_t waited_ns)
{
	return MIN(MAX(waited_ns / 8, SHORTEST_NAP_NS), LONGEST_NAP_NS);
}

/* Returns false if the descriptor says that no completion will come. */
static bool sleep_on_device(const struct wda_queue *queue, int fd, int64_t start, int64_t deadline)
{
	int64_t now = wda_now_ns(), longest = fd < 0 ? wda_nap_for(now - start) : LONGEST_POLL_NS;

	return !(wda_poll(fd, MIN(deadline - now, longest), NULL) & (POLLERR | POLLHUP)) ||
	       wda_device_poll_fd(queue) != fd;
}

static OFF_PATH void watch_device(struct wda_queue *queue, int64_t start, int64_t deadline)
{
	bool held = queue->descriptor == DESCRIPTOR_HELD, alive = true;
	uint32_t head = queue->cq_head;
	int fd = -1, error = errno;
	bool slept;

	attend(queue);
	slept = !held || !spin(queue, head);
	if (slept) {
		fd = held ? wda_device_poll_fd(queue) : -1;
		alive = sleep_on_device(queue, fd, start, deadline);
	}
	stop_attending(queue);
	errno = error;
	if (slept && fd < 0)
		wda_lost_note(queue);
	/* A poll that found its completion has left a request for an interrupt behind. */
	if (slept && !queue->epoll)
		__atomic_store_n(&queue->rings->control.notify, 0, __ATOMIC_RELAXED);
	if (alive)
		return;
	wda_ring_harvest(queue);
	wda_detach(queue, WDA_NO_DEVICE);
}

static OFF_PATH void sleep_on_attendant(struct wda_queue *queue, int64_t deadline)
{
	struct timespec until = to_timespec(deadline);

	if (queue->event)
		wda_notify_update(queue);
	wda_condition_wait(&queue->news, &queue->lock, &until);
}

/* A short job is over by then, and has cost no look at the clock or at the device's index. */
static bool take_at_a_glance(struct wda_queue *queue)
{
	uint32_t tail;

	if (queue->attachment != ATTACHED_TO_DEVICE || queue->attendant || !may_spin(queue) ||
	    !glance(queue, queue->cq_head, &tail))
		return false;
	do
		wda_ring_take(queue, tail);
	while (wda_in_ring(queue) &&
	       wda_is_announced(wda_next_completion(queue), queue->cq_head, &tail));
	return true;
}

/* For a caller that sleeps by itself: waits briefly for a completion, and takes it. */
void wda_spin(struct wda_queue *queue)
{
	uint32_t head = queue->cq_head;

	if (take_at_a_glance(queue) || queue->attendant || queue->attachment != ATTACHED_TO_DEVICE)
		return;
	attend(queue);
	spin(queue, head);
	stop_attending(queue);
	wda_ring_harvest(queue);
}

/*
 * @done must be true once the ring is empty and nobody attends. Returns false
 * after @timeout_ms, unless that is negative.
 */
bool wda_wait_until(struct wda_queue *queue, bool (*done)(const struct wda_queue *, const void *),
		    const void *arg, int timeout_ms)
{
	int64_t start, deadline;

	if (timeout_ms && !done(queue, arg) && take_at_a_glance(queue) && done(queue, arg))
		return true;
	start = timeout_ms ? wda_now_ns() : 0;
	deadline = timeout_ms > 0 ? start + timeout_ms * NS_PER_MS : NEVER;
	for (;;) {
		wda_ring_harvest(queue);
		if (done(queue, arg))
			return true;
		if (!timeout_ms || (deadline != NEVER && wda_now_ns() >= deadline))
			return false;
		if (queue->attendant)
			sleep_on_attendant(queue, deadline);
		else
			watch_device(queue, start, deadline);
	}
}
