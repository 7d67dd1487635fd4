// SPDX-License-Identifier: MIT
/* Has the scenes that use a grid. Adjacent cores have different workers, if there are two. */
#include <setjmp.h>
#include <sys/mman.h>

#include "scenes.h"

#define CORES	4
#define PAGES	8

static const struct wda_range row = { 0, 0, CORES, 1 };

struct rig {
	struct wda_grid *grid;
	struct wda_cq *cq;
	struct wda_buffer *buffer;	/* of PAGES longs */
	long values[CORES];
	char *arrays[CORES];
	int began, may_end;
};

static struct rig open_rig(void)
{
	const struct wda_buffer_config config = {
		.memory = WDA_MEMORY_FAST, .page_size = sizeof(long), .rows = PAGES,
	};
	struct wda_grid *grid = wda_grid_open(NULL, 0);
	struct rig rig = { grid, wda_cq_create(grid), wda_buffer_create(grid, &config) };

	CHECK(rig.cq && rig.buffer);
	return rig;
}

static struct rig *rig_of(struct wda_core *core)
{
	return (struct rig *)wda_common_arg(core, 0);
}

static void add_kernel(struct wda_program *program, void (*function)(struct wda_core *),
		       struct rig *rig)
{
	struct wda_kernel *kernel = wda_program_add_kernel(program, function, &row, 1);

	CHECK(kernel && !wda_kernel_set_common_args(kernel, &(uint64_t){ (uintptr_t)rig }, 1));
}

/* @second may be NULL. */
static void launch(struct rig *rig, void (*first)(struct wda_core *),
		   void (*second)(struct wda_core *))
{
	struct wda_program *program = wda_program_create(rig->grid);

	add_kernel(program, first, rig);
	if (second)
		add_kernel(program, second, rig);
	CHECK(!wda_program_add_cb(program, 0, sizeof(long), 2, &row, 1));
	CHECK(!wda_program_add_semaphore(program, 0, 0, &row, 1));
	CHECK(!wda_enqueue_launch(rig->cq, program));
	wda_program_destroy(program);
}

static void run_once(void (*first)(struct wda_core *), void (*second)(struct wda_core *))
{
	struct rig rig = open_rig();

	launch(&rig, first, second);
	CHECK(!wda_finish(rig.cq, -1));
	wda_grid_close(rig.grid);
}

static void read_pages(struct wda_core *core)
{
	for (int i = 0; i < PAGES; i++) {
		wda_page_read(core, wda_cb_reserve(core, 0, 1), rig_of(core)->buffer, i);
		wda_cb_push(core, 0, 1);
	}
}

static void sum_pages(struct wda_core *core)
{
	for (int i = 0; i < PAGES; i++) {
		rig_of(core)->values[wda_core_x(core)] += *(long *)wda_cb_wait(core, 0, 1);
		wda_cb_pop(core, 0, 1);
	}
}

static void *sum_on_each_core(void *grid)
{
	const struct wda_buffer_config config = { .page_size = sizeof(long), .rows = PAGES };
	struct rig rig = { grid, wda_cq_create(grid), wda_buffer_create(grid, &config) };
	long pages[PAGES], back[PAGES];

	for (long round = 1; round <= 5; round++) {
		for (int i = 0; i < PAGES; i++)
			pages[i] = round;
		memset(rig.values, 0, sizeof(rig.values));
		CHECK(!wda_enqueue_write(rig.cq, rig.buffer, 0, pages, sizeof(pages)));
		launch(&rig, read_pages, sum_pages);
		CHECK(!wda_enqueue_read(rig.cq, back, rig.buffer, 0, sizeof(back)));
		CHECK(!wda_finish(rig.cq, -1) && !memcmp(pages, back, sizeof(back)));
		for (int i = 0; i < CORES; i++)
			CHECK(rig.values[i] == round * PAGES);
	}
	wda_buffer_destroy(rig.buffer);
	wda_cq_destroy(rig.cq);
	return NULL;
}

SCENE(grid_shared_by_threads)
{
	struct wda_grid *grid = wda_grid_open(NULL, 0);

	CHECK(grid);
	in_pthreads(sum_on_each_core, grid);
	wda_grid_close(grid);
}

/* One value goes round the cores twice, with each way to signal and to wait. */
static void relay(struct wda_core *core)
{
	unsigned int x = wda_core_x(core), next = (x + 1) % CORES;
	long *value = rig_of(core)->values;

	wda_semaphore_wait(core, 0, !!x);
	++*value;
	wda_semaphore_set(core, 0, next, 0, 1);
	wda_semaphore_wait_min(core, 0, x ? 2 : 1);
	++*value;
	wda_semaphore_add(core, 0, next, 0, 1);
}

SCENE(grid_semaphores)
{
	struct rig rig = open_rig();

	for (int i = 0; i < 10; i++)
		launch(&rig, relay, NULL);
	CHECK(!wda_finish(rig.cq, -1) && rig.values[0] == 10L * 2 * CORES);
	wda_grid_close(rig.grid);
}

SCENE(grid_events_and_traces)
{
	struct rig rig = open_rig();
	struct wda_cq *writer = wda_cq_create(rig.grid);
	long pages[PAGES] = { 1 };
	struct wda_trace *trace;
	struct wda_event event;

	CHECK(!wda_trace_begin(rig.cq));
	launch(&rig, read_pages, sum_pages);
	trace = wda_trace_end(rig.cq);
	for (long round = 1; round <= 5; round++) {
		CHECK(!wda_enqueue_write(writer, rig.buffer, 0, pages, sizeof(pages)));
		CHECK(!wda_enqueue_event(writer, &event) && !wda_enqueue_wait(rig.cq, &event));
		CHECK(!wda_enqueue_trace(rig.cq, trace) && !wda_enqueue_event(rig.cq, &event));
		CHECK(!wda_event_wait(&event, -1) && rig.values[CORES - 1] == round);
	}
	wda_grid_close(rig.grid);
}

/* Its size is not a constant, so that the array is on the kernel's own stack. */
static __attribute__((noinline)) void with_array(struct wda_core *core,
						 void (*run)(struct wda_core *core))
{
	size_t size = 100 + wda_core_x(core);
	char *array = __builtin_alloca(size);

	CHECK(!gethostname(array, size));
	rig_of(core)->arrays[wda_core_x(core)] = array;
	run(core);
	CHECK(strlen(array) < size);
}

static void wait_for_ever(struct wda_core *core)
{
	wda_semaphore_wait(core, 0, 1);
}

static void sleep_until_told(struct wda_core *core)
{
	raise_flag(&rig_of(core)->began);
	await_flag(&rig_of(core)->may_end);
}

static void deadlock(struct wda_core *core)
{
	with_array(core, wait_for_ever);
}

static void oversleep(struct wda_core *core)
{
	with_array(core, sleep_until_told);
}

static void lack_argument(struct wda_core *core)
{
	CHECK(wda_arg(core, 0));
}

static void fill_stack(struct wda_core *core)
{
	use_stack();
}

SCENE(grid_used_after_failures)
{
	struct rig rig = open_rig();

	launch(&rig, deadlock, NULL);
	CHECK(wda_finish(rig.cq, -1) == -EDEADLK);
	launch(&rig, fill_stack, lack_argument);
	CHECK(wda_finish(rig.cq, -1) == -EINVAL);
	launch(&rig, oversleep, NULL);
	await_flag(&rig.began);
	CHECK(!wda_grid_cancel(rig.grid) && wda_finish(rig.cq, -1) == -ECANCELED);
	launch(&rig, fill_stack, NULL);
	CHECK(!wda_finish(rig.cq, -1));
	wda_grid_close(rig.grid);
}

SCENE(grid_closed_under_kernels)
{
	size_t size = getpagesize();
	struct rig rig = open_rig();
	char *page;

	launch(&rig, deadlock, NULL);
	CHECK(wda_finish(rig.cq, -1) == -EDEADLK);
	wda_grid_close(rig.grid);

	page = (char *)((uintptr_t)rig.arrays[0] & -size);
	CHECK(mmap(page, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == page);
	memset(page, 1, size);
	munmap(page, size);
}

static void jump_after_a_turn(struct wda_core *core)
{
	jmp_buf place;

	if (setjmp(place))
		return;
	wda_yield(core);
	longjmp(place, 1);
}

SCENE(grid_with_long_jumps)
{
	run_once(jump_after_a_turn, jump_after_a_turn);
}

static void keep_memory(struct wda_core *core)
{
	*(void **)wda_page(core, rig_of(core)->buffer, wda_core_x(core)) = malloc(100);
}

static void hold_memory(struct wda_core *core)
{
	void *volatile memory = malloc(100);

	wda_semaphore_add(core, 0, 0, 0, 1);
	if (!wda_core_x(core)) {
		wda_semaphore_wait(core, 0, CORES);
		raise_flag(&rig_of(core)->began);
	}
	while (memory)
		wda_yield(core);
}

/* The only pointers to some memory are in a buffer, and on kernels' stacks. */
SCENE(unclosed_grid)
{
	static struct rig rig;

	rig = open_rig();
	launch(&rig, keep_memory, NULL);
	launch(&rig, hold_memory, NULL);
	await_flag(&rig.began);
}

static void count_without_waiting(struct wda_core *core)
{
	struct rig *rig = rig_of(core);

	if (wda_core_x(core) == 1) {
		rig->values[0]++;
		raise_flag(&rig->began);
		await_flag(&rig->may_end);
	} else if (!wda_core_x(core)) {
		await_flag(&rig->began);
		rig->values[0]++;
		raise_flag(&rig->may_end);
	}
}

SCENE(race_of_two_cores)
{
	run_once(count_without_waiting, NULL);
}

static void write_late(struct wda_core *core)
{
	wda_yield(core);
	if (wda_core_x(core))
		return;
	await_flag(&rig_of(core)->may_end);
	rig_of(core)->values[0]++;
}

/* It is suspended in mid-call when write_late() races, and has no part in that. */
static void bystander(struct wda_core *core)
{
	with_array(core, wda_yield);
	use_stack();
}

SCENE(race_of_kernel_and_host)
{
	/* Clang does not watch the fields of a local one. */
	static struct rig rig;

	rig = open_rig();
	launch(&rig, write_late, bystander);
	rig.values[0]++;
	raise_flag(&rig.may_end);
	CHECK(!wda_finish(rig.cq, -1));
	wda_grid_close(rig.grid);
}

static void write_past_array(struct wda_core *core)
{
	volatile char array[CORES - 1];

	wda_yield(core);
	array[wda_core_x(core)] = 1;
	CHECK(array[wda_core_x(core)]);
}

SCENE(overrun_of_kernels_array)
{
	run_once(write_past_array, NULL);
}

SCENE(leak_in_kernel)
{
	run_once(keep_memory, NULL);
}
