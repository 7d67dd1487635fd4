/* SPDX-License-Identifier: MIT */
#ifndef BENCH_H
#define BENCH_H

#include <stdbool.h>

#include "wda.h"

/* Both sides give a cost, so a ratio above 1 means that ours is better. */
struct row {
	const char *name;
	const char *device;
	const char *unit;
	double target;
	double (*ours)(struct wda_queue *queue);
	double (*baseline)(void);
	bool baseline_on_host;
};

/* main.c; the last has no name */
extern const struct row rows[];

/* guest.c */
void guest_start(char **command);
double guest_measure(const struct row *row, bool ours);
void guest_stop(void);
int guest_serve(void);

/* timing.c */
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

/* classic.c */
void classic_copy(void *dst, const void *src, size_t len);

#endif /* BENCH_H */
