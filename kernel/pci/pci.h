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
#include <linux/workqueue.h>

#include "wda_driver.h"
#include "wda_regs.h"

struct wd_pci {
	struct pci_dev *pdev;
	void __iomem *regs;
	void __iomem *doorbells;
	size_t doorbell_stride;
	unsigned int queues;
	struct wd_device *wd;

	/* Lock order: the device lock -> the core's locks -> command_lock */
	struct mutex command_lock;	/* guards the command registers and the next two */
	bool failed;			/* or stopped; commands are refused until a restart */
	struct wd_stats counters;	/* as last read */

	struct delayed_work recovery;
	unsigned long failed_at;	/* in jiffies; read and written without a lock */
	struct pci_saved_state *config;	/* as it was at probe */
};

/* command.c */
int wd_pci_command(struct wd_pci *pci, enum wda_command command, u32 queue, u32 arg, u64 address);
int wd_pci_read_usage(struct wd_queue *queue, struct wd_usage *usage);
void wd_pci_read_counters(void *drvdata, struct wd_stats *stats);
int wd_pci_commands_enable(struct wd_pci *pci);
void wd_pci_commands_disable(struct wd_pci *pci);
void wd_pci_cut_off(struct wd_pci *pci);
bool wd_pci_is_enabled(struct wd_pci *pci);
bool wd_pci_check(struct wd_pci *pci);

/* recovery.c */
extern const struct pci_error_handlers wd_pci_error_handlers;
extern const struct dev_pm_ops wd_pci_pm_ops;
int wd_pci_recovery_init(struct wd_pci *pci);
void wd_pci_recovery_start(struct wd_pci *pci);
int wd_pci_recovery_open(struct wd_queue *queue);
void wd_pci_shutdown(struct pci_dev *pdev);

/* queue.c */
extern const struct wd_ops wd_pci_ops;

/* faults.c */
bool wd_pci_faults_pause(void *drvdata);
void wd_pci_faults_resume(void *drvdata);

#endif /* _WD_PCI_H */
