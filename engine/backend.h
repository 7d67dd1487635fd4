/* SPDX-License-Identifier: GPL-2.0-or-later OR MIT */
/*
 * What the engine needs from a backend. Each binary has one backend, so these are plain functions
 * and not a table: indirect calls are slow in the kernel.
 */
#ifndef _WDE_BACKEND_H
#define _WDE_BACKEND_H

#include "engine.h"

/* Nanoseconds. It only has to be steady for one worker over a millisecond. */
u64 wde_backend_clock(void);

/* Sleeps for about a slice. */
void wde_backend_sleep(void);

/* wde_engine_has_work() has become true: wakes a worker if one sleeps. */
void wde_backend_wake_worker(struct wde_engine *engine);

/* Whether this worker may spend its CPU on polling an empty ring. */
bool wde_backend_may_poll(void);

/*
 * The next three are called by a worker that holds no translation, as its turn
 * ends. wde_queue_stop() waits for them, so they must not wait for its caller.
 */

/* Tells the driver that the queue has new completions, or has broken. */
void wde_backend_interrupt(struct wde_queue *queue);

/* Tells the driver that the queue's usage has a new bad access or timeout. */
void wde_backend_report(struct wde_queue *queue);

/*
 * Fills the cache for queue->miss, faulting the pages in if need be, and calls
 * wde_queue_resume() then or later.
 */
void wde_backend_translate(struct wde_queue *queue);

/* No worker has the queue. On return, no answer to a translation will come for it. */
void wde_backend_forget(struct wde_queue *queue);

/* Runs wde_jit_serve() on a new thread, and returns 0 or a negative errno. Not in the kernel. */
int wde_backend_start_compiler(struct wde_engine *engine);

/* These two may sleep. */
struct wde_stream *wde_backend_stream_alloc(u32 op);
void wde_backend_stream_free(struct wde_stream *stream);

/* The rest are called with translations held: they neither sleep nor allocate. */

/* The engine has written this process memory. */
void wde_backend_wrote(void *host, size_t len);

u32 wde_backend_crc32(u32 crc, const u8 *data, size_t len);
void wde_backend_sha256_blocks(u32 hash[8], const u8 *data, size_t blocks);

enum wde_flush {
	WDE_FLUSH_NONE,
	WDE_FLUSH_SYNC,		/* for inflate, this and the next mean that a job's input ends */
	WDE_FLUSH_FINISH,
	WDE_FLUSH_BLOCK,	/* only for inflate: it stops at the end of a block */
};

enum wde_codec_result {
	WDE_CODEC_MORE,
	WDE_CODEC_END,
	WDE_CODEC_ERROR,
};

struct wde_codec_io {
	const u8 *in;
	u8 *out;
	size_t in_len;
	size_t out_len;		/* never 0 */
	enum wde_flush flush;
	size_t budget;		/* what is left of the slice */
	size_t consumed;
	size_t produced;
	int data_type;		/* as zlib's inflate() leaves it */
	size_t cost;		/* in the units of @budget, or 0 if zlib did the work */
};

/* Starts a new raw deflate stream. The level is from 1 to 9, and inflate ignores it. */
void wde_backend_codec_reset(struct wde_stream *stream, int level);

/*
 * Runs until the input is used up or the output is full, as zlib does. Once the budget is spent,
 * it may also stop when it has consumed some of the input, but not all.
 */
enum wde_codec_result wde_backend_codec_run(struct wde_stream *stream, struct wde_codec_io *io);

#endif /* _WDE_BACKEND_H */
