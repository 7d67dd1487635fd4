// SPDX-License-Identifier: MIT
/* Measures how long a device thread takes to start, and how fast it runs. */
#include <pthread.h>

#include "bench.h"
#include "kernels/workloads.h"

#define LAUNCHES_PER_CLOCK	20

struct launch {
	const char *device;
	void *(*function)(void *arg);
	void *expected;
};

static void run_thread(void *arg)
{
	const struct launch *launch = arg;
	struct wda_thread *thread = wda_thread_create(launch->device, launch->function, SEED);
	void *value;

	check(thread && !wda_thread_start(thread) && !wda_thread_join(thread, &value));
	if (value != launch->expected)
		errx(1, "%s gave %p, not %p", launch->device, value, launch->expected);
	wda_thread_destroy(thread);
}

static void run_pthread(void *unused)
{
	pthread_t pthread;
	void *value;

	if (pthread_create(&pthread, NULL, native.empty, SEED) || pthread_join(pthread, &value) ||
	    value != SEED)
		errx(1, "a pthread failed");
}

static double thread_launch(struct trial *trial)
{
	struct launch launch = { trial->device, offloaded.empty, SEED };

	return mean_us(trial->ours ? run_thread : run_pthread, &launch, LAUNCHES_PER_CLOCK);
}

static void run_natively(void *arg)
{
	const struct launch *launch = arg;

	launch->function(SEED);
}

/* Returns the geometric mean over the workloads. */
static double workload_time(struct trial *trial)
{
	double product = 1;

	for (int i = 0; i < WORKLOADS; i++) {
		struct launch launch = { .function = native.run[i] };

		if (trial->ours)
			launch = (struct launch){ trial->device, offloaded.run[i],
						  native.run[i](SEED) };
		product *= mean_us(trial->ours ? run_thread : run_natively, &launch, 1);
	}
	return pow(product, 1.0 / WORKLOADS);
}

const struct row thread_rows[] = {
	{ "kernel.pci.native", PCI, "us", 0.05, workload_time, .baseline_on_host = true },
	{ "launch.soft.pthread", SOFT, "us", 10, thread_launch },
	{ }
};
