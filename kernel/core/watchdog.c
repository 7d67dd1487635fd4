// SPDX-License-Identifier: GPL-2.0-only
/*
 * Checks a device periodically for a hang, and resets or isolates it. The same work item follows
 * changes for which the kernel has no notifier, such as those of nice and cpu.weight.
 */
#include <linux/ktime.h>

#include "core.h"
#include "trace.h"

#define PERIOD_MS	250
#define HOUR_S		3600

void wd_device_isolate(struct wd_device *wd)
{
	if (xchg(&wd->settings.isolate, true))
		return;
	dev_warn(&wd->dev, "taken out of service\n");
	wd_file_detach_all(wd);
	wd_event_send(WD_EVENT_ISOLATED, wd, NULL);
}

/* Records a reset, and returns the number of resets in the last hour. */
static unsigned int wd_device_count_reset(struct wd_device *wd)
{
	unsigned long now = ktime_get_seconds(), number;
	unsigned int count = 1;
	void *time;

	WARN_ON_ONCE(current_work() != &wd->watchdog.work);
	xa_for_each(&wd->reset_times, number, time) {
		if (now - xa_to_value(time) < HOUR_S)
			count++;
		else
			xa_erase(&wd->reset_times, number);
	}
	xa_store(&wd->reset_times, wd->resets, xa_mk_value(now), GFP_KERNEL);
	WRITE_ONCE(wd->resets, wd->resets + 1);
	return count;
}

static int wd_device_reset(struct wd_device *wd, struct wd_file *culprit)
{
	unsigned int strategy = READ_ONCE(wd->settings.isolate_strategy);
	unsigned int count = wd_device_count_reset(wd);
	int err = -EOPNOTSUPP;

	if (culprit)
		lockdep_assert_held(&culprit->lock);
	if (wd->info.ops->reset)
		err = wd->info.ops->reset(wd->info.drvdata, culprit ? &culprit->queue : NULL);
	if (culprit)
		dev_warn(&wd->dev, "hung on queue %u of process %d; reset %s\n", culprit->queue.id,
			 pid_nr(culprit->opener), err ? "failed" : "done");
	else
		dev_warn(&wd->dev, "hung; reset %s\n", err ? "failed" : "done");
	trace_wd_device_reset(wd, culprit, err);
	wd_event_send(WD_EVENT_RESET, wd, culprit);
	return err ?: strategy && count >= strategy ? -EIO : 0;
}

/* Stays with one worker for as long as it makes no progress, and else moves to the next. */
static u64 wd_watchdog_slowest_work(struct wd_device *wd, u32 *queue_id)
{
	const struct wd_device_info *info = &wd->info;

	if (info->ops->oldest_work)
		return info->ops->oldest_work(info->drvdata, queue_id);
	for (unsigned int i = 0; i <= info->workers; i++) {
		u64 work = info->ops->read_worker(info->drvdata, wd->watched_worker, queue_id);

		/* Two workers may give the same number. */
		work = work ? work ^ (u64)wd->watched_worker << 48 : 0;
		if (work && (i || work == wd->watched_work))
			return work;
		wd->watched_worker = (wd->watched_worker + 1) % info->workers;
	}
	return 0;
}

/* The queue is checked again under its lock, because another queue may have its id by now. */
static void wd_device_recover(struct wd_device *wd, u32 queue_id)
{
	unsigned long id = queue_id;
	struct wd_file *file = wd_file_get_next(wd, &id);
	bool guilty = false;
	int err = 0;

	if (file) {
		scoped_guard(mutex, &file->lock) {
			guilty = file->state == WD_FILE_STARTED &&
				 wd_watchdog_slowest_work(wd, &queue_id) == wd->watched_work &&
				 queue_id == id;
			if (guilty)
				err = wd_device_reset(wd, file);
		}
	}
	if (!guilty && wd_watchdog_slowest_work(wd, &queue_id) == wd->watched_work)
		err = wd_device_reset(wd, NULL);
	if (err)
		wd_device_isolate(wd);
	if (guilty)
		wd_file_detach(file);
	if (file)
		wd_file_put(file);
}

/* This counts periods and not clock time, so that a paused virtual machine does not look hung. */
static void wd_watchdog_check(struct wd_device *wd)
{
	u32 queue_id = U32_MAX;
	u64 work = wd_watchdog_slowest_work(wd, &queue_id);

	wd->watched_ms = work && work == wd->watched_work ? wd->watched_ms + PERIOD_MS : 0;
	wd->watched_work = work;
	if (wd->watched_ms < READ_ONCE(wd->settings.watchdog_ms))
		return;
	wd_device_recover(wd, queue_id);
	wd->watched_work = 0;
}

static void wd_watchdog_check_files(struct wd_device *wd)
{
	struct wd_file *file;

	for (unsigned long id = 0; (file = wd_file_get_next(wd, &id)); id++) {
		wd_owner_check(file);
		wd_file_review(file);
		wd_file_put(file);
		cond_resched();
	}
	wd_threads_end_orphans();
	wd_stops_check_soon(wd);
}

static void wd_watchdog_work(struct work_struct *work)
{
	struct wd_device *wd = container_of(work, struct wd_device, watchdog.work);

	/* An open may have raced with wd_device_isolate(). */
	if (READ_ONCE(wd->settings.isolate))
		wd_file_detach_all(wd);
	if (wd->info.ops->oldest_work || wd->info.ops->read_worker)
		wd_watchdog_check(wd);
	wd_watchdog_check_files(wd);
	/* Keep watching work whose queue has closed, so that the next user finds no hang. */
	if (atomic_read(&wd->nr_files) || (wd->watched_work && !READ_ONCE(wd->settings.isolate)))
		wd_watchdog_start(wd);
}

void wd_watchdog_start(struct wd_device *wd)
{
	queue_delayed_work(wd_workqueue, &wd->watchdog, msecs_to_jiffies(PERIOD_MS));
}

void wd_watchdog_init(struct wd_device *wd)
{
	xa_init(&wd->reset_times);
	INIT_DELAYED_WORK(&wd->watchdog, wd_watchdog_work);
}
