// SPDX-License-Identifier: MIT
/* Stores the arguments of kernels. Launches share one copy of them until an argument changes. */
#include "grid.h"

void wda_kernel_free_args(struct wda_kernel *kernel)
{
	free(kernel->common.values);
	for (size_t i = 0; i < wda_nr_cores(kernel->program->object.grid); i++)
		free(kernel->own[i].values);
}

static int set(struct wda_kernel *kernel, struct wda_arg_list *list, const uint64_t *args,
	       unsigned int count)
{
	struct wda_program *program = kernel->program;

	if (count > WDA_ARGS_PER_KERNEL || (count && !args))
		return wda_fail(EINVAL, "%s needs an array of at most %d arguments, not %u",
				kernel->name, WDA_ARGS_PER_KERNEL, count);
	if (count > list->count) {
		uint64_t *values = realloc(list->values, count * sizeof(*args));

		if (!values)
			return wda_no_memory();
		list->values = values;
	}
	if (count)
		memcpy(list->values, args, count * sizeof(*args));
	list->count = count;
	if (program->args)
		wda_object_put(&program->args->object);
	program->args = NULL;
	return 0;
}

int wda_kernel_set_common_args(struct wda_kernel *kernel, const uint64_t *args, unsigned int count)
{
	GUARD(kernel ? kernel->program->object.grid : NULL);

	return guard.grid ? set(kernel, &kernel->common, args, count) : -errno;
}

int wda_kernel_set_args(struct wda_kernel *kernel, unsigned int x, unsigned int y,
			const uint64_t *args, unsigned int count)
{
	const struct wdrt_part *part;
	size_t core;

	GUARD(kernel ? kernel->program->object.grid : NULL);

	if (!guard.grid || wda_check_range(guard.grid, &(struct wda_range){ x, y, 1, 1 }))
		return -errno;
	core = (size_t)y * guard.grid->info.width + x;
	part = kernel->program->shared.by_core[core];
	for (uint32_t i = 0; part && i < part->nr_kernels; i++)
		if (part->kernels[i].kernel == kernel)
			return set(kernel, &kernel->own[core], args, count);
	return wda_fail(EINVAL, "%s is not placed on core (%u, %u)", kernel->name, x, y);
}

static size_t count_values(const struct wda_program *program)
{
	size_t count = 0;

	for (const struct wda_kernel *kernel = program->kernels; kernel; kernel = kernel->next)
		count += kernel->common.count;
	for (const struct wdrt_part *part = program->shared.parts; part; part = part->next)
		for (uint32_t i = 0; i < part->nr_kernels; i++)
			count += part->kernels[i].kernel->own[wda_part_index(program, part)].count;
	return count;
}

static const uint64_t *append(uint64_t **next, const struct wda_arg_list *list)
{
	uint64_t *start = *next;

	if (list->count)
		*next = mempcpy(start, list->values, list->count * sizeof(*start));
	return start;
}

static void copy_values(const struct wda_program *program, struct wda_core_args *lists)
{
	uint64_t *next = (uint64_t *)(lists + program->nr_instances);

	for (struct wda_kernel *kernel = program->kernels; kernel; kernel = kernel->next)
		kernel->common_copy = append(&next, &kernel->common);
	for (const struct wdrt_part *part = program->shared.parts; part; part = part->next) {
		size_t core = wda_part_index(program, part);

		for (uint32_t i = 0; i < part->nr_kernels; i++) {
			const struct wda_kernel *kernel = part->kernels[i].kernel;
			const struct wda_arg_list *own = &kernel->own[core];

			lists[part->kernels[i].index] = (struct wda_core_args){
				append(&next, own), kernel->common_copy, own->count,
				kernel->common.count,
			};
		}
	}
}

static void release(struct wda_object *object)
{
	free(container_of(object, struct wda_args, object));
}

/* Returns the current arguments of a built program. The program owns the reference. */
struct wda_args *wda_program_args(struct wda_program *program)
{
	size_t size;

	if (program->args)
		return program->args;
	size = sizeof(struct wda_args) + program->nr_instances * sizeof(struct wda_core_args) +
	       count_values(program) * sizeof(uint64_t);
	program->args = wda_alloc(size);
	if (program->args) {
		wda_object_init(&program->args->object, program->object.grid, release);
		program->args->size = size;
		copy_values(program, program->args->lists);
	}
	return program->args;
}
