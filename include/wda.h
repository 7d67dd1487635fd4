/* SPDX-License-Identifier: MIT */
/*
 * libwda: runs jobs, threads, programs and graphs on a WDA accelerator, or on the
 * CPU when there is none. Buffers are ordinary memory.
 * Documentation/libwda.md is the guide.
 *
 * A call that returns int gives a negative errno on failure, and one that
 * returns a pointer gives NULL and sets errno. wda_last_error() has the reason
 * in words. Threads may share a queue, and a child of fork() may go on using
 * its parent's. Wherever a queue is expected, NULL is the calling thread's own.
 */
#ifndef WDA_H
#define WDA_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "uapi/wda_ring.h"
#include "wda_graph.h"
#include "wda_program.h"

#ifdef __cplusplus
extern "C" {
#endif

struct wda_queue;
struct wda_stream;
struct wda_thread;

/* Calling a function with this mark runs it on the device, if wdcc has compiled it. */
#ifdef __WDCC__
#define WD_KERNEL	__attribute__((__annotate__("wd_kernel")))
#else
#define WD_KERNEL
#endif

/* In wda_result.flags, beside WDA_C_END and WDA_C_WRITE: the job ran on the CPU. */
#define WDA_C_HOST	0x10000

struct wda_result {
	uint32_t status;	/* enum wda_status */
	uint32_t flags;
	size_t consumed;	/* of src; for a comparison, the length that is equal */
	size_t produced;	/* of dst */
	int64_t value;		/* a CRC-32, or a comparison's -1, 0 or 1 */
	void *fault_address;
	const char *function;	/* where a thread failed, or NULL */
	uint64_t reserved[2];
};

/*
 * The caller owns a job, and fills it in with a wda_prep_*() call. From its
 * submission until it is given back, the job and its buffers must be left alone.
 */
struct wda_job {
	uint8_t op;		/* enum wda_op */
	uint8_t level;
	uint16_t flags;		/* WDA_F_* */
	uint32_t value;		/* the byte to fill with, or the CRC so far */
	const void *src;
	size_t src_len;
	void *dst;
	size_t dst_len;
	struct wda_stream *stream;
	struct wda_sha256_state *state;
	uint64_t reserved[4];	/* zero */

	void *user;		/* the caller's */
	struct wda_result result;

	struct {
		struct wda_job *next, *prev;
		uint32_t place, awaited;
	} library;
};

/* Blocking calls */

int wda_nop(struct wda_queue *queue);

/* The buffers must not overlap. */
int wda_copy(struct wda_queue *queue, void *dst, const void *src, size_t len);
int wda_fill(struct wda_queue *queue, void *dst, int byte, size_t len);

/* Sets *@order as memcmp() would, and *@equal to the length that matches. Either may be NULL. */
int wda_compare(struct wda_queue *queue, const void *a, const void *b, size_t len, int *order,
		size_t *equal);

/* Updates *@crc, which starts as 0. This is gzip's CRC. */
int wda_crc32(struct wda_queue *queue, uint32_t *crc, const void *src, size_t len);
int wda_sha256(struct wda_queue *queue, uint8_t digest[WDA_SHA256_SIZE], const void *src,
	       size_t len);

/*
 * A whole raw deflate stream (RFC 1951). *@dst_len is the room before the call,
 * and the length after it. @level is 1 to 9, or 0 for the default of 6.
 */
int wda_deflate(struct wda_queue *queue, void *dst, size_t *dst_len, const void *src,
		size_t src_len, int level);
int wda_inflate(struct wda_queue *queue, void *dst, size_t *dst_len, const void *src,
		size_t src_len);

/* Room that is always enough for wda_deflate(). */
size_t wda_deflate_bound(size_t src_len);

/* Runs any job, and waits for it. */
int wda_run(struct wda_queue *queue, struct wda_job *job);

/* About the calling thread's last blocking call other than wda_run(), or call of a kernel */
const struct wda_result *wda_last_result(void);
const char *wda_last_device(void);

/* Why the calling thread's last failed call failed. */
const char *wda_last_error(void);

/* Queues */

/* For wda_open(): waits sleep at once, and never spin. */
#define WDA_OPEN_SLEEP	0x1
/* Its jobs go before other processes'. It needs CAP_SYS_NICE, or an RLIMIT_RTPRIO above 0. */
#define WDA_OPEN_REALTIME	0x2

/*
 * @device is a name such as "wd_pci-0", or "host" for the CPU. NULL means the
 * one in $WD_DEVICE, or failing that the best there is.
 */
struct wda_queue *wda_open(const char *device, unsigned int flags);

/* Drops unfinished jobs; nothing touches their memory afterwards. Close the streams first. */
void wda_close(struct wda_queue *queue);

/* Where the queue's jobs go: a device's name, or "host". */
const char *wda_queue_device(struct wda_queue *queue);

/*
 * Starts up to @count jobs, which run in order. Returns how many it took, or
 * -EAGAIN when the queue is full. Each comes back once, from wda_reap() or
 * wda_wait().
 */
int wda_submit(struct wda_queue *queue, struct wda_job *jobs, unsigned int count);

/*
 * Gives back up to @max finished jobs, and returns how many. Waits up to
 * @timeout_ms for the first: 0 only looks, and -1 waits for as long as there are
 * jobs to wait for.
 */
int wda_reap(struct wda_queue *queue, struct wda_job **jobs, unsigned int max, int timeout_ms);

/* Gives back this job and returns its outcome. After -ETIMEDOUT it is still under way. */
int wda_wait(struct wda_queue *queue, struct wda_job *job, int timeout_ms);

/*
 * Ends a job early, unless it has finished. On return nothing touches its
 * buffers. It comes back as usual.
 */
int wda_cancel(struct wda_queue *queue, struct wda_job *job);

/* As wda_wait(), but when the time is up it cancels the job, and then gives -ETIMEDOUT. */
int wda_wait_or_cancel(struct wda_queue *queue, struct wda_job *job, int timeout_ms);

/*
 * Waits up to @timeout_ms for all of the queue's jobs, and cancels the rest.
 * Returns how many it cancelled. All of them then wait for wda_reap() or wda_wait().
 */
int wda_drain(struct wda_queue *queue, int timeout_ms);

/* The outcome of a job that has come back: 0, or an errno and a wda_last_error(). */
int wda_job_error(const struct wda_job *job);

/* For poll() and epoll: readable when wda_reap() has something to do. The queue owns it. */
int wda_fd(struct wda_queue *queue);

/* Threads. @device is as for wda_open(). One caller at a time may start, join or destroy one. */

/* A thread that will run @function(@arg). Any function that wdcc could offload will do. */
struct wda_thread *wda_thread_create(const char *device, void *(*function)(void *), void *arg);

/* A thread that will run one job, which has no stream. */
struct wda_thread *wda_thread_create_job(const char *device, struct wda_job *job);

/* The default is 8 MiB, of which only what is used takes memory. */
int wda_thread_set_stack_size(struct wda_thread *thread, size_t size);

/* A thread that has been joined can be started again. */
int wda_thread_start(struct wda_thread *thread);

/* Waits for the thread, and returns its outcome. @value, unless NULL, gets what it returned. */
int wda_thread_join(struct wda_thread *thread, void **value);

/* After -ETIMEDOUT the thread is still under way. */
int wda_thread_timed_join(struct wda_thread *thread, void **value, int timeout_ms);

/* On return the device has stopped running the thread. It must still be joined. */
int wda_thread_cancel(struct wda_thread *thread);

/* How the thread last ended, and where it was last started. */
const struct wda_result *wda_thread_result(const struct wda_thread *thread);
const char *wda_thread_device(const struct wda_thread *thread);

/* Cancels and joins it first, if need be. */
void wda_thread_destroy(struct wda_thread *thread);

/*
 * Calls @body on parts of [@begin, @end), in threads on all of the device's
 * workers, and waits. If one fails, it cancels the rest and returns that outcome.
 */
int wda_parallel_for(const char *device, size_t begin, size_t end,
		     void (*body)(size_t begin, size_t end, void *arg), void *arg);

/* Streams */

/* A context for compressed streams that span jobs. @op is WDA_OP_DEFLATE or WDA_OP_INFLATE. */
struct wda_stream *wda_stream_open(struct wda_queue *queue, enum wda_op op);

/* Its jobs must have finished. */
void wda_stream_close(struct wda_stream *stream);

/* Filling in jobs */

static inline void wda_prep(struct wda_job *job, enum wda_op op, void *dst, size_t dst_len,
			    const void *src, size_t src_len)
{
	/* In parts, which compilers store directly; the whole would be a slow string operation. */
	memset(job, 0, offsetof(struct wda_job, reserved));
	memset(job->reserved, 0, sizeof(job->reserved));
	memset(&job->result, 0, sizeof(job->result));
	memset(&job->library, 0, sizeof(job->library));
	job->user = NULL;
	job->op = (uint8_t)op;
	job->dst = dst;
	job->dst_len = dst_len;
	job->src = src;
	job->src_len = src_len;
}

static inline void wda_prep_nop(struct wda_job *job)
{
	wda_prep(job, WDA_OP_NOP, NULL, 0, NULL, 0);
}

static inline void wda_prep_copy(struct wda_job *job, void *dst, const void *src, size_t len)
{
	wda_prep(job, WDA_OP_COPY, dst, len, src, len);
}

static inline void wda_prep_fill(struct wda_job *job, void *dst, int byte, size_t len)
{
	wda_prep(job, WDA_OP_FILL, dst, len, NULL, 0);
	job->value = (uint8_t)byte;
}

static inline void wda_prep_compare(struct wda_job *job, const void *a, const void *b, size_t len)
{
	wda_prep(job, WDA_OP_COMPARE, (void *)b, len, a, len);
}

static inline void wda_prep_crc32(struct wda_job *job, uint32_t crc, const void *src, size_t len)
{
	wda_prep(job, WDA_OP_CRC32, NULL, 0, src, len);
	job->value = crc;
}

/*
 * A part of a hash: WDA_F_FIRST begins it, and WDA_F_LAST writes @digest.
 * @state carries it from job to job, and a job with both flags needs none.
 */
static inline void wda_prep_sha256(struct wda_job *job, struct wda_sha256_state *state,
				   unsigned int flags, uint8_t *digest, const void *src, size_t len)
{
	wda_prep(job, WDA_OP_SHA256, digest, digest ? WDA_SHA256_SIZE : 0, src, len);
	job->state = state;
	job->flags = (uint16_t)flags;
}

/* With no @stream, the job is a whole stream by itself. @level counts with WDA_F_FIRST. */
static inline void wda_prep_deflate(struct wda_job *job, struct wda_stream *stream,
				    unsigned int flags, void *dst, size_t dst_len, const void *src,
				    size_t src_len, int level)
{
	wda_prep(job, WDA_OP_DEFLATE, dst, dst_len, src, src_len);
	job->stream = stream;
	job->flags = (uint16_t)flags;
	job->level = (unsigned int)level > UINT8_MAX ? UINT8_MAX : (uint8_t)level;
}

static inline void wda_prep_inflate(struct wda_job *job, struct wda_stream *stream,
				    unsigned int flags, void *dst, size_t dst_len, const void *src,
				    size_t src_len)
{
	wda_prep(job, WDA_OP_INFLATE, dst, dst_len, src, src_len);
	job->stream = stream;
	job->flags = (uint16_t)flags;
}

/* Turns a stream's job that fell short into the job that goes on from there. */
static inline void wda_prep_continue(struct wda_job *job, void *dst, size_t dst_len)
{
	job->src = (const char *)job->src + job->result.consumed;
	job->src_len -= job->result.consumed;
	job->dst = dst;
	job->dst_len = dst_len;
	job->flags = (uint16_t)((job->flags & ~WDA_F_FIRST) | WDA_F_CONTINUE);
}

#ifdef __cplusplus
}
#endif

#endif /* WDA_H */
