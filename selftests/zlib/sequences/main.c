// SPDX-License-Identifier: MIT
/*
 * usage: sequences KIND FIRST-SEED COUNT MAX-KIB [THREADS]
 *
 * Makes seeded random calls of the shim and of zlib itself, and compares. It
 * fails unless the device has done some of the work, or for "small", none.
 */
#include <err.h>
#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sequences.h"

#define MAX_THREADS	32

static const struct kind {
	const char *name;
	void (*run)(void);
} kinds[] = {
	{ "deflate", deflate_sequence },
	{ "inflate", inflate_sequence },
	{ "whole", whole_sequence },
	{ "back", back_sequence },
	{ "file", file_sequence },
	{ "noise", noise_sequence },
	{ "small", small_sequence },
	{ "calls", calls_sequence },
	{ "long", long_sequence },
	{ }
};

void *pure_zlib;
size_t max_stream;

static const struct kind *kind;
static unsigned long next_seed, end_seed, nr_threads;
static uint8_t *pool;
static size_t pool_size;
static bool is_child;
static __thread uint64_t seed, state;

void fail(const char *file, int line, const char *what, long long expected, long long seen)
{
	warnx("%s:%d: %s is %lld, and not %lld (%s, seed %lu%s)", file, line, what, seen, expected,
	      kind->name, (unsigned long)seed, is_child ? ", after fork" : "");
	_exit(1);
}

void same(const char *file, int line, const char *what, long long expected, long long seen)
{
	if (seen != expected)
		fail(file, line, what, expected, seen);
}

size_t below(size_t limit)
{
	state = state * 6364136223846793005ULL + 1442695040888963407ULL;
	return limit ? (state >> 32) % limit : 0;
}

bool one_in(size_t n)
{
	return !below(n);
}

/* Tiny, middling, near the threshold, or anything. */
size_t any_size(size_t most)
{
	size_t sizes[5], sort = one_in(3) ? 3 : below(5);

	sizes[0] = below(10);
	sizes[1] = below(20 * KIB);
	sizes[2] = THRESHOLD - 2 + below(5);
	sizes[3] = below(most + 1);
	sizes[4] = most;
	return MIN(most, sizes[sort]);
}

/* The window before it can be read too. */
const uint8_t *any_data(size_t len)
{
	return pool + 2 * WINDOW + below(pool_size - 2 * WINDOW - len);
}

/* Not malloc(), which the stand-in makes fail. */
void *allocate(size_t size)
{
	void *memory = memalign(sizeof(void *), size ?: 1);

	HOLDS(memory);
	return memory;
}

bool is_zlib_ng(void)
{
	return strstr(zlibVersion(), "zlib-ng");
}

bool same_message(const z_stream *a, const z_stream *b)
{
	return !strcmp(a->msg ?: "", b->msg ?: "");
}

/* The child finishes the sequence, and then the parent does. */
void maybe_fork(void)
{
	pid_t child;
	int status;

	if (!one_in(60) || is_child || nr_threads > 1)
		return;
	child = fork();
	is_child = !child;
	if (child)
		HOLDS(child > 0 && waitpid(child, &status, 0) == child && !status);
}

/* Stretches of noise, of one byte, and of matches near and far, which a wrong window spoils. */
static void fill_pool(void)
{
	pool_size = 3 * max_stream + 1024 * KIB;
	pool = allocate(pool_size);
	for (size_t at = 0, end = 0, sort = 0; at < pool_size;) {
		size_t len = 3 + below(12), distance = 1 + below(MIN(at, WINDOW));

		if (at >= end) {
			end = at + below(150 * KIB);
			sort = at ? below(8) : 0;
		}
		for (; len && at < pool_size; len--, at++) {
			if (!sort || !at)
				pool[at] = below(256);
			else if (sort == 1)
				pool[at] = pool[at - 1];
			else
				pool[at] = len == 1 ? 'a' + below(26) : pool[at - distance];
		}
	}
}

static void *run_seeds(void *unused)
{
	while ((seed = __atomic_fetch_add(&next_seed, 1, __ATOMIC_RELAXED)) < end_seed) {
		state = (seed + 1) * 0x9e3779b97f4a7c15ULL;
		device_upset(seed);
		kind->run();
		if (is_child)
			_exit(0);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t threads[MAX_THREADS] = { 0 };
	uint64_t bytes = device_bytes();

	for (kind = kinds; argc > 1 && kind->name && strcmp(kind->name, argv[1]) != 0; kind++)
		;
	nr_threads = argc > 5 ? strtoul(argv[5], NULL, 0) : 1;
	if (argc < 5 || !kind->name || nr_threads > MAX_THREADS)
		errx(2, "usage: sequences KIND FIRST-SEED COUNT MAX-KIB [THREADS]");
	next_seed = strtoul(argv[2], NULL, 0);
	end_seed = next_seed + strtoul(argv[3], NULL, 0);
	max_stream = strtoul(argv[4], NULL, 0) * KIB;
	pure_zlib = dlmopen(LM_ID_NEWLM, "libz.so.1", RTLD_NOW);
	if (!pure_zlib)
		errx(1, "%s", dlerror());
	fill_pool();

	for (unsigned long i = 1; i < nr_threads; i++)
		SAME(0, pthread_create(&threads[i], NULL, run_seeds, NULL));
	run_seeds(NULL);
	for (unsigned long i = 1; i < nr_threads; i++)
		pthread_join(threads[i], NULL);

	bytes = device_bytes() - bytes;
	printf("%s over zlib %s: the device took %lu bytes\n", kind->name, zlibVersion(),
	       (unsigned long)bytes);
	return kind->run == small_sequence ? bytes != 0 : bytes < THRESHOLD;
}
