// SPDX-License-Identifier: MIT
/*
 * Finds our record of a stream by the stream's address. We store nothing in the stream itself, so
 * it still works for a caller that reaches zlib through dlsym().
 *
 * There is no lock, so a signal or a fork() is safe at any time. A slot is reused but never
 * unlinked, and only a stream's owner touches its record.
 */
#include <stdlib.h>

#include "internal.h"

#define HASH_BITS	14
#define GOLDEN_RATIO	0x9e3779b97f4a7c15ULL

struct slot {
	z_streamp strm;		/* atomic; NULL while the slot is free */
	struct record *record;
	struct slot *next;
};

static struct slot *chains[1 << HASH_BITS];	/* atomic */

static struct slot **chain_of(z_streamp strm)
{
	return &chains[(uintptr_t)strm * GOLDEN_RATIO >> (64 - HASH_BITS)];
}

static struct slot *find_slot(z_streamp strm)
{
	struct slot *slot = strm ? __atomic_load_n(chain_of(strm), __ATOMIC_ACQUIRE) : NULL;

	while (slot && __atomic_load_n(&slot->strm, __ATOMIC_RELAXED) != strm)
		slot = slot->next;
	return slot;
}

static struct slot *take_slot(z_streamp strm)
{
	struct slot **chain = chain_of(strm), *slot;

	for (slot = __atomic_load_n(chain, __ATOMIC_ACQUIRE); slot; slot = slot->next) {
		z_streamp none = NULL;

		/* Pairs with the release in record_drop(). */
		if (__atomic_compare_exchange_n(&slot->strm, &none, strm, false, __ATOMIC_ACQUIRE,
						__ATOMIC_RELAXED))
			return slot;
	}
	slot = malloc(sizeof(*slot));
	if (!slot)
		return NULL;
	*slot = (struct slot){ strm };
	while (!__atomic_compare_exchange_n(chain, &slot->next, slot, false, __ATOMIC_ACQ_REL,
					    __ATOMIC_RELAXED))
		;
	return slot;
}

/*
 * The stream must have no record yet. On failure @record is destroyed, and zlib does all the work.
 */
bool record_add(struct record *record, z_streamp strm, void (*destroy)(struct record *record))
{
	struct slot *slot = take_slot(strm);

	*record = (struct record){ strm->state, destroy };
	if (slot)
		slot->record = record;
	else
		destroy(record);
	return slot;
}

static struct record *look_up(z_streamp strm)
{
	struct slot *slot = find_slot(strm);

	return slot ? slot->record : NULL;
}

/*
 * Returns the struct that begins with the stream's record, or NULL if zlib would refuse the stream.
 */
void *record_find(z_streamp strm, void (*destroy)(struct record *record))
{
	struct record *record = look_up(strm);

	if (!record || record->destroy != destroy || record->state != strm->state ||
	    record->bypassed || !strm->zalloc || !strm->zfree)
		return NULL;
	return record;
}

void record_drop(z_streamp strm)
{
	struct slot *slot = find_slot(strm);
	struct record *record;

	if (!slot)
		return;
	record = slot->record;
	slot->record = NULL;
	__atomic_store_n(&slot->strm, NULL, __ATOMIC_RELEASE);
	if (record)
		record->destroy(record);
}

/* Call these two around a zlib call that creates a stream at @strm if it succeeds. */
void record_before_init(z_streamp strm)
{
	struct record *record = look_up(strm);

	if (record)
		record->bypassed = true;
}

void record_after_init(z_streamp strm, int ret)
{
	struct record *record = look_up(strm);

	if (record && ret != Z_OK && record->state == strm->state)
		record->bypassed = false;
	else
		record_drop(strm);
}
