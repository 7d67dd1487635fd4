// SPDX-License-Identifier: MIT
/* Runs under qemu-user, and prints each integer workload's mean time in us, and its result. */
#include <stdio.h>
#include <time.h>

#include "../kernels/workloads.h"

#define SAMPLE_SECONDS	0.1

static double seconds_since(const struct timespec *start)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)(now.tv_sec - start->tv_sec) + (double)(now.tv_nsec - start->tv_nsec) / 1e9;
}

int main(void)
{
	for (int i = 0; native_integer.run[i]; i++) {
		/* This run also has the code translated. */
		void *result = native_integer.run[i](SEED);
		struct timespec start;
		int runs = 0;

		clock_gettime(CLOCK_MONOTONIC, &start);
		for (; seconds_since(&start) < SAMPLE_SECONDS; runs++)
			native_integer.run[i](SEED);
		printf("%f %lu\n", seconds_since(&start) * 1e6 / runs, (unsigned long)result);
	}
	return 0;
}
