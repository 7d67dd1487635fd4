// SPDX-License-Identifier: GPL-2.0-or-later OR MIT
/*
 * The pages that compiled code may use. They are those that the interpreter has been given, and
 * they outlast a slice for as long as no translation of the space is removed.
 */
#include "private.h"

/* Called for each page that the interpreter is given. */
void wde_jit_add_page(struct wde_hart *hart, u64 address, u8 *host, bool write)
{
	unsigned int slot = (address >> WDE_PAGE_SHIFT) % WDE_JIT_PAGES;
	struct wde_jit_used *used = &hart->jit.used_pages[write];
	struct wde_jit_page *page = &hart->jit.pages[write][slot];

	if (!hart->jit.cache || (page->host && page->base == (address & WDE_PAGE_MASK)))
		return;
	if (!page->host)
		used->slots[used->count++] = slot;
	else if (write)
		wde_backend_wrote(page->host, WDE_PAGE_SIZE);
	page->base = address & WDE_PAGE_MASK;
	page->host = host - (address - page->base);
	hart->jit.pages_added++;
}

/* The backend hears of each write before the worker ends its hold, unless it has no need to. */
void wde_jit_drop_pages(struct wde_hart *hart, bool write)
{
	struct wde_jit_used *used = &hart->jit.used_pages[write];
	struct wde_jit_page *pages = hart->jit.pages[write];
	bool tell = write && !wde_jit_of(hart)->identity;

	while (used->count) {
		struct wde_jit_page *page = &pages[used->slots[--used->count]];

		if (tell)
			wde_backend_wrote(page->host, WDE_PAGE_SIZE);
		*page = (struct wde_jit_page){ 0 };
	}
	/* A base of 0 matches no address in any other slot. */
	pages[0].base = WDE_PAGE_SIZE;
}

/* The worker holds the space, so a change that this does not see waits for the slice to end. */
void wde_jit_check_pages(struct wde_hart *hart)
{
	const struct wde_space *space = hart->queue->space;
	u64 changes = READ_ONCE(space->total_changes) + space->total_flushes;

	if (hart->jit.pages_owner == hart->queue->serial && hart->jit.pages_changes == changes)
		return;
	wde_jit_drop_pages(hart, false);
	wde_jit_drop_pages(hart, true);
	hart->jit.pages_owner = hart->queue->serial;
	hart->jit.pages_changes = changes;
}
