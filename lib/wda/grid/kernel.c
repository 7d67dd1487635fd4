// SPDX-License-Identifier: MIT
/* Places kernels on cores, taking them from the process or from a shared object. */
#include <dlfcn.h>

#include "grid.h"

/* Returns the code for wdrt_invoke(). Fails if the grid's device has none for the function. */
const void *wda_code_for(const struct wda_grid *grid, const void *function, const char *name)
{
	const void *code = grid->on_device ? wda_entry_point_of(function, NULL) : function;

	if (!code)
		wda_fail(ENOEXEC,
			 "%s has no code for %s: mark it WD_KERNEL and build it with wdcc, or use WD_DEVICE=host",
			 name, grid->device);
	return code;
}

static char *name_of(const void *function)
{
	const void *entry = wda_entry_point_of(function, NULL);
	const char *known = entry ? wda_name_at((uintptr_t)entry) : NULL;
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
			.sched = part->core->sched,
			.kernel = kernel,
		};
	kernel->next = program->kernels;
	program->kernels = kernel;
	return 0;
}

/* If @name is NULL, the kernel gets the function's name. */
struct wda_kernel *wda_kernel_add(struct wda_program *program, const void *function,
				  const char *name, const struct wda_range *ranges,
				  unsigned int count)
{
	size_t lists = wda_nr_cores(program->object.grid) * sizeof(struct wda_arg_list);
	struct wdrt_part **set FREED = wda_parts_on(program, ranges, count);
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

	if (!guard.grid)
		return NULL;
	if (!function)
		return wda_fail_null(EINVAL, "a kernel needs a function");
	return wda_kernel_add(program, function, NULL, ranges, count);
}

static struct wda_kernel *add_loaded(struct wda_program *program, void *library, const char *name,
				     const struct wda_range *ranges, unsigned int count)
{
	const void *function = library ? dlsym(library, name) : NULL;
	struct wda_kernel *kernel;

	if (!function)
		return wda_fail_null(ENOENT, "cannot load the kernel %s: %s", name,
				     dlerror() ?: "it is NULL");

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

	if (!path || !name)
		return wda_fail_null(EINVAL, "loading a kernel needs a path and a name");
	library = dlopen(path, RTLD_NOW);
	kernel = add_loaded(program, library, name, ranges, count);
	error = errno;
	if (library && !kernel)
		dlclose(library);
	errno = error;
	return kernel;
}
