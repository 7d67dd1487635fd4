// SPDX-License-Identifier: MIT
/* Runs a job on the CPU, with the results and the statuses that a device gives. */
#include <nettle/sha2.h>
#include <zlib.h>

#include "queue.h"

#define CHUNK		(256 * 1024UL)
#define AT(address)	((uint8_t *)(uintptr_t)(address))

/* How much to do next of what is left, which is not 0. With none, the job has its fault. */
size_t wda_host_reach(struct wda_result *result, uint64_t address, uint64_t len, bool write)
{
	size_t good = wda_bring_in(address, len < CHUNK ? len : CHUNK, write);

	if (!good) {
		result->status = WDA_FAULT;
		result->flags |= write ? WDA_C_WRITE : 0;
		result->fault_address = AT(address);
	}
	return good;
}

static bool reach_all(struct wda_result *result, uint64_t address, size_t len, bool write)
{
	for (size_t at = 0; at < len && result->status == WDA_OK;)
		at += wda_host_reach(result, address + at, len - at, write);
	return result->status == WDA_OK;
}

/* The next part of the source, or 0 at its end or at a fault. */
static size_t next_input(const struct wda_descriptor *desc, struct wda_result *result)
{
	uint64_t left = desc->src_len - result->consumed;

	return left ? wda_host_reach(result, desc->src + result->consumed, left, false) : 0;
}

static size_t next_pair(const struct wda_descriptor *desc, struct wda_result *result, bool write)
{
	size_t len = next_input(desc, result);

	return len ? wda_host_reach(result, desc->dst + result->consumed, len, write) : 0;
}

static void copy(const struct wda_descriptor *desc, struct wda_result *result)
{
	for (size_t len; (len = next_pair(desc, result, true)); result->consumed += len)
		memcpy(AT(desc->dst + result->consumed), AT(desc->src + result->consumed), len);
	result->produced = result->consumed;
}

static void compare(const struct wda_descriptor *desc, struct wda_result *result)
{
	for (size_t len; !result->value && (len = next_pair(desc, result, false));) {
		const uint8_t *a = AT(desc->src + result->consumed);
		const uint8_t *b = AT(desc->dst + result->consumed);
		size_t same = memcmp(a, b, len) ? 0 : len;

		while (same < len && a[same] == b[same])
			same++;
		if (same < len)
			result->value = a[same] < b[same] ? -1 : 1;
		result->consumed += same;
	}
}

static void fill(const struct wda_descriptor *desc, struct wda_result *result)
{
	while (result->produced < desc->dst_len && result->status == WDA_OK) {
		uint64_t at = desc->dst + result->produced;
		size_t len = wda_host_reach(result, at, desc->dst_len - result->produced, true);

		/* A process can map address 0. */
		if (len)
			/* NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker) */
			memset(AT(at), (int)desc->arg, len);
		result->produced += len;
	}
}

static void checksum(const struct wda_descriptor *desc, struct wda_result *result)
{
	uLong crc = desc->arg;

	for (size_t len; (len = next_input(desc, result)); result->consumed += len)
		crc = crc32_z(crc, AT(desc->src + result->consumed), len);
	result->value = (int64_t)crc;
}

static void hash(const struct wda_descriptor *desc, struct wda_result *result)
{
	struct wda_sha256_state state;
	struct sha256_ctx context;

	sha256_init(&context);
	if (!(desc->flags & WDA_F_FIRST)) {
		if (!reach_all(result, desc->arg, sizeof(state), false))
			return;
		memcpy(&state, AT(desc->arg), sizeof(state));
		memcpy(context.state, state.hash, sizeof(state.hash));
		context.count = state.length / SHA256_BLOCK_SIZE;
		sha256_update(&context, state.length % SHA256_BLOCK_SIZE, state.tail);
	}
	for (size_t len; (len = next_input(desc, result)); result->consumed += len)
		sha256_update(&context, len, AT(desc->src + result->consumed));

	if (desc->flags & WDA_F_LAST) {
		if (!reach_all(result, desc->dst, WDA_SHA256_SIZE, true))
			return;
		sha256_digest(&context, WDA_SHA256_SIZE, AT(desc->dst));
		result->produced = WDA_SHA256_SIZE;
	} else if (reach_all(result, desc->arg, sizeof(state), true)) {
		state = (struct wda_sha256_state){
			.length = context.count * SHA256_BLOCK_SIZE + context.index,
		};
		memcpy(state.hash, context.state, sizeof(state.hash));
		memcpy(state.tail, context.block, context.index);
		memcpy(AT(desc->arg), &state, sizeof(state));
	}
}

static bool has_stray_field(const struct wda_descriptor *desc)
{
	unsigned int flags = WDA_F_HOLD;
	bool has_src = desc->src || desc->src_len, has_dst = desc->dst || desc->dst_len;

	if (desc->op >= WDA_OP_SHA256)
		flags |= WDA_F_FIRST | WDA_F_LAST;
	if (desc->op >= WDA_OP_DEFLATE)
		flags |= WDA_F_CONTINUE | WDA_F_CRC32;
	if (desc->op == WDA_OP_DEFLATE)
		flags |= WDA_F_FLUSH;
	if (desc->op == WDA_OP_INFLATE && !(desc->flags & WDA_F_CRC32))
		flags |= WDA_F_BLOCKS;
	if (desc->reserved || desc->flags & ~flags ||
	    desc->level > (desc->op == WDA_OP_DEFLATE ? Z_BEST_COMPRESSION : 0))
		return true;

	switch (desc->op) {
	case WDA_OP_NOP:
		return has_src || has_dst || desc->arg;
	case WDA_OP_FILL:
		return has_src || desc->arg > UINT8_MAX;
	case WDA_OP_COMPARE:
		return desc->arg || desc->src_len != desc->dst_len;
	case WDA_OP_CRC32:
		return has_dst;
	case WDA_OP_SHA256:
		return false;
	default:
		return desc->arg || (desc->flags & WDA_F_FLUSH && desc->dst_len < WDA_FLUSH_ROOM);
	}
}

static enum wda_status judge(const struct wda_descriptor *desc)
{
	uint64_t written = desc->op == WDA_OP_COPY ? desc->src_len : desc->dst_len;

	if (desc->op > WDA_OP_INFLATE)
		return WDA_BAD_OP;
	if (has_stray_field(desc))
		return WDA_BAD_FIELD;
	if (desc->op == WDA_OP_SHA256 && desc->flags & WDA_F_LAST && written < WDA_SHA256_SIZE)
		return WDA_OUTPUT_FULL;
	if (desc->op != WDA_OP_COPY && desc->op < WDA_OP_DEFLATE)
		return WDA_OK;
	if (written > desc->dst_len)
		return WDA_OUTPUT_FULL;
	if (!written || !desc->src_len)
		return WDA_OK;
	if (desc->dst < desc->src ? desc->src - desc->dst < written :
				    desc->dst - desc->src < desc->src_len)
		return WDA_OVERLAP;
	return WDA_OK;
}

static void execute(const struct wda_descriptor *desc, struct wda_stream *stream,
		    struct wda_result *result)
{
	static void (*const operations[])(const struct wda_descriptor *, struct wda_result *) = {
		[WDA_OP_COPY] = copy,
		[WDA_OP_FILL] = fill,
		[WDA_OP_COMPARE] = compare,
		[WDA_OP_CRC32] = checksum,
		[WDA_OP_SHA256] = hash,
	};

	*result = (struct wda_result){ .status = judge(desc), .flags = WDA_C_HOST };
	if (stream)
		wda_host_codec_run(stream->codec, desc, result);
	else if (result->status == WDA_OK && desc->op < WDA_OP_DEFLATE && operations[desc->op])
		operations[desc->op](desc, result);
}

static int prepare(struct wda_queue *queue, const struct wda_job *job, struct wda_descriptor *desc,
		   struct wda_stream **stream)
{
	int err = wda_job_describe(queue, job, desc, stream);

	if (err || !*stream)
		return err;
	/* What the CPU has of it is older than what a device has had. */
	if (!(*stream)->on_cpu)
		wda_host_codec_end(*stream);
	(*stream)->on_cpu = true;
	return wda_host_codec_alloc(*stream);
}

/* One at a time, but without the lock, so that other threads' timeouts hold. */
OFF_PATH int wda_host_run(struct wda_queue *queue, struct wda_job *job)
{
	struct wda_descriptor desc;
	struct wda_stream *stream;
	int err;

	if (queue->cpu_runner && queue->event)
		wda_notify_update(queue);
	while (queue->cpu_runner)
		wda_condition_wait(&queue->news, &queue->lock, NULL);
	err = prepare(queue, job, &desc, &stream);
	if (err)
		return err;
	__atomic_store_n(&queue->cpu_runner, wda_self(), __ATOMIC_RELAXED);
	wda_unlock(queue);
	execute(&desc, stream, &job->result);
	wda_mutex_lock(&queue->lock);
	__atomic_store_n(&queue->cpu_runner, 0, __ATOMIC_RELAXED);
	wda_condition_broadcast(&queue->news);
	wda_job_finish(queue, job);
	return 0;
}

/* No other job is running on the CPU. */
int wda_host_run_locked(struct wda_queue *queue, struct wda_job *job)
{
	struct wda_descriptor desc;
	struct wda_stream *stream;
	int err = prepare(queue, job, &desc, &stream);

	if (err)
		return err;
	execute(&desc, stream, &job->result);
	wda_job_finish(queue, job);
	return 0;
}
