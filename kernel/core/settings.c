// SPDX-License-Identifier: GPL-2.0-only
/* Implements the writable attributes in /sys/class/uacce/NAME. */
#include <linux/sysfs.h>

#include "core.h"

#define DAY_MS			(24 * 3600 * 1000)
#define HOUR_MS			(3600 * 1000)
#define MIN_WATCHDOG_MS		500
#define DEFAULT_WATCHDOG_MS	5000

static const char * const schedulers[] = { "fair", "round-robin" };

static unsigned int *wd_setting_value(struct device *dev, struct device_attribute *attr)
{
	return (void *)&to_wd_device(dev)->settings +
	       container_of(attr, struct wd_setting, attr)->offset;
}

static ssize_t wd_setting_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%u\n", READ_ONCE(*wd_setting_value(dev, attr)));
}

static int wd_setting_parse(struct device *dev, struct device_attribute *attr, const char *text,
			    unsigned int *value)
{
	const struct wd_setting *setting = container_of(attr, struct wd_setting, attr);
	unsigned int max = setting->max ?: to_wd_device(dev)->info.queues;

	if (!kstrtouint(text, 10, value) && *value >= setting->min && *value <= max)
		return 0;
	dev_info(dev, "%s must be from %u to %u\n", attr->attr.name, setting->min, max);
	return -EINVAL;
}

static ssize_t wd_setting_store(struct device *dev, struct device_attribute *attr, const char *buf,
				size_t count)
{
	unsigned int value;
	int err = wd_setting_parse(dev, attr, buf, &value);

	if (err)
		return err;
	WRITE_ONCE(*wd_setting_value(dev, attr), value);
	wd_policy_apply_all(to_wd_device(dev));
	return count;
}

static ssize_t wd_isolate_store(struct device *dev, struct device_attribute *attr, const char *buf,
				size_t count)
{
	unsigned int value;
	int err = wd_setting_parse(dev, attr, buf, &value);

	if (err)
		return err;
	if (value) {
		wd_device_isolate(to_wd_device(dev));
	} else if (xchg(wd_setting_value(dev, attr), false)) {
		/* Earlier resets no longer count towards isolation. */
		xa_destroy(&to_wd_device(dev)->reset_times);
	}
	return count;
}

static ssize_t wd_isolate_strategy_store(struct device *dev, struct device_attribute *attr,
					 const char *buf, size_t count)
{
	ssize_t ret = wd_setting_store(dev, attr, buf, count);

	/* Only later resets count towards the new limit. */
	if (ret > 0)
		xa_destroy(&to_wd_device(dev)->reset_times);
	return ret;
}

static ssize_t wd_scheduler_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%s\n",
			  schedulers[READ_ONCE(to_wd_device(dev)->settings.round_robin)]);
}

static ssize_t wd_scheduler_store(struct device *dev, struct device_attribute *attr,
				  const char *buf, size_t count)
{
	int index = sysfs_match_string(schedulers, buf);

	if (index < 0) {
		dev_info(dev, "scheduler must be %s or %s\n", schedulers[0], schedulers[1]);
		return index;
	}
	WRITE_ONCE(to_wd_device(dev)->settings.round_robin, index);
	wd_policy_apply_all(to_wd_device(dev));
	return count;
}

static struct device_attribute dev_attr_scheduler =
	__ATTR(scheduler, 0644, wd_scheduler_show, wd_scheduler_store);

#define SETTING(name, field, store, least, most)			\
	static struct wd_setting name##_setting = {			\
		.attr = __ATTR(name, 0644, wd_setting_show, store),	\
		.offset = offsetof(struct wd_settings, field),		\
		.min = (least),						\
		.max = (most),						\
	}

SETTING(max_user_instances, max_user_queues, wd_setting_store, 1, 0);
SETTING(max_job_ms, max_job_ms, wd_setting_store, 0, DAY_MS);
SETTING(watchdog_ms, watchdog_ms, wd_setting_store, MIN_WATCHDOG_MS, HOUR_MS);
SETTING(isolate_strategy, isolate_strategy, wd_isolate_strategy_store, 0, U16_MAX);
SETTING(isolate, isolate, wd_isolate_store, 0, 1);

static struct attribute *settings_attrs[] = {
	&max_user_instances_setting.attr.attr,
	&max_job_ms_setting.attr.attr,
	&watchdog_ms_setting.attr.attr,
	&isolate_strategy_setting.attr.attr,
	&isolate_setting.attr.attr,
	&dev_attr_scheduler.attr,
	NULL
};

static umode_t wd_setting_is_visible(struct kobject *kobj, struct attribute *attr, int n)
{
	const struct wd_ops *ops = to_wd_device(kobj_to_dev(kobj))->info.ops;

	if (attr == &max_job_ms_setting.attr.attr)
		return ops->set_policy ? attr->mode : 0;
	if (attr == &dev_attr_scheduler.attr)
		return ops->set_policy || ops->read_ring ? attr->mode : 0;
	if (attr == &watchdog_ms_setting.attr.attr)
		return ops->reset || ops->read_worker ? attr->mode : 0;
	if (attr == &isolate_strategy_setting.attr.attr)
		return ops->reset ? attr->mode : 0;
	return attr->mode;
}

const struct attribute_group wd_settings_group = {
	.attrs = settings_attrs,
	.is_visible = wd_setting_is_visible,
};

static void wd_settings_add_parameter(struct wd_device *wd, const struct wd_parameter *parameter,
				      int index)
{
	struct wd_setting *setting = &wd->parameters.settings[index];

	*setting = (struct wd_setting){
		.attr = { { .name = parameter->name, .mode = 0644 } },
		.offset = offsetof(struct wd_settings, parameters[index]),
		.min = parameter->min,
		.max = parameter->max,
	};
	setting->attr.show = wd_setting_show;
	setting->attr.store = wd_setting_store;
	sysfs_attr_init(&setting->attr.attr);
	wd->parameters.attrs[index] = &setting->attr.attr;
	wd->settings.parameters[index] = parameter->initial;
}

void wd_settings_init(struct wd_device *wd)
{
	const struct wd_parameter *parameters = wd->info.ops->parameters;

	for (int i = 0; parameters && parameters[i].name; i++)
		wd_settings_add_parameter(wd, &parameters[i], i);
	wd->parameters.group.attrs = wd->parameters.attrs;
	wd->settings.max_user_queues = DIV_ROUND_UP(wd->info.queues, 2);
	wd->settings.watchdog_ms = DEFAULT_WATCHDOG_MS;
}
