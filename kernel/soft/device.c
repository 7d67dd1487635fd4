// SPDX-License-Identifier: GPL-2.0-only
/* Creates and destroys a software device, and runs its worker threads. */
#include <linux/delay.h>
#include <linux/kthread.h>
#include <linux/platform_device.h>
#include <linux/sched/clock.h>
#include <linux/sched/stat.h>
#include <linux/slab.h>

#include "soft.h"

static struct soft_device *to_soft_device(struct wde_engine *engine)
{
	return container_of(engine, struct soft_device, engine);
}

u64 wde_backend_clock(void)
{
	return local_clock();
}

void wde_backend_sleep(void)
{
	usleep_range(20, 100);
}

void wde_backend_wake_worker(struct wde_engine *engine)
{
	wait_queue_head_t *idle = &to_soft_device(engine)->idle_workers;

	if (wq_has_sleeper(idle))
		wake_up(idle);
}

bool wde_backend_may_poll(void)
{
	return single_task_running();
}

static int wd_soft_worker_thread(void *data)
{
	struct wde_worker *worker = data;
	struct soft_device *soft = to_soft_device(worker->engine);

	/* The thread sets this itself, because a new kthread resets its affinity when it starts. */
	set_cpus_allowed_ptr(current, &soft->cpus);
	while (!kthread_should_stop()) {
		worker->cpu = raw_smp_processor_id() + 1;
		if (!wde_worker_turn(worker))
			wait_event_idle_exclusive(soft->idle_workers,
						  wde_engine_has_work(&soft->engine) ||
						  kthread_should_stop());
		cond_resched();
	}
	return 0;
}

static int wd_soft_start_workers(struct soft_device *soft)
{
	for (unsigned int i = 0; i < soft->engine.nr_workers; i++) {
		struct task_struct *thread;

		thread = kthread_run(wd_soft_worker_thread, &soft->workers[i], "wd_soft/%d:%u",
				     soft->pdev->id, i);
		if (IS_ERR(thread))
			return PTR_ERR(thread);
		soft->threads[i] = thread;
	}
	return 0;
}

static void wd_soft_stop_workers(struct soft_device *soft)
{
	for (unsigned int i = 0; i < WDE_MAX_WORKERS && soft->threads[i]; i++)
		kthread_stop(soft->threads[i]);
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
		.workers = soft->engine.nr_workers,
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
	struct soft_device *soft = kvzalloc_flex(*soft, workers, config->workers);
	int err;

	if (!soft)
		return ERR_PTR(-ENOMEM);
	soft->max_spaces = config->queues + SOFT_MAX_LINGERING;
	cpumask_copy(&soft->cpus, &config->cpus);
	init_waitqueue_head(&soft->idle_workers);
	wde_engine_init(&soft->engine, soft->workers, config->workers, TASK_SIZE_MAX, 0);

	soft->pdev = wd_soft_add_parent(soft, config);
	err = PTR_ERR_OR_ZERO(soft->pdev);
	if (err)
		goto free;
	err = wd_soft_start_workers(soft);
	if (err)
		goto stop;
	soft->wd = wd_soft_register(soft, config->queues);
	err = PTR_ERR_OR_ZERO(soft->wd);
	if (err)
		goto stop;
	return soft;

stop:
	wd_soft_stop_workers(soft);
	platform_device_unregister(soft->pdev);
free:
	kvfree(soft);
	return ERR_PTR(err);
}

void wd_soft_device_destroy(struct soft_device *soft)
{
	wd_device_unregister(soft->wd);
	WARN_ON_ONCE(atomic_read(&soft->nr_spaces));
	wd_soft_stop_workers(soft);
	platform_device_unregister(soft->pdev);
	kvfree(soft);
}
