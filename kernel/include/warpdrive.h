/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Declares the interface that warpdrive.ko offers to an accelerator's driver.
 * Documentation/devices/drivers.md is the guide to it.
 */
#ifndef _WARPDRIVE_H
#define _WARPDRIVE_H

#include <linux/poll.h>
#include <linux/types.h>

#include "uapi/warpdrive.h"

struct device;
struct mm_struct;
struct wd_device;
struct wd_fault_thread;
struct wd_thread;

/**
 * struct wd_binding - an address space that is bound to a device
 * @mm: valid, but perhaps without users: see mmget_not_zero()
 * @pasid: the address space's PASID, if the binding goes through the IOMMU
 * @priv: for the driver's own use
 *
 * All the queues that one address space has on one device share a binding.
 * @pasid and @priv are set by the time that the first of them starts.
 */
struct wd_binding {
	struct mm_struct *mm;
	u32 pasid;
	void *priv;
};

#define WD_WEIGHT_NICE_0	1024
#define WD_MAX_GROUPS		8

/**
 * struct wd_group - a cgroup, or a user in a cgroup, whose processes divide one share
 * @id: identifies it among the groups that have the same parent
 * @weight: from 10 to 102400, beside those groups
 */
struct wd_group {
	u64 id;
	u32 weight;
};

/**
 * struct wd_policy - how the driver must schedule a queue
 * @weight: its binding's share of the last of @groups, from 15 to 88817. It is the
 *	same for all of the binding's queues, which divide that share.
 * @realtime: the queue runs first, but real-time queues leave 5% to the others
 * @round_robin: ignore weights and @realtime, and run one whole job of each queue in turn
 * @max_job_ns: the device's time that a job may take; 0 for no limit
 * @nr_groups: how many of @groups are set; at least 1
 * @groups: the groups that the binding is in. Each has a share of the one before
 *	it, and the first has a share of the device.
 */
struct wd_policy {
	u32 weight;
	bool realtime;
	bool round_robin;
	u64 max_job_ns;
	unsigned int nr_groups;
	struct wd_group groups[WD_MAX_GROUPS];
};

/**
 * struct wd_usage - a queue's totals since it was opened
 * @time_ns: the device's time
 * @jobs: jobs that have ended, with any status
 * @bytes: input that they consumed
 * @faults: page faults served for it
 * @bad_accesses: jobs that ended at an address that they could not reach
 * @bad_address: the last such address
 * @timeouts: jobs that were ended for taking more than wd_policy.max_job_ns
 */
struct wd_usage {
	u64 time_ns;
	u64 jobs;
	u64 bytes;
	u64 faults;
	u64 bad_accesses;
	u64 bad_address;
	u64 timeouts;
};

/**
 * struct wd_queue - one open file of a device
 * @id: below wd_device_info.queues, and unique among the open queues
 * @binding: the opener's address space
 * @policy: for wd_ops.set_policy to enforce
 * @dus: the DUS region, zeroed at open; the process can write it at any time
 * @dus_dma: its address for the device, if wd_device_info.dus_dma is set
 * @dus_address: its address in the process, if wd_device_info.dus_sva is set. It is 0 while the
 *	region is not mapped, and does not change while the queue is started.
 * @drvdata: wd_device_info.drvdata
 * @priv: for the driver's own use
 */
struct wd_queue {
	u32 id;
	struct wd_binding *binding;
	struct wd_policy policy;
	void *dus;
	dma_addr_t dus_dma;
	unsigned long dus_address;
	void *drvdata;
	void *priv;
};

/**
 * struct wd_stats - totals since the device appeared
 * @jobs: jobs that have ended, with any status
 * @bytes: input that they consumed
 * @faults: page faults served for the device
 * @instructions: instructions executed
 * @compiled: those of them that an emulated device ran as compiled code of its host
 */
struct wd_stats {
	u64 jobs;
	u64 bytes;
	u64 faults;
	u64 instructions;
	u64 compiled;
};

/**
 * struct wd_ring - how far the device has got with a queue
 * @completed: jobs that have ended since the queue started
 * @pending: the doorbell has announced a job that has not ended
 */
struct wd_ring {
	u64 completed;
	bool pending;
};

/**
 * struct wd_fault - pages that a device needs, for wd_fault_submit()
 * @address: of the first page
 * @pages: how many; not 0
 * @write: the device will write them
 * @for_cpu: the driver will get them with get_user_pages(), and needs only the
 *	first. Otherwise all must be present, and may be any kind of memory.
 * @done: gets the outcome. It may sleep, and must not submit or cancel a fault.
 */
struct wd_fault {
	unsigned long address;
	unsigned int pages;
	bool write;
	bool for_cpu;
	void (*done)(struct wd_fault *fault, bool found);

	/* private: the core's. Zero them before the first use. */
	struct list_head node;
	struct wd_fault_thread *thread;
	bool submitted;
};

#define WD_IOCTL_MAX_SIZE	256

/**
 * struct wd_ioctl - an ioctl that the driver implements
 * @cmd: _IO(WD_IOCTL_TYPE, WD_IOCTL_DRIVER_BASE + n)
 * @size: of its argument, a struct that starts with a __u32 size; 0 for none
 * @min_size: the size that the struct had when it was first released
 * @run: gets a kernel copy of the argument, which is copied back if it returns 0
 *
 * The core does the copying, so that a driver never waits for a user page. It
 * pads a short struct with zeros, and refuses a long one unless the extra bytes
 * are zero.
 */
struct wd_ioctl {
	unsigned int cmd;
	u32 size;
	u32 min_size;
	int (*run)(struct wd_queue *queue, void *arg);
};

/**
 * struct wd_parameter - a number that the administrator sets and an adapter reads
 * @name: of its attribute, in the device's directory in sysfs
 * @initial: its value when the device appears
 * @min: the lowest value that can be written
 * @max: the highest value; not 0
 */
struct wd_parameter {
	const char *name;
	unsigned int initial;
	unsigned int min;
	unsigned int max;
};

#define WD_MAX_PARAMETERS	16

/**
 * struct wd_ops - a driver's callbacks
 * @open: prepares a queue; optional
 * @close: undoes @open on a stopped queue; optional
 * @start: lets the queue run
 * @stop: on return the device must be done with the queue's regions and with
 *	its process's memory. It must not wait for a page fault.
 * @poll: returns a started queue's EPOLLIN or EPOLLERR, and makes sure that the
 *	next completion causes a wd_queue_wake(); optional
 * @pause: keeps a started queue's jobs, but starts no more of them. A device that
 *	runs the process's code must stop that code too. It must not wait for a job
 *	to end, or for a page. A queue is not paused after @stop. Optional.
 * @resume: undoes @pause
 * @read_stats: optional; without it there is no stats directory
 * @set_policy: makes the queue's policy take effect. It is called before each
 *	@start, and at each change until @stop. It is for a device that has an
 *	arbiter. Optional.
 * @read_ring: reads a started queue's progress. With this and @read_worker, the
 *	core schedules a device that only serves its queues in turn. The doorbell
 *	must be in the MMIO region, or else be an ioctl of a driver that has @pause.
 *	Optional, and not with @set_policy.
 * @read_worker: returns 0 if worker number @worker is idle or waits for a page.
 *	Otherwise it sets the id of the worker's queue, and returns a number that
 *	changes whenever the worker makes progress. If the number stays the same
 *	for watchdog_ms, the device is hung.
 * @read_usage: reads an open queue's totals; optional
 * @oldest_work: returns a number that identifies the oldest piece of work in
 *	progress, or 0 for none, and sets its queue's id, or U32_MAX. If the number
 *	stays the same for watchdog_ms, the device is hung. Optional, with @reset.
 * @reset: restarts a hung device and all its queues except @culprit, which is a
 *	started queue or NULL. If this fails or is missing, the device is isolated.
 * @bind: for a device that translates addresses by itself. It is called by the
 *	process. Without it, the core binds through the IOMMU.
 * @prepare: is called by the process after @bind and before each @start, under no
 *	lock that a page fault or fork needs. Calls on one binding are serialised. Optional.
 * @unbind: undoes @bind, from a work item
 * @in_fault: returns true to delay @unbind, while the driver serves a page fault
 *	for a binding that has no queue left. It must not sleep. Optional.
 * @pause_faults: the IOMMU's unbind is safe only while no page request is on its
 *	way. So return true only when none is outstanding, and hold new ones
 *	back. After false, the core tries again later. Devices share the IOMMU, so
 *	this is called for an unbind from any of them, from registration on. Optional.
 * @resume_faults: follows a successful @pause_faults in the same task
 * @ioctls: ends with an empty entry; optional
 * @parameters: at most WD_MAX_PARAMETERS, and then an empty entry; optional
 *
 * All callbacks except @in_fault may sleep. Calls on one queue are serialised.
 */
struct wd_ops {
	int (*open)(struct wd_queue *queue);
	void (*close)(struct wd_queue *queue);
	int (*start)(struct wd_queue *queue);
	void (*stop)(struct wd_queue *queue);
	__poll_t (*poll)(struct wd_queue *queue);
	int (*pause)(struct wd_queue *queue);
	void (*resume)(struct wd_queue *queue);
	void (*read_stats)(void *drvdata, struct wd_stats *stats);
	int (*set_policy)(struct wd_queue *queue);
	int (*read_ring)(struct wd_queue *queue, struct wd_ring *ring);
	u64 (*read_worker)(void *drvdata, unsigned int worker, u32 *queue_id);
	int (*read_usage)(struct wd_queue *queue, struct wd_usage *usage);
	u64 (*oldest_work)(void *drvdata, u32 *queue_id);
	int (*reset)(void *drvdata, struct wd_queue *culprit);
	int (*bind)(void *drvdata, struct wd_binding *binding);
	int (*prepare)(void *drvdata, struct wd_binding *binding);
	void (*unbind)(void *drvdata, struct wd_binding *binding);
	bool (*in_fault)(struct wd_binding *binding);
	bool (*pause_faults)(void *drvdata);
	void (*resume_faults)(void *drvdata);
	const struct wd_ioctl *ioctls;
	const struct wd_parameter *parameters;
};

/**
 * struct wd_device_info - describes an accelerator
 * @parent: the hardware
 * @driver: the device is named after this, with "-N" added
 * @api: the version of the hardware's interface
 * @algorithms: names, each followed by a newline. A name must come before any
 *	longer name that contains it.
 * @queues: how many can be open
 * @workers: how many it can run at once; 0 means 1
 * @mmio_size: of a queue's MMIO region, in whole pages; 0 for none
 * @mmio_stride: from one queue's MMIO region to the next, in whole pages; 0 means @mmio_size
 * @mmio_base: where queue 0's is, with the others following it. With 0, the
 *	region is memory that nothing reads.
 * @dus_size: of a queue's DUS region, which the core allocates; 0 for none
 * @dus_dma: map that region for DMA by @parent, which must be cache-coherent
 * @dus_sva: the device reaches that region through the process's mapping of it, and must never
 *	fault there. So mprotect() is refused, and munmap() stops the queue.
 * @ops: the callbacks
 * @drvdata: for the driver's own use
 *
 * The strings and the tables must stay valid until wd_device_unregister() returns.
 */
struct wd_device_info {
	struct device *parent;
	const char *driver;
	const char *api;
	const char *algorithms;
	unsigned int queues;
	unsigned int workers;
	size_t mmio_size;
	size_t mmio_stride;
	phys_addr_t mmio_base;
	size_t dus_size;
	bool dus_dma;
	bool dus_sva;
	const struct wd_ops *ops;
	void *drvdata;
};

struct wd_device *wd_device_register(const struct wd_device_info *info);
void wd_device_unregister(struct wd_device *wd);
void wd_device_suspend(struct wd_device *wd);
void wd_device_resume(struct wd_device *wd);
void wd_device_fail(struct wd_device *wd);
const char *wd_device_name(const struct wd_device *wd);
void wd_device_wake(struct wd_device *wd, u32 queue_id);
void wd_queue_wake(struct wd_queue *queue);
void wd_device_report(struct wd_device *wd, u32 queue_id);
void wd_queue_report(struct wd_queue *queue);

/* These are for a device that reports a missing page to its driver, and not to the IOMMU. */
void wd_fault_submit(struct wd_binding *binding, struct wd_fault *fault);
void wd_fault_cancel(struct wd_binding *binding, struct wd_fault *fault);

/* The rest is for a device that is made of software. */
struct wd_thread *wd_thread_create(bool (*run)(void *data), void *data, const char *name);
void wd_thread_destroy(struct wd_thread *thread);
bool wd_thread_wake(struct wd_thread *thread);
bool wd_thread_hand_over(struct wd_thread *thread);
bool wd_thread_is_busy(struct wd_thread *thread);
bool wd_thread_is_dead(struct wd_thread *thread);
bool wd_thread_is_mine(struct wd_thread *thread);
bool wd_thread_must_return(void);

#endif /* _WARPDRIVE_H */
