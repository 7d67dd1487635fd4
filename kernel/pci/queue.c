// SPDX-License-Identifier: GPL-2.0-only
/* Turns the core's calls into commands. */
#include "pci.h"

static int command(struct wd_queue *queue, enum wda_command code, u32 arg)
{
	return wd_pci_command(queue->drvdata, code, queue->id, arg, queue->dus_dma);
}

static void wd_pci_close(struct wd_queue *queue)
{
	command(queue, WDA_CMD_RELEASE, 0);
	wda_driver_mark_gone(queue);
}

static int wd_pci_start(struct wd_queue *queue)
{
	return min(command(queue, WDA_CMD_START, queue->binding->pasid), 0);
}

static void wd_pci_stop(struct wd_queue *queue)
{
	command(queue, WDA_CMD_STOP, 0);
}

static void wd_pci_read_stats(void *drvdata, struct wd_stats *stats)
{
	struct wd_pci *pci = drvdata;

	stats->jobs = readq(pci->regs + WDA_REG_JOBS);
	stats->bytes = readq(pci->regs + WDA_REG_BYTES);
	stats->faults = readq(pci->regs + WDA_REG_FAULTS);
	stats->instructions = readq(pci->regs + WDA_REG_INSTRUCTIONS);
}

static int wd_pci_doorbell(struct wd_queue *queue, void *unused)
{
	struct wd_pci *pci = queue->drvdata;

	writel(1, pci->doorbells + (size_t)queue->id * WDA_DOORBELL_STRIDE);
	return 0;
}

static int wd_pci_stream_open(struct wd_queue *queue, void *arg)
{
	struct wda_stream_open *open = arg;
	int id = open->reserved ? -EINVAL : command(queue, WDA_CMD_STREAM_OPEN, open->op);

	if (id < 0)
		return id;
	open->stream = id;
	return 0;
}

static int wd_pci_stream_close(struct wd_queue *queue, void *arg)
{
	struct wda_stream_close *close = arg;

	return min(command(queue, WDA_CMD_STREAM_CLOSE, close->stream), 0);
}

static int wd_pci_cancel(struct wd_queue *queue, void *arg)
{
	struct wda_cancel *cancel = arg;

	if (cancel->reserved)
		return -EINVAL;
	return min(wd_pci_command(queue->drvdata, WDA_CMD_CANCEL, queue->id, 0, cancel->tag), 0);
}

static const struct wd_ioctl wd_pci_ioctls[] =
	WDA_IOCTLS(wd_pci_doorbell, wd_pci_stream_open, wd_pci_stream_close, wd_pci_cancel);

const struct wd_ops wd_pci_ops = {
	.close = wd_pci_close,
	.start = wd_pci_start,
	.stop = wd_pci_stop,
	.poll = wda_driver_poll,
	.read_stats = wd_pci_read_stats,
	.pause_faults = wd_pci_faults_pause,
	.resume_faults = wd_pci_faults_resume,
	.ioctls = wd_pci_ioctls,
};
