// SPDX-License-Identifier: GPL-2.0-or-later OR MIT
/*
 * Jobs that wait for a word of memory to change, and jobs that wake them. To the
 * arbiter a queue that waits is an empty one, so it takes no turns.
 */
#include "../internal.h"

/* Takes the queue off the list of waiters, so that no wake is wasted on it. */
void wde_wait_remove_locked(struct wde_queue *queue)
{
	lockdep_assert_held(&queue->engine->lock);
	if (list_empty(&queue->waiter))
		return;
	list_del_init(&queue->waiter);
	queue->space->shared->nr_waiters--;
}

void wde_wait_remove(struct wde_queue *queue)
{
	raw_spin_lock(&queue->engine->lock);
	wde_wait_remove_locked(queue);
	raw_spin_unlock(&queue->engine->lock);
}

static u64 wde_wait_address(const struct wde_queue *queue)
{
	return queue->job.desc.src & ~queue->tag_bits;
}

static bool wde_wait_add_waiter(struct wde_queue *queue)
{
	struct wde_space *space = queue->space->shared;
	bool room;

	raw_spin_lock(&queue->engine->lock);
	room = space->nr_waiters < WDE_MAX_WAITERS;
	if (room) {
		space->nr_waiters++;
		list_add_tail(&queue->waiter, &space->waiters);
	}
	queue->awaited = wde_wait_address(queue);
	WRITE_ONCE(queue->woken, false);
	raw_spin_unlock(&queue->engine->lock);
	return room;
}

static bool wde_wait_word_changed(const struct wde_job *job, const u32 *word)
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
	if (wde_wait_word_changed(job, word) || !wde_wait_add_waiter(queue))
		return WDE_STEP_DONE;
	if (!wde_wait_word_changed(job, word))
		return WDE_STEP_WAIT;
	wde_wait_remove(queue);
	return WDE_STEP_DONE;
}

/* This wakes no sleeping worker. That happens when this worker next takes a queue. */
enum wde_step wde_wake_step(struct wde_worker *worker, struct wde_queue *queue)
{
	struct list_head *node;

	wde_worker_start_clock(worker);
	raw_spin_lock(&queue->engine->lock);
	list_for_each(node, &queue->space->shared->waiters) {
		struct wde_queue *waiter = container_of(node, struct wde_queue, waiter);

		worker->executor.budget -= WDE_COST_WAITER;
		if (waiter->awaited != wde_wait_address(queue))
			continue;
		wde_wait_remove_locked(waiter);
		WRITE_ONCE(waiter->woken, true);
		wde_queue_wake_locked(waiter);
		queue->job.done.result = 1;
		break;
	}
	raw_spin_unlock(&queue->engine->lock);
	return WDE_STEP_DONE;
}
