// SPDX-License-Identifier: MIT
/* Attaches a queue to a device or to the CPU, and detaches it. */
#include <stdio.h>
#include <stdlib.h>

#include "queue.h"

static void name_device(struct wda_queue *queue, const char *name)
{
	static uint64_t serials;

	snprintf(queue->device, sizeof(queue->device), "%s", name);
	queue->device_serial = __atomic_add_fetch(&serials, 1, __ATOMIC_RELAXED);
}

/* @dev is NULL for the embedded device. */
int wda_attach_device(struct wda_queue *queue, const struct uacce_dev *dev)
{
	int err = wda_device_open(queue, dev);

	if (err)
		return err;
	queue->sq_tail = 0;
	queue->offered = 0;
	queue->has_first = false;
	queue->cq_head = 0;
	queue->epoch++;
	queue->async_only = dev && !queue->wanted[0] && wda_is_software(dev);
	name_device(queue, dev ? dev->name : LOCAL_NAME);
	/* This is last, so that a child of fork() never sees half an attachment. */
	__atomic_store_n(&queue->attachment, ATTACHED_TO_DEVICE, __ATOMIC_RELEASE);
	if (queue->for_threads)
		wda_own_streams_reopen(queue);
	return 0;
}

static int attach_named(struct wda_queue *queue)
{
	struct uacce_dev *dev;
	int err;

	if (!strcmp(queue->wanted, LOCAL_NAME))
		return wda_attach_device(queue, NULL);
	dev = wd_get_named_dev(queue->wanted);
	if (!dev)
		return wda_fail_as_libwd();
	if (!wda_is_suitable(dev))
		err = wda_fail(ENODEV, "%s is not a WDA device: its interface is %s", dev->name,
			       dev->api);
	else if (wd_is_isolate(dev) == 1)
		err = wda_fail(ENODEV, "%s has been taken out of service", dev->name);
	else
		err = wda_attach_device(queue, dev);
	free(dev);
	return err;
}

static int open_device(struct wda_queue *queue, bool software)
{
	int err;

	UNINTERRUPTED_IN_SCOPE();

	err = queue->wanted[0] ? attach_named(queue) : wda_attach_best(queue, software);
	if (err)
		wda_hidden_release(queue);
	return err;
}

/* @err is why no device has the queue. */
static int attach_host(struct wda_queue *queue, int err)
{
	if (queue->flags & WDA_OPEN_HIDDEN)
		return wda_fail(wda_is_shortage(err) ? -err : ENODEV,
				"no accelerator can be had for a hidden queue");
	if (wda_is_shortage(err) && queue->owner != OWNER_PROGRAM)
		queue->retry_at = wda_coarse_ns() + SHORTAGE_NS;
	queue->attachment = ATTACHED_TO_HOST;
	name_device(queue, HOST_NAME);
	return 0;
}

static OFF_PATH int attach_anew(struct wda_queue *queue, bool software)
{
	int err;

	queue->passed_over_software = false;
	queue->retry_at = 0;
	if (!strcmp(queue->wanted, HOST_NAME))
		return attach_host(queue, -ENODEV);
	if (wda_hidden_admit(queue))
		err = open_device(queue, software);
	else
		err = wda_fail(EMFILE, "the process has as many hidden queues as it may");
	if (!err || queue->wanted[0] || wda_is_denied(queue, err))
		return err;
	return attach_host(queue, err);
}

/* A queue stays while a job runs on the CPU, so that the next job cannot overtake it. */
static bool should_leave_host(const struct wda_queue *queue, bool software)
{
	return !queue->cpu_runner && ((software && queue->passed_over_software) ||
				      (queue->retry_at && wda_coarse_ns() >= queue->retry_at));
}

static int attach(struct wda_queue *queue, bool software)
{
	/* If a reset or a removal has ended the queue, replace it so that this job can run. */
	if (queue->attachment == ATTACHED_TO_DEVICE &&
	    wda_state_is_final(__atomic_load_n(&queue->rings->control.state, __ATOMIC_RELAXED)))
		wda_ring_harvest(queue);
	if (queue->attachment == ATTACHED_TO_DEVICE ||
	    (queue->attachment == ATTACHED_TO_HOST && !should_leave_host(queue, software)))
		return 0;
	return attach_anew(queue, software);
}

/* Makes sure that a job has somewhere to run. */
int wda_attach(struct wda_queue *queue)
{
	return attach(queue, !(queue->flags & WDA_OPEN_HIDDEN));
}

/* The same for blocking work. That goes to a software device only by name, so none is chosen. */
int wda_attach_for_blocking(struct wda_queue *queue)
{
	return attach(queue, false);
}

static void close_device(struct wda_queue *queue, enum wda_status status)
{
	UNINTERRUPTED_IN_SCOPE();

	/* This is first, so that a child of fork() never sees half an attachment. */
	__atomic_store_n(&queue->attachment, ATTACHED_TO_NOTHING, __ATOMIC_RELAXED);
	queue->descriptor = DESCRIPTOR_HELD;
	wda_notify_unwatch(queue);
	wda_device_close(queue);
	wda_hidden_release(queue);
	wda_ring_end_all(queue, queue->inherited ? WDA_FORKED : status);
	if (queue->inherited)
		wda_release_inherited(queue);
}

/* Closes the device, and ends the jobs that it had with @status. */
OFF_PATH void wda_detach(struct wda_queue *queue, enum wda_status status)
{
	if (queue->attachment == ATTACHED_TO_DEVICE)
		close_device(queue, status);
}
