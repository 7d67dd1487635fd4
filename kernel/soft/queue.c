// SPDX-License-Identifier: GPL-2.0-only
/* Joins the core's queues to the engine's. */
#include <linux/slab.h>

#include "soft.h"

static struct wde_queue *engine_queue(struct wd_queue *core)
{
	struct soft_queue *queue = core->priv;

	return &queue->engine;
}

void wde_body_interrupt(struct wde_queue *queue)
{
	wd_queue_wake(container_of(queue, struct soft_queue, engine)->core);
}

static int soft_open(struct wd_queue *core)
{
	struct soft_queue *queue = kzalloc_obj(*queue, GFP_KERNEL_ACCOUNT);
	struct soft_device *soft = core->drvdata;

	if (!queue)
		return -ENOMEM;
	wde_queue_init(&queue->engine, &soft->engine);
	INIT_LIST_HEAD(&queue->fault);
	queue->core = core;
	core->priv = queue;
	return 0;
}

static void soft_close(struct wd_queue *core)
{
	wde_stream_close_all(engine_queue(core));
	wda_driver_mark_gone(core);
	kfree(core->priv);
}

static int soft_start(struct wd_queue *core)
{
	struct soft_queue *queue = core->priv;

	queue->space = core->binding->priv;
	wde_queue_start(&queue->engine, &queue->space->engine, core->dus);
	return 0;
}

static void soft_stop(struct wd_queue *core)
{
	wde_queue_stop(engine_queue(core));
}

static void soft_read_stats(void *drvdata, struct wd_stats *stats)
{
	struct soft_device *soft = drvdata;
	struct wde_stats engine;

	wde_engine_read_stats(&soft->engine, &engine);
	stats->jobs = engine.jobs;
	stats->bytes = engine.bytes;
	stats->faults = engine.faults;
	stats->instructions = engine.instructions;
}

static int soft_doorbell(struct wd_queue *core, void *unused)
{
	wde_queue_doorbell(engine_queue(core));
	return 0;
}

static int soft_stream_open(struct wd_queue *core, void *arg)
{
	struct wda_stream_open *open = arg;
	int id = open->reserved ? -EINVAL : wde_stream_open(engine_queue(core), open->op);

	if (id < 0)
		return id;
	open->stream = id;
	return 0;
}

static int soft_stream_close(struct wd_queue *core, void *arg)
{
	struct wda_stream_close *close = arg;

	return wde_stream_close(engine_queue(core), close->stream);
}

static int soft_cancel(struct wd_queue *core, void *arg)
{
	struct wda_cancel *cancel = arg;

	if (cancel->reserved)
		return -EINVAL;
	return wde_queue_cancel(engine_queue(core), cancel->tag);
}

static const struct wd_ioctl soft_ioctls[] =
	WDA_IOCTLS(soft_doorbell, soft_stream_open, soft_stream_close, soft_cancel);

const struct wd_ops soft_ops = {
	.open = soft_open,
	.close = soft_close,
	.start = soft_start,
	.stop = soft_stop,
	.poll = wda_driver_poll,
	.read_stats = soft_read_stats,
	.bind = soft_space_bind,
	.in_fault = soft_fault_in_progress,
	.unbind = soft_space_unbind,
	.ioctls = soft_ioctls,
};
