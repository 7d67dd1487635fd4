/* SPDX-License-Identifier: MIT */
/* Makes the library's own pthreads. */
#ifndef WDA_SPAWN_H
#define WDA_SPAWN_H

#include <pthread.h>
#include <signal.h>

/* Both return 0 or a negative errno. A detached pthread has a small stack. */
int wda_spawn_pthread(pthread_t *pthread, size_t stack_size, const sigset_t *blocked,
		      void *(*run)(void *), void *arg);
int wda_spawn_detached(const sigset_t *blocked, void *(*run)(void *), void *arg);

#endif /* WDA_SPAWN_H */
