// SPDX-License-Identifier: MIT
/* Implements circular buffers. They need no atomics, since one core's kernels never run at once. */
#include "cores.h"

static struct wdrt_cb *find(struct wda_core *self, unsigned int index, unsigned int pages)
{
	struct wdrt_cb *cb = &self->part->cbs[index % WDA_CBS_PER_CORE];

	if (index >= WDA_CBS_PER_CORE || !cb->pages)
		MISUSE(self, "uses circular buffer %lu, which that core does not have", index);
	if (pages > cb->pages)
		MISUSE(self, "asks for %lu pages of circular buffer %lu, which has only %lu",
		       pages, index, cb->pages);
	return cb;
}

static void *pages_at(struct wda_core *self, unsigned int index, uint32_t at, unsigned int pages)
{
	const struct wdrt_cb *cb = &self->part->cbs[index];

	if (pages > cb->pages - at)
		MISUSE(self,
		       "asks for %lu pages from page %lu of circular buffer %lu, which would wrap (give it a multiple of that many pages)",
		       pages, at, index);
	return cb->base + at * cb->page_size;
}

static uint32_t advance(const struct wdrt_cb *cb, uint32_t at, unsigned int pages)
{
	return pages < cb->pages - at ? at + pages : pages - (cb->pages - at);
}

static void await(struct wda_core *self, const char *what, unsigned int index, unsigned int pages,
		  const uint32_t *counter, uint32_t value)
{
	self->wait = what;
	self->wait_numbers[0] = pages;
	self->wait_numbers[1] = index;
	wdrt_block(self, counter, WDRT_UNTIL_REACHED, value);
}

void *wda_cb_reserve(struct wda_core *self, unsigned int index, unsigned int pages)
{
	struct wdrt_cb *cb = find(self, index, pages);

	while (cb->pushed - cb->popped > cb->pages - pages)
		await(self, "to reserve %u page(s) of circular buffer %u", index, pages,
		      &cb->popped, cb->pushed + pages - cb->pages);
	return pages_at(self, index, cb->back, pages);
}

void wda_cb_push(struct wda_core *self, unsigned int index, unsigned int pages)
{
	struct wdrt_cb *cb = find(self, index, pages);
	uint32_t room = cb->pages - (cb->pushed - cb->popped);

	if (pages > room)
		MISUSE(self, "pushes %lu page(s) to circular buffer %lu, which has room for %lu",
		       pages, index, room);
	cb->pushed += pages;
	cb->back = advance(cb, cb->back, pages);
}

void *wda_cb_wait(struct wda_core *self, unsigned int index, unsigned int pages)
{
	struct wdrt_cb *cb = find(self, index, pages);

	while (cb->pushed - cb->popped < pages)
		await(self, "for %u page(s) in circular buffer %u", index, pages, &cb->pushed,
		      cb->popped + pages);
	return pages_at(self, index, cb->front, pages);
}

void wda_cb_pop(struct wda_core *self, unsigned int index, unsigned int pages)
{
	struct wdrt_cb *cb = find(self, index, pages);
	uint32_t filled = cb->pushed - cb->popped;

	if (pages > filled)
		MISUSE(self, "pops %lu page(s) from circular buffer %lu, which holds %lu", pages,
		       index, filled);
	cb->popped += pages;
	cb->front = advance(cb, cb->front, pages);
}
