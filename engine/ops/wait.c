// SPDX-License-Identifier: GPL-2.0-or-later OR MIT
/*
 * Jobs that wait for a word of memory to change, and jobs that wake them. To the
 * arbiter a queue that waits is an empty one, so it takes no turns.
 */
#include "../internal.h"

/* Under the engine's lock. No wake will be spent on it. */
void wde_wait_unlist(struct wde_queue *queue)
{
	if (list_empty(&queue->waiter))
		return;
	list_del_init(&queue->waiter);
	queue->space->shared->nr_waiters--;
}

void wde_wait_leave(struct wde_queue *queue)
{
	raw_spin_lock(&queue->engine->lock);
	wde_wait_unlist(queue);
	raw_spin_unlock(&queue->engine->lock);
}

static bool enlist(struct wde_queue *queue)
{
	struct wde_space *space = queue->space->shared;
	bool room;

	raw_spin_lock(&queue->engine->lock);
	room = space->nr_waiters < WDE_MAX_WAITERS;
	if (room) {
		space->nr_waiters++;
		list_add_tail(&queue->waiter, &space->waiters);
	}
	queue->awaited = queue->job.desc.src;
	WRITE_ONCE(queue->woken, false);
	raw_spin_unlock(&queue->engine->lock);
	return room;
}

static bool has_changed(const struct wde_job *job, const u32 *word)
{
	/* Pairs with whoever changes it, so that the job's program sees what came before. */
	return smp_load_acquire(word) != job->desc.arg;
}

enum wde_step wde_wait_step(struct wde_worker *worker, struct wde_queue *queue)
{
	struct wde_job *job = &queue->job;
	const u32 *word = (void *)wde_access(worker, queue, job->desc.src, sizeof(*word), false);

	if (!word)
		return WDE_STEP_MISS;
	queue->idle_since = 0;
	/* Pairs with the program's store, which follows its change of the word. */
	queue->nudges = smp_load_acquire(&queue->rings->control.nudges);
	/* The lock orders us with a waker: it finds the queue, or we find its change. */
	if (has_changed(job, word) || !enlist(queue))
		return WDE_STEP_DONE;
	if (!has_changed(job, word))
		return WDE_STEP_WAIT;
	wde_wait_leave(queue);
	return WDE_STEP_DONE;
}

/* A worker that sleeps hears of it when this one next looks for a queue. */
enum wde_step wde_wake_step(struct wde_worker *worker, struct wde_queue *queue)
{
	struct list_head *node;

	wde_worker_start_clock(worker);
	raw_spin_lock(&queue->engine->lock);
	list_for_each(node, &queue->space->shared->waiters) {
		struct wde_queue *waiter = container_of(node, struct wde_queue, waiter);

		worker->executor.budget -= WDE_COST_WAITER;
		if (waiter->awaited != queue->job.desc.src)
			continue;
		wde_wait_unlist(waiter);
		WRITE_ONCE(waiter->woken, true);
		wde_queue_ring(waiter);
		queue->job.done.result = 1;
		break;
	}
	raw_spin_unlock(&queue->engine->lock);
	return WDE_STEP_DONE;
}
