/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Declares the parts of wd_soft, which runs WDA on spare CPUs.
 *
 * Each address space has threads of its own, which borrow the device's workers for one turn at a
 * time. The core keeps a soft_space until its last soft_queue has closed, and a soft_device is
 * freed after both.
 *
 * Lock order: soft_space.miss_lock -> the core's locks for faults -> the engine's lock.
 */
#ifndef _WD_SOFT_H
#define _WD_SOFT_H

#include <linux/cpumask.h>
#include <linux/hrtimer.h>
#include <linux/irq_work.h>
#include <linux/mmu_notifier.h>
#include <linux/mutex.h>
#include <linux/workqueue.h>

#include "engine/backend.h"
#include "wda_driver.h"

#define SOFT_DEFAULT_QUEUES	1024
#define SOFT_MAX_QUEUES		65536

struct soft_config {
	unsigned int queues;
	unsigned int workers;
	struct cpumask cpus;
};

struct soft_device {
	struct wde_engine engine;
	struct platform_device *pdev;
	struct wd_device *wd;
	struct cpumask cpus;
	struct hrtimer timer;		/* queues the next, at due_ns */
	struct work_struct overdue;

	/* Under the engine's lock */
	unsigned int nr_busy;		/* turns that run, and offers that reserve one */
	struct list_head reservations;	/* those offers, the oldest first */
	u64 due_ns;			/* of the oldest; 0 unless another queue waits */

	/* Twice the engine's width, for threads that come late to an offer */
	struct wde_worker workers[];
};

struct soft_space {
	struct soft_device *soft;
	struct wd_binding *binding;
	struct mm_struct *mm;
	struct mmu_notifier notifier;
	struct list_head threads;	/* only the binding's callbacks use this */
	atomic_t nr_started;
	struct mutex miss_lock;		/* orders a fault's submission with its queue's stop */

	/* Under the engine's lock */
	struct list_head offers;	/* queues that the arbiter has picked */
	struct list_head idle_threads;
	u64 worked_ns;			/* since its last reservation ended */

	struct wde_space engine;
};

struct soft_thread {
	struct soft_space *space;
	struct wd_thread *core;
	struct list_head node;
	struct wde_worker *worker;	/* the last that it used */
	u64 used_ns;			/* since the arbiter chose its space */
	u64 preempted_ns;		/* when it last gave up its CPU, until it is back */
	bool has_rival;			/* it was then away for long */
	struct wde_miss miss;
	bool has_missed;

	/* Under the engine's lock */
	struct list_head idle;
	struct soft_queue *queue;	/* whose turn or miss it serves; NULL if that has stopped */
};

struct soft_queue {
	struct wde_queue engine;
	struct wd_queue *core;
	struct soft_space *space;	/* from the first start */
	struct wd_fault fault;
	struct irq_work wake;

	/* Under the engine's lock */
	struct soft_thread *thread;	/* the reverse of soft_thread.queue */
	struct list_head offer;
	struct list_head reservation;
	u64 offered_ns;
};

static inline struct soft_device *to_soft_device(struct wde_engine *engine)
{
	return container_of(engine, struct soft_device, engine);
}

static inline struct soft_queue *to_soft_queue(struct wde_queue *queue)
{
	return container_of(queue, struct soft_queue, engine);
}

/* device.c */
void wd_soft_config_init(struct soft_config *config);
struct soft_device *wd_soft_device_create(const struct soft_config *config);
void wd_soft_device_destroy(struct soft_device *soft);

/* queue.c */
extern const struct wd_ops wd_soft_ops;

/* space.c */
int wd_soft_space_bind(void *drvdata, struct wd_binding *binding);
void wd_soft_space_unbind(void *drvdata, struct wd_binding *binding);

/* dispatch.c */
void wd_soft_dispatch_init(struct soft_device *soft);
void wd_soft_dispatch_exit(struct soft_device *soft);
struct wde_worker *wd_soft_dispatch_for(struct soft_thread *thread);
void wd_soft_dispatch_without(struct soft_thread *thread, bool coming);
void wd_soft_withdraw(struct soft_queue *queue);
void wd_soft_invite(struct soft_space *space);

/* thread.c */
struct soft_queue *wd_soft_thread_drop_queue(struct soft_thread *thread);
int wd_soft_threads_prepare(void *drvdata, struct wd_binding *binding);
bool wd_soft_threads_are_busy(struct wd_binding *binding);
void wd_soft_threads_destroy(struct soft_space *space);

/* miss.c */
void wd_soft_miss_init(struct soft_queue *queue);
void wd_soft_miss_serve(struct soft_thread *thread);

/* configfs.c */
int wd_soft_configfs_init(void);
void wd_soft_configfs_exit(void);

#endif /* _WD_SOFT_H */
