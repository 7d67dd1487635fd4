// SPDX-License-Identifier: MIT
/* inflateBack(), as a loop round inflate(). */
#include <stdlib.h>

#include "internal.h"

struct puller {
	struct record record;
	uint8_t *window;	/* the program's */
	z_stream raw;		/* not on the stack, since a callback may never return */
};

static void destroy(struct record *record)
{
	inflateEnd(&((struct puller *)record)->raw);
	free(record);
}

int inflateBackInit_(z_streamp strm, int windowBits, unsigned char *window, const char *version,
		     int stream_size)
{
	struct puller *puller;
	int ret;

	record_drop(strm);
	ret = real()->inflateBackInit_(strm, windowBits, window, version, stream_size);
	puller = ret == Z_OK && windowBits == MAX_WBITS ? calloc(1, sizeof(*puller)) : NULL;
	if (!puller || inflateInit2(&puller->raw, -MAX_WBITS) != Z_OK) {
		free(puller);
		return ret;
	}
	puller->window = window;
	record_add(&puller->record, strm, destroy);
	return Z_OK;
}

/* Returns whether the program took the output. */
static bool push(struct puller *puller, out_func out, void *out_desc)
{
	unsigned int len = WINDOW_SIZE - puller->raw.avail_out;

	puller->raw.next_out = puller->window;
	puller->raw.avail_out = WINDOW_SIZE;
	return !len || !out(out_desc, puller->window, len);
}

int inflateBack(z_streamp strm, in_func in, void *in_desc, out_func out, void *out_desc)
{
	struct puller *puller = record_find(strm, destroy);
	z_streamp raw;
	int ret;

	if (!puller || device_is_missing())
		return real()->inflateBack(strm, in, in_desc, out, out_desc);
	raw = &puller->raw;
	inflateReset(raw);
	raw->next_in = strm->next_in;
	raw->avail_in = strm->next_in ? strm->avail_in : 0;
	raw->next_out = puller->window;
	raw->avail_out = WINDOW_SIZE;

	while (goes_on(ret = inflate(raw, Z_NO_FLUSH))) {
		ret = Z_BUF_ERROR;
		if (!raw->avail_out) {
			if (!push(puller, out, out_desc))
				break;
			continue;
		}
		raw->avail_in = in(in_desc, &raw->next_in);
		if (!raw->avail_in) {
			raw->next_in = NULL;
			break;
		}
	}
	if (!push(puller, out, out_desc) && ret == Z_STREAM_END)
		ret = Z_BUF_ERROR;
	strm->next_in = raw->next_in;
	strm->avail_in = raw->avail_in;
	strm->msg = raw->msg;
	return ret;
}

int inflateBackEnd(z_streamp strm)
{
	if (record_find(strm, destroy))
		record_drop(strm);
	return real()->inflateBackEnd(strm);
}
