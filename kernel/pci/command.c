// SPDX-License-Identifier: GPL-2.0-only
/* Sends commands to the device through its registers, and notices when it has failed. */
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

/* If nothing answers a read, the result is all ones on most machines, and 0 in QEMU. */
static bool wd_pci_answers(struct wd_pci *pci)
{
	return readl(pci->regs + WDA_REG_VERSION) == WDA_HW_VERSION;
}

/* Returns the command's status, which is WDA_CMD_RUNNING if it took too long. */
static u32 wd_pci_send(struct wd_pci *pci, enum wda_command command, u32 queue, u32 arg,
		       u64 address)
{
	u32 status;

	lockdep_assert_held(&pci->recovery.lock);
	writel(queue, pci->regs + WDA_REG_CMD_QUEUE);
	writel(arg, pci->regs + WDA_REG_CMD_ARG);
	writeq(address, pci->regs + WDA_REG_CMD_ADDRESS);
	writel(command, pci->regs + WDA_REG_CMD);
	readl_poll_timeout(pci->regs + WDA_REG_CMD_STATUS, status, status != WDA_CMD_RUNNING,
			   POLL_US, TIMEOUT_US);
	return status;
}

/* Returns the command's result or an errno. After ENXIO, the core will end every queue. */
static int wd_pci_command_locked(struct wd_pci *pci, enum wda_command command, u32 queue, u32 arg,
				 u64 address)
{
	u32 status, result;

	/* The command would overwrite the status that shows a reset. */
	if (!wd_recovery_check_locked(&pci->recovery))
		return -ENXIO;
	status = wd_pci_send(pci, command, queue, arg, address);
	result = readl(pci->regs + WDA_REG_CMD_RESULT);
	if (status == WDA_CMD_RUNNING)
		wd_recovery_fail(&pci->recovery, "did not finish a command");
	if (!wd_recovery_check_locked(&pci->recovery))
		return -ENXIO;
	return status == WDA_CMD_OK ? (int)(result & INT_MAX) : wd_pci_status_to_errno(status);
}

int wd_pci_command(struct wd_pci *pci, enum wda_command command, u32 queue, u32 arg, u64 address)
{
	guard(mutex)(&pci->recovery.lock);
	return wd_pci_command_locked(pci, command, queue, arg, address);
}

int wd_pci_read_usage(struct wd_queue *queue, struct wd_usage *usage)
{
	struct wd_pci *pci = queue->drvdata;
	int err;

	guard(mutex)(&pci->recovery.lock);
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
	return wd_recovery_check_locked(&pci->recovery) ? 0 : -ENXIO;
}

static void wd_pci_update_counters(struct wd_recovery *recovery)
{
	struct wd_pci *pci = to_wd_pci(recovery);
	struct wd_stats stats;

	stats.jobs = readq(pci->regs + WDA_REG_JOBS);
	stats.bytes = readq(pci->regs + WDA_REG_BYTES);
	stats.faults = readq(pci->regs + WDA_REG_FAULTS);
	stats.instructions = readq(pci->regs + WDA_REG_INSTRUCTIONS);
	stats.compiled = readq(pci->regs + WDA_REG_COMPILED);
	if (wd_recovery_check_locked(&pci->recovery))
		pci->counters = stats;
}

/* While the device does not answer, this gives the last values that it gave. */
void wd_pci_read_counters(void *drvdata, struct wd_stats *stats)
{
	struct wd_pci *pci = drvdata;

	guard(mutex)(&pci->recovery.lock);
	if (!pci->recovery.failed)
		wd_pci_update_counters(&pci->recovery);
	*stats = pci->counters;
}

static int wd_pci_restart(struct wd_recovery *recovery)
{
	struct wd_pci *pci = to_wd_pci(recovery);

	if (wd_pci_send(pci, WDA_CMD_RESET, 0, 0, 0) != WDA_CMD_OK || !wd_pci_answers(pci))
		return -EIO;
	pci_set_master(recovery->pdev);
	writel(0, pci->regs + WDA_REG_FAULT_PAUSE);
	return 0;
}

static bool wd_pci_works(struct wd_recovery *recovery)
{
	struct wd_pci *pci = to_wd_pci(recovery);

	return readl(pci->regs + WDA_REG_CMD_STATUS) != WDA_CMD_QUEUES_LOST && wd_pci_answers(pci);
}

const struct wd_recovery_ops wd_pci_recovery_ops = {
	.restart = wd_pci_restart,
	.works = wd_pci_works,
	.stop = wd_pci_update_counters,
};
