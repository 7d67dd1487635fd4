// SPDX-License-Identifier: MIT
/* Writes descriptors to a queue's rings, and takes completions from them. */
#include "queue.h"

/* Keeps the tag of a cancelled job until its completion comes, so that the job need not wait. */
static struct wda_job placeholder;

/* This must follow any store that a sleeping device would miss. */
static void wake_device(struct wda_queue *queue)
{
	/* The device says that it sleeps, and then looks at the ring once more. */
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
	if (__atomic_load_n(&queue->rings->control.state, __ATOMIC_RELAXED) != WDA_QUEUE_ASLEEP)
		return;
	if (queue->doorbell)
		wd_mmio_write32(queue->doorbell, 1);
	else
		wda_device_command(queue, WDA_IOC_DOORBELL, NULL);
}

/* Field by field, so that they stay in registers: see wda_job_describe(). */
static struct wda_completion read_completion(const struct wda_completion *entry)
{
	return (struct wda_completion){
		.tag = entry->tag,
		.status = entry->status,
		.flags = entry->flags,
		.consumed = entry->consumed,
		.produced = entry->produced,
		.result = entry->result,
		.fault_address = entry->fault_address,
	};
}

/*
 * A held fault is served by a helper pthread. A device thread needs none, because it can restart
 * from its context. A hidden queue gets none, because its program does not expect threads.
 */
static bool holds_faults(const struct wda_queue *queue, const struct wda_job *job)
{
	return job->op != WDA_OP_RUN && !queue->for_threads && !(queue->flags & WDA_OPEN_HIDDEN);
}

/*
 * The ring has room. The device polls the first new descriptor, and would take its cache line back
 * while the others are written. So if @more_follow, that one reaches the ring last.
 */
int wda_ring_push(struct wda_queue *queue, struct wda_job *job, bool more_follow)
{
	struct wda_descriptor *desc;
	struct wda_stream *stream;
	int err = wda_job_stream(queue, job, &stream);
	uint32_t slot, index;

	if (!err && stream) {
		err = wda_stream_to_device(stream);
		stream->on_cpu = false;
	}
	if (err)
		return err;
	do
		slot = queue->next_slot++ % WDA_RING_ENTRIES;
	while (queue->in_ring[slot]);
	queue->in_ring[slot] = job;
	queue->nr_in_ring++;
	job->library.place = JOB_IN_RING;
	job->result.status = WDA_PENDING;

	index = queue->sq_tail++;
	desc = &queue->rings->sq[index % WDA_RING_ENTRIES];
	if (more_follow && index == queue->offered) {
		desc = &queue->first;
		queue->has_first = true;
	}
	wda_job_describe(job, holds_faults(queue, job) ? WDA_F_HOLD : 0, desc);
	desc->stream = stream ? stream->id : 0;
	desc->tag = slot;
	desc->sq_tail = index;
	return 0;
}

/* Fetches the lines of a batch all at once. The device is polling the first, so that is left. */
void wda_ring_prefetch(const struct wda_queue *queue, unsigned int count)
{
	const struct wda_descriptor *sq = queue->rings->sq;
	uint32_t tail = queue->sq_tail;

	if (count > WDA_RING_ENTRIES - wda_in_ring(queue))
		count = WDA_RING_ENTRIES - wda_in_ring(queue);
	for (uint32_t i = 1; i < count; i++)
		prefetchw(&sq[(tail + i) % WDA_RING_ENTRIES]);
}

/* Shows new descriptors to a device that is awake. wda_ring_publish() must follow. */
void wda_ring_offer(struct wda_queue *queue)
{
	struct wda_rings *rings = queue->rings;
	uint32_t first = queue->offered, tail = queue->sq_tail;

	if (first == tail)
		return;
	queue->offered = tail;
	if (queue->has_first) {
		rings->sq[first % WDA_RING_ENTRIES] = queue->first;
		queue->has_first = false;
	}
	__atomic_store_n(&rings->control.sq_tail, tail, __ATOMIC_RELEASE);
	__atomic_store_n(&rings->sq[first % WDA_RING_ENTRIES].sq_tail, tail, __ATOMIC_RELEASE);
}

void wda_ring_publish(struct wda_queue *queue)
{
	wda_ring_offer(queue);
	wake_device(queue);
}

void wda_ring_answer(struct wda_queue *queue, bool resume)
{
	__atomic_store_n(&queue->hold, 0, __ATOMIC_RELAXED);
	__atomic_store_n(&queue->rings->control.answer,
			 resume ? WDA_ANSWER_RESUME : WDA_ANSWER_GIVE_UP, __ATOMIC_RELEASE);
	wake_device(queue);
}

/* Makes the queue's WAIT job check its word again. */
void wda_ring_nudge(struct wda_queue *queue)
{
	uint32_t *nudges;

	if (queue->attachment != ATTACHED_TO_DEVICE)
		return;
	nudges = &queue->rings->control.nudges;
	__atomic_store_n(nudges, *nudges + 1, __ATOMIC_RELEASE);
	wake_device(queue);
}

/* Otherwise the next held job could mistake a late answer for its own. */
static void forget_hold(struct wda_queue *queue, uint64_t tag)
{
	if (queue->held_tag == tag)
		__atomic_store_n(&queue->hold, 0, __ATOMIC_RELAXED);
}

static void finish(struct wda_queue *queue, const struct wda_completion *done)
{
	uint64_t tag = done->tag;
	struct wda_job *job = queue->in_ring[tag];

	if (job != &placeholder) {
		wda_set_result(&job->result, done);
		wda_job_finish(queue, job);
	}
	/* Last, so that a child of fork() finds the job in one place or the other. */
	__atomic_store_n(&queue->in_ring[tag], NULL, __ATOMIC_RELEASE);
	queue->nr_in_ring--;
	queue->held_count = 0;
	forget_hold(queue, tag);
}

/* The device no longer uses the queue. */
void wda_ring_end_all(struct wda_queue *queue, enum wda_status status)
{
	while (wda_in_ring(queue)) {
		struct wda_completion done = { .tag = queue->next_slot++ % WDA_RING_ENTRIES };
		const struct wda_job *job = queue->in_ring[done.tag];

		if (!job)
			continue;
		/* See wda_lost_cancel(). */
		done.status = job->result.status == WDA_CANCELLED ? WDA_CANCELLED : status;
		finish(queue, &done);
	}
}

/* Empties the ring into @jobs, oldest first, and returns how many. The caller then detaches. */
unsigned int wda_ring_withdraw(struct wda_queue *queue, struct wda_job **jobs)
{
	unsigned int count = 0;

	for (uint32_t age = WDA_RING_ENTRIES; age; age--) {
		struct wda_job *job = wda_job_of_age(queue, age);

		if (job && job != &placeholder)
			jobs[count++] = job;
	}
	memset(queue->in_ring, 0, sizeof(queue->in_ring));
	queue->nr_in_ring = 0;
	__atomic_store_n(&queue->hold, 0, __ATOMIC_RELAXED);
	return count;
}

/* The job's tag, or -1. */
int wda_ring_find(const struct wda_queue *queue, const struct wda_job *job)
{
	for (uint32_t age = 1; age <= WDA_RING_ENTRIES; age++)
		if (wda_job_of_age(queue, age) == job)
			return (int)((queue->next_slot - age) % WDA_RING_ENTRIES);
	return -1;
}

/* Does nothing to a job that is not in the ring, or that the device has ended already. */
int wda_ring_cancel(struct wda_queue *queue, struct wda_job *job)
{
	int tag = wda_ring_find(queue, job);
	struct wda_cancel cancel = { .size = sizeof(cancel), .tag = tag };
	int err = tag < 0 ? -ENOENT : wda_device_command(queue, WDA_IOC_CANCEL, &cancel);

	if (err == -EBADF)
		wda_lost_cancel(queue, job);
	if (err)
		return err == -ENOENT || err == -ENXIO || err == -EBADF ?
		       0 : wda_device_fail(queue, err);
	forget_hold(queue, tag);
	job->result = (struct wda_result){ .status = WDA_CANCELLED };
	wda_job_finish(queue, job);
	__atomic_store_n(&queue->in_ring[tag], &placeholder, __ATOMIC_RELEASE);
	wda_condition_broadcast(&queue->changed);
	return 0;
}

/* The newest first, so that none starts in the place of one before it. Returns how many. */
int wda_ring_cancel_all(struct wda_queue *queue)
{
	int count = 0;

	if (wda_in_ring(queue) && wda_device_fd(queue) < 0) {
		for (uint32_t tag = 0; tag < WDA_RING_ENTRIES; tag++) {
			if (!queue->in_ring[tag] || queue->in_ring[tag] == &placeholder)
				continue;
			queue->in_ring[tag]->result.status = WDA_CANCELLED;
			count++;
		}
		wda_lost_cancel(queue, NULL);
		return count;
	}
	for (uint32_t age = 1; age <= WDA_RING_ENTRIES && wda_in_ring(queue); age++) {
		struct wda_job *job = wda_job_of_age(queue, age);
		int err = job && job != &placeholder ? wda_ring_cancel(queue, job) : 0;

		if (err)
			return err;
		count += job && job->result.status == WDA_CANCELLED;
	}
	return count;
}

/* Whether any job is in the ring that has not been cancelled. */
bool wda_ring_has_jobs(const struct wda_queue *queue)
{
	for (uint32_t tag = 0; tag < WDA_RING_ENTRIES && wda_in_ring(queue); tag++)
		if (queue->in_ring[tag] && queue->in_ring[tag] != &placeholder)
			return true;
	return false;
}

/* A device that has filled the ring may have fallen asleep with more to post. */
static OFF_PATH void wake_if_it_was_full(struct wda_queue *queue, uint32_t old_head)
{
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
	if (__atomic_load_n(&queue->rings->control.cq_tail, __ATOMIC_RELAXED) - old_head >=
	    WDA_RING_ENTRIES)
		wake_device(queue);
}

static void release_completions(struct wda_queue *queue)
{
	__atomic_store_n(&queue->rings->control.cq_head, queue->cq_head, __ATOMIC_RELEASE);
}

static OFF_PATH void take_held(struct wda_queue *queue, uint64_t tag, uint64_t address,
			       uint16_t flags)
{
	struct wda_completion fault = { .tag = tag, .flags = flags, .fault_address = address };

	release_completions(queue);
	if (queue->in_ring[fault.tag] != &placeholder)
		wda_serve_held(queue, &fault);
}

/* Takes the completions up to @tail, of which there is at least one. It may detach. */
void wda_ring_take(struct wda_queue *queue, uint32_t tail)
{
	/* A job posts two records at most before the program's next barrier. */
	bool may_be_full = wda_in_ring(queue) >= WDA_RING_ENTRIES / 2;
	uint32_t head = queue->cq_head;

	for (uint32_t i = 1; i < tail - head && i < WDA_RING_ENTRIES; i++)
		prefetch(&queue->rings->cq[(head + i) % WDA_RING_ENTRIES]);
	do {
		const struct wda_completion done = read_completion(wda_next_completion(queue));

		/* A signal handler may have forked while we copied, and this be the child. */
		__atomic_signal_fence(__ATOMIC_SEQ_CST);
		queue->cq_head++;
		if (queue->inherited || done.tag >= WDA_RING_ENTRIES || !queue->in_ring[done.tag]) {
			wda_detach(queue, WDA_NO_DEVICE);
			return;
		}
		if (done.flags & WDA_C_HELD)
			take_held(queue, done.tag, done.fault_address, done.flags);
		else
			finish(queue, &done);
	} while (queue->cq_head != tail);
	release_completions(queue);
	if (may_be_full && wda_in_ring(queue))
		wake_if_it_was_full(queue, head);
}

/* Takes the completions that wait. It may detach. */
OFF_PATH void wda_ring_harvest(struct wda_queue *queue)
{
	uint32_t state, tail;

	if (queue->attachment != ATTACHED_TO_DEVICE || queue->poller)
		return;
	/* In this order, so that a queue which has ended shows all its completions. */
	state = __atomic_load_n(&queue->rings->control.state, __ATOMIC_ACQUIRE);
	tail = __atomic_load_n(&queue->rings->control.cq_tail, __ATOMIC_ACQUIRE);
	if (tail != queue->cq_head)
		wda_ring_take(queue, tail);
	if (wda_state_is_final(state))
		wda_detach(queue, state == WDA_QUEUE_HUNG ? WDA_HUNG : WDA_NO_DEVICE);
	else if (queue->descriptor != DESCRIPTOR_HELD)
		wda_lost_review(queue);
}
