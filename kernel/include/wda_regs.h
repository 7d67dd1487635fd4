/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Defines WDA's PCI registers. Documentation/devices/wda-pci.md is the specification. */
#ifndef _WDA_REGS_H
#define _WDA_REGS_H

/* QEMU's vendor number, and a device number that it has not assigned. */
#define WDA_PCI_VENDOR		0x1234
#define WDA_PCI_DEVICE		0x57da

#define WDA_BAR_REGS		0
#define WDA_BAR_DOORBELLS	2
#define WDA_BAR_MSIX		4

#define WDA_REGS_SIZE		0x1000

/* Few, since x86 must fit all of them on one CPU when the machine sleeps. */
#define WDA_VECTORS		16

#define WDA_HW_VERSION		3

/* Registers are 32 bits wide unless marked. */
#define WDA_REG_VERSION		0x00
#define WDA_REG_QUEUES		0x04
#define WDA_REG_WORKERS		0x08
#define WDA_REG_EVENT		0x0c
#define WDA_REG_CMD_QUEUE	0x10
#define WDA_REG_CMD_ARG		0x14
#define WDA_REG_CMD_ADDRESS	0x18	/* 64 */
#define WDA_REG_CMD		0x20
#define WDA_REG_CMD_STATUS	0x24
#define WDA_REG_CMD_RESULT	0x28
#define WDA_REG_DOORBELL_STRIDE	0x2c
#define WDA_REG_FAULT_PAUSE	0x30
#define WDA_REG_FAULT_GROUPS	0x34
#define WDA_REG_FAULT_AGE_MS	0x38
#define WDA_REG_QUEUE_VECTOR	0x3c
#define WDA_REG_JOBS		0x40	/* 64 */
#define WDA_REG_BYTES		0x48	/* 64 */
#define WDA_REG_FAULTS		0x50	/* 64 */
#define WDA_REG_INSTRUCTIONS	0x58	/* 64 */
#define WDA_REG_OLDEST_TURN	0x60	/* 64; reading it sets WDA_REG_OLDEST_QUEUE */
#define WDA_REG_OLDEST_QUEUE	0x68
#define WDA_REG_HANG		0x6c
#define WDA_REG_COMPILED	0x70	/* 64 */

/* 64 each; WDA_CMD_QUERY sets them. */
#define WDA_REG_QUEUE_TIME_NS		0x80
#define WDA_REG_QUEUE_JOBS		0x88
#define WDA_REG_QUEUE_BYTES		0x90
#define WDA_REG_QUEUE_FAULTS		0x98
#define WDA_REG_QUEUE_BAD_ACCESSES	0xa0
#define WDA_REG_QUEUE_BAD_ADDRESS	0xa8
#define WDA_REG_QUEUE_TIMEOUTS		0xb0

#define WDA_START_PASID		0x000fffff
#define WDA_START_IGNORE_TAGS	0x80000000	/* the top byte of each address */

#define WDA_POLICY_WEIGHT	0x00ffffff
#define WDA_POLICY_REALTIME	0x01000000
#define WDA_POLICY_ROUND_ROBIN	0x02000000
#define WDA_POLICY_GROUPS	0xf0000000	/* how many of the queue's groups count */

#define WDA_GROUP_WEIGHT	0x00ffffff
#define WDA_GROUP_LEVEL		0xf0000000
#define WDA_LEVEL_SHIFT		28		/* of this field and WDA_POLICY_GROUPS */

#define WDA_VECTOR_QUEUE	0x00ffffff
#define WDA_VECTOR_SHIFT	24

#define WDA_EVENT_QUEUE		0x00ffffff
#define WDA_EVENT_MORE		0x01000000
#define WDA_EVENT_TROUBLE	0x02000000
#define WDA_EVENT_NONE		0x80000000

enum wda_command {
	WDA_CMD_START = 1,		/* ARG is WDA_START_*, ADDRESS the rings */
	WDA_CMD_STOP = 2,
	WDA_CMD_RELEASE = 3,		/* stop, close the streams, and clear the usage */
	WDA_CMD_STREAM_OPEN = 4,	/* ARG is the operation, RESULT the stream */
	WDA_CMD_STREAM_CLOSE = 5,	/* ARG is the stream */
	WDA_CMD_RESET = 6,		/* release every queue */
	WDA_CMD_CANCEL = 7,		/* ADDRESS is the tag */
	WDA_CMD_SET_POLICY = 8,		/* ARG is WDA_POLICY_*, ADDRESS a job's time in ns */
	WDA_CMD_QUERY = 9,
	WDA_CMD_RECOVER = 10,		/* ARG is 1 if the queue is to blame */
	WDA_CMD_PAUSE = 11,		/* ARG is 1 to pause, and 0 to resume */
	WDA_CMD_SET_GROUP = 12,		/* ARG is WDA_GROUP_*, ADDRESS the group's id */
};

enum wda_command_status {
	WDA_CMD_OK = 0,
	WDA_CMD_RUNNING = 1,
	WDA_CMD_INVALID = 2,
	WDA_CMD_NO_MEMORY = 3,
	WDA_CMD_QUEUE_FULL = 4,
	WDA_CMD_DEVICE_FULL = 5,
	WDA_CMD_NOT_FOUND = 6,
	WDA_CMD_STREAM_BUSY = 7,
	WDA_CMD_QUEUES_LOST = 8,	/* a reset has released every queue */
};

#endif /* _WDA_REGS_H */
