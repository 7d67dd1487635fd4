// SPDX-License-Identifier: GPL-2.0-only
/* Keeps a queue paused in its driver while the core has any reason for that. */
#include "core.h"

/* If the driver fails to pause the queue, the next call tries again. */
void wd_file_set_paused(struct wd_file *file, enum wd_pause_reason reason, bool paused)
{
	const struct wd_ops *ops = file->wd->info.ops;

	lockdep_assert_held(&file->lock);
	if (file->state != WD_FILE_STARTED || !ops->pause)
		return;
	assign_bit(reason, &file->pause_reasons, paused);
	if (file->paused == !!file->pause_reasons)
		return;
	if (file->paused) {
		ops->resume(&file->queue);
		file->paused = false;
	} else {
		file->paused = !ops->pause(&file->queue);
	}
}
