// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Caches translations for transfers. Transfers and invalidations both run under
 * the big lock, so an invalidation never has to wait for a transfer.
 */
#include "internal.h"

/* Direct-mapped, and large enough that a fill never evicts its own first page. */
#define ENTRIES	(4 * SVA_MAX_PAGES)

struct sva_entry {
	uint64_t page;		/* its number */
	uint8_t *host;		/* NULL when the entry is empty */
	bool writable;		/* only a translation for writing marks the page dirty */
};

struct sva_cache {
	struct sva_entry entries[ENTRIES];
};

uint8_t *sva_cache_lookup(struct sva_space *space, uint64_t address, bool write)
{
	uint64_t page = address / SVA_PAGE_SIZE;
	const struct sva_entry *entry;

	if (!space->cache)
		return NULL;
	entry = &space->cache->entries[page % ENTRIES];
	if (!entry->host || entry->page != page || (write && !entry->writable))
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
	for (int i = 0; i < found; i++, page++)
		space->cache->entries[page % ENTRIES] = (struct sva_entry){ page, host[i], write };
	return found;
}

void sva_cache_invalidate(struct sva_space *space, uint64_t first, uint64_t last)
{
	if (!space->cache)
		return;
	for (int i = 0; i < ENTRIES; i++) {
		struct sva_entry *entry = &space->cache->entries[i];

		if (entry->page >= first / SVA_PAGE_SIZE && entry->page <= last / SVA_PAGE_SIZE)
			entry->host = NULL;
	}
}
