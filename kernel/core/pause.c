// SPDX-License-Identifier: GPL-2.0-only
/*
 * Holds page requests back while an address space is unbound. The devices behind one
 * IOMMU share its fault queue, so all that can pause do so together, whatever their driver.
 */
#include "core.h"

static DEFINE_MUTEX(pause_lock);	/* held from pause to resume; guards the list */
static LIST_HEAD(pausable);

/* The lock is held while the IOMMU unbinds, which other devices should never wait for. */
void wd_pause_add(struct wd_device *wd)
{
	if (!wd->info.ops->pause_faults)
		return;
	guard(mutex)(&pause_lock);
	list_add(&wd->pausable, &pausable);
}

void wd_pause_remove(struct wd_device *wd)
{
	if (!wd->info.ops->pause_faults)
		return;
	guard(mutex)(&pause_lock);
	list_del(&wd->pausable);
}

/* Those before @last, or with NULL all. */
static void resume_until(struct wd_device *last)
{
	struct wd_device *wd;

	list_for_each_entry(wd, &pausable, pausable) {
		if (wd == last)
			break;
		wd->info.ops->resume_faults(wd->info.drvdata);
	}
	mutex_unlock(&pause_lock);
}

/* False, with nothing paused, if a request is still outstanding. */
bool wd_pause_all(void)
{
	struct wd_device *wd;

	mutex_lock(&pause_lock);
	list_for_each_entry(wd, &pausable, pausable) {
		if (!wd->info.ops->pause_faults(wd->info.drvdata)) {
			resume_until(wd);
			return false;
		}
	}
	return true;
}

void wd_resume_all(void)
{
	resume_until(NULL);
}
