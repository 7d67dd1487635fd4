// SPDX-License-Identifier: GPL-2.0-or-later OR MIT
/*
 * Runs a worker's turns. An empty queue stays awake for a short while, so that the next job needs
 * no doorbell, and then leaves the arbiter's lists altogether.
 */
#include "../internal.h"

/*
 * POLL_LOADS of the ring come between two checks of anything else. A pause between them shortens a
 * round trip on a real CPU. But the kernel may be on an emulated one, where it takes very long.
 */
#ifdef __KERNEL__
#define POLL_LOADS	1024
#define poll_pause()	barrier()
#else
#define POLL_LOADS	128
#define poll_pause()	spin_hint()
#endif

#define TURN_ROUNDS	256	/* before the backend's loop gets to run */

void wde_worker_take(struct wde_worker *worker, struct wde_queue *queue, u64 now)
{
	lockdep_assert_held(&worker->engine->lock);
	queue->schedule = WDE_RUNNING;
	queue->rung = false;
	queue->resumed = false;
	worker->queue = queue;
	worker->turn = ++worker->engine->turns;
	worker->since = now;
	worker->spent = 0;
}

/* Whatever would have woken the queue may have come while it ran. */
void wde_worker_put(struct wde_worker *worker, enum wde_schedule next)
{
	struct wde_queue *queue = worker->queue;

	lockdep_assert_held(&worker->engine->lock);
	WARN_ON_ONCE(worker->holds & 1);
	worker->queue = NULL;
	wde_arbiter_charge(queue, worker->spent);
	if (next == WDE_IDLE && queue->rung) {
		wde_publish_state(queue, WDA_QUEUE_AWAKE);
		wde_arbiter_add(queue);
	} else if (next == WDE_READY || (next == WDE_PARKED && queue->resumed)) {
		wde_arbiter_add(queue);
	} else if (next == WDE_POLLING) {
		wde_arbiter_add_polling(queue);
	} else {
		queue->schedule = next;
	}
}

static void wde_worker_stop_clock(struct wde_worker *worker, struct wde_queue *queue)
{
	s64 spent = worker->since ? wde_backend_clock() - worker->since : 0;

	worker->since = 0;
	if (spent <= 0)
		return;
	worker->spent += spent;
	queue->job.run_ns += spent;
	WRITE_ONCE(queue->usage.time_ns, queue->usage.time_ns + spent);
}

static bool wde_worker_interrupt(struct wde_queue *queue)
{
	struct wda_control *control = &queue->rings->control;

	/* Pairs with wda_driver_poll(): it sees the completion, or we see its request. */
	smp_mb();
	if (!READ_ONCE(control->notify))
		return false;
	WRITE_ONCE(control->notify, 0);
	wde_backend_interrupt(queue);
	return true;
}

/* Returns false, with the queue awake, if it has work after all. */
static bool wde_queue_fall_asleep(struct wde_queue *queue)
{
	wde_publish_state(queue, WDA_QUEUE_ASLEEP);
	/* Pairs with the program's barrier: it sees the state, or we see its work. */
	smp_mb();
	if (!wde_ring_has_work(queue))
		return true;
	wde_publish_state(queue, WDA_QUEUE_AWAKE);
	return false;
}

/* Puts a polling queue that has been picked to sleep, without a turn. */
void wde_queue_stop_polling(struct wde_queue *queue)
{
	lockdep_assert_held(&queue->engine->lock);
	if (wde_queue_fall_asleep(queue))
		queue->schedule = WDE_IDLE;
	else
		wde_arbiter_add(queue);
}

/* Puts the queue to sleep if it has been empty for long enough, and returns whether it did. */
static bool wde_worker_sleep_queue(struct wde_queue *queue)
{
	u64 now = wde_backend_clock();

	if (!queue->idle_since)
		queue->idle_since = now;
	return (wde_queue_is_sleepy(queue, now) || !wde_backend_may_poll()) &&
	       wde_queue_fall_asleep(queue);
}

static bool wde_worker_poll_inline_tail(struct wde_queue *queue)
{
	const unsigned int *waiting = &queue->engine->waiting;

	for (int i = 0; i < POLL_LOADS && !READ_ONCE(*waiting); i++) {
		if (wde_ring_read_inline_tail(queue))
			return true;
		poll_pause();
	}
	/* The program may write no more inline tails, but it always writes the index. */
	queue->has_inline_tail = false;
	return false;
}

static bool wde_worker_poll_ring(struct wde_queue *queue)
{
	if (queue->has_inline_tail && queue->job_state == WDE_JOB_NONE &&
	    queue->cq_tail - queue->cq_head != WDA_RING_ENTRIES)
		return wde_worker_poll_inline_tail(queue);
	for (int i = 0; i < POLL_LOADS && !READ_ONCE(queue->engine->waiting); i++) {
		if (wde_ring_has_work(queue))
			return true;
		poll_pause();
	}
	return false;
}

/* Runs the queue until another wants the worker, and returns its next state. */
enum wde_schedule wde_worker_serve(struct wde_worker *worker)
{
	struct wde_queue *queue = worker->queue;
	struct wda_control *control = &queue->rings->control;

	if (READ_ONCE(control->worker_cpu) != worker->cpu)
		WRITE_ONCE(control->worker_cpu, worker->cpu);
	queue->has_inline_tail = false;
	for (int round = 0; round < TURN_ROUNDS; round++) {
		u32 posted = queue->cq_tail;
		enum wde_slice slice = wde_ring_run(worker, queue);
		bool interrupted = false;

		/* In this order, or the queue would be charged when the worker is preempted. */
		wde_worker_stop_clock(worker, queue);
		wde_worker_end_hold(worker);
		if (unlikely(queue->has_error)) {
			queue->has_error = false;
			wde_backend_report(queue);
			interrupted = true;
		}
		if (slice == WDE_SLICE_BROKEN) {
			wde_publish_state(queue, WDA_QUEUE_BROKEN);
			wde_backend_interrupt(queue);
			return WDE_STOPPED;
		}
		if (slice != WDE_SLICE_EMPTY || queue->cq_tail != posted)
			queue->idle_since = 0;
		if (queue->cq_tail != posted)
			interrupted |= wde_worker_interrupt(queue);
		if (slice == WDE_SLICE_MISS) {
			worker->since = wde_backend_clock();
			wde_backend_translate(queue);
			wde_worker_stop_clock(worker, queue);
			return WDE_PARKED;
		}
		if (slice == WDE_SLICE_BUSY)
			return WDE_READY;
		if (interrupted)
			break;
		if (!wde_worker_poll_ring(queue) && wde_worker_sleep_queue(queue))
			return WDE_IDLE;
		if (READ_ONCE(queue->engine->waiting) || READ_ONCE(queue->quiesced) ||
		    READ_ONCE(queue->engine->hung_turn) || need_resched())
			break;
	}
	return WDE_POLLING;
}

/* Serves the next queue for a bounded time. Returns false if there is none. */
bool wde_worker_turn(struct wde_worker *worker)
{
	struct wde_engine *engine = worker->engine;
	enum wde_schedule next;
	bool has_work;
	u64 now;

	if (!wde_engine_has_work(engine))
		return false;
	now = wde_backend_clock();
	raw_spin_lock(&engine->lock);
	has_work = wde_engine_has_work(engine);
	if (has_work)
		wde_worker_take(worker, wde_arbiter_pick(engine, now), now);
	raw_spin_unlock(&engine->lock);
	if (!has_work)
		return false;
	if (engine->nr_workers > 1 && wde_engine_has_work(engine))
		wde_backend_wake_worker(engine);

	next = wde_worker_serve(worker);
	raw_spin_lock(&engine->lock);
	wde_worker_put(worker, next);
	raw_spin_unlock(&engine->lock);
	return true;
}
