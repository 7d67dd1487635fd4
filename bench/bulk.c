// SPDX-License-Identifier: MIT
/*
 * Copying and hashing, in MB/s. The CPU's side runs in the guest or on the host, as the
 * row says. Both sides have the memory that mmap() gives, huge pages and all.
 */
#include <openssl/sha.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "../selftests/support/support.h"
#include "bench.h"

#define LEN		(16 * MIB)
#define SPAN		(2 * LEN + 2 * MIB)
#define COLD_LEN	(4 * MIB)
#define COLD_COPIES	3

static uint8_t *src, *dst;
static uint8_t digest[WDA_SHA256_SIZE];

/*
 * In new places each time, since the speed of a copy depends on where it is. Buffers that are
 * a power of two apart would share one slot of the emulated TLB, which slows memcpy most.
 */
static double rate_of(void (*job)(void *queue), void *queue, bool (*is_right)(void))
{
	static uint8_t *pattern;
	double rate;

	pattern = pattern ?: random_bytes(LEN, 1);
	src = mmap(NULL, SPAN, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	MUST(src != MAP_FAILED);
	memcpy(src, pattern, LEN);
	dst = memset(src + LEN + (1 + random() % 60) * PAGE, 1, LEN);
	memset(digest, 0, sizeof(digest));
	rate = LEN / mean_us(job, queue, 1);
	MUST(is_right() && !munmap(src, SPAN));
	return rate;
}

static void copy_on_device(void *queue)
{
	check(!wda_copy(queue, dst, src, LEN));
}

static void copy_on_cpu(void *unused)
{
	memcpy(dst, src, LEN);
}

static bool is_copied(void)
{
	return !memcmp(dst, src, LEN);
}

double device_copy(struct wda_queue *queue)
{
	return rate_of(copy_on_device, queue, is_copied);
}

double cpu_copy(void)
{
	return rate_of(copy_on_cpu, NULL, is_copied);
}

static void hash_on_device(void *queue)
{
	check(!wda_sha256(queue, digest, src, LEN));
}

static void hash_on_cpu(void *unused)
{
	SHA256(src, LEN, digest);
}

static bool is_hashed(void)
{
	static uint8_t known[WDA_SHA256_SIZE];

	if (all_are(known, 0, sizeof(known)))
		SHA256(src, LEN, known);
	return !memcmp(digest, known, sizeof(known));
}

double device_sha256(struct wda_queue *queue)
{
	return rate_of(hash_on_device, queue, is_hashed);
}

double cpu_sha256(void)
{
	return rate_of(hash_on_cpu, NULL, is_hashed);
}

double copy_into_untouched(const char *device, bool ours)
{
	struct wda_queue *queue = wda_open(device, 0);
	static uint8_t *from;
	double spent = 0;

	check(queue);
	from = from ?: random_bytes(COLD_LEN, 2);
	for (int i = 0; i < COLD_COPIES; i++) {
		uint8_t *to = untouched(COLD_LEN);
		double start = now_us();

		MUST(ours || !madvise(to, COLD_LEN, MADV_POPULATE_WRITE));
		check(!wda_copy(queue, to, from, COLD_LEN));
		spent += now_us() - start;
		MUST(!memcmp(to, from, COLD_LEN) && !munmap(to, COLD_LEN + PAGE));
	}
	wda_close(queue);
	return COLD_COPIES * COLD_LEN / spent;
}
