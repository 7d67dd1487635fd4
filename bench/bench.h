/* SPDX-License-Identifier: MIT */
/* Declares the rows of the benchmark, the functions that measure them, and their helpers. */
#ifndef BENCH_H
#define BENCH_H

#include <err.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "../selftests/support/support.h"
#include "wda.h"

#define SAMPLE		"histogram-0"
#define IDXD		"wq0.1"
#define WD_DSA		"wd_dsa-0"
#define TIMEOUT_MS	60000
#define COMPETITORS	4
#define BATCH		32
#define JOBS_PER_CLOCK	100	/* for jobs that take less time than reading the clock */

/* One measurement of one side of a row: ours, or the baseline. */
struct trial {
	bool ours;
	const char *device;
	struct wda_queue *queue;	/* on that device; NULL unless that is a WDA */
	double value;
	/*
	 * A second result: the sum of the processes' shares, or the size of a codec's output.
	 * A baseline that runs on the host starts with our side's.
	 */
	double total;
};

/* Returns the trial's value. */
typedef double measurement(struct trial *trial);

/* A value is a cost unless the row says otherwise. A ratio above 1 means that ours is better. */
struct row {
	const char *name;
	const char *device;	/* both sides of a row on LOCAL run on the host */
	const char *unit;
	double target;
	measurement *ours;
	measurement *baseline;	/* NULL if the same function measures both sides */
	bool baseline_on_host;
	bool on_dsa;		/* it needs another guest, whose CPU has other features */
	bool round_robin;	/* the baseline sets the device's scheduler to round robin */
	bool is_rate;		/* more is better */
	bool is_score;		/* our value is also the ratio */
	double total_target;	/* adds the row NAME.total */
	int rounds;		/* replaces the usual number, and skips the warm-up round */
	const char *(*why_not)(void);	/* returns NULL if the host can measure the row */
};

#define RATE		.is_rate = true
#define NATIVE_RATE	.is_rate = true, .baseline_on_host = true

/* In latency.c, codecs.c and threads.c. The last row of each has no name. */
extern const struct row latency_rows[], codec_rows[], thread_rows[];

static inline void check(bool succeeded)
{
	if (!succeeded)
		errx(1, "%s", wda_last_error());
}

static inline struct wda_queue *open_queue(const char *device, unsigned int flags)
{
	struct wda_queue *queue = wda_open(device, flags);

	check(queue);
	return queue;
}

/* main.c */
const struct row *row_at(int index);

/* guest.c */
void guest_start(char **command, bool with_dsa);
struct trial guest_measure(int row, bool ours);
void guest_stop(void);
int guest_serve(const char *sample_driver);

/* timing.c */
double now_us(void);
double mean_over_us(void (*job)(void *arg), void *arg, unsigned int jobs_per_clock, double span_us);
double mean_us(void (*job)(void *arg), void *arg, unsigned int jobs_per_clock);
double settled_us(void (*job)(void *arg), void *arg);
double sort_for_median(double *values, size_t count);

/* cpus.c */
int second_cpu(void);
const char *why_no_second_cpu(void);
void use_two_cpus(void);
double on_two_cpus_us(void (*job)(void *arg), void *arg);
double on_busy_cpus_us(void (*job)(void *arg), void *arg);

/* latency.c */
double round_trip_on(const char *device);

/* ring.c */
measurement ring_round_trip, ring_batches;

/* uring.c */
const char *why_no_uring(void);
measurement uring_round_trip, uring_batches, uring_polled_round_trip;

/* wakeup.c */
measurement wakeup_cost;

/* bulk.c */
measurement copy_rate, dsa_copy_rate, sha256_rate, copy_into_untouched;

/* dsa.c */
void idxd_move(void *to, const void *from, uint32_t size);
void wd_dsa_move(void *to, const void *from, uint32_t size);

/* codecs.c */
#define LARGER_BY	1.03	/* Compressors are compared only at about the same size. */

struct bytes whole_corpus(void);

/* gzip.c */
measurement gzip_rate, gunzip_rate;

/* scaling.c */
measurement beside_idle_queues, opening_among_queues, throughput_of_processes;

/* sizes.c */
int print_sizes(bool in_guest);

/* syscalls.c */
measurement wda_system_calls, classic_system_calls;

/* shares.c */
measurement jain_index, sample_jain_index, nice_accuracy, cgroup_accuracy, share_beside_stall;

/* realtime.c */
void competitors_start(struct client *competitors, const char *device);
void competitors_stop(const struct client *competitors);
measurement realtime_latency;

/* grid.c */
struct wda_grid *sleeping_grid(const char *device, struct wda_cq **cq);
struct wda_buffer *one_page(struct wda_grid *grid, size_t size);
struct wda_program *one_kernel(struct wda_grid *grid, void (*function)(struct wda_core *core),
			       struct wda_kernel **kernel);

/* trace.c */
measurement hundred_launches;

/* gestures.c */
measurement frame_rate, share_in_time;

/* zlib.c */
measurement python_compress;

/* buffers.c */
measurement worst_buffer_size;

/* classic.c */
void classic_copy(void *dst, const void *src, size_t len);
uint64_t classic_work(uint64_t ns);

#endif /* BENCH_H */
