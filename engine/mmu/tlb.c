// SPDX-License-Identifier: GPL-2.0-or-later OR MIT
/*
 * The translation cache: the engine's only way to a process's memory.
 *
 * A worker announces a hold before its first lookup, and ends it with its slice. An invalidation
 * removes the entries and then waits for the holds to end. The space's lock orders the two: a
 * lookup either comes later and misses, or came earlier, and then the invalidation sees the hold.
 *
 * A fill of one aligned block that lies in one piece, as in a huge page, takes a single entry in a
 * table of its own. An invalidation of any page in it removes the whole.
 */
#include "../internal.h"

#define TAG_READ	0x1
#define TAG_WRITE	0x2

#define BLOCK_MASK	(~(WDE_BLOCK_SIZE - 1))
#define PARTS		64	/* of a table; a flush clears those that were filled */

#define CACHE_LINE	64

/* The kernel may be on an emulated CPU, where a prefetch only takes time. */
#ifdef __KERNEL__
#define READS_AHEAD	false
#else
#define READS_AHEAD	true
#endif

/* Stacks and arenas lie a power of two apart, so the hash uses the high bits too. */
static u32 wde_tlb_hash(u64 number, u32 sets)
{
	return (number + ((u32)(number / sets) * 0x9e3779b1U >> 22)) % sets;
}

static u32 wde_tlb_index(u64 address)
{
	return wde_tlb_hash(address >> WDE_PAGE_SHIFT, WDE_TLB_SETS);
}

static u32 wde_tlb_block_index(u64 address)
{
	return wde_tlb_hash(address / WDE_BLOCK_SIZE, WDE_BLOCK_SETS);
}

static struct wde_tlb_entry *wde_tlb_set(struct wde_space *space, u64 address)
{
	return space->tlb[wde_tlb_index(address)];
}

static struct wde_tlb_entry *wde_tlb_block_set(struct wde_space *space, u64 address)
{
	return space->blocks[wde_tlb_block_index(address)];
}

static u64 wde_tlb_page(const struct wde_tlb_entry *entry)
{
	return entry->tag & WDE_PAGE_MASK;
}

/* @space must be zeroed. */
void wde_space_init(struct wde_space *space, struct wde_engine *engine)
{
	space->engine = engine;
	space->shared = space;
	raw_spin_lock_init(&space->lock);
	fair_init(&space->share);
	INIT_LIST_HEAD(&space->ready);
	INIT_LIST_HEAD(&space->waiters);
	INIT_LIST_HEAD(&space->fills);
	INIT_LIST_HEAD(&space->claims);
}

/*
 * For a backend that is not told when mappings change. Each queue then has a space of its
 * own, which is emptied before each job and after each wait. @shared stands for the whole
 * address space.
 */
void wde_space_init_unwatched(struct wde_space *space, struct wde_space *shared)
{
	wde_space_init(space, shared->engine);
	space->shared = shared;
}

static u8 *wde_tlb_search(const struct wde_tlb_entry *entries, int count, u64 mask, u64 address,
			  bool write)
{
	u64 wanted = (address & mask) | TAG_READ | TAG_WRITE;
	u64 ignored = write ? 0 : TAG_WRITE;

	for (int i = 0; i < count; i++)
		if ((entries[i].tag | ignored) == wanted)
			return entries[i].host + (address & ~mask);
	return NULL;
}

static u8 *wde_tlb_search_blocks(struct wde_space *space, u64 address, bool write)
{
	return wde_tlb_search(wde_tlb_block_set(space, address), WDE_TLB_WAYS, BLOCK_MASK, address,
			      write);
}

static u8 *wde_tlb_search_pages(struct wde_space *space, u64 address, bool write)
{
	lockdep_assert_held(&space->lock);
	return wde_tlb_search(wde_tlb_set(space, address), WDE_TLB_WAYS, WDE_PAGE_MASK, address,
			      write);
}

/* The tag allows nothing until a fill brings the page. */
static void wde_tlb_claim_page(struct wde_space *space, struct wde_claim *claim, u64 page)
{
	int at = 0;

	lockdep_assert_held(&space->lock);
	if (list_empty(&claim->node))
		list_add_tail(&claim->node, &space->claims);
	while (at < WDE_CLAIM_PAGES - 1 && wde_tlb_page(&claim->pages[at]) != page)
		at++;
	for (; at; at--)
		claim->pages[at] = claim->pages[at - 1];
	claim->pages[0] = (struct wde_tlb_entry){ .tag = page };
}

/*
 * The CPU's own prefetcher cannot know where a buffer's next page lies. This makes a CRC half as
 * fast again from memory, and a quarter slower from the cache.
 */
static void wde_prefetch_page(const u8 *host)
{
	for (size_t at = 0; at < WDE_PAGE_SIZE; at += CACHE_LINE)
		prefetch(host + at);
}

static u8 *wde_tlb_lookup(struct wde_queue *queue, u64 address, u64 *len, bool write)
{
	struct wde_space *space = queue->space;
	u64 mask = BLOCK_MASK;
	u8 *host, *next = NULL;

	raw_spin_lock(&space->lock);
	host = wde_tlb_search_blocks(space, address, write);
	if (!host) {
		mask = WDE_PAGE_MASK;
		host = wde_tlb_search_pages(space, address, write) ?:
		       wde_tlb_search(queue->claim.pages, WDE_CLAIM_PAGES, mask, address, write);
		if (READS_AHEAD && !write && *len >= 2 * WDE_PAGE_SIZE)
			next = wde_tlb_search_pages(space, (address & mask) + WDE_PAGE_SIZE, false);
	}
	if (host)
		*len = min_t(u64, *len, (~address & ~mask) + 1);
	else
		wde_tlb_claim_page(space, &queue->claim, address & WDE_PAGE_MASK);
	raw_spin_unlock(&space->lock);
	if (next)
		wde_prefetch_page(next);
	return host;
}

/* For reading, by a worker that holds the space already. NULL is not a miss. */
u8 *wde_tlb_peek(struct wde_queue *queue, u64 address)
{
	struct wde_space *space = queue->space;
	u8 *host;

	address &= ~queue->tag_bits;
	raw_spin_lock(&space->lock);
	host = wde_tlb_search_blocks(space, address, false) ?:
	       wde_tlb_search_pages(space, address, false);
	raw_spin_unlock(&space->lock);
	return host;
}

/* The job that missed is over, so invalidations need not visit its queue any more. */
void wde_drop_claim(struct wde_queue *queue)
{
	raw_spin_lock(&queue->space->lock);
	list_del_init(&queue->claim.node);
	memset(queue->claim.pages, 0, sizeof(queue->claim.pages));
	raw_spin_unlock(&queue->space->lock);
}

static void wde_tlb_clear(struct wde_tlb_entry *table, size_t size, u64 *filled)
{
	for (size /= PARTS; *filled; *filled &= *filled - 1)
		memset((u8 *)table + __builtin_ctzll(*filled) * size, 0, size);
}

/* Empties an unwatched space. The caller is its queue's worker, between two steps. */
void wde_tlb_flush(struct wde_queue *queue)
{
	struct wde_space *space = queue->space;

	WARN_ON_ONCE(!wde_space_is_unwatched(space));
	wde_drop_claim(queue);
	raw_spin_lock(&space->lock);
	wde_tlb_clear(space->tlb[0], sizeof(space->tlb), &space->filled_pages);
	wde_tlb_clear(space->blocks[0], sizeof(space->blocks), &space->filled_blocks);
	space->total_flushes++;
	raw_spin_unlock(&space->lock);
}

static void wde_tlb_record_miss(struct wde_queue *queue, u64 address, u64 len, bool write)
{
	u64 limit = queue->engine->address_limit;
	struct wde_miss *miss = &queue->miss;
	u64 page = address & WDE_PAGE_MASK;

	miss->again = miss->pages && miss->address == page && miss->write == write;
	miss->address = page;
	miss->write = write;
	miss->pages = 0;
	if (address >= limit)
		return;
	len = min_t(u64, len, limit - address) + (address - page);
	/* The later misses of a long buffer then begin on blocks. */
	if (len >= 2 * WDE_BLOCK_SIZE)
		len = WDE_BLOCK_SIZE - (page & ~BLOCK_MASK);
	len = min_t(u64, len, WDE_BLOCK_SIZE);
	miss->pages = (len + WDE_PAGE_SIZE - 1) >> WDE_PAGE_SHIFT;
}

/*
 * Prefetches for a thread, whose accesses have no known length. If it has used the pages just
 * before this one, it will probably use as many after it.
 */
void wde_widen_miss(struct wde_queue *queue)
{
	u64 room = (queue->engine->address_limit - queue->miss.address) >> WDE_PAGE_SHIFT;
	struct wde_space *space = queue->space;
	struct wde_miss *miss = &queue->miss;

	raw_spin_lock(&space->lock);
	while (miss->pages && miss->pages * 2 <= min_t(u64, room, WDE_FILL_PAGES)) {
		u64 behind = miss->address - miss->pages * 2 * WDE_PAGE_SIZE;

		if (!wde_tlb_search_pages(space, behind, miss->write) &&
		    !wde_tlb_search_blocks(space, behind, miss->write))
			break;
		miss->pages *= 2;
	}
	raw_spin_unlock(&space->lock);
}

/*
 * Gives a pointer that is good until the slice ends. @len is what is left of the buffer,
 * not 0, and is cut to the end of the page or block. A miss gives NULL and sets
 * queue->miss, with no pages if the address is outside user space.
 */
u8 *wde_access_run(struct wde_worker *worker, struct wde_queue *queue, u64 address, u64 *len,
		   bool write)
{
	u64 untagged = address & ~queue->tag_bits;
	u8 *host;

	if (!(worker->holds & 1)) {
		wde_worker_start_clock(worker);
		/* An invalidation may be spinning on this very CPU otherwise. */
		preempt_disable();
		/* Both pair with wde_tlb_wait_for_workers(). */
		smp_store_release(&worker->space, queue->space);
		smp_store_release(&worker->holds, worker->holds + 1); /* after space */
	}
	host = wde_tlb_lookup(queue, untagged, len, write);
	if (host)
		return host;
	/* With its tag, so that the program can compare it with its own pointers. */
	queue->job.done.fault_address = address;
	wde_tlb_record_miss(queue, untagged, *len, write);
	return NULL;
}

static bool wde_tlb_fill_overlaps(const struct wde_fill *fill, u64 first, u64 last)
{
	return fill->miss.address <= last &&
	       fill->miss.address + fill->miss.pages * WDE_PAGE_SIZE > first;
}

/* Call before reading the page tables, so that a change in between is noticed. */
void wde_tlb_fill_begin(struct wde_space *space, struct wde_fill *fill,
			const struct wde_miss *miss)
{
	fill->miss = *miss;
	raw_spin_lock(&space->lock);
	fill->stale = space->changes &&
		      wde_tlb_fill_overlaps(fill, space->change_first, space->change_last);
	list_add_tail(&fill->node, &space->fills);
	raw_spin_unlock(&space->lock);
}

/*
 * Updates the entry if the fill has its page. A fill for reading does not remove write permission.
 */
static void wde_tlb_refresh(struct wde_tlb_entry *entry, const struct wde_fill *fill,
			    unsigned int pages)
{
	u64 index = (wde_tlb_page(entry) - fill->miss.address) >> WDE_PAGE_SHIFT;

	if (index >= pages)
		return;
	if (entry->host != fill->host[index])
		entry->tag &= WDE_PAGE_MASK;
	entry->tag |= TAG_READ | (fill->miss.write ? TAG_WRITE : 0);
	entry->host = fill->host[index];
}

static void wde_tlb_enter(struct wde_tlb_entry *set, u64 address, const struct wde_fill *fill,
			  unsigned int pages)
{
	if (wde_tlb_page(&set[0]) != address) {
		set[1] = set[0];
		set[0].tag = address;
	}
	wde_tlb_refresh(&set[0], fill, pages);
}

static bool wde_tlb_is_block(const struct wde_fill *fill, unsigned int pages)
{
	if (pages < WDE_FILL_PAGES || fill->miss.address & ~BLOCK_MASK)
		return false;
	for (unsigned int i = 1; i < pages; i++)
		if ((uintptr_t)fill->host[i] != (uintptr_t)fill->host[0] + i * WDE_PAGE_SIZE)
			return false;
	return true;
}

static void wde_tlb_install(struct wde_space *space, const struct wde_fill *fill,
			    unsigned int pages)
{
	u64 address = fill->miss.address;
	struct list_head *node;
	u32 set;

	lockdep_assert_held(&space->lock);
	if (wde_tlb_is_block(fill, pages)) {
		set = wde_tlb_block_index(address);
		space->filled_blocks |= 1ULL << set / (WDE_BLOCK_SETS / PARTS);
		wde_tlb_enter(space->blocks[set], address, fill, pages);
	} else {
		for (unsigned int i = 0; i < pages; i++, address += WDE_PAGE_SIZE) {
			set = wde_tlb_index(address);
			space->filled_pages |= 1ULL << set / (WDE_TLB_SETS / PARTS);
			wde_tlb_enter(space->tlb[set], address, fill, pages);
		}
	}
	list_for_each(node, &space->claims) {
		struct wde_claim *claim = container_of(node, struct wde_claim, node);

		for (int i = 0; i < WDE_CLAIM_PAGES; i++)
			wde_tlb_refresh(&claim->pages[i], fill, pages);
	}
}

/* Enters the first @pages of fill->host, unless they may have changed since. */
void wde_tlb_fill_end(struct wde_space *space, struct wde_fill *fill, unsigned int pages)
{
	raw_spin_lock(&space->lock);
	list_del_init(&fill->node);
	if (!fill->stale)
		wde_tlb_install(space, fill, pages);
	raw_spin_unlock(&space->lock);
}

/* The pointer is cleared too, or a mispredicted lookup could reach a page that has a new owner. */
static void wde_tlb_revoke(struct wde_tlb_entry *entries, int count, u64 first, u64 last)
{
	for (int i = 0; i < count; i++)
		if (wde_tlb_page(&entries[i]) >= first && wde_tlb_page(&entries[i]) <= last)
			entries[i] = (struct wde_tlb_entry){ .tag = wde_tlb_page(&entries[i]) };
}

static void wde_tlb_remove_blocks(struct wde_space *space, u64 first, u64 last)
{
	u64 blocks = (last - first) / WDE_BLOCK_SIZE + 1;

	for (u64 i = 0; i < blocks && i < WDE_BLOCK_SETS; i++)
		wde_tlb_revoke(blocks < WDE_BLOCK_SETS ?
			       wde_tlb_block_set(space, first + i * WDE_BLOCK_SIZE) :
			       space->blocks[i],
			       WDE_TLB_WAYS, first, last);
}

static void wde_tlb_remove_range(struct wde_space *space, u64 first, u64 last)
{
	u64 pages = ((last - first) >> WDE_PAGE_SHIFT) + 1;
	struct list_head *node;

	lockdep_assert_held(&space->lock);
	wde_tlb_remove_blocks(space, first & BLOCK_MASK, last);
	for (u64 i = 0; i < pages && i < WDE_TLB_SETS; i++)
		wde_tlb_revoke(pages < WDE_TLB_SETS ?
			       wde_tlb_set(space, first + i * WDE_PAGE_SIZE) : space->tlb[i],
			       WDE_TLB_WAYS, first, last);
	list_for_each(node, &space->claims) {
		struct wde_claim *claim = container_of(node, struct wde_claim, node);

		wde_tlb_revoke(claim->pages, ARRAY_SIZE(claim->pages), first, last);
	}
}

static void wde_tlb_wait_for_workers(struct wde_space *space)
{
	struct wde_engine *engine = space->engine;

	for (unsigned int i = 0; i < engine->nr_workers; i++) {
		struct wde_worker *worker = &engine->workers[i];
		/* These three pair with wde_access() and wde_worker_end_hold(). */
		u32 holds = smp_load_acquire(&worker->holds);

		/* Another space here means that the hold on ours is over. */
		if (!(holds & 1) || smp_load_acquire(&worker->space) != space)
			continue;
		/* One slice at most. */
		while (smp_load_acquire(&worker->holds) == holds)
			spin_cpu_relax();
	}
}

/*
 * On return no worker can reach the addresses from @first to @last, and none
 * will before wde_tlb_unblock(). Never sleeps.
 */
void wde_tlb_block(struct wde_space *space, u64 first, u64 last)
{
	struct list_head *node;

	first &= WDE_PAGE_MASK;
	raw_spin_lock(&space->lock);
	if (!space->changes || first < space->change_first)
		space->change_first = first;
	if (!space->changes || last > space->change_last)
		space->change_last = last;
	space->changes++;
	WRITE_ONCE(space->total_changes, space->total_changes + 1);
	list_for_each(node, &space->fills) {
		struct wde_fill *fill = container_of(node, struct wde_fill, node);

		fill->stale |= wde_tlb_fill_overlaps(fill, first, last);
	}
	wde_tlb_remove_range(space, first, last);
	raw_spin_unlock(&space->lock);

	wde_tlb_wait_for_workers(space);
}

void wde_tlb_unblock(struct wde_space *space)
{
	raw_spin_lock(&space->lock);
	WARN_ON_ONCE(!space->changes);
	space->changes--;
	raw_spin_unlock(&space->lock);
}

/* For page tables that have already changed. */
void wde_tlb_invalidate(struct wde_space *space, u64 first, u64 last)
{
	wde_tlb_block(space, first, last);
	wde_tlb_unblock(space);
}
