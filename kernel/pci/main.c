// SPDX-License-Identifier: GPL-2.0-only
/* Probes and removes the PCI device. */
#include <linux/dma-mapping.h>
#include <linux/module.h>

#include "pci.h"

static int wd_pci_map_bars(struct wd_pci *pci, struct pci_dev *pdev)
{
	struct device *dev = &pdev->dev;
	u32 version;

	pci->regs = pcim_iomap_region(pdev, WDA_BAR_REGS, KBUILD_MODNAME);
	if (IS_ERR(pci->regs))
		return PTR_ERR(pci->regs);
	pci->doorbells = pcim_iomap_region(pdev, WDA_BAR_DOORBELLS, KBUILD_MODNAME);
	if (IS_ERR(pci->doorbells))
		return PTR_ERR(pci->doorbells);

	version = readl(pci->regs + WDA_REG_VERSION);
	if (version != WDA_HW_VERSION)
		return dev_err_probe(dev, -ENODEV, "unknown hardware version %u\n", version);
	pci->doorbell_stride = readl(pci->regs + WDA_REG_DOORBELL_STRIDE);
	if (pci->doorbell_stride < PAGE_SIZE)
		return dev_err_probe(dev, -ENODEV,
				     "a page would hold several queues' doorbells, which are %zu bytes apart\n",
				     pci->doorbell_stride);
	pci->queues = min_t(u64, readl(pci->regs + WDA_REG_QUEUES),
			    pci_resource_len(pdev, WDA_BAR_DOORBELLS) / pci->doorbell_stride);
	return dma_set_mask_and_coherent(dev, DMA_BIT_MASK(64));
}

static struct wd_device *wd_pci_register(struct wd_pci *pci)
{
	const struct wd_device_info info = {
		.parent = &pci->recovery.pdev->dev,
		.driver = KBUILD_MODNAME,
		.api = WDA_API,
		.algorithms = WDA_ALGORITHMS,
		.queues = pci->queues,
		.workers = readl(pci->regs + WDA_REG_WORKERS),
		.mmio_size = PAGE_SIZE,
		.mmio_stride = pci->doorbell_stride,
		.mmio_base = pci_resource_start(pci->recovery.pdev, WDA_BAR_DOORBELLS),
		.dus_size = sizeof(struct wda_rings),
		.dus_dma = true,
		.ops = &wd_pci_ops,
		.drvdata = pci,
	};

	return wd_device_register(&info);
}

static int wd_pci_probe(struct pci_dev *pdev, const struct pci_device_id *id)
{
	struct wd_pci *pci = devm_kzalloc(&pdev->dev, sizeof(*pci), GFP_KERNEL);
	int err;

	if (!pci)
		return -ENOMEM;
	err = pcim_enable_device(pdev) ?: wd_pci_map_bars(pci, pdev);
	if (err)
		return err;
	err = wd_recovery_init(&pci->recovery, pdev, &wd_pci_recovery_ops);
	if (err)
		return dev_err_probe(&pdev->dev, err, "the device failed its reset command\n");
	err = wd_pci_request_irqs(pci);
	if (err)
		return err;

	pci->recovery.wd = wd_pci_register(pci);
	if (IS_ERR(pci->recovery.wd)) {
		wd_pci_free_irqs(pci);
		return PTR_ERR(pci->recovery.wd);
	}
	wd_pci_enable_irqs(pci);
	return 0;
}

static void wd_pci_remove(struct pci_dev *pdev)
{
	struct wd_pci *pci = to_wd_pci(pci_get_drvdata(pdev));

	/* wd_device_unregister() wakes every waiter, so it needs no interrupt. */
	wd_pci_free_irqs(pci);
	wd_device_unregister(pci->recovery.wd);
}

static ssize_t wd_pci_hang_store(struct device *dev, struct device_attribute *attr, const char *buf,
				 size_t count)
{
	struct wd_pci *pci = to_wd_pci(dev_get_drvdata(dev));

	if (!wda_driver_parse_hang(dev, buf))
		return -EINVAL;
	writel(1, pci->regs + WDA_REG_HANG);
	return count;
}

static struct device_attribute dev_attr_hang = __ATTR(hang, 0200, NULL, wd_pci_hang_store);

static struct attribute *wd_pci_attrs[] = {
	&dev_attr_hang.attr,
	NULL
};
ATTRIBUTE_GROUPS(wd_pci);

static const struct pci_device_id wd_pci_ids[] = {
	{ PCI_DEVICE(WDA_PCI_VENDOR, WDA_PCI_DEVICE) },
	{ }
};
MODULE_DEVICE_TABLE(pci, wd_pci_ids);

static struct pci_driver wd_pci_driver = {
	.name = KBUILD_MODNAME,
	.id_table = wd_pci_ids,
	.probe = wd_pci_probe,
	.remove = wd_pci_remove,
	.shutdown = wd_recovery_shutdown,
	.err_handler = &wd_recovery_error_handlers,
	.driver.pm = pm_sleep_ptr(&wd_recovery_pm_ops),
	.dev_groups = wd_pci_groups,
};

static int __init wd_pci_init(void)
{
	int err = wd_pci_follow_cpus();

	if (err)
		return err;
	err = pci_register_driver(&wd_pci_driver);
	if (err)
		wd_pci_unfollow_cpus();
	return err;
}
module_init(wd_pci_init);

static void __exit wd_pci_exit(void)
{
	pci_unregister_driver(&wd_pci_driver);
	wd_pci_unfollow_cpus();
}
module_exit(wd_pci_exit);

MODULE_DESCRIPTION("The WDA accelerator behind an IOMMU");
MODULE_LICENSE("GPL");
