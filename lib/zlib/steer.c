// SPDX-License-Identifier: MIT
/* Shares a call of inflate() between zlib and a reader. */
#include <stdlib.h>

#include "internal.h"

#define GZIP_MAGIC	0x1f
/* Each return has zlib repeat the device's work. */
#define MAX_RETURNS	4

/* In data_type */
#define UNUSED_BITS	0x3f
#define IN_LAST_BLOCK	0x40
#define BETWEEN_BLOCKS	0x80
#define AFTER_TREES	0x100

static int run_zlib(struct progress *progress, z_streamp strm, int flush)
{
	uInt room = strm->avail_out, had = strm->avail_in;
	int ret = real()->inflate(strm, flush);

	progress->begun |= strm->avail_in != had;
	progress->total += room - strm->avail_out;
	progress->on_cpu += room - strm->avail_out;
	return ret;
}

/* Puts other input in the place of the program's, and returns that. */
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
static bool is_large(const struct progress *progress, z_streamp strm)
{
	return progress->on_cpu + MIN(strm->avail_in, strm->avail_out) >= WORTH_OFFLOADING;
}

static bool may_become_large(const struct progress *progress, z_streamp strm)
{
	return !progress->stays_on_cpu && progress->returns < MAX_RETURNS &&
	       progress->on_cpu + strm->avail_out >= WORTH_OFFLOADING && !device_is_missing();
}

/* Runs zlib to the end of a header or a block. Returns false if it stopped for another reason. */
static bool seek_block(struct progress *progress, z_streamp strm, int *ret)
{
	const uint8_t *from = strm->next_in;
	unsigned int bits;

	/* zlib does not stop before a raw stream's first block. */
	if (!progress->begun && progress->wrapper == WRAPPER_NONE && is_large(progress, strm) &&
	    reader_start(progress, strm, 0, 0)) {
		progress->begun = true;
		return true;
	}
	*ret = run_zlib(progress, strm, Z_BLOCK);
	if (!goes_on(*ret) || !(strm->data_type & BETWEEN_BLOCKS))
		return false;
	bits = strm->data_type & UNUSED_BITS;
	if (!(strm->data_type & IN_LAST_BLOCK) && is_large(progress, strm) &&
	    (!bits || (bits < 8 && strm->next_in != from)))
		reader_start(progress, strm, bits, bits ? strm->next_in[-1] : 0);
	return true;
}

static int advance(struct progress *progress, z_streamp strm, int flush)
{
	int ret = Z_OK;

	do {
		if (progress->reader && reader_inflate(progress, strm))
			return Z_OK;
		if (progress->journal) {
			ret = run_journal(progress, strm, flush, false);
			if (!goes_on(ret) || progress->journal ||
			    (flush == Z_BLOCK && strm->data_type & BETWEEN_BLOCKS) ||
			    (flush == Z_TREES && strm->data_type & (BETWEEN_BLOCKS | AFTER_TREES)))
				return ret;
		}
		if (progress->mask_at < progress->mask_len)
			return run_trailer(progress, strm, flush);
		if (!may_become_large(progress, strm))
			return run_zlib(progress, strm, flush);
	} while (seek_block(progress, strm, &ret));
	return ret;
}

/* The first byte settles what windowBits has left open. */
static void identify(struct progress *progress, uint8_t first)
{
	int window_bits = abs(progress->window_bits) % 16;

	progress->wrapper = WRAPPER_NONE;
	if (progress->window_bits >= 0)
		progress->wrapper = first == GZIP_MAGIC ? WRAPPER_GZIP : WRAPPER_ZLIB;
	if (!window_bits)
		window_bits = first == GZIP_MAGIC ? MAX_WBITS : 8 + (first >> 4);
	/* With a smaller window, zlib refuses matches that a device would accept. */
	progress->stays_on_cpu |= window_bits != MAX_WBITS;
}

int steer_inflate(struct progress *progress, z_streamp strm, int flush)
{
	uInt had = strm->avail_in, room = strm->avail_out;
	int ret;

	if (!progress->begun && had)
		identify(progress, *strm->next_in);
	if (flush == Z_BLOCK || flush == Z_TREES) {
		reader_return(progress, strm);
		progress->stays_on_cpu = true;
	}
	ret = advance(progress, strm, flush);
	if (!goes_on(ret))
		return ret;
	if (flush == Z_FINISH || (strm->avail_in == had && strm->avail_out == room))
		return Z_BUF_ERROR;
	return Z_OK;
}

/* The stream is on the CPU. */
int steer_sync(struct progress *progress, z_streamp strm)
{
	int ret = Z_BUF_ERROR;

	if (progress->journal)
		ret = run_journal(progress, strm, 0, true);
	if (ret == Z_BUF_ERROR || (ret == Z_DATA_ERROR && strm->avail_in))
		ret = real()->inflateSync(strm);
	/* It has left the trailer, if it was there. */
	if (ret != Z_BUF_ERROR)
		progress->mask_at = progress->mask_len;
	return ret;
}
