// SPDX-License-Identifier: MIT
/* Implements inflateBack() as a loop around inflate(). */
#include <stdlib.h>

#include "internal.h"

/* The program's window is too small to be worth a job. */
#define BUFFER_SIZE	(256 * 1024U)

/* None of this is on the stack, since a callback may never return. */
struct back_stream {
	struct record record;
	uint8_t *window;	/* the program's */
	size_t filled;
	uint8_t *buffer;	/* this and the stream's state are made when first needed */
	z_stream raw;
};

static void destroy(struct record *record)
{
	struct back_stream *back = (struct back_stream *)record;

	inflateEnd(&back->raw);
	free(back->buffer);
	free(back);
}

int inflateBackInit_(z_streamp strm, int windowBits, unsigned char *window, const char *version,
		     int stream_size)
{
	struct back_stream *back;
	int ret;

	record_before_init(strm);
	ret = real()->inflateBackInit_(strm, windowBits, window, version, stream_size);
	record_after_init(strm, ret);
	back = ret == Z_OK && windowBits == MAX_WBITS ? calloc(1, sizeof(*back)) : NULL;
	if (back) {
		back->window = window;
		record_add(&back->record, strm, destroy);
	}
	return ret;
}

static bool prepare(struct back_stream *back)
{
	z_streamp raw = &back->raw;

	back->filled = 0;
	if (!back->buffer)
		back->buffer = malloc(BUFFER_SIZE);
	return back->buffer &&
	       (raw->state ? inflateReset(raw) : inflateInit2(raw, -MAX_WBITS)) == Z_OK;
}

/* These two return whether the program accepted the output. */
static bool push_window(struct back_stream *back, out_func out, void *out_desc)
{
	unsigned int len = back->filled;

	back->filled = 0;
	return !len || !out(out_desc, back->window, len);
}

static bool push_buffer(struct back_stream *back, out_func out, void *out_desc)
{
	for (const uint8_t *at = back->buffer; at < back->raw.next_out;) {
		size_t len;

		if (back->filled == WINDOW_SIZE && !push_window(back, out, out_desc))
			return false;
		len = MIN((size_t)(back->raw.next_out - at), WINDOW_SIZE - back->filled);
		memcpy(back->window + back->filled, at, len);
		back->filled += len;
		at += len;
	}
	return true;
}

/* Asks the program for input, and returns whether it had any. */
static bool pull(z_streamp strm, in_func in, void *in_desc)
{
	strm->avail_in = in(in_desc, &strm->next_in);
	if (!strm->avail_in)
		strm->next_in = NULL;
	return strm->avail_in;
}

static int pump(struct back_stream *back, in_func in, void *in_desc, out_func out, void *out_desc)
{
	z_streamp raw = &back->raw;
	int ret;

	do {
		raw->next_out = back->buffer;
		raw->avail_out = BUFFER_SIZE;
		ret = inflate(raw, Z_NO_FLUSH);
		if (!push_buffer(back, out, out_desc))
			return Z_BUF_ERROR;
	} while (can_continue(ret) && (!raw->avail_out || pull(raw, in, in_desc)));
	if (!push_window(back, out, out_desc) && ret == Z_STREAM_END)
		return Z_BUF_ERROR;
	return ret == Z_OK ? Z_BUF_ERROR : ret;
}

int inflateBack(z_streamp strm, in_func in, void *in_desc, out_func out, void *out_desc)
{
	struct back_stream *back = record_find(strm, destroy);
	int ret;

	if (!back || device_is_missing())
		return real()->inflateBack(strm, in, in_desc, out, out_desc);
	strm->msg = NULL;
	if ((!strm->next_in || !strm->avail_in) && !pull(strm, in, in_desc))
		return Z_BUF_ERROR;
	if (strm->avail_in < LARGE_INPUT || !prepare(back))
		return real()->inflateBack(strm, in, in_desc, out, out_desc);

	back->raw.next_in = strm->next_in;
	back->raw.avail_in = strm->avail_in;
	ret = pump(back, in, in_desc, out, out_desc);
	strm->next_in = back->raw.next_in;
	strm->avail_in = back->raw.avail_in;
	if (ret == Z_DATA_ERROR)
		strm->msg = back->raw.msg;
	return ret;
}

int inflateBackEnd(z_streamp strm)
{
	if (record_find(strm, destroy))
		record_drop(strm);
	return real()->inflateBackEnd(strm);
}
