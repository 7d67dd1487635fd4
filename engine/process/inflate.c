// SPDX-License-Identifier: GPL-2.0-or-later OR MIT
/*
 * Inflates with ISA-L, and accepts exactly the streams that zlib accepts.
 *
 * ISA-L allows an incomplete Huffman code, until the data uses a code word that is missing. So zlib
 * reads each block's header first, and ISA-L decodes only the body. If ISA-L refuses a body, zlib
 * takes over the stream, and finds the exact place of the error.
 *
 * The process can rewrite its input at any time, so ISA-L only sees copies.
 */
#include <isa-l/igzip_lib.h>

#include "codecs.h"
#include "zlib-version.h"

#define WINDOW		ISAL_DEF_HIST_SIZE
/* ISA-L stops when its buffer has this much output. */
#define FULL		(2 * WINDOW)
#define INPUT_SIZE	4096

#define BFINAL			1UL
/* Of a block that has no code of its own, in the bytes of inflater.header */
#define LONGEST_PLAIN_HEADER	6

/* In zlib's data_type */
#define UNUSED_BITS	0x3f
#define IN_LAST_BLOCK	0x40
#define AFTER_HEADER	0x100

/* In the units of WDE_SLICE */
#define COST_HEADER	16384
#define COST_BYTE	3

struct inflater {
	struct wde_stream stream;
	enum { IN_HEADER, IN_BODY, ENDED, ONLY_ZLIB } phase;
	/* In a body, this waits at the end of the block's header. */
	z_stream z;
	bool last_block;
	bool packed;

	/* The header so far. Its first byte begins with @header_skip bits of the block before. */
	u8 header[ISAL_DEF_MAX_HDR_SIZE];
	unsigned int header_len, header_skip;

	u8 input[INPUT_SIZE];
	/* Its tmp_out_buffer has the window, and from @delivered on, output that had no room. */
	struct inflate_state isal;
	size_t delivered;
};

struct wde_stream *wde_inflate_alloc(void)
{
	struct inflater *codec = calloc(1, sizeof(*codec));

	if (!codec)
		return NULL;
	isal_inflate_init(&codec->isal);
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

/* The block begins with the bits that ISA-L has left of its last byte. */
static void wde_inflate_begin_block(struct inflater *codec)
{
	int bits = codec->isal.read_in_length;

	WARN_ON_ONCE(bits >= 8);
	inflateReset(&codec->z);
	inflatePrime(&codec->z, bits, (int)codec->isal.read_in);
	codec->header_skip = 8 - bits;
	codec->header[0] = codec->isal.read_in << codec->header_skip;
	codec->header_len = 1;
	codec->phase = IN_HEADER;
}

void wde_inflate_reset(struct wde_stream *stream)
{
	struct inflater *codec = container_of(stream, struct inflater, stream);

	isal_inflate_reset(&codec->isal);
	codec->delivered = 0;
	wde_inflate_begin_block(codec);
	/* ISA-L reads far ahead of the output, which would blur the place of a block. */
	if (stream->keep_blocks)
		codec->phase = ONLY_ZLIB;
}

/* Adds output to ISA-L's own buffer. Returns false if ISA-L refuses the input. */
static bool wde_inflate_call_isal(struct inflate_state *isal, u8 *in, size_t len)
{
	int ret;

	isal->next_in = in;
	isal->avail_in = len;
	isal->next_out = isal->tmp_out_buffer;
	isal->avail_out = 0;
	/* While output seems to wait, ISA-L neither moves its window nor ends the stream. */
	isal->tmp_out_processed = -1;
	ret = isal_inflate(isal);
	wde_after_isal();
	return ret == ISAL_DECOMP_OK;
}

/* Lets zlib go on from the middle of a body, where ISA-L had @count @bits to decode. */
static void wde_inflate_hand_over(struct inflater *codec, u64 bits, int count)
{
	struct inflate_state *isal = &codec->isal;
	u8 bytes[sizeof(bits)];
	struct wde_codec_io io = {
		.in = bytes, .in_len = count / 8,
		.out = isal->tmp_out_buffer, .out_len = sizeof(isal->tmp_out_buffer),
		.produced = codec->delivered,
	};

	for (size_t i = 0; i < io.in_len; i++)
		bytes[i] = bits >> (count % 8 + 8 * i);
	inflateSetDictionary(&codec->z, isal->tmp_out_buffer, codec->delivered);
	inflatePrime(&codec->z, -1, 0);
	inflatePrime(&codec->z, count % 8, (u8)bits);
	/* zlib remembers an error for its next call. */
	wde_codec_call_zlib(inflate, &codec->z, &io, Z_NO_FLUSH);
	isal->tmp_out_valid = (int)io.produced;
	codec->phase = ONLY_ZLIB;
}

/* Moves the header up by the @spare bits of its last byte, so that ISA-L sees none of the body. */
static void wde_inflate_align_header(struct inflater *codec, int spare)
{
	u8 *header = codec->header;

	codec->isal.read_in = header[codec->header_len - 1] >> (8 - spare);
	codec->isal.read_in_length = spare;
	for (unsigned int i = codec->header_len; i--;)
		header[i] = header[i] << spare | (i ? header[i - 1] >> (8 - spare) : 0);
	codec->header_skip += spare;
}

/*
 * Has ISA-L build its tables from the aligned header. It packs several symbols into an entry
 * unless the block is marked as the last. That decodes faster, but takes longer to build.
 */
static void wde_inflate_load_header(struct inflater *codec, bool pack)
{
	u8 *first = codec->header + codec->header_skip / 8;
	u8 *end = codec->header + codec->header_len;
	struct inflate_state *isal = &codec->isal;
	int count = isal->read_in_length;
	u64 bits = isal->read_in;

	isal->read_in = *first >> codec->header_skip % 8;
	isal->read_in_length = 8 - (int)codec->header_skip % 8;
	isal->block_state = ISAL_BLOCK_NEW_HDR;
	codec->packed = pack && codec->header_len > LONGEST_PLAIN_HEADER;
	isal->read_in = codec->packed ? isal->read_in & ~BFINAL : isal->read_in | BFINAL;
	if (!wde_inflate_call_isal(isal, first + 1, end - first - 1) ||
	    isal->block_state == ISAL_BLOCK_NEW_HDR || isal->block_state == ISAL_BLOCK_HDR)
		wde_inflate_hand_over(codec, bits, count);
	/* This stops ISA-L before the next header. */
	isal->bfinal = 1;
	isal->read_in = bits;
	isal->read_in_length = count;
}

/* Returns false if the header is bad. */
static bool wde_inflate_header(struct inflater *codec, struct wde_codec_io *io)
{
	u8 none, *copy = codec->header + codec->header_len;
	struct wde_codec_io check = { .in = copy, .out = &none };
	bool is_long;
	int ret;

	check.in_len = wde_codec_copy_input(io, copy, sizeof(codec->header) - codec->header_len);
	ret = wde_codec_call_zlib(inflate, &codec->z, &check, Z_TREES);
	codec->header_len += check.consumed;
	io->consumed += check.consumed;
	if (ret != Z_OK || !(check.data_type & AFTER_HEADER))
		return ret == Z_OK;
	io->cost += COST_HEADER;
	codec->last_block = check.data_type & IN_LAST_BLOCK;
	codec->phase = IN_BODY;
	wde_inflate_align_header(codec, check.data_type & UNUSED_BITS);
	is_long = io->flush == WDE_FLUSH_NONE || io->in_len - io->consumed >= INPUT_SIZE;
	wde_inflate_load_header(codec, is_long);
	return true;
}

static void wde_inflate_slide_window(struct inflater *codec)
{
	u8 *buffer = codec->isal.tmp_out_buffer;

	if (codec->delivered < FULL - INPUT_SIZE)
		return;
	memmove(buffer, buffer + codec->delivered - WINDOW, WINDOW);
	codec->isal.tmp_out_valid = WINDOW;
	codec->delivered = WINDOW;
}

/* If a job's input ends within a packed entry, ISA-L holds back the literals at its start. */
static bool wde_inflate_unpack(struct inflater *codec, struct wde_codec_io *io)
{
	if (io->flush == WDE_FLUSH_NONE || !codec->packed || !codec->isal.read_in_length)
		return false;
	wde_inflate_load_header(codec, false);
	io->cost += COST_HEADER;
	return true;
}

/* Returns false if ISA-L has used all the input, and needs more. */
static bool wde_inflate_body(struct inflater *codec, struct wde_codec_io *io)
{
	size_t len = wde_codec_copy_input(io, codec->input, INPUT_SIZE), unused;
	struct inflate_state *isal = &codec->isal;
	int count = isal->read_in_length;
	u64 bits = isal->read_in;

	if (!wde_inflate_call_isal(isal, codec->input, len)) {
		wde_inflate_hand_over(codec, bits, count);
		return true;
	}
	len -= isal->avail_in;
	io->cost += COST_BYTE * (len + isal->tmp_out_valid - codec->delivered);
	io->consumed += len;
	if (isal->block_state != ISAL_BLOCK_INPUT_DONE && isal->tmp_out_valid < FULL)
		return io->consumed < io->in_len || wde_inflate_unpack(codec, io);

	/* The bytes that ISA-L has read ahead may lie beyond the end of the stream. */
	unused = min_t(size_t, isal->read_in_length / 8, len);
	io->consumed -= unused;
	isal->read_in_length -= 8 * (int)unused;
	isal->read_in &= (1ULL << isal->read_in_length) - 1;
	if (isal->block_state != ISAL_BLOCK_INPUT_DONE)
		return true;
	if (codec->last_block)
		codec->phase = ENDED;
	else
		wde_inflate_begin_block(codec);
	return true;
}

static enum wde_codec_result wde_inflate_with_zlib(struct inflater *codec, struct wde_codec_io *io)
{
	int ret = wde_codec_call_zlib(inflate, &codec->z, io,
				      io->flush == WDE_FLUSH_BLOCK ? Z_BLOCK : Z_NO_FLUSH);

	io->cost = 0;
	return ret == Z_STREAM_END ? WDE_CODEC_END : ret ? WDE_CODEC_ERROR : WDE_CODEC_MORE;
}

enum wde_codec_result wde_inflate_run(struct wde_stream *stream, struct wde_codec_io *io)
{
	struct inflater *codec = container_of(stream, struct inflater, stream);
	const struct inflate_state *isal = &codec->isal;
	bool more = true;

	io->cost = 1;
	while (wde_codec_deliver(io, isal->tmp_out_buffer, &codec->delivered,
				 isal->tmp_out_valid)) {
		if (codec->phase == ONLY_ZLIB)
			return wde_inflate_with_zlib(codec, io);
		if (codec->phase == ENDED)
			return WDE_CODEC_END;
		if (!more || wde_codec_should_yield(io))
			break;
		wde_inflate_slide_window(codec);
		if (codec->phase == IN_BODY)
			more = wde_inflate_body(codec, io);
		else if (wde_inflate_header(codec, io))
			more = codec->phase == IN_BODY;
		else
			return WDE_CODEC_ERROR;
	}
	return WDE_CODEC_MORE;
}
