// SPDX-License-Identifier: GPL-2.0-only
/*
 * Pauses page requests while an address space is unbound. The devices behind one IOMMU share its
 * fault queue, so the devices of all drivers pause together.
 */
#include "core.h"

static DEFINE_MUTEX(pause_lock);	/* held from pause to resume; guards the list */
static LIST_HEAD(devices);

/* A device that cannot pause skips the lock, which is held during every IOMMU unbind. */
void wd_faults_add_device(struct wd_device *wd)
{
	if (!wd->info.ops->pause_faults)
		return;
	guard(mutex)(&pause_lock);
	list_add(&wd->pause_node, &devices);
}

void wd_faults_remove_device(struct wd_device *wd)
{
	if (!wd->info.ops->pause_faults)
		return;
	guard(mutex)(&pause_lock);
	list_del(&wd->pause_node);
}

/* Resumes the devices before @last, or all if it is NULL, and unlocks. */
static void wd_faults_resume_until(struct wd_device *last)
{
	struct wd_device *wd;

	lockdep_assert_held(&pause_lock);
	list_for_each_entry(wd, &devices, pause_node) {
		if (wd == last)
			break;
		wd->info.ops->resume_faults(wd->info.drvdata);
	}
	mutex_unlock(&pause_lock);
}

/* If a request waits for a slow page, the device is told to ask again after the pause. */
static bool wd_faults_pause(struct wd_device *wd)
{
	bool paused;

	if (wd->info.ops->pause_faults(wd->info.drvdata))
		return true;
	if (!WD_SERVES_PAGE_REQUESTS)
		return false;
	wd_requests_refuse(wd, true);
	paused = wd->info.ops->pause_faults(wd->info.drvdata);
	wd_requests_refuse(wd, false);
	return paused;
}

/* Returns false, with nothing paused, if a page request is still outstanding. */
bool wd_faults_pause_all(void)
{
	struct wd_device *wd;

	mutex_lock(&pause_lock);
	list_for_each_entry(wd, &devices, pause_node) {
		if (!wd_faults_pause(wd)) {
			wd_faults_resume_until(wd);
			return false;
		}
	}
	return true;
}

void wd_faults_resume_all(void)
{
	wd_faults_resume_until(NULL);
}
