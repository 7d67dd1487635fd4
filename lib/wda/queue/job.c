// SPDX-License-Identifier: MIT
/* Submits jobs, and gives finished ones back to the caller. */
#include "queue.h"

/* Below this, waking a device takes longer than the work. */
#define WORTH_OFFLOADING	(32 * 1024UL)

#define PUBLISH_EVERY		8

enum mode {
	FOR_REAPING,
	AWAITED,	/* later, so it must not go to wda_reap() */
	BLOCKING,	/* awaited at once */
};

static bool is_whole_stream(const struct wda_job *job)
{
	return !job->stream && (job->op == WDA_OP_DEFLATE || job->op == WDA_OP_INFLATE);
}

/* Finds the stream that the job uses, which may be NULL. */
int wda_job_stream(struct wda_queue *queue, const struct wda_job *job, struct wda_stream **stream)
{
	*stream = is_whole_stream(job) ? &queue->own_streams[job->op == WDA_OP_INFLATE] :
					 job->stream;
	if (job->stream && (job->stream->queue != queue || job->stream->op != job->op))
		return wda_fail(EINVAL, "the job's stream is for another queue or operation");
	return 0;
}

/*
 * Fills in all but the descriptor's stream, tag and inline tail. The engine checks it.
 *
 * Each field is stored in place. A copy of the whole would load what has just been stored, and so
 * wait for every earlier store, whose line the device's cache may have.
 */
void wda_job_describe(const struct wda_job *job, uint16_t more_flags, struct wda_descriptor *desc)
{
	desc->op = job->op;
	desc->level = job->level;
	desc->flags = job->flags | more_flags |
		      (is_whole_stream(job) ? WDA_F_FIRST | WDA_F_LAST : 0);
	desc->src = (uintptr_t)job->src;
	desc->src_len = job->src_len;
	desc->dst = (uintptr_t)job->dst;
	desc->dst_len = job->dst_len;
	desc->arg = job->op == WDA_OP_SHA256 ? (uintptr_t)job->state : job->value;
	desc->reserved = !!(job->reserved[0] | job->reserved[1] | job->reserved[2] |
			    job->reserved[3]);
}

/* The job has its result. One that a thread waits for must not go to wda_reap(). */
void wda_job_finish(struct wda_queue *queue, struct wda_job *job)
{
	if (job->library.awaited) {
		job->library.place = JOB_WITH_CALLER;
		return;
	}
	job->library.place = JOB_FINISHED;
	job->library.next = NULL;
	job->library.prev = queue->last_finished;
	/* A child of fork() can follow the list forwards at any instant. */
	__atomic_store_n(job->library.prev ? &job->library.prev->library.next :
			 &queue->first_finished, job, __ATOMIC_RELEASE);
	queue->last_finished = job;
}

static void give_back(struct wda_queue *queue, struct wda_job *job)
{
	struct wda_job *next = job->library.next, *prev = job->library.prev;

	*(prev ? &prev->library.next : &queue->first_finished) = next;
	*(next ? &next->library.prev : &queue->last_finished) = prev;
	job->library.place = JOB_WITH_CALLER;
}

static bool has_room(const struct wda_queue *queue, const void *unused)
{
	return wda_in_ring(queue) < WDA_RING_ENTRIES;
}

static bool has_finished(const struct wda_queue *queue, const void *job)
{
	return ((const struct wda_job *)job)->library.place != JOB_IN_RING;
}

static bool any_finished(const struct wda_queue *queue, const void *unused)
{
	return queue->first_finished || !wda_in_ring(queue);
}

struct backlog {
	unsigned long epoch;
	uint32_t sq_tail;
};

static bool is_cleared(const struct wda_queue *queue, const void *arg)
{
	const struct backlog *backlog = arg;

	return queue->epoch != backlog->epoch ||
	       (int32_t)(queue->sq_tail - wda_in_ring(queue) - backlog->sq_tail) >= 0;
}

/* Waits for the jobs that the device has now, but not for those that others submit meanwhile. */
static OFF_PATH int run_on_host_in_order(struct wda_queue *queue, struct wda_job *job)
{
	if (wda_in_ring(queue)) {
		wda_ring_publish(queue);
		wda_wait_until(queue, is_cleared, &(struct backlog){ queue->epoch, queue->sq_tail },
			       -1);
	}
	return wda_host_run(queue, job);
}

/*
 * A software device only moves work to another CPU, which gains nothing while the caller
 * waits. A stream stays where it began, and the CPU has no way to run the other operations.
 */
static bool goes_to_device(const struct wda_queue *queue, const struct wda_job *job, bool blocking)
{
	if (queue->attachment != ATTACHED_TO_DEVICE)
		return false;
	if (job->stream && !(job->flags & WDA_F_FIRST))
		return !job->stream->on_cpu;
	return !blocking || !queue->async_only || wde_op_needs_queue(job->op);
}

/* The queue is attached, and the caller publishes. */
static int start(struct wda_queue *queue, struct wda_job *job, enum mode mode, bool more_follow)
{
	if (job->library.place != JOB_WITH_CALLER)
		return wda_fail(EBUSY, "the job has been submitted, and has not come back");
	job->library.awaited = mode != FOR_REAPING;
	if (goes_to_device(queue, job, mode == BLOCKING)) {
		int err = wda_ring_push(queue, job, more_follow);

		if (!err || !wda_falls_back(queue, err))
			return err;
	}
	return run_on_host_in_order(queue, job);
}

static int try_submit(struct wda_queue *queue, struct wda_job *jobs, unsigned int count,
		      enum mode mode)
{
	int err, taken = 0;

	if (wda_in_ring(queue) + count > WDA_RING_ENTRIES)
		wda_ring_harvest(queue);
	err = mode == BLOCKING && !wde_op_needs_queue(jobs->op) ? wda_attach_for_blocking(queue) :
								  wda_attach(queue);
	if (count > 1 && queue->attachment == ATTACHED_TO_DEVICE)
		wda_ring_prefetch(queue, count);
	while (!err && (unsigned int)taken < count) {
		if (has_room(queue, NULL))
			err = start(queue, &jobs[taken], mode, taken + 1U < count);
		else
			err = wda_fail(EAGAIN, "the queue is full: %d jobs", WDA_RING_ENTRIES);
		taken += !err;
		/* The device works on these while the rest are written. */
		if (!(taken % PUBLISH_EVERY) && (unsigned int)taken < count &&
		    queue->attachment == ATTACHED_TO_DEVICE)
			wda_ring_offer(queue);
	}
	if (taken && queue->attachment == ATTACHED_TO_DEVICE)
		wda_ring_publish(queue);
	/* The doorbell may not have rung, and the caller need not come back to wait. */
	if (queue->descriptor == DESCRIPTOR_LOST)
		wda_ring_harvest(queue);
	return taken ?: err;
}

/* Opening a stream's context takes the descriptor. */
static OFF_PATH int submit_on_new_queue(struct wda_queue *queue, struct wda_job *jobs,
					unsigned int count, enum mode mode)
{
	wda_lost_leave(queue);
	return try_submit(queue, jobs, count, mode);
}

static int submit(struct wda_queue *queue, struct wda_job *jobs, unsigned int count,
		  enum mode mode)
{
	int ret = try_submit(queue, jobs, count, mode);

	return ret == -EBADF ? submit_on_new_queue(queue, jobs, count, mode) : ret;
}

HOT_PATH int wda_submit(struct wda_queue *queue, struct wda_job *jobs, unsigned int count)
{
	int ret;

	queue = wda_enter(queue);
	if (!queue)
		return -errno;
	ret = submit(queue, jobs, count, FOR_REAPING);
	wda_unlock(queue);
	return ret;
}

HOT_PATH int wda_reap(struct wda_queue *queue, struct wda_job **jobs, unsigned int max,
		      int timeout_ms)
{
	int count = 0;

	queue = wda_enter(queue);
	if (!queue)
		return -errno;
	wda_wait_until(queue, any_finished, NULL, timeout_ms);
	while ((unsigned int)count < max && queue->first_finished) {
		jobs[count] = queue->first_finished;
		give_back(queue, jobs[count++]);
	}
	wda_unlock(queue);
	return count;
}

static bool is_on_list(const struct wda_queue *queue, const struct wda_job *job)
{
	while (job->library.prev)
		job = job->library.prev;
	return job == queue->first_finished;
}

static int wait_for(struct wda_queue *queue, struct wda_job *job, int timeout_ms)
{
	if (job->library.place == JOB_FINISHED && is_on_list(queue, job)) {
		give_back(queue, job);
		return 0;
	}
	if (job->library.place != JOB_IN_RING || wda_ring_find(queue, job) < 0)
		return wda_fail(EINVAL, "the job is not on this queue, or has already come back");
	job->library.awaited = true;
	if (wda_wait_until(queue, has_finished, job, timeout_ms))
		return 0;
	job->library.awaited = false;
	return wda_fail(ETIMEDOUT, "the job has not finished after %d ms", timeout_ms);
}

HOT_PATH int wda_wait(struct wda_queue *queue, struct wda_job *job, int timeout_ms)
{
	int err;

	queue = wda_enter(queue);
	if (!queue)
		return -errno;
	err = wait_for(queue, job, timeout_ms);
	wda_unlock(queue);
	return err ?: wda_job_error(job);
}

int wda_cancel(struct wda_queue *queue, struct wda_job *job)
{
	int err = 0;

	queue = wda_enter(queue);
	if (!queue)
		return -errno;
	if (wda_ring_find(queue, job) >= 0)
		err = wda_ring_cancel(queue, job);
	else if (job->library.place == JOB_IN_RING)
		err = wda_fail(EINVAL, "the job is on another queue");
	wda_unlock(queue);
	return err;
}

/* The job stays the caller's throughout, or wda_reap() could take it. It may still succeed. */
static int cancel_late(struct wda_queue *queue, struct wda_job *job, int timeout_ms)
{
	int err;

	job->library.awaited = true;
	err = wda_ring_cancel(queue, job);
	if (err) {
		job->library.awaited = false;
		return err;
	}
	wda_job_await(queue, job, -1);
	if (job->result.status != WDA_CANCELLED)
		return 0;
	return wda_fail(ETIMEDOUT, "the job was cancelled after %d ms", timeout_ms);
}

int wda_wait_or_cancel(struct wda_queue *queue, struct wda_job *job, int timeout_ms)
{
	int err;

	queue = wda_enter(queue);
	if (!queue)
		return -errno;
	err = wait_for(queue, job, timeout_ms);
	if (err == -ETIMEDOUT)
		err = cancel_late(queue, job, timeout_ms);
	wda_unlock(queue);
	return err ?: wda_job_error(job);
}

static bool is_drained(const struct wda_queue *queue, const void *unused)
{
	return !wda_ring_has_jobs(queue);
}

int wda_drain(struct wda_queue *queue, int timeout_ms)
{
	int ret = 0;

	queue = wda_enter(queue);
	if (!queue)
		return -errno;
	if (!wda_wait_until(queue, is_drained, NULL, timeout_ms)) {
		ret = wda_ring_cancel_all(queue);
		/* Those that the device had just finished. */
		wda_wait_until(queue, is_drained, NULL, 0);
	}
	wda_unlock(queue);
	return ret;
}

/* A small job runs on the CPU, unless it would overtake others or its stream is elsewhere. */
static bool stays_on_host(const struct wda_queue *queue, const struct wda_job *job)
{
	size_t work = job->op == WDA_OP_FILL ? job->dst_len : job->src_len;

	return !queue->wanted[0] && work < WORTH_OFFLOADING && !job->stream &&
	       job->op != WDA_OP_RUN && !wda_in_ring(queue) &&
	       job->library.place == JOB_WITH_CALLER;
}

static OFF_PATH void wait_for_room(struct wda_queue *queue)
{
	wda_wait_until(queue, has_room, NULL, -1);
}

static int submit_one(struct wda_queue *queue, struct wda_job *job, enum mode mode)
{
	int ret;

	/* Opening the software device gives EAGAIN too, if the process may have no more threads. */
	while ((ret = submit(queue, job, 1, mode)) == -EAGAIN && !has_room(queue, NULL))
		wait_for_room(queue);
	return ret < 0 ? ret : 0;
}

/* Waits for room if need be. The job will not go to wda_reap(). */
int wda_job_start(struct wda_queue *queue, struct wda_job *job)
{
	return submit_one(queue, job, AWAITED);
}

bool wda_job_await(struct wda_queue *queue, struct wda_job *job, int timeout_ms)
{
	return wda_wait_until(queue, has_finished, job, timeout_ms);
}

/* Fails only if the job could not be started. */
int wda_job_run(struct wda_queue *queue, struct wda_job *job)
{
	int err;

	if (stays_on_host(queue, job)) {
		job->library.awaited = true;
		return wda_host_run(queue, job);
	}
	err = submit_one(queue, job, BLOCKING);
	if (!err)
		wda_job_await(queue, job, -1);
	return err;
}

HOT_PATH int wda_run(struct wda_queue *queue, struct wda_job *job)
{
	int err;

	queue = wda_enter(queue);
	if (!queue)
		return -errno;
	err = wda_job_run(queue, job);
	wda_unlock(queue);
	return err ?: wda_job_error(job);
}
