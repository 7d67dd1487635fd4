// SPDX-License-Identifier: MIT
/* Registers the image's entry points under the addresses of glibc's and libwda's functions. */
#include <dlfcn.h>
#include <errno.h>
#include <gnu/lib-names.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "internal.h"

struct runtime {
	struct wdrt_image image;
	struct wda_services services;
	struct wda_unit unit;
	struct wda_function functions[];
};

static struct runtime *chosen;	/* atomic */

static void add(struct runtime *runtime, struct wdrt_export *export, const void *address)
{
	const struct wdrt_image *image = &runtime->image;
	uint32_t index = runtime->unit.nr_functions;
	const struct wdrt_span *entry_points = &image->directory->entry_points;

	if (!address || address == export->address ||
	    entry_points->start + index * sizeof(int32_t) >= entry_points->end)
		return;
	export->address = address;
	image->head->entry_points[index] = (char *)export->entry - (char *)image->head;
	runtime->functions[index] = (struct wda_function){ address, address };
	runtime->unit.nr_functions++;
}

/*
 * Look in the library itself, because a function of the same name in the program or in a preloaded
 * library may do something else. A few functions, such as ldexp, are in both libc and libm.
 */
static void add_all(struct runtime *runtime, const char *name)
{
	const struct wdrt_image *image = &runtime->image;
	enum wdrt_condition met = wdrt_host_condition(image->directory->glibc_minor);
	struct wdrt_export *export = (void *)(image->base + image->directory->exports.start);
	struct wdrt_export *end = (void *)(image->base + image->directory->exports.end);
	void *library = dlopen(name, RTLD_LAZY | RTLD_NOLOAD);

	if (!library)
		return;
	for (; export < end; export++)
		if (export->condition <= met)
			add(runtime, export, dlsym(library, export->name));
	dlclose(library);
}

static bool fill_in(struct runtime *runtime, const struct wdrt_image *image)
{
	const struct wdrt_directory *directory = image->directory;

	runtime->image = *image;
	runtime->services = (struct wda_services){
		.call = (void *)(image->base + directory->call),
		.thread_local_address = (void *)(image->base + directory->thread_local_address),
	};
	runtime->unit = (struct wda_unit){
		.size = sizeof(runtime->unit),
		.flags = WDA_UNIT_RUNTIME,
		.image = image->base,
		.functions = runtime->functions,
	};
	add_all(runtime, LIBC_SO);
	add_all(runtime, LIBM_SO);
	add_all(runtime, "libwda.so.0");
	return !mprotect(image->base, image->size, PROT_READ);
}

/* Each calling thread loads its own copy of the image. The first copy to be ready is kept. */
static int load_copy(void)
{
	struct runtime *runtime, *other = NULL;
	const struct wdrt_span *entry_points;
	struct wdrt_image image;
	int err = wdrt_load(&image);
	size_t count;

	if (err)
		return err;
	entry_points = &image.directory->entry_points;
	count = (entry_points->end - entry_points->start) / sizeof(int32_t);
	runtime = malloc(sizeof(*runtime) + count * sizeof(runtime->functions[0]));
	if (runtime && fill_in(runtime, &image) &&
	    __atomic_compare_exchange_n(&chosen, &other, runtime, false, __ATOMIC_RELEASE,
					__ATOMIC_RELAXED))
		return 0;
	free(runtime);
	munmap(image.base, image.size);
	return other ? 0 : -ENOMEM;
}

int wdrt_init(const struct wda_services **services)
{
	int err = __atomic_load_n(&chosen, __ATOMIC_RELAXED) ? 0 : load_copy();
	struct runtime *runtime = __atomic_load_n(&chosen, __ATOMIC_ACQUIRE);

	if (err)
		return err;
	wda_unit_register(&runtime->unit);
	*services = &runtime->services;
	return 0;
}
