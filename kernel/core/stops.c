// SPDX-License-Identifier: GPL-2.0-only
/*
 * Pauses the queues of a process that is stopped, traced or frozen, and resumes them with it.
 *
 * Linux has no notifier for these states. Polling alone would be too slow for a debugger, or would
 * keep an idle machine awake. So a probe on the scheduler's tracepoint sees a thread leave the CPU
 * in such a state, or come back. The watchdog finds the rest, such as a task that is frozen while
 * it sleeps.
 */
#include <linux/rculist.h>
#include <linux/sched.h>
#include <linux/tracepoint.h>

#include "core.h"

static DEFINE_MUTEX(watched_lock);	/* for changes to the list */
static LIST_HEAD(watched_devices);
static atomic_t devices_with_stopped;

static void wd_stops_mark(struct wd_device *wd, const struct wd_file *file)
{
	xa_set_mark(&wd->bindings, wd_binding_key(file->mm), WD_MARK_STOPPED);
	if (!wd->has_stopped)
		atomic_inc(&devices_with_stopped);
	wd->has_stopped = true;
}

static bool wd_stops_check_owner(struct wd_file *file)
{
	if (!wd_owner_is_stopped(file->opener))
		return false;
	wd_stops_mark(file->wd, file);
	/* Pairs with the scheduler's lock: the probe sees the mark, or we see the process run. */
	smp_mb();
	return wd_owner_is_stopped(file->opener);
}

/* A process can have many threads and many queues, so @stopped_owners saves repeating the check. */
static void wd_stops_check_file(struct wd_file *file, struct xarray *stopped_owners)
{
	unsigned long owner = pid_nr(file->opener);
	void *known = xa_load(stopped_owners, owner);
	bool stopped = known ? xa_to_value(known) : wd_stops_check_owner(file);

	if (!known)
		xa_store(stopped_owners, owner, xa_mk_value(stopped), GFP_NOWAIT);
	if (!stopped && xa_get_mark(&file->wd->bindings, wd_binding_key(file->mm), WD_MARK_STOPPED))
		xa_clear_mark(&file->wd->bindings, wd_binding_key(file->mm), WD_MARK_STOPPED);
	if (file->owner_stopped == stopped)
		return;
	WRITE_ONCE(file->owner_stopped, stopped);
	wd_file_review(file);
}

static void wd_stops_forget(struct wd_device *wd)
{
	if (wd->has_stopped)
		atomic_dec(&devices_with_stopped);
	wd->has_stopped = false;
}

static void wd_stops_work(struct work_struct *work)
{
	struct wd_device *wd = container_of(work, struct wd_device, stops_work.work);
	struct xarray stopped_owners;
	struct wd_file *file;

	xa_init(&stopped_owners);
	WRITE_ONCE(wd->stops_checked, jiffies);
	for (unsigned long id = 0; (file = wd_file_get_next(wd, &id)); id++) {
		wd_stops_check_file(file, &stopped_owners);
		wd_file_put(file);
		cond_resched();
	}
	xa_destroy(&stopped_owners);
	if (!xa_marked(&wd->bindings, WD_MARK_STOPPED))
		wd_stops_forget(wd);
}

/* A traced process can stop at each system call, so there is one check in a jiffy at most. */
void wd_stops_check_soon(struct wd_device *wd)
{
	unsigned long checked = READ_ONCE(wd->stops_checked);

	if (wd->info.ops->pause)
		queue_delayed_work(wd_workqueue, &wd->stops_work,
				   time_in_range(jiffies, checked, checked));
}

static void wd_stops_irq_work(struct irq_work *work)
{
	wd_stops_check_soon(container_of(work, struct wd_device, stops_irq_work));
}

void wd_stops_add_device(struct wd_device *wd)
{
	init_irq_work(&wd->stops_irq_work, wd_stops_irq_work);
	INIT_DELAYED_WORK(&wd->stops_work, wd_stops_work);
	guard(mutex)(&watched_lock);
	if (wd->info.ops->pause)
		list_add_rcu(&wd->stops_node, &watched_devices);
}

void wd_stops_remove_device(struct wd_device *wd)
{
	if (!wd->info.ops->pause)
		return;
	scoped_guard(mutex, &watched_lock)
		list_del_rcu(&wd->stops_node);
	synchronize_rcu();
	irq_work_sync(&wd->stops_irq_work);
	cancel_delayed_work_sync(&wd->stops_work);
	wd_stops_forget(wd);
}

#ifdef CONFIG_TRACEPOINTS
static struct tracepoint *sched_switch;

/* This runs under the scheduler's lock, so it cannot wake the work item itself. */
static void wd_stops_probe(void *data, bool preempt, struct task_struct *prev,
			   struct task_struct *next, unsigned int prev_state)
{
	bool stops = prev->mm && (prev_state & (__TASK_STOPPED | __TASK_TRACED | TASK_FROZEN) ||
				  wd_task_is_frozen(prev));
	bool may_resume = next->mm && atomic_read(&devices_with_stopped);
	struct wd_device *wd;

	if (likely(!stops && !may_resume))
		return;
	guard(rcu)();
	list_for_each_entry_rcu(wd, &watched_devices, stops_node)
		if ((stops && xa_load(&wd->bindings, wd_binding_key(prev->mm))) ||
		    (may_resume &&
		     xa_get_mark(&wd->bindings, wd_binding_key(next->mm), WD_MARK_STOPPED)))
			irq_work_queue(&wd->stops_irq_work);
}

static void wd_stops_find_tracepoint(struct tracepoint *tracepoint, void *unused)
{
	if (!strcmp(tracepoint->name, "sched_switch"))
		sched_switch = tracepoint;
}

int __init wd_stops_init(void)
{
	for_each_kernel_tracepoint(wd_stops_find_tracepoint, NULL);
	return sched_switch ? tracepoint_probe_register(sched_switch, wd_stops_probe, NULL) : 0;
}

void wd_stops_exit(void)
{
	if (!sched_switch)
		return;
	tracepoint_probe_unregister(sched_switch, wd_stops_probe, NULL);
	tracepoint_synchronize_unregister();
}
#else
int __init wd_stops_init(void)
{
	return 0;
}

void wd_stops_exit(void)
{
}
#endif
