// SPDX-License-Identifier: GPL-2.0-only
/* Checks that a device can use shared virtual addressing (SVA), and records why it cannot. */
#include <linux/iommu.h>
#include <linux/module.h>
#include <linux/pci.h>
#include <linux/slab.h>

#include "core.h"

/* This holds no reference to the device. If the device is removed, the path no longer exists. */
struct refusal {
	struct list_head node;
	const char *path;	/* in sysfs */
	const char *driver;
	const char *reason;	/* a string literal in this file */
};

static DEFINE_MUTEX(refusals_lock);
static LIST_HEAD(refusals);

static void wd_refusal_free(struct refusal *refusal)
{
	kfree(refusal->path);
	kfree(refusal->driver);
	kfree(refusal);
}

/* If @path is NULL, this removes all of them. */
static void wd_refusals_remove(const char *path)
{
	struct refusal *refusal, *next;

	guard(mutex)(&refusals_lock);
	list_for_each_entry_safe(refusal, next, &refusals, node) {
		if (!path || !strcmp(refusal->path, path)) {
			list_del(&refusal->node);
			wd_refusal_free(refusal);
		}
	}
}

/* If an allocation fails, the reason is only logged. */
static int wd_sva_refuse(struct wd_device *wd, const char *path, int err, const char *reason)
{
	struct refusal *refusal = kzalloc_obj(*refusal);

	dev_err_probe(wd->info.parent, err, "no shared virtual addressing: %s\n", reason);
	if (!refusal)
		return err;
	refusal->path = kstrdup(path, GFP_KERNEL);
	refusal->driver = kstrdup(wd->info.driver, GFP_KERNEL);
	refusal->reason = reason;
	if (!refusal->path || !refusal->driver) {
		wd_refusal_free(refusal);
		return err;
	}
	guard(mutex)(&refusals_lock);
	list_add_tail(&refusal->node, &refusals);
	return err;
}

static int wd_refusals_get(char *buffer, const struct kernel_param *param)
{
	struct refusal *refusal;
	int len = 0;

	guard(mutex)(&refusals_lock);
	list_for_each_entry(refusal, &refusals, node)
		len += scnprintf(buffer + len, PAGE_SIZE - len, "%s\t%s\t%s\n", refusal->driver,
				 refusal->path, refusal->reason);
	return len;
}

static int wd_refusals_set(const char *text, const struct kernel_param *param)
{
	return -EPERM;
}

static const struct kernel_param_ops refusals_ops = {
	.get = wd_refusals_get,
	.set = wd_refusals_set,
};
module_param_cb(refused, &refusals_ops, NULL, 0444);
MODULE_PARM_DESC(refused, "Shows the devices that cannot share addresses, and why");

/* The IOMMU driver enables each capability that the whole path to the device supports. */
static const char *wd_sva_missing_capability(struct device *dev)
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

static const char *wd_sva_describe_error(int err)
{
	if (err == -EOPNOTSUPP)
		return "this kernel has it switched off";
	if (err == -ENODEV)
		return "no IOMMU can walk this CPU's page tables for the device";
	return "binding failed";
}

/*
 * The only way to learn whether binding works is to try it, so bind the process that loads the
 * driver. A kernel thread has no address space. In that case, an error appears when a queue starts.
 */
static int wd_sva_try_bind(struct wd_device *wd)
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

/* The caller must call wd_sva_remove() later, even if this fails. */
int wd_sva_probe(struct wd_device *wd)
{
	struct device *dev = wd->info.parent;
	const char *missing;
	int err;

	wd_faults_add_device(wd);
	if (wd->info.ops->bind)
		return 0;

	char *path __free(kfree) = kobject_get_path(&dev->kobj, GFP_KERNEL);

	if (!path)
		return -ENOMEM;
	wd_refusals_remove(path);
	if (!device_iommu_mapped(dev))
		return wd_sva_refuse(wd, path, -ENODEV, "no IOMMU translates for this device");
	err = wd_enable_sva(dev);
	wd->sva_enabled = !err;
	missing = wd_sva_missing_capability(dev);
	if (missing)
		return wd_sva_refuse(wd, path, -ENODEV, missing);
	err = err ?: wd_sva_try_bind(wd);
	if (!err || err == -ENOMEM)
		return err;
	return wd_sva_refuse(wd, path, err, wd_sva_describe_error(err));
}

void wd_sva_remove(struct wd_device *wd)
{
	WARN_ON_ONCE(atomic_read(&wd->nr_bindings));
	if (wd->sva_enabled)
		wd_disable_sva(wd->info.parent);
	wd_faults_remove_device(wd);
}

void wd_sva_exit(void)
{
	wd_refusals_remove(NULL);
}
