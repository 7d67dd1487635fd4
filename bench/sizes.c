// SPDX-License-Identifier: MIT
/* Measures for the chart what a job of each size costs, on the CPU and on each device. */
#define ZLIB_CONST
#include <zlib.h>

#include "bench.h"

#define LARGEST	(1 * MIB)
#define SAMPLES	3
#define COLUMNS	3
#define KEPT	256

struct sized_job {
	struct wda_queue *queue;
	struct wda_job job;
	double calls_us[KEPT];	/* in wda_submit() and wda_reap(), for each of the last jobs */
	unsigned int jobs;
};

struct column {
	const char *device;	/* NULL for the CPU */
	void (*run)(void *sized);
};

static uint8_t *in, *out;
static z_stream z;

static void prepare(struct wda_job *job, enum wda_op op, size_t len)
{
	if (op == WDA_OP_COPY)
		wda_prep_copy(job, out, in, len);
	else if (op == WDA_OP_SHA256)
		wda_prep_sha256(job, NULL, WDA_F_FIRST | WDA_F_LAST, out, in, len);
	else
		wda_prep_deflate(job, NULL, 0, out, wda_deflate_bound(len), in, len, 0);
}

static bool is_right(const struct wda_job *job)
{
	if (job->op == WDA_OP_COPY)
		return !memcmp(out, in, job->src_len);
	if (job->op == WDA_OP_SHA256)
		return is_sha256_of(out, in, job->src_len);
	return zlib_inflates_to(out, job->result.produced, in, job->src_len);
}

static void on_device(void *arg)
{
	struct sized_job *sized = arg;

	check(!wda_run(sized->queue, &sized->job));
}

/*
 * The caller could do other work until the job has ended. So only two calls count: the one that
 * submits the job, and the one that finds it finished.
 */
static void without_waiting(void *arg)
{
	struct sized_job *sized = arg;
	double start = now_us(), submit_us;
	struct wda_job *done;
	int count;

	check(wda_submit(sized->queue, &sized->job, 1) == 1);
	submit_us = now_us() - start;
	do {
		start = now_us();
		count = wda_reap(sized->queue, &done, 1, 0);
	} while (!count);
	sized->calls_us[sized->jobs++ % KEPT] = submit_us + now_us() - start;
	check(count == 1 && !wda_job_error(done));
}

/* This calls each library directly. libwda's fallback checks the pages first, so it is slower. */
static void on_cpu(void *arg)
{
	struct wda_job *job = &((struct sized_job *)arg)->job;

	if (job->op == WDA_OP_COPY) {
		memcpy(out, in, job->src_len);
	} else if (job->op == WDA_OP_SHA256) {
		openssl_sha256(out, in, job->src_len);
	} else {
		z.next_in = in;
		z.avail_in = job->src_len;
		z.next_out = out;
		z.avail_out = job->dst_len;
		MUST(!deflateReset(&z) && deflate(&z, Z_FINISH) == Z_STREAM_END);
		job->result.produced = z.total_out;
	}
}

static double sample_us(const struct column *column, struct sized_job *sized)
{
	double us;

	sized->jobs = 0;
	us = mean_us(column->run, sized, sized->job.src_len < 16 * KIB ? JOBS_PER_CLOCK : 1);
	if (!sized->jobs)
		return us;
	/* Not the mean: a call that Linux preempts is the likeliest to find its job finished. */
	return sort_for_median(sized->calls_us, sized->jobs < KEPT ? sized->jobs : KEPT);
}

static double median_us(const struct column *column, enum wda_op op, size_t len)
{
	struct sized_job sized = { column->device ? open_queue(column->device, 0) : NULL };
	double samples[SAMPLES];

	prepare(&sized.job, op, len);
	memset(out, 0, len);
	column->run(&sized);
	for (int i = 0; i < SAMPLES; i++)
		samples[i] = sample_us(column, &sized);
	MUST(is_right(&sized.job));
	wda_close(sized.queue);
	return sort_for_median(samples, SAMPLES);
}

/* A worker that shared the caller's CPU would add its own time to the caller's. */
static void move_local_to_second_cpu(void)
{
	struct wda_queue *queue = open_queue(LOCAL, 0);

	/* The device's threads now exist, and they stay after the queue has closed. */
	check(!wda_nop(queue));
	use_two_cpus();
	wda_close(queue);
}

/* Prints a line for each size, with three columns for each operation. */
int print_sizes(bool in_guest)
{
	static const enum wda_op ops[] = { WDA_OP_COPY, WDA_OP_SHA256, WDA_OP_DEFLATE };
	static const struct column columns[2][COLUMNS] = {
		{ { NULL, on_cpu }, { LOCAL, on_device }, { LOCAL, without_waiting } },
		{ { NULL, on_cpu }, { SOFT, on_device }, { PCI, on_device } },
	};

	if (!in_guest && !why_no_second_cpu())
		move_local_to_second_cpu();
	in = text_bytes(LARGEST, 1);
	out = untouched(wda_deflate_bound(LARGEST));
	MUST(!deflateInit2(&z, Z_DEFAULT_COMPRESSION, Z_DEFLATED, -MAX_WBITS, 8,
			   Z_DEFAULT_STRATEGY));
	for (size_t len = 64; len <= LARGEST; len *= in_guest ? 4 : 2) {
		printf("%zu", len);
		for (size_t op = 0; op < sizeof(ops) / sizeof(ops[0]); op++)
			for (int i = 0; i < COLUMNS; i++)
				printf("\t%.4f", median_us(&columns[in_guest][i], ops[op], len));
		putchar('\n');
	}
	deflateEnd(&z);
	return fflush(stdout) != 0;
}
