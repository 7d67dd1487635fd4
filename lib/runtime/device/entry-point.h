/* SPDX-License-Identifier: MIT */
/* Provides the macros that define a device entry point for a function of the host. */
#ifndef WDRT_ENTRY_POINT_H
#define WDRT_ENTRY_POINT_H

#include "../image.h"

#define EXPORTED	__attribute__((section(".exports"), used))

/* Begins the entry point of the host's function @name, and lists it for the loader. */
#define ENTRY_POINT(name, condition)							\
	static void wdrt_##name(struct wda_frame *frame);				\
	static struct wdrt_export export_##name EXPORTED = { #name, wdrt_##name, condition }; \
	static void wdrt_##name(struct wda_frame *frame)

/* These read the nth integer or floating-point argument. The result replaces argument 0. */
#define WORD(n)		(frame->integer[n])
#define INT(n)		((int)WORD(n))
#define POINTER(n)	((void *)WORD(n))
#define DOUBLE(n)	(frame->vector[n].d)
#define FLOAT(n)	(frame->vector[n].f[0])

/* This is the only thread-local variable, so it is at tp. */
extern __thread int errno __attribute__((tls_model("local-exec")));

static inline void ask_host(enum wdrt_request request, struct wda_frame *frame, const void *address)
{
	register struct wda_frame *a0 asm("a0") = frame;
	register const void *a1 asm("a1") = address;
	register uint64_t a7 asm("a7") = request;

	asm volatile("ecall" : : "r"(a0), "r"(a1), "r"(a7) : "memory");
}

#endif /* WDRT_ENTRY_POINT_H */
