// SPDX-License-Identifier: GPL-2.0-only
/* A driver with no region, and no callback that it can leave out. Its queues do nothing. */
#include <linux/device.h>
#include <linux/module.h>

#include "warpdrive.h"

static struct device *parent;
static struct wd_device *wd;

static int minimal_start(struct wd_queue *queue)
{
	return 0;
}

static void minimal_stop(struct wd_queue *queue)
{
}

/* It has no IOMMU to bind through. */
static int minimal_bind(void *drvdata, struct wd_binding *binding)
{
	return 0;
}

static void minimal_unbind(void *drvdata, struct wd_binding *binding)
{
}

static const struct wd_ops minimal_ops = {
	.start = minimal_start,
	.stop = minimal_stop,
	.bind = minimal_bind,
	.unbind = minimal_unbind,
};

static int __init minimal_init(void)
{
	struct wd_device_info info = {
		.driver = KBUILD_MODNAME,
		.api = "minimal-1",
		.algorithms = "none\n",
		.queues = 2,
		.ops = &minimal_ops,
	};

	parent = root_device_register(KBUILD_MODNAME);
	if (IS_ERR(parent))
		return PTR_ERR(parent);
	info.parent = parent;
	wd = wd_device_register(&info);
	if (IS_ERR(wd))
		root_device_unregister(parent);
	return PTR_ERR_OR_ZERO(wd);
}
module_init(minimal_init);

static void __exit minimal_exit(void)
{
	wd_device_unregister(wd);
	root_device_unregister(parent);
}
module_exit(minimal_exit);

MODULE_DESCRIPTION("The least that a WarpDrive driver can be");
MODULE_LICENSE("GPL");
