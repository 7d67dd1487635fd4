// SPDX-License-Identifier: GPL-2.0-or-later
/* Tests that a process backend's inflate does what zlib does, job by job, with any stream. */
#define ZLIB_CONST
#include <zlib.h>

#include "../support/harness.h"
#include "strict_inflate/streams.h"
#include "support/random.h"
#include "support/rig.h"

#define ROOM		(20 * MIB)
#define TRAILING	16
#define ROUNDS		BY_TIER(1000, 5000)

struct verdicts {
	int accepted, refused;
	int bad_codes;	/* among the refused */
};

static struct rig_queue *const queue = rig.queues;
static u8 packed[STREAM_ROOM], ours[ROOM], theirs[ROOM];

/* Gives one piece of input to as many jobs as its output needs, and then destroys that copy. */
static void run_piece(struct wda_descriptor job, size_t len, u32 scale,
		      struct wda_completion *total)
{
	u8 *copy = malloc(len + 1);
	struct wda_completion done;

	MUST(copy);
	job.src = (uintptr_t)memcpy(copy, packed + total->consumed, len);
	job.src_len = len;
	do {
		job.dst = (uintptr_t)ours + total->produced;
		job.dst_len = min_t(size_t, below(scale), ROOM - total->produced);
		done = rig_run(queue, job);
		memset((void *)(uintptr_t)job.src, 0xff, done.consumed);
		job.src += done.consumed;
		job.src_len -= done.consumed;
		job.flags = WDA_F_CONTINUE;
		total->consumed += done.consumed;
		total->produced += done.produced;
	} while (done.status == WDA_OUTPUT_FULL);
	total->status = done.status;
	total->flags = done.flags;
	free(copy);
}

/* Returns false if the two differ after any piece. @z is left with zlib's last word. */
static bool agrees_with_zlib(u32 stream, size_t len, z_stream *z, int *ret)
{
	u32 in_scale = ONE_OF(len / 100, len / 8, 4 * len) + 3, out_scale = ONE_OF(3000, ROOM);
	struct wda_descriptor job = { WDA_OP_INFLATE, .flags = WDA_F_FIRST, .stream = stream };
	struct wda_completion total = { 0 };

	for (*ret = Z_OK; (*ret == Z_OK || *ret == Z_BUF_ERROR) && z->total_in < len;) {
		z->avail_in = min_t(size_t, below(one_in(4) ? 8 : in_scale), len - z->total_in);
		run_piece(job, z->avail_in, out_scale, &total);
		*ret = inflate(z, Z_NO_FLUSH);
		if (total.status != (*ret == Z_DATA_ERROR ? WDA_CORRUPT : WDA_OK) ||
		    total.flags != (*ret == Z_STREAM_END ? WDA_C_END : 0) ||
		    total.produced != z->total_out ||
		    (*ret != Z_DATA_ERROR && total.consumed != z->total_in)) {
			printf("# ours: status %d, %llu to %llu bytes; zlib: %d, %lu to %lu, %s\n",
			       total.status, total.consumed, total.produced, *ret, z->total_in,
			       z->total_out, z->msg ?: "no error");
			return false;
		}
		job.flags = 0;
	}
	return !memcmp(ours, theirs, total.produced);
}

/* One stream of the device serves every round, so that what a round leaves behind can show. */
static struct verdicts judge(struct __test_metadata *_metadata, size_t (*make)(void), int rounds)
{
	u32 stream = wde_stream_open(&queue->engine, WDA_OP_INFLATE);
	struct verdicts verdicts = { 0 };

	for (int round = 0; round < rounds; round++) {
		z_stream z = { packed, .next_out = theirs, .avail_out = ROOM };
		int ret;

		MUST(inflateInit2(&z, -MAX_WBITS) == Z_OK);
		EXPECT_TRUE(agrees_with_zlib(stream, make() + below(TRAILING), &z, &ret))
			TH_LOG("in round %d", round);
		verdicts.accepted += ret == Z_STREAM_END;
		verdicts.refused += ret == Z_DATA_ERROR;
		verdicts.bad_codes += z.msg && strstr(z.msg, " set");
		inflateEnd(&z);
	}
	MUST(!wde_stream_close(&queue->engine, stream));
	return verdicts;
}

static size_t valid_stream(void)
{
	return invent_stream(packed, false);
}

static size_t flawed_stream(void)
{
	return invent_stream(packed, true);
}

/* zlib's own output, with a few bits changed. Half of them are in the header of a block. */
static size_t damaged_stream(void)
{
	static u8 *text;
	z_stream z = { .next_out = packed, .avail_out = STREAM_ROOM };
	size_t starts[4], blocks = between(1, ARRAY_SIZE(starts));
	int strategy = one_in(2) ? Z_DEFAULT_STRATEGY : ONE_OF(Z_RLE, Z_FIXED);

	text = text ?: text_bytes(MIB, 1);
	MUST(deflateInit2(&z, 1, Z_DEFLATED, -MAX_WBITS, 8, strategy) == Z_OK);
	z.next_in = text + below(MIB / 2);
	for (size_t i = 0; i < blocks; i++) {
		starts[i] = z.total_out;
		z.avail_in = below(30000 >> below(10));
		deflate(&z, i + 1 == blocks ? Z_FINISH : ONE_OF(Z_BLOCK, Z_SYNC_FLUSH));
	}
	deflateEnd(&z);
	do {
		size_t at = one_in(2) ? below(z.total_out) : starts[below(blocks)] + below(40);

		packed[at] ^= 1 << below(8);
	} while (one_in(4));
	return z.total_out;
}

TEST(a_valid_stream_is_accepted_whatever_shape_its_codes_have)
{
	EXPECT_EQ(ROUNDS, judge(_metadata, valid_stream, ROUNDS).accepted);
}

TEST(each_flaw_of_a_stream_is_found_where_zlib_finds_it)
{
	struct verdicts verdicts = judge(_metadata, flawed_stream, 3 * ROUNDS);

	EXPECT_GT(verdicts.accepted, ROUNDS / 10);
	EXPECT_GT(verdicts.bad_codes, ROUNDS / 10);
	EXPECT_GT(verdicts.refused, verdicts.bad_codes + ROUNDS / 10);
}

TEST(a_damaged_stream_is_judged_as_by_zlib)
{
	struct verdicts verdicts = judge(_metadata, damaged_stream, 3 * ROUNDS);

	EXPECT_GT(verdicts.accepted, ROUNDS / 10);
	EXPECT_GT(verdicts.bad_codes, ROUNDS / 10);
}

/* Each block takes 10 bits, and has ISA-L set up its tables. */
TEST(empty_blocks_do_not_make_a_slice_long)
{
	static const u8 four_blocks[] = { 0x02, 0x08, 0x20, 0x80, 0x00 };
	struct wde_codec_io io = { packed, ours, 4000, PAGE, .budget = 128 * KIB };
	struct wde_stream *stream = wde_backend_stream_alloc(WDA_OP_INFLATE);

	for (size_t i = 0; i < io.in_len; i++)
		packed[i] = four_blocks[i % sizeof(four_blocks)];
	wde_backend_codec_reset(stream, 0);
	EXPECT_EQ(WDE_CODEC_MORE, wde_backend_codec_run(stream, &io));
	EXPECT_GT(io.cost, io.budget);
	EXPECT_LT(io.consumed, 40);
	wde_backend_stream_free(stream);
}

TEST_HARNESS_MAIN
