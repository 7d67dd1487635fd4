/* SPDX-License-Identifier: MIT */
/* Functions that compiled code and the loader reach, and no C names. */
#ifndef WDRT_ENTRIES_H
#define WDRT_ENTRIES_H

#include "wda_unit.h"

/* services.c */
void wdrt_call(struct wda_frame *frame, const void *address);
void *wdrt_thread_local_address(uint64_t slot);

/* glibc.c */
_Noreturn void __stack_chk_fail(void);

/* complex.c */
struct pair {
	double re, im;
};

/* Returned in fa0 and fa1, which is also how LLVM returns a <2 x float>. */
struct float_pair {
	float re, im;
};

struct pair __muldc3(double a, double b, double c, double d);
struct pair __divdc3(double a, double b, double c, double d);
struct float_pair __mulsc3(float a, float b, float c, float d);
struct float_pair __divsc3(float a, float b, float c, float d);

#endif /* WDRT_ENTRIES_H */
