// SPDX-License-Identifier: GPL-2.0-or-later OR MIT
/*
 * One queue's rings: takes descriptors, starts them in order, posts completions.
 *
 * The program can rewrite the shared page at any moment. So the device's
 * indices are private, the program's are checked each time they are read, and
 * a descriptor is copied before it is checked.
 */
#include "../ops/check.h"

#define MAX_UNPUBLISHED	8

void wde_ring_reset(struct wde_queue *queue)
{
	struct wda_control *control = &queue->rings->control;

	queue->sq_head = 0;
	queue->sq_tail = 0;
	queue->cq_head = 0;
	queue->cq_tail = 0;
	queue->published = 0;
	queue->job_state = WDE_JOB_NONE;
	queue->miss.pages = 0;
	queue->threads_head = queue->threads_tail;
	memset(queue->cancelled, 0, sizeof(queue->cancelled));
	/* This clears the entries too, or an old inline tail would look like a new one. */
	memset(queue->rings, 0, sizeof(*queue->rings));
	control->workers = queue->engine->width;
	control->features = queue->engine->features;
}

/* Marks the job, so that its worker ends it without another step. */
bool wde_ring_cancel(struct wde_queue *queue, u64 tag)
{
	struct wda_rings *rings = queue->rings;
	struct wde_job *job = &queue->job;
	/* Pairs with the program's store, which follows the descriptors. */
	u32 waiting = smp_load_acquire(&rings->control.sq_tail) - queue->sq_head;

	WARN_ON_ONCE(!READ_ONCE(queue->quiesced));
	if (queue->job_state != WDE_JOB_NONE && job->desc.tag == tag) {
		job->cancelled = true;
		/* So that its stream can be closed at once. */
		job->stream = NULL;
		return true;
	}
	if (wde_thread_cancel(queue, tag))
		return true;
	for (u32 i = 0; i < waiting && i < WDA_RING_ENTRIES; i++) {
		u32 slot = (queue->sq_head + i) % WDA_RING_ENTRIES;

		if (READ_ONCE(rings->sq[slot].tag) == tag) {
			queue->cancelled[slot] = true;
			return true;
		}
	}
	return false;
}

static __always_inline void wde_ring_publish(struct wde_queue *queue)
{
	u32 first = queue->published, tail = queue->cq_tail;
	struct wda_rings *rings = queue->rings;

	queue->published = tail;
	WRITE_ONCE(rings->control.sq_head, queue->sq_head);
	/* The program that sees the index sees the records and the jobs' output. */
	smp_store_release(&rings->control.cq_tail, tail);
	/* Likewise, and it sees the index. */
	smp_store_release(&rings->cq[first % WDA_RING_ENTRIES].cq_tail, tail);
}

/*
 * Each load is as wide as the store that set the field. A wider one would wait until every earlier
 * store has reached the cache, and the last completion's line is still on its way from the program.
 */
static __always_inline void wde_write_completion(struct wda_completion *entry,
						 const struct wda_completion *done, u32 index)
{
	entry->tag = READ_ONCE(done->tag);
	entry->status = READ_ONCE(done->status);
	entry->flags = READ_ONCE(done->flags);
	entry->cq_tail = index;
	entry->consumed = READ_ONCE(done->consumed);
	entry->produced = READ_ONCE(done->produced);
	entry->result = READ_ONCE(done->result);
	entry->fault_address = READ_ONCE(done->fault_address);
}

static __always_inline void wde_ring_publish_batch(struct wde_queue *queue)
{
	u32 index = queue->published;

	wde_write_completion(&queue->rings->cq[index % WDA_RING_ENTRIES], &queue->first, index);
	wde_ring_publish(queue);
}

/*
 * Each new index takes a cache line from a program that watches for it, which costs more than a
 * job that has no memory to work on. So consecutive jobs of that kind are published together, at
 * the latest when the slice ends. The program polls the first of them, and would take its line
 * back while the others are written. So that one reaches the ring last.
 */
static __always_inline void wde_ring_post(struct wde_worker *worker, struct wde_queue *queue)
{
	bool is_last = queue->sq_head == queue->sq_tail || worker->holds & 1;
	u32 index = queue->cq_tail++, before = index - queue->published;
	struct wda_completion *entry = &queue->rings->cq[index % WDA_RING_ENTRIES];

	wde_write_completion(before || is_last ? entry : &queue->first, &queue->job.done, index);
	if (is_last && !before)
		wde_ring_publish(queue);
	else if (is_last || before + 1 == MAX_UNPUBLISHED)
		wde_ring_publish_batch(queue);
}

static void wde_ring_count_error(struct wde_queue *queue)
{
	struct wde_usage *usage = &queue->usage;

	queue->has_error = true;
	if (queue->job.done.status == WDA_TIMED_OUT) {
		WRITE_ONCE(usage->timeouts, usage->timeouts + 1);
		return;
	}
	WRITE_ONCE(usage->bad_address, queue->job.done.fault_address);
	/* Pairs with wde_queue_read_usage(). */
	smp_store_release(&usage->bad_accesses, usage->bad_accesses + 1);
}

static __always_inline void wde_ring_retire(struct wde_worker *worker, struct wde_queue *queue)
{
	struct wde_job *job = &queue->job;

	if (job->stream)
		/* Pairs with wde_stream_close(). */
		smp_store_release(&job->stream, NULL);
	WRITE_ONCE(worker->stats.jobs, worker->stats.jobs + 1);
	WRITE_ONCE(worker->stats.bytes, worker->stats.bytes + job->done.consumed);
	WRITE_ONCE(queue->usage.jobs, queue->usage.jobs + 1);
	WRITE_ONCE(queue->usage.bytes, queue->usage.bytes + job->done.consumed);
}

static __always_inline void wde_ring_complete(struct wde_worker *worker, struct wde_queue *queue)
{
	struct wde_job *job = &queue->job;

	if (job->done.status != WDA_FAULT)
		job->done.fault_address = 0;
	if (unlikely(job->done.status == WDA_FAULT || job->done.status == WDA_TIMED_OUT))
		wde_ring_count_error(queue);
	if (!list_empty(&queue->claim.node))
		wde_drop_claim(queue);
	wde_ring_retire(worker, queue);
	if (unlikely(queue->policy.round_robin))
		worker->executor.budget = 0;
	queue->job_state = WDE_JOB_NONE;
	wde_ring_post(worker, queue);
}

static void wde_ring_end_early(struct wde_worker *worker, struct wde_queue *queue,
			       enum wda_status status)
{
	queue->miss.pages = 0;
	queue->job.done.status = status;
	queue->job.done.flags = 0;
	wde_stream_skip_job(queue);
	wde_ring_complete(worker, queue);
}

static void wde_ring_fault(struct wde_worker *worker, struct wde_queue *queue)
{
	struct wde_job *job = &queue->job;

	job->done.status = WDA_FAULT;
	job->done.flags = queue->miss.write ? WDA_C_WRITE : 0;
	if (!(job->desc.flags & WDA_F_HOLD)) {
		wde_ring_complete(worker, queue);
		return;
	}
	job->done.flags |= WDA_C_HELD;
	queue->job_state = WDE_JOB_HELD;
	WRITE_ONCE(queue->rings->control.answer, WDA_ANSWER_NONE);
	wde_ring_post(worker, queue);
}

static enum wde_slice wde_ring_take_answer(struct wde_worker *worker, struct wde_queue *queue)
{
	/* Pairs with the program's store, which follows its work on the page. */
	u32 answer = smp_load_acquire(&queue->rings->control.answer);
	struct wde_job *job = &queue->job;

	if (job->cancelled) {
		wde_ring_end_early(worker, queue, WDA_CANCELLED);
	} else if (answer == WDA_ANSWER_NONE) {
		return WDE_SLICE_EMPTY;
	} else if (answer == WDA_ANSWER_RESUME) {
		job->done.status = WDA_OK;
		job->done.flags = 0;
		queue->job_state = WDE_JOB_ACTIVE;
	} else {
		job->done.flags &= ~WDA_C_HELD;
		wde_ring_complete(worker, queue);
	}
	return WDE_SLICE_BUSY;
}

static enum wde_slice wde_ring_take_wake(struct wde_worker *worker, struct wde_queue *queue)
{
	if (!queue->job.cancelled && !wde_wait_is_woken(queue))
		return WDE_SLICE_EMPTY;
	wde_wait_remove(queue);
	if (wde_space_is_unwatched(queue->space))
		wde_tlb_flush(queue);
	queue->job_state = WDE_JOB_ACTIVE;
	queue->job.run_ns = 0;
	if (queue->job.cancelled)
		wde_ring_end_early(worker, queue, WDA_CANCELLED);
	return WDE_SLICE_BUSY;
}

/* Fetches the lines of a new batch all at once. The program is polling the first completion. */
void wde_ring_prefetch(const struct wde_queue *queue)
{
	u32 count = queue->sq_tail - queue->sq_head, sq = queue->sq_head, cq = queue->cq_tail;
	const struct wda_rings *rings = queue->rings;

	for (u32 i = 1; i < count; i++) {
		prefetch(&rings->sq[(sq + i) % WDA_RING_ENTRIES]);
		prefetchw(&rings->cq[(cq + i) % WDA_RING_ENTRIES]);
	}
}

/* Clearing the whole would be a slow string instruction. */
static __always_inline void wde_job_reset_progress(struct wde_job *job, enum wda_status status)
{
	job->done.tag = job->desc.tag;
	job->done.status = status;
	job->done.flags = 0;
	job->done.consumed = 0;
	job->done.produced = 0;
	job->done.result = 0;
	job->done.fault_address = 0;
}

static enum wde_slice wde_ring_take_descriptor(struct wde_worker *worker, struct wde_queue *queue)
{
	u32 slot = queue->sq_head % WDA_RING_ENTRIES;
	struct wda_rings *rings = queue->rings;
	struct wde_job *job = &queue->job;
	enum wda_status status;

	if (queue->sq_head == queue->sq_tail && queue->has_inline_tail) {
		/* Reading the index would take its cache line from the program. */
		if (!wde_ring_read_inline_tail(queue))
			return WDE_SLICE_EMPTY;
	} else if (queue->sq_head == queue->sq_tail) {
		/* Pairs with the program's store, which follows the descriptors. */
		queue->sq_tail = smp_load_acquire(&rings->control.sq_tail);
		if (queue->sq_tail - queue->sq_head > WDA_RING_ENTRIES)
			return WDE_SLICE_BROKEN;
		if (queue->sq_head == queue->sq_tail)
			return WDE_SLICE_EMPTY;
	}
	job->desc = rings->sq[slot];
	queue->sq_head++;
	/* From here on the compiler must read the copy. */
	barrier();
	queue->has_inline_tail = job->desc.sq_tail;

	status = queue->cancelled[slot] ? WDA_CANCELLED : wde_op_check(&job->desc, queue->tag_bits);
	wde_job_reset_progress(job, status);
	if (unlikely(status != WDA_OK)) {
		queue->cancelled[slot] = false;
		wde_stream_skip_job(queue);
		wde_ring_complete(worker, queue);
		return WDE_SLICE_BUSY;
	}
	if (job->desc.op != WDA_OP_NOP && unlikely(wde_space_is_unwatched(queue->space)))
		wde_tlb_flush(queue);
	job->begun = false;
	job->cancelled = false;
	job->yielded = false;
	job->call = WDE_CALL_NONE;
	job->run_ns = 0;
	queue->job_state = WDE_JOB_ACTIVE;
	if (job->desc.op == WDA_OP_RUN)
		queue->code_epoch++;
	else
		WRITE_ONCE(worker->stats.instructions, worker->stats.instructions + 1);
	if (unlikely(READ_ONCE(queue->engine->hang_wanted))) {
		wde_engine_hang(queue);
		worker->executor.budget = 0;
	}
	return WDE_SLICE_BUSY;
}

static enum wde_slice wde_ring_take_thread(struct wde_worker *worker, struct wde_queue *queue)
{
	queue->threads_next = false;
	wde_thread_resume(queue);
	if (queue->job.cancelled)
		wde_ring_end_early(worker, queue, WDA_CANCELLED);
	return WDE_SLICE_BUSY;
}

/* A job only runs while there is room for its completion. */
static enum wde_slice wde_ring_take_work(struct wde_worker *worker, struct wde_queue *queue)
{
	enum wde_slice slice = WDE_SLICE_EMPTY;
	u32 threads = wde_threads_waiting(queue);

	if (queue->cq_tail - queue->cq_head == WDA_RING_ENTRIES) {
		/* Pairs with the program's store, which follows its reading of the records. */
		queue->cq_head = smp_load_acquire(&queue->rings->control.cq_head);
		if (queue->cq_tail - queue->cq_head > WDA_RING_ENTRIES)
			return WDE_SLICE_BROKEN;
		if (queue->cq_tail - queue->cq_head == WDA_RING_ENTRIES)
			return WDE_SLICE_EMPTY;
	}
	if (queue->job_state == WDE_JOB_HELD)
		return wde_ring_take_answer(worker, queue);
	if (queue->job_state == WDE_JOB_WAITING)
		return wde_ring_take_wake(worker, queue);
	/* Waiting threads take turns with the ring, while there is room to suspend another. */
	if (!threads || (!queue->threads_next && threads < WDA_RING_ENTRIES))
		slice = wde_ring_take_descriptor(worker, queue);
	queue->threads_next = true;
	return threads && slice == WDE_SLICE_EMPTY ? wde_ring_take_thread(worker, queue) : slice;
}

static enum wde_slice wde_ring_step(struct wde_worker *worker, struct wde_queue *queue)
{
	enum wde_step step = WDE_STEP_DONE;

	if (queue->job.desc.op != WDA_OP_NOP)
		step = wde_queue_step(worker, queue);
	if (step == WDE_STEP_MISS && queue->miss.pages)
		return WDE_SLICE_MISS;
	queue->miss.pages = 0;
	if (step == WDE_STEP_DONE && queue->job.call != WDE_CALL_RUNNING) {
		wde_ring_complete(worker, queue);
	} else if (step == WDE_STEP_DONE) {
		wde_ring_retire(worker, queue);
		wde_thread_return(queue);
	} else if (step == WDE_STEP_MISS) {
		wde_ring_fault(worker, queue);
	} else if (step == WDE_STEP_WAIT) {
		queue->job_state = WDE_JOB_WAITING;
	} else if (step == WDE_STEP_YIELD) {
		/* It stays the queue's job until this slice's time has been charged to it. */
		queue->job.yielded = true;
		worker->executor.budget = 0;
	}
	return WDE_SLICE_BUSY;
}

/* Handles whatever has happened to the active job since its last slice. */
static void wde_ring_check_job(struct wde_worker *worker, struct wde_queue *queue)
{
	if (queue->job.cancelled) {
		wde_ring_end_early(worker, queue, WDA_CANCELLED);
	} else if (queue->policy.max_job_ns && queue->job.run_ns > queue->policy.max_job_ns) {
		wde_ring_end_early(worker, queue, WDA_TIMED_OUT);
	} else if (queue->no_page) {
		queue->miss.pages = 0;
		wde_ring_fault(worker, queue);
	} else if (queue->job.yielded) {
		wde_thread_suspend(queue);
	}
	queue->no_page = false;
}

/*
 * Runs one slice. The caller then ends the hold on the translations. This code lies in one page,
 * because a jump to another page is slow under emulation. In a section of its own it needs no
 * padding, which objtool would take for dead code.
 */
__attribute__((__section__(".text.hot"), __aligned__(4096)))
enum wde_slice wde_ring_run(struct wde_worker *worker, struct wde_queue *queue)
{
	enum wde_slice slice = WDE_SLICE_BUSY;

	worker->executor.budget = WDE_SLICE;
	if (queue->job_state == WDE_JOB_ACTIVE)
		wde_ring_check_job(worker, queue);
	while (slice == WDE_SLICE_BUSY && worker->executor.budget > 0) {
		if (queue->job_state != WDE_JOB_ACTIVE)
			slice = wde_ring_take_work(worker, queue);
		if (queue->job_state == WDE_JOB_ACTIVE && worker->executor.budget > 0)
			slice = wde_ring_step(worker, queue);
		worker->executor.budget -= WDE_COST_STEP;
	}
	if (queue->published != queue->cq_tail)
		wde_ring_publish_batch(queue);
	return slice;
}
