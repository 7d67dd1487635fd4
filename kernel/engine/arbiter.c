// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Gives the workers' time to the queues, in turn, a slice each.
 *
 * Only awake queues take part. An empty one stays awake for a short while, so
 * that the next job needs no doorbell, and then leaves the list altogether.
 */
#include "internal.h"

#define IDLE_NS		500000	/* before an empty queue falls asleep */
#define POLL_LOADS	512	/* between two looks at anything but the ring */
#define TURN_ROUNDS	256	/* before the body's loop gets to run */

/* @engine and @workers must be zeroed. */
void wde_engine_init(struct wde_engine *engine, struct wde_worker *workers,
		     unsigned int nr_workers, u64 address_limit, u32 features)
{
	engine->workers = workers;
	engine->nr_workers = nr_workers;
	engine->address_limit = address_limit;
	engine->features = features;
	raw_spin_lock_init(&engine->lock);
	INIT_LIST_HEAD(&engine->ready);
	for (unsigned int i = 0; i < nr_workers; i++)
		workers[i].engine = engine;
}

void wde_engine_read_stats(struct wde_engine *engine, struct wde_stats *stats)
{
	*stats = (struct wde_stats){ .faults = READ_ONCE(engine->faults) };
	for (unsigned int i = 0; i < engine->nr_workers; i++) {
		struct wde_stats *part = &engine->workers[i].stats;

		stats->jobs += READ_ONCE(part->jobs);
		stats->bytes += READ_ONCE(part->bytes);
		stats->instructions += READ_ONCE(part->instructions);
	}
}

/* The system has brought in a page for the device. */
void wde_engine_count_fault(struct wde_engine *engine)
{
	raw_spin_lock(&engine->lock);
	WRITE_ONCE(engine->faults, engine->faults + 1);
	raw_spin_unlock(&engine->lock);
}

static void publish_state(struct wde_queue *queue, enum wda_queue_state state)
{
	/* A program that sees the queue end has seen its last completion. */
	smp_store_release(&queue->rings->control.state, state);
}

static void make_ready(struct wde_queue *queue)
{
	queue->schedule = WDE_READY;
	if (!queue->detained)
		list_add_tail(&queue->node, &queue->engine->ready);
}

/* @queue must be zeroed. */
void wde_queue_init(struct wde_queue *queue, struct wde_engine *engine)
{
	queue->engine = engine;
	INIT_LIST_HEAD(&queue->node);
	INIT_LIST_HEAD(&queue->claim.node);
}

void wde_queue_start(struct wde_queue *queue, struct wde_space *space, struct wda_rings *rings)
{
	queue->space = space;
	queue->rings = rings;
	wde_ring_reset(queue);

	raw_spin_lock(&queue->engine->lock);
	queue->serial = ++queue->engine->starts;
	queue->detained = false;
	queue->no_page = false;
	queue->schedule = WDE_IDLE;
	publish_state(queue, WDA_QUEUE_ASLEEP);
	raw_spin_unlock(&queue->engine->lock);
}

/*
 * Takes the queue from the workers, and says whether it is in service. Waits for
 * one slice at most, and never for a page.
 */
static bool detain(struct wde_queue *queue)
{
	struct wde_engine *engine = queue->engine;
	bool in_service;

	raw_spin_lock(&engine->lock);
	WRITE_ONCE(queue->detained, true);
	while (queue->schedule == WDE_RUNNING) {
		raw_spin_unlock(&engine->lock);
		wde_body_nap();
		raw_spin_lock(&engine->lock);
	}
	list_del_init(&queue->node);
	in_service = queue->schedule != WDE_STOPPED;
	raw_spin_unlock(&engine->lock);
	return in_service;
}

/* Drops the queue's jobs. On return the engine is done with its rings and their memory. */
void wde_queue_stop(struct wde_queue *queue)
{
	detain(queue);
	raw_spin_lock(&queue->engine->lock);
	queue->schedule = WDE_STOPPED;
	raw_spin_unlock(&queue->engine->lock);

	wde_body_forget(queue);
	wde_drop_claim(queue);
	wde_stream_abandon_all(queue);
	publish_state(queue, WDA_QUEUE_STOPPED);
}

/*
 * On return the engine is done with the job's memory, and its completion will
 * follow. Returns -ENOENT if no unfinished job has the tag.
 */
int wde_queue_cancel(struct wde_queue *queue, u64 tag)
{
	struct wde_engine *engine = queue->engine;
	bool found, interrupted, wake;

	if (!detain(queue))
		return -ENOENT;
	found = wde_ring_cancel(queue, tag);
	interrupted = queue->job_state != WDE_JOB_NONE && queue->job.cancelled;
	if (interrupted)
		wde_body_forget(queue);

	raw_spin_lock(&engine->lock);
	queue->detained = false;
	wake = queue->schedule == WDE_READY || (queue->schedule == WDE_IDLE && found) ||
	       (queue->schedule == WDE_PARKED && interrupted);
	if (wake) {
		publish_state(queue, WDA_QUEUE_AWAKE);
		make_ready(queue);
	}
	raw_spin_unlock(&engine->lock);
	if (wake)
		wde_body_wake_worker(engine);
	return found ? 0 : -ENOENT;
}

/* May be called at any time, on a stopped queue too. */
void wde_queue_doorbell(struct wde_queue *queue)
{
	struct wde_engine *engine = queue->engine;
	bool wake;

	raw_spin_lock(&engine->lock);
	queue->rung = true;
	wake = queue->schedule == WDE_IDLE;
	if (wake) {
		queue->idle_since = 0;
		publish_state(queue, WDA_QUEUE_AWAKE);
		make_ready(queue);
	}
	raw_spin_unlock(&engine->lock);
	if (wake)
		wde_body_wake_worker(engine);
}

/*
 * Answers wde_body_translate(). With @have_page the job tries again, and may
 * miss again; without, it has a fault.
 */
void wde_queue_resume(struct wde_queue *queue, bool have_page)
{
	struct wde_engine *engine = queue->engine;
	bool wake;

	raw_spin_lock(&engine->lock);
	queue->resumed = true;
	queue->no_page = !have_page;
	wake = queue->schedule == WDE_PARKED;
	if (wake)
		make_ready(queue);
	raw_spin_unlock(&engine->lock);
	if (wake)
		wde_body_wake_worker(engine);
}

static struct wde_queue *take_queue(struct wde_engine *engine)
{
	struct wde_queue *queue = NULL;
	bool more;

	raw_spin_lock(&engine->lock);
	if (!list_empty(&engine->ready)) {
		queue = list_first_entry(&engine->ready, struct wde_queue, node);
		list_del_init(&queue->node);
		queue->schedule = WDE_RUNNING;
		queue->rung = false;
		queue->resumed = false;
	}
	more = !list_empty(&engine->ready);
	raw_spin_unlock(&engine->lock);
	if (more && engine->nr_workers > 1)
		wde_body_wake_worker(engine);
	return queue;
}

/* Whatever would have woken the queue may have come while it ran. */
static void put_queue(struct wde_queue *queue, enum wde_schedule next)
{
	raw_spin_lock(&queue->engine->lock);
	if (next == WDE_IDLE && queue->rung) {
		publish_state(queue, WDA_QUEUE_AWAKE);
		make_ready(queue);
	} else if (next == WDE_READY || (next == WDE_PARKED && queue->resumed)) {
		make_ready(queue);
	} else {
		queue->schedule = next;
	}
	raw_spin_unlock(&queue->engine->lock);
}

static bool interrupt_if_asked(struct wde_queue *queue)
{
	struct wda_control *control = &queue->rings->control;

	/* Pairs with wda_driver_poll(): it sees the news, or we see its request. */
	smp_mb();
	if (!READ_ONCE(control->notify))
		return false;
	WRITE_ONCE(control->notify, 0);
	wde_body_interrupt(queue);
	return true;
}

/* Whether an empty queue has been so for long enough, and is now asleep. */
static bool fall_asleep(struct wde_queue *queue)
{
	u64 now = wde_body_clock();

	if (!queue->idle_since)
		queue->idle_since = now;
	if (now - queue->idle_since < IDLE_NS && wde_body_may_poll())
		return false;

	publish_state(queue, WDA_QUEUE_ASLEEP);
	/* Pairs with the program's barrier: it sees the state, or we see its move. */
	smp_mb();
	if (!wde_ring_has_news(queue))
		return true;
	publish_state(queue, WDA_QUEUE_AWAKE);
	return false;
}

static bool watch_ring(struct wde_queue *queue)
{
	for (int i = 0; i < POLL_LOADS && !wde_engine_has_work(queue->engine); i++)
		if (wde_ring_has_news(queue))
			return true;
	return false;
}

/* Runs the queue until another wants the worker, and says what it waits for then. */
static enum wde_schedule serve(struct wde_worker *worker, struct wde_queue *queue)
{
	for (int round = 0; round < TURN_ROUNDS; round++) {
		u32 posted = queue->cq_tail;
		enum wde_slice slice = wde_ring_run(worker, queue);
		bool interrupted = false;

		if (slice == WDE_SLICE_BROKEN) {
			publish_state(queue, WDA_QUEUE_BROKEN);
			wde_body_interrupt(queue);
			return WDE_STOPPED;
		}
		if (slice != WDE_SLICE_EMPTY || queue->cq_tail != posted)
			queue->idle_since = 0;
		if (queue->cq_tail != posted)
			interrupted = interrupt_if_asked(queue);
		if (slice == WDE_SLICE_MISS) {
			wde_body_translate(queue);
			return WDE_PARKED;
		}
		if (interrupted || slice == WDE_SLICE_BUSY)
			break;
		if (!watch_ring(queue) && fall_asleep(queue))
			return WDE_IDLE;
		if (wde_engine_has_work(queue->engine) || READ_ONCE(queue->detained))
			break;
	}
	return WDE_READY;
}

/* Serves the next queue for a bounded time. Returns false if there is none. */
bool wde_worker_turn(struct wde_worker *worker)
{
	struct wde_queue *queue = take_queue(worker->engine);
	struct wda_control *control;

	if (!queue)
		return false;
	control = &queue->rings->control;
	if (READ_ONCE(control->worker_cpu) != worker->cpu)
		WRITE_ONCE(control->worker_cpu, worker->cpu);
	put_queue(queue, serve(worker, queue));
	return true;
}
