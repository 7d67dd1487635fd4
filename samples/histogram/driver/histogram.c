// SPDX-License-Identifier: GPL-2.0-only
/* Drives the histogram unit. A queue is a lane, and its process writes the lane's registers. */
#include <linux/interrupt.h>
#include <linux/iopoll.h>
#include <linux/module.h>
#include <linux/pci.h>

#include <warpdrive.h>

#include "../registers.h"

/* Every register of a failed device reads as this. */
#define FAILED	U64_MAX

#define DRAIN_US	10000

struct histogram {
	void __iomem *regs;
	struct wd_device *wd;
	struct wd_usage at_open[HISTOGRAM_LANES];
};

static void __iomem *histogram_page(struct histogram *unit, unsigned int lane)
{
	return unit->regs + lane * HISTOGRAM_PAGE;
}

/* The read makes sure that the write has arrived. */
static int histogram_set_pasid(struct wd_queue *queue, u32 pasid)
{
	void __iomem *reg = histogram_page(queue->drvdata, queue->id) + HISTOGRAM_PASID;

	writeq(pasid, reg);
	return readq(reg) == pasid ? 0 : -EIO;
}

static int histogram_read_totals(struct histogram *unit, unsigned int lane, struct wd_usage *totals)
{
	void __iomem *page = histogram_page(unit, lane);

	totals->time_ns = readq(page + HISTOGRAM_CYCLES) * HISTOGRAM_CYCLE_NS;
	totals->jobs = readq(page + HISTOGRAM_JOBS);
	totals->bytes = readq(page + HISTOGRAM_BYTES);
	totals->faults = readq(page + HISTOGRAM_FAULTS);
	return totals->faults == FAILED ? -EIO : 0;
}

static int histogram_open(struct wd_queue *queue)
{
	struct histogram *unit = queue->drvdata;

	return histogram_read_totals(unit, queue->id, &unit->at_open[queue->id]);
}

static int histogram_start(struct wd_queue *queue)
{
	return histogram_set_pasid(queue, queue->binding->pasid);
}

static void histogram_stop(struct wd_queue *queue)
{
	histogram_set_pasid(queue, 0);
}

static __poll_t histogram_poll(struct wd_queue *queue)
{
	void __iomem *page = histogram_page(queue->drvdata, queue->id) + HISTOGRAM_USER;
	u64 status = readq(page + HISTOGRAM_STATUS);

	if (status == FAILED)
		return EPOLLERR;
	return status == HISTOGRAM_DONE || status == HISTOGRAM_FAULT ? EPOLLIN : 0;
}

static int histogram_read_usage(struct wd_queue *queue, struct wd_usage *usage)
{
	struct histogram *unit = queue->drvdata;
	const struct wd_usage *before = &unit->at_open[queue->id];
	int err = histogram_read_totals(unit, queue->id, usage);

	usage->time_ns -= before->time_ns;
	usage->jobs -= before->jobs;
	usage->bytes -= before->bytes;
	usage->faults -= before->faults;
	return err;
}

static void histogram_read_stats(void *unit, struct wd_stats *stats)
{
	struct wd_usage totals;

	*stats = (struct wd_stats){};
	for (int i = 0; i < HISTOGRAM_LANES && !histogram_read_totals(unit, i, &totals); i++) {
		stats->jobs += totals.jobs;
		stats->bytes += totals.bytes;
		stats->faults += totals.faults;
	}
}

/* The watchdog sees a failed device as work that never ends, and isolates it. */
static u64 histogram_oldest_work(void *unit, u32 *queue_id)
{
	*queue_id = U32_MAX;
	return readq(histogram_page(unit, 0) + HISTOGRAM_PASID) == FAILED;
}

static int histogram_reset(void *unit, struct wd_queue *culprit)
{
	return -EIO;
}

static void histogram_resume_faults(void *unit)
{
	writeq(0, histogram_page(unit, 0) + HISTOGRAM_PAUSE);
}

/* A failed unit counts as drained, or no device could ever unbind again. */
static bool histogram_pause_faults(void *unit)
{
	void __iomem *reg = histogram_page(unit, 0) + HISTOGRAM_PAUSE;
	u64 drained;

	writeq(1, reg);
	if (!readq_poll_timeout(reg, drained, drained, 500, DRAIN_US))
		return true;
	histogram_resume_faults(unit);
	return false;
}

static const struct wd_ops histogram_ops = {
	.open = histogram_open,
	.start = histogram_start,
	.stop = histogram_stop,
	.poll = histogram_poll,
	.read_usage = histogram_read_usage,
	.read_stats = histogram_read_stats,
	.oldest_work = histogram_oldest_work,
	.reset = histogram_reset,
	.pause_faults = histogram_pause_faults,
	.resume_faults = histogram_resume_faults,
};

static irqreturn_t histogram_interrupt(int irq, void *data)
{
	struct histogram *unit = data;

	for (int lane = 0; lane < HISTOGRAM_LANES; lane++)
		wd_device_wake(unit->wd, lane);
	return IRQ_HANDLED;
}

static int histogram_probe(struct pci_dev *pdev, const struct pci_device_id *id)
{
	struct histogram *unit = devm_kzalloc(&pdev->dev, sizeof(*unit), GFP_KERNEL);
	const struct wd_device_info info = {
		.parent = &pdev->dev,
		.driver = KBUILD_MODNAME,
		.api = HISTOGRAM_API,
		.algorithms = "histogram\n",
		.queues = HISTOGRAM_LANES,
		.workers = HISTOGRAM_LANES,
		.mmio_size = HISTOGRAM_PAGE,
		.mmio_base = pci_resource_start(pdev, 0) + HISTOGRAM_USER,
		.ops = &histogram_ops,
		.drvdata = unit,
	};
	int err;

	if (!unit)
		return -ENOMEM;
	pci_set_drvdata(pdev, unit);
	err = pcim_enable_device(pdev);
	if (err)
		return err;
	unit->regs = pcim_iomap_region(pdev, 0, KBUILD_MODNAME);
	if (IS_ERR(unit->regs))
		return PTR_ERR(unit->regs);
	pci_set_master(pdev);
	err = pci_alloc_irq_vectors(pdev, 1, 1, PCI_IRQ_MSIX);
	if (err < 0)
		return err;

	/* The handler needs unit->wd. So the interrupt stays masked until that is set. */
	err = devm_request_irq(&pdev->dev, pci_irq_vector(pdev, 0), histogram_interrupt,
			       IRQF_NO_AUTOEN, KBUILD_MODNAME, unit);
	if (err)
		return err;
	unit->wd = wd_device_register(&info);
	if (IS_ERR(unit->wd))
		return PTR_ERR(unit->wd);
	enable_irq(pci_irq_vector(pdev, 0));
	return 0;
}

static void histogram_remove(struct pci_dev *pdev)
{
	struct histogram *unit = pci_get_drvdata(pdev);

	disable_irq(pci_irq_vector(pdev, 0));
	wd_device_unregister(unit->wd);
}

static const struct pci_device_id histogram_ids[] = {
	{ PCI_DEVICE(HISTOGRAM_VENDOR, HISTOGRAM_DEVICE) },
	{ }
};
MODULE_DEVICE_TABLE(pci, histogram_ids);

static struct pci_driver histogram_driver = {
	.name = KBUILD_MODNAME,
	.id_table = histogram_ids,
	.probe = histogram_probe,
	.remove = histogram_remove,
};
module_pci_driver(histogram_driver);

MODULE_DESCRIPTION("The sample histogram unit");
MODULE_LICENSE("GPL");
