/* SPDX-License-Identifier: MIT */
#ifndef WDRT_ENTRY_POINT_H
#define WDRT_ENTRY_POINT_H

#include "../image.h"

#define EXPORTED	__attribute__((section(".exports"), used))

/* Begins the entry point of the host's function @name, and lists it for the loader. */
#define ENTRY_POINT(name, condition)							\
	static void wdrt_##name(struct wda_frame *frame);				\
	static struct wdrt_export export_##name EXPORTED = { #name, wdrt_##name, condition }; \
	static void wdrt_##name(struct wda_frame *frame)

/* An entry point's arguments, counted within their class. Results go to the first of each. */
#define WORD(n)		(frame->integer[n])
#define INT(n)		((int)WORD(n))
#define POINTER(n)	((void *)WORD(n))
#define DOUBLE(n)	(frame->vector[n].d)
#define FLOAT(n)	(frame->vector[n].f[0])

/* The only thread-local variable, and so the one at tp. */
extern __thread int errno __attribute__((tls_model("local-exec")));

static inline void ask_host(enum wdrt_request request, struct wda_frame *frame, const void *address)
{
	register struct wda_frame *a0 asm("a0") = frame;
	register const void *a1 asm("a1") = address;
	register uint64_t a7 asm("a7") = request;

	asm volatile("ecall" : : "r"(a0), "r"(a1), "r"(a7) : "memory");
}

#endif /* WDRT_ENTRY_POINT_H */
