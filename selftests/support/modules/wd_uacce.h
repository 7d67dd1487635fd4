/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
/* Declares the ioctl of wd_uacce. */
#ifndef WD_UACCE_H
#define WD_UACCE_H

#include <linux/ioctl.h>

/* Doubles the first word of MMIO into the first of DUS. The queue is ready while that is not 0. */
#define WD_UACCE_DOUBLE	_IO('W', 0xf1)

#endif /* WD_UACCE_H */
