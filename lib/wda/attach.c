// SPDX-License-Identifier: MIT
/* Chooses where a queue's jobs run, and sets that up. */
#include <stdio.h>
#include <stdlib.h>

#include "internal.h"

struct candidate {
	struct uacce_dev *dev;
	int distance;
	long long load;
};

static bool is_suitable(const struct uacce_dev *dev)
{
	return !strcmp(dev->api, WDA_API) && dev->flags & UACCE_DEV_SVA &&
	       dev->qfrs_offs[UACCE_QFRT_DUS] >= sizeof(struct wda_rings);
}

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

static void name_device(struct wda_queue *queue, const char *name)
{
	static uint64_t namings;

	snprintf(queue->device, sizeof(queue->device), "%s", name);
	queue->naming = __atomic_add_fetch(&namings, 1, __ATOMIC_RELAXED);
}

static int attach_device(struct wda_queue *queue, const struct uacce_dev *dev)
{
	uint32_t *doorbell;
	int err;

	queue->handle = wd_request_ctx(dev);
	if (!queue->handle)
		return wda_fail_as_libwd();
	doorbell = wd_ctx_mmap_qfr(queue->handle, UACCE_QFRT_MMIO);
	queue->rings = doorbell ? wd_ctx_mmap_qfr(queue->handle, UACCE_QFRT_DUS) : NULL;
	if (!queue->rings || wd_ctx_start(queue->handle))
		err = wda_fail_as_libwd();
	else
		err = set_class(queue, dev) ?: wda_notify_watch(queue);
	if (err || !queue->rings) {
		wd_release_ctx(queue->handle);
		return err;
	}

	if (queue->rings->control.features & WDA_FEATURE_MMIO_DOORBELL)
		queue->doorbell = doorbell;
	else
		queue->doorbell = NULL;
	queue->sq_tail = 0;
	queue->offered = 0;
	queue->cq_head = 0;
	queue->epoch++;
	queue->attachment = ATTACHED_TO_DEVICE;
	name_device(queue, dev->name);
	return 0;
}

static int attach_named(struct wda_queue *queue)
{
	struct uacce_dev *dev = wd_get_named_dev(queue->wanted);
	int err;

	if (!dev)
		return wda_fail_as_libwd();
	if (!is_suitable(dev))
		err = wda_fail(ENODEV, "%s is not a WDA device: its interface is %s", dev->name,
			       dev->api);
	else if (wd_is_isolate(dev) == 1)
		err = wda_fail(ENODEV, "%s has been taken out of service", dev->name);
	else
		err = attach_device(queue, dev);
	free(dev);
	return err;
}

/* Its load is the number of its queues that are open. */
static struct candidate rate(struct uacce_dev *dev)
{
	struct candidate candidate = { dev, wd_get_numa_distance(dev) };

	wd_get_attr_number(dev, "max_instances", &candidate.load);
	candidate.load -= wd_get_avail_ctx(dev);
	return candidate;
}

static int by_merit(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;

	if (a->distance != b->distance)
		return a->distance - b->distance;
	if (a->load != b->load)
		return a->load < b->load ? -1 : 1;
	return strverscmp(a->dev->name, b->dev->name);
}

/* No other device would grant it, and the CPU should not hide it. */
static bool is_denied(const struct wda_queue *queue, int err)
{
	return err == -EPERM && queue->flags & WDA_OPEN_REALTIME;
}

/* The best device may be full, or not ours to open, so this tries them all. */
static int attach_best(struct wda_queue *queue)
{
	struct uacce_dev_list *list = wd_get_accel_list(NULL), *at;
	struct candidate *candidates;
	int err = -ENODEV;
	size_t count = 0;

	if (!list)
		return err;
	for (at = list; at; at = at->next)
		count++;
	candidates = calloc(count, sizeof(*candidates));
	if (candidates) {
		for (at = list, count = 0; at; at = at->next)
			if (is_suitable(at->dev) && wd_get_avail_ctx(at->dev))
				candidates[count++] = rate(at->dev);
		qsort(candidates, count, sizeof(*candidates), by_merit);
		for (size_t i = 0; i < count && err && !is_denied(queue, err); i++)
			err = attach_device(queue, candidates[i].dev);
	}
	free(candidates);
	wd_free_list_accels(list);
	return err;
}

static OFF_PATH int attach_anew(struct wda_queue *queue)
{
	int err;

	NO_CANCEL_IN_SCOPE();

	if (queue->wanted[0] && strcmp(queue->wanted, HOST_NAME) != 0)
		return attach_named(queue);
	err = queue->wanted[0] ? -ENODEV : attach_best(queue);
	if (is_denied(queue, err))
		return err;
	if (err) {
		queue->attachment = ATTACHED_TO_HOST;
		name_device(queue, HOST_NAME);
	}
	return 0;
}

static OFF_PATH void leave_ended_queue(struct wda_queue *queue)
{
	wda_ring_harvest(queue);
}

/* Makes sure that a job has somewhere to run. */
int wda_attach(struct wda_queue *queue)
{
	/* A device that has gone need not cost the next job too. */
	if (queue->attachment == ATTACHED_TO_DEVICE &&
	    __atomic_load_n(&queue->rings->control.state, __ATOMIC_RELAXED) >= WDA_QUEUE_GONE)
		leave_ended_queue(queue);
	return queue->attachment == ATTACHED_TO_NOTHING ? attach_anew(queue) : 0;
}

/* Lets go of the device, and ends the jobs that it had with @status. */
OFF_PATH void wda_detach(struct wda_queue *queue, enum wda_status status)
{
	NO_CANCEL_IN_SCOPE();

	if (queue->attachment != ATTACHED_TO_DEVICE)
		return;
	wda_notify_unwatch(queue);
	wd_release_ctx(queue->handle);
	queue->attachment = ATTACHED_TO_NOTHING;
	wda_ring_end_all(queue, status);
}
