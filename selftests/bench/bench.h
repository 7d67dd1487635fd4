/* SPDX-License-Identifier: MIT */
#ifndef BENCH_H
#define BENCH_H

#include <stdbool.h>

#include "wda.h"

#define PATIENCE_MS	60000
#define RIVALS		4

struct client;

struct figure {
	double value;
	double total;		/* of the processes' shares, where there are any */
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

/* threads.c */
double thread_launch(struct wda_queue *queue);
double pthread_launch(void);
double device_workloads(struct wda_queue *queue);
double native_workloads(void);

/* latency.c */
double wda_round_trip(struct wda_queue *queue);
double classic_round_trip(void);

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

/* classic.c */
void classic_copy(void *dst, const void *src, size_t len);

#endif /* BENCH_H */
