// SPDX-License-Identifier: GPL-2.0-only
/* Decides what each user and each queue is due. The driver enforces the queue's part. */
#include <linux/capability.h>
#include <linux/cred.h>
#include <linux/pid.h>
#include <linux/sched/signal.h>
#include <linux/user_namespace.h>

#include "core.h"

/* Whoever makes a user namespace answers for all the users in it. */
static kuid_t responsible_user(const struct cred *cred)
{
	kuid_t user = cred->euid;

	for (const struct user_namespace *ns = cred->user_ns; ns != &init_user_ns; ns = ns->parent)
		user = ns->owner;
	return user;
}

static unsigned long queues_of(struct wd_file *file)
{
	return xa_to_value(xa_load(&file->wd->users, __kuid_val(file->user)));
}

/* Called by the opener. */
int wd_quota_take(struct wd_file *file)
{
	struct wd_device *wd = file->wd;

	file->user = responsible_user(file->cred);
	guard(mutex)(&wd->users_lock);
	if (queues_of(file) >= READ_ONCE(wd->settings.max_user_queues) &&
	    !capable(CAP_SYS_RESOURCE))
		return -EDQUOT;
	return xa_err(xa_store(&wd->users, __kuid_val(file->user),
			       xa_mk_value(queues_of(file) + 1), GFP_KERNEL));
}

/* The user has an entry, so this cannot fail. */
void wd_quota_return(struct wd_file *file)
{
	struct wd_device *wd = file->wd;
	unsigned long left;

	guard(mutex)(&wd->users_lock);
	left = queues_of(file) - 1;
	xa_store(&wd->users, __kuid_val(file->user), left ? xa_mk_value(left) : NULL, GFP_KERNEL);
}

/* As for the CPU, each step of nice is a factor of 1.25. */
static u32 weight_of(struct pid *process)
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

/* Tells the driver of any change, or with @always of the whole. */
int wd_policy_apply(struct wd_file *file, bool always)
{
	struct wd_policy *policy = &file->queue.policy, old = *policy;
	struct wd_device *wd = file->wd;
	int err;

	lockdep_assert_held(&file->lock);
	if (!wd->info.ops->set_policy)
		return 0;
	policy->weight = weight_of(file->opener);
	policy->round_robin = READ_ONCE(wd->settings.round_robin);
	policy->max_job_ns = (u64)READ_ONCE(wd->settings.max_job_ms) * NSEC_PER_MSEC;
	if (!always && policy->weight == old.weight && policy->round_robin == old.round_robin &&
	    policy->max_job_ns == old.max_job_ns)
		return 0;
	err = wd->info.ops->set_policy(&file->queue);
	if (err)
		*policy = old;
	return err;
}

/* What fails is tried again at the next patrol. */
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
