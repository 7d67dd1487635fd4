// SPDX-License-Identifier: GPL-2.0-only
/* Sends commands to the device through its registers. */
#include <linux/iopoll.h>

#include "pci.h"

#define POLL_US		20
#define TIMEOUT_US	(5 * USEC_PER_SEC)

static int wd_pci_status_to_errno(u32 status)
{
	switch (status) {
	case WDA_CMD_INVALID:
		return -EINVAL;
	case WDA_CMD_NO_MEMORY:
		return -ENOMEM;
	case WDA_CMD_QUEUE_FULL:
		return -EMFILE;
	case WDA_CMD_DEVICE_FULL:
		return -ENOSPC;
	case WDA_CMD_NOT_FOUND:
		return -ENOENT;
	case WDA_CMD_STREAM_BUSY:
		return -EBUSY;
	default:
		return -EIO;
	}
}

/*
 * Returns the command's result or an errno. If the device does not answer, this turns its bus
 * mastering off, so that even a failed stop ends its access to memory.
 */
static int wd_pci_command_locked(struct wd_pci *pci, enum wda_command command, u32 queue, u32 arg,
				 u64 address)
{
	u32 status;

	lockdep_assert_held(&pci->command_lock);
	if (pci->failed)
		return -EIO;
	writel(queue, pci->regs + WDA_REG_CMD_QUEUE);
	writel(arg, pci->regs + WDA_REG_CMD_ARG);
	writeq(address, pci->regs + WDA_REG_CMD_ADDRESS);
	writel(command, pci->regs + WDA_REG_CMD);
	if (readl_poll_timeout(pci->regs + WDA_REG_CMD_STATUS, status, status != WDA_CMD_RUNNING,
			       POLL_US, TIMEOUT_US)) {
		dev_err(&pci->pdev->dev, "no answer to command %d; cutting the device off\n",
			command);
		pci_clear_master(pci->pdev);
		WRITE_ONCE(pci->failed, true);
		return -EIO;
	}
	if (status != WDA_CMD_OK)
		return wd_pci_status_to_errno(status);
	return readl(pci->regs + WDA_REG_CMD_RESULT) & INT_MAX;
}

int wd_pci_command(struct wd_pci *pci, enum wda_command command, u32 queue, u32 arg, u64 address)
{
	guard(mutex)(&pci->command_lock);
	return wd_pci_command_locked(pci, command, queue, arg, address);
}

int wd_pci_read_usage(struct wd_queue *queue, struct wd_usage *usage)
{
	struct wd_pci *pci = queue->drvdata;
	int err;

	guard(mutex)(&pci->command_lock);
	err = wd_pci_command_locked(pci, WDA_CMD_QUERY, queue->id, 0, 0);
	if (err < 0)
		return err;
	usage->time_ns = readq(pci->regs + WDA_REG_QUEUE_TIME_NS);
	usage->jobs = readq(pci->regs + WDA_REG_QUEUE_JOBS);
	usage->bytes = readq(pci->regs + WDA_REG_QUEUE_BYTES);
	usage->faults = readq(pci->regs + WDA_REG_QUEUE_FAULTS);
	usage->bad_accesses = readq(pci->regs + WDA_REG_QUEUE_BAD_ACCESSES);
	usage->bad_address = readq(pci->regs + WDA_REG_QUEUE_BAD_ADDRESS);
	usage->timeouts = readq(pci->regs + WDA_REG_QUEUE_TIMEOUTS);
	return 0;
}
