// SPDX-License-Identifier: GPL-2.0-only
/* A device of Linux's own uacce, to run the tests of the interface on. Its regions are memory. */
#include <linux/device.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/uacce.h>
#include <linux/vmalloc.h>

#include "wd_uacce.h"

static struct device *parent;
static struct uacce_device *uacce;
static atomic_t available = ATOMIC_INIT(16);

static u32 *region(struct uacce_queue *q, enum uacce_qfrt type)
{
	return q->priv + type * PAGE_SIZE;
}

static int wd_uacce_available(struct uacce_device *device)
{
	return atomic_read(&available);
}

static int wd_uacce_get(struct uacce_device *device, unsigned long pasid, struct uacce_queue *q)
{
	if (atomic_dec_if_positive(&available) < 0)
		return -EBUSY;
	q->priv = vmalloc_user(UACCE_MAX_REGION * PAGE_SIZE);
	if (q->priv)
		return 0;
	atomic_inc(&available);
	return -ENOMEM;
}

static void wd_uacce_put(struct uacce_queue *q)
{
	vfree(q->priv);
	atomic_inc(&available);
}

static int wd_uacce_mmap(struct uacce_queue *q, struct vm_area_struct *vma,
			 struct uacce_qfile_region *qfr)
{
	if (vma_pages(vma) != 1 || !(vma->vm_flags & VM_SHARED))
		return -EINVAL;
	return remap_vmalloc_range(vma, q->priv, qfr->type);
}

static long wd_uacce_ioctl(struct uacce_queue *q, unsigned int cmd, unsigned long arg)
{
	if (cmd != WD_UACCE_DOUBLE)
		return -ENOTTY;
	if (q->state != UACCE_Q_STARTED)
		return -EINVAL;
	WRITE_ONCE(*region(q, UACCE_QFRT_DUS), 2 * READ_ONCE(*region(q, UACCE_QFRT_MMIO)));
	wake_up_interruptible(&q->wait);
	return 0;
}

static int wd_uacce_is_updated(struct uacce_queue *q)
{
	return !!READ_ONCE(*region(q, UACCE_QFRT_DUS));
}

static const struct uacce_ops wd_uacce_ops = {
	.get_available_instances = wd_uacce_available,
	.get_queue = wd_uacce_get,
	.put_queue = wd_uacce_put,
	.is_q_updated = wd_uacce_is_updated,
	.mmap = wd_uacce_mmap,
	.ioctl = wd_uacce_ioctl,
};

static int add_device(void)
{
	struct uacce_interface interface = { .name = KBUILD_MODNAME, .ops = &wd_uacce_ops };
	int err;

	uacce = uacce_alloc(parent, &interface);
	if (IS_ERR(uacce))
		return PTR_ERR(uacce);
	uacce->algs = "double";
	uacce->api_ver = "uacce-1";
	uacce->qf_pg_num[UACCE_QFRT_MMIO] = 1;
	uacce->qf_pg_num[UACCE_QFRT_DUS] = 1;
	err = uacce_register(uacce);
	if (err)
		uacce_remove(uacce);
	return err;
}

static int __init wd_uacce_init(void)
{
	int err;

	parent = root_device_register(KBUILD_MODNAME);
	if (IS_ERR(parent))
		return PTR_ERR(parent);
	err = add_device();
	if (err)
		root_device_unregister(parent);
	return err;
}
module_init(wd_uacce_init);

static void __exit wd_uacce_exit(void)
{
	uacce_remove(uacce);
	root_device_unregister(parent);
}
module_exit(wd_uacce_exit);

MODULE_DESCRIPTION("A device of in-tree uacce, for WarpDrive's tests");
MODULE_LICENSE("GPL");
