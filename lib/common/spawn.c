// SPDX-License-Identifier: MIT
/* Makes the library's own pthreads. */
#include <errno.h>

#include "spawn.h"

#define DETACHED_STACK_SIZE	(256UL << 10)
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
int wda_spawn_pthread(pthread_t *pthread, size_t stack_size, const sigset_t *blocked,
		      void *(*run)(void *), void *arg)
{
	int err = create(pthread, stack_size, blocked, run, arg);

	for (size_t more = stack_size; err == EINVAL && more <= MAX_THREAD_LOCALS; more *= 2)
		err = create(pthread, stack_size + 2 * more, blocked, run, arg);
	return -err;
}

int wda_spawn_detached(const sigset_t *blocked, void *(*run)(void *), void *arg)
{
	pthread_t pthread = 0;
	int err = wda_spawn_pthread(&pthread, DETACHED_STACK_SIZE, blocked, run, arg);

	if (!err)
		pthread_detach(pthread);
	return err;
}
