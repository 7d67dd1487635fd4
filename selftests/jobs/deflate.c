// SPDX-License-Identifier: MIT
/* Tests deflate and inflate against zlib. $WD_TEST_FILES lists the corpus, separated by colons. */
#include <zlib.h>

#include "../support/fixtures.h"

#define LEN	(200 * KIB)

QUEUE_FIXTURE(codec);
AND_ON_LOCAL_AND_HOST(codec);

static void check_against_zlib(struct __test_metadata *_metadata, struct wda_queue *queue,
			       struct bytes file, int level)
{
	struct bytes theirs = zlib_deflated(file.data, file.len, level);
	size_t len = wda_deflate_bound(file.len);
	uint8_t *ours = untouched(len), *plain = untouched(file.len);

	ASSERT_EQ(0, wda_deflate(queue, ours, &len, file.data, file.len, level));
	EXPECT_TRUE(zlib_inflates_to(ours, len, file.data, file.len));
	EXPECT_LE(len * 100, theirs.len * 103);

	len = file.len;
	ASSERT_EQ(0, wda_inflate(queue, plain, &len, theirs.data, theirs.len));
	EXPECT_EQ(file.len, len);
	EXPECT_EQ(0, memcmp(plain, file.data, file.len));
}

TEST_F_TIMEOUT(codec, the_corpus_goes_both_ways_within_3_percent_of_zlib, 900)
{
	char anywhere[] = "/proc/self/exe:/bin/sh:/bin/cat";
	char *paths = getenv("WD_TEST_FILES") ?: anywhere, *path;
	int files = 0;

	for (; (path = strsep(&paths, ":")); files++) {
		struct bytes file = read_file(path);

		TH_LOG("%s", basename(path));
		check_against_zlib(_metadata, self->queue, file, 1);
		check_against_zlib(_metadata, self->queue, file, 6);
		check_against_zlib(_metadata, self->queue, file, 9);
	}
	EXPECT_LE(3, files);
}

TEST_F_TIMEOUT(codec, empty_tiny_uniform_and_random_data_go_both_ways, 300)
{
	const struct bytes files[] = {
		{ untouched(1), 0 }, { text_bytes(1, 1), 1 }, { text_bytes(100, 1), 100 },
		{ untouched(MIB), MIB }, { (uint8_t *)random_bytes(LEN + 3, 1) + 3, LEN },
	};

	for (size_t i = 0; i < ARRAY_SIZE(files); i++)
		for (int level = 1; level <= 9; level++)
			check_against_zlib(_metadata, self->queue, files[i], level);
}

/* Feeds a stream in parts of one size, and takes its output in parts of another. */
static struct wda_result in_parts(struct wda_queue *queue, enum wda_op op, struct bytes in,
				  size_t in_part, uint8_t *out, size_t out_part)
{
	struct wda_stream *stream = wda_stream_open(queue, op);
	struct wda_result total = { 0 };
	struct wda_job job;
	int err = 0;

	while (!err && !(total.flags & WDA_C_END)) {
		size_t left = in.len - total.consumed;

		wda_prep(&job, op, out + total.produced, out_part, in.data + total.consumed,
			 left < in_part ? left : in_part);
		job.stream = stream;
		job.flags = (total.consumed ? 0 : WDA_F_FIRST | WDA_F_CRC32) |
			    (left <= in_part ? WDA_F_LAST : 0);
		do {
			err = wda_run(queue, &job);
			total.consumed += job.result.consumed;
			total.produced += job.result.produced;
			wda_prep_continue(&job, out + total.produced, out_part);
		} while (err == -ENOSPC);
		total.flags = job.result.flags;
	}
	total.status = job.result.status;
	total.value = job.result.value;
	wda_stream_close(stream);
	return total;
}

TEST_F_TIMEOUT(codec, a_stream_may_be_cut_anywhere, 300)
{
	static const size_t cuts[][3] = {
		{ 3000, 1, 1 }, { 3000, 7, LEN }, { 3000, LEN, 2 }, { LEN, 4099, 1021 },
		{ LEN, 70000, 5000 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cuts); i++) {
		struct bytes plain = { text_bytes(cuts[i][0], i), cuts[i][0] };
		struct bytes packed = { untouched(2 * LEN) };
		uint8_t *restored = untouched(2 * LEN);
		struct wda_result total;

		total = in_parts(self->queue, WDA_OP_DEFLATE, plain, cuts[i][1], packed.data,
				 cuts[i][2]);
		packed.len = total.produced;
		ASSERT_EQ(WDA_OK, total.status);
		EXPECT_TRUE(zlib_inflates_to(packed.data, packed.len, plain.data, plain.len));
		EXPECT_EQ(crc32(0, plain.data, plain.len), total.value);

		total = in_parts(self->queue, WDA_OP_INFLATE, packed, cuts[i][1], restored,
				 cuts[i][2]);
		ASSERT_EQ(WDA_OK, total.status);
		EXPECT_EQ(plain.len, total.produced);
		EXPECT_EQ(0, memcmp(restored, plain.data, plain.len));
		EXPECT_EQ(crc32(0, plain.data, plain.len), total.value);
	}
}

TEST_F(codec, a_flush_makes_all_input_so_far_readable)
{
	struct wda_stream *packer = wda_stream_open(self->queue, WDA_OP_DEFLATE);
	struct wda_stream *reader = wda_stream_open(self->queue, WDA_OP_INFLATE);
	uint8_t *text = text_bytes(LEN, 1), packed[2000], plain[2000];
	struct wda_job job;

	for (size_t at = 0; at < 20000; at += 1000) {
		unsigned int first = at ? 0 : WDA_F_FIRST;

		wda_prep_deflate(&job, packer, first | WDA_F_FLUSH, packed, sizeof(packed),
				 text + at, 1000, 6);
		ASSERT_EQ(0, wda_run(self->queue, &job));
		wda_prep_inflate(&job, reader, first, plain, sizeof(plain), packed,
				 job.result.produced);
		ASSERT_EQ(0, wda_run(self->queue, &job));
		ASSERT_EQ(1000, job.result.produced);
		ASSERT_EQ(0, memcmp(plain, text + at, 1000));
	}
}

/* Wherever a page ends in that room: the codec gets a page at a time. */
TEST_F(codec, a_flush_ends_in_the_least_room_that_it_accepts)
{
	struct wda_stream *stream = wda_stream_open(self->queue, WDA_OP_DEFLATE);
	uint8_t *text = text_bytes(100, 1), *page_end = (uint8_t *)untouched(2 * PAGE) + PAGE;
	struct wda_job job;

	for (size_t len = 0; len < 2 * WDA_FLUSH_ROOM; len++) {
		wda_prep_deflate(&job, stream, WDA_F_FIRST | WDA_F_FLUSH, page_end,
				 WDA_FLUSH_ROOM - 1, text, len, 6);
		ASSERT_EQ(-EINVAL, wda_run(self->queue, &job));
		for (uint8_t *out = page_end - WDA_FLUSH_ROOM; out < page_end; out++) {
			int err, jobs = 0;

			wda_prep_deflate(&job, stream, WDA_F_FIRST | WDA_F_FLUSH, out,
					 WDA_FLUSH_ROOM, text, len, 6);
			while ((err = wda_run(self->queue, &job)) == -ENOSPC && jobs++ < 20)
				wda_prep_continue(&job, out, WDA_FLUSH_ROOM);
			ASSERT_EQ(0, err);
		}
	}
}

TEST_F(codec, output_that_just_fits_is_fine_and_one_byte_less_is_not)
{
	uint8_t *text = text_bytes(LEN, 1), *packed = untouched(LEN), *end;
	size_t exact = LEN, len;

	end = (uint8_t *)untouched(LEN) + LEN;
	ASSERT_EQ(0, wda_deflate(self->queue, packed, &exact, text, LEN, 6));
	len = exact;
	EXPECT_EQ(0, wda_deflate(self->queue, end - len, &len, text, LEN, 6));
	len = exact - 1;
	EXPECT_EQ(-ENOSPC, wda_deflate(self->queue, end - len, &len, text, LEN, 6));

	len = LEN - 1;
	EXPECT_EQ(-ENOSPC, wda_inflate(self->queue, end - len, &len, packed, exact));
	EXPECT_EQ(WDA_OUTPUT_FULL, wda_last_result()->status);
	len = LEN;
	EXPECT_EQ(0, wda_inflate(self->queue, end - len, &len, packed, exact));
	EXPECT_EQ(0, memcmp(end - LEN, text, LEN));
}

static int inflate_outcome(struct wda_queue *queue, const void *packed, size_t len)
{
	return wda_inflate(queue, untouched(LEN), &(size_t){ LEN }, packed, len);
}

TEST_F(codec, inflate_stops_at_the_end_of_the_stream)
{
	for (size_t plain = 0; plain < 20000; plain += 997) {
		struct bytes packed = zlib_deflated(text_bytes(plain, 1), plain, 6);
		uint8_t *in = memcpy(random_bytes(LEN, plain), packed.data, packed.len);

		ASSERT_EQ(0, inflate_outcome(self->queue, in, LEN));
		ASSERT_EQ(packed.len, wda_last_result()->consumed);
	}
}

/* Whether zlib, beginning where @total says that a block began, makes the rest of @plain. */
static bool zlib_goes_on(struct bytes packed, struct bytes plain, struct wda_result total)
{
	size_t bit = 8 * total.consumed - (uint32_t)total.value;
	size_t at = total.produced - (total.value >> 32);
	uint8_t *out = malloc(plain.len);
	z_stream z = { packed.data + bit / 8 + 1, packed.len - bit / 8 - 1, 0, out, plain.len };
	bool right;

	inflateInit2(&z, -MAX_WBITS);
	inflatePrime(&z, 8 - bit % 8, packed.data[bit / 8] >> bit % 8);
	inflateSetDictionary(&z, plain.data, at);
	right = inflate(&z, Z_FINISH) == Z_STREAM_END && z.total_out == plain.len - at &&
		!memcmp(out, plain.data + at, z.total_out);
	inflateEnd(&z);
	free(out);
	return right;
}

TEST_F(codec, inflate_says_where_a_block_began)
{
	struct wda_stream *stream = wda_stream_open(self->queue, WDA_OP_INFLATE);
	struct bytes plain = { text_bytes(20 * KIB, 1), 20 * KIB }, packed = { untouched(LEN) };
	z_stream z = { plain.data, plain.len, 0, packed.data, LEN };
	uint8_t *out = untouched(LEN);
	struct wda_result total = { 0 };
	struct wda_job job;

	/* With so little memory, a block has 127 symbols. */
	ASSERT_EQ(Z_OK, deflateInit2(&z, 6, Z_DEFLATED, -MAX_WBITS, 1, Z_DEFAULT_STRATEGY));
	ASSERT_EQ(Z_STREAM_END, deflate(&z, Z_FINISH));
	packed.len = z.total_out;
	deflateEnd(&z);

	for (int i = 0; total.produced < plain.len; i++) {
		wda_prep_inflate(&job, stream, i ? WDA_F_CONTINUE : WDA_F_FIRST | WDA_F_BLOCKS, out,
				 i % 2 ? LEN : 100 + i, packed.data + total.consumed, 150);
		wda_run(self->queue, &job);
		ASSERT_TRUE(job.result.status == WDA_OK || job.result.status == WDA_OUTPUT_FULL);
		total.consumed += job.result.consumed;
		total.produced += job.result.produced;
		total.value = job.result.value;
		ASSERT_LT(total.value >> 32, 4 * KIB);
		ASSERT_TRUE(zlib_goes_on(packed, plain, total));
	}
	job.flags = WDA_F_FIRST | WDA_F_BLOCKS | WDA_F_CRC32;
	wda_run(self->queue, &job);
	EXPECT_EQ(WDA_BAD_FIELD, job.result.status);
	wda_stream_close(stream);
}

TEST_F(codec, corrupt_and_truncated_streams_have_their_own_statuses)
{
	/* A block of the reserved type; a match that reaches back before the start. */
	static const uint8_t bad_type[] = { 0x07, 0, 0 }, too_far[] = { 0x03, 0x02, 0, 0 };
	struct bytes packed = zlib_deflated(text_bytes(LEN, 1), LEN, 6);

	EXPECT_EQ(-EBADMSG, inflate_outcome(self->queue, bad_type, sizeof(bad_type)));
	EXPECT_EQ(-EBADMSG, inflate_outcome(self->queue, too_far, sizeof(too_far)));
	EXPECT_EQ(-ENODATA, inflate_outcome(self->queue, packed.data, packed.len - 1));
	EXPECT_EQ(-ENODATA, inflate_outcome(self->queue, NULL, 0));
	EXPECT_EQ(0, inflate_outcome(self->queue, packed.data, packed.len));
}

/* The data uses only code words that exist, so ISA-L alone would accept all four streams. */
TEST_F(codec, an_incomplete_huffman_code_is_refused)
{
	static const struct {
		uint8_t data[16];
		const char *zlib_error;
	} streams[] = {
		{ "\x0d\xc1\x81\x00\x00\x00\x00\x80\x20\xd6\xfc\x25\xbe\x2c", "" },
		{ "\x0d\xc1\x81\x00\x00\x00\x00\x80\x20\xd6\xfd\x25\xbe\x88",
		  "invalid literal/lengths set" },
		{ "\x0d\xc1\x81\x00\x00\x00\x00\x80\x20\xd6\xfc\x25\xbe\x2d",
		  "invalid distances set" },
		{ "\x0d\xc1\x01\x01\x00\x00\x00\x80\xa0\xac\xf4\x2f\xa1\x60\x01",
		  "invalid code lengths set" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(streams); i++) {
		uint8_t *in = (uint8_t *)streams[i].data, out[8];
		z_stream z = { in, sizeof(streams[i].data), 0, out, sizeof(out) };
		int expected;

		MUST(inflateInit2(&z, -MAX_WBITS) == Z_OK);
		expected = inflate(&z, Z_FINISH) == Z_STREAM_END ? 0 : -EBADMSG;
		EXPECT_STREQ(streams[i].zlib_error, z.msg ?: "");
		inflateEnd(&z);
		EXPECT_EQ(expected, inflate_outcome(self->queue, in, sizeof(streams[i].data)))
			TH_LOG("stream %zu", i);
	}
}

TEST_F_TIMEOUT(codec, damaged_streams_are_judged_as_zlib_does, 300)
{
	struct bytes good = zlib_deflated(text_bytes(3000, 1), 3000, 6);
	uint8_t *out = untouched(LEN), *theirs = untouched(LEN);

	for (size_t bit = 0; bit < good.len * 8; bit += bit < 600 ? 1 : 61) {
		z_stream z = { good.data, good.len, 0, theirs, LEN };
		size_t len = LEN;
		bool valid;

		good.data[bit / 8] ^= 1 << bit % 8;
		MUST(inflateInit2(&z, -MAX_WBITS) == Z_OK);
		valid = inflate(&z, Z_FINISH) == Z_STREAM_END;
		inflateEnd(&z);
		ASSERT_EQ(valid, !wda_inflate(self->queue, out, &len, good.data, good.len))
			TH_LOG("bit %zu", bit);
		ASSERT_TRUE(!valid || (len == z.total_out && !memcmp(out, theirs, len)));
		good.data[bit / 8] ^= 1 << bit % 8;
	}
}

TEST_F(codec, a_job_behind_one_that_fell_short_leaves_no_hole)
{
	struct wda_stream *stream = wda_stream_open(self->queue, WDA_OP_DEFLATE);
	uint8_t *data = random_bytes(LEN, 1), *out = untouched(2 * LEN);
	struct wda_job jobs[2];
	size_t len = 10;

	wda_prep_deflate(&jobs[0], stream, 0, out, len, data, LEN / 2, 6);
	EXPECT_EQ(-EPROTO, wda_run(self->queue, &jobs[0]));

	jobs[0].flags = WDA_F_FIRST;
	wda_prep_deflate(&jobs[1], stream, WDA_F_LAST, out + len, LEN, data + LEN / 2, LEN / 2, 0);
	ASSERT_EQ(2, wda_submit(self->queue, jobs, 2));
	EXPECT_EQ(-ENOSPC, wda_wait(self->queue, &jobs[0], -1));
	EXPECT_EQ(-EPROTO, wda_wait(self->queue, &jobs[1], -1));

	for (int i = 0; i < 2; len += jobs[i++].result.produced) {
		wda_prep_continue(&jobs[i], out + len, LEN);
		ASSERT_EQ(0, wda_run(self->queue, &jobs[i]));
	}
	EXPECT_TRUE(zlib_inflates_to(out, len, data, LEN));
}

TEST_F(codec, a_job_behind_one_that_was_refused_leaves_no_hole)
{
	struct wda_stream *stream = wda_stream_open(self->queue, WDA_OP_DEFLATE);
	uint8_t *out = untouched(PAGE);
	struct wda_job job;

	wda_prep_deflate(&job, stream, WDA_F_FIRST, out, PAGE, "one", 3, 6);
	ASSERT_EQ(0, wda_run(self->queue, &job));
	wda_prep_deflate(&job, stream, 0, out, PAGE, out, 3, 0);
	ASSERT_EQ(-EINVAL, wda_run(self->queue, &job));
	wda_prep_deflate(&job, stream, WDA_F_LAST, out, PAGE, "three", 5, 0);
	EXPECT_EQ(-EPROTO, wda_run(self->queue, &job));
}

TEST_F(codec, a_stream_goes_on_after_a_fault)
{
	struct wda_stream *stream = wda_stream_open(self->queue, WDA_OP_DEFLATE);
	uint8_t *text = text_bytes(LEN, 1), *out = untouched(2 * LEN);
	uint8_t *bad = text + 128 * KIB;
	struct wda_job job;
	size_t len;

	ASSERT_EQ(0, mprotect(bad, PAGE, PROT_NONE));
	wda_prep_deflate(&job, stream, WDA_F_FIRST | WDA_F_LAST, out, LEN, text, LEN, 6);
	ASSERT_EQ(-EFAULT, wda_run(self->queue, &job));
	EXPECT_EQ(bad, job.result.fault_address);

	ASSERT_EQ(0, mprotect(bad, PAGE, PROT_READ));
	len = job.result.produced;
	wda_prep_continue(&job, out + len, LEN);
	ASSERT_EQ(0, wda_run(self->queue, &job));
	EXPECT_TRUE(zlib_inflates_to(out, len + job.result.produced, text, LEN));
}

TEST_HARNESS_MAIN
