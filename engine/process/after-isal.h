/* SPDX-License-Identifier: GPL-2.0-or-later OR MIT */
/* What must follow each call of ISA-L. */
#ifndef _WDE_AFTER_ISAL_H
#define _WDE_AFTER_ISAL_H

#ifdef __x86_64__
#include <sys/platform/x86.h>
#endif

/*
 * ISA-L leaves the upper parts of the vector registers in use. Until they are cleared, the thread's
 * SSE code runs up to five times slower, in zlib and in the program.
 */
static inline void wde_after_isal(void)
{
#ifdef __x86_64__
	if (CPU_FEATURE_ACTIVE(AVX))
		__asm__ volatile("vzeroupper" : : :
				 "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7",
				 "xmm8", "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14",
				 "xmm15");
#endif
}

#endif /* _WDE_AFTER_ISAL_H */
