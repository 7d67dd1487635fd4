// SPDX-License-Identifier: GPL-2.0-only
/*
 * Handles the interrupts. Each CPU has a vector, and a queue uses that of the CPU where it was last
 * polled. So waking its waiter needs no second CPU.
 */
#include <linux/interrupt.h>

#include "pci.h"

/* All vectors share one list of events. */
static irqreturn_t wd_pci_interrupt(int irq, void *data)
{
	struct wd_pci *pci = data;
	u32 event;

	/* The loop is bounded, because processes can cause events as fast as we read them. */
	for (unsigned int i = 0; i < pci->queues; i++) {
		event = readl(pci->regs + WDA_REG_EVENT);
		if (event & WDA_EVENT_NONE)
			break;
		wd_device_wake(pci->recovery.wd, event & WDA_EVENT_QUEUE);
		if (event & WDA_EVENT_TROUBLE)
			wd_device_report(pci->recovery.wd, event & WDA_EVENT_QUEUE);
		if (!(event & WDA_EVENT_MORE))
			break;
	}
	return IRQ_HANDLED;
}

static void wd_pci_free_first_irqs(struct wd_pci *pci, unsigned int count)
{
	while (count--)
		free_irq(pci_irq_vector(pci->recovery.pdev, count), pci);
}

/*
 * The handler needs the core's device, so the interrupts stay masked until wd_pci_enable_irqs().
 * They are not managed ones: Linux shuts those down with their CPU, and a waiter would sleep on.
 */
int wd_pci_request_irqs(struct wd_pci *pci)
{
	struct pci_dev *pdev = pci->recovery.pdev;
	int ret;

	pci->queue_vectors = devm_kcalloc(&pdev->dev, pci->queues, sizeof(*pci->queue_vectors),
					  GFP_KERNEL);
	if (!pci->queue_vectors)
		return -ENOMEM;
	ret = pci_alloc_irq_vectors(pdev, 1, min_t(unsigned int, nr_cpu_ids, WDA_VECTORS),
				    PCI_IRQ_MSIX);
	if (ret < 0)
		return dev_err_probe(&pdev->dev, ret, "no MSI-X vector\n");
	pci->vectors = ret;
	for (unsigned int vector = 0; vector < pci->vectors; vector++) {
		ret = request_irq(pci_irq_vector(pdev, vector), wd_pci_interrupt, IRQF_NO_AUTOEN,
				  KBUILD_MODNAME, pci);
		if (ret) {
			wd_pci_free_first_irqs(pci, vector);
			return ret;
		}
	}
	return 0;
}

void wd_pci_enable_irqs(struct wd_pci *pci)
{
	for (unsigned int vector = 0; vector < pci->vectors; vector++) {
		int irq = pci_irq_vector(pci->recovery.pdev, vector);

		enable_irq(irq);
		/* This fails for a CPU that is offline, and then any other serves the vector. */
		irq_set_affinity(irq, cpumask_of(vector));
	}
}

void wd_pci_free_irqs(struct wd_pci *pci)
{
	wd_pci_free_first_irqs(pci, pci->vectors);
}

/* The caller may move to another CPU at any time. That only makes its next wake-up slower. */
void wd_pci_interrupt_here(struct wd_pci *pci, u32 queue_id)
{
	u32 vector = raw_smp_processor_id() % pci->vectors;

	if (pci->queue_vectors[queue_id] == vector)
		return;
	pci->queue_vectors[queue_id] = vector;
	writel(vector << WDA_VECTOR_SHIFT | queue_id, pci->regs + WDA_REG_QUEUE_VECTOR);
}
