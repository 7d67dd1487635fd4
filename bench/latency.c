// SPDX-License-Identifier: MIT
/* Measures empty jobs: one at a time, in batches, and on busy CPUs. */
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

static double local_round_trip(struct trial *trial)
{
	return on_two_cpus_us(our_job, trial->queue);
}

static double local_batches(struct trial *trial)
{
	return on_two_cpus_us(our_batch, trial->queue) / BATCH;
}

double round_trip_on(const char *device)
{
	struct wda_queue *queue = open_queue(device, 0);
	double us = settled_us(our_job, queue);

	wda_close(queue);
	return us;
}

static double classic_round_trip(struct trial *trial)
{
	return settled_us(classic_job, NULL);
}

static double busy_round_trip(struct trial *trial)
{
	return on_busy_cpus_us(trial->ours ? our_job : classic_job, trial->queue);
}

const struct row latency_rows[] = {
	{ "latency.local.ring", LOCAL, "us", 0.5, local_round_trip, ring_round_trip,
	  .why_not = why_no_second_cpu },
	{ "rate.local.ring", LOCAL, "us", 0.5, local_batches, ring_batches,
	  .why_not = why_no_second_cpu },
	{ "latency.local.uring", LOCAL, "us", 1, local_round_trip, uring_polled_round_trip,
	  .why_not = why_no_uring },
	{ "latency.soft.classic", SOFT, "us", 50, wda_round_trip, classic_round_trip },
	{ "latency.pci.classic", PCI, "us", 36, wda_round_trip, classic_round_trip },
	{ "latency.soft.uring", SOFT, "us", 1.5, wda_round_trip, uring_round_trip },
	{ "rate.soft.uring", SOFT, "us", 0.9, wda_batches, uring_batches },
	{ "latency.soft.busy", SOFT, "us", 1, busy_round_trip },
	{ "sleep.soft.classic", SOFT, "us", 1, wakeup_cost },
	{ "sleep.pci.classic", PCI, "us", 1, wakeup_cost },
	{ }
};
