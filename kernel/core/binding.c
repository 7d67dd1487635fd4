// SPDX-License-Identifier: GPL-2.0-only
/*
 * Binds address spaces to a device.
 *
 * Binding and unbinding can both wait for a page that never arrives, and must not block other
 * processes. Binding needs mmap_lock, and open runs under a lock that all misc devices share. So
 * open only records the address space, and the first start binds it. Unbinding waits for page
 * faults. So close only drops a count, and a work item unbinds when that is safe.
 */
#include <linux/cred.h>
#include <linux/iommu.h>
#include <linux/mmap_lock.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>
#include <linux/wait_bit.h>

#include "core.h"

/* A program that reopens a queue within this delay keeps its binding. */
#define UNBIND_DELAY	msecs_to_jiffies(20)
#define UNBIND_RETRY	msecs_to_jiffies(100)

/*
 * Linux's SMMUv3 driver does not wait at an unbind for stalls that it has yet to read, and a device
 * that has been reset cannot count them. This gives the interrupt thread time to read them.
 */
#define STALL_GRACE	msecs_to_jiffies(100)

static int wd_binding_bind_iommu(struct wd_binding_entry *entry)
{
	struct mm_struct *mm = entry->binding.mm;
	int err;

	lockdep_assert_held(&entry->bind_lock);
	/* The IOMMU takes mmap_lock under a global lock, so do any long wait for it here first. */
	err = mmap_write_lock_killable(mm);
	if (err)
		return err;
	mmap_write_unlock(mm);

	entry->sva = iommu_sva_bind_device(entry->wd->info.parent, mm);
	if (IS_ERR_OR_NULL(entry->sva))
		return entry->sva ? PTR_ERR(entry->sva) : -EOPNOTSUPP;
	err = wd_sva_check_bound(entry->wd);
	if (err) {
		iommu_sva_unbind_device(entry->sva);
		entry->sva = NULL;
		return err;
	}
	entry->binding.pasid = iommu_sva_get_pasid(entry->sva);
	return 0;
}

/* Intel's driver waits for the requests in Linux's work queue by itself. AMD's and Arm's do not. */
static void wd_binding_unbind_iommu(struct wd_binding_entry *entry)
{
	wd_requests_detach(entry);
	wd_flush_page_requests(entry->wd->info.parent);
	iommu_sva_unbind_device(entry->sva);
}

static int wd_binding_bind_once(struct wd_binding_entry *entry)
{
	const struct wd_device_info *info = &entry->wd->info;
	struct wd_fault_pool *pool = entry->faults ?: wd_fault_pool_create(entry);
	int err;

	if (IS_ERR(pool))
		return PTR_ERR(pool);
	entry->faults = pool;
	err = info->ops->bind ? info->ops->bind(info->drvdata, &entry->binding) :
				wd_binding_bind_iommu(entry);
	entry->bound = !err;
	return err;
}

int wd_binding_bind(struct wd_binding *binding)
{
	struct wd_binding_entry *entry = to_binding_entry(binding);
	const struct wd_device_info *info = &entry->wd->info;
	int err;

	WARN_ON_ONCE(binding->mm != current->mm);
	err = mutex_lock_killable(&entry->bind_lock);
	if (err)
		return err;
	if (!entry->bound)
		err = wd_binding_bind_once(entry);
	if (!err && !info->ops->bind && !entry->source)
		err = wd_requests_attach(entry);
	if (!err && info->ops->prepare)
		err = info->ops->prepare(info->drvdata, binding);
	mutex_unlock(&entry->bind_lock);
	return err;
}

static void wd_binding_free(struct wd_binding_entry *entry)
{
	struct wd_device *wd = entry->wd;

	WARN_ON_ONCE(entry->users);
	wd_scheduler_leave(entry);
	if (entry->faults)
		wd_fault_pool_close(entry->faults);
	mmdrop(entry->binding.mm);
	kfree(entry);
	if (atomic_dec_and_test(&wd->nr_bindings))
		wake_up_var(&wd->nr_bindings);
}

/*
 * An IOMMU driver tears the PASID down both in exit_mmap() and at unbind, and Intel's cannot do
 * both at once. Returns true if exit_mmap() cannot start, because we now hold the mm, or if it has
 * finished: the last mmput() clears exe_file after exit_mmap().
 */
static bool wd_binding_exclude_exit(struct wd_binding_entry *entry)
{
	struct mm_struct *mm = entry->binding.mm;

	entry->holds_mm = mmget_not_zero(mm);
	return entry->holds_mm || !rcu_access_pointer(mm->exe_file);
}

static void wd_bindings_take_unused(struct wd_device *wd, struct list_head *taken)
{
	struct wd_binding_entry *entry, *next;

	guard(mutex)(&wd->bindings_lock);
	list_for_each_entry_safe(entry, next, &wd->unused_bindings, unused) {
		if (wd->info.ops->in_fault && wd->info.ops->in_fault(&entry->binding))
			continue;
		if (wd->can_stall && time_is_after_jiffies(entry->unused_since + STALL_GRACE))
			continue;
		if (entry->sva && !wd_binding_exclude_exit(entry))
			continue;
		xa_erase(&wd->bindings, wd_binding_key(entry->binding.mm));
		list_move(&entry->unused, taken);
	}
}

static void wd_bindings_unbind_unused(struct wd_device *wd)
{
	const struct wd_ops *ops = wd->info.ops;
	struct wd_binding_entry *entry, *next;
	LIST_HEAD(taken);

	wd_bindings_take_unused(wd, &taken);
	list_for_each_entry_safe(entry, next, &taken, unused) {
		if (ops->unbind)
			ops->unbind(wd->info.drvdata, &entry->binding);
		else
			wd_binding_unbind_iommu(entry);
		if (entry->holds_mm)
			mmput_async(entry->binding.mm);
		wd_binding_free(entry);
	}
}

static bool wd_bindings_have_unused(struct wd_device *wd)
{
	guard(mutex)(&wd->bindings_lock);
	return !list_empty(&wd->unused_bindings);
}

static void wd_bindings_unbind_work(struct work_struct *work)
{
	struct wd_device *wd = container_of(work, struct wd_device, unbind.work);

	if (wd->info.ops->unbind) {
		wd_bindings_unbind_unused(wd);
	} else if (wd_bindings_have_unused(wd) && wd_faults_pause_all()) {
		wd_bindings_unbind_unused(wd);
		wd_faults_resume_all();
	}
	if (wd_bindings_have_unused(wd))
		queue_delayed_work(wd_workqueue, &wd->unbind, UNBIND_RETRY);
}

static struct wd_binding_entry *wd_binding_create(struct wd_device *wd)
{
	struct wd_binding_entry *entry = kzalloc_obj(*entry, GFP_KERNEL_ACCOUNT);

	lockdep_assert_held(&wd->bindings_lock);
	if (!entry ||
	    xa_insert(&wd->bindings, wd_binding_key(current->mm), entry, GFP_KERNEL_ACCOUNT)) {
		kfree(entry);
		return NULL;
	}
	entry->wd = wd;
	entry->binding.mm = current->mm;
	mmgrab(current->mm);
	entry->user = wd_quota_user(current_cred());
	fair_init(&entry->share.node);
	INIT_LIST_HEAD(&entry->unused);
	mutex_init(&entry->bind_lock);
	atomic_inc(&wd->nr_bindings);
	return entry;
}

/* Returns the current process's binding, which may not be bound yet, or NULL if out of memory. */
struct wd_binding *wd_binding_get(struct wd_device *wd)
{
	struct wd_binding_entry *entry;

	guard(mutex)(&wd->bindings_lock);
	entry = xa_load(&wd->bindings, wd_binding_key(current->mm)) ?: wd_binding_create(wd);
	if (!entry)
		return NULL;
	entry->users++;
	list_del_init(&entry->unused);
	return &entry->binding;
}

void wd_binding_put(struct wd_binding *binding)
{
	struct wd_binding_entry *entry = to_binding_entry(binding);
	struct wd_device *wd = entry->wd;

	guard(mutex)(&wd->bindings_lock);
	if (WARN_ON_ONCE(!entry->users))
		return;
	if (--entry->users)
		return;
	if (entry->bound) {
		entry->unused_since = jiffies;
		list_add_tail(&entry->unused, &wd->unused_bindings);
		queue_delayed_work(wd_workqueue, &wd->unbind, UNBIND_DELAY);
	} else {
		xa_erase(&wd->bindings, wd_binding_key(binding->mm));
		wd_binding_free(entry);
	}
}

void wd_bindings_init(struct wd_device *wd)
{
	mutex_init(&wd->bindings_lock);
	xa_init(&wd->bindings);
	INIT_LIST_HEAD(&wd->unused_bindings);
	INIT_DELAYED_WORK(&wd->unbind, wd_bindings_unbind_work);
}

void wd_bindings_drain(struct wd_device *wd)
{
	WARN_ON_ONCE(atomic_read(&wd->nr_files));
	wait_var_event(&wd->nr_bindings, !atomic_read(&wd->nr_bindings));
	cancel_delayed_work_sync(&wd->unbind);
	cancel_delayed_work_sync(&wd->requests_work);
	wait_var_event_timeout(&wd->nr_fault_threads, !atomic_read(&wd->nr_fault_threads),
			       WD_THREAD_EXIT_TIME);
}
