// SPDX-License-Identifier: MIT
/* What many queues, or many processes, cost beyond a few. */
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#include "../selftests/support/support.h"
#include "bench.h"

#define MANY_QUEUES	1000
#define FEW_QUEUES	10
#define PROCESSES	64
#define SETTLE_US	200000
#define SAMPLE_US	1000000

/* Each has run a job, so that it has been awake. */
static double beside_queues(const char *device, int count, double (*measure)(const char *device))
{
	static struct wda_queue *queues[MANY_QUEUES];
	struct rlimit files;
	double us;

	MUST(!getrlimit(RLIMIT_NOFILE, &files));
	files.rlim_cur = files.rlim_max;
	MUST(!setrlimit(RLIMIT_NOFILE, &files));
	for (int i = 0; i < count; i++) {
		queues[i] = wda_open(device, 0);
		check(queues[i] && !wda_nop(queues[i]));
	}
	usleep(SETTLE_US);
	us = measure(device);
	for (int i = 0; i < count; i++)
		wda_close(queues[i]);
	return us;
}

static double round_trip(const char *device)
{
	struct wda_queue *queue = wda_open(device, 0);
	double us;

	check(queue);
	us = wda_round_trip(queue);
	wda_close(queue);
	return us;
}

double beside_idle_queues(const char *device, bool ours)
{
	return beside_queues(device, ours ? MANY_QUEUES : 0, round_trip);
}

static void open_and_close(void *device)
{
	struct wda_queue *queue = wda_open(device, 0);

	check(queue);
	wda_close(queue);
}

static double opening(const char *device)
{
	return mean_us(open_and_close, (void *)device, 1);
}

double opening_among_queues(const char *device, bool ours)
{
	return beside_queues(device, ours ? MANY_QUEUES : FEW_QUEUES, opening);
}

static double done_by(const struct client *clients, int count)
{
	double bytes = 0;

	for (int i = 0; i < count; i++)
		bytes += (double)client_done(&clients[i]);
	return bytes;
}

double throughput_of_processes(const char *device, bool ours)
{
	static const struct load load = { WDA_OP_CRC32, 64 * KIB, .queues = 1, .depth = 1 };
	struct client clients[PROCESSES];
	int count = ours ? PROCESSES : 1;
	double start, bytes, rate;

	for (int i = 0; i < count; i++) {
		clients[i] = client_start(device, &load);
		/* Or the last would take long to start. */
		MUST(!kill(clients[i].pid, SIGSTOP));
	}
	for (int i = 0; i < count; i++)
		MUST(!kill(clients[i].pid, SIGCONT));
	usleep(SETTLE_US);
	start = now_us();
	bytes = done_by(clients, count);
	usleep(SAMPLE_US);
	rate = (done_by(clients, count) - bytes) / (now_us() - start);
	for (int i = 0; i < count; i++)
		client_stop(&clients[i]);
	return rate;
}
