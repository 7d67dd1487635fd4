/* SPDX-License-Identifier: MIT */
/* Keeps signal handlers and pthread_cancel() out of code that cannot survive them. */
#ifndef WDA_INTERRUPTIONS_H
#define WDA_INTERRUPTIONS_H

#include <pthread.h>
#include <signal.h>

struct wda_cancellation {
	int state;
	int type;
};

/*
 * The state alone would not do. glibc acts on an asynchronous cancel whose signal is on its way
 * even when disabled, and one that it acts on when enabled again leaves no PTHREAD_CANCELED.
 */
static inline struct wda_cancellation wda_disable_cancel(void)
{
	struct wda_cancellation before;

	pthread_setcanceltype(PTHREAD_CANCEL_DEFERRED, &before.type);
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &before.state);
	return before;
}

static inline void wda_restore_cancel(struct wda_cancellation *before)
{
	pthread_setcancelstate(before->state, NULL);
	if (before->type != PTHREAD_CANCEL_DEFERRED)
		pthread_setcanceltype(before->type, NULL);
}

/* A thread that was cancelled in here would leave a lock held or a job on its stack. */
#define NO_CANCEL_IN_SCOPE()								\
	struct wda_cancellation no_cancel						\
		__attribute__((cleanup(wda_restore_cancel), unused)) = wda_disable_cancel()

/* glibc's. It runs these at a longjmp too, unlike those of pthread_cleanup_push(). */
void _pthread_cleanup_push(struct _pthread_cleanup_buffer *buffer, void (*run)(void *), void *arg);
void _pthread_cleanup_pop(struct _pthread_cleanup_buffer *buffer, int execute);

/* A fault whose signal is blocked kills the process. */
static inline void wda_fill_but_faults(sigset_t *set)
{
	static const int faults[] = { SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS };

	sigfillset(set);
	for (size_t i = 0; i < sizeof(faults) / sizeof(faults[0]); i++)
		sigdelset(set, faults[i]);
}

/* What could interrupt the thread before wda_hold_interruptions() */
struct wda_interruptions {
	sigset_t blocked;
	struct wda_cancellation cancellation;
};

struct wda_interruptions wda_hold_interruptions(void);
void wda_allow_interruptions(struct wda_interruptions *before);

/* Nor does a signal handler run in here, which could fork, jump out or call us again. */
#define UNINTERRUPTED_IN_SCOPE()							\
	struct wda_interruptions uninterrupted						\
		__attribute__((cleanup(wda_allow_interruptions), unused)) = wda_hold_interruptions()

#endif /* WDA_INTERRUPTIONS_H */
