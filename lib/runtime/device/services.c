// SPDX-License-Identifier: MIT
/* Implements the services that the code of a unit finds at gp. */
#include <stddef.h>

#include "prototypes.h"
#include "entry-point.h"

/* The device keeps loads in order if the host does, and then needs no fence to acquire. */
#ifdef WDRT_BESIDE_x86_64
#define ACQUIRE(x)	(*(const volatile typeof(x) *)&(x))
#else
#define ACQUIRE(x)	__atomic_load_n(&(x), __ATOMIC_ACQUIRE)
#endif

register struct wdrt_local *local asm("gp");

void wdrt_call(struct wda_frame *frame, const void *address)
{
	const struct wdrt_entry_table *table = ACQUIRE(*local->table);
	void (*entry)(struct wda_frame *frame) = NULL;

	for (uint64_t i = wdrt_hash(address);; i++) {
		const struct wdrt_entry_point *point = &table->slots[i & table->mask];
		const void *found = ACQUIRE(point->address);

		if (!found)
			break;
		if (__builtin_expect(found == address, 1)) {
			entry = ACQUIRE(point->entry);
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
