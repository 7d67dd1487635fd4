// SPDX-License-Identifier: MIT
/* Tests device threads, parallel-for, and cancelling them. */
#include <linux/userfaultfd.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/ioctl.h>

#include "../support/offload.h"

OFFLOAD_FIXTURE(thread);
AND_ON_LOCAL_AND_HOST(thread);

OFFLOAD_FIXTURE(device);
AND_ON_LOCAL(device);

OFFLOAD_FIXTURE(driver);
SINGLE_FIXTURE(new_device, soft);

static atomic_long progress;
static atomic_bool go;

static WD_KERNEL void *doubled(void *arg)
{
	return (void *)(2 * (uintptr_t)arg);
}

static WD_KERNEL void *endless(void *arg)
{
	for (;;)
		progress++;
}

static WD_KERNEL void *wait_for_go(void *arg)
{
	progress++;
	while (!go)
		;
	return arg;
}

TEST_F(thread, a_thread_returns_its_value_and_can_be_started_again)
{
	struct wda_thread *thread = wda_thread_create(variant->device, doubled, (void *)21);

	for (int round = 0; round < 300; round++) {
		ASSERT_EQ(0, wda_thread_start(thread));
		ASSERT_EQ((void *)42, joined(thread));
	}
	EXPECT_STREQ(variant->device, wda_thread_device(thread));
	EXPECT_EQ(ON_DEVICE ? 0 : WDA_C_HOST, wda_thread_result(thread)->flags);
	EXPECT_JOBS(300);
	wda_thread_destroy(thread);
}

TEST_F(thread, a_timed_join_leaves_the_thread_running)
{
	struct wda_thread *thread = started(wait_for_go, &go);
	void *value;

	EXPECT_TRUE(EVENTUALLY(progress));
	EXPECT_EQ(-ETIMEDOUT, wda_thread_timed_join(thread, &value, 0));
	EXPECT_EQ(-ETIMEDOUT, wda_thread_timed_join(thread, &value, 30));
	EXPECT_EQ(-EBUSY, wda_thread_start(thread));
	EXPECT_EQ(-EBUSY, wda_thread_set_stack_size(thread, MIB));
	go = true;
	EXPECT_EQ(0, wda_thread_timed_join(thread, &value, 20000));
	EXPECT_EQ((void *)&go, value);
	EXPECT_EQ(-EINVAL, wda_thread_join(thread, NULL));
}

/* For as long as the test may take. */
static void await_progress(long wanted)
{
	while (progress < wanted)
		usleep(5000);
}

TEST_F_TIMEOUT(device, two_thousand_threads_run_at_once, 300)
{
	static struct wda_thread *threads[2000];

	for (uintptr_t i = 0; i < ARRAY_SIZE(threads); i++) {
		threads[i] = wda_thread_create(NULL, wait_for_go, (void *)i);
		ASSERT_EQ(0, wda_thread_set_stack_size(threads[i], 4 * PAGE));
		ASSERT_EQ(0, wda_thread_start(threads[i]));
	}
	await_progress(ARRAY_SIZE(threads));
	EXPECT_EQ(ARRAY_SIZE(threads), (long)progress);
	if (IN_KERNEL)
		EXPECT_LE(1024 - 20, attribute(variant->device, "available_instances"));
	go = true;
	for (uintptr_t i = ARRAY_SIZE(threads); i--;) {
		ASSERT_EQ((void *)i, joined(threads[i]));
		wda_thread_destroy(threads[i]);
	}
}

static __thread int local = 7;
static pthread_mutex_t lock = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
static long locked_count;

static WD_KERNEL void *use_library(void *arg)
{
	char *text;

	for (int i = 0; i < 20; i++) {
		if (pthread_mutex_lock(&lock))
			return NULL;
		locked_count += local++ > 0;
		if (pthread_mutex_unlock(&lock))
			return NULL;
	}
	if (!access("/no/such/file", F_OK) || asprintf(&text, "%d %d", local, errno == ENOENT) < 0)
		return NULL;
	progress++;
	return text;
}

TEST_F(thread, a_thread_calls_the_c_library_while_nobody_joins_it)
{
	struct wda_thread *threads[24];

	local = 1000;
	for (int i = 0; i < ARRAY_SIZE(threads); i++)
		threads[i] = started(use_library, NULL);
	await_progress(ARRAY_SIZE(threads));
	EXPECT_EQ(20 * ARRAY_SIZE(threads), locked_count);
	for (int i = 0; i < ARRAY_SIZE(threads); i++)
		EXPECT_STREQ("27 1", joined(threads[i]));
}

TEST_F(thread, a_thread_that_starts_after_a_long_pause_is_served)
{
	EXPECT_EQ(0, wda_thread_join(started(doubled, NULL), NULL));
	usleep(1500000);
	started(use_library, NULL);
	EXPECT_TRUE(EVENTUALLY(progress));
}

static WD_KERNEL void *leave(void *arg)
{
	pthread_exit(arg);
}

TEST_F(thread, pthread_exit_ends_a_thread)
{
	EXPECT_EQ((void *)&go, joined(started(leave, &go)));
}

TEST_F(thread, an_endless_thread_can_be_cancelled)
{
	struct wda_thread *thread = started(endless, NULL);
	long seen;

	EXPECT_TRUE(EVENTUALLY(progress));
	EXPECT_EQ(0, wda_thread_join(started(doubled, NULL), NULL));
	ASSERT_EQ(0, wda_thread_cancel(thread));
	seen = progress;
	EXPECT_EQ(-ECANCELED, wda_thread_join(thread, NULL));
	EXPECT_EQ(WDA_CANCELLED, wda_thread_result(thread)->status);
	if (!ON_DEVICE)
		return;
	EXPECT_STREQ("endless", wda_thread_result(thread)->function);
	usleep(20000);
	EXPECT_EQ(seen, (long)progress);
}

SETTINGS_FIXTURE(limited);

TEST_F(limited, an_endless_thread_ends_at_max_job_ms)
{
	struct wda_thread *thread = wda_thread_create(variant->device, endless, NULL);
	long seen;

	SET("max_job_ms", "200");
	ASSERT_EQ(0, wda_thread_start(thread));
	ASSERT_EQ(-ETIME, wda_thread_timed_join(thread, NULL, 20000));
	seen = progress;
	EXPECT_LT(0, seen);
	EXPECT_EQ(WDA_TIMED_OUT, wda_thread_result(thread)->status);
	EXPECT_STREQ("endless", wda_thread_result(thread)->function);
	usleep(20000);
	EXPECT_EQ(seen, (long)progress);
}

TEST_F(device, cancelling_some_threads_leaves_the_rest_of_their_queue_running)
{
	struct wda_thread *threads[40];

	for (int i = 0; i < ARRAY_SIZE(threads); i++)
		threads[i] = started(wait_for_go, NULL);
	for (int i = 0; i < ARRAY_SIZE(threads); i += 3)
		ASSERT_EQ(0, wda_thread_cancel(threads[i]));
	go = true;
	for (int i = 0; i < ARRAY_SIZE(threads); i++)
		EXPECT_EQ(i % 3 ? 0 : -ECANCELED, wda_thread_join(threads[i], NULL));
}

static WD_KERNEL void *sleep_for_ever(void *arg)
{
	progress++;
	for (;;)
		pause();
}

TEST_F(thread, a_thread_that_blocks_in_the_c_library_can_be_cancelled)
{
	struct wda_thread *thread = started(sleep_for_ever, NULL);

	EXPECT_TRUE(EVENTUALLY(progress));
	EXPECT_EQ(-ETIMEDOUT, wda_thread_timed_join(thread, NULL, 100));
	ASSERT_EQ(0, wda_thread_cancel(thread));
	EXPECT_EQ(-ECANCELED, wda_thread_join(thread, NULL));
}

static WD_KERNEL NOINLINE int slow_order(const void *a, const void *b)
{
	while (!go)
		progress++;
	return 0;
}

static WD_KERNEL void *sorts(void *unused)
{
	int values[2] = { 0 };

	qsort(values, ARRAY_SIZE(values), sizeof(values[0]), slow_order);
	return NULL;
}

TEST_F(device, a_thread_in_a_callback_of_the_c_library_can_be_cancelled)
{
	struct wda_thread *thread = started(sorts, NULL);
	long seen;

	EXPECT_TRUE(EVENTUALLY(progress));
	ASSERT_EQ(0, wda_thread_cancel(thread));
	EXPECT_EQ(-ECANCELED, wda_thread_join(thread, NULL));
	seen = progress;
	usleep(20000);
	EXPECT_EQ(seen, (long)progress);
}

static WD_KERNEL NOINLINE void step(void)
{
	progress++;
}

static WD_KERNEL void *keeps_calling(void *unused)
{
	for (;;)
		step();
}

TEST_F(thread, a_thread_that_keeps_calling_a_kernel_can_be_cancelled)
{
	for (int round = 0; round < 30; round++) {
		struct wda_thread *thread;

		progress = 0;
		thread = started(keeps_calling, NULL);
		EXPECT_TRUE(EVENTUALLY(progress));
		wda_thread_destroy(thread);
	}
}

static WD_KERNEL void *blocks_term(void *unused)
{
	sigset_t blocked;

	pthread_sigmask(SIG_BLOCK, NULL, &blocked);
	return sigismember(&blocked, SIGTERM) ? &go : NULL;
}

TEST_F(thread, a_thread_has_its_starter_s_signal_mask)
{
	sigset_t term;

	EXPECT_EQ(NULL, joined(started(blocks_term, NULL)));
	sigemptyset(&term);
	sigaddset(&term, SIGTERM);
	pthread_sigmask(SIG_BLOCK, &term, NULL);
	EXPECT_NE(NULL, joined(started(blocks_term, NULL)));
}

TEST_F(thread, the_process_ends_with_its_own_last_thread)
{
	pid_t child = fork();

	self->only_in_children = true;
	if (!child) {
		MUST(!wda_thread_join(started(doubled, NULL), NULL));
		MUST(!ON_DEVICE || COUNTER("instructions"));
		pthread_exit(NULL);
	}
	EXPECT_EQ(0, exit_status(child));
}

TEST_F(driver, a_job_that_waits_for_userfaultfd_holds_up_no_thread)
{
	int uffd;
	uint8_t *page = missing_pages(PAGE, 0, &uffd), *ones = memset(untouched(PAGE), 1, PAGE);
	struct uffdio_copy copy = { (uintptr_t)page, (uintptr_t)ones, PAGE };
	struct wda_thread *thread;
	struct uffd_msg message;
	struct wda_job job;

	wda_prep_compare(&job, page, ones, PAGE);
	thread = wda_thread_create_job(NULL, &job);
	ASSERT_EQ(0, wda_thread_start(thread));
	ASSERT_EQ(sizeof(message), read(uffd, &message, sizeof(message)));
	started(use_library, NULL);
	EXPECT_TRUE(EVENTUALLY(progress));
	ASSERT_EQ(0, ioctl(uffd, UFFDIO_COPY, &copy));
	EXPECT_EQ(0, wda_thread_join(thread, NULL));
	EXPECT_EQ(PAGE, job.result.consumed);
}

static WD_KERNEL void *first_word(void *page)
{
	return *(void **)page;
}

TEST_F(driver, a_thread_that_waits_for_userfaultfd_holds_up_no_other)
{
	int uffd;
	void *page = missing_pages(PAGE, 0, &uffd);
	struct uffdio_copy copy = { (uintptr_t)page, (uintptr_t)random_bytes(PAGE, 1), PAGE };
	struct wda_thread *thread = started(first_word, page);
	struct uffd_msg message;

	ASSERT_EQ(sizeof(message), read(uffd, &message, sizeof(message)));
	EXPECT_EQ(0, wda_thread_join(started(doubled, NULL), NULL));
	EXPECT_EQ(-ETIMEDOUT, wda_thread_timed_join(thread, NULL, 10));
	ASSERT_EQ(0, ioctl(uffd, UFFDIO_COPY, &copy));
	EXPECT_EQ(*(void **)copy.src, joined(thread));
}

#define ADDITIONS	20000
#define OVERLAPS	200

typedef _Atomic double real_number;

static struct {
	atomic_long whole;
	atomic_int exchanged;
	atomic_uchar bytes[4];
	real_number real;
	atomic_flag busy;
	long guarded;
	atomic_long additions[3];	/* by two device threads and the CPU */
} shared;

static void add_once(uintptr_t adder)
{
	int old = shared.exchanged;

	shared.whole += 3;
	while (!atomic_compare_exchange_weak(&shared.exchanged, &old, old + 1))
		;
	shared.bytes[adder]++;
	shared.real += 1;
	if (!atomic_flag_test_and_set_explicit(&shared.busy, memory_order_acquire)) {
		shared.guarded++;
		progress++;
		atomic_flag_clear_explicit(&shared.busy, memory_order_release);
	}
	shared.additions[adder]++;
}

static WD_KERNEL void *add_until_go(void *adder)
{
	while (!go)
		add_once((uintptr_t)adder);
	return NULL;
}

/* Only the CPU ends the test, and only after both sides have added many times together. */
TEST_F_TIMEOUT(device, atomics_are_atomic_against_the_cpu, 300)
{
	struct wda_thread *threads[] = {
		started(add_until_go, (void *)0), started(add_until_go, (void *)1),
	};
	long overlaps = 0, total = 0;

	while (overlaps < OVERLAPS || shared.additions[0] < ADDITIONS ||
	       shared.additions[1] < ADDITIONS || shared.additions[2] < ADDITIONS) {
		long before = shared.whole;

		add_once(2);
		overlaps += shared.whole != before + 3;
	}
	go = true;
	for (int i = 0; i < ARRAY_SIZE(threads); i++)
		ASSERT_EQ(0, wda_thread_join(threads[i], NULL));
	for (int i = 0; i < ARRAY_SIZE(shared.additions); i++) {
		EXPECT_EQ(shared.additions[i] % 256, (int)shared.bytes[i]);
		total += shared.additions[i];
	}
	EXPECT_EQ(3 * total, (long)shared.whole);
	EXPECT_EQ((int)total, (int)shared.exchanged);
	EXPECT_EQ(total, (long)shared.real);
	EXPECT_EQ((long)progress, shared.guarded);
}

static WD_KERNEL void mark(size_t begin, size_t end, void *marks)
{
	for (size_t i = begin; i < end; i++)
		((uint8_t *)marks)[i]++;
}

TEST_F(thread, a_parallel_for_covers_its_range_once)
{
	static const size_t lengths[] = { 0, 1, 3, 8, 1001, 3 * MIB + 5 };

	for (int i = 0; i < ARRAY_SIZE(lengths); i++) {
		uint8_t *marks = untouched(lengths[i] + 20);

		ASSERT_EQ(0, wda_parallel_for(variant->device, 10, 10 + lengths[i], mark, marks));
		EXPECT_TRUE(all_are(marks, 0, 10) && all_are(marks + 10, 1, lengths[i]) &&
			    all_are(marks + 10 + lengths[i], 0, 10));
	}
	EXPECT_STREQ(variant->device, wda_last_device());
	EXPECT_EQ(0, wda_parallel_for(variant->device, 5, 2, mark, NULL));
}

static WD_KERNEL void meet(size_t begin, size_t end, void *parts)
{
	progress++;
	while (progress < (long)parts)
		;
}

TEST_F(new_device, a_parallel_for_has_parts_for_every_worker)
{
	const char *device = soft_create("wide", 64, 3);

	EXPECT_EQ(0, wda_parallel_for(device, 0, 1000, meet, (void *)12));
	EXPECT_EQ(12, attribute(device, "stats/jobs"));
	EXPECT_EQ(64 - 12, attribute(device, "available_instances"));
	soft_remove("wide");
}

static WD_KERNEL void fail_at_the_end(size_t begin, size_t end, void *nowhere)
{
	if (end == 100)
		*(int *)nowhere = 1;
	else
		endless(NULL);
}

TEST_F(device, a_parallel_for_ends_when_one_part_fails)
{
	EXPECT_EQ(-EFAULT, wda_parallel_for(NULL, 0, 100, fail_at_the_end, (void *)8));
	EXPECT_NE(NULL, strstr(wda_last_error(), "write address 0x8, in fail_at_the_end"));
	EXPECT_EQ((void *)8, wda_last_result()->fault_address);
}

TEST_F(thread, a_fixed_function_job_can_be_joined_like_a_thread)
{
	uint8_t *memory = untouched(MIB);
	struct wda_thread *thread;
	struct wda_job job;

	wda_prep_fill(&job, memory, 9, MIB);
	thread = wda_thread_create_job(NULL, &job);
	ASSERT_EQ(0, wda_thread_start(thread));
	EXPECT_EQ(0, wda_thread_join(thread, NULL));
	EXPECT_TRUE(all_are(memory, 9, MIB));
	EXPECT_EQ(MIB, wda_thread_result(thread)->produced);

	wda_prep_fill(&job, (void *)16, 9, 1);
	ASSERT_EQ(0, wda_thread_start(thread));
	EXPECT_EQ(-EFAULT, wda_thread_join(thread, NULL));
	EXPECT_EQ((void *)16, wda_thread_result(thread)->fault_address);
	EXPECT_EQ(0, wda_thread_join(started(doubled, NULL), NULL));
	if (!ON_DEVICE)
		return;

	wda_prep_crc32(&job, 0, untouched(64 * GIB), 64 * GIB);
	ASSERT_EQ(0, wda_thread_start(thread));
	EXPECT_EQ(-ETIMEDOUT, wda_thread_timed_join(thread, NULL, 20));
	EXPECT_EQ(0, wda_thread_cancel(thread));
	EXPECT_EQ(-ECANCELED, wda_thread_join(thread, NULL));
}

TEST_F(thread, a_child_inherits_no_threads_and_starts_its_own)
{
	struct wda_thread *thread = started(wait_for_go, NULL);
	pid_t child = fork();

	if (!child) {
		progress = 0;
		started(use_library, NULL);
		await_progress(1);
		_exit(wda_thread_join(thread, NULL) != -ECANCELED);
	}
	EXPECT_EQ(0, exit_status(child));
	go = true;
	EXPECT_EQ(0, wda_thread_join(thread, NULL));
}

TEST_F(new_device, a_thread_ends_when_its_device_is_removed)
{
	struct wda_thread *thread = wda_thread_create(soft_create("brief", 8, 1), endless, NULL);

	ASSERT_EQ(0, wda_thread_start(thread));
	EXPECT_TRUE(EVENTUALLY(progress));
	soft_remove("brief");
	EXPECT_EQ(-ENODEV, wda_thread_join(thread, NULL));
	EXPECT_EQ(-ENODEV, wda_thread_start(thread));
}

PLAIN_FIXTURE(plain);
AND_ON_LOCAL(plain);

TEST_F(plain, bad_threads_and_bad_arguments_are_refused)
{
	struct wda_thread *thread = wda_thread_create(variant->device, (void *)untouched, NULL);

	EXPECT_EQ(-ENOEXEC, wda_thread_start(thread));
	EXPECT_NE(NULL, strstr(wda_last_error(), "wdcc"));
	EXPECT_EQ(-EINVAL, wda_thread_join(thread, NULL));
	EXPECT_EQ(-EINVAL, wda_thread_set_stack_size(thread, 100));
	EXPECT_EQ(-EINVAL, wda_thread_set_stack_size(thread, SIZE_MAX));
	EXPECT_EQ(NULL, wda_thread_create(variant->device, NULL, NULL));
	EXPECT_EQ(NULL, wda_thread_create_job(variant->device, NULL));
	EXPECT_EQ(-ENODEV, wda_thread_start(wda_thread_create("wd_pci-9", doubled, NULL)));
	EXPECT_EQ(-ENODEV, wda_parallel_for("wd_pci-9", 0, 1, mark, NULL));
	EXPECT_EQ(-EINVAL, wda_parallel_for(variant->device, 0, 1, NULL, NULL));
}

TEST_HARNESS_MAIN
