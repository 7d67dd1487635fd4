// SPDX-License-Identifier: GPL-2.0-only
/* Reads a queue's usage from the driver, and reports its bad accesses and timeouts. */
#include <linux/seq_file.h>

#include "core.h"

#define CREATE_TRACE_POINTS
#include "trace.h"

void wd_usage_update(struct wd_file *file)
{
	struct wd_usage usage = {};

	lockdep_assert_held(&file->lock);
	if (file->state == WD_FILE_DETACHED)
		return;
	if (file->wd->info.ops->read_usage && file->wd->info.ops->read_usage(&file->queue, &usage))
		return;
	/* What the device does not count, the core's scheduler may. */
	wd_scheduler_poll(file);
	usage.time_ns = usage.time_ns ?: file->share.time_ns;
	usage.jobs = usage.jobs ?: file->share.jobs;
	file->usage = usage;
}

void wd_usage_report(struct wd_file *file)
{
	lockdep_assert_held(&file->lock);
	wd_usage_update(file);
	if (file->usage.bad_accesses > file->reported_bad_accesses) {
		file->reported_bad_accesses = file->usage.bad_accesses;
		trace_wd_queue_fault(file);
		wd_event_send(WD_EVENT_FAULT, file->wd, file);
	}
	if (file->usage.timeouts > file->reported_timeouts) {
		file->reported_timeouts = file->usage.timeouts;
		trace_wd_queue_timeout(file);
		wd_event_send(WD_EVENT_TIMEOUT, file->wd, file);
	}
}

static void wd_usage_report_work(struct work_struct *work)
{
	struct wd_file *file = container_of(work, struct wd_file, report_work);

	/* This pairs with wd_queue_report(): we see the writes of a caller that found it set. */
	atomic_xchg(&file->report_pending, 0);
	scoped_guard(mutex, &file->lock) {
		wd_usage_report(file);
		wd_file_review_locked(file);
	}
	wd_file_put(file);
}

void wd_usage_init(struct wd_file *file)
{
	static atomic64_t cookies;

	file->cookie = atomic64_inc_return(&cookies);
	INIT_WORK(&file->report_work, wd_usage_report_work);
}

/**
 * wd_queue_report() - say that a queue's bad accesses or timeouts have risen
 * @queue: an open queue
 *
 * The core then calls wd_ops.read_usage, and sends netlink events and tracepoints.
 *
 * Context: any.
 */
void wd_queue_report(struct wd_queue *queue)
{
	struct wd_file *file = container_of(queue, struct wd_file, queue);

	/* The flag keeps queue_work() from failing, since we cannot drop a reference here. */
	if (!atomic_xchg(&file->report_pending, 1) && kref_get_unless_zero(&file->ref))
		WARN_ON_ONCE(!queue_work(wd_workqueue, &file->report_work));
}
EXPORT_SYMBOL_GPL(wd_queue_report);

/**
 * wd_device_report() - wd_queue_report() by number
 * @wd: the device
 * @queue_id: need not be open, or even valid
 *
 * Context: any.
 */
void wd_device_report(struct wd_device *wd, u32 queue_id)
{
	struct wd_file *file;

	guard(rcu)();
	file = xa_load(&wd->files, queue_id);
	if (file)
		wd_queue_report(&file->queue);
}
EXPORT_SYMBOL_GPL(wd_device_report);

void wd_file_show_fdinfo(struct seq_file *seq, struct file *filp)
{
	struct wd_file *file = filp->private_data;

	guard(mutex)(&file->lock);
	wd_usage_update(file);
	seq_printf(seq, "wd-device:\t%s\n", dev_name(&file->wd->dev));
	seq_printf(seq, "wd-queue:\t%u\n", file->queue.id);
	seq_printf(seq, "wd-class:\t%s\n", file->queue.policy.realtime ? "realtime" : "fair");
	seq_printf(seq, "wd-weight:\t%u\n", file->queue.policy.weight);
	seq_printf(seq, "wd-time-ns:\t%llu\n", file->usage.time_ns);
	seq_printf(seq, "wd-jobs:\t%llu\n", file->usage.jobs);
	seq_printf(seq, "wd-bytes:\t%llu\n", file->usage.bytes);
	seq_printf(seq, "wd-faults:\t%llu\n", file->usage.faults);
}
