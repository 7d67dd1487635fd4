// SPDX-License-Identifier: MIT
/* Chooses a device for a queue that names none. */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "queue.h"

#define SOFTWARE_PREFIX	"wd_soft-"

struct candidate {
	struct uacce_dev *dev;
	int distance;
	long long load;
};

bool wda_is_suitable(const struct uacce_dev *dev)
{
	return !strcmp(dev->api, WDA_API) && dev->flags & UACCE_DEV_SVA &&
	       dev->qfrs_offs[UACCE_QFRT_DUS] >= sizeof(struct wda_rings);
}

bool wda_is_software(const struct uacce_dev *dev)
{
	return !strncmp(dev->name, SOFTWARE_PREFIX, strlen(SOFTWARE_PREFIX));
}

/* Whether @err is a passing lack of descriptors, memory, or the device's queues or streams. */
bool wda_is_shortage(int err)
{
	return err == -EMFILE || err == -ENFILE || err == -ENOMEM || err == -EBUSY ||
	       err == -EDQUOT;
}

bool wda_is_usable(const struct uacce_dev *dev)
{
	return wda_is_suitable(dev) &&
	       !faccessat(AT_FDCWD, dev->char_dev_path, R_OK | W_OK, AT_EACCESS);
}

bool wda_has_hardware(void)
{
	struct uacce_dev_list *list = wd_get_accel_list(NULL), *at = list;
	bool found;

	while (at && (wda_is_software(at->dev) || !wda_is_usable(at->dev)))
		at = at->next;
	found = at;
	wd_free_list_accels(list);
	return found;
}

/* Its load is the number of its queues that are open. */
static struct candidate rate(struct uacce_dev *dev)
{
	struct candidate candidate = { dev, wd_get_numa_distance(dev) };

	wd_get_attr_number(dev, "max_instances", &candidate.load);
	candidate.load -= wd_get_avail_ctx(dev);
	return candidate;
}

static int compare_candidates(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;

	if (wda_is_software(a->dev) != wda_is_software(b->dev))
		return wda_is_software(a->dev) ? 1 : -1;
	if (a->distance != b->distance)
		return a->distance - b->distance;
	if (a->load != b->load)
		return a->load < b->load ? -1 : 1;
	return strverscmp(a->dev->name, b->dev->name);
}

/* Real time was refused. No other device would grant it, and the CPU should not hide that. */
bool wda_is_denied(const struct wda_queue *queue, int err)
{
	return err == -EPERM && queue->flags & WDA_OPEN_REALTIME;
}

static int try_in_order(struct wda_queue *queue, bool software, const struct candidate *candidates,
			size_t count)
{
	int err = -ENODEV;

	for (size_t i = 0; i < count && err && !wda_is_denied(queue, err); i++) {
		struct uacce_dev *dev = candidates[i].dev;

		if (wda_is_software(dev) && !software)
			queue->passed_over_software = true;
		else
			err = wd_get_avail_ctx(dev) ? wda_attach_device(queue, dev) : -EBUSY;
	}
	return err;
}

/* The best device may be full, or not ours to open, so this tries them all. */
int wda_attach_best(struct wda_queue *queue, bool software)
{
	struct uacce_dev_list *list = wd_get_accel_list(NULL), *at;
	struct candidate *candidates;
	int err = -ENOMEM;
	size_t count = 0;

	if (!list)
		return -errno;
	for (at = list; at; at = at->next)
		count++;
	candidates = calloc(count, sizeof(*candidates));
	if (candidates) {
		for (at = list, count = 0; at; at = at->next)
			if (wda_is_usable(at->dev))
				candidates[count++] = rate(at->dev);
		qsort(candidates, count, sizeof(*candidates), compare_candidates);
		err = try_in_order(queue, software, candidates, count);
	}
	free(candidates);
	wd_free_list_accels(list);
	return err;
}
