// SPDX-License-Identifier: GPL-2.0-only
/*
 * Ends a queue when its opener exits or execs.
 *
 * The file may be released much later. A child may have the descriptor, or a device fault on a
 * page that never arrives may keep the address space alive, with its mappings of this file.
 */
#include <linux/pid.h>
#include <linux/sched/signal.h>

#include "core.h"

/* This is the usual path. It frees the queue before the parent learns of the exit. */
int wd_file_flush(struct file *filp, fl_owner_t id)
{
	struct wd_file *file = filp->private_data;

	if (task_tgid(current) == file->opener && !wd_file_is_mine(file) &&
	    (current->mm || !atomic_read(&current->signal->live)))
		wd_file_detach(file);
	return 0;
}

static bool wd_owner_has_exited(struct pid *process)
{
	struct task_struct *task;

	guard(rcu)();
	task = pid_task(process, PIDTYPE_TGID);
	return !task || !atomic_read(&task->signal->live);
}

static void wd_owner_exit_work(struct work_struct *work)
{
	struct wd_file *file = container_of(work, struct wd_file, exit_work);

	if (wd_owner_has_exited(file->opener))
		wd_file_detach(file);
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
