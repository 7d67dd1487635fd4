/* SPDX-License-Identifier: GPL-2.0-or-later OR MIT */
/*
 * Lends the host's floating-point unit to compiled code. It rounds as the thread's frm says, and
 * gathers the flags that are added to the thread's afterwards.
 */
#ifndef _WDE_JIT_FPU_H
#define _WDE_JIT_FPU_H

#include "../rv/float.h"
#include "../rv/softfloat.h"

/* Neither host can round ties away from zero, and the modes after that one are illegal. */
static inline bool wde_fpu_can_round(const struct wde_hart *hart)
{
	return hart->fcsr >> RV_FRM_SHIFT < WDE_FP_NEAREST_AWAY;
}

#ifdef __x86_64__

#define MXCSR_NO_TRAPS		0x1f80
#define MXCSR_ROUNDING_SHIFT	13

static inline u64 wde_fpu_settings(void)
{
	u32 mxcsr;

	__asm__ volatile("stmxcsr %0" : "=m"(mxcsr) : : "memory");
	return mxcsr;
}

static inline void wde_fpu_set(u64 settings)
{
	u32 mxcsr = settings;

	if (wde_fpu_settings() != settings)
		__asm__ volatile("ldmxcsr %0" : : "m"(mxcsr) : "memory");
}

/* Takes on the thread's rounding, and clears the flags. */
static inline void wde_fpu_reset(const struct wde_hart *hart)
{
	static const u8 modes[4] = { [WDE_FP_DOWN] = 1, [WDE_FP_UP] = 2, [WDE_FP_TO_ZERO] = 3 };

	wde_fpu_set(MXCSR_NO_TRAPS | modes[hart->fcsr >> RV_FRM_SHIFT & 3] << MXCSR_ROUNDING_SHIFT);
}

static inline u32 wde_fpu_flags(void)
{
	u32 mxcsr = wde_fpu_settings();

	return (mxcsr & 0x01 ? WDE_FP_INVALID : 0) | (mxcsr & 0x04 ? WDE_FP_DIVIDE_BY_ZERO : 0) |
	       (mxcsr & 0x08 ? WDE_FP_OVERFLOW : 0) | (mxcsr & 0x10 ? WDE_FP_UNDERFLOW : 0) |
	       (mxcsr & 0x20 ? WDE_FP_INEXACT : 0);
}

#else

#define FPCR_ROUNDING_SHIFT	22

static inline u64 wde_fpu_settings(void)
{
	u64 fpcr;

	__asm__ volatile("mrs %0, fpcr" : "=r"(fpcr));
	return fpcr;
}

static inline void wde_fpu_set(u64 settings)
{
	if (wde_fpu_settings() != settings)
		__asm__ volatile("msr fpcr, %0" : : "r"(settings) : "memory");
}

static inline void wde_fpu_reset(const struct wde_hart *hart)
{
	static const u8 modes[4] = { [WDE_FP_UP] = 1, [WDE_FP_DOWN] = 2, [WDE_FP_TO_ZERO] = 3 };

	wde_fpu_set((u64)modes[hart->fcsr >> RV_FRM_SHIFT & 3] << FPCR_ROUNDING_SHIFT);
	__asm__ volatile("msr fpsr, xzr" : : : "memory");
}

static inline u32 wde_fpu_flags(void)
{
	u64 fpsr;

	__asm__ volatile("mrs %0, fpsr" : "=r"(fpsr) : : "memory");
	return (fpsr & 0x01 ? WDE_FP_INVALID : 0) | (fpsr & 0x02 ? WDE_FP_DIVIDE_BY_ZERO : 0) |
	       (fpsr & 0x04 ? WDE_FP_OVERFLOW : 0) | (fpsr & 0x08 ? WDE_FP_UNDERFLOW : 0) |
	       (fpsr & 0x10 ? WDE_FP_INEXACT : 0);
}

#endif

static inline void wde_fpu_begin(struct wde_hart *hart)
{
	hart->jit.host_fpu = wde_fpu_settings();
	wde_fpu_reset(hart);
}

static inline void wde_fpu_end(struct wde_hart *hart)
{
	hart->fcsr |= wde_fpu_flags();
	wde_fpu_set(hart->jit.host_fpu);
}

/* The maths library often saves and restores the flags. Only a change is worth the host's time. */
static inline bool wde_fpu_access_csr(struct wde_hart *hart, u32 word)
{
	u32 flags = wde_fpu_flags(), rounding = hart->fcsr >> RV_FRM_SHIFT;
	bool legal;

	hart->fcsr |= flags;
	legal = wde_rv_any_float(hart, word);
	if (flags & ~hart->fcsr || rounding != hart->fcsr >> RV_FRM_SHIFT)
		wde_fpu_reset(hart);
	return legal;
}

#endif /* _WDE_JIT_FPU_H */
