// SPDX-License-Identifier: MIT
/* Deflate and inflate on the CPU, by the stream rules of Documentation/devices/wda.md. */
#define ZLIB_CONST
#include <stdlib.h>
#include <zlib.h>

#include "queue.h"

#define DEFAULT_LEVEL	6
#define MEM_LEVEL	8

/* In zlib's data_type */
#define UNUSED_BITS	0x3f
#define IN_LAST_BLOCK	0x40
#define BETWEEN_BLOCKS	0x80

struct host_codec {
	z_stream z;
	bool deflates;
	bool open;		/* it has begun, and not ended or failed */
	bool running;		/* and so, in a child of fork(), cut off in mid-job */
	bool fell_short;
	bool at_end;
	bool sums;
	bool tracks_blocks;
	uint32_t crc;
	uint32_t block_bits, block_bytes;	/* since the block began */
	/* What came out when the job had no room: the only way to learn that there is more. */
	unsigned int extras;
	uint8_t extra;
};

int wda_host_codec_alloc(struct wda_stream *stream)
{
	struct host_codec *codec = stream->codec;
	int ret = Z_MEM_ERROR;

	if (codec)
		return 0;
	codec = calloc(1, sizeof(*codec));
	if (codec && stream->op == WDA_OP_DEFLATE)
		ret = deflateInit2(&codec->z, DEFAULT_LEVEL, Z_DEFLATED, -MAX_WBITS, MEM_LEVEL,
				   Z_DEFAULT_STRATEGY);
	else if (codec)
		ret = inflateInit2(&codec->z, -MAX_WBITS);
	if (ret != Z_OK) {
		free(codec);
		return wda_fail(ENOMEM, "out of memory");
	}
	codec->deflates = stream->op == WDA_OP_DEFLATE;
	stream->codec = codec;
	return 0;
}

/* Then only WDA_F_FIRST goes on. */
void wda_host_codec_end(struct wda_stream *stream)
{
	if (stream->codec)
		stream->codec->open = false;
}

void wda_host_codec_free(struct wda_stream *stream)
{
	struct host_codec *codec = stream->codec;

	if (codec)
		(codec->deflates ? deflateEnd : inflateEnd)(&codec->z);
	free(codec);
}

static void restart(struct host_codec *codec, const struct wda_descriptor *desc)
{
	codec->z.avail_in = 0;
	if (codec->deflates) {
		deflateReset(&codec->z);
		deflateParams(&codec->z, desc->level ?: DEFAULT_LEVEL, Z_DEFAULT_STRATEGY);
	} else {
		inflateReset(&codec->z);
	}
	codec->open = true;
	codec->at_end = false;
	codec->sums = desc->flags & WDA_F_CRC32;
	codec->tracks_blocks = desc->flags & WDA_F_BLOCKS;
	codec->crc = 0;
	codec->block_bits = 0;
	codec->block_bytes = 0;
	codec->extras = 0;
}

static void sum(struct host_codec *codec, const uint8_t *plain, size_t len)
{
	if (codec->sums && len)
		codec->crc = crc32_z(codec->crc, plain, len);
}

/* Points zlib at the next part of each buffer. False at a fault. */
static bool aim(struct host_codec *codec, const struct wda_descriptor *desc,
		struct wda_result *result)
{
	uint64_t in = desc->src + result->consumed, in_left = desc->src_len - result->consumed;
	uint64_t out = desc->dst + result->produced, out_left = desc->dst_len - result->produced;
	z_stream *z = &codec->z;

	z->next_in = (const Bytef *)(uintptr_t)in;
	z->avail_in = in_left && !codec->extras ? wda_host_reach(result, in, in_left, false) : 0;
	if (result->status != WDA_OK)
		return false;
	z->next_out = out_left ? (Bytef *)(uintptr_t)out : &codec->extra;
	z->avail_out = out_left ? wda_host_reach(result, out, out_left, true) : 1;
	return result->status == WDA_OK;
}

static int call_zlib(struct host_codec *codec, const struct wda_descriptor *desc, bool last_part)
{
	z_stream *z = &codec->z;

	if (codec->extras) {
		*z->next_out++ = codec->extra;
		codec->extras = 0;
		z->avail_out = 0;
		z->data_type = 0;
		return Z_OK;
	}
	if (!codec->deflates)
		return inflate(z, codec->tracks_blocks ? Z_BLOCK : Z_NO_FLUSH);
	if (last_part && desc->flags & WDA_F_LAST)
		return deflate(z, Z_FINISH);
	return deflate(z, last_part && desc->flags & WDA_F_FLUSH ? Z_SYNC_FLUSH : Z_NO_FLUSH);
}

/* Returns whether zlib stopped at the end of a block. */
static bool track_blocks(struct host_codec *codec, size_t consumed, size_t produced)
{
	int type = codec->z.data_type;

	codec->block_bits += 8 * consumed;
	codec->block_bytes += produced;
	if ((type & (BETWEEN_BLOCKS | IN_LAST_BLOCK)) == BETWEEN_BLOCKS && !codec->extras) {
		codec->block_bits = type & UNUSED_BITS;
		codec->block_bytes = 0;
	}
	return type & BETWEEN_BLOCKS;
}

/* Returns whether the job goes on. */
static bool step(struct host_codec *codec, const struct wda_descriptor *desc,
		 struct wda_result *result)
{
	z_stream *z = &codec->z;
	const uint8_t *in = z->next_in, *out = z->next_out;
	int ret = call_zlib(codec, desc, result->consumed + z->avail_in == desc->src_len);
	size_t consumed = z->next_in - in, produced = z->next_out - out;

	if (out == &codec->extra) {
		codec->extras = produced;
		produced = 0;
	}
	sum(codec, codec->deflates ? in : out, codec->deflates ? consumed : produced);
	result->consumed += consumed;
	result->produced += produced;

	if (codec->tracks_blocks && track_blocks(codec, consumed, produced) &&
	    (ret == Z_OK || ret == Z_BUF_ERROR))
		return true;
	if (ret == Z_STREAM_END) {
		codec->at_end = true;
		return true;
	}
	if (ret != Z_OK && (ret != Z_BUF_ERROR || z->avail_in)) {
		codec->open = false;
		result->status = codec->deflates ? WDA_BAD_STREAM : WDA_CORRUPT;
		return false;
	}
	if (result->consumed < desc->src_len || !z->avail_out)
		return true;
	if (desc->flags & WDA_F_LAST)
		result->status = WDA_TRUNCATED;
	return false;
}

/* @result says whether the descriptor has been refused. */
void wda_host_codec_run(struct host_codec *codec, const struct wda_descriptor *desc,
			struct wda_result *result)
{
	if (result->status != WDA_OK) {
		codec->fell_short = true;
		return;
	}
	if (desc->flags & WDA_F_FIRST) {
		restart(codec, desc);
	} else if (!codec->open || codec->running ||
		   (codec->fell_short && !(desc->flags & WDA_F_CONTINUE))) {
		result->status = WDA_BAD_STREAM;
		return;
	}

	codec->running = true;
	do {
		if (codec->extras && result->produced == desc->dst_len) {
			result->status = WDA_OUTPUT_FULL;
		} else if (codec->at_end && !codec->extras) {
			codec->open = false;
			if (codec->deflates && result->consumed < desc->src_len)
				result->status = WDA_BAD_STREAM;
			else
				result->flags |= WDA_C_END;
		}
	} while (codec->open && result->status == WDA_OK && aim(codec, desc, result) &&
		 step(codec, desc, result));

	codec->running = false;
	codec->fell_short = result->status != WDA_OK;
	result->value = codec->crc;
	if (codec->tracks_blocks)
		result->value = (uint64_t)codec->block_bytes << 32 | codec->block_bits;
}
