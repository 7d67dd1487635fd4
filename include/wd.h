/* SPDX-License-Identifier: MIT */
/*
 * libwd: finds accelerators and opens their queues. It knows nothing of jobs.
 *
 * A call that returns a handle or a pointer gives 0 on failure and sets errno.
 * A call that returns int gives a negative errno. wd_last_error() has the
 * reason in words. Threads may use different handles freely; on one handle,
 * only waiting and ioctls may overlap.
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

#define WD_NAME_SIZE		64
#define WD_PATH_SIZE		256
#define WD_ALGORITHMS_SIZE	4096

typedef uintptr_t handle_t;

/* The library allocates these, and a later version may add fields at the end. */
struct uacce_dev {
	int flags;				/* UACCE_DEV_SVA */
	int numa_id;				/* -1 when unknown */
	char api[WD_NAME_SIZE];
	char algs[WD_ALGORITHMS_SIZE];		/* one name a line */
	char dev_root[WD_PATH_SIZE];		/* its directory in sysfs */
	char char_dev_path[WD_PATH_SIZE];
	unsigned long qfrs_offs[UACCE_QFRT_MAX];	/* each region's size */
	char name[WD_NAME_SIZE];
};

struct uacce_dev_list {
	struct uacce_dev *dev;
	struct uacce_dev_list *next;
};

#define WD_ERR_PTR(error)	((void *)(intptr_t)(error))
#define WD_PTR_ERR(pointer)	((long)(intptr_t)(pointer))
#define WD_IS_ERR(pointer)	((uintptr_t)(pointer) >= (uintptr_t)-4095)

/*
 * The devices in service that offer @alg, or all of them for NULL, in the order
 * of their names. With none, the result is NULL and errno is ENODEV.
 */
struct uacce_dev_list *wd_get_accel_list(const char *alg);
void wd_free_list_accels(struct uacce_dev_list *list);

/* These three give a device to release with free(). */

/* One with @alg and a free queue: the nearest, and then the one with the most. */
struct uacce_dev *wd_get_accel_dev(const char *alg);
struct uacce_dev *wd_get_named_dev(const char *name);
struct uacce_dev *wd_clone_dev(const struct uacce_dev *dev);

/* The list's device on @node with the most free queues. Test it with WD_IS_ERR(). */
struct uacce_dev *wd_find_dev_by_numa(struct uacce_dev_list *list, int node);

/* How far the device is from the calling thread, in the firmware's units. */
int wd_get_numa_distance(const struct uacce_dev *dev);

/* The number of free queues. */
int wd_get_avail_ctx(const struct uacce_dev *dev);

/* 1 once the device is out of service. */
int wd_is_isolate(const struct uacce_dev *dev);

/* Any attribute, such as "stats/jobs". Text comes without its last newline; gives its length. */
int wd_get_attr(const struct uacce_dev *dev, const char *name, char *text, size_t size);
int wd_get_attr_number(const struct uacce_dev *dev, const char *name, long long *value);

/* The last part of @path, without "-N" if @no_suffix. Release it with free(). */
char *wd_get_accel_name(const char *path, int no_suffix);

/* Takes a queue, for the caller's address space. @dev may be freed afterwards. */
handle_t wd_request_ctx(const struct uacce_dev *dev);

/* Stops the queue and unmaps its regions. In a child of fork(), only closes the child's copy. */
void wd_release_ctx(handle_t h);

int wd_ctx_start(handle_t h);

/* Stops the queue, which can be started again. */
int wd_release_ctx_force(handle_t h);

/* Regions are mapped before the start. */
void *wd_ctx_mmap_qfr(handle_t h, enum uacce_qfrt region);
void wd_ctx_unmap_qfr(handle_t h, enum uacce_qfrt region);
unsigned long wd_ctx_get_region_size(handle_t h, enum uacce_qfrt region);

/* Above 0 when completions wait, 0 after @ms, -ENXIO once the device has gone. */
int wd_ctx_wait(handle_t h, __u16 ms);

int wd_ctx_set_io_cmd(handle_t h, unsigned long cmd, void *arg);
int wd_ctx_set_priv(handle_t h, void *priv);
void *wd_ctx_get_priv(handle_t h);

/* The handle owns what these three give. */
char *wd_ctx_get_api(handle_t h);
char *wd_ctx_get_dev_name(handle_t h);
int wd_ctx_get_fd(handle_t h);

int wd_is_sva(handle_t h);
int wd_get_numa_id(handle_t h);

/* Why the calling thread's last failed call failed. */
const char *wd_last_error(void);

#ifdef __cplusplus
}
#endif

#endif /* WD_H */
