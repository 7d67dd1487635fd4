// SPDX-License-Identifier: MIT
/*
 * Compresses one *segment*: some whole blocks that begin and end on a byte boundary. A segment
 * depends only on the window before it, so either a device or the CPU can make it.
 */
#include "internal.h"

/* Room for a flush marker. Larger output is replaced by stored blocks, so deflateBound() holds. */
#define ALLOWANCE	8

bool suits_device(const struct settings *settings)
{
	return settings->level && settings->strategy == Z_DEFAULT_STRATEGY && !settings->tuned;
}

/* Marks the state of both the device and zlib as out of date. */
void compressor_forget(struct compressor *compressor)
{
	compressor->tag = 0;
	compressor->cpu_is_current = false;
}

void compressor_release(struct compressor *compressor)
{
	if (compressor->cpu.state) {
		UNINTERRUPTED_IN_SCOPE();

		real()->deflateEnd(&compressor->cpu);
	}
	compressor_forget(compressor);
}

/* A device takes no dictionary. It compresses the window, and that output is dropped. */
static enum wda_status restart_stream(const struct compressor *compressor, struct context *context,
				      struct wda_job *job)
{
	size_t len = window_len(&compressor->window);
	struct wda_job primer;

	if (!len) {
		job->flags |= WDA_F_FIRST;
		return context_run(context, job);
	}
	wda_prep_deflate(&primer, NULL, WDA_F_FIRST | WDA_F_FLUSH, job->dst, job->dst_len,
			 window_tail(&compressor->window, len), len, job->level);
	return context_run(context, &primer) == WDA_OK ? context_run(context, job) : WDA_BAD_STREAM;
}

static enum wda_status on_device(struct compressor *compressor, struct wda_job *job)
{
	struct context *context = context_take(WDA_OP_DEFLATE, compressor->tag);
	enum wda_status status = WDA_BAD_STREAM;
	static uint64_t tags;

	if (!context)
		return WDA_NO_DEVICE;
	if (compressor->tag && compressor->tag == context->tag)
		status = context_run(context, job);
	if (status == WDA_BAD_STREAM)
		status = restart_stream(compressor, context, job);
	compressor_forget(compressor);
	if (status == WDA_OK)
		compressor->tag = __atomic_add_fetch(&tags, 1, __ATOMIC_RELAXED);
	__atomic_store_n(&context->tag, compressor->tag, __ATOMIC_RELAXED);
	context_put(context);
	return status;
}

static bool start_cpu(z_streamp cpu, const struct settings *settings)
{
	UNINTERRUPTED_IN_SCOPE();

	return real()->deflateInit2_(cpu, settings->level, Z_DEFLATED, -MAX_WBITS,
				     settings->mem_level, settings->strategy, ZLIB_VERSION,
				     sizeof(*cpu)) == Z_OK;
}

static bool prepare_cpu(struct compressor *compressor)
{
	const struct settings *settings = &compressor->settings;
	size_t len = window_len(&compressor->window);
	const uint8_t *window = window_tail(&compressor->window, len);
	z_streamp cpu = &compressor->cpu;

	if (compressor->cpu_is_current)
		return true;
	if (cpu->state)
		real()->deflateReset(cpu);
	else if (!start_cpu(cpu, settings))
		return false;
	if (settings->tuned)
		real()->deflateTune(cpu, settings->good_length, settings->max_lazy,
				    settings->nice_length, settings->max_chain);
	return real()->deflateSetDictionary(cpu, window, len) == Z_OK;
}

static enum wda_status on_cpu(struct compressor *compressor, struct wda_job *job)
{
	bool last = job->flags & WDA_F_LAST;
	z_streamp cpu = &compressor->cpu;
	int ret;

	if (!prepare_cpu(compressor))
		return WDA_NO_MEMORY;
	cpu->next_in = job->src;
	cpu->avail_in = job->src_len;
	cpu->next_out = job->dst;
	cpu->avail_out = job->dst_len;
	ret = real()->deflate(cpu, last ? Z_FINISH : Z_SYNC_FLUSH);
	job->result.produced = job->dst_len - cpu->avail_out;
	compressor->tag = 0;
	compressor->cpu_is_current = true;
	if (ret == Z_STREAM_END || (ret == Z_OK && cpu->avail_out))
		return WDA_OK;
	/* zlib-ng's deflateReset() cannot be trusted in the middle of a block. */
	compressor_release(compressor);
	return WDA_OUTPUT_FULL;
}

static bool try_compress(struct compressor *compressor, struct bits *out, const uint8_t *data,
			 size_t len, bool last)
{
	const struct settings *settings = &compressor->settings;
	enum wda_status status = WDA_NO_DEVICE;
	struct wda_job job;

	if (!settings->level)
		return false;
	wda_prep_deflate(&job, NULL, last ? WDA_F_LAST : WDA_F_FLUSH, out->next,
			 stored_size(len) + ALLOWANCE, data, len, settings->level);
	/* For a stream's short end, one job costs less than giving the CPU the window. */
	if ((len >= WORTH_OFFLOADING || (last && !compressor->cpu_is_current)) &&
	    suits_device(settings))
		status = on_device(compressor, &job);
	if (status != WDA_OK && status != WDA_OUTPUT_FULL)
		status = on_cpu(compressor, &job);
	if (status == WDA_OK)
		out->next += job.result.produced;
	return status == WDA_OK;
}

/* It cannot fail, since stored blocks need no memory. */
void compress_segment(struct compressor *compressor, struct bits *out, const uint8_t *data,
		      size_t len, int flush)
{
	bool last = flush == Z_FINISH;
	bool needs_mark = !last && flush != Z_NO_FLUSH && flush != Z_BLOCK;

	/* deflatePrime() has left a partial byte. */
	if (len && out->count)
		put_stored(out, NULL, 0, false);

	if (!len) {
		if (last || needs_mark)
			put_stored(out, NULL, 0, last);
	} else if (!try_compress(compressor, out, data, len, last)) {
		compressor_forget(compressor);
		put_stored(out, data, len, last);
		if (needs_mark)
			put_stored(out, NULL, 0, false);
	}

	window_add(&compressor->window, data, len);
	if (flush == Z_FULL_FLUSH) {
		compressor->window.end = 0;
		compressor_forget(compressor);
	}
}
