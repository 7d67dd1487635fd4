// SPDX-License-Identifier: GPL-2.0-only
/*
 * Runs a driver's work on a thread of the process that the work is for.
 *
 * A stopped thread cannot exit, and its driver must not wait for that. This is why the threads
 * belong to the core, and are reaped on a work queue that nothing else needs.
 */
#include <linux/module.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>

#include "thread.h"

static struct workqueue_struct *reapers;
static DEFINE_MUTEX(threads_lock);
static LIST_HEAD(threads);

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
bool wd_thread_step(struct wd_thread *thread)
{
	struct mem_cgroup *memcg;
	bool more;

	__set_current_state(TASK_RUNNING);
	if (!thread->task)
		/* Pairs with wd_thread_wake(). */
		smp_store_release(&thread->task, get_task_struct(current));
	wd_thread_follow_nice(thread);
	thread->step_began = jiffies;
	atomic_xchg(&thread->woken, 0);
	memcg = wd_memcg_enter(thread->mm);
	scoped_guard(mutex, &thread->lock)
		more = !thread->run || thread->run(thread->data);
	wd_memcg_leave(memcg);
	cond_resched();
	/* This step may have taken the wake-up that told of its death. */
	if (more || READ_ONCE(thread->dead))
		return true;
	set_current_state(TASK_INTERRUPTIBLE);
	if (!atomic_read(&thread->woken))
		return false;
	__set_current_state(TASK_RUNNING);
	return true;
}

/* The driver's function runs once more, so that it can pass its work on. */
void wd_thread_die(struct wd_thread *thread)
{
	WRITE_ONCE(thread->dead, true);
	guard(mutex)(&thread->lock);
	if (thread->run)
		thread->run(thread->data);
}

void wd_thread_reap_soon(struct wd_thread *thread)
{
	if (!atomic_xchg(&thread->reaping, 1))
		queue_work(reapers, &thread->reap);
}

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
 * Call this from wd_ops.bind or wd_ops.prepare. The thread's time counts as the process's. When
 * the process exits or calls exec, @run is called a last time, with wd_thread_is_dead() true.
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
	if (err) {
		module_put(THIS_MODULE);
		wd_thread_free(&thread->ref);
		return ERR_PTR(err);
	}
	guard(mutex)(&threads_lock);
	list_add(&thread->node, &threads);
	return thread;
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
	scoped_guard(mutex, &threads_lock)
		list_del(&thread->node);
	scoped_guard(mutex, &thread->lock)
		WRITE_ONCE(thread->run, NULL);
	wd_thread_wake(thread);
	if (!wd_owner_is_stopped(thread->process))
		wait_for_completion_timeout(&thread->reaped, WD_THREAD_EXIT_TIME);
	kref_put(&thread->ref, wd_thread_free);
}
EXPORT_SYMBOL_GPL(wd_thread_destroy);

static bool wd_thread_wake_with(struct wd_thread *thread, int flags)
{
	struct wait_queue_entry entry = {};

	atomic_xchg(&thread->woken, 1);
	/* Pairs with wd_thread_step(). A thread that has not run yet needs no wake-up. */
	entry.private = smp_load_acquire(&thread->task);
	/* A real wait queue would take a lock that the caller's context may not allow. */
	if (entry.private)
		default_wake_function(&entry, TASK_NORMAL, flags, NULL);
	return !READ_ONCE(thread->dead);
}

/**
 * wd_thread_wake() - have a thread call its function
 * @thread: the thread
 *
 * Context: any.
 * Return: false if the thread is dead.
 */
bool wd_thread_wake(struct wd_thread *thread)
{
	return wd_thread_wake_with(thread, 0);
}
EXPORT_SYMBOL_GPL(wd_thread_wake);

/**
 * wd_thread_hand_over() - wake a thread, and tell Linux that the caller is about to sleep
 * @thread: the thread
 *
 * If no CPU is idle, the thread then gets the caller's, and does not wait behind another task.
 *
 * Return: false if the thread is dead.
 */
bool wd_thread_hand_over(struct wd_thread *thread)
{
	return wd_thread_wake_with(thread, WD_WF_SYNC);
}
EXPORT_SYMBOL_GPL(wd_thread_hand_over);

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
	return READ_ONCE(thread->dead) || wd_thread_has_lost_process(thread);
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
	return wd_thread_is_wanted_back();
}
EXPORT_SYMBOL_GPL(wd_thread_must_return);

/*
 * Linux kills no helper thread when the program's last thread calls exit(2). Nor does the driver,
 * while another process uses the same address space. The parent would then wait for ever.
 */
void wd_threads_end_orphans(void)
{
	struct wd_thread *thread;

	guard(mutex)(&threads_lock);
	list_for_each_entry(thread, &threads, node) {
		if (!READ_ONCE(thread->dead) && wd_owner_has_exited(thread->process)) {
			WRITE_ONCE(thread->dead, true);
			wd_thread_wake(thread);
		}
	}
}

int __init wd_threads_init(void)
{
	reapers = alloc_workqueue(KBUILD_MODNAME "_reap", WQ_UNBOUND, 0);
	return reapers ? 0 : -ENOMEM;
}

void wd_threads_exit(void)
{
	destroy_workqueue(reapers);
}
