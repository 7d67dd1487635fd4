// SPDX-License-Identifier: GPL-2.0-or-later
/* Tests the codecs of a process backend against zlib, with streams that are cut at random. */
#define ZLIB_CONST
#include <zlib.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

#include "../support/harness.h"
#include "support/random.h"
#include "support/rig.h"

#define LONGEST		(300 * KIB)
#define ROOM		(8 * LONGEST)
#define ROUNDS		100
#define DAMAGES		2000

static struct rig_queue *const queue = rig.queues;
static u8 plain[LONGEST], packed[ROOM], unpacked[ROOM];

static size_t piece(size_t least, size_t left, u32 scale)
{
	return min_t(size_t, left, least + below(one_in(8) ? 16 : scale));
}

/* Stretches of text, noise and one byte. */
static size_t make_plain(size_t most)
{
	static u8 *text, *noise;
	size_t len = below(most >> below(12));

	text = text ?: text_bytes(2 * LONGEST, 1);
	noise = noise ?: random_bytes(2 * LONGEST, 1);
	for (size_t at = 0, part; at < len; at += part) {
		part = piece(1, len - at, len);
		if (one_in(4))
			memset(plain + at, (int)below(256), part);
		else
			memcpy(plain + at, (one_in(3) ? noise : text) + below(LONGEST), part);
	}
	return len;
}

/* Returns zlib's verdict. */
static int unpack_with_zlib(size_t len, z_stream *z)
{
	int ret;

	*z = (z_stream){ packed, len, .next_out = unpacked, .avail_out = ROOM };
	MUST(inflateInit2(z, -MAX_WBITS) == Z_OK);
	ret = inflate(z, Z_FINISH);
	inflateEnd(z);
	return ret;
}

static bool is_readable(size_t packed_len, size_t len)
{
	z_stream z;

	return unpack_with_zlib(packed_len, &z) != Z_DATA_ERROR && z.total_out == len &&
	       !memcmp(unpacked, plain, len);
}

/* Runs @job to its end, giving it room in pieces, and adds its completions up in @total. */
static void run_in_pieces(struct wda_descriptor job, u8 *out, u32 scale,
			  struct wda_completion *total)
{
	struct wda_completion done;

	do {
		job.dst = (uintptr_t)out + total->produced;
		job.dst_len = piece(job.flags & WDA_F_FLUSH ? WDA_FLUSH_ROOM : 0,
				    ROOM - total->produced, scale);
		done = rig_run(queue, job);
		job.src += done.consumed;
		job.src_len -= done.consumed;
		job.flags = (job.flags & ~WDA_F_FIRST) | WDA_F_CONTINUE;
		total->consumed += done.consumed;
		total->produced += done.produced;
	} while (done.status == WDA_OUTPUT_FULL && total->produced < ROOM - WDA_FLUSH_ROOM);
	total->status = done.status;
	total->flags = done.flags;
}

/* Each flush must make the input so far readable. */
static struct wda_completion stream_in_pieces(enum wda_op op, int level, size_t len, bool flushes)
{
	u32 in_scale = len / ONE_OF(1, 8, 200) + 2, out_scale = ONE_OF(300, 5000, ROOM);
	struct wda_descriptor job = { op, level, WDA_F_FIRST };
	u8 *in = op == WDA_OP_DEFLATE ? plain : packed;
	struct wda_completion total = { 0 };

	job.stream = wde_stream_open(&queue->engine, op);
	while (total.status == WDA_OK && !(total.flags & WDA_C_END)) {
		job.src = (uintptr_t)in + total.consumed;
		job.src_len = piece(0, len - total.consumed, in_scale);
		if (total.consumed + job.src_len == len && one_in(2))
			job.flags |= WDA_F_LAST;
		else if (flushes && one_in(len / in_scale / 4 + 2))
			job.flags |= WDA_F_FLUSH;
		run_in_pieces(job, op == WDA_OP_DEFLATE ? packed : unpacked, out_scale, &total);
		if (job.flags & WDA_F_FLUSH)
			MUST(is_readable(total.produced, total.consumed));
		job.flags = 0;
	}
	MUST(!wde_stream_close(&queue->engine, job.stream));
	return total;
}

static size_t pack_with_zlib(size_t len)
{
	z_stream z = { plain, .next_out = packed, .avail_out = ROOM };

	MUST(deflateInit2(&z, between(0, 6), Z_DEFLATED, -MAX_WBITS, between(1, 9),
			  between(Z_DEFAULT_STRATEGY, Z_FIXED)) == Z_OK);
	while (z.total_in < len && one_in(2)) {
		z.avail_in = piece(0, len - z.total_in, len);
		deflate(&z, between(Z_PARTIAL_FLUSH, Z_FULL_FLUSH));
	}
	z.avail_in = len - z.total_in;
	MUST(deflate(&z, Z_FINISH) == Z_STREAM_END && deflateEnd(&z) == Z_OK);
	return z.total_out;
}

TEST(zlib_reads_what_deflate_writes_and_flushes)
{
	for (int round = 0; round < ROUNDS; round++) {
		size_t len = make_plain(LONGEST);
		bool flushes = one_in(2);
		struct wda_completion total;

		total = stream_in_pieces(WDA_OP_DEFLATE, between(1, 6), len, flushes);
		ASSERT_EQ(WDA_OK, total.status) TH_LOG("in round %d", round);
		ASSERT_TRUE(zlib_inflates_to(packed, total.produced, plain, len));
		ASSERT_TRUE(flushes || total.produced <= len + len / 8 + 64);
	}
}

static size_t pack_at_once(u8 *out, const u8 *in, size_t len)
{
	struct wda_descriptor job = rig_job(WDA_OP_DEFLATE, out, ROOM, in, len);
	struct wda_completion done;

	job.stream = wde_stream_open(&queue->engine, WDA_OP_DEFLATE);
	job.level = 6;
	job.flags = WDA_F_FIRST | WDA_F_LAST;
	done = rig_run(queue, job);
	MUST(done.status == WDA_OK && !wde_stream_close(&queue->engine, job.stream));
	return done.produced;
}

/* Three letters make every hash chain long, so that its limit shows in the output. */
TEST(the_output_at_level_6_does_not_depend_on_the_cuts)
{
	size_t len;

	for (size_t i = 0; i < LONGEST; i++)
		plain[i] = "abc"[below(3)];
	len = pack_at_once(unpacked, plain, LONGEST);
	for (int round = 0; round < 10; round++) {
		ASSERT_EQ(len, stream_in_pieces(WDA_OP_DEFLATE, 6, LONGEST, false).produced);
		ASSERT_EQ(0, memcmp(packed, unpacked, len));
	}
}

/* As in a build's log, the best match lies behind many short ones. */
TEST(level_6_finds_repeats_of_long_lines_after_other_text)
{
	size_t len = LONGEST;

	memcpy(unpacked, text_bytes(len, 1), len);
	while (len < ROOM - PAGE) {
		for (int i = 0; i < 125; i++)
			len += sprintf((char *)unpacked + len, " -I/usr/src/project/include/%d",
				       i * 379 % 1000);
		len += sprintf((char *)unpacked + len, " -c %zu.c\n", len);
	}
	ASSERT_LE(100 * pack_at_once(packed, unpacked, len),
		  103 * zlib_deflated(unpacked, len, 6).len);
}

TEST(inflate_reads_what_zlib_writes_and_not_a_byte_more)
{
	for (int round = 0; round < ROUNDS; round++) {
		size_t len = make_plain(LONGEST), packed_len = pack_with_zlib(len);
		struct wda_completion total;

		memset(unpacked, 0, len);
		total = stream_in_pieces(WDA_OP_INFLATE, 0, packed_len + below(20), false);
		ASSERT_EQ(WDA_OK, total.status) TH_LOG("in round %d", round);
		ASSERT_EQ(packed_len, total.consumed);
		ASSERT_EQ(len, total.produced);
		ASSERT_EQ(0, memcmp(unpacked, plain, len));
	}
}

TEST(inflate_accepts_a_damaged_stream_only_if_zlib_does)
{
	int refused = 0;

	for (int round = 0; round < DAMAGES; round++) {
		size_t len = pack_with_zlib(make_plain(8 * KIB));
		struct wda_completion total;
		z_stream z;
		u32 crc;

		packed[below(one_in(2) ? len : min_t(size_t, len, 60))] ^= 1 << below(8);
		total = stream_in_pieces(WDA_OP_INFLATE, 0, len, false);
		crc = crc32(0, unpacked, total.produced);
		if (unpack_with_zlib(len, &z) != Z_STREAM_END) {
			EXPECT_NE(WDA_OK, total.status) TH_LOG("in round %d: %s", round, z.msg);
			refused++;
			continue;
		}
		ASSERT_EQ(WDA_OK, total.status) TH_LOG("in round %d", round);
		ASSERT_EQ(z.total_in, total.consumed);
		ASSERT_EQ(crc32(0, unpacked, z.total_out), crc);
	}
	EXPECT_GT(refused, DAMAGES / 10);
	EXPECT_LT(refused, DAMAGES - DAMAGES / 10);
}

#ifdef __x86_64__
#define CPUID_XSAVE		0xd
#define HAS_XINUSE		0x04
#define UPPER_YMM_AND_ZMM	0x44

static u32 upper_vector_parts_in_use(void)
{
	u32 parts;

	__asm__ volatile("xgetbv" : "=a" (parts) : "c" (1) : "rdx");
	return parts & UPPER_YMM_AND_ZMM;
}

/* That would slow down all SSE code of the thread. */
TEST(isal_does_not_leave_the_upper_parts_of_vector_registers_in_use)
{
	struct wde_codec_io io = { text_bytes(LONGEST, 1), packed, LONGEST, ROOM, WDE_FLUSH_FINISH,
				   .budget = SIZE_MAX };
	struct wde_stream *stream = wde_backend_stream_alloc(WDA_OP_DEFLATE);
	unsigned int features, other;

	if (!__get_cpuid_count(CPUID_XSAVE, 1, &features, &other, &other, &other) ||
	    !(features & HAS_XINUSE))
		SKIP(return, "this CPU does not say which registers are in use");
	wde_backend_crc32(0, io.in, io.in_len);
	EXPECT_EQ(0, upper_vector_parts_in_use());
	wde_backend_codec_reset(stream, 1);
	wde_backend_codec_run(stream, &io);
	EXPECT_EQ(0, upper_vector_parts_in_use());
	wde_backend_stream_free(stream);
}
#endif

TEST_HARNESS_MAIN
