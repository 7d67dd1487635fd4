// SPDX-License-Identifier: MIT
/* Does the work as copy jobs, with a pthread that keeps the queue full. */
#include <errno.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "work.h"

#define ROUNDS_AHEAD	8
#define LOOK_MS		10

static int job_open(struct work *work)
{
	work->queue = wda_open(work->device, WDA_OPEN_SLEEP);
	return work->queue ? 0 : -errno;
}

static int submit_round(struct work *work, struct wda_job jobs[2])
{
	long round = work->begun++;
	uint64_t *from = work->buffers[round % 2], *to = work->buffers[(round + 1) % 2];
	size_t turn = !work->steady, kept = work->words - turn;
	int taken;

	wda_prep_copy(&jobs[0], to + turn, from, kept * sizeof(*to));
	wda_prep_copy(&jobs[1], to, from + kept, turn * sizeof(*to));
	work->turns += turn;
	taken = wda_submit(work->queue, jobs, 2);
	return taken < 0 ? taken : 0;
}

static int await_job(struct work *work, struct wda_job *job)
{
	int err;

	do
		err = wda_wait(work->queue, job, LOOK_MS);
	while (err == -ETIMEDOUT && !work->cancelled);
	return err == -ETIMEDOUT ? -ECANCELED : err;
}

static void *feed(void *arg)
{
	struct wda_job jobs[ROUNDS_AHEAD][2], *dropped[2 * ROUNDS_AHEAD];
	struct work *work = arg;
	long err = 0;

	work->alive = true;
	while (!err && (work->begun < work->limit || work->rounds < work->begun)) {
		struct wda_job *oldest = jobs[work->rounds % ROUNDS_AHEAD];

		if (work->cancelled) {
			err = -ECANCELED;
		} else if (!work->paused && work->begun < work->limit &&
			   work->begun < work->rounds + ROUNDS_AHEAD) {
			err = submit_round(work, jobs[work->begun % ROUNDS_AHEAD]);
		} else if (work->rounds < work->begun) {
			err = await_job(work, &oldest[0]) ?: await_job(work, &oldest[1]);
			work->rounds += !err;
		} else {
			usleep(1000);
		}
	}
	if (err) {
		snprintf(work->error, sizeof(work->error), "%s", wda_last_error());
		wda_drain(work->queue, 0);
		wda_reap(work->queue, dropped, 2 * ROUNDS_AHEAD, 0);
	}
	return (void *)err;
}

static int job_start(struct work *work)
{
	work->cancelled = false;
	MUST(!pthread_create(&work->feeder, NULL, feed, work));
	return 0;
}

static int job_wait(struct work *work, int timeout_ms)
{
	struct timespec until;
	void *outcome;

	clock_gettime(CLOCK_MONOTONIC, &until);
	until.tv_nsec += timeout_ms * 1000000L;
	until.tv_sec += until.tv_nsec / 1000000000;
	until.tv_nsec %= 1000000000;
	if (pthread_clockjoin_np(work->feeder, &outcome, CLOCK_MONOTONIC, &until))
		return -ETIMEDOUT;
	return (int)(long)outcome;
}

static void job_cancel(struct work *work)
{
	work->cancelled = true;
	work_wait(work, PATIENCE_MS);
}

static void job_close(struct work *work)
{
	job_cancel(work);
	wda_close(work->queue);
}

const struct form as_job = { "bytes", job_open, job_start, job_wait, job_cancel, job_close };
