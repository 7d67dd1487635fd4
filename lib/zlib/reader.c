// SPDX-License-Identifier: MIT
/*
 * Inflates on a device, from the start of a block.
 *
 * A device cannot give up its state, or say where a block ends. So the input
 * that it consumes goes in a journal, from which zlib can catch up if need be.
 */
#include <stdlib.h>

#include "internal.h"

#define MAX_JOURNAL	(64UL << 20)
/* Room for a stored block's header, and for any padding. */
#define FRAMING		32

struct reader {
	struct context *context;
	uint64_t produced;
	uLong sum;
	uLong zlib_sum;		/* where zlib stopped */
	struct window window;
	uint8_t block[WINDOW_SIZE + FRAMING];
	uint8_t sink[WINDOW_SIZE];
};

static void release(struct progress *progress)
{
	if (progress->reader)
		context_give(progress->reader->context);
	free(progress->reader);
	progress->reader = NULL;
}

/* Forgets the device's work, and the journal. */
void reader_drop(struct progress *progress)
{
	release(progress);
	free(progress->journal);
	progress->journal = NULL;
	progress->journal_at = 0;
	progress->journal_len = 0;
	progress->journal_room = 0;
}

/*
 * A device can only begin a stream. So it gets a made-up beginning: the window
 * as a stored block, and empty blocks up to where the next one starts in @byte.
 */
static bool lead_in(struct reader *reader, unsigned int bits, uint8_t byte)
{
	struct bits block = { reader->block };
	size_t len = reader->window.end;
	struct wda_job job;

	put_stored(&block, reader->window.data, len, false);
	put_padding(&block, -bits % 8);
	put_bits(&block, byte >> (8 - bits), bits);
	wda_prep_inflate(&job, NULL, WDA_F_FIRST, reader->sink, sizeof(reader->sink), reader->block,
			 block.next - reader->block);
	return context_run(reader->context, &job) == WDA_OK && job.result.produced == len;
}

/* zlib is between two blocks, and has not used the top @bits of its last @byte. */
bool reader_start(struct progress *progress, z_streamp strm, unsigned int bits, uint8_t byte)
{
	struct context *context = context_take(WDA_OP_INFLATE, 0);
	struct reader *reader = context ? malloc(sizeof(*reader)) : NULL;
	uInt len;

	if (!reader) {
		if (context)
			context_give(context);
		return false;
	}
	reader->context = context;
	reader->produced = 0;
	reader->sum = strm->adler;
	reader->zlib_sum = strm->adler;
	real()->inflateGetDictionary(strm, reader->window.data, &len);
	reader->window.end = len;
	progress->reader = reader;
	if (lead_in(reader, bits, byte))
		return true;
	release(progress);
	progress->stays_on_cpu = true;
	return false;
}

/* Gives zlib input that the program does not see, for @produce bytes of output that it has had. */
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

	strm->next_in = before.next_in;
	strm->avail_in = before.avail_in;
	strm->total_in = before.total_in;
	strm->next_out = before.next_out;
	strm->avail_out = before.avail_out;
	strm->total_out = before.total_out;
	return len;
}

/*
 * Brings zlib to where the program believes it is. A device whose output was
 * full has read a little further than zlib will, and that stays in the journal.
 */
void reader_return(struct progress *progress, z_streamp strm)
{
	struct reader *reader = progress->reader;

	if (!reader)
		return;
	progress->journal_at = replay(reader, strm, progress->journal, progress->journal_len,
				      reader->produced);
	progress->returns++;
	progress->on_cpu = 0;
	if (progress->journal_at == progress->journal_len)
		reader_drop(progress);
	else
		release(progress);
}

/*
 * In place of all that the device has read, zlib gets a last block with just the
 * window. It then judges the trailer, and is left as after any stream.
 */
static void skip_to_trailer(struct progress *progress, z_streamp strm)
{
	struct reader *reader = progress->reader;
	size_t len = MIN(reader->produced, WINDOW_SIZE);
	uint64_t zlib_total = progress->total - reader->produced + len;
	struct bits block = { reader->block };

	put_stored(&block, window_tail(&reader->window, len), len, true);
	real()->inflatePrime(strm, -1, 0);
	strm->adler = reader->zlib_sum;
	replay(reader, strm, reader->block, block.next - reader->block, len);
	progress->mask_len = put_trailer(progress->mask, progress->wrapper,
					 strm->adler ^ reader->sum, zlib_total ^ progress->total);
	strm->adler = reader->sum;
	progress->stays_on_cpu = true;
	reader_drop(progress);
}

static bool add_to_journal(struct progress *progress, const uint8_t *data, size_t len)
{
	size_t needed = progress->journal_len + len;

	if (needed > MAX_JOURNAL)
		return false;
	if (needed > progress->journal_room) {
		size_t room = MIN(2 * needed, MAX_JOURNAL);
		uint8_t *larger = realloc(progress->journal, room);

		if (!larger)
			return false;
		progress->journal = larger;
		progress->journal_room = room;
	}
	if (len)
		memcpy(progress->journal + progress->journal_len, data, len);
	progress->journal_len = needed;
	return true;
}

/* Returns whether the device still has the stream. If not, zlib is to go on with this call. */
bool reader_inflate(struct progress *progress, z_streamp strm)
{
	struct reader *reader = progress->reader;
	const struct wda_result *result;
	enum wda_status status;
	struct wda_job job;
	bool ended;

	wda_prep_inflate(&job, NULL, WDA_F_CONTINUE, strm->next_out, strm->avail_out, strm->next_in,
			 strm->avail_in);
	status = context_run(reader->context, &job);
	result = &job.result;
	ended = status == WDA_OK && result->flags & WDA_C_END;
	/* Bad input too is left to zlib, so that the program gets zlib's error at zlib's place. */
	if ((status != WDA_OK && status != WDA_OUTPUT_FULL) ||
	    (!ended && !add_to_journal(progress, strm->next_in, result->consumed))) {
		reader_return(progress, strm);
		progress->stays_on_cpu = true;
		return false;
	}

	reader->sum = checksum(progress->wrapper, reader->sum, strm->next_out, result->produced);
	window_add(&reader->window, strm->next_out, result->produced);
	reader->produced += result->produced;
	progress->total += result->produced;
	advance_input(strm, result->consumed);
	advance_output(strm, result->produced);
	strm->adler = reader->sum;
	strm->data_type = 0;
	if (ended)
		skip_to_trailer(progress, strm);
	return !ended;
}

size_t reader_get_dictionary(const struct reader *reader, uint8_t *to)
{
	size_t len = window_len(&reader->window);

	if (to)
		memcpy(to, window_tail(&reader->window, len), len);
	return len;
}
