// SPDX-License-Identifier: MIT
/*
 * Deflates the input into one raw stream, in chunks that the device's workers take in turn.
 *
 * Each chunk ends with a flush, so the outputs can simply be joined. A device takes no dictionary,
 * so a worker first compresses the window before its chunk, and that output is dropped. A single
 * worker has the window already.
 */
#include <sys/param.h>
#include <zlib.h>

#include "gzip.h"

#define WINDOW_SIZE	(32 * 1024UL)
/* Chunks grow with the file. Short ones spread a small file, and long ones repeat less. */
#define LEAST_CHUNK	(160 * 1024UL)
#define LARGEST_CHUNK	(768 * 1024UL)
#define CHUNK_GROWTH	8
/* While a worker has one chunk, its next is being written or read, or is waiting. */
#define DEPTH		2
/* After this long with no input, finished chunks do not wait for more. */
#define IDLE_MS		10

struct chunk {
	uint8_t *data;		/* the window, the input, and room for the output */
	size_t len;		/* of the input */
	struct wda_job primer, job;
	bool is_primed, is_last;
};

/* What it takes to keep one of the device's workers busy */
struct worker {
	struct wda_queue *queue;
	struct wda_stream *stream;
	struct chunk chunks[DEPTH];
};

struct pipeline {
	const struct codec *codec;
	struct input *input;
	struct output *output;
	struct totals *totals;
	unsigned int nr_workers;
	uint64_t started, finished;	/* counts of chunks */
	uint64_t offset;		/* of the next chunk */
};

/* The chunks keep their memory from file to file. */
static struct worker workers[MAX_WORKERS];

static struct worker *worker_of(const struct pipeline *pipeline, uint64_t number)
{
	return &workers[number % pipeline->nr_workers];
}

static struct chunk *chunk_of(const struct pipeline *pipeline, uint64_t number)
{
	return &worker_of(pipeline, number)->chunks[number / pipeline->nr_workers % DEPTH];
}

static bool allocate_chunks(struct worker *worker)
{
	for (struct chunk *chunk = worker->chunks; chunk < worker->chunks + DEPTH; chunk++) {
		if (!chunk->data)
			chunk->data = malloc(WINDOW_SIZE + LARGEST_CHUNK +
					     wda_deflate_bound(LARGEST_CHUNK));
		if (!chunk->data)
			return false;
	}
	return true;
}

static void close_worker(struct worker *worker)
{
	wda_stream_close(worker->stream);
	wda_close(worker->queue);
}

/* If queues or memory are short, the workers so far do all the work. */
static void add_worker(struct pipeline *pipeline)
{
	struct worker *worker = &workers[pipeline->nr_workers];
	const char *device;

	if ((int)pipeline->nr_workers >= MIN(wda_queue_workers(workers->queue), MAX_WORKERS) ||
	    !allocate_chunks(worker))
		return;
	worker->queue = wda_open(pipeline->codec->options->device, 0);
	if (!worker->queue)
		return;
	worker->stream = wda_stream_open(worker->queue, WDA_OP_DEFLATE);
	device = wda_queue_device(worker->queue);
	if (!worker->stream || !device ||
	    strcmp(device, wda_queue_device(workers->queue) ?: "") != 0)
		close_worker(worker);
	else
		pipeline->nr_workers++;
}

static bool report_device(const struct pipeline *pipeline)
{
	report(FAILURE, "%s: %s", pipeline->input->name, wda_last_error());
	return false;
}

/* Waits for the oldest chunk, and writes it. */
static bool finish_chunk(struct pipeline *pipeline)
{
	struct wda_queue *queue = worker_of(pipeline, pipeline->finished)->queue;
	struct chunk *chunk = chunk_of(pipeline, pipeline->finished);
	struct totals *totals = pipeline->totals;

	/* The primer ends first, but waiting for it first would take a second wake-up. */
	if (wda_wait(queue, &chunk->job, -1) |
	    (chunk->is_primed ? wda_wait(queue, &chunk->primer, -1) : 0))
		return report_device(pipeline);
	pipeline->finished++;
	/* The job's CRC began with the window. CRCs are linear, so that part can be taken out. */
	if (chunk->is_primed)
		totals->crc = crc32_combine(totals->crc ^ chunk->primer.result.value,
					    chunk->job.result.value, (z_off_t)chunk->len);
	else
		totals->crc = chunk->job.result.value;
	totals->size += chunk->len;
	totals->deflated_size += chunk->job.result.produced;
	return output_write(pipeline->output, chunk->job.dst, chunk->job.result.produced);
}

/* Only the last chunk is short, so the output does not depend on how the input arrives. */
static bool read_chunk(struct pipeline *pipeline, struct chunk *chunk)
{
	size_t size = MIN(MAX(pipeline->offset / CHUNK_GROWTH, LEAST_CHUNK), LARGEST_CHUNK);
	struct input *input = pipeline->input;

	for (chunk->len = 0; chunk->len < size;) {
		size_t len;

		while (pipeline->finished < pipeline->started && !input_is_ready(input, IDLE_MS))
			if (!finish_chunk(pipeline))
				return false;
		if (!input_fill(input))
			return false;
		len = MIN(input->len, size - chunk->len);
		if (!len)
			break;
		memcpy(chunk->data + WINDOW_SIZE + chunk->len, input->data, len);
		input_skip(input, len);
		chunk->len += len;
	}
	chunk->is_last = chunk->len < size;
	pipeline->offset += chunk->len;
	return true;
}

static bool start_chunk(struct pipeline *pipeline, struct chunk *chunk)
{
	uint8_t *plain = chunk->data + WINDOW_SIZE, *out = plain + LARGEST_CHUNK;
	const struct worker *worker = worker_of(pipeline, pipeline->started);
	int level = pipeline->codec->options->gzip.level;
	unsigned int first = WDA_F_FIRST | WDA_F_CRC32;
	unsigned int end = chunk->is_last ? WDA_F_LAST : WDA_F_FLUSH;
	size_t room = wda_deflate_bound(LARGEST_CHUNK);

	chunk->is_primed = pipeline->nr_workers > 1;
	if (chunk->is_primed) {
		const struct chunk *before = chunk_of(pipeline, pipeline->started - 1);

		memcpy(chunk->data, before->data + before->len, WINDOW_SIZE);
		wda_prep_deflate(&chunk->primer, worker->stream, first | WDA_F_FLUSH, out, room,
				 chunk->data, WINDOW_SIZE, level);
		if (wda_submit(worker->queue, &chunk->primer, 1) < 0)
			return report_device(pipeline);
	}
	wda_prep_deflate(&chunk->job, worker->stream, pipeline->started ? end : first | end, out,
			 room, plain, chunk->len, level);
	pipeline->started++;
	return wda_submit(worker->queue, &chunk->job, 1) > 0 || report_device(pipeline);
}

static bool run_pipeline(struct pipeline *pipeline)
{
	struct chunk *chunk;

	do {
		/* A new worker would change the places of chunks after the first round. */
		if (pipeline->started == pipeline->nr_workers)
			add_worker(pipeline);
		if (pipeline->started - pipeline->finished == DEPTH * pipeline->nr_workers &&
		    !finish_chunk(pipeline))
			return false;
		chunk = chunk_of(pipeline, pipeline->started);
		if (!read_chunk(pipeline, chunk) || !start_chunk(pipeline, chunk))
			return false;
	} while (!chunk->is_last);

	while (pipeline->finished < pipeline->started)
		if (!finish_chunk(pipeline))
			return false;
	return true;
}

/* Takes back the jobs that an error has left, so that the next file can use their chunks. */
static void abandon_jobs(struct wda_queue *queue)
{
	struct wda_job *job;

	wda_drain(queue, 0);
	while (wda_reap(queue, &job, 1, -1) > 0)
		;
}

bool gzip_deflate(const struct codec *codec, struct input *input, struct output *output,
		  struct totals *totals)
{
	struct pipeline pipeline = { codec, input, output, totals, .nr_workers = 1 };
	bool done;

	workers->queue = codec->queue;
	workers->stream = codec->stream;
	if (!allocate_chunks(workers)) {
		report(FAILURE, "%s: out of memory", input->name);
		return false;
	}
	done = run_pipeline(&pipeline);
	for (unsigned int i = 0; i < pipeline.nr_workers; i++) {
		if (!done)
			abandon_jobs(workers[i].queue);
		if (i)
			close_worker(&workers[i]);
	}
	return done;
}
