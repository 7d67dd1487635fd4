// SPDX-License-Identifier: GPL-2.0-only
/* Creates and destroys a software device. */
#include <linux/delay.h>
#include <linux/platform_device.h>
#include <linux/sched/clock.h>
#include <linux/slab.h>

#include "soft.h"

u64 wde_backend_clock(void)
{
	return local_clock();
}

void wde_backend_sleep(void)
{
	usleep_range(20, 100);
}

static ssize_t wd_soft_hang_store(struct device *dev, struct device_attribute *attr,
				  const char *buf, size_t count)
{
	struct soft_device *soft = dev_get_drvdata(dev);

	if (!wda_driver_parse_hang(dev, buf))
		return -EINVAL;
	wde_engine_hang_soon(&soft->engine);
	return count;
}

static struct device_attribute dev_attr_hang = __ATTR(hang, 0200, NULL, wd_soft_hang_store);

static struct attribute *soft_attrs[] = {
	&dev_attr_hang.attr,
	NULL
};
ATTRIBUTE_GROUPS(soft);

/* Programs read numa_node in the parent, which only shows it when it is set. */
static struct platform_device *wd_soft_add_parent(struct soft_device *soft,
						  const struct soft_config *config)
{
	struct platform_device *pdev = platform_device_alloc(KBUILD_MODNAME, PLATFORM_DEVID_AUTO);
	int err;

	if (!pdev)
		return ERR_PTR(-ENOMEM);
	set_dev_node(&pdev->dev, cpu_to_node(cpumask_first(&config->cpus)));
	platform_set_drvdata(pdev, soft);
	pdev->dev.groups = soft_groups;
	err = platform_device_add(pdev);
	if (!err)
		return pdev;
	platform_device_put(pdev);
	return ERR_PTR(err);
}

static struct wd_device *wd_soft_register(struct soft_device *soft, unsigned int queues)
{
	const struct wd_device_info info = {
		.parent = &soft->pdev->dev,
		.driver = KBUILD_MODNAME,
		.api = WDA_API,
		.algorithms = WDA_ALGORITHMS,
		.queues = queues,
		.workers = soft->engine.width,
		.mmio_size = PAGE_SIZE,
		.dus_size = sizeof(struct wda_rings),
		.ops = &wd_soft_ops,
		.drvdata = soft,
	};

	return wd_device_register(&info);
}

/* By default, there is one worker for every two CPUs. */
void wd_soft_config_init(struct soft_config *config)
{
	config->queues = SOFT_DEFAULT_QUEUES;
	config->workers = clamp_t(unsigned int, num_online_cpus() / 2, 1, WDE_MAX_WORKERS);
	cpumask_copy(&config->cpus, cpu_possible_mask);
}

struct soft_device *wd_soft_device_create(const struct soft_config *config)
{
	unsigned int nr_workers = 2 * config->workers;
	struct soft_device *soft = kvzalloc_flex(*soft, workers, nr_workers);
	int err;

	if (!soft)
		return ERR_PTR(-ENOMEM);
	cpumask_copy(&soft->cpus, &config->cpus);
	wd_soft_dispatch_init(soft);
	wde_engine_init(&soft->engine, soft->workers, nr_workers, TASK_SIZE_MAX, 0);
	soft->engine.width = config->workers;

	soft->pdev = wd_soft_add_parent(soft, config);
	err = PTR_ERR_OR_ZERO(soft->pdev);
	if (err)
		goto free;
	soft->wd = wd_soft_register(soft, config->queues);
	err = PTR_ERR_OR_ZERO(soft->wd);
	if (err)
		goto unregister;
	return soft;

unregister:
	platform_device_unregister(soft->pdev);
free:
	kvfree(soft);
	return ERR_PTR(err);
}

void wd_soft_device_destroy(struct soft_device *soft)
{
	wd_device_unregister(soft->wd);
	wd_soft_dispatch_exit(soft);
	platform_device_unregister(soft->pdev);
	kvfree(soft);
}
