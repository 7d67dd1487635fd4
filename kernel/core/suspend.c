// SPDX-License-Identifier: GPL-2.0-only
/* Takes a device out of use while a reset, an error or a sleep state takes its queues away. */
#include <linux/wait_bit.h>

#include "core.h"

#define UNBIND_PATIENCE	HZ

static bool wd_device_set_suspended(struct wd_device *wd, bool suspended)
{
	bool changed;

	down_write(&wd->suspend_lock);
	changed = wd->suspended != suspended;
	wd->suspended = suspended;
	up_write(&wd->suspend_lock);
	return changed;
}

/*
 * Unbinding drains the requests that the IOMMU has not passed on yet, and leaves no PASID whose
 * invalidations a silent device would miss. Also, Intel's driver cannot detach a PASID for a reset
 * while its process exits. Where Linux serves the requests, a slow page delays every unbind, so
 * this waits only while there is progress.
 */
static void wd_device_await_unbinding(struct wd_device *wd)
{
	int before;

	mod_delayed_work(wd_workqueue, &wd->unbind, 0);
	do {
		before = atomic_read(&wd->nr_bindings);
	} while (!wait_var_event_timeout(&wd->nr_bindings, !atomic_read(&wd->nr_bindings),
					 UNBIND_PATIENCE) &&
		 atomic_read(&wd->nr_bindings) < before);
}

static void wd_device_end_suspension(struct wd_device *wd)
{
	wd_requests_refuse(wd, false);
	wd_device_set_suspended(wd, false);
}

/**
 * wd_device_suspend() - say that the device will lose its queues, or has lost them
 * @wd: the device
 *
 * Stops and closes every queue, as removal does, answers every page request, and
 * unbinds. Until wd_device_resume(), opening a queue fails with EAGAIN, and the only
 * callbacks are those for statistics and for unbinding. This gives up on unbinding
 * after a second without progress. A second call does nothing more. The driver must
 * not make this call from a callback, or at the same time as wd_device_resume() or
 * wd_device_fail().
 */
void wd_device_suspend(struct wd_device *wd)
{
	if (!wd_device_set_suspended(wd, true))
		return;
	cancel_delayed_work_sync(&wd->watchdog);
	wd_file_detach_all(wd);
	wd_scheduler_halt(wd);
	/* After the reset, a late answer could be taken for that of a new request. */
	wd_requests_refuse(wd, true);
	wd_device_await_unbinding(wd);
}
EXPORT_SYMBOL_GPL(wd_device_suspend);

/**
 * wd_device_resume() - say that the device can run queues again
 * @wd: the device
 *
 * Counts a reset, and sends its event. It does nothing unless the device is suspended.
 */
void wd_device_resume(struct wd_device *wd)
{
	if (!wd->suspended)
		return;
	WRITE_ONCE(wd->resets, wd->resets + 1);
	wd_device_end_suspension(wd);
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
	if (wd->suspended)
		wd_device_end_suspension(wd);
}
EXPORT_SYMBOL_GPL(wd_device_fail);
