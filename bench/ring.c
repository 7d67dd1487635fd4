// SPDX-License-Identifier: MIT
/*
 * Measures a bare ring between two threads, which is the limit for any device that is a thread.
 *
 * Requests go one way and answers the other, in entries of WDA's size. An entry's own number says
 * that it is new, so each side polls one cache line. There is no lock, no check, and no way to
 * sleep.
 */
#include <pthread.h>

#include "bench.h"

#define STOP	UINT64_MAX

struct entry {
	uint64_t number;	/* counts from 1 */
	uint64_t tag;
} __attribute__((aligned(sizeof(struct wda_descriptor))));

struct ring {
	struct entry requests[WDA_RING_ENTRIES];
	struct entry answers[WDA_RING_ENTRIES];
	uint64_t sent;
	unsigned int batch;
	bool pauses;
};

static void put(struct entry *entries, uint64_t number, uint64_t tag)
{
	struct entry *entry = &entries[number % WDA_RING_ENTRIES];

	entry->tag = tag;
	__atomic_store_n(&entry->number, number, __ATOMIC_RELEASE);
}

static void pause_cpu(void)
{
#ifdef __x86_64__
	__builtin_ia32_pause();
#else
	__asm__ volatile("isb");
#endif
}

static uint64_t take(const struct entry *entries, uint64_t number, bool pauses)
{
	const struct entry *entry = &entries[number % WDA_RING_ENTRIES];

	while (__atomic_load_n(&entry->number, __ATOMIC_ACQUIRE) != number)
		if (pauses)
			pause_cpu();
	return entry->tag;
}

static void *answer(void *arg)
{
	struct ring *ring = arg;
	bool pauses = ring->pauses;

	for (uint64_t n = 1, tag; (tag = take(ring->requests, n, pauses)) != STOP; n++)
		put(ring->answers, n, tag);
	return NULL;
}

static void ask(void *arg)
{
	struct ring *ring = arg;
	uint64_t first = ring->sent + 1, count = ring->batch;
	bool pauses = ring->pauses;

	for (uint64_t i = 0; i < count; i++)
		put(ring->requests, first + i, i);
	for (uint64_t i = 0; i < count; i++)
		MUST(take(ring->answers, first + i, pauses) == i);
	ring->sent += count;
}

static double in_mode(unsigned int batch, bool pauses)
{
	struct ring ring = { .batch = batch, .pauses = pauses };
	pthread_t thread;
	double us;

	MUST(!pthread_create(&thread, NULL, answer, &ring));
	us = on_two_cpus_us(ask, &ring) / batch;
	put(ring.requests, ring.sent + 1, STOP);
	MUST(!pthread_join(thread, NULL));
	return us;
}

/* Which is faster depends on the CPU, and on how far apart the two cores are. */
static double in_batches_of(unsigned int batch)
{
	return fmin(in_mode(batch, false), in_mode(batch, true));
}

double ring_round_trip(struct trial *trial)
{
	return in_batches_of(1);
}

double ring_batches(struct trial *trial)
{
	return in_batches_of(BATCH);
}
