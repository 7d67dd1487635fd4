/* SPDX-License-Identifier: MIT */
/* libwda runs jobs, threads, programs and graphs on a WDA accelerator, or else on the CPU. */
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

/**
 * DOC: Notes
 * A call that returns int gives a negative errno on failure. A call that returns a pointer gives
 * NULL and sets errno. wda_last_error() then has the reason in words. Buffers are any memory of the
 * process, at any alignment and of any length. Threads may share a queue, and a child of fork() may
 * go on using its parent's. A NULL queue is the calling thread's own, which is opened at its first
 * use and closed when the thread ends. Signals do not end a wait. See libwda(7), wda-threads(7) and
 * warpdrive-errors(7).
 */

struct wda_queue;
struct wda_stream;
struct wda_thread;

/**
 * WD_KERNEL - mark a function to run on the accelerator
 *
 * The mark goes before the function's type, as in "static WD_KERNEL long sum(void)". If wdcc(1) has
 * compiled the function, a call runs it on the device and waits. Other compilers ignore the mark.
 */
#ifdef __WDCC__
#define WD_KERNEL	__attribute__((__annotate__("wd_kernel")))
#else
#define WD_KERNEL
#endif

/* A flag of struct wda_result. */
#define WDA_C_HOST	0x10000

/**
 * struct wda_result - how a job ended
 * @status: an enum wda_status
 * @flags: WDA_C_END if the stream is complete, WDA_C_WRITE if the fault was a write, and WDA_C_HOST
 *   if the job ran on the CPU
 * @consumed: the bytes taken from the input; for a comparison, the length that is equal
 * @produced: the bytes written to the output
 * @value: a CRC-32, or a comparison's -1, 0 or 1
 * @fault_address: the address that could not be read or written
 * @function: the function in which a thread failed, or NULL
 * @reserved: for later versions
 */
struct wda_result {
	uint32_t status;
	uint32_t flags;
	size_t consumed;
	size_t produced;
	int64_t value;
	void *fault_address;
	const char *function;
	uint64_t reserved[2];
};

/**
 * wda_last_error() - say why the thread's last failed call failed
 * Return: The reason in words, never NULL. A deadlock's report has several lines. The thread's next
 * call of libwda may change the text.
 */
const char *wda_last_error(void);

/**
 * wda_last_result() - get the result of the thread's last blocking call
 * Return: The &struct wda_result of the last kernel or blocking call other than wda_run(), never
 * NULL. The thread's next call of libwda may change it.
 */
const struct wda_result *wda_last_result(void);

/**
 * wda_last_device() - say where the thread's last blocking call ran
 * Return: For the same call as wda_last_result(), a device's name, "local" or "host"; or "" if the
 * job did not start. The thread's next call of libwda may change the text.
 */
const char *wda_last_device(void);

/**
 * struct wda_job - one operation and its result
 * @op: an enum wda_op
 * @level: the level of compression
 * @flags: the WDA_F_ flags; see wda_prep_deflate()
 * @value: the byte to fill with, or the CRC so far
 * @src: the input
 * @src_len: the length of @src
 * @dst: the output
 * @dst_len: the size of @dst
 * @stream: a stream from wda_stream_open(), or NULL
 * @state: the state of a hash that is computed in parts, or NULL
 * @reserved: must be zero
 * @user: free for the caller's use
 * @result: a &struct wda_result, which is valid once the job has come back
 * @library: private to libwda
 *
 * The caller owns a job, and fills it in with wda_prep() or one of the wda_prep_ calls. Do not
 * touch the job or its buffers from its submission until it has come back.
 */
struct wda_job {
	uint8_t op;
	uint8_t level;
	uint16_t flags;
	uint32_t value;
	const void *src;
	size_t src_len;
	void *dst;
	size_t dst_len;
	struct wda_stream *stream;
	struct wda_sha256_state *state;
	uint64_t reserved[4];

	void *user;
	struct wda_result result;

	struct {
		struct wda_job *next, *prev;
		uint32_t place, awaited;
	} library;
};

/**
 * wda_run() - run any job, and wait for it
 * @queue: a queue from wda_open(), or NULL
 * @job: a &struct wda_job; its result has the details afterwards
 * Return: 0, an error of wda_submit() other than EAGAIN, or an outcome from wda_job_error().
 */
int wda_run(struct wda_queue *queue, struct wda_job *job);

/**
 * wda_job_error() - get the outcome of a job
 * @job: a job that has come back
 * Return: 0, or one of these negative errnos, which also sets wda_last_error():
 * * EFAULT: A buffer could not be read or written.
 * * ENOSPC: The output does not fit.
 * * EBADMSG, ENODATA: The compressed data is corrupt, or ends too soon.
 * * EINVAL: A field is wrong, or the buffers overlap.
 * * EOPNOTSUPP: There is no such operation.
 * * EPROTO: The stream has not begun, has ended, was reset, or needs wda_prep_continue().
 * * ECANCELED: The job was cancelled, or belongs to the parent process.
 * * ETIME: The job used more of the device's time than max_job_ms allows.
 * * ENODEV, EIO: The device went away, or hung on this queue.
 * * EINPROGRESS: The job has not finished.
 */
int wda_job_error(const struct wda_job *job);

/**
 * wda_copy() - copy memory as memcpy() does, and wait
 * @queue: a queue from wda_open(), or NULL
 * @dst: the output
 * @src: the input
 * @len: the number of bytes
 * Return: 0, or an error of wda_run(), such as:
 * * EFAULT: A buffer could not be read or written. wda_last_result() has the address.
 * * EINVAL: The buffers overlap.
 */
int wda_copy(struct wda_queue *queue, void *dst, const void *src, size_t len);

/**
 * wda_fill() - fill memory as memset() does, and wait
 * @queue: a queue from wda_open(), or NULL
 * @dst: the output
 * @byte: the value for every byte
 * @len: the number of bytes
 * Return: 0, or an error of wda_run(). After EFAULT, wda_last_result() has the address.
 */
int wda_fill(struct wda_queue *queue, void *dst, int byte, size_t len);

/**
 * wda_compare() - compare memory, and wait
 * @queue: a queue from wda_open(), or NULL
 * @a: the first buffer
 * @b: the second buffer
 * @len: the number of bytes
 * @order: receives the order as memcmp() gives it; may be NULL
 * @equal: receives the length that matches; may be NULL
 * Return: 0, or an error of wda_run(). After EFAULT, wda_last_result() has the address.
 */
int wda_compare(struct wda_queue *queue, const void *a, const void *b, size_t len, int *order,
		size_t *equal);

/**
 * wda_crc32() - update gzip's CRC-32, and wait
 * @queue: a queue from wda_open(), or NULL
 * @crc: the CRC so far, which starts as 0; receives the new one
 * @src: the input
 * @len: the number of bytes
 * Return: 0, or an error of wda_run(). After EFAULT, wda_last_result() has the address.
 */
int wda_crc32(struct wda_queue *queue, uint32_t *crc, const void *src, size_t len);

/**
 * wda_sha256() - hash a whole message, and wait
 * @queue: a queue from wda_open(), or NULL
 * @digest: receives the 32 bytes of the hash
 * @src: the message; for a message in parts, see wda_prep_sha256()
 * @len: the number of bytes
 * Return: 0, or an error of wda_run(). After EFAULT, wda_last_result() has the address.
 */
int wda_sha256(struct wda_queue *queue, uint8_t digest[WDA_SHA256_SIZE], const void *src,
	       size_t len);

/**
 * wda_nop() - run a job that does nothing, after the queue's earlier jobs
 * @queue: a queue from wda_open(), or NULL
 * Return: 0, or an error of wda_run().
 */
int wda_nop(struct wda_queue *queue);

/**
 * wda_deflate() - compress a buffer, and wait
 * @queue: a queue from wda_open(), or NULL
 * @dst: receives a whole raw deflate stream (RFC 1951), with no zlib or gzip wrapper
 * @dst_len: the size of @dst; receives the length of the output, even after a failure
 * @src: the input; for data in parts, see wda_stream_open()
 * @src_len: the length of @src
 * @level: 1 to 9, or 0 for the default of 6
 * Return: 0, or an error of wda_run(), such as:
 * * ENOSPC: The output does not fit. wda_deflate_bound() gives a size that always does.
 * * EINVAL: @level is out of range, or the buffers overlap.
 */
int wda_deflate(struct wda_queue *queue, void *dst, size_t *dst_len, const void *src,
		size_t src_len, int level);

/**
 * wda_inflate() - decompress a buffer, and wait
 * @queue: a queue from wda_open(), or NULL
 * @dst: the output
 * @dst_len: the size of @dst; receives the length of the output, even after a failure
 * @src: a whole raw deflate stream (RFC 1951), with no zlib or gzip wrapper
 * @src_len: the length of @src
 *
 * The job stops at the end of the stream, and wda_last_result() says how much of @src it consumed.
 * For data in parts, see wda_stream_open().
 * Return: 0, or an error of wda_run(), such as:
 * * ENOSPC: The output does not fit.
 * * EBADMSG: The input is not a deflate stream.
 * * ENODATA: The input ends before the stream does.
 * * EINVAL: The buffers overlap.
 */
int wda_inflate(struct wda_queue *queue, void *dst, size_t *dst_len, const void *src,
		size_t src_len);

/**
 * wda_deflate_bound() - get the largest size of compressed data
 * @src_len: the length of the input
 * Return: A size that is always enough for the output of wda_deflate().
 */
size_t wda_deflate_bound(size_t src_len);

/* The flags of wda_open(). */
#define WDA_OPEN_SLEEP	0x1
#define WDA_OPEN_REALTIME	0x2
#define WDA_OPEN_HIDDEN	0x4

/**
 * wda_open() - open a queue for jobs
 * @device: a name such as "wd_pci-0", "local" for the embedded device, "host" for the CPU, or NULL
 * @flags: 0, or any of the flags below
 *
 * NULL means the device in $WD_DEVICE. If that is not set, it means the best device that can be
 * opened, or else the CPU. The embedded device is made of the process's own threads, and is used
 * only when it is named; see wda-local(7).
 * * WDA_OPEN_SLEEP: Waits sleep at once, and never spin.
 * * WDA_OPEN_REALTIME: The queue's jobs go before those of other processes. This needs
 *   CAP_SYS_NICE, or an RLIMIT_RTPRIO above 0.
 * * WDA_OPEN_HIDDEN: This is for a library that has its own way to do the work, in a program that
 *   knows of no queue. The queue counts towards the limit on hidden descriptors, and gets a
 *   software device only by name. Where another queue would move to the CPU, this one fails with
 *   ENODEV or with the error of the shortage that it met.
 * Return: A queue, or NULL with errno set:
 * * EINVAL: A flag is unknown.
 * * EPERM: The caller has no right to WDA_OPEN_REALTIME.
 * * ENODEV: The device is missing, out of service, or not a WDA.
 * * EACCES, ENOENT, EBUSY, EDQUOT, EMFILE: These are as for wd_request_ctx().
 * * ENOMEM: There is not enough memory.
 */
struct wda_queue *wda_open(const char *device, unsigned int flags);

/**
 * wda_close() - close a queue
 * @queue: a queue whose streams have been closed; NULL is ignored
 *
 * Unfinished jobs are dropped, and nothing touches their memory afterwards.
 */
void wda_close(struct wda_queue *queue);

/**
 * wda_queue_device() - say where a queue's jobs go
 * @queue: a queue from wda_open(), or NULL
 * Return: A device's name, "local" or "host", which the queue owns; or NULL with errno set as by
 * wda_open().
 */
const char *wda_queue_device(struct wda_queue *queue);

/**
 * wda_queue_workers() - say how many queues a device can run at the same time
 * @queue: a queue from wda_open(), or NULL
 *
 * A queue runs one job at a time. So a program needs this many queues to use the whole device.
 * Return: The number of workers of the queue's device, 1 for "host", or an error of wda_open().
 */
int wda_queue_workers(struct wda_queue *queue);

/**
 * wda_device_counter() - read one of a device's counters
 * @device: the name of a device; for "local", the counters are this process's
 * @name: "jobs", "bytes", "faults", "instructions" or "compiled"
 *
 * Return: The count so far, or a negative errno: ENODEV if there is no such device,
 * and EINVAL if there is no such counter.
 */
long long wda_device_counter(const char *device, const char *name);

/**
 * wda_submit() - start jobs
 * @queue: a queue from wda_open(), or NULL
 * @jobs: an array of &struct wda_job
 * @count: the number of jobs
 *
 * A queue holds 128 unfinished jobs, and runs them in order. Each job comes back once, from
 * wda_reap() or wda_wait().
 * Return: The number of jobs started, which may be less than @count. If none can start, an error of
 * wda_open() or wda_stream_open(), or:
 * * EAGAIN: The queue is full.
 * * EBUSY: The job has been submitted, and has not come back.
 * * EDEADLK: The caller is a signal handler that has interrupted a call on this queue.
 * * EINVAL: The job's stream is for another queue or operation.
 */
int wda_submit(struct wda_queue *queue, struct wda_job *jobs, unsigned int count);

/**
 * wda_reap() - get finished jobs back
 * @queue: a queue from wda_open(), or NULL
 * @jobs: receives pointers to the jobs; wda_job_error() has the outcome of each
 * @max: the length of @jobs
 * @timeout_ms: the longest wait; 0 does not wait, and -1 has no limit
 * Return: The number of jobs, which is 0 if none finishes in time or none is under way. On failure,
 * an error of wda_open(), or EDEADLK as for wda_submit().
 */
int wda_reap(struct wda_queue *queue, struct wda_job **jobs, unsigned int max, int timeout_ms);

/**
 * wda_wait() - get one job back
 * @queue: a queue from wda_open(), or NULL
 * @job: a job that was submitted to @queue
 * @timeout_ms: the longest wait; 0 does not wait, and -1 has no limit
 * Return: The job's outcome from wda_job_error(), an error of wda_reap(), or:
 * * EINVAL: The job is not on this queue, or has come back already.
 * * ETIMEDOUT: The job is still under way.
 */
int wda_wait(struct wda_queue *queue, struct wda_job *job, int timeout_ms);

/**
 * wda_fd() - get a queue's descriptor for poll() and epoll
 * @queue: a queue from wda_open(), or NULL
 *
 * The descriptor is readable when wda_reap() has something to do. Sometimes that is only to bring
 * in a page, and no job comes back.
 * Return: A descriptor that the queue owns, or an error of wda_reap().
 */
int wda_fd(struct wda_queue *queue);

/**
 * wda_cancel() - end a job, unless it has finished
 * @queue: a queue from wda_open(), or NULL
 * @job: a job that was submitted to @queue
 *
 * On return nothing touches the job's buffers, even if it was waiting for a page. The job comes
 * back as usual. Its outcome is ECANCELED and its result shows no progress, so its stream must
 * begin again.
 * Return: 0 or a negative errno, which is EINVAL if the job is on another queue.
 */
int wda_cancel(struct wda_queue *queue, struct wda_job *job);

/**
 * wda_wait_or_cancel() - get one job back, and cancel it if it is late
 * @queue: a queue from wda_open(), or NULL
 * @job: a job that was submitted to @queue
 * @timeout_ms: the longest wait; 0 does not wait, and -1 has no limit
 * Return: The same as wda_wait(). ETIMEDOUT means that the job was cancelled as by wda_cancel(),
 * and has come back.
 */
int wda_wait_or_cancel(struct wda_queue *queue, struct wda_job *job, int timeout_ms);

/**
 * wda_drain() - wait for all of a queue's jobs, and cancel those that are late
 * @queue: a queue from wda_open(), or NULL
 * @timeout_ms: the longest wait; 0 does not wait, and -1 has no limit
 *
 * Late jobs end as by wda_cancel(). Every job must still come back from wda_reap() or wda_wait().
 * Return: The number of jobs cancelled, or a negative errno.
 */
int wda_drain(struct wda_queue *queue, int timeout_ms);

/**
 * wda_thread_create() - make a device thread that runs a function
 * @device: as for wda_open()
 * @function: any function that wdcc(1) could offload
 * @arg: the function's argument
 *
 * The thread does nothing until wda_thread_start(). Only one caller at a time may start, join or
 * destroy it.
 * Return: A thread, or NULL with errno set:
 * * EINVAL: @function is NULL.
 * * ENODEV: @device is too long to be a device's name.
 * * ENOMEM: There is not enough memory.
 */
struct wda_thread *wda_thread_create(const char *device, void *(*function)(void *), void *arg);

/**
 * wda_thread_create_job() - make a device thread that runs one job
 * @device: as for wda_open()
 * @job: a &struct wda_job that has no stream
 * Return: The same as wda_thread_create(). EINVAL means that @job is NULL or has a stream.
 */
struct wda_thread *wda_thread_create_job(const char *device, struct wda_job *job);

/**
 * wda_thread_set_stack_size() - set the size of a device thread's stack
 * @thread: the thread
 * @size: 4 KiB to 1 TiB; the default is 8 MiB, and only the part that is used takes memory
 * Return: 0, or a negative errno:
 * * EINVAL: @size is out of range.
 * * EBUSY: The thread has been started, and not joined.
 */
int wda_thread_set_stack_size(struct wda_thread *thread, size_t size);

/**
 * wda_thread_destroy() - free a device thread, after cancelling and joining it if it runs
 * @thread: the thread; NULL is ignored
 */
void wda_thread_destroy(struct wda_thread *thread);

/**
 * wda_thread_start() - start a device thread
 * @thread: a thread from wda_thread_create(), which is new or has been joined
 * Return: 0, an error of wda_open(), or:
 * * EBUSY: The thread has been started, and not joined.
 * * ENOEXEC: A device was named, and wdcc(1) has made no device code for the function.
 * * ELIBACC: The device's runtime, libwdrt.so.0, cannot be loaded.
 * * EAGAIN: Too many threads have not been joined, or no pthread can be made.
 * * ENOMEM: There is no memory for the stack.
 */
int wda_thread_start(struct wda_thread *thread);

/**
 * wda_thread_join() - wait for a device thread to end
 * @thread: the thread
 * @value: receives what the thread returned; may be NULL
 * Return: 0, the thread's outcome as warpdrive-errors(7) lists it, or:
 * * EINVAL: The thread has not been started, or has been joined.
 */
int wda_thread_join(struct wda_thread *thread, void **value);

/**
 * wda_thread_timed_join() - wait a limited time for a device thread to end
 * @thread: the thread
 * @value: receives what the thread returned; may be NULL
 * @timeout_ms: the longest wait; 0 does not wait, and -1 has no limit
 * Return: The same as wda_thread_join(), or ETIMEDOUT if the thread is still under way.
 */
int wda_thread_timed_join(struct wda_thread *thread, void **value, int timeout_ms);

/**
 * wda_thread_cancel() - stop a device thread
 * @thread: the thread, which must still be joined afterwards
 * Return: 0 when the device has stopped running the thread, or a negative errno.
 */
int wda_thread_cancel(struct wda_thread *thread);

/**
 * wda_thread_result() - say how a device thread last ended
 * @thread: the thread
 * Return: A &struct wda_result that the thread owns.
 */
const struct wda_result *wda_thread_result(const struct wda_thread *thread);

/**
 * wda_thread_device() - say where a device thread was last started
 * @thread: the thread
 * Return: A device's name, "local" or "host", which the thread owns.
 */
const char *wda_thread_device(const struct wda_thread *thread);

/**
 * wda_parallel_for() - divide a range among device threads, and wait for them
 * @device: as for wda_open()
 * @begin: the first index
 * @end: the index after the last
 * @body: called for each part of the range; there are four parts for each of the device's workers
 * @arg: the last argument of @body
 * Return: 0, or an error of wda_thread_create() or wda_thread_start(). If a part fails, the others
 * are cancelled, and its outcome is returned.
 */
int wda_parallel_for(const char *device, size_t begin, size_t end,
		     void (*body)(size_t begin, size_t end, void *arg), void *arg);

/**
 * wda_stream_open() - keep a compressed stream from job to job
 * @queue: the queue that the stream's jobs must go to, or NULL
 * @op: WDA_OP_DEFLATE for jobs of wda_prep_deflate(), or WDA_OP_INFLATE for wda_prep_inflate()
 * Return: A stream, or NULL with errno set as by wda_open(), or to:
 * * EINVAL: @op is another operation.
 * * EMFILE: The queue has 16 streams. Jobs without a stream use up to two of them.
 * * EBUSY: The device has no free context.
 */
struct wda_stream *wda_stream_open(struct wda_queue *queue, enum wda_op op);

/**
 * wda_stream_close() - free a stream
 * @stream: a stream whose jobs have finished; NULL is ignored
 */
void wda_stream_close(struct wda_stream *stream);

/**
 * wda_prep() - clear a job, and set the fields that every operation has
 * @job: a &struct wda_job, for wda_submit() or wda_run()
 * @op: the operation
 * @dst: the output
 * @dst_len: the size of @dst
 * @src: the input
 * @src_len: the length of @src
 *
 * This and the wda_prep_ calls check nothing: a mistake becomes the job's outcome. Set the job's
 * user field afterwards.
 */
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

/**
 * wda_prep_nop() - fill in the job of wda_nop()
 * @job: the job to fill in, as by wda_prep()
 */
static inline void wda_prep_nop(struct wda_job *job)
{
	wda_prep(job, WDA_OP_NOP, NULL, 0, NULL, 0);
}

/**
 * wda_prep_copy() - fill in the job of wda_copy()
 * @job: the job to fill in, as by wda_prep()
 * @dst: the output
 * @src: the input
 * @len: the number of bytes
 */
static inline void wda_prep_copy(struct wda_job *job, void *dst, const void *src, size_t len)
{
	wda_prep(job, WDA_OP_COPY, dst, len, src, len);
}

/**
 * wda_prep_fill() - fill in the job of wda_fill()
 * @job: the job to fill in, as by wda_prep()
 * @dst: the output
 * @byte: the value for every byte
 * @len: the number of bytes
 */
static inline void wda_prep_fill(struct wda_job *job, void *dst, int byte, size_t len)
{
	wda_prep(job, WDA_OP_FILL, dst, len, NULL, 0);
	job->value = (uint8_t)byte;
}

/**
 * wda_prep_compare() - fill in a job that compares memory
 * @job: the job to fill in, as by wda_prep()
 * @a: the first buffer
 * @b: the second buffer
 * @len: the number of bytes
 *
 * The result's value is -1, 0 or 1, and its consumed is the length that is equal.
 */
static inline void wda_prep_compare(struct wda_job *job, const void *a, const void *b, size_t len)
{
	wda_prep(job, WDA_OP_COMPARE, (void *)b, len, a, len);
}

/**
 * wda_prep_crc32() - fill in a job that updates a CRC-32
 * @job: the job to fill in, as by wda_prep()
 * @crc: the CRC so far, which starts as 0; the result's value is the new one
 * @src: the input
 * @len: the number of bytes
 */
static inline void wda_prep_crc32(struct wda_job *job, uint32_t crc, const void *src, size_t len)
{
	wda_prep(job, WDA_OP_CRC32, NULL, 0, src, len);
	job->value = crc;
}

/**
 * wda_prep_sha256() - fill in a job that hashes a part of a message
 * @job: the job to fill in, as by wda_prep()
 * @state: carries the hash from job to job; may be NULL if the job has both flags
 * @flags: WDA_F_FIRST begins the hash, and WDA_F_LAST ends it
 * @digest: receives the hash, with WDA_F_LAST
 * @src: the input
 * @len: the number of bytes
 */
static inline void wda_prep_sha256(struct wda_job *job, struct wda_sha256_state *state,
				   unsigned int flags, uint8_t *digest, const void *src, size_t len)
{
	wda_prep(job, WDA_OP_SHA256, digest, digest ? WDA_SHA256_SIZE : 0, src, len);
	job->state = state;
	job->flags = (uint16_t)flags;
}

/**
 * wda_prep_deflate() - fill in a job that compresses
 * @job: the job to fill in, as by wda_prep()
 * @stream: a stream from wda_stream_open(), or NULL if the job is a whole stream
 * @flags: 0, or any of the flags below
 * @dst: the output
 * @dst_len: the size of @dst
 * @src: the input
 * @src_len: the length of @src
 * @level: as for wda_deflate(); it is used only with WDA_F_FIRST
 *
 * The result has WDA_C_END once the stream is complete.
 * * WDA_F_FIRST, WDA_F_LAST: The job begins the stream, or has its last input.
 * * WDA_F_FLUSH: The job writes out all the input so far. This needs 32 bytes of room.
 * * WDA_F_CRC32: On a stream's first job, this makes each result's value the CRC of the
 *   uncompressed bytes so far.
 */
static inline void wda_prep_deflate(struct wda_job *job, struct wda_stream *stream,
				    unsigned int flags, void *dst, size_t dst_len, const void *src,
				    size_t src_len, int level)
{
	wda_prep(job, WDA_OP_DEFLATE, dst, dst_len, src, src_len);
	job->stream = stream;
	job->flags = (uint16_t)flags;
	job->level = (unsigned int)level > UINT8_MAX ? UINT8_MAX : (uint8_t)level;
}

/**
 * wda_prep_inflate() - fill in a job that decompresses
 * @job: the job to fill in, as by wda_prep()
 * @stream: a stream from wda_stream_open(), or NULL if the job is a whole stream
 * @flags: WDA_F_FIRST, WDA_F_LAST and WDA_F_CRC32 as for wda_prep_deflate(), or WDA_F_BLOCKS
 * @dst: the output
 * @dst_len: the size of @dst
 * @src: the input
 * @src_len: the length of @src
 *
 * The result has WDA_C_END once the stream is complete. With WDA_F_BLOCKS in place of WDA_F_CRC32,
 * each result's value counts from the start of the current block. Its low half is the bits
 * consumed, and its high half is the bytes produced.
 */
static inline void wda_prep_inflate(struct wda_job *job, struct wda_stream *stream,
				    unsigned int flags, void *dst, size_t dst_len, const void *src,
				    size_t src_len)
{
	wda_prep(job, WDA_OP_INFLATE, dst, dst_len, src, src_len);
	job->stream = stream;
	job->flags = (uint16_t)flags;
}

/**
 * wda_prep_continue() - make a stream's job go on from where it stopped
 * @job: a job that ended with ENOSPC, EFAULT, ENODATA or ETIME
 * @dst: where the rest of the output goes
 * @dst_len: the size of @dst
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
