// SPDX-License-Identifier: MIT
/* Tests that Linux's controls on a process hold for the work that it gives to a device. */
#include <liburing.h>
#include <sched.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>

#include "../support/fixtures.h"

#define NS_PER_MS	1000000LL

/* A process whose device thread counts in shared memory */
struct counter {
	pid_t pid;
	volatile uint64_t *count;
};

CGROUP_FIXTURE(owner);
ON_BOTH_DEVICES(owner);

CGROUP_FIXTURE(cpu);
ONCE_ON(cpu, soft);

/* These need vhost tasks, and so Linux 6.10. */
CGROUP_FIXTURE(own_threads);
ONCE_ON(own_threads, soft);

static void *shared_page(void)
{
	void *page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	MUST(page != MAP_FAILED);
	return page;
}

static struct counter start_counter(const char *device)
{
	struct counter counter = { .count = shared_page() };
	struct raw raw;

	counter.pid = fork_tied();
	if (counter.pid) {
		MUST(EVENTUALLY(*counter.count));
		return counter;
	}
	raw_open(&raw, device);
	raw_start_counting(&raw, counter.count);
	for (;;)
		pause();
}

static bool counts_within(const struct counter *counter, useconds_t us)
{
	uint64_t before = *counter->count;

	usleep(us);
	return *counter->count != before;
}

/* A busy host can delay the pause, and can delay a device that has not paused. */
static bool stands_still(const struct counter *counter)
{
	bool has_paused = EVENTUALLY(!counts_within(counter, 50000));

	return has_paused && !counts_within(counter, 300000);
}

static bool goes_on(const struct counter *counter)
{
	return EVENTUALLY(counts_within(counter, 1000));
}

TEST_F(owner, a_stopped_process_runs_no_code_until_it_continues)
{
	struct counter counter = start_counter(variant->device);

	ASSERT_EQ(0, kill(counter.pid, SIGSTOP));
	ASSERT_EQ(counter.pid, waitpid(counter.pid, NULL, WUNTRACED));
	EXPECT_TRUE(stands_still(&counter));
	EXPECT_TRUE(device_works(variant->device));
	ASSERT_EQ(0, kill(counter.pid, SIGCONT));
	EXPECT_TRUE(goes_on(&counter));
}

/* As under a debugger that started the program, and so knows only the threads that it made. */
TEST_F(owner, a_process_runs_no_code_while_its_tracer_has_stopped_it)
{
	struct counter counter = start_counter(variant->device);

	ASSERT_EQ(0, ptrace(PTRACE_SEIZE, counter.pid, 0, 0));
	EXPECT_TRUE(goes_on(&counter));
	ASSERT_EQ(0, ptrace(PTRACE_INTERRUPT, counter.pid, 0, 0));
	ASSERT_EQ(counter.pid, waitpid(counter.pid, NULL, 0));
	EXPECT_TRUE(stands_still(&counter));
	ASSERT_EQ(0, ptrace(PTRACE_CONT, counter.pid, 0, 0));
	EXPECT_TRUE(goes_on(&counter));
}

TEST_F(owner, a_frozen_process_runs_no_code_until_it_thaws)
{
	struct counter counter = start_counter(variant->device);

	cgroup_move(counter.pid, CGROUP);
	ASSERT_EQ(0, write_text("1", CGROUP "/cgroup.freeze"));
	ASSERT_TRUE(EVENTUALLY(number_in(CGROUP "/cgroup.events", "frozen")));
	EXPECT_TRUE(stands_still(&counter));
	ASSERT_EQ(0, write_text("0", CGROUP "/cgroup.freeze"));
	EXPECT_TRUE(goes_on(&counter));
}

TEST_F(owner, a_frozen_process_can_lose_its_queues_and_be_killed)
{
	struct counter counter = start_counter(variant->device);

	cgroup_move(counter.pid, CGROUP);
	ASSERT_EQ(0, write_text("1", CGROUP "/cgroup.freeze"));
	ASSERT_TRUE(EVENTUALLY(number_in(CGROUP "/cgroup.events", "frozen")));
	MUST(!set_setting(variant->device, "isolate", "1"));
	MUST(!set_setting(variant->device, "isolate", "0"));
	usleep(100000);
	EXPECT_TRUE(device_works(variant->device));
	ASSERT_EQ(0, kill(counter.pid, SIGKILL));
	EXPECT_EQ(128 + SIGKILL, exit_status(counter.pid));
}

static int count_goes_on(void *counter)
{
	return !(goes_on(counter) && !usleep(300000) && goes_on(counter));
}

/* Linux marks a task that waits in vfork as frozen. */
TEST_F(owner, a_process_that_waits_for_its_vfork_child_is_not_stopped)
{
	struct counter counter = { .count = shared_page() };
	char *stack = untouched(MIB);
	struct raw raw;

	raw_open(&raw, variant->device);
	raw_start_counting(&raw, counter.count);
	EXPECT_EQ(0, exit_status(clone(count_goes_on, stack + MIB, CLONE_VM | CLONE_VFORK | SIGCHLD,
				       &counter)));
}

static int fill_in_cgroup(const char *device, size_t len, int advice)
{
	struct wda_queue *queue = wda_open(device, WDA_OPEN_SLEEP);
	void *memory = mmap(NULL, len, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	MUST(queue && !madvise(memory, len, advice));
	cgroup_enter();
	return wda_fill(queue, memory, 3, len) || !all_are(memory, 3, len);
}

/* Without swap nothing can be reclaimed, so Linux slows the faults almost to a halt. */
static void expect_throttling(struct __test_metadata *_metadata, const char *device, int advice)
{
	pid_t child;

	MUST(!write_text("4M", CGROUP "/memory.high"));
	MUST(!write_text("0", CGROUP "/memory.swap.max"));
	child = fork_tied();
	if (!child)
		_exit(fill_in_cgroup(device, 32 * MIB, advice));
	ASSERT_TRUE(EVENTUALLY(number_in(CGROUP "/memory.events", "high")));
	usleep(300000);
	EXPECT_TRUE(device_works(device));
	EXPECT_GT(16 * MIB, number_in(CGROUP "/memory.peak", ""));
	MUST(!write_text("max", CGROUP "/memory.high"));
	EXPECT_EQ(0, exit_status(child));
}

TEST_F(owner, memory_high_throttles_the_device_s_faults_and_nobody_else_s)
{
	expect_throttling(_metadata, variant->device, MADV_NOHUGEPAGE);
}

/* Linux throttles these in another place, if the process has not asked for them. */
TEST_F(owner, memory_high_throttles_faults_on_huge_pages_too)
{
	expect_throttling(_metadata, variant->device, MADV_NORMAL);
}

#define BATCH	64

static int open_in_one_call(const char *device)
{
	/* io_uring would pass a path through the guest's root to another thread. */
	int nodes = open("/dev/uacce", O_PATH);
	struct io_uring ring;

	cgroup_enter();
	memset(untouched(4 * MIB), 1, 4 * MIB);
	MUST(!io_uring_queue_init(BATCH, &ring, 0));
	for (int i = 0; i < BATCH; i++)
		io_uring_prep_openat(io_uring_get_sqe(&ring), nodes, device, O_RDWR, 0);
	/* Otherwise a page fault would be throttled first. */
	MUST(!mlockall(MCL_CURRENT));
	MUST(!write_text("4K", CGROUP "/memory.high"));
	return io_uring_submit(&ring) != BATCH;
}

static bool is_throttled(pid_t task)
{
	char function[128];

	return strstr(read_text(function, sizeof(function), FORMATTED("/proc/%d/wchan", task)),
		      "over_high");
}

/* Linux holds one lock while it opens any misc device. */
TEST_F(owner, memory_high_does_not_throttle_a_process_while_it_holds_up_other_opens)
{
	long long sleeps;
	char *status;
	pid_t child;

	MUST(!write_text("0", CGROUP "/memory.swap.max"));
	child = fork_tied();
	if (!child)
		_exit(open_in_one_call(variant->device));
	ASSERT_TRUE(EVENTUALLY(is_throttled(child)));
	status = FORMATTED("/proc/%d/status", child);
	sleeps = number_in(status, "voluntary_ctxt_switches:");
	EXPECT_LE(0, open_node(variant->device));
	EXPECT_EQ(sleeps, number_in(status, "voluntary_ctxt_switches:"));
	EXPECT_TRUE(is_throttled(child));
	EXPECT_GT(attribute(variant->device, "max_instances") - 1,
		  attribute(variant->device, "available_instances"));
}

static long long clock_ms(clockid_t clock)
{
	struct timespec now;

	MUST(!clock_gettime(clock, &now));
	return now.tv_sec * 1000 + now.tv_nsec / NS_PER_MS;
}

/* Clearing a huge page takes far longer than freeing it, so the process itself does little. */
static _Noreturn void fault_in_without_end(const char *device, volatile uint64_t *rounds)
{
	struct wda_queue *queue = wda_open(device, WDA_OPEN_SLEEP);
	char *memory = aligned_alloc(2 * MIB, 8 * MIB);

	MUST(queue && memory && !madvise(memory, 8 * MIB, MADV_HUGEPAGE));
	for (;; ++*rounds) {
		MUST(!madvise(memory, 8 * MIB, MADV_DONTNEED));
		MUST(!wda_fill(queue, memory, 3, 8 * MIB) && memory[8 * MIB - 1] == 3);
	}
}

static long long machine_cpu_ms(void)
{
	return number_in("/sys/fs/cgroup/cpu.stat", "usage_usec") / 1000;
}

TEST_F(owner, cpu_max_limits_the_time_that_the_device_s_faults_take)
{
	volatile uint64_t *rounds = shared_page();
	pid_t child = fork_tied();
	long long began, used;
	uint64_t before;

	if (!child)
		fault_in_without_end(variant->device, rounds);
	ASSERT_TRUE(EVENTUALLY(*rounds));
	MUST(!write_text("5000 100000", CGROUP "/cpu.max"));
	cgroup_move(child, CGROUP);
	usleep(200000);
	before = *rounds;
	began = clock_ms(CLOCK_MONOTONIC);
	used = machine_cpu_ms();
	usleep(1000000);
	EXPECT_GT(clock_ms(CLOCK_MONOTONIC) - began, 6 * (machine_cpu_ms() - used));
	EXPECT_TRUE(EVENTUALLY(*rounds > before));
}

TEST_F(own_threads, the_device_s_time_is_the_process_s_and_an_idle_queue_takes_none)
{
	long long before = clock_ms(CLOCK_PROCESS_CPUTIME_ID) - clock_ms(CLOCK_THREAD_CPUTIME_ID);
	struct wda_cancel cancel = { .size = sizeof(cancel) };
	struct raw raw;

	raw_open(&raw, SOFT);
	raw_start_counting(&raw, shared_page());
	ASSERT_TRUE(EVENTUALLY(fdinfo_number(raw.fd, "wd-time-ns:") > 200 * NS_PER_MS));
	ASSERT_EQ(0, ioctl(raw.fd, WDA_IOC_CANCEL, &cancel));
	EXPECT_LT(before + 190,
		  clock_ms(CLOCK_PROCESS_CPUTIME_ID) - clock_ms(CLOCK_THREAD_CPUTIME_ID));

	ASSERT_TRUE(EVENTUALLY(raw.rings->control.state == WDA_QUEUE_ASLEEP));
	usleep(50000);
	before = clock_ms(CLOCK_PROCESS_CPUTIME_ID) - clock_ms(CLOCK_THREAD_CPUTIME_ID);
	usleep(300000);
	EXPECT_GT(before + 20,
		  clock_ms(CLOCK_PROCESS_CPUTIME_ID) - clock_ms(CLOCK_THREAD_CPUTIME_ID));
}

TEST_F(cpu, cpu_max_limits_the_device_and_the_others_still_run)
{
	struct counter limited = start_counter(SOFT), other = start_counter(SOFT);
	uint64_t counts[2];

	MUST(!write_text("5000 100000", CGROUP "/cpu.max"));
	cgroup_move(limited.pid, CGROUP);
	usleep(200000);
	counts[0] = *limited.count;
	counts[1] = *other.count;
	usleep(1000000);
	EXPECT_LT(counts[0], *limited.count);
	EXPECT_LT(3 * (*limited.count - counts[0]), *other.count - counts[1]);
}

TEST_F(cpu, the_device_keeps_to_the_owner_s_cpuset)
{
	struct raw raw;

	raw_open(&raw, SOFT);
	raw_start_counting(&raw, shared_page());
	cgroup_enter();
	for (unsigned int cpu = 0; cpu < 2; cpu++) {
		MUST(!write_text(FORMATTED("%u", cpu), CGROUP "/cpuset.cpus"));
		ASSERT_TRUE(EVENTUALLY(raw.rings->control.worker_cpu == cpu + 1));
		for (int i = 0; i < 20 && !usleep(2000); i++)
			ASSERT_EQ(cpu + 1, raw.rings->control.worker_cpu);
	}
}

TEST_F(own_threads, rlimit_cpu_ends_a_process_that_only_waits_for_the_device)
{
	struct counter counter = start_counter(SOFT);

	ASSERT_EQ(0, prlimit(counter.pid, RLIMIT_CPU, &(struct rlimit){ 1, 1 }, NULL));
	EXPECT_EQ(128 + SIGKILL, exit_status(counter.pid));
}

static int exit_only_this_thread(bool close_descriptor)
{
	struct raw raw;

	raw_open(&raw, SOFT);
	raw_start_counting(&raw, shared_page());
	if (close_descriptor)
		close(raw.fd);
	return (int)syscall(SYS_exit, 7);
}

TEST_F(cpu, the_device_s_thread_does_not_outlive_the_program_s_or_change_the_status)
{
	EXPECT_EQ(7, IN_CHILD(exit_only_this_thread(false)));
	EXPECT_EQ(7, IN_CHILD(exit_only_this_thread(true)));
}

TEST_F(own_threads, the_device_s_thread_goes_with_the_last_queue)
{
	struct raw raw;

	raw_open(&raw, SOFT);
	EXPECT_EQ(2, number_in("/proc/self/status", "Threads:"));
	raw_close(&raw);
	EXPECT_TRUE(EVENTUALLY(number_in("/proc/self/status", "Threads:") == 1));
}

TEST_F(own_threads, pids_max_gives_a_clear_error_and_one_thread_is_enough)
{
	cgroup_enter();
	MUST(!write_text("1", CGROUP "/pids.max"));
	EXPECT_EQ(NULL, wda_open(SOFT, 0));
	EXPECT_EQ(EAGAIN, errno);
	EXPECT_NE(NULL, strstr(wda_last_error(), "pids.max"));
	MUST(!write_text("2", CGROUP "/pids.max"));
	for (int i = 0; i < 3; i++) {
		struct wda_queue *queue = wda_open(SOFT, 0);

		ASSERT_NE(NULL, queue);
		EXPECT_EQ(0, wda_nop(queue));
	}
}

TEST_HARNESS_MAIN
