// SPDX-License-Identifier: MIT
/* A grid's life, and that of the objects that are made from it. */
#include <stdlib.h>
#include <unistd.h>

#include "grid.h"

#define KERNEL_STACK_SIZE	(256UL << 10)
#define MIN_KERNEL_STACK_SIZE	(16UL << 10)
#define MAX_KERNEL_STACK_SIZE	(64UL << 20)

enum { WIDTH, HEIGHT, FAST_KIB, BANKS, BANK_MIB, TRACE_KIB, SETTINGS };

static const struct {
	const char *name;
	long long on_cpu;
} settings[SETTINGS] = {
	{ "grid_width", 8 }, { "grid_height", 8 }, { "fast_memory_kib", 1024 },
	{ "banks", 8 }, { "bank_mib", 128 }, { "trace_kib", 1024 },
};

int wda_no_memory(void)
{
	return wda_fail(ENOMEM, "out of memory");
}

void *wda_no_handle(void)
{
	wda_fail(EINVAL, "a handle is NULL, perhaps from a call that failed");
	return NULL;
}

/* Zeroed; or NULL, with the error set. */
void *wda_alloc(size_t size)
{
	void *memory = calloc(1, size);

	if (!memory)
		wda_no_memory();
	return memory;
}

static int read_settings(const char *device, long long values[SETTINGS])
{
	struct uacce_dev *dev = wd_get_named_dev(device);
	int err = dev ? 0 : -errno;

	for (int i = 0; i < SETTINGS && !err; i++)
		err = wd_get_attr_number(dev, settings[i].name, &values[i]);
	if (err == -ENOENT)
		err = wda_fail(ENODEV, "%s has gone, or has no grid: %s", device, wd_last_error());
	else if (err)
		wda_fail(-err, "%s", wd_last_error());
	free(dev);
	return err;
}

static int describe(struct wda_grid *grid)
{
	long long values[SETTINGS];
	int err;

	for (int i = 0; i < SETTINGS; i++)
		values[i] = settings[i].on_cpu;
	err = grid->on_device ? read_settings(grid->device, values) : 0;
	grid->info = (struct wda_grid_info){
		.device = grid->device,
		.width = values[WIDTH],
		.height = values[HEIGHT],
		.banks = values[BANKS],
		.fast_size = values[FAST_KIB] << 10,
		.bank_size = values[BANK_MIB] << 20,
		.trace_size = values[TRACE_KIB] << 10,
	};
	grid->shared.width = grid->info.width;
	grid->shared.height = grid->info.height;
	grid->shared.fast_size = grid->info.fast_size;
	return err;
}

/* The grid stays where its first queue is: its kernels have code for one side only. */
static int choose_device(struct wda_grid *grid, const char *device, unsigned int flags)
{
	if (flags & ~(WDA_OPEN_SLEEP | WDA_OPEN_REALTIME))
		return wda_fail(EINVAL, "a grid or graph does not take the flags 0x%x", flags);
	grid->listener = wda_queue_open(wda_queue_create(device, flags, OWNER_PROGRAM),
					wda_attach_for_blocking);
	if (!grid->listener)
		return -errno;
	wda_lock(grid->listener);
	grid->on_device = grid->listener->attachment == ATTACHED_TO_DEVICE;
	memcpy(grid->device, grid->listener->device, WD_NAME_SIZE);
	memcpy(grid->listener->wanted, grid->device, WD_NAME_SIZE);
	wda_unlock(grid->listener);
	return grid->on_device ? wda_runtime_load() : 0;
}

static struct wda_grid *open_on(const char *device, unsigned int flags, unsigned int max_workers)
{
	struct wda_grid *grid = aligned_alloc(_Alignof(struct wda_grid), sizeof(*grid));
	int err;

	if (!grid) {
		wda_no_memory();
		return NULL;
	}
	*grid = (struct wda_grid){
		.forks = wda_forks(),
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.stack_size = KERNEL_STACK_SIZE,
	};
	err = choose_device(grid, device, flags) ?: describe(grid) ?: wda_fibers_alloc(grid) ?:
	      wda_schedulers_open(grid, flags, max_workers);
	if (!err) {
		wda_banks_init(grid);
		return grid;
	}
	wda_grid_close(grid);
	errno = -err;
	return NULL;
}

struct wda_grid *wda_grid_create(const char *device, unsigned int flags, unsigned int max_workers)
{
	const char *wanted = wda_wanted(device);
	struct wda_grid *grid = wanted ? open_on(wanted, flags, max_workers) : NULL;

	/* The chosen device had only the one queue, or has just gone, or has no runtime. */
	if (!grid && wanted && !*wanted &&
	    (wda_is_shortage(-errno) || errno == ENODEV || errno == ELIBACC))
		grid = open_on(HOST_NAME, flags, max_workers);
	return grid;
}

struct wda_grid *wda_grid_open(const char *device, unsigned int flags)
{
	return wda_grid_create(device, flags, UINT32_MAX);
}

/* Takes no lock, which in a child of fork() could be held for ever. */
void wda_grid_close(struct wda_grid *grid)
{
	struct wda_saved_error saved;

	NO_CANCEL_IN_SCOPE();

	if (!grid)
		return;
	wda_error_save(&saved);
	wda_schedulers_close(grid);
	wda_close(grid->listener);
	wd_descriptor_close(grid->event);
	for (uint32_t i = 0; i < grid->shared.nr_cqs; i++)
		wda_cq_free(wda_cq_at(grid, i));
	for (struct wda_object *object = LIST_FIRST(&grid->objects), *next; object; object = next) {
		next = LIST_NEXT(object, link);
		wda_object_put(object);
	}
	wda_fibers_free(grid);
	wda_banks_free(grid);
	free(grid);
	wda_error_restore(&saved);
}

struct wda_guard wda_grid_enter(struct wda_grid *grid)
{
	if (!grid)
		wda_no_handle();
	else if (grid->forks != wda_forks())
		wda_fail(ECANCELED, "the grid or graph is the parent process's");
	else if (wda_current_grid == grid)
		wda_fail(EDEADLK, "a kernel cannot use the host's calls on its own grid or graph");
	else
		return (struct wda_guard){ pthread_mutex_lock(&grid->lock) ? NULL : grid,
					   wda_disable_cancel() };
	return (struct wda_guard){ NULL };
}

void wda_grid_leave(struct wda_guard *guard)
{
	if (!guard->grid)
		return;
	pthread_mutex_unlock(&guard->grid->lock);
	wda_restore_cancel(&guard->cancellation);
}

const struct wda_grid_info *wda_grid_info(const struct wda_grid *grid)
{
	return grid ? &grid->info : wda_no_handle();
}

int wda_check_stack_size(size_t size)
{
	if (size < MIN_KERNEL_STACK_SIZE || size > MAX_KERNEL_STACK_SIZE)
		return wda_fail(EINVAL, "a kernel's stack has from %lu to %lu bytes, not %zu",
				MIN_KERNEL_STACK_SIZE, MAX_KERNEL_STACK_SIZE, size);
	return 0;
}

int wda_grid_set_stack_size(struct wda_grid *grid, size_t size)
{
	GUARD(grid);

	if (!guard.grid)
		return -errno;
	if (grid->stacks)
		return wda_fail(EBUSY, "the stack size is fixed once a program has been built");
	if (wda_check_stack_size(size))
		return -errno;
	grid->stack_size = (size + getpagesize() - 1) & -(size_t)getpagesize();
	return 0;
}

int wda_check_range(const struct wda_grid *grid, const struct wda_range *range)
{
	uint64_t right = (uint64_t)range->x + range->width;
	uint64_t bottom = (uint64_t)range->y + range->height;

	if (!range->width || !range->height)
		return wda_fail(EINVAL, "the range at (%u, %u) has no cores: it is %u by %u",
				range->x, range->y, range->width, range->height);
	if (right > grid->info.width || bottom > grid->info.height)
		return wda_fail(EINVAL, "core (%lu, %lu) is outside the %u by %u grid of %s",
				right - 1, bottom - 1, grid->info.width, grid->info.height,
				grid->device);
	return 0;
}

void wda_object_init(struct wda_object *object, struct wda_grid *grid,
		     void (*release)(struct wda_object *object))
{
	*object = (struct wda_object){ .grid = grid, .refs = 1, .release = release };
}

/* Its first reference goes to the caller, and the grid's close will take it back. */
void wda_object_own(struct wda_object *object)
{
	LIST_INSERT_HEAD(&object->grid->objects, object, link);
}

struct wda_object *wda_object_get(struct wda_object *object)
{
	if (object)
		object->refs++;
	return object;
}

void wda_object_put(struct wda_object *object)
{
	if (object && !--object->refs)
		object->release(object);
}

/* Finished commands let go first, so that its memory is free on return unless some need it. */
void wda_object_destroy(struct wda_object *object)
{
	GUARD(object->grid);

	if (!guard.grid)
		return;
	wda_grid_retire(guard.grid);
	LIST_REMOVE(object, link);
	wda_object_put(object);
}
