// SPDX-License-Identifier: GPL-2.0-or-later OR MIT
/* Runs a job on the calling thread of a process, with no queue and no translation cache. */
#include <limits.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../ops/check.h"

/* Pages are faulted in this far ahead of their use, so that they are still in the CPU's cache. */
#define CHUNK	(256 * 1024UL)

static bool wde_populate_all(u64 address, size_t len, bool write)
{
	size_t offset = address % getpagesize();

	while (madvise((void *)(uintptr_t)(address - offset), offset + len,
		       write ? MADV_POPULATE_WRITE : MADV_POPULATE_READ))
		if (errno != EINTR && errno != EAGAIN)
			return false;
	return true;
}

/*
 * Has the kernel fault pages in, so that a bad one is an error and not a signal. Returns how
 * many bytes from @address on allow the access. Before Linux 5.14 there is no way to ask, and
 * it returns @len.
 */
size_t wde_populate(u64 address, size_t len, bool write)
{
	size_t good = 0;

	/* The engine could not tell a pointer to address 0 from a miss. */
	if (!address) {
		errno = ENOMEM;
		return 0;
	}
	if (!len || wde_populate_all(address, len, write) || !wde_populate_all(0, 0, write))
		return len;
	while (good < len && wde_populate_all(address + good, 1, write))
		good += getpagesize() - (address + good) % getpagesize();
	return min_t(size_t, good, len);
}

static u8 *wde_direct_access(struct wde_job *job, u64 address, u64 *len, bool write)
{
	*len = wde_populate(address, min_t(u64, *len, CHUNK), write);
	if (*len)
		return (u8 *)(uintptr_t)address;
	job->done.status = WDA_FAULT;
	job->done.flags = write ? WDA_C_WRITE : 0;
	job->done.fault_address = address;
	return NULL;
}

/* @stream is that of a deflate or an inflate job. An operation that needs a queue is refused. */
void wde_job_run_direct(const struct wda_descriptor *desc, struct wde_stream *stream,
			struct wda_completion *done)
{
	struct wde_executor executor = { .direct_access = wde_direct_access };
	struct wde_job job = { .desc = *desc, .stream = stream };
	enum wde_step step = WDE_STEP_MORE;

	job.done.status = wde_op_needs_queue(desc->op) ? WDA_BAD_OP :
							 wde_op_check(desc, WDE_CPU_TAG_BITS);
	if (job.done.status != WDA_OK && stream)
		wde_codec_skip_job(stream, job.done.status);
	while (job.done.status == WDA_OK && step == WDE_STEP_MORE) {
		executor.budget = INT_MAX;
		step = wde_job_step(&executor, &job);
	}
	*done = job.done;
}
