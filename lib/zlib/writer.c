// SPDX-License-Identifier: MIT
/* Implements deflate() for a stream that we have taken over, by cutting its input into segments. */
#include <endian.h>
#include <stdlib.h>

#include "internal.h"

/* Large input is read where it is, in parts of this size. Small input is gathered. */
#define MAX_SEGMENT	(512 * 1024U)
#define GATHER		(128 * 1024U)
#define TEXT_SAMPLE	(16 * 1024U)
/* In last_flush: the call is to be repeated, or there has been none. */
#define UNFINISHED	(-1)

struct writer {
	int last_flush;
	int flushed;		/* the flush that the output ends with */
	bool finished;		/* the trailer has been made */
	bool unflushed;		/* input has come since the last flush */
	uLong zlib_sum;		/* strm->adler as zlib left it */
	uLong sum;		/* zlib_sum, continued over our input */
	uint64_t consumed;
	size_t gathered;
	size_t copied_out;
	struct bits out;
	struct compressor compressor;
	uint8_t input[GATHER];
	uint8_t output[SEGMENT_ROOM(MAX_SEGMENT)];
};

/* zlib must have flushed all of its output, up to a byte boundary. */
struct writer *writer_create(z_streamp strm, const struct settings *settings)
{
	struct writer *writer = malloc(sizeof(*writer));
	uInt len;

	if (!writer)
		return NULL;
	memset(writer, 0, offsetof(struct writer, compressor.window.data));
	writer->last_flush = UNFINISHED;
	writer->zlib_sum = strm->adler;
	writer->sum = strm->adler;
	writer->out.next = writer->output;
	writer->compressor.settings = *settings;
	real()->deflateGetDictionary(strm, writer->compressor.window.data, &len);
	writer->compressor.window.end = len;
	return writer;
}

static enum wrapper wrapper_of(const struct writer *writer)
{
	return writer->compressor.settings.wrapper;
}

static size_t made(const struct writer *writer)
{
	return writer->out.next - writer->output;
}

struct writer *writer_copy(const struct writer *writer)
{
	struct writer *copy = malloc(sizeof(*copy));

	if (!copy)
		return NULL;
	memcpy(copy, writer, offsetof(struct writer, input) + writer->gathered);
	copy->out.next = mempcpy(copy->output, writer->output, made(writer));
	copy->compressor.cpu.state = NULL;
	copy->compressor.cpu_is_current = false;
	return copy;
}

void writer_destroy(struct writer *writer)
{
	if (writer)
		compressor_release(&writer->compressor);
	free(writer);
}

static void copy_out(struct writer *writer, z_streamp strm)
{
	size_t len = MIN(made(writer) - writer->copied_out, strm->avail_out);

	memcpy(strm->next_out, writer->output + writer->copied_out, len);
	advance_output(strm, len);
	writer->copied_out += len;
	if (writer->copied_out == made(writer)) {
		writer->copied_out = 0;
		writer->out.next = writer->output;
	}
}

/* By zlib's rule, text has a printable byte, and no control byte that is unusual in text. */
static int guess_type(const uint8_t *data, size_t len)
{
	int type = Z_BINARY;

	for (size_t i = 0; i < len; i++) {
		if (data[i] >= ' ' || data[i] == '\t' || data[i] == '\n' || data[i] == '\r')
			type = Z_TEXT;
		else if (data[i] < '\a' || (data[i] > '\r' && data[i] != 26 && data[i] != 27))
			return Z_BINARY;
	}
	return type;
}

static void consume(struct writer *writer, z_streamp strm, size_t len)
{
	writer->sum = checksum(wrapper_of(writer), writer->sum, strm->next_in, len);
	strm->adler = writer->sum;
	writer->consumed += len;
	writer->unflushed |= len > 0;
	advance_input(strm, len);
}

/*
 * Ends zlib's part of the stream, into a buffer that the program does not see. We need its trailer
 * for the CRC of that part, because zlib-ng does not keep the CRC in strm->adler.
 */
static void finish(struct writer *writer, z_streamp strm)
{
	z_stream before = *strm;
	uint8_t end[4 * MAX_TRAILER];
	uint32_t crc;

	strm->adler = writer->zlib_sum;
	strm->avail_in = 0;
	strm->next_out = end;
	strm->avail_out = sizeof(end);
	if (real()->deflate(strm, Z_FINISH) == Z_STREAM_END && wrapper_of(writer) == WRAPPER_GZIP) {
		memcpy(&crc, strm->next_out - MAX_TRAILER, sizeof(crc));
		writer->sum ^= crc_difference_after(le32toh(crc) ^ writer->zlib_sum,
						    writer->consumed);
	}
	restore_buffers(strm, &before);
	strm->data_type = before.data_type;
	strm->adler = writer->sum;
	writer->out.next += put_trailer(writer->out.next, wrapper_of(writer), writer->sum,
					strm->total_in);
	writer->finished = true;
}

/* Z_BLOCK is the weakest flush, though it has the highest number. */
static int strength(int flush)
{
	return flush == Z_BLOCK ? 1 : 2 * flush;
}

static void make_segment(struct writer *writer, z_streamp strm, const uint8_t *data, size_t len,
			 int flush)
{
	if (!len && strength(flush) <= strength(writer->flushed))
		return;
	if (len && strm->data_type == Z_UNKNOWN)
		strm->data_type = guess_type(data, MIN(len, TEXT_SAMPLE));
	compress_segment(&writer->compressor, &writer->out, data, len, flush);
	writer->flushed = flush;
	writer->unflushed = flush == Z_NO_FLUSH;
	if (flush == Z_FINISH)
		finish(writer, strm);
}

/* Makes at most one segment. The output buffer must be empty. */
static void take_input(struct writer *writer, z_streamp strm, int flush)
{
	const uint8_t *data = strm->next_in;
	size_t len = strm->avail_in;

	if (!writer->gathered && len >= WORTH_OFFLOADING) {
		/* What is left must be worth a job too. */
		if (len > MAX_SEGMENT)
			len = MIN(MAX_SEGMENT, len - WORTH_OFFLOADING);
		consume(writer, strm, len);
	} else {
		len = MIN(len, GATHER - writer->gathered);
		if (len)
			memcpy(writer->input + writer->gathered, data, len);
		consume(writer, strm, len);
		writer->gathered += len;
		if (writer->gathered < GATHER && flush == Z_NO_FLUSH)
			return;
		data = writer->input;
		len = writer->gathered;
		writer->gathered = 0;
	}
	make_segment(writer, strm, data, len, strm->avail_in ? Z_NO_FLUSH : flush);
}

static int refuse(z_streamp strm, int error)
{
	strm->msg = zError(error);
	return error;
}

int writer_deflate(struct writer *writer, z_streamp strm, int flush)
{
	int last_flush = writer->last_flush;

	if (flush < Z_NO_FLUSH || flush > Z_BLOCK)
		return Z_STREAM_ERROR;
	if (!has_buffers(strm) || (writer->finished && flush != Z_FINISH))
		return refuse(strm, Z_STREAM_ERROR);
	if (!strm->avail_out || (writer->finished && strm->avail_in && !made(writer)))
		return refuse(strm, Z_BUF_ERROR);
	writer->last_flush = flush;
	if (!made(writer) && !strm->avail_in && flush != Z_FINISH &&
	    strength(flush) <= strength(last_flush))
		return refuse(strm, Z_BUF_ERROR);
	/* Each flush writes a marker, unless the call is a repeat after the output was full. */
	if (last_flush != UNFINISHED)
		writer->flushed = Z_NO_FLUSH;

	copy_out(writer, strm);
	while (strm->avail_out && !writer->finished) {
		take_input(writer, strm, flush);
		copy_out(writer, strm);
		if (!strm->avail_in)
			break;
	}
	if (!strm->avail_out)
		writer->last_flush = UNFINISHED;
	return writer->finished && !made(writer) ? Z_STREAM_END : Z_OK;
}

/* With @strm, the input so far is first compressed with the old settings. */
int writer_change(struct writer *writer, z_streamp strm, const struct settings *settings)
{
	if (strm && writer_deflate(writer, strm, Z_BLOCK) == Z_STREAM_ERROR)
		return Z_STREAM_ERROR;
	if (strm && (strm->avail_in || writer->unflushed))
		return Z_BUF_ERROR;
	compressor_release(&writer->compressor);
	writer->compressor.settings = *settings;
	return Z_OK;
}

bool writer_set_dictionary(struct writer *writer, const uint8_t *data, size_t len)
{
	if (writer->unflushed || wrapper_of(writer) != WRAPPER_NONE)
		return false;
	window_add(&writer->compressor.window, data, len);
	compressor_forget(&writer->compressor);
	return true;
}

size_t writer_get_dictionary(const struct writer *writer, uint8_t *to)
{
	const struct window *window = &writer->compressor.window;
	size_t newer = MIN(writer->gathered, WINDOW_SIZE);
	size_t older = MIN(window_len(window), WINDOW_SIZE - newer);

	if (to)
		memcpy(mempcpy(to, window_tail(window, older), older),
		       writer->input + writer->gathered - newer, newer);
	return older + newer;
}

int writer_prime(struct writer *writer, int count, int value)
{
	if (count < 0 || count > 16 || made(writer) + 2 > sizeof(writer->output))
		return Z_BUF_ERROR;
	put_bits(&writer->out, value, count);
	if (count)
		writer->flushed = Z_NO_FLUSH;
	return Z_OK;
}

void writer_pending(const struct writer *writer, unsigned int *bytes, int *bits)
{
	if (bytes)
		*bytes = made(writer) - writer->copied_out;
	if (bits)
		*bits = (int)writer->out.count;
}
