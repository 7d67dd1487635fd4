// SPDX-License-Identifier: MIT
/* The library's own pthreads. */
#include "queue.h"

#define HELPER_STACK_SIZE	(256UL << 10)
#define MAX_THREAD_LOCALS	(1UL << 30)

static int create(pthread_t *pthread, size_t stack_size, const sigset_t *blocked,
		  void *(*run)(void *), void *arg)
{
	pthread_attr_t attributes;
	int err;

	pthread_attr_init(&attributes);
	err = pthread_attr_setstacksize(&attributes, stack_size) ?:
	      pthread_attr_setsigmask_np(&attributes, blocked) ?:
	      pthread_create(pthread, &attributes, run, arg);
	pthread_attr_destroy(&attributes);
	return err;
}

/* glibc takes the program's thread-locals out of the stack, and refuses one that is too small. */
int wda_spawn(pthread_t *pthread, size_t stack_size, const sigset_t *blocked,
	      void *(*run)(void *), void *arg)
{
	int err = create(pthread, stack_size, blocked, run, arg);

	for (size_t more = stack_size; err == EINVAL && more <= MAX_THREAD_LOCALS; more *= 2)
		err = create(pthread, stack_size + 2 * more, blocked, run, arg);
	return err ? wda_fail(err, "cannot make a pthread: %s", strerror(err)) : 0;
}

/* One that runs none of the program's code, takes no signals, and is never joined. */
int wda_spawn_helper(void *(*run)(void *), void *arg)
{
	pthread_t pthread = 0;
	sigset_t all;
	int err;

	sigfillset(&all);
	err = wda_spawn(&pthread, HELPER_STACK_SIZE, &all, run, arg);
	if (!err)
		pthread_detach(pthread);
	return err;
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
