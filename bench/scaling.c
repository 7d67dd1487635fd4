// SPDX-License-Identifier: MIT
/* Measures how much more many queues, or many processes, cost than a few. */
#include <signal.h>
#include <sys/resource.h>

#include "bench.h"

#define MANY_QUEUES	1000
#define FEW_QUEUES	10
#define PROCESSES	64
#define SETTLE_US	200000
#define SAMPLE_US	1000000

/* Measures while @count other queues are open. Each runs one job first, and is then idle. */
static double beside_queues(const char *device, int count, double (*measure)(const char *device))
{
	static struct wda_queue *queues[MANY_QUEUES];
	struct rlimit files;
	double us;

	MUST(!getrlimit(RLIMIT_NOFILE, &files));
	files.rlim_cur = files.rlim_max;
	MUST(!setrlimit(RLIMIT_NOFILE, &files));
	for (int i = 0; i < count; i++) {
		queues[i] = open_queue(device, 0);
		check(!wda_nop(queues[i]));
	}
	usleep(SETTLE_US);
	us = measure(device);
	for (int i = 0; i < count; i++)
		wda_close(queues[i]);
	return us;
}

double beside_idle_queues(struct trial *trial)
{
	return beside_queues(trial->device, trial->ours ? MANY_QUEUES : 0, round_trip_on);
}

static void open_and_close(void *device)
{
	wda_close(open_queue(device, 0));
}

static double opening(const char *device)
{
	return mean_us(open_and_close, (void *)device, 1);
}

double opening_among_queues(struct trial *trial)
{
	return beside_queues(trial->device, trial->ours ? MANY_QUEUES : FEW_QUEUES, opening);
}

static double done_by(const struct client *clients, int count)
{
	double bytes = 0;

	for (int i = 0; i < count; i++)
		bytes += (double)client_done(&clients[i]);
	return bytes;
}

double throughput_of_processes(struct trial *trial)
{
	static const struct load load = { WDA_OP_CRC32, 64 * KIB, .queues = 1, .depth = 1 };
	struct client clients[PROCESSES];
	int count = trial->ours ? PROCESSES : 1;
	double start, bytes, rate;

	for (int i = 0; i < count; i++) {
		clients[i] = client_start(trial->device, &load);
		/* Stop it for now, or it would slow the start of the others. */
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
