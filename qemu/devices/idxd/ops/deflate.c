// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * IAA's compression and decompression, for whole streams of raw deflate. zlib cannot take or give
 * the state that IAA keeps in memory (the AECS), so flags that would need that state are refused.
 */
#include "../model.h"

#include <zlib.h>

#include "qemu/crc32c.h"

#define WINDOW_BITS	12
#define MEMORY_LEVEL	5

/* In the flags of either operation */
#define FLUSH_OUTPUT	BIT(1)

#define COMPRESS_END	(BIT(2) | BIT(3))	/* how to end the block; 0 leaves it open */

#define DECOMPRESS_ON	BIT(0)
#define DECOMPRESS_END	(BIT(2) | BIT(3) | BIT(4))	/* where to stop, and what to check */
#define NO_OUTPUT	BIT(9)

/* The error codes of IAX_COMP_ANALYTICS_ERROR. The model has one for all damaged streams. */
#define DAMAGED_STREAM	0x01
#define NO_ROOM		0x19

#define FIELDS		IDXD_BYTES(16, 55)

/* zlib is slower than a copy, so each of its bytes takes this much of the engine's turn. */
#define BYTE_COST	16

static bool compresses(const struct idxd_job *job)
{
	return job->desc.iaa.opcode == IAX_OPCODE_COMPRESS;
}

static bool writes(const struct idxd_job *job)
{
	return compresses(job) || !(job->desc.iaa.decompr_flags & NO_OUTPUT);
}

static bool is_whole_stream(const struct idxd_job *job)
{
	uint16_t flags = job->desc.iaa.compr_flags;

	if (compresses(job))
		return (flags & ~COMPRESS_END) == FLUSH_OUTPUT && flags & COMPRESS_END;
	return (flags & ~(DECOMPRESS_END | NO_OUTPUT)) == (DECOMPRESS_ON | FLUSH_OUTPUT);
}

static uint8_t deflate_check(struct idxd_job *job)
{
	const struct iax_hw_desc *desc = &job->desc.iaa;
	int err;

	if (!is_whole_stream(job))
		return IAX_COMP_INVALID_COMP_FLAG;
	if (idxd_check_size(job) || (writes(job) && !desc->max_dst_size) ||
	    desc->max_dst_size > idxd_largest_transfer(job))
		return IAX_COMP_INVALID_SIZE;
	if (writes(job) &&
	    idxd_overlap(desc->src1_addr, desc->src1_size, desc->dst_addr, desc->max_dst_size))
		return IAX_COMP_OVERLAP_BUFFERS;
	job->stream = g_new0(z_stream, 1);
	if (compresses(job))
		err = deflateInit2(job->stream, Z_BEST_SPEED, Z_DEFLATED, -WINDOW_BITS,
				   MEMORY_LEVEL, Z_FIXED);
	else
		err = inflateInit2(job->stream, -MAX_WBITS);
	if (err)
		g_free(job->stream);
	return err ? IAX_COMP_HW_ERR1 : 0;
}

/* Adds plain bytes to the record's checksums. They begin at @offset of all the plain data. */
static void add_to_checksums(struct idxd_job *job, const uint8_t *data, size_t size, size_t offset)
{
	struct iax_completion_record *record = &job->record.iaa;

	if (job->desc.iaa.flags & IDXD_OP_FLAG_CRC_RFC3720)
		record->crc = crc32c(~record->crc, data, size);
	else
		record->crc = crc32(record->crc, data, size);
	for (size_t i = 0; i < size; i++)
		record->xor_csum ^= data[i] << (offset + i) % 2 * 8;
}

static void fail(struct idxd_job *job, bool overflow)
{
	struct iax_completion_record *record = &job->record.iaa;

	if (overflow && !compresses(job)) {
		record->status = IAX_COMP_OUTBUF_OVERFLOW;
		return;
	}
	record->status = IAX_COMP_ANALYTICS_ERROR;
	record->error_code = overflow ? NO_ROOM : DAMAGED_STREAM;
}

/* zlib reads its input more than once, and so works on copies that the guest cannot change. */
static bool deflate_step(struct idxd_job *job)
{
	const struct iax_hw_desc *desc = &job->desc.iaa;
	z_stream *stream = job->stream;
	size_t taken = stream->total_in, made = stream->total_out;
	size_t size = desc->src1_size - taken, left = size;
	size_t room = (writes(job) ? desc->max_dst_size : idxd_largest_transfer(job)) - made;
	uint8_t in[SVA_PAGE_SIZE], out[SVA_PAGE_SIZE];
	void *from = in, *to = out;
	int result;

	if (size)
		from = idxd_map(job, desc->src1_addr + taken, &size, false);
	if (from && room && writes(job))
		to = idxd_map(job, desc->dst_addr + made, &room, true);
	if (!from || !to)
		return false;
	stream->avail_in = MIN(size, sizeof(in));
	stream->next_in = memmove(in, from, stream->avail_in);
	/* With no room left, one more byte tells a stream that fits exactly from an overflow. */
	stream->avail_out = MIN(room, sizeof(out)) ?: 1;
	stream->next_out = out;
	if (compresses(job))
		result = deflate(stream, stream->avail_in == left ? Z_FINISH : Z_NO_FLUSH);
	else
		result = inflate(stream, Z_NO_FLUSH);
	if (!room && stream->total_out > made) {
		fail(job, true);
		return true;
	}

	size = stream->total_out - made;
	if (size && writes(job))
		sva_wrote(memcpy(to, out, size), size);
	if (compresses(job))
		add_to_checksums(job, in, stream->total_in - taken, taken);
	else
		add_to_checksums(job, out, size, made);
	job->engine->budget -= (size + stream->total_in - taken) * BYTE_COST;
	job->record.iaa.output_size = stream->total_out;
	if (result == Z_STREAM_END)
		job->record.iaa.status = IAX_COMP_SUCCESS;
	else if (result != Z_OK)
		fail(job, false);
	return true;
}

static void deflate_end(struct idxd_job *job)
{
	if (compresses(job))
		deflateEnd(job->stream);
	else
		inflateEnd(job->stream);
	g_free(job->stream);
}

/* It takes an AECS, as every program gives one. Its own codes are always the fixed ones. */
const struct idxd_operation idxd_compress = {
	.flags = IDXD_WRITE_FLAGS | IDXD_OP_FLAG_CRC_RFC3720 | IDXD_OP_FLAG_RD_SRC2_AECS |
		 IDXD_OP_FLAG_WR_SRC2_AECS_COMP,
	.fields = FIELDS,
	.check = deflate_check,
	.step = deflate_step,
	.end = deflate_end,
};

const struct idxd_operation idxd_decompress = {
	.flags = IDXD_WRITE_FLAGS | IDXD_OP_FLAG_CRC_RFC3720,
	.fields = FIELDS,
	.check = deflate_check,
	.step = deflate_step,
	.end = deflate_end,
};
