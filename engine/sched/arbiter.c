// SPDX-License-Identifier: GPL-2.0-or-later OR MIT
/*
 * Chooses the queue that gets the next turn.
 *
 * Real-time queues go first. Otherwise each address space has a virtual time, which its turns
 * advance by their length over its weight, and the earliest goes next, with its queues in
 * rotation. A space that has been idle comes back no earlier than the busy ones, so it cannot save
 * up time.
 */
#include "../internal.h"

#define POLL_QUEUES	8	/* empty queues that are polled before each turn */

/* Real-time work may get this far ahead of its 19 parts in 20, while others wait. */
#define REALTIME_PARTS	19
#define REALTIME_LEAD_NS	10000000

static struct wde_queue *wde_arbiter_first(const struct list_head *list)
{
	return list_first_entry(list, struct wde_queue, node);
}

/* Virtual time wraps. */
static inline bool is_after(u64 a, u64 b)
{
	return (s64)(a - b) > 0;
}

static void wde_arbiter_catch_up(struct wde_engine *engine, const struct wde_space *space)
{
	if (is_after(space->virtual_time, engine->virtual_time))
		engine->virtual_time = space->virtual_time;
}

/* Searches from the end of the list, where a space that has just had its turn usually belongs. */
static void wde_arbiter_place_space(struct wde_engine *engine, struct wde_space *space)
{
	struct list_head *before = engine->spaces.prev;

	if (!space->virtual_time || is_after(engine->virtual_time, space->virtual_time))
		space->virtual_time = engine->virtual_time;
	while (before != &engine->spaces &&
	       is_after(container_of(before, struct wde_space, node)->virtual_time,
			space->virtual_time))
		before = before->prev;
	list_add_tail(&space->node, before->next);
}

static void wde_arbiter_list(struct wde_queue *queue, struct list_head *before)
{
	WARN_ON_ONCE(!list_empty(&queue->node));
	list_add_tail(&queue->node, before);
	WRITE_ONCE(queue->engine->waiting, queue->engine->waiting + 1);
}

void wde_arbiter_add(struct wde_queue *queue)
{
	struct wde_engine *engine = queue->engine;
	struct wde_space *space = queue->space;

	lockdep_assert_held(&engine->lock);
	queue->schedule = WDE_READY;
	if (queue->quiesced)
		return;
	if (queue->policy.round_robin) {
		wde_arbiter_list(queue, queue->job_state == WDE_JOB_ACTIVE ?
					engine->round_robin.next : &engine->round_robin);
	} else if (queue->policy.realtime) {
		wde_arbiter_list(queue, &engine->realtime);
	} else {
		if (list_empty(&space->ready))
			wde_arbiter_place_space(engine, space);
		wde_arbiter_list(queue, &space->ready);
	}
}

/* An empty queue that is awake takes no turns, and so spends none of its share. */
void wde_arbiter_add_polling(struct wde_queue *queue)
{
	lockdep_assert_held(&queue->engine->lock);
	queue->schedule = WDE_POLLING;
	if (!queue->quiesced)
		wde_arbiter_list(queue, &queue->engine->polling[queue->policy.realtime]);
}

void wde_arbiter_remove(struct wde_queue *queue)
{
	lockdep_assert_held(&queue->engine->lock);
	if (list_empty(&queue->node))
		return;
	list_del_init(&queue->node);
	WRITE_ONCE(queue->engine->waiting, queue->engine->waiting - 1);
	if (list_empty(&queue->space->ready))
		list_del_init(&queue->space->node);
}

/* Makes queues with work ready. Returns one that should have gone to sleep by @now, if any. */
static struct wde_queue *wde_arbiter_poll(struct list_head *polling, u64 now)
{
	struct wde_queue *kept = NULL, *expired = NULL;

	for (int i = 0; i < POLL_QUEUES && !list_empty(polling); i++) {
		struct wde_queue *queue = wde_arbiter_first(polling);

		if (queue == kept)
			break;
		wde_arbiter_remove(queue);
		if (wde_ring_has_work(queue)) {
			wde_arbiter_add(queue);
			continue;
		}
		wde_arbiter_add_polling(queue);
		kept = kept ?: queue;
		if (!expired && now - queue->idle_since >= WDE_IDLE_NS)
			expired = queue;
	}
	return expired;
}

static struct wde_queue *wde_arbiter_poll_all(struct wde_engine *engine, u64 now)
{
	struct wde_queue *realtime = wde_arbiter_poll(&engine->polling[true], now);

	return wde_arbiter_poll(&engine->polling[false], now) ?: realtime;
}

static struct wde_queue *wde_arbiter_choose(struct wde_engine *engine)
{
	struct wde_space *space;

	lockdep_assert_held(&engine->lock);
	if (!list_empty(&engine->realtime) &&
	    (engine->realtime_lead < REALTIME_LEAD_NS || list_empty(&engine->spaces)))
		return wde_arbiter_first(&engine->realtime);
	if (!list_empty(&engine->round_robin))
		return wde_arbiter_first(&engine->round_robin);
	if (list_empty(&engine->spaces))
		return wde_arbiter_first(&engine->polling[!list_empty(&engine->polling[true])]);
	space = list_first_entry(&engine->spaces, struct wde_space, node);
	wde_arbiter_catch_up(engine, space);
	return wde_arbiter_first(&space->ready);
}

/* At least one queue must be waiting. */
struct wde_queue *wde_arbiter_pick(struct wde_engine *engine, u64 now)
{
	struct wde_queue *queue = wde_arbiter_poll_all(engine, now) ?: wde_arbiter_choose(engine);

	wde_arbiter_remove(queue);
	return queue;
}

void wde_arbiter_charge(struct wde_queue *queue, u64 ns)
{
	struct wde_engine *engine = queue->engine;
	struct wde_space *space = queue->space;

	lockdep_assert_held(&engine->lock);
	if (queue->policy.round_robin)
		return;
	/* Whoever has submitted during this turn has been waiting for it. */
	wde_arbiter_poll_all(engine, 0);
	if (queue->policy.realtime) {
		if (!list_empty(&engine->spaces))
			engine->realtime_lead += ns;
		return;
	}
	engine->realtime_lead -= min_t(u64, engine->realtime_lead, ns * REALTIME_PARTS);
	space->virtual_time += ns * WDE_WEIGHT_NICE_0 / queue->policy.weight;
	list_del_init(&space->node);
	/* A space is not charged for time that no other space wanted. */
	if (list_empty(&engine->spaces))
		wde_arbiter_catch_up(engine, space);
	if (!list_empty(&space->ready))
		wde_arbiter_place_space(engine, space);
}
