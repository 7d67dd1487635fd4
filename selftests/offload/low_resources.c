// SPDX-License-Identifier: MIT
/*
 * Tests that libwda leaves a program enough descriptors and memory, and uses the CPU when no
 * device is named and they run out.
 */
#include <fcntl.h>
#include <pthread.h>
#include <sys/resource.h>

#include "../support/offload.h"
#include "wda_program.h"

#define FD_LIMIT	128
#define HIDDEN		(FD_LIMIT / 16)
#define THREADS		(FD_LIMIT + 20)
#define LEN		(64 * KIB)

static void limit(int resource, rlim_t most)
{
	struct rlimit limits;

	MUST(!getrlimit(resource, &limits));
	limits.rlim_cur = most;
	MUST(!setrlimit(resource, &limits));
}

static WD_KERNEL void *twice(void *number)
{
	return (void *)(2 * (long)number);
}

static const char *place_of_call(void)
{
	MUST(twice((void *)21) == (void *)42);
	return wda_last_device();
}

static const char *place_of_job(void)
{
	uint8_t *memory = untouched(LEN);

	MUST(!wda_fill(NULL, memory, 7, LEN) && all_are(memory, 7, LEN));
	return wda_last_device();
}

static const char *place_of_thread(void)
{
	struct wda_thread *thread = started(twice, (void *)21);

	MUST(joined(thread) == (void *)42);
	return wda_thread_device(thread);
}

static struct {
	const char *(*work)(void);
	pthread_barrier_t barrier;
	int on_cpu;
} crowd;

static void *work_and_stay(void *unused)
{
	pthread_barrier_wait(&crowd.barrier);
	if (!strcmp(crowd.work(), "host"))
		__atomic_fetch_add(&crowd.on_cpu, 1, __ATOMIC_RELAXED);
	pthread_barrier_wait(&crowd.barrier);
	for (;;)
		pause();
}

/* More threads than the program may have descriptors begin @work at once. */
static void start_crowd(const char *(*work)(void))
{
	pthread_t thread;

	limit(RLIMIT_NOFILE, FD_LIMIT);
	crowd.work = work;
	MUST(!pthread_barrier_init(&crowd.barrier, NULL, THREADS + 1));
	for (int i = 0; i < THREADS; i++)
		MUST(!pthread_create(&thread, NULL, work_and_stay, NULL));
	pthread_barrier_wait(&crowd.barrier);
}

static long long queues_in_use(const char *device)
{
	return attribute(device, "max_instances") - attribute(device, "available_instances");
}

/* Returns the queues that are left when every thread has done @work. */
static long long queues_of_crowd(const char *device, const char *(*work)(void))
{
	start_crowd(work);
	pthread_barrier_wait(&crowd.barrier);
	return queues_in_use(device);
}

PLAIN_FIXTURE(named);
SINGLE_FIXTURE(unnamed, pci_and_soft);

PLAIN_FIXTURE(any);
AND_ON_LOCAL(any);

/* Those who find all others still being opened share one more. */
TEST_F(named, many_threads_call_kernels_on_few_queues)
{
	setenv("WD_DEVICE", variant->device, true);
	EXPECT_GE(HIDDEN + 1, queues_of_crowd(variant->device, place_of_call));
	EXPECT_EQ(0, crowd.on_cpu);
}

/* A slow machine may end no job for a second, and each such second adds a queue. */
TEST_F(named, many_threads_run_jobs_on_few_queues)
{
	time_t start = time(NULL);
	long long extra;

	setenv("WD_DEVICE", variant->device, true);
	extra = queues_of_crowd(variant->device, place_of_job) - HIDDEN;
	EXPECT_LE(extra, time(NULL) - start);
	EXPECT_EQ(0, crowd.on_cpu);
}

static uint32_t gate;

static const char *place_of_endless_job(void)
{
	struct wda_job job;

	wda_prep(&job, WDA_OP_WAIT, NULL, 0, &gate, sizeof(gate));
	MUST(!wda_run(NULL, &job));
	return job.result.flags & WDA_C_HOST ? "host" : "device";
}

TEST_F(named, while_no_job_ends_one_more_queue_opens_each_second)
{
	struct wda_queue *queue = wda_open(variant->device, 0);
	time_t start = time(NULL);
	struct wda_job wake;
	long long extra;

	ASSERT_NE(NULL, queue);
	setenv("WD_DEVICE", variant->device, true);
	start_crowd(place_of_endless_job);
	EXPECT_TRUE(EVENTUALLY(queues_in_use(variant->device) >= 1 + HIDDEN + 2));
	__atomic_store_n(&gate, 1, __ATOMIC_SEQ_CST);
	do {
		wda_prep(&wake, WDA_OP_WAKE, NULL, 0, &gate, sizeof(gate));
		ASSERT_EQ(0, wda_run(queue, &wake));
	} while (wake.result.value);
	pthread_barrier_wait(&crowd.barrier);
	extra = queues_in_use(variant->device) - 1 - HIDDEN;
	EXPECT_LE(extra, time(NULL) - start);
	EXPECT_EQ(0, crowd.on_cpu);
}

TEST_F(unnamed, unnamed_calls_beyond_the_bound_use_the_cpu)
{
	EXPECT_GE(HIDDEN, queues_of_crowd(PCI, place_of_call));
	EXPECT_GT(THREADS, crowd.on_cpu);
}

TEST_F(unnamed, unnamed_jobs_beyond_the_bound_use_the_cpu)
{
	EXPECT_EQ(HIDDEN, queues_of_crowd(PCI, place_of_job));
	EXPECT_EQ(THREADS - HIDDEN, crowd.on_cpu);
}

static bool all_run_on(const char *device)
{
	return !strcmp(place_of_call(), device) && !strcmp(place_of_job(), device) &&
	       !strcmp(place_of_thread(), device);
}

static bool all_use_the_cpu_with_descriptors_left(int left)
{
	int last = -1;

	limit(RLIMIT_NOFILE, FD_LIMIT);
	for (int fd; (fd = open("/dev/null", O_RDONLY)) >= 0;)
		last = fd;
	closefrom(last + 1 - left);
	return all_run_on("host");
}

TEST_F(unnamed, the_last_descriptors_are_left_to_the_program)
{
	for (int left = 0; left < 6; left++)
		EXPECT_EQ(true, IN_CHILD(all_use_the_cpu_with_descriptors_left(left)));
}

TEST_F(unnamed, work_goes_back_to_the_device_after_a_shortage)
{
	ASSERT_TRUE(all_use_the_cpu_with_descriptors_left(0));
	closefrom(FD_LIMIT / 2);
	EXPECT_TRUE(EVENTUALLY(all_run_on(PCI)));
}

static bool call_works_with_room_for(int resource, size_t more, const char *device)
{
	const char *field = resource == RLIMIT_AS ? "VmSize:" : "VmData:";

	limit(resource, number_in("/proc/self/status", field) * KIB + more);
	return !strcmp(place_of_call(), device);
}

TEST_F(unnamed, a_call_that_is_short_of_memory_uses_the_cpu)
{
	for (size_t more = 0; more <= 16 * MIB; more = more * 4 ?: 4 * PAGE) {
		EXPECT_EQ(true, IN_CHILD(call_works_with_room_for(RLIMIT_AS, more, "host")));
		EXPECT_EQ(true, IN_CHILD(call_works_with_room_for(RLIMIT_DATA, more, "host")));
	}
}

TEST_F(named, a_call_that_is_short_of_memory_takes_a_smaller_stack)
{
	setenv("WD_DEVICE", variant->device, true);
	EXPECT_TRUE(call_works_with_room_for(RLIMIT_AS, 6 * MIB, variant->device));
}

static void take_every_queue(void)
{
	MUST(!setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 4096, 4096 }));
	while (open_node(PCI) >= 0)
		;
	MUST(errno == EBUSY);
}

TEST_F(unnamed, with_every_queue_taken_all_use_the_cpu)
{
	take_every_queue();
	EXPECT_TRUE(all_run_on("host"));
}

static void does_nothing(size_t begin, size_t end, void *arg)
{
}

TEST_F(unnamed, with_no_hardware_code_runs_on_the_cpu_and_not_on_a_software_device)
{
	hide_device(PCI);
	EXPECT_TRUE(all_run_on("host"));
	EXPECT_EQ(0, wda_parallel_for(NULL, 0, 100, does_nothing, NULL));
	EXPECT_STREQ("host", wda_last_device());
	EXPECT_STREQ("host", wda_grid_info(wda_grid_open(NULL, 0))->device);
	EXPECT_TRUE(all_queues_are_free(SOFT));
}

TEST_F(unnamed, a_stream_that_finds_no_context_uses_the_cpu)
{
	uint8_t *text = text_bytes(LEN, 1), *packed = untouched(2 * LEN);
	struct wda_stream *stream = NULL;
	struct wda_job job;

	for (int i = 0; i <= WDA_STREAMS_PER_QUEUE; i++)
		stream = wda_stream_open(NULL, WDA_OP_DEFLATE);
	ASSERT_NE(NULL, stream);
	ASSERT_STREQ(PCI, wda_queue_device(NULL));
	wda_prep_deflate(&job, stream, WDA_F_FIRST | WDA_F_LAST, packed, 2 * LEN, text, LEN, 0);
	ASSERT_EQ(0, wda_run(NULL, &job));
	EXPECT_TRUE(job.result.flags & WDA_C_HOST);
	EXPECT_TRUE(zlib_inflates_to(packed, job.result.produced, text, LEN));
}

static void close_all(void)
{
	closefrom(3);
}

static WD_KERNEL pid_t forks(void)
{
	return fork();
}

TEST_F(unnamed, a_kernel_that_has_forked_waits_for_a_queue)
{
	pid_t child;

	hide_device(SOFT);
	ASSERT_STREQ(PCI, place_of_call());
	take_every_queue();
	ASSERT_EQ(0, pthread_atfork(NULL, NULL, close_all));
	child = forks();
	if (!child)
		_exit(strcmp(wda_last_device(), PCI) != 0);
	EXPECT_TRUE(EVENTUALLY(is_asleep(child)));
	close_all();
	EXPECT_EQ(0, exit_status(child));
}

static WD_KERNEL bool becomes_a_daemon(void)
{
	closefrom(3);
	usleep(50000);
	/* Long enough for the caller to sleep, and so to find the descriptor gone. */
	for (volatile int i = 0; i < 1000000; i++)
		;
	if (setuid(NOBODY))
		return false;
	usleep(50000);
	return getuid() == NOBODY;
}

TEST_F(unnamed, a_kernel_that_closes_all_and_drops_its_rights_runs_to_its_end)
{
	EXPECT_TRUE(becomes_a_daemon());
	EXPECT_STREQ(PCI, wda_last_device());
}

static WD_KERNEL int closes_all_again_and_again(void)
{
	int rounds = 0;

	for (; rounds < 5; rounds++) {
		closefrom(3);
		usleep(20000);
	}
	return rounds;
}

TEST_F(any, a_kernel_may_close_all_descriptors)
{
	setenv("WD_DEVICE", variant->device, true);
	EXPECT_EQ(5, closes_all_again_and_again());
	EXPECT_STREQ(variant->device, wda_last_device());
}

TEST_HARNESS_MAIN
