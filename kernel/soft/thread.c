// SPDX-License-Identifier: GPL-2.0-only
/* Creates the threads that run an address space's queues, and runs their turns. */
#include <linux/cgroup.h>
#include <linux/sched/stat.h>
#include <linux/slab.h>

#include "soft.h"

bool wde_backend_may_poll(void)
{
	return single_task_running();
}

static bool wd_soft_thread_has_cpuset(void)
{
#ifdef CONFIG_CPUSETS
	guard(rcu)();
	return task_css(current, cpuset_cgrp_id)->parent;
#else
	return false;
#endif
}

/*
 * If the owner has none of the device's CPUs, its cpuset wins over the device, and the device over
 * its affinity. A change of the cpuset undoes this, so it is repeated.
 */
static void wd_soft_thread_keep_to_cpus(const struct soft_device *soft)
{
	cpumask_var_t cpus;

	if (cpumask_subset(current->cpus_ptr, &soft->cpus) || !alloc_cpumask_var(&cpus, GFP_KERNEL))
		return;
	if (cpumask_and(cpus, current->cpus_ptr, &soft->cpus))
		set_cpus_allowed_ptr(current, cpus);
	else if (!wd_soft_thread_has_cpuset())
		set_cpus_allowed_ptr(current, &soft->cpus);
	free_cpumask_var(cpus);
}

/* Returns the queue that it served, unless that has stopped or its job has been cancelled. */
struct soft_queue *wd_soft_thread_drop_queue(struct soft_thread *thread)
{
	struct soft_queue *queue = thread->queue;

	lockdep_assert_held(&thread->space->soft->engine.lock);
	if (queue)
		queue->thread = NULL;
	thread->queue = NULL;
	return queue;
}

/* Drops the engine's lock meanwhile, but not the CPU. */
static void wd_soft_thread_turn(struct soft_thread *thread, struct wde_worker *worker)
{
	struct soft_device *soft = thread->space->soft;
	enum wde_schedule next;

	worker->cpu = smp_processor_id() + 1;
	preempt_disable();
	raw_spin_unlock(&soft->engine.lock);
	next = wde_worker_serve(worker);
	raw_spin_lock(&soft->engine.lock);
	preempt_enable();

	thread->space->worked_ns += worker->spent;
	thread->used_ns += worker->spent;
	wde_worker_put(worker, next);
	soft->nr_busy--;
	if (!thread->has_missed)
		wd_soft_thread_drop_queue(thread);
}

/* Returns false when the thread is idle. */
static bool wd_soft_thread_turns(struct soft_thread *thread)
{
	struct wde_worker *worker;
	bool for_long;

	guard(raw_spinlock)(&thread->space->soft->engine.lock);
	/* A thread that is being destroyed must not become idle, because nobody could wake it. */
	if (!thread->core)
		return false;
	while ((worker = wd_soft_dispatch_for(thread))) {
		wd_soft_thread_turn(thread, worker);
		for_long = thread->has_missed || !thread->core || wd_thread_must_return();
		if (for_long || need_resched()) {
			wd_soft_dispatch_without(thread, !for_long);
			return true;
		}
	}
	return list_empty(&thread->idle);
}

/* Another process that shares the address space may have queues, and threads for them. */
static bool wd_soft_thread_has_died(struct soft_thread *thread)
{
	guard(raw_spinlock)(&thread->space->soft->engine.lock);
	if (!thread->core || !wd_thread_is_dead(thread->core))
		return false;
	list_del_init(&thread->idle);
	wd_soft_invite(thread->space);
	return true;
}

static bool wd_soft_thread_run(void *data)
{
	struct soft_thread *thread = data;
	bool more;

	if (wd_soft_thread_has_died(thread))
		return false;
	wd_soft_thread_keep_to_cpus(thread->space->soft);
	more = wd_soft_thread_turns(thread);
	if (thread->has_missed)
		wd_soft_miss_serve(thread);
	return more;
}

static int wd_soft_thread_create(struct soft_space *space)
{
	struct soft_thread *thread = kzalloc_obj(*thread, GFP_KERNEL_ACCOUNT);
	struct wd_thread *core;

	if (!thread)
		return -ENOMEM;
	thread->space = space;
	INIT_LIST_HEAD(&thread->idle);
	core = wd_thread_create(wd_soft_thread_run, thread, KBUILD_MODNAME);
	if (IS_ERR(core)) {
		kfree(thread);
		return PTR_ERR(core);
	}
	scoped_guard(raw_spinlock, &space->soft->engine.lock)
		thread->core = core;
	list_add(&thread->node, &space->threads);
	wd_thread_wake(core);
	return 0;
}

static void wd_soft_thread_destroy(struct soft_thread *thread)
{
	struct wd_thread *core = thread->core;

	scoped_guard(raw_spinlock, &thread->space->soft->engine.lock) {
		list_del_init(&thread->idle);
		thread->core = NULL;
	}
	wd_thread_destroy(core);
	/* It may have left an offer. */
	scoped_guard(raw_spinlock, &thread->space->soft->engine.lock)
		wd_soft_invite(thread->space);
	list_del(&thread->node);
	kfree(thread);
}

/* A process gets a thread for each queue, up to one for each worker and one to wait for a page. */
int wd_soft_threads_prepare(void *drvdata, struct wd_binding *binding)
{
	struct soft_space *space = binding->priv;
	struct soft_thread *thread, *next;
	unsigned int count = 0;
	int err;

	list_for_each_entry_safe(thread, next, &space->threads, node) {
		if (wd_thread_is_dead(thread->core))
			wd_soft_thread_destroy(thread);
		else
			count += wd_thread_is_mine(thread->core);
	}
	if (count > atomic_read(&space->nr_started) || count > space->soft->engine.width)
		return 0;
	err = wd_soft_thread_create(space);
	/* One thread can serve all the queues. */
	return count && err == -EAGAIN ? 0 : err;
}

/* A thread may wait for a page after its queue has closed. */
bool wd_soft_threads_are_busy(struct wd_binding *binding)
{
	struct soft_space *space = binding->priv;
	struct soft_thread *thread;

	list_for_each_entry(thread, &space->threads, node)
		if (wd_thread_is_busy(thread->core))
			return true;
	return false;
}

void wd_soft_threads_destroy(struct soft_space *space)
{
	struct soft_thread *thread, *next;

	list_for_each_entry_safe(thread, next, &space->threads, node)
		wd_soft_thread_destroy(thread);
}
