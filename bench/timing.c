// SPDX-License-Identifier: MIT
/* Times repeated jobs, and finds the median of samples. */
#include <time.h>

#include "bench.h"

#define SAMPLE_US	100000

double now_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

double mean_over_us(void (*job)(void *arg), void *arg, unsigned int jobs_per_clock, double span_us)
{
	double start = now_us(), elapsed;
	unsigned int jobs = 0;

	do {
		for (unsigned int i = 0; i < jobs_per_clock; i++, jobs++)
			job(arg);
		elapsed = now_us() - start;
	} while (elapsed < span_us);
	return elapsed / jobs;
}

/* The mean time of a job, over a tenth of a second. */
double mean_us(void (*job)(void *arg), void *arg, unsigned int jobs_per_clock)
{
	return mean_over_us(job, arg, jobs_per_clock, SAMPLE_US);
}

/*
 * The mean time of a short job, once its polling thread has a CPU of its own. That takes some
 * tens of milliseconds, because the polling thread of the row's other side is still spinning.
 */
double settled_us(void (*job)(void *arg), void *arg)
{
	mean_us(job, arg, JOBS_PER_CLOCK);
	return mean_us(job, arg, JOBS_PER_CLOCK);
}

static int ascending(const void *a, const void *b)
{
	double left = *(const double *)a, right = *(const double *)b;

	return (left > right) - (left < right);
}

double sort_for_median(double *values, size_t count)
{
	qsort(values, count, sizeof(*values), ascending);
	return values[count / 2];
}
