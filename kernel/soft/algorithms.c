// SPDX-License-Identifier: GPL-2.0-only
/* Gives the engine CRC-32, SHA-256 and deflate from the kernel's own libraries. */
#include <crypto/sha2.h>
#include <linux/crc32.h>
#include <linux/slab.h>
#include <linux/zlib.h>

#include "soft.h"

#define RAW_WINDOW	(-MAX_WBITS)

struct soft_stream {
	struct wde_stream stream;
	z_stream z;
	u64 workspace[];
};

static struct soft_stream *to_soft_stream(struct wde_stream *stream)
{
	return container_of(stream, struct soft_stream, stream);
}

u32 wde_backend_crc32(u32 crc, const u8 *data, size_t len)
{
	return ~crc32_le(~crc, data, len);
}

void wde_backend_sha256_blocks(u32 hash[8], const u8 *data, size_t blocks)
{
	struct sha256_ctx context;

	sha256_init(&context);
	memcpy(wd_sha256_words(&context), hash, SHA256_DIGEST_SIZE);
	sha256_update(&context, data, blocks * SHA256_BLOCK_SIZE);
	memcpy(hash, wd_sha256_words(&context), SHA256_DIGEST_SIZE);
}

/* Called from the owner's ioctl, so the owner is charged. */
struct wde_stream *wde_backend_stream_alloc(u32 op)
{
	size_t size = op == WDA_OP_DEFLATE ? zlib_deflate_workspacesize(MAX_WBITS, DEF_MEM_LEVEL) :
					     zlib_inflate_workspacesize();
	struct soft_stream *soft = kvzalloc(sizeof(*soft) + size, GFP_KERNEL_ACCOUNT);

	if (!soft)
		return NULL;
	soft->z.workspace = soft->workspace;
	return &soft->stream;
}

void wde_backend_stream_free(struct wde_stream *stream)
{
	kvfree(to_soft_stream(stream));
}

/* These only lay out the workspace, and cannot fail with valid parameters. */
void wde_backend_codec_reset(struct wde_stream *stream, int level)
{
	z_stream *z = &to_soft_stream(stream)->z;

	if (stream->op == WDA_OP_DEFLATE)
		zlib_deflateInit2(z, level, Z_DEFLATED, RAW_WINDOW, DEF_MEM_LEVEL,
				  Z_DEFAULT_STRATEGY);
	else
		zlib_inflateInit2(z, RAW_WINDOW);
}

enum wde_codec_result wde_backend_codec_run(struct wde_stream *stream, struct wde_codec_io *io)
{
	z_stream *z = &to_soft_stream(stream)->z;
	int ret;

	z->next_in = io->in;
	z->avail_in = io->in_len;
	z->next_out = io->out;
	z->avail_out = io->out_len;
	if (stream->op == WDA_OP_INFLATE)
		ret = zlib_inflate(z, io->flush == WDE_FLUSH_BLOCK ? Z_BLOCK : Z_NO_FLUSH);
	else if (io->flush == WDE_FLUSH_FINISH)
		ret = zlib_deflate(z, Z_FINISH);
	else
		ret = zlib_deflate(z, io->flush == WDE_FLUSH_SYNC ? Z_SYNC_FLUSH : Z_NO_FLUSH);
	io->data_type = z->data_type;
	io->consumed = io->in_len - z->avail_in;
	io->produced = io->out_len - z->avail_out;

	if (ret == Z_STREAM_END)
		return WDE_CODEC_END;
	return ret == Z_OK || ret == Z_BUF_ERROR ? WDE_CODEC_MORE : WDE_CODEC_ERROR;
}
