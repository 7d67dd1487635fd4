// SPDX-License-Identifier: GPL-2.0-or-later OR MIT
/* Deflates in a process. */
#define ZLIB_CONST
#include <zlib.h>

#include "codecs.h"
#include "zlib-version.h"

struct deflater {
	struct wde_stream stream;
	z_stream z;
};

struct wde_stream *wde_deflate_alloc(void)
{
	struct deflater *codec = calloc(1, sizeof(*codec));

	if (!codec)
		return NULL;
	if (deflateInit2_(&codec->z, Z_DEFAULT_COMPRESSION, Z_DEFLATED, -MAX_WBITS, 8,
			  Z_DEFAULT_STRATEGY, WDE_ZLIB_VERSION, sizeof(codec->z)) == Z_OK)
		return &codec->stream;
	wde_deflate_free(&codec->stream);
	return NULL;
}

void wde_deflate_free(struct wde_stream *stream)
{
	struct deflater *codec = container_of(stream, struct deflater, stream);

	deflateEnd(&codec->z);
	free(codec);
}

void wde_deflate_reset(struct wde_stream *stream, int level)
{
	z_stream *z = &container_of(stream, struct deflater, stream)->z;

	deflateReset(z);
	deflateParams(z, level, Z_DEFAULT_STRATEGY);
	/*
	 * Only the last differs from zlib's 128. That is a third faster, and costs under 1% on the
	 * corpus.
	 */
	if (level == 6)
		deflateTune(z, 8, 16, 128, 56);
}

enum wde_codec_result wde_deflate_run(struct wde_stream *stream, struct wde_codec_io *io)
{
	static const int flush[] = {
		[WDE_FLUSH_NONE] = Z_NO_FLUSH,
		[WDE_FLUSH_SYNC] = Z_SYNC_FLUSH,
		[WDE_FLUSH_FINISH] = Z_FINISH,
	};
	z_stream *z = &container_of(stream, struct deflater, stream)->z;
	int ret;

	z->next_in = io->in;
	z->avail_in = io->in_len;
	z->next_out = io->out;
	z->avail_out = io->out_len;
	ret = deflate(z, flush[io->flush]);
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
