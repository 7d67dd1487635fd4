// SPDX-License-Identifier: MIT
/*
 * Handles a queue whose descriptor the program has closed. The queue's mappings keep it alive, but
 * it can make no ioctl and cannot sleep in poll(). So a caller waits for its jobs with short
 * sleeps, and the queue is replaced once they have ended.
 */
#include "queue.h"

/* A device says that it sleeps, and then looks at the ring once more. */
#define LAST_POLL_NS	(10 * NS_PER_MS)

void wda_lost_note(struct wda_queue *queue)
{
	if (queue->descriptor == DESCRIPTOR_HELD)
		queue->descriptor = DESCRIPTOR_LOST;
}

/* Returns the descriptor to poll, or -1 if it is lost or the queue has no device. */
int wda_device_fd(struct wda_queue *queue)
{
	int fd;

	if (queue->attachment != ATTACHED_TO_DEVICE || queue->descriptor != DESCRIPTOR_HELD)
		return -1;
	fd = wda_device_poll_fd(queue);
	if (fd < 0)
		wda_lost_note(queue);
	return fd;
}

static bool is_asleep_and_empty(const struct wda_queue *queue)
{
	const struct wda_rings *rings = queue->rings;

	return __atomic_load_n(&rings->control.state, __ATOMIC_ACQUIRE) == WDA_QUEUE_ASLEEP &&
	       __atomic_load_n(&rings->control.cq_tail, __ATOMIC_ACQUIRE) == queue->cq_head;
}

/* Whether the jobs wait for a doorbell that takes the descriptor. */
static bool is_stranded(const struct wda_queue *queue)
{
	if (queue->doorbell || queue->cpu_runner || !is_asleep_and_empty(queue))
		return false;
	wda_poll(-1, LAST_POLL_NS, NULL);
	return is_asleep_and_empty(queue);
}

static int start_again(struct wda_queue *queue, struct wda_job *job)
{
	return queue->attachment == ATTACHED_TO_DEVICE ? wda_ring_push(queue, job, false) :
							 wda_host_run_locked(queue, job);
}

static void move_jobs(struct wda_queue *queue)
{
	struct wda_job *jobs[WDA_RING_ENTRIES];
	unsigned int count = wda_ring_withdraw(queue, jobs);
	int err;

	wda_detach(queue, WDA_NO_DEVICE);
	err = wda_attach(queue);
	for (unsigned int i = 0; i < count; i++) {
		if (!err && !start_again(queue, jobs[i]))
			continue;
		jobs[i]->result = (struct wda_result){ .status = WDA_NO_DEVICE };
		wda_job_finish(queue, jobs[i]);
	}
	if (queue->attachment == ATTACHED_TO_DEVICE)
		wda_ring_publish(queue);
}

/*
 * Opens the new queue at once, before a daemon gives up its rights. The next job reports a
 * failure.
 */
static void replace(struct wda_queue *queue)
{
	if (queue->doorbell && !wda_can_open_another(queue)) {
		queue->descriptor = DESCRIPTOR_GIVEN_UP;
		return;
	}
	wda_detach(queue, WDA_NO_DEVICE);
	wda_attach_for_blocking(queue);
}

/* This is called after completions have been taken, while the queue has no poller. */
OFF_PATH void wda_lost_review(struct wda_queue *queue)
{
	struct wda_saved_error saved;

	UNINTERRUPTED_IN_SCOPE();

	wda_error_save(&saved);
	if (queue->descriptor == DESCRIPTOR_MISSED)
		wda_detach(queue, WDA_NO_DEVICE);
	else if (wda_ring_has_jobs(queue) && is_stranded(queue))
		move_jobs(queue);
	else if (!wda_ring_has_jobs(queue) && queue->descriptor == DESCRIPTOR_LOST)
		replace(queue);
	wda_error_restore(&saved);
}

static bool is_replaced(const struct wda_queue *queue, const void *unused)
{
	return queue->descriptor == DESCRIPTOR_HELD;
}

static bool is_replaced_or_idle(const struct wda_queue *queue, const void *unused)
{
	return is_replaced(queue, NULL) || (!wda_in_ring(queue) && !queue->poller);
}

/*
 * For a caller that needs a descriptor: lets the jobs end, and detaches if that can give a new
 * one.
 */
void wda_lost_leave(struct wda_queue *queue)
{
	wda_wait_until(queue, is_replaced_or_idle, NULL, -1);
	if (!is_replaced(queue, NULL) &&
	    (queue->descriptor != DESCRIPTOR_GIVEN_UP || !queue->wanted[0]))
		wda_detach(queue, WDA_NO_DEVICE);
}

/* The only way left to stop a job is to end its queue. @job may be NULL. */
void wda_lost_cancel(struct wda_queue *queue, struct wda_job *job)
{
	if (job)
		job->result.status = WDA_CANCELLED;
	queue->descriptor = DESCRIPTOR_MISSED;
	wda_wait_until(queue, is_replaced, NULL, -1);
}
