// SPDX-License-Identifier: GPL-2.0-only
/*
 * Runs a driver's work on a thread of the process that the work is for.
 *
 * The thread is a vhost task: a member of the process that never enters user space. So Linux
 * charges, limits, stops and freezes it with the process. A stopped thread cannot exit, and its
 * driver must not wait for that. This is why the threads belong to the core.
 *
 * Where Linux has no vhost tasks, a kernel thread joins the process's cgroups while it is busy.
 */
#include <linux/cgroup.h>
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/task_work.h>

#include "core.h"

#if WD_HAS_VHOST_TASKS
#include <linux/sched/vhost_task.h>
#endif

struct wd_thread {
	struct kref ref;		/* of the driver, and of the work item */
	struct pid *process;
	struct mm_struct *mm;
	struct vhost_task *vhost;
	struct task_struct *task;	/* from its first run on */
	atomic_t woken;
	atomic_t reaping;
	bool dead;
	struct work_struct reap;
	struct completion reaped;

	struct mutex lock;		/* is held while run runs */
	bool (*run)(void *data);	/* NULL once the thread is destroyed */
	void *data;
};

static void wd_thread_free(struct kref *ref)
{
	struct wd_thread *thread = container_of(ref, struct wd_thread, ref);

	if (thread->task)
		put_task_struct(thread->task);
	mmdrop(thread->mm);
	put_pid(thread->process);
	kfree(thread);
}

static void wd_thread_follow_nice(struct wd_thread *thread)
{
	struct task_struct *leader;

	guard(rcu)();
	leader = pid_task(thread->process, PIDTYPE_TGID);
	if (leader && task_nice(leader) != task_nice(current))
		set_user_nice(current, task_nice(leader));
}

/* Returns false, with the task ready to sleep, if there is no more work. */
static bool wd_thread_step(struct wd_thread *thread)
{
	struct mem_cgroup *memcg;
	bool more;

	__set_current_state(TASK_RUNNING);
	if (!thread->task)
		/* Pairs with wd_thread_wake(). */
		smp_store_release(&thread->task, get_task_struct(current));
	wd_thread_follow_nice(thread);
	atomic_xchg(&thread->woken, 0);
	memcg = wd_memcg_enter(thread->mm);
	scoped_guard(mutex, &thread->lock)
		more = !thread->run || thread->run(thread->data);
	wd_memcg_leave(memcg);
	cond_resched();
	if (more)
		return true;
	set_current_state(TASK_INTERRUPTIBLE);
	if (!atomic_read(&thread->woken))
		return false;
	__set_current_state(TASK_RUNNING);
	return true;
}

static void wd_thread_reap_soon(struct wd_thread *thread)
{
	if (!atomic_xchg(&thread->reaping, 1))
		queue_work(wd_workqueue, &thread->reap);
}

#if WD_HAS_VHOST_TASKS
/* If the program's last thread has called exit(2), the process's status must not be ours. */
static void wd_thread_keep_exit_status(struct wd_thread *thread)
{
	struct signal_struct *signal = current->signal;

	guard(rcu)();
	guard(spinlock_irq)(&current->sighand->siglock);
	if (signal->flags & SIGNAL_GROUP_EXIT || wd_owner_live_thread(thread->process))
		return;
	signal->group_exit_code = current->group_leader->exit_code;
	signal->flags = SIGNAL_GROUP_EXIT;
}

static bool wd_thread_main(void *data)
{
	struct wd_thread *thread = data;

	if (!READ_ONCE(thread->run)) {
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

static void wd_thread_killed(void *data)
{
	struct wd_thread *thread = data;

	WRITE_ONCE(thread->dead, true);
	wd_thread_reap_soon(thread);
}

static int wd_thread_start(struct wd_thread *thread, const char *name)
{
	thread->vhost = vhost_task_create(wd_thread_main, wd_thread_killed, thread, name);
	if (IS_ERR_OR_NULL(thread->vhost))
		return thread->vhost ? PTR_ERR(thread->vhost) : -ENOMEM;
	vhost_task_start(thread->vhost);
	return 0;
}

static void wd_thread_stop(struct wd_thread *thread)
{
	vhost_task_stop(thread->vhost);
}
#else
/* Moving between cgroups is slow, so a thread that does little stays out. */
#define JOIN_AFTER_NS	(20 * NSEC_PER_MSEC)

/* A cgroup that has a kernel thread can be neither frozen nor removed. */
#define LEAVE_AFTER	(HZ / 2)

/* Joins the cgroups of the process, or with @leave those of kthreadd. */
static void wd_thread_move(struct wd_thread *thread, bool leave)
{
#ifdef CONFIG_CGROUPS
	struct task_struct *model;

	scoped_guard(rcu) {
		model = leave ? rcu_dereference(current->real_parent) :
				wd_owner_live_thread(thread->process);
		if (model && task_css_set(model) == task_css_set(current))
			model = NULL;
		if (model)
			get_task_struct(model);
	}
	if (!model)
		return;
	cgroup_attach_task_all(model, current);
	put_task_struct(model);
#endif
}

static int wd_thread_main(void *data)
{
	struct wd_thread *thread = data;
	u64 rested_at = 0;

	while (READ_ONCE(thread->run)) {
		if (current->se.sum_exec_runtime - rested_at > JOIN_AFTER_NS)
			wd_thread_move(thread, false);
		if (wd_thread_step(thread) || schedule_timeout(LEAVE_AFTER))
			continue;
		wd_thread_move(thread, true);
		rested_at = current->se.sum_exec_runtime;
		set_current_state(TASK_IDLE);
		if (!atomic_read(&thread->woken))
			schedule();
		__set_current_state(TASK_RUNNING);
	}
	wd_thread_reap_soon(thread);
	return 0;
}

static int wd_thread_start(struct wd_thread *thread, const char *name)
{
	struct task_struct *task = kthread_create(wd_thread_main, thread, "%s", name);

	if (IS_ERR(task))
		return PTR_ERR(task);
	thread->task = get_task_struct(task);
	wake_up_process(task);
	return 0;
}

static void wd_thread_stop(struct wd_thread *thread)
{
	kthread_stop(thread->task);
}
#endif

/* Unloading the core waits for its work queue, and so for the end of this. */
static void wd_thread_reap_work(struct work_struct *work)
{
	struct wd_thread *thread = container_of(work, struct wd_thread, reap);

	wd_thread_stop(thread);
	module_put(THIS_MODULE);
	complete(&thread->reaped);
	kref_put(&thread->ref, wd_thread_free);
}

/**
 * wd_thread_create() - add a thread to the calling process
 * @run: is called at once, after each wd_thread_wake(), and again whenever it returns true
 * @data: its argument
 * @name: for ps and top
 *
 * Call this from wd_ops.bind or wd_ops.prepare. The thread's time counts as the process's.
 *
 * Return: the thread, or an ERR_PTR(). The error is EAGAIN if the process may have no more threads.
 */
struct wd_thread *wd_thread_create(bool (*run)(void *data), void *data, const char *name)
{
	struct wd_thread *thread = kzalloc_obj(*thread, GFP_KERNEL_ACCOUNT);
	int err;

	if (!thread)
		return ERR_PTR(-ENOMEM);
	kref_init(&thread->ref);
	kref_get(&thread->ref);
	thread->process = get_pid(task_tgid(current));
	thread->mm = current->mm;
	mmgrab(thread->mm);
	thread->run = run;
	thread->data = data;
	mutex_init(&thread->lock);
	INIT_WORK(&thread->reap, wd_thread_reap_work);
	init_completion(&thread->reaped);
	__module_get(THIS_MODULE);
	err = wd_thread_start(thread, name);
	if (!err)
		return thread;
	module_put(THIS_MODULE);
	wd_thread_free(&thread->ref);
	return ERR_PTR(err);
}
EXPORT_SYMBOL_GPL(wd_thread_create);

/**
 * wd_thread_destroy() - end a thread
 * @thread: alive or dead
 *
 * On return, its function is not running and will not be called again.
 */
void wd_thread_destroy(struct wd_thread *thread)
{
	scoped_guard(mutex, &thread->lock)
		WRITE_ONCE(thread->run, NULL);
	wd_thread_wake(thread);
	if (!wd_owner_is_stopped(thread->process))
		wait_for_completion_timeout(&thread->reaped, WD_THREAD_EXIT_TIME);
	kref_put(&thread->ref, wd_thread_free);
}
EXPORT_SYMBOL_GPL(wd_thread_destroy);

/**
 * wd_thread_wake() - have a thread call its function
 * @thread: the thread
 *
 * Context: any.
 * Return: false if the thread is dead.
 */
bool wd_thread_wake(struct wd_thread *thread)
{
	struct task_struct *task;

	atomic_xchg(&thread->woken, 1);
	/* Pairs with wd_thread_step(). A thread that has not run yet needs no wake-up. */
	task = smp_load_acquire(&thread->task);
	if (task)
		wake_up_process(task);
	return !wd_thread_is_dead(thread);
}
EXPORT_SYMBOL_GPL(wd_thread_wake);

/**
 * wd_thread_is_busy() - whether wd_thread_destroy() would have to wait
 * @thread: the thread
 *
 * Return: true while its function runs.
 */
bool wd_thread_is_busy(struct wd_thread *thread)
{
	return mutex_is_locked(&thread->lock);
}
EXPORT_SYMBOL_GPL(wd_thread_is_busy);

/**
 * wd_thread_is_dead() - whether a thread has been killed
 * @thread: the thread
 *
 * Return: true once its process has exited or has called exec.
 */
bool wd_thread_is_dead(struct wd_thread *thread)
{
	return READ_ONCE(thread->dead);
}
EXPORT_SYMBOL_GPL(wd_thread_is_dead);

/**
 * wd_thread_is_mine() - whether the calling process created a thread
 * @thread: the thread
 *
 * Return: false for the thread of another process, which can share the address space.
 */
bool wd_thread_is_mine(struct wd_thread *thread)
{
	return thread->process == task_tgid(current);
}
EXPORT_SYMBOL_GPL(wd_thread_is_mine);

/**
 * wd_thread_must_return() - whether Linux wants to throttle, stop or kill this thread
 *
 * The function should also return for need_resched().
 *
 * Return: true if the thread's function should return now.
 */
bool wd_thread_must_return(void)
{
	return signal_pending(current) || (WD_HAS_VHOST_TASKS && task_work_pending(current));
}
EXPORT_SYMBOL_GPL(wd_thread_must_return);
