// SPDX-License-Identifier: MIT
/* Gives kernels access to the pages of buffers, and to the fast memory of other cores. */
#include "cores.h"

static uint8_t *shard_address(const struct wdrt_buffer *buffer, size_t x, size_t y)
{
	return buffer->base + (y * buffer->banks_across + x) * buffer->bank_stride;
}

uint8_t *wdrt_page_address(const struct wdrt_buffer *buffer, size_t page)
{
	size_t width = buffer->over.width, shard, within;

	/* Division is slow on the device. */
	if (!buffer->shard_rows && page < width)
		return shard_address(buffer, page, 0);
	if (buffer->shard_rows) {
		size_t row = page / buffer->columns, column = page % buffer->columns;

		shard = row / buffer->shard_rows * buffer->shards_across +
			column / buffer->shard_columns;
		within = row % buffer->shard_rows * buffer->shard_columns +
			 column % buffer->shard_columns;
	} else {
		shard = page % (width * buffer->over.height);
		within = page / (width * buffer->over.height);
	}
	return shard_address(buffer, shard % width, shard / width) + within * buffer->page_size;
}

static const struct wdrt_buffer *check_buffer(struct wda_core *self,
					      const struct wda_buffer *handle)
{
	const struct wdrt_buffer *buffer = (const void *)handle;

	if (!buffer || buffer->grid != self->sched->grid)
		MISUSE(self, "uses 0x%lx as a buffer, but it is not a buffer of this grid",
		       (uintptr_t)buffer);
	return buffer;
}

void *wda_page(struct wda_core *self, const struct wda_buffer *handle, size_t page)
{
	const struct wdrt_buffer *buffer = check_buffer(self, handle);

	if (page >= buffer->pages)
		MISUSE(self, "uses page %lu of a buffer that has only %lu", page, buffer->pages);
	return wdrt_page_address(buffer, page);
}

void wda_page_read(struct wda_core *self, void *dst, const struct wda_buffer *handle, size_t page)
{
	const void *src = wda_page(self, handle, page);

	wdrt_move(dst, src, ((const struct wdrt_buffer *)handle)->page_size);
}

void wda_page_write(struct wda_core *self, const struct wda_buffer *handle, size_t page,
		    const void *src)
{
	void *dst = wda_page(self, handle, page);

	wdrt_move(dst, src, ((const struct wdrt_buffer *)handle)->page_size);
}

void *wda_shard(struct wda_core *self, const struct wda_buffer *handle)
{
	const struct wdrt_buffer *buffer = check_buffer(self, handle);
	uint32_t x = self->part->core->x - buffer->over.x, y = self->part->core->y - buffer->over.y;

	if (!buffer->is_fast || x >= buffer->over.width || y >= buffer->over.height)
		MISUSE(self, "asks for its shard of a buffer that is not on that core", 0);
	return shard_address(buffer, x, y);
}

struct wdrt_core *wdrt_core_at(struct wda_core *self, uint64_t x, uint64_t y)
{
	const struct wdrt_grid *grid = self->sched->grid;

	if (x >= grid->width || y >= grid->height)
		MISUSE(self, "uses core (%lu, %lu), which is outside the %lu by %lu grid", x, y,
		       grid->width, grid->height);
	return &grid->cores[y * grid->width + x];
}

void wdrt_check_range(struct wda_core *self, const struct wda_range *range)
{
	if (!range || !range->width || !range->height)
		MISUSE(self, "multicasts to a range with no cores", 0);
	wdrt_core_at(self, (uint64_t)range->x + range->width - 1,
		     (uint64_t)range->y + range->height - 1);
}

static uint8_t *remote(struct wda_core *self, unsigned int x, unsigned int y, const void *place,
		       size_t len)
{
	size_t offset = (uintptr_t)place - (uintptr_t)self->part->core->fast;
	size_t size = self->sched->grid->fast_size;

	if (!self->part->core->fast || offset > size || len > size - offset)
		MISUSE(self, "uses %lu bytes at 0x%lx, which are not in that core's fast memory",
		       len, (uintptr_t)place);
	return wdrt_core_at(self, x, y)->fast + offset;
}

void wda_core_read(struct wda_core *self, void *dst, unsigned int x, unsigned int y,
		   const void *place, size_t len)
{
	wdrt_move(dst, remote(self, x, y, place, len), len);
}

void wda_core_write(struct wda_core *self, unsigned int x, unsigned int y, void *place,
		    const void *src, size_t len)
{
	wdrt_move(remote(self, x, y, place, len), src, len);
}

/* This core is last, in case @src overlaps its own @place. */
void wda_core_multicast(struct wda_core *self, const struct wda_range *range, void *place,
			const void *src, size_t len)
{
	bool own = false;

	wdrt_check_range(self, range);
	for (uint32_t y = 0; y < range->height; y++) {
		for (uint32_t x = 0; x < range->width; x++) {
			void *dst = remote(self, range->x + x, range->y + y, place, len);

			own |= dst == place;
			if (dst != place)
				wdrt_move(dst, src, len);
		}
	}
	if (own && place != src)
		wdrt_move(place, src, len);
}
