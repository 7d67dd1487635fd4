// SPDX-License-Identifier: MIT
/* Starts and joins libwda's pthreads, and reports a failure as libwda does. */
#include "../../common/spawn.h"
#include "queue.h"

static int report(int err)
{
	return err ? wda_fail(-err, "cannot make a pthread: %s", strerror(-err)) : 0;
}

int wda_spawn(pthread_t *pthread, size_t stack_size, const sigset_t *blocked,
	      void *(*run)(void *), void *arg)
{
	return report(wda_spawn_pthread(pthread, stack_size, blocked, run, arg));
}

/* A helper runs none of the program's code, takes no signals, and is never joined. */
int wda_spawn_helper(void *(*run)(void *), void *arg)
{
	sigset_t all;

	sigfillset(&all);
	return report(wda_spawn_detached(&all, run, arg));
}

static struct timespec on_real_clock(const struct timespec *until)
{
	struct timespec now = wda_time_after(0), real;
	int64_t ns;

	clock_gettime(CLOCK_REALTIME, &real);
	ns = (real.tv_sec + until->tv_sec - now.tv_sec) * NS_PER_S +
	     real.tv_nsec + until->tv_nsec - now.tv_nsec;
	return (struct timespec){ ns / NS_PER_S, ns % NS_PER_S };
}

/* Returns false if @until comes first. That is on CLOCK_MONOTONIC, or NULL. */
bool wda_join(pthread_t pthread, const struct timespec *until, void **value)
{
	struct timespec real;

	NO_CANCEL_IN_SCOPE();

	if (!until)
		return !pthread_join(pthread, value);
	if (!__tsan_acquire)
		return !pthread_clockjoin_np(pthread, value, CLOCK_MONOTONIC, until);
	/* ThreadSanitizer knows only the join whose clock can be set. */
	real = on_real_clock(until);
	return !pthread_timedjoin_np(pthread, value, &real);
}
