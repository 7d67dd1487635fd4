// SPDX-License-Identifier: GPL-2.0-only
/*
 * Makes a wd_thread of a vhost task: a member of the process that never enters user space. So
 * Linux charges, limits, stops and freezes it with the process.
 */
#include <linux/sched/signal.h>
#include <linux/task_work.h>

#include "thread.h"

#if WD_HAS_VHOST_TASKS
#include <linux/sched/vhost_task.h>

/* If the program's last thread has called exit(2), the process's status must not be ours. */
static void wd_thread_keep_exit_status(struct wd_thread *thread)
{
	struct signal_struct *signal = current->signal;

	guard(rcu)();
	guard(spinlock_irq)(&rcu_dereference(current->sighand)->siglock);
	if (signal->flags & SIGNAL_GROUP_EXIT || wd_owner_live_thread(thread->process))
		return;
	signal->group_exit_code = current->group_leader->exit_code;
	signal->flags = SIGNAL_GROUP_EXIT;
}

static void wd_thread_killed(void *data)
{
	wd_thread_die(data);
	wd_thread_reap_soon(data);
}

static bool wd_thread_main(void *data)
{
	struct wd_thread *thread = data;

	if (READ_ONCE(thread->dead) && !atomic_read(&thread->reaping)) {
		__set_current_state(TASK_RUNNING);
		wd_thread_keep_exit_status(thread);
		wd_thread_killed(thread);
		return true;
	}
	if (!READ_ONCE(thread->run) || READ_ONCE(thread->dead)) {
		wd_thread_keep_exit_status(thread);
		wd_thread_reap_soon(thread);
		return false;
	}
	/* Task work is how cpu.max throttles a thread. vhost runs it when it looks for a signal. */
	if (task_work_pending(current)) {
		__set_current_state(TASK_RUNNING);
		set_thread_flag(TIF_NOTIFY_SIGNAL);
		return true;
	}
	return wd_thread_step(thread);
}

int wd_thread_start(struct wd_thread *thread, const char *name)
{
	thread->vhost = vhost_task_create(wd_thread_main, wd_thread_killed, thread, name);
	if (IS_ERR_OR_NULL(thread->vhost))
		return thread->vhost ? PTR_ERR(thread->vhost) : -ENOMEM;
	vhost_task_start(thread->vhost);
	return 0;
}

void wd_thread_stop(struct wd_thread *thread)
{
	vhost_task_stop(thread->vhost);
}

bool wd_thread_has_lost_process(struct wd_thread *thread)
{
	return false;
}

bool wd_thread_is_wanted_back(void)
{
	return signal_pending(current) || task_work_pending(current);
}
#endif
