// SPDX-License-Identifier: MIT
/* Tests that the devices in a process compile hot code, and that the program does not notice. */
#include <math.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <uapi/wda_ring.h>

#include "../support/offload.h"

#define LOCAL			"local"
#define LONG_WAIT_SECONDS	100
#define ROUNDS			200000

OFFLOAD_FIXTURE(device);
AND_ON_LOCAL(device);

OFFLOAD_FIXTURE(driver);

FIXTURE(local) {};
ONCE_ON(local, local);

FIXTURE_SETUP(local)
{
	setenv("WD_DEVICE", LOCAL, true);
	unsetenv("WD_JIT");
}

FIXTURE_TEARDOWN(local) {}

static inline double mix(unsigned long seed)
{
	double sum = 0;

	for (int i = 0; i < ROUNDS; i++) {
		seed = seed * 6364136223846793005UL + 1;
		sum += floor((double)(seed >> 40) / 7) - sqrt(i);
	}
	return sum;
}

static WD_KERNEL double mix_on_device(unsigned long seed)
{
	return mix(seed);
}

static WD_KERNEL size_t count_bytes(const unsigned char *bytes, size_t len, size_t steps)
{
	size_t sum = 0;

	for (unsigned long at = 1; steps--; at = at * 6364136223846793005UL + 1)
		sum += bytes[(at >> 32) % len];
	return sum;
}

static WD_KERNEL void mark_backwards(char *bytes, size_t len, size_t step)
{
	while (len)
		bytes[len -= step] = 1;
}

static WD_KERNEL void *add_up_for_ever(void *arg)
{
	for (volatile unsigned long *words = arg;;)
		words[1] += words[0];
}

/* Calls the kernel until nine in ten of its instructions run compiled. */
static bool becomes_compiled(const char *device)
{
	time_t end = time(NULL) + LONG_WAIT_SECONDS;

	for (unsigned long seed = 0; time(NULL) < end; seed++) {
		long long all = device_counter(device, "instructions");
		long long compiled = device_counter(device, "compiled");

		MUST(mix_on_device(seed) == mix(seed));
		if ((device_counter(device, "compiled") - compiled) * 10 >
		    (device_counter(device, "instructions") - all) * 9)
			return true;
	}
	return false;
}

static bool compiles(const char *device)
{
	return strncmp(device, "wd_soft", strlen("wd_soft")) != 0;
}

TEST_F_TIMEOUT(device, a_hot_kernel_is_compiled_except_in_the_kernel, 2 * LONG_WAIT_SECONDS)
{
	if (compiles(variant->device)) {
		EXPECT_TRUE(becomes_compiled(variant->device));
		return;
	}
	EXPECT_TRUE(mix_on_device(1) == mix(1));
	EXPECT_EQ(0, COUNTER("compiled"));
}

TEST_F_TIMEOUT(driver, a_hot_loop_stores_nothing_after_mprotect, 2 * LONG_WAIT_SECONDS)
{
	volatile unsigned long *words = untouched(PAGE);
	long long compiled = COUNTER("compiled");
	struct wda_thread *thread;
	unsigned long last;

	words[0] = 1;
	thread = started(add_up_for_ever, (void *)words);
	for (int i = 0; !words[1] || (compiles(variant->device) && COUNTER("compiled") == compiled);
	     i++) {
		ASSERT_GT(LONG_WAIT_SECONDS * 100, i);
		usleep(10000);
	}
	ASSERT_EQ(0, mprotect((void *)words, PAGE, PROT_READ));
	last = words[1];
	EXPECT_EQ(-EFAULT, wda_thread_join(thread, NULL));
	EXPECT_EQ(last, words[1]);
	EXPECT_EQ((uintptr_t)&words[1], (uintptr_t)wda_thread_result(thread)->fault_address);
}

TEST_F(local, the_compiler_can_be_turned_off)
{
	setenv("WD_JIT", "off", true);
	for (unsigned long seed = 0; seed < 4; seed++)
		EXPECT_TRUE(mix_on_device(seed) == mix(seed));
	EXPECT_LT(4 * ROUNDS, device_counter(LOCAL, "instructions"));
	EXPECT_EQ(0, device_counter(LOCAL, "compiled"));
}

TEST_F(local, a_bad_setting_is_refused_by_name)
{
	setenv("WD_JIT", "yes", true);
	EXPECT_EQ(NULL, wda_open(LOCAL, 0));
	EXPECT_STREQ("WD_JIT must be on, off or eager", wda_last_error());
}

TEST_F_TIMEOUT(local, the_program_gets_no_child_and_its_pipes_still_end, 2 * LONG_WAIT_SECONDS)
{
	int ends[2];
	char byte;

	ASSERT_EQ(0, pipe(ends));
	ASSERT_TRUE(becomes_compiled(LOCAL));
	EXPECT_EQ(-1, waitpid(-1, NULL, WNOHANG | __WALL));
	EXPECT_EQ(ECHILD, errno);
	close(ends[1]);
	EXPECT_EQ(0, read(ends[0], &byte, 1));
}

TEST_F_TIMEOUT(local, a_child_of_fork_compiles_for_itself, 3 * LONG_WAIT_SECONDS)
{
	ASSERT_TRUE(becomes_compiled(LOCAL));
	EXPECT_EQ(0, IN_CHILD(!becomes_compiled(LOCAL)));
}

TEST_F(local, a_scattered_walk_over_much_memory_seldom_asks_about_a_page)
{
	const size_t len = 256 * MIB, steps = 200000;

	EXPECT_EQ(steps, count_bytes(memset(untouched(len), 1, len), len, steps));
	EXPECT_GT(steps / 20, device_counter(LOCAL, "faults"));
}

TEST_F(local, scattered_stores_copy_no_other_pages)
{
	const size_t len = 256 * MIB, step = 16 * PAGE;
	int fd = scratch_file(len);
	char *file = mmap(NULL, len, PROT_READ | PROT_WRITE, MAP_PRIVATE, fd, 0);
	long long before;

	ASSERT_NE(MAP_FAILED, file);
	ASSERT_EQ(0, madvise(file, len, MADV_POPULATE_READ));
	before = number_in("/proc/self/status", "RssAnon:");
	mark_backwards(file, len, step);
	EXPECT_GT(2 * len / 16, (number_in("/proc/self/status", "RssAnon:") - before) * KIB);
}

/* ld a1, 0(a0); beqz a1, .+8; jalr a1; j .-12, and then ecall */
static const uint32_t calls_for_ever[] = { 0x00053583, 0x00058463, 0x000580e7, 0xff5ff06f, 0x73 };

TEST_F_TIMEOUT(local, a_function_that_is_no_longer_called_may_be_unmapped, 2 * LONG_WAIT_SECONDS)
{
	uint32_t *function = untouched(PAGE), *volatile *pointer = untouched(PAGE);
	struct wda_context *caller = untouched(PAGE), *other = untouched(PAGE);
	struct wda_job calling = { .op = WDA_OP_RUN, .dst = caller, .dst_len = sizeof(*caller) };
	struct wda_job ending = { .op = WDA_OP_RUN, .dst = other, .dst_len = sizeof(*other) };
	struct wda_queue *queues[2];
	long long count;

	setenv("WD_LOCAL_WORKERS", "1", true);
	queues[0] = wda_open(LOCAL, 0);
	queues[1] = wda_open(LOCAL, 0);
	function[0] = 0x00008067;	/* ret */
	*pointer = function;
	caller->pc = (uintptr_t)calls_for_ever;
	caller->x[10] = (uintptr_t)pointer;
	other->pc = (uintptr_t)&calls_for_ever[4];
	ASSERT_EQ(1, wda_submit(queues[0], &calling, 1));
	ASSERT_TRUE(EVENTUALLY(device_counter(LOCAL, "compiled") > 1000000));
	*pointer = NULL;
	count = device_counter(LOCAL, "instructions");
	ASSERT_TRUE(EVENTUALLY(device_counter(LOCAL, "instructions") > count + 100000000));
	ASSERT_EQ(0, munmap(function, PAGE));

	/* After another queue's turn, the worker compares the loop's region with memory again. */
	EXPECT_EQ(0, wda_run(queues[1], &ending));
	count = device_counter(LOCAL, "instructions");
	EXPECT_TRUE(EVENTUALLY(device_counter(LOCAL, "instructions") > count + 1000000));
}

TEST_HARNESS_MAIN
