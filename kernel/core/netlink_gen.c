// SPDX-License-Identifier: ((GPL-2.0 WITH Linux-syscall-note) OR BSD-3-Clause)
/* Do not edit directly, auto-generated from: */
/*	include/uapi/warpdrive_netlink.yaml */
/* To regenerate run: make netlink */

#include <net/netlink.h>
#include <net/genetlink.h>

#include "netlink_gen.h"

#include <uapi/warpdrive_netlink.h>
#include <uapi/warpdrive.h>

/* WD_CMD_GET_DEVICES - dump */
static const struct nla_policy warpdrive_get_devices_nl_policy[WD_A_DEVICE + 1] = {
	[WD_A_DEVICE] = { .type = NLA_NUL_STRING, .len = 63, },
};

/* WD_CMD_GET_QUEUES - dump */
static const struct nla_policy warpdrive_get_queues_nl_policy[WD_A_DEVICE + 1] = {
	[WD_A_DEVICE] = { .type = NLA_NUL_STRING, .len = 63, },
};

/* Ops table for warpdrive */
const struct genl_split_ops warpdrive_nl_ops[3] = {
	{
		.cmd		= WD_CMD_GET_DEVICES,
		.start		= wd_dump_start,
		.dumpit		= wd_nl_get_devices_dumpit,
		.done		= wd_dump_done,
		.policy		= warpdrive_get_devices_nl_policy,
		.maxattr	= WD_A_DEVICE,
		.flags		= GENL_CMD_CAP_DUMP,
	},
	{
		.cmd		= WD_CMD_GET_QUEUES,
		.start		= wd_dump_start,
		.dumpit		= wd_nl_get_queues_dumpit,
		.done		= wd_dump_done,
		.policy		= warpdrive_get_queues_nl_policy,
		.maxattr	= WD_A_DEVICE,
		.flags		= GENL_CMD_CAP_DUMP,
	},
	{
		.cmd	= WD_CMD_SUBSCRIBE,
		.doit	= wd_nl_subscribe_doit,
		.flags	= GENL_CMD_CAP_DO,
	},
};
