// SPDX-License-Identifier: GPL-2.0-only
/*
 * Keeps the virtio devices out of system suspend. They carry the guest's files and its link to
 * the host, and neither survives it.
 */
#include <linux/module.h>
#include <linux/pci.h>

static int __init wd_awake_init(void)
{
	struct pci_dev *pdev = NULL;

	while ((pdev = pci_get_device(PCI_VENDOR_ID_REDHAT_QUMRANET, PCI_ANY_ID, pdev)))
		dev_pm_syscore_device(&pdev->dev, true);
	return 0;
}
module_init(wd_awake_init);

MODULE_DESCRIPTION("Lets a test suspend the guest");
MODULE_LICENSE("GPL");
