/* SPDX-License-Identifier: MIT */
#ifndef BENCH_H
#define BENCH_H

#include "wda.h"

/* Both sides give a cost, so a ratio above 1 means that ours is better. */
struct row {
	const char *name;
	const char *device;
	const char *unit;
	double target;
	double (*ours)(struct wda_queue *queue);
	double (*baseline)(void);
};

/* latency.c */
double wda_round_trip(struct wda_queue *queue);
double classic_round_trip(void);

/* syscalls.c */
double wda_system_calls(struct wda_queue *queue);
double classic_system_calls(void);

/* classic.c */
void classic_copy(void *dst, const void *src, size_t len);

#endif /* BENCH_H */
