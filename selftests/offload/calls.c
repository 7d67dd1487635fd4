// SPDX-License-Identifier: MIT
/* Tests what an offloaded function can reach, take, return and call. */
#include <dlfcn.h>
#include <fenv.h>
#include <math.h>
#include <pthread.h>
#include <stdarg.h>
#include <sys/mman.h>

#include "../support/offload.h"
#include "support/other_files.h"

OFFLOAD_FIXTURE(call);
AND_ON_LOCAL_AND_HOST(call);

long global = 1;
static int counter = 2;
static __thread int local = 3;

static WD_KERNEL const char *touch(int *heap, int *stack)
{
	static const char *const words[] = { "one", "two", "three" };
	static int calls;

	global += 10;
	counter += 20;
	local += 30;
	*heap += 40;
	*stack += 50;
	return words[calls++];
}

TEST_F(call, a_kernel_reads_and_writes_the_program_s_own_variables)
{
	int *heap = untouched(PAGE), stack = 5;

	EXPECT_STREQ("one", touch(heap, &stack));
	EXPECT_STREQ(variant->device, wda_last_device());
	global *= 2;
	EXPECT_STREQ("two", touch(heap, &stack));
	EXPECT_EQ(32, global);
	EXPECT_EQ(42, counter);
	EXPECT_EQ(63, local);
	EXPECT_EQ(80, *heap);
	EXPECT_EQ(105, stack);
	EXPECT_JOBS(2);
}

static __attribute__((linx_kernel)) int *address_of_local(void)
{
	return &local;
}

static void *sees_its_own_local(void *unused)
{
	return address_of_local() == &local ? &global : NULL;
}

TEST_F(call, each_caller_has_its_own_thread_locals)
{
	pthread_t other;
	void *right;

	EXPECT_EQ(&local, address_of_local());
	ASSERT_EQ(0, pthread_create(&other, NULL, sees_its_own_local, NULL));
	ASSERT_EQ(0, pthread_join(other, &right));
	EXPECT_NE(NULL, right);
	EXPECT_JOBS(2);
}

/* The calls that an exercise makes. */
#define SHAPES	14

TEST_F(call, a_kernel_takes_and_returns_every_kind_of_value)
{
	EXPECT_EQ(cpu_exercise(cpu_shapes), cpu_exercise(device_shapes));
	EXPECT_JOBS(SHAPES);
}

TEST_F(call, a_kernel_passes_every_kind_of_value_to_the_cpu)
{
	EXPECT_EQ(cpu_exercise(cpu_shapes), device_exercise(cpu_shapes));
	EXPECT_JOBS(1 + SHAPES);
}

TEST_F(call, a_kernel_passes_every_kind_of_value_to_another_without_the_cpu)
{
	EXPECT_EQ(cpu_exercise(cpu_shapes), device_exercise(device_shapes));
	EXPECT_JOBS(1);
}

int is_even(unsigned int n)
{
	return !n || is_odd(n - 1);
}

__attribute__((weak)) int replaced(void)
{
	return 1;
}

static WD_KERNEL int across_files(unsigned int n, int (*kernel)(void))
{
	return is_even(n) + 10 * replaced() + 100 * kernel();
}

TEST_F(call, recursion_through_other_files_needs_no_cpu)
{
	EXPECT_EQ(1006, other_kernel());
	EXPECT_EQ(1 + 20 + 100800, across_files(5000, other_kernel));
	EXPECT_EQ(2500, other_calls);
	EXPECT_EQ(7, other_local);
	EXPECT_EQ(2, counter);
	EXPECT_JOBS(2);
}

static int unmarked(int n)
{
	return n * counter;
}

#ifdef __aarch64__
#define ADD_FIVE	"add %w0, %w0, 5"
#define TWICE		{ 0x00, 0x00, 0x00, 0x0b, 0xc0, 0x03, 0x5f, 0xd6 }
#else
#define ADD_FIVE	"addl $5, %0"
#define TWICE		{ 0x8d, 0x04, 0x3f, 0xc3 }
#endif

static int only_for_the_cpu(int n)
{
	__asm__(ADD_FIVE : "+r"(n));
	return n;
}

static WD_KERNEL int through(int (*function)(int), int n)
{
	return function(n) + 1000 * (function == unmarked);
}

TEST_F(call, a_pointer_to_any_function_can_be_called_and_compared)
{
	EXPECT_EQ(1014, through(unmarked, 7));
	EXPECT_JOBS(1);
	EXPECT_EQ(12, through(only_for_the_cpu, 7));
	EXPECT_JOBS(3);
}

TEST_F(call, code_that_the_program_has_made_runs_on_the_cpu)
{
	static const uint8_t twice[] = TWICE;
	void *code = memcpy(untouched(PAGE), twice, sizeof(twice));

	__builtin___clear_cache(code, code + sizeof(twice));
	ASSERT_EQ(0, mprotect(code, PAGE, PROT_READ | PROT_EXEC));
	EXPECT_EQ(14, through(code, 7));
}

static WD_KERNEL int descending(const void *a, const void *b)
{
	return *(const int *)b - *(const int *)a;
}

static NOINLINE char *printed(const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	if (vasprintf(&text, format, args) < 0)
		text = NULL;
	va_end(args);
	return text;
}

static WD_KERNEL char *use_library(size_t count)
{
	int *values = malloc(count * sizeof(*values));
	char on_stack[64], *text;

	if (!values)
		return NULL;
	for (size_t i = 0; i < count; i++)
		values[i] = (int)(i * 7 % count);
	qsort(values, count, sizeof(*values), descending);
	snprintf(on_stack, sizeof(on_stack), "%d %.2f %s", values[0], values[1] / 8.0, "x");
	text = printed("%s|%d %d %d %d %d %g", on_stack, 1, 2, 3, 4, values[count - 1], 0.5);
	free(values);
	return text;
}

TEST_F(call, library_calls_go_back_to_the_cpu_and_may_call_kernels)
{
	EXPECT_STREQ("19 2.25 x|1 2 3 4 0 0.5", use_library(20));
}

static WD_KERNEL int swap_errno(int value, const char *path)
{
	int before = errno;

	if (path && access(path, F_OK))
		return errno;
	errno = value;
	return before;
}

TEST_F(call, errno_passes_both_ways)
{
	int seen, left;

	errno = EDOM;
	seen = swap_errno(EPIPE, NULL);
	left = errno;
	EXPECT_EQ(EDOM, seen);
	EXPECT_EQ(EPIPE, left);
	EXPECT_JOBS(1);
	seen = swap_errno(0, "/no/such/file");
	left = errno;
	EXPECT_EQ(ENOENT, seen);
	EXPECT_EQ(ENOENT, left);
}

static WD_KERNEL double quotient(double a, double b, int rounding)
{
	if (rounding >= 0)
		fesetround(rounding);
	return *(volatile double *)&a / b;
}

TEST_F(call, the_rounding_mode_and_the_exception_flags_pass_both_ways)
{
	fesetround(FE_UPWARD);
	feclearexcept(FE_ALL_EXCEPT);
	EXPECT_TRUE(quotient(1, 3, -1) == 0.33333333333333337);
	EXPECT_EQ(FE_INEXACT, fetestexcept(FE_ALL_EXCEPT));
	EXPECT_TRUE(quotient(1, 10, FE_DOWNWARD) == 0.09999999999999999);
	EXPECT_TRUE(quotient(-1, 3, -1) == -0.33333333333333337);
	EXPECT_TRUE(isinf(quotient(1, 0, -1)));
	EXPECT_EQ(FE_INEXACT | FE_DIVBYZERO, fetestexcept(FE_ALL_EXCEPT));
	EXPECT_EQ(ON_ARM64, !signbit(quotient(0, 0, -1)));
}

static WD_KERNEL int signs_of_extremes(double zero)
{
	return 2 * !!signbit(fmin(zero, -zero)) + !!signbit(fmax(-zero, zero));
}

TEST_F(call, the_choice_between_zeros_is_the_cpu_s)
{
	EXPECT_EQ(ON_ARM64 ? 2 : 1, signs_of_extremes(0.0));
	EXPECT_EQ(2, signs_of_extremes(-0.0));
}

static NOINLINE void convert(double value, uint64_t *results)
{
	results[0] = (uint64_t)(int)value;
	results[1] = (unsigned int)value;
	results[2] = (uint64_t)(long)value;
	results[3] = (unsigned long)value;
	results[4] = (unsigned char)value;
	results[5] = (uint64_t)(short)(float)value;
}

static WD_KERNEL void convert_there(double value, uint64_t *results)
{
	convert(value, results);
}

TEST_F(call, conversions_that_do_not_fit_give_what_the_cpu_gives)
{
	static const double values[] = {
		-1, 300.5, 3e9, -3e9, 5e9, 1e19, -1e19, 2e19, NAN, -0x1p31
	};

	for (size_t i = 0; i < ARRAY_SIZE(values); i++) {
		uint64_t here[6], there[6];

		convert(values[i], here);
		convert_there(values[i], there);
		EXPECT_EQ(0, memcmp(here, there, sizeof(here)))
			TH_LOG("%g", values[i]);
	}
}

#ifdef __aarch64__
/* On x86-64, gcc and clang take different instructions for some of these. */
TEST_F(call, conversions_that_do_not_fit_give_what_gcc_gives)
{
	static const double values[] = { -1, 200, 300.5, 7e4, -3e9, 5e9, -1e19, 2e19, NAN, -NAN };

	for (size_t i = 0; i < ARRAY_SIZE(values); i++) {
		uint64_t expected[CONVERSIONS], results[CONVERSIONS];

		cpu_convert(values[i], expected);
		device_convert(values[i], results);
		EXPECT_EQ(0, memcmp(expected, results, sizeof(results)))
			TH_LOG("%g", values[i]);
	}
}
#endif

TEST_F(call, arithmetic_gives_the_bits_that_gcc_s_does_even_for_nans)
{
	const double values[] = {
		0, 0.1, 1, -INFINITY, 1 / 0x1p1000 / 0x1p70, -__builtin_nan("0x123400000000"),
		__builtin_nans("0x567800000000"),
	};

	for (size_t i = 0; i < ARRAY_SIZE(values); i++) {
		for (size_t j = 0; j < ARRAY_SIZE(values); j++) {
			double a = values[i], b = values[j];

			/* Which of two NaNs is passed on is not promised. */
			if (isnan(a) && isnan(b))
				continue;
			EXPECT_EQ(cpu_operate(a, b), device_operate(a, b))
				TH_LOG("%a and %a", a, b);
		}
	}
}

typedef unsigned __int128 u128;

static __int128 random_wide(uint64_t *state)
{
	u128 value = 0;

	for (int i = 0; i < 5; i++) {
		*state = *state * 6364136223846793005 + 1442695040888963407;
		value = value << 32 |
			(*state >> 20 & 3 ? (uint32_t)(*state >> 32) : -(*state >> 63));
	}
	return (*state >> 40 & 1 ? -1 : 1) * (__int128)(value >> 1 >> (*state >> 24) % 128) ?: 1;
}

static NOINLINE uint64_t wide_arithmetic(int count)
{
	u128 sum = 0;
	uint64_t state = 1;

	while (count--) {
		__int128 a = random_wide(&state), b = random_wide(&state), product;
		u128 ua = a, ub = b;
		double reals[] = { (double)a, (double)ua, (float)b, (float)ub };
		uint64_t bits[ARRAY_SIZE(reals)];

		memcpy(bits, reals, sizeof(bits));
		sum = sum * 3 + a / b + 5 * (b % a) + 7 * (ua / ub) + 11 * (ub % ua);
		sum += __builtin_mul_overflow(a, b, &product) + (u128)product;
		sum += (u128)(__int128)(reals[0] / 2) + (u128)(reals[1] / 2);
		for (int i = 0; i < ARRAY_SIZE(reals); i++)
			sum = sum * 3 + bits[i];
	}
	return (uint64_t)(sum ^ sum >> 64);
}

static WD_KERNEL uint64_t wide_arithmetic_there(int count)
{
	return wide_arithmetic(count);
}

TEST_F(call, arithmetic_on_128_bits_needs_no_cpu)
{
	EXPECT_EQ(wide_arithmetic(20000), wide_arithmetic_there(20000));
	EXPECT_JOBS(1);
}

TEST_F(call, checked_products_of_128_bits_are_those_of_gcc)
{
	const __int128 half = (__int128)1 << 64, lowest = (__int128)((u128)1 << 127);
	const __int128 values[] = { 0, 1, -1, half, -half, half / 2, -half / 2, lowest, ~lowest };

	for (size_t i = 0; i < ARRAY_SIZE(values); i++)
		for (size_t j = 0; j < ARRAY_SIZE(values); j++)
			EXPECT_EQ(cpu_multiply(values[i], values[j]),
				  device_multiply(values[i], values[j]));
}

static WD_KERNEL int interpret(const char *program, size_t room)
{
	static const void *const steps[] = { &&push, &&add, &&stop };
	int stack[room], *top = stack;

	*top = 0;
	goto *steps[*program++ - '0'];
push:
	*++top = (int)room;
	goto *steps[*program++ - '0'];
add:
	top--;
	*top += top[1];
	goto *steps[*program++ - '0'];
stop:
	__asm__ volatile("" : "+r"(top) : : "memory");
	/* An output in memory takes its own width from a wider input. */
	top[1] = 0;
	__asm__("" : "=g"(top[0]) : "0"(top[0] | -0x100000000L));
	return top[0] + top[1];
}

TEST_F(call, computed_gotos_variable_arrays_and_barriers_work)
{
	EXPECT_EQ(30, interpret("0001112", 10));
	EXPECT_JOBS(1);
}

static WD_KERNEL int load_and_call(const char *path, unsigned int n)
{
	int (*function)(unsigned int n) = dlsym(dlopen(path, RTLD_NOW), "plugin_plain");

	return function(n);
}

TEST_F(call, libraries_come_and_go_with_their_kernels_and_variables)
{
	const char *path = "$ORIGIN/plugin.so";

	for (int round = 0; round < 3; round++) {
		void *plugin = dlopen(path, RTLD_NOW);
		int (*kernel)(unsigned int n) = dlsym(plugin, "plugin_kernel");

		ASSERT_NE(NULL, (void *)kernel);
		EXPECT_EQ(100 + 20 + 5 + 1 + 1000, kernel(4));
		EXPECT_EQ(101 + 21 + 5 + 0 + 2000, through(dlsym(plugin, "plugin_plain"), 3));
		EXPECT_EQ(102, *(int *)dlsym(plugin, "plugin_global"));
		ASSERT_EQ(0, dlclose(plugin));
	}
	EXPECT_JOBS(6);
}

TEST_F(call, a_library_that_a_kernel_loads_runs_on_the_device_at_once)
{
	EXPECT_EQ(100 + 20 + 5 + 1 + 1000, load_and_call(beside_program("plugin.so"), 4));
	EXPECT_JOBS(3);
}

static WD_KERNEL int fork_and_count(void)
{
	pid_t child = fork();

	counter += child ? 1 : 10;
	if (!child)
		_exit(counter);
	return exit_status(child);
}

TEST_F(call, a_kernel_may_fork)
{
	EXPECT_EQ(12, fork_and_count());
	EXPECT_EQ(3, counter);
}

TEST_HARNESS_MAIN
