// SPDX-License-Identifier: GPL-2.0-only
/*
 * Serves the software device's page faults.
 *
 * A fault may never finish, so each address space has its own thread for them.
 * A stop or a cancel interrupts the thread, and does not wait for it.
 */
#include <linux/kthread.h>
#include <linux/memcontrol.h>
#include <linux/mm.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>

#include "soft.h"

/* Returns whether the first page is present. This may drop mmap_lock, and then clears *@locked. */
static noinline_for_stack bool wd_soft_fault_in(struct soft_space *space,
						const struct wde_miss *miss, int *locked)
{
	struct page *pages[WDE_FILL_PAGES];
	long found = wd_soft_space_get_pages(space, miss, 0, pages, locked);

	release_pages(pages, found);
	guard(spinlock)(&space->lock);
	if (found)
		wde_engine_count_fault(space->engine.engine,
				       space->serving ? &space->serving->engine : NULL);
	return found;
}

/*
 * This also fills the translation cache, so that a job makes progress even if its worker never
 * gets mmap_lock. For the same reason, the page may be present already.
 */
static bool wd_soft_fault_serve(struct soft_space *space, const struct wde_miss *miss)
{
	int locked = 1;
	bool found;

	if (mmap_read_lock_killable(space->mm))
		return false;
	found = wd_nofault_works(space->mm, miss->address) && wd_soft_space_lookup(space, miss);
	if (!found) {
		found = wd_soft_fault_in(space, miss, &locked);
		if (found && locked)
			wd_soft_space_lookup(space, miss);
	}
	if (locked)
		mmap_read_unlock(space->mm);
	return found;
}

static bool wd_soft_fault_serve_in_memcg(struct soft_space *space, const struct wde_miss *miss)
{
	struct mem_cgroup *memcg, *old;
	bool found;

	if (!mmget_not_zero(space->mm))
		return false;
	memcg = get_mem_cgroup_from_mm(space->mm);
	old = set_active_memcg(memcg);
	found = wd_soft_fault_serve(space, miss);
	set_active_memcg(old);
	mem_cgroup_put(memcg);
	mmput(space->mm);
	return found;
}

static bool wd_soft_fault_take(struct soft_space *space, struct wde_miss *miss)
{
	guard(spinlock)(&space->lock);
	if (list_empty(&space->faults))
		return false;
	space->serving = list_first_entry(&space->faults, struct soft_queue, fault);
	space->busy = true;
	list_del_init(&space->serving->fault);
	*miss = space->serving->engine.miss;
	/* A pending signal was meant for the previous fault. */
	flush_signals(current);
	return true;
}

static void wd_soft_fault_end(struct soft_space *space, bool found)
{
	guard(spinlock)(&space->lock);
	if (space->serving)
		wde_queue_resume(&space->serving->engine, found);
	space->serving = NULL;
	space->busy = false;
}

static int wd_soft_fault_thread(void *data)
{
	struct soft_space *space = data;
	struct wde_miss miss;

	allow_kernel_signal(SIGKILL);
	while (!kthread_should_stop()) {
		if (wd_soft_fault_take(space, &miss))
			wd_soft_fault_end(space, wd_soft_fault_serve_in_memcg(space, &miss));
		else
			wait_event_idle(space->fault_wait,
					!list_empty(&space->faults) || kthread_should_stop());
		cond_resched();
	}
	return 0;
}

/* A fault can outlast its queue: no signal ends the wait for a FUSE server that has the request. */
bool wd_soft_fault_in_progress(struct wd_binding *binding)
{
	struct soft_space *space = binding->priv;

	guard(spinlock)(&space->lock);
	return space->busy;
}

void wd_soft_fault_submit(struct soft_queue *queue)
{
	struct soft_space *space = queue->space;

	scoped_guard(spinlock, &space->lock)
		list_add_tail(&queue->fault, &space->faults);
	wake_up(&space->fault_wait);
}

void wde_backend_forget(struct wde_queue *engine_queue)
{
	struct soft_queue *queue = container_of(engine_queue, struct soft_queue, engine);
	struct soft_space *space = queue->space;

	guard(spinlock)(&space->lock);
	list_del_init(&queue->fault);
	if (space->serving != queue)
		return;
	space->serving = NULL;
	send_sig(SIGKILL, space->fault_thread, 1);
}

int wd_soft_fault_thread_start(struct soft_space *space)
{
	spin_lock_init(&space->lock);
	INIT_LIST_HEAD(&space->faults);
	init_waitqueue_head(&space->fault_wait);
	space->fault_thread = kthread_run(wd_soft_fault_thread, space, "wd_fault/%d",
					  current->tgid);
	return PTR_ERR_OR_ZERO(space->fault_thread);
}

void wd_soft_fault_thread_stop(struct soft_space *space)
{
	scoped_guard(spinlock, &space->lock)
		WARN_ON_ONCE(space->busy || !list_empty(&space->faults));
	kthread_stop(space->fault_thread);
}
