// SPDX-License-Identifier: MIT
/* Has the kernel fault pages in, so that a bad one is an error and not a signal. */
#include <semaphore.h>
#include <stdlib.h>

#include "queue.h"

/* Returns how many bytes from @address on allow the access. */
size_t wda_fault_in(uint64_t address, size_t len, bool write)
{
	return wde_populate(address, len, write);
}

struct request {
	uint64_t address;
	size_t len;
	bool write;
	size_t good;
	int error;
	sem_t done;
	unsigned int users;	/* atomic */
};

static void put_request(void *arg)
{
	struct request *request = arg;

	if (!__atomic_sub_fetch(&request->users, 1, __ATOMIC_ACQ_REL))
		free(request);
}

static void *run_request(void *arg)
{
	struct request *request = arg;

	request->good = wda_fault_in(request->address, request->len, request->write);
	request->error = errno;
	sem_post(&request->done);
	put_request(request);
	return NULL;
}

/*
 * The same, as a cancellation point. Only a kill ends a wait for a page, so a helper does the
 * wait.
 */
size_t wda_fault_in_cancellable(uint64_t address, size_t len, bool write)
{
	struct request *request = malloc(sizeof(*request));
	size_t good;

	if (request)
		*request = (struct request){ address, len, write, .users = 2 };
	if (!request || sem_init(&request->done, false, 0) ||
	    wda_spawn_helper(run_request, request)) {
		free(request);
		return wda_fault_in(address, len, write);
	}
	pthread_cleanup_push(put_request, request);
	while (sem_wait(&request->done))
		;
	good = request->good;
	errno = request->error;
	pthread_cleanup_pop(true);
	return good;
}
