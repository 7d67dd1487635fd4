// SPDX-License-Identifier: GPL-2.0-only
/* Implements the core's callbacks by calling the engine. */
#include <linux/slab.h>

#include "soft.h"

static struct wde_queue *to_engine_queue(struct wd_queue *core)
{
	struct soft_queue *queue = core->priv;

	return &queue->engine;
}

static void wd_soft_wake_work(struct irq_work *work)
{
	wd_queue_wake(container_of(work, struct soft_queue, wake)->core);
}

/* A turn cannot sleep, and with PREEMPT_RT a wait queue's lock does. */
void wde_backend_interrupt(struct wde_queue *queue)
{
	if (IS_ENABLED(CONFIG_PREEMPT_RT))
		irq_work_queue(&to_soft_queue(queue)->wake);
	else
		wd_queue_wake(to_soft_queue(queue)->core);
}

void wde_backend_report(struct wde_queue *queue)
{
	wd_queue_report(to_soft_queue(queue)->core);
}

static int wd_soft_open(struct wd_queue *core)
{
	struct soft_queue *queue = kzalloc_obj(*queue, GFP_KERNEL_ACCOUNT);
	struct soft_device *soft = core->drvdata;

	if (!queue)
		return -ENOMEM;
	wde_queue_init(&queue->engine, &soft->engine, core->id);
	INIT_LIST_HEAD(&queue->offer);
	INIT_LIST_HEAD(&queue->reservation);
	init_irq_work(&queue->wake, wd_soft_wake_work);
	wd_soft_miss_init(queue);
	queue->core = core;
	core->priv = queue;
	return 0;
}

static void wd_soft_close(struct wd_queue *core)
{
	struct soft_queue *queue = core->priv;

	WARN_ON_ONCE(queue->thread || !list_empty(&queue->offer));
	irq_work_sync(&queue->wake);
	wde_stream_close_all(&queue->engine);
	wda_driver_mark_gone(core);
	kfree(queue);
}

static int wd_soft_start(struct wd_queue *core)
{
	struct soft_queue *queue = core->priv;

	queue->space = core->binding->priv;
	atomic_inc(&queue->space->nr_started);
	wde_queue_start(&queue->engine, &queue->space->engine, core->dus);
	return 0;
}

static void wd_soft_stop(struct wd_queue *core)
{
	struct soft_queue *queue = core->priv;

	wde_queue_stop(&queue->engine);
	wd_soft_withdraw(queue);
	atomic_dec(&queue->space->nr_started);
}

static int wd_soft_pause(struct wd_queue *core)
{
	wde_queue_set_paused(to_engine_queue(core), true);
	wd_soft_withdraw(core->priv);
	return 0;
}

static void wd_soft_resume(struct wd_queue *core)
{
	wde_queue_set_paused(to_engine_queue(core), false);
}

static void wd_soft_read_stats(void *drvdata, struct wd_stats *stats)
{
	struct soft_device *soft = drvdata;
	struct wde_stats engine;

	wde_engine_read_stats(&soft->engine, &engine);
	stats->jobs = engine.jobs;
	stats->bytes = engine.bytes;
	stats->faults = engine.faults;
	stats->instructions = engine.instructions;
}

static int wd_soft_set_policy(struct wd_queue *core)
{
	const struct wde_policy policy = {
		.weight = core->policy.weight,
		.realtime = core->policy.realtime,
		.round_robin = core->policy.round_robin,
		.max_job_ns = core->policy.max_job_ns,
	};
	struct soft_space *space = core->binding->priv;
	struct wde_group groups[WDE_MAX_GROUPS];
	int err;

	BUILD_BUG_ON(WDE_MAX_GROUPS != WD_MAX_GROUPS);
	for (unsigned int i = 0; i < core->policy.nr_groups; i++) {
		groups[i].id = core->policy.groups[i].id;
		groups[i].weight = core->policy.groups[i].weight;
	}
	err = wde_space_set_groups(&space->engine, groups, core->policy.nr_groups);
	if (!err)
		wde_queue_set_policy(to_engine_queue(core), &policy);
	return err;
}

static int wd_soft_read_usage(struct wd_queue *core, struct wd_usage *usage)
{
	struct wde_usage engine;

	wde_queue_read_usage(to_engine_queue(core), &engine);
	usage->time_ns = engine.time_ns;
	usage->jobs = engine.jobs;
	usage->bytes = engine.bytes;
	usage->faults = engine.faults;
	usage->bad_accesses = engine.bad_accesses;
	usage->bad_address = engine.bad_address;
	usage->timeouts = engine.timeouts;
	return 0;
}

static u64 wd_soft_oldest_work(void *drvdata, u32 *queue_id)
{
	struct soft_device *soft = drvdata;

	return wde_engine_oldest_turn(&soft->engine, queue_id);
}

static int wd_soft_reset(void *drvdata, struct wd_queue *culprit)
{
	struct soft_device *soft = drvdata;

	wde_engine_reset(&soft->engine, culprit ? to_engine_queue(culprit) : NULL);
	return 0;
}

static int wd_soft_doorbell(struct wd_queue *core, void *unused)
{
	wde_queue_doorbell(to_engine_queue(core));
	return 0;
}

static int wd_soft_stream_open(struct wd_queue *core, void *arg)
{
	struct wda_stream_open *open = arg;
	int id = open->reserved ? -EINVAL : wde_stream_open(to_engine_queue(core), open->op);

	if (id < 0)
		return id;
	open->stream = id;
	return 0;
}

static int wd_soft_stream_close(struct wd_queue *core, void *arg)
{
	struct wda_stream_close *close = arg;

	return wde_stream_close(to_engine_queue(core), close->stream);
}

static int wd_soft_cancel(struct wd_queue *core, void *arg)
{
	struct wda_cancel *cancel = arg;

	if (cancel->reserved)
		return -EINVAL;
	return wde_queue_cancel(to_engine_queue(core), cancel->tag);
}

static const struct wd_ioctl soft_ioctls[] =
	WDA_IOCTLS(wd_soft_doorbell, wd_soft_stream_open, wd_soft_stream_close, wd_soft_cancel);

static const struct wd_parameter soft_parameters[] = WDA_PARAMETERS;

const struct wd_ops wd_soft_ops = {
	.open = wd_soft_open,
	.close = wd_soft_close,
	.start = wd_soft_start,
	.stop = wd_soft_stop,
	.poll = wda_driver_poll,
	.pause = wd_soft_pause,
	.resume = wd_soft_resume,
	.read_stats = wd_soft_read_stats,
	.set_policy = wd_soft_set_policy,
	.read_usage = wd_soft_read_usage,
	.oldest_work = wd_soft_oldest_work,
	.reset = wd_soft_reset,
	.bind = wd_soft_space_bind,
	.prepare = wd_soft_threads_prepare,
	.in_fault = wd_soft_threads_are_busy,
	.unbind = wd_soft_space_unbind,
	.ioctls = soft_ioctls,
	.parameters = soft_parameters,
};
