// SPDX-License-Identifier: GPL-2.0-only
/* Finds out whether a device can share addresses, and remembers why one could not. */
#include <linux/iommu.h>
#include <linux/module.h>
#include <linux/pci.h>
#include <linux/slab.h>

#include "core.h"

/* It holds no reference to the device, which may go. The reader sees that from the path. */
struct refusal {
	struct list_head node;
	const char *path;	/* in sysfs */
	const char *driver;
	const char *reason;	/* a literal of this file */
};

static DEFINE_MUTEX(refusals_lock);
static LIST_HEAD(refusals);

static void refusal_free(struct refusal *refusal)
{
	kfree(refusal->path);
	kfree(refusal->driver);
	kfree(refusal);
}

/* With no @path, all of them. */
static void forget(const char *path)
{
	struct refusal *refusal, *next;

	guard(mutex)(&refusals_lock);
	list_for_each_entry_safe(refusal, next, &refusals, node) {
		if (!path || !strcmp(refusal->path, path)) {
			list_del(&refusal->node);
			refusal_free(refusal);
		}
	}
}

/* Without the memory for it, the log alone has the reason. */
static int refuse(struct wd_device *wd, const char *path, int err, const char *reason)
{
	struct refusal *refusal = kzalloc_obj(*refusal);

	dev_err_probe(wd->info.parent, err, "no shared virtual addressing: %s\n", reason);
	if (!refusal)
		return err;
	refusal->path = kstrdup(path, GFP_KERNEL);
	refusal->driver = kstrdup(wd->info.driver, GFP_KERNEL);
	refusal->reason = reason;
	if (!refusal->path || !refusal->driver) {
		refusal_free(refusal);
		return err;
	}
	guard(mutex)(&refusals_lock);
	list_add_tail(&refusal->node, &refusals);
	return err;
}

static int refusals_show(char *buffer, const struct kernel_param *param)
{
	struct refusal *refusal;
	int len = 0;

	guard(mutex)(&refusals_lock);
	list_for_each_entry(refusal, &refusals, node)
		len += scnprintf(buffer + len, PAGE_SIZE - len, "%s\t%s\t%s\n", refusal->driver,
				 refusal->path, refusal->reason);
	return len;
}

static int refusals_set(const char *text, const struct kernel_param *param)
{
	return -EPERM;
}

static const struct kernel_param_ops refusals_ops = {
	.get = refusals_show,
	.set = refusals_set,
};
module_param_cb(refused, &refusals_ops, NULL, 0444);
MODULE_PARM_DESC(refused, "Shows the devices that cannot share addresses, and why");

/* The IOMMU's driver enables what a device has, where the whole path supports it. */
static const char *capability_left_off(struct device *dev)
{
#if defined(CONFIG_PCI_PASID) && defined(CONFIG_PCI_PRI)
	struct pci_dev *pdev = dev_is_pci(dev) ? to_pci_dev(dev) : NULL;

	if (pdev && pdev->pasid_cap && !pdev->pasid_enabled)
		return "the IOMMU has not enabled PASID";
	if (pdev && pdev->pri_cap && !pdev->ats_enabled)
		return "the IOMMU has not enabled ATS";
	if (pdev && pdev->pri_cap && !pdev->pri_enabled)
		return "the IOMMU has not enabled page requests";
#endif
	return NULL;
}

static const char *why_not(int err)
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
 * with, and then any trouble shows at a queue's start.
 */
static int try_binding(struct wd_device *wd)
{
	struct wd_binding *binding;
	int err;

	if (!current->mm)
		return 0;
	binding = wd_binding_get(wd);
	if (!binding)
		return -ENOMEM;
	err = wd_binding_bind(binding);
	wd_binding_put(binding);
	return err;
}

/* Whatever this returns, wd_device_dismiss() undoes it. */
int wd_device_admit(struct wd_device *wd)
{
	struct device *dev = wd->info.parent;
	const char *lack;
	int err;

	wd_pause_add(wd);
	if (wd->info.ops->bind)
		return 0;

	char *path __free(kfree) = kobject_get_path(&dev->kobj, GFP_KERNEL);

	if (!path)
		return -ENOMEM;
	forget(path);
	if (!device_iommu_mapped(dev))
		return refuse(wd, path, -ENODEV, "no IOMMU translates for this device");
	err = wd_enable_sva(dev);
	wd->sva_enabled = !err;
	lack = capability_left_off(dev);
	if (lack)
		return refuse(wd, path, -ENODEV, lack);
	err = err ?: try_binding(wd);
	return err && err != -ENOMEM ? refuse(wd, path, err, why_not(err)) : err;
}

/* No binding is left. */
void wd_device_dismiss(struct wd_device *wd)
{
	if (wd->sva_enabled)
		wd_disable_sva(wd->info.parent);
	wd_pause_remove(wd);
}

void wd_admission_exit(void)
{
	forget(NULL);
}
