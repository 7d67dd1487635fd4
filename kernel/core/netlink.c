// SPDX-License-Identifier: GPL-2.0-only
/* Answers the netlink dumps, and decides which queues a client may see. */
#include <linux/cred.h>
#include <linux/module.h>
#include <linux/pid_namespace.h>
#include <net/sock.h>

#include "netlink.h"

struct dump {
	struct wd_viewer viewer;
	u64 serial;		/* of the device where the dump continues */
	unsigned long queue_id;
};

/* Unregistering removes a device from this list first, so a listed device's driver is present. */
static DECLARE_RWSEM(devices_lock);
static LIST_HEAD(devices);

void wd_netlink_add_device(struct wd_device *wd)
{
	static u64 serials;

	guard(rwsem_write)(&devices_lock);
	wd->serial = ++serials;
	list_add_tail(&wd->netlink_node, &devices);
}

void wd_netlink_remove_device(struct wd_device *wd)
{
	guard(rwsem_write)(&devices_lock);
	list_del(&wd->netlink_node);
}

/* Use the rights of the socket's opener. A setuid program can be tricked into sending a request. */
void wd_viewer_init(struct wd_viewer *viewer, const struct sk_buff *request)
{
	const struct file *socket = NETLINK_CB(request).sk->sk_socket->file;

	viewer->cred = get_cred(socket->f_cred);
	viewer->pid_ns = get_pid_ns(task_active_pid_ns(current));
	viewer->sees_all_users = ns_capable_noaudit(&init_user_ns, CAP_SYS_PTRACE) &&
				 file_ns_capable(socket, &init_user_ns, CAP_SYS_PTRACE);
}

void wd_viewer_destroy(struct wd_viewer *viewer)
{
	put_pid_ns(viewer->pid_ns);
	put_cred(viewer->cred);
}

/* A user must not see the addresses of a setgid program, or of one with more capabilities. */
static bool wd_cred_is_subset(const struct cred *opener, const struct cred *viewer)
{
	return uid_eq(opener->euid, viewer->euid) && gid_eq(opener->egid, opener->gid) &&
	       (opener->user_ns != &init_user_ns ||
		cap_issubset(opener->cap_permitted, viewer->cap_permitted));
}

bool wd_viewer_sees(const struct wd_viewer *viewer, const struct wd_file *file)
{
	return (viewer->sees_all_users || wd_cred_is_subset(file->cred, viewer->cred)) &&
	       pid_nr_ns(file->opener, viewer->pid_ns);
}

static int wd_nla_put_process(struct sk_buff *skb, struct pid *pid)
{
	char name[TASK_COMM_LEN];
	struct task_struct *task;

	guard(rcu)();
	task = pid_task(pid, PIDTYPE_PID);
	if (!task)
		return 0;
	get_task_comm(name, task);
	return nla_put_string(skb, WD_A_PROCESS, name);
}

int wd_nla_put_queue(struct sk_buff *skb, const struct wd_viewer *viewer, struct wd_file *file)
{
	const struct wd_policy *policy = &file->queue.policy;
	const struct wd_usage *usage = &file->usage;

	lockdep_assert_held(&file->lock);
	if (nla_put_u32(skb, WD_A_QUEUE, file->queue.id) ||
	    wd_nla_put_u64(skb, WD_A_COOKIE, file->cookie) ||
	    nla_put_u32(skb, WD_A_PID, pid_nr_ns(file->opener, viewer->pid_ns)) ||
	    nla_put_u32(skb, WD_A_UID, from_kuid_munged(viewer->cred->user_ns, file->cred->euid)) ||
	    wd_nla_put_process(skb, file->opener) ||
	    nla_put_u32(skb, WD_A_CLASS, policy->realtime ? WD_CLASS_REALTIME : WD_CLASS_FAIR) ||
	    nla_put_u32(skb, WD_A_WEIGHT, policy->weight) ||
	    wd_nla_put_u64(skb, WD_A_TIME_NS, usage->time_ns) ||
	    wd_nla_put_u64(skb, WD_A_JOBS, usage->jobs) ||
	    wd_nla_put_u64(skb, WD_A_BYTES, usage->bytes) ||
	    wd_nla_put_u64(skb, WD_A_FAULTS, usage->faults) ||
	    wd_nla_put_u64(skb, WD_A_BAD_ACCESSES, usage->bad_accesses) ||
	    wd_nla_put_u64(skb, WD_A_TIMEOUTS, usage->timeouts))
		return -EMSGSIZE;
	return 0;
}

static int wd_nla_put_device(struct sk_buff *skb, struct wd_device *wd)
{
	struct wd_stats stats = {};

	lockdep_assert_held(&devices_lock);
	if (nla_put_string(skb, WD_A_API, wd->info.api) ||
	    nla_put_u32(skb, WD_A_QUEUES, wd->info.queues) ||
	    nla_put_u32(skb, WD_A_FREE_QUEUES, wd->info.queues - atomic_read(&wd->nr_files)) ||
	    nla_put_u32(skb, WD_A_WORKERS, wd->info.workers) ||
	    nla_put_u32(skb, WD_A_ISOLATED, READ_ONCE(wd->settings.isolate)) ||
	    wd_nla_put_u64(skb, WD_A_RESETS, READ_ONCE(wd->resets)))
		return -EMSGSIZE;
	if (!wd->info.ops->read_stats)
		return 0;
	wd->info.ops->read_stats(wd->info.drvdata, &stats);
	if (wd_nla_put_u64(skb, WD_A_JOBS, stats.jobs) ||
	    wd_nla_put_u64(skb, WD_A_BYTES, stats.bytes) ||
	    wd_nla_put_u64(skb, WD_A_FAULTS, stats.faults) ||
	    wd_nla_put_u64(skb, WD_A_INSTRUCTIONS, stats.instructions))
		return -EMSGSIZE;
	return 0;
}

static struct dump *wd_dump_state(struct netlink_callback *cb)
{
	BUILD_BUG_ON(sizeof(struct dump) > sizeof(cb->ctx));
	return (struct dump *)cb->ctx;
}

/* Adds a message about @file, or about @wd if @file is NULL. Returns above 0 if @skb is full. */
static int wd_dump_message(struct sk_buff *skb, struct netlink_callback *cb, struct wd_device *wd,
			   struct wd_file *file)
{
	void *header = genlmsg_put(skb, NETLINK_CB(cb->skb).portid, cb->nlh->nlmsg_seq, &wd_family,
				   NLM_F_MULTI, file ? WD_CMD_GET_QUEUES : WD_CMD_GET_DEVICES);

	if (!header)
		return skb->len ?: -EMSGSIZE;
	if (nla_put_string(skb, WD_A_DEVICE, dev_name(&wd->dev)) ||
	    (file ? wd_nla_put_queue(skb, &wd_dump_state(cb)->viewer, file) :
		    wd_nla_put_device(skb, wd))) {
		genlmsg_cancel(skb, header);
		return skb->len ?: -EMSGSIZE;
	}
	genlmsg_end(skb, header);
	return 0;
}

/* Returns the first device, at or after the dump's position, that matches the request. */
static struct wd_device *wd_dump_next_device(struct netlink_callback *cb)
{
	const struct nlattr *name = genl_info_dump(cb)->attrs[WD_A_DEVICE];
	struct wd_device *wd;

	lockdep_assert_held(&devices_lock);
	list_for_each_entry(wd, &devices, netlink_node)
		if (wd->serial >= wd_dump_state(cb)->serial &&
		    (!name || !nla_strcmp(name, dev_name(&wd->dev))))
			return wd;
	return NULL;
}

int wd_nl_get_devices_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	struct wd_device *wd;

	guard(rwsem_read)(&devices_lock);
	while ((wd = wd_dump_next_device(cb))) {
		int full = wd_dump_message(skb, cb, wd, NULL);

		if (full)
			return full;
		wd_dump_state(cb)->serial = wd->serial + 1;
	}
	return 0;
}

static int wd_dump_queue(struct sk_buff *skb, struct netlink_callback *cb, struct wd_file *file)
{
	if (!wd_viewer_sees(&wd_dump_state(cb)->viewer, file))
		return 0;

	guard(mutex)(&file->lock);
	if (file->state == WD_FILE_DETACHED)
		return 0;
	wd_usage_update(file);
	return wd_dump_message(skb, cb, file->wd, file);
}

int wd_nl_get_queues_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	struct dump *dump = wd_dump_state(cb);
	struct wd_device *wd;
	struct wd_file *file;
	int err;

	guard(rwsem_read)(&devices_lock);
	for (; (wd = wd_dump_next_device(cb)); dump->serial++) {
		if (dump->serial != wd->serial)
			dump->queue_id = 0;
		dump->serial = wd->serial;
		for (; (file = wd_file_get_next(wd, &dump->queue_id)); dump->queue_id++) {
			err = wd_dump_queue(skb, cb, file);
			wd_file_put(file);
			if (err)
				return err;
		}
		dump->queue_id = 0;
	}
	return 0;
}

int wd_dump_start(struct netlink_callback *cb)
{
	const struct nlattr *name = genl_info_dump(cb)->attrs[WD_A_DEVICE];

	guard(rwsem_read)(&devices_lock);
	if (name && !wd_dump_next_device(cb)) {
		NL_SET_ERR_MSG_ATTR(cb->extack, name, "there is no such device");
		return -ENODEV;
	}
	wd_viewer_init(&wd_dump_state(cb)->viewer, cb->skb);
	return 0;
}

int wd_dump_done(struct netlink_callback *cb)
{
	wd_viewer_destroy(&wd_dump_state(cb)->viewer);
	return 0;
}

struct genl_family wd_family __ro_after_init = {
	.name = WD_GENL_NAME,
	.version = WD_GENL_VERSION,
	.module = THIS_MODULE,
	.netnsok = true,
	.parallel_ops = true,
	.split_ops = warpdrive_nl_ops,
	.n_split_ops = ARRAY_SIZE(warpdrive_nl_ops),
};

int wd_netlink_init(void)
{
	int err = wd_events_init();

	if (err)
		return err;
	err = genl_register_family(&wd_family);
	if (err)
		wd_events_exit();
	return err;
}

void wd_netlink_exit(void)
{
	genl_unregister_family(&wd_family);
	wd_events_exit();
}
