// SPDX-License-Identifier: GPL-2.0-or-later OR MIT
/*
 * Carries out a thread's loads and stores. The hart remembers the pages that it has been given in
 * this slice, so that most accesses take one comparison and no lock.
 */
#include "rv.h"

static void wde_rv_drop_page(struct wde_hart_page *page, bool write)
{
	if (write)
		wde_backend_wrote((void *)((page->end & WDE_PAGE_MASK) + page->offset),
				  WDE_PAGE_SIZE);
	page->end = 0;
}

/* This must come before the worker ends its hold on the translations. */
void wde_rv_drop_pages(struct wde_hart *hart)
{
	while (hart->nr_used_pages) {
		unsigned int slot = hart->used_pages[--hart->nr_used_pages];
		bool write = slot / WDE_HART_PAGES;

		wde_rv_drop_page(&hart->pages[write][slot % WDE_HART_PAGES], write);
	}
}

static void wde_rv_add_page(struct wde_hart *hart, u64 address, u8 *host, bool write)
{
	struct wde_hart_page *page = wde_rv_slot(hart, address, write);

	if (page->end)
		wde_rv_drop_page(page, write);
	else
		hart->used_pages[hart->nr_used_pages++] =
			write * WDE_HART_PAGES + (page - hart->pages[write]);
	page->end = address | ~WDE_PAGE_MASK;
	page->offset = (uintptr_t)host - address;
	wde_jit_add_page(hart, address, host, write);
}

/* As wde_rv_page() for reading, of a page that the hart lacks. But NULL is not a miss. */
u8 *wde_rv_peek_page(struct wde_hart *hart, u64 address)
{
	u8 *host = wde_tlb_peek(hart->queue, address);

	wde_rv_charge(hart, RV_COST_PAGE);
	if (host)
		wde_rv_add_page(hart, address, host, false);
	return host;
}

/* A pointer that is good up to the end of its page, or NULL at a miss. */
u8 *wde_rv_page(struct wde_hart *hart, u64 address, bool write)
{
	void *host;

	if (wde_rv_point(wde_rv_slot(hart, address, write), address, 1, &host))
		return host;
	wde_rv_charge(hart, RV_COST_PAGE);
	host = wde_access(hart->worker, hart->queue, address, 1, write);
	if (host)
		wde_rv_add_page(hart, address, host, write);
	else
		wde_widen_miss(hart->queue);
	return host;
}

/* Moves all of a value that lies on two pages, or none of it. */
static bool wde_rv_access_two_pages(struct wde_hart *hart, const struct wde_insn *insn, u64 address)
{
	u64 *registers = insn->code == RV_FLW || insn->code == RV_FLD || insn->code >= RV_FSW ?
			 hart->f : hart->x;
	unsigned int size = wde_rv_access_size(insn->code), unused = 64 - 8 * size;
	bool write = insn->code >= RV_SB;
	u64 value = write ? registers[insn->rs2] : 0;

	wde_rv_charge(hart, 2 * RV_COST_PAGE);
	if (!wde_transfer(&hart->worker->executor, &hart->queue->job, address, &value, size, write))
		return false;
	if (insn->code <= RV_LD)
		value = (s64)(value << unused) >> unused;
	if (!write)
		registers[insn->rd] = insn->code == RV_FLW ? value | RV_NAN_BOX : value;
	return true;
}

/*
 * For a load or a store that found no page in the hart. Either brings the page,
 * so that the instruction can be run again, or runs it here.
 */
enum wde_outcome wde_rv_access(struct wde_hart *hart, const struct wde_insn *insn)
{
	unsigned int size = wde_rv_access_size(insn->code);
	u64 address = hart->x[insn->rs1] + insn->imm;

	if (wde_page_part(address, size) < size)
		return wde_rv_access_two_pages(hart, insn, address) ? RV_DONE : RV_MISS;
	return wde_rv_page(hart, address, insn->code >= RV_SB) ? RV_AGAIN : RV_MISS;
}
