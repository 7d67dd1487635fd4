// SPDX-License-Identifier: GPL-2.0-or-later OR MIT
/* Inflates in a process. */
#define ZLIB_CONST
#include <zlib.h>

#include "codecs.h"
#include "zlib-version.h"

struct inflater {
	struct wde_stream stream;
	z_stream z;
};

struct wde_stream *wde_inflate_alloc(void)
{
	struct inflater *codec = calloc(1, sizeof(*codec));

	if (!codec)
		return NULL;
	/* The dictionary makes zlib allocate its window now, and not in a job. */
	if (inflateInit2_(&codec->z, -MAX_WBITS, WDE_ZLIB_VERSION, sizeof(codec->z)) == Z_OK &&
	    inflateSetDictionary(&codec->z, (const Bytef *)"", 1) == Z_OK)
		return &codec->stream;
	wde_inflate_free(&codec->stream);
	return NULL;
}

void wde_inflate_free(struct wde_stream *stream)
{
	struct inflater *codec = container_of(stream, struct inflater, stream);

	inflateEnd(&codec->z);
	free(codec);
}

void wde_inflate_reset(struct wde_stream *stream)
{
	z_stream *z = &container_of(stream, struct inflater, stream)->z;

	inflateReset(z);
}

enum wde_codec_result wde_inflate_run(struct wde_stream *stream, struct wde_codec_io *io)
{
	z_stream *z = &container_of(stream, struct inflater, stream)->z;
	int ret;

	z->next_in = io->in;
	z->avail_in = io->in_len;
	z->next_out = io->out;
	z->avail_out = io->out_len;
	ret = inflate(z, io->flush == WDE_FLUSH_BLOCK ? Z_BLOCK : Z_NO_FLUSH);
	io->data_type = z->data_type;
	io->consumed = io->in_len - z->avail_in;
	io->produced = io->out_len - z->avail_out;

	/* These pointers are valid only until the slice ends. */
	z->next_in = NULL;
	z->avail_in = 0;
	z->next_out = NULL;
	z->avail_out = 0;

	if (ret == Z_STREAM_END)
		return WDE_CODEC_END;
	return ret == Z_OK || ret == Z_BUF_ERROR ? WDE_CODEC_MORE : WDE_CODEC_ERROR;
}
