// SPDX-License-Identifier: MIT
/* Passes and returns values in every way that x86-64 and arm64 have, for calls.c. */
#include <stdarg.h>
#include <stdbool.h>
#include <wda.h>

#include "../support/other_files.h"

#ifdef __WDCC__
#define OURS(name)	device_##name
#else
#define OURS(name)	cpu_##name
#endif

/* On arm64 the caller makes the copy, and gcc aligns it no further than the stack. */
#ifdef __aarch64__
#define COPY_ALIGN	16
#else
#define COPY_ALIGN	64
#endif

typedef float floats __attribute__((vector_size(16)));
typedef short shorts __attribute__((vector_size(8)));

struct mixed { double d; int i; };
struct three { float x, y, z; };
struct bits { signed int low : 3; unsigned int high : 19; char c; };
struct big { long words[5]; char tail[3]; };
struct aligned { _Alignas(64) int values[9]; };
struct four { struct { double x, y; } corner[2]; };
struct quads { floats rows[3]; };
struct halves { shorts low, high; };
struct spaced { _Alignas(16) double x; double y; };
struct pair { long first, second; };
struct even { __int128 value; };
struct odd { char bytes[3]; };
union either { float one; float two[2]; };

static WD_KERNEL signed char narrow(signed char a, unsigned short b, bool c, int d)
{
	return (signed char)(a - b * c + d);
}

static WD_KERNEL double many(int a, double b, long c, float d, char e, double f, void *g, double h,
			     short i, float j, long k, double l, int m, double n, double o, long p,
			     float q, double r)
{
	return a + 2 * b + 3.0 * (double)c + 4 * d + 5 * e + 6 * f + !g + 7 * h + 8 * i + 9 * j +
	       10.0 * (double)k + 11 * l + 12 * m + 13 * n + 14 * o + 15.0 * (double)p + 16 * q +
	       17 * r;
}

static WD_KERNEL __int128 wide(__int128 a, int b, int c, __int128 d, long e, __int128 f)
{
	return a * b + c - d / e + f % 1000003;
}

static WD_KERNEL struct mixed small_structs(struct mixed a, struct three b, struct bits c)
{
	return (struct mixed){ a.d * b.x - b.y / b.z, a.i + c.low * (int)c.high + c.c };
}

static WD_KERNEL struct three three_floats(float scale, struct three a)
{
	return (struct three){ a.z * scale, a.x, a.y + scale };
}

/* Changes its copies, which the caller must not see. */
static WD_KERNEL struct big in_memory(int a, struct big b, struct aligned c, struct big d)
{
	struct aligned *volatile copy = &c;

	b.words[4] += (long)a * c.values[8] + d.words[0];
	b.words[4] += (long)((uintptr_t)copy % COPY_ALIGN);
	b.tail[2] = d.tail[1]++;
	return b;
}

static WD_KERNEL double _Complex complexes(double _Complex a, float _Complex b, double _Complex c)
{
	return a * b / c + b / (b + 1);
}

static WD_KERNEL floats vectors(floats a, float b, floats c)
{
	return a * b - c;
}

/* On arm64, @c does not fit in the registers that are left, and so @d may not have them. */
static WD_KERNEL struct four homogeneous(struct four a, union either b, struct three c, float d,
					 struct spaced e, float _Complex f, struct four g)
{
	return (struct four){ { { a.corner[1].y * b.two[1] + c.z, a.corner[0].x - c.y * d },
				{ e.x / e.y + __imag__ f, g.corner[1].x + c.x * b.one } } };
}

static WD_KERNEL struct quads of_vectors(struct quads a, struct halves b, shorts c, struct quads d,
					 shorts e, floats f)
{
	shorts sum = b.low * c + b.high - e;

	return (struct quads){ { a.rows[2] * d.rows[0], a.rows[0] - d.rows[2] + f,
				 a.rows[1] + d.rows[1] * (float)(sum[0] + 3 * sum[3]) } };
}

/* On arm64, @b skips a register. @e does not fit in the last one, and so @f may not have it. */
static WD_KERNEL struct pair in_pairs(struct odd a, struct even b, struct pair c, char d,
				      struct pair e, char f, struct even g, struct odd h)
{
	return (struct pair){ a.bytes[2] + (long)(b.value >> 60) * c.second + d - e.first,
			      c.first * e.second + f + (long)(g.value >> 50) * h.bytes[1] };
}

static WD_KERNEL struct odd three_bytes(struct odd a, char b)
{
	return (struct odd){ { a.bytes[2], (char)(b / 2), (char)(a.bytes[0] > b) } };
}

static WD_KERNEL double by_list(const char *kinds, va_list args)
{
	double sum = 0;

	for (; *kinds; kinds++) {
		sum *= 3;
		if (*kinds == 'i')
			sum += va_arg(args, int);
		else if (*kinds == 'd')
			sum += va_arg(args, double) / 2;
		else if (*kinds == 'm')
			sum += va_arg(args, struct mixed).i;
		else if (*kinds == 't')
			sum += va_arg(args, struct three).z;
		else if (*kinds == 'f')
			sum += va_arg(args, struct four).corner[1].x;
		else if (*kinds == 'v')
			sum += va_arg(args, floats)[2];
		else if (*kinds == 'e')
			sum += (double)(long)(va_arg(args, struct even).value >> 80);
		else if (*kinds == 'p')
			sum += (double)va_arg(args, struct pair).second;
		else
			sum += (double)va_arg(args, struct big).words[3];
	}
	return sum;
}

static WD_KERNEL double variadic(double (*reader)(const char *, va_list), double first,
				 const char *kinds, ...)
{
	va_list args, again;

	va_start(args, kinds);
	va_copy(again, args);
	first += reader(kinds, args) + by_list(kinds + strlen(kinds), again) + by_list("i", again);
	va_end(again);
	va_end(args);
	return first;
}

struct shapes {
	__typeof__(narrow) *narrow;
	__typeof__(many) *many;
	__typeof__(wide) *wide;
	__typeof__(small_structs) *small_structs;
	__typeof__(three_floats) *three_floats;
	__typeof__(in_memory) *in_memory;
	__typeof__(complexes) *complexes;
	__typeof__(vectors) *vectors;
	__typeof__(homogeneous) *homogeneous;
	__typeof__(of_vectors) *of_vectors;
	__typeof__(in_pairs) *in_pairs;
	__typeof__(three_bytes) *three_bytes;
	__typeof__(by_list) *by_list;
	__typeof__(variadic) *variadic;
};

const struct shapes *const OURS(shapes) = &(const struct shapes){
	narrow, many, wide, small_structs, three_floats, in_memory, complexes, vectors,
	homogeneous, of_vectors, in_pairs, three_bytes, by_list, variadic,
};

static uint64_t mix(uint64_t hash, const void *data, size_t len)
{
	for (size_t i = 0; i < len; i++)
		hash = (hash ^ ((const uint8_t *)data)[i]) * 0x100000001b3;
	return hash;
}

#define MIX(value) ({ __auto_type copy = (value); hash = mix(hash, &copy, sizeof(copy)); })

WD_KERNEL uint64_t OURS(exercise)(const struct shapes *call)
{
	struct big big = { { 1, 2, 3, 4, 5 }, "abc" }, other = { { 60, 70, 80, 90 }, "xyz" };
	struct three three = { 0.1f, 2.5f, -7 };
	struct mixed mixed = { 1.0 / 3, -9 };
	__int128 huge = (__int128)0x123456789abcdef << 40;
	floats up = { 1, 2, 3, 4 }, down = { 8, 7, 6, 5 };
	struct four four = { { { 0.7, -1.3 }, { 2.9, 4.1 } } };
	struct quads quads = { { up, down, up * down } };
	struct pair pair = { 17, -19 };
	struct odd odd = { { 5, 100, (char)200 } };
	struct even even = { huge };
	shorts few = { 3, -5, 7, 11 };
	uint64_t hash = 0;

	MIX((long)call->narrow(-100, 60000, true, -3));
	MIX(call->many(-1, 0.2, 3, 0.4f, -5, 0.6, NULL, 0.8, -9, 0.1f, 11, 1.2, -13, 1.4, 1.5, -16,
		       1.7f, 1.8));
	MIX(call->wide(huge, -77, 3, -huge * 5, 12345, huge + 1));
	mixed = call->small_structs(mixed, three, (struct bits){ -3, 400000, 'q' });
	MIX(mixed.d);
	MIX(mixed.i);
	MIX(call->three_floats(1.1f, three));
	big = call->in_memory(7, big, (struct aligned){ { [8] = 11 } }, other);
	MIX(big.words[4] + big.tail[2] + other.tail[1]);
	MIX(call->complexes(0.3 + 2.0i, 0.7f - 1.5fi, -3 + 0.1i));
	MIX(call->vectors(up, 0.3f, down));
	MIX(call->homogeneous(four, (union either){ .two = { 3, 5 } }, three, 0.9f,
			      (struct spaced){ 1, 7 }, 2 + 0.3fi, four));
	MIX(call->of_vectors(quads, (struct halves){ few, few * few }, few + 1, quads, -few, down));
	MIX(call->in_pairs(odd, even, pair, (char)-3, (struct pair){ 23, 29 }, (char)250,
			   (struct even){ -huge }, odd));
	MIX(call->three_bytes(odd, (char)240));
	MIX(call->variadic(call->by_list, 0.25, "itevpftvepdie", 1, three, even, up, pair, four,
			   three, down, even, pair, 0.7, 9, even));
	MIX(call->variadic(call->by_list, 0.5, "idmbiiiiddddddddddm", 1, 2.0, mixed, other, 3, 4, 5,
			   6, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.1, mixed));
	return hash;
}

WD_KERNEL void OURS(convert)(double value, uint64_t results[CONVERSIONS])
{
	const uint64_t all[CONVERSIONS] = {
		(char)value, (signed char)value, (unsigned char)value, (short)(float)value,
		(unsigned short)value, (int)value, (unsigned int)value, (long)value,
		(unsigned long)value, (unsigned int)(float)value,
	};

	memcpy(results, all, sizeof(all));
}

WD_KERNEL uint64_t OURS(operate)(double a, double b)
{
	uint64_t hash = 0;

	MIX(a - b);
	MIX(a / b);
	MIX((float)a);
	MIX(a * 10 - b);
	MIX((double)((float)a / (float)b));
	return hash;
}

WD_KERNEL uint64_t OURS(multiply)(__int128 a, __int128 b)
{
	uint64_t hash = __builtin_mul_overflow(a, b, &a);

	MIX(a);
	return hash;
}
