// SPDX-License-Identifier: GPL-2.0-only
/* Checks a driver's description of its device, and logs the field that is wrong. */
#include <linux/mm.h>

#include "core.h"

static const char *wd_check_fields(const struct wd_device_info *info)
{
	if (!info->parent)
		return "wd_device_info.parent is not set";
	if (!info->driver)
		return "wd_device_info.driver is not set";
	if (!info->api)
		return "wd_device_info.api is not set";
	if (!info->algorithms)
		return "wd_device_info.algorithms is not set";
	if (!info->queues)
		return "wd_device_info.queues is 0";
	if (!PAGE_ALIGNED(info->mmio_size))
		return "wd_device_info.mmio_size is not a multiple of the page size";
	if (!PAGE_ALIGNED(info->mmio_base))
		return "wd_device_info.mmio_base is not a multiple of the page size";
	return info->ops ? NULL : "wd_device_info.ops is not set";
}

static const char *wd_check_callbacks(const struct wd_device_info *info)
{
	const struct wd_ops *ops = info->ops;

	if (!ops->start)
		return "wd_ops.start is not set";
	if (!ops->stop)
		return "wd_ops.stop is not set";
	if (!ops->bind != !ops->unbind)
		return "wd_ops.bind and wd_ops.unbind need each other";
	if (!ops->pause != !ops->resume)
		return "wd_ops.pause and wd_ops.resume need each other";
	if (!ops->pause_faults != !ops->resume_faults)
		return "wd_ops.pause_faults and wd_ops.resume_faults need each other";
	if (!ops->read_ring != !ops->read_worker)
		return "wd_ops.read_ring and wd_ops.read_worker need each other";
	if (ops->oldest_work && !ops->reset)
		return "wd_ops.oldest_work needs wd_ops.reset";
	if (ops->reset && !ops->oldest_work && !ops->read_worker)
		return "wd_ops.reset needs wd_ops.oldest_work or wd_ops.read_worker";
	if (ops->read_ring && ops->set_policy)
		return "wd_ops.read_ring is for a device that has no wd_ops.set_policy";
	if (ops->read_ring && (!info->mmio_size || !info->mmio_base))
		return "wd_ops.read_ring needs a doorbell: set wd_device_info.mmio_size and mmio_base";
	return NULL;
}

static const char *wd_check_tables(const struct wd_ops *ops)
{
	for (const struct wd_ioctl *ioctl = ops->ioctls; ioctl && ioctl->run; ioctl++) {
		if (ioctl->size > WD_IOCTL_MAX_SIZE)
			return "a wd_ioctl.size is above WD_IOCTL_MAX_SIZE";
		if (ioctl->min_size > ioctl->size)
			return "a wd_ioctl.min_size is above its size";
	}
	for (const struct wd_parameter *at = ops->parameters; at && at->name; at++) {
		if (at - ops->parameters == WD_MAX_PARAMETERS)
			return "wd_ops.parameters has more than WD_MAX_PARAMETERS entries";
		if (!at->max)
			return "a wd_parameter.max is 0";
		if (at->initial < at->min || at->initial > at->max)
			return "a wd_parameter.initial is not between its min and max";
	}
	return NULL;
}

int wd_device_info_check(const struct wd_device_info *info)
{
	const char *fault = wd_check_fields(info) ?: wd_check_callbacks(info) ?:
			    wd_check_tables(info->ops);

	if (!fault)
		return 0;
	pr_err(KBUILD_MODNAME ": cannot register a device of %s: %s\n", info->driver ?: "a driver",
	       fault);
	return -EINVAL;
}
