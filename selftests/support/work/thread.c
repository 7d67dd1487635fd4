// SPDX-License-Identifier: MIT
/* Does the work as a device thread. */
#include <errno.h>

#include "work.h"

static WD_KERNEL void *run_rounds(void *arg)
{
	struct work *work = arg;

	work->alive = true;
	while (work->rounds < work->limit)
		if (!work->paused)
			work_round(work);
	return NULL;
}

static int thread_open(struct work *work)
{
	work->thread = wda_thread_create(work->device, run_rounds, work);
	return work->thread ? 0 : -errno;
}

static int thread_start(struct work *work)
{
	return wda_thread_start(work->thread);
}

static int thread_wait(struct work *work, int timeout_ms)
{
	return wda_thread_timed_join(work->thread, NULL, timeout_ms);
}

static void thread_cancel(struct work *work)
{
	MUST(!wda_thread_cancel(work->thread));
}

static void thread_close(struct work *work)
{
	wda_thread_destroy(work->thread);
}

const struct form as_thread = {
	"instructions", thread_open, thread_start, thread_wait, thread_cancel, thread_close,
};
