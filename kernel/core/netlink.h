/* SPDX-License-Identifier: GPL-2.0-only */
/* Declares what the netlink dumps and the events share. */
#ifndef _WD_NETLINK_H
#define _WD_NETLINK_H

#include "core.h"
#include "netlink_gen.h"

/* A client's rights at the time of its request. It holds references to them. */
struct wd_viewer {
	const struct cred *cred;
	struct pid_namespace *pid_ns;
	bool sees_all_users;
};

static inline int wd_nla_put_u64(struct sk_buff *skb, int type, u64 value)
{
	return nla_put_u64_64bit(skb, type, value, WD_A_PAD);
}

/* netlink.c */
extern struct genl_family wd_family;
void wd_viewer_init(struct wd_viewer *viewer, const struct sk_buff *request);
void wd_viewer_destroy(struct wd_viewer *viewer);
bool wd_viewer_sees(const struct wd_viewer *viewer, const struct wd_file *file);
int wd_nla_put_queue(struct sk_buff *skb, const struct wd_viewer *viewer, struct wd_file *file);

/* events.c */
int wd_events_init(void);
void wd_events_exit(void);

#endif /* _WD_NETLINK_H */
