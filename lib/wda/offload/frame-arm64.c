// SPDX-License-Identifier: MIT
/* Moves arguments and results between a struct wda_frame and the registers of arm64. */
#include "offload.h"

#ifdef __aarch64__

_Static_assert(offsetof(struct wda_frame, vector) == 64 &&
	       offsetof(struct wda_frame, stack) == 192 &&
	       offsetof(struct wda_frame, result) == 208 && sizeof(struct wda_frame) == 224,
	       "the assembly's offsets");

/* "bti c", in a form that every assembler and CPU accepts */
#define LANDING_PAD	"hint 34\n"

/* @op is ldp or stp, and the frame is at x9. */
#define MOVE_RESULTS(op)		\
	".irp op, " op "\n"		\
	"\\op x0, x1, [x9, 0]\n"	\
	"\\op q0, q1, [x9, 64]\n"	\
	"\\op q2, q3, [x9, 96]\n"	\
	".endr\n"

/* x10 is a scratch register, which pairs x8 with the reserved word. */
#define MOVE_OTHERS(op)		\
	".irp op, " op "\n"		\
	"\\op x2, x3, [x9, 16]\n"	\
	"\\op x4, x5, [x9, 32]\n"	\
	"\\op x6, x7, [x9, 48]\n"	\
	"\\op q4, q5, [x9, 128]\n"	\
	"\\op q6, q7, [x9, 160]\n"	\
	"\\op x8, x10, [x9, 208]\n"	\
	".endr\n"

/*
 * Puts the caller's arguments in a frame. Then it either returns the results that the device has
 * left there, or restores the arguments and jumps to the function's CPU code.
 */
__asm__(".text\n"
	".balign 4\n"
	".globl wda_unit_enter\n"
	".type wda_unit_enter, %function\n"
	"wda_unit_enter:\n"
	".cfi_startproc\n"
	LANDING_PAD
	"stp x29, x30, [sp, -240]!\n"
	".cfi_def_cfa_offset 240\n"
	".cfi_offset x29, -240\n"
	".cfi_offset x30, -232\n"
	"mov x29, sp\n"
	"add x9, sp, 16\n"
	"mov x10, 0\n"
	MOVE_RESULTS("stp")
	MOVE_OTHERS("stp")
	"add x10, sp, 240\n"
	"stp x10, xzr, [x9, 192]\n"
	"mov x0, x17\n"
	"mov x1, x9\n"
	"bl wda_plain_call\n"
	"mov x16, x0\n"
	"add x9, sp, 16\n"
	MOVE_RESULTS("ldp")
	MOVE_OTHERS("ldp")
	"ldp x29, x30, [sp], 240\n"
	".cfi_def_cfa_offset 0\n"
	".cfi_restore x29\n"
	".cfi_restore x30\n"
	"cbnz x16, 1f\n"
	"ret\n"
	"1: br x16\n"
	".cfi_endproc\n"
	".size wda_unit_enter, . - wda_unit_enter\n");

/* Stack arguments are copied from the top down, so that the copy cannot skip a guard page. */
__asm__(".text\n"
	".balign 4\n"
	".globl wda_frame_call\n"
	".type wda_frame_call, %function\n"
	"wda_frame_call:\n"
	".cfi_startproc\n"
	LANDING_PAD
	"stp x29, x30, [sp, -32]!\n"
	".cfi_def_cfa_offset 32\n"
	".cfi_offset x29, -32\n"
	".cfi_offset x30, -24\n"
	"mov x29, sp\n"
	".cfi_def_cfa_register x29\n"
	"str x0, [x29, 16]\n"
	"mov x9, x0\n"
	"mov x16, x1\n"
	"ldp x10, x11, [x9, 192]\n"
	"sub x12, sp, x11\n"
	"and sp, x12, -16\n"
	"1: subs x11, x11, 8\n"
	"b.lo 2f\n"
	"ldr x12, [x10, x11]\n"
	"str x12, [sp, x11]\n"
	"b 1b\n"
	"2:\n"
	MOVE_RESULTS("ldp")
	MOVE_OTHERS("ldp")
	"blr x16\n"
	"ldr x9, [x29, 16]\n"
	MOVE_RESULTS("stp")
	"mov sp, x29\n"
	"ldp x29, x30, [sp], 32\n"
	".cfi_def_cfa sp, 0\n"
	".cfi_restore x29\n"
	".cfi_restore x30\n"
	"ret\n"
	".cfi_endproc\n"
	".size wda_frame_call, . - wda_frame_call\n");

#define FPCR_ROUNDING_SHIFT	22
#define NR_FLAGS		5

/* This converts in either direction. */
static const uint8_t roundings[] = { 0, 3, 2, 1 };

/* Returns the calling thread's rounding mode, with no exception flags. */
uint32_t wda_fcsr_from_cpu(void)
{
	uint64_t fpcr;

	__asm__ volatile("mrs %0, fpcr" : "=r"(fpcr));
	return roundings[fpcr >> FPCR_ROUNDING_SHIFT & 3] << FCSR_ROUNDING_SHIFT;
}

/* Sets the calling thread's rounding mode, and adds to its exception flags. */
void wda_fcsr_to_cpu(uint32_t fcsr)
{
	uint64_t old, fpcr, fpsr;

	__asm__ volatile("mrs %0, fpcr" : "=r"(old));
	fpcr = old & ~(3UL << FPCR_ROUNDING_SHIFT);
	fpcr |= roundings[fcsr >> FCSR_ROUNDING_SHIFT & 3] << FPCR_ROUNDING_SHIFT;
	if (fpcr != old)
		__asm__ volatile("msr fpcr, %0" : : "r"(fpcr));

	/* The two have the same flags, in opposite orders. */
	__asm__ volatile("mrs %0, fpsr" : "=r"(old));
	fpsr = old;
	for (int i = 0; i < NR_FLAGS; i++)
		fpsr |= (fcsr >> i & 1) << (NR_FLAGS - 1 - i);
	if (fpsr != old)
		__asm__ volatile("msr fpsr, %0" : : "r"(fpsr));
}

#endif
