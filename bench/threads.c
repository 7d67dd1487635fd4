// SPDX-License-Identifier: MIT
/* What a device thread costs to start, and how fast it runs. */
#include <err.h>
#include <math.h>
#include <pthread.h>

#include "bench.h"
#include "kernels/workloads.h"

#define LAUNCHES_BETWEEN_CLOCKS	20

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

	if (!thread || wda_thread_start(thread) || wda_thread_join(thread, &value))
		errx(1, "%s", wda_last_error());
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

double thread_launch(struct wda_queue *queue)
{
	struct launch launch = { wda_queue_device(queue), offloaded.empty, SEED };

	return mean_us(run_thread, &launch, LAUNCHES_BETWEEN_CLOCKS);
}

double pthread_launch(void)
{
	return mean_us(run_pthread, NULL, LAUNCHES_BETWEEN_CLOCKS);
}

double device_workloads(struct wda_queue *queue)
{
	double product = 1;

	for (int i = 0; i < WORKLOADS; i++) {
		struct launch launch = { wda_queue_device(queue), offloaded.run[i],
					 native.run[i](SEED) };

		product *= mean_us(run_thread, &launch, 1);
	}
	return pow(product, 1.0 / WORKLOADS);
}

static void run_natively(void *index)
{
	native.run[*(int *)index](SEED);
}

double native_workloads(void)
{
	double product = 1;

	for (int i = 0; i < WORKLOADS; i++)
		product *= mean_us(run_natively, &i, 1);
	return pow(product, 1.0 / WORKLOADS);
}
