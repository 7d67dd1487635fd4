/* SPDX-License-Identifier: MIT */
/*
 * Switches between coroutines and calls the program's code, on each architecture.
 *
 * A switch declares all registers clobbered. So the compiler saves them once for a whole function,
 * and a kernel that never waits saves none.
 */
#ifndef WDRT_COROUTINE_H
#define WDRT_COROUTINE_H

#include "cores.h"

#ifdef __riscv

/* Jumps to the context at a1. */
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

/* On the device, @code is the function's entry point. */
static inline int wdrt_invoke(const void *code, void *first, void *second)
{
	struct wda_frame frame;

	frame.integer[0] = (uintptr_t)first;
	frame.integer[1] = (uintptr_t)second;
	((void (*)(struct wda_frame *))code)(&frame);
	return (int)frame.integer[0];
}

static inline void wdrt_check_can_suspend(struct wda_core *self)
{
}

static inline void wdrt_before_kernel(struct wdrt_scheduler *sched, struct wda_core *kernel)
{
}

static inline void wdrt_after_kernel(struct wdrt_scheduler *sched)
{
}

#elif defined(__aarch64__)

/* Jumps to the context at x1. It uses ret, which branch target checks do not restrict. */
#define WDRT_ENTER		\
	"ldp x2, x29, [x1, 8]\n"	\
	"mov sp, x2\n"		\
	"ldr x2, [x1]\n"	\
	"mov x30, xzr\n"	\
	"ret x2\n"

static inline _Noreturn void wdrt_jump(struct wdrt_context *to)
{
	register struct wdrt_context *x1 asm("x1") = to;

	asm volatile(WDRT_ENTER : : "r"(x1) : "memory");
	__builtin_unreachable();
}

static inline __attribute__((always_inline)) void wdrt_switch(struct wdrt_context *from,
							      struct wdrt_context *to)
{
	register struct wdrt_context *x0 asm("x0") = from;
	register struct wdrt_context *x1 asm("x1") = to;

	asm volatile("adr x2, 1f\n"
		     "mov x3, sp\n"
		     "stp x2, x3, [x0]\n"
		     "str x29, [x0, 16]\n"
		     WDRT_ENTER
		     "1:"
		     : "+r"(x0), "+r"(x1) :
		     : "memory", "cc", "x2", "x3", "x4", "x5", "x6", "x7", "x8", "x9", "x10", "x11",
		       "x12", "x13", "x14", "x15", "x16", "x17", "x18", "x19", "x20", "x21", "x22",
		       "x23", "x24", "x25", "x26", "x27", "x28", "x30", "v0", "v1", "v2", "v3",
		       "v4", "v5", "v6", "v7", "v8", "v9", "v10", "v11", "v12", "v13", "v14", "v15",
		       "v16", "v17", "v18", "v19", "v20", "v21", "v22", "v23", "v24", "v25", "v26",
		       "v27", "v28", "v29", "v30", "v31");
}

#else

/* Jumps to the context at rsi. */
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

#endif

/* On x86-64 the stack must look as after a call. The NULL return address stops unwinders. */
static inline void *wdrt_first_sp(void *top)
{
	void **sp = top;

#ifdef __x86_64__
	*--sp = NULL;
#endif
	return sp;
}

#ifndef __riscv

static inline int wdrt_invoke(const void *code, void *first, void *second)
{
	return ((int (*)(void *, void *))code)(first, second);
}

/* Does not return if a kernel on the device has reached the CPU through a library call. */
void wdrt_check_can_suspend(struct wda_core *self);

/* A scheduler calls these around each turn of a kernel, to inform sanitizers and valgrind. */
void wdrt_before_kernel(struct wdrt_scheduler *sched, struct wda_core *kernel);
void wdrt_after_kernel(struct wdrt_scheduler *sched);

#endif

#endif /* WDRT_COROUTINE_H */
