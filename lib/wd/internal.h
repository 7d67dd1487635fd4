/* SPDX-License-Identifier: MIT */
/* Declares what libwd's files share. libwdmodel uses the functions of error.c too. */
#ifndef WD_INTERNAL_H
#define WD_INTERNAL_H

#include "wd.h"

/* Records the reason, sets errno to @error, and returns its negative. */
int wd_fail(int error, const char *format, ...) __attribute__((format(printf, 2, 3)));
#define wd_fail_null(...)	(wd_fail(__VA_ARGS__), NULL)

/* Returns zeroed memory, or NULL with the error set. */
void *wd_alloc(size_t size);

/* Reads a small file without its last newline. Returns the length or -errno. */
int wd_read_text(const char *path, char *text, size_t size);

/* The device's NUMA node as sysfs has it: -1 if there is none. */
int wd_read_node(const struct uacce_dev *dev);

#define WD_HOLDERS_SIZE	256

/* The processes with most of the device's queues, each after a comma. */
void wd_describe_holders(const char *device, char text[WD_HOLDERS_SIZE]);

#endif /* WD_INTERNAL_H */
