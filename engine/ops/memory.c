// SPDX-License-Identifier: GPL-2.0-or-later OR MIT
/* The operations that keep no state between jobs: copy, compare, fill and CRC-32. */
#include "../internal.h"

/* Finds the next piece of both buffers. Returns its length, or 0 at a miss. */
static u64 wde_access_both(struct wde_executor *executor, struct wde_job *job, const u8 **src,
			   u8 **dst, bool write)
{
	const struct wda_descriptor *desc = &job->desc;
	u64 at = job->done.consumed, src_len = desc->src_len - at, dst_len = src_len;

	*src = wde_job_access(executor, job, desc->src + at, &src_len, false);
	if (!*src)
		return 0;
	*dst = wde_job_access(executor, job, desc->dst + at, &dst_len, write);
	return *dst ? min_t(u64, src_len, dst_len) : 0;
}

enum wde_step wde_copy_step(struct wde_executor *executor, struct wde_job *job)
{
	const u8 *src;
	size_t len;
	u8 *dst;

	if (job->done.consumed == job->desc.src_len)
		return WDE_STEP_DONE;
	len = wde_access_both(executor, job, &src, &dst, true);
	if (!len)
		return WDE_STEP_MISS;
	len = wde_spend(executor, len, 1);
	memcpy(dst, src, len);
	wde_backend_wrote(dst, len);
	job->done.consumed += len;
	job->done.produced += len;
	return WDE_STEP_MORE;
}

enum wde_step wde_compare_step(struct wde_executor *executor, struct wde_job *job)
{
	const u8 *a;
	size_t len;
	u8 *b;

	if (job->done.consumed == job->desc.src_len)
		return WDE_STEP_DONE;
	len = wde_access_both(executor, job, &a, &b, false);
	if (!len)
		return WDE_STEP_MISS;
	len = wde_spend(executor, wde_step_size(executor, len, WDE_STEP_BYTES), 1);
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

enum wde_step wde_fill_step(struct wde_executor *executor, struct wde_job *job)
{
	u64 address = job->desc.dst + job->done.produced;
	u64 len = job->desc.dst_len - job->done.produced;
	u8 *dst;

	if (!len)
		return WDE_STEP_DONE;
	dst = wde_job_access(executor, job, address, &len, true);
	if (!dst)
		return WDE_STEP_MISS;
	len = wde_spend(executor, len, 1);
	memset(dst, (u8)job->desc.arg, len);
	wde_backend_wrote(dst, len);
	job->done.produced += len;
	return WDE_STEP_MORE;
}

enum wde_step wde_crc32_step(struct wde_executor *executor, struct wde_job *job)
{
	u64 address = job->desc.src + job->done.consumed;
	u64 len = job->desc.src_len - job->done.consumed;
	const u8 *src;

	if (!job->done.consumed)
		job->done.result = job->desc.arg;
	if (!len)
		return WDE_STEP_DONE;
	src = wde_job_access(executor, job, address, &len, false);
	if (!src)
		return WDE_STEP_MISS;
	len = wde_spend(executor, len, WDE_COST_CRC32);
	job->done.result = wde_backend_crc32(job->done.result, src, len);
	job->done.consumed += len;
	return WDE_STEP_MORE;
}
