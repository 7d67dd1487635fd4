// SPDX-License-Identifier: MIT
/* Moves arguments and results between a struct wda_frame and the registers of x86-64. */
#include "offload.h"

#ifdef __x86_64__

_Static_assert(offsetof(struct wda_frame, vector) == 48 &&
	       offsetof(struct wda_frame, stack) == 176 && sizeof(struct wda_frame) == 192,
	       "the assembly's offsets");

/* Loads the argument registers from the frame at r10. */
#define LOAD_ARGUMENTS					\
	".irp n, 0, 1, 2, 3, 4, 5, 6, 7\n"		\
	"movups 48 + 16 * \\n(%r10), %xmm\\n\n"	\
	".endr\n"					\
	"mov 0(%r10), %rdi\n"				\
	"mov 8(%r10), %rsi\n"				\
	"mov 16(%r10), %rdx\n"				\
	"mov 24(%r10), %rcx\n"				\
	"mov 32(%r10), %r8\n"				\
	"mov 40(%r10), %r9\n"

/*
 * Puts the caller's arguments in a frame. Then it either returns the results that the device has
 * left there, or restores the arguments and jumps to the function's CPU code. The word above the
 * frame saves al, which a variadic function needs.
 */
__asm__(".text\n"
	".globl wda_unit_enter\n"
	".type wda_unit_enter, @function\n"
	"wda_unit_enter:\n"
	".cfi_startproc\n"
	"endbr64\n"
	"sub $200, %rsp\n"
	".cfi_adjust_cfa_offset 200\n"
	"mov %rdi, 0(%rsp)\n"
	"mov %rsi, 8(%rsp)\n"
	"mov %rdx, 16(%rsp)\n"
	"mov %rcx, 24(%rsp)\n"
	"mov %r8, 32(%rsp)\n"
	"mov %r9, 40(%rsp)\n"
	".irp n, 0, 1, 2, 3, 4, 5, 6, 7\n"
	"movups %xmm\\n, 48 + 16 * \\n(%rsp)\n"
	".endr\n"
	"mov %rax, 192(%rsp)\n"
	"lea 208(%rsp), %rax\n"
	"mov %rax, 176(%rsp)\n"
	"movq $0, 184(%rsp)\n"
	"mov %r11, %rdi\n"
	"mov %rsp, %rsi\n"
	"call wda_plain_call\n"
	"test %rax, %rax\n"
	"jnz 1f\n"
	"mov 0(%rsp), %rax\n"
	"mov 8(%rsp), %rdx\n"
	"movups 48(%rsp), %xmm0\n"
	"movups 64(%rsp), %xmm1\n"
	"add $200, %rsp\n"
	".cfi_adjust_cfa_offset -200\n"
	"ret\n"
	".cfi_adjust_cfa_offset 200\n"
	"1: mov %rax, %r11\n"
	"mov %rsp, %r10\n"
	LOAD_ARGUMENTS
	"mov 192(%rsp), %rax\n"
	"add $200, %rsp\n"
	".cfi_adjust_cfa_offset -200\n"
	"jmp *%r11\n"
	".cfi_endproc\n"
	".size wda_unit_enter, . - wda_unit_enter\n");

/* Stack arguments are copied from the top down, so that the copy cannot skip a guard page. */
__asm__(".text\n"
	".globl wda_frame_call\n"
	".type wda_frame_call, @function\n"
	"wda_frame_call:\n"
	".cfi_startproc\n"
	"push %rbp\n"
	".cfi_def_cfa_offset 16\n"
	".cfi_offset %rbp, -16\n"
	"mov %rsp, %rbp\n"
	".cfi_def_cfa_register %rbp\n"
	"push %rbx\n"
	".cfi_offset %rbx, -24\n"
	"mov %rdi, %rbx\n"
	"mov %rsi, %r11\n"
	"mov 176(%rbx), %rsi\n"
	"mov 184(%rbx), %rcx\n"
	"sub %rcx, %rsp\n"
	"and $-64, %rsp\n"
	"1: sub $8, %rcx\n"
	"jb 2f\n"
	"mov (%rsi, %rcx), %rax\n"
	"mov %rax, (%rsp, %rcx)\n"
	"jmp 1b\n"
	"2: mov %rbx, %r10\n"
	LOAD_ARGUMENTS
	"mov $8, %eax\n"
	"call *%r11\n"
	"mov %rax, 0(%rbx)\n"
	"mov %rdx, 8(%rbx)\n"
	"movups %xmm0, 48(%rbx)\n"
	"movups %xmm1, 64(%rbx)\n"
	"mov -8(%rbp), %rbx\n"
	"leave\n"
	".cfi_def_cfa %rsp, 8\n"
	"ret\n"
	".cfi_endproc\n"
	".size wda_frame_call, . - wda_frame_call\n");

#define MXCSR_ROUNDING_SHIFT	13

static uint32_t read_mxcsr(void)
{
	uint32_t mxcsr;

	__asm__ volatile("stmxcsr %0" : "=m"(mxcsr));
	return mxcsr;
}

/* Returns the calling thread's rounding mode, with no exception flags. */
uint32_t wda_fcsr_from_cpu(void)
{
	static const uint8_t roundings[] = { 0, 2, 3, 1 };

	return roundings[read_mxcsr() >> MXCSR_ROUNDING_SHIFT & 3] << FCSR_ROUNDING_SHIFT;
}

/* Sets the calling thread's rounding mode, and adds to its exception flags. */
void wda_fcsr_to_cpu(uint32_t fcsr)
{
	static const uint8_t roundings[] = { 0, 3, 1, 2 };
	/* Inexact, underflow, overflow, division by zero and invalid */
	static const uint8_t flags[] = { 0x20, 0x10, 0x08, 0x04, 0x01 };
	uint32_t old = read_mxcsr(), mxcsr = old & ~(3U << MXCSR_ROUNDING_SHIFT);

	mxcsr |= roundings[fcsr >> FCSR_ROUNDING_SHIFT & 3] << MXCSR_ROUNDING_SHIFT;
	for (size_t i = 0; i < sizeof(flags); i++)
		mxcsr |= fcsr >> i & 1 ? flags[i] : 0;
	if (mxcsr != old)
		__asm__ volatile("ldmxcsr %0" : : "m"(mxcsr));
}

#elif !defined(__aarch64__)
#error "frames are only defined for x86-64 and arm64"
#endif
