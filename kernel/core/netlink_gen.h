/* SPDX-License-Identifier: ((GPL-2.0 WITH Linux-syscall-note) OR BSD-3-Clause) */
/* Do not edit directly, auto-generated from: */
/*	include/uapi/warpdrive_netlink.yaml */
/* To regenerate run: make netlink */

#ifndef _LINUX_WARPDRIVE_GEN_H
#define _LINUX_WARPDRIVE_GEN_H

#include <net/netlink.h>
#include <net/genetlink.h>

#include <uapi/warpdrive_netlink.h>
#include <uapi/warpdrive.h>

/* Ops table for warpdrive */
extern const struct genl_split_ops warpdrive_nl_ops[3];

int wd_dump_start(struct netlink_callback *cb);
int wd_dump_done(struct netlink_callback *cb);

int wd_nl_get_devices_dumpit(struct sk_buff *skb, struct netlink_callback *cb);
int wd_nl_get_queues_dumpit(struct sk_buff *skb, struct netlink_callback *cb);
int wd_nl_subscribe_doit(struct sk_buff *skb, struct genl_info *info);

#endif /* _LINUX_WARPDRIVE_GEN_H */
