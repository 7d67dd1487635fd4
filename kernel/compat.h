/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Provides the newest kernel's interfaces on 6.1.y, and on kernels from 6.5 on. Kbuild
 * includes this first, and no other file checks the version.
 *
 * Stable kernels receive backports. So we test for a macro by name, and we replace a
 * function with a macro, which works whether or not the function exists.
 */
#ifndef _WD_COMPAT_H
#define _WD_COMPAT_H

#include <linux/version.h>

#define WD_BEFORE(major, minor)	(LINUX_VERSION_CODE < KERNEL_VERSION(major, minor, 0))

/* Nested, since sparse does not know __has_include(). */
#if WD_BEFORE(6, 5)
#if WD_BEFORE(6, 1) || !__has_include("linux/cleanup.h")
#error "WarpDrive needs a recent Linux 6.1.y, or 6.5 or later"
#endif
#endif

#if WD_BEFORE(6, 3)
#include <linux/mm.h>
#define vm_flags_set(vma, flags)	((vma)->vm_flags |= (flags))
#endif

/* In these kernels, only io_uring adds helper threads to a process. */
#if WD_BEFORE(6, 4)
#include <linux/sched.h>
#undef PF_USER_WORKER
#define PF_USER_WORKER	PF_IO_WORKER
#endif

#if WD_BEFORE(6, 2)
#include <linux/iommu.h>
#define iommu_sva_bind_device(dev, mm)	iommu_sva_bind_device(dev, mm, NULL)

/* This works as long as no netlink command has both a "do" and a "dump". */
#define genl_split_ops	genl_ops
#define split_ops	ops
#define n_split_ops	n_ops
#endif

#if WD_BEFORE(6, 5)
#include <linux/mm.h>
#define u128	__uint128_t
#define get_user_pages_remote(mm, start, count, flags, pages, locked) \
	get_user_pages_remote(mm, start, count, flags, pages, NULL, locked)
#endif

#if WD_BEFORE(6, 6)
#include <linux/hugetlb_inline.h>
#define genl_info_dump(cb)	genl_dumpit_info(cb)

/* These kernels fault a hugetlb page in, even if get_user_pages() has FOLL_NOFAULT. */
#define wd_nofault_works(vma)	(!is_vm_hugetlb_page(vma))
#else
#define wd_nofault_works(vma)	true
#endif

#if WD_BEFORE(6, 10)
#define wd_assign_str(field, text)	__assign_str(field, text)
#else
#define wd_assign_str(field, text)	__assign_str(field)
#endif

/* WF_SYNC of kernel/sched/sched.h. default_wake_function() warns if this is ever wrong. */
#define WD_WF_SYNC	0x10

/* Earlier vhost tasks do not say when they are killed. */
#if defined(CONFIG_VHOST_TASK) && !WD_BEFORE(6, 10)
#define WD_HAS_VHOST_TASKS	1
#else
#define WD_HAS_VHOST_TASKS	0
#endif

/* Earlier kernels do not let a module answer a domain's page requests. */
#if defined(CONFIG_IOMMU_IOPF) && !WD_BEFORE(6, 12)
#define WD_SERVES_PAGE_REQUESTS	1
#else
#define WD_SERVES_PAGE_REQUESTS	0
#endif

/* This holds only while the device is bound. Earlier kernels say so in wd_enable_sva(). */
#if defined(CONFIG_IOMMU_IOPF) && !WD_BEFORE(6, 16)
#define wd_iommu_reports_faults(dev)	(!!rcu_access_pointer((dev)->iommu->fault_param))
#else
#define wd_iommu_reports_faults(dev)	true
#endif

/* Waits for the page requests that Linux's own handler has queued. */
#if defined(CONFIG_IOMMU_IOPF) && !WD_BEFORE(6, 9)
#define wd_flush_page_requests(dev) \
	((void)(rcu_access_pointer((dev)->iommu->fault_param) && iopf_queue_flush_dev(dev)))
#elif defined(CONFIG_IOMMU_SVA) && WD_BEFORE(6, 9)
struct device;
int iopf_queue_flush_dev(struct device *dev);	/* exported, but its header is private */
#define wd_flush_page_requests(dev)	((void)iopf_queue_flush_dev(dev))
#else
#define wd_flush_page_requests(dev)	do { } while (0)
#endif

#if WD_BEFORE(6, 12)
#include <linux/pci.h>
static inline void __iomem *wd_iomap_region(struct pci_dev *pdev, int bar, const char *name)
{
	int err = pcim_iomap_regions(pdev, BIT(bar), name);

	return err ? IOMEM_ERR_PTR(err) : pcim_iomap_table(pdev)[bar];
}

#define pcim_iomap_region	wd_iomap_region
#endif

#if WD_BEFORE(6, 13)
#include <linux/hrtimer.h>
#define hrtimer_setup(timer, callback, clock, mode) \
	(hrtimer_init(timer, clock, mode), (timer)->function = (callback))
#endif

/* These kernels serve a device's page faults only if its driver enables that. */
#if WD_BEFORE(6, 16)
#include <linux/iommu.h>
static inline int wd_enable_sva(struct device *dev)
{
	int err = iommu_dev_enable_feature(dev, IOMMU_DEV_FEAT_IOPF);

	if (err)
		return err;
	err = iommu_dev_enable_feature(dev, IOMMU_DEV_FEAT_SVA);
	if (err)
		iommu_dev_disable_feature(dev, IOMMU_DEV_FEAT_IOPF);
	return err;
}

static inline void wd_disable_sva(struct device *dev)
{
	iommu_dev_disable_feature(dev, IOMMU_DEV_FEAT_SVA);
	iommu_dev_disable_feature(dev, IOMMU_DEV_FEAT_IOPF);
}
#else
#define wd_enable_sva(dev)	0
#define wd_disable_sva(dev)	do { } while (0)
#endif

#if WD_BEFORE(6, 17)
#define sha256_ctx			sha256_state
#define wd_sha256_words(context)	((context)->state)
#else
#define wd_sha256_words(context)	((context)->ctx.state.h)
#endif

#if WD_BEFORE(7, 0)
#include <linux/slab.h>

/* In these kernels, configfs does not take its operations as const. */
#define wd_configfs_ops(ops)	((void *)(ops))

#define WD_LAST(first, second, ...)	second
#define WD_GFP(...)			WD_LAST(0, ##__VA_ARGS__, GFP_KERNEL)
#ifndef kzalloc_obj
#define kzalloc_obj(object, ...)	kzalloc(sizeof(object), WD_GFP(__VA_ARGS__))
#endif
#ifndef kvzalloc_obj
#define kvzalloc_obj(object, ...)	kvzalloc(sizeof(object), WD_GFP(__VA_ARGS__))
#endif
#ifndef kvzalloc_flex
#define kvzalloc_flex(object, member, count) \
	kvzalloc(struct_size((typeof(object) *)NULL, member, count), GFP_KERNEL)
#endif
#else
#define wd_configfs_ops(ops)	(ops)
#endif

#endif /* _WD_COMPAT_H */
