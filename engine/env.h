/* SPDX-License-Identifier: GPL-2.0-or-later OR MIT */
/*
 * Provides the few kernel primitives that the engine is written with. Outside the kernel,
 * process/shim.h supplies them.
 */
#ifndef _WDE_ENV_H
#define _WDE_ENV_H

#ifdef __KERNEL__
#include <linux/atomic.h>
#include <linux/bug.h>
#include <linux/errno.h>
#include <linux/kernel.h>
#include <linux/list.h>
#include <linux/lockdep.h>
#include <linux/minmax.h>
#include <linux/nospec.h>
#include <linux/preempt.h>
#include <linux/prefetch.h>
#include <linux/processor.h>
#include <linux/sched.h>
#include <linux/slab.h>
#include <linux/spinlock.h>
#include <linux/string.h>
#include <linux/types.h>
#include <asm/page.h>

#define WDE_PAGE_SHIFT	PAGE_SHIFT
#else
#include "process/shim.h"

/* Every system's page is a multiple of this, so it can be translated in such parts. */
#define WDE_PAGE_SHIFT	12

#define prefetch(p)	__builtin_prefetch(p)
#ifdef __x86_64__
/* The builtin asks for a shared line, unless the compiler is told of a newer CPU. */
#define prefetchw(p)	({ __asm__ volatile("prefetchw %0" : : "m" (*(const char *)(p))); })
#define spin_hint()	__builtin_ia32_pause()
#else
#define prefetchw(p)	__builtin_prefetch(p, 1)
/* On most Arm cores yield takes no time, and a count of polls would end far too soon. */
#define spin_hint()	({ __asm__ volatile("isb"); })
#endif
#endif

#define WDE_PAGE_SIZE	(1ULL << WDE_PAGE_SHIFT)
#define WDE_PAGE_MASK	(~(WDE_PAGE_SIZE - 1))

/* The bits of a pointer that the CPU ignores */
#define WDE_TOP_BYTE	(0xffULL << 56)
#ifdef __aarch64__
#define WDE_CPU_TAG_BITS	WDE_TOP_BYTE
#else
#define WDE_CPU_TAG_BITS	0
#endif

#endif /* _WDE_ENV_H */
