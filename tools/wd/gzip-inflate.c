// SPDX-License-Identifier: MIT
/*
 * Inflates one raw stream. Each part depends on the one before, so only one job runs at a time.
 * Meanwhile the last job's output is written, more input is read, and the next job waits in the
 * queue. If a job fills its buffer or ends the stream, the device refuses the job behind it.
 */
#include <sys/mman.h>
#include <sys/param.h>

#include "gzip.h"

#define IN_QUEUE	2
#define SLOTS		(IN_QUEUE + 1)
#define HUGE_PAGE	(2UL << 20)
/* A job gets as much input as is likely to make this much output. */
#define AIM		(BUFFER_SIZE * 3 / 4)
#define LEAST_INPUT	256

struct pipeline {
	const struct codec *codec;
	struct input *input;
	struct output *output;
	struct totals *totals;
	struct wda_job jobs[SLOTS];
	struct wda_job *unwritten;
	uint64_t started, finished;	/* counts of jobs */
	unsigned int flags;		/* for the next job */
	size_t piece;			/* of the input, for the next job */
	size_t offered;			/* of the input, to the jobs in the queue */
};

static uint8_t *buffers;

/* A device translates huge pages faster, but getting one can take longer than a small file. */
static bool allocate_buffers(const struct input *input)
{
	size_t size = roundup(SLOTS * BUFFER_SIZE, HUGE_PAGE);

	buffers = aligned_alloc(HUGE_PAGE, size);
	if (buffers && input->stat.st_size > (off_t)BUFFER_SIZE)
		madvise(buffers, size, MADV_HUGEPAGE);
	return buffers;
}

static bool report_error(const struct pipeline *pipeline, int err)
{
	report(FAILURE, "%s: %s", pipeline->input->name,
	       err == -ENODATA ? "unexpected end of file" : wda_last_error());
	return false;
}

static bool write_output(struct pipeline *pipeline)
{
	struct wda_queue *crc_queue = pipeline->codec->crc_queue;
	const struct wda_job *job = pipeline->unwritten;
	uint32_t *crc = &pipeline->totals->crc;
	int err = 0;

	pipeline->unwritten = NULL;
	if (!job)
		return true;
	if (crc_queue)
		err = wda_crc32(crc_queue, crc, job->dst, job->result.produced);
	else
		*crc = job->result.value;
	return err ? report_error(pipeline, err) :
		     output_write(pipeline->output, job->dst, job->result.produced);
}

/* Output does not wait for a slow pipe. Nor does the output that the device still holds. */
static bool get_input(struct pipeline *pipeline)
{
	if (pipeline->flags & WDA_F_CONTINUE)
		return true;
	if (!input_is_ready(pipeline->input, 0) && !write_output(pipeline))
		return false;
	return input_fill(pipeline->input);
}

static bool start_job(struct pipeline *pipeline)
{
	size_t slot = pipeline->started % SLOTS, left = pipeline->input->len - pipeline->offered;
	unsigned int last = pipeline->input->at_end && pipeline->piece >= left ? WDA_F_LAST : 0;
	struct wda_job *job = &pipeline->jobs[slot];
	int err;

	wda_prep_inflate(job, pipeline->codec->stream, pipeline->flags | last,
			 buffers + slot * BUFFER_SIZE, BUFFER_SIZE,
			 pipeline->input->data + pipeline->offered, MIN(pipeline->piece, left));
	err = wda_submit(pipeline->codec->queue, job, 1);
	if (err < 0)
		return report_error(pipeline, err);
	pipeline->started++;
	pipeline->offered += job->src_len;
	pipeline->flags = 0;
	return true;
}

static bool fill_queue(struct pipeline *pipeline)
{
	if (pipeline->started == pipeline->finished &&
	    !(get_input(pipeline) && start_job(pipeline)))
		return false;
	while (pipeline->started - pipeline->finished < IN_QUEUE &&
	       pipeline->offered < pipeline->input->len)
		if (!start_job(pipeline))
			return false;
	return true;
}

static void take_back_jobs(struct pipeline *pipeline)
{
	while (pipeline->started > pipeline->finished)
		wda_wait(pipeline->codec->queue, &pipeline->jobs[--pipeline->started % SLOTS], -1);
	pipeline->offered = 0;
}

/* Returns the job's outcome. */
static int finish_job(struct pipeline *pipeline, struct wda_job *job)
{
	int err = wda_wait(pipeline->codec->queue, job, -1);

	pipeline->finished++;
	pipeline->unwritten = job;
	pipeline->offered -= job->src_len;
	pipeline->piece = AIM * job->result.consumed / (job->result.produced + 1) + LEAST_INPUT;
	pipeline->totals->size += job->result.produced;
	pipeline->totals->deflated_size += job->result.consumed;
	input_skip(pipeline->input, job->result.consumed);
	return err;
}

static bool run_pipeline(struct pipeline *pipeline)
{
	while (fill_queue(pipeline) && write_output(pipeline)) {
		struct wda_job *job = &pipeline->jobs[pipeline->finished % SLOTS];
		int err;

		input_read_ahead(pipeline->input);
		err = finish_job(pipeline, job);
		if (err == -ENOSPC) {
			take_back_jobs(pipeline);
			pipeline->flags = WDA_F_CONTINUE;
		} else if (err) {
			return report_error(pipeline, err);
		} else if (job->result.flags & WDA_C_END) {
			return true;
		}
	}
	return false;
}

/* Stops at the end of the stream, and leaves the rest of the input. */
bool gzip_inflate(const struct codec *codec, struct input *input, struct output *output,
		  struct totals *totals)
{
	struct pipeline pipeline = {
		codec, input, output, totals,
		.flags = WDA_F_FIRST | (codec->crc_queue ? 0 : WDA_F_CRC32),
		.piece = SIZE_MAX,
	};
	bool done;

	if (!buffers && !allocate_buffers(input)) {
		report(FAILURE, "%s: out of memory", input->name);
		return false;
	}
	done = run_pipeline(&pipeline);
	take_back_jobs(&pipeline);
	return write_output(&pipeline) && done;
}
