// SPDX-License-Identifier: MIT
/* Has the kernel fault pages in, so that a bad one is an error and not a signal. */
#include <semaphore.h>
#include <stdlib.h>

#include "queue.h"

/* Returns how many bytes from @address on allow the access. */
size_t wda_bring_in(uint64_t address, size_t len, bool write)
{
	return wde_populate(address, len, write);
}

struct errand {
	uint64_t address;
	size_t len;
	bool write;
	size_t good;
	int error;
	sem_t done;
	unsigned int users;	/* atomic */
};

static void put_errand(void *arg)
{
	struct errand *errand = arg;

	if (!__atomic_sub_fetch(&errand->users, 1, __ATOMIC_ACQ_REL))
		free(errand);
}

static void *run_errand(void *arg)
{
	struct errand *errand = arg;

	errand->good = wda_bring_in(errand->address, errand->len, errand->write);
	errand->error = errno;
	sem_post(&errand->done);
	put_errand(errand);
	return NULL;
}

/* The same as a cancellation point: only a kill ends a wait for a page, so a helper waits. */
size_t wda_bring_in_cancellably(uint64_t address, size_t len, bool write)
{
	struct errand *errand = malloc(sizeof(*errand));
	size_t good;

	if (errand)
		*errand = (struct errand){ address, len, write, .users = 2 };
	if (!errand || sem_init(&errand->done, false, 0) || wda_spawn_helper(run_errand, errand)) {
		free(errand);
		return wda_bring_in(address, len, write);
	}
	pthread_cleanup_push(put_errand, errand);
	while (sem_wait(&errand->done))
		;
	good = errand->good;
	errno = errand->error;
	pthread_cleanup_pop(true);
	return good;
}
