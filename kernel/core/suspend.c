// SPDX-License-Identifier: GPL-2.0-only
/* Takes a device out of use while a reset, an error or a sleep state takes its queues away. */
#include "core.h"

static bool wd_device_set_suspended(struct wd_device *wd, bool suspended)
{
	bool changed;

	down_write(&wd->suspend_lock);
	changed = wd->suspended != suspended;
	wd->suspended = suspended;
	up_write(&wd->suspend_lock);
	return changed;
}

/**
 * wd_device_suspend() - say that the device will lose its queues, or has lost them
 * @wd: the device
 *
 * Stops and closes every queue, as removal does. Until wd_device_resume(), opening
 * a queue fails with EAGAIN, and the only callbacks are those for statistics and
 * for unbinding. This waits for no page. A second call does nothing more.
 */
void wd_device_suspend(struct wd_device *wd)
{
	wd_device_set_suspended(wd, true);
	cancel_delayed_work_sync(&wd->watchdog);
	wd_file_detach_all(wd);
	cancel_delayed_work_sync(&wd->scheduler.work);
	/* After the reset, a late answer could be taken for that of a new request. */
	wd_requests_refuse(wd, true);
	wd_requests_refuse(wd, false);
}
EXPORT_SYMBOL_GPL(wd_device_suspend);

/**
 * wd_device_resume() - say that the device can run queues again
 * @wd: the device
 *
 * Sends the event of a reset. It does nothing unless the device is suspended.
 */
void wd_device_resume(struct wd_device *wd)
{
	if (wd_device_set_suspended(wd, false))
		wd_event_send(WD_EVENT_RESET, wd, NULL);
}
EXPORT_SYMBOL_GPL(wd_device_resume);

/**
 * wd_device_fail() - say that a suspended device will not resume
 * @wd: the device
 *
 * Isolates the device, so that opening a queue fails with ENODEV, and ends the
 * suspension. If the administrator ends the isolation, wd_ops.open is called again.
 */
void wd_device_fail(struct wd_device *wd)
{
	wd_device_isolate(wd);
	wd_device_set_suspended(wd, false);
}
EXPORT_SYMBOL_GPL(wd_device_fail);
