// SPDX-License-Identifier: GPL-2.0-only
/* Does what wrong firmware would: says that WDA can stall, whether or not its IOMMU can. */
#include <linux/module.h>
#include <linux/pci.h>
#include <linux/property.h>

#include "wda_regs.h"

static int __init wd_claim_stall_init(void)
{
	const struct property_entry properties[] = { PROPERTY_ENTRY_BOOL("dma-can-stall"), { } };
	struct pci_dev *pdev = pci_get_device(WDA_PCI_VENDOR, WDA_PCI_DEVICE, NULL);
	int err;

	if (!pdev)
		return -ENODEV;
	err = device_create_managed_software_node(&pdev->dev, properties, NULL);
	pci_dev_put(pdev);
	return err;
}
module_init(wd_claim_stall_init);

MODULE_DESCRIPTION("Lets a test claim that a device can stall");
MODULE_LICENSE("GPL");
