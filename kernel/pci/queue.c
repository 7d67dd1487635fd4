// SPDX-License-Identifier: GPL-2.0-only
/* Turns the core's calls into commands. */
#include "pci.h"

static int wd_pci_queue_command(struct wd_queue *queue, enum wda_command code, u32 arg)
{
	return wd_pci_command(queue->drvdata, code, queue->id, arg, queue->dus_dma);
}

static int wd_pci_open(struct wd_queue *queue)
{
	struct wd_pci *pci = queue->drvdata;

	return wd_recovery_open(&pci->recovery);
}

static void wd_pci_close(struct wd_queue *queue)
{
	wd_pci_queue_command(queue, WDA_CMD_RELEASE, 0);
	wda_driver_mark_gone(queue);
}

static int wd_pci_start(struct wd_queue *queue)
{
	u32 arg = queue->binding->pasid | (IS_ENABLED(CONFIG_ARM64) ? WDA_START_IGNORE_TAGS : 0);
	struct wd_pci *pci = queue->drvdata;

	pci->queue_vectors[queue->id] = 0;
	return min(wd_pci_queue_command(queue, WDA_CMD_START, arg), 0);
}

static void wd_pci_stop(struct wd_queue *queue)
{
	wd_pci_queue_command(queue, WDA_CMD_STOP, 0);
}

static __poll_t wd_pci_poll(struct wd_queue *queue)
{
	wd_pci_interrupt_here(queue->drvdata, queue->id);
	return wda_driver_poll(queue);
}

static int wd_pci_pause(struct wd_queue *queue)
{
	return min(wd_pci_queue_command(queue, WDA_CMD_PAUSE, 1), 0);
}

static void wd_pci_resume(struct wd_queue *queue)
{
	wd_pci_queue_command(queue, WDA_CMD_PAUSE, 0);
}

static int wd_pci_set_policy(struct wd_queue *queue)
{
	const struct wd_policy *policy = &queue->policy;
	u32 arg = policy->weight | (policy->realtime ? WDA_POLICY_REALTIME : 0) |
		  (policy->round_robin ? WDA_POLICY_ROUND_ROBIN : 0) |
		  policy->nr_groups << WDA_LEVEL_SHIFT;
	int ret;

	for (u32 level = 0; level < policy->nr_groups; level++) {
		const struct wd_group *group = &policy->groups[level];

		ret = wd_pci_command(queue->drvdata, WDA_CMD_SET_GROUP, queue->id,
				     level << WDA_LEVEL_SHIFT | group->weight, group->id);
		if (ret < 0)
			return ret;
	}
	ret = wd_pci_command(queue->drvdata, WDA_CMD_SET_POLICY, queue->id, arg,
			     policy->max_job_ns);
	return min(ret, 0);
}

/* The watchdog's calls also find a reset that nobody announced. */
static u64 wd_pci_oldest_work(void *drvdata, u32 *queue_id)
{
	struct wd_pci *pci = drvdata;
	u64 turn = readq(pci->regs + WDA_REG_OLDEST_TURN);

	*queue_id = readl(pci->regs + WDA_REG_OLDEST_QUEUE);
	return wd_recovery_check(&pci->recovery) ? turn : 0;
}

static int wd_pci_reset(void *drvdata, struct wd_queue *culprit)
{
	int ret = wd_pci_command(drvdata, WDA_CMD_RECOVER, culprit ? culprit->id : 0, !!culprit, 0);

	/* The driver is now resetting the whole function, and isolates it if that fails. */
	return ret == -ENXIO ? 0 : min(ret, 0);
}

static int wd_pci_doorbell(struct wd_queue *queue, void *unused)
{
	struct wd_pci *pci = queue->drvdata;

	writel(1, pci->doorbells + queue->id * pci->doorbell_stride);
	return 0;
}

static int wd_pci_stream_open(struct wd_queue *queue, void *arg)
{
	struct wda_stream_open *open = arg;
	int id;

	if (open->reserved)
		return -EINVAL;
	id = wd_pci_queue_command(queue, WDA_CMD_STREAM_OPEN, open->op);
	if (id < 0)
		return id;
	open->stream = id;
	return 0;
}

static int wd_pci_stream_close(struct wd_queue *queue, void *arg)
{
	struct wda_stream_close *close = arg;

	return min(wd_pci_queue_command(queue, WDA_CMD_STREAM_CLOSE, close->stream), 0);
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

static const struct wd_parameter wd_pci_parameters[] = WDA_PARAMETERS;

const struct wd_ops wd_pci_ops = {
	.open = wd_pci_open,
	.close = wd_pci_close,
	.start = wd_pci_start,
	.stop = wd_pci_stop,
	.poll = wd_pci_poll,
	.pause = wd_pci_pause,
	.resume = wd_pci_resume,
	.read_stats = wd_pci_read_counters,
	.set_policy = wd_pci_set_policy,
	.read_usage = wd_pci_read_usage,
	.oldest_work = wd_pci_oldest_work,
	.reset = wd_pci_reset,
	.pause_faults = wd_pci_faults_pause,
	.resume_faults = wd_pci_faults_resume,
	.ioctls = wd_pci_ioctls,
	.parameters = wd_pci_parameters,
};
