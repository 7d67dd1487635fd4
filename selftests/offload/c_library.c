// SPDX-License-Identifier: MIT
/* Compares the runtime's string and maths functions with the host's, bit for bit and with errno. */
#include <dlfcn.h>
#include <fenv.h>
#include <float.h>
#include <math.h>

#include "../support/offload.h"

#define NR_CALLS	256
#define NR_PLACES	64
#define LONGEST		200
#define TAIL		(4 * LONGEST)	/* the part of a page that is used */

/*
 * A shape is a letter for the result, a colon, and a letter for each argument.
 * Results: d a real number, w 64 bits, i int, s an int's sign, v nothing.
 */
struct group {
	const char *shape;
	const char *names;
};

/* Arguments: x a real number, e an exponent, r where to put one, p where to put an int. */
static const struct group maths[] = {
	{ "d:x", "sqrt fabs floor ceil trunc round rint nearbyint logb cbrt erf erfc" },
	{ "d:x", "exp exp2 exp10 expm1 log log2 log10 log1p" },
	{ "d:x", "sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh" },
	{ "w:x", "lround llround lrint llrint" },
	{ "d:xx", "fmod remainder fdim copysign nextafter fmin fmax pow atan2 hypot" },
	{ "d:xxx", "fma" },
	{ "d:xe", "ldexp scalbn" },
	{ "d:xp", "frexp" },
	{ "d:xr", "modf" },
	{ "v:xrr", "sincos" },
	{},
};

/* See make_string_call(). */
static const struct group strings[] = {
	{ "w:tbn", "memcpy mempcpy" },
	{ "w:oqn", "memmove" },
	{ "w:tbcn", "memccpy" },
	{ "w:acn", "memset memchr memrchr" },
	{ "v:an", "bzero explicit_bzero" },
	/* Near the end of a page, glibc's own values depend on the CPU. */
	{ "s:abn", "memcmp bcmp" },
	{ "w:a0", "rawmemchr" },
	{ "w:aAbB", "memmem" },
	{ "w:a", "strlen" },
	{ "w:al", "strnlen" },
#ifdef __aarch64__
	/* Here they depend on the alignment. */
	{ "s:ab", "strcmp" },
	{ "s:abl", "strncmp" },
#else
	{ "i:ab", "strcmp" },
	{ "i:abl", "strncmp" },
#endif
	{ "w:tb", "strcpy stpcpy strcat" },
	{ "w:tbl", "strncpy stpncpy strncat" },
	{ "w:ac", "strchr strchrnul strrchr" },
	{ "w:ab", "strstr strspn strcspn strpbrk" },
	{ "w:pb", "strsep" },
	{ "w:abp", "strtok_r" },
	{ "i:w", "abs" },
	{ "w:w", "labs llabs" },
	{ "w:tbnn", "__memcpy_chk __mempcpy_chk __strncpy_chk" },
	{ "w:oqnn", "__memmove_chk" },
	{ "w:acnn", "__memset_chk" },
	{ "w:tbB", "__strcpy_chk __stpcpy_chk" },
	{ "w:tbT", "__strcat_chk" },
	{ "w:tblT", "__strncat_chk" },
	{},
};

union real {
	double d;
	float f;
	uint64_t bits;
};

/* Any of the functions can be called as one of these, whichever register has its result. */
typedef uint64_t word_function(uint64_t, uint64_t, uint64_t, uint64_t, double, double, double);
typedef double real_function(uint64_t, uint64_t, uint64_t, uint64_t, double, double, double);

struct call {
	uint64_t words[4];
	union real reals[4];

	uint64_t word;
	union real real, stored[2];
	int64_t error;
};

static struct call calls[NR_CALLS];
static uint64_t seed;

/* The function that is being compared */
struct subject {
	const char *device, *shape;
	bool single;
	char name[32];
	void *function;
};

OFFLOAD_FIXTURE(library);
AND_ON_LOCAL(library);

static int rounds_on(const char *device)
{
	return strcmp(device, SOFT) == 0 ? 4 : 8;
}

static void call_all(void *function, const char *shape, size_t count)
{
	word_function *for_word = function;
	real_function *for_real = function;

	for (struct call *c = calls; c < calls + count; c++) {
		const uint64_t *w = c->words;
		const union real *r = c->reals;

		errno = 0;
		if (shape[0] == 'd')
			c->real.d = for_real(w[0], w[1], w[2], w[3], r[0].d, r[1].d, r[2].d);
		else
			c->word = for_word(w[0], w[1], w[2], w[3], r[0].d, r[1].d, r[2].d);
		c->error = errno;
	}
}

static WD_KERNEL void call_all_on_device(void *function, const char *shape, size_t count)
{
	call_all(function, shape, count);
}

/* How many jobs that takes. Each call back to the host is one more. */
static long long jobs_to_call_all(const struct subject *s, size_t count)
{
	long long before = device_counter(s->device, "jobs");

	call_all_on_device(s->function, s->shape, count);
	return device_counter(s->device, "jobs") - before;
}

static uint64_t random_word(void)
{
	seed = seed * 6364136223846793005ULL + 1442695040888963407ULL;
	return (seed ^ seed >> 32) * 0x9e3779b97f4a7c15ULL;
}

static size_t below(size_t limit)
{
	return (random_word() >> 32) % limit;
}

static union real make_real(double value, bool single)
{
	union real x = { .d = value };

	if (single)
		x.f = value;
	return x;
}

static union real random_real(bool single)
{
	static const double edges[] = {
		0, 0, 0.5, 1, 2, 10, INFINITY, INFINITY, NAN, M_PI, M_PI_2, 0x1p23, 0x1p52, 0x1p63,
		DBL_MAX, DBL_MIN, DBL_TRUE_MIN, DBL_EPSILON, FLT_MAX, FLT_MIN, FLT_TRUE_MIN,
		88.722839, 103.972077, 709.782712893384, 745.133219101941, 1024, 1075,
	};
	int kind = below(8);
	union real x = { .bits = random_word() };
	double value = (double)(int64_t)x.bits / 0x1p63;

	if (kind == 0)
		return x;
	if (kind <= 2)
		value = copysign(edges[below(ARRAY_SIZE(edges))], value);
	else if (kind == 3)
		value = trunc(value * 64) / 2;
	else
		value = ldexp(value, kind == 4 ? (int)below(128) - 64 : (int)below(5));
	x = make_real(value, single);
	if (kind == 2)
		x.bits += below(5) - 2;
	return x;
}

/* Drops what is not promised: a NaN's sign and payload, and the bits above a float. */
static void tidy_real(union real *x, bool single)
{
	if (single ? isnan(x->f) : isnan(x->d))
		x->bits = UINT64_MAX;
	else if (single)
		x->bits = (uint32_t)x->bits;
}

static void tidy_results(const char *shape, bool single, size_t count)
{
	for (struct call *c = calls; c < calls + count; c++) {
		int narrow = (int)c->word;

		if (shape[0] != 'w')
			c->word = shape[0] == 'i' ? narrow : 0;
		if (shape[0] == 's')
			c->word = (narrow > 0) - (narrow < 0);
		if (shape[0] != 'd')
			c->real.bits = 0;
		tidy_real(&c->real, single);
		for (int i = 0; i < 2 && strchr(shape, 'r'); i++)
			tidy_real(&c->stored[i], single);
	}
}

static bool calls_match(const char *name, const struct call *expected, size_t count)
{
	for (const struct call *c = calls, *e = expected; c < calls + count; c++, e++) {
		if (memcmp((const void *)c, (const void *)e, sizeof(*c)) == 0)
			continue;
		printf("# %s(%#lx, %#lx, %#lx; %#lx, %#lx)\n", name, e->words[0], e->words[1],
		       e->words[2], e->reals[0].bits, e->reals[1].bits);
		printf("# gave %#lx, %#lx, %#lx and errno %ld\n", c->word, c->real.bits,
		       c->stored[0].bits, c->error);
		printf("# and not %#lx, %#lx, %#lx and errno %ld\n", e->word, e->real.bits,
		       e->stored[0].bits, e->error);
		return false;
	}
	return true;
}

static void make_maths_calls(const char *shape, bool single)
{
	static const double special[] = { 0.0, -0.0, INFINITY, -INFINITY, NAN, -1 };
	const int count = ARRAY_SIZE(special);

	for (struct call *c = calls; c < calls + NR_CALLS; c++) {
		int words = 0, reals = 0;

		*c = (struct call){};
		for (const char *letter = shape + 2; *letter; letter++) {
			uint64_t exponent = below(4) ? below(4400) - 2200 : random_word();
			uintptr_t place = (uintptr_t)(c->stored + words);

			if (*letter == 'x')
				c->reals[reals++] = random_real(single);
			else
				c->words[words++] = *letter == 'e' ? exponent : place;
		}
	}
	for (int i = 0; i < count * count; i++) {
		calls[i].reals[0] = make_real(special[i / count], single);
		calls[i].reals[1] = make_real(special[i % count], single);
	}
}

/* Returns how many of the functions in @groups do not agree. */
static int count_wrong(const char *device, const struct group *groups, bool single,
		       bool (*agrees)(const struct subject *s))
{
	int wrong = 0;

	for (const struct group *group = groups; group->shape; group++) {
		for (char *names = strdupa(group->names); names;) {
			struct subject s = { device, group->shape, single };

			snprintf(s.name, sizeof(s.name), "%s%s", strsep(&names, " "),
				 single ? "f" : "");
			s.function = dlsym(RTLD_DEFAULT, s.name);
			MUST(s.function);
			wrong += !agrees(&s);
		}
	}
	return wrong;
}

/* A page fault can end a job too, so it is enough for one round to take a single job. */
static bool stayed(const char *name, long long fewest_jobs)
{
	if (fewest_jobs != 1)
		printf("# %s took %lld jobs\n", name, fewest_jobs);
	return fewest_jobs == 1;
}

static long long fewer(long long a, long long b)
{
	return a < b ? a : b;
}

static bool maths_agrees(const struct subject *s)
{
	static const int unusual_modes[] = { FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO };
	static struct call inputs[NR_CALLS], expected[NR_CALLS];
	long long jobs = NR_CALLS;

	for (int round = 0; round < rounds_on(s->device); round++) {
		make_maths_calls(s->shape, s->single);
		MUST(!fesetround(round < 3 ? unusual_modes[round] : FE_TONEAREST));
		memcpy(inputs, calls, sizeof(calls));
		call_all(s->function, s->shape, NR_CALLS);
		tidy_results(s->shape, s->single, NR_CALLS);
		memcpy(expected, calls, sizeof(calls));

		memcpy(calls, inputs, sizeof(calls));
		jobs = fewer(jobs, jobs_to_call_all(s, NR_CALLS));
		tidy_results(s->shape, s->single, NR_CALLS);
		if (!calls_match(s->name, expected, NR_CALLS))
			return false;
	}
	return stayed(s->name, jobs);
}

TEST_F(library, functions_of_doubles_match_in_each_rounding_mode)
{
	EXPECT_EQ(0, count_wrong(variant->device, maths, false, maths_agrees));
}

TEST_F(library, functions_of_floats_match_in_each_rounding_mode)
{
	EXPECT_EQ(0, count_wrong(variant->device, maths, true, maths_agrees));
}

/* glibc cuts these arguments into steps, and finds the nearest one in a way of each CPU's own. */
TEST_F(library, functions_match_half_way_between_the_steps_of_their_tables)
{
	static const struct {
		const char *name;
		bool single;
		double base, step;
		bool on_cpu;
	} cases[] = {
		{ "exp", false, 0, M_LN2 / 128, true }, { "cosh", false, 0, M_LN2 / 128, true },
		{ "pow", false, 2, 1.0 / 128, true }, { "powf", true, 2, 1.0 / 32, true },
		{ "expf", true, 0, M_LN2 / 32 }, { "exp10f", true, 0, M_LN2 / M_LN10 / 32 },
		{ "sinf", true, 0, M_PI_2, true }, { "cosf", true, 0, M_PI_2, true },
		{ "tanf", true, 0, M_PI_2, true },
	};
	static struct call expected[NR_CALLS];

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		void *function = dlsym(RTLD_DEFAULT, cases[i].name);
		bool single = cases[i].single;
		long long jobs = JOBS;

		for (int j = 0; j < NR_CALLS; j++) {
			double x = (j - NR_CALLS / 2.0 + 0.5) * cases[i].step;

			calls[j] = (struct call){ .reals[0] = make_real(cases[i].base, single) };
			calls[j].reals[cases[i].base != 0] = make_real(x, single);
		}
		call_all(function, "d", NR_CALLS);
		tidy_results("d", single, NR_CALLS);
		memcpy(expected, calls, sizeof(calls));
		call_all_on_device(function, "d", NR_CALLS);
		tidy_results("d", single, NR_CALLS);
		EXPECT_TRUE(calls_match(cases[i].name, expected, NR_CALLS));
		/* A difference is too rare to find, so this checks that the CPU was asked. */
		EXPECT_LT(jobs + (ON_ARM64 && cases[i].on_cpu), JOBS);
	}
}

/* Two strings and a place to write. A page that cannot be touched follows each. */
static struct place {
	char *tails[3];
	char *a, *b, *target;
	size_t a_size, b_size, target_size;
} places[NR_PLACES];

static char random_char(void)
{
	return "aaaaabbc\x01\x7f\x80\xff"[below(12)];
}

static char *put_string(char *tail, size_t size, size_t gap)
{
	char *string = tail + TAIL - size - gap;

	for (size_t i = 0; i < TAIL; i++)
		tail[i] = random_char();
	string[size - 1] = '\0';
	return string;
}

static void fill_place(struct place *p)
{
	size_t longest = below(2) ? LONGEST : 20;

	p->a_size = 1 + below(longest);
	p->b_size = below(2) ? p->a_size : 1 + below(below(2) ? 4 : longest);
	p->target_size = 1 + below(longest);
	p->a = put_string(p->tails[0], p->a_size, below(2) * below(40));
	p->b = put_string(p->tails[1], p->b_size, below(2) * below(40));
	p->target = put_string(p->tails[2], p->target_size, 2 * LONGEST);
	if (p->b_size <= p->a_size && below(4))
		memcpy(p->b, p->a + below(p->a_size - p->b_size + 1), p->b_size - 1);
	if (p->b_size > 1 && below(2))
		p->b[below(p->b_size - 1)] = random_char();
}

static void make_string_call(struct call *c, const char *shape, const struct place *p)
{
	size_t shorter = fewer(p->a_size, p->b_size), n = below(2) ? shorter : below(shorter + 1);
	const uint64_t arguments[] = {
		['0'] = 0,
		['a'] = (uintptr_t)p->a,
		['b'] = (uintptr_t)p->b,
		['t'] = (uintptr_t)p->target,
		['A'] = p->a_size,
		['B'] = p->b_size,
		['T'] = p->target_size + p->b_size - 1,	/* just enough for the target and b */
		['o'] = (uintptr_t)p->tails[2] + below(n + 2),	/* with 'q', either way round */
		['q'] = (uintptr_t)p->tails[2] + below(n + 2),
		['n'] = n,					/* within both strings */
		['l'] = below(2) ? n : below(2 * LONGEST),	/* a limit, maybe beyond them */
		['c'] = random_word() << 8 | (below(4) ? (uint8_t)random_char() : 0),
		['p'] = (uintptr_t)&c->stored[0],
		['w'] = random_word(),
	};

	*c = (struct call){ .stored[0].bits = (uintptr_t)p->a };
	for (int i = 0; shape[i + 2]; i++)
		c->words[i] = arguments[(uint8_t)shape[i + 2]];
}

static void make_string_calls(const char *shape)
{
	for (int i = 0; i < NR_PLACES; i++) {
		fill_place(&places[i]);
		make_string_call(&calls[i], shape, &places[i]);
	}
}

static void save_places(char saved[NR_PLACES][3][TAIL])
{
	for (int i = 0; i < 3 * NR_PLACES; i++)
		memcpy(saved[i / 3][i % 3], places[i / 3].tails[i % 3], TAIL);
}

static bool strings_agree(const struct subject *s)
{
	static char wanted[NR_PLACES][3][TAIL], written[NR_PLACES][3][TAIL];
	static struct call expected[NR_PLACES];
	long long jobs = NR_PLACES;

	for (int round = 0; round < rounds_on(s->device) / 2; round++) {
		uint64_t first_seed = seed;

		make_string_calls(s->shape);
		call_all(s->function, s->shape, NR_PLACES);
		tidy_results(s->shape, false, NR_PLACES);
		memcpy(expected, calls, sizeof(expected));
		save_places(wanted);

		seed = first_seed;
		make_string_calls(s->shape);
		jobs = fewer(jobs, jobs_to_call_all(s, NR_PLACES));
		tidy_results(s->shape, false, NR_PLACES);
		save_places(written);
		if (!calls_match(s->name, expected, NR_PLACES))
			return false;
		if (memcmp(wanted, written, sizeof(wanted)) != 0) {
			printf("# %s left other bytes in memory\n", s->name);
			return false;
		}
	}
	return stayed(s->name, jobs);
}

TEST_F(library, string_functions_match_at_the_ends_of_pages)
{
	for (int i = 0; i < 3 * NR_PLACES; i++)
		places[i / 3].tails[i % 3] = (char *)untouched(PAGE) + PAGE - TAIL;
	EXPECT_EQ(0, count_wrong(variant->device, strings, false, strings_agree));
}

static void multiply_and_divide(bool single, bool divide)
{
#ifndef __CHECKER__	/* sparse has no complex numbers */
	for (struct call *c = calls; c < calls + NR_CALLS; c++) {
		const union real *r = c->reals;

		if (single) {
			float _Complex x = __builtin_complex(r[0].f, r[1].f);
			float _Complex y = __builtin_complex(r[2].f, r[3].f);

			x = divide ? x / y : x * y;
			c->stored[0].f = __real__ x;
			c->stored[1].f = __imag__ x;
		} else {
			double _Complex x = __builtin_complex(r[0].d, r[1].d);
			double _Complex y = __builtin_complex(r[2].d, r[3].d);

			x = divide ? x / y : x * y;
			c->stored[0].d = __real__ x;
			c->stored[1].d = __imag__ x;
		}
	}
#endif
}

static WD_KERNEL void multiply_and_divide_on_device(bool single, bool divide)
{
	multiply_and_divide(single, divide);
}

TEST_F(library, complex_products_and_quotients_match)
{
	static struct call expected[NR_CALLS];
	int rounds = 8 * rounds_on(variant->device);

	for (int i = 0; i < rounds; i++) {
		bool single = i & 1, divide = i & 2;

		make_maths_calls("v:xxxx", single);
		multiply_and_divide(single, divide);
		tidy_results("v:rr", single, NR_CALLS);
		memcpy(expected, calls, sizeof(calls));
		for (int j = 0; j < NR_CALLS; j++)
			memset(calls[j].stored, 0, sizeof(calls[j].stored));
		multiply_and_divide_on_device(single, divide);
		tidy_results("v:rr", single, NR_CALLS);
		ASSERT_TRUE(calls_match(divide ? "quotient" : "product", expected, NR_CALLS));
	}
	EXPECT_GE(JOBS, rounds);
	EXPECT_LT(JOBS, 2 * rounds);
}

TEST_F(library, a_function_without_device_code_takes_a_job_for_each_call)
{
	struct subject s = { variant->device, "d:x", .function = dlsym(RTLD_DEFAULT, "tgamma") };

	calls[0].reals[0].d = 5;
	EXPECT_GT(jobs_to_call_all(&s, 20), 20);
	EXPECT_TRUE(calls[0].real.d == 24);
	EXPECT_EQ(ERANGE, calls[1].error);
}

TEST_F(library, an_overflow_is_reported_by_the_host)
{
	static const struct { const char *name; uint64_t third, fourth; } overflows[] = {
		{ "__memcpy_chk", 4, 3 }, { "__memmove_chk", 4, 3 }, { "__mempcpy_chk", 4, 3 },
		{ "__memset_chk", 4, 3 }, { "__strncpy_chk", 4, 3 }, { "__strcpy_chk", 3 },
		{ "__stpcpy_chk", 3 }, { "__strcat_chk", 5 }, { "__strncat_chk", 2, 4 },
	};

	self->only_in_children = true;
	for (size_t i = 0; i < ARRAY_SIZE(overflows); i++) {
		char target[16] = "ab", printed[128] = "";
		int errors = memfd_create("errors", 0);
		pid_t child = fork();

		if (!child) {
			calls[0] = (struct call){ { (uintptr_t)target, (uintptr_t)"cde",
						    overflows[i].third, overflows[i].fourth } };
			dup2(errors, STDERR_FILENO);
			call_all_on_device(dlsym(RTLD_DEFAULT, overflows[i].name), "w", 1);
			_exit(0);
		}
		EXPECT_EQ(128 + SIGABRT, exit_status(child))
			TH_LOG("%s", overflows[i].name);
		/* libwda aborts too, if it cannot use the device. */
		ASSERT_LT(0, pread(errors, printed, sizeof(printed) - 1, 0));
		EXPECT_NE(NULL, strstr(printed, "buffer overflow detected"));
	}
}

TEST_HARNESS_MAIN
