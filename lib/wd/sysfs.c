// SPDX-License-Identifier: MIT
/* Reads a device's attributes. */
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "internal.h"

#define LOCAL_DISTANCE	10

int wd_read_text(const char *path, char *text, size_t size)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t len = fd < 0 ? -1 : read(fd, text, size);
	int error = errno;

	if (fd >= 0)
		close(fd);
	if (len < 0)
		return wd_fail(error, "cannot read %s: %s", path, strerror(error));
	if ((size_t)len == size)
		return wd_fail(ERANGE, "%s does not fit in %zu bytes", path, size);
	if (len && text[len - 1] == '\n')
		len--;
	text[len] = '\0';
	return (int)len;
}

int wd_get_attr(const struct uacce_dev *dev, const char *name, char *text, size_t size)
{
	char path[PATH_MAX];

	if (!dev || !name || !text)
		return wd_fail(EINVAL, "%s: an argument is NULL", __func__);
	snprintf(path, sizeof(path), "%s/%s", dev->dev_root, name);
	return wd_read_text(path, text, size);
}

int wd_get_attr_number(const struct uacce_dev *dev, const char *name, long long *value)
{
	char text[32], *end;
	int len = wd_get_attr(dev, name, text, sizeof(text));

	if (len < 0)
		return len;
	*value = strtoll(text, &end, 10);
	if (!len || *end)
		return wd_fail(EINVAL, "%s/%s is not a number", dev->dev_root, name);
	return 0;
}

int wd_get_avail_ctx(const struct uacce_dev *dev)
{
	long long count;

	return wd_get_attr_number(dev, "available_instances", &count) ?: (int)count;
}

int wd_is_isolate(const struct uacce_dev *dev)
{
	long long isolated;
	int err = wd_get_attr_number(dev, "isolate", &isolated);

	if (err)
		return err == -ENOENT ? 0 : err;
	return isolated == 1;
}

int wd_read_node(const struct uacce_dev *dev)
{
	long long node;

	return wd_get_attr_number(dev, "device/numa_node", &node) ? -1 : (int)node;
}

/* A node's "distance" has a number for each node that is online, in order. */
int wd_get_numa_distance(const struct uacce_dev *dev)
{
	char path[64], text[4096], *at = text;
	long distance = LOCAL_DISTANCE;
	unsigned int here;

	if (!dev)
		return wd_fail(EINVAL, "%s: no device", __func__);
	if (getcpu(NULL, &here) || (int)here == dev->numa_id || wd_read_node(dev) < 0)
		return LOCAL_DISTANCE;
	snprintf(path, sizeof(path), "/sys/devices/system/node/node%u/distance", here);
	if (wd_read_text(path, text, sizeof(text)) < 0)
		return 2 * LOCAL_DISTANCE;
	for (int node = 0; node <= dev->numa_id; node++) {
		snprintf(path, sizeof(path), "/sys/devices/system/node/node%d", node);
		if (!access(path, F_OK))
			distance = strtol(at, &at, 10);
	}
	return (int)distance;
}
