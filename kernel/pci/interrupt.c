// SPDX-License-Identifier: GPL-2.0-only
/*
 * Handles the interrupts. The first CPUs have a vector each, and a queue uses that of the CPU where
 * it was last polled. So waking its waiter needs no second CPU.
 */
#include <linux/cpuhotplug.h>
#include <linux/interrupt.h>
#include <linux/sched/isolation.h>

#include "pci.h"

static enum cpuhp_state wd_pci_cpu_state;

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

/*
 * Linux moves an interrupt off a CPU that goes offline, and does not move it back. An isolated CPU
 * gets none, since the handler takes other processes' events too. A failure only costs speed.
 */
static int wd_pci_cpu_online(unsigned int cpu, struct hlist_node *node)
{
	struct wd_pci *pci = hlist_entry(node, struct wd_pci, cpu_node);

	if (cpu < pci->vectors && housekeeping_cpu(cpu, HK_TYPE_MANAGED_IRQ))
		irq_set_affinity(pci->irqs[cpu], cpumask_of(cpu));
	return 0;
}

int wd_pci_follow_cpus(void)
{
	int ret = cpuhp_setup_state_multi(CPUHP_AP_ONLINE_DYN, KBUILD_MODNAME ":online",
					  wd_pci_cpu_online, NULL);

	wd_pci_cpu_state = ret;
	return min(ret, 0);
}

void wd_pci_unfollow_cpus(void)
{
	cpuhp_remove_multi_state(wd_pci_cpu_state);
}

static void wd_pci_free_first_irqs(struct wd_pci *pci, unsigned int count)
{
	while (count--)
		free_irq(pci->irqs[count], pci);
}

/*
 * The handler needs the core's device, so the interrupts stay masked until wd_pci_enable_irqs().
 * They are not managed ones: Linux shuts those down with their CPU, and a waiter would sleep on.
 */
int wd_pci_request_irqs(struct wd_pci *pci)
{
	struct pci_dev *pdev = pci->recovery.pdev;
	unsigned int vector;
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
	for (vector = 0; vector < pci->vectors; vector++) {
		/* This takes a lock that nests outside those of CPU hotplug, on arm64. */
		pci->irqs[vector] = pci_irq_vector(pdev, vector);
		ret = request_irq(pci->irqs[vector], wd_pci_interrupt, IRQF_NO_AUTOEN,
				  KBUILD_MODNAME, pci);
		if (ret)
			goto free;
	}
	ret = cpuhp_state_add_instance(wd_pci_cpu_state, &pci->cpu_node);
	if (!ret)
		return 0;
free:
	wd_pci_free_first_irqs(pci, vector);
	return ret;
}

void wd_pci_enable_irqs(struct wd_pci *pci)
{
	for (unsigned int vector = 0; vector < pci->vectors; vector++)
		enable_irq(pci->irqs[vector]);
}

void wd_pci_free_irqs(struct wd_pci *pci)
{
	cpuhp_state_remove_instance_nocalls(wd_pci_cpu_state, &pci->cpu_node);
	wd_pci_free_first_irqs(pci, pci->vectors);
}

/* The caller may move to another CPU at any time. That only makes its next wake-up slower. */
void wd_pci_interrupt_here(struct wd_pci *pci, u32 queue_id)
{
	u32 cpu = raw_smp_processor_id(), vector = cpu < pci->vectors ? cpu : 0;

	if (pci->queue_vectors[queue_id] == vector)
		return;
	pci->queue_vectors[queue_id] = vector;
	writel(vector << WDA_VECTOR_SHIFT | queue_id, pci->regs + WDA_REG_QUEUE_VECTOR);
}
