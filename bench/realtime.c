// SPDX-License-Identifier: MIT
/* How long a small real-time job takes on a device that others keep busy. */
#include <err.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

#include "../selftests/support/support.h"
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
	if (wda_submit(queue, &job, 1) != 1 || wda_wait(queue, &job, PATIENCE_MS))
		errx(1, "%s", wda_last_error());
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
	qsort(times, count, sizeof(*times), ascending);
	return times[count - 1 - count / 100];
}

void rivals_start(struct client *rivals, const char *device)
{
	struct load load = { WDA_OP_DEFLATE, 256 * KIB, .queues = 1, .depth = 2 };

	for (int i = 0; i < RIVALS; i++)
		rivals[i] = client_start(device, &load);
}

void rivals_stop(const struct client *rivals)
{
	for (int i = 0; i < RIVALS; i++)
		client_stop(&rivals[i]);
}

struct figure realtime_latency(const char *device)
{
	struct client rivals[RIVALS];
	struct figure figure = { 0 };
	struct wda_queue *queue;

	rivals_start(rivals, device);
	queue = wda_open(device, WDA_OPEN_SLEEP | WDA_OPEN_REALTIME);
	if (!queue)
		errx(1, "%s", wda_last_error());
	MUST(!sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }));
	figure.value = percentile_99(queue);
	MUST(!sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){ 0 }));
	wda_close(queue);
	rivals_stop(rivals);
	return figure;
}
