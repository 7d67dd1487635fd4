/* SPDX-License-Identifier: MIT */
#ifndef WDRT_WIDE_H
#define WDRT_WIDE_H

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

#endif /* WDRT_WIDE_H */
