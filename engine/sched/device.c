// SPDX-License-Identifier: GPL-2.0-or-later OR MIT
/* The engine as a whole: its counters, and what a watchdog needs of it. */
#include "../internal.h"

/* @engine and @workers must be zeroed. */
void wde_engine_init(struct wde_engine *engine, struct wde_worker *workers,
		     unsigned int nr_workers, u64 address_limit, u32 features)
{
	engine->workers = workers;
	engine->nr_workers = nr_workers;
	engine->width = nr_workers;
	engine->address_limit = address_limit;
	engine->features = features;
	raw_spin_lock_init(&engine->lock);
	fair_init(&engine->shares);
	INIT_LIST_HEAD(&engine->realtime);
	INIT_LIST_HEAD(&engine->round_robin);
	INIT_LIST_HEAD(&engine->polling[false]);
	INIT_LIST_HEAD(&engine->polling[true]);
	wde_jit_init(&engine->jit);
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
		stats->compiled += READ_ONCE(part->compiled);
	}
}

/* The system has brought in a page for the device. @queue may be NULL, if it no longer waits. */
void wde_engine_count_fault_locked(struct wde_engine *engine, struct wde_queue *queue)
{
	lockdep_assert_held(&engine->lock);
	WRITE_ONCE(engine->faults, engine->faults + 1);
	if (queue)
		WRITE_ONCE(queue->usage.faults, queue->usage.faults + 1);
}

void wde_engine_count_fault(struct wde_engine *engine, struct wde_queue *queue)
{
	raw_spin_lock(&engine->lock);
	wde_engine_count_fault_locked(engine, queue);
	raw_spin_unlock(&engine->lock);
}

/* The number of the earliest turn that has not ended, or 0. *@id is its queue's, or ~0. */
u64 wde_engine_oldest_turn(struct wde_engine *engine, u32 *id)
{
	u64 oldest;

	raw_spin_lock(&engine->lock);
	oldest = engine->hung_turn;
	*id = engine->hung_queue ? engine->hung_queue->id : ~0U;
	for (unsigned int i = 0; i < engine->nr_workers; i++) {
		const struct wde_worker *worker = &engine->workers[i];

		if (worker->queue && (!oldest || worker->turn < oldest)) {
			oldest = worker->turn;
			*id = worker->queue->id;
		}
	}
	raw_spin_unlock(&engine->lock);
	return oldest;
}

/* For tests: the turn that starts the next job seems never to end, and no other begins. */
void wde_engine_hang_soon(struct wde_engine *engine)
{
	WRITE_ONCE(engine->hang_wanted, true);
}

void wde_engine_hang(struct wde_queue *queue)
{
	struct wde_engine *engine = queue->engine;

	raw_spin_lock(&engine->lock);
	if (engine->hang_wanted && !engine->hung_turn) {
		WRITE_ONCE(engine->hung_turn, ++engine->turns);
		engine->hung_queue = queue;
	}
	WRITE_ONCE(engine->hang_wanted, false);
	raw_spin_unlock(&engine->lock);
}

/* Stops @culprit, unless it is NULL, and tells its program why. All other queues go on. */
void wde_engine_reset(struct wde_engine *engine, struct wde_queue *culprit)
{
	if (culprit) {
		culprit->caused_hang = true;
		wde_queue_stop(culprit);
	}
	raw_spin_lock(&engine->lock);
	WRITE_ONCE(engine->hung_turn, 0);
	engine->hung_queue = NULL;
	raw_spin_unlock(&engine->lock);
	wde_backend_wake_worker(engine);
}
