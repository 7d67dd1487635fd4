// SPDX-License-Identifier: GPL-2.0-only
/*
 * Brings pages in for a device, at the cost of their owner's memory cgroup.
 *
 * A fault may never finish, or be throttled by memory.high. So each binding has a pool of threads
 * of its own, and nothing else ever waits for them. Unlike work items, they can be interrupted.
 */
#include <linux/kthread.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/userfaultfd_k.h>
#include <linux/wait_bit.h>

#include "core.h"

#define POOL_THREADS	16
#define IDLE_TIME	(5 * HZ)	/* before a thread exits */
#define SPAWN_RETRY	msecs_to_jiffies(10)
#define FAILURE_MEMORY	(2 * HZ)

/*
 * A pool's first thread is free. Its other threads count against its user, and so do threads that
 * are stuck after their pool has closed. These limits stop new threads, and new pools.
 */
#define USER_THREADS	256
#define USER_STUCK	1024

/* All but the first three fields are under wd_device.faults_lock. */
struct wd_fault_pool {
	struct wd_device *wd;
	struct mm_struct *mm;
	kuid_t user;
	struct wd_binding_entry *entry;	/* NULL once it is closed */
	struct list_head faults;	/* that no thread has taken */
	struct list_head threads;	/* the last of them to exit frees a closed pool */
	unsigned int nr_threads;
	struct delayed_work spawn;

	/* A slow page that failed when nobody waited for it. The device is going to ask again. */
	unsigned long failed_address;
	unsigned long failed_until;
};

struct wd_fault_thread {
	struct wd_fault_pool *pool;
	struct list_head node;
	struct task_struct *task;
	bool counted;			/* against the user */
	bool busy;
	struct wd_fault *fault;		/* NULL if that has been removed */
	unsigned long address;		/* the page that it has got to */
	unsigned long began;		/* in jiffies */
};

static DEFINE_MUTEX(users_lock);
static DEFINE_XARRAY(user_threads);	/* how many count against each uid */

static unsigned long wd_user_threads(kuid_t user)
{
	return xa_to_value(xa_load(&user_threads, __kuid_val(user)));
}

/* Without memory, the thread is left uncounted. */
static void wd_fault_thread_count(struct wd_fault_thread *thread, bool counted)
{
	kuid_t user = thread->pool->user;
	unsigned long count;

	if (thread->counted == counted)
		return;
	guard(mutex)(&users_lock);
	count = wd_user_threads(user) + (counted ? 1 : -1);
	if (!xa_is_err(xa_store(&user_threads, __kuid_val(user), count ? xa_mk_value(count) : NULL,
				GFP_NOWAIT | __GFP_NOWARN)))
		thread->counted = counted;
}

/*
 * userfaultfd fails a fault that may not drop mmap_lock. Its handler may itself need the device, so
 * do not wait for it. The owner then touches the page.
 */
static int wd_fault_in_page(struct mm_struct *mm, unsigned long address, bool write)
{
	unsigned int flags = FAULT_FLAG_REMOTE | FAULT_FLAG_USER | (write ? FAULT_FLAG_WRITE : 0);
	struct vm_area_struct *vma = vma_lookup(mm, address);
	bool unlocked;

	if (!vma || !(vma->vm_flags & (write ? VM_WRITE : VM_READ)))
		return -EACCES;
	return fixup_user_fault(mm, address, flags, userfaultfd_armed(vma) ? NULL : &unlocked);
}

/* This keeps within one VMA, because get_user_pages() warns of an address just below a stack. */
static int wd_fault_in_for_cpu(struct mm_struct *mm, const struct wd_fault *fault, int *locked)
{
	struct vm_area_struct *vma = vma_lookup(mm, fault->address);
	unsigned long pages;

	if (!vma)
		return -EACCES;
	pages = min_t(unsigned long, fault->pages, (vma->vm_end - fault->address) >> PAGE_SHIFT);
	if (get_user_pages_remote(mm, fault->address, pages, fault->write ? FOLL_WRITE : 0, NULL,
				  userfaultfd_armed(vma) ? NULL : locked) < 1)
		return -EFAULT;
	return 0;
}

static int wd_fault_in(struct wd_fault_thread *thread, const struct wd_fault *fault)
{
	struct mm_struct *mm = thread->pool->mm;
	int err = mmap_read_lock_killable(mm), locked = 1;

	if (err)
		return err;
	if (fault->for_cpu)
		err = wd_fault_in_for_cpu(mm, fault, &locked);
	for (unsigned int i = 0; !fault->for_cpu && !err && i < fault->pages; i++) {
		WRITE_ONCE(thread->address, fault->address + i * PAGE_SIZE);
		err = wd_fault_in_page(mm, thread->address, fault->write);
	}
	if (locked)
		mmap_read_unlock(mm);
	return err;
}

static int wd_fault_serve(struct wd_fault_thread *thread, const struct wd_fault *fault)
{
	struct mm_struct *mm = thread->pool->mm;
	struct mem_cgroup *memcg;
	int err;

	lockdep_assert_not_held(&thread->pool->wd->faults_lock);
	if (!mmget_not_zero(mm))
		return -ESRCH;
	memcg = wd_memcg_enter(mm);
	err = wd_fault_in(thread, fault);
	wd_memcg_leave(memcg);
	mmput_async(mm);
	return err;
}

static struct wd_fault_thread *wd_fault_pool_find(struct wd_fault_pool *pool, unsigned long address)
{
	struct wd_fault_thread *thread;

	lockdep_assert_held(&pool->wd->faults_lock);
	list_for_each_entry(thread, &pool->threads, node)
		if (thread->busy && READ_ONCE(thread->address) == address)
			return thread;
	return NULL;
}

/* Whether a thread has been waiting for that page for long. */
bool wd_fault_pool_is_slow(struct wd_fault_pool *pool, unsigned long address)
{
	const struct wd_fault_thread *thread = wd_fault_pool_find(pool, address);

	return thread && time_after_eq(jiffies, thread->began + WD_SLOW_FAULT);
}

bool wd_fault_pool_is_busy(struct wd_fault_pool *pool)
{
	struct wd_fault_thread *thread;

	lockdep_assert_held(&pool->wd->faults_lock);
	list_for_each_entry(thread, &pool->threads, node)
		if (thread->busy)
			return true;
	return false;
}

/* A fault on a page that a thread already waits for does not get a second thread. */
static struct wd_fault *wd_fault_pool_next(struct wd_fault_pool *pool)
{
	struct wd_fault *fault;

	list_for_each_entry(fault, &pool->faults, node)
		if (!wd_fault_pool_find(pool, fault->address))
			return fault;
	return NULL;
}

/* Returns true if the pool needs another thread. */
static bool wd_fault_pool_wake(struct wd_fault_pool *pool)
{
	struct wd_fault_thread *thread;

	if (!wd_fault_pool_next(pool))
		return false;
	list_for_each_entry(thread, &pool->threads, node) {
		if (!thread->busy) {
			wake_up_process(thread->task);
			return false;
		}
	}
	return !pool->nr_threads ||
	       (pool->nr_threads < POOL_THREADS && wd_user_threads(pool->user) < USER_THREADS);
}

static void wd_fault_pool_kick(struct wd_fault_pool *pool)
{
	if (wd_fault_pool_wake(pool))
		queue_delayed_work(wd_workqueue, &pool->spawn, 0);
}

static void wd_fault_end(struct wd_fault *fault, bool found)
{
	fault->thread = NULL;
	fault->submitted = false;
	fault->done(fault, found);
}

/* Drops the lock while it waits for the pages. */
static void wd_fault_thread_run(struct wd_fault_thread *thread, struct wd_fault *fault)
{
	struct wd_fault_pool *pool = thread->pool;
	struct wd_fault copy = *fault;
	int err;

	list_del(&fault->node);
	if (fault->address == pool->failed_address && pool->failed_until &&
	    time_before(jiffies, pool->failed_until)) {
		pool->failed_until = 0;
		wd_fault_end(fault, false);
		return;
	}
	fault->thread = thread;
	thread->fault = fault;
	thread->address = fault->address;
	thread->began = jiffies;
	thread->busy = true;
	wd_fault_pool_kick(pool);
	/* A pending signal was meant for the previous fault. */
	flush_signals(current);

	mutex_unlock(&pool->wd->faults_lock);
	err = wd_fault_serve(thread, &copy);
	mutex_lock(&pool->wd->faults_lock);

	if (!thread->fault && !copy.for_cpu && err == -EFAULT &&
	    wd_fault_pool_is_slow(pool, thread->address)) {
		pool->failed_address = thread->address;
		pool->failed_until = jiffies + FAILURE_MEMORY;
	}
	thread->busy = false;
	if (thread->fault)
		wd_fault_end(thread->fault, !err);
	if (pool->entry)
		wd_requests_unblock(pool->entry);
}

/* Drops the lock while it sleeps. Returns NULL when the thread should exit. */
static struct wd_fault *wd_fault_thread_wait(struct wd_fault_pool *pool)
{
	long left = IDLE_TIME;
	struct wd_fault *fault;

	while (!(fault = wd_fault_pool_next(pool)) && left && pool->entry) {
		__set_current_state(TASK_IDLE);
		mutex_unlock(&pool->wd->faults_lock);
		left = schedule_timeout(left);
		mutex_lock(&pool->wd->faults_lock);
	}
	return fault;
}

static void wd_fault_pool_free(struct wd_fault_pool *pool)
{
	mmdrop(pool->mm);
	put_device(&pool->wd->dev);
	kfree(pool);
}

static int wd_fault_thread_main(void *data)
{
	struct wd_fault_thread *thread = data;
	struct wd_fault_pool *pool = thread->pool;
	struct wd_fault *fault;
	bool last;

	allow_kernel_signal(SIGKILL);
	mutex_lock(&pool->wd->faults_lock);
	while ((fault = wd_fault_thread_wait(pool)))
		wd_fault_thread_run(thread, fault);
	list_del(&thread->node);
	wd_fault_thread_count(thread, false);
	last = !--pool->nr_threads && !pool->entry;
	if (atomic_dec_and_test(&pool->wd->nr_fault_threads))
		wake_up_var(&pool->wd->nr_fault_threads);
	mutex_unlock(&pool->wd->faults_lock);

	kfree(thread);
	if (last)
		wd_fault_pool_free(pool);
	module_put_and_kthread_exit(0);
}

static int wd_fault_thread_create(struct wd_fault_pool *pool)
{
	struct wd_fault_thread *thread = kzalloc_obj(*thread);

	if (!thread)
		return -ENOMEM;
	thread->pool = pool;
	thread->task = kthread_create(wd_fault_thread_main, thread, "wd_fault");
	if (IS_ERR(thread->task)) {
		kfree(thread);
		return -ENOMEM;
	}
	__module_get(THIS_MODULE);
	guard(mutex)(&pool->wd->faults_lock);
	atomic_inc(&pool->wd->nr_fault_threads);
	list_add_tail(&thread->node, &pool->threads);
	wd_fault_thread_count(thread, pool->nr_threads++);
	wake_up_process(thread->task);
	return 0;
}

static void wd_fault_pool_spawn_work(struct work_struct *work)
{
	struct wd_fault_pool *pool = container_of(work, struct wd_fault_pool, spawn.work);
	bool needed;

	scoped_guard(mutex, &pool->wd->faults_lock)
		needed = wd_fault_pool_wake(pool);
	if (needed && wd_fault_thread_create(pool))
		queue_delayed_work(wd_workqueue, &pool->spawn, SPAWN_RETRY);
}

struct wd_fault_pool *wd_fault_pool_create(struct wd_binding_entry *entry)
{
	struct wd_fault_pool *pool;

	if (wd_user_threads(entry->user) >= USER_STUCK)
		return ERR_PTR(-EDQUOT);
	pool = kzalloc_obj(*pool, GFP_KERNEL_ACCOUNT);
	if (!pool)
		return ERR_PTR(-ENOMEM);
	pool->wd = to_wd_device(get_device(&entry->wd->dev));
	pool->mm = entry->binding.mm;
	mmgrab(pool->mm);
	pool->user = entry->user;
	pool->entry = entry;
	INIT_LIST_HEAD(&pool->faults);
	INIT_LIST_HEAD(&pool->threads);
	INIT_DELAYED_WORK(&pool->spawn, wd_fault_pool_spawn_work);
	return pool;
}

/* No fault is left. This does not wait: no signal ends the wait for a FUSE server's answer. */
void wd_fault_pool_close(struct wd_fault_pool *pool)
{
	struct wd_fault_thread *thread;
	bool last;

	cancel_delayed_work_sync(&pool->spawn);
	scoped_guard(mutex, &pool->wd->faults_lock) {
		WARN_ON_ONCE(!list_empty(&pool->faults));
		pool->entry = NULL;
		list_for_each_entry(thread, &pool->threads, node) {
			wd_fault_thread_count(thread, true);
			if (thread->busy)
				send_sig(SIGKILL, thread->task, 1);
			else
				wake_up_process(thread->task);
		}
		last = !pool->nr_threads;
	}
	if (last)
		wd_fault_pool_free(pool);
}

void wd_fault_pool_add(struct wd_fault_pool *pool, struct wd_fault *fault)
{
	lockdep_assert_held(&pool->wd->faults_lock);
	WARN_ON_ONCE(fault->submitted || !pool->entry);
	fault->submitted = true;
	list_add_tail(&fault->node, &pool->faults);
	wd_fault_pool_kick(pool);
}

/* The fault gets no outcome. A thread that has taken it goes on bringing the pages in. */
void wd_fault_pool_remove(struct wd_fault_pool *pool, struct wd_fault *fault)
{
	lockdep_assert_held(&pool->wd->faults_lock);
	if (fault->thread)
		fault->thread->fault = NULL;
	else if (fault->submitted)
		list_del(&fault->node);
	fault->thread = NULL;
	fault->submitted = false;
}

/**
 * wd_fault_submit() - have pages brought in, however long that takes
 * @binding: one that wd_ops.bind has bound
 * @fault: must last until it is done or cancelled, and that must come before wd_ops.unbind
 *
 * A page that userfaultfd supplies is not waited for, and is not found.
 */
void wd_fault_submit(struct wd_binding *binding, struct wd_fault *fault)
{
	struct wd_binding_entry *entry = to_binding_entry(binding);

	guard(mutex)(&entry->wd->faults_lock);
	wd_fault_pool_add(entry->faults, fault);
}
EXPORT_SYMBOL_GPL(wd_fault_submit);

/**
 * wd_fault_cancel() - stop waiting for pages
 * @binding: as for wd_fault_submit()
 * @fault: need not have been submitted
 *
 * On return, wd_fault.done is not running, and will not be called. This waits for no page.
 */
void wd_fault_cancel(struct wd_binding *binding, struct wd_fault *fault)
{
	struct wd_binding_entry *entry = to_binding_entry(binding);

	guard(mutex)(&entry->wd->faults_lock);
	if (fault->thread)
		send_sig(SIGKILL, fault->thread->task, 1);
	wd_fault_pool_remove(entry->faults, fault);
}
EXPORT_SYMBOL_GPL(wd_fault_cancel);
