/* SPDX-License-Identifier: GPL-2.0-only */
/* Declares what thread.c shares with the two kinds of task that a wd_thread can be made of. */
#ifndef _WD_THREAD_H
#define _WD_THREAD_H

#include <linux/completion.h>

#include "core.h"

struct wd_thread {
	struct kref ref;		/* of the driver, and of the work item */
	struct list_head node;		/* under threads_lock, until it is destroyed */
	struct pid *process;
	struct mm_struct *mm;
#if WD_HAS_VHOST_TASKS
	struct vhost_task *vhost;
#else
	struct cpumask owner_cpus;	/* as last copied */
#endif
	struct task_struct *task;	/* from its first run on */
	unsigned long step_began;	/* in jiffies */
	atomic_t woken;
	atomic_t reaping;
	bool dead;
	struct work_struct reap;
	struct completion reaped;

	struct mutex lock;		/* is held while run runs */
	bool (*run)(void *data);	/* NULL once the thread is destroyed */
	void *data;
};

/* thread.c */
bool wd_thread_step(struct wd_thread *thread);
void wd_thread_die(struct wd_thread *thread);
void wd_thread_reap_soon(struct wd_thread *thread);

/* thread_vhost.c or thread_kernel.c */
int wd_thread_start(struct wd_thread *thread, const char *name);
void wd_thread_stop(struct wd_thread *thread);
bool wd_thread_has_lost_process(struct wd_thread *thread);
bool wd_thread_is_wanted_back(void);

#endif /* _WD_THREAD_H */
