// SPDX-License-Identifier: MIT
/*
 * Each stream's record, by the stream's address. Nothing is kept in the stream,
 * which thus stays fit for a caller that reaches zlib through dlsym().
 */
#include <pthread.h>
#include <search.h>

#include "internal.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *records;

static void lock_records(void)
{
	pthread_mutex_lock(&lock);
}

static void unlock_records(void)
{
	pthread_mutex_unlock(&lock);
}

static void __attribute__((constructor)) prepare_for_fork(void)
{
	pthread_atfork(lock_records, unlock_records, unlock_records);
}

static int by_stream(const void *left, const void *right)
{
	uintptr_t a = (uintptr_t)((const struct record *)left)->strm;
	uintptr_t b = (uintptr_t)((const struct record *)right)->strm;

	return (a > b) - (a < b);
}

static struct record *look_up(z_streamp strm, bool remove)
{
	struct record key = { strm }, **node, *record;

	lock_records();
	node = tfind(&key, &records, by_stream);
	record = node ? *node : NULL;
	if (record && remove)
		tdelete(&key, &records, by_stream);
	unlock_records();
	return record;
}

/* The stream has no record. On failure this one is destroyed, and the stream is zlib's alone. */
bool record_add(struct record *record, z_streamp strm, void (*destroy)(struct record *record))
{
	bool added;

	*record = (struct record){ strm, strm->state, destroy };
	lock_records();
	added = tsearch(record, &records, by_stream);
	unlock_records();
	if (!added)
		destroy(record);
	return added;
}

/* A record is the first member of whatever this returns. */
void *record_find(z_streamp strm, void (*destroy)(struct record *record))
{
	struct record *record = look_up(strm, false);

	if (!record || record->destroy != destroy || record->state != strm->state || record->hidden)
		return NULL;
	return record;
}

void record_drop(z_streamp strm)
{
	struct record *record = look_up(strm, true);

	if (record)
		record->destroy(record);
}
