// SPDX-License-Identifier: GPL-2.0-or-later
/* Which operations exist and what they accept, and those that keep no state. */
#include "internal.h"

#define USES_SRC	0x01
#define USES_DST	0x02
#define USES_STREAM	0x04
#define USES_CODEC	(USES_SRC | USES_DST | USES_STREAM)

#define CODEC_FLAGS	(WDA_F_FIRST | WDA_F_LAST | WDA_F_CONTINUE | WDA_F_CRC32)

/* Whatever an operation does not use must be zero, to leave room for growth. */
static const struct op_rules {
	u8 uses;
	u8 max_level;
	u16 flags;
	u64 max_arg;
} rules[] = {
	[WDA_OP_NOP] = { 0 },
	[WDA_OP_COPY] = { USES_SRC | USES_DST },
	[WDA_OP_FILL] = { USES_DST, .max_arg = 0xff },
	[WDA_OP_COMPARE] = { USES_SRC | USES_DST },
	[WDA_OP_CRC32] = { USES_SRC, .max_arg = 0xffffffff },
	[WDA_OP_SHA256] = { USES_SRC | USES_DST, .flags = WDA_F_FIRST | WDA_F_LAST,
			    .max_arg = ~0ULL },
	[WDA_OP_DEFLATE] = { USES_CODEC, .max_level = 9, .flags = CODEC_FLAGS | WDA_F_FLUSH },
	[WDA_OP_INFLATE] = { USES_CODEC, .flags = CODEC_FLAGS },
	[WDA_OP_RUN] = { USES_DST },
	[WDA_OP_WAIT] = { USES_SRC, .max_arg = 0xffffffff },
	[WDA_OP_WAKE] = { USES_SRC },
};

static bool overlap(u64 a, u64 a_len, u64 b, u64 b_len)
{
	return a_len && b_len && (a <= b ? b - a < a_len : a - b < b_len);
}

enum wda_status wde_op_check(const struct wda_descriptor *desc)
{
	const struct op_rules *rule;

	if (desc->op >= ARRAY_SIZE(rules))
		return WDA_BAD_OP;
	rule = &rules[array_index_nospec(desc->op, ARRAY_SIZE(rules))];
	if (desc->reserved || desc->flags & ~(rule->flags | WDA_F_HOLD) ||
	    desc->level > rule->max_level || desc->arg > rule->max_arg ||
	    (!(rule->uses & USES_SRC) && (desc->src | desc->src_len)) ||
	    (!(rule->uses & USES_DST) && (desc->dst | desc->dst_len)) ||
	    (!(rule->uses & USES_STREAM) && desc->stream))
		return WDA_BAD_FIELD;

	switch (desc->op) {
	case WDA_OP_COPY:
		if (desc->dst_len < desc->src_len)
			return WDA_OUTPUT_FULL;
		return overlap(desc->src, desc->src_len, desc->dst, desc->src_len) ?
		       WDA_OVERLAP : WDA_OK;
	case WDA_OP_COMPARE:
		return desc->dst_len == desc->src_len ? WDA_OK : WDA_BAD_FIELD;
	case WDA_OP_SHA256:
		return desc->flags & WDA_F_LAST && desc->dst_len < WDA_SHA256_SIZE ?
		       WDA_OUTPUT_FULL : WDA_OK;
	case WDA_OP_DEFLATE:
	case WDA_OP_INFLATE:
		/* With less, zlib would begin its marker again for ever. */
		if (desc->flags & WDA_F_FLUSH && desc->dst_len < WDA_FLUSH_ROOM)
			return WDA_BAD_FIELD;
		return overlap(desc->src, desc->src_len, desc->dst, desc->dst_len) ?
		       WDA_OVERLAP : WDA_OK;
	case WDA_OP_RUN:
		return desc->dst_len == sizeof(struct wda_context) && !(desc->dst % sizeof(u64)) &&
		       desc->dst % 4096 + desc->dst_len <= 4096 ? WDA_OK : WDA_BAD_FIELD;
	case WDA_OP_WAIT:
	case WDA_OP_WAKE:
		return desc->src_len == sizeof(u32) && !(desc->src % sizeof(u32)) ?
		       WDA_OK : WDA_BAD_FIELD;
	default:
		return WDA_OK;
	}
}

/* The next piece of both buffers of a copy or a comparison; 0 at a miss. */
static size_t access_both(struct wde_worker *worker, struct wde_queue *queue, const u8 **src,
			  u8 **dst, bool write)
{
	const struct wda_descriptor *desc = &queue->job.desc;
	u64 at = queue->job.done.consumed, left = desc->src_len - at;
	size_t len;

	*src = wde_access(worker, queue, desc->src + at, left, false);
	if (!*src)
		return 0;
	*dst = wde_access(worker, queue, desc->dst + at, left, write);
	if (!*dst)
		return 0;
	len = wde_page_part(desc->dst + at, wde_page_part(desc->src + at, left));
	worker->budget -= (int)len;
	return len;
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
	memcpy(dst, src, len);
	wde_body_wrote(dst, len);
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
	u64 left = job->desc.dst_len - job->done.produced;
	size_t len = wde_page_part(address, left);
	u8 *dst;

	if (!left)
		return WDE_STEP_DONE;
	dst = wde_access(worker, queue, address, left, true);
	if (!dst)
		return WDE_STEP_MISS;
	memset(dst, (u8)job->desc.arg, len);
	wde_body_wrote(dst, len);
	job->done.produced += len;
	worker->budget -= (int)len;
	return WDE_STEP_MORE;
}

static enum wde_step crc32_step(struct wde_worker *worker, struct wde_queue *queue)
{
	struct wde_job *job = &queue->job;
	u64 address = job->desc.src + job->done.consumed;
	u64 left = job->desc.src_len - job->done.consumed;
	size_t len = wde_page_part(address, left);
	const u8 *src;

	if (!job->done.consumed)
		job->done.result = job->desc.arg;
	if (!left)
		return WDE_STEP_DONE;
	src = wde_access(worker, queue, address, left, false);
	if (!src)
		return WDE_STEP_MISS;
	job->done.result = wde_body_crc32(job->done.result, src, len);
	job->done.consumed += len;
	worker->budget -= (int)len * WDE_COST_CRC32;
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
