// SPDX-License-Identifier: GPL-2.0-only
/* Checks that a device can use shared virtual addressing (SVA), and records why it cannot. */
#include <linux/dma-mapping.h>
#include <linux/iommu.h>
#include <linux/module.h>
#include <linux/pci.h>
#include <linux/property.h>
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

/* Only a device's first reason counts. If an allocation fails, the reason is only logged. */
static int wd_sva_refuse(struct wd_device *wd, int err, const char *reason)
{
	struct refusal *refusal;

	guard(mutex)(&refusals_lock);
	if (wd->sva_refused)
		return err;
	wd->sva_refused = true;
	dev_err_probe(wd->info.parent, err, "no shared virtual addressing: %s\n", reason);
	refusal = kzalloc_obj(*refusal);
	if (!refusal)
		return err;
	refusal->path = kobject_get_path(&wd->info.parent->kobj, GFP_KERNEL);
	refusal->driver = kstrdup(wd->info.driver, GFP_KERNEL);
	refusal->reason = reason;
	if (!refusal->path || !refusal->driver) {
		wd_refusal_free(refusal);
		return err;
	}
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

/*
 * The IOMMU driver enables each capability that the whole path to the device supports. A device
 * that cannot recover from a page fault would still bind, and then fail on memory that is not in.
 */
static const char *wd_sva_missing_capability(struct device *dev, bool can_stall)
{
#if defined(CONFIG_PCI_PASID) && defined(CONFIG_PCI_PRI)
	struct pci_dev *pdev = dev_is_pci(dev) ? to_pci_dev(dev) : NULL;

	if (pdev && !pci_physfn(pdev)->pasid_cap)
		return "the device lacks the PCI capability PASID";
	if (pdev && !pci_physfn(pdev)->pasid_enabled)
		return "the IOMMU has not enabled PASID";
	if (pdev && pci_physfn(pdev)->pri_cap && !can_stall) {
		if (!pdev->ats_cap)
			return "the device has the PCI capability PRI, but lacks ATS";
		if (!pdev->ats_enabled)
			return "the IOMMU has not enabled ATS";
		return pci_physfn(pdev)->pri_enabled ? NULL :
		       "the device cannot stall, and the IOMMU has not enabled page requests";
	}
#endif
	return can_stall ? NULL : "the device can neither stall nor request pages";
}

static bool wd_sva_has_ats(struct device *dev)
{
	return pci_find_ext_capability(to_pci_dev(dev), PCI_EXT_CAP_ID_ATS);
}

/* An IOMMU that stalls a faulting access needs no ATS, so its lack counts only after a failure. */
static const char *wd_sva_describe_error(struct device *dev, int err)
{
	if (err == -EOPNOTSUPP && !IS_ENABLED(CONFIG_ARM_SMMU_V3_SVA))
		return "this kernel has it switched off";
	if (err == -ENODEV || err == -EOPNOTSUPP)
		return "no IOMMU can walk this CPU's page tables for the device";
	if (dev_is_pci(dev) && !wd_sva_has_ats(dev))
		return "the device lacks the PCI capability ATS";
	return "binding failed";
}

/*
 * Where the IOMMU does not translate DMA addresses, as with iommu=pt, the DMA API may give the
 * device a bounce buffer. The device would then never see what a process writes in its DUS region.
 * A sync for the CPU shows such a buffer: it overwrites the page with the device's older copy.
 */
static int wd_sva_try_dus(struct wd_device *wd)
{
	struct device *dev = wd->info.parent;
	struct iommu_domain *domain = iommu_get_domain_for_dev(dev);
	bool limited = dma_addressing_limited(dev), shared = false;
	dma_addr_t address;
	u8 *page;
	int err;

	/* wd_regions_attach() can go as low as 4 GiB. Below that, only some queues would work. */
	if (limited && !(domain && iommu_is_dma_domain(domain)) &&
	    min_not_zero(dma_get_mask(dev), dev->bus_dma_limit) < DMA_BIT_MASK(32))
		return wd_sva_refuse(wd, -ENODEV,
				     "dus_dma needs a DMA mask of at least 32 bits (set one, or boot with iommu.passthrough=0)");
	page = (u8 *)get_zeroed_page(GFP_KERNEL | (limited ? GFP_DMA32 : 0));
	if (!page)
		return -ENOMEM;
	address = dma_map_single(dev, page, PAGE_SIZE, DMA_BIDIRECTIONAL);
	err = dma_mapping_error(dev, address);
	if (!err) {
		WRITE_ONCE(*page, 1);
		dma_sync_single_for_cpu(dev, address, PAGE_SIZE, DMA_BIDIRECTIONAL);
		shared = READ_ONCE(*page);
		dma_unmap_single(dev, address, PAGE_SIZE, DMA_BIDIRECTIONAL);
	}
	free_page((unsigned long)page);
	if (err)
		return wd_sva_refuse(wd, -EIO, "dus_dma is set, but a DMA mapping failed");
	if (shared)
		return 0;
	return wd_sva_refuse(wd, -ENODEV,
			     "with dus_dma the device would see only a swiotlb copy of a queue (boot with iommu.passthrough=0)");
}

/*
 * Checks what shows only while a process is bound. An SMMU binds a device even if it cannot stall,
 * and may enable ATS only for a binding. A device that stalls need not have ATS.
 */
int wd_sva_check_bound(struct wd_device *wd)
{
	struct device *dev = wd->info.parent;

	if (!wd_iommu_reports_faults(dev))
		return wd_sva_refuse(wd, -ENODEV,
				     "the IOMMU does not report the device's page faults");
	if (dev_is_pci(dev) && !to_pci_dev(dev)->ats_enabled && wd_sva_has_ats(dev))
		return wd_sva_refuse(wd, -ENODEV, "the IOMMU has not enabled ATS");
	return 0;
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
	if (wd->info.ops->bind && !wd->info.dus_dma)
		return 0;

	char *path __free(kfree) = kobject_get_path(&dev->kobj, GFP_KERNEL);

	if (!path)
		return -ENOMEM;
	wd_refusals_remove(path);
	if (!wd->info.ops->bind && !device_iommu_mapped(dev))
		return wd_sva_refuse(wd, -ENODEV, "no IOMMU translates for this device");
	err = wd->info.dus_dma ? wd_sva_try_dus(wd) : 0;
	if (err || wd->info.ops->bind)
		return err;
	err = wd_enable_sva(dev);
	wd->sva_enabled = !err;
	wd->can_stall = device_property_read_bool(dev, "dma-can-stall");
	missing = wd_sva_missing_capability(dev, wd->can_stall);
	if (missing)
		return wd_sva_refuse(wd, -ENODEV, missing);
	err = err ?: wd_sva_try_bind(wd);
	if (!err || err == -ENOMEM)
		return err;
	return wd_sva_refuse(wd, err, wd_sva_describe_error(dev, err));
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
