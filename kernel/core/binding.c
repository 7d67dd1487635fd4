// SPDX-License-Identifier: GPL-2.0-only
/*
 * Binds address spaces to a device.
 *
 * Both ends of a binding can wait for a page that never arrives, and neither
 * may hold up other processes. Binding needs mmap_lock, and open runs under the
 * lock of all misc devices; so open only records the address space, and the
 * first start binds it. Unbinding waits for page faults; so close only drops a
 * count, and a work item unbinds when it is safe to.
 */
#include <linux/iommu.h>
#include <linux/mmap_lock.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>
#include <linux/wait_bit.h>

#include "core.h"

/* Also spares a program that closes and reopens its queue a new binding. */
#define UNBIND_DELAY	msecs_to_jiffies(20)
#define UNBIND_RETRY	msecs_to_jiffies(100)

struct wd_bond {
	struct wd_binding binding;
	struct wd_device *wd;
	unsigned int users;
	struct list_head unused;	/* while it has no users */

	struct mutex bind_lock;		/* a user holds it to set the next two */
	bool bound;
	struct iommu_sva *sva;

	bool holds_mm;			/* from its retirement until it is unbound */
};

static struct wd_bond *to_bond(struct wd_binding *binding)
{
	return container_of(binding, struct wd_bond, binding);
}

static unsigned long key_of(const struct mm_struct *mm)
{
	return (unsigned long)mm / sizeof(*mm);
}

static int bind_through_iommu(struct wd_bond *bond)
{
	struct mm_struct *mm = bond->binding.mm;
	int err;

	/* The IOMMU waits for this lock under a global one. Do any long wait here. */
	err = mmap_write_lock_killable(mm);
	if (err)
		return err;
	mmap_write_unlock(mm);

	bond->sva = iommu_sva_bind_device(bond->wd->info.parent, mm);
	if (IS_ERR_OR_NULL(bond->sva))
		return bond->sva ? PTR_ERR(bond->sva) : -EOPNOTSUPP;
	bond->binding.pasid = iommu_sva_get_pasid(bond->sva);
	return 0;
}

/* Called by the address space's own process, as one of the binding's users. */
int wd_binding_bind(struct wd_binding *binding)
{
	struct wd_bond *bond = to_bond(binding);
	const struct wd_device_info *info = &bond->wd->info;
	int err = mutex_lock_killable(&bond->bind_lock);

	if (err)
		return err;
	if (!bond->bound)
		err = info->ops->bind ? info->ops->bind(info->drvdata, binding) :
					bind_through_iommu(bond);
	bond->bound = !err;
	mutex_unlock(&bond->bind_lock);
	return err;
}

static void bond_free(struct wd_bond *bond)
{
	struct wd_device *wd = bond->wd;

	mmdrop(bond->binding.mm);
	kfree(bond);
	if (atomic_dec_and_test(&wd->nr_bonds))
		wake_up_var(&wd->nr_bonds);
}

/*
 * An IOMMU's driver tears the PASID down at exit_mmap() as well as at unbind,
 * and Intel's cannot do both at once. So either hold the exit off, or see that
 * it is over: the last mmput() drops the executable after exit_mmap().
 */
static bool clear_of_exit(struct wd_bond *bond)
{
	struct mm_struct *mm = bond->binding.mm;

	bond->holds_mm = mmget_not_zero(mm);
	/* NOLINTNEXTLINE(bugprone-sizeof-expression) */
	return bond->holds_mm || !rcu_access_pointer(mm->exe_file);
}

static void retire_unused(struct wd_device *wd, struct list_head *retired)
{
	struct wd_bond *bond, *next;

	guard(mutex)(&wd->bonds_lock);
	list_for_each_entry_safe(bond, next, &wd->unused_bonds, unused) {
		if (wd->info.ops->in_fault && wd->info.ops->in_fault(&bond->binding))
			continue;
		if (bond->sva && !clear_of_exit(bond))
			continue;
		xa_erase(&wd->bonds, key_of(bond->binding.mm));
		list_move(&bond->unused, retired);
	}
}

static void unbind_unused(struct wd_device *wd)
{
	const struct wd_ops *ops = wd->info.ops;
	struct wd_bond *bond, *next;
	LIST_HEAD(retired);

	retire_unused(wd, &retired);
	list_for_each_entry_safe(bond, next, &retired, unused) {
		if (ops->unbind)
			ops->unbind(wd->info.drvdata, &bond->binding);
		else
			iommu_sva_unbind_device(bond->sva);
		if (bond->holds_mm)
			mmput_async(bond->binding.mm);
		bond_free(bond);
	}
}

static bool has_unused(struct wd_device *wd)
{
	guard(mutex)(&wd->bonds_lock);
	return !list_empty(&wd->unused_bonds);
}

static void unbind_work(struct work_struct *work)
{
	struct wd_device *wd = container_of(work, struct wd_device, unbind.work);

	if (wd->info.ops->unbind) {
		unbind_unused(wd);
	} else if (has_unused(wd) && wd_pause_all()) {
		unbind_unused(wd);
		wd_resume_all();
	}
	if (has_unused(wd))
		queue_delayed_work(wd_workqueue, &wd->unbind, UNBIND_RETRY);
}

static struct wd_bond *bond_create(struct wd_device *wd)
{
	struct wd_bond *bond = kzalloc_obj(*bond, GFP_KERNEL_ACCOUNT);

	if (!bond || xa_insert(&wd->bonds, key_of(current->mm), bond, GFP_KERNEL_ACCOUNT)) {
		kfree(bond);
		return NULL;
	}
	bond->wd = wd;
	bond->binding.mm = current->mm;
	mmgrab(current->mm);
	INIT_LIST_HEAD(&bond->unused);
	mutex_init(&bond->bind_lock);
	atomic_inc(&wd->nr_bonds);
	return bond;
}

/* The caller's binding, which may not be bound yet. It only fails for lack of memory. */
struct wd_binding *wd_binding_get(struct wd_device *wd)
{
	struct wd_bond *bond;

	guard(mutex)(&wd->bonds_lock);
	bond = xa_load(&wd->bonds, key_of(current->mm)) ?: bond_create(wd);
	if (!bond)
		return NULL;
	bond->users++;
	list_del_init(&bond->unused);
	return &bond->binding;
}

void wd_binding_put(struct wd_binding *binding)
{
	struct wd_bond *bond = to_bond(binding);
	struct wd_device *wd = bond->wd;

	guard(mutex)(&wd->bonds_lock);
	if (--bond->users)
		return;
	if (bond->bound) {
		list_add_tail(&bond->unused, &wd->unused_bonds);
		queue_delayed_work(wd_workqueue, &wd->unbind, UNBIND_DELAY);
	} else {
		xa_erase(&wd->bonds, key_of(binding->mm));
		bond_free(bond);
	}
}

void wd_bindings_init(struct wd_device *wd)
{
	mutex_init(&wd->bonds_lock);
	xa_init(&wd->bonds);
	INIT_LIST_HEAD(&wd->unused_bonds);
	INIT_DELAYED_WORK(&wd->unbind, unbind_work);
}

/* Every queue has been detached. */
void wd_bindings_drain(struct wd_device *wd)
{
	wait_var_event(&wd->nr_bonds, !atomic_read(&wd->nr_bonds));
	cancel_delayed_work_sync(&wd->unbind);
}
