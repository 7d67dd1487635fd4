// SPDX-License-Identifier: GPL-2.0-or-later OR MIT
/*
 * Deflates with ISA-L at level 1, and with zlib at the other levels.
 *
 * The process can rewrite its input at any time. zlib searches its own copy, but ISA-L would search
 * the input in place, so it gets a copy too.
 */
#include <isa-l/igzip_lib.h>
#include <limits.h>

#include "codecs.h"
#include "zlib-version.h"

/* ISA-L's output at this level is about as small as zlib's at level 1. */
#define ISAL_LEVEL	2
/* Its usual blocks are eight times as long, which costs up to 10% of the size on mixed data. */
#define BLOCK_SYMBOLS	8192
/* ISA-L moves its whole window in each call, so it gets this much at a time. */
#define BATCH		ISAL_DEF_HIST_SIZE

/*
 * Level 6 reviews the length of its hash chain at fixed points of the input, so that the output
 * does not depend on how that is divided. A short chain misses repeats of long lines, and can
 * double the output of data that shrinks to less than a DENSE-th. Other data usually loses under
 * 1%, and up to 4% if it mixes such lines with noise.
 */
#define TUNED_LEVEL	6
#define LONG_CHAIN	128
#define SHORT_CHAIN	80
#define DENSE		8
#define REVIEW_BYTES	(32 * 1024)
/* zlib writes whole blocks, and other data fills one in less input than this. */
#define SILENT_BYTES	(8 * REVIEW_BYTES)

/* In the units of WDE_SLICE */
#define COST_CALL	4096
#define COST_BYTE	4

struct fast_deflater {
	struct isal_zstream isal;
	bool busy;		/* ISA-L has not finished with the batch */
	bool flushed;		/* no input has come since a flush */
	size_t gathered;	/* of the next batch, in @input */
	size_t delivered, made;	/* of @output */
	u8 input[BATCH];
	u8 output[BATCH];
	u8 tables[ISAL_DEF_LVL2_REQ + BLOCK_SYMBOLS * ISAL_DEF_LVL2_TOKEN_SIZE];
};

struct deflater {
	struct wde_stream stream;
	bool is_fast;
	z_stream z;
	uLong review_at;		/* in @z.total_in; ULONG_MAX at other levels */
	uLong marked_in, marked_out;	/* the totals at the last review that saw new output */
	struct fast_deflater fast;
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

static void wde_deflate_reset_isal(struct fast_deflater *fast)
{
	isal_deflate_init(&fast->isal);
	fast->isal.level = ISAL_LEVEL;
	fast->isal.level_buf = fast->tables;
	fast->isal.level_buf_size = sizeof(fast->tables);
	fast->busy = false;
	fast->flushed = false;
	fast->gathered = 0;
	fast->delivered = 0;
	fast->made = 0;
}

/* zlib's own are 8, 16, 128 and 128. The first two shorten only the search at the next byte. */
static void wde_deflate_set_chain(z_stream *z, int chain)
{
	deflateTune(z, 3, 12, 128, chain);
}

void wde_deflate_reset(struct wde_stream *stream, int level)
{
	struct deflater *codec = container_of(stream, struct deflater, stream);
	z_stream *z = &codec->z;

	codec->is_fast = level == Z_BEST_SPEED;
	if (codec->is_fast) {
		wde_deflate_reset_isal(&codec->fast);
		return;
	}
	deflateReset(z);
	deflateParams(z, level, Z_DEFAULT_STRATEGY);
	codec->review_at = level == TUNED_LEVEL ? REVIEW_BYTES : ULONG_MAX;
	codec->marked_in = 0;
	codec->marked_out = 0;
	if (level == TUNED_LEVEL)
		wde_deflate_set_chain(z, LONG_CHAIN);
}

static void wde_deflate_review(struct deflater *codec)
{
	z_stream *z = &codec->z;
	uLong in = z->total_in - codec->marked_in, out = z->total_out - codec->marked_out;

	codec->review_at += REVIEW_BYTES;
	if (out || in >= SILENT_BYTES)
		wde_deflate_set_chain(z, out * DENSE > in ? SHORT_CHAIN : LONG_CHAIN);
	if (out) {
		codec->marked_in = z->total_in;
		codec->marked_out = z->total_out;
	}
}

/* zlib has searched all that it can of its input only if it has left room in the output. */
static int wde_deflate_past_reviews(struct deflater *codec, struct wde_codec_io *io, int flush)
{
	z_stream *z = &codec->z;
	size_t in_len = io->in_len;

	while (in_len - io->consumed > codec->review_at - z->total_in) {
		int ret;

		io->in_len = io->consumed + (codec->review_at - z->total_in);
		ret = wde_codec_call_zlib(deflate, z, io, Z_NO_FLUSH);
		io->in_len = in_len;
		if (ret != Z_OK || io->produced == io->out_len)
			return ret;
		wde_deflate_review(codec);
	}
	return wde_codec_call_zlib(deflate, z, io, flush);
}

static enum wde_codec_result wde_deflate_with_zlib(struct deflater *codec, struct wde_codec_io *io)
{
	static const int flush[] = {
		[WDE_FLUSH_NONE] = Z_NO_FLUSH,
		[WDE_FLUSH_SYNC] = Z_SYNC_FLUSH,
		[WDE_FLUSH_FINISH] = Z_FINISH,
	};
	int ret = wde_deflate_past_reviews(codec, io, flush[io->flush]);

	if (ret == Z_STREAM_END)
		return WDE_CODEC_END;
	return ret == Z_OK ? WDE_CODEC_MORE : WDE_CODEC_ERROR;
}

/* Copies input, and returns whether ISA-L now has a batch to compress. */
static bool wde_deflate_gather(struct fast_deflater *fast, struct wde_codec_io *io)
{
	size_t len = wde_codec_copy_input(io, fast->input + fast->gathered, BATCH - fast->gathered);
	enum wde_flush flush;

	if (len)
		fast->flushed = false;
	fast->gathered += len;
	io->consumed += len;
	io->cost += len;
	flush = io->consumed == io->in_len ? io->flush : WDE_FLUSH_NONE;
	if (flush == WDE_FLUSH_NONE ? fast->gathered < BATCH :
				      flush == WDE_FLUSH_SYNC && fast->flushed)
		return false;

	fast->flushed = flush == WDE_FLUSH_SYNC;
	fast->isal.flush = fast->flushed ? SYNC_FLUSH : NO_FLUSH;
	fast->isal.end_of_stream = flush == WDE_FLUSH_FINISH;
	fast->isal.next_in = fast->input;
	fast->isal.avail_in = fast->gathered;
	io->cost += COST_BYTE * fast->gathered;
	fast->gathered = 0;
	return true;
}

static enum wde_codec_result wde_deflate_with_isal(struct fast_deflater *fast,
						   struct wde_codec_io *io)
{
	struct isal_zstream *isal = &fast->isal;
	int ret;

	io->cost = 1;
	if (isal->end_of_stream && (io->in_len || io->flush != WDE_FLUSH_FINISH))
		return WDE_CODEC_ERROR;
	for (;;) {
		if (!wde_codec_deliver(io, fast->output, &fast->delivered, fast->made))
			return WDE_CODEC_MORE;
		if (isal->internal_state.state == ZSTATE_END)
			return WDE_CODEC_END;
		if (wde_codec_should_yield(io) || (!fast->busy && !wde_deflate_gather(fast, io)))
			return WDE_CODEC_MORE;
		isal->next_out = fast->output;
		isal->avail_out = sizeof(fast->output);
		ret = isal_deflate(isal);
		wde_after_isal();
		if (ret != COMP_OK)
			return WDE_CODEC_ERROR;
		fast->busy = isal->avail_in || !isal->avail_out;
		fast->delivered = 0;
		fast->made = sizeof(fast->output) - isal->avail_out;
		io->cost += COST_CALL + COST_BYTE * fast->made;
	}
}

enum wde_codec_result wde_deflate_run(struct wde_stream *stream, struct wde_codec_io *io)
{
	struct deflater *codec = container_of(stream, struct deflater, stream);

	return codec->is_fast ? wde_deflate_with_isal(&codec->fast, io) :
				wde_deflate_with_zlib(codec, io);
}
