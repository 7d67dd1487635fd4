/* SPDX-License-Identifier: MIT */
/* Declares the functions that the benchmark runs as device threads. */
#ifndef WORKLOADS_H
#define WORKLOADS_H

#include <stdint.h>
#include <wda.h>

#define MAX_WORKLOADS	8
#define SEED		((void *)12345)

/* Each makes its input from a seed, and returns a checksum. The list ends with NULL. */
struct workloads {
	void *(*run[MAX_WORKLOADS + 1])(void *seed);
	void *(*empty)(void *arg);
};

/* integer.c and float.c, as wdcc has built them and as clang has. */
extern const struct workloads offloaded_integer, native_integer, offloaded_float, native_float;

#ifdef __WDCC__
#define THIS_BUILD(name)	offloaded_##name
#else
#define THIS_BUILD(name)	native_##name
#endif

static inline uint32_t next_random(uint32_t *state)
{
	*state = *state * 1664525 + 1013904223;
	return *state >> 12;
}

/* endless.c: counts up in the long at @count */
void *count_for_ever(void *count);

#endif /* WORKLOADS_H */
