// SPDX-License-Identifier: MIT
/* Waits for completions: it spins briefly, and then sleeps. */
#include <poll.h>
#include <sched.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "queue.h"

#define SPIN_NS		200000
#define SPIN_LOADS	2048	/* between two readings of the clock */
#define LOADS_PER_PAUSE	16	/* that would take as long */
#define SHORTEST_SLEEP_NS	50000
#define LONGEST_SLEEP_NS	(4 * NS_PER_MS)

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

/* Unlocks. The queue stays attached as it is until stop_polling(). */
static void start_polling(struct wda_queue *queue)
{
	__atomic_store_n(&queue->poller, wda_self(), __ATOMIC_RELAXED);
	wda_unlock(queue);
}

/* The sleepers get the lock only when the caller has taken the completions. */
static void stop_polling(struct wda_queue *queue)
{
	wda_mutex_lock(&queue->lock);
	__atomic_store_n(&queue->poller, 0, __ATOMIC_RELAXED);
	wda_condition_broadcast(&queue->changed);
}

/* Spinning on the worker's own CPU would delay the job. */
static bool may_spin(const struct wda_queue *queue)
{
	uint32_t worker = __atomic_load_n(&queue->rings->control.worker_cpu, __ATOMIC_RELAXED);

	return !(queue->flags & WDA_OPEN_SLEEP) &&
	       (!worker || worker != (uint32_t)sched_getcpu() + 1);
}

/* Watches the ring for a few microseconds. It pauses if the worker does: see poll_pause(). */
static bool poll_briefly(const struct wda_queue *queue, uint32_t head, uint32_t *tail)
{
	const struct wda_completion *next = &queue->rings->cq[head % WDA_RING_ENTRIES];
	bool pauses = queue->local;

	for (int i = 0; i < SPIN_LOADS; i++) {
		if (wda_read_inline_tail(next, head, tail))
			return true;
		if (pauses) {
			spin_hint();
			i += LOADS_PER_PAUSE;
		}
	}
	return false;
}

static bool spin(const struct wda_queue *queue, uint32_t head)
{
	uint32_t tail;

	for (int64_t start = wda_now_ns(); may_spin(queue) && wda_now_ns() - start < SPIN_NS;)
		if (poll_briefly(queue, head, &tail))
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
int64_t wda_sleep_time(int64_t waited_ns)
{
	return MIN(MAX(waited_ns / 8, SHORTEST_SLEEP_NS), LONGEST_SLEEP_NS);
}

/* Returns false if the descriptor says that no completion will come. */
static bool sleep_on_device(const struct wda_queue *queue, int fd, int64_t start, int64_t deadline)
{
	int64_t now = wda_now_ns();
	int64_t longest = fd < 0 ? wda_sleep_time(now - start) : LONGEST_POLL_NS;

	return !(wda_poll(fd, MIN(deadline - now, longest), NULL) & (POLLERR | POLLHUP)) ||
	       wda_device_poll_fd(queue) != fd;
}

static void poll_device(struct wda_queue *queue, int64_t start, int64_t deadline)
{
	bool held = queue->descriptor == DESCRIPTOR_HELD, alive = true;
	uint32_t head = queue->cq_head;
	int fd = -1, error = errno;
	bool slept;

	start_polling(queue);
	slept = !held || !spin(queue, head);
	if (slept) {
		fd = held ? wda_device_poll_fd(queue) : -1;
		alive = sleep_on_device(queue, fd, start, deadline);
	}
	stop_polling(queue);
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

static void wait_for_poller(struct wda_queue *queue, int64_t deadline)
{
	struct timespec until = to_timespec(deadline);

	if (queue->event)
		wda_notify_update(queue);
	wda_condition_wait(&queue->changed, &queue->lock, &until);
}

/* A short job ends within one brief poll. Then neither the clock nor the device's index is read. */
static bool take_quick_completions(struct wda_queue *queue)
{
	uint32_t tail;

	if (queue->attachment != ATTACHED_TO_DEVICE || queue->poller || !may_spin(queue) ||
	    !poll_briefly(queue, queue->cq_head, &tail))
		return false;
	do
		wda_ring_take(queue, tail);
	while (wda_in_ring(queue) &&
	       wda_read_inline_tail(wda_next_completion(queue), queue->cq_head, &tail));
	return true;
}

/* For a caller that sleeps by itself: waits briefly for a completion, and takes it. */
void wda_spin(struct wda_queue *queue)
{
	uint32_t head = queue->cq_head;

	if (take_quick_completions(queue) || queue->poller ||
	    queue->attachment != ATTACHED_TO_DEVICE)
		return;
	start_polling(queue);
	spin(queue, head);
	stop_polling(queue);
	wda_ring_harvest(queue);
}

static OFF_PATH bool wait_longer(struct wda_queue *queue,
				 bool (*done)(const struct wda_queue *, const void *),
				 const void *arg, int timeout_ms)
{
	int64_t start = timeout_ms ? wda_now_ns() : 0;
	int64_t deadline = timeout_ms > 0 ? start + timeout_ms * NS_PER_MS : NEVER;

	for (;;) {
		wda_ring_harvest(queue);
		if (done(queue, arg))
			return true;
		if (!timeout_ms || (deadline != NEVER && wda_now_ns() >= deadline))
			return false;
		if (queue->poller)
			wait_for_poller(queue, deadline);
		else
			poll_device(queue, start, deadline);
	}
}

/*
 * @done must be true once the ring is empty and the queue has no poller. Returns false after
 * @timeout_ms, unless that is negative.
 */
bool wda_wait_until(struct wda_queue *queue, bool (*done)(const struct wda_queue *, const void *),
		    const void *arg, int timeout_ms)
{
	if (timeout_ms && !done(queue, arg) && take_quick_completions(queue) && done(queue, arg))
		return true;
	return wait_longer(queue, done, arg, timeout_ms);
}
