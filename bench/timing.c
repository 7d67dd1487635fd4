// SPDX-License-Identifier: MIT
#include <time.h>

#include "bench.h"

#define SAMPLE_US	100000

double now_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

/* The mean time of a job, over a tenth of a second. */
double mean_us(void (*job)(void *arg), void *arg, unsigned int between_clocks)
{
	double start = now_us(), elapsed;
	unsigned int jobs = 0;

	do {
		for (unsigned int i = 0; i < between_clocks; i++, jobs++)
			job(arg);
		elapsed = now_us() - start;
	} while (elapsed < SAMPLE_US);
	return elapsed / jobs;
}

/*
 * The same for a short job, once its polling thread has a CPU of its own. That takes some
 * tens of milliseconds while the other side's is still spinning.
 */
double settled_us(void (*job)(void *arg), void *arg)
{
	mean_us(job, arg, BETWEEN_CLOCKS);
	return mean_us(job, arg, BETWEEN_CLOCKS);
}
