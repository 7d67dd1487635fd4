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
#include <linux/userfaultfd_k.h>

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

/* Caches the pages that are present, and says whether the first one is. */
bool wd_soft_space_lookup(struct soft_space *space, const struct wde_miss *miss)
{
	struct wde_fill fill;
	/* Each page's address replaces its pointer, to save a second array on the stack. */
	struct page **pages = (struct page **)fill.host;
	long found;

	wde_tlb_fill_begin(&space->engine, &fill, miss);
	found = wd_soft_space_get_pages(space, miss, FOLL_NOFAULT, pages, NULL);
	for (long i = 0; i < found; i++)
		fill.host[i] = page_address(pages[i]);
	wde_tlb_fill_end(&space->engine, &fill, found);
	for (long i = 0; i < found; i++)
		put_page(virt_to_page(fill.host[i]));
	return found;
}

/*
 * Returns how many pages of the miss it got, from the first on. It keeps within
 * one VMA, because get_user_pages() warns of an address just below a stack.
 */
long wd_soft_space_get_pages(struct soft_space *space, const struct wde_miss *miss,
			     unsigned int flags, struct page **pages, int *locked)
{
	struct vm_area_struct *vma;
	unsigned long count;
	long found;

	mmap_assert_locked(space->mm);
	vma = vma_lookup(space->mm, miss->address);
	if (!vma)
		return 0;
	/*
	 * Do not wait for a userfaultfd handler, which may need this device and this thread.
	 * userfaultfd fails the fault unless it may drop mmap_lock, as it does for an IOMMU. The
	 * owner then touches the page itself.
	 */
	if (userfaultfd_armed(vma))
		locked = NULL;
	count = min_t(unsigned long, miss->pages, (vma->vm_end - miss->address) >> PAGE_SHIFT);
	found = get_user_pages_remote(space->mm, miss->address, count,
				      flags | (miss->write ? FOLL_WRITE : 0), pages, locked);
	return max(found, 0L);
}

/* A worker serves every process, so it must not wait for one process's lock or page. */
void wde_backend_translate(struct wde_queue *engine_queue)
{
	struct soft_queue *queue = container_of(engine_queue, struct soft_queue, engine);
	struct mm_struct *mm = queue->space->mm;
	bool found = false;

	if (mmget_not_zero(mm)) {
		if (mmap_read_trylock(mm)) {
			found = wd_nofault_works(mm, engine_queue->miss.address) &&
				wd_soft_space_lookup(queue->space, &engine_queue->miss);
			mmap_read_unlock(mm);
		}
		mmput_async(mm);
	}
	if (found)
		wde_queue_resume(engine_queue, true);
	else
		wd_soft_fault_submit(queue);
}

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
	struct soft_device *soft = drvdata;
	struct soft_space *space;
	int err = -ENOMEM;

	if (!atomic_add_unless(&soft->nr_spaces, 1, soft->max_spaces))
		return -EBUSY;
	space = kvzalloc_obj(*space, GFP_KERNEL_ACCOUNT);
	if (!space)
		goto free;
	wde_space_init(&space->engine, &soft->engine);
	space->mm = binding->mm;
	err = wd_soft_register_notifier(space);
	if (err)
		goto free;
	err = wd_soft_fault_thread_start(space);
	if (err)
		goto unregister;
	binding->priv = space;
	return 0;

unregister:
	mmu_notifier_unregister(&space->notifier, space->mm);
free:
	kvfree(space);
	atomic_dec(&soft->nr_spaces);
	return err;
}

void wd_soft_space_unbind(void *drvdata, struct wd_binding *binding)
{
	struct soft_space *space = binding->priv;
	struct soft_device *soft = drvdata;

	wd_soft_fault_thread_stop(space);
	mmu_notifier_unregister(&space->notifier, space->mm);
	kvfree(space);
	atomic_dec(&soft->nr_spaces);
}
