// SPDX-License-Identifier: GPL-2.0-only
/* Drives the faulty unit. It or the unit has the bug that "bug=NAME" names. */
#include <linux/interrupt.h>
#include <linux/iopoll.h>
#include <linux/module.h>
#include <linux/pci.h>

#include "warpdrive.h"
#include "wd_faulty.h"

#define DRAIN_US	10000

static char *bug = "none";
module_param(bug, charp, 0);
MODULE_PARM_DESC(bug, "the bug to have");

static const char * const bug_names[] = {
	[NO_BUG] = "none",
	[BUG_STOP_DOES_NOT_STOP] = "stop_does_not_stop",
	[BUG_STALE_PASID] = "stale_pasid",
	[BUG_LOST_WAKE_UP] = "lost_wake_up",
	[BUG_WAKES_FIRST_QUEUE] = "wakes_first_queue",
	[BUG_IGNORES_INVALIDATIONS] = "ignores_invalidations",
	[BUG_DROPS_DIRTY_BIT] = "drops_dirty_bit",
	[BUG_KEEPS_TRANSLATIONS] = "keeps_translations",
	[BUG_NO_PAGE_REQUESTS] = "no_page_requests",
	[BUG_HIDES_FAULTS] = "hides_faults",
	[BUG_DROPS_HIGH_BITS] = "drops_high_bits",
	[BUG_HANGS_AT_FAULTS] = "hangs_at_faults",
	[BUG_LATE_COMPLETION] = "late_completion",
	[BUG_WRITES_TOO_MUCH] = "writes_too_much",
};

struct faulty {
	void __iomem *regs;
	struct wd_device *wd;
	int bug;
	unsigned int interrupts;
};

static void __iomem *faulty_page(struct wd_queue *queue)
{
	struct faulty *unit = queue->drvdata;

	return unit->regs + queue->id * FAULTY_PAGE;
}

static int faulty_start(struct wd_queue *queue)
{
	void __iomem *page = faulty_page(queue);
	struct faulty *unit = queue->drvdata;

	if (unit->bug != BUG_STALE_PASID || !readq(page + FAULTY_PASID))
		writeq(queue->binding->pasid, page + FAULTY_PASID);
	writeq(1, page + FAULTY_ENABLE);
	return readq(page + FAULTY_ENABLE) == 1 ? 0 : -EIO;
}

static void faulty_stop(struct wd_queue *queue)
{
	struct faulty *unit = queue->drvdata;

	if (unit->bug != BUG_STOP_DOES_NOT_STOP)
		writeq(0, faulty_page(queue) + FAULTY_ENABLE);
	readq(faulty_page(queue) + FAULTY_ENABLE);
}

static __poll_t faulty_poll(struct wd_queue *queue)
{
	return readq(faulty_page(queue) + FAULTY_USER + FAULTY_STATUS) > FAULTY_BUSY ? EPOLLIN : 0;
}

static void faulty_resume_faults(void *data)
{
	struct faulty *unit = data;

	writeq(0, unit->regs + FAULTY_PAUSE);
}

static bool faulty_pause_faults(void *data)
{
	struct faulty *unit = data;
	u64 drained;

	writeq(1, unit->regs + FAULTY_PAUSE);
	if (!readq_poll_timeout(unit->regs + FAULTY_PAUSE, drained, drained, 500, DRAIN_US))
		return true;
	faulty_resume_faults(unit);
	return false;
}

static const struct wd_ops faulty_ops = {
	.start = faulty_start,
	.stop = faulty_stop,
	.poll = faulty_poll,
	.pause_faults = faulty_pause_faults,
	.resume_faults = faulty_resume_faults,
};

static irqreturn_t faulty_interrupt(int irq, void *data)
{
	struct faulty *unit = data;

	if (unit->bug == BUG_LOST_WAKE_UP && ++unit->interrupts % 2 == 0)
		return IRQ_HANDLED;
	for (int lane = 0; lane < FAULTY_LANES; lane++)
		wd_device_wake(unit->wd, unit->bug == BUG_WAKES_FIRST_QUEUE ? 0 : lane);
	return IRQ_HANDLED;
}

static int faulty_probe(struct pci_dev *pdev, const struct pci_device_id *id)
{
	struct faulty *unit = devm_kzalloc(&pdev->dev, sizeof(*unit), GFP_KERNEL);
	const struct wd_device_info info = {
		.parent = &pdev->dev,
		.driver = KBUILD_MODNAME,
		.api = FAULTY_API,
		.algorithms = "faulty_copy\n",
		.queues = FAULTY_LANES,
		.mmio_size = FAULTY_PAGE,
		.mmio_base = pci_resource_start(pdev, 0) + FAULTY_USER,
		.ops = &faulty_ops,
		.drvdata = unit,
	};
	int err;

	if (!unit)
		return -ENOMEM;
	unit->bug = match_string(bug_names, ARRAY_SIZE(bug_names), bug);
	err = unit->bug < 0 ? unit->bug : pcim_enable_device(pdev);
	if (err)
		return err;
	pci_set_drvdata(pdev, unit);
	unit->regs = pcim_iomap_region(pdev, 0, KBUILD_MODNAME);
	if (IS_ERR(unit->regs))
		return PTR_ERR(unit->regs);
	writeq(unit->bug, unit->regs + FAULTY_BUG);
	pci_set_master(pdev);
	err = pci_alloc_irq_vectors(pdev, 1, 1, PCI_IRQ_MSIX);
	if (err < 0)
		return err;
	err = devm_request_irq(&pdev->dev, pci_irq_vector(pdev, 0), faulty_interrupt,
			       IRQF_NO_AUTOEN, KBUILD_MODNAME, unit);
	if (err)
		return err;
	unit->wd = wd_device_register(&info);
	if (IS_ERR(unit->wd))
		return PTR_ERR(unit->wd);
	enable_irq(pci_irq_vector(pdev, 0));
	return 0;
}

static void faulty_remove(struct pci_dev *pdev)
{
	struct faulty *unit = pci_get_drvdata(pdev);

	disable_irq(pci_irq_vector(pdev, 0));
	wd_device_unregister(unit->wd);
}

static const struct pci_device_id faulty_ids[] = {
	{ PCI_DEVICE(FAULTY_VENDOR, FAULTY_DEVICE) },
	{ }
};

static struct pci_driver faulty_driver = {
	.name = KBUILD_MODNAME,
	.id_table = faulty_ids,
	.probe = faulty_probe,
	.remove = faulty_remove,
};
module_pci_driver(faulty_driver);

MODULE_DESCRIPTION("A driver with bugs on request, to test wd check");
MODULE_LICENSE("GPL");
