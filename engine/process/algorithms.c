// SPDX-License-Identifier: GPL-2.0-or-later OR MIT
/* Supplies the algorithms of QEMU and libwda, from zlib and Nettle. */
#define ZLIB_CONST
#include <nettle/sha2.h>
#include <stdlib.h>
#include <zlib.h>

#include "../backend.h"
#include "zlib-version.h"

#define RAW_WINDOW	(-MAX_WBITS)
#define MEM_LEVEL	8

struct zlib_stream {
	struct wde_stream stream;
	z_stream z;
};

u32 wde_backend_crc32(u32 crc, const u8 *data, size_t len)
{
	return crc32_z(crc, data, len);
}

void wde_backend_sha256_blocks(u32 hash[8], const u8 *data, size_t blocks)
{
	struct sha256_ctx context;

	sha256_init(&context);
	memcpy(context.state, hash, sizeof(context.state));
	sha256_update(&context, blocks * SHA256_BLOCK_SIZE, data);
	memcpy(hash, context.state, sizeof(context.state));
}

struct wde_stream *wde_backend_stream_alloc(u32 op)
{
	struct zlib_stream *host = calloc(1, sizeof(*host));
	int ret;

	if (!host)
		return NULL;
	if (op == WDA_OP_DEFLATE) {
		ret = deflateInit2_(&host->z, Z_DEFAULT_COMPRESSION, Z_DEFLATED, RAW_WINDOW,
				    MEM_LEVEL, Z_DEFAULT_STRATEGY, WDE_ZLIB_VERSION,
				    sizeof(host->z));
	} else {
		ret = inflateInit2_(&host->z, RAW_WINDOW, WDE_ZLIB_VERSION, sizeof(host->z));
		/* This makes zlib allocate its window now, and not in a job. */
		if (ret == Z_OK)
			ret = inflateSetDictionary(&host->z, (const Bytef *)"", 1);
		if (ret != Z_OK)
			inflateEnd(&host->z);
	}
	host->stream.op = op;
	if (ret == Z_OK)
		return &host->stream;
	free(host);
	return NULL;
}

void wde_backend_stream_free(struct wde_stream *stream)
{
	struct zlib_stream *host = container_of(stream, struct zlib_stream, stream);

	if (stream->op == WDA_OP_DEFLATE)
		deflateEnd(&host->z);
	else
		inflateEnd(&host->z);
	free(host);
}

void wde_backend_codec_reset(struct wde_stream *stream, int level)
{
	z_stream *z = &container_of(stream, struct zlib_stream, stream)->z;

	if (stream->op == WDA_OP_INFLATE) {
		inflateReset(z);
		return;
	}
	deflateReset(z);
	deflateParams(z, level, Z_DEFAULT_STRATEGY);
	/*
	 * Only the last differs from zlib's 128. That is a third faster, and costs under 1% on the
	 * corpus.
	 */
	if (level == 6)
		deflateTune(z, 8, 16, 128, 56);
}

enum wde_codec_result wde_backend_codec_run(struct wde_stream *stream, struct wde_codec_io *io)
{
	static const int flush[] = {
		[WDE_FLUSH_NONE] = Z_NO_FLUSH,
		[WDE_FLUSH_SYNC] = Z_SYNC_FLUSH,
		[WDE_FLUSH_FINISH] = Z_FINISH,
		[WDE_FLUSH_BLOCK] = Z_BLOCK,
	};
	z_stream *z = &container_of(stream, struct zlib_stream, stream)->z;
	int ret;

	z->next_in = io->in;
	z->avail_in = io->in_len;
	z->next_out = io->out;
	z->avail_out = io->out_len;
	if (stream->op == WDA_OP_DEFLATE)
		ret = deflate(z, flush[io->flush]);
	else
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
