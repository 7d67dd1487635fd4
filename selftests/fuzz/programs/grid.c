// SPDX-License-Identifier: MIT
/*
 * The host's calls on a grid. Kernels have two buffers to themselves. Every other
 * has a pattern, which each write repeats, so nothing at all may ever change it.
 */
#include "programs.h"

#define SLOTS		3
#define LARGEST_FILLED	(64 * KIB)
#define MAX_MOVES	96

static struct state {
	struct wda_grid *grid;
	struct wda_buffer *banked, *fast;
	struct wda_cq *cqs[SLOTS], *own_cq;
	struct wda_trace *traces[SLOTS];
	struct wda_event events[SLOTS];

	struct buffer {
		struct wda_buffer *handle;
		uint8_t *pattern, *copy;	/* NULL if it is too large */
		size_t page_size;
	} buffers[SLOTS];

	struct program {
		struct wda_program *handle;
		struct wda_kernel *kernel;	/* the latest */
	} programs[SLOTS];
} now;

static struct wda_cq *any_cq(void)
{
	return now.cqs[rarely(4) ? pick(SLOTS) : 0];
}

static void drop_buffer(struct buffer *buffer)
{
	size_t pages = buffer->pattern ? wda_buffer_size(buffer->handle) / buffer->page_size : 0;

	for (size_t page = 0; page < pages; page++)
		MUST(!memcmp(wda_buffer_page(buffer->handle, page),
			     buffer->pattern + page * buffer->page_size, buffer->page_size));
	MUST(!pages || !checked_handle(wda_buffer_page(buffer->handle, pages)));
	wda_buffer_destroy(buffer->handle);
	*buffer = (struct buffer){ 0 };
}

/* Whether the command that has just been enqueued ran. Another queue's failure may drop it. */
static bool run_now(int enqueued)
{
	checked(enqueued);
	return !checked(wda_finish(now.own_cq, -1)) && !enqueued;
}

static void fill(struct buffer *buffer, size_t size)
{
	uint8_t first = take(1);

	buffer->pattern = scratch(size);
	buffer->copy = scratch(size);
	for (size_t i = 0; i < size; i++)
		buffer->pattern[i] = first + i % 251;
	if (run_now(wda_enqueue_write(now.own_cq, buffer->handle, 0, buffer->pattern, size)))
		return;
	for (size_t at = 0; at < size; at += buffer->page_size)
		memcpy(wda_buffer_page(buffer->handle, at / buffer->page_size),
		       buffer->pattern + at, buffer->page_size);
}

static uint64_t any_size(size_t usual)
{
	return rarely(16) ? PICK(0, 100000, MIB, UINT32_MAX, 1ULL << 33, -1) : 1 + pick(usual);
}

static void new_buffer(void)
{
	struct wda_buffer_config config = { .memory = rarely(32) ? 2 : pick(2) };
	struct buffer *buffer = &now.buffers[pick(SLOTS)];

	config.layout = rarely(32) ? 4 : pick(4);
	config.page_size = any_size(100);
	config.rows = any_size(12);
	config.columns = any_size(12) - 1;
	config.reserved[3] = rarely(64);
	if (rarely(2))
		config.over = any_range();
	drop_buffer(buffer);
	buffer->handle = checked_handle(wda_buffer_create(now.grid, &config));
	buffer->page_size = config.page_size;
	if (buffer->handle && wda_buffer_size(buffer->handle) <= LARGEST_FILLED)
		fill(buffer, wda_buffer_size(buffer->handle));
}

static void transfer(void)
{
	struct buffer *buffer = &now.buffers[pick(SLOTS)];
	size_t size = buffer->pattern ? wda_buffer_size(buffer->handle) : 0;
	size_t offset = pick(size + 1), len = pick(size - offset + 1);
	struct wda_cq *cq = any_cq();
	uint8_t *copy;

	if (!size) {
		MUST(checked(wda_enqueue_read(cq, NULL, buffer->handle, 0, 1)));
	} else if (rarely(8)) {
		MUST(checked(wda_enqueue_write(cq, buffer->handle, PICK(offset + 1, -1),
					       buffer->pattern, PICK(size - offset, -1))));
	} else if (rarely(2)) {
		checked(wda_enqueue_write(cq, buffer->handle, offset, buffer->pattern + offset,
					  len));
	} else if (rarely(2)) {
		checked(wda_enqueue_read(cq, buffer->copy + offset, buffer->handle, offset, len));
	} else {
		copy = scratch(len);
		if (!run_now(wda_enqueue_read(now.own_cq, copy, buffer->handle, offset, len)))
			return;
		MUST(!memcmp(copy, buffer->pattern + offset, len));
		reach(READ_BACK);
	}
}

static void set_args(struct wda_kernel *kernel, const struct wda_range *range)
{
	static uint64_t args[WDA_ARGS_PER_KERNEL + 1];
	size_t count = rarely(16) ? WDA_ARGS_PER_KERNEL + pick(2) : 3 - rarely(8);

	for (size_t i = 0; i < count; i++)
		args[i] = i ?: (uintptr_t)invent_script(now.banked, now.fast);
	checked(wda_kernel_set_common_args(kernel, args, count));
	for (uint32_t core = 0; core < 4; core++) {
		uint32_t x = range->x + core % 2, y = range->y + core / 2;

		for (size_t i = 0; i < count; i++)
			args[i] = x + 16 * y + i;
		checked(wda_kernel_set_args(kernel, x, y, args, count));
	}
}

enum part { KERNEL, CB, SEMAPHORE, PARTS };

static void add_part(struct program *program, enum part kind, unsigned int index)
{
	struct wda_range ranges[2] = { { 0, 0, 3, 3 } };
	unsigned int count = 1 + rarely(8);

	if (rarely(8) || kind == KERNEL)
		ranges[0] = any_range();
	ranges[1] = count > 1 ? any_range() : ranges[0];
	if (kind == CB) {
		checked(wda_program_add_cb(program->handle, index, CB_PAGE(index % CBS),
					   any_size(4), rarely(16) ? NULL : ranges, count));
	} else if (kind == SEMAPHORE) {
		checked(wda_program_add_semaphore(program->handle, index, pick(2), ranges, count));
	} else {
		program->kernel = wda_program_add_kernel(program->handle, run_script, ranges,
							 count);
		set_args(checked_handle(program->kernel), ranges);
	}
}

static void new_program(void)
{
	struct program *program = &now.programs[pick(SLOTS)];

	wda_program_destroy(program->handle);
	*program = (struct program){ checked_handle(wda_program_create(now.grid)) };
	for (unsigned int i = 0; i < 2 * CBS && !rarely(16); i++)
		add_part(program, i % 2 ? SEMAPHORE : CB, i / 2);
	for (size_t count = rarely(16) ? WDA_KERNELS_PER_CORE + 1 : pick(4); count; count--)
		add_part(program, KERNEL, 0);
}

static void change_program(void)
{
	struct program *program = &now.programs[pick(SLOTS)];
	struct wda_range range = any_range();

	if (rarely(2))
		set_args(program->kernel, &range);
	else if (rarely(2))
		add_part(program, pick(PARTS), PICK(0, 1, 2, 15, 16, 31, 32, UINT32_MAX));
	else
		checked(wda_program_build(program->handle));
}

/* At times more than the queue holds. */
static void launch(void)
{
	struct wda_program *program = now.programs[pick(SLOTS)].handle;
	struct wda_cq *cq = any_cq();

	for (int count = rarely(64) ? 300 : 1; count; count--)
		checked(wda_enqueue_launch(cq, program));
}

static void finish(void)
{
	int err = wda_finish(any_cq(), (int)PICK(-1, -1, 0, 1));

	if (err == -EINVAL && strstr(wda_last_error(), "on core"))
		reach(KERNEL_MADE_A_MISTAKE);
	if (checked(err) == -EDEADLK)
		reach(DEADLOCK);
}

static void use_event(void)
{
	struct wda_event *event = &now.events[pick(SLOTS)];

	if (rarely(3))
		checked(wda_enqueue_wait(any_cq(), event));
	else if (rarely(2))
		checked(wda_enqueue_event(any_cq(), event));
	else
		checked(wda_event_wait(event, (int)PICK(-1, 0, 1)));
}

static void use_trace(void)
{
	struct wda_trace **trace = &now.traces[pick(SLOTS)];
	struct wda_cq *cq = any_cq();

	if (rarely(2)) {
		if (!checked(wda_enqueue_trace(cq, *trace)))
			reach(REPLAYED);
		return;
	}
	checked(wda_trace_begin(cq));
	if (rarely(8))
		return;
	for (size_t count = pick(4); count; count--)
		(rarely(2) ? launch : transfer)();
	checked(wda_enqueue_trace(cq, *trace));
	wda_trace_destroy(*trace);
	*trace = checked_handle(wda_trace_end(cq));
}

static void use_grid(void)
{
	struct wda_cq **cq = &now.cqs[pick(SLOTS)];
	struct wda_memory_use use;

	if (rarely(2)) {
		wda_cq_destroy(*cq);
		*cq = checked_handle(wda_cq_create(now.grid));
	} else if (rarely(2)) {
		checked(wda_grid_cancel(now.grid));
	} else if (rarely(2)) {
		checked(wda_grid_set_stack_size(now.grid, PICK(0, 256 * KIB + 1, MIB, -1)));
	} else if (!checked(wda_memory_use(now.grid, pick(2), &use))) {
		MUST(use.fullest + use.largest_free <= use.bank_size && use.fullest <= use.used);
	}
}

static void add_one(struct wda_core *core)
{
	__atomic_fetch_add((long *)(uintptr_t)wda_common_arg(core, 0), 1, __ATOMIC_RELAXED);
}

/* Whatever has happened, all memory comes back and every core still works. */
static void check_kernel_state(void)
{
	const struct wda_grid_info *info = wda_grid_info(now.grid);
	struct wda_program *program = wda_program_create(now.grid);
	struct wda_kernel *kernel = wda_program_add_kernel(program, add_one, NULL, 0);
	struct wda_memory_use use;
	long count = 0;

	for (int i = 0; i < SLOTS; i++)
		wda_cq_destroy(now.cqs[i]);
	checked(wda_finish(now.own_cq, -1));
	for (int i = 0; i < SLOTS; i++) {
		drop_buffer(&now.buffers[i]);
		wda_trace_destroy(now.traces[i]);
		wda_program_destroy(now.programs[i].handle);
	}
	wda_buffer_destroy(now.banked);
	wda_buffer_destroy(now.fast);
	MUST(!wda_memory_use(now.grid, WDA_MEMORY_FAST, &use) && !use.used);
	MUST(!wda_memory_use(now.grid, WDA_MEMORY_BANKED, &use) && !use.used);

	MUST(!wda_kernel_set_common_args(kernel, &(uint64_t){ (uintptr_t)&count }, 1));
	MUST(!wda_enqueue_launch(now.own_cq, program) && !wda_finish(now.own_cq, -1));
	MUST(count == info->width * info->height);
}

void fuzz_grid(void)
{
	static void (*const moves[])(void) = {
		launch, launch, launch, finish, finish, new_program, new_program, change_program,
		new_buffer, transfer, use_event, use_trace, use_grid,
	};
	struct wda_buffer_config config = { .page_size = SHARED_PAGE, .rows = SHARED_PAGES };
	bool tidily = !rarely(3);

	now = (struct state){ .grid = wda_grid_open("host", 0) };
	MUST(now.grid);
	now.banked = wda_buffer_create(now.grid, &config);
	config.memory = WDA_MEMORY_FAST;
	config.rows *= wda_grid_info(now.grid)->width * wda_grid_info(now.grid)->height;
	now.fast = wda_buffer_create(now.grid, &config);
	now.own_cq = wda_cq_create(now.grid);
	now.cqs[0] = wda_cq_create(now.grid);
	now.cqs[1] = wda_cq_create(now.grid);
	MUST(now.banked && now.fast && now.own_cq && now.cqs[0] && now.cqs[1]);

	for (int count = 0; count < MAX_MOVES && has_input(); count++)
		moves[pick(ARRAY_SIZE(moves))]();
	if (tidily)
		check_kernel_state();
	wda_grid_close(now.grid);
}
