// SPDX-License-Identifier: MIT
/* Finds devices in sysfs. */
#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "internal.h"

#define CLASS	"/sys/class/uacce"
/* Our class has this name when Linux's own uacce has taken the usual one. */
#define OWN_CLASS	"/sys/class/warpdrive"

static int describe(struct uacce_dev *dev)
{
	static const char * const sizes[] = { "region_mmio_size", "region_dus_size" };
	long long value;
	int err, node;

	err = wd_get_attr(dev, "api", dev->api, sizeof(dev->api));
	if (err >= 0)
		err = wd_get_attr(dev, "algorithms", dev->algs, sizeof(dev->algs));
	if (err >= 0)
		err = wd_get_attr_number(dev, "flags", &value);
	if (err < 0)
		return err;
	dev->flags = (int)value;
	/* As in UADK, whose programs use it as an index, a device with no node is on 0. */
	node = wd_read_node(dev);
	dev->numa_id = node < 0 ? 0 : node;
	/* In-tree uacce hides the size of a region that a device lacks. */
	for (int region = 0; region < UACCE_QFRT_MAX; region++)
		if (!wd_get_attr_number(dev, sizes[region], &value))
			dev->qfrs_offs[region] = value;
	return 0;
}

/* A container may have been given only one of the two nodes. */
static void find_node(struct uacce_dev *dev)
{
	char other[WD_PATH_SIZE];

	snprintf(dev->char_dev_path, sizeof(dev->char_dev_path), "/dev/uacce/%s", dev->name);
	snprintf(other, sizeof(other), "/dev/%s", dev->name);
	if (access(dev->char_dev_path, R_OK | W_OK) && !access(other, R_OK | W_OK))
		memcpy(dev->char_dev_path, other, sizeof(other));
}

struct uacce_dev *wd_get_named_dev(const char *name)
{
	struct uacce_dev *dev;
	int err;

	if (!name || !*name || *name == '.' || strchr(name, '/') || strlen(name) >= WD_NAME_SIZE)
		return wd_fail_null(ENODEV,
				    "\"%s\" is not a device's name, which is like wd_soft-0",
				    name ?: "");
	dev = wd_alloc(sizeof(*dev));
	if (!dev)
		return NULL;
	snprintf(dev->name, sizeof(dev->name), "%s", name);
	snprintf(dev->dev_root, sizeof(dev->dev_root), OWN_CLASS "/%s", name);
	if (access(dev->dev_root, F_OK))
		snprintf(dev->dev_root, sizeof(dev->dev_root), CLASS "/%s", name);
	find_node(dev);
	err = describe(dev);
	if (!err)
		return dev;
	/* A device that is being added or removed has only some of its attributes. */
	if (err == -ENOENT || err == -ENODEV || err == -ENOTDIR)
		wd_fail(ENODEV,
			"there is no device %s (\"wd list\" shows them, and dmesg shows a driver's errors)",
			name);
	free(dev);
	return NULL;
}

struct uacce_dev *wd_clone_dev(const struct uacce_dev *dev)
{
	struct uacce_dev *clone;

	if (!dev)
		return wd_fail_null(EINVAL, "%s: no device", __func__);
	clone = wd_alloc(sizeof(*clone));
	if (clone)
		*clone = *dev;
	return clone;
}

static bool offers(const struct uacce_dev *dev, const char *alg)
{
	for (const char *line = dev->algs; *line;) {
		size_t len = strcspn(line, "\n");

		if (len == strlen(alg) && !memcmp(line, alg, len))
			return true;
		line += len + !!line[len];
	}
	return false;
}

/* A device that goes away while we look is left out. Only a lack of memory is an error. */
static int prepend(struct uacce_dev_list **list, const char *name, const char *alg)
{
	struct uacce_dev *dev = wd_get_named_dev(name);
	struct uacce_dev_list *node;

	if (!dev)
		return errno == ENOMEM ? -ENOMEM : 0;
	if ((alg && !offers(dev, alg)) || wd_is_isolate(dev) == 1) {
		free(dev);
		return 0;
	}
	node = wd_alloc(sizeof(*node));
	if (!node) {
		free(dev);
		return -ENOMEM;
	}
	*node = (struct uacce_dev_list){ dev, *list };
	*list = node;
	return 0;
}

static int prepend_class(struct uacce_dev_list **list, const char *class, const char *alg)
{
	struct dirent **entries = NULL;
	int count = scandir(class, &entries, NULL, versionsort);
	int err = count < 0 && errno != ENOENT ? -errno : 0;

	while (count-- > 0) {
		if (!err)
			err = prepend(list, entries[count]->d_name, alg);
		free(entries[count]);
	}
	free(entries);
	return err ? wd_fail(-err, "cannot list %s: %s", class, strerror(-err)) : 0;
}

struct uacce_dev_list *wd_get_accel_list(const char *alg)
{
	struct uacce_dev_list *list = NULL;

	if (prepend_class(&list, OWN_CLASS, alg) || prepend_class(&list, CLASS, alg)) {
		wd_free_list_accels(list);
		return NULL;
	}
	if (!list)
		wd_fail(ENODEV, "there is no accelerator%s%s", alg ? " for " : "", alg ?: "");
	return list;
}

void wd_free_list_accels(struct uacce_dev_list *list)
{
	while (list) {
		struct uacce_dev_list *next = list->next;

		free(list->dev);
		free(list);
		list = next;
	}
}

struct uacce_dev *wd_find_dev_by_numa(struct uacce_dev_list *list, int node)
{
	struct uacce_dev *best = NULL;
	int most = 0;

	if (!list)
		return WD_ERR_PTR(wd_fail(EINVAL, "%s: the list is empty", __func__));
	for (; list; list = list->next) {
		int free_queues;

		if (list->dev->numa_id != node)
			continue;
		free_queues = wd_get_avail_ctx(list->dev);
		if (!best || free_queues > most) {
			best = list->dev;
			most = free_queues;
		}
	}
	if (!best)
		return WD_ERR_PTR(wd_fail(ENODEV, "no device of the list is on node %d", node));
	if (most <= 0)
		return WD_ERR_PTR(wd_fail(EBUSY, "no device on node %d has a free queue", node));
	return best;
}

struct uacce_dev *wd_get_accel_dev(const char *alg)
{
	struct uacce_dev_list *list = wd_get_accel_list(alg);
	struct uacce_dev *best = NULL;
	int nearest = 0, most = 0;

	for (struct uacce_dev_list *at = list; at; at = at->next) {
		int distance = wd_get_numa_distance(at->dev);
		int free_queues = wd_get_avail_ctx(at->dev);

		if (free_queues > 0 &&
		    (!best || distance < nearest || (distance == nearest && free_queues > most))) {
			best = at->dev;
			nearest = distance;
			most = free_queues;
		}
	}
	if (best)
		best = wd_clone_dev(best);
	else if (list)
		wd_fail(EBUSY, "no suitable device has a free queue");
	wd_free_list_accels(list);
	return best;
}

char *wd_get_accel_name(const char *path, int no_suffix)
{
	const char *dash;
	char *name;

	if (!path)
		return wd_fail_null(EINVAL, "%s: no path", __func__);
	path = basename(path);
	dash = strrchr(path, '-');
	if (no_suffix && dash && dash[1] && !dash[1 + strspn(dash + 1, "0123456789")])
		name = strndup(path, dash - path);
	else
		name = strdup(path);
	return name ?: wd_fail_null(ENOMEM, "out of memory");
}
