// SPDX-License-Identifier: GPL-2.0-only
/*
 * Keeps the kernel threads that work for a process within its cpu.max.
 *
 * They do not join its cgroup, which could then neither report that it is frozen, nor be removed
 * while a page is stuck. So each cgroup has a second budget here, of the same size as Linux's.
 */
#include <linux/slab.h>

#include "core.h"

/* What all our threads have used of one cgroup's cpu.max */
struct wd_budget {
	struct list_head node;
	u64 cgroup;
	ktime_t paid_at;		/* when the cgroup will have earned that time */
};

static DEFINE_SPINLOCK(budgets_lock);
static LIST_HEAD(budgets);

/* Returns when the cgroup may run again. Without memory, only this thread's time counts. */
static ktime_t wd_budget_spend(const struct wd_cpu_limit *limit, u64 ns)
{
	u64 cost = mul_u64_u64_div_u64(ns, limit->period_us, limit->quota_us);
	struct wd_budget *budget, *next, *found = NULL;
	ktime_t now = ktime_get();

	guard(spinlock)(&budgets_lock);
	list_for_each_entry_safe(budget, next, &budgets, node) {
		if (ktime_before(budget->paid_at, now)) {
			list_del(&budget->node);
			kfree(budget);
		} else if (budget->cgroup == limit->cgroup) {
			found = budget;
		}
	}
	if (!found) {
		found = kzalloc_obj(*found, GFP_NOWAIT | __GFP_NOWARN);
		if (!found)
			return ktime_add_ns(now, cost);
		found->cgroup = limit->cgroup;
		found->paid_at = now;
		list_add(&found->node, &budgets);
	}
	found->paid_at = ktime_add_ns(found->paid_at, cost);
	return ktime_sub_us(found->paid_at, limit->period_us);
}

/*
 * Charges the calling thread's CPU time beyond *@paid_ns to @owner, which may be NULL. Returns the
 * time until which the thread should sleep. The caller holds RCU.
 */
ktime_t wd_budget_charge(struct task_struct *owner, u64 *paid_ns)
{
	u64 used_ns = READ_ONCE(current->se.sum_exec_runtime) - *paid_ns;
	struct wd_cpu_limit limits[WD_MAX_GROUPS];
	unsigned int count = owner ? wd_cgroup_cpu_limits(owner, limits) : 0;
	ktime_t until = 0;

	*paid_ns += used_ns;
	while (count--)
		until = max(until, wd_budget_spend(&limits[count], used_ns));
	return until;
}

void wd_budgets_free(void)
{
	struct wd_budget *budget, *next;

	list_for_each_entry_safe(budget, next, &budgets, node)
		kfree(budget);
}
