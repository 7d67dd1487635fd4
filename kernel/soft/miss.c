// SPDX-License-Identifier: GPL-2.0-only
/*
 * Serves a miss of the translation cache, after the turn in which it happened.
 *
 * The owner's thread looks the pages up, and faults them in, so the owner pays for both. But a page
 * that a server supplies may never come, and the process must still be able to die. The core's
 * threads wait for those.
 */
#include <linux/magic.h>
#include <linux/mm.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/userfaultfd_k.h>

#include "soft.h"

enum soft_outcome {
	SOFT_PRESENT,
	SOFT_FAULTED_IN,
	SOFT_NO_PAGE,
	SOFT_NEEDS_SERVER,
};

/* Returns the number of pages. It keeps within @vma: get_user_pages() warns just below a stack. */
static long wd_soft_get_pages(struct vm_area_struct *vma, const struct wde_miss *miss,
			      unsigned int flags, struct page **pages, int *locked)
{
	unsigned long count = min_t(unsigned long, miss->pages,
				    (vma->vm_end - miss->address) >> PAGE_SHIFT);

	flags |= miss->write ? FOLL_WRITE : 0;
	return max(get_user_pages_remote(vma->vm_mm, miss->address, count, flags, pages, locked),
		   0L);
}

/* Caches the pages that are present, and says whether the first one is. */
static bool wd_soft_lookup(struct soft_space *space, struct vm_area_struct *vma,
			   const struct wde_miss *miss)
{
	struct wde_fill fill;
	/* Each page's address replaces its pointer, to save a second array on the stack. */
	struct page **pages = (struct page **)fill.host;
	long found;

	wde_tlb_fill_begin(&space->engine, &fill, miss);
	found = wd_soft_get_pages(vma, miss, FOLL_NOFAULT, pages, NULL);
	for (long i = 0; i < found; i++)
		fill.host[i] = page_address(pages[i]);
	wde_tlb_fill_end(&space->engine, &fill, found);
	for (long i = 0; i < found; i++)
		put_page(virt_to_page(fill.host[i]));
	return found;
}

/* False for memory, and for a file on a disk. */
static bool wd_soft_vma_needs_server(const struct vm_area_struct *vma)
{
	const struct super_block *sb = vma->vm_file ? file_inode(vma->vm_file)->i_sb : NULL;

	if (!sb || sb->s_magic == TMPFS_MAGIC || sb->s_magic == HUGETLBFS_MAGIC)
		return false;
	return !(sb->s_type->fs_flags & FS_REQUIRES_DEV) || sb->s_magic == FUSE_SUPER_MAGIC;
}

/* This may drop mmap_lock, and then clears *@locked. */
static enum soft_outcome wd_soft_translate_locked(struct soft_space *space,
						  const struct wde_miss *miss, int *locked)
{
	struct vm_area_struct *vma = vma_lookup(space->mm, miss->address);

	if (!vma)
		return SOFT_NO_PAGE;
	if (wd_nofault_works(vma) && wd_soft_lookup(space, vma, miss))
		return SOFT_PRESENT;
	if (!vma_is_anonymous(vma) && wd_soft_vma_needs_server(vma))
		return SOFT_NEEDS_SERVER;
	/*
	 * Do not wait for a userfaultfd handler, which may need this device and this thread.
	 * userfaultfd fails the fault unless it may drop mmap_lock. The owner then touches it.
	 */
	if (!wd_soft_get_pages(vma, miss, 0, NULL, userfaultfd_armed(vma) ? NULL : locked))
		return SOFT_NO_PAGE;
	if (*locked)
		wd_soft_lookup(space, vma, miss);
	return SOFT_FAULTED_IN;
}

static enum soft_outcome wd_soft_translate(struct soft_space *space, const struct wde_miss *miss)
{
	enum soft_outcome outcome = SOFT_NO_PAGE;
	int locked = 1;

	if (!mmget_not_zero(space->mm))
		return outcome;
	if (!mmap_read_lock_killable(space->mm)) {
		outcome = wd_soft_translate_locked(space, miss, &locked);
		if (locked)
			mmap_read_unlock(space->mm);
	}
	mmput_async(space->mm);
	return outcome;
}

static void wd_soft_miss_submit(struct soft_thread *thread)
{
	struct soft_space *space = thread->space;
	struct soft_queue *queue;

	guard(mutex)(&space->miss_lock);
	scoped_guard(raw_spinlock, &space->soft->engine.lock)
		queue = wd_soft_thread_drop_queue(thread);
	if (!queue)
		return;
	queue->fault.address = thread->miss.address;
	queue->fault.pages = thread->miss.pages;
	queue->fault.write = thread->miss.write;
	wd_fault_submit(space->binding, &queue->fault);
}

static void wd_soft_miss_end(struct soft_thread *thread, enum soft_outcome outcome)
{
	struct wde_engine *engine = &thread->space->soft->engine;
	struct soft_queue *queue;

	guard(raw_spinlock)(&engine->lock);
	queue = wd_soft_thread_drop_queue(thread);
	if (outcome == SOFT_FAULTED_IN)
		wde_engine_count_fault_locked(engine, queue ? &queue->engine : NULL);
	if (!queue)
		return;
	wde_queue_resume_locked(&queue->engine, outcome != SOFT_NO_PAGE);
	wd_soft_dispatch_without(thread, !wd_thread_must_return());
}

void wd_soft_miss_serve(struct soft_thread *thread)
{
	enum soft_outcome outcome;

	scoped_guard(raw_spinlock, &thread->space->soft->engine.lock)
		wd_soft_invite(thread->space);
	outcome = wd_soft_translate(thread->space, &thread->miss);
	thread->has_missed = false;
	/* The queue may be that of another process in this address space, which tries again. */
	if (outcome == SOFT_NO_PAGE && fatal_signal_pending(current))
		outcome = SOFT_PRESENT;
	if (outcome == SOFT_NEEDS_SERVER)
		wd_soft_miss_submit(thread);
	else
		wd_soft_miss_end(thread, outcome);
}

/* The turn's own thread calls this. */
void wde_backend_translate(struct wde_queue *queue)
{
	struct soft_thread *thread = to_soft_queue(queue)->thread;

	thread->miss = queue->miss;
	thread->has_missed = true;
}

void wde_backend_forget(struct wde_queue *engine_queue)
{
	struct soft_queue *queue = to_soft_queue(engine_queue);

	guard(mutex)(&queue->space->miss_lock);
	scoped_guard(raw_spinlock, &engine_queue->engine->lock) {
		if (queue->thread)
			wd_soft_thread_drop_queue(queue->thread);
	}
	wd_fault_cancel(queue->space->binding, &queue->fault);
}

static void wd_soft_fault_done(struct wd_fault *fault, bool found)
{
	struct wde_queue *queue = &container_of(fault, struct soft_queue, fault)->engine;

	if (found)
		wde_engine_count_fault(queue->engine, queue);
	wde_queue_resume(queue, found);
}

void wd_soft_miss_init(struct soft_queue *queue)
{
	queue->fault.for_cpu = true;
	queue->fault.done = wd_soft_fault_done;
}
