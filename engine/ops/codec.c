// SPDX-License-Identifier: GPL-2.0-or-later OR MIT
/* The deflate and inflate operations, and the rules by which a stream goes from job to job. */
#include "../internal.h"

#define DEFAULT_LEVEL	6

/* In zlib's data_type */
#define UNUSED_BITS	0x3f
#define IN_LAST_BLOCK	0x40
#define BETWEEN_BLOCKS	0x80

/* The higher levels search far longer for each byte, and a slice must stay short. */
static u16 wde_codec_step_size(int level)
{
	return level <= 6 ? WDE_STEP_BYTES : level == 7 ? 2048 : level == 8 ? 512 : 128;
}

/*
 * A job that did not run to its end leaves its stream short. After a cancel the
 * program may never learn how far the job got, so the stream cannot go on at all.
 */
void wde_codec_skip_job(struct wde_stream *stream, enum wda_status status)
{
	if (status == WDA_CANCELLED)
		stream->state = WDE_STREAM_UNUSED;
	else if (stream->state == WDE_STREAM_OPEN)
		stream->state = WDE_STREAM_SHORT;
}

/*
 * Jobs queued behind one that fell short would leave a hole in the stream, so
 * the stream only goes on with a job that says it knows.
 */
static bool wde_codec_may_follow(const struct wde_stream *stream, u16 flags)
{
	return stream->state == WDE_STREAM_OPEN ||
	       (stream->state == WDE_STREAM_SHORT && flags & WDA_F_CONTINUE);
}

static u64 wde_codec_value(const struct wde_stream *stream)
{
	if (stream->keep_blocks)
		return (u64)stream->block_bytes << 32 | stream->block_bits;
	return stream->crc;
}

static bool wde_codec_begin(struct wde_executor *executor, struct wde_job *job)
{
	const struct wda_descriptor *desc = &job->desc;
	struct wde_stream *stream = job->stream;

	if (!stream || stream->op != desc->op)
		return false;

	if (desc->flags & WDA_F_FIRST) {
		*stream = (struct wde_stream){
			.op = desc->op,
			.keep_crc = desc->flags & WDA_F_CRC32,
			.keep_blocks = desc->flags & WDA_F_BLOCKS,
			.step = wde_codec_step_size(desc->level),
		};
		wde_backend_codec_reset(stream, desc->level ?: DEFAULT_LEVEL);
		executor->budget -= WDE_SLICE / 2;
	} else if (!wde_codec_may_follow(stream, desc->flags)) {
		return false;
	}
	/* Until the job ends well. */
	stream->state = WDE_STREAM_SHORT;
	job->done.result = wde_codec_value(stream);
	return true;
}

static void wde_codec_add_to_crc(struct wde_job *job, const u8 *plain, size_t len)
{
	struct wde_stream *stream = job->stream;

	if (!stream->keep_crc || !len)
		return;
	stream->crc = wde_backend_crc32(stream->crc, plain, len);
	job->done.result = stream->crc;
}

static void wde_codec_add_output(struct wde_job *job, u8 *out, size_t len)
{
	if (!len)
		return;
	wde_backend_wrote(out, len);
	job->done.produced += len;
	if (job->desc.op == WDA_OP_INFLATE)
		wde_codec_add_to_crc(job, out, len);
	job->stream->block_bytes += len;
	job->done.result = wde_codec_value(job->stream);
}

/*
 * Returns whether the codec stopped at the end of a block. One that has its last byte
 * in the spill does not count, since the program cannot go on from there.
 */
static bool wde_codec_track_blocks(struct wde_job *job, const struct wde_codec_io *io)
{
	struct wde_stream *stream = job->stream;
	bool stopped = io->data_type & BETWEEN_BLOCKS;

	stream->block_bits += 8 * io->consumed;
	if (stopped && !(io->data_type & IN_LAST_BLOCK) && !stream->has_spill) {
		stream->block_bits = io->data_type & UNUSED_BITS;
		stream->block_bytes = 0;
	}
	job->done.result = wde_codec_value(stream);
	return stopped;
}

/*
 * A codec with no room cannot say whether it has more to give. So a job that
 * has filled its buffer goes on into one spare byte, and is only short of
 * space if that gets used.
 */
static bool wde_codec_find_output(struct wde_executor *executor, struct wde_job *job,
				  struct wde_codec_io *io)
{
	u64 address = job->desc.dst + job->done.produced;
	u64 left = job->desc.dst_len - job->done.produced;

	io->out = left ? wde_job_access(executor, job, address, &left, true) : &job->stream->spill;
	io->out_len = wde_step_size(executor, left, wde_page_part(address, WDE_STEP_BYTES)) ?: 1;
	return io->out;
}

static bool wde_codec_find_input(struct wde_executor *executor, struct wde_job *job,
				 struct wde_codec_io *io)
{
	u64 address = job->desc.src + job->done.consumed;
	u64 left = job->desc.src_len - job->done.consumed, len = left;

	if (left)
		io->in = wde_job_access(executor, job, address, &len, false);
	io->in_len = wde_step_size(executor, len, wde_page_part(address, job->stream->step));
	if (job->stream->keep_blocks)
		io->flush = WDE_FLUSH_BLOCK;
	else if (io->in_len == left && job->desc.flags & WDA_F_LAST)
		io->flush = WDE_FLUSH_FINISH;
	else if (io->in_len == left &&
		 (job->desc.flags & WDA_F_FLUSH || job->desc.op == WDA_OP_INFLATE))
		io->flush = WDE_FLUSH_SYNC;
	return io->in || !left;
}

static enum wde_step wde_codec_deliver_spill(struct wde_executor *executor, struct wde_job *job)
{
	struct wde_codec_io io;

	if (job->done.produced == job->desc.dst_len)
		return wde_job_end(job, WDA_OUTPUT_FULL);
	if (!wde_codec_find_output(executor, job, &io))
		return WDE_STEP_MISS;
	*io.out = job->stream->spill;
	job->stream->has_spill = false;
	wde_codec_add_output(job, io.out, 1);
	return WDE_STEP_MORE;
}

static size_t wde_codec_cost(const struct wde_stream *stream, const struct wde_codec_io *io)
{
	if (io->cost)
		return io->cost + io->produced;
	if (stream->op == WDA_OP_DEFLATE)
		return io->consumed * (WDE_SLICE / stream->step) + io->produced;
	return (io->consumed + io->produced) * WDE_COST_INFLATE;
}

static enum wde_step wde_codec_run(struct wde_executor *executor, struct wde_job *job)
{
	struct wde_stream *stream = job->stream;
	bool deflate = stream->op == WDA_OP_DEFLATE;
	struct wde_codec_io io = { .budget = executor->budget };
	enum wde_codec_result result;

	if (!wde_codec_find_input(executor, job, &io) || !wde_codec_find_output(executor, job, &io))
		return WDE_STEP_MISS;
	result = wde_backend_codec_run(stream, &io);
	executor->budget -= (int)wde_codec_cost(stream, &io);
	job->done.consumed += io.consumed;
	if (deflate)
		wde_codec_add_to_crc(job, io.in, io.consumed);
	if (io.out == &stream->spill)
		stream->has_spill = io.produced;
	else
		wde_codec_add_output(job, io.out, io.produced);

	if (stream->keep_blocks && wde_codec_track_blocks(job, &io) && result == WDE_CODEC_MORE)
		return WDE_STEP_MORE;
	if (result == WDE_CODEC_END) {
		stream->ended = true;
		return WDE_STEP_MORE;
	}
	/* Deflate stalls when it is given more input after the last. */
	if (result == WDE_CODEC_ERROR || (io.in_len && !io.consumed && !io.produced)) {
		stream->state = WDE_STREAM_UNUSED;
		return wde_job_end(job, deflate ? WDA_BAD_STREAM : WDA_CORRUPT);
	}
	if (job->done.consumed < job->desc.src_len || io.produced == io.out_len)
		return WDE_STEP_MORE;
	if (job->desc.flags & WDA_F_LAST)
		return wde_job_end(job, WDA_TRUNCATED);
	stream->state = WDE_STREAM_OPEN;
	return WDE_STEP_DONE;
}

enum wde_step wde_codec_step(struct wde_executor *executor, struct wde_job *job)
{
	if (!job->begun) {
		job->begun = true;
		return wde_codec_begin(executor, job) ? WDE_STEP_MORE :
							wde_job_end(job, WDA_BAD_STREAM);
	}
	if (job->stream->has_spill)
		return wde_codec_deliver_spill(executor, job);
	if (!job->stream->ended)
		return wde_codec_run(executor, job);

	job->stream->state = WDE_STREAM_UNUSED;
	if (job->desc.op == WDA_OP_DEFLATE && job->done.consumed < job->desc.src_len)
		return wde_job_end(job, WDA_BAD_STREAM);
	job->done.flags = WDA_C_END;
	return WDE_STEP_DONE;
}
