// SPDX-License-Identifier: MIT
/*
 * Tests single jobs of more than 4 GiB. They need little memory: the source is the zero page, and
 * the destination is the same 2 MiB mapped many times.
 */
#include <zlib.h>

#include "../support/fixtures.h"

#define HUGE	(2 * MIB)
#define LEN	(4 * GIB + HUGE + 5)
#define TIMEOUT	1800

QUEUE_FIXTURE(large);
AND_ON_LOCAL(large);
QUEUE_FIXTURE(slow_large);
AND_ON_LOCAL(slow_large);

static uint8_t *reserve(void)
{
	uint8_t *memory = mmap(NULL, LEN + 2 * HUGE, PROT_READ,
			       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	MUST(memory != MAP_FAILED);
	return memory + (-(uintptr_t)memory & (HUGE - 1));
}

/* Zeros, and then "tail!" */
static uint8_t *source(void)
{
	uint8_t *memory = reserve();

	MUST(!madvise(memory, LEN, MADV_HUGEPAGE));
	MUST(!mprotect(memory + LEN - 5, PAGE, PROT_READ | PROT_WRITE));
	memcpy(memory + LEN - 5, "tail!", 6);
	return memory;
}

/* Only its last page, which holds the last five bytes, is a page of its own. */
static uint8_t *destination(bool in_guest)
{
	int fd = memfd_create("aliased", 0);
	uint8_t *memory = reserve();

	if (in_guest)
		MUST(!write_text("advise", "/sys/kernel/mm/transparent_hugepage/shmem_enabled"));
	MUST(fd >= 0 && !ftruncate(fd, HUGE));
	for (size_t at = 0; at + HUGE < LEN; at += HUGE)
		MUST(mmap(memory + at, HUGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, fd,
			  0) != MAP_FAILED);
	MUST(!madvise(memory, LEN - 5, MADV_HUGEPAGE));
	MUST(!mprotect(memory + LEN - 5, PAGE, PROT_READ | PROT_WRITE));
	return memory;
}

static uint32_t source_crc(void)
{
	uLong block = crc32(0, untouched(HUGE), HUGE), crc = 0;

	for (size_t at = 0; at + HUGE < LEN; at += HUGE)
		crc = crc32_combine(crc, block, HUGE);
	return crc32(crc, (const Bytef *)"tail!", 5);
}

TEST_F_TIMEOUT(large, copy_takes_over_4_gib, TIMEOUT)
{
	uint8_t *dst = memset(destination(IN_KERNEL), 1, HUGE);

	ASSERT_EQ(0, wda_copy(self->queue, dst, source(), LEN));
	EXPECT_EQ(LEN, wda_last_result()->produced);
	EXPECT_TRUE(all_are(dst, 0, HUGE));
	EXPECT_STREQ("tail!", (char *)dst + LEN - 5);
}

TEST_F_TIMEOUT(large, fill_takes_over_4_gib, TIMEOUT)
{
	uint8_t *dst = destination(IN_KERNEL);

	ASSERT_EQ(0, wda_fill(self->queue, dst, 'x', LEN));
	EXPECT_TRUE(all_are(dst, 'x', HUGE));
	EXPECT_STREQ("xxxxx", (char *)dst + LEN - 5);
}

TEST_F_TIMEOUT(large, compare_takes_over_4_gib, TIMEOUT)
{
	uint8_t *other = source();
	size_t equal;
	int order;

	other[LEN - 2] = 'm';
	ASSERT_EQ(0, wda_compare(self->queue, source(), other, LEN, &order, &equal));
	EXPECT_EQ(LEN - 2, equal);
	EXPECT_EQ(-1, order);
}

TEST_F_TIMEOUT(large, crc32_takes_over_4_gib, TIMEOUT)
{
	long long before = COUNTER("bytes");
	uint32_t crc = 0;

	ASSERT_EQ(0, wda_crc32(self->queue, &crc, source(), LEN));
	EXPECT_EQ(source_crc(), crc);
	EXPECT_EQ(LEN, COUNTER("bytes") - before);
}

TEST_F_TIMEOUT(slow_large, sha256_takes_over_4_gib, TIMEOUT)
{
	/* (head -c 4297064448 /dev/zero; printf 'tail!') | sha256sum */
	static const char expected[] =
		"ed16e945730038f4ae92096211ec12e86741d2df3c1c91581048e2784f29d232";
	uint8_t digest[WDA_SHA256_SIZE];
	char hex[sizeof(expected)];

	ASSERT_EQ(0, wda_sha256(self->queue, digest, source(), LEN));
	for (size_t i = 0; i < sizeof(digest); i++)
		snprintf(hex + 2 * i, 3, "%02x", digest[i]);
	EXPECT_STREQ(expected, hex);
}

TEST_F_TIMEOUT(slow_large, deflate_and_inflate_take_over_4_gib, TIMEOUT)
{
	uint8_t *packed = untouched(64 * MIB), *dst = destination(IN_KERNEL);
	struct wda_job job;

	wda_prep_deflate(&job, NULL, 0, packed, 64 * MIB, source(), LEN, 1);
	ASSERT_EQ(0, wda_run(self->queue, &job));
	EXPECT_EQ(LEN, job.result.consumed);

	wda_prep_inflate(&job, NULL, WDA_F_CRC32, dst, LEN, packed, job.result.produced);
	ASSERT_EQ(0, wda_run(self->queue, &job));
	EXPECT_EQ(LEN, job.result.produced);
	EXPECT_EQ(source_crc(), job.result.value);
	EXPECT_STREQ("tail!", (char *)dst + LEN - 5);
}

TEST_HARNESS_MAIN
