// SPDX-License-Identifier: MIT
/* Allocates a program's circular buffers and semaphores in fast memory. */
#include "grid.h"

/* The offset is the same on each core, so a kernel can find the data of other cores. */
static int take_fast(struct wda_program *program, struct wdrt_part **set, size_t size,
		     const char *what, unsigned int number, size_t *offset)
{
	struct wda_grid *grid = program->object.grid;
	const struct wdrt_core *fullest = set[0]->core;

	*offset = 0;
	for_each_part(part, set) {
		if (program->fast_used[wda_part_index(program, part)] > *offset) {
			*offset = program->fast_used[wda_part_index(program, part)];
			fullest = part->core;
		}
	}
	if (size > grid->info.fast_size - *offset)
		return wda_fail(ENOSPC,
				"too little fast memory: %s %u needs %zu bytes, and core (%u, %u) has %zu left of %zu",
				what, number, size, fullest->x, fullest->y,
				grid->info.fast_size - *offset, grid->info.fast_size);
	if (wda_banks_map(grid, &grid->memories[WDA_MEMORY_FAST]))
		return -errno;
	for_each_part(part, set)
		program->fast_used[wda_part_index(program, part)] = *offset + wda_aligned(size);
	return 0;
}

static int is_taken(const struct wdrt_part *part, const char *what, unsigned int number)
{
	return wda_fail(EEXIST, "core (%u, %u) already has %s %u", part->core->x, part->core->y,
			what, number);
}

int wda_program_add_cb(struct wda_program *program, unsigned int cb, size_t page_size,
		       unsigned int pages, const struct wda_range *ranges, unsigned int count)
{
	static const char what[] = "circular buffer";
	struct wdrt_part **set FREED = NULL;
	size_t size, offset;

	GUARD(program ? program->object.grid : NULL);

	set = guard.grid ? wda_parts_on(program, ranges, count) : NULL;
	if (!set)
		return -errno;
	if (cb >= WDA_CBS_PER_CORE || !page_size || !pages)
		return wda_fail(EINVAL, "a %s needs a number below %d, and a size above 0",
				what, WDA_CBS_PER_CORE);
	for_each_part(part, set)
		if (part->cbs[cb].pages)
			return is_taken(part, what, cb);
	if (__builtin_mul_overflow(page_size, pages, &size))
		size = SIZE_MAX;
	if (take_fast(program, set, size, what, cb, &offset))
		return -errno;
	for_each_part(part, set) {
		part->cbs[cb] = (struct wdrt_cb){ part->core->fast + offset, page_size, pages };
		part->nr_cbs = MAX(part->nr_cbs, cb + 1);
	}
	return 0;
}

int wda_program_add_semaphore(struct wda_program *program, unsigned int semaphore, uint32_t initial,
			      const struct wda_range *ranges, unsigned int count)
{
	static const char what[] = "semaphore";
	struct wdrt_part **set FREED = NULL;
	size_t offset;

	GUARD(program ? program->object.grid : NULL);

	set = guard.grid ? wda_parts_on(program, ranges, count) : NULL;
	if (!set)
		return -errno;
	if (semaphore >= WDA_SEMAPHORES_PER_CORE)
		return wda_fail(EINVAL, "a %s needs a number below %d", what,
				WDA_SEMAPHORES_PER_CORE);
	for_each_part(part, set)
		if (part->semaphores[semaphore])
			return is_taken(part, what, semaphore);
	if (take_fast(program, set, sizeof(initial), what, semaphore, &offset))
		return -errno;
	for_each_part(part, set) {
		part->semaphores[semaphore] = (void *)(part->core->fast + offset);
		part->initial[semaphore] = initial;
		part->nr_semaphores = MAX(part->nr_semaphores, semaphore + 1);
	}
	return 0;
}
