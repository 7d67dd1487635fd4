// SPDX-License-Identifier: GPL-2.0-only
/* Sends netlink events, one message to each subscriber, since each may see different queues. */
#include <linux/cred.h>
#include <linux/memcontrol.h>
#include <linux/sched/mm.h>
#include <net/sock.h>

#include "netlink.h"

#define MAX_USER_SUBSCRIBERS	128
#define EVENT_SIZE		384

struct subscriber {
	struct list_head node;
	struct sock *sk;		/* held, because a closed socket's port is soon reused */
	u32 portid;
	struct wd_viewer viewer;
	struct mem_cgroup *memcg;	/* is charged for its messages */
};

static DEFINE_MUTEX(subscribers_lock);
static LIST_HEAD(subscribers);

static void wd_subscriber_free(struct subscriber *sub)
{
	mem_cgroup_put(sub->memcg);
	wd_viewer_destroy(&sub->viewer);
	sock_put(sub->sk);
	kfree(sub);
}

static int wd_subscriber_add(struct subscriber *new)
{
	unsigned int count = 0;
	struct subscriber *sub;

	guard(mutex)(&subscribers_lock);
	list_for_each_entry(sub, &subscribers, node) {
		if (sub->sk == new->sk)
			return -EALREADY;
		count += uid_eq(sub->viewer.cred->euid, new->viewer.cred->euid);
	}
	if (count >= MAX_USER_SUBSCRIBERS)
		return -EDQUOT;
	list_add_tail(&new->node, &subscribers);
	return 0;
}

int wd_nl_subscribe_doit(struct sk_buff *request, struct genl_info *info)
{
	struct subscriber *sub;
	int err;

	/* This operation has no policy, and older kernels then accept any attribute. */
	if (genlmsg_len(info->genlhdr))
		return -EINVAL;
	sub = kzalloc_obj(*sub, GFP_KERNEL_ACCOUNT);
	if (!sub)
		return -ENOMEM;
	sub->sk = NETLINK_CB(request).sk;
	sock_hold(sub->sk);
	sub->portid = info->snd_portid;
	wd_viewer_init(&sub->viewer, request);
	sub->memcg = get_mem_cgroup_from_mm(current->mm);
	err = wd_subscriber_add(sub);
	if (err)
		wd_subscriber_free(sub);
	return err;
}

static struct sk_buff *wd_event_alloc(struct subscriber *sub, enum wd_event event,
				      struct wd_device *wd, struct wd_file *file)
{
	struct mem_cgroup *old = set_active_memcg(sub->memcg);
	/* A subscriber whose cgroup is full loses the event, and does not delay the others. */
	struct sk_buff *skb = genlmsg_new(EVENT_SIZE,
					  GFP_KERNEL_ACCOUNT | __GFP_NORETRY | __GFP_NOWARN);
	void *header;

	set_active_memcg(old);
	if (!skb)
		return NULL;
	header = genlmsg_put(skb, 0, 0, &wd_family, 0, WD_CMD_EVENT);
	if (!header || nla_put_u32(skb, WD_A_EVENT, event) ||
	    nla_put_string(skb, WD_A_DEVICE, dev_name(&wd->dev)) ||
	    (file && wd_nla_put_queue(skb, &sub->viewer, file)) ||
	    (file && event == WD_EVENT_FAULT &&
	     wd_nla_put_u64(skb, WD_A_ADDRESS, file->usage.bad_address))) {
		nlmsg_free(skb);
		return NULL;
	}
	genlmsg_end(skb, header);
	return skb;
}

static void wd_event_deliver(struct subscriber *sub, struct sk_buff *skb)
{
	lockdep_assert_held(&subscribers_lock);
	if (sock_flag(sub->sk, SOCK_DEAD)) {
		nlmsg_free(skb);
	} else if (skb) {
		/* This does not wait. If the socket is full, it sets ENOBUFS on it. */
		genlmsg_unicast(sock_net(sub->sk), skb, sub->portid);
	} else {
		WRITE_ONCE(sub->sk->sk_err, ENOBUFS);
		sk_error_report(sub->sk);
	}
}

void wd_event_send(enum wd_event event, struct wd_device *wd, struct wd_file *file)
{
	bool for_all = event != WD_EVENT_FAULT && event != WD_EVENT_TIMEOUT;
	struct subscriber *sub;

	if (file)
		lockdep_assert_held(&file->lock);
	guard(mutex)(&subscribers_lock);
	list_for_each_entry(sub, &subscribers, node) {
		bool sees = file && wd_viewer_sees(&sub->viewer, file);

		if (sees || for_all)
			wd_event_deliver(sub, wd_event_alloc(sub, event, wd, sees ? file : NULL));
	}
}

static void wd_subscribers_remove(bool all)
{
	struct subscriber *sub, *next;

	guard(mutex)(&subscribers_lock);
	list_for_each_entry_safe(sub, next, &subscribers, node) {
		if (all || sock_flag(sub->sk, SOCK_DEAD)) {
			list_del(&sub->node);
			wd_subscriber_free(sub);
		}
	}
}

static int wd_events_socket_released(struct notifier_block *block, unsigned long action, void *data)
{
	const struct netlink_notify *notify = data;

	if (action == NETLINK_URELEASE && notify->protocol == NETLINK_GENERIC)
		wd_subscribers_remove(false);
	return NOTIFY_DONE;
}

static struct notifier_block release_notifier = {
	.notifier_call = wd_events_socket_released,
};

int wd_events_init(void)
{
	return netlink_register_notifier(&release_notifier);
}

void wd_events_exit(void)
{
	netlink_unregister_notifier(&release_notifier);
	wd_subscribers_remove(true);
}
