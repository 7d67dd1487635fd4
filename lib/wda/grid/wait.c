// SPDX-License-Identifier: MIT
/* Lets the host wait for a grid, either by blocking or through a descriptor. */
#include "grid.h"

/* How long to wait for the completion of a WAIT job that has been woken. */
#define LATE_JOB_MS	10

struct waiter {
	const struct wda_grid *grid;
	uint32_t seen;
};

static bool has_wait_job(const struct wda_grid *grid)
{
	return grid->wait_job.library.place == JOB_IN_RING;
}

/* The wait queue is locked. A job that waits for an older value ends soon, so it is enough. */
static int submit_wait_job(struct wda_grid *grid, uint32_t seen)
{
	wda_ring_harvest(grid->wait_queue);
	if (has_wait_job(grid))
		return 0;
	wda_prep(&grid->wait_job, WDA_OP_WAIT, NULL, 0, &grid->shared.notify_seq, sizeof(seen));
	grid->wait_job.value = seen;
	return wda_job_start(grid->wait_queue, &grid->wait_job);
}

static bool is_notified(const struct wda_queue *queue, const void *arg)
{
	const struct waiter *waiter = arg;

	return !has_wait_job(waiter->grid) || LOAD(waiter->grid->shared.notify_seq) != waiter->seen;
}

/* Returns the milliseconds left, rounded up, or 0 if the time has passed. */
static int ms_left(const struct timespec *until)
{
	struct timespec now = wda_time_after(0);
	int64_t ns = (until->tv_sec - now.tv_sec) * NS_PER_S + until->tv_nsec - now.tv_nsec;

	return ns > 0 ? (int)howmany(ns, NS_PER_MS) : 0;
}

static void await_notification(struct wda_grid *grid, uint32_t seen, const struct timespec *until)
{
	struct waiter waiter = { grid, seen };
	int err;

	if (!grid->on_device) {
		wda_futex_wait(&grid->shared.notify_seq, seen, until);
		return;
	}
	wda_lock(grid->wait_queue);
	err = submit_wait_job(grid, seen);
	if (!err)
		wda_wait_until(grid->wait_queue, is_notified, &waiter, until ? ms_left(until) : -1);
	wda_unlock(grid->wait_queue);
	/* The device has gone. The schedulers will soon end and report it. */
	if (err)
		usleep(1000);
}

/*
 * Calls @check with the grid locked, until it returns anything but -EAGAIN. Before it returns
 * -EAGAIN, it must request a wakeup. Returns its result, or -ETIMEDOUT.
 */
int wda_grid_wait(struct wda_grid *grid, int (*check)(void *arg), void *arg, int timeout_ms)
{
	struct timespec until = { 0 };

	if (timeout_ms > 0)
		until = wda_time_after(timeout_ms);
	for (;;) {
		uint32_t seen = LOAD(grid->shared.notify_seq);
		int ret;

		wda_grid_check_failure(grid);
		ret = check(arg);
		if (ret != -EAGAIN)
			return ret;
		if (!timeout_ms || (timeout_ms > 0 && !ms_left(&until)))
			return -ETIMEDOUT;
		pthread_mutex_unlock(&grid->lock);
		await_notification(grid, seen, timeout_ms < 0 ? NULL : &until);
		pthread_mutex_lock(&grid->lock);
	}
}

/* Returns the wait queue's epoll descriptor, with an eventfd added for events already seen. */
int wda_grid_fd(struct wda_grid *grid)
{
	struct wd_descriptor *event;
	int fd;

	/* A queue that lost its descriptor is replaced only when its jobs end, so end this one. */
	wda_lock(grid->wait_queue);
	if (has_wait_job(grid) && wda_device_fd(grid->wait_queue) < 0)
		wda_ring_cancel(grid->wait_queue, &grid->wait_job);
	wda_unlock(grid->wait_queue);
	fd = wda_fd(grid->wait_queue);
	if (fd < 0 || wd_descriptor_number(grid->event) >= 0)
		return fd;
	event = wda_event_open(fd);
	if (!event)
		return -errno;
	wda_announce_release(&grid->event);
	wd_descriptor_close(__atomic_exchange_n(&grid->event, event, __ATOMIC_SEQ_CST));
	grid->event_set = false;
	return fd;
}

static bool arm_fd(struct wda_grid *grid, uint32_t seen)
{
	int err;

	wda_lock(grid->wait_queue);
	if (has_wait_job(grid) && grid->wait_job.value != seen)
		wda_job_await(grid->wait_queue, &grid->wait_job, LATE_JOB_MS);
	err = submit_wait_job(grid, seen);
	wda_unlock(grid->wait_queue);
	return !err;
}

/* Makes the descriptor readable now, or at the notification that @is_ready has requested. */
void wda_grid_update_fd(struct wda_grid *grid, bool (*is_ready)(void *arg), void *arg)
{
	uint32_t seen;
	bool ready;

	if (!grid->event)
		return;
	/* Schedulers on the CPU write it too. */
	if (!grid->on_device) {
		wda_event_set(grid->event, false);
		grid->event_set = false;
	}
	seen = LOAD(grid->shared.notify_seq);
	wda_grid_check_failure(grid);
	ready = is_ready(arg) || (grid->on_device && !arm_fd(grid, seen));
	if (ready != grid->event_set)
		wda_event_set(grid->event, ready);
	grid->event_set = ready;
}
