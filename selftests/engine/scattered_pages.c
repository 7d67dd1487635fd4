// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Tests the operations on scattered pages. Each page is a separate allocation, so the sanitizer
 * sees any access past its edge.
 */
#include <zlib.h>

#include "../support/harness.h"
#include "support/rig.h"

#define PAGES	48
#define BASE	0x10000000ULL
#define SRC	(BASE + 77)
#define DST	(BASE + PAGES / 2 * PAGE + 4001)
#define LEN	(20 * PAGE + 9)

static struct rig_queue *const a = &rig.queues[0];
static uint8_t *pages[PAGES];

static void *scattered(u64 page, bool write)
{
	return page >= BASE && page < BASE + PAGES * PAGE ? pages[(page - BASE) / PAGE] : NULL;
}

static uint8_t *at(u64 address)
{
	return pages[(address - BASE) / PAGE] + address % PAGE;
}

static void put(u64 address, const uint8_t *data, size_t len)
{
	for (size_t i = 0; i < len; i++)
		*at(address + i) = data[i];
}

static uint8_t *get(u64 address, size_t len)
{
	uint8_t *data = untouched(len);

	for (size_t i = 0; i < len; i++)
		data[i] = *at(address + i);
	return data;
}

static struct wda_descriptor job(enum wda_op op, u64 dst_len, u64 src_len)
{
	return rig_job(op, dst_len ? (void *)DST : NULL, dst_len, src_len ? (void *)SRC : NULL,
		       src_len);
}

FIXTURE(pages) {
	uint8_t *text;
};

FIXTURE_SETUP(pages)
{
	rig.translate = scattered;
	/* So that a job is parked and resumed at every page. */
	rig.fill_limit = 1;
	for (int i = 0; i < PAGES; i++)
		pages[i] = memset(aligned_alloc(PAGE, PAGE), 0, PAGE);
	self->text = text_bytes(LEN, 1);
	put(SRC, self->text, LEN);
}

FIXTURE_TEARDOWN(pages)
{
	wde_queue_stop(&a->engine);
	wde_stream_close_all(&a->engine);
	EXPECT_EQ(0, rig.engine.nr_streams);
}

TEST_F(pages, copy_compare_and_fill_cross_pages)
{
	struct wda_completion done;

	EXPECT_EQ(LEN, rig_run(a, job(WDA_OP_COPY, LEN, LEN)).produced);
	EXPECT_EQ(0, memcmp(get(DST, LEN), self->text, LEN));
	*at(DST + 50000) = 0;
	done = rig_run(a, job(WDA_OP_COMPARE, LEN, LEN));
	EXPECT_EQ(50000, done.consumed);
	EXPECT_EQ(1, done.result);

	rig_run(a, rig_fill(DST, 9, LEN));
	EXPECT_TRUE(all_are(get(DST, LEN), 9, LEN));
	EXPECT_EQ(0, *at(DST - 1) | *at(DST + LEN));
}

TEST_F(pages, crc32_and_sha256_match_at_every_short_length)
{
	for (size_t len = 0; len <= LEN; len += len < 200 ? 1 : 4093) {
		struct wda_descriptor hash = job(WDA_OP_SHA256, WDA_SHA256_SIZE, len);

		ASSERT_EQ(crc32(0, self->text, len), rig_run(a, job(WDA_OP_CRC32, 0, len)).result);
		hash.flags = WDA_F_FIRST | WDA_F_LAST;
		hash.dst += 80;
		ASSERT_EQ(WDA_OK, rig_run(a, hash).status);
		ASSERT_TRUE(is_sha256_of(get(hash.dst, WDA_SHA256_SIZE), self->text, len));
	}
}

TEST_F(pages, deflate_and_inflate_cross_pages)
{
	struct wda_descriptor pack = job(WDA_OP_DEFLATE, LEN, LEN), unpack;
	struct bytes theirs = zlib_deflated(self->text, LEN, 6);
	size_t len;

	pack.flags = WDA_F_FIRST | WDA_F_LAST;
	pack.stream = wde_stream_open(&a->engine, WDA_OP_DEFLATE);
	len = rig_run(a, pack).produced;
	EXPECT_TRUE(zlib_inflates_to(get(DST, len), len, self->text, LEN));

	put(SRC, theirs.data, theirs.len);
	unpack = job(WDA_OP_INFLATE, LEN, theirs.len);
	unpack.flags = WDA_F_FIRST | WDA_F_LAST;
	unpack.stream = pack.stream;
	EXPECT_EQ(WDA_BAD_STREAM, rig_run(a, unpack).status);
	unpack.stream = wde_stream_open(&a->engine, WDA_OP_INFLATE);
	EXPECT_EQ(WDA_C_END, rig_run(a, unpack).flags);
	EXPECT_EQ(0, memcmp(get(DST, LEN), self->text, LEN));
}

TEST_F(pages, a_stream_cannot_be_closed_under_its_job_or_go_on_after_a_stop)
{
	struct wda_descriptor pack = job(WDA_OP_DEFLATE, LEN, LEN);

	pack.flags = WDA_F_FIRST;
	pack.stream = wde_stream_open(&a->engine, WDA_OP_DEFLATE);
	rig_submit(a, pack);
	wde_worker_turn(&rig.workers[0]);
	EXPECT_EQ(-EBUSY, wde_stream_close(&a->engine, pack.stream));

	wde_queue_stop(&a->engine);
	wde_queue_start(&a->engine, &rig.space, &a->rings);
	pack.flags = WDA_F_CONTINUE;
	EXPECT_EQ(WDA_BAD_STREAM, rig_run(a, pack).status);
	EXPECT_EQ(0, wde_stream_close(&a->engine, pack.stream));
}

TEST_F(pages, a_device_has_only_so_many_streams)
{
	static struct wde_queue queues[WDE_MAX_STREAMS / WDA_STREAMS_PER_QUEUE];

	for (size_t i = 0; i < ARRAY_SIZE(queues); i++) {
		wde_queue_init(&queues[i], &rig.engine, i);
		for (int id = 1; id <= WDA_STREAMS_PER_QUEUE; id++)
			ASSERT_EQ(id, wde_stream_open(&queues[i], WDA_OP_INFLATE));
	}
	for (int id = 1; id <= WDE_OWN_STREAMS; id++)
		EXPECT_EQ(id, wde_stream_open(&a->engine, WDA_OP_INFLATE));
	EXPECT_EQ(-ENOSPC, wde_stream_open(&a->engine, WDA_OP_INFLATE));
	for (size_t i = 0; i < ARRAY_SIZE(queues); i++)
		wde_stream_close_all(&queues[i]);
}

static u64 awkward_address(u64 random)
{
	static const u64 edges[] = { 0, BASE, BASE + PAGES * PAGE, RIG_LIMIT, 1ULL << 63 };

	return random % 8 ? BASE + random / 8 % (PAGES * PAGE) :
			    edges[random / 8 % ARRAY_SIZE(edges)] + random / 64 % 200 - 100;
}

static u64 awkward_length(u64 random)
{
	return random % 16 ? random / 16 % (random & 16 ? 3 * PAGE : 100) : -(random / 16 % 3);
}

TEST_F(pages, arbitrary_descriptors_end_within_their_buffers)
{
	const u64 *random = random_bytes(8UL * 8 * 40000, 1);
	unsigned int seen = 0;

	wde_stream_open(&a->engine, WDA_OP_DEFLATE);
	wde_stream_open(&a->engine, WDA_OP_INFLATE);
	for (int i = 0; i < 40000; i++, random += 8) {
		struct wda_descriptor desc = { .op = random[0] % (WDA_OP_WAKE + 2) };
		struct wda_completion done;

		if (desc.op != WDA_OP_FILL) {
			desc.src = awkward_address(random[1]);
			desc.src_len = awkward_length(random[2]);
		}
		if (desc.op != WDA_OP_CRC32) {
			desc.dst = awkward_address(random[3]);
			desc.dst_len = random[4] % 2 ? desc.src_len : awkward_length(random[4] / 2);
		}
		if (desc.op >= WDA_OP_SHA256)
			desc.flags = random[5] % (desc.op == WDA_OP_SHA256 ? 4 : 32);
		if (desc.op == WDA_OP_SHA256)
			desc.arg = awkward_address(random[6]);
		else if (desc.op >= WDA_OP_DEFLATE)
			desc.stream = desc.op - WDA_OP_DEFLATE + 1 + !(random[6] % 50);

		done = rig_run(a, desc);
		ASSERT_LE(done.consumed, desc.src_len);
		ASSERT_LE(done.produced, desc.dst_len);
		ASSERT_TRUE(done.status != WDA_FAULT ||
			    !scattered(done.fault_address & WDE_PAGE_MASK, false));
		seen |= 1U << done.status;
	}
	EXPECT_EQ((2U << WDA_BAD_STREAM) - 1, seen);
}

TEST_HARNESS_MAIN
