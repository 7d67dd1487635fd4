// SPDX-License-Identifier: MIT
/* What is special to the embedded device: its threads, its counters, fork and stale pointers. */
#include <dirent.h>
#include <poll.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>

#include "../support/fixtures.h"

#define LOCAL	"local"

FIXTURE(local) {};
ONCE_ON(local, local);

FIXTURE_SETUP(local)
{
	setenv("WD_DEVICE", LOCAL, true);
	unsetenv("WD_LOCAL_WORKERS");
}

FIXTURE_TEARDOWN(local) {}

static int device_threads(void)
{
	DIR *tasks = opendir("/proc/self/task");
	int count = 0;

	MUST(tasks);
	for (struct dirent *task; (task = readdir(tasks));) {
		char path[300], name[32] = "";
		FILE *comm;

		snprintf(path, sizeof(path), "/proc/self/task/%s/comm", task->d_name);
		comm = task->d_name[0] == '.' ? NULL : fopen(path, "r");
		if (!comm)
			continue;
		count += fgets(name, sizeof(name), comm) && !strcmp(name, "wda-local\n");
		fclose(comm);
	}
	closedir(tasks);
	return count;
}

static bool fills_on_local(void)
{
	uint8_t bytes[MAX_PAGE] = { 0 };

	return !wda_fill(NULL, bytes, 7, PAGE) && all_are(bytes, 7, PAGE) &&
	       !strcmp(wda_last_device(), LOCAL);
}

static WD_KERNEL int read_int(const volatile int *pointer)
{
	return *pointer;
}

TEST_F(local, the_local_device_is_used_only_when_named)
{
	uint8_t *bytes = untouched(4 * MIB);
	int one = 1;

	unsetenv("WD_DEVICE");
	EXPECT_EQ(0, wda_fill(NULL, bytes, 1, 4 * MIB));
	EXPECT_STRNE(LOCAL, wda_last_device());
	EXPECT_EQ(1, read_int(&one));
	EXPECT_EQ(0, wda_device_counter(LOCAL, "jobs"));
	EXPECT_EQ(0, device_threads());
}

TEST_F(local, the_counters_count_the_local_device_s_work)
{
	uint8_t *bytes = untouched(2 * MIB);
	int one = 1;

	ASSERT_EQ(0, wda_copy(NULL, bytes + MIB, bytes, MIB));
	EXPECT_EQ(1, wda_device_counter(LOCAL, "jobs"));
	EXPECT_EQ(MIB, wda_device_counter(LOCAL, "bytes"));
	EXPECT_EQ(1, wda_device_counter(LOCAL, "instructions"));
	/* One for each 64 pages, and for each buffer one more if it does not begin a block. */
	EXPECT_LE(8, wda_device_counter(LOCAL, "faults"));
	EXPECT_GE(10, wda_device_counter(LOCAL, "faults"));
	EXPECT_EQ(1, read_int(&one));
	EXPECT_LT(3, wda_device_counter(LOCAL, "instructions"));

	EXPECT_EQ(-EINVAL, wda_device_counter(LOCAL, "../name"));
	EXPECT_EQ(-EINVAL, wda_device_counter(LOCAL, NULL));
	EXPECT_EQ(-EINVAL, wda_device_counter(NULL, "jobs"));
	EXPECT_EQ(-ENODEV, wda_device_counter("no-such-device", "jobs"));
}

TEST_F(local, a_bad_number_of_workers_is_refused_by_name)
{
	static const char *const bad[] = { "0", "65", "-1", "two", "2 x" };
	struct wda_grid *grid;

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		setenv("WD_LOCAL_WORKERS", bad[i], true);
		EXPECT_EQ(NULL, wda_open(LOCAL, 0));
		EXPECT_STREQ("WD_LOCAL_WORKERS must be a number from 1 to 64", wda_last_error());
	}
	setenv("WD_LOCAL_WORKERS", "3", true);
	grid = wda_grid_open(LOCAL, 0);
	ASSERT_NE(NULL, grid);
	EXPECT_EQ(3, wda_grid_info(grid)->workers);
	wda_grid_close(grid);
}

TEST_F(local, a_queue_knows_how_many_workers_its_device_has)
{
	setenv("WD_LOCAL_WORKERS", "3", true);
	EXPECT_EQ(3, wda_queue_workers(wda_open(LOCAL, 0)));
	EXPECT_EQ(1, wda_queue_workers(wda_open(HOST, 0)));
	setenv("WD_DEVICE", "absent", true);
	EXPECT_EQ(-ENODEV, wda_queue_workers(NULL));
}

TEST_F(local, a_job_faults_on_a_page_that_the_last_job_could_use)
{
	uint8_t *page = untouched(PAGE);
	uint32_t crc = 0;

	ASSERT_EQ(0, wda_fill(NULL, page, 1, PAGE));
	mprotect(page, PAGE, PROT_READ);
	EXPECT_FAULT(wda_fill(NULL, page, 2, PAGE), page, true);
	EXPECT_EQ(0, wda_crc32(NULL, &crc, page, PAGE));
	mprotect(page, PAGE, PROT_NONE);
	EXPECT_FAULT(wda_crc32(NULL, &crc, page, PAGE), page, false);
}

static WD_KERNEL void *read_pointer(void *pointer)
{
	return *(void *volatile *)pointer;
}

static int read_on_thread(void *pointer)
{
	struct wda_thread *thread = wda_thread_create(NULL, read_pointer, pointer);
	int err;

	MUST(thread && !wda_thread_start(thread));
	err = wda_thread_join(thread, NULL);
	wda_thread_destroy(thread);
	return err;
}

TEST_F(local, a_thread_faults_on_a_page_that_the_last_thread_could_use)
{
	void *page = untouched(PAGE);

	EXPECT_EQ(0, read_on_thread(page));
	mprotect(page, PAGE, PROT_NONE);
	EXPECT_EQ(-EFAULT, read_on_thread(page));
}

static volatile int *launched_page;

static WD_KERNEL void store_to_page(struct wda_core *core)
{
	*launched_page = 1;
}

TEST_F(local, a_launch_faults_on_a_page_that_the_last_launch_could_use)
{
	struct wda_grid *grid = wda_grid_open(NULL, 0);
	struct wda_program *program = wda_program_create(grid);
	struct wda_cq *cq = wda_cq_create(grid);

	launched_page = untouched(PAGE);
	ASSERT_NE(NULL, wda_program_add_kernel(program, store_to_page,
					       &(struct wda_range){ 0, 0, 1, 1 }, 1));
	for (int round = 0; round < 20; round++) {
		mprotect((void *)launched_page, PAGE, PROT_READ | PROT_WRITE);
		ASSERT_EQ(0, wda_enqueue_launch(cq, program) ?: wda_finish(cq, -1));
		mprotect((void *)launched_page, PAGE, PROT_READ);
		ASSERT_EQ(-EFAULT, wda_enqueue_launch(cq, program) ?: wda_finish(cq, -1));
	}
	wda_grid_close(grid);
}

static void *fill_for_ever(void *unused)
{
	for (;;)
		MUST(fills_on_local());
}

static bool has_a_new_device(void)
{
	int one = 1;

	alarm(60);
	return !wda_device_counter(LOCAL, "jobs") && fills_on_local() && read_int(&one) == 1 &&
	       wda_device_counter(LOCAL, "jobs") == 2;
}

/* The parent's threads are holding the engine's locks at some of these forks. */
TEST_F_TIMEOUT(local, each_child_of_a_busy_process_gets_a_device_of_its_own, 300)
{
	pthread_t pthread;

	setenv("WD_LOCAL_WORKERS", "2", true);
	ASSERT_TRUE(has_a_new_device());
	for (int i = 0; i < 2; i++)
		ASSERT_EQ(0, pthread_create(&pthread, NULL, fill_for_ever, NULL));
	for (int i = 0; i < 50; i++)
		ASSERT_EQ(true, IN_CHILD(has_a_new_device()));
	EXPECT_TRUE(fills_on_local());
}

static long device_sleeps(void)
{
	struct rusage all, own;

	getrusage(RUSAGE_THREAD, &own);
	getrusage(RUSAGE_SELF, &all);
	return all.ru_nvcsw - own.ru_nvcsw;
}

static long long device_ns(void)
{
	struct timespec all, own;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &own);
	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &all);
	return (all.tv_sec - own.tv_sec) * 1000000000LL + all.tv_nsec - own.tv_nsec;
}

static bool is_idle_for_300_ms(void)
{
	long long ns = device_ns();
	long sleeps = device_sleeps();

	usleep(300000);
	return device_sleeps() == sleeps && device_ns() - ns < 100000;
}

/* On a busy machine, the threads may take a while to get to sleep. */
static bool becomes_idle(void)
{
	for (int tries = 0; tries < 20; tries++)
		if (is_idle_for_300_ms())
			return true;
	return false;
}

TEST_F(local, an_idle_device_neither_runs_nor_wakes)
{
	ASSERT_TRUE(fills_on_local());
	EXPECT_TRUE(becomes_idle());
	EXPECT_LT(0, device_threads());
}

static WD_KERNEL int copy_word(struct wda_item *items, void *word)
{
	*(long *)items[1].data = *(volatile long *)word;
	return 0;
}

TEST_F(local, a_graph_faults_on_a_page_that_it_could_use_before_it_was_idle)
{
	static const struct wda_port ports[] = {
		{ "in", WDA_PORT_INPUT, sizeof(long) }, { "out", WDA_PORT_OUTPUT, sizeof(long) },
	};
	struct wda_graph *graph = wda_graph_create(NULL, 0);
	int in = wda_graph_add_source(graph, "in", sizeof(long));
	int out = wda_graph_add_sink(graph, "out");
	long word = 0, *page = untouched(PAGE);

	MUST(!wda_graph_add_kernel(graph, "copy", copy_word, page, ports, 2) &&
	     !wda_graph_connect(graph, "in", "copy", 1) &&
	     !wda_graph_connect(graph, "copy", "out", 1) && !wda_graph_start(graph));
	ASSERT_EQ(0, wda_graph_push(graph, in, &word, sizeof(word), -1));
	ASSERT_EQ(sizeof(word), wda_graph_pull(graph, out, &word, sizeof(word), -1));
	ASSERT_TRUE(becomes_idle());
	mprotect(page, PAGE, PROT_NONE);
	ASSERT_EQ(0, wda_graph_push(graph, in, &word, sizeof(word), -1));
	EXPECT_EQ(-EFAULT, wda_graph_pull(graph, out, &word, sizeof(word), -1));
}

static int use_device_and_end_thread(void)
{
	int one = 1;

	alarm(20);
	MUST(read_int(&one) == 1 && wda_open(LOCAL, 0));
	pthread_exit(NULL);
}

TEST_F(local, the_process_ends_with_its_last_thread)
{
	EXPECT_EQ(0, IN_CHILD(use_device_and_end_thread()));
}

static void *open_queue(void *unused)
{
	return wda_open(LOCAL, 0);
}

/* A doorbell may be rung in a signal handler, where it must not have to make a thread. */
TEST_F(local, its_threads_outlast_the_thread_that_opened_the_queue)
{
	pthread_t pthread;

	ASSERT_EQ(0, pthread_create(&pthread, NULL, open_queue, NULL));
	pthread_join(pthread, NULL);
	usleep(500000);
	EXPECT_TRUE(EVENTUALLY(device_threads() == 1));
}

static bool is_readable(int fd, int timeout_ms)
{
	return poll(&(struct pollfd){ fd, POLLIN }, 1, timeout_ms) == 1;
}

static void *use_queue_without_threads(void *queue)
{
	struct wda_job job;
	int fd = wda_fd(queue);

	MUST(EVENTUALLY(!device_threads()));
	MUST(!wda_nop(queue));
	MUST(EVENTUALLY(!device_threads()));

	if (!geteuid())
		become_user(NOBODY);
	MUST(!setrlimit(RLIMIT_NPROC, &(struct rlimit){ 0, 0 }));
	wda_prep_nop(&job);
	MUST(wda_submit(queue, &job, 1) == 1 && is_readable(fd, 10000));
	_exit(wda_wait(queue, &job, 0) == -ENODEV ? 7 : 1);
}

static int hand_queue_over_and_end_thread(void)
{
	struct wda_queue *queue = wda_open(LOCAL, 0);
	pthread_t pthread;

	MUST(queue && !wda_nop(queue));
	MUST(!pthread_create(&pthread, NULL, use_queue_without_threads, queue));
	pthread_exit(NULL);
}

TEST_F(local, after_the_main_thread_a_job_starts_the_threads_again_or_fails)
{
	EXPECT_EQ(7, IN_CHILD(hand_queue_over_and_end_thread()));
}

/* The program often takes a completion before the worker has come to signal it. */
TEST_F_TIMEOUT(local, no_completion_fails_to_make_the_descriptor_readable, 300)
{
	struct wda_queue *queue = wda_open(LOCAL, 0);
	uint8_t *bytes = untouched(MIB);
	struct wda_job jobs[2];
	int fd = wda_fd(queue);

	for (int round = 0; round < 4000; round++) {
		wda_prep_fill(&jobs[0], bytes, 1, 1);
		wda_prep_fill(&jobs[1], bytes, 1, MIB);
		ASSERT_EQ(2, wda_submit(queue, jobs, 2));
		while (wda_wait(queue, &jobs[0], 0) == -ETIMEDOUT)
			;
		ASSERT_TRUE(is_readable(fd, 10000));
		ASSERT_EQ(0, wda_wait(queue, &jobs[1], -1));
	}
}

static int open_without_threads(void)
{
	if (!geteuid())
		become_user(NOBODY);
	MUST(!setrlimit(RLIMIT_NPROC, &(struct rlimit){ 0, 0 }));
	return !wda_open(LOCAL, 0) && errno == ENOMEM && strstr(wda_last_error(), "pthread");
}

TEST_F(local, a_process_that_may_make_no_thread_gets_an_error)
{
	EXPECT_EQ(true, IN_CHILD(open_without_threads()));
}

TEST_HARNESS_MAIN
