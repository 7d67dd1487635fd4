/* SPDX-License-Identifier: MIT */
/*
 * libwda: runs jobs, threads, programs and graphs on a WDA accelerator, or on the
 * CPU when there is none. Buffers are ordinary memory.
 *
 * A call that returns int gives a negative errno on failure, and one that
 * returns a pointer gives NULL and sets errno. wda_last_error() has the reason
 * in words. Threads may share a queue, and a child of fork() may go on using
 * its parent's. Wherever a queue is expected, NULL is the calling thread's own.
 *
 * Link: -lwda
 * See also: wda_last_error(3), libwda(7), warpdrive-errors(7)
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

/**
 * WD_KERNEL - mark a function to run on the accelerator
 *
 * It goes before the function's type: `static WD_KERNEL long sum(void)`. If
 * wdcc(1) has compiled the function, a call runs it on the device, and waits.
 * Under another compiler the mark means nothing.
 */
#ifdef __WDCC__
#define WD_KERNEL	__attribute__((__annotate__("wd_kernel")))
#else
#define WD_KERNEL
#endif

/**
 * wda_last_error - say how the thread's last call went, and where it ran
 *
 * Return: Each gives memory of the calling thread's, which its next call of
 * libwda may change. None gives NULL.
 */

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

/* Why the last call that failed did so, in words. A deadlock's report has several lines. */
const char *wda_last_error(void);

/*
 * About the last blocking call other than wda_run(), or call of a kernel: its
 * result, and a device's name or "host". The name is "" if the job did not start.
 */
const struct wda_result *wda_last_result(void);
const char *wda_last_device(void);

/**
 * wda_run - run a job and wait for it, or learn a job's outcome
 *
 * @queue is from wda_open(), or NULL for the calling thread's own.
 *
 * Return: 0 or a negative errno. The job's result has the details.
 *
 * Errors: Those of wda_submit() but EAGAIN, and the job's outcome:
 * * EFAULT: A buffer could not be read or written.
 * * ENOSPC: The output does not fit.
 * * EBADMSG, ENODATA: The compressed data is corrupt, or ends too soon.
 * * EINVAL, EOPNOTSUPP: A field is wrong or the buffers overlap; no such operation.
 * * EPROTO: The stream has not begun, has ended, or needs wda_prep_continue().
 * * ECANCELED: It was cancelled, or is the parent process's.
 * * ETIME: It had more of the device's time than max_job_ms.
 * * ENODEV, EIO: The device went away, or hung on this queue.
 * * EINPROGRESS: It has not finished.
 */

/*
 * The caller owns a job, and fills it in with wda_prep() or its kin. From its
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

/* Runs any job, and waits for it. */
int wda_run(struct wda_queue *queue, struct wda_job *job);

/* The outcome of a job that has come back. A failure sets wda_last_error(). */
int wda_job_error(const struct wda_job *job);

/**
 * wda_copy - copy, fill, compare and hash memory on an accelerator
 *
 * Each call runs one job and waits for it. Buffers are any memory of the process,
 * at any alignment and of any length. @queue is from wda_open(), or NULL for the
 * calling thread's own.
 *
 * Return: 0 or a negative errno.
 *
 * Errors: Those of wda_run(), and chiefly:
 * * EFAULT: A buffer could not be read or written. wda_last_result() has the address.
 * * EINVAL: The buffers of a copy overlap.
 */

/* As memcpy() and memset(). */
int wda_copy(struct wda_queue *queue, void *dst, const void *src, size_t len);
int wda_fill(struct wda_queue *queue, void *dst, int byte, size_t len);

/* Sets *@order as memcmp() would, and *@equal to the length that matches. Either may be NULL. */
int wda_compare(struct wda_queue *queue, const void *a, const void *b, size_t len, int *order,
		size_t *equal);

/* Updates *@crc, which starts as 0. This is gzip's CRC. */
int wda_crc32(struct wda_queue *queue, uint32_t *crc, const void *src, size_t len);

/* Writes the 32 bytes of a whole message's hash. For one in parts, see wda_prep_sha256(). */
int wda_sha256(struct wda_queue *queue, uint8_t digest[WDA_SHA256_SIZE], const void *src,
	       size_t len);

/* Does nothing, in its turn. */
int wda_nop(struct wda_queue *queue);

/**
 * wda_deflate - compress and decompress a buffer on an accelerator
 *
 * The compressed form is a whole raw deflate stream (RFC 1951), with no zlib or
 * gzip wrapper. *@dst_len is the room before the call, and the length of the
 * output after it, even after a failure. @queue is from wda_open(), or NULL for
 * the calling thread's own. For data in parts, see wda_stream_open().
 *
 * Return: wda_deflate() and wda_inflate() give 0 or a negative errno.
 *
 * Errors: Those of wda_run(), and chiefly:
 * * ENOSPC: The output does not fit.
 * * EBADMSG: The input is not a deflate stream.
 * * ENODATA: The input ends before the stream does.
 * * EINVAL: @level is out of range, or the buffers overlap.
 */

/* @level is 1 to 9, or 0 for the default of 6. */
int wda_deflate(struct wda_queue *queue, void *dst, size_t *dst_len, const void *src,
		size_t src_len, int level);

/* Stops at the stream's end. wda_last_result() says how much of @src it consumed. */
int wda_inflate(struct wda_queue *queue, void *dst, size_t *dst_len, const void *src,
		size_t src_len);

/* Room that is always enough for wda_deflate(). */
size_t wda_deflate_bound(size_t src_len);

/**
 * wda_open - open and close a queue for jobs
 *
 * Threads may share a queue, and a child of fork() may go on using its parent's.
 * Wherever a queue is expected, NULL is the calling thread's own, which is opened
 * at its first use and closed when the thread ends.
 *
 * Return: A queue, or a name that it owns. On failure, NULL with errno set.
 *
 * Errors: With no device named, one that cannot be opened is passed over.
 * * EINVAL: A flag is unknown.
 * * EPERM: The caller has no right to WDA_OPEN_REALTIME.
 * * ENODEV: The device is missing, out of service, or not a WDA.
 * * EACCES, ENOENT, EBUSY, EDQUOT, EMFILE: As for wd_request_ctx().
 * * ENOMEM: Out of memory.
 */

/* Waits sleep at once, and never spin. */
#define WDA_OPEN_SLEEP	0x1
/* Its jobs go before other processes'. It needs CAP_SYS_NICE, or an RLIMIT_RTPRIO above 0. */
#define WDA_OPEN_REALTIME	0x2
/*
 * For a library whose program knows of no queue, and which has its own way to do the work. The
 * queue counts towards the limit on hidden descriptors. It gets a software device only by name.
 * Where another would move to the CPU, it fails with ENODEV or with the shortage that it met.
 */
#define WDA_OPEN_HIDDEN	0x4

/*
 * @device is a name such as "wd_pci-0", or "host" for the CPU. NULL means the
 * one in $WD_DEVICE, or failing that the best there is, or the CPU. @flags is 0,
 * or any of WDA_OPEN_SLEEP, WDA_OPEN_REALTIME and WDA_OPEN_HIDDEN.
 */
struct wda_queue *wda_open(const char *device, unsigned int flags);

/*
 * Drops unfinished jobs; nothing touches their memory afterwards. Close the
 * streams first. NULL is ignored.
 */
void wda_close(struct wda_queue *queue);

/* Where the queue's jobs go: a device's name, or "host". */
const char *wda_queue_device(struct wda_queue *queue);

/**
 * wda_submit - start jobs, and get them back
 *
 * A queue holds 128 unfinished jobs, and runs them in order. Each comes back
 * once, from wda_reap() or wda_wait(). A @timeout_ms of 0 only looks, and -1 has
 * no limit. Signals do not end a wait.
 *
 * Return: A count, a descriptor or 0; or a negative errno.
 *
 * Errors: Those of wda_open() and wda_stream_open(), and:
 * * EAGAIN: The queue is full.
 * * EBUSY: The job has been submitted, and has not come back.
 * * EDEADLK: The caller is a signal handler that has interrupted a call on this queue.
 * * EINVAL: Its stream is for another queue or operation; or the job that is
 *   waited for is not on this queue, or has come back already.
 * * ETIMEDOUT: The job that is waited for is still under way.
 */

/* Starts up to @count jobs, and gives how many. It fails only if it can start none. */
int wda_submit(struct wda_queue *queue, struct wda_job *jobs, unsigned int count);

/*
 * Gives back up to @max finished jobs, and returns how many: 0 if none finishes
 * in time, or none is under way. wda_job_error() has the outcome of each.
 */
int wda_reap(struct wda_queue *queue, struct wda_job **jobs, unsigned int max, int timeout_ms);

/* Gives back this job, and returns its outcome as wda_run() does. */
int wda_wait(struct wda_queue *queue, struct wda_job *job, int timeout_ms);

/*
 * A descriptor for poll() and epoll, which the queue owns. It is readable when
 * wda_reap() has something to do, which is now and then only a page to bring in.
 */
int wda_fd(struct wda_queue *queue);

/**
 * wda_cancel - end jobs early
 *
 * When these return, nothing touches a cancelled job's buffers, even if it was
 * waiting for a page. Its outcome is ECANCELED, with no progress in its result,
 * so its stream must begin again.
 *
 * Return: 0, or wda_drain()'s count, or a negative errno.
 *
 * Errors:
 * * EINVAL: The job is on another queue; for wda_wait_or_cancel(), on none.
 * * ETIMEDOUT: wda_wait_or_cancel() has cancelled the job, and given it back.
 */

/* Ends a job unless it has finished, and gives 0. It comes back as usual. */
int wda_cancel(struct wda_queue *queue, struct wda_job *job);

/* As wda_wait(), but when the time is up it cancels the job. */
int wda_wait_or_cancel(struct wda_queue *queue, struct wda_job *job, int timeout_ms);

/*
 * Waits up to @timeout_ms for all of the queue's jobs, and cancels the rest.
 * Returns how many it cancelled. All of them then wait for wda_reap() or wda_wait().
 */
int wda_drain(struct wda_queue *queue, int timeout_ms);

/**
 * wda_thread_create - make and destroy a device thread
 *
 * @device is as for wda_open(). A thread does nothing until wda_thread_start().
 * One caller at a time may start, join or destroy it. See wda-threads(7).
 *
 * Return: A thread, or NULL with errno set. wda_thread_set_stack_size() gives 0 or
 * a negative errno.
 *
 * Errors:
 * * EINVAL: There is no function or job, the job has a stream, or @size is out of range.
 * * EBUSY: The thread has been started, and not joined.
 * * ENODEV: @device is too long to be a device's name.
 * * ENOMEM: Out of memory.
 */

/* A thread that will run @function(@arg). Any function that wdcc(1) could offload will do. */
struct wda_thread *wda_thread_create(const char *device, void *(*function)(void *), void *arg);

/* A thread that will run one job, which has no stream. */
struct wda_thread *wda_thread_create_job(const char *device, struct wda_job *job);

/* From 4 KiB to 1 TiB. The default is 8 MiB, of which only what is used takes memory. */
int wda_thread_set_stack_size(struct wda_thread *thread, size_t size);

/* Cancels and joins it first, if need be. NULL is ignored. */
void wda_thread_destroy(struct wda_thread *thread);

/**
 * wda_thread_start - start, join and cancel a device thread
 *
 * @thread is from wda_thread_create(). See wda-threads(7).
 *
 * Return: Those that return int give 0 or a negative errno.
 *
 * Errors: A start has those of wda_open(), and a join has the thread's outcome,
 * which warpdrive-errors(7) lists. Besides:
 * * EBUSY: The thread has been started, and not joined.
 * * ENOEXEC: A device was named, and wdcc(1) has made no code of the function for it.
 * * ELIBACC: The device's runtime, libwdrt.so.0, cannot be loaded.
 * * EAGAIN: Too many threads have not been joined, or no pthread can be made.
 * * ENOMEM: There is no memory for its stack.
 * * EINVAL: The thread to join has not been started, or has been joined.
 * * ETIMEDOUT: It is still under way after @timeout_ms.
 */

/* A thread that has been joined can be started again. */
int wda_thread_start(struct wda_thread *thread);

/*
 * These wait for the thread, and return its outcome. @value, unless NULL, gets
 * what it returned. A @timeout_ms of 0 only looks, and -1 has no limit.
 */
int wda_thread_join(struct wda_thread *thread, void **value);
int wda_thread_timed_join(struct wda_thread *thread, void **value, int timeout_ms);

/* On return the device has stopped running the thread. It must still be joined. */
int wda_thread_cancel(struct wda_thread *thread);

/* How the thread last ended, and where it was last started. The thread owns both. */
const struct wda_result *wda_thread_result(const struct wda_thread *thread);
const char *wda_thread_device(const struct wda_thread *thread);

/**
 * wda_parallel_for - divide a range among device threads
 *
 * Calls @body on parts of [@begin, @end), four for each of the device's workers,
 * and waits. @device is as for wda_open(). See wda-threads(7).
 *
 * Return: 0 or a negative errno. If a part fails, the rest are cancelled, and this
 * is its outcome.
 *
 * Errors: Those of wda_thread_create() and wda_thread_start().
 */
int wda_parallel_for(const char *device, size_t begin, size_t end,
		     void (*body)(size_t begin, size_t end, void *arg), void *arg);

/**
 * wda_stream_open - keep a compressed stream from job to job
 *
 * A stream's jobs come from wda_prep_deflate() or wda_prep_inflate(), and go to
 * the queue that it was opened on.
 *
 * Return: A stream, or NULL with errno set.
 *
 * Errors: Those of wda_open(), and:
 * * EINVAL: @op is another operation.
 * * EMFILE: The queue has 16 streams, of which jobs that bring none take up to two.
 * * EBUSY: The device has no free context.
 */

/* @op is WDA_OP_DEFLATE or WDA_OP_INFLATE. */
struct wda_stream *wda_stream_open(struct wda_queue *queue, enum wda_op op);

/* Its jobs must have finished. NULL is ignored. */
void wda_stream_close(struct wda_stream *stream);

/**
 * wda_prep - fill in a job
 *
 * These make @job ready for wda_submit() or wda_run(), whose page has the struct.
 * They check nothing: a mistake is the job's outcome. Set its `user` afterwards.
 *
 * In @flags, WDA_F_FIRST begins a hash or a stream, and WDA_F_LAST marks its last
 * input. WDA_F_FLUSH has deflate output all the input so far, and needs 32 bytes of
 * room. With WDA_F_CRC32 on a stream's first job, each result's `value` is the CRC
 * of the plain bytes so far. With WDA_F_BLOCKS in its place, inflate gives the bits
 * consumed since a block began in the low half of `value`, and the bytes produced
 * in the high half. A result has WDA_C_END once the stream is complete.
 */

/* Clears the whole job, and sets what every operation has. */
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

/* The jobs of wda_nop(), wda_copy() and wda_fill(). */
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

/* The result's `value` is -1, 0 or 1, and `consumed` is the length that is equal. */
static inline void wda_prep_compare(struct wda_job *job, const void *a, const void *b, size_t len)
{
	wda_prep(job, WDA_OP_COMPARE, (void *)b, len, a, len);
}

/* @crc is the CRC so far, at first 0. The result's `value` is the new one. */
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

/*
 * Turns a stream's job that fell short, with ENOSPC, EFAULT, ENODATA or ETIME, into
 * the job that goes on from there.
 */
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
