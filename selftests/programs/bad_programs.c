// SPDX-License-Identifier: MIT
/* Tests that each kind of bad program gets a diagnosis, and leaves its grid working. */
#include <pthread.h>

#include "support/grid.h"

GRID_FIXTURE(bad);

static WD_KERNEL void starve(struct wda_core *core)
{
	wda_cb_wait(core, 1, 2);
}

static WD_KERNEL void overfeed(struct wda_core *core)
{
	for (;;) {
		wda_cb_reserve(core, 0, 1);
		wda_cb_push(core, 0, 1);
	}
}

static WD_KERNEL void wait_for_neighbour(struct wda_core *core)
{
	wda_semaphore_wait_min(core, 2, 5);
	wda_semaphore_add(core, 2, (wda_core_x(core) + 1) % 8, wda_core_y(core), 1);
}

TEST_F(bad, a_deadlock_names_each_waiting_kernel_and_its_wait)
{
	long ended = 0;

	OK(wda_program_add_cb(self->program, 0, 16, 4, ONE(1, 2)));
	OK(wda_program_add_cb(self->program, 1, 16, 4, ONE(1, 2)));
	OK(wda_program_add_semaphore(self->program, 2, 4, EVERYWHERE));
	add(self->program, starve, ONE(1, 2), NULL, 0);
	add(self->program, overfeed, ONE(1, 2), NULL, 0);
	add(self->program, wait_for_neighbour, EVERYWHERE, NULL, 0);
	add(self->program, add_to, ONE(1, 2), ARGS(WORD(&ended), 1));
	for (int launch = 1; launch <= 2; launch++) {
		int lines = 0;

		OK(wda_enqueue_launch(self->cq, self->program));
		REFUSED(EDEADLK, wda_finish(self->cq, -1), variant->device);
		EXPECT_EQ(launch, ended);
		for (const char *at = wda_last_error(); (at = strchr(at, '\n')); at++)
			lines++;
		EXPECT_EQ(66, lines);
		SAID("on core (1, 2) waits for 2 page(s) in circular buffer 1\n");
		SAID("on core (1, 2) waits to reserve 1 page(s) of circular buffer 0\n");
		SAID("on core (7, 7) waits for semaphore 2 to be 5 or more, and it is 4");
		SAID("\n  starve on core (1, 2) waits for 2");
		SAID("\n  overfeed on core (1, 2) waits to");
		SAID("\n  wait_for_neighbour on core (0, 0) waits");
	}
}

TEST_F(bad, a_deadlock_is_found_by_a_full_queue_and_by_polling_too)
{
	int err = 0, taken = 0;

	OK(wda_program_add_cb(self->program, 1, 16, 4, ONE(0, 0)));
	add(self->program, starve, ONE(0, 0), NULL, 0);
	while (!(err = wda_enqueue_launch(self->cq, self->program)))
		taken++;
	REFUSED(EDEADLK, err, "starve");
	EXPECT_EQ(256, taken);
	REFUSED(EDEADLK, wda_finish(self->cq, 0), "starve");
	OK(wda_enqueue_launch(self->cq, self->program));
	EXPECT_TRUE(EVENTUALLY(wda_finish(self->cq, 0) == -EDEADLK));
}

static NOINLINE long recurse(long depth)
{
	volatile char frame[512];

	frame[depth] = 1;
	return depth ? recurse(depth - 1) + frame[depth] : 0;
}

/* No kernel calls it by name, so it is left to the CPU. */
static void wait_on_the_cpu(struct wda_core *core)
{
	asm volatile("nop");
	wda_yield(core);
}

static void (*volatile by_pointer)(struct wda_core *core) = wait_on_the_cpu;

enum mistake {
	NO_CB, HUGE_CB, TOO_MANY_PAGES, WRAP, PUSH, POP, NO_ARG, NO_COMMON_ARG, NO_SEMAPHORE,
	OFF_GRID, EMPTY_RANGE, WIDE_RANGE, NOT_FAST, PAST_FAST, NO_BUFFER, NO_PAGE, NO_SHARD, EXIT,
	/* On the CPU, these are the whole process's. */
	FAULT, PAST_CORE, OVERFLOW, DIVISION, WRONG_SIDE, MISTAKES
};

static const struct {
	int error;
	const char *text;
} diagnoses[MISTAKES] = {
	{ EINVAL, "uses circular buffer 1, which that core does not have" },
	{ EINVAL, "uses circular buffer 32," },
	{ EINVAL, "asks for 4 pages of circular buffer 0, which has only 3" },
	{ EINVAL, "asks for 2 pages from page 2 of circular buffer 0, which would wrap" },
	{ EINVAL, "pushes 2 page(s) to circular buffer 0, which has room for 1" },
	{ EINVAL, "pops 3 page(s) from circular buffer 0, which holds 2" },
	{ EINVAL, "reads argument 0, and has only 0" },
	{ EINVAL, "reads common argument 2, and has only 2" },
	{ EINVAL, "uses semaphore 0 of core (0, 0), which has no such semaphore" },
	{ EINVAL, "uses core (8, 1), which is outside the 8 by 8 grid" },
	{ EINVAL, "multicasts to a range with no cores" },
	{ EINVAL, "uses core (4294967296, 0)" },
	{ EINVAL, "which are not in that core's fast memory" },
	{ EINVAL, "uses 1048577 bytes" },
	{ EINVAL, "uses 0x0 as a buffer" },
	{ EINVAL, "uses page 3 of a buffer that has only 3" },
	{ EINVAL, "its shard of a buffer that is not on that core" },
	{ ECANCELED, "ended its thread" },
	{ EFAULT, "failed: bad pointer: cannot write address 0x12, in misuse, on " },
	{ EFAULT, "cannot write address" },
	{ EOVERFLOW, "in recurse under misuse" },
	{ EDOM, "division by zero" },
	{ ENOEXEC, "waits in a function that has no code for the device" },
};

static WD_KERNEL void misuse(struct wda_core *core)
{
	const struct wda_buffer *buffer = COMMON(void *, 1);
	char *page = wda_cb_reserve(core, 0, 2), local = 0;
	long which = COMMON(long, 0);
	struct wda_range range = { ~0U, 0, 2, which == WIDE_RANGE };

	wda_cb_push(core, 0, 2);
	if (which == NO_CB || which == HUGE_CB)
		wda_cb_wait(core, which == NO_CB ? 1 : 32, 1);
	if (which == TOO_MANY_PAGES)
		wda_cb_wait(core, 0, 4);
	if (which == PUSH)
		wda_cb_push(core, 0, 2);
	wda_cb_pop(core, 0, which == POP ? 3 : 2);
	if (which == WRAP)
		wda_cb_reserve(core, 0, 2);
	if (which == NO_ARG)
		wda_arg(core, 0);
	if (which == NO_COMMON_ARG)
		wda_common_arg(core, 2);
	if (which == NO_SEMAPHORE || which == OFF_GRID)
		wda_semaphore_set(core, 0, which == OFF_GRID ? 8 : 0, which == OFF_GRID, 1);
	if (which == EMPTY_RANGE || which == WIDE_RANGE)
		wda_semaphore_multicast(core, 0, &range, 1);
	if (which == NOT_FAST || which == PAST_FAST)
		wda_core_write(core, 0, 0, which == NOT_FAST ? &local : page, page,
			       which == NOT_FAST ? 1 : MIB + 1);
	if (which == NO_BUFFER || which == NO_PAGE)
		wda_page(core, which == NO_PAGE ? buffer : NULL, 3);
	if (which == NO_SHARD)
		wda_shard(core, buffer);
	if (which == EXIT)
		pthread_exit(NULL);
	if (which == FAULT || which == PAST_CORE)
		*(volatile char *)(which == FAULT ? (char *)which : page + MIB) = 1;
	if (which == OVERFLOW)
		*page = (char)recurse(100);
	if (which == DIVISION)
		*page = (char)(7 / (wda_core_x(core) - 3));
	if (which == WRONG_SIDE)
		by_pointer(core);
}

TEST_F(bad, each_mistake_of_a_kernel_is_named)
{
	struct wda_buffer *buffer = wda_buffer_create(self->grid, &(struct wda_buffer_config){
		WDA_MEMORY_FAST, WDA_INTERLEAVED, 8, 3, 1, { 0, 0, 3, 1 },
	});
	struct wda_kernel *kernel = add(self->program, misuse, ONE(3, 4), NULL, 0);

	OK(wda_grid_set_stack_size(self->grid, 32 * KIB));
	OK(wda_program_add_cb(self->program, 0, 8, 3, ONE(3, 4)));
	for (int which = 0; which < (ON_DEVICE ? MISTAKES : FAULT); which++) {
		OK(wda_kernel_set_common_args(kernel, ARGS(which, WORD(buffer))));
		/* As on that CPU, it gives 0. */
		if (ON_ARM64 && which == DIVISION) {
			OK(run(self->cq, self->program));
			continue;
		}
		REFUSED(diagnoses[which].error, run(self->cq, self->program),
			diagnoses[which].text);
		SAID("misuse on core (3, 4) ");
		if (which == FAULT)
			SAID(variant->device);
	}
	OK(wda_kernel_set_common_args(kernel, ARGS(MISTAKES, WORD(buffer))));
	OK(run(self->cq, self->program));
	REFUSED(EBUSY, wda_grid_set_stack_size(self->grid, MIB), "fixed");
}

static WD_KERNEL void use_the_hosts_call(struct wda_core *core)
{
	*COMMON(int *, 1) = wda_finish(COMMON(void *, 0), -1);
}

TEST_F(bad, a_kernel_that_waits_for_its_own_queue_is_refused)
{
	int result = 0;

	add(self->program, use_the_hosts_call, ONE(0, 0), ARGS(WORD(self->cq), WORD(&result)));
	OK(run(self->cq, self->program));
	EXPECT_EQ(-EDEADLK, result);
}

static WD_KERNEL void take_mutex(struct wda_core *core)
{
	pthread_mutex_lock(COMMON(void *, 0));
}

TEST_F(bad, a_call_that_cannot_be_cancelled_does_not_hang_the_host)
{
	pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

	pthread_mutex_lock(&mutex);
	add(self->program, take_mutex, ONE(1, 0), ARGS(WORD(&mutex)));
	OK(wda_enqueue_launch(self->cq, self->program));
	wda_program_destroy(self->program);
	/* glibc's mark of a mutex that has a waiter */
	ASSERT_TRUE(EVENTUALLY(__atomic_load_n(&mutex.__data.__lock, __ATOMIC_RELAXED) == 2));
	REFUSED(EBUSY, wda_grid_cancel(self->grid), "take_mutex on core (1, 0) is in a call");
	REFUSED(ECANCELED, wda_finish(self->cq, -1), "cancelled");
	pthread_mutex_unlock(&mutex);
	OK(wda_grid_cancel(self->grid));
}

TEST_F(bad, bad_placing_is_refused_before_the_launch)
{
	const struct wda_range set[] = { { 0, 0, 1, 1 }, { 6, 7, 2, 2 } };
	struct wda_program *program = self->program;
	struct wda_kernel *kernel = NULL;
	long counter = 0;

	REFUSED(EINVAL, wda_enqueue_launch(self->cq, program), "the program has no kernel");
	NOT_MADE(EINVAL, wda_program_add_kernel(program, add_to, set, 2),
		 "core (7, 8) is outside the 8 by 8 grid of");
	NOT_MADE(EINVAL, wda_program_add_kernel(program, add_to, AREA(~0U, 0, 2, 1)), "outside");
	NOT_MADE(EINVAL, wda_program_add_kernel(program, add_to, AREA(1, 1, 0, 1)), "has no cores");
	NOT_MADE(EINVAL, wda_program_add_kernel(program, add_to, set, 0), "is empty");
	NOT_MADE(EINVAL, wda_program_add_kernel(program, NULL, set, 1), "needs a function");
	NOT_MADE(EINVAL, wda_program_add_kernel(NULL, add_to, set, 1), "NULL");
	if (ON_DEVICE) {
		NOT_MADE(ENOEXEC, wda_program_add_kernel(program, wait_on_the_cpu, set, 1),
			 "has no code for ");
		SAID(variant->device);
	}
	for (int i = 0; i < WDA_KERNELS_PER_CORE; i++)
		kernel = add(program, add_to, ONE(1, 1), ARGS(WORD(&counter), 1));
	NOT_MADE(ENOSPC, wda_program_add_kernel(program, add_to, EVERYWHERE),
		 "core (1, 1) already has its 8 kernels");
	REFUSED(EINVAL, wda_kernel_set_args(kernel, 0, 1, ARGS(1)), "not placed on core (0, 1)");
	REFUSED(EINVAL, wda_kernel_set_args(kernel, 8, 1, ARGS(1)), "outside");
	REFUSED(EINVAL, wda_kernel_set_common_args(kernel, (void *)set, 257), "at most 256");

	OK(wda_program_add_cb(program, 31, 8, 1, ONE(2, 2)));
	OK(wda_program_add_semaphore(program, 15, 0, ONE(2, 2)));
	REFUSED(EEXIST, wda_program_add_cb(program, 31, 8, 1, EVERYWHERE),
		"core (2, 2) already has circular buffer 31");
	REFUSED(EEXIST, wda_program_add_semaphore(program, 15, 0, EVERYWHERE), "semaphore 15");
	REFUSED(EINVAL, wda_program_add_cb(program, 32, 8, 1, EVERYWHERE), "below 32");
	REFUSED(EINVAL, wda_program_add_cb(program, 0, 8, 0, EVERYWHERE), "size above 0");
	REFUSED(EINVAL, wda_program_add_semaphore(program, 16, 0, EVERYWHERE), "below 16");
	REFUSED(ENOSPC, wda_program_add_cb(program, 0, SIZE_MAX / 2 + 2, 2, EVERYWHERE),
		"too little fast memory");

	/* None of that has left a trace. */
	OK(run(self->cq, program));
	EXPECT_EQ(WDA_KERNELS_PER_CORE, counter);
	REFUSED(EBUSY, wda_program_add_cb(program, 0, 8, 1, EVERYWHERE), "has been built");
}

static WD_KERNEL void count_for_ever(struct wda_core *core)
{
	for (long *counter = COMMON(long *, 0);;)
		__atomic_fetch_add(counter, 1, __ATOMIC_RELAXED);
}

static struct wda_cq *start_counting(struct wda_grid *grid, long *counter)
{
	struct wda_program *program = wda_program_create(grid);
	struct wda_cq *cq = wda_cq_create(grid);

	add(program, count_for_ever, EVERYWHERE, ARGS(WORD(counter)));
	MUST(!wda_enqueue_launch(cq, program));
	return cq;
}

SETTINGS_FIXTURE(endless);

TEST_F(endless, an_endless_program_shares_the_device_and_stops_at_the_close)
{
	struct wda_grid *grid = wda_grid_open(variant->device, 0);
	long *counter = untouched(PAGE), last;
	struct wda_cq *cq = start_counting(grid, counter);

	ASSERT_TRUE(EVENTUALLY(__atomic_load_n(counter, __ATOMIC_RELAXED)));
	REFUSED(ETIMEDOUT, wda_finish(cq, 50), "; count_for_ever is running on core (");
	EXPECT_EQ(0, IN_CHILD(!grid_works(wda_grid_open(variant->device, 0))));
	wda_grid_close(grid);
	last = *counter;
	EXPECT_TRUE(device_works(variant->device));
	EXPECT_EQ(last, __atomic_load_n(counter, __ATOMIC_RELAXED));
}

TEST_F(endless, the_time_limit_ends_an_endless_program_but_not_an_idle_grid)
{
	struct wda_grid *grid = wda_grid_open(variant->device, 0);
	long counter = 0;

	SET("max_job_ms", "300");
	REFUSED(ETIME, wda_finish(start_counting(grid, &counter), PATIENCE_MS), "count_for_ever");
	EXPECT_TRUE(grid_works(grid));
	usleep(400000);
	EXPECT_TRUE(grid_works(grid));
}

TEST_F(endless, a_program_ends_when_its_device_is_taken_away)
{
	struct wda_grid *grid = wda_grid_open(variant->device, 0);
	long counter = 0;
	struct wda_cq *cq = start_counting(grid, &counter);

	ASSERT_TRUE(EVENTUALLY(__atomic_load_n(&counter, __ATOMIC_RELAXED)));
	SET("isolate", "1");
	REFUSED(ENODEV, wda_finish(cq, PATIENCE_MS), "went away");
	REFUSED(ENODEV, run(cq, adder(grid, &counter, 1)), "out of service");
	SET("isolate", "0");
	EXPECT_TRUE(grid_works(grid));
	wda_grid_close(grid);
	EXPECT_TRUE(all_queues_are_free(variant->device));
}

SETTINGS_FIXTURE(one_queue);

TEST_F(one_queue, with_too_few_queues_a_grid_that_names_no_device_uses_the_cpu)
{
	const char *other = strcmp(variant->device, SOFT) != 0 ? SOFT : PCI;
	struct wda_grid *grid;

	need_devices(_metadata, "pci_and_soft");
	SET("max_user_instances", "1");
	let_everyone_open(variant->device);
	become_user(NOBODY);
	ASSERT_EQ(NULL, wda_open(other, 0));
	NOT_MADE(EDQUOT, wda_grid_open(variant->device, 0), variant->device);
	grid = wda_grid_open(NULL, 0);
	ASSERT_NE(NULL, grid);
	EXPECT_STREQ("host", wda_grid_info(grid)->device);
	EXPECT_TRUE(grid_works(grid));
}

TEST_HARNESS_MAIN
