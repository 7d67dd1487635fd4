// SPDX-License-Identifier: GPL-2.0-only
/*
 * Drives the histogram unit. The unit only serves its queues in turn. The core adds shares,
 * accounting and a watchdog, through read_ring, read_worker, pause and resume.
 */
#include <linux/dma-mapping.h>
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
};

static void __iomem *histogram_control(struct wd_queue *queue, unsigned int reg)
{
	struct histogram *unit = queue->drvdata;

	return unit->regs + HISTOGRAM_CONTROLS + queue->id * HISTOGRAM_CONTROL_SIZE + reg;
}

/* The read makes sure that the write has arrived. */
static int histogram_set_pasid(struct wd_queue *queue, u32 pasid)
{
	writeq(pasid, histogram_control(queue, HISTOGRAM_PASID));
	return readq(histogram_control(queue, HISTOGRAM_PASID)) == pasid ? 0 : -EIO;
}

static int histogram_start(struct wd_queue *queue)
{
	writeq(queue->dus_dma, histogram_control(queue, HISTOGRAM_RING));
	return histogram_set_pasid(queue, queue->binding->pasid);
}

static void histogram_stop(struct wd_queue *queue)
{
	histogram_set_pasid(queue, 0);
}

/* A process that writes nonsense in its ring only gets a wrong answer for itself. */
static __poll_t histogram_poll(struct wd_queue *queue)
{
	u64 state = readq(histogram_control(queue, HISTOGRAM_STATE));
	struct histogram_ring *ring = queue->dus;

	if (state & HISTOGRAM_BROKEN)
		return EPOLLERR;
	return state >> HISTOGRAM_ENDED_SHIFT > READ_ONCE(ring->taken) ? EPOLLIN : 0;
}

static int histogram_pause(struct wd_queue *queue)
{
	writeq(1, histogram_control(queue, HISTOGRAM_PAUSE));
	return 0;
}

static void histogram_resume(struct wd_queue *queue)
{
	writeq(0, histogram_control(queue, HISTOGRAM_PAUSE));
}

/* The core bases shares on this, so it must not come from the ring. */
static int histogram_read_ring(struct wd_queue *queue, struct wd_ring *ring)
{
	u64 state = readq(histogram_control(queue, HISTOGRAM_STATE));

	ring->completed = state >> HISTOGRAM_ENDED_SHIFT;
	ring->pending = state & HISTOGRAM_PENDING;
	return state == FAILED ? -EIO : 0;
}

/* A failed unit looks like a worker that makes no progress, so the watchdog finds it. */
static u64 histogram_read_worker(void *drvdata, unsigned int worker, u32 *queue_id)
{
	struct histogram *unit = drvdata;
	u64 progress = readq(unit->regs + HISTOGRAM_WORKER);

	*queue_id = progress == FAILED ? U32_MAX : progress % HISTOGRAM_QUEUES;
	return progress;
}

/* The worker goes on to the next queue when its job is dropped. */
static int histogram_reset(void *drvdata, struct wd_queue *culprit)
{
	return culprit ? histogram_set_pasid(culprit, 0) : -EIO;
}

static void histogram_read_stats(void *drvdata, struct wd_stats *stats)
{
	struct histogram *unit = drvdata;

	*stats = (struct wd_stats){
		.jobs = readq(unit->regs + HISTOGRAM_JOBS),
		.bytes = readq(unit->regs + HISTOGRAM_BYTES),
		.faults = readq(unit->regs + HISTOGRAM_FAULTS),
	};
	if (stats->faults == FAILED)
		*stats = (struct wd_stats){};
}

static void histogram_resume_faults(void *drvdata)
{
	struct histogram *unit = drvdata;

	writeq(0, unit->regs + HISTOGRAM_HOLD_FAULTS);
}

/* A failed unit counts as drained, or no device could ever unbind again. */
static bool histogram_pause_faults(void *drvdata)
{
	struct histogram *unit = drvdata;
	void __iomem *reg = unit->regs + HISTOGRAM_HOLD_FAULTS;
	u64 drained;

	writeq(1, reg);
	if (!readq_poll_timeout(reg, drained, drained, 500, DRAIN_US))
		return true;
	histogram_resume_faults(unit);
	return false;
}

static const struct wd_ops histogram_ops = {
	.start = histogram_start,
	.stop = histogram_stop,
	.poll = histogram_poll,
	.pause = histogram_pause,
	.resume = histogram_resume,
	.read_ring = histogram_read_ring,
	.read_worker = histogram_read_worker,
	.reset = histogram_reset,
	.read_stats = histogram_read_stats,
	.pause_faults = histogram_pause_faults,
	.resume_faults = histogram_resume_faults,
};

static irqreturn_t histogram_interrupt(int irq, void *data)
{
	struct histogram *unit = data;
	unsigned long events = readq(unit->regs + HISTOGRAM_EVENTS);
	unsigned int id;

	for_each_set_bit(id, &events, HISTOGRAM_QUEUES)
		wd_device_wake(unit->wd, id);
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
		.queues = HISTOGRAM_QUEUES,
		.mmio_size = PAGE_SIZE,
		.mmio_stride = HISTOGRAM_PAGE,
		.mmio_base = pci_resource_start(pdev, 0) + HISTOGRAM_DOORBELLS,
		.dus_size = sizeof(struct histogram_ring),
		.dus_dma = true,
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
	err = dma_set_mask_and_coherent(&pdev->dev, DMA_BIT_MASK(64));
	if (err)
		return dev_err_probe(&pdev->dev, err, "the DMA mask is too small\n");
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

/* A function or bus reset empties the unit's queues. */
static void histogram_reset_prepare(struct pci_dev *pdev)
{
	struct histogram *unit = pci_get_drvdata(pdev);

	wd_device_suspend(unit->wd);
}

static void histogram_reset_done(struct pci_dev *pdev)
{
	struct histogram *unit = pci_get_drvdata(pdev);

	wd_device_resume(unit->wd);
}

static const struct pci_error_handlers histogram_error_handlers = {
	.reset_prepare = histogram_reset_prepare,
	.reset_done = histogram_reset_done,
};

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
	.err_handler = &histogram_error_handlers,
};
module_pci_driver(histogram_driver);

MODULE_DESCRIPTION("The sample histogram unit");
MODULE_LICENSE("GPL");
