// SPDX-License-Identifier: MIT
/*
 * Tests device code that faults: it must harm only its own thread, and a plain call must fail as
 * it would on the CPU.
 */
#include <alloca.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "../support/offload.h"

OFFLOAD_FIXTURE(bad);
AND_ON_LOCAL(bad);

/* Only a kernel driver can take memory away from a running job. */
OFFLOAD_FIXTURE(driver);

static const int constant = 1;
static volatile int zero, lowest = INT32_MIN, sink;

static WD_KERNEL void *writes(void *address)
{
	/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference) */
	*(volatile int *)address = 1;
	return NULL;
}

static NOINLINE int inner_read(const void *address)
{
	return *(const volatile int *)address;
}

static WD_KERNEL void *reads(void *address)
{
	sink = inner_read(address);
	return NULL;
}

static WD_KERNEL void *measures(void *string)
{
	sink = (int)strlen(string);
	return NULL;
}

static WD_KERNEL void *jumps(void *address)
{
	((void (*)(void))address)();
	sink = 1;
	return NULL;
}

static WD_KERNEL NOINLINE void *recurs(void *depth)
{
	char frame[200];

	if (depth != (void *)1)
		recurs(depth - 1);
	__asm__ volatile("" : : "r"(frame) : "memory");
	return NULL;
}

/* In one step, far past any guard page. */
static WD_KERNEL void *leaps(void *size)
{
	*(volatile char *)alloca((size_t)size) = 1;
	return NULL;
}

static WD_KERNEL void *traps(void *unused)
{
	__builtin_trap();
}

static WD_KERNEL void *breaks(void *unused)
{
	__builtin_debugtrap();
	return NULL;
}

static WD_KERNEL void *divides(void *overflow)
{
	sink = lowest / (zero - !!overflow);
	return NULL;
}

#ifdef __aarch64__
#define TRAP_SIGNAL	SIGTRAP
#else
#define TRAP_SIGNAL	SIGILL
#endif

static const struct mistake {
	void *(*function)(void *arg);
	const void *arg;
	unsigned int status;
	int error;
	int signo;
	const char *name;
	const char *words;
} mistakes[] = {
	{ writes, NULL, WDA_FAULT, EFAULT, SIGSEGV, "writes", "write address 0x0, in writes" },
	{ writes, &constant, WDA_FAULT, EFAULT, SIGSEGV, "writes", "cannot write" },
	{ reads, (void *)0xffff800000001000, WDA_FAULT, EFAULT, SIGSEGV, "inner_read",
	  "read address 0xffff800000001000, in inner_read under reads" },
	{ measures, (void *)0x100, WDA_FAULT, EFAULT, SIGSEGV, "strlen",
	  "in strlen under measures" },
	{ jumps, (void *)0x1234, WDA_FAULT, EFAULT, SIGSEGV, "jumps", "0x1234, in jumps" },
	{ jumps, NULL, WDA_FAULT, EFAULT, SIGSEGV, "jumps", "0x0, in jumps" },
	{ jumps, (void *)&sink, WDA_FAULT, EFAULT, SIGSEGV, "jumps", "in jumps" },
	{ recurs, NULL, WDA_STACK_OVERFLOW, EOVERFLOW, SIGSEGV, "recurs", "stack overflow at" },
	{ leaps, (void *)GIB, WDA_STACK_OVERFLOW, EOVERFLOW, SIGSEGV, "leaps", "in leaps" },
	{ traps, NULL, WDA_ILLEGAL, EILSEQ, TRAP_SIGNAL, "traps", "illegal instruction at" },
	{ breaks, NULL, WDA_BREAKPOINT, EILSEQ, SIGTRAP, "breaks", "breakpoint at" },
#ifndef __aarch64__
	{ divides, NULL, WDA_BAD_DIVISION, EDOM, SIGFPE, "divides", "division by zero" },
	{ divides, "", WDA_BAD_DIVISION, EDOM, SIGFPE, "divides", "or overflow" },
#endif
};

static volatile bool over;

static WD_KERNEL void *bystander(void *arg)
{
	while (!over)
		;
	return arg;
}

TEST_F(bad, a_join_gives_the_cause_the_address_and_the_function)
{
	struct wda_thread *other = started(bystander, NULL);

	for (const struct mistake *at = mistakes; at < mistakes + ARRAY_SIZE(mistakes); at++) {
		struct wda_thread *thread = started(at->function, (void *)at->arg);
		const struct wda_result *result = wda_thread_result(thread);

		EXPECT_EQ(-at->error, wda_thread_join(thread, NULL));
		EXPECT_TRUE(strstr(wda_last_error(), at->words) &&
			    strstr(wda_last_error(), variant->device))
			TH_LOG("%s", wda_last_error());
		EXPECT_EQ(at->status, result->status);
		ASSERT_NE(NULL, result->function);
		EXPECT_STREQ(at->name, result->function);
		EXPECT_TRUE(at->status == WDA_FAULT ? result->fault_address == at->arg :
						      !!result->fault_address);
		wda_thread_destroy(thread);
	}
	over = true;
	EXPECT_EQ(0, wda_thread_join(other, NULL));
}

static char printed[256];

/* Returns the status as a shell gives it, and leaves the child's errors in printed. */
static int call_in_child(void *(*function)(void *), const void *arg, const char *device)
{
	int ends[2], status;
	pid_t child;

	MUST(!pipe(ends));
	child = fork();
	if (!child) {
		setenv("WD_DEVICE", device, true);
		dup2(ends[1], STDERR_FILENO);
		function((void *)arg);
		_exit(0);
	}
	close(ends[1]);
	status = exit_status(child);
	MUST(read(ends[0], memset(printed, 0, sizeof(printed)), sizeof(printed) - 1) >= 0);
	close(ends[0]);
	return status;
}

TEST_F(bad, a_plain_call_prints_the_same_and_dies_as_on_the_cpu)
{
	self->only_in_children = true;
	for (const struct mistake *at = mistakes; at < mistakes + ARRAY_SIZE(mistakes); at++) {
		EXPECT_EQ(128 + at->signo, call_in_child(at->function, at->arg, "host"));
		EXPECT_EQ(128 + at->signo, call_in_child(at->function, at->arg, variant->device));
		EXPECT_TRUE(strstr(printed, at->words) && strstr(printed, at->name) &&
			    strstr(printed, variant->device))
			TH_LOG("%s", printed);
	}
}

#ifdef __aarch64__
static WD_KERNEL long remainder_of(long a, long b)
{
	return a % b;
}

TEST_F(bad, a_division_with_no_result_gives_what_the_cpu_gives)
{
	divides(NULL);
	EXPECT_EQ(0, sink);
	divides("");
	EXPECT_EQ(INT32_MIN, sink);
	EXPECT_EQ(7, remainder_of(7, zero));
	EXPECT_EQ(0, remainder_of(INT64_MIN, zero - 1));
	EXPECT_JOBS(4);
}
#endif

TEST_F(bad, a_page_beyond_its_file_is_a_bus_error)
{
	void *page = mmap(NULL, PAGE, PROT_READ, MAP_SHARED, memfd_create("empty", 0), 0);

	self->only_in_children = true;
	EXPECT_EQ(128 + SIGBUS, call_in_child(reads, page, "host"));
	EXPECT_EQ(128 + SIGBUS, call_in_child(reads, page, variant->device));
	EXPECT_NE(NULL, strstr(printed, variant->device));
}

TEST_F(bad, the_signal_of_a_fault_can_be_neither_ignored_nor_blocked)
{
	sigset_t set;

	self->only_in_children = true;
	signal(SIGSEGV, SIG_IGN);
	EXPECT_EQ(128 + SIGSEGV, call_in_child(writes, NULL, variant->device));
	sigemptyset(&set);
	sigaddset(&set, TRAP_SIGNAL);
	sigprocmask(SIG_BLOCK, &set, NULL);
	EXPECT_EQ(128 + TRAP_SIGNAL, call_in_child(traps, NULL, variant->device));
	EXPECT_NE(NULL, strstr(printed, variant->device));
}

static siginfo_t caught;

static void allow_writing(int signo, siginfo_t *info, void *context)
{
	caught = *info;
	mprotect(info->si_addr - (uintptr_t)info->si_addr % PAGE, PAGE, PROT_READ | PROT_WRITE);
}

TEST_F(bad, a_handler_may_fix_the_page_and_return)
{
	struct sigaction action = { .sa_sigaction = allow_writing, .sa_flags = SA_SIGINFO };
	int *page = untouched(PAGE);

	writes(page);
	ASSERT_EQ(0, mprotect(page, PAGE, PROT_READ));
	ASSERT_EQ(0, sigaction(SIGSEGV, &action, NULL));
	writes(page + 3);
	EXPECT_EQ(1, page[3]);
	EXPECT_EQ(page + 3, caught.si_addr);
	EXPECT_EQ(SEGV_ACCERR, caught.si_code);
}

TEST_F(bad, a_thread_has_the_stack_that_it_was_given)
{
	struct wda_thread *thread = wda_thread_create(NULL, recurs, (void *)1000);

	ASSERT_EQ(0, wda_thread_set_stack_size(thread, 128 * KIB));
	ASSERT_EQ(0, wda_thread_start(thread));
	EXPECT_EQ(-EOVERFLOW, wda_thread_join(thread, NULL));
	ASSERT_EQ(0, wda_thread_set_stack_size(thread, 512 * KIB));
	ASSERT_EQ(0, wda_thread_start(thread));
	EXPECT_EQ(0, wda_thread_join(thread, NULL));
}

static WD_KERNEL void *keeps_writing(void *address)
{
	for (;;)
		++*(volatile int *)address;
}

TEST_F(driver, protecting_memory_under_a_running_thread_gives_a_fault)
{
	int *page = untouched(PAGE), last;
	struct wda_thread *thread = started(keeps_writing, page);

	EXPECT_TRUE(EVENTUALLY(*(volatile int *)page));
	ASSERT_EQ(0, mprotect(page, PAGE, PROT_READ));
	last = *page;
	EXPECT_EQ(-EFAULT, wda_thread_join(thread, NULL));
	EXPECT_EQ(last, *(volatile int *)page);
}

static sigjmp_buf escape;

static void jump_out(int signo)
{
	siglongjmp(escape, 1);
}

static volatile int count;

static void call_and_jump_out_once_counting(int signo)
{
	if (!count) {
		/* NOLINTNEXTLINE(bugprone-signal-handler): it is only a system call. */
		ualarm(10000, 0);
		return;
	}
	reads((void *)&constant);
	jump_out(signo);
}

TEST_F(bad, a_handler_may_call_a_kernel_and_jump_out_of_an_endless_one)
{
	int last;

	signal(SIGALRM, call_and_jump_out_once_counting);
	reads((void *)&constant);
	if (!sigsetjmp(escape, true)) {
		ualarm(10000, 0);
		keeps_writing((void *)&count);
	}
	last = count;
	writes((void *)&sink);
	EXPECT_STREQ(variant->device, wda_last_device());
	usleep(20000);
	EXPECT_EQ(last, count);
	EXPECT_JOBS(3);
}

static WD_KERNEL void *stack_address(void)
{
	return __builtin_frame_address(0);
}

TEST_F(bad, jumping_out_of_a_fault_leaks_no_stack)
{
	void *before = stack_address();

	signal(SIGSEGV, jump_out);
	if (!sigsetjmp(escape, true))
		writes(NULL);
	EXPECT_EQ(before, stack_address());
}

TEST(a_device_that_is_named_and_missing_is_no_reason_to_use_the_cpu)
{
	EXPECT_EQ(128 + SIGABRT, call_in_child(reads, &constant, "wd_pci-9"));
	EXPECT_NE(NULL, strstr(printed, "no device wd_pci-9"));
}

/* A kernel's stack is as large as this limit, and two of the mistakes fill it. */
int main(int argc, char **argv)
{
	struct rlimit stack;

	MUST(!getrlimit(RLIMIT_STACK, &stack));
	stack.rlim_cur = BY_TIER(MIB, stack.rlim_cur);
	MUST(!setrlimit(RLIMIT_STACK, &stack));
	return test_harness_run(argc, argv);
}
