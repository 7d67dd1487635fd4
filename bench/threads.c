// SPDX-License-Identifier: MIT
/* Measures how long a device thread takes to start, and how fast it runs. */
#include <pthread.h>

#include "bench.h"
#include "kernels/workloads.h"

#define LAUNCHES_PER_CLOCK	20
#define RISCV_WORKLOADS		"build/bench/riscv-workloads"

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

	if (pthread_create(&pthread, NULL, native_integer.empty, SEED) ||
	    pthread_join(pthread, &value) || value != SEED)
		errx(1, "a pthread failed");
}

static double thread_launch(struct trial *trial)
{
	struct launch launch = { trial->device, offloaded_integer.empty, SEED };

	return mean_us(trial->ours ? run_thread : run_pthread, &launch, LAUNCHES_PER_CLOCK);
}

static void run_natively(void *arg)
{
	const struct launch *launch = arg;

	launch->function(SEED);
}

/* Returns the geometric mean over the workloads. */
static double workloads_time(struct trial *trial, const struct workloads *offloaded,
			     const struct workloads *native)
{
	double product = 1;
	int count;

	for (count = 0; native->run[count]; count++) {
		struct launch launch = { .function = native->run[count] };

		if (trial->ours)
			launch = (struct launch){ trial->device, offloaded->run[count],
						  native->run[count](SEED) };
		product *= mean_us(trial->ours ? run_thread : run_natively, &launch, 1);
	}
	return pow(product, 1.0 / count);
}

static double integer_time(struct trial *trial)
{
	return workloads_time(trial, &offloaded_integer, &native_integer);
}

static double float_time(struct trial *trial)
{
	return workloads_time(trial, &offloaded_float, &native_float);
}

/* The program times itself, so qemu-user's start is left out. */
static double integer_time_in_qemu(struct trial *trial)
{
	FILE *output = popen("qemu-riscv64 " RISCV_WORKLOADS, "r");
	double product = 1;
	char line[80], *end;
	int count;

	if (!output)
		err(1, "popen");
	for (count = 0; native_integer.run[count]; count++) {
		if (!fgets(line, sizeof(line), output))
			errx(1, "qemu-riscv64 failed, or is missing (install qemu-user)");
		product *= strtod(line, &end);
		if (strtoul(end, NULL, 10) != (uintptr_t)native_integer.run[count](SEED))
			errx(1, "workload %d gave a wrong result in qemu-riscv64", count);
	}
	pclose(output);
	return pow(product, 1.0 / count);
}

const struct row thread_rows[] = {
	{ "kernel.local.native", LOCAL, "us", 0.3, integer_time },
	{ "kernel.local.float", LOCAL, "us", 0.2, float_time },
	{ "kernel.local.qemu", LOCAL, "us", 1, integer_time, integer_time_in_qemu },
	{ "kernel.pci.native", PCI, "us", 0.3, integer_time, .baseline_on_host = true },
	{ "launch.soft.pthread", SOFT, "us", 10, thread_launch },
	{ }
};
