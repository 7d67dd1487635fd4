// SPDX-License-Identifier: GPL-2.0-only
/* Lets the administrator create more software devices in /sys/kernel/config/wd_soft. */
#undef pr_fmt
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/configfs.h>
#include <linux/module.h>
#include <linux/slab.h>

#include "soft.h"

struct soft_item {
	struct config_item item;
	struct mutex lock;		/* guards the rest */
	struct soft_config config;	/* fixed while there is a device */
	struct soft_device *device;
};

static struct soft_item *to_soft_item(struct config_item *item)
{
	return container_of(item, struct soft_item, item);
}

static ssize_t wd_soft_store_count(struct soft_item *item, const char *name, unsigned int *count,
				   unsigned int max, const char *page, size_t len)
{
	unsigned int value;

	if (kstrtouint(page, 10, &value) || value < 1 || value > max) {
		pr_info("%s must be from 1 to %u\n", name, max);
		return -EINVAL;
	}
	guard(mutex)(&item->lock);
	if (item->device)
		return -EBUSY;
	*count = value;
	return len;
}

static ssize_t wd_soft_queues_show(struct config_item *ci, char *page)
{
	return sysfs_emit(page, "%u\n", to_soft_item(ci)->config.queues);
}

static ssize_t wd_soft_queues_store(struct config_item *ci, const char *page, size_t len)
{
	struct soft_item *item = to_soft_item(ci);

	return wd_soft_store_count(item, "queues", &item->config.queues, SOFT_MAX_QUEUES, page,
				   len);
}

static ssize_t wd_soft_workers_show(struct config_item *ci, char *page)
{
	return sysfs_emit(page, "%u\n", to_soft_item(ci)->config.workers);
}

static ssize_t wd_soft_workers_store(struct config_item *ci, const char *page, size_t len)
{
	struct soft_item *item = to_soft_item(ci);

	return wd_soft_store_count(item, "workers", &item->config.workers, WDE_MAX_WORKERS, page,
				   len);
}

static ssize_t wd_soft_cpus_show(struct config_item *ci, char *page)
{
	struct soft_item *item = to_soft_item(ci);

	guard(mutex)(&item->lock);
	return sysfs_emit(page, "%*pbl\n", cpumask_pr_args(&item->config.cpus));
}

static ssize_t wd_soft_cpus_store(struct config_item *ci, const char *page, size_t len)
{
	struct cpumask *cpus __free(kfree) = kzalloc_obj(*cpus);
	struct soft_item *item = to_soft_item(ci);

	if (!cpus)
		return -ENOMEM;
	if (cpulist_parse(page, cpus) || !cpumask_subset(cpus, cpu_possible_mask) ||
	    !cpumask_intersects(cpus, cpu_online_mask)) {
		pr_info("cpus must be a list within %*pbl, with one that is online\n",
			cpumask_pr_args(cpu_possible_mask));
		return -EINVAL;
	}
	guard(mutex)(&item->lock);
	if (item->device)
		return -EBUSY;
	cpumask_copy(&item->config.cpus, cpus);
	return len;
}

static int wd_soft_set_live(struct soft_item *item, bool live)
{
	struct soft_device *device = NULL;

	guard(mutex)(&item->lock);
	if (live == !!item->device)
		return 0;
	if (live)
		device = wd_soft_device_create(&item->config);
	else
		wd_soft_device_destroy(item->device);
	if (IS_ERR(device))
		return PTR_ERR(device);
	item->device = device;
	return 0;
}

static ssize_t wd_soft_live_show(struct config_item *ci, char *page)
{
	struct soft_item *item = to_soft_item(ci);

	guard(mutex)(&item->lock);
	return sysfs_emit(page, "%d\n", !!item->device);
}

static ssize_t wd_soft_live_store(struct config_item *ci, const char *page, size_t len)
{
	bool live;
	int err = kstrtobool(page, &live) ?: wd_soft_set_live(to_soft_item(ci), live);

	return err ?: len;
}

static ssize_t wd_soft_name_show(struct config_item *ci, char *page)
{
	struct soft_item *item = to_soft_item(ci);

	guard(mutex)(&item->lock);
	return sysfs_emit(page, "%s\n", item->device ? wd_device_name(item->device->wd) : "");
}

CONFIGFS_ATTR(wd_soft_, queues);
CONFIGFS_ATTR(wd_soft_, workers);
CONFIGFS_ATTR(wd_soft_, cpus);
CONFIGFS_ATTR(wd_soft_, live);
CONFIGFS_ATTR_RO(wd_soft_, name);

static struct configfs_attribute *item_attrs[] = {
	&wd_soft_attr_queues,
	&wd_soft_attr_workers,
	&wd_soft_attr_cpus,
	&wd_soft_attr_live,
	&wd_soft_attr_name,
	NULL
};

static void wd_soft_item_release(struct config_item *ci)
{
	kfree(to_soft_item(ci));
}

static const struct configfs_item_operations item_ops = {
	.release = wd_soft_item_release,
};

static const struct config_item_type item_type = {
	.ct_owner = THIS_MODULE,
	.ct_item_ops = wd_configfs_ops(&item_ops),
	.ct_attrs = item_attrs,
};

static struct config_item *wd_soft_make_item(struct config_group *group, const char *name)
{
	struct soft_item *item = kzalloc_obj(*item);

	if (!item)
		return ERR_PTR(-ENOMEM);
	mutex_init(&item->lock);
	wd_soft_config_init(&item->config);
	config_item_init_type_name(&item->item, name, &item_type);
	/* A long name is allocated, and that call does not say if it failed. */
	if (!config_item_name(&item->item)) {
		config_item_put(&item->item);
		return ERR_PTR(-ENOMEM);
	}
	return &item->item;
}

/* configfs no longer lets anyone read or write the item's attributes. */
static void wd_soft_drop_item(struct config_group *group, struct config_item *ci)
{
	wd_soft_set_live(to_soft_item(ci), false);
	config_item_put(ci);
}

static const struct configfs_group_operations group_ops = {
	.make_item = wd_soft_make_item,
	.drop_item = wd_soft_drop_item,
};

static const struct config_item_type group_type = {
	.ct_owner = THIS_MODULE,
	.ct_group_ops = wd_configfs_ops(&group_ops),
};

static struct configfs_subsystem subsystem = {
	.su_group.cg_item = {
		.ci_namebuf = KBUILD_MODNAME,
		.ci_type = &group_type,
	},
	.su_mutex = __MUTEX_INITIALIZER(subsystem.su_mutex),
};

int __init wd_soft_configfs_init(void)
{
	config_group_init(&subsystem.su_group);
	return configfs_register_subsystem(&subsystem);
}

void wd_soft_configfs_exit(void)
{
	configfs_unregister_subsystem(&subsystem);
}
