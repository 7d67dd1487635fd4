/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Declares the parts of wd_pci, the driver of WDA on PCI Express. It only sets queues up and
 * forwards interrupts. Jobs go from the process to the device directly.
 */
#ifndef _WD_PCI_H
#define _WD_PCI_H

#include <linux/io.h>

#include "warpdrive_recovery.h"
#include "wda_driver.h"
#include "wda_regs.h"

struct wd_pci {
	/* Lock order: the device lock -> the core's locks -> recovery.lock */
	struct wd_recovery recovery;	/* its lock guards the command registers and the next */
	struct wd_stats counters;	/* as last read */

	void __iomem *regs;
	void __iomem *doorbells;
	size_t doorbell_stride;
	unsigned int queues;
	unsigned int vectors;
	int irqs[WDA_VECTORS];
	struct hlist_node cpu_node;
	u8 *queue_vectors;		/* by id; the core orders the calls for one queue */
};

static inline struct wd_pci *to_wd_pci(struct wd_recovery *recovery)
{
	return container_of(recovery, struct wd_pci, recovery);
}

/* command.c */
int wd_pci_command(struct wd_pci *pci, enum wda_command command, u32 queue, u32 arg, u64 address);
int wd_pci_read_usage(struct wd_queue *queue, struct wd_usage *usage);
void wd_pci_read_counters(void *drvdata, struct wd_stats *stats);
extern const struct wd_recovery_ops wd_pci_recovery_ops;

/* interrupt.c */
int wd_pci_follow_cpus(void);
void wd_pci_unfollow_cpus(void);
int wd_pci_request_irqs(struct wd_pci *pci);
void wd_pci_enable_irqs(struct wd_pci *pci);
void wd_pci_free_irqs(struct wd_pci *pci);
void wd_pci_interrupt_here(struct wd_pci *pci, u32 queue_id);

/* queue.c */
extern const struct wd_ops wd_pci_ops;

/* faults.c */
bool wd_pci_faults_pause(void *drvdata);
void wd_pci_faults_resume(void *drvdata);

#endif /* _WD_PCI_H */
