// SPDX-License-Identifier: GPL-2.0-only
/*
 * Brings pages in for the software device.
 *
 * That can take for ever, so each address space has a thread of its own for it.
 * A stop or a cancel interrupts the thread, and does not wait for it.
 */
#include <linux/kthread.h>
#include <linux/memcontrol.h>
#include <linux/mm.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>

#include "soft.h"

/* Whether the first page came. The lock may have been dropped meanwhile. */
static noinline_for_stack bool fault_in(struct soft_space *space, const struct wde_miss *miss,
					int *locked)
{
	struct page *pages[WDE_FILL_PAGES];
	long found = soft_space_get_pages(space, miss, 0, pages, locked);

	release_pages(pages, found);
	guard(spinlock)(&space->lock);
	if (found)
		wde_engine_count_fault(space->engine.engine,
				       space->serving ? &space->serving->engine : NULL);
	return found;
}

/*
 * This fills the cache too, so that a job gets on even if its worker can never
 * have the lock. And that may be all that was wrong.
 */
static bool serve(struct soft_space *space, const struct wde_miss *miss)
{
	int locked = 1;
	bool found;

	if (mmap_read_lock_killable(space->mm))
		return false;
	found = soft_space_lookup(space, miss);
	if (!found) {
		found = fault_in(space, miss, &locked);
		if (found && locked)
			soft_space_lookup(space, miss);
	}
	if (locked)
		mmap_read_unlock(space->mm);
	return found;
}

static bool serve_as_owner(struct soft_space *space, const struct wde_miss *miss)
{
	struct mem_cgroup *memcg, *old;
	bool found;

	if (!mmget_not_zero(space->mm))
		return false;
	memcg = get_mem_cgroup_from_mm(space->mm);
	old = set_active_memcg(memcg);
	found = serve(space, miss);
	set_active_memcg(old);
	mem_cgroup_put(memcg);
	mmput(space->mm);
	return found;
}

static bool take_fault(struct soft_space *space, struct wde_miss *miss)
{
	guard(spinlock)(&space->lock);
	if (list_empty(&space->faults))
		return false;
	space->serving = list_first_entry(&space->faults, struct soft_queue, fault);
	space->busy = true;
	list_del_init(&space->serving->fault);
	*miss = space->serving->engine.miss;
	/* Any signal was meant for the last fault. */
	flush_signals(current);
	return true;
}

static void end_fault(struct soft_space *space, bool found)
{
	guard(spinlock)(&space->lock);
	if (space->serving)
		wde_queue_resume(&space->serving->engine, found);
	space->serving = NULL;
	space->busy = false;
}

static int fault_thread(void *data)
{
	struct soft_space *space = data;
	struct wde_miss miss;

	allow_kernel_signal(SIGKILL);
	while (!kthread_should_stop()) {
		if (take_fault(space, &miss))
			end_fault(space, serve_as_owner(space, &miss));
		else
			wait_event_idle(space->fault_wait,
					!list_empty(&space->faults) || kthread_should_stop());
		cond_resched();
	}
	return 0;
}

/* No signal ends the wait for a FUSE server that has taken the request. */
bool soft_fault_in_progress(struct wd_binding *binding)
{
	struct soft_space *space = binding->priv;

	guard(spinlock)(&space->lock);
	return space->busy;
}

void soft_fault_submit(struct soft_queue *queue)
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

int soft_fault_thread_start(struct soft_space *space)
{
	spin_lock_init(&space->lock);
	INIT_LIST_HEAD(&space->faults);
	init_waitqueue_head(&space->fault_wait);
	space->fault_thread = kthread_run(fault_thread, space, "wd_fault/%d", current->tgid);
	return PTR_ERR_OR_ZERO(space->fault_thread);
}

/* Every queue has stopped, and no fault is in progress. */
void soft_fault_thread_stop(struct soft_space *space)
{
	kthread_stop(space->fault_thread);
}
