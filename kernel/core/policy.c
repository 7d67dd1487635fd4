// SPDX-License-Identifier: GPL-2.0-only
/* Enforces each user's quota of queues, and gives the driver each queue's scheduling policy. */
#include <linux/capability.h>
#include <linux/cred.h>
#include <linux/pid.h>
#include <linux/sched/signal.h>
#include <linux/user_namespace.h>

#include "core.h"

#define USER_GROUP	BIT_ULL(63)	/* in a group's id, which is then a uid */

/* The queues of all users in a user namespace count against the user who created it. */
kuid_t wd_quota_user(const struct cred *cred)
{
	kuid_t user = cred->euid;

	for (const struct user_namespace *ns = cred->user_ns; ns != &init_user_ns; ns = ns->parent)
		user = ns->owner;
	return user;
}

static unsigned long wd_quota_used(struct wd_file *file)
{
	lockdep_assert_held(&file->wd->users_lock);
	return xa_to_value(xa_load(&file->wd->users, __kuid_val(file->user)));
}

int wd_quota_take(struct wd_file *file)
{
	struct wd_device *wd = file->wd;

	WARN_ON_ONCE(!wd_file_is_mine(file));
	file->user = wd_quota_user(file->cred);
	guard(mutex)(&wd->users_lock);
	if (wd_quota_used(file) >= READ_ONCE(wd->settings.max_user_queues) &&
	    !capable(CAP_SYS_RESOURCE))
		return -EDQUOT;
	return xa_err(xa_store(&wd->users, __kuid_val(file->user),
			       xa_mk_value(wd_quota_used(file) + 1), GFP_KERNEL));
}

void wd_quota_return(struct wd_file *file)
{
	struct wd_device *wd = file->wd;
	unsigned long used;

	guard(mutex)(&wd->users_lock);
	used = wd_quota_used(file);
	if (WARN_ON_ONCE(!used))
		return;
	xa_store(&wd->users, __kuid_val(file->user), --used ? xa_mk_value(used) : NULL, GFP_KERNEL);
}

/* As for the CPU, each step of nice is a factor of 1.25. */
static u32 wd_policy_weight(struct pid *process)
{
	u64 weight = (u64)WD_WEIGHT_NICE_0 << 16;
	struct task_struct *task;
	int nice;

	scoped_guard(rcu) {
		task = pid_task(process, PIDTYPE_TGID);
		nice = task ? task_nice(task) : 0;
	}
	for (; nice > 0; nice--)
		weight = div_u64(weight * 4, 5);
	for (; nice < 0; nice++)
		weight = weight * 5 / 4;
	return DIV_ROUND_CLOSEST_ULL(weight, 1 << 16);
}

/* The users in a cgroup are its innermost groups. Returns whether the groups have changed. */
static bool wd_policy_update_groups(struct wd_file *file)
{
	struct wd_policy *policy = &file->queue.policy;
	struct wd_group groups[WD_MAX_GROUPS];
	struct task_struct *task;
	unsigned int count = 0;
	bool changed;

	scoped_guard(rcu) {
		task = wd_owner_live_thread(file->opener);
		if (task)
			count = wd_cgroup_groups(task, groups, WD_MAX_GROUPS - 1);
	}
	groups[count].id = USER_GROUP | __kuid_val(file->user);
	groups[count++].weight = WD_WEIGHT_NICE_0;

	changed = count != policy->nr_groups;
	for (unsigned int i = 0; i < count; i++) {
		changed |= groups[i].id != policy->groups[i].id ||
			   groups[i].weight != policy->groups[i].weight;
		policy->groups[i] = groups[i];
	}
	policy->nr_groups = count;
	return changed;
}

/* Makes the policy take effect if it has changed, or if @always is set. */
int wd_policy_apply(struct wd_file *file, bool always)
{
	struct wd_policy *policy = &file->queue.policy, old = *policy;
	struct wd_device *wd = file->wd;
	int err;

	lockdep_assert_held(&file->lock);
	if (!wd->info.ops->set_policy && !wd_core_schedules(wd))
		return 0;
	policy->weight = wd_policy_weight(file->opener);
	policy->round_robin = READ_ONCE(wd->settings.round_robin);
	policy->max_job_ns = (u64)READ_ONCE(wd->settings.max_job_ms) * NSEC_PER_MSEC;
	if (!wd_policy_update_groups(file) && !always && policy->weight == old.weight &&
	    policy->round_robin == old.round_robin && policy->max_job_ns == old.max_job_ns)
		return 0;
	err = wd_core_schedules(wd) ? wd_scheduler_set_policy(file) :
				      wd->info.ops->set_policy(&file->queue);
	if (err)
		*policy = old;
	return err;
}

/* After a failure, the watchdog tries again in its next period. */
void wd_policy_apply_all(struct wd_device *wd)
{
	struct wd_file *file;

	for (unsigned long id = 0; (file = wd_file_get_next(wd, &id)); id++) {
		scoped_guard(mutex, &file->lock)
			if (file->state == WD_FILE_STARTED)
				wd_policy_apply(file, false);
		wd_file_put(file);
		cond_resched();
	}
}

/* WD_IOC_SET_CLASS */
int wd_policy_set_class(struct wd_queue *queue, void *arg)
{
	struct wd_file *file = container_of(queue, struct wd_file, queue);
	u32 wanted = ((struct wd_set_class *)arg)->sched_class;
	bool before = queue->policy.realtime;
	int err;

	lockdep_assert_held(&file->lock);
	if (!file->wd->info.ops->set_policy)
		return -EOPNOTSUPP;
	if (wanted > WD_CLASS_REALTIME)
		return -EINVAL;
	if (wanted == WD_CLASS_REALTIME && !rlimit(RLIMIT_RTPRIO) && !capable(CAP_SYS_NICE))
		return -EPERM;
	queue->policy.realtime = wanted == WD_CLASS_REALTIME;
	err = file->state == WD_FILE_STARTED ? wd_policy_apply(file, true) : 0;
	if (err)
		queue->policy.realtime = before;
	return err;
}
