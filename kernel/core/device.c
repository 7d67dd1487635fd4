// SPDX-License-Identifier: GPL-2.0-only
/* Starts the module, and registers accelerators with their names and device nodes. */
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/slab.h>

#include "core.h"

/* An SMMU stops taking commands at shutdown, and a later unbind would wait for it in vain. */
static int wd_device_shutdown(struct device *dev)
{
	struct wd_device *wd = to_wd_device(dev);

	/* A removal may have finished while Linux waited for the parent's lock. */
	if (device_is_registered(dev) && !wd->info.ops->bind)
		wd_device_suspend(wd);
	return 0;
}

static struct class wd_class = {
	.name = "uacce",
	.shutdown_pre = wd_device_shutdown,
};

static bool own_class;
module_param(own_class, bool, 0444);
MODULE_PARM_DESC(own_class, "Use the class \"warpdrive\", so that uacce can be loaded later");

struct workqueue_struct *wd_workqueue;

static DEFINE_MUTEX(registry_lock);
static LIST_HEAD(registry);

static bool wd_registry_has_number(const char *driver, unsigned int number)
{
	struct wd_device *wd;

	lockdep_assert_held(&registry_lock);
	list_for_each_entry(wd, &registry, node)
		if (wd->number == number && !strcmp(wd->info.driver, driver))
			return true;
	return false;
}

static void wd_registry_add(struct wd_device *wd)
{
	guard(mutex)(&registry_lock);
	while (wd_registry_has_number(wd->info.driver, wd->number))
		wd->number++;
	list_add(&wd->node, &registry);
}

static void wd_registry_remove(struct wd_device *wd)
{
	guard(mutex)(&registry_lock);
	list_del(&wd->node);
}

static int wd_node_register(struct wd_device *wd, struct wd_node *node, const char *directory)
{
	node->wd = wd;
	node->misc.minor = MISC_DYNAMIC_MINOR;
	node->misc.fops = &wd_fops;
	node->misc.parent = wd->info.parent;
	node->misc.name = kasprintf(GFP_KERNEL, "%s%s", directory, dev_name(&wd->dev));
	return node->misc.name ? misc_register(&node->misc) : -ENOMEM;
}

static void wd_device_release(struct device *dev)
{
	struct wd_device *wd = to_wd_device(dev);

	WARN_ON_ONCE(atomic_read(&wd->nr_files) || atomic_read(&wd->nr_bindings));
	kfree(wd->nodes[0].misc.name);
	kfree(wd->nodes[1].misc.name);
	xa_destroy(&wd->files);
	xa_destroy(&wd->bindings);
	xa_destroy(&wd->users);
	xa_destroy(&wd->reset_times);
	kfree(wd);
}

static struct wd_device *wd_device_alloc(const struct wd_device_info *info)
{
	struct wd_device *wd = kzalloc_obj(*wd);

	if (!wd)
		return NULL;
	wd->info = *info;
	wd->info.mmio_stride = info->mmio_stride ?: info->mmio_size;
	wd->info.dus_size = PAGE_ALIGN(info->dus_size);
	xa_init_flags(&wd->files, XA_FLAGS_ALLOC);
	wd->info.workers = info->workers ?: 1;
	init_rwsem(&wd->suspend_lock);
	mutex_init(&wd->users_lock);
	xa_init(&wd->users);
	wd_bindings_init(wd);
	wd_requests_init(wd);
	wd_scheduler_init(wd);
	wd_settings_init(wd);
	wd_watchdog_init(wd);
	device_initialize(&wd->dev);
	wd->dev.class = &wd_class;
	wd->dev.parent = info->parent;
	wd->dev.release = wd_device_release;
	wd_sysfs_init(wd);
	return wd;
}

/* The caller has removed both nodes, so no open is running and none can start. */
static void wd_device_drain(struct wd_device *wd)
{
	cancel_delayed_work_sync(&wd->watchdog);
	wd_file_detach_all(wd);
	wd_scheduler_halt(wd);
	wd_stops_remove_device(wd);
	wd_bindings_drain(wd);
	wd_sva_remove(wd);
}

/**
 * wd_device_register() - offer an accelerator to processes
 * @info: is copied
 *
 * The callbacks can be called before this returns. A device that needs the
 * IOMMU is refused, with the reason in the log, where it cannot share addresses.
 *
 * Return: the device, or an ERR_PTR().
 */
struct wd_device *wd_device_register(const struct wd_device_info *info)
{
	struct wd_device *wd;
	int err;

	might_sleep();
	err = wd_device_info_check(info);
	if (err)
		return ERR_PTR(err);
	wd = wd_device_alloc(info);
	if (!wd)
		return ERR_PTR(-ENOMEM);
	wd_stops_add_device(wd);
	err = wd_sva_probe(wd);
	if (err) {
		wd_device_drain(wd);
		goto put;
	}

	wd_registry_add(wd);
	err = dev_set_name(&wd->dev, "%s-%u", info->driver, wd->number);
	if (err)
		goto unlist;
	err = wd_node_register(wd, &wd->nodes[0], "");
	if (err)
		goto unlist;
	/* The driver core turns the '!' into a '/'. */
	err = wd_node_register(wd, &wd->nodes[1], "uacce!");
	if (err)
		goto remove_first;
	/* This is last, so that a program that finds the device in sysfs also finds its nodes. */
	err = device_add(&wd->dev);
	if (err)
		goto remove_second;
	wd_netlink_add_device(wd);
	wd_event_send(WD_EVENT_ADDED, wd, NULL);
	return wd;

remove_second:
	misc_deregister(&wd->nodes[1].misc);
remove_first:
	misc_deregister(&wd->nodes[0].misc);
unlist:
	dev_err(info->parent, "cannot create the nodes and attributes of %s-%u: %pe\n",
		info->driver, wd->number, ERR_PTR(err));
	wd_device_drain(wd);
	wd_registry_remove(wd);
put:
	put_device(&wd->dev);
	return ERR_PTR(err);
}
EXPORT_SYMBOL_GPL(wd_device_register);

/**
 * wd_device_unregister() - take an accelerator away
 * @wd: from wd_device_register()
 *
 * Stops and closes every queue. Their files stay open, and answer ENXIO. No
 * callback is called after this returns. Before Linux 6.12, it waits for the
 * device's page requests, however long they take.
 */
void wd_device_unregister(struct wd_device *wd)
{
	wd_netlink_remove_device(wd);
	device_del(&wd->dev);
	misc_deregister(&wd->nodes[1].misc);
	misc_deregister(&wd->nodes[0].misc);
	wd_device_drain(wd);
	wd_event_send(WD_EVENT_REMOVED, wd, NULL);
	wd_registry_remove(wd);
	put_device(&wd->dev);
}
EXPORT_SYMBOL_GPL(wd_device_unregister);

/**
 * wd_device_name() - the name that processes know a device by
 * @wd: the device
 *
 * Return: such as "wd_soft-0".
 */
const char *wd_device_name(const struct wd_device *wd)
{
	return dev_name(&wd->dev);
}
EXPORT_SYMBOL_GPL(wd_device_name);

/* Registering a class whose name is taken would log a warning, so check first. */
static bool __init wd_uacce_is_loaded(void)
{
	if (!__symbol_get("uacce_alloc"))
		return false;
	__symbol_put("uacce_alloc");
	pr_info(KBUILD_MODNAME ": uacce has its class, so our devices are in /sys/class/warpdrive\n");
	return true;
}

static int __init wd_init(void)
{
	int err;

	if (own_class || wd_uacce_is_loaded())
		wd_class.name = KBUILD_MODNAME;
	wd_workqueue = alloc_workqueue(KBUILD_MODNAME, WQ_UNBOUND, 0);
	if (!wd_workqueue)
		return -ENOMEM;
	err = class_register(&wd_class);
	if (err)
		goto destroy;
	err = wd_netlink_init();
	if (err)
		goto unregister;
	err = wd_threads_init();
	if (err)
		goto exit_netlink;
	err = wd_stops_init();
	if (err)
		goto exit_threads;
	return 0;

exit_threads:
	wd_threads_exit();
exit_netlink:
	wd_netlink_exit();
unregister:
	class_unregister(&wd_class);
destroy:
	destroy_workqueue(wd_workqueue);
	return err;
}
module_init(wd_init);

static void __exit wd_exit(void)
{
	wd_stops_exit();
	wd_threads_exit();
	wd_budgets_free();
	destroy_workqueue(wd_workqueue);
	wd_netlink_exit();
	wd_sva_exit();
	class_unregister(&wd_class);
}
module_exit(wd_exit);

MODULE_DESCRIPTION("Queues for accelerators that share a process's address space");
MODULE_LICENSE("GPL");
