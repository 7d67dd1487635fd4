// SPDX-License-Identifier: MIT
/* Divides the work of one inflate() call between zlib and a reader. */
#include <stdlib.h>

#include "internal.h"

#define GZIP_MAGIC	0x1f

/* Bits of strm->data_type */
#define UNUSED_BITS	0x3f
#define IN_LAST_BLOCK	0x40
#define BETWEEN_BLOCKS	0x80
#define AFTER_TREES	0x100

/* The last stream that came in large buffers was short, so the next one starts on the CPU. */
static bool streams_are_short;	/* atomic */

static bool is_after_last_block(const z_stream *strm)
{
	return strm->data_type & BETWEEN_BLOCKS && strm->data_type & IN_LAST_BLOCK;
}

static int run_zlib(struct progress *progress, z_streamp strm, int flush)
{
	uInt room = strm->avail_out, had = strm->avail_in;
	int ret = real()->inflate(strm, flush);
	size_t made = room - strm->avail_out;

	progress->begun |= strm->avail_in != had;
	progress->total += made;
	progress->on_cpu += made;
	if (made && !progress->hides_crc)
		progress->sum = strm->adler;
	else if (made && !progress->stays_on_cpu && ret != Z_STREAM_END)
		progress->sum = checksum(WRAPPER_GZIP, progress->sum, strm->next_out - made, made);
	if (progress->uncounted && can_continue(ret) && is_after_last_block(strm))
		expect_trailer(progress);
	return ret;
}

/* Replaces the program's input by @data, and returns the stream as it was. */
static z_stream divert(z_streamp strm, const uint8_t *data, size_t len)
{
	z_stream before = *strm;

	strm->next_in = data;
	strm->avail_in = len;
	return before;
}

/* Returns how much of the other input was consumed. */
static size_t undivert(z_streamp strm, const z_stream *before, const uint8_t *data)
{
	size_t consumed = strm->next_in - data;

	strm->next_in = before->next_in;
	strm->avail_in = before->avail_in;
	strm->total_in = before->total_in;
	return consumed;
}

static int run_journal(struct progress *progress, z_streamp strm, int flush, bool sync)
{
	const uint8_t *data = progress->journal + progress->journal_at;
	z_stream before = divert(strm, data, progress->journal_len - progress->journal_at);
	int ret = sync ? real()->inflateSync(strm) : run_zlib(progress, strm, flush);

	progress->journal_at += undivert(strm, &before, data);
	if (progress->journal_at == progress->journal_len)
		reader_drop(progress);
	return ret;
}

static int run_trailer(struct progress *progress, z_streamp strm, int flush)
{
	size_t len = MIN(strm->avail_in, progress->mask_len - progress->mask_at);
	uint8_t masked[MAX_TRAILER];
	z_stream before;
	int ret;

	for (size_t i = 0; i < len; i++)
		masked[i] = strm->next_in[i] ^ progress->mask[progress->mask_at + i];
	before = divert(strm, masked, len);
	ret = real()->inflate(strm, flush);
	len = undivert(strm, &before, masked);
	advance_input(strm, len);
	progress->mask_at += len;
	return ret;
}

/*
 * A stream's size is unknown, and neither buffer shows it alone: the input may
 * hold many streams, and the output may have room to spare.
 */
static bool should_offload(const struct progress *progress, z_streamp strm)
{
	uint64_t expected = progress->total;

	if (!__atomic_load_n(&streams_are_short, __ATOMIC_RELAXED))
		expected += MIN(strm->avail_in, strm->avail_out);
	return expected >= WORTH_OFFLOADING && progress->on_cpu >= progress->wait;
}

static bool may_offload(const struct progress *progress, z_streamp strm)
{
	return !progress->stays_on_cpu && progress->total + strm->avail_out >= WORTH_OFFLOADING &&
	       progress->on_cpu + strm->avail_out >= progress->wait && !device_is_missing();
}

/* zlib has read from @from to the end of a header or a block. */
static void try_offload(struct progress *progress, z_streamp strm, const uint8_t *from)
{
	unsigned int bits = strm->data_type & UNUSED_BITS;

	if (!(strm->data_type & IN_LAST_BLOCK) && should_offload(progress, strm) &&
	    (!bits || (bits < 8 && strm->next_in != from)))
		reader_start(progress, strm, bits, bits ? strm->next_in[-1] : 0);
}

/* Whether zlib has stopped where @flush tells it to. */
static bool has_paused(const z_stream *strm, int flush)
{
	return (flush == Z_BLOCK && strm->data_type & BETWEEN_BLOCKS) ||
	       (flush == Z_TREES && strm->data_type & (BETWEEN_BLOCKS | AFTER_TREES));
}

/*
 * Runs zlib up to the next point where we must decide something. Returns false if the call is over.
 */
static bool step_on_cpu(struct progress *progress, z_streamp strm, int flush, bool seek_block,
			int *ret)
{
	int own_flush = (seek_block || progress->uncounted) && flush != Z_TREES ? Z_BLOCK : flush;
	const uint8_t *from = strm->next_in;

	if (progress->journal) {
		*ret = run_journal(progress, strm, own_flush, false);
		return can_continue(*ret) && !has_paused(strm, flush) &&
		       (!progress->journal || has_paused(strm, own_flush));
	}
	*ret = run_zlib(progress, strm, own_flush);
	if (!can_continue(*ret) || own_flush == flush || !has_paused(strm, own_flush))
		return false;
	if (seek_block)
		try_offload(progress, strm, from);
	return true;
}

static int advance(struct progress *progress, z_streamp strm, int flush, bool large)
{
	int ret = Z_OK;

	/* zlib does not stop before a raw stream's first block. */
	if (large && !progress->begun && progress->wrapper == WRAPPER_NONE &&
	    !progress->stays_on_cpu && should_offload(progress, strm))
		progress->begun = reader_start(progress, strm, 0, 0);
	do {
		if (progress->reader && reader_inflate(progress, strm))
			return Z_OK;
		if (progress->mask_at < progress->mask_len)
			return run_trailer(progress, strm, flush);
	} while (step_on_cpu(progress, strm, flush, large && may_offload(progress, strm), &ret));
	return ret;
}

/* The first byte decides the format, where windowBits allows more than one. */
static void identify(struct progress *progress, uint8_t first)
{
	int window_bits = abs(progress->window_bits) % 16;

	progress->wrapper = WRAPPER_NONE;
	if (progress->window_bits >= 0)
		progress->wrapper = first == GZIP_MAGIC ? WRAPPER_GZIP : WRAPPER_ZLIB;
	progress->sum = progress->wrapper == WRAPPER_ZLIB;
	progress->hides_crc = progress->wrapper == WRAPPER_GZIP && !inflate_shows_crc();
	if (!window_bits)
		window_bits = first == GZIP_MAGIC ? MAX_WBITS : 8 + (first >> 4);
	/* With a smaller window, zlib refuses matches that a device would accept. */
	progress->stays_on_cpu |= window_bits != MAX_WBITS;
}

int route_inflate(struct progress *progress, z_streamp strm, int flush)
{
	uInt had = strm->avail_in, room = strm->avail_out;
	bool large = had >= LARGE_INPUT && room >= LARGE_ROOM;
	int ret;

	if (!progress->begun && had)
		identify(progress, *strm->next_in);
	if (flush == Z_BLOCK || flush == Z_TREES) {
		reader_return(progress, strm);
		progress->stays_on_cpu = true;
	}
	ret = advance(progress, strm, flush, large);
	if (large && (ret == Z_STREAM_END || progress->total >= WORTH_OFFLOADING))
		__atomic_store_n(&streams_are_short, progress->total < WORTH_OFFLOADING,
				 __ATOMIC_RELAXED);
	if (!can_continue(ret))
		return ret;
	if (flush == Z_FINISH || (strm->avail_in == had && strm->avail_out == room))
		return Z_BUF_ERROR;
	return Z_OK;
}

/* The stream is on the CPU. */
int route_sync(struct progress *progress, z_streamp strm)
{
	int ret = Z_BUF_ERROR;

	if (progress->journal && strm->avail_in)
		ret = run_journal(progress, strm, 0, true);
	if (ret == Z_BUF_ERROR || (ret == Z_DATA_ERROR && strm->avail_in))
		ret = real()->inflateSync(strm);
	/* zlib is no longer in the trailer, and starts its count again. */
	if (ret != Z_BUF_ERROR) {
		progress->mask_at = progress->mask_len;
		progress->uncounted = 0;
	}
	return ret;
}
