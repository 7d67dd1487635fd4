// SPDX-License-Identifier: MIT
/*
 * Inflates a stream on a device, starting at a block boundary.
 *
 * A device cannot export its state, but it reports where its latest block began. That is the
 * *checkpoint*, and the input since then is the *journal*. zlib can continue from those two.
 */
#include <stdlib.h>

#include "internal.h"

/* A block with more input than this is left to the CPU. */
#define JOURNAL_SIZE	(1024 * 1024UL)
/* Room for two stored blocks' headers, or for one and any padding. */
#define FRAMING		32

/* A job must make this much output on average, or the stream goes back to the CPU. */
#define JOB_COST	(16 * 1024L)
#define FIRST_CREDIT	(4 * JOB_COST)
#define MAX_CREDIT	(16 * JOB_COST)
/* The CPU only copies a stored block, so its bytes count for less. */
#define STORED_DISCOUNT	8
#define GOOD_RUN	(256 * 1024UL)

struct checkpoint {
	uint64_t produced;
	uLong sum;
	unsigned int bits;	/* the block's share of the journal's first byte; 0 is all */
	uint8_t tail[WINDOW_SIZE];	/* of what was produced */
};

struct reader {
	struct context *context;
	uint64_t produced;
	uLong zlib_sum;		/* where zlib stopped */
	long credit;
	bool has_output;	/* the device has more than the last job had room for */
	struct checkpoint checkpoint;
	struct window window;
	uint8_t filler[FILLER_SIZE];
	uint8_t block[FILLER_SIZE + WINDOW_SIZE + FRAMING];
	uint8_t sink[WINDOW_SIZE];
};

static void release(struct progress *progress)
{
	if (progress->reader) {
		UNINTERRUPTED_IN_SCOPE();

		context_put(progress->reader->context);
		free(progress->reader);
		progress->reader = NULL;
	}
}

/* Discards the device's work and the journal. */
void reader_drop(struct progress *progress)
{
	release(progress);
	if (progress->journal) {
		UNINTERRUPTED_IN_SCOPE();

		free(progress->journal);
		progress->journal = NULL;
	}
	progress->journal_at = 0;
	progress->journal_len = 0;
}

/* Each time that a device has done too little, the wait before the next try doubles. */
static void back_off(struct progress *progress, uint64_t offloaded)
{
	progress->wait = offloaded >= GOOD_RUN ? 0 : 2 * progress->wait + WORTH_OFFLOADING;
	progress->on_cpu = 0;
}

/*
 * A device can start only at the beginning of a stream. So it gets an artificial beginning: the
 * window as a stored block, then empty blocks up to the bit in @byte where the next block starts.
 */
static bool prime_device(struct reader *reader, unsigned int bits, uint8_t byte)
{
	struct bits block = { reader->block };
	size_t len = reader->window.end;
	struct wda_job job;

	put_stored(&block, reader->window.data, len, false);
	put_padding(&block, -bits % 8);
	put_bits(&block, byte >> (8 - bits), bits);
	wda_prep_inflate(&job, NULL, WDA_F_FIRST | WDA_F_BLOCKS, reader->sink, sizeof(reader->sink),
			 reader->block, block.next - reader->block);
	return context_run(reader->context, &job) == WDA_OK && job.result.produced == len;
}

static struct reader *add_reader(struct progress *progress)
{
	UNINTERRUPTED_IN_SCOPE();
	struct context *context = context_take(WDA_OP_INFLATE, 0);
	struct reader *reader = context ? malloc(sizeof(*reader)) : NULL;

	if (!reader) {
		if (context)
			context_put(context);
		return NULL;
	}
	memset(reader, 0, offsetof(struct reader, checkpoint.tail));
	reader->context = context;
	progress->reader = reader;
	progress->journal = malloc(JOURNAL_SIZE);
	return reader;
}

/* zlib is between two blocks, and has not used the top @bits of its last @byte. */
bool reader_start(struct progress *progress, z_streamp strm, unsigned int bits, uint8_t byte)
{
	struct reader *reader = add_reader(progress);
	uInt len;

	if (!reader) {
		back_off(progress, 0);
		return false;
	}
	reader->zlib_sum = progress->sum;
	reader->credit = FIRST_CREDIT;
	reader->checkpoint.bits = bits;
	real()->inflateGetDictionary(strm, reader->window.data, &len);
	reader->window.end = len;
	if (progress->journal && prime_device(reader, bits, byte)) {
		progress->journal[0] = byte;
		progress->journal_len = bits > 0;
		return true;
	}
	reader_drop(progress);
	back_off(progress, 0);
	return false;
}

/* Feeds zlib hidden input, and discards @produce bytes of output that the program already has. */
static size_t replay(struct reader *reader, z_streamp strm, const uint8_t *data, size_t len,
		     uint64_t produce)
{
	z_stream before = *strm;
	int ret;

	strm->next_in = data;
	strm->avail_in = len;
	do {
		strm->next_out = reader->sink;
		strm->avail_out = MIN(produce, sizeof(reader->sink));
		ret = real()->inflate(strm, Z_NO_FLUSH);
		produce -= strm->next_out - reader->sink;
	} while (ret == Z_OK && produce);
	len -= strm->avail_in;
	restore_buffers(strm, &before);
	return len;
}

/*
 * In place of the blocks before the checkpoint, zlib gets stored ones that leave it with the
 * same window and checksum. Only its count of the output is then wrong.
 */
static void skip_to_checkpoint(struct progress *progress, z_streamp strm, bool last)
{
	struct reader *reader = progress->reader;
	const struct checkpoint *checkpoint = &reader->checkpoint;
	size_t len = MIN(checkpoint->produced, WINDOW_SIZE), given = len;
	struct bits block = { reader->block };

	if (checkpoint->produced > len) {
		make_filler(reader->filler, progress->wrapper, reader->zlib_sum, checkpoint->sum,
			    checkpoint->tail, len);
		put_stored(&block, reader->filler, FILLER_SIZE, false);
		given += FILLER_SIZE;
	}
	put_stored(&block, checkpoint->tail, len, last);
	real()->inflatePrime(strm, -1, 0);
	replay(reader, strm, reader->block, block.next - reader->block, given);
	if (progress->wrapper == WRAPPER_GZIP)
		progress->uncounted += checkpoint->produced - given;
}

/*
 * Advances zlib to the position that the program has reached. If the device filled the output, it
 * has read a little more input than zlib will, and that input stays in the journal.
 */
void reader_return(struct progress *progress, z_streamp strm)
{
	struct reader *reader = progress->reader;
	unsigned int bits;
	size_t at;

	if (!reader)
		return;
	skip_to_checkpoint(progress, strm, false);
	bits = reader->checkpoint.bits;
	at = bits > 0;
	if (bits)
		real()->inflatePrime(strm, (int)bits, progress->journal[0] >> (8 - bits));
	progress->journal_at = at + replay(reader, strm, progress->journal + at,
					   progress->journal_len - at,
					   reader->produced - reader->checkpoint.produced);
	back_off(progress, reader->checkpoint.produced);
	if (progress->journal_at == progress->journal_len)
		reader_drop(progress);
	else
		release(progress);
}

static void take_output(struct progress *progress, z_streamp strm, size_t len)
{
	progress->sum = checksum(progress->wrapper, progress->sum, strm->next_out, len);
	window_add(&progress->reader->window, strm->next_out, len);
	progress->reader->produced += len;
	progress->total += len;
	advance_output(strm, len);
}

static void set_checkpoint(struct progress *progress)
{
	struct reader *reader = progress->reader;
	size_t len = MIN(reader->produced, WINDOW_SIZE);

	reader->checkpoint.produced = reader->produced;
	reader->checkpoint.sum = progress->sum;
	memcpy(reader->checkpoint.tail, window_tail(&reader->window, len), len);
}

/* Consumes @len bytes, and leaves the last @keep bytes of all input so far in the journal. */
static void take_input(struct progress *progress, z_streamp strm, size_t len, size_t keep)
{
	size_t newer = MIN(len, keep), older = keep - newer;
	size_t dropped = progress->journal_len - older;

	if (dropped)
		memmove(progress->journal, progress->journal + dropped, older);
	advance_input(strm, len);
	if (newer)
		memcpy(progress->journal + older, strm->next_in - newer, newer);
	progress->journal_len = keep;
}

static void take_result(struct progress *progress, z_streamp strm, const struct wda_result *result)
{
	size_t block_bits = (uint32_t)result->value, block_bytes = result->value >> 32;
	size_t keep = progress->journal_len + result->consumed, rest = result->produced;

	if (block_bytes <= rest && howmany(block_bits, 8) < keep) {
		take_output(progress, strm, rest - block_bytes);
		set_checkpoint(progress);
		progress->reader->checkpoint.bits = block_bits % 8;
		keep = howmany(block_bits, 8);
		rest = block_bytes;
	}
	take_output(progress, strm, rest);
	take_input(progress, strm, result->consumed, keep);
}

/* Call this after the last block. It adjusts gzip's length field to match zlib's wrong count. */
void expect_trailer(struct progress *progress)
{
	if (progress->uncounted)
		progress->mask_len = put_trailer(progress->mask, WRAPPER_GZIP, 0, progress->total ^
						 (progress->total - progress->uncounted));
	progress->uncounted = 0;
}

/* zlib then checks the trailer, and ends in the same state as after any stream. */
static void take_end(struct progress *progress, z_streamp strm, const struct wda_result *result)
{
	take_output(progress, strm, result->produced);
	advance_input(strm, result->consumed);
	set_checkpoint(progress);
	skip_to_checkpoint(progress, strm, true);
	expect_trailer(progress);
	progress->stays_on_cpu = true;
	reader_drop(progress);
}

static void charge(struct reader *reader, const struct wda_result *result)
{
	long gain = (long)result->produced;

	if (result->consumed >= result->produced - result->produced / 64)
		gain /= STORED_DISCOUNT;
	reader->credit = MIN(reader->credit + gain - JOB_COST, MAX_CREDIT);
}

/* The job also fails on bad input. zlib then repeats the work, and reports its own error. */
static bool run_job(struct progress *progress, z_streamp strm)
{
	size_t room = JOURNAL_SIZE - progress->journal_len;
	struct reader *reader = progress->reader;
	enum wda_status status;
	struct wda_job job;

	if (!room || reader->credit < 0)
		return false;
	wda_prep_inflate(&job, NULL, WDA_F_CONTINUE, strm->next_out, strm->avail_out, strm->next_in,
			 MIN(strm->avail_in, room));
	status = context_run(reader->context, &job);
	if (status != WDA_OK && status != WDA_OUTPUT_FULL)
		return false;
	reader->has_output = status == WDA_OUTPUT_FULL;
	charge(reader, &job.result);
	if (job.result.flags & WDA_C_END)
		take_end(progress, strm, &job.result);
	else
		take_result(progress, strm, &job.result);
	if (progress->wrapper != WRAPPER_NONE)
		strm->adler = progress->sum;
	strm->data_type = 0;
	return true;
}

/* Returns whether the device still has the stream. If not, zlib must finish this call. */
bool reader_inflate(struct progress *progress, z_streamp strm)
{
	while (progress->reader) {
		if (!(progress->reader->has_output ? strm->avail_out : strm->avail_in))
			return true;
		if (!run_job(progress, strm))
			reader_return(progress, strm);
	}
	return false;
}

size_t reader_get_dictionary(const struct reader *reader, uint8_t *to)
{
	size_t len = window_len(&reader->window);

	if (to)
		memcpy(to, window_tail(&reader->window, len), len);
	return len;
}
