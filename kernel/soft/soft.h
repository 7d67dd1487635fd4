/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Declares the parts of wd_soft, which runs WDA on spare CPUs.
 *
 * The core keeps a soft_space until its last soft_queue has closed, and a
 * soft_device is freed after both. soft_space.lock comes before the engine's
 * locks.
 */
#ifndef _WD_SOFT_H
#define _WD_SOFT_H

#include <linux/cpumask.h>
#include <linux/mmu_notifier.h>
#include <linux/wait.h>

#include "engine/backend.h"
#include "wda_driver.h"

#define SOFT_DEFAULT_QUEUES	1024
#define SOFT_MAX_QUEUES		65536

/* How many address spaces may have no queue left while their threads are still in a fault. */
#define SOFT_MAX_LINGERING	1024

struct soft_config {
	unsigned int queues;
	unsigned int workers;
	struct cpumask cpus;
};

struct soft_device {
	struct wde_engine engine;
	struct platform_device *pdev;
	struct wd_device *wd;
	atomic_t nr_spaces;
	unsigned int max_spaces;
	struct cpumask cpus;
	wait_queue_head_t idle_workers;
	struct task_struct *threads[WDE_MAX_WORKERS];
	struct wde_worker workers[];
};

struct soft_space {
	struct mm_struct *mm;
	struct mmu_notifier notifier;
	struct task_struct *fault_thread;
	wait_queue_head_t fault_wait;

	spinlock_t lock;		/* guards the next three */
	struct list_head faults;	/* of soft_queue */
	struct soft_queue *serving;	/* whose fault is served; NULL if that queue has stopped */
	bool busy;			/* the thread is in a fault, even if serving is NULL */

	struct wde_space engine;
};

struct soft_queue {
	struct wde_queue engine;
	struct wd_queue *core;
	struct soft_space *space;	/* from the first start */
	struct list_head fault;
};

/* device.c */
void wd_soft_config_init(struct soft_config *config);
struct soft_device *wd_soft_device_create(const struct soft_config *config);
void wd_soft_device_destroy(struct soft_device *soft);

/* queue.c */
extern const struct wd_ops wd_soft_ops;

/* space.c */
int wd_soft_space_bind(void *drvdata, struct wd_binding *binding);
void wd_soft_space_unbind(void *drvdata, struct wd_binding *binding);
bool wd_soft_space_lookup(struct soft_space *space, const struct wde_miss *miss);
long wd_soft_space_get_pages(struct soft_space *space, const struct wde_miss *miss,
			     unsigned int flags, struct page **pages, int *locked);

/* fault.c */
int wd_soft_fault_thread_start(struct soft_space *space);
void wd_soft_fault_thread_stop(struct soft_space *space);
bool wd_soft_fault_in_progress(struct wd_binding *binding);
void wd_soft_fault_submit(struct soft_queue *queue);

/* configfs.c */
int wd_soft_configfs_init(void);
void wd_soft_configfs_exit(void);

#endif /* _WD_SOFT_H */
