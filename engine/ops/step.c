// SPDX-License-Identifier: GPL-2.0-or-later OR MIT
/* Takes a job's next step, whatever its operation. A new operation gets its case here. */
#include "../internal.h"

/* Copies all or none of a structure that is smaller than a page. */
bool wde_transfer(struct wde_executor *executor, struct wde_job *job, u64 address, void *buffer,
		  size_t len, bool write)
{
	size_t part[2] = { wde_page_part(address, len) };
	u8 *host[2], *bytes = buffer;
	int parts = part[0] < len ? 2 : 1;

	part[1] = len - part[0];
	for (int i = 0; i < parts; i++) {
		u64 left = len;

		host[i] = wde_job_access(executor, job, address, &left, write);
		if (!host[i])
			return false;
		address += part[i];
		len -= part[i];
	}
	for (int i = 0; i < parts; bytes += part[i++]) {
		if (write) {
			memcpy(host[i], bytes, part[i]);
			wde_backend_wrote(host[i], part[i]);
		} else {
			memcpy(bytes, host[i], part[i]);
		}
	}
	return true;
}

/* For the operations that need no queue, and so can run on a program's own thread too. */
enum wde_step wde_job_step(struct wde_executor *executor, struct wde_job *job)
{
	switch (job->desc.op) {
	case WDA_OP_NOP:
		return WDE_STEP_DONE;
	case WDA_OP_COPY:
		return wde_copy_step(executor, job);
	case WDA_OP_FILL:
		return wde_fill_step(executor, job);
	case WDA_OP_COMPARE:
		return wde_compare_step(executor, job);
	case WDA_OP_CRC32:
		return wde_crc32_step(executor, job);
	case WDA_OP_SHA256:
		return wde_sha256_step(executor, job);
	case WDA_OP_DEFLATE:
	case WDA_OP_INFLATE:
		return wde_codec_step(executor, job);
	default:
		return wde_job_end(job, WDA_BAD_OP);
	}
}

enum wde_step wde_queue_step(struct wde_worker *worker, struct wde_queue *queue)
{
	struct wde_job *job = &queue->job;

	if (job->desc.op == WDA_OP_RUN)
		return wde_thread_step(worker, queue);
	if (job->desc.op == WDA_OP_WAIT)
		return wde_wait_step(worker, queue);
	if (job->desc.op == WDA_OP_WAKE)
		return wde_wake_step(worker, queue);
	if (job->desc.stream && !job->begun)
		wde_stream_find(queue);
	return wde_job_step(&worker->executor, job);
}
