/* SPDX-License-Identifier: MIT */
/* Declares the functions that the benchmark runs as device threads. */
#ifndef WORKLOADS_H
#define WORKLOADS_H

#define WORKLOADS	4
#define SEED		((void *)12345)

/* Each makes its input from a seed, and returns a checksum. */
struct workloads {
	void *(*run[WORKLOADS])(void *seed);
	void *(*empty)(void *arg);
};

/* workloads.c as wdcc has built it, and as clang has. */
extern const struct workloads offloaded, native;

/* endless.c: counts up in the long at @count */
void *count_for_ever(void *count);

#endif /* WORKLOADS_H */
