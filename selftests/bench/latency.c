// SPDX-License-Identifier: MIT
/* An empty job's round trip, one at a time: the mean over a tenth of a second. */
#include <err.h>
#include <time.h>

#include "bench.h"

#define SAMPLE_US	100000
#define BETWEEN_CLOCKS	100

static double now_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static double mean_us(void (*job)(struct wda_queue *queue), struct wda_queue *queue)
{
	double start = now_us(), elapsed;
	unsigned int jobs = 0;

	do {
		for (int i = 0; i < BETWEEN_CLOCKS; i++, jobs++)
			job(queue);
		elapsed = now_us() - start;
	} while (elapsed < SAMPLE_US);
	return elapsed / jobs;
}

static void our_job(struct wda_queue *queue)
{
	if (wda_nop(queue))
		errx(1, "%s", wda_last_error());
}

static void classic_job(struct wda_queue *unused)
{
	classic_copy(NULL, NULL, 0);
}

double wda_round_trip(struct wda_queue *queue)
{
	return mean_us(our_job, queue);
}

double classic_round_trip(void)
{
	return mean_us(classic_job, NULL);
}
