/* SPDX-License-Identifier: MIT */
/* Has the fixture and the helpers for the tests of programs and graphs. */
#ifndef GRID_H
#define GRID_H

#include "../../support/offload.h"

#define PATIENCE_MS	120000

#define ONE(x, y)		(&(struct wda_range){ x, y, 1, 1 }), 1
#define AREA(x, y, w, h)	(&(struct wda_range){ x, y, w, h }), 1
#define EVERYWHERE		NULL, 0

#define COUNT(...)		(sizeof((uint64_t[]){ __VA_ARGS__ }) / sizeof(uint64_t))
#define ARGS(...)		((uint64_t[]){ __VA_ARGS__ }), COUNT(__VA_ARGS__)
#define PORTS(...)		((struct wda_port[]){ __VA_ARGS__ }), \
	sizeof((struct wda_port[]){ __VA_ARGS__ }) / sizeof(struct wda_port)
#define WORD(pointer)		((uintptr_t)(pointer))
#define COMMON(type, index)	((type)wda_common_arg(core, index))

#define OK(call)	ASSERT_EQ(0, (call)) TH_LOG("%s", wda_last_error())

#define SAID(text) \
	EXPECT_NE(NULL, strstr(wda_last_error(), text)) TH_LOG("%s", wda_last_error())

#define REFUSED(error, call, text) do {				\
	EXPECT_EQ(-(error), (call));				\
	SAID(text);						\
} while (0)

#define NOT_MADE(error, call, text)	REFUSED(error, (call) ? 0 : -errno, text)

/* Gives a grid on variant->device, a queue and an empty program. */
#define GRID_FIXTURE(fixture)						\
	FIXTURE(fixture) {						\
		struct wda_grid *grid;					\
		struct wda_cq *cq;					\
		struct wda_program *program;				\
		long long instructions;					\
	};								\
	ON_BOTH_DEVICES(fixture);					\
	AND_ON_LOCAL_AND_HOST(fixture);					\
	FIXTURE_SETUP(fixture)						\
	{								\
		self->instructions = COUNTER("instructions");		\
		self->grid = wda_grid_open(variant->device, 0);		\
		self->cq = wda_cq_create(self->grid);			\
		self->program = wda_program_create(self->grid);		\
		MUST(self->cq && self->program);			\
		ASSERT_STREQ(variant->device, wda_grid_info(self->grid)->device); \
	}								\
	FIXTURE_TEARDOWN(fixture)					\
	{								\
		/* Whatever the test did, the grid still works, and on that device. */ \
		EXPECT_TRUE(grid_works(self->grid));			\
		wda_grid_close(self->grid);				\
		if (ON_DEVICE)						\
			EXPECT_GT(COUNTER("instructions"), self->instructions); \
	}								\
	FIXTURE(fixture ## _end)

static inline int run(struct wda_cq *cq, struct wda_program *program)
{
	return wda_enqueue_launch(cq, program) ?: wda_finish(cq, PATIENCE_MS);
}

static inline struct wda_kernel *add(struct wda_program *program,
				     void (*function)(struct wda_core *core),
				     const struct wda_range *ranges, unsigned int count,
				     const uint64_t *args, unsigned int nr_args)
{
	struct wda_kernel *kernel = wda_program_add_kernel(program, function, ranges, count);

	MUST(kernel && !wda_kernel_set_common_args(kernel, args, nr_args));
	return kernel;
}

/* Adds its second argument to the counter at its first. */
static WD_KERNEL void add_to(struct wda_core *core)
{
	__atomic_fetch_add(COMMON(long *, 0), COMMON(long, 1), __ATOMIC_RELAXED);
}

static inline struct wda_program *adder(struct wda_grid *grid, long *counter, long amount)
{
	struct wda_program *program = wda_program_create(grid);

	add(program, add_to, ONE(0, 0), ARGS(WORD(counter), amount));
	return program;
}

static inline bool grid_works(struct wda_grid *grid)
{
	long counter = 0;

	return !run(wda_cq_create(grid), adder(grid, &counter, 7)) && counter == 7;
}

#endif /* GRID_H */
