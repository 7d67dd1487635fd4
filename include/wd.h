/* SPDX-License-Identifier: MIT */
/* libwd finds accelerators and opens their queues. It knows nothing of jobs. */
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
 * DOC: Notes
 * A call that fails sets errno, and wd_last_error() has the reason in words. Threads may use
 * different handles freely. On one handle, only wd_ctx_wait() and wd_ctx_set_io_cmd() may overlap.
 * A call that can fail gives EINVAL for a handle of 0 or a NULL device. See warpdrive-interface(7)
 * and warpdrive-errors(7).
 */

#define WD_NAME_SIZE		64
#define WD_PATH_SIZE		256
#define WD_ALGORITHMS_SIZE	4096

/**
 * struct uacce_dev - an accelerator
 * @flags: UACCE_DEV_SVA if the device works in a process's address space
 * @numa_id: its NUMA node, or 0 if it has none
 * @api: the version of its hardware interface
 * @algs: its algorithms, one name on each line
 * @dev_root: its directory in sysfs
 * @char_dev_path: its node in /dev
 * @qfrs_offs: the size of each region
 * @name: its name
 *
 * Only the library allocates this struct, and a later version may add fields at the end.
 */
struct uacce_dev {
	int flags;
	int numa_id;
	char api[WD_NAME_SIZE];
	char algs[WD_ALGORITHMS_SIZE];
	char dev_root[WD_PATH_SIZE];
	char char_dev_path[WD_PATH_SIZE];
	unsigned long qfrs_offs[UACCE_QFRT_DUS + 1];
	char name[WD_NAME_SIZE];
};

/**
 * struct uacce_dev_list - an entry in a list of accelerators
 * @dev: a &struct uacce_dev
 * @next: the next entry, or NULL
 */
struct uacce_dev_list {
	struct uacce_dev *dev;
	struct uacce_dev_list *next;
};

/**
 * wd_get_accel_list() - list the accelerators that offer an algorithm
 * @alg: a line of a device's "algorithms" in sysfs, such as "sha256", or NULL for any
 *
 * The devices of the class uacce come first, sorted by name, and then those of the class warpdrive.
 * A device that is out of service is left out.
 * Return: A &struct uacce_dev_list for wd_free_list_accels(), or NULL with errno set to ENODEV if
 * there is no such device, or to ENOMEM.
 */
struct uacce_dev_list *wd_get_accel_list(const char *alg);

/**
 * wd_free_list_accels() - free a list and its devices
 * @list: a list from wd_get_accel_list(), or NULL
 */
void wd_free_list_accels(struct uacce_dev_list *list);

/**
 * wd_get_accel_dev() - choose an accelerator that has a free queue
 * @alg: a line of a device's "algorithms" in sysfs, such as "sha256", or NULL for any
 *
 * It chooses the nearest device in service, and among those the one with the most free queues.
 * Return: A &struct uacce_dev for free(), or NULL with errno set as by wd_get_accel_list(), or to
 * EBUSY if no device has a free queue.
 */
struct uacce_dev *wd_get_accel_dev(const char *alg);

/**
 * wd_get_named_dev() - find an accelerator by name, even if it is out of service
 * @name: a name such as "wd_soft-0"
 * Return: A &struct uacce_dev for free(), or NULL with errno set to ENODEV or ENOMEM.
 */
struct uacce_dev *wd_get_named_dev(const char *name);

/**
 * wd_clone_dev() - copy a device, so that it can outlive its list
 * @dev: the device
 * Return: A &struct uacce_dev for free(), or NULL with errno set to EINVAL or ENOMEM.
 */
struct uacce_dev *wd_clone_dev(const struct uacce_dev *dev);

/**
 * wd_find_dev_by_numa() - choose the device with the most free queues on a NUMA node
 * @list: a list from wd_get_accel_list()
 * @node: the NUMA node
 * Return: A device that still belongs to @list. A failure does not give NULL, but a pointer for
 * which WD_IS_ERR() is true. WD_PTR_ERR() then gives one of these:
 * * ENODEV: No device of the list is on @node.
 * * EBUSY: No device on @node has a free queue.
 * * EINVAL: @list is NULL.
 */
struct uacce_dev *wd_find_dev_by_numa(struct uacce_dev_list *list, int node);

/**
 * WD_ERR_PTR() - put an error in a pointer
 * @error: a negative errno
 * Return: A pointer for which WD_IS_ERR() is true.
 */
#define WD_ERR_PTR(error)	((void *)(intptr_t)(error))

/**
 * WD_PTR_ERR() - take the error out of a pointer
 * @pointer: a pointer for which WD_IS_ERR() is true
 * Return: The negative errno.
 */
#define WD_PTR_ERR(pointer)	((long)(intptr_t)(pointer))

/**
 * WD_IS_ERR() - tell whether a pointer holds an error
 * @pointer: a pointer from wd_find_dev_by_numa() or WD_ERR_PTR()
 * Return: True if it does.
 */
#define WD_IS_ERR(pointer)	((uintptr_t)(pointer) >= (uintptr_t)-4095)

/**
 * wd_get_attr() - read an attribute of a device from sysfs
 * @dev: the device
 * @name: the attribute, such as "stats/jobs"
 * @text: receives the text, without its last newline
 * @size: the size of @text
 * Return: The length of the text, or a negative errno:
 * * ENOENT, ENODEV: There is no such attribute, or the device has gone.
 * * ERANGE: The text does not fit.
 * * EINVAL: @dev, @name or @text is NULL.
 */
int wd_get_attr(const struct uacce_dev *dev, const char *name, char *text, size_t size);

/**
 * wd_get_attr_number() - read an attribute that is a decimal number
 * @dev: the device
 * @name: the attribute
 * @value: receives the number
 * Return: 0, or an error of wd_get_attr(). EINVAL also means that the text is not a number, and
 * ERANGE that it is too long for one.
 */
int wd_get_attr_number(const struct uacce_dev *dev, const char *name, long long *value);

/**
 * wd_get_avail_ctx() - count a device's free queues
 * @dev: the device
 * Return: The number of free queues, or an error of wd_get_attr_number().
 */
int wd_get_avail_ctx(const struct uacce_dev *dev);

/**
 * wd_is_isolate() - tell whether a device is out of service
 * @dev: the device
 * Return: 1 if it is, 0 if it is not, or an error of wd_get_attr_number().
 */
int wd_is_isolate(const struct uacce_dev *dev);

/**
 * wd_get_numa_distance() - say how far a device is from the calling thread
 * @dev: the device
 * Return: The distance in the firmware's units, or a negative errno. 10 is local. A device that has
 * no NUMA node is local to every thread.
 */
int wd_get_numa_distance(const struct uacce_dev *dev);

/**
 * wd_get_accel_name() - take a device's name from its path
 * @path: the path, whose last part is the name
 * @no_suffix: if it is not 0, the "-N" at the end of the name is left out
 * Return: A string for free(), or NULL with errno set to EINVAL if @path is NULL, or to ENOMEM.
 */
char *wd_get_accel_name(const char *path, int no_suffix);

/* A handle stands for one queue. */
typedef uintptr_t handle_t;

/**
 * wd_request_ctx() - take a queue of a device, for the caller's address space
 * @dev: the device, which may be freed afterwards
 * Return: A handle for wd_release_ctx(), or 0 with errno set:
 * * EACCES: The caller may not read and write the device's node.
 * * ENOENT: The device has no node here, as in a container that was not given it.
 * * ENODEV: The device has been removed, or is out of service.
 * * EAGAIN: The device is being reset, and this call has waited 10 seconds for that to end.
 * * EBUSY: Every queue is taken.
 * * EDQUOT: The user has all the queues that max_user_instances allows.
 * * EMFILE, ENOMEM: The process is out of descriptors, or of memory.
 */
handle_t wd_request_ctx(const struct uacce_dev *dev);

/**
 * wd_release_ctx() - stop a queue, unmap its regions and give it back
 * @h: a handle from wd_request_ctx(), or 0
 *
 * In a child of fork(), this only closes the child's copy.
 */
void wd_release_ctx(handle_t h);

/**
 * wd_ctx_mmap_qfr() - map a whole region of a queue
 * @h: a handle from wd_request_ctx()
 * @region: UACCE_QFRT_MMIO for the registers, or UACCE_QFRT_DUS for the shared memory
 *
 * Call this before wd_ctx_start(). A child of fork() does not inherit the mapping.
 * Return: The address, or NULL with errno set:
 * * EINVAL: The device has no such region, or the queue has been started.
 * * EEXIST: The region is mapped already.
 * * EPERM: Another process opened the queue.
 * * ENXIO: The device has gone.
 * * ENOMEM: There is not enough memory.
 */
void *wd_ctx_mmap_qfr(handle_t h, enum uacce_qfrt region);

/**
 * wd_ctx_unmap_qfr() - unmap a region of a queue, if it is mapped
 * @h: a handle from wd_request_ctx()
 * @region: as for wd_ctx_mmap_qfr()
 */
void wd_ctx_unmap_qfr(handle_t h, enum uacce_qfrt region);

/**
 * wd_ctx_get_region_size() - get the size of a region of a queue
 * @h: a handle from wd_request_ctx()
 * @region: as for wd_ctx_mmap_qfr()
 * Return: The size in bytes, or 0 if there is no such region.
 */
unsigned long wd_ctx_get_region_size(handle_t h, enum uacce_qfrt region);

/**
 * wd_ctx_start() - make the device serve a queue
 * @h: a handle from wd_request_ctx()
 *
 * The first start binds the caller's address space to the device.
 * Return: 0, or a negative errno:
 * * EINVAL: The queue has been started already.
 * * EPERM: Another process opened the queue.
 * * ENXIO: The device has gone.
 * * EBUSY, ENOMEM: The device cannot bind another address space.
 */
int wd_ctx_start(handle_t h);

/**
 * wd_release_ctx_force() - stop a queue
 * @h: a handle from wd_request_ctx()
 *
 * On return the device no longer uses the queue's memory. The queue can be started again.
 * Return: 0 or a negative errno, such as EPERM or ENXIO as for wd_ctx_start().
 */
int wd_release_ctx_force(handle_t h);

/**
 * wd_mmio_write32() - write a register of 32 bits, such as a doorbell
 * @reg: its address in a queue's MMIO region
 * @value: what to write
 *
 * A device that sees this write also sees the thread's earlier stores to memory.
 */
static inline void wd_mmio_write32(volatile void *reg, uint32_t value)
{
#ifdef __aarch64__
	/* A release alone does not reach beyond the CPUs' domain. */
	__asm__ __volatile__("dmb osh" : : : "memory");
#endif
	__atomic_store_n((volatile uint32_t *)reg, value, __ATOMIC_RELEASE);
}

/**
 * wd_mmio_write64() - write a register of 64 bits, such as a doorbell
 * @reg: its address in a queue's MMIO region
 * @value: what to write
 *
 * A device that sees this write also sees the thread's earlier stores to memory.
 */
static inline void wd_mmio_write64(volatile void *reg, uint64_t value)
{
#ifdef __aarch64__
	/* A release alone does not reach beyond the CPUs' domain. */
	__asm__ __volatile__("dmb osh" : : : "memory");
#endif
	__atomic_store_n((volatile uint64_t *)reg, value, __ATOMIC_RELEASE);
}

/**
 * wd_ctx_wait() - wait for a queue's completions
 * @h: a handle from wd_request_ctx()
 * @ms: the longest wait, in milliseconds
 * Return: 1 if there are completions, 0 if the time ran out, or a negative errno:
 * * EIO: The queue is broken, or belongs to another process.
 * * ENXIO: The device has gone.
 * * EINTR: A signal ended the wait.
 */
int wd_ctx_wait(handle_t h, __u16 ms);

/**
 * wd_ctx_set_io_cmd() - make an ioctl() on a queue
 * @h: a handle from wd_request_ctx()
 * @cmd: the request
 * @arg: its argument
 * Return: The result of the ioctl, or a negative errno. That is ENOTTY if the driver does not know
 * @cmd, EPERM or ENXIO as for wd_ctx_start(), or an error of the request itself.
 */
int wd_ctx_set_io_cmd(handle_t h, unsigned long cmd, void *arg);

/**
 * wd_ctx_get_api() - get the version of the hardware interface of a queue's device
 * @h: a handle from wd_request_ctx()
 * Return: A string such as "wda-1", which the handle owns; or NULL with errno set.
 */
char *wd_ctx_get_api(handle_t h);

/**
 * wd_ctx_get_dev_name() - get the name of a queue's device
 * @h: a handle from wd_request_ctx()
 * Return: A string that the handle owns, or NULL with errno set.
 */
char *wd_ctx_get_dev_name(handle_t h);

/**
 * wd_ctx_get_fd() - get a queue's descriptor for poll() and epoll
 * @h: a handle from wd_request_ctx()
 * Return: A descriptor that the handle owns, or a negative errno.
 */
int wd_ctx_get_fd(handle_t h);

/**
 * wd_is_sva() - tell whether a queue's device works in the caller's address space
 * @h: a handle from wd_request_ctx()
 * Return: 1 if it does, 0 if it does not, or a negative errno.
 */
int wd_is_sva(handle_t h);

/**
 * wd_get_numa_id() - get the NUMA node of a queue's device
 * @h: a handle from wd_request_ctx()
 * Return: The node, 0 if the device has none, or a negative errno.
 */
int wd_get_numa_id(handle_t h);

/**
 * wd_ctx_set_priv() - keep a pointer of the caller's in a handle
 * @h: a handle from wd_request_ctx()
 * @priv: the pointer, for wd_ctx_get_priv()
 * Return: 0 or a negative errno.
 */
int wd_ctx_set_priv(handle_t h, void *priv);

/**
 * wd_ctx_get_priv() - get the pointer that wd_ctx_set_priv() kept
 * @h: a handle from wd_request_ctx()
 * Return: The pointer, or NULL with errno set.
 */
void *wd_ctx_get_priv(handle_t h);

/**
 * wd_last_error() - say why the thread's last failed call of libwd failed
 * Return: The reason in words, or "" if no call has failed. The thread's next call of libwd may
 * change the text.
 */
const char *wd_last_error(void);

#ifdef __cplusplus
}
#endif

#endif /* WD_H */
