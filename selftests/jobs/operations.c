// SPDX-License-Identifier: MIT
/* Tests the no-op, copy, fill, compare and CRC-32 operations. */
#include <zlib.h>

#include "../support/fixtures.h"

static const size_t offsets[] = { 0, 1, 7, 63, MAX_PAGE - 1 };
static const size_t lengths[] = {
	0, 1, 3, 64, MAX_PAGE - 1, MAX_PAGE, MAX_PAGE + 1, 300 * KIB + 5,
};

#define ROOM	(400 * KIB)

#define SHAPES	(ARRAY_SIZE(offsets) * ARRAY_SIZE(lengths))

static size_t offset_of(size_t shape)
{
	return offsets[shape % ARRAY_SIZE(offsets)];
}

static size_t length_of(size_t shape)
{
	return lengths[shape / ARRAY_SIZE(offsets)];
}

static bool untouched_around(const uint8_t *room, size_t at, size_t len)
{
	return all_are(room, 0xee, at) && all_are(room + at + len, 0xee, ROOM - at - len);
}

QUEUE_FIXTURE(ops);
AND_ON_LOCAL_AND_HOST(ops);

TEST_F(ops, a_call_says_where_it_ran)
{
	EXPECT_EQ(0, wda_nop(self->queue));
	EXPECT_STREQ(variant->device, wda_last_device());
	EXPECT_STREQ(variant->device, wda_queue_device(self->queue));
}

TEST_F(ops, copy_writes_its_bytes_and_no_others)
{
	uint8_t *src = random_bytes(ROOM, 1), *dst = untouched(ROOM);

	for (size_t n = 0; n < SHAPES; n++) {
		size_t offset = offset_of(n), len = length_of(n), at = offset_of(n + n / 5);

		memset(dst, 0xee, ROOM);
		ASSERT_EQ(0, wda_copy(self->queue, dst + at, src + offset, len));
		ASSERT_EQ(len, wda_last_result()->produced);
		ASSERT_EQ(0, memcmp(dst + at, src + offset, len));
		ASSERT_TRUE(untouched_around(dst, at, len));
	}
}

TEST_F(ops, copy_works_within_one_page_and_refuses_overlap)
{
	char *page = memcpy(untouched(PAGE), "0123456789", 11);

	EXPECT_EQ(0, wda_copy(self->queue, page + 5, page, 5));
	EXPECT_STREQ("0123401234", page);
	EXPECT_EQ(-EINVAL, wda_copy(self->queue, page + 4, page, 5));
	EXPECT_EQ(-EINVAL, wda_copy(self->queue, page, page + 4, 5));
	EXPECT_EQ(WDA_OVERLAP, wda_last_result()->status);
	EXPECT_STREQ("0123401234", page);
}

TEST_F(ops, fill_writes_its_bytes_and_no_others)
{
	uint8_t *dst = untouched(ROOM);

	for (size_t n = 0; n < SHAPES; n++) {
		size_t at = offset_of(n), len = length_of(n);

		memset(dst, 0xee, ROOM);
		ASSERT_EQ(0, wda_fill(self->queue, dst + at, (int)n, len));
		ASSERT_TRUE(all_are(dst + at, (int)n, len));
		ASSERT_TRUE(untouched_around(dst, at, len));
	}
}

TEST_F(ops, compare_finds_the_first_difference)
{
	uint8_t *a = random_bytes(ROOM, 1), *b = (uint8_t *)untouched(ROOM) + 13;
	size_t equal;
	int order;

	for (size_t n = 0; n < SHAPES; n++) {
		size_t offset = offset_of(n), len = length_of(n);

		memcpy(b, a + offset, len);
		b[len] = ~a[offset + len];
		ASSERT_EQ(0, wda_compare(self->queue, a + offset, b, len, &order, &equal));
		ASSERT_TRUE(order == 0 && equal == len);
		ASSERT_EQ(0, wda_compare(self->queue, a + offset, b, len + 9, &order, &equal));
		ASSERT_EQ(len, equal);
		ASSERT_EQ(a[offset + len] < b[len] ? -1 : 1, order);
	}
}

TEST_F(ops, crc32_matches_zlib_and_continues)
{
	uint8_t *data = random_bytes(ROOM, 1);
	uint32_t crc = 0, expected;

	ASSERT_EQ(0, wda_crc32(self->queue, &crc, "123456789", 9));
	ASSERT_EQ(0xcbf43926, crc);
	for (size_t n = 0; n < SHAPES; n++) {
		size_t offset = offset_of(n), len = length_of(n);

		expected = crc32(crc, data + offset, len);
		ASSERT_EQ(0, wda_crc32(self->queue, &crc, data + offset, len));
		ASSERT_EQ(expected, crc);
	}
}

TEST_F(ops, an_empty_job_touches_no_memory)
{
	uint32_t crc = 5;

	EXPECT_EQ(0, wda_copy(self->queue, NULL, NULL, 0));
	EXPECT_EQ(0, wda_fill(self->queue, NULL, 1, 0));
	EXPECT_EQ(0, wda_compare(self->queue, NULL, NULL, 0, NULL, NULL));
	EXPECT_EQ(0, wda_crc32(self->queue, &crc, NULL, 0));
	EXPECT_EQ(5, crc);
}

TEST_F(ops, each_mistake_has_its_status)
{
	char a[64], b[64];
	struct {
		struct wda_job job;
		int error;
	} cases[] = {
		{ { .op = 99 }, EOPNOTSUPP },
		{ { .op = WDA_OP_NOP, .src_len = 1 }, EINVAL },
		{ { .op = WDA_OP_NOP, .reserved[3] = 1 }, EINVAL },
		{ { .op = WDA_OP_COPY, .flags = WDA_F_FIRST }, EINVAL },
		{ { .op = WDA_OP_COPY, .src = a, .src_len = 9, .dst = b, .dst_len = 8 }, ENOSPC },
		{ { .op = WDA_OP_FILL, .value = 256 }, EINVAL },
		{ { .op = WDA_OP_COMPARE, .src = a, .src_len = 9, .dst = b }, EINVAL },
		{ { .op = WDA_OP_CRC32, .level = 1 }, EINVAL },
		{ { .op = WDA_OP_SHA256, .flags = WDA_F_LAST, .dst = b, .dst_len = 31 }, ENOSPC },
		{ { .op = WDA_OP_DEFLATE, .level = 10 }, EINVAL },
		{ { .op = WDA_OP_DEFLATE, .src = a, .src_len = 9, .dst = a, .dst_len = 9 },
		  EINVAL },
		{ { .op = WDA_OP_INFLATE, .flags = WDA_F_FLUSH }, EINVAL },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		EXPECT_EQ(-cases[i].error, wda_run(self->queue, &cases[i].job))
			TH_LOG("case %zu", i);
	}
	EXPECT_EQ(0, wda_nop(self->queue));
}

TEST_HARNESS_MAIN
