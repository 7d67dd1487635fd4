// SPDX-License-Identifier: GPL-2.0-or-later OR MIT
/*
 * Chooses whose turn it is. The engine's lock is held throughout.
 *
 * Real-time queues go first. Otherwise each address space has a virtual time,
 * which its turns advance by their length over its weight, and the earliest goes
 * next, with its queues in rotation. One that has been away comes back no earlier
 * than those that stayed, so it has nothing saved up.
 */
#include "../internal.h"

#define POLL_LOOKS	8	/* empty queues that are looked at before each turn */

/* Real-time work may get this far ahead of its 19 parts in 20, while others wait. */
#define URGENT_PARTS	19
#define URGENT_LEAD_NS	10000000

static struct wde_queue *first_queue(const struct list_head *list)
{
	return list_first_entry(list, struct wde_queue, node);
}

/* Virtual time wraps. */
static bool is_after(u64 a, u64 b)
{
	return (s64)(a - b) > 0;
}

static void catch_up_with(struct wde_engine *engine, const struct wde_space *space)
{
	if (is_after(space->virtual_time, engine->virtual_time))
		engine->virtual_time = space->virtual_time;
}

/* From the end, where a space that has just had its turn usually belongs. */
static void place_space(struct wde_engine *engine, struct wde_space *space)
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

static void list_queue(struct wde_queue *queue, struct list_head *before)
{
	list_add_tail(&queue->node, before);
	WRITE_ONCE(queue->engine->waiting, queue->engine->waiting + 1);
}

void wde_arbiter_add(struct wde_queue *queue)
{
	struct wde_engine *engine = queue->engine;
	struct wde_space *space = queue->space;

	queue->schedule = WDE_READY;
	if (queue->detained)
		return;
	if (queue->policy.round_robin) {
		list_queue(queue, queue->job_state == WDE_JOB_ACTIVE ? engine->round_robin.next :
								       &engine->round_robin);
	} else if (queue->policy.realtime) {
		list_queue(queue, &engine->urgent);
	} else {
		if (list_empty(&space->ready))
			place_space(engine, space);
		list_queue(queue, &space->ready);
	}
}

/* An empty queue that is awake takes no turns, and so spends none of its share. */
void wde_arbiter_add_polling(struct wde_queue *queue)
{
	queue->schedule = WDE_POLLING;
	if (!queue->detained)
		list_queue(queue, &queue->engine->polling[queue->policy.realtime]);
}

void wde_arbiter_remove(struct wde_queue *queue)
{
	if (list_empty(&queue->node))
		return;
	list_del_init(&queue->node);
	WRITE_ONCE(queue->engine->waiting, queue->engine->waiting - 1);
	if (list_empty(&queue->space->ready))
		list_del_init(&queue->space->node);
}

/* Makes those with news ready. Returns one that was due to fall asleep by @now, if any. */
static struct wde_queue *look_at(struct list_head *polling, u64 now)
{
	struct wde_queue *kept = NULL, *sleepy = NULL;

	for (int i = 0; i < POLL_LOOKS && !list_empty(polling); i++) {
		struct wde_queue *queue = first_queue(polling);

		if (queue == kept)
			break;
		wde_arbiter_remove(queue);
		if (wde_ring_has_news(queue)) {
			wde_arbiter_add(queue);
			continue;
		}
		wde_arbiter_add_polling(queue);
		kept = kept ?: queue;
		if (!sleepy && now - queue->idle_since >= WDE_IDLE_NS)
			sleepy = queue;
	}
	return sleepy;
}

static struct wde_queue *look_at_polling(struct wde_engine *engine, u64 now)
{
	struct wde_queue *urgent = look_at(&engine->polling[true], now);

	return look_at(&engine->polling[false], now) ?: urgent;
}

static struct wde_queue *choose(struct wde_engine *engine)
{
	struct wde_space *space;

	if (!list_empty(&engine->urgent) &&
	    (engine->urgent_lead < URGENT_LEAD_NS || list_empty(&engine->spaces)))
		return first_queue(&engine->urgent);
	if (!list_empty(&engine->round_robin))
		return first_queue(&engine->round_robin);
	if (list_empty(&engine->spaces))
		return first_queue(&engine->polling[!list_empty(&engine->polling[true])]);
	space = list_first_entry(&engine->spaces, struct wde_space, node);
	catch_up_with(engine, space);
	return first_queue(&space->ready);
}

/* A queue is waiting. */
struct wde_queue *wde_arbiter_pick(struct wde_engine *engine, u64 now)
{
	struct wde_queue *queue = look_at_polling(engine, now) ?: choose(engine);

	wde_arbiter_remove(queue);
	return queue;
}

void wde_arbiter_charge(struct wde_queue *queue, u64 ns)
{
	struct wde_engine *engine = queue->engine;
	struct wde_space *space = queue->space;

	if (queue->policy.round_robin)
		return;
	/* Whoever has submitted during this turn has been waiting for it. */
	look_at_polling(engine, 0);
	if (queue->policy.realtime) {
		if (!list_empty(&engine->spaces))
			engine->urgent_lead += ns;
		return;
	}
	engine->urgent_lead -= min_t(u64, engine->urgent_lead, ns * URGENT_PARTS);
	space->virtual_time += ns * WDE_WEIGHT_NICE_0 / queue->policy.weight;
	list_del_init(&space->node);
	/* Time that nobody else wanted is not held against it. */
	if (list_empty(&engine->spaces))
		catch_up_with(engine, space);
	if (!list_empty(&space->ready))
		place_space(engine, space);
}
