/* SPDX-License-Identifier: MIT */
/* A scene is a small program for a checker to watch. It checks its own results too. */
#ifndef SCENES_H
#define SCENES_H

#include <err.h>
#include <errno.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "wda.h"

#define CHECK(condition)	check(condition, #condition, __FILE__, __LINE__)

/* Each table ends with an empty entry. */
struct scene {
	const char *name;
	void (*play)(void);
};

extern const struct scene job_scenes[], thread_scenes[], grid_scenes[], graph_scenes[];

static inline void check(bool holds, const char *text, const char *file, int line)
{
	if (!holds)
		errx(3, "%s:%d: not so: %s (%s)", file, line, text, wda_last_error());
}

/* These two fix the order of events, and to a race detector they order nothing. */
static inline void raise_flag(int *flag)
{
	__atomic_store_n(flag, 1, __ATOMIC_RELAXED);
}

static inline void await_flag(const int *flag)
{
	while (!__atomic_load_n(flag, __ATOMIC_RELAXED))
		usleep(1000);
}

/* main.c */
void in_pthreads(void *(*run)(void *arg), void *arg);
void in_child(void (*run)(void *arg), void *arg);
void use_stack(void);

#endif /* SCENES_H */
