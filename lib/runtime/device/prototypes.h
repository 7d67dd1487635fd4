/* SPDX-License-Identifier: MIT */
/* Declares what only generated code and the loader use, and what the link supplies. */
#ifndef WDRT_PROTOTYPES_H
#define WDRT_PROTOTYPES_H

#include "../image.h"

/* image.lds */
extern const struct wdrt_export wdrt_exports[];

/* The table of glibc's expf(), as it is in release 2.36 for RV64 */
extern const struct exp2f_data {
	uint64_t powers[32];
	double unused[6];
	double polynomial[3];
} __exp2f_data;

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

/* int128.c */
typedef unsigned __int128 u128;
typedef __int128 s128;

u128 __udivti3(u128 a, u128 b);
u128 __umodti3(u128 a, u128 b);
s128 __divti3(s128 a, s128 b);
s128 __modti3(s128 a, s128 b);
s128 __muloti4(s128 a, s128 b, int *overflow);
double __floatuntidf(u128 a);
float __floatuntisf(u128 a);
double __floattidf(s128 a);
float __floattisf(s128 a);

#endif /* WDRT_PROTOTYPES_H */
