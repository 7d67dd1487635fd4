// SPDX-License-Identifier: MIT
/*
 * Tells the library's descriptors from the program's.
 *
 * Each open file of ours has a mark, which is the signal that it would send if it had O_ASYNC.
 * Reading that has no effect on any file. A number with the mark may still have gone to another
 * file of ours, so whoever gets a number takes it out of all other records.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>

#include "descriptor.h"

/*
 * Above the numbers that programs expect from open() or choose for dup2(), and below 64,
 * where Linux would have to enlarge the table and wait for an RCU grace period.
 */
#define FIRST_NUMBER	32

struct wd_descriptor {
	struct wd_descriptor *next;
	bool used;	/* atomic */
	int fd;		/* atomic */
	int mark;
};

/* Records are used again and never freed, so there is no lock for fork() or a signal to meet. */
static struct wd_descriptor *records;

static struct wd_descriptor *first_record(void)
{
	return __atomic_load_n(&records, __ATOMIC_ACQUIRE);
}

/* Returns a free record, after taking @fd out of all others. */
static struct wd_descriptor *take_record(int fd)
{
	struct wd_descriptor *record = NULL;

	for (struct wd_descriptor *at = first_record(); at; at = at->next) {
		int old = fd;

		if (__atomic_load_n(&at->fd, __ATOMIC_RELAXED) == fd)
			__atomic_compare_exchange_n(&at->fd, &old, -1, false, __ATOMIC_SEQ_CST,
						    __ATOMIC_RELAXED);
		if (!record && !__atomic_load_n(&at->used, __ATOMIC_RELAXED) &&
		    !__atomic_exchange_n(&at->used, true, __ATOMIC_ACQUIRE))
			record = at;
	}
	if (record)
		return record;
	record = malloc(sizeof(*record));
	if (!record)
		return NULL;
	*record = (struct wd_descriptor){ .next = first_record(), .used = true, .fd = -1 };
	while (!__atomic_compare_exchange_n(&records, &record->next, record, false,
					    __ATOMIC_RELEASE, __ATOMIC_ACQUIRE))
		;
	return record;
}

/* Under a low limit any number will do but a standard stream's. */
static int move_up(int fd)
{
	int moved = fd < FIRST_NUMBER ? fcntl(fd, F_DUPFD_CLOEXEC, FIRST_NUMBER) : -1;

	if (moved < 0 && fd > STDERR_FILENO)
		return fd;
	if (moved < 0)
		moved = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	close(fd);
	return moved;
}

struct wd_descriptor *wd_descriptor_adopt(int fd, enum wd_descriptor_mark mark)
{
	struct wd_descriptor *descriptor;

	if (fd >= 0)
		fd = move_up(fd);
	if (fd < 0)
		return NULL;
	descriptor = take_record(fd);
	if (descriptor && !fcntl(fd, F_SETSIG, mark)) {
		descriptor->mark = mark;
		__atomic_store_n(&descriptor->fd, fd, __ATOMIC_RELEASE);
		return descriptor;
	}
	wd_descriptor_close(descriptor);
	close(fd);
	return NULL;
}

int wd_descriptor_number(const struct wd_descriptor *descriptor)
{
	int fd = descriptor ? __atomic_load_n(&descriptor->fd, __ATOMIC_ACQUIRE) : -1;
	int error = errno;
	bool marked = fd >= 0 && fcntl(fd, F_GETSIG) == descriptor->mark;

	errno = error;
	/* If the mark is another file's, that file has taken the number from us by now. */
	return marked ? __atomic_load_n(&descriptor->fd, __ATOMIC_SEQ_CST) : -1;
}

void wd_descriptor_close(struct wd_descriptor *descriptor)
{
	int fd = wd_descriptor_number(descriptor);

	if (!descriptor)
		return;
	__atomic_store_n(&descriptor->fd, -1, __ATOMIC_RELAXED);
	if (fd >= 0)
		close(fd);
	__atomic_store_n(&descriptor->used, false, __ATOMIC_RELEASE);
}
