// SPDX-License-Identifier: GPL-2.0-only
/*
 * Implements the baseline, a classic accelerator driver. A job is an ioctl that
 * copies its input in, wakes the device, sleeps until it is done, and copies
 * the output back. The device is a thread, as the software device's is.
 *
 * It is as quick as that allows: it allocates nothing for a job, pins nothing,
 * and takes no interrupt.
 */
#include <linux/completion.h>
#include <linux/fs.h>
#include <linux/kthread.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/timekeeping.h>
#include <linux/uaccess.h>

#include "wd_classic.h"

static DEFINE_MUTEX(job_lock);		/* held by the caller whose job this is */
static struct wd_classic_job job;
static u8 input[WD_CLASSIC_MAX_LEN], output[WD_CLASSIC_MAX_LEN];

static DECLARE_COMPLETION(submitted);
static DECLARE_COMPLETION(finished);
static struct task_struct *device;

static u64 work_for(u64 ns)
{
	u64 start = ktime_get_ns(), spent;

	do
		spent = ktime_get_ns() - start;
	while (spent < ns);
	return spent;
}

static int device_thread(void *unused)
{
	while (!kthread_should_stop()) {
		if (wait_for_completion_interruptible(&submitted))
			continue;
		memcpy(output, input, job.len);
		if (job.work_ns)
			job.work_ns = work_for(job.work_ns);
		job.tag++;
		complete(&finished);
	}
	return 0;
}

static long classic_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
{
	if (cmd != WD_CLASSIC_RUN)
		return -ENOTTY;

	guard(mutex)(&job_lock);
	if (copy_from_user(&job, (void __user *)arg, sizeof(job)))
		return -EFAULT;
	if (job.len > WD_CLASSIC_MAX_LEN || job.work_ns > WD_CLASSIC_MAX_WORK_NS)
		return -EINVAL;
	if (copy_from_user(input, u64_to_user_ptr(job.src), job.len))
		return -EFAULT;
	complete(&submitted);
	wait_for_completion(&finished);
	if (copy_to_user(u64_to_user_ptr(job.dst), output, job.len) ||
	    copy_to_user((void __user *)arg, &job, sizeof(job)))
		return -EFAULT;
	return 0;
}

static const struct file_operations classic_fops = {
	.owner = THIS_MODULE,
	.unlocked_ioctl = classic_ioctl,
};

static struct miscdevice classic = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = KBUILD_MODNAME,
	.fops = &classic_fops,
};

static int __init classic_init(void)
{
	int err;

	device = kthread_run(device_thread, NULL, KBUILD_MODNAME);
	if (IS_ERR(device))
		return PTR_ERR(device);
	err = misc_register(&classic);
	if (err)
		kthread_stop(device);
	return err;
}
module_init(classic_init);

static void __exit classic_exit(void)
{
	misc_deregister(&classic);
	kthread_stop(device);
}
module_exit(classic_exit);

MODULE_DESCRIPTION("A classic accelerator driver, for WarpDrive's benchmarks to compare with");
MODULE_LICENSE("GPL");
