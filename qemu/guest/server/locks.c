// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Takes the guest's file locks on the host, so that they also exclude the host's processes and
 * other guests. flock() uses the handle. For fcntl(), each owner gets an open file of its
 * own, with open file description locks on it.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "server.h"

/* A process or an open file of the guest that has locked a part of a node */
struct owner {
	uint64_t id;
	uint32_t pid;
	int fd;
	const struct node *node;
	const struct handle *handle;	/* through which it took its first lock */
	struct owner *next;
};

/* The guest keeps the handle, and so the node, until it has the reply. */
struct waiter {
	uint64_t unique;
	struct node *node;
	const struct handle *handle;
	struct fuse_lk_in in;
	struct waiter *next;
};

static struct owner *owners;
static struct waiter *waiters;	/* the oldest first */

static struct owner *find_owner(const struct node *node, uint64_t id)
{
	struct owner *owner = owners;

	while (owner && (owner->node != node || owner->id != id))
		owner = owner->next;
	return owner;
}

static struct owner *add_owner(const struct waiter *lock)
{
	struct fd_path path = fd_path(lock->handle->fd);
	struct owner *owner = malloc(sizeof(*owner));
	int fd;

	if (!owner)
		return NULL;
	/* It may lock through another handle later. And the file's mode may allow no new open. */
	fd = open(path.text, O_RDWR | O_NONBLOCK);
	if (fd < 0)
		fd = open(path.text, lock->handle->access | O_NONBLOCK);
	if (fd < 0 && errno == EACCES)
		fd = dup(lock->handle->fd);
	if (fd < 0) {
		free(owner);
		return NULL;
	}
	*owner = (struct owner) {
		lock->in.owner, lock->in.lk.pid, fd, lock->node, lock->handle, owners
	};
	owners = owner;
	return owner;
}

static void drop_owner(struct owner **link)
{
	struct flock all = { .l_type = F_UNLCK };
	struct owner *owner = *link;

	/* Closing is not enough for a duplicate. */
	fcntl(owner->fd, F_OFD_SETLK, &all);
	close(owner->fd);
	*link = owner->next;
	free(owner);
}

static struct flock host_range(const struct fuse_file_lock *lock)
{
	return (struct flock) {
		.l_type = (short)lock->type,
		.l_start = (off_t)lock->start,
		.l_len = lock->end == INT64_MAX ? 0 : (off_t)(lock->end - lock->start + 1),
	};
}

/* F_OFD_GETLK does not say whose a lock is, but /proc lists the locks of each open file. */
static bool holds(const struct owner *owner, const struct flock *range)
{
	char path[64], line[256], ending[64];
	bool found = false;
	FILE *info;

	if (range->l_len)
		snprintf(ending, sizeof(ending), " %lld %lld\n", (long long)range->l_start,
			 (long long)range->l_start + range->l_len - 1);
	else
		snprintf(ending, sizeof(ending), " %lld EOF\n", (long long)range->l_start);
	snprintf(path, sizeof(path), "/proc/self/fdinfo/%d", owner->fd);
	info = fopen(path, "r");
	if (!info)
		return false;
	while (!found && fgets(line, sizeof(line), info))
		found = strstr(line, "OFDLCK") && strstr(line, ending);
	fclose(info);
	return found;
}

/* Sets range to a lock that is in the way, and holder to its owner if that is in the guest. */
static int find_conflict(const struct waiter *lock, struct flock *range, struct owner **holder)
{
	struct owner *asker = find_owner(lock->node, lock->in.owner), *other;

	*holder = NULL;
	*range = host_range(&lock->in.lk);
	if (fcntl(asker ? asker->fd : lock->handle->fd, F_OFD_GETLK, range))
		return -errno;
	for (other = owners; other && range->l_type != F_UNLCK && !*holder; other = other->next)
		if (other != asker && other->node == lock->node && holds(other, range))
			*holder = other;
	return 0;
}

static bool is_flock(const struct waiter *lock)
{
	return lock->in.lk_flags & FUSE_LK_FLOCK;
}

/* Like Linux, this follows one chain of waiting owners for ten steps. */
static bool would_deadlock(const struct waiter *lock)
{
	const struct waiter *step = lock;
	struct owner *holder;
	struct flock range;

	for (int i = 0; step && i < 10; i++) {
		if (find_conflict(step, &range, &holder) || !holder)
			return false;
		if (holder->id == lock->in.owner)
			return true;
		for (step = waiters; step; step = step->next)
			if (!is_flock(step) && step->in.owner == holder->id)
				break;
	}
	return false;
}

static int try_lock(const struct waiter *lock)
{
	struct flock range = host_range(&lock->in.lk);
	struct owner *owner;

	if (is_flock(lock)) {
		int how = range.l_type == F_RDLCK ? LOCK_SH :
			  range.l_type == F_WRLCK ? LOCK_EX : LOCK_UN;

		return result_of(flock(lock->handle->fd, how | LOCK_NB));
	}
	owner = find_owner(lock->node, lock->in.owner);
	if (!owner && range.l_type == F_UNLCK)
		return 0;
	owner = owner ?: add_owner(lock);
	return owner ? result_of(fcntl(owner->fd, F_OFD_SETLK, &range)) : -ENOLCK;
}

static int answer(const struct waiter *lock, int result)
{
	if (!result && lock->in.lk.type != F_UNLCK)
		cache_after_lock(lock->node);
	send_reply(lock->unique, result, NULL);
	return NO_REPLY;
}

static void end_wait(struct waiter **link, int result)
{
	struct waiter *waiter = *link;

	answer(waiter, result);
	*link = waiter->next;
	free(waiter);
}

/* Returns whether any request still waits for a lock. */
bool locks_retry(void)
{
	for (struct waiter **link = &waiters; *link;) {
		int result = try_lock(*link);

		if (result == -EAGAIN)
			link = &(*link)->next;
		else
			end_wait(link, result);
	}
	return waiters;
}

static struct waiter lock_of(const struct request *request)
{
	const struct fuse_lk_in *in = request->in;

	return (struct waiter) { request->unique, request->node, request->handle, *in };
}

int do_getlk(const struct request *request)
{
	struct waiter lock = lock_of(request);
	struct fuse_lk_out *out = request->out;
	struct owner *holder;
	struct flock range;
	int error = find_conflict(&lock, &range, &holder);

	if (error)
		return error;
	out->lk = (struct fuse_file_lock) {
		.start = range.l_start,
		.end = range.l_len ? range.l_start + range.l_len - 1 : INT64_MAX,
		.type = range.l_type,
		.pid = holder ? holder->pid : 0,
	};
	return sizeof(*out);
}

int do_setlk(const struct request *request)
{
	struct waiter lock = lock_of(request);

	return answer(&lock, try_lock(&lock));
}

int do_setlkw(const struct request *request)
{
	struct waiter lock = lock_of(request), **link = &waiters;
	int result = try_lock(&lock);

	if (result != -EAGAIN)
		return answer(&lock, result);
	if (!is_flock(&lock) && would_deadlock(&lock))
		return -EDEADLK;
	while (*link)
		link = &(*link)->next;
	*link = malloc(sizeof(lock));
	if (!*link)
		return -ENOLCK;
	**link = lock;
	return NO_REPLY;
}

/* Only a wait for a lock can still be without its reply. */
int do_interrupt(const struct request *request)
{
	const struct fuse_interrupt_in *in = request->in;
	struct waiter **link = &waiters;

	while (*link && (*link)->unique != in->unique)
		link = &(*link)->next;
	if (*link)
		end_wait(link, -EINTR);
	return NO_REPLY;
}

/* A process loses its locks on a file when it closes any descriptor of that file. */
int do_flush(const struct request *request)
{
	const struct fuse_flush_in *in = request->in;
	struct owner *owner = find_owner(request->node, in->lock_owner), **link = &owners;

	while (*link != owner)
		link = &(*link)->next;
	if (owner)
		drop_owner(link);
	/* This may be a child's copy, and the writer has yet to learn of the error. */
	return request->handle->error;
}

/* Ends the waits on a handle that is closing, and drops the locks that the open file owns. */
void locks_release(const struct handle *handle)
{
	for (struct waiter **link = &waiters; *link;) {
		if ((*link)->handle == handle)
			end_wait(link, -EBADF);
		else
			link = &(*link)->next;
	}
	for (struct owner **link = &owners; *link;) {
		if ((*link)->handle == handle)
			drop_owner(link);
		else
			link = &(*link)->next;
	}
}
