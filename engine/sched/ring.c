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
	/* The entries too, or an echo from before would pass for a new one. */
	memset(queue->rings, 0, sizeof(*queue->rings));
	control->workers = queue->engine->nr_workers;
	control->features = queue->engine->features;
}

/* The queue is detained. Marks the job, for its worker to end without another step. */
bool wde_ring_cancel(struct wde_queue *queue, u64 tag)
{
	struct wda_rings *rings = queue->rings;
	struct wde_job *job = &queue->job;
	/* Pairs with the program's store, which follows the descriptors. */
	u32 waiting = smp_load_acquire(&rings->control.sq_tail) - queue->sq_head;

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

static __always_inline void publish(struct wde_queue *queue)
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
 * Each new index takes a cache line from a program that watches for it, which costs more than a
 * job that has no memory to work on. So a run of those shares one, until the slice ends.
 */
static __always_inline void post(struct wde_worker *worker, struct wde_queue *queue)
{
	queue->job.done.cq_tail = queue->cq_tail;
	queue->rings->cq[queue->cq_tail++ % WDA_RING_ENTRIES] = queue->job.done;
	if (queue->sq_head == queue->sq_tail || worker->holds & 1 ||
	    queue->cq_tail - queue->published == MAX_UNPUBLISHED)
		publish(queue);
}

static void count_trouble(struct wde_queue *queue)
{
	struct wde_usage *usage = &queue->usage;

	queue->troubled = true;
	if (queue->job.done.status == WDA_TIMED_OUT) {
		WRITE_ONCE(usage->timeouts, usage->timeouts + 1);
		return;
	}
	WRITE_ONCE(usage->bad_address, queue->job.done.fault_address);
	/* Pairs with wde_queue_read_usage(). */
	smp_store_release(&usage->bad_accesses, usage->bad_accesses + 1);
}

static __always_inline void retire(struct wde_worker *worker, struct wde_queue *queue)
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

static __always_inline void post_completion(struct wde_worker *worker, struct wde_queue *queue)
{
	struct wde_job *job = &queue->job;

	if (job->done.status != WDA_FAULT)
		job->done.fault_address = 0;
	if (unlikely(job->done.status == WDA_FAULT || job->done.status == WDA_TIMED_OUT))
		count_trouble(queue);
	if (!list_empty(&queue->claim.node))
		wde_drop_claim(queue);
	retire(worker, queue);
	if (unlikely(queue->policy.round_robin))
		worker->executor.budget = 0;
	queue->job_state = WDE_JOB_NONE;
	post(worker, queue);
}

static void end_early(struct wde_worker *worker, struct wde_queue *queue, enum wda_status status)
{
	queue->miss.pages = 0;
	queue->job.done.status = status;
	queue->job.done.flags = 0;
	wde_stream_skip_job(queue);
	post_completion(worker, queue);
}

static void fault(struct wde_worker *worker, struct wde_queue *queue)
{
	struct wde_job *job = &queue->job;

	job->done.status = WDA_FAULT;
	job->done.flags = queue->miss.write ? WDA_C_WRITE : 0;
	if (!(job->desc.flags & WDA_F_HOLD)) {
		post_completion(worker, queue);
		return;
	}
	job->done.flags |= WDA_C_HELD;
	queue->job_state = WDE_JOB_HELD;
	WRITE_ONCE(queue->rings->control.answer, WDA_ANSWER_NONE);
	post(worker, queue);
}

static enum wde_slice take_answer(struct wde_worker *worker, struct wde_queue *queue)
{
	/* Pairs with the program's store, which follows its work on the page. */
	u32 answer = smp_load_acquire(&queue->rings->control.answer);
	struct wde_job *job = &queue->job;

	if (job->cancelled) {
		end_early(worker, queue, WDA_CANCELLED);
	} else if (answer == WDA_ANSWER_NONE) {
		return WDE_SLICE_EMPTY;
	} else if (answer == WDA_ANSWER_RESUME) {
		job->done.status = WDA_OK;
		job->done.flags = 0;
		queue->job_state = WDE_JOB_ACTIVE;
	} else {
		job->done.flags &= ~WDA_C_HELD;
		post_completion(worker, queue);
	}
	return WDE_SLICE_BUSY;
}

static enum wde_slice take_wake(struct wde_worker *worker, struct wde_queue *queue)
{
	if (!queue->job.cancelled && !wde_wait_is_stirred(queue))
		return WDE_SLICE_EMPTY;
	wde_wait_leave(queue);
	queue->job_state = WDE_JOB_ACTIVE;
	queue->job.run_ns = 0;
	if (queue->job.cancelled)
		end_early(worker, queue, WDA_CANCELLED);
	return WDE_SLICE_BUSY;
}

static enum wde_slice take_descriptor(struct wde_worker *worker, struct wde_queue *queue)
{
	/* Copying this is a few stores; clearing would be a slow string instruction. */
	static const struct wda_completion blank;
	u32 slot = queue->sq_head % WDA_RING_ENTRIES;
	struct wda_rings *rings = queue->rings;
	struct wde_job *job = &queue->job;

	if (queue->sq_head == queue->sq_tail && queue->echoes) {
		/* A look at the index would take its cache line from the program. */
		if (!wde_ring_read_inline_tail(&rings->sq[slot], queue->sq_head, &queue->sq_tail))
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
	queue->echoes = job->desc.sq_tail;

	job->done = blank;
	job->done.tag = job->desc.tag;
	job->done.status = queue->cancelled[slot] ? WDA_CANCELLED : wde_op_check(&job->desc);
	queue->cancelled[slot] = false;
	if (job->done.status != WDA_OK) {
		wde_stream_skip_job(queue);
		post_completion(worker, queue);
		return WDE_SLICE_BUSY;
	}
	if (unlikely(wde_space_is_unwatched(queue->space)))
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

static enum wde_slice take_thread(struct wde_worker *worker, struct wde_queue *queue)
{
	queue->threads_next = false;
	wde_thread_take_up(queue);
	if (queue->job.cancelled)
		end_early(worker, queue, WDA_CANCELLED);
	return WDE_SLICE_BUSY;
}

/* A job only runs while there is room for its completion. */
static enum wde_slice take_work(struct wde_worker *worker, struct wde_queue *queue)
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
		return take_answer(worker, queue);
	if (queue->job_state == WDE_JOB_WAITING)
		return take_wake(worker, queue);
	/* Waiting threads take turns with the ring, while there is room to set another aside. */
	if (!threads || (!queue->threads_next && threads < WDA_RING_ENTRIES))
		slice = take_descriptor(worker, queue);
	queue->threads_next = true;
	return threads && slice == WDE_SLICE_EMPTY ? take_thread(worker, queue) : slice;
}

static enum wde_slice advance(struct wde_worker *worker, struct wde_queue *queue)
{
	enum wde_step step = WDE_STEP_DONE;

	if (queue->job.desc.op != WDA_OP_NOP)
		step = wde_queue_step(worker, queue);
	if (step == WDE_STEP_MISS && queue->miss.pages)
		return WDE_SLICE_MISS;
	queue->miss.pages = 0;
	if (step == WDE_STEP_DONE && queue->job.call != WDE_CALL_RUNNING) {
		post_completion(worker, queue);
	} else if (step == WDE_STEP_DONE) {
		retire(worker, queue);
		wde_thread_return(queue);
	} else if (step == WDE_STEP_MISS) {
		fault(worker, queue);
	} else if (step == WDE_STEP_WAIT) {
		queue->job_state = WDE_JOB_WAITING;
	} else if (step == WDE_STEP_YIELD) {
		/* It stays the queue's job until this slice's time has been put down to it. */
		queue->job.yielded = true;
		worker->executor.budget = 0;
	}
	return WDE_SLICE_BUSY;
}

/* What has befallen the active job since its last slice. */
static void review_job(struct wde_worker *worker, struct wde_queue *queue)
{
	if (queue->job.cancelled) {
		end_early(worker, queue, WDA_CANCELLED);
	} else if (queue->policy.max_job_ns && queue->job.run_ns > queue->policy.max_job_ns) {
		end_early(worker, queue, WDA_TIMED_OUT);
	} else if (queue->no_page) {
		queue->miss.pages = 0;
		fault(worker, queue);
	} else if (queue->job.yielded) {
		wde_thread_set_aside(queue);
	}
	queue->no_page = false;
}

/* Runs one slice. The caller then lets the translations go. */
enum wde_slice wde_ring_run(struct wde_worker *worker, struct wde_queue *queue)
{
	enum wde_slice slice = WDE_SLICE_BUSY;

	worker->executor.budget = WDE_SLICE;
	if (queue->job_state == WDE_JOB_ACTIVE)
		review_job(worker, queue);
	while (slice == WDE_SLICE_BUSY && worker->executor.budget > 0) {
		if (queue->job_state != WDE_JOB_ACTIVE)
			slice = take_work(worker, queue);
		if (queue->job_state == WDE_JOB_ACTIVE && worker->executor.budget > 0)
			slice = advance(worker, queue);
		worker->executor.budget -= WDE_COST_STEP;
	}
	if (queue->published != queue->cq_tail)
		publish(queue);
	return slice;
}
