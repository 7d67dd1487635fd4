// SPDX-License-Identifier: MIT
/* Empty jobs: one at a time, in batches, and with a sleeping wait. */
#include <err.h>

#include "bench.h"

static void our_job(void *queue)
{
	if (wda_nop(queue))
		errx(1, "%s", wda_last_error());
}

static void our_batch(void *queue)
{
	static struct wda_job jobs[BATCH];
	struct wda_job *done[BATCH];

	for (int i = 0; i < BATCH; i++)
		wda_prep_nop(&jobs[i]);
	check(wda_submit(queue, jobs, BATCH) == BATCH);
	for (int left = BATCH, count; left; left -= count) {
		count = wda_reap(queue, done, left, -1);
		if (count <= 0)
			errx(1, "%s", wda_last_error());
		for (int i = 0; i < count; i++)
			if (done[i]->result.status != WDA_OK)
				errx(1, "an empty job failed");
	}
}

static void classic_job(void *unused)
{
	classic_copy(NULL, NULL, 0);
}

double wda_round_trip(struct wda_queue *queue)
{
	return settled_us(our_job, queue);
}

double wda_batches(struct wda_queue *queue)
{
	return settled_us(our_batch, queue) / BATCH;
}

double sleeping_round_trip(struct wda_queue *queue)
{
	struct wda_queue *sleeper = wda_open(wda_queue_device(queue), WDA_OPEN_SLEEP);
	double us;

	check(sleeper);
	us = wda_round_trip(sleeper);
	wda_close(sleeper);
	return us;
}

double classic_round_trip(void)
{
	return settled_us(classic_job, NULL);
}
