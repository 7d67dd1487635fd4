// SPDX-License-Identifier: MIT
/* Opens, describes and closes a grid. */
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
	err = grid->on_device && !grid->is_local ? read_settings(grid->device, values) : 0;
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

/* The grid stays on the device of its first queue, because its kernels are bound to that side. */
static int choose_device(struct wda_grid *grid, const char *device, unsigned int flags)
{
	if (flags & ~(WDA_OPEN_SLEEP | WDA_OPEN_REALTIME))
		return wda_fail(EINVAL, "a grid or graph does not take the flags 0x%x", flags);
	grid->wait_queue = wda_queue_open(wda_queue_create(device, flags, OWNER_PROGRAM),
					  wda_attach_for_blocking);
	if (!grid->wait_queue)
		return -errno;
	wda_lock(grid->wait_queue);
	grid->on_device = grid->wait_queue->attachment == ATTACHED_TO_DEVICE;
	grid->is_local = grid->wait_queue->local;
	memcpy(grid->device, grid->wait_queue->device, WD_NAME_SIZE);
	memcpy(grid->wait_queue->wanted, grid->device, WD_NAME_SIZE);
	wda_unlock(grid->wait_queue);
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
	const char *wanted = wda_wanted_device(device);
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

/* This takes no lock, because in a child of fork() the lock could be held for ever. */
void wda_grid_close(struct wda_grid *grid)
{
	struct wda_saved_error saved;

	NO_CANCEL_IN_SCOPE();

	if (!grid)
		return;
	wda_error_save(&saved);
	wda_schedulers_close(grid);
	wda_close(grid->wait_queue);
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

const struct wda_grid_info *wda_grid_info(const struct wda_grid *grid)
{
	return grid ? &grid->info : wda_no_handle();
}

int wda_check_stack_size(size_t size)
{
	if (size < MIN_KERNEL_STACK_SIZE || size > MAX_KERNEL_STACK_SIZE)
		return wda_fail(EINVAL, "a kernel's stack must have %lu to %lu bytes, not %zu",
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
	grid->stack_size = roundup(size, getpagesize());
	return 0;
}
