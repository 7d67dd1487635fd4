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

#define CHECK(condition) ((condition) ? (void)0 :	\
	errx(3, "%s:%d: not so: %s (%s)", __FILE__, __LINE__, #condition, wda_last_error()))

/* Defines a scene, and adds it to those that main() can play. */
#define SCENE(name)							\
	static void play_##name(void);					\
	static __attribute__((constructor)) void add_##name(void)	\
	{								\
		add_scene(#name, play_##name);				\
	}								\
	static void play_##name(void)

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
void add_scene(const char *name, void (*play)(void));
void in_pthreads(void *(*run)(void *arg), void *arg);
void in_child(void (*run)(void *arg), void *arg);
void use_stack(void);

#endif /* SCENES_H */
