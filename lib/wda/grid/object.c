// SPDX-License-Identifier: MIT
/* Locks a grid, and counts the references to the objects that are made from it. */
#include "grid.h"

__thread const struct wda_grid *wda_current_grid;

void *wda_no_handle(void)
{
	return wda_fail_null(EINVAL, "a handle is NULL, perhaps from a call that failed");
}

struct wda_guard wda_grid_enter(struct wda_grid *grid)
{
	if (!grid)
		wda_no_handle();
	else if (grid->forks != wda_forks())
		wda_fail(ECANCELED, "the grid or graph belongs to the parent process");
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

/* Gives the first reference to the user. wda_grid_close() drops it if the user has not. */
void wda_object_own(struct wda_object *object)
{
	LIST_INSERT_HEAD(&object->grid->objects, object, link);
}

static void object_get(struct wda_object *object)
{
	if (object)
		object->refs++;
}

void wda_object_put(struct wda_object *object)
{
	if (object && !--object->refs)
		object->release(object);
}

void wda_command_copy(struct wdrt_command *to, const struct wdrt_command *from)
{
	*to = *from;
	object_get(to->held[0]);
	object_get(to->held[1]);
}

void wda_command_drop(const struct wdrt_command *command)
{
	wda_object_put(command->held[0]);
	wda_object_put(command->held[1]);
}

void wda_cq_retire(struct wda_cq *cq, uint64_t done)
{
	while (cq->retired < done && !wda_schedulers_stopping(cq->grid))
		wda_command_drop(&cq->shared.commands[cq->retired++ % WDRT_COMMANDS]);
}

/* Drops the references that finished commands hold. */
void wda_grid_retire(struct wda_grid *grid)
{
	for (uint32_t i = 0; i < grid->shared.nr_cqs; i++)
		wda_cq_retire(wda_cq_at(grid, i), LOAD(grid->shared.cqs[i]->done));
}

/* Finished commands are retired first, so the object is freed now unless a command needs it. */
void wda_object_destroy(struct wda_object *object)
{
	GUARD(object->grid);

	if (!guard.grid)
		return;
	wda_grid_retire(guard.grid);
	LIST_REMOVE(object, link);
	wda_object_put(object);
}
