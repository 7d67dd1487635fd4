// SPDX-License-Identifier: GPL-2.0-only
/*
 * Makes a wd_thread of a kernel thread, where Linux has no vhost tasks.
 *
 * It does not join the process's cgroup, which could then never report that it is frozen. It
 * follows the process's CPUs instead, and sleeps for as long as the cgroup's cpu.max demands.
 */
#include <linux/hrtimer.h>
#include <linux/kthread.h>
#include <linux/slab.h>

#include "thread.h"

#if !WD_HAS_VHOST_TASKS
/* What all our threads have used of one cgroup's cpu.max */
struct wd_budget {
	struct list_head node;
	u64 cgroup;
	u64 paid_at;			/* when the cgroup will have earned that time */
};

static DEFINE_MUTEX(budgets_lock);
static LIST_HEAD(budgets);

/* Returns when the cgroup may run again. Without memory, only this thread's time counts. */
static u64 wd_budget_spend(const struct wd_cpu_limit *limit, u64 ns)
{
	u64 now = ktime_get_ns(), cost = mul_u64_u64_div_u64(ns, limit->period_us, limit->quota_us);
	struct wd_budget *budget, *next, *found = NULL;

	guard(mutex)(&budgets_lock);
	list_for_each_entry_safe(budget, next, &budgets, node) {
		if (budget->paid_at < now) {
			list_del(&budget->node);
			kfree(budget);
		} else if (budget->cgroup == limit->cgroup) {
			found = budget;
		}
	}
	if (!found) {
		found = kzalloc_obj(*found);
		if (!found)
			return now + cost;
		found->cgroup = limit->cgroup;
		found->paid_at = now;
		list_add(&found->node, &budgets);
	}
	found->paid_at += cost;
	return found->paid_at - limit->period_us * NSEC_PER_USEC;
}

void wd_budgets_free(void)
{
	struct wd_budget *budget, *next;

	list_for_each_entry_safe(budget, next, &budgets, node)
		kfree(budget);
}

/* Returns NULL after the process's exit or exec. The caller holds RCU. */
static struct task_struct *wd_thread_owner(struct wd_thread *thread)
{
	struct task_struct *owner = wd_owner_live_thread(thread->process);

	return owner && READ_ONCE(owner->mm) == thread->mm ? owner : NULL;
}

bool wd_thread_has_lost_process(struct wd_thread *thread)
{
	guard(rcu)();
	return !wd_thread_owner(thread);
}

static void wd_thread_sleep_until(struct wd_thread *thread, u64 ns)
{
	ktime_t until = ns_to_ktime(ns);

	while (ktime_before(ktime_get(), until)) {
		set_current_state(TASK_IDLE);
		if (!READ_ONCE(thread->run))
			break;
		schedule_hrtimeout(&until, HRTIMER_MODE_ABS);
	}
	__set_current_state(TASK_RUNNING);
}

static void wd_thread_obey(struct wd_thread *thread, u64 used_ns)
{
	struct wd_cpu_limit limits[WD_MAX_GROUPS];
	struct task_struct *owner;
	unsigned int nr_limits;
	s64 until = 0;
	bool moved;

	scoped_guard(rcu) {
		owner = wd_thread_owner(thread);
		nr_limits = owner ? wd_cgroup_cpu_limits(owner, limits) : 0;
		moved = owner && !cpumask_equal(&thread->owner_cpus, &owner->cpus_mask);
		if (moved)
			cpumask_copy(&thread->owner_cpus, &owner->cpus_mask);
	}
	/* Only a change is copied, because the driver may have narrowed our affinity. */
	if (moved)
		set_cpus_allowed_ptr(current, &thread->owner_cpus);
	for (unsigned int i = 0; i < nr_limits; i++)
		until = max_t(s64, until, wd_budget_spend(&limits[i], used_ns));
	wd_thread_sleep_until(thread, until);
}

static int wd_thread_main(void *data)
{
	struct wd_thread *thread = data;
	u64 paid_ns = 0;

	while (READ_ONCE(thread->run)) {
		u64 used_ns = READ_ONCE(current->se.sum_exec_runtime) - paid_ns;

		paid_ns += used_ns;
		wd_thread_obey(thread, used_ns);
		if (wd_thread_has_lost_process(thread)) {
			wd_thread_die(thread);
			break;
		}
		if (!wd_thread_step(thread))
			schedule();
	}
	wd_thread_reap_soon(thread);
	return 0;
}

int wd_thread_start(struct wd_thread *thread, const char *name)
{
	struct task_struct *task = kthread_create(wd_thread_main, thread, "%s", name);

	if (IS_ERR(task))
		return PTR_ERR(task);
	thread->task = get_task_struct(task);
	wake_up_process(task);
	return 0;
}

void wd_thread_stop(struct wd_thread *thread)
{
	kthread_stop(thread->task);
}

/* The limits are applied between steps. */
bool wd_thread_is_wanted_back(void)
{
	const struct wd_thread *thread = kthread_data(current);

	return time_after(jiffies, thread->step_began);
}
#else
void wd_budgets_free(void)
{
}
#endif
