// SPDX-License-Identifier: GPL-2.0-or-later OR MIT
/* Supplies the algorithms of QEMU and libwda, from ISA-L, Nettle and zlib. */
#include <isa-l/crc.h>
#include <nettle/sha2.h>

#include "codecs.h"

u32 wde_backend_crc32(u32 crc, const u8 *data, size_t len)
{
	crc = crc32_gzip_refl(crc, data, len);
	wde_after_isal();
	return crc;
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
	struct wde_stream *stream = op == WDA_OP_DEFLATE ? wde_deflate_alloc() :
							   wde_inflate_alloc();

	if (stream)
		stream->op = op;
	return stream;
}

void wde_backend_stream_free(struct wde_stream *stream)
{
	if (stream->op == WDA_OP_DEFLATE)
		wde_deflate_free(stream);
	else
		wde_inflate_free(stream);
}

void wde_backend_codec_reset(struct wde_stream *stream, int level)
{
	if (stream->op == WDA_OP_DEFLATE)
		wde_deflate_reset(stream, level);
	else
		wde_inflate_reset(stream);
}

enum wde_codec_result wde_backend_codec_run(struct wde_stream *stream, struct wde_codec_io *io)
{
	return stream->op == WDA_OP_DEFLATE ? wde_deflate_run(stream, io) :
					      wde_inflate_run(stream, io);
}
