// SPDX-License-Identifier: MIT
/* Programs: what each core is to have, checked before anything runs. */
#include <dlfcn.h>
#include <stdlib.h>

#include "grid.h"

#define for_each_part(part, set) \
	for (struct wdrt_part **at = (set), *(part); ((part) = *at); at++)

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

static int check_placing(const struct wda_program *program, const struct wda_range *ranges,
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

static void free_set(struct wdrt_part ***set)
{
	free(*set);
}

#define SCOPED	__attribute__((cleanup(free_set)))

/* The program's parts on these cores, each once, and then NULL. */
static struct wdrt_part **parts_on(struct wda_program *program, const struct wda_range *ranges,
				   unsigned int count)
{
	struct wda_grid *grid = program->object.grid;
	struct wdrt_part **set, **next;

	if (check_placing(program, ranges, count))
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

/* For wdrt_invoke(). Fails if the grid is on a device that the function has no code for. */
const void *wda_code_for(const struct wda_grid *grid, const void *function, const char *name)
{
	const void *code = grid->on_device ? wda_twin_of(function, NULL) : function;

	if (!code)
		wda_fail(ENOEXEC,
			 "%s has no code for %s: mark it WD_KERNEL and build it with wdcc, or use WD_DEVICE=host",
			 name, grid->device);
	return code;
}

static char *name_of(const void *function)
{
	const void *twin = wda_twin_of(function, NULL);
	const char *known = twin ? wda_name_at((uintptr_t)twin) : NULL;
	Dl_info symbol;
	char *name;

	if (!known && dladdr(function, &symbol) && symbol.dli_saddr == function)
		known = symbol.dli_sname;
	if (known)
		return strdup(known);
	return asprintf(&name, "the function at %p", function) < 0 ? NULL : name;
}

static int place_kernel(struct wda_kernel *kernel, const void *function, struct wdrt_part **set)
{
	struct wda_program *program = kernel->program;
	const void *code = wda_code_for(program->object.grid, function, kernel->name);

	if (!code)
		return -errno;
	for_each_part(part, set)
		if (part->nr_kernels == WDA_KERNELS_PER_CORE)
			return wda_fail(ENOSPC, "core (%u, %u) already has its %d kernels",
					part->core->x, part->core->y, WDA_KERNELS_PER_CORE);
	for_each_part(part, set)
		part->kernels[part->nr_kernels++] = (struct wda_core){
			.head = { .x = part->core->x, .y = part->core->y },
			.code = code,
			.index = program->nr_instances++,
			.part = part,
			.carrier = part->core->carrier,
			.kernel = kernel,
		};
	kernel->next = program->kernels;
	program->kernels = kernel;
	return 0;
}

/* @name may be NULL, for the function's own. */
struct wda_kernel *wda_kernel_add(struct wda_program *program, const void *function,
				  const char *name, const struct wda_range *ranges,
				  unsigned int count)
{
	size_t lists = wda_nr_cores(program->object.grid) * sizeof(struct wda_arg_list);
	struct wdrt_part **set SCOPED = parts_on(program, ranges, count);
	struct wda_kernel *kernel = set ? wda_alloc(sizeof(*kernel) + lists) : NULL;

	if (!kernel)
		return NULL;
	kernel->program = program;
	kernel->name = name ? strdup(name) : name_of(function);
	if (!(kernel->name ? place_kernel(kernel, function, set) : wda_no_memory()))
		return kernel;
	free(kernel->name);
	free(kernel);
	return NULL;
}

struct wda_kernel *wda_program_add_kernel(struct wda_program *program,
					  void (*function)(struct wda_core *core),
					  const struct wda_range *ranges, unsigned int count)
{
	GUARD(program ? program->object.grid : NULL);

	if (guard.grid && function)
		return wda_kernel_add(program, function, NULL, ranges, count);
	if (guard.grid)
		wda_fail(EINVAL, "a kernel needs a function");
	return NULL;
}

static struct wda_kernel *add_loaded(struct wda_program *program, void *library, const char *name,
				     const struct wda_range *ranges, unsigned int count)
{
	const void *function = library ? dlsym(library, name) : NULL;
	struct wda_kernel *kernel;

	if (!function) {
		wda_fail(ENOENT, "cannot load the kernel %s: %s", name, dlerror() ?: "it is NULL");
		return NULL;
	}

	GUARD(program ? program->object.grid : NULL);

	kernel = guard.grid ? wda_kernel_add(program, function, name, ranges, count) : NULL;
	if (kernel)
		kernel->library = library;
	return kernel;
}

struct wda_kernel *wda_program_load_kernel(struct wda_program *program, const char *path,
					   const char *name, const struct wda_range *ranges,
					   unsigned int count)
{
	struct wda_kernel *kernel;
	void *library;
	int error;

	if (!path || !name) {
		wda_fail(EINVAL, "loading a kernel needs a path and a name");
		return NULL;
	}
	library = dlopen(path, RTLD_NOW);
	kernel = add_loaded(program, library, name, ranges, count);
	error = errno;
	if (library && !kernel)
		dlclose(library);
	errno = error;
	return kernel;
}

/* The same bytes on each core, so that a kernel knows where the others have theirs. */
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
	struct wdrt_part **set SCOPED = NULL;
	size_t size, offset;

	GUARD(program ? program->object.grid : NULL);

	set = guard.grid ? parts_on(program, ranges, count) : NULL;
	if (!set)
		return -errno;
	if (cb >= WDA_CBS_PER_CORE || !page_size || !pages)
		return wda_fail(EINVAL, "a %s has a number below %d, and pages that are not empty",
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
		part->nr_cbs = cb < part->nr_cbs ? part->nr_cbs : cb + 1;
	}
	return 0;
}

int wda_program_add_semaphore(struct wda_program *program, unsigned int semaphore, uint32_t initial,
			      const struct wda_range *ranges, unsigned int count)
{
	static const char what[] = "semaphore";
	struct wdrt_part **set SCOPED = NULL;
	size_t offset;

	GUARD(program ? program->object.grid : NULL);

	set = guard.grid ? parts_on(program, ranges, count) : NULL;
	if (!set)
		return -errno;
	if (semaphore >= WDA_SEMAPHORES_PER_CORE)
		return wda_fail(EINVAL, "a %s has a number below %d", what,
				WDA_SEMAPHORES_PER_CORE);
	for_each_part(part, set)
		if (part->semaphores[semaphore])
			return is_taken(part, what, semaphore);
	if (take_fast(program, set, sizeof(initial), what, semaphore, &offset))
		return -errno;
	for_each_part(part, set) {
		part->semaphores[semaphore] = (void *)(part->core->fast + offset);
		part->initial[semaphore] = initial;
		if (semaphore >= part->nr_semaphores)
			part->nr_semaphores = semaphore + 1;
	}
	return 0;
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

int wda_program_seal(struct wda_program *program)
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

	return guard.grid ? wda_program_seal(program) : -errno;
}
