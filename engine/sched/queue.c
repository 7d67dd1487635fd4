// SPDX-License-Identifier: GPL-2.0-or-later OR MIT
/* The calls by which a backend starts, stops and wakes a queue, and sets its policy. */
#include "../internal.h"

/* @queue must be zeroed. */
void wde_queue_init(struct wde_queue *queue, struct wde_engine *engine, u32 id)
{
	queue->engine = engine;
	queue->id = id;
	queue->tag_bits = WDE_CPU_TAG_BITS;
	queue->policy.weight = WDE_WEIGHT_NICE_0;
	INIT_LIST_HEAD(&queue->node);
	INIT_LIST_HEAD(&queue->waiter);
	INIT_LIST_HEAD(&queue->claim.node);
}

void wde_queue_start(struct wde_queue *queue, struct wde_space *space, struct wda_rings *rings)
{
	WARN_ON_ONCE(queue->schedule != WDE_STOPPED);
	queue->space = space;
	queue->rings = rings;
	queue->caused_hang = false;
	wde_ring_reset(queue);

	raw_spin_lock(&queue->engine->lock);
	queue->serial = ++queue->engine->starts;
	if (!space->share.parent)
		fair_set_parent(&space->share, &queue->engine->shares);
	queue->quiesced = false;
	queue->paused = false;
	queue->no_page = false;
	queue->schedule = WDE_IDLE;
	wde_publish_state(queue, WDA_QUEUE_ASLEEP);
	raw_spin_unlock(&queue->engine->lock);
}

/*
 * Takes the queue from the workers, and says whether it is in service. Waits for
 * one slice at most, and never for a page.
 */
static bool wde_queue_quiesce(struct wde_queue *queue)
{
	struct wde_engine *engine = queue->engine;
	bool in_service;

	might_sleep();
	raw_spin_lock(&engine->lock);
	WRITE_ONCE(queue->quiesced, true);
	while (queue->schedule == WDE_RUNNING) {
		raw_spin_unlock(&engine->lock);
		wde_backend_sleep();
		raw_spin_lock(&engine->lock);
	}
	wde_arbiter_remove(queue);
	in_service = queue->schedule != WDE_STOPPED;
	raw_spin_unlock(&engine->lock);
	return in_service;
}

/* Undoes wde_queue_quiesce(). Returns whether the queue needs a worker. */
static bool wde_queue_unquiesce(struct wde_queue *queue, bool has_work)
{
	lockdep_assert_held(&queue->engine->lock);
	queue->quiesced = false;
	if (!has_work && queue->schedule != WDE_READY && queue->schedule != WDE_POLLING)
		return false;
	wde_publish_state(queue, WDA_QUEUE_AWAKE);
	wde_arbiter_add(queue);
	return true;
}

/* Drops the queue's jobs. On return the engine is done with its rings and their memory. */
void wde_queue_stop(struct wde_queue *queue)
{
	wde_queue_quiesce(queue);
	raw_spin_lock(&queue->engine->lock);
	queue->schedule = WDE_STOPPED;
	wde_wait_remove_locked(queue);
	if (queue->engine->hung_queue == queue)
		queue->engine->hung_queue = NULL;
	raw_spin_unlock(&queue->engine->lock);

	wde_backend_forget(queue);
	wde_drop_claim(queue);
	wde_stream_abandon_all(queue);
	wde_publish_state(queue, queue->caused_hang ? WDA_QUEUE_HUNG : WDA_QUEUE_STOPPED);
}

/*
 * On return the engine is done with the job's memory, and its completion will
 * follow. Returns -ENOENT if no unfinished job has the tag.
 */
int wde_queue_cancel(struct wde_queue *queue, u64 tag)
{
	struct wde_engine *engine = queue->engine;
	bool found, interrupted, wake;

	if (!wde_queue_quiesce(queue))
		return -ENOENT;
	found = wde_ring_cancel(queue, tag);
	interrupted = queue->job_state != WDE_JOB_NONE && queue->job.cancelled;
	if (interrupted)
		wde_backend_forget(queue);

	raw_spin_lock(&engine->lock);
	if (interrupted)
		wde_wait_remove_locked(queue);
	wake = (queue->schedule == WDE_IDLE && found) ||
	       (queue->schedule == WDE_PARKED && interrupted);
	wake = wde_queue_unquiesce(queue, wake);
	raw_spin_unlock(&engine->lock);
	if (wake)
		wde_backend_wake_worker(engine);
	return found ? 0 : -ENOENT;
}

/* Returns whether the queue was asleep. */
bool wde_queue_wake_locked(struct wde_queue *queue)
{
	lockdep_assert_held(&queue->engine->lock);
	queue->rung = true;
	if (queue->schedule != WDE_IDLE)
		return false;
	queue->idle_since = 0;
	wde_publish_state(queue, WDA_QUEUE_AWAKE);
	wde_arbiter_add(queue);
	return true;
}

/* May be called at any time, on a stopped queue too. */
void wde_queue_doorbell(struct wde_queue *queue)
{
	struct wde_engine *engine = queue->engine;
	bool wake;

	raw_spin_lock(&engine->lock);
	wake = wde_queue_wake_locked(queue);
	raw_spin_unlock(&engine->lock);
	if (wake)
		wde_backend_wake_worker(engine);
}

/* Returns whether the queue was parked. */
bool wde_queue_resume_locked(struct wde_queue *queue, bool have_page)
{
	lockdep_assert_held(&queue->engine->lock);
	queue->resumed = true;
	queue->no_page = !have_page;
	if (queue->schedule != WDE_PARKED)
		return false;
	wde_arbiter_add(queue);
	return true;
}

/*
 * Answers wde_backend_translate(). With @have_page the job tries again, and may
 * miss again; without, it has a fault.
 */
void wde_queue_resume(struct wde_queue *queue, bool have_page)
{
	struct wde_engine *engine = queue->engine;
	bool wake;

	raw_spin_lock(&engine->lock);
	wake = wde_queue_resume_locked(queue, have_page);
	raw_spin_unlock(&engine->lock);
	if (wake)
		wde_backend_wake_worker(engine);
}

void wde_queue_set_policy(struct wde_queue *queue, const struct wde_policy *policy)
{
	bool in_service = wde_queue_quiesce(queue), wake;

	raw_spin_lock(&queue->engine->lock);
	queue->policy = *policy;
	wake = in_service && wde_queue_unquiesce(queue, false);
	raw_spin_unlock(&queue->engine->lock);
	if (wake)
		wde_backend_wake_worker(queue->engine);
}

/* When a pause returns, the queue's jobs have stopped where they were. */
void wde_queue_set_paused(struct wde_queue *queue, bool paused)
{
	bool in_service = wde_queue_quiesce(queue), wake;

	raw_spin_lock(&queue->engine->lock);
	queue->paused = paused;
	wake = in_service && wde_queue_unquiesce(queue, false);
	raw_spin_unlock(&queue->engine->lock);
	if (wake && !paused)
		wde_backend_wake_worker(queue->engine);
}

/* Charges a started queue for work that the backend did on a worker, outside the queue's turn. */
void wde_queue_charge(struct wde_queue *queue, u64 ns)
{
	raw_spin_lock(&queue->engine->lock);
	wde_arbiter_charge(queue, ns);
	raw_spin_unlock(&queue->engine->lock);
}

void wde_queue_read_usage(const struct wde_queue *queue, struct wde_usage *usage)
{
	usage->time_ns = READ_ONCE(queue->usage.time_ns);
	usage->jobs = READ_ONCE(queue->usage.jobs);
	usage->bytes = READ_ONCE(queue->usage.bytes);
	usage->faults = READ_ONCE(queue->usage.faults);
	/* Pairs with wde_ring_count_error(). */
	usage->bad_accesses = smp_load_acquire(&queue->usage.bad_accesses);
	usage->bad_address = READ_ONCE(queue->usage.bad_address);
	usage->timeouts = READ_ONCE(queue->usage.timeouts);
}
