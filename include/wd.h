/* SPDX-License-Identifier: MIT */
/*
 * libwd: finds accelerators and opens their queues. It knows nothing of jobs.
 *
 * A call that fails sets errno, and wd_last_error() has the reason in words.
 * Threads may use different handles freely; on one handle, only waiting and
 * ioctls may overlap.
 *
 * Link: -lwarpdrive
 * See also: wd_last_error(3), warpdrive-interface(7), warpdrive-errors(7)
 */
#ifndef WD_H
#define WD_H

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "uapi/warpdrive.h"

#ifdef __cplusplus
extern "C" {
#endif

/**
 * wd_get_accel_list - find accelerators
 *
 * @alg is a line of a device's "algorithms" in sysfs, such as "sha256", or NULL
 * for any. A device that is out of service is found only by its name.
 *
 * Return: A list for wd_free_list_accels(), or a device for free(). On failure,
 * NULL with errno set.
 *
 * Errors:
 * * ENODEV: There is no such device.
 * * EBUSY: wd_get_accel_dev() found none with a free queue.
 * * EINVAL: @dev is NULL.
 * * ENOMEM: Out of memory.
 */

#define WD_NAME_SIZE		64
#define WD_PATH_SIZE		256
#define WD_ALGORITHMS_SIZE	4096

/* The library allocates these, and a later version may add fields at the end. */
struct uacce_dev {
	int flags;				/* UACCE_DEV_SVA */
	int numa_id;				/* 0 if it has no node */
	char api[WD_NAME_SIZE];
	char algs[WD_ALGORITHMS_SIZE];		/* one name a line */
	char dev_root[WD_PATH_SIZE];		/* its directory in sysfs */
	char char_dev_path[WD_PATH_SIZE];
	unsigned long qfrs_offs[UACCE_QFRT_DUS + 1];	/* each region's size */
	char name[WD_NAME_SIZE];
};

struct uacce_dev_list {
	struct uacce_dev *dev;
	struct uacce_dev_list *next;
};

/* The devices that offer @alg: the class uacce's by name, and then the class warpdrive's. */
struct uacce_dev_list *wd_get_accel_list(const char *alg);

/* Frees the list, which may be NULL, and its devices. */
void wd_free_list_accels(struct uacce_dev_list *list);

/* One with @alg and a free queue: the nearest, and then the one with the most. */
struct uacce_dev *wd_get_accel_dev(const char *alg);

/* The one with a @name such as "wd_soft-0". */
struct uacce_dev *wd_get_named_dev(const char *name);

/* A copy, which can outlive the list that has @dev. */
struct uacce_dev *wd_clone_dev(const struct uacce_dev *dev);

/**
 * wd_find_dev_by_numa - choose an accelerator on a NUMA node
 *
 * Return: A device that still belongs to @list. On failure, not NULL, but a
 * pointer for which WD_IS_ERR() is true.
 *
 * Errors:
 * * ENODEV: No device of the list is on @node.
 * * EBUSY: None of those that are has a free queue.
 * * EINVAL: @list is NULL.
 */

/* The list's device on @node with the most free queues. */
struct uacce_dev *wd_find_dev_by_numa(struct uacce_dev_list *list, int node);

/* These put a negative errno in a pointer, take it out, and tell whether a pointer has one. */
#define WD_ERR_PTR(error)	((void *)(intptr_t)(error))
#define WD_PTR_ERR(pointer)	((long)(intptr_t)(pointer))
#define WD_IS_ERR(pointer)	((uintptr_t)(pointer) >= (uintptr_t)-4095)

/**
 * wd_get_attr - read an accelerator's state from sysfs
 *
 * Return: A length, a number or 0; or a negative errno.
 *
 * Errors:
 * * ENOENT, ENODEV: There is no such attribute, or the device has gone.
 * * ERANGE: The attribute does not fit in @size bytes, or is too long for a number.
 * * EINVAL: @dev, @name or @text is NULL, or the attribute is not a number.
 */

/* Reads any attribute, such as "stats/jobs", without its last newline. Gives its length. */
int wd_get_attr(const struct uacce_dev *dev, const char *name, char *text, size_t size);

/* Reads one that is a decimal number, and gives 0. */
int wd_get_attr_number(const struct uacce_dev *dev, const char *name, long long *value);

/* The number of free queues. */
int wd_get_avail_ctx(const struct uacce_dev *dev);

/* 1 while the device is out of service, and otherwise 0. */
int wd_is_isolate(const struct uacce_dev *dev);

/*
 * How far the device is from the calling thread, in the firmware's units. 10 is
 * local, and a device that has no NUMA node is local to every thread.
 */
int wd_get_numa_distance(const struct uacce_dev *dev);

/**
 * wd_get_accel_name - take a device's name from its path
 *
 * Gives the last part of @path, without its "-N" if @no_suffix is set.
 *
 * Return: A string for free(), or NULL with errno set.
 *
 * Errors:
 * * EINVAL: @path is NULL.
 * * ENOMEM: Out of memory.
 */
char *wd_get_accel_name(const char *path, int no_suffix);

/**
 * wd_request_ctx - take a queue of an accelerator, and give it back
 *
 * Threads may use different handles freely. On one handle, only wd_ctx_wait()
 * and wd_ctx_set_io_cmd() may overlap.
 *
 * Return: A handle, or 0 with errno set.
 *
 * Errors:
 * * EACCES: The caller may not read and write the device's node.
 * * ENOENT: The device has no node here, as in a container that was not given it.
 * * ENODEV: It has been removed, or is out of service.
 * * EBUSY: Every queue is taken.
 * * EDQUOT: The user has all the queues that max_user_instances allows.
 * * EINVAL: @dev is NULL.
 * * EMFILE, ENOMEM: The process is out of descriptors, or of memory.
 */

typedef uintptr_t handle_t;

/* Takes a queue, for the caller's address space. @dev may be freed afterwards. */
handle_t wd_request_ctx(const struct uacce_dev *dev);

/*
 * Stops the queue and unmaps its regions. In a child of fork(), only closes the
 * child's copy. @h may be 0.
 */
void wd_release_ctx(handle_t h);

/**
 * wd_ctx_mmap_qfr - map a queue's regions
 *
 * @region is UACCE_QFRT_MMIO, the registers, or UACCE_QFRT_DUS, the memory that
 * is shared with the device.
 *
 * Return: wd_ctx_mmap_qfr() gives the address, or NULL with errno set.
 *
 * Errors:
 * * EINVAL: @h is 0, the device has no such region, or the queue has been started.
 * * EEXIST: The region is mapped already.
 * * EPERM: Another process opened the queue.
 * * ENXIO: The device has gone.
 * * ENOMEM: Out of memory.
 */

/* Maps a whole region, before wd_ctx_start(). A child of fork() does not inherit it. */
void *wd_ctx_mmap_qfr(handle_t h, enum uacce_qfrt region);

/* Unmaps it, if it is mapped. */
void wd_ctx_unmap_qfr(handle_t h, enum uacce_qfrt region);

/* Its size in bytes, or 0 if there is no such region. */
unsigned long wd_ctx_get_region_size(handle_t h, enum uacce_qfrt region);

/**
 * wd_ctx_start - start, stop, control and wait for a queue
 *
 * Return: 0, or the result of a wait or an ioctl, or a negative errno.
 *
 * Errors:
 * * EINVAL: @h is 0, or the queue has been started already.
 * * EPERM: Another process opened the queue.
 * * ENXIO: The device has gone.
 * * EBUSY, ENOMEM: The device cannot bind another address space.
 * * ENOTTY: The driver does not know @cmd. One that it knows has errors of its own.
 * * EIO: The queue that is waited for is broken, or is another process's.
 * * EINTR: A signal ended the wait.
 */

/* Has the device serve the queue. The first start binds the caller's address space to it. */
int wd_ctx_start(handle_t h);

/* Stops the queue, which can be started again. On return the device is done with its memory. */
int wd_release_ctx_force(handle_t h);

/* Waits for completions. Gives 1 when there are some, and 0 after @ms milliseconds. */
int wd_ctx_wait(handle_t h, __u16 ms);

/* Makes an ioctl() on the queue, and gives its result. */
int wd_ctx_set_io_cmd(handle_t h, unsigned long cmd, void *arg);

/**
 * wd_ctx_get_api - what a queue's handle knows
 *
 * The handle owns the strings and the descriptor.
 *
 * Return: What was asked for. On failure, NULL with errno set, or a negative errno.
 *
 * Errors:
 * * EINVAL: @h is 0.
 */

/* The version of the hardware's interface, such as "wda-1". */
char *wd_ctx_get_api(handle_t h);

/* The device's name. */
char *wd_ctx_get_dev_name(handle_t h);

/* The queue's descriptor, for poll() and epoll. */
int wd_ctx_get_fd(handle_t h);

/* 1 if the device works in the caller's address space, and otherwise 0. */
int wd_is_sva(handle_t h);

/* The device's NUMA node, or 0 if it has none. */
int wd_get_numa_id(handle_t h);

/* The first keeps a pointer for the caller, and gives 0. The second gives it back. */
int wd_ctx_set_priv(handle_t h, void *priv);
void *wd_ctx_get_priv(handle_t h);

/**
 * wd_last_error - say why a call of libwd failed
 *
 * Return: The reason for the calling thread's last failure, in words, or "" if it
 * has had none. The thread's next call of libwd may change it.
 */
const char *wd_last_error(void);

#ifdef __cplusplus
}
#endif

#endif /* WD_H */
