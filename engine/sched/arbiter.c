// SPDX-License-Identifier: GPL-2.0-or-later OR MIT
/*
 * Chooses the queue that gets the next turn.
 *
 * Real-time queues go first. Otherwise the address space that is furthest behind its share goes
 * next, with its queues in rotation.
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

static void wde_arbiter_list(struct wde_queue *queue, struct list_head *before)
{
	WARN_ON_ONCE(!list_empty(&queue->node));
	list_add_tail(&queue->node, before);
	WRITE_ONCE(queue->engine->waiting, queue->engine->waiting + 1);
}

void wde_arbiter_add(struct wde_queue *queue)
{
	struct wde_engine *engine = queue->engine;
	bool had_work = queue->schedule == WDE_RUNNING || queue->schedule == WDE_READY;
	struct wde_space *space = queue->space;

	lockdep_assert_held(&engine->lock);
	queue->schedule = WDE_READY;
	if (queue->quiesced || queue->paused)
		return;
	if (queue->policy.round_robin) {
		wde_arbiter_list(queue, queue->job_state == WDE_JOB_ACTIVE ?
					engine->round_robin.next : &engine->round_robin);
	} else if (queue->policy.realtime) {
		wde_arbiter_list(queue, &engine->realtime);
	} else {
		fair_add(&space->share);
		wde_arbiter_list(queue, &space->ready);
		if (!had_work && fair_first(&engine->shares) == &space->share)
			engine->newcomer = true;
	}
}

/* An empty queue that is awake takes no turns, and so spends none of its share. */
void wde_arbiter_add_polling(struct wde_queue *queue)
{
	lockdep_assert_held(&queue->engine->lock);
	queue->schedule = WDE_POLLING;
	if (!queue->quiesced && !queue->paused)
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
		fair_remove(&queue->space->share);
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
		if (!expired && wde_queue_is_sleepy(queue, now))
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
	struct fair_node *share;

	lockdep_assert_held(&engine->lock);
	if (!list_empty(&engine->realtime) &&
	    (engine->realtime_lead < REALTIME_LEAD_NS || fair_is_idle(&engine->shares)))
		return wde_arbiter_first(&engine->realtime);
	if (!list_empty(&engine->round_robin))
		return wde_arbiter_first(&engine->round_robin);
	if (fair_is_idle(&engine->shares))
		return wde_arbiter_first(&engine->polling[!list_empty(&engine->polling[true])]);
	share = fair_first(&engine->shares);
	fair_begin_turn(share);
	engine->newcomer = false;
	return wde_arbiter_first(&container_of(share, struct wde_space, share)->ready);
}

/* At least one queue must be waiting. */
struct wde_queue *wde_arbiter_pick(struct wde_engine *engine, u64 now)
{
	struct wde_queue *queue = wde_arbiter_poll_all(engine, now) ?: wde_arbiter_choose(engine);

	wde_arbiter_remove(queue);
	return queue;
}

/* Gives a space one more turn, out of order. Returns NULL if it has no work, or must give way. */
struct wde_queue *wde_arbiter_pick_again(struct wde_space *space)
{
	struct wde_engine *engine = space->engine;
	struct wde_queue *queue;

	lockdep_assert_held(&engine->lock);
	if (list_empty(&space->ready) || !list_empty(&engine->realtime) || engine->newcomer)
		return NULL;
	queue = wde_arbiter_first(&space->ready);
	wde_arbiter_remove(queue);
	return queue;
}

/* Undoes a pick. */
void wde_arbiter_put_back(struct wde_queue *queue)
{
	if (queue->schedule == WDE_POLLING)
		wde_arbiter_add_polling(queue);
	else
		wde_arbiter_add(queue);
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
		if (!fair_is_idle(&engine->shares))
			engine->realtime_lead += ns;
		return;
	}
	engine->realtime_lead -= min_t(u64, engine->realtime_lead, ns * REALTIME_PARTS);
	space->share.weight = queue->policy.weight;
	fair_charge(&space->share, ns);
}

/*
 * Puts a space in @count nested groups, the outermost first. Returns 0 or -ENOMEM. A space must be
 * in no group when it is freed, and that call cannot fail.
 */
int wde_space_set_groups(struct wde_space *space, const struct wde_group *groups,
			 unsigned int count)
{
	struct wde_engine *engine = space->engine;
	struct fair_node *parent = &engine->shares;
	struct list_head spares;
	int err = fair_alloc_spares(&spares, count);

	if (err)
		return err;
	raw_spin_lock(&engine->lock);
	for (unsigned int i = 0; i < count; i++)
		parent = fair_get_group(parent, groups[i].id, groups[i].weight, &spares);
	fair_move(&space->share, parent, &spares);
	raw_spin_unlock(&engine->lock);
	fair_free_spares(&spares);
	return 0;
}
