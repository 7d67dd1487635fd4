// SPDX-License-Identifier: MIT
/*
 * Keeps the process's device queues, which are opened on first use. There is no lock, so fork() is
 * safe: libwda refuses to continue a parent's stream, and another thread's context is just lost.
 */
#include <errno.h>
#include <time.h>

#include "internal.h"

#define CONTEXTS	16
/* After a search that found no device, there is no new search for this long. */
#define RETRY_MS	1000

static struct context contexts[2][CONTEXTS];
static int64_t missing_until;

static int64_t now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
	return now.tv_sec * 1000LL + now.tv_nsec / 1000000;
}

bool device_is_missing(void)
{
	return now_ms() < __atomic_load_n(&missing_until, __ATOMIC_RELAXED);
}

static void detach(struct context *context)
{
	int saved = errno;

	__atomic_store_n(&context->tag, 0, __ATOMIC_RELAXED);
	wda_stream_close(__atomic_exchange_n(&context->stream, NULL, __ATOMIC_RELAXED));
	wda_close(__atomic_exchange_n(&context->queue, NULL, __ATOMIC_RELAXED));
	errno = saved;
}

static void reopen(struct context *context, enum wda_op op)
{
	UNINTERRUPTED_IN_SCOPE();

	detach(context);
	context->queue = wda_open(NULL, WDA_OPEN_HIDDEN);
	if (context->queue)
		context->stream = wda_stream_open(context->queue, op);
	if (!context->stream) {
		detach(context);
		__atomic_store_n(&missing_until, now_ms() + RETRY_MS, __ATOMIC_RELAXED);
	}
}

static void abandon_attach(void *context)
{
	detach(context);
	context_put(context);
}

static bool attach(struct context *context, enum wda_op op)
{
	struct _pthread_cleanup_buffer cleanup;

	_pthread_cleanup_push(&cleanup, abandon_attach, context);
	if (!context->stream || !wda_queue_device(context->queue))
		reopen(context, op);
	_pthread_cleanup_pop(&cleanup, false);
	return context->stream;
}

static struct context *claim(struct context *pool, uint64_t tag)
{
	for (struct context *at = pool; at < pool + CONTEXTS; at++)
		if ((!tag || __atomic_load_n(&at->tag, __ATOMIC_RELAXED) == tag) &&
		    !__atomic_exchange_n(&at->taken, true, __ATOMIC_ACQUIRE))
			return at;
	return NULL;
}

/* Returns a context on a device, preferably the one with @tag; or NULL. */
struct context *context_take(enum wda_op op, uint64_t tag)
{
	struct context *pool = contexts[op == WDA_OP_INFLATE], *context;
	int saved = errno;

	if (device_is_missing())
		return NULL;
	context = claim(pool, tag) ?: claim(pool, 0);
	if (context && !attach(context, op)) {
		context_put(context);
		context = NULL;
	}
	errno = saved;
	return context;
}

void context_put(struct context *context)
{
	__atomic_store_n(&context->taken, false, __ATOMIC_RELEASE);
}

/*
 * A signal handler has jumped out of zlib, and the buffers are the program's again.
 * A reader keeps its context until inflateEnd().
 */
static void abandon_job(void *arg)
{
	struct context *context = arg;

	detach(context);
	if (context < contexts[true])
		context_put(context);
}

enum wda_status context_run(struct context *context, struct wda_job *job)
{
	struct _pthread_cleanup_buffer cleanup;
	int saved = errno;

	job->stream = context->stream;
	/* A job that cannot be started gets no result. */
	job->result.status = WDA_NO_DEVICE;
	_pthread_cleanup_push(&cleanup, abandon_job, context);
	if (context->queue)
		wda_run(context->queue, job);
	_pthread_cleanup_pop(&cleanup, false);
	errno = saved;
	return job->result.status;
}
