// SPDX-License-Identifier: GPL-2.0-only
/*
 * Makes a wd_thread of a kernel thread, where Linux has no vhost tasks. It follows the process's
 * CPUs, and sleeps for as long as the process's cpu.max demands.
 */
#include <linux/hrtimer.h>
#include <linux/kthread.h>

#include "thread.h"

#if !WD_HAS_VHOST_TASKS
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

static void wd_thread_sleep_until(struct wd_thread *thread, ktime_t until)
{
	while (ktime_before(ktime_get(), until)) {
		set_current_state(TASK_IDLE);
		if (!READ_ONCE(thread->run))
			break;
		schedule_hrtimeout(&until, HRTIMER_MODE_ABS);
	}
	__set_current_state(TASK_RUNNING);
}

static void wd_thread_obey(struct wd_thread *thread, u64 *paid_ns)
{
	struct task_struct *owner;
	ktime_t until;
	bool moved;

	scoped_guard(rcu) {
		owner = wd_thread_owner(thread);
		until = wd_budget_charge(owner, paid_ns);
		moved = owner && !cpumask_equal(&thread->owner_cpus, &owner->cpus_mask);
		if (moved)
			cpumask_copy(&thread->owner_cpus, &owner->cpus_mask);
	}
	/* Only a change is copied, because the driver may have narrowed our affinity. */
	if (moved)
		set_cpus_allowed_ptr(current, &thread->owner_cpus);
	wd_thread_sleep_until(thread, until);
}

static int wd_thread_main(void *data)
{
	struct wd_thread *thread = data;
	u64 paid_ns = 0;

	while (READ_ONCE(thread->run)) {
		wd_thread_obey(thread, &paid_ns);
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
#endif
