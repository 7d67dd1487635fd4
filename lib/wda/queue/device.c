// SPDX-License-Identifier: MIT
/* Opens and drives a device's queue: through libwd for a driver, or directly for "local". */
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>

#include "queue.h"

#define START_RETRIES	8

static int set_class(struct wda_queue *queue, const struct uacce_dev *dev)
{
	struct wd_set_class class = { sizeof(class), WD_CLASS_REALTIME };

	if (!(queue->flags & WDA_OPEN_REALTIME) ||
	    !wd_ctx_set_io_cmd(queue->handle, WD_IOC_SET_CLASS, &class))
		return 0;
	if (errno != EPERM)
		return wda_fail_as_libwd();
	return wda_fail(EPERM,
			"a real-time queue of %s needs CAP_SYS_NICE, or \"ulimit -r\" above 0",
			dev->name);
}

static int start_with_driver(struct wda_queue *queue, const struct uacce_dev *dev)
{
	uint32_t *doorbell;

	if (wda_hidden_crowds_program(queue, wd_ctx_get_fd(queue->handle)))
		return wda_fail(EMFILE, "the program has few descriptors left");
	doorbell = wd_ctx_mmap_qfr(queue->handle, UACCE_QFRT_MMIO);
	queue->rings = doorbell ? wd_ctx_mmap_qfr(queue->handle, UACCE_QFRT_DUS) : NULL;
	if (!queue->rings || wd_ctx_start(queue->handle))
		return wda_fail_as_libwd();
	if (queue->rings->control.features & WDA_FEATURE_MMIO_DOORBELL)
		queue->doorbell = doorbell;
	return set_class(queue, dev);
}

/*
 * A reset may end the queue before it has started. The next open then waits for the reset, or
 * says that the device has gone. During a reset, the IOMMU refuses a binding with EBUSY.
 */
static int open_with_driver(struct wda_queue *queue, const struct uacce_dev *dev)
{
	for (int retries = START_RETRIES;; retries--) {
		bool ended;
		int err;

		queue->handle = wd_request_ctx(dev);
		/* Its reset does not end. Our callers would take EAGAIN for a full queue. */
		if (!queue->handle && errno == EAGAIN)
			errno = ENODEV;
		if (!queue->handle)
			return wda_fail_as_libwd();
		err = start_with_driver(queue, dev);
		if (!err)
			return 0;
		ended = err == -ENODEV || wda_poll(wd_ctx_get_fd(queue->handle), 0, NULL) & POLLHUP;
		wd_release_ctx(queue->handle);
		if (!ended || !retries)
			return err;
	}
}

static int open_local(struct wda_queue *queue)
{
	queue->local = wda_local_open(queue->flags & WDA_OPEN_REALTIME);
	if (queue->local) {
		queue->rings = queue->local->engine.rings;
		return 0;
	}
	if (errno == EINVAL && local_compiler_policy() < 0)
		return wda_fail(EINVAL, "%s must be on, off or eager", LOCAL_JIT_VARIABLE);
	if (errno == EINVAL)
		return wda_fail(EINVAL, "%s must be a number from 1 to %d", LOCAL_WORKERS_VARIABLE,
				WDE_MAX_WORKERS);
	/* To a caller, EAGAIN means that the queue is full. */
	if (errno == EAGAIN)
		return wda_fail(ENOMEM, "cannot make a pthread for the device %s: %s", LOCAL_NAME,
				strerror(errno));
	return wda_fail(errno, "cannot open a queue of %s: %s", LOCAL_NAME, strerror(errno));
}

/* Opens and starts a queue of @dev, or of the embedded device if that is NULL. */
int wda_device_open(struct wda_queue *queue, const struct uacce_dev *dev)
{
	int err;

	queue->doorbell = NULL;
	queue->local = NULL;
	err = dev ? open_with_driver(queue, dev) : open_local(queue);
	if (err)
		return err;
	err = wda_notify_watch(queue);
	if (err)
		wda_device_close(queue);
	return err;
}

void wda_device_close(struct wda_queue *queue)
{
	/* It is forgotten before it is freed, or a child of fork() could still use it. */
	struct wda_local_queue *local = __atomic_exchange_n(&queue->local, NULL, __ATOMIC_SEQ_CST);

	if (local)
		wda_local_close(local);
	else
		wd_release_ctx(queue->handle);
}

/* A daemon may have given up its rights or its root directory since the queue was opened. */
bool wda_can_open_another(const struct wda_queue *queue)
{
	struct uacce_dev *dev;
	handle_t handle;

	if (queue->local)
		return true;
	dev = wd_get_named_dev(queue->device);
	handle = dev && wda_is_usable(dev) ? wd_request_ctx(dev) : 0;
	if (handle)
		wd_release_ctx(handle);
	free(dev);
	return handle;
}

/* The descriptor to poll for the next completion. It is negative if the program has closed it. */
int wda_device_poll_fd(const struct wda_queue *queue)
{
	return queue->local ? wda_local_fd(queue->local) : wd_ctx_get_fd(queue->handle);
}

/* Gives one of WDA's ioctls. Returns 0, or a negative errno with wda_last_error() unchanged. */
OFF_PATH int wda_device_command(struct wda_queue *queue, unsigned long command, void *arg)
{
	int ret = queue->local ? wda_local_command(queue->local, command, arg) :
				 wd_ctx_set_io_cmd(queue->handle, command, arg);

	if (ret == -EBADF)
		wda_lost_note(queue);
	/* To a child, the parent's device is gone. */
	return ret < 0 && queue->inherited ? -ENXIO : ret;
}

/* Reports the failure @err of wda_device_command(). */
int wda_device_fail(const struct wda_queue *queue, int err)
{
	errno = -err;
	if (!queue->local)
		return wda_fail_as_libwd();
	return wda_fail(err == -ENXIO ? ENODEV : -err, "%s: %s", LOCAL_NAME, strerror(-err));
}

/* Comes before more work is given to a job that is running. A driver needs no such hint. */
void wda_device_recheck_pages(struct wda_queue *queue)
{
	if (wda_lock(queue)->local)
		wda_local_invalidate(queue->local);
	wda_unlock(queue);
}

long long wda_device_counter(const char *device, const char *name)
{
	static const char *const names[] = {
		"jobs", "bytes", "faults", "instructions", "compiled",
	};
	struct wde_stats stats;
	const u64 *counts[] = {
		&stats.jobs, &stats.bytes, &stats.faults, &stats.instructions, &stats.compiled,
	};
	struct uacce_dev *dev;
	char attribute[32];
	long long value;
	size_t index = 0;

	while (index < ARRAY_SIZE(names) && (!name || strcmp(name, names[index]) != 0))
		index++;
	if (!device || index == ARRAY_SIZE(names))
		return wda_fail(EINVAL, "%s", !device ? "the device's name is NULL" :
				"the counter must be jobs, bytes, faults, instructions or compiled");
	if (!strcmp(device, LOCAL_NAME)) {
		wda_notice_fork();
		wda_local_read_stats(&stats);
		return (long long)*counts[index];
	}
	snprintf(attribute, sizeof(attribute), "stats/%s", name);
	dev = wd_get_named_dev(device);
	if (!dev || wd_get_attr_number(dev, attribute, &value))
		value = wda_fail_as_libwd();
	free(dev);
	return value;
}
