// SPDX-License-Identifier: MIT
/*
 * Keeps the pools of queues that plain calls run on. A call takes a queue for each job, so a pool
 * grows only to the largest number of jobs at once. Callers block signals and cancellation.
 */
#include "offload.h"

#define MAX_CALL_QUEUES	32

struct wda_call_pool {
	struct wda_call_pool *next;
	char wanted[WD_NAME_SIZE];
	struct wda_call_queue queues[MAX_CALL_QUEUES];
	struct wda_call_queue fallback;
};

static struct wda_call_pool *pools;	/* only ever grows, at its head */

/* Returns the pool for the device @wanted, or NULL if it has not been created. */
struct wda_call_pool *wda_call_pool_find(const char *wanted)
{
	struct wda_call_pool *pool = __atomic_load_n(&pools, __ATOMIC_ACQUIRE);

	wda_announce_acquire(&pools);
	while (pool && strcmp(pool->wanted, wanted) != 0)
		pool = pool->next;
	return pool;
}

struct wda_call_pool *wda_call_pool_create(const char *wanted)
{
	struct wda_call_pool *pool = wda_alloc(sizeof(*pool)), *other;

	if (!pool)
		return NULL;
	memcpy(pool->wanted, wanted, strlen(wanted) + 1);
	wda_watch_forks();
	wda_announce_release(&pools);
	do {
		pool->next = __atomic_load_n(&pools, __ATOMIC_ACQUIRE);
		other = wda_call_pool_find(wanted);
	} while (!other && !__atomic_compare_exchange_n(&pools, &pool->next, pool, false,
							__ATOMIC_RELEASE, __ATOMIC_RELAXED));
	if (other)
		free(pool);
	return other ?: pool;
}

/* The thread that forked uses no queue, because its call was paused before the fork. */
void wda_call_pools_after_fork(void)
{
	for (struct wda_call_pool *pool = pools; pool; pool = pool->next) {
		for (int i = 0; i < MAX_CALL_QUEUES; i++)
			pool->queues[i].users = 0;
		pool->fallback.users = 0;
	}
}

static unsigned int users_of(const struct wda_call_queue *slot)
{
	return __atomic_load_n(&slot->users, __ATOMIC_RELAXED);
}

static bool claim(struct wda_call_queue *slot)
{
	unsigned int none = 0;

	return !users_of(slot) && __atomic_compare_exchange_n(&slot->users, &none, 1, false,
							      __ATOMIC_RELAXED, __ATOMIC_RELAXED);
}

/* This does not unlock the queue. */
void wda_call_queue_put(struct wda_call_queue *slot)
{
	unsigned int users = users_of(slot);

	/* It is 0 in a child of _Fork(), which runs no handlers. */
	while (users && !__atomic_compare_exchange_n(&slot->users, &users, users - 1, false,
						     __ATOMIC_RELAXED, __ATOMIC_RELAXED))
		;
}

/* The answer is only a hint, because the queue is not locked. */
static bool is_attached(const struct wda_call_queue *slot)
{
	const struct wda_queue *queue = __atomic_load_n(&slot->queue, __ATOMIC_ACQUIRE);

	return queue && __atomic_load_n(&queue->attachment, __ATOMIC_RELAXED) == ATTACHED_TO_DEVICE;
}

static struct wda_queue *queue_of(struct wda_call_pool *pool, struct wda_call_queue *slot)
{
	struct wda_queue *queue = __atomic_load_n(&slot->queue, __ATOMIC_ACQUIRE), *other = NULL;

	if (queue)
		return queue;
	if (slot == &pool->fallback)
		queue = wda_queue_create(pool->wanted, 0, OWNER_PROGRAM);
	else
		queue = wda_queue_create(pool->wanted, WDA_OPEN_HIDDEN, OWNER_LIBRARY);
	if (!queue || __atomic_compare_exchange_n(&slot->queue, &other, queue, false,
						  __ATOMIC_RELEASE, __ATOMIC_ACQUIRE))
		return queue;
	wda_close(queue);
	return other;
}

/* The caller is among the users of @slot, and stops being one if this fails. */
static struct wda_call_queue *lock_attached(struct wda_call_pool *pool, struct wda_call_queue *slot)
{
	struct wda_queue *queue = queue_of(pool, slot);
	int err = queue ? wda_attach(wda_lock(queue)) : -errno;

	if (queue && !err && queue->attachment == ATTACHED_TO_HOST) {
		queue->attachment = ATTACHED_TO_NOTHING;
		err = -ENODEV;
	}
	if (!err)
		return slot;
	if (queue)
		wda_unlock(queue);
	wda_call_queue_put(slot);
	return NULL;
}

static struct wda_call_queue *share(struct wda_call_pool *pool, struct wda_call_queue *slot)
{
	__atomic_fetch_add(&slot->users, 1, __ATOMIC_RELAXED);
	return lock_attached(pool, slot);
}

/* Returns a queue that is open and unused, with its lock held; or NULL. */
struct wda_call_queue *wda_call_queue_take(struct wda_call_pool *pool)
{
	wda_notice_fork();
	for (struct wda_call_queue *at = pool->queues; at < pool->queues + MAX_CALL_QUEUES; at++)
		if (is_attached(at) && claim(at))
			return lock_attached(pool, at);
	return NULL;
}

static struct wda_call_queue *open_another(struct wda_call_pool *pool)
{
	for (int i = 0; i < MAX_CALL_QUEUES; i++)
		if (claim(&pool->queues[i]))
			return lock_attached(pool, &pool->queues[i]);
	return wda_fail_null(EBUSY, "%d kernels are running", MAX_CALL_QUEUES);
}

static struct wda_call_queue *least_used(struct wda_call_pool *pool)
{
	struct wda_call_queue *best = NULL;

	for (struct wda_call_queue *at = pool->queues; at < pool->queues + MAX_CALL_QUEUES; at++)
		if (is_attached(at) && (!best || users_of(at) < users_of(best)))
			best = at;
	return best;
}

/*
 * Opens another queue when none is free. Unless a device is @required, the caller gets only an
 * unshared queue on hardware. Returns it locked, or NULL with the error set.
 */
struct wda_call_queue *wda_call_queue_open(struct wda_call_pool *pool, bool required)
{
	const bool named = pool->wanted[0];
	struct wda_call_queue *slot = open_another(pool);
	struct wda_saved_error cause;

	if (slot || !required)
		return slot;
	wda_error_save(&cause);
	slot = least_used(pool);
	if (slot)
		slot = share(pool, slot);
	slot = slot ?: share(pool, &pool->fallback);
	if (!slot && !named)
		wda_error_restore(&cause);
	return slot;
}
