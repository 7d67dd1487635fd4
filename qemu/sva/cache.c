// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Caches translations for transfers. Transfers and invalidations both run under
 * the big lock, so an invalidation never has to wait for a transfer.
 */
#include "internal.h"

/* It is direct-mapped. Its blocks are allocated at their first use, since most spaces need few. */
#define BLOCK_ENTRIES	256
#define BLOCKS		64
#define ENTRIES		(BLOCKS * BLOCK_ENTRIES)

struct sva_entry {
	uint64_t page;		/* its number */
	uint8_t *host;		/* NULL when the entry is empty */
	bool writable;		/* only a translation for writing marks the page dirty */
};

struct sva_cache {
	struct sva_entry *blocks[BLOCKS];
};

static struct sva_entry *find_entry(const struct sva_cache *cache, uint64_t page)
{
	struct sva_entry *block = cache ? cache->blocks[page / BLOCK_ENTRIES % BLOCKS] : NULL;

	return block ? &block[page % BLOCK_ENTRIES] : NULL;
}

uint8_t *sva_cache_lookup(struct sva_space *space, uint64_t address, bool write)
{
	uint64_t page = address / SVA_PAGE_SIZE;
	const struct sva_entry *entry = find_entry(space->cache, page);

	if (!entry || !entry->host || entry->page != page || (write && !entry->writable))
		return NULL;
	return entry->host + address % SVA_PAGE_SIZE;
}

/* Returns what sva_translate() does. */
int sva_cache_fill(struct sva_space *space, uint64_t address, unsigned int pages, bool write)
{
	uint64_t page = address / SVA_PAGE_SIZE;
	void *host[SVA_MAX_PAGES];
	int found = sva_translate(space, address, pages, write, host);

	if (!space->cache)
		space->cache = g_new0(struct sva_cache, 1);
	for (int i = 0; i < found; i++, page++) {
		struct sva_entry **block = &space->cache->blocks[page / BLOCK_ENTRIES % BLOCKS];

		if (!*block)
			*block = g_new0(struct sva_entry, BLOCK_ENTRIES);
		(*block)[page % BLOCK_ENTRIES] = (struct sva_entry){ page, host[i], write };
	}
	return found;
}

void sva_cache_invalidate(struct sva_space *space, uint64_t first, uint64_t last)
{
	first /= SVA_PAGE_SIZE;
	last /= SVA_PAGE_SIZE;
	for (uint64_t i = 0; space->cache && i < ENTRIES && i <= last - first; i++) {
		struct sva_entry *entry = find_entry(space->cache, first + i);

		if (entry && entry->page >= first && entry->page <= last)
			entry->host = NULL;
	}
}

void sva_cache_free(struct sva_space *space)
{
	for (int i = 0; space->cache && i < BLOCKS; i++)
		g_free(space->cache->blocks[i]);
	g_free(space->cache);
}
