/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
/*
 * Defines the queue interface that every accelerator has. The names and numbers are
 * those of uacce. See Documentation/devices/interface.md.
 */
#ifndef _UAPI_WARPDRIVE_H
#define _UAPI_WARPDRIVE_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define WD_IOCTL_TYPE		'W'

enum wd_class {
	WD_CLASS_FAIR = 0,
	WD_CLASS_REALTIME = 1,	/* needs CAP_SYS_NICE, or an RLIMIT_RTPRIO above 0 */
};

/**
 * struct wd_set_class - choose how a queue gets the device's time
 * @size: sizeof(struct wd_set_class)
 * @sched_class: enum wd_class
 */
struct wd_set_class {
	__u32 size;
	__u32 sched_class;
};

#define WD_IOC_SET_CLASS	_IO(WD_IOCTL_TYPE, 0x10)

/* Lower ioctl numbers belong to the core. This one and higher ones belong to the driver. */
#define WD_IOCTL_DRIVER_BASE	0x40

/* UADK's uacce.h defines the rest too. This is its include guard. */
#ifndef _UAPIUUACCE_H

#define UACCE_CMD_START_Q	_IO(WD_IOCTL_TYPE, 0)
#define UACCE_CMD_PUT_Q		_IO(WD_IOCTL_TYPE, 1)

/* In the sysfs attribute "flags": the device works in the opener's address space. */
#define UACCE_DEV_SVA		0x1

/* A region is mapped at the offset of its number times the page size. */
enum uacce_qfrt {
	UACCE_QFRT_MMIO = 0,
	UACCE_QFRT_DUS = 1,
};

#define UACCE_QFRT_MAX		2

#endif /* _UAPIUUACCE_H */

#endif /* _UAPI_WARPDRIVE_H */
