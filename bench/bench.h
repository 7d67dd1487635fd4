/* SPDX-License-Identifier: MIT */
#ifndef BENCH_H
#define BENCH_H

#include <stdbool.h>

#include "wda.h"

#define PATIENCE_MS	60000
#define RIVALS		4
#define BATCH		32
#define BETWEEN_CLOCKS	100	/* for jobs that are shorter than a look at the clock */

struct client;

struct figure {
	double value;
	double total;		/* of the processes' shares; or the size of a codec's output */
};

/* Both sides give a cost, so a ratio above 1 means that ours is better. */
struct row {
	const char *name;
	const char *device;
	const char *unit;
	double target;
	double (*ours)(struct wda_queue *queue);
	double (*baseline)(void);
	bool baseline_on_host;
	/* In place of ours. The rival runs on the host, and is told the size of our output. */
	struct figure (*codec)(struct wda_queue *queue);
	double (*rival)(double size);
	/* In place of both sides. For the baseline, the device is set to round robin. */
	struct figure (*contest)(const char *device);
	/* Likewise, where both sides use the device as it is. */
	double (*either)(const char *device, bool ours);
	bool is_rate;		/* not a cost: more is better */
	bool is_score;		/* not a cost: ours is the ratio too */
	double total_target;	/* adds the row NAME.total */
	int rounds;		/* if not the usual number; it must warm itself up */
};

/* main.c */
extern const struct row rows[];		/* the last has no name */
int ascending(const void *a, const void *b);

/* guest.c */
void guest_start(char **command);
struct figure guest_measure(const struct row *row, bool ours);
void guest_stop(void);
int guest_serve(void);

/* timing.c */
double now_us(void);
double mean_us(void (*job)(void *arg), void *arg, unsigned int between_clocks);
double settled_us(void (*job)(void *arg), void *arg);

/* threads.c */
double thread_launch(struct wda_queue *queue);
double pthread_launch(void);
double device_workloads(struct wda_queue *queue);
double native_workloads(void);

/* latency.c */
double wda_round_trip(struct wda_queue *queue);
double wda_batches(struct wda_queue *queue);
double sleeping_round_trip(struct wda_queue *queue);
double classic_round_trip(void);

/* uring.c */
double uring_round_trip(void);
double uring_batches(void);

/* bulk.c */
double device_copy(struct wda_queue *queue);
double cpu_copy(void);
double device_sha256(struct wda_queue *queue);
double cpu_sha256(void);
double copy_into_untouched(const char *device, bool ours);

/* codecs.c */
struct bytes whole_corpus(void);
struct figure device_deflate_fastest(struct wda_queue *queue);
struct figure device_deflate_usual(struct wda_queue *queue);
struct figure device_inflate(struct wda_queue *queue);
double zlib_deflate_usual(void);
double streaming_deflate(double size);
double libdeflate_deflate(double size);
double streaming_inflate(double size);
double libdeflate_inflate(double size);

/* crowd.c */
double beside_idle_queues(const char *device, bool ours);
double opening_among_queues(const char *device, bool ours);
double throughput_of_processes(const char *device, bool ours);

/* sizes.c */
int print_sizes(void);

/* syscalls.c */
double wda_system_calls(struct wda_queue *queue);
double classic_system_calls(void);

/* shares.c */
struct figure jain_index(const char *device);
struct figure nice_accuracy(const char *device);
struct figure share_beside_stall(const char *device);

/* realtime.c */
void rivals_start(struct client *rivals, const char *device);
void rivals_stop(const struct client *rivals);
struct figure realtime_latency(const char *device);

/* grid.c */
void check(bool succeeded);
struct wda_grid *sleeping_grid(const char *device, struct wda_cq **cq);
struct wda_buffer *one_page(struct wda_grid *grid, size_t size);
struct wda_program *one_kernel(struct wda_grid *grid, void (*function)(struct wda_core *core),
			       struct wda_kernel **kernel);

/* trace.c */
double hundred_launches(const char *device, bool ours);

/* gestures.c */
double frame_rate(const char *device, bool ours);
double share_in_time(const char *device, bool ours);

/* zlib.c */
double python_compress(const char *device, bool ours);

/* buffers.c */
double worst_buffer_size(const char *device, bool ours);

/* classic.c */
void classic_copy(void *dst, const void *src, size_t len);

#endif /* BENCH_H */
