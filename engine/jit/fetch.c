// SPDX-License-Identifier: GPL-2.0-or-later OR MIT
/* Reads code that the thread is not running at this moment. None of it counts as a miss. */
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "private.h"

#define COST_COPY	512

/* The first byte of the page that has @pc, or NULL if that is not translated. */
const u8 *wde_jit_code_page(struct wde_hart *hart, u64 pc)
{
	u64 page = pc & WDE_PAGE_MASK;
	void *host;

	if (!wde_rv_point(wde_rv_slot(hart, page, false), page, 1, &host))
		host = wde_rv_peek_page(hart, page);
	return host;
}

/* An unwatched space keeps translations of code that the program has rightly unmapped. */
static const u8 *wde_jit_copy_page(struct wde_hart *hart, const u8 *host)
{
	struct wde_jit_copy *copy = &hart->jit.copies[(uintptr_t)host / WDE_PAGE_SIZE %
						      WDE_JIT_COPIES];
	const struct iovec to = { copy->bytes, WDE_PAGE_SIZE };
	const struct iovec from = { (u8 *)host, WDE_PAGE_SIZE };

	if (copy->host != host || copy->step != hart->jit.step) {
		wde_rv_charge(hart, COST_COPY);
		copy->host = host;
		copy->step = hart->jit.step;
		copy->is_good = syscall(SYS_process_vm_readv, gettid(), &to, 1, &from, 1, 0) ==
				WDE_PAGE_SIZE;
	}
	return copy->is_good ? copy->bytes : NULL;
}

/* Fails if the instruction lies on two pages, or on one that cannot be read. */
bool wde_jit_fetch(struct wde_hart *hart, u64 pc, u32 *word)
{
	const u8 *page = wde_jit_code_page(hart, pc);
	const u16 *halves;

	if (page && wde_space_is_unwatched(hart->queue->space))
		page = wde_jit_copy_page(hart, page);
	if (!page)
		return false;
	halves = (const void *)(page + (pc & ~WDE_PAGE_MASK));
	*word = READ_ONCE(halves[0]);
	if (wde_rv_is_compressed(*word))
		return true;
	if (wde_page_part(pc, 4) < 4)
		return false;
	*word |= (u32)READ_ONCE(halves[1]) << 16;
	return true;
}

/* A worker may run a region only after this. */
bool wde_jit_region_matches(struct wde_hart *hart, const struct wde_jit_region *region)
{
	u32 word;

	wde_rv_charge(hart, region->count);
	for (u32 i = 0; i < region->count; i++)
		if (!wde_jit_fetch(hart, region->insns[i].pc, &word) ||
		    word != region->insns[i].word)
			return false;
#ifdef __aarch64__
	/* Another thread wrote the host's code. */
	__asm__ volatile("isb" : : : "memory");
#endif
	return true;
}
