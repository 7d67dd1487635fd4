// SPDX-License-Identifier: GPL-2.0-or-later OR MIT
/*
 * The pages that compiled code may use. They are those that the interpreter has been given, and
 * they outlast a slice for as long as no translation of the space is removed.
 */
#include "private.h"

static unsigned int wde_jit_slot(u64 address)
{
	return (address >> WDE_PAGE_SHIFT) % WDE_JIT_PAGES;
}

static void wde_jit_wrote(const struct wde_jit_page *page)
{
	wde_backend_wrote((void *)(uintptr_t)(page->base + page->offset), WDE_PAGE_SIZE);
}

/* Called for each page that the interpreter is given. */
void wde_jit_add_page(struct wde_hart *hart, u64 address, u8 *host, bool write)
{
	unsigned int slot = wde_jit_slot(address);
	struct wde_jit_used *used = &hart->jit.used_pages[write];
	struct wde_jit_page *page = &hart->jit.pages[write][slot];

	if (!hart->jit.cache || page->base == (address & WDE_PAGE_MASK))
		return;
	if (wde_jit_slot(page->base) != slot)
		used->slots[used->count++] = slot;
	else if (write)
		wde_jit_wrote(page);
	page->base = address & WDE_PAGE_MASK;
	page->offset = (uintptr_t)host - address;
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
			wde_jit_wrote(page);
		*page = (struct wde_jit_page){ 0 };
	}
	/* An empty slot has the base of a page that belongs in another. */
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
