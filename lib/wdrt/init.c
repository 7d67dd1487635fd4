// SPDX-License-Identifier: MIT
/* Registers the image's twins under the addresses of glibc's and libwda's functions. */
#include <dlfcn.h>
#include <errno.h>
#include <gnu/lib-names.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "internal.h"

static struct wda_unit unit = { .size = sizeof(unit), .flags = WDA_UNIT_RUNTIME };

static void add(const struct wdrt_image *image, struct wda_function *functions,
		struct wdrt_export *export, const void *address)
{
	const struct wdrt_span *twins = &image->directory->twins;

	if (!address || address == export->address ||
	    twins->start + unit.nr_functions * sizeof(int32_t) >= twins->end)
		return;
	export->address = address;
	image->head->twins[unit.nr_functions] = (char *)export->twin - (char *)image->head;
	functions[unit.nr_functions++] = (struct wda_function){ address, address };
}

/*
 * The libraries are asked directly, since a function of the same name in the
 * program or a preloaded library may do anything. A few, like ldexp, are in both.
 */
static void add_all(const struct wdrt_image *image, struct wda_function *functions,
		    const char *name)
{
	enum wdrt_condition met = wdrt_host_condition(image->directory->glibc_minor);
	struct wdrt_export *export = (void *)(image->base + image->directory->exports.start);
	struct wdrt_export *end = (void *)(image->base + image->directory->exports.end);
	void *library = dlopen(name, RTLD_LAZY | RTLD_NOLOAD);

	if (!library)
		return;
	for (; export < end; export++)
		if (export->condition <= met)
			add(image, functions, export, dlsym(library, export->name));
	dlclose(library);
}

int wdrt_init(struct wda_services *services)
{
	const struct wdrt_directory *directory;
	struct wda_function *functions;
	struct wdrt_image image;
	int err = wdrt_load(&image);

	if (err)
		return err;
	directory = image.directory;
	functions = calloc((directory->twins.end - directory->twins.start) / sizeof(int32_t),
			   sizeof(*functions));
	if (!functions)
		goto unload;
	add_all(&image, functions, LIBC_SO);
	add_all(&image, functions, LIBM_SO);
	add_all(&image, functions, "libwda.so.0");
	if (mprotect(image.base, image.size, PROT_READ))
		goto unload;

	unit.image = image.base;
	unit.functions = functions;
	wda_unit_register(&unit);
	services->call = (void *)(image.base + directory->call);
	services->thread_local_address = (void *)(image.base + directory->thread_local_address);
	return 0;

unload:
	unit.nr_functions = 0;
	free(functions);
	munmap(image.base, image.size);
	return -ENOMEM;
}
