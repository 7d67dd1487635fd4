// SPDX-License-Identifier: MIT
/* Measures how long a small real-time job takes on a device that other processes keep busy. */
#include <sched.h>
#include <zlib.h>

#include "bench.h"

#define LEN		(4 * KIB)
#define PAUSE_US	1000
#define SAMPLE_US	2000000
#define MAX_JOBS	(SAMPLE_US / PAUSE_US)

static double round_trip(struct wda_queue *queue, const void *data, uint32_t crc)
{
	double begin = now_us();
	struct wda_job job;

	wda_prep_crc32(&job, 0, data, LEN);
	check(wda_submit(queue, &job, 1) == 1 && !wda_wait(queue, &job, TIMEOUT_MS));
	if (job.result.value != crc)
		errx(1, "a CRC is wrong");
	return now_us() - begin;
}

static double percentile_99(struct wda_queue *queue)
{
	static double times[MAX_JOBS];
	const void *data = random_bytes(LEN, 1);
	uint32_t crc = crc32(0, data, LEN);
	size_t count = 0;
	double begin;

	round_trip(queue, data, crc);
	begin = now_us();
	do {
		usleep(PAUSE_US);
		times[count++] = round_trip(queue, data, crc);
	} while (count < MAX_JOBS && now_us() - begin < SAMPLE_US);
	sort_for_median(times, count);
	return times[count - 1 - count / 100];
}

void competitors_start(struct client *competitors, const char *device)
{
	struct load load = { WDA_OP_DEFLATE, 256 * KIB, .queues = 1, .depth = 2 };

	for (int i = 0; i < COMPETITORS; i++)
		competitors[i] = client_start(device, &load);
}

void competitors_stop(const struct client *competitors)
{
	for (int i = 0; i < COMPETITORS; i++)
		client_stop(&competitors[i]);
}

double realtime_latency(struct trial *trial)
{
	struct client competitors[COMPETITORS];
	struct wda_queue *queue;
	double us;

	competitors_start(competitors, trial->device);
	queue = open_queue(trial->device, WDA_OPEN_SLEEP | WDA_OPEN_REALTIME);
	MUST(!sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }));
	us = percentile_99(queue);
	MUST(!sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){ 0 }));
	wda_close(queue);
	competitors_stop(competitors);
	return us;
}
