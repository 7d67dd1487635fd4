// SPDX-License-Identifier: GPL-2.0-only
/*
 * Follows the state of the process that opened a queue, and ends the queue when it exits or execs.
 *
 * The file may be released much later. A child may have the descriptor, or a device fault on a
 * page that never arrives may keep the address space alive, with its mappings of this file.
 */
#include <linux/pid.h>
#include <linux/sched/signal.h>

#include "core.h"

/* Linux's helper threads, ours among them, run none of the process's own code. */
static bool wd_task_runs_program(const struct task_struct *task)
{
	return !(READ_ONCE(task->flags) & (PF_EXITING | PF_USER_WORKER));
}

/* Returns NULL if the process has exited. The caller is in an RCU read-side section. */
struct task_struct *wd_owner_live_thread(struct pid *process)
{
	struct task_struct *leader = pid_task(process, PIDTYPE_TGID), *task;

	if (!leader)
		return NULL;
	for_each_thread(leader, task)
		if (wd_task_runs_program(task))
			return task;
	return NULL;
}

bool wd_owner_has_exited(struct pid *process)
{
	guard(rcu)();
	return !wd_owner_live_thread(process);
}

/* A task that has been thawed keeps its flag until it runs. */
static bool wd_task_is_stopped(struct task_struct *task)
{
	unsigned int state = READ_ONCE(task->__state);

	return task_is_stopped_or_traced(task) || state & TASK_FROZEN ||
	       (wd_task_is_frozen(task) && state != TASK_RUNNING);
}

/* Whether every thread is stopped, traced or frozen. */
bool wd_owner_is_stopped(struct pid *process)
{
	struct task_struct *first, *task;

	guard(rcu)();
	first = wd_owner_live_thread(process);
	if (!first)
		return false;
	for_each_thread(first, task)
		if (wd_task_runs_program(task) && !wd_task_is_stopped(task))
			return false;
	return true;
}

/* This is the usual path. It frees the queue before the parent learns of the exit. */
int wd_file_flush(struct file *filp, fl_owner_t id)
{
	struct wd_file *file = filp->private_data;

	if (task_tgid(current) == file->opener && !wd_file_is_mine(file) &&
	    (current->mm || wd_owner_has_exited(file->opener)))
		wd_file_detach(file);
	return 0;
}

/* The watchdog calls this too: a process whose helper threads remain wakes nobody as it exits. */
void wd_owner_check(struct wd_file *file)
{
	if (wd_owner_has_exited(file->opener))
		wd_file_detach(file);
}

static void wd_owner_exit_work(struct work_struct *work)
{
	wd_owner_check(container_of(work, struct wd_file, exit_work));
}

static int wd_owner_exit_wake(wait_queue_entry_t *entry, unsigned int mode, int flags, void *key)
{
	queue_work(wd_workqueue, &container_of(entry, struct wd_file, exit_watch)->exit_work);
	return 0;
}

/* An opener that has closed the descriptor and kept the mappings does not call flush at exit. */
void wd_owner_watch(struct wd_file *file)
{
	INIT_WORK(&file->exit_work, wd_owner_exit_work);
	init_waitqueue_func_entry(&file->exit_watch, wd_owner_exit_wake);
	add_wait_queue(&file->opener->wait_pidfd, &file->exit_watch);
}

void wd_owner_unwatch(struct wd_file *file)
{
	remove_wait_queue(&file->opener->wait_pidfd, &file->exit_watch);
	cancel_work_sync(&file->exit_work);
}
