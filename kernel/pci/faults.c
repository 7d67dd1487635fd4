// SPDX-License-Identifier: GPL-2.0-only
/*
 * Holds page requests back while the core unbinds an address space. The devices
 * behind one IOMMU share its fault queue, so all of ours pause together.
 */
#include <linux/delay.h>

#include "pci.h"

/* A request of this age is a slow one, and not worth holding others up for. */
#define SLOW_MS	5

static DEFINE_MUTEX(pause_lock);	/* held from pause to resume; guards the list */
static LIST_HEAD(devices);

void wd_pci_faults_add(struct wd_pci *pci)
{
	guard(mutex)(&pause_lock);
	writel(0, pci->regs + WDA_REG_FAULT_PAUSE);
	list_add(&pci->node, &devices);
}

void wd_pci_faults_remove(struct wd_pci *pci)
{
	guard(mutex)(&pause_lock);
	list_del(&pci->node);
}

static void set_pause(bool pause)
{
	struct wd_pci *pci;

	list_for_each_entry(pci, &devices, node)
		writel(pause, pci->regs + WDA_REG_FAULT_PAUSE);
}

static bool drained(struct wd_pci *pci)
{
	unsigned long deadline = jiffies + msecs_to_jiffies(2 * SLOW_MS);

	for (;;) {
		u32 groups = readl(pci->regs + WDA_REG_FAULT_GROUPS);

		/* A device that has left the bus cannot say, and must not hold up its removal. */
		if (!groups || PCI_POSSIBLE_ERROR(groups))
			return true;
		if (readl(pci->regs + WDA_REG_FAULT_AGE_MS) >= SLOW_MS ||
		    time_after(jiffies, deadline))
			return false;
		fsleep(100);
	}
}

bool wd_pci_faults_pause(void *drvdata)
{
	struct wd_pci *pci;

	mutex_lock(&pause_lock);
	set_pause(true);
	list_for_each_entry(pci, &devices, node) {
		if (!drained(pci)) {
			wd_pci_faults_resume(drvdata);
			return false;
		}
	}
	return true;
}

void wd_pci_faults_resume(void *drvdata)
{
	set_pause(false);
	mutex_unlock(&pause_lock);
}
