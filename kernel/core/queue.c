// SPDX-License-Identifier: GPL-2.0-only
/* Opens, polls, detaches and releases a queue's file. */
#include <linux/cred.h>
#include <linux/module.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>

#include "core.h"
#include "trace.h"

static void wd_file_free(struct kref *ref)
{
	struct wd_file *file = container_of(ref, struct wd_file, ref);

	/* wd_file_get_next() relies on this. */
	WARN_ON_ONCE(xa_load(&file->wd->files, file->queue.id) == file);
	wd_regions_free(file);
	mmdrop(file->mm);
	put_pid(file->opener);
	put_cred(file->cred);
	put_device(&file->wd->dev);
	kfree_rcu(file, rcu);
}

void wd_file_put(struct wd_file *file)
{
	kref_put(&file->ref, wd_file_free);
}

/* Returns a reference to the first attached file that has @mark and an id from *@id on, or NULL. */
struct wd_file *wd_file_get_marked(struct wd_device *wd, unsigned long *id, xa_mark_t mark)
{
	struct wd_file *file;

	xa_lock(&wd->files);
	file = xa_find(&wd->files, id, ULONG_MAX, mark);
	if (file)
		kref_get(&file->ref);
	xa_unlock(&wd->files);
	return file;
}

struct wd_file *wd_file_get_next(struct wd_device *wd, unsigned long *id)
{
	return wd_file_get_marked(wd, id, XA_PRESENT);
}

static struct wd_file *wd_file_alloc(struct wd_device *wd, struct inode *inode)
{
	struct wd_file *file = kzalloc_obj(*file, GFP_KERNEL_ACCOUNT);

	if (!file)
		return NULL;
	kref_init(&file->ref);
	mutex_init(&file->lock);
	init_waitqueue_head(&file->wait);
	address_space_init_once(&file->mapping);
	file->mapping.host = inode;
	file->mapping.a_ops = &empty_aops;
	file->queue.drvdata = wd->info.drvdata;
	file->wd = to_wd_device(get_device(&wd->dev));
	file->mm = current->mm;
	mmgrab(file->mm);
	file->opener = get_pid(task_tgid(current));
	file->cred = get_current_cred();
	file->queue.policy.weight = WD_WEIGHT_NICE_0;
	wd_usage_init(file);
	return file;
}

static int wd_file_attach(struct wd_file *file, unsigned int *postponed)
{
	struct wd_queue *queue = &file->queue;
	struct wd_device *wd = file->wd;
	int err;

	lockdep_assert_held(&wd->suspend_lock);
	if (READ_ONCE(wd->settings.isolate))
		return -ENODEV;
	if (wd->suspended)
		return -EAGAIN;
	err = wd_quota_take(file);
	if (err)
		return err;
	err = xa_alloc(&wd->files, &queue->id, NULL, XA_LIMIT(0, wd->info.queues - 1), GFP_KERNEL);
	if (err)
		goto return_quota;
	wd_memcg_postpone(postponed);
	err = wd_regions_attach(file);
	if (err)
		goto release_id;
	wd_memcg_postpone(postponed);
	queue->binding = wd_binding_get(wd);
	if (!queue->binding) {
		err = -ENOMEM;
		goto detach_regions;
	}
	wd_memcg_postpone(postponed);
	err = wd->info.ops->open ? wd->info.ops->open(queue) : 0;
	if (err)
		goto put_binding;

	atomic_inc(&wd->nr_files);
	/* The slot is reserved, so this allocates nothing. */
	WARN_ON_ONCE(xa_is_err(xa_store(&wd->files, queue->id, file, GFP_KERNEL)));
	trace_wd_queue_open(file);
	wd_watchdog_start(wd);
	return 0;

put_binding:
	wd_binding_put(queue->binding);
detach_regions:
	wd_regions_detach(file);
release_id:
	xa_release(&wd->files, queue->id);
return_quota:
	wd_quota_return(file);
	return err;
}

void wd_file_stop(struct wd_file *file)
{
	lockdep_assert_held(&file->lock);
	if (file->state != WD_FILE_STARTED)
		return;
	wd_scheduler_stop(file);
	file->wd->info.ops->stop(&file->queue);
	file->state = WD_FILE_STOPPED;
	file->paused = false;
	file->pause_reasons = 0;
	trace_wd_queue_stop(file);
}

void wd_file_detach(struct wd_file *file)
{
	struct wd_device *wd = file->wd;

	guard(mutex)(&file->lock);
	if (file->state == WD_FILE_DETACHED)
		return;
	wd_file_stop(file);
	wd_usage_report(file);
	trace_wd_queue_close(file);
	file->state = WD_FILE_DETACHED;
	if (wd->info.ops->close)
		wd->info.ops->close(&file->queue);
	/* Unmap before the id is reused, or this process could ring another queue's doorbell. */
	wd_regions_unmap_mmio(file);
	wd_regions_detach(file);
	wd_binding_put(file->queue.binding);
	wd_quota_return(file);
	atomic_dec(&wd->nr_files);
	xa_erase(&wd->files, file->queue.id);
	wake_up_interruptible_all(&file->wait);
}

void wd_file_detach_all(struct wd_device *wd)
{
	struct wd_file *file;

	might_sleep();
	for (unsigned long id = 0; (file = wd_file_get_next(wd, &id)); id++) {
		wd_file_detach(file);
		wd_file_put(file);
	}
}

/* This runs under a lock that all misc devices share, so memory.high must not throttle it. */
static int wd_file_open(struct inode *inode, struct file *filp)
{
	struct wd_node *node = container_of(filp->private_data, struct wd_node, misc);
	unsigned int postponed = 0;
	struct wd_file *file;
	int err;

	if (!current->mm)
		return -EINVAL;
	wd_memcg_postpone(&postponed);
	file = wd_file_alloc(node->wd, inode);
	down_read(&node->wd->suspend_lock);
	err = file ? wd_file_attach(file, &postponed) : -ENOMEM;
	up_read(&node->wd->suspend_lock);
	wd_memcg_resume(postponed);
	if (err) {
		if (file)
			wd_file_put(file);
		return err;
	}
	wd_owner_watch(file);
	filp->private_data = file;
	filp->f_mapping = &file->mapping;
	return nonseekable_open(inode, filp);
}

static int wd_file_release(struct inode *inode, struct file *filp)
{
	struct wd_file *file = filp->private_data;

	wd_owner_unwatch(file);
	wd_file_detach(file);
	wd_file_put(file);
	return 0;
}

static __poll_t wd_file_poll(struct file *filp, poll_table *table)
{
	struct wd_file *file = filp->private_data;

	/* A kernel thread may poll on the owner's behalf. */
	if (current->mm && !wd_file_is_mine(file))
		return EPOLLERR;
	poll_wait(filp, &file->wait, table);

	guard(mutex)(&file->lock);
	if (file->state == WD_FILE_DETACHED)
		return EPOLLERR | EPOLLHUP;
	if (file->state != WD_FILE_STARTED || !file->wd->info.ops->poll)
		return 0;
	return file->wd->info.ops->poll(&file->queue);
}

const struct file_operations wd_fops = {
	.owner = THIS_MODULE,
	.open = wd_file_open,
	.flush = wd_file_flush,
	.release = wd_file_release,
	.poll = wd_file_poll,
	.mmap = wd_file_mmap,
	.show_fdinfo = wd_file_show_fdinfo,
	.unlocked_ioctl = wd_file_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
};

/**
 * wd_queue_wake() - have a queue's waiters poll it again
 * @queue: an open queue
 *
 * Context: any.
 */
void wd_queue_wake(struct wd_queue *queue)
{
	wake_up_interruptible_all(&container_of(queue, struct wd_file, queue)->wait);
}
EXPORT_SYMBOL_GPL(wd_queue_wake);

/**
 * wd_device_wake() - wd_queue_wake() by number
 * @wd: the device
 * @queue_id: need not be open, or even valid
 *
 * Context: any.
 */
void wd_device_wake(struct wd_device *wd, u32 queue_id)
{
	struct wd_file *file;

	guard(rcu)();
	file = xa_load(&wd->files, queue_id);
	if (file)
		wd_queue_wake(&file->queue);
}
EXPORT_SYMBOL_GPL(wd_device_wake);
