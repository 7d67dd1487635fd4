// SPDX-License-Identifier: MIT
/* Measures empty jobs: one at a time, in batches, and with a sleeping wait. */
#include "bench.h"

static void our_job(void *queue)
{
	check(!wda_nop(queue));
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
		check(count > 0);
		for (int i = 0; i < count; i++)
			if (done[i]->result.status != WDA_OK)
				errx(1, "an empty job failed");
	}
}

static void classic_job(void *unused)
{
	classic_copy(NULL, NULL, 0);
}

static double wda_round_trip(struct trial *trial)
{
	return settled_us(our_job, trial->queue);
}

static double wda_batches(struct trial *trial)
{
	return settled_us(our_batch, trial->queue) / BATCH;
}

double round_trip_on(const char *device, unsigned int flags)
{
	struct wda_queue *queue = open_queue(device, flags);
	double us = settled_us(our_job, queue);

	wda_close(queue);
	return us;
}

static double sleeping_round_trip(struct trial *trial)
{
	return round_trip_on(trial->device, WDA_OPEN_SLEEP);
}

static double classic_round_trip(struct trial *trial)
{
	return settled_us(classic_job, NULL);
}

const struct row latency_rows[] = {
	{ "latency.soft.classic", SOFT, "us", 100, wda_round_trip, classic_round_trip },
	{ "latency.pci.classic", PCI, "us", 36, wda_round_trip, classic_round_trip },
	{ "latency.soft.uring", SOFT, "us", 3, wda_round_trip, uring_round_trip },
	{ "rate.soft.uring", SOFT, "us", 3, wda_batches, uring_batches },
	{ "sleep.soft.classic", SOFT, "us", 1, sleeping_round_trip, classic_round_trip },
	{ "sleep.pci.classic", PCI, "us", 1, sleeping_round_trip, classic_round_trip },
	{ }
};
