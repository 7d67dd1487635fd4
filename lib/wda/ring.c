// SPDX-License-Identifier: MIT
/* The program's side of the rings. */
#include "internal.h"

/* A page that the kernel keeps supplying and the device keeps missing is a fault. */
#define MAX_RESUMES	8

/* Follows any store that a sleeping device would miss. */
static void wake_device(struct wda_queue *queue)
{
	/* The device says that it sleeps, and then looks at the ring once more. */
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
	if (__atomic_load_n(&queue->rings->control.state, __ATOMIC_RELAXED) != WDA_QUEUE_ASLEEP)
		return;
	if (queue->doorbell)
		__atomic_store_n(queue->doorbell, 1, __ATOMIC_RELEASE);
	else
		wd_ctx_set_io_cmd(queue->handle, WDA_IOC_DOORBELL, NULL);
}

/*
 * The ring has room. Each job has one unread completion at most, so the
 * completion ring never fills while the device has more to post.
 */
int wda_ring_push(struct wda_queue *queue, struct wda_job *job)
{
	uint32_t slot = queue->sq_tail % WDA_RING_ENTRIES;
	struct wda_descriptor *desc = &queue->rings->sq[slot];
	struct wda_stream *stream;
	int err = wda_job_describe(queue, job, desc, &stream);

	if (!err && stream) {
		err = wda_stream_to_device(stream);
		desc->stream = stream->id;
	}
	if (err)
		return err;
	desc->flags |= WDA_F_HOLD;
	desc->tag = queue->sq_tail++;
	queue->in_ring[slot] = job;
	job->library.place = JOB_IN_RING;
	job->result.status = WDA_PENDING;
	return 0;
}

void wda_ring_publish(struct wda_queue *queue)
{
	__atomic_store_n(&queue->rings->control.sq_tail, queue->sq_tail, __ATOMIC_RELEASE);
	wake_device(queue);
}

/* Some pages only come for their owner: userfaultfd serves no IOMMU. */
static OFF_PATH void answer_fault(struct wda_queue *queue, const struct wda_completion *fault)
{
	bool resume = false;

	if (queue->held_address != fault->fault_address)
		queue->held_count = 0;
	queue->held_address = fault->fault_address;
	if (queue->held_count++ < MAX_RESUMES) {
		wda_attend(queue);
		resume = wda_bring_in(fault->fault_address, 1, fault->flags & WDA_C_WRITE);
		wda_stop_attending(queue);
	}
	__atomic_store_n(&queue->rings->control.answer,
			 resume ? WDA_ANSWER_RESUME : WDA_ANSWER_GIVE_UP, __ATOMIC_RELEASE);
	wake_device(queue);
}

static void finish_oldest(struct wda_queue *queue, const struct wda_completion *done)
{
	struct wda_job *job = queue->in_ring[queue->oldest++ % WDA_RING_ENTRIES];

	job->result = (struct wda_result){
		.status = done->status,
		.flags = done->flags,
		.consumed = done->consumed,
		.produced = done->produced,
		.value = (int64_t)done->result,
		.fault_address = (void *)(uintptr_t)done->fault_address,
	};
	queue->held_count = 0;
	wda_job_finish(queue, job);
}

/* Takes the completions that wait. It may drop the lock for a while, and may detach. */
void wda_ring_harvest(struct wda_queue *queue)
{
	struct wda_control *control;
	uint32_t state, tail;

	if (queue->attachment != ATTACHED_TO_DEVICE || queue->attended)
		return;
	control = &queue->rings->control;
	/* In this order, so that a queue which has ended shows all its completions. */
	state = __atomic_load_n(&control->state, __ATOMIC_ACQUIRE);
	tail = __atomic_load_n(&control->cq_tail, __ATOMIC_ACQUIRE);

	while (queue->cq_head != tail) {
		struct wda_completion done = queue->rings->cq[queue->cq_head++ % WDA_RING_ENTRIES];

		__atomic_store_n(&control->cq_head, queue->cq_head, __ATOMIC_RELEASE);
		if (!wda_in_ring(queue) || done.tag != queue->oldest) {
			state = WDA_QUEUE_BROKEN;
			break;
		}
		if (done.flags & WDA_C_HELD)
			answer_fault(queue, &done);
		else
			finish_oldest(queue, &done);
	}
	if (state != WDA_QUEUE_AWAKE && state != WDA_QUEUE_ASLEEP)
		wda_detach(queue, WDA_NO_DEVICE);
}
