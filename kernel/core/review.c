// SPDX-License-Identifier: GPL-2.0-only
/*
 * Brings a queue's policy and pauses up to date. An owner can be throttled while it holds its
 * file's lock, so a sweep over the device leaves a busy file to that file's own work item.
 */
#include "core.h"

/* After a failure, the watchdog tries again in its next period. */
void wd_file_review_locked(struct wd_file *file)
{
	lockdep_assert_held(&file->lock);
	if (file->state != WD_FILE_STARTED)
		return;
	wd_file_set_paused(file, WD_PAUSE_STOPPED, READ_ONCE(file->owner_stopped));
	wd_file_set_paused(file, WD_PAUSE_FAULTS,
			   wd_binding_is_blocked(to_binding_entry(file->queue.binding)));
	wd_policy_apply(file, false);
}

void wd_file_review(struct wd_file *file)
{
	if (!mutex_trylock(&file->lock)) {
		wd_queue_report(&file->queue);
		return;
	}
	wd_file_review_locked(file);
	wd_scheduler_poll(file);
	mutex_unlock(&file->lock);
}

void wd_device_review(struct wd_device *wd)
{
	struct wd_file *file;

	for (unsigned long id = 0; (file = wd_file_get_next(wd, &id)); id++) {
		wd_file_review(file);
		wd_file_put(file);
		cond_resched();
	}
}
