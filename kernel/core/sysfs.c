// SPDX-License-Identifier: GPL-2.0-only
/* Implements the read-only attributes in /sys/class/uacce/NAME. */
#include <linux/sysfs.h>

#include "core.h"

#define WD_ATTR(name, format, value)							\
	static ssize_t wd_##name##_show(struct device *dev,				\
					struct device_attribute *attr, char *buf)	\
	{										\
		struct wd_device *wd __maybe_unused = to_wd_device(dev);		\
											\
		return sysfs_emit(buf, format, value);					\
	}										\
	static struct device_attribute dev_attr_##name = __ATTR(name, 0444, wd_##name##_show, NULL)

WD_ATTR(api, "%s\n", wd->info.api);
WD_ATTR(algorithms, "%s", wd->info.algorithms);
WD_ATTR(flags, "%u\n", UACCE_DEV_SVA);
WD_ATTR(region_mmio_size, "%zu\n", wd->info.mmio_size);
WD_ATTR(region_dus_size, "%zu\n", wd->info.dus_size);
WD_ATTR(max_instances, "%u\n", wd->info.queues);
WD_ATTR(available_instances, "%u\n", wd->info.queues - atomic_read(&wd->nr_files));

static struct attribute *device_attrs[] = {
	&dev_attr_api.attr,
	&dev_attr_algorithms.attr,
	&dev_attr_flags.attr,
	&dev_attr_region_mmio_size.attr,
	&dev_attr_region_dus_size.attr,
	&dev_attr_max_instances.attr,
	&dev_attr_available_instances.attr,
	NULL
};

static const struct attribute_group device_group = {
	.attrs = device_attrs,
};

static struct wd_stats wd_device_stats(struct wd_device *wd)
{
	struct wd_stats stats = {};

	wd->info.ops->read_stats(wd->info.drvdata, &stats);
	return stats;
}

WD_ATTR(jobs, "%llu\n", wd_device_stats(wd).jobs);
WD_ATTR(bytes, "%llu\n", wd_device_stats(wd).bytes);
WD_ATTR(faults, "%llu\n", wd_device_stats(wd).faults);
WD_ATTR(instructions, "%llu\n", wd_device_stats(wd).instructions);
WD_ATTR(compiled, "%llu\n", wd_device_stats(wd).compiled);

static struct attribute *stats_attrs[] = {
	&dev_attr_jobs.attr,
	&dev_attr_bytes.attr,
	&dev_attr_faults.attr,
	&dev_attr_instructions.attr,
	&dev_attr_compiled.attr,
	NULL
};

static const struct attribute_group stats_group = {
	.name = "stats",
	.attrs = stats_attrs,
};

void wd_sysfs_init(struct wd_device *wd)
{
	wd->groups[0] = &device_group;
	wd->groups[1] = &wd_settings_group;
	wd->groups[2] = &wd->parameters.group;
	wd->groups[3] = wd->info.ops->read_stats ? &stats_group : NULL;
	wd->dev.groups = wd->groups;
}
