// SPDX-License-Identifier: MIT
/* Defines the device entry points of the maths functions, for double and for float. */
#include <math.h>

#include "entry-point.h"

#define BOTH(shape, name, condition)			\
	ENTRY_POINT(name, condition) { shape(name, DOUBLE); }	\
	ENTRY_POINT(name##f, condition) { shape(name##f, FLOAT); }

#define UNARY(f, REAL)		(REAL(0) = f(REAL(0)))
#define BINARY(f, REAL)		(REAL(0) = f(REAL(0), REAL(1)))
#define TERNARY(f, REAL)	(REAL(0) = f(REAL(0), REAL(1), REAL(2)))
#define WITH_INT(f, REAL)	(REAL(0) = f(REAL(0), INT(0)))
#define WITH_POINTER(f, REAL)	(REAL(0) = f(REAL(0), POINTER(0)))
#define TO_POINTERS(f, REAL)	f(REAL(0), POINTER(0), POINTER(1))

#ifdef WDRT_BESIDE_aarch64
/* In the mode WDA_MODE_ARM64, the instructions already give the CPU's results. */
#define TO_LONG(f, REAL)	(WORD(0) = f(REAL(0)))
#define EXTREME			BINARY
#else
/* For a NaN or too large a value, RV64 gives the highest integer, and x86-64 the lowest. */
#define TO_LONG(f, REAL)	(WORD(0) = (unsigned long)f(REAL(0)) + !(REAL(0) < 0x1p63))

/* Of two zeros, x86-64 picks the second. */
#define EXTREME(f, REAL)	(REAL(0) = REAL(0) == REAL(1) ? REAL(1) : f(REAL(0), REAL(1)))
#endif

BOTH(UNARY, sqrt, WDRT_ALWAYS)
BOTH(UNARY, fabs, WDRT_ALWAYS)
BOTH(UNARY, floor, WDRT_ALWAYS)
BOTH(UNARY, ceil, WDRT_ALWAYS)
BOTH(UNARY, trunc, WDRT_ALWAYS)
BOTH(UNARY, round, WDRT_ALWAYS)
BOTH(UNARY, rint, WDRT_ALWAYS)
BOTH(UNARY, nearbyint, WDRT_ALWAYS)
BOTH(UNARY, logb, WDRT_ALWAYS)
BOTH(TO_LONG, lround, WDRT_ALWAYS)
BOTH(TO_LONG, llround, WDRT_ALWAYS)
BOTH(TO_LONG, lrint, WDRT_ALWAYS)
BOTH(TO_LONG, llrint, WDRT_ALWAYS)
BOTH(BINARY, fmod, WDRT_ALWAYS)
BOTH(BINARY, remainder, WDRT_ALWAYS)
BOTH(BINARY, fdim, WDRT_ALWAYS)
BOTH(BINARY, copysign, WDRT_ALWAYS)
BOTH(BINARY, nextafter, WDRT_ALWAYS)
BOTH(EXTREME, fmin, WDRT_ALWAYS)
BOTH(EXTREME, fmax, WDRT_ALWAYS)
BOTH(TERNARY, fma, WDRT_ALWAYS)
BOTH(WITH_INT, ldexp, WDRT_ALWAYS)
BOTH(WITH_INT, scalbn, WDRT_ALWAYS)
BOTH(WITH_POINTER, frexp, WDRT_ALWAYS)
BOTH(WITH_POINTER, modf, WDRT_ALWAYS)

BOTH(UNARY, exp, WDRT_SAME_LIBM)
BOTH(UNARY, exp2, WDRT_SAME_LIBM)
BOTH(UNARY, exp10, WDRT_SAME_LIBM)
BOTH(UNARY, log, WDRT_SAME_LIBM)
BOTH(UNARY, log10, WDRT_SAME_LIBM)
BOTH(BINARY, pow, WDRT_SAME_LIBM)
BOTH(UNARY, cbrt, WDRT_SAME_LIBM)
BOTH(UNARY, sin, WDRT_SAME_LIBM)
BOTH(UNARY, cos, WDRT_SAME_LIBM)
BOTH(TO_POINTERS, sincos, WDRT_SAME_LIBM)
BOTH(UNARY, tan, WDRT_SAME_LIBM)
BOTH(UNARY, asin, WDRT_SAME_LIBM)
BOTH(UNARY, acos, WDRT_SAME_LIBM)
BOTH(UNARY, atan, WDRT_SAME_LIBM)
BOTH(BINARY, atan2, WDRT_SAME_LIBM)
BOTH(UNARY, erf, WDRT_SAME_LIBM)
BOTH(UNARY, erfc, WDRT_SAME_LIBM)

BOTH(UNARY, log2, WDRT_NEWER_FMA)
BOTH(UNARY, expm1, WDRT_NEWER_FMA)
BOTH(UNARY, log1p, WDRT_NEWER_FMA)
BOTH(UNARY, sinh, WDRT_NEWER_FMA)
BOTH(UNARY, cosh, WDRT_NEWER_FMA)
BOTH(UNARY, tanh, WDRT_NEWER_FMA)
BOTH(UNARY, asinh, WDRT_NEWER_FMA)
BOTH(UNARY, acosh, WDRT_NEWER_FMA)
BOTH(UNARY, atanh, WDRT_NEWER_FMA)
