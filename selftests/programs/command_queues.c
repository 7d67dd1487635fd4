// SPDX-License-Identifier: MIT
/* Tests command queues, events and traces. */
#include <pthread.h>

#include "support/grid.h"

GRID_FIXTURE(commands);

/* Appends its digit to a number. */
static WD_KERNEL void append(struct wda_core *core)
{
	long *number = COMMON(long *, 0);

	*number = *number * 10 + COMMON(long, 1);
}

static struct wda_program *appender(struct wda_grid *grid, long *number, long digit)
{
	struct wda_program *program = wda_program_create(grid);

	add(program, append, ONE(digit % 8, 0), ARGS(WORD(number), digit));
	return program;
}

static WD_KERNEL void wait_at_gate(struct wda_core *core)
{
	int *gate = COMMON(int *, 0);

	__atomic_store_n(gate, 1, __ATOMIC_RELEASE);
	while (__atomic_load_n(gate, __ATOMIC_ACQUIRE) != 2)
		wda_yield(core);
}

/* Returns when a kernel runs on core (@x, 0), as it does until open_gate(). */
static void close_gate(struct wda_grid *grid, struct wda_cq *cq, int *gate, unsigned int x)
{
	struct wda_program *program = wda_program_create(grid);

	*gate = 0;
	add(program, wait_at_gate, ONE(x, 0), ARGS(WORD(gate)));
	MUST(!wda_enqueue_launch(cq, program));
	MUST(EVENTUALLY(__atomic_load_n(gate, __ATOMIC_ACQUIRE)));
}

static void open_gate(int *gate)
{
	__atomic_store_n(gate, 2, __ATOMIC_RELEASE);
}

TEST_F(commands, queues_run_side_by_side_unless_they_want_the_same_core)
{
	struct wda_cq *other = wda_cq_create(self->grid);
	long number = 0, held_up = 0;
	int gate;

	close_gate(self->grid, self->cq, &gate, 2);
	OK(wda_enqueue_launch(self->cq, appender(self->grid, &number, 9)));
	OK(run(other, appender(self->grid, &number, 4)));
	OK(run(other, appender(self->grid, &number, 3)));
	OK(wda_enqueue_launch(other, appender(self->grid, &held_up, 2)));
	EXPECT_EQ(-ETIMEDOUT, wda_finish(other, 50));
	EXPECT_TRUE(number == 43 && !held_up);
	open_gate(&gate);
	OK(wda_finish(other, PATIENCE_MS));
	OK(wda_finish(self->cq, PATIENCE_MS));
	EXPECT_TRUE(number == 439 && held_up == 2);
}

TEST_F(commands, a_launch_that_waits_for_cores_is_not_overtaken)
{
	struct wda_cq *wide = wda_cq_create(self->grid), *narrow = wda_cq_create(self->grid);
	long number = 0, unused = 0;
	int gate;

	close_gate(self->grid, self->cq, &gate, 2);
	add(self->program, append, ONE(3, 0), ARGS(WORD(&number), 1));
	add(self->program, add_to, ONE(2, 0), ARGS(WORD(&unused), 0));
	OK(wda_enqueue_launch(wide, self->program));
	OK(wda_enqueue_launch(narrow, appender(self->grid, &number, 3)));
	EXPECT_EQ(-ETIMEDOUT, wda_finish(narrow, 50));
	open_gate(&gate);
	OK(wda_finish(narrow, PATIENCE_MS));
	EXPECT_EQ(13, number);
}

TEST_F(commands, events_order_one_queue_after_another)
{
	struct wda_cq *other = wda_cq_create(self->grid);
	struct wda_event first, second, none;
	long number = 0;
	int gate;

	OK(wda_enqueue_event(other, &none));
	OK(wda_event_wait(&none, 0));
	close_gate(self->grid, self->cq, &gate, 7);
	OK(wda_enqueue_launch(self->cq, appender(self->grid, &number, 1)));
	OK(wda_enqueue_event(self->cq, &first));
	OK(wda_enqueue_wait(other, &first));
	OK(wda_enqueue_launch(other, appender(self->grid, &number, 2)));
	OK(wda_enqueue_event(other, &second));
	OK(wda_enqueue_wait(self->cq, &second));
	OK(wda_enqueue_launch(self->cq, appender(self->grid, &number, 3)));

	EXPECT_EQ(-ETIMEDOUT, wda_event_wait(&second, 50));
	EXPECT_EQ(-ETIMEDOUT, wda_event_wait(&first, 0));
	EXPECT_EQ(0, number);
	open_gate(&gate);
	OK(wda_event_wait(&second, PATIENCE_MS));
	OK(wda_finish(self->cq, PATIENCE_MS));
	EXPECT_EQ(123, number);
	wda_cq_destroy(other);
	OK(wda_event_wait(&second, 0));
	REFUSED(EINVAL, wda_finish(other, 0), "has been destroyed");
	REFUSED(EINVAL, wda_enqueue_wait(self->cq, &(struct wda_event){ 0 }), "not been enqueued");
}

static WD_KERNEL void multiply_page(struct wda_core *core)
{
	*(long *)wda_page(core, COMMON(void *, 0), 0) *= COMMON(long, 1);
}

TEST_F(commands, a_trace_replays_with_the_recorded_arguments_and_the_present_data)
{
	const struct wda_buffer_config config = { .page_size = sizeof(long), .rows = 1 };
	struct wda_buffer *buffer = wda_buffer_create(self->grid, &config);
	struct wda_kernel *kernel = add(self->program, multiply_page, ONE(5, 5), NULL, 0);
	struct wda_trace *trace;
	long in = 1, out = 0;

	OK(wda_trace_begin(self->cq));
	OK(wda_enqueue_write(self->cq, buffer, 0, &in, sizeof(in)));
	for (long factor = 2; factor <= 5; factor++) {
		OK(wda_kernel_set_common_args(kernel, ARGS(WORD(buffer), factor)));
		OK(wda_enqueue_launch(self->cq, self->program));
	}
	OK(wda_enqueue_read(self->cq, &out, buffer, 0, sizeof(out)));
	REFUSED(EBUSY, wda_finish(self->cq, 0), "recording");
	REFUSED(EBUSY, wda_enqueue_event(self->cq, &(struct wda_event){ 0 }), "cannot have events");
	REFUSED(EBUSY, wda_trace_begin(self->cq), "already recording");
	trace = wda_trace_end(self->cq);
	NOT_MADE(EINVAL, wda_trace_end(self->cq), "not recording");
	OK(wda_finish(self->cq, PATIENCE_MS));
	EXPECT_EQ(0, out);

	OK(wda_kernel_set_common_args(kernel, ARGS(WORD(buffer), 1000)));
	wda_program_destroy(self->program);
	wda_buffer_destroy(buffer);
	for (in = 1; in <= 3; in++) {
		struct wda_cq *cq = wda_cq_create(self->grid);

		OK(wda_enqueue_trace(cq, trace));
		OK(wda_finish(cq, PATIENCE_MS));
		EXPECT_EQ(120 * in, out);
	}
}

static struct wda_trace *repeat(struct wda_cq *cq, struct wda_program *program,
				struct wda_trace *trace, int times)
{
	MUST(!wda_trace_begin(cq));
	for (int err = 0; times-- && !err;)
		err = program ? wda_enqueue_launch(cq, program) : wda_enqueue_trace(cq, trace);
	return wda_trace_end(cq);
}

TEST_F(commands, a_replay_is_one_submission_however_long)
{
	long counter = 0;
	struct wda_trace *hundred = repeat(self->cq, adder(self->grid, &counter, 1), NULL, 100);
	struct wda_trace *thousand = repeat(self->cq, NULL, hundred, 10);
	long long jobs;

	OK(wda_enqueue_trace(self->cq, repeat(self->cq, NULL, hundred, 0)));
	OK(wda_enqueue_trace(self->cq, hundred));
	wda_trace_destroy(hundred);
	OK(wda_finish(self->cq, PATIENCE_MS));
	EXPECT_EQ(100, counter);
	jobs = COUNTER("jobs");
	OK(wda_enqueue_trace(self->cq, thousand));
	OK(wda_finish(self->cq, PATIENCE_MS));
	EXPECT_EQ(1100, counter);
	/* Waits and wakes, at the two ends. */
	EXPECT_GT(10, COUNTER("jobs") - jobs);
}

TEST_F(commands, traces_are_bounded_and_give_their_memory_back)
{
	long counter = 0;
	struct wda_program *program = adder(self->grid, &counter, 1);
	struct wda_trace *large = repeat(self->cq, program, NULL, 10000);

	ASSERT_NE(NULL, large);
	/* One with a command left out would do the wrong thing. */
	NOT_MADE(ENOSPC, repeat(self->cq, program, NULL, 10000), "too little trace memory");
	wda_trace_destroy(large);
	EXPECT_NE(NULL, repeat(self->cq, program, NULL, 10000));
	EXPECT_EQ(0, counter);
}

TEST_F(commands, a_grid_has_sixteen_queues)
{
	struct wda_cq *last = NULL;

	for (int i = 1; i < WDA_CQS_PER_GRID; i++)
		ASSERT_NE(NULL, (last = wda_cq_create(self->grid)));
	NOT_MADE(EMFILE, wda_cq_create(self->grid), "16 command queues at most");
	wda_cq_destroy(last);
}

#define THREADS		4
#define LAUNCHES	100

/* Each thread shares a core with the one before it. */
static void *use_grid(void *grid)
{
	static unsigned int threads;
	unsigned int x = __atomic_fetch_add(&threads, 1, __ATOMIC_RELAXED);
	struct wda_program *program = wda_program_create(grid);
	struct wda_cq *cq = wda_cq_create(grid);
	long counter = 0;

	add(program, add_to, AREA(x, 0, 2, 1), ARGS(WORD(&counter), 1));
	for (long i = 1; i <= LAUNCHES; i++)
		MUST(!run(cq, program) && counter == 2 * i);
	return NULL;
}

TEST_F(commands, threads_wait_on_one_grid_at_once)
{
	pthread_t threads[THREADS];

	for (int i = 0; i < THREADS; i++)
		ASSERT_EQ(0, pthread_create(&threads[i], NULL, use_grid, self->grid));
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
}

static void *finish(void *cq)
{
	return (void *)(intptr_t)wda_finish(cq, PATIENCE_MS);
}

TEST_F(commands, a_cancel_drops_every_queue_and_each_reports_it)
{
	struct wda_cq *other = wda_cq_create(self->grid), *idle = wda_cq_create(self->grid);
	struct wda_event before, after;
	pthread_t waiter;
	long number = 0;
	void *outcome;
	int gate;

	OK(wda_enqueue_launch(self->cq, appender(self->grid, &number, 1)));
	OK(wda_enqueue_event(self->cq, &before));
	close_gate(self->grid, self->cq, &gate, 2);
	OK(wda_enqueue_event(self->cq, &after));
	OK(wda_enqueue_launch(other, appender(self->grid, &number, 2)));
	ASSERT_EQ(0, pthread_create(&waiter, NULL, finish, other));
	OK(wda_grid_cancel(self->grid));
	open_gate(&gate);
	pthread_join(waiter, &outcome);
	EXPECT_EQ(-ECANCELED, (intptr_t)outcome);

	OK(wda_event_wait(&before, 0));
	REFUSED(ECANCELED, wda_event_wait(&after, 0), "cancelled");
	REFUSED(ECANCELED, wda_enqueue_wait(idle, &after), "cancelled");
	REFUSED(ECANCELED, wda_enqueue_launch(self->cq, appender(self->grid, &number, 3)),
		"cancelled");
	REFUSED(ECANCELED, wda_finish(self->cq, 0), "cancelled");
	OK(wda_finish(self->cq, 0));
	OK(wda_finish(idle, 0));
	OK(run(self->cq, appender(self->grid, &number, 4)));
	OK(run(other, appender(self->grid, &number, 5)));
	EXPECT_EQ(145, number);
}

static int use_parents_grid(struct wda_grid *grid, struct wda_cq *cq, const char *device)
{
	bool refused = wda_finish(cq, -1) == -ECANCELED && strstr(wda_last_error(), "parent");

	wda_grid_close(grid);
	return !refused || !grid_works(wda_grid_open(device, 0));
}

TEST_F(commands, a_child_is_refused_and_leaves_the_parents_launch_alone)
{
	int gate;

	close_gate(self->grid, self->cq, &gate, 0);
	EXPECT_EQ(0, IN_CHILD(use_parents_grid(self->grid, self->cq, variant->device)));
	open_gate(&gate);
	OK(wda_finish(self->cq, PATIENCE_MS));
}

TEST_HARNESS_MAIN
