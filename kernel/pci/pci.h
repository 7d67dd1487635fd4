/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Declares the parts of wd_pci, the driver of WDA on PCI Express. It only sets queues up and
 * forwards interrupts. Jobs go from the process to the device directly.
 */
#ifndef _WD_PCI_H
#define _WD_PCI_H

#include <linux/io.h>
#include <linux/mutex.h>
#include <linux/pci.h>

#include "wda_driver.h"
#include "wda_regs.h"

struct wd_pci {
	struct pci_dev *pdev;
	void __iomem *regs;
	void __iomem *doorbells;
	unsigned int queues;
	struct wd_device *wd;

	struct mutex command_lock;	/* guards the command registers and failed */
	bool failed;
};

/* command.c */
int wd_pci_command(struct wd_pci *pci, enum wda_command command, u32 queue, u32 arg, u64 address);
int wd_pci_read_usage(struct wd_queue *queue, struct wd_usage *usage);

/* queue.c */
extern const struct wd_ops wd_pci_ops;

/* faults.c */
bool wd_pci_faults_pause(void *drvdata);
void wd_pci_faults_resume(void *drvdata);

#endif /* _WD_PCI_H */
