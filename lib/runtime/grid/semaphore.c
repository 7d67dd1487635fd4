// SPDX-License-Identifier: MIT
/* Implements semaphores, which are words in a core's fast memory that any core can change. */
#include "cores.h"

static uint32_t *find(struct wda_core *self, unsigned int index, const struct wdrt_core *core)
{
	size_t place = core - self->sched->grid->cores;
	const struct wdrt_part *part = self->part->program->by_core[place];

	if (index >= WDA_SEMAPHORES_PER_CORE || !part || !part->semaphores[index])
		MISUSE(self, "uses semaphore %lu of core (%lu, %lu), which has no such semaphore",
		       index, core->x, core->y);
	return part->semaphores[index];
}

void wda_semaphore_set(struct wda_core *self, unsigned int index, unsigned int x, unsigned int y,
		       uint32_t value)
{
	struct wdrt_core *core = wdrt_core_at(self, x, y);

	STORE(*find(self, index, core), value);
	wdrt_wake_core(self->sched, core);
}

void wda_semaphore_add(struct wda_core *self, unsigned int index, unsigned int x, unsigned int y,
		       int32_t amount)
{
	struct wdrt_core *core = wdrt_core_at(self, x, y);
	uint32_t *word = find(self, index, core);

	ANNOUNCE_RELEASE(word);
	__atomic_fetch_add(word, amount, __ATOMIC_ACQ_REL);
	wdrt_wake_core(self->sched, core);
}

void wda_semaphore_multicast(struct wda_core *self, unsigned int index,
			     const struct wda_range *range, uint32_t value)
{
	wdrt_check_range(self, range);
	for (uint32_t y = 0; y < range->height; y++)
		for (uint32_t x = 0; x < range->width; x++)
			wda_semaphore_set(self, index, range->x + x, range->y + y, value);
}

static void await(struct wda_core *self, const char *what, unsigned int index,
		  enum wdrt_state until, uint32_t value)
{
	const uint32_t *word = find(self, index, self->part->core);
	uint32_t now = LOAD(*word);

	if (now == value || (until == WDRT_UNTIL_AT_LEAST && now > value))
		return;
	self->wait = what;
	self->wait_numbers[0] = index;
	self->wait_numbers[1] = value;
	wdrt_block(self, word, until, value);
}

void wda_semaphore_wait(struct wda_core *self, unsigned int index, uint32_t value)
{
	await(self, "for semaphore %u to be %u, and it is %u", index, WDRT_UNTIL_EQUAL, value);
}

void wda_semaphore_wait_min(struct wda_core *self, unsigned int index, uint32_t value)
{
	await(self, "for semaphore %u to be %u or more, and it is %u", index, WDRT_UNTIL_AT_LEAST,
	      value);
}
