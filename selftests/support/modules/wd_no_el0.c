// SPDX-License-Identifier: GPL-2.0-only
/*
 * Maps a page that arm64's user space may only execute. Linux does that by itself only on a CPU
 * with FEAT_PAN3, and no such CPU of QEMU's fits the SMMU.
 */
#include <linux/miscdevice.h>
#include <linux/mm.h>
#include <linux/module.h>

#define AP_EL0	BIT(6)

static int wd_no_el0_mmap(struct file *file, struct vm_area_struct *vma)
{
	struct page *page = alloc_page(GFP_KERNEL | __GFP_ZERO);
	int err;

	if (!page)
		return -ENOMEM;
	if (!(vma->vm_flags & VM_READ))
		vma->vm_page_prot = __pgprot(pgprot_val(vma->vm_page_prot) & ~AP_EL0);
	err = vm_insert_page(vma, vma->vm_start, page);
	put_page(page);
	return err;
}

static const struct file_operations wd_no_el0_fops = {
	.owner = THIS_MODULE,
	.mmap = wd_no_el0_mmap,
};

static struct miscdevice wd_no_el0_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = KBUILD_MODNAME,
	.fops = &wd_no_el0_fops,
};
module_misc_device(wd_no_el0_device);

MODULE_DESCRIPTION("Gives a test an execute-only page");
MODULE_LICENSE("GPL");
