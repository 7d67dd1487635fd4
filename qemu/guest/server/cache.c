// SPDX-License-Identifier: GPL-2.0-or-later
/* Decides when the guest may use its page cache for a file, and when it must drop the pages. */
#include <fcntl.h>
#include <time.h>

#include "server.h"

/* No file system has coarser times. */
#define TIME_STEP_SECONDS	2

/* Returns whether the file has changed since the last call. */
static bool update_ctime(struct node *node)
{
	const struct statx_timestamp before = node->ctime;
	struct statx status;

	if (stat_fd(node->fd, &status))
		return true;
	node->ctime = status.stx_ctime;
	return node->ctime.tv_sec != before.tv_sec || node->ctime.tv_nsec != before.tv_nsec;
}

void cache_notice_other_writers(struct node *node)
{
	if (update_ctime(node))
		node->pages = PAGES_STALE;
}

/* What the guest has the file open for. */
struct uses {
	bool cache;
	bool writing;
	bool cached_writing;
};

static struct uses uses_of(const struct node *node)
{
	const struct handle *handle;
	struct uses uses = { 0 };

	LIST_FOREACH(handle, &node->handles, link) {
		bool writes = handle->access != O_RDONLY;

		uses.cache |= !handle->direct;
		uses.writing |= writes;
		uses.cached_writing |= writes && !handle->direct;
	}
	return uses;
}

/* A file that has just changed could change again, and keep its time. */
static void record_drop(struct node *node)
{
	bool recent = time(NULL) - node->ctime.tv_sec <= TIME_STEP_SECONDS;

	node->pages = recent ? PAGES_UNSURE : PAGES_CURRENT;
	if (node->race == RACE_NONE && uses_of(node).cached_writing)
		node->race = RACE_DROPPED;
}

/*
 * The guest's cache cuts a write in two at the end of a page, and an append of the host's could
 * come between. So appends bypass it, and so do the readers that join them.
 *
 * A reader may still hold a last page that was dropped, and once the file has grown it would copy
 * the zeros after the old end. So while the cache is in use, appends go through it too, and an
 * open drops the pages only for a change that is certain.
 */
uint32_t cache_open_flags(struct node *node, uint32_t flags)
{
	const struct uses uses = uses_of(node);
	const bool joins = (flags & O_ACCMODE) == O_RDONLY && uses.writing;
	uint32_t result = 0;

	if (node->directory)
		return 0;
	if ((flags & O_APPEND || joins) && !uses.cache && guest_maps_direct_files)
		result = FOPEN_DIRECT_IO;
	cache_notice_other_writers(node);
	if (node->pages == PAGES_CURRENT || (node->pages == PAGES_UNSURE && uses.cache))
		return result | FOPEN_KEEP_CACHE;
	record_drop(node);
	return result;
}

void cache_after_read(struct node *node)
{
	if (node->race == RACE_DROPPED)
		node->race = RACE_FETCHED;
}

void cache_after_write(struct node *node)
{
	update_ctime(node);
	if (node->pages == PAGES_CURRENT)
		node->pages = PAGES_UNSURE;
}

/*
 * A mapping may hold the last page, with zeros after the old end. That page must
 * be gone before the reply tells the guest that the file has grown.
 */
void cache_after_direct_write(const struct node *node, uint64_t offset)
{
	const struct handle *first = LIST_FIRST(&node->handles);

	if (LIST_NEXT(first, link) || first->access != O_WRONLY)
		send_invalidation(node, offset);
}

/*
 * Linux can drop a page whose write is still on its way, and a reader then fetches the old data.
 * So the first write after a drop and a read drops again. The write is answered first, since it may
 * hold a page until then. An invalidation needs a reply after it, so this sends a dummy one.
 */
void cache_after_cached_write(struct node *node, uint64_t offset)
{
	if (node->race != RACE_FETCHED)
		return;
	node->race = RACE_NONE;
	send_invalidation(node, offset);
	send_reply(UNIQUE_ANSWERED, 0, NULL);
}

/* A lock's new holder must see the last holder's writes. Stores to a mapping do not set ctime. */
void cache_after_lock(struct node *node)
{
	update_ctime(node);
	record_drop(node);
	send_invalidation(node, 0);
}
