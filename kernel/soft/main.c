// SPDX-License-Identifier: GPL-2.0-only
/* The module, and the device that loading it gives. */
#include <linux/module.h>
#include <linux/slab.h>

#include "soft.h"

static struct soft_device *first;

static int __init soft_init(void)
{
	struct soft_config *config __free(kfree) = kzalloc_obj(*config);
	int err;

	/* A translation is a page's address in the direct map. */
	BUILD_BUG_ON(IS_ENABLED(CONFIG_HIGHMEM));

	if (!config)
		return -ENOMEM;
	soft_config_init(config);
	first = soft_device_create(config);
	if (IS_ERR(first))
		return PTR_ERR(first);
	err = soft_configfs_init();
	if (err)
		soft_device_destroy(first);
	return err;
}
module_init(soft_init);

static void __exit soft_exit(void)
{
	soft_configfs_exit();
	soft_device_destroy(first);
}
module_exit(soft_exit);

MODULE_DESCRIPTION("The WDA accelerator on spare CPUs");
MODULE_LICENSE("GPL");
