// SPDX-License-Identifier: GPL-2.0-only
/*
 * Binds address spaces to a device.
 *
 * Unbinding waits for page faults, and a page may never arrive. So closing a
 * queue only drops a count, and a work item unbinds when it is safe to.
 */
#include <linux/iommu.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>
#include <linux/wait_bit.h>
#include <linux/workqueue.h>

#include "core.h"

/* Also spares a program that closes and reopens its queue a new binding. */
#define UNBIND_DELAY	msecs_to_jiffies(20)
#define UNBIND_RETRY	msecs_to_jiffies(500)

struct wd_bond {
	struct wd_binding binding;
	struct wd_device *wd;
	struct iommu_sva *sva;
	struct delayed_work unbind;

	/* Under wd_device.bonds_lock */
	unsigned int users;
	bool unbinding;		/* the work is queued or running, and owns the bond */
};

static struct workqueue_struct *unbind_wq;

static unsigned long key_of(const struct mm_struct *mm)
{
	return (unsigned long)mm / sizeof(*mm);
}

static int bond_bind(struct wd_bond *bond)
{
	const struct wd_device_info *info = &bond->wd->info;

	if (info->ops->bind)
		return info->ops->bind(info->drvdata, &bond->binding);
	bond->sva = iommu_sva_bind_device(info->parent, bond->binding.mm);
	if (IS_ERR_OR_NULL(bond->sva))
		return bond->sva ? PTR_ERR(bond->sva) : -EOPNOTSUPP;
	bond->binding.pasid = iommu_sva_get_pasid(bond->sva);
	return 0;
}

static void bond_unbind(struct wd_bond *bond)
{
	const struct wd_device_info *info = &bond->wd->info;

	if (info->ops->unbind)
		info->ops->unbind(info->drvdata, &bond->binding);
	else
		iommu_sva_unbind_device(bond->sva);
}

static void bond_free(struct wd_bond *bond)
{
	struct wd_device *wd = bond->wd;

	mmdrop(bond->binding.mm);
	kfree(bond);
	if (atomic_dec_and_test(&wd->nr_bonds))
		wake_up_var(&wd->nr_bonds);
	put_device(&wd->dev);
}

/* Takes the bond out of the table, unless it has found a new user. */
static bool bond_retire(struct wd_bond *bond)
{
	guard(mutex)(&bond->wd->bonds_lock);
	if (bond->users) {
		bond->unbinding = false;
		return false;
	}
	xa_erase(&bond->wd->bonds, key_of(bond->binding.mm));
	return true;
}

static void unbind_work(struct work_struct *work)
{
	struct wd_bond *bond = container_of(work, struct wd_bond, unbind.work);
	const struct wd_device_info *info = &bond->wd->info;
	bool retired;

	if (info->ops->pause_faults && !info->ops->pause_faults(info->drvdata)) {
		queue_delayed_work(unbind_wq, &bond->unbind, UNBIND_RETRY);
		return;
	}
	retired = bond_retire(bond);
	if (retired)
		bond_unbind(bond);
	/* If the bond stays, only this work can free it, so the driver is still there. */
	if (info->ops->resume_faults)
		info->ops->resume_faults(info->drvdata);
	if (retired)
		bond_free(bond);
}

static struct wd_bond *bond_create(struct wd_device *wd)
{
	struct wd_bond *bond = kzalloc_obj(*bond, GFP_KERNEL_ACCOUNT);
	int err;

	if (!bond)
		return ERR_PTR(-ENOMEM);
	bond->wd = wd;
	bond->binding.mm = current->mm;
	INIT_DELAYED_WORK(&bond->unbind, unbind_work);
	mmgrab(current->mm);
	get_device(&wd->dev);
	atomic_inc(&wd->nr_bonds);

	err = bond_bind(bond);
	if (err) {
		bond_free(bond);
		return ERR_PTR(err);
	}
	return bond;
}

/*
 * Binds the caller's address space, or finds its binding. Binding takes
 * mmap_lock, so it happens outside bonds_lock. misc_open() lets one open in at
 * a time, so nobody else can add this address space meanwhile.
 */
struct wd_binding *wd_binding_get(struct wd_device *wd)
{
	unsigned long key = key_of(current->mm);
	struct wd_bond *bond;
	int err;

	scoped_guard(mutex, &wd->bonds_lock) {
		bond = xa_load(&wd->bonds, key);
		if (bond) {
			bond->users++;
			return &bond->binding;
		}
	}

	err = xa_insert(&wd->bonds, key, NULL, GFP_KERNEL_ACCOUNT);
	if (err)
		return ERR_PTR(err);
	bond = bond_create(wd);
	if (IS_ERR(bond)) {
		xa_release(&wd->bonds, key);
		return ERR_CAST(bond);
	}
	bond->users = 1;
	/* The slot is reserved, so this cannot fail. */
	xa_store(&wd->bonds, key, bond, GFP_KERNEL);
	return &bond->binding;
}

void wd_binding_put(struct wd_binding *binding)
{
	struct wd_bond *bond = container_of(binding, struct wd_bond, binding);

	guard(mutex)(&bond->wd->bonds_lock);
	if (--bond->users || bond->unbinding)
		return;
	bond->unbinding = true;
	queue_delayed_work(unbind_wq, &bond->unbind, UNBIND_DELAY);
}

/* Every queue has been detached. */
void wd_binding_wait_all(struct wd_device *wd)
{
	wait_var_event(&wd->nr_bonds, !atomic_read(&wd->nr_bonds));
}

static const char *why_no_sva(int err)
{
	if (err == -EOPNOTSUPP)
		return "this kernel has it switched off";
	if (err == -ENODEV)
		return "no IOMMU can walk this CPU's page tables for the device";
	return "binding failed";
}

/*
 * Only a binding tells whether the IOMMU, the bus and the kernel all allow one.
 * So bind whoever loads the driver. A kernel thread has no address space to try
 * with, and then any trouble shows at open.
 */
int wd_binding_probe(struct wd_device *wd)
{
	struct wd_binding *binding;

	if (wd->info.ops->bind || !current->mm)
		return 0;
	binding = wd_binding_get(wd);
	if (IS_ERR(binding))
		return dev_err_probe(wd->info.parent, PTR_ERR(binding),
				     "no shared virtual addressing: %s\n",
				     why_no_sva(PTR_ERR(binding)));
	wd_binding_put(binding);
	return 0;
}

int __init wd_binding_init(void)
{
	unbind_wq = alloc_workqueue("wd_unbind", WQ_UNBOUND, 0);
	return unbind_wq ? 0 : -ENOMEM;
}

void wd_binding_exit(void)
{
	destroy_workqueue(unbind_wq);
}
