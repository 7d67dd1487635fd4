// SPDX-License-Identifier: GPL-2.0-only
/* Starts the module, and creates the first software device. */
#include <linux/module.h>
#include <linux/slab.h>

#include "soft.h"

static struct soft_device *first;

static int __init wd_soft_init(void)
{
	struct soft_config *config __free(kfree) = kzalloc_obj(*config);
	int err;

	/* A translation is a page's address in the direct map. */
	BUILD_BUG_ON(IS_ENABLED(CONFIG_HIGHMEM));

	if (!config)
		return -ENOMEM;
	wd_soft_config_init(config);
	first = wd_soft_device_create(config);
	if (IS_ERR(first))
		return PTR_ERR(first);
	err = wd_soft_configfs_init();
	if (err)
		wd_soft_device_destroy(first);
	return err;
}
module_init(wd_soft_init);

static void __exit wd_soft_exit(void)
{
	wd_soft_configfs_exit();
	wd_soft_device_destroy(first);
}
module_exit(wd_soft_exit);

MODULE_DESCRIPTION("The WDA accelerator on spare CPUs");
MODULE_LICENSE("GPL");
