// SPDX-License-Identifier: MIT
/* Measures for the chart how long a blocking job of each size takes, on the CPU and each device. */
#define ZLIB_CONST
#include <zlib.h>

#include "bench.h"

#define LARGEST	(1 * MIB)
#define SAMPLES	3

struct sized_job {
	struct wda_queue *queue;
	struct wda_job job;
};

static const char * const devices[] = { NULL, SOFT, PCI };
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

/* If @device is NULL, the job runs on the CPU. */
static double median_us(const char *device, enum wda_op op, size_t len)
{
	struct sized_job sized = { device ? open_queue(device, 0) : NULL };
	void (*run)(void *arg) = device ? on_device : on_cpu;
	double samples[SAMPLES];

	prepare(&sized.job, op, len);
	memset(out, 0, len);
	run(&sized);
	for (int i = 0; i < SAMPLES; i++)
		samples[i] = mean_us(run, &sized, len < 16 * KIB ? JOBS_PER_CLOCK : 1);
	MUST(is_right(&sized.job));
	wda_close(sized.queue);
	return sort_for_median(samples, SAMPLES);
}

/* Prints a line for each size, with a column for each operation on each device. */
int print_sizes(void)
{
	static const enum wda_op ops[] = { WDA_OP_COPY, WDA_OP_SHA256, WDA_OP_DEFLATE };

	in = text_bytes(LARGEST, 1);
	out = untouched(wda_deflate_bound(LARGEST));
	MUST(!deflateInit2(&z, Z_DEFAULT_COMPRESSION, Z_DEFLATED, -MAX_WBITS, 8,
			   Z_DEFAULT_STRATEGY));
	for (size_t len = 64; len <= LARGEST; len *= 4) {
		printf("%zu", len);
		for (size_t op = 0; op < sizeof(ops) / sizeof(ops[0]); op++)
			for (size_t i = 0; i < sizeof(devices) / sizeof(devices[0]); i++)
				printf("\t%.3f", median_us(devices[i], ops[op], len));
		putchar('\n');
	}
	deflateEnd(&z);
	return fflush(stdout) != 0;
}
