/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The core's objects.
 *
 * A wd_device lives as long as its struct device, which each wd_file pins.
 * A wd_file lives until its struct file is released, and every mapping pins
 * that. Before then it may be *detached*, because its owner has gone or the
 * device has: it gives back all it has of the driver's, and from then on the
 * driver's code is never called for it. So a driver can be unloaded with files
 * still open. No binding outlives wd_device_unregister().
 *
 * Netlink's list of devices is locked outside wd_file.lock, and the lock of
 * pauses outside wd_device.bonds_lock.
 * Lock order: wd_bond.bind_lock, mmap_lock, wd_file.lock, and then any one of
 * wd_device.bonds_lock, wd_device.users_lock and the subscribers' lock. Nothing
 * waits for a process's memory under wd_file.lock or the rest, or in open.
 */
#ifndef _WD_CORE_H
#define _WD_CORE_H

#include <linux/device.h>
#include <linux/fs.h>
#include <linux/kref.h>
#include <linux/miscdevice.h>
#include <linux/mutex.h>
#include <linux/wait.h>
#include <linux/workqueue.h>
#include <linux/xarray.h>

#include "uapi/warpdrive_netlink.h"
#include "warpdrive.h"

/* devtmpfs makes one node for a minor, and a device has two. */
struct wd_node {
	struct miscdevice misc;
	struct wd_device *wd;
};

/* sysfs writes each of these whole, and readers take no lock. */
struct wd_settings {
	unsigned int max_user_queues;
	unsigned int max_job_ms;
	unsigned int watchdog_ms;
	unsigned int isolate_strategy;
	unsigned int isolate;
	unsigned int round_robin;
	unsigned int parameters[WD_MAX_PARAMETERS];
};

/* The attribute of one of them that is a number */
struct wd_setting {
	struct device_attribute attr;
	size_t offset;			/* in struct wd_settings */
	unsigned int min;
	unsigned int max;		/* 0 for the number of queues */
};

/* The attributes of the driver's parameters */
struct wd_parameters {
	struct wd_setting settings[WD_MAX_PARAMETERS];
	struct attribute *attrs[WD_MAX_PARAMETERS + 1];
	struct attribute_group group;
};

struct wd_device {
	struct device dev;
	struct wd_device_info info;
	struct list_head node;		/* under the registry's lock */
	unsigned int number;
	struct wd_node nodes[2];
	struct list_head shown;		/* in netlink's list, by rising serial */
	u64 serial;
	struct list_head pausable;	/* under the lock of pauses */
	bool sva_enabled;

	struct xarray files;		/* attached ones, by queue id */
	atomic_t nr_files;

	struct mutex bonds_lock;	/* guards the next two, and each bond's users */
	struct xarray bonds;		/* by mm */
	struct list_head unused_bonds;
	struct delayed_work unbind;
	atomic_t nr_bonds;		/* with those that are being unbound */

	struct wd_settings settings;
	struct wd_parameters parameters;
	const struct attribute_group *groups[5];
	struct mutex users_lock;	/* guards the next */
	struct xarray users;		/* how many queues each has, by uid */

	/* These belong to the patrol. */
	struct delayed_work patrol;	/* runs while there are files */
	u64 watched_work;
	unsigned int watched_ms;
	struct xarray reset_times;	/* of the last hour, in seconds, by their number */
	unsigned long resets;
};

enum wd_file_state {
	WD_FILE_STOPPED,
	WD_FILE_STARTED,
	WD_FILE_DETACHED,
};

struct wd_file {
	struct wd_queue queue;
	struct wd_device *wd;
	struct kref ref;		/* the struct file's, and a remover's */
	struct rcu_head rcu;		/* for wd_device_wake() */
	struct mm_struct *mm;		/* the owner */
	struct pid *opener;
	const struct cred *cred;	/* the opener's */
	kuid_t user;			/* whose quota it counts against */
	u64 cookie;			/* unlike the id, never used again */
	struct work_struct report_work;	/* holds a reference while it is due */
	atomic_t report_due;
	wait_queue_entry_t exit_watch;
	struct work_struct exit_work;
	wait_queue_head_t wait;
	struct address_space mapping;	/* its own, so that it alone can be zapped */
	atomic_t mapped[UACCE_QFRT_MAX];

	struct mutex lock;		/* guards the rest, and serialises the driver's calls */
	enum wd_file_state state;
	struct page *dummy;		/* stands in for MMIO */
	struct wd_usage usage;		/* as last read */
	u64 reported_bad_accesses;
	u64 reported_timeouts;
};

static inline struct wd_device *to_wd_device(struct device *dev)
{
	return container_of(dev, struct wd_device, dev);
}

static inline size_t wd_region_size(const struct wd_device *wd, unsigned long region)
{
	if (region == UACCE_QFRT_MMIO)
		return wd->info.mmio_size;
	return region == UACCE_QFRT_DUS ? wd->info.dus_size : 0;
}

/* A descriptor that was inherited or passed gives no way into the opener's memory. */
static inline bool wd_file_is_mine(const struct wd_file *file)
{
	return file->mm == current->mm;
}

/* device.c */
extern struct workqueue_struct *wd_workqueue;

/* admission.c */
int wd_device_admit(struct wd_device *wd);
void wd_device_dismiss(struct wd_device *wd);
void wd_admission_exit(void);

/* pause.c */
void wd_pause_add(struct wd_device *wd);
void wd_pause_remove(struct wd_device *wd);
bool wd_pause_all(void);
void wd_resume_all(void);

/* binding.c */
void wd_bindings_init(struct wd_device *wd);
void wd_bindings_drain(struct wd_device *wd);
struct wd_binding *wd_binding_get(struct wd_device *wd);
int wd_binding_bind(struct wd_binding *binding);
void wd_binding_put(struct wd_binding *binding);

/* owner.c */
void wd_owner_watch(struct wd_file *file);
void wd_owner_unwatch(struct wd_file *file);
int wd_file_flush(struct file *filp, fl_owner_t id);

/* queue.c */
extern const struct file_operations wd_fops;
struct wd_file *wd_file_get_next(struct wd_device *wd, unsigned long *id);
void wd_file_put(struct wd_file *file);
void wd_file_stop(struct wd_file *file);
void wd_file_detach(struct wd_file *file);
void wd_file_detach_all(struct wd_device *wd);

/* policy.c */
int wd_quota_take(struct wd_file *file);
void wd_quota_return(struct wd_file *file);
int wd_policy_apply(struct wd_file *file, bool always);
void wd_policy_apply_all(struct wd_device *wd);
int wd_policy_set_class(struct wd_queue *queue, void *arg);

/* patrol.c */
void wd_patrol_init(struct wd_device *wd);
void wd_patrol_start(struct wd_device *wd);
void wd_device_isolate(struct wd_device *wd);

/* usage.c */
void wd_usage_init(struct wd_file *file);
void wd_usage_update(struct wd_file *file);
void wd_usage_report(struct wd_file *file);
void wd_file_show_fdinfo(struct seq_file *seq, struct file *filp);

/* netlink.c */
int wd_netlink_init(void);
void wd_netlink_exit(void);
void wd_netlink_show(struct wd_device *wd);
void wd_netlink_hide(struct wd_device *wd);

/* events.c; @file is locked, or NULL */
void wd_event_send(enum wd_event event, struct wd_device *wd, struct wd_file *file);

/* settings.c */
extern const struct attribute_group wd_settings_group;
void wd_settings_init(struct wd_device *wd);

/* ioctl.c */
long wd_file_ioctl(struct file *filp, unsigned int cmd, unsigned long arg);

/* region.c */
int wd_regions_attach(struct wd_file *file);
void wd_regions_detach(struct wd_file *file);
void wd_regions_free(struct wd_file *file);
int wd_file_mmap(struct file *filp, struct vm_area_struct *vma);

/* sysfs.c */
void wd_sysfs_init(struct wd_device *wd);

#endif /* _WD_CORE_H */
