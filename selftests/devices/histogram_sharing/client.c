// SPDX-License-Identifier: MIT
/* Keeps queues of the histogram sample full, checks every result, and counts the finished work. */
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "../../../samples/histogram/adapter/histogram.h"
#include "client.h"

#define MAX_LEN	(8 * MIB)

/* The parent sets these before each fork. */
static struct load load;
static const uint8_t *input;
static uint64_t expected[HISTOGRAM_BINS];

struct feeder {
	struct histogram unit;
	long *done;
	uint64_t bins[HISTOGRAM_SLOTS][HISTOGRAM_BINS];
};

static void *feed(void *arg)
{
	struct feeder *feeder = arg;

	memset(feeder->bins, 0, sizeof(feeder->bins));
	for (unsigned int i = 0; i < load.depth; i++)
		MUST(!histogram_add(&feeder->unit, input, load.len, feeder->bins[i]));
	for (unsigned int i = 0;; i = (i + 1) % load.depth) {
		/* A doorbell is slow, so a deep ring gets one for several jobs. */
		if (i % (load.depth / 8 + 1) == 0)
			histogram_submit(&feeder->unit);
		MUST(!histogram_wait(&feeder->unit));
		MUST(!memcmp(feeder->bins[i], expected, sizeof(expected)));
		__atomic_fetch_add(feeder->done, load.len, __ATOMIC_RELAXED);
		memset(feeder->bins[i], 0, sizeof(expected));
		MUST(!histogram_add(&feeder->unit, input, load.len, feeder->bins[i]));
	}
	return NULL;
}

static void run(const char *device, long *done)
{
	struct feeder *feeders = untouched(load.queues * sizeof(*feeders));
	pthread_t thread;

	for (unsigned int i = 0; i < load.queues; i++) {
		feeders[i].done = done;
		MUST(!histogram_open(&feeders[i].unit, device));
	}
	for (unsigned int i = 0; i < load.queues; i++)
		MUST(!pthread_create(&thread, NULL, feed, &feeders[i]));
	for (;;)
		pause();
}

struct client histogram_client_start(const char *device, const struct load *wanted)
{
	MUST(wanted->len <= MAX_LEN && wanted->depth && wanted->depth <= HISTOGRAM_SLOTS);
	if (!input)
		input = random_bytes(MAX_LEN, 1);
	memset(expected, 0, sizeof(expected));
	for (size_t i = 0; i < wanted->len; i++)
		expected[input[i]]++;
	load = *wanted;
	load.instead = run;
	return client_start(device, &load);
}
