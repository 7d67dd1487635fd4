/* SPDX-License-Identifier: ((GPL-2.0 WITH Linux-syscall-note) OR BSD-3-Clause) */
/* Do not edit directly, auto-generated from: */
/*	include/uapi/warpdrive_netlink.yaml */
/* To regenerate run: make netlink */

#ifndef _UAPI_LINUX_WARPDRIVE_H
#define _UAPI_LINUX_WARPDRIVE_H

#define WD_GENL_NAME	"warpdrive"
#define WD_GENL_VERSION	1

#define WD_GENL_DEVICE_SIZE	64

enum wd_event {
	WD_EVENT_ADDED = 1,
	WD_EVENT_REMOVED,
	WD_EVENT_FAULT,
	WD_EVENT_TIMEOUT,
	WD_EVENT_RESET,
	WD_EVENT_ISOLATED,
};

enum wd_attribute {
	WD_A_PAD = 1,
	WD_A_DEVICE,
	WD_A_API,
	WD_A_QUEUES,
	WD_A_FREE_QUEUES,
	WD_A_WORKERS,
	WD_A_ISOLATED,
	WD_A_RESETS,
	WD_A_INSTRUCTIONS,
	WD_A_JOBS,
	WD_A_BYTES,
	WD_A_FAULTS,
	WD_A_QUEUE,
	WD_A_COOKIE,
	WD_A_PID,
	WD_A_UID,
	WD_A_PROCESS,
	WD_A_CLASS,
	WD_A_WEIGHT,
	WD_A_TIME_NS,
	WD_A_BAD_ACCESSES,
	WD_A_TIMEOUTS,
	WD_A_EVENT,
	WD_A_ADDRESS,

	__WD_A_MAX
};
#define WD_A_MAX (__WD_A_MAX - 1)

enum wd_command {
	WD_CMD_GET_DEVICES = 1,
	WD_CMD_GET_QUEUES,
	WD_CMD_SUBSCRIBE,
	WD_CMD_EVENT,

	__WD_CMD_MAX
};
#define WD_CMD_MAX (__WD_CMD_MAX - 1)

#endif /* _UAPI_LINUX_WARPDRIVE_H */
