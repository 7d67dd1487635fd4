// SPDX-License-Identifier: GPL-2.0-only
/* The device's command registers. */
#include <linux/iopoll.h>

#include "pci.h"

#define POLL_US		20
#define TIMEOUT_US	(5 * USEC_PER_SEC)

static int status_to_errno(u32 status)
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
 * Returns the command's result or an errno. A device that does not answer is
 * cut off from memory, which keeps the promise of a stop in any case.
 */
int wd_pci_command(struct wd_pci *pci, enum wda_command command, u32 queue, u32 arg, u64 address)
{
	u32 status;

	guard(mutex)(&pci->command_lock);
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
		pci->failed = true;
		return -EIO;
	}
	if (status != WDA_CMD_OK)
		return status_to_errno(status);
	return readl(pci->regs + WDA_REG_CMD_RESULT) & INT_MAX;
}
