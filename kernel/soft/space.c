// SPDX-License-Identifier: GPL-2.0-only
/*
 * Keeps the engine's translation cache in step with a process's page tables.
 *
 * No page is pinned. A translation is good until the MMU notifier says
 * otherwise, and the notifier waits for any worker that is using it. A writable
 * one only comes from a FOLL_WRITE lookup, which marks the page dirty.
 * Writeback calls the notifier before it cleans the page.
 */
#include <linux/mm.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>

#include "soft.h"

static struct wde_space *to_engine_space(struct mmu_notifier *notifier)
{
	return &container_of(notifier, struct soft_space, notifier)->engine;
}

/* This spins and never sleeps, so it also works for invalidations that must not block. */
static int wd_soft_invalidate_start(struct mmu_notifier *notifier,
				    const struct mmu_notifier_range *range)
{
	wde_tlb_block(to_engine_space(notifier), range->start, max(range->end - 1, range->start));
	return 0;
}

static void wd_soft_invalidate_end(struct mmu_notifier *notifier,
				   const struct mmu_notifier_range *range)
{
	wde_tlb_unblock(to_engine_space(notifier));
}

/* No lookup can succeed from now on, so every job that touches memory faults. */
static void wd_soft_mm_release(struct mmu_notifier *notifier, struct mm_struct *mm)
{
	wde_tlb_invalidate(to_engine_space(notifier), 0, U64_MAX);
}

static const struct mmu_notifier_ops space_notifier_ops = {
	.invalidate_range_start = wd_soft_invalidate_start,
	.invalidate_range_end = wd_soft_invalidate_end,
	.release = wd_soft_mm_release,
};

/* The caches of the CPUs that we build for are coherent over all mappings of a page. */
void wde_backend_wrote(void *host, size_t len)
{
}

/* Another thread's fault can hold mmap_lock for ever, so the wait must be killable. */
static int wd_soft_register_notifier(struct soft_space *space)
{
	int err = mmap_write_lock_killable(space->mm);

	if (err)
		return err;
	space->notifier.ops = &space_notifier_ops;
	err = __mmu_notifier_register(&space->notifier, space->mm);
	mmap_write_unlock(space->mm);
	return err;
}

int wd_soft_space_bind(void *drvdata, struct wd_binding *binding)
{
	struct soft_space *space = kvzalloc_obj(*space, GFP_KERNEL_ACCOUNT);
	int err;

	if (!space)
		return -ENOMEM;
	space->soft = drvdata;
	space->binding = binding;
	space->mm = binding->mm;
	mutex_init(&space->miss_lock);
	INIT_LIST_HEAD(&space->threads);
	INIT_LIST_HEAD(&space->offers);
	INIT_LIST_HEAD(&space->idle_threads);
	wde_space_init(&space->engine, &space->soft->engine);
	err = wd_soft_register_notifier(space);
	if (err) {
		kvfree(space);
		return err;
	}
	binding->priv = space;
	return 0;
}

void wd_soft_space_unbind(void *drvdata, struct wd_binding *binding)
{
	struct soft_space *space = binding->priv;

	WARN_ON_ONCE(atomic_read(&space->nr_started) || !list_empty(&space->offers));
	wd_soft_threads_destroy(space);
	wde_space_set_groups(&space->engine, NULL, 0);
	mmu_notifier_unregister(&space->notifier, space->mm);
	kvfree(space);
}
