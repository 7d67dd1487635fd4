/* SPDX-License-Identifier: MIT */
/*
 * Switching stacks, and calling the program's code, on each of the two sides.
 *
 * A switch declares every register lost, so the compiler saves each of them once
 * for a whole function, and a kernel that never waits costs no saving at all.
 */
#ifndef WDRT_MACHINE_H
#define WDRT_MACHINE_H

#include "cores.h"

#ifdef __riscv

/* To the context at a1. */
#define WDRT_ENTER					\
	"ld t0, 24(a1)\n"				\
	"ld t1, 32(a1)\n"				\
	".insn r 0x0b, 1, 0, zero, t0, t1\n"	/* WDA_INSN_STACK */ \
	"ld sp, 8(a1)\n"				\
	"ld s0, 16(a1)\n"				\
	"ld t0, 0(a1)\n"				\
	"jr t0\n"

static inline _Noreturn void wdrt_jump(struct wdrt_context *to)
{
	register struct wdrt_context *a1 asm("a1") = to;

	asm volatile(WDRT_ENTER : : "r"(a1) : "memory");
	__builtin_unreachable();
}

/* The new context gets @from and @to as its arguments. */
static inline __attribute__((always_inline)) void wdrt_switch(struct wdrt_context *from,
							      struct wdrt_context *to)
{
	register struct wdrt_context *a0 asm("a0") = from;
	register struct wdrt_context *a1 asm("a1") = to;

	asm volatile("lla t0, 1f\n"
		     "sd t0, 0(a0)\n"
		     "sd sp, 8(a0)\n"
		     "sd s0, 16(a0)\n"
		     WDRT_ENTER
		     "1:"
		     : "+r"(a0), "+r"(a1) :
		     : "memory", "ra", "t0", "t1", "t2", "t3", "t4", "t5", "t6", "a2", "a3", "a4",
		       "a5", "a6", "a7", "s1", "s2", "s3", "s4", "s5", "s6", "s7", "s8", "s9",
		       "s10", "s11", "f0", "f1", "f2", "f3", "f4", "f5", "f6", "f7", "f8", "f9",
		       "f10", "f11", "f12", "f13", "f14", "f15", "f16", "f17", "f18", "f19", "f20",
		       "f21", "f22", "f23", "f24", "f25", "f26", "f27", "f28", "f29", "f30", "f31");
}

static inline void *wdrt_first_sp(void *top)
{
	return top;
}

/* On the device, @code is the function's twin. */
static inline int wdrt_invoke(const void *code, void *first, void *second)
{
	struct wda_frame frame;

	frame.integer[0] = (uintptr_t)first;
	frame.integer[1] = (uintptr_t)second;
	((void (*)(struct wda_frame *))code)(&frame);
	return (int)frame.integer[0];
}

static inline void wdrt_check_side(struct wda_core *self)
{
}

#else

/* To the context at rsi. */
#define WDRT_ENTER			\
	"mov 8(%%rsi), %%rsp\n"		\
	"mov 16(%%rsi), %%rbp\n"	\
	"jmp *0(%%rsi)\n"

static inline _Noreturn void wdrt_jump(struct wdrt_context *to)
{
	asm volatile(WDRT_ENTER : : "S"(to) : "memory");
	__builtin_unreachable();
}

static inline __attribute__((always_inline)) void wdrt_switch(struct wdrt_context *from,
							      struct wdrt_context *to)
{
	asm volatile("lea 1f(%%rip), %%rax\n"
		     "mov %%rax, 0(%%rdi)\n"
		     "mov %%rsp, 8(%%rdi)\n"
		     "mov %%rbp, 16(%%rdi)\n"
		     WDRT_ENTER
		     "1: endbr64"
		     : "+D"(from), "+S"(to) :
		     : "memory", "cc", "rax", "rbx", "rcx", "rdx", "r8", "r9", "r10", "r11", "r12",
		       "r13", "r14", "r15", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6",
		       "xmm7", "xmm8", "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14",
		       "xmm15");
}

/* As after a call, from an address at which an unwinder stops. */
static inline void *wdrt_first_sp(void *top)
{
	void **sp = (void **)top - 1;

	*sp = NULL;
	return sp;
}

static inline int wdrt_invoke(const void *code, void *first, void *second)
{
	return ((int (*)(void *, void *))code)(first, second);
}

/* Does not return if the kernel is the device's, and has got here by a library call. */
void wdrt_check_side(struct wda_core *self);

#endif

#endif /* WDRT_MACHINE_H */
