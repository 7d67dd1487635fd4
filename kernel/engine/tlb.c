// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The translation cache: the engine's only way to a process's memory.
 *
 * A worker announces a hold before its first lookup, and ends it with its
 * slice. An invalidation removes the entries and then waits out the holds. The
 * space's lock orders the two: a lookup either comes later and misses, or came
 * earlier, and then the invalidation sees the hold.
 */
#include "internal.h"

#define TAG_READ	0x1
#define TAG_WRITE	0x2

static struct wde_tlb_entry *set_of(struct wde_space *space, u64 address)
{
	return space->tlb[(address >> WDE_PAGE_SHIFT) % WDE_TLB_SETS];
}

/* @space must be zeroed. */
void wde_space_init(struct wde_space *space, struct wde_engine *engine)
{
	space->engine = engine;
	raw_spin_lock_init(&space->lock);
	INIT_LIST_HEAD(&space->fills);
}

static u8 *lookup(struct wde_space *space, u64 address, bool write)
{
	u64 wanted = (address & WDE_PAGE_MASK) | TAG_READ | TAG_WRITE;
	struct wde_tlb_entry *set = set_of(space, address);
	u64 ignored = write ? 0 : TAG_WRITE;
	u8 *host = NULL;

	raw_spin_lock(&space->lock);
	for (int way = 0; way < WDE_TLB_WAYS; way++)
		if ((set[way].tag | ignored) == wanted)
			host = set[way].host + (address & ~WDE_PAGE_MASK);
	raw_spin_unlock(&space->lock);
	return host;
}

static void record_miss(struct wde_queue *queue, u64 address, u64 len, bool write)
{
	u64 limit = queue->engine->address_limit;
	u64 page = address & WDE_PAGE_MASK;

	queue->job.done.fault_address = address;
	queue->miss.address = page;
	queue->miss.write = write;
	queue->miss.pages = 0;
	if (address >= limit)
		return;
	len = min_t(u64, len, limit - address) + (address - page);
	len = min_t(u64, len, WDE_FILL_PAGES * WDE_PAGE_SIZE);
	queue->miss.pages = (len + WDE_PAGE_SIZE - 1) >> WDE_PAGE_SHIFT;
}

/*
 * Gives a pointer that is good up to the end of its page, until the slice
 * ends. @len is what is left of the buffer, and not 0. A miss gives NULL and
 * sets queue->miss, with no pages if the address is outside user space.
 */
u8 *wde_access(struct wde_worker *worker, struct wde_queue *queue, u64 address, u64 len,
	       bool write)
{
	u8 *host;

	if (!(worker->holds & 1)) {
		/* An invalidation may be spinning on this very CPU otherwise. */
		preempt_disable();
		/* Both pair with wait_for_workers(). */
		smp_store_release(&worker->space, queue->space);
		smp_store_release(&worker->holds, worker->holds + 1); /* after space */
	}
	host = lookup(queue->space, address, write);
	if (!host)
		record_miss(queue, address, len, write);
	return host;
}

/* Copies all or none of a structure that is smaller than a page. */
bool wde_transfer(struct wde_worker *worker, struct wde_queue *queue, u64 address, void *buffer,
		  size_t len, bool write)
{
	size_t part[2] = { wde_page_part(address, len) };
	u8 *host[2], *bytes = buffer;
	int parts = part[0] < len ? 2 : 1;

	part[1] = len - part[0];
	for (int i = 0; i < parts; i++) {
		host[i] = wde_access(worker, queue, address, len, write);
		if (!host[i])
			return false;
		address += part[i];
		len -= part[i];
	}
	for (int i = 0; i < parts; bytes += part[i++]) {
		if (write) {
			memcpy(host[i], bytes, part[i]);
			wde_body_wrote(host[i], part[i]);
		} else {
			memcpy(bytes, host[i], part[i]);
		}
	}
	return true;
}

static bool fill_overlaps(const struct wde_fill *fill, u64 first, u64 last)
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
		      fill_overlaps(fill, space->change_first, space->change_last);
	list_add_tail(&fill->node, &space->fills);
	raw_spin_unlock(&space->lock);
}

/*
 * The newest entry of a set survives the next fill, which touches a set once.
 * So a step that needs two pages of one set has both after two misses.
 */
static void insert(struct wde_space *space, u64 page, u8 *host, bool write)
{
	struct wde_tlb_entry *set = set_of(space, page);

	if ((set[0].tag & WDE_PAGE_MASK) != page)
		set[1] = set[0];
	set[0].tag = page | TAG_READ | (write ? TAG_WRITE : 0);
	set[0].host = host;
}

/* Enters the first @pages of fill->host, unless they may have changed since. */
void wde_tlb_fill_end(struct wde_space *space, struct wde_fill *fill, unsigned int pages)
{
	raw_spin_lock(&space->lock);
	list_del_init(&fill->node);
	for (unsigned int i = 0; i < pages && !fill->stale; i++)
		insert(space, fill->miss.address + i * WDE_PAGE_SIZE, fill->host[i],
		       fill->miss.write);
	raw_spin_unlock(&space->lock);
}

static void remove_range(struct wde_space *space, u64 first, u64 last)
{
	u64 sets = min_t(u64, ((last - first) >> WDE_PAGE_SHIFT) + 1, WDE_TLB_SETS);

	for (u64 i = 0; i < sets; i++) {
		struct wde_tlb_entry *set = set_of(space, first + i * WDE_PAGE_SIZE);

		for (int way = 0; way < WDE_TLB_WAYS; way++) {
			u64 page = set[way].tag & WDE_PAGE_MASK;

			if (page >= first && page <= last)
				set[way].tag = 0;
		}
	}
}

static void wait_for_workers(struct wde_space *space)
{
	struct wde_engine *engine = space->engine;

	for (unsigned int i = 0; i < engine->nr_workers; i++) {
		struct wde_worker *worker = &engine->workers[i];
		/* These three pair with wde_access() and wde_worker_let_go(). */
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
	list_for_each(node, &space->fills) {
		struct wde_fill *fill = container_of(node, struct wde_fill, node);

		fill->stale |= fill_overlaps(fill, first, last);
	}
	remove_range(space, first, last);
	raw_spin_unlock(&space->lock);

	wait_for_workers(space);
}

void wde_tlb_unblock(struct wde_space *space)
{
	raw_spin_lock(&space->lock);
	space->changes--;
	raw_spin_unlock(&space->lock);
}

/* For page tables that have already changed. */
void wde_tlb_invalidate(struct wde_space *space, u64 first, u64 last)
{
	wde_tlb_block(space, first, last);
	wde_tlb_unblock(space);
}
