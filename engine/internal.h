/* SPDX-License-Identifier: GPL-2.0-or-later OR MIT */
/* What the engine's files share with each other. */
#ifndef _WDE_INTERNAL_H
#define _WDE_INTERNAL_H

#include "backend.h"

/*
 * A slice is measured in work, which is cheaper than reading a clock. The unit is the time to copy
 * a byte, and a whole slice takes tens of microseconds.
 */
#define WDE_SLICE		(128 * 1024)
#define WDE_STEP_BYTES		4096	/* not a page, which can be more work than a slice */
#define WDE_COST_STEP		512
#define WDE_COST_CRC32		2
#define WDE_COST_SHA256		4
#define WDE_COST_INFLATE	8
#define WDE_COST_INSTRUCTION	8
#define WDE_COST_WAITER		64

/*
 * An operation advances in steps, each on a few pages or blocks. A step that misses
 * has left nothing half done, and is repeated when the page is there.
 */
enum wde_step {
	WDE_STEP_MORE,
	WDE_STEP_MISS,
	WDE_STEP_DONE,
	WDE_STEP_YIELD,		/* a thread has had its turn */
	WDE_STEP_CALL,		/* a thread has a job of its own to run */
	WDE_STEP_WAIT,		/* to be repeated after a wake or a nudge */
};

static inline enum wde_step wde_job_end(struct wde_job *job, enum wda_status status)
{
	job->done.status = status;
	return WDE_STEP_DONE;
}

/* How much of [address, address + len) lies in its first page. */
static inline size_t wde_page_part(u64 address, u64 len)
{
	return min_t(u64, len, WDE_PAGE_SIZE - (address & ~WDE_PAGE_MASK));
}

static inline void wde_publish_state(struct wde_queue *queue, enum wda_queue_state state)
{
	/* A program that sees the queue end has seen its last completion. */
	smp_store_release(&queue->rings->control.state, state);
}

/* sched/arbiter.c */
void wde_arbiter_add(struct wde_queue *queue);
void wde_arbiter_add_polling(struct wde_queue *queue);
void wde_arbiter_remove(struct wde_queue *queue);

/* sched/device.c */
void wde_engine_hang(struct wde_queue *queue);

/* sched/queue.c */
bool wde_queue_wake_locked(struct wde_queue *queue);

/* mmu/tlb.c */
u8 *wde_access_run(struct wde_worker *worker, struct wde_queue *queue, u64 address, u64 *len,
		   bool write);
u8 *wde_tlb_peek(struct wde_queue *queue, u64 address);
void wde_widen_miss(struct wde_queue *queue);
void wde_drop_claim(struct wde_queue *queue);
void wde_tlb_flush(struct wde_queue *queue);

static inline bool wde_space_is_unwatched(const struct wde_space *space)
{
	return space->shared != space;
}

/* As wde_access_run(), for a caller that keeps within the page. */
static inline u8 *wde_access(struct wde_worker *worker, struct wde_queue *queue, u64 address,
			     u64 len, bool write)
{
	return wde_access_run(worker, queue, address, &len, write);
}

/* As wde_access_run(), for an operation that any executor can run. */
static inline u8 *wde_job_access(struct wde_executor *executor, struct wde_job *job, u64 address,
				 u64 *len, bool write)
{
	if (unlikely(executor->direct_access))
		return executor->direct_access(job, address, len, write);
	return wde_access_run(container_of(executor, struct wde_worker, executor),
			      container_of(job, struct wde_queue, job), address, len, write);
}

/* How much of @len one step takes. Only a worker has a @limit, which keeps its slices short. */
static inline size_t wde_step_size(const struct wde_executor *executor, u64 len, size_t limit)
{
	return executor->direct_access ? len : min_t(u64, len, limit);
}

/* Cuts @len to what the budget allows, rounded up to WDE_STEP_BYTES. Charges it, and returns it. */
static inline size_t wde_spend(struct wde_executor *executor, u64 len, unsigned int cost)
{
	len = min_t(u64, len, ((executor->budget - 1) / cost | (WDE_STEP_BYTES - 1)) + 1);
	executor->budget -= (int)(len * cost);
	return len;
}

/* Polling a ring is not charged, so the clock only runs once a job has work to do. */
static inline void wde_worker_start_clock(struct wde_worker *worker)
{
	if (!worker->since)
		worker->since = wde_backend_clock();
}

/* Ends the use of every pointer that wde_access() has given this worker. */
static inline void wde_worker_end_hold(struct wde_worker *worker)
{
	if (!(worker->holds & 1))
		return;
	/* Pairs with wde_tlb_wait_for_workers(): all accesses are over. */
	smp_store_release(&worker->holds, worker->holds + 1);
	preempt_enable();
}

/* sched/ring.c */
enum wde_slice {
	WDE_SLICE_BUSY,		/* there may be more to do */
	WDE_SLICE_EMPTY,	/* it waits for the program */
	WDE_SLICE_MISS,		/* see queue->miss */
	WDE_SLICE_BROKEN,
};

void wde_ring_reset(struct wde_queue *queue);
void wde_ring_prefetch(const struct wde_queue *queue);
bool wde_ring_cancel(struct wde_queue *queue, u64 tag);
enum wde_slice wde_ring_run(struct wde_worker *worker, struct wde_queue *queue);

static inline bool wde_wait_is_woken(const struct wde_queue *queue)
{
	return READ_ONCE(queue->woken) || READ_ONCE(queue->rings->control.nudges) != queue->nudges;
}

/* Reads sq_tail from the next descriptor's inline tail. Returns false if that is not new. */
static inline bool wde_ring_read_inline_tail(struct wde_queue *queue)
{
	u32 head = queue->sq_head;
	/* Pairs with the program's store, which follows the descriptors. */
	u32 tail = smp_load_acquire(&queue->rings->sq[head % WDA_RING_ENTRIES].sq_tail);

	if (tail - head - 1 >= WDA_RING_ENTRIES)
		return false;
	queue->sq_tail = tail;
	if (tail - head > 1)
		wde_ring_prefetch(queue);
	return true;
}

/* Whether the program has written something that lets the queue continue. */
static inline bool wde_ring_has_work(const struct wde_queue *queue)
{
	const struct wda_control *control = &queue->rings->control;

	if (queue->cq_tail - queue->cq_head == WDA_RING_ENTRIES)
		return READ_ONCE(control->cq_head) != queue->cq_head;
	if (queue->job_state == WDE_JOB_HELD)
		return READ_ONCE(control->answer) != WDA_ANSWER_NONE;
	if (queue->job_state == WDE_JOB_WAITING)
		return wde_wait_is_woken(queue);
	return READ_ONCE(control->sq_tail) != queue->sq_head;
}

/* ops/step.c */
bool wde_transfer(struct wde_executor *executor, struct wde_job *job, u64 address, void *buffer,
		  size_t len, bool write);
enum wde_step wde_job_step(struct wde_executor *executor, struct wde_job *job);
enum wde_step wde_queue_step(struct wde_worker *worker, struct wde_queue *queue);

/* ops/memory.c, ops/sha256.c and ops/codec.c */
enum wde_step wde_copy_step(struct wde_executor *executor, struct wde_job *job);
enum wde_step wde_compare_step(struct wde_executor *executor, struct wde_job *job);
enum wde_step wde_fill_step(struct wde_executor *executor, struct wde_job *job);
enum wde_step wde_crc32_step(struct wde_executor *executor, struct wde_job *job);
enum wde_step wde_sha256_step(struct wde_executor *executor, struct wde_job *job);
enum wde_step wde_codec_step(struct wde_executor *executor, struct wde_job *job);
void wde_codec_skip_job(struct wde_stream *stream, enum wda_status status);

/* ops/thread.c */
enum wde_step wde_thread_step(struct wde_worker *worker, struct wde_queue *queue);
void wde_thread_return(struct wde_queue *queue);
void wde_thread_suspend(struct wde_queue *queue);
void wde_thread_resume(struct wde_queue *queue);
bool wde_thread_cancel(struct wde_queue *queue, u64 tag);

static inline u32 wde_threads_waiting(const struct wde_queue *queue)
{
	return queue->threads_tail - queue->threads_head;
}

/* ops/wait.c */
enum wde_step wde_wait_step(struct wde_worker *worker, struct wde_queue *queue);
enum wde_step wde_wake_step(struct wde_worker *worker, struct wde_queue *queue);
void wde_wait_remove(struct wde_queue *queue);
void wde_wait_remove_locked(struct wde_queue *queue);

/* sched/streams.c */
void wde_stream_find(struct wde_queue *queue);
void wde_stream_skip_job(struct wde_queue *queue);
void wde_stream_abandon_all(struct wde_queue *queue);

#endif /* _WDE_INTERNAL_H */
