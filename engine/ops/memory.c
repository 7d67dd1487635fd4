// SPDX-License-Identifier: GPL-2.0-or-later OR MIT
/* The operations that keep no state, and the way to each operation's step. */
#include "../internal.h"

/* The next piece of both buffers of a copy or a comparison; 0 at a miss. */
static u64 access_both(struct wde_worker *worker, struct wde_queue *queue, const u8 **src,
		       u8 **dst, bool write)
{
	const struct wda_descriptor *desc = &queue->job.desc;
	u64 at = queue->job.done.consumed, src_len = desc->src_len - at, dst_len = src_len;

	*src = wde_access_run(worker, queue, desc->src + at, &src_len, false);
	if (!*src)
		return 0;
	*dst = wde_access_run(worker, queue, desc->dst + at, &dst_len, write);
	return *dst ? min_t(u64, src_len, dst_len) : 0;
}

static enum wde_step copy_step(struct wde_worker *worker, struct wde_queue *queue)
{
	struct wde_job *job = &queue->job;
	const u8 *src;
	size_t len;
	u8 *dst;

	if (job->done.consumed == job->desc.src_len)
		return WDE_STEP_DONE;
	len = access_both(worker, queue, &src, &dst, true);
	if (!len)
		return WDE_STEP_MISS;
	len = wde_spend(worker, len, 1);
	memcpy(dst, src, len);
	wde_backend_wrote(dst, len);
	job->done.consumed += len;
	job->done.produced += len;
	return WDE_STEP_MORE;
}

static enum wde_step compare_step(struct wde_worker *worker, struct wde_queue *queue)
{
	struct wde_job *job = &queue->job;
	const u8 *a;
	size_t len;
	u8 *b;

	if (job->done.consumed == job->desc.src_len)
		return WDE_STEP_DONE;
	len = access_both(worker, queue, &a, &b, false);
	if (!len)
		return WDE_STEP_MISS;
	len = wde_spend(worker, min_t(size_t, len, WDE_PAGE_SIZE), 1);
	/* The bytes may change under us, so the search may find nothing. */
	for (size_t i = memcmp(a, b, len) ? 0 : len; i < len; i++) {
		int order = READ_ONCE(a[i]) - READ_ONCE(b[i]);

		if (order) {
			job->done.consumed += i;
			job->done.result = order < 0 ? -1ULL : 1;
			return WDE_STEP_DONE;
		}
	}
	job->done.consumed += len;
	return WDE_STEP_MORE;
}

static enum wde_step fill_step(struct wde_worker *worker, struct wde_queue *queue)
{
	struct wde_job *job = &queue->job;
	u64 address = job->desc.dst + job->done.produced;
	u64 len = job->desc.dst_len - job->done.produced;
	u8 *dst;

	if (!len)
		return WDE_STEP_DONE;
	dst = wde_access_run(worker, queue, address, &len, true);
	if (!dst)
		return WDE_STEP_MISS;
	len = wde_spend(worker, len, 1);
	memset(dst, (u8)job->desc.arg, len);
	wde_backend_wrote(dst, len);
	job->done.produced += len;
	return WDE_STEP_MORE;
}

static enum wde_step crc32_step(struct wde_worker *worker, struct wde_queue *queue)
{
	struct wde_job *job = &queue->job;
	u64 address = job->desc.src + job->done.consumed;
	u64 len = job->desc.src_len - job->done.consumed;
	const u8 *src;

	if (!job->done.consumed)
		job->done.result = job->desc.arg;
	if (!len)
		return WDE_STEP_DONE;
	src = wde_access_run(worker, queue, address, &len, false);
	if (!src)
		return WDE_STEP_MISS;
	len = wde_spend(worker, len, WDE_COST_CRC32);
	job->done.result = wde_backend_crc32(job->done.result, src, len);
	job->done.consumed += len;
	return WDE_STEP_MORE;
}

enum wde_step wde_op_step(struct wde_worker *worker, struct wde_queue *queue)
{
	switch (queue->job.desc.op) {
	case WDA_OP_COPY:
		return copy_step(worker, queue);
	case WDA_OP_FILL:
		return fill_step(worker, queue);
	case WDA_OP_COMPARE:
		return compare_step(worker, queue);
	case WDA_OP_CRC32:
		return crc32_step(worker, queue);
	case WDA_OP_SHA256:
		return wde_sha256_step(worker, queue);
	case WDA_OP_DEFLATE:
	case WDA_OP_INFLATE:
		return wde_stream_step(worker, queue);
	case WDA_OP_RUN:
		return wde_thread_step(worker, queue);
	case WDA_OP_WAIT:
		return wde_wait_step(worker, queue);
	case WDA_OP_WAKE:
		return wde_wake_step(worker, queue);
	default:
		return WDE_STEP_DONE;
	}
}
