// SPDX-License-Identifier: MIT
/* How the host waits for a grid: by blocking, or through a descriptor. */
#include <time.h>
#include <unistd.h>

#include "grid.h"

/* For a job that has been woken to come back. */
#define LATE_JOB_MS	10

struct hearing {
	const struct wda_grid *grid;
	uint32_t seen;
};

static bool is_listening(const struct wda_grid *grid)
{
	return grid->listening.library.place == JOB_IN_RING;
}

/* The listener is locked. A job that waits for older news is about to end, which will do. */
static int start_listening(struct wda_grid *grid, uint32_t seen)
{
	wda_ring_harvest(grid->listener);
	if (is_listening(grid))
		return 0;
	wda_prep(&grid->listening, WDA_OP_WAIT, NULL, 0, &grid->shared.news, sizeof(seen));
	grid->listening.value = seen;
	return wda_job_start(grid->listener, &grid->listening);
}

static bool has_heard(const struct wda_queue *queue, const void *arg)
{
	const struct hearing *hearing = arg;

	return !is_listening(hearing->grid) || LOAD(hearing->grid->shared.news) != hearing->seen;
}

/* Rounded up; 0 once it has come. */
static int ms_until(const struct timespec *until)
{
	struct timespec now = wda_time_after(0);
	int64_t ns = (until->tv_sec - now.tv_sec) * 1000000000LL + until->tv_nsec - now.tv_nsec;

	return ns > 0 ? (int)((ns + 999999) / 1000000) : 0;
}

static void await_news(struct wda_grid *grid, uint32_t seen, const struct timespec *until)
{
	struct hearing hearing = { grid, seen };
	int err;

	if (!grid->on_device) {
		wda_futex_wait(&grid->shared.news, seen, until);
		return;
	}
	wda_lock(grid->listener);
	err = start_listening(grid, seen);
	if (!err)
		wda_wait_until(grid->listener, has_heard, &hearing, until ? ms_until(until) : -1);
	wda_unlock(grid->listener);
	/* The device has gone, and the schedulers are about to say so. */
	if (err)
		usleep(1000);
}

/*
 * Calls @look, with the grid locked, until it gives anything but -EAGAIN. Before it
 * gives that, it must have asked for news. Returns its result, or -ETIMEDOUT.
 */
int wda_grid_wait(struct wda_grid *grid, int (*look)(void *arg), void *arg, int timeout_ms)
{
	struct timespec until = { 0 };

	if (timeout_ms > 0)
		until = wda_time_after(timeout_ms);
	for (;;) {
		uint32_t seen = LOAD(grid->shared.news);
		int ret;

		wda_grid_review(grid);
		ret = look(arg);
		if (ret != -EAGAIN)
			return ret;
		if (!timeout_ms || (timeout_ms > 0 && !ms_until(&until)))
			return -ETIMEDOUT;
		pthread_mutex_unlock(&grid->lock);
		await_news(grid, seen, timeout_ms < 0 ? NULL : &until);
		pthread_mutex_lock(&grid->lock);
	}
}

/* The listener's own, for news, with an eventfd for what the host has already heard. */
int wda_grid_fd(struct wda_grid *grid)
{
	struct wd_descriptor *event;
	int fd;

	/* A queue that lost its descriptor is replaced once its jobs end, and this may never. */
	wda_lock(grid->listener);
	if (is_listening(grid) && wda_device_fd(grid->listener) < 0)
		wda_ring_cancel(grid->listener, &grid->listening);
	wda_unlock(grid->listener);
	fd = wda_fd(grid->listener);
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

static bool listen_unattended(struct wda_grid *grid, uint32_t seen)
{
	int err;

	wda_lock(grid->listener);
	if (is_listening(grid) && grid->listening.value != seen)
		wda_job_await(grid->listener, &grid->listening, LATE_JOB_MS);
	err = start_listening(grid, seen);
	wda_unlock(grid->listener);
	return !err;
}

/* Makes the descriptor readable now, or else at the news that @is_ready has asked for. */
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
	seen = LOAD(grid->shared.news);
	wda_grid_review(grid);
	ready = is_ready(arg) || (grid->on_device && !listen_unattended(grid, seen));
	if (ready != grid->event_set)
		wda_event_set(grid->event, ready);
	grid->event_set = ready;
}
