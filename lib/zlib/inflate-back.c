// SPDX-License-Identifier: MIT
/* inflateBack(), as a loop round inflate(). */
#include <stdlib.h>

#include "internal.h"

/* The program's window is too small to be worth a job. */
#define BUFFER_SIZE	(256 * 1024U)

/* None of this is on the stack, since a callback may never return. */
struct puller {
	struct record record;
	uint8_t *window;	/* the program's */
	size_t filled;
	uint8_t *buffer;	/* this and the stream's state are made when first needed */
	z_stream raw;
};

static void destroy(struct record *record)
{
	struct puller *puller = (struct puller *)record;

	inflateEnd(&puller->raw);
	free(puller->buffer);
	free(puller);
}

int inflateBackInit_(z_streamp strm, int windowBits, unsigned char *window, const char *version,
		     int stream_size)
{
	struct puller *puller;
	int ret;

	record_before_init(strm);
	ret = real()->inflateBackInit_(strm, windowBits, window, version, stream_size);
	record_after_init(strm, ret);
	puller = ret == Z_OK && windowBits == MAX_WBITS ? calloc(1, sizeof(*puller)) : NULL;
	if (puller) {
		puller->window = window;
		record_add(&puller->record, strm, destroy);
	}
	return ret;
}

static bool prepare(struct puller *puller)
{
	z_streamp raw = &puller->raw;

	puller->filled = 0;
	if (!puller->buffer)
		puller->buffer = malloc(BUFFER_SIZE);
	return puller->buffer &&
	       (raw->state ? inflateReset(raw) : inflateInit2(raw, -MAX_WBITS)) == Z_OK;
}

/* These two return whether the program took the output. */
static bool push_window(struct puller *puller, out_func out, void *out_desc)
{
	unsigned int len = puller->filled;

	puller->filled = 0;
	return !len || !out(out_desc, puller->window, len);
}

static bool push_buffer(struct puller *puller, out_func out, void *out_desc)
{
	for (const uint8_t *at = puller->buffer; at < puller->raw.next_out;) {
		size_t len;

		if (puller->filled == WINDOW_SIZE && !push_window(puller, out, out_desc))
			return false;
		len = MIN((size_t)(puller->raw.next_out - at), WINDOW_SIZE - puller->filled);
		memcpy(puller->window + puller->filled, at, len);
		puller->filled += len;
		at += len;
	}
	return true;
}

/* Returns whether the program had more. */
static bool pull(z_streamp strm, in_func in, void *in_desc)
{
	strm->avail_in = in(in_desc, &strm->next_in);
	if (!strm->avail_in)
		strm->next_in = NULL;
	return strm->avail_in;
}

static int pump(struct puller *puller, in_func in, void *in_desc, out_func out, void *out_desc)
{
	z_streamp raw = &puller->raw;
	int ret;

	do {
		raw->next_out = puller->buffer;
		raw->avail_out = BUFFER_SIZE;
		ret = inflate(raw, Z_NO_FLUSH);
		if (!push_buffer(puller, out, out_desc))
			return Z_BUF_ERROR;
	} while (goes_on(ret) && (!raw->avail_out || pull(raw, in, in_desc)));
	if (!push_window(puller, out, out_desc) && ret == Z_STREAM_END)
		return Z_BUF_ERROR;
	return ret == Z_OK ? Z_BUF_ERROR : ret;
}

int inflateBack(z_streamp strm, in_func in, void *in_desc, out_func out, void *out_desc)
{
	struct puller *puller = record_find(strm, destroy);
	int ret;

	if (!puller || device_is_missing())
		return real()->inflateBack(strm, in, in_desc, out, out_desc);
	strm->msg = NULL;
	if ((!strm->next_in || !strm->avail_in) && !pull(strm, in, in_desc))
		return Z_BUF_ERROR;
	if (strm->avail_in < LARGE_INPUT || !prepare(puller))
		return real()->inflateBack(strm, in, in_desc, out, out_desc);

	puller->raw.next_in = strm->next_in;
	puller->raw.avail_in = strm->avail_in;
	ret = pump(puller, in, in_desc, out, out_desc);
	strm->next_in = puller->raw.next_in;
	strm->avail_in = puller->raw.avail_in;
	if (ret == Z_DATA_ERROR)
		strm->msg = puller->raw.msg;
	return ret;
}

int inflateBackEnd(z_streamp strm)
{
	if (record_find(strm, destroy))
		record_drop(strm);
	return real()->inflateBackEnd(strm);
}
