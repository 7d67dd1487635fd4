// SPDX-License-Identifier: MIT
/* Creates a program and its part on each core, and checks it before its first launch. */
#include <dlfcn.h>

#include "grid.h"

static void release(struct wda_object *object)
{
	struct wda_program *program = container_of(object, struct wda_program, object);

	if (program->built)
		LIST_REMOVE(program, link);
	wda_object_put(program->args ? &program->args->object : NULL);
	for (struct wda_kernel *kernel = program->kernels, *next; kernel; kernel = next) {
		next = kernel->next;
		wda_kernel_free_args(kernel);
		if (kernel->library)
			dlclose(kernel->library);
		free(kernel->name);
		free(kernel);
	}
	for (size_t i = 0; i < wda_nr_cores(object->grid); i++)
		free(program->shared.by_core[i]);
	free(program->shared.by_core);
	free(program);
}

struct wda_program *wda_program_create(struct wda_grid *grid)
{
	struct wda_program *program;
	struct wdrt_part **by_core;

	GUARD(grid);

	if (!guard.grid)
		return NULL;
	program = wda_alloc(sizeof(*program) + wda_nr_cores(grid) * sizeof(size_t));
	by_core = program ? wda_alloc(wda_nr_cores(grid) * sizeof(void *)) : NULL;
	if (!by_core) {
		free(program);
		return NULL;
	}
	program->shared.by_core = by_core;
	wda_object_init(&program->object, grid, release);
	wda_object_own(&program->object);
	return program;
}

void wda_program_destroy(struct wda_program *program)
{
	if (program)
		wda_object_destroy(&program->object);
}

static bool is_in(const struct wdrt_core *core, const struct wda_range *ranges, unsigned int count)
{
	for (unsigned int i = 0; i < count; i++)
		if (core->x - ranges[i].x < ranges[i].width &&
		    core->y - ranges[i].y < ranges[i].height)
			return true;
	return false;
}

static int check_placement(const struct wda_program *program, const struct wda_range *ranges,
			   unsigned int count)
{
	int err = 0;

	if (program->built)
		return wda_fail(EBUSY, "the program has been built: only its arguments can change");
	if (ranges && !count)
		return wda_fail(EINVAL, "the set of cores is empty");
	for (unsigned int i = 0; ranges && i < count && !err; i++)
		err = wda_check_range(program->object.grid, &ranges[i]);
	return err;
}

/*
 * Returns the program's parts on these cores, in an array that ends with NULL. The caller frees it.
 */
struct wdrt_part **wda_parts_on(struct wda_program *program, const struct wda_range *ranges,
				unsigned int count)
{
	struct wda_grid *grid = program->object.grid;
	struct wdrt_part **set, **next;

	if (check_placement(program, ranges, count))
		return NULL;
	set = wda_alloc((wda_nr_cores(grid) + 1) * sizeof(void *));
	next = set;
	for (size_t i = 0; set && i < wda_nr_cores(grid); i++) {
		struct wdrt_part **part = &program->shared.by_core[i];

		if (ranges && !is_in(&grid->shared.cores[i], ranges, count))
			continue;
		*part = *part ?: wda_alloc(sizeof(**part));
		if (!*part) {
			free(set);
			return NULL;
		}
		(*part)->program = &program->shared;
		(*part)->core = &grid->shared.cores[i];
		*next++ = *part;
	}
	return set;
}

static int fit_part(struct wda_program *program, struct wdrt_part *part)
{
	struct wda_grid *grid = program->object.grid;
	size_t index = wda_part_index(program, part);
	size_t room = wda_banks_ceiling(&grid->memories[WDA_MEMORY_FAST], part->core->x,
					part->core->y);

	if (program->fast_used[index] > room)
		return wda_fail(ENOSPC,
				"too little fast memory: the program needs %zu bytes on core (%u, %u), where buffers leave %zu of %zu",
				program->fast_used[index], part->core->x, part->core->y, room,
				grid->info.fast_size);
	for (uint32_t i = 0; i < part->nr_kernels; i++) {
		part->kernels[i].context.stack_base = wda_stack_for(grid, index, i);
		part->kernels[i].context.stack_size = grid->stack_size;
		if (!part->kernels[i].context.stack_base)
			return -errno;
	}
	return 0;
}

int wda_program_build_locked(struct wda_program *program)
{
	struct wdrt_program *shared = &program->shared;
	struct wda_grid *grid = program->object.grid;

	if (program->built)
		return 0;
	if (!program->kernels)
		return wda_fail(EINVAL, "the program has no kernel");
	wda_grid_retire(grid);
	shared->parts = NULL;
	shared->nr_busy_parts = 0;
	for (size_t i = wda_nr_cores(grid); i--;) {
		struct wdrt_part *part = shared->by_core[i];

		/* A refused call may have left an empty one. */
		if (!part || !(part->nr_kernels || program->fast_used[i])) {
			free(part);
			shared->by_core[i] = NULL;
			continue;
		}
		if (fit_part(program, part))
			return -errno;
		part->next = shared->parts;
		shared->parts = part;
		shared->nr_busy_parts += !!part->nr_kernels;
	}
	program->built = true;
	LIST_INSERT_HEAD(&grid->memories[WDA_MEMORY_FAST].programs, program, link);
	return 0;
}

int wda_program_build(struct wda_program *program)
{
	GUARD(program ? program->object.grid : NULL);

	return guard.grid ? wda_program_build_locked(program) : -errno;
}
