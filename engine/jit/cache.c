// SPDX-License-Identifier: GPL-2.0-or-later OR MIT
/* The compiled code of an address space. When it is full, the space starts again with none. */
#include <sys/mman.h>

#include "private.h"

#define MAX_SPACE_BYTES		(16UL << 20)
#define MAX_ENGINE_BYTES	(256UL << 20)
#define MAX_ENTRIES		(WDE_JIT_SLOTS / 2)

/* A thread chooses its addresses. If too many of them collide, some get no entry. */
#define MAX_PROBES		32

/* Returns the space's cache with one more user, or NULL if there is no memory for a new one. */
struct wde_jit_cache *wde_jit_cache_get(struct wde_jit *jit, struct wde_space *space)
{
	struct wde_jit_cache *cache = space->jit.cache;

	lockdep_assert_held(&jit->lock);
	if (!cache) {
		cache = mmap(NULL, sizeof(*cache), PROT_READ | PROT_WRITE,
			     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		if (cache == MAP_FAILED)
			return NULL;
		cache->space = space;
		cache->users = 1;
		list_add_tail(&cache->node, &jit->caches);
		WRITE_ONCE(space->jit.cache, cache);
	}
	cache->users++;
	return cache;
}

/* @cache may be NULL. Freeing it takes too long for a worker. */
void wde_jit_cache_put(struct wde_jit *jit, struct wde_jit_cache *cache)
{
	lockdep_assert_held(&jit->lock);
	if (!cache || --cache->users)
		return;
	list_add_tail(&cache->node, &jit->unused);
	wde_jit_wake_thread(jit);
}

static void wde_jit_cache_free(struct wde_jit_cache *cache)
{
	for (u32 i = 0; i < cache->nr_regions; i++)
		wde_jit_region_free(cache->regions[i]);
	munmap(cache, sizeof(*cache));
}

/* Under wde_jit.lock, which it drops meanwhile. */
void wde_jit_free_unused(struct wde_jit *jit)
{
	while (!list_empty(&jit->unused)) {
		struct wde_jit_cache *cache = list_first_entry(&jit->unused, struct wde_jit_cache,
							       node);

		list_del_init(&cache->node);
		pthread_mutex_unlock(&jit->lock);
		wde_jit_cache_free(cache);
		pthread_mutex_lock(&jit->lock);
	}
}

static void wde_jit_cache_retire(struct wde_jit *jit, struct wde_jit_cache *cache)
{
	lockdep_assert_held(&jit->lock);
	WRITE_ONCE(cache->space->jit.cache, NULL);
	cache->space = NULL;
	list_del_init(&cache->node);
	jit->bytes -= cache->bytes;
	wde_jit_cache_put(jit, cache);
}

/* Gives the hart the cache that its space has now, which may be none. */
void wde_jit_cache_attach(struct wde_hart *hart)
{
	struct wde_space *space = hart->queue->space->shared;
	struct wde_jit *jit = wde_jit_of(hart);

	pthread_mutex_lock(&jit->lock);
	wde_jit_cache_put(jit, hart->jit.cache);
	hart->jit.cache = space->jit.cache;
	if (hart->jit.cache)
		hart->jit.cache->users++;
	pthread_mutex_unlock(&jit->lock);
}

/* Returns the slot that has @pc or is empty, with *@entry its content. Returns -1 for none. */
static int wde_jit_cache_search(const struct wde_jit_cache *cache, u64 pc,
				const struct wde_jit_entry **entry)
{
	u32 slot = pc * 0x9e3779b97f4a7c15ULL >> 32;

	for (int i = 0; i < MAX_PROBES; i++, slot++) {
		/* Pairs with wde_jit_cache_add(). */
		*entry = smp_load_acquire(&cache->slots[slot % WDE_JIT_SLOTS]);
		if (!*entry || (*entry)->pc == pc)
			return (int)(slot % WDE_JIT_SLOTS);
	}
	*entry = NULL;
	return -1;
}

const struct wde_jit_entry *wde_jit_cache_find(const struct wde_jit_cache *cache, u64 pc)
{
	const struct wde_jit_entry *entry;

	wde_jit_cache_search(cache, pc, &entry);
	return entry;
}

static struct wde_jit_cache *wde_jit_largest_cache(struct wde_jit *jit)
{
	struct wde_jit_cache *largest = list_first_entry(&jit->caches, struct wde_jit_cache, node);
	struct list_head *node;

	list_for_each(node, &jit->caches) {
		struct wde_jit_cache *cache = container_of(node, struct wde_jit_cache, node);

		if (cache->bytes > largest->bytes)
			largest = cache;
	}
	return largest;
}

/* Takes over @region, whose entries replace older ones. The caller is a user of @cache. */
void wde_jit_cache_add(struct wde_jit *jit, struct wde_jit_cache *cache,
		       struct wde_jit_region *region)
{
	lockdep_assert_held(&jit->lock);
	if (cache->space && (region->id == WDE_JIT_MAX_REGIONS ||
			     cache->nr_entries + region->nr_entries > MAX_ENTRIES ||
			     cache->bytes + region->size > MAX_SPACE_BYTES))
		wde_jit_cache_retire(jit, cache);
	while (cache->space && jit->bytes + region->size > MAX_ENGINE_BYTES)
		wde_jit_cache_retire(jit, wde_jit_largest_cache(jit));
	if (!cache->space) {
		wde_jit_region_free(region);
		return;
	}
	cache->regions[region->id] = region;
	cache->bytes += region->size;
	jit->bytes += region->size;
	for (u32 i = 0; i < region->nr_entries; i++) {
		const struct wde_jit_entry *old;
		int slot = wde_jit_cache_search(cache, region->entries[i].pc, &old);

		cache->nr_entries += !old;
		if (slot >= 0)
			/* Pairs with wde_jit_cache_search(). */
			smp_store_release(&cache->slots[slot], &region->entries[i]);
	}
	/* Pairs with wde_jit_check_targets(), which then finds all of the entries. */
	smp_store_release(&cache->nr_regions, region->id + 1);
}

/* No queue of the space is started any more. */
void wde_jit_space_exit(struct wde_space *space)
{
	struct wde_jit *jit = &space->engine->jit;

	pthread_mutex_lock(&jit->lock);
	if (space->jit.cache)
		wde_jit_cache_retire(jit, space->jit.cache);
	pthread_mutex_unlock(&jit->lock);
}

/* The spaces, the workers and the compiler's thread are gone. */
void wde_jit_exit(struct wde_engine *engine)
{
	for (unsigned int i = 0; i < engine->nr_workers; i++) {
		struct wde_jit_cache *cache = engine->workers[i].hart.jit.cache;

		if (cache && !--cache->users)
			wde_jit_cache_free(cache);
	}
	pthread_mutex_lock(&engine->jit.lock);
	wde_jit_free_unused(&engine->jit);
	pthread_mutex_unlock(&engine->jit.lock);
}
