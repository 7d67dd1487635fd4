/* SPDX-License-Identifier: MIT */
/* What can happen to a process inside libwda: signals, pthread_cancel() and fork(). */
#ifndef WDA_PROCESS_H
#define WDA_PROCESS_H

#include <pthread.h>
#include <signal.h>

#include "lock.h"

static inline void wda_restore_cancel(int *state)
{
	pthread_setcancelstate(*state, NULL);
}

static inline int wda_disable_cancel(void)
{
	int state;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
	return state;
}

/* A thread that was cancelled in here would leave a lock held or a job on its stack. */
#define NO_CANCEL_IN_SCOPE() \
	int no_cancel __attribute__((cleanup(wda_restore_cancel), unused)) = wda_disable_cancel()

/* What could interrupt the thread before wda_hold_interruptions() */
struct wda_interruptions {
	sigset_t blocked;
	int cancel_state;
};

void wda_fill_but_faults(sigset_t *set);
struct wda_interruptions wda_hold_interruptions(void);
void wda_allow_interruptions(struct wda_interruptions *before);

/* Nor does a signal handler run in here, which could fork, jump out or call us again. */
#define UNINTERRUPTED_IN_SCOPE()							\
	struct wda_interruptions uninterrupted						\
		__attribute__((cleanup(wda_allow_interruptions), unused)) = wda_hold_interruptions()

/* The kernel zeroes this in any child, however it was made. */
struct wda_fork_witness {
	bool is_current;	/* libwda's state is this process's; atomic */
	struct wda_mutex lock;	/* for making it so */
};

extern struct wda_fork_witness *wda_fork_witness;

void wda_watch_forks(void);
void wda_repair_after_fork(void);
unsigned int wda_forks(void);

/* Comes before any lock is taken. A child may call us before our fork handler has run. */
static inline void wda_notice_fork(void)
{
	struct wda_fork_witness *witness = __atomic_load_n(&wda_fork_witness, __ATOMIC_ACQUIRE);

	if (!__atomic_load_n(&witness->is_current, __ATOMIC_ACQUIRE))
		wda_repair_after_fork();
}

#endif /* WDA_PROCESS_H */
