// SPDX-License-Identifier: GPL-2.0-only
/* Decides where the memory.high of an address space's owner throttles the work that is for it. */
#include <linux/gfp.h>
#include <linux/memcontrol.h>
#include <linux/mm.h>
#include <linux/sched/mm.h>

#include "core.h"

/* With the owner's memory cgroup active, a charge also reclaims and sleeps for it. */
struct mem_cgroup *wd_memcg_enter(struct mm_struct *mm)
{
	struct mem_cgroup *memcg = get_mem_cgroup_from_mm(mm);

	set_active_memcg(memcg);
	return memcg;
}

/*
 * A charge that may not block, as for a huge page, leaves its throttling to the return to user
 * space. No exported function does that work. But a charge that may block does it too, if it
 * misses the CPU's stock of charges. So take pages until the stock is empty, and give them back.
 */
static noinline_for_stack void wd_memcg_throttle(void)
{
#ifdef CONFIG_MEMCG
	struct page *pages[MEMCG_CHARGE_BATCH + 1];
	unsigned int count;

	for (count = 0; count < ARRAY_SIZE(pages); count++) {
		if (current->memcg_nr_pages_over_high <= MEMCG_CHARGE_BATCH)
			break;
		pages[count] = alloc_page(GFP_KERNEL_ACCOUNT | __GFP_NORETRY | __GFP_NOWARN);
		if (!pages[count])
			break;
	}
	while (count--)
		__free_page(pages[count]);
#endif
}

/* This may sleep for seconds. */
void wd_memcg_leave(struct mem_cgroup *memcg)
{
	might_sleep();
	wd_memcg_throttle();
	set_active_memcg(NULL);
	mem_cgroup_put(memcg);
}

/*
 * A charge sleeps for memory.high once the system call has charged more than MEMCG_CHARGE_BATCH
 * pages above it. This moves the count so far to *@pages, so that the next allocation does not.
 */
void wd_memcg_postpone(unsigned int *pages)
{
#ifdef CONFIG_MEMCG
	*pages += current->memcg_nr_pages_over_high;
	current->memcg_nr_pages_over_high = 0;
#endif
}

/* The return to user space then throttles the caller. */
void wd_memcg_resume(unsigned int pages)
{
#ifdef CONFIG_MEMCG
	current->memcg_nr_pages_over_high += pages;
#endif
}
