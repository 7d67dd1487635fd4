// SPDX-License-Identifier: MIT
/*
 * Tests the limit on threads, and how much kernel memory ten times the load takes.
 * "scale --time" prints the times instead, and asserts nothing.
 */
#include <math.h>
#include <time.h>

#include "../support/offload.h"

#define MAX_THREADS	16384
#define RINGS		8
#define MIN_TRIALS	2
#define MIN_MS		1000

/* A load is built up, used once and checked. It calls @at_peak, and is taken down. */
struct load_kind {
	const char *name;
	size_t small;
	void (*run)(const char *device, size_t count, void (*at_peak)(void));
};

static void use_queues(const char *device, size_t count, void (*at_peak)(void))
{
	struct wda_queue *queues[count];

	for (size_t i = 0; i < count; i++) {
		uint32_t crc = 0;

		queues[i] = wda_open(device, 0);
		MUST(queues[i] && !wda_crc32(queues[i], &crc, "123456789", 9) && crc == 0xcbf43926);
	}
	at_peak();
	for (size_t i = 0; i < count; i++)
		wda_close(queues[i]);
}

/* The measurement varies by two pages, which is too much for the jobs of a single ring. */
static void use_rings(const char *device, size_t count, void (*at_peak)(void))
{
	static uint8_t bytes[RINGS * WDA_RING_ENTRIES][64];
	static struct wda_job jobs[RINGS * WDA_RING_ENTRIES];
	static struct wda_queue *queues[RINGS];

	for (int i = 0; i < RINGS && !queues[RINGS - 1]; i++) {
		queues[i] = wda_open(device, 0);
		MUST(queues[i] && !wda_nop(queues[i]));
	}
	for (size_t i = 0; i < count; i++) {
		wda_prep_fill(&jobs[i], bytes[i], (uint8_t)count, sizeof(*bytes));
		MUST(wda_submit(queues[i % RINGS], &jobs[i], 1) == 1);
	}
	at_peak();
	for (size_t i = 0; i < count; i++)
		MUST(!wda_wait(queues[i % RINGS], &jobs[i], -1) &&
		     all_are(bytes[i], (uint8_t)count, sizeof(*bytes)));
}

static WD_KERNEL void *successor(void *number)
{
	return number + 1;
}

static void use_threads(const char *device, size_t count, void (*at_peak)(void))
{
	struct wda_thread *threads[count];
	void *value;

	for (size_t i = 0; i < count; i++) {
		threads[i] = wda_thread_create(device, successor, (void *)i);
		MUST(threads[i] && !wda_thread_set_stack_size(threads[i], 4 * PAGE));
		MUST(!wda_thread_start(threads[i]));
	}
	at_peak();
	for (size_t i = 0; i < count; i++) {
		MUST(!wda_thread_join(threads[i], &value) && value == (void *)i + 1);
		wda_thread_destroy(threads[i]);
	}
}

/* A straight line of instructions, so that each is decoded. */
static void use_code(const char *device, size_t kib, void (*at_peak)(void))
{
	static struct wda_context context __attribute__((aligned(1024)));
	static struct wda_queue *queue;
	size_t count = kib * KIB / sizeof(uint32_t);
	uint32_t *code = untouched(kib * KIB);
	struct wda_job job;

	for (size_t i = 0; i < count - 1; i++)
		code[i] = 0x00150513;	/* addi a0, a0, 1 */
	code[count - 1] = 0x00000073;	/* ecall */
	context = (struct wda_context){ .pc = (uintptr_t)code };
	wda_prep(&job, WDA_OP_RUN, &context, sizeof(context), NULL, 0);
	queue = queue ?: wda_open(device, 0);
	MUST(queue && !wda_run(queue, &job) && context.x[10] == count - 1);
	at_peak();
	MUST(!munmap(code, kib * KIB));
}

/* All of it is written and read back, through a buffer that every core has a part of. */
static void use_fast_memory(const char *device, size_t kib, void (*at_peak)(void))
{
	struct wda_buffer_config config = { WDA_MEMORY_FAST, .page_size = KIB, .rows = kib };
	uint8_t *in = memset(untouched(kib * KIB), 7, kib * KIB), *out = untouched(kib * KIB);
	struct wda_grid *grid = wda_grid_open(device, 0);
	struct wda_buffer *buffer = grid ? wda_buffer_create(grid, &config) : NULL;
	struct wda_cq *cq = buffer ? wda_cq_create(grid) : NULL;

	MUST(cq && !wda_enqueue_write(cq, buffer, 0, in, kib * KIB));
	MUST(!wda_enqueue_read(cq, out, buffer, 0, kib * KIB) && !wda_finish(cq, -1));
	at_peak();
	wda_grid_close(grid);
	MUST(all_are(out, 7, kib * KIB) && !munmap(in, kib * KIB) && !munmap(out, kib * KIB));
}

static const struct load_kind queues = { "queues", 30, use_queues };
static const struct load_kind ring = { "jobs in a ring", 100, use_rings };
static const struct load_kind threads = { "threads", 100, use_threads };
static const struct load_kind code = { "KiB of code", 64, use_code };
static const struct load_kind fast = { "KiB of fast memory", 64, use_fast_memory };

static void do_nothing(void)
{
}

static long long *peak;

/* Linux updates memory.stat only after many changes, so this makes some to user memory. */
static void note_kernel_memory(void)
{
	size_t len = sysconf(_SC_NPROCESSORS_ONLN) * MIB;
	void *memory = untouched(len);

	MUST(!madvise(memory, len, MADV_POPULATE_WRITE) && !munmap(memory, len + PAGE));
	*peak = number_in(CGROUP "/memory.stat", "kernel");
}

/*
 * What the first use costs is paid before the process joins the cgroup. One queue stays open, or
 * the binding would sometimes be freed, and then be made again in the cgroup.
 */
static int run_in_cgroup(const char *device, const struct load_kind *load, size_t count)
{
	MUST(wda_open(device, 0));
	load->run(device, 1, do_nothing);
	cgroup_enter();
	load->run(device, count, note_kernel_memory);
	return 0;
}

static long long kernel_memory(const char *device, const struct load_kind *load, size_t count)
{
	cgroup_create();
	MUST(!IN_CHILD(run_in_cgroup(device, load, count)));
	cgroup_remove();
	return *peak;
}

/* Returns the bytes that each unit adds between the small load and the large one. */
static long long bytes_for_each(const char *device, const struct load_kind *load)
{
	long long small, large, each;

	peak = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	small = kernel_memory(device, load, load->small);
	large = kernel_memory(device, load, 10 * load->small);
	each = (large - small) / (long long)(9 * load->small);
	dprintf(STDOUT_FILENO, "# Figures: %s: %zu %s take %lld KiB, and each more %lld bytes\n",
		device, load->small, load->name, small >> 10, each);
	return each;
}

PLAIN_FIXTURE(scale);

/* The rings are most of it, which shows that they are charged to their opener. */
TEST_F(scale, a_queue_takes_little_more_kernel_memory_than_its_rings)
{
	long long each = bytes_for_each(variant->device, &queues);

	EXPECT_LE(sizeof(struct wda_rings), each);
	EXPECT_GT(strcmp(variant->device, SOFT) ? 24 * KIB : 32 * KIB, each);
}

TEST_F(scale, a_job_in_a_ring_takes_no_kernel_memory)
{
	EXPECT_GT(64, bytes_for_each(variant->device, &ring));
}

TEST_F(scale, a_thread_takes_only_the_page_tables_of_its_stack)
{
	EXPECT_GT(800, bytes_for_each(variant->device, &threads));
}

TEST_F(scale, device_code_takes_only_page_tables)
{
	EXPECT_GT(32, bytes_for_each(variant->device, &code));
}

TEST_F(scale, fast_memory_takes_only_page_tables)
{
	EXPECT_GT(32, bytes_for_each(variant->device, &fast));
}

/* Threads that are empty jobs, which need no stacks. */
TEST_F_TIMEOUT(scale, a_thread_beyond_the_limit_is_refused_until_one_is_joined, 300)
{
	static struct wda_thread *all[MAX_THREADS + 1];
	static struct wda_job jobs[MAX_THREADS + 1];

	for (int i = 0; i <= MAX_THREADS; i++) {
		wda_prep_nop(&jobs[i]);
		all[i] = wda_thread_create_job(variant->device, &jobs[i]);
		ASSERT_EQ(i < MAX_THREADS ? 0 : -EAGAIN, wda_thread_start(all[i]));
	}
	EXPECT_NE(NULL, strstr(wda_last_error(), "16384 threads"));
	ASSERT_EQ(0, wda_thread_join(all[0], NULL));
	ASSERT_EQ(0, wda_thread_start(all[MAX_THREADS]));
	EXPECT_EQ(0, wda_thread_join(all[MAX_THREADS], NULL));
	EXPECT_STREQ(variant->device, wda_thread_device(all[MAX_THREADS]));
}

static double ms_for_each(const char *device, const struct load_kind *load, size_t count, int runs)
{
	struct timespec start, end;

	clock_gettime(CLOCK_MONOTONIC, &start);
	for (int run = 0; run < runs; run++)
		load->run(device, count, do_nothing);
	clock_gettime(CLOCK_MONOTONIC, &end);
	return ((double)(end.tv_sec - start.tv_sec) * 1e3 +
		(double)(end.tv_nsec - start.tv_nsec) / 1e6) / runs;
}

/* Ten small loads alternate with a large one, so that both are as open to a busy host. */
static int print_times(const char *device, const struct load_kind *load, size_t count)
{
	double small = INFINITY, large = INFINITY, spent = 0;

	for (int trial = 0; trial < MIN_TRIALS || spent < MIN_MS; trial++) {
		double ms = ms_for_each(device, load, 10 * count, 1);

		large = fmin(large, ms);
		small = fmin(small, ms_for_each(device, load, count, 10));
		spent += ms;
	}
	return dprintf(STDOUT_FILENO, "%-10s %5zu %-18s %9.3f ms; ten times that %9.3f ms: %4.1f\n",
		       device, count, load->name, small, large, large / small) < 0;
}

static int time_all(void)
{
	static const struct load_kind *const loads[] = { &threads, &fast, &ring, &code, &queues };
	int failed = 0;

	for (size_t i = 0; i < ARRAY_SIZE(loads); i++) {
		failed |= IN_CHILD(print_times(SOFT, loads[i], loads[i]->small));
		failed |= IN_CHILD(print_times(PCI, loads[i], loads[i]->small));
	}
	return !!failed;
}

int main(int argc, char **argv)
{
	return argc == 2 && !strcmp(argv[1], "--time") ? time_all() : test_harness_run(argc, argv);
}
