/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
/* The generic netlink family. See Documentation/admin/monitoring.md. */
#ifndef _UAPI_WARPDRIVE_NETLINK_H
#define _UAPI_WARPDRIVE_NETLINK_H

#define WD_GENL_NAME		"warpdrive"
#define WD_GENL_VERSION		1

/* A device's name, with its NUL, fits in this. */
#define WD_GENL_DEVICE_SIZE	64

enum wd_command {
	WD_CMD_GET_DEVICES = 1,
	WD_CMD_GET_QUEUES = 2,
	WD_CMD_SUBSCRIBE = 3,
	WD_CMD_EVENT = 4,		/* only from the kernel */
};

enum wd_attribute {
	WD_A_PAD = 1,
	WD_A_DEVICE = 2,		/* string */

	/* A device */
	WD_A_API = 3,			/* string */
	WD_A_QUEUES = 4,		/* u32 */
	WD_A_FREE_QUEUES = 5,		/* u32 */
	WD_A_WORKERS = 6,		/* u32 */
	WD_A_ISOLATED = 7,		/* u32 */
	WD_A_RESETS = 8,		/* u64 */
	WD_A_INSTRUCTIONS = 9,		/* u64 */

	/* A device or a queue */
	WD_A_JOBS = 10,			/* u64 */
	WD_A_BYTES = 11,		/* u64 */
	WD_A_FAULTS = 12,		/* u64 */

	/* A queue */
	WD_A_QUEUE = 13,		/* u32 */
	WD_A_COOKIE = 14,		/* u64 */
	WD_A_PID = 15,			/* u32 */
	WD_A_UID = 16,			/* u32 */
	WD_A_PROCESS = 17,		/* string */
	WD_A_CLASS = 18,		/* u32: enum wd_class */
	WD_A_WEIGHT = 19,		/* u32 */
	WD_A_TIME_NS = 20,		/* u64 */
	WD_A_BAD_ACCESSES = 21,		/* u64 */
	WD_A_TIMEOUTS = 22,		/* u64 */

	/* An event */
	WD_A_EVENT = 23,		/* u32: enum wd_event */
	WD_A_ADDRESS = 24,		/* u64 */

	__WD_A_MAX
};

#define WD_A_MAX	(__WD_A_MAX - 1)

enum wd_event {
	WD_EVENT_ADDED = 1,
	WD_EVENT_REMOVED = 2,
	WD_EVENT_FAULT = 3,
	WD_EVENT_TIMEOUT = 4,
	WD_EVENT_RESET = 5,
	WD_EVENT_ISOLATED = 6,
};

#endif /* _UAPI_WARPDRIVE_NETLINK_H */
