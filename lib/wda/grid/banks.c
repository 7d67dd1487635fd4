// SPDX-License-Identifier: MIT
/*
 * Maps a grid's memories and stacks, and allocates from them. They are private mappings, so Linux
 * zeroes them, charges them to the process's cgroup, and frees them at its exit.
 */
#include <sys/mman.h>

#include "grid.h"

static size_t nr_banks(const struct wda_banks *banks)
{
	return (size_t)banks->across * banks->down;
}

/* A guard page follows each bank and each stack. */
static size_t with_guard(size_t size)
{
	return roundup(size, getpagesize()) + getpagesize();
}

static size_t stacks_size(const struct wda_grid *grid)
{
	return wda_nr_cores(grid) * WDA_KERNELS_PER_CORE * with_guard(grid->stack_size);
}

void wda_banks_init(struct wda_grid *grid)
{
	const struct wda_grid_info *info = &grid->info;

	grid->memories[WDA_MEMORY_BANKED] = (struct wda_banks){
		"banked memory", info->banks, 1, info->bank_size, with_guard(info->bank_size),
	};
	grid->memories[WDA_MEMORY_FAST] = (struct wda_banks){
		"fast memory", info->width, info->height, info->fast_size,
		with_guard(info->fast_size),
	};
}

/* With @wipe, a child of fork() finds zeros here. */
uint8_t *wda_reserve(size_t size, int protection, bool wipe)
{
	void *area = mmap(NULL, size, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1,
			  0);

	if (area == MAP_FAILED)
		return NULL;
	if (wipe && madvise(area, size, MADV_WIPEONFORK)) {
		munmap(area, size);
		return NULL;
	}
	wda_announce_mapped(area, size);
	return area;
}

/* NULL is ignored. */
void wda_unreserve(uint8_t *area, size_t size)
{
	if (!area)
		return;
	wda_announce_unmapped(area, size);
	munmap(area, size);
}

void wda_banks_free(struct wda_grid *grid)
{
	for (struct wda_banks *banks = grid->memories; banks < grid->memories + 2; banks++)
		wda_unreserve(banks->base, nr_banks(banks) * banks->stride);
	wda_unreserve(grid->stacks, stacks_size(grid));
}

int wda_banks_map(struct wda_grid *grid, struct wda_banks *banks)
{
	size_t size = nr_banks(banks) * banks->stride, guard = getpagesize();
	uint8_t *base;

	if (banks->base)
		return 0;
	/* Mapping with PROT_NONE and then opening each bank would take seconds under valgrind. */
	base = wda_reserve(size, PROT_READ | PROT_WRITE, true);
	for (size_t end = banks->stride; base && end <= size; end += banks->stride) {
		if (mprotect(base + end - guard, guard, PROT_NONE)) {
			wda_unreserve(base, size);
			base = NULL;
		}
	}
	if (!base)
		return wda_fail(ENOMEM, "cannot map %zu bytes of %s", size, banks->name);
	banks->base = base;
	for (size_t i = 0; banks == &grid->memories[WDA_MEMORY_FAST] && i < nr_banks(banks); i++)
		grid->shared.cores[i].fast = base + i * banks->stride;
	return 0;
}

/* Programs take turns on a core, and so share its stacks. */
void *wda_stack_for(struct wda_grid *grid, size_t core, unsigned int slot)
{
	size_t stride = with_guard(grid->stack_size);
	uint8_t *stack;

	/* Stacks on the CPU are not wiped, because a sanitizer forks on one to print a report. */
	grid->stacks = grid->stacks ?: wda_reserve(stacks_size(grid), PROT_NONE, grid->on_device);
	if (grid->stacks) {
		stack = grid->stacks + (slot * wda_nr_cores(grid) + core + 1) * stride -
			grid->stack_size;
		if (!mprotect(stack, grid->stack_size, PROT_READ | PROT_WRITE)) {
			/* A page fault is ten times cheaper here than on the device. */
			wda_fault_in((uintptr_t)stack + grid->stack_size - 1, 1, true);
			return stack;
		}
	}
	return wda_fail_null(ENOMEM, "no memory for kernels' stacks of %zu bytes",
			     grid->stack_size);
}

static bool intersect(const struct wda_range *a, const struct wda_range *b)
{
	return a->x < b->x + b->width && b->x < a->x + a->width &&
	       a->y < b->y + b->height && b->y < a->y + a->height;
}

/* Returns the most memory that a built program uses in any of these banks. */
static size_t floor_of(const struct wda_banks *banks, const struct wda_range *range)
{
	const struct wda_program *program;
	size_t floor = 0;

	LIST_FOREACH(program, &banks->programs, link)
		for (uint32_t y = range->y; y < range->y + range->height; y++)
			for (uint32_t x = range->x; x < range->x + range->width; x++)
				floor = MAX(floor, program->fast_used[y * banks->across + x]);
	return floor;
}

/*
 * Returns the end of the highest gap of @size in these banks. If none, sets *@largest and gives 0.
 */
static size_t find_gap(const struct wda_banks *banks, const struct wda_range *range, size_t size,
		       size_t *largest)
{
	const struct wda_span *span = LIST_FIRST(&banks->spans);
	size_t floor = floor_of(banks, range), top = banks->size;

	for (*largest = 0;; span = LIST_NEXT(span, link)) {
		size_t bottom = span ? span->offset + span->size : 0, gap;

		if (span && !intersect(&span->banks, range))
			continue;
		bottom = MAX(bottom, floor);
		gap = top > bottom ? top - bottom : 0;
		if (gap >= size)
			return top;
		*largest = MAX(*largest, gap);
		if (!span)
			return 0;
		top = MIN(top, span->offset);
	}
}

/* Sets the span's offset. */
int wda_banks_take(struct wda_banks *banks, struct wda_span *span)
{
	size_t largest, end = find_gap(banks, &span->banks, span->size, &largest);
	struct wda_span *at, *before = NULL;

	if (!end)
		return wda_fail(ENOSPC,
				"too little %s: the buffer needs %zu bytes of each of %u bank(s), but the largest free block has %zu of %zu",
				banks->name, span->size, span->banks.width * span->banks.height,
				largest, banks->size);
	span->offset = end - span->size;
	LIST_FOREACH(at, &banks->spans, link)
		if (at->offset + at->size > end)
			before = at;
	if (before)
		LIST_INSERT_AFTER(before, span, link);
	else
		LIST_INSERT_HEAD(&banks->spans, span, link);
	return 0;
}

/* Frees the span, and returns its whole pages to the system. */
void wda_banks_give_back(struct wda_banks *banks, struct wda_span *span)
{
	size_t page = getpagesize(), first = roundup(span->offset, page);
	size_t end = (span->offset + span->size) / page * page;
	const struct wda_range *range = &span->banks;

	LIST_REMOVE(span, link);
	for (uint32_t y = range->y; first < end && y < range->y + range->height; y++)
		for (uint32_t x = range->x; x < range->x + range->width; x++)
			madvise(banks->base + (y * banks->across + x) * banks->stride + first,
				end - first, MADV_DONTNEED);
}

/* Returns the offset of the lowest buffer in the bank. */
size_t wda_banks_ceiling(const struct wda_banks *banks, uint32_t x, uint32_t y)
{
	const struct wda_range bank = { x, y, 1, 1 };
	size_t ceiling = banks->size;
	const struct wda_span *span;

	LIST_FOREACH(span, &banks->spans, link)
		if (intersect(&span->banks, &bank) && span->offset < ceiling)
			ceiling = span->offset;
	return ceiling;
}

static size_t used_in(const struct wda_banks *banks, const struct wda_range *bank)
{
	size_t used = floor_of(banks, bank);
	const struct wda_span *span;

	LIST_FOREACH(span, &banks->spans, link)
		used += intersect(&span->banks, bank) ? span->size : 0;
	return used;
}

int wda_memory_use(struct wda_grid *grid, enum wda_memory memory, struct wda_memory_use *use)
{
	const struct wda_banks *banks;
	const struct wda_span *span;

	GUARD(grid);

	if (!guard.grid)
		return -errno;
	if (memory != WDA_MEMORY_BANKED && memory != WDA_MEMORY_FAST)
		return wda_fail(EINVAL, "there is no kind of memory %u", memory);
	wda_grid_retire(grid);
	banks = &grid->memories[memory];
	*use = (struct wda_memory_use){ .banks = nr_banks(banks), .bank_size = banks->size };
	LIST_FOREACH(span, &banks->spans, link)
		use->buffers++;
	for (uint32_t i = 0; i < use->banks; i++) {
		struct wda_range bank = { i % banks->across, i / banks->across, 1, 1 };
		size_t used = used_in(banks, &bank);

		use->used += used;
		use->fullest = MAX(use->fullest, used);
	}
	find_gap(banks, &(struct wda_range){ 0, 0, banks->across, banks->down }, SIZE_MAX,
		 &use->largest_free);
	return 0;
}
