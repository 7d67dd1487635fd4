/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
/* Defines the ioctl of the classic driver that the benchmark compares with. */
#ifndef _WD_CLASSIC_H
#define _WD_CLASSIC_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define WD_CLASSIC_MAX_LEN	65536
#define WD_CLASSIC_MAX_WORK_NS	10000000

/* Copies len bytes. The device answers with the tag plus one. */
struct wd_classic_job {
	__u64 src;
	__u64 dst;
	__u64 len;
	__u64 tag;
	__u64 work_ns;	/* the device is busy for so long, and answers with the exact time */
};

#define WD_CLASSIC_RUN	_IOWR('W', 0xf0, struct wd_classic_job)

#endif /* _WD_CLASSIC_H */
