// SPDX-License-Identifier: MIT
/* Implements the services that the code of a unit finds at gp. */
#include <stddef.h>

#include "prototypes.h"
#include "entry-point.h"

/* The device keeps loads in order, as the host does, so it needs no fence to acquire. */
#define READ_ONCE(x)	(*(const volatile typeof(x) *)&(x))

register struct wdrt_local *local asm("gp");

void wdrt_call(struct wda_frame *frame, const void *address)
{
	const struct wdrt_entry_table *table = READ_ONCE(*local->table);
	void (*entry)(struct wda_frame *frame) = NULL;

	for (uint64_t i = wdrt_hash(address);; i++) {
		const struct wdrt_entry_point *point = &table->slots[i & table->mask];
		const void *found = READ_ONCE(point->address);

		if (!found)
			break;
		if (__builtin_expect(found == address, 1)) {
			entry = READ_ONCE(point->entry);
			break;
		}
	}
	if (entry)
		entry(frame);
	else
		ask_host(WDRT_CALL, frame, address);
}

void *wdrt_thread_local_address(uint64_t slot)
{
	while (__builtin_expect(slot >= local->nr_thread_locals || !local->thread_locals[slot], 0))
		ask_host(WDRT_THREAD_LOCALS, NULL, NULL);
	return local->thread_locals[slot];
}
