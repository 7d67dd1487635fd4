// SPDX-License-Identifier: GPL-2.0-only
/* Sends commands to the device through its registers, and notices when it has failed. */
#include <linux/iopoll.h>

#include "pci.h"

#define POLL_US		20
#define TIMEOUT_US	(5 * USEC_PER_SEC)

#define LOST		"was reset, disabled or removed without notice"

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

bool wd_pci_is_enabled(struct wd_pci *pci)
{
	u16 command;

	return !pci_read_config_word(pci->pdev, PCI_COMMAND, &command) &&
	       !PCI_POSSIBLE_ERROR(command) && command & PCI_COMMAND_MEMORY &&
	       command & PCI_COMMAND_MASTER;
}

/* This turns bus mastering off, so that even a failed stop ends the device's access to memory. */
static void wd_pci_cut_off_locked(struct wd_pci *pci)
{
	lockdep_assert_held(&pci->command_lock);
	WRITE_ONCE(pci->failed, true);
	pci_clear_master(pci->pdev);
}

void wd_pci_cut_off(struct wd_pci *pci)
{
	guard(mutex)(&pci->command_lock);
	wd_pci_cut_off_locked(pci);
}

static void wd_pci_fail(struct wd_pci *pci, const char *cause)
{
	wd_pci_cut_off_locked(pci);
	pci_warn(pci->pdev, "the device %s; ending its jobs\n", cause);
	wd_pci_recovery_start(pci);
}

static bool wd_pci_check_locked(struct wd_pci *pci)
{
	lockdep_assert_held(&pci->command_lock);
	if (pci->failed)
		return false;
	if (readl(pci->regs + WDA_REG_CMD_STATUS) == WDA_CMD_QUEUES_LOST || !wd_pci_answers(pci))
		wd_pci_fail(pci, LOST);
	return !pci->failed;
}

/* Returns whether the device works and still has its queues. If not, a recovery follows. */
bool wd_pci_check(struct wd_pci *pci)
{
	guard(mutex)(&pci->command_lock);
	if (!pci->failed && !wd_pci_is_enabled(pci))
		wd_pci_fail(pci, LOST);
	return wd_pci_check_locked(pci);
}

/* Returns the command's status, which is WDA_CMD_RUNNING if it took too long. */
static u32 wd_pci_send(struct wd_pci *pci, enum wda_command command, u32 queue, u32 arg,
		       u64 address)
{
	u32 status;

	lockdep_assert_held(&pci->command_lock);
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
	if (!wd_pci_check_locked(pci))
		return -ENXIO;
	status = wd_pci_send(pci, command, queue, arg, address);
	result = readl(pci->regs + WDA_REG_CMD_RESULT);
	if (status == WDA_CMD_RUNNING)
		wd_pci_fail(pci, "did not finish a command");
	if (!wd_pci_check_locked(pci))
		return -ENXIO;
	return status == WDA_CMD_OK ? (int)(result & INT_MAX) : wd_pci_status_to_errno(status);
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
	return wd_pci_check_locked(pci) ? 0 : -ENXIO;
}

static void wd_pci_update_counters(struct wd_pci *pci)
{
	struct wd_stats stats;

	lockdep_assert_held(&pci->command_lock);
	if (pci->failed)
		return;
	stats.jobs = readq(pci->regs + WDA_REG_JOBS);
	stats.bytes = readq(pci->regs + WDA_REG_BYTES);
	stats.faults = readq(pci->regs + WDA_REG_FAULTS);
	stats.instructions = readq(pci->regs + WDA_REG_INSTRUCTIONS);
	if (wd_pci_check_locked(pci))
		pci->counters = stats;
}

/* While the device does not answer, this gives the last values that it gave. */
void wd_pci_read_counters(void *drvdata, struct wd_stats *stats)
{
	struct wd_pci *pci = drvdata;

	guard(mutex)(&pci->command_lock);
	wd_pci_update_counters(pci);
	*stats = pci->counters;
}

/* Releases every queue of the device, and accepts commands from now on. */
int wd_pci_commands_enable(struct wd_pci *pci)
{
	guard(mutex)(&pci->command_lock);
	if (wd_pci_send(pci, WDA_CMD_RESET, 0, 0, 0) != WDA_CMD_OK || !wd_pci_answers(pci)) {
		wd_pci_cut_off_locked(pci);
		return -EIO;
	}
	WRITE_ONCE(pci->failed, false);
	return 0;
}

void wd_pci_commands_disable(struct wd_pci *pci)
{
	guard(mutex)(&pci->command_lock);
	wd_pci_update_counters(pci);
	WRITE_ONCE(pci->failed, true);
}
