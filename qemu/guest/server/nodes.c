// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Tracks the inodes that the guest knows, and their open files. A node holds a descriptor and
 * not a name, so it stays the same file when either side renames or unlinks it.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "server.h"

static void *by_id, *by_inode;
static uint64_t next_id = FUSE_ROOT_ID, root_device;

/*
 * The guest may know more inodes than we can have descriptors, so those that were used
 * longest ago are closed. Directories have a list of their own, since the guest's processes
 * stay in them without opening them.
 */
static TAILQ_HEAD(, node) idle[2];
static size_t idle_count[2], idle_max;

static int compare(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

static int compare_ids(const void *a, const void *b)
{
	return compare(((const struct node *)a)->id, ((const struct node *)b)->id);
}

static int compare_inodes(const void *first, const void *second)
{
	const struct node *a = first, *b = second;

	return compare(a->inode, b->inode) ?: compare(a->device, b->device) ?:
	       compare(a->mount, b->mount);
}

/* Some calls take no O_PATH descriptor. This path names the file, even if it is a symbolic link. */
struct fd_path fd_path(int fd)
{
	struct fd_path path;

	snprintf(path.text, sizeof(path.text), "/proc/self/fd/%d", fd);
	return path;
}

int stat_fd(int fd, struct statx *status)
{
	return result_of(statx(fd, "", AT_EMPTY_PATH, STATX_BASIC_STATS | STATX_MNT_ID, status));
}

uint64_t device_of(const struct statx *status)
{
	return makedev(status->stx_dev_major, status->stx_dev_minor);
}

/* The guest sees one file system where the host may have several. */
uint64_t guest_inode_number(uint64_t device, uint64_t inode)
{
	return device == root_device ? inode : inode ^ device << 36;
}

static struct node identify(const struct statx *status)
{
	return (struct node) {
		.mount = status->stx_mnt_id,
		.device = device_of(status),
		.inode = status->stx_ino,
		.fd = -1,
	};
}

static bool is_idle(const struct node *node)
{
	return node->fd >= 0 && node->id != FUSE_ROOT_ID && LIST_EMPTY(&node->handles);
}

static void leave_idle(struct node *node)
{
	if (!is_idle(node))
		return;
	TAILQ_REMOVE(&idle[node->directory], node, idle);
	idle_count[node->directory]--;
}

static void close_node(struct node *node)
{
	leave_idle(node);
	if (node->fd >= 0)
		close(node->fd);
	node->fd = -1;
	free(node->path);
	node->path = NULL;
}

static void join_idle(struct node *node)
{
	char path[PATH_MAX];
	struct node *oldest;
	ssize_t len;

	if (!is_idle(node))
		return;
	TAILQ_INSERT_TAIL(&idle[node->directory], node, idle);
	if (++idle_count[node->directory] <= idle_max)
		return;
	oldest = TAILQ_FIRST(&idle[node->directory]);
	len = readlink(fd_path(oldest->fd).text, path, sizeof(path));
	close_node(oldest);
	if (len > 0)
		oldest->path = strndup(path, len);
}

static void replace_fd(struct node *node, int fd, const struct statx *status)
{
	close_node(node);
	node->fd = fd;
	node->directory = S_ISDIR(status->stx_mode);
	join_idle(node);
}

static int reopen(struct node *node)
{
	int fd = node->path ? open(node->path, O_PATH | O_NOFOLLOW) : -1;
	struct statx status;
	struct node found;

	if (fd < 0)
		return -ESTALE;
	if (!stat_fd(fd, &status)) {
		found = identify(&status);
		if (!compare_inodes(node, &found)) {
			replace_fd(node, fd, &status);
			return 0;
		}
	}
	close(fd);
	return -ESTALE;
}

struct node *node_find(uint64_t id)
{
	struct node key = { .id = id }, **found = tfind(&key, &by_id, compare_ids);

	return found ? *found : NULL;
}

/* Finds a node, and reopens its descriptor if that was closed. */
int node_use(uint64_t id, struct node **node)
{
	*node = node_find(id);
	if (!*node)
		return -ESTALE;
	if ((*node)->fd < 0)
		return reopen(*node);
	leave_idle(*node);
	join_idle(*node);
	return 0;
}

static struct node *find_or_add(const struct statx *status)
{
	struct node key = identify(status), **found = tfind(&key, &by_inode, compare_inodes);
	struct node *node;

	if (found)
		return *found;
	node = malloc(sizeof(*node));
	if (!node)
		return NULL;
	*node = key;
	node->id = next_id++;
	if (tsearch(node, &by_inode, compare_inodes) && tsearch(node, &by_id, compare_ids))
		return node;
	tdelete(node, &by_inode, compare_inodes);
	free(node);
	return NULL;
}

/*
 * Counts a lookup of the O_PATH descriptor, which it takes over; fd may be the -1 of a failed
 * open. The name is valid for no time, so the guest sees the host's changes at once.
 */
int node_enter(int fd, struct fuse_entry_out *entry)
{
	struct statx status;
	struct node *node;
	int error;

	if (fd < 0)
		return -errno;
	error = stat_fd(fd, &status);
	node = error ? NULL : find_or_add(&status);
	if (!node) {
		close(fd);
		return error ?: -ENOMEM;
	}
	replace_fd(node, fd, &status);
	node->lookups++;
	*entry = (struct fuse_entry_out) { .nodeid = node->id };
	fill_attributes(&status, &entry->attr, &entry->attr_valid_nsec);
	return sizeof(*entry);
}

void node_forget(uint64_t id, uint64_t lookups)
{
	struct node *node = node_find(id);

	if (!node || id == FUSE_ROOT_ID)
		return;
	node->lookups -= lookups;
	if (node->lookups || !LIST_EMPTY(&node->handles))
		return;
	close_node(node);
	tdelete(node, &by_id, compare_ids);
	tdelete(node, &by_inode, compare_inodes);
	free(node);
}

struct renaming {
	const char *from, *to;
	bool exchange;
};

static bool replace_start(char **path, const char *from, const char *to)
{
	size_t len = strlen(from);
	char *moved;

	if (strncmp(*path, from, len) != 0 || ((*path)[len] && (*path)[len] != '/') ||
	    asprintf(&moved, "%s%s", to, *path + len) < 0)
		return false;
	free(*path);
	*path = moved;
	return true;
}

static void follow_rename(const void *entry, VISIT visit, void *arg)
{
	struct node *node = *(struct node * const *)entry;
	const struct renaming *renaming = arg;

	if (!node->path || (visit != postorder && visit != leaf))
		return;
	if (!replace_start(&node->path, renaming->from, renaming->to) && renaming->exchange)
		replace_start(&node->path, renaming->to, renaming->from);
}

/* For the nodes that are closed, and lie below a directory that has moved. */
void nodes_follow_rename(const char *from, const char *to, bool exchange)
{
	twalk_r(by_id, follow_rename, &(struct renaming){ from, to, exchange });
}

struct handle *handle_add(struct node *node, int fd, int access)
{
	struct handle *handle = malloc(sizeof(*handle));

	if (!handle)
		return NULL;
	*handle = (struct handle) { .fd = fd, .access = access };
	leave_idle(node);
	LIST_INSERT_HEAD(&node->handles, handle, link);
	return handle;
}

struct handle *handle_find(const struct node *node, uint64_t number)
{
	struct handle *handle;

	LIST_FOREACH(handle, &node->handles, link)
		if ((uint64_t)handle->fd == number)
			break;
	return handle;
}

void handle_close(struct node *node, struct handle *handle)
{
	LIST_REMOVE(handle, link);
	close(handle->fd);
	free(handle);
	join_idle(node);
}

void nodes_init(const char *directory)
{
	struct fuse_entry_out root;
	struct rlimit files;
	int result;

	if (getrlimit(RLIMIT_NOFILE, &files))
		err(1, "getrlimit");
	files.rlim_cur = files.rlim_max;
	setrlimit(RLIMIT_NOFILE, &files);
	/* Three quarters are left for open files and locks. One request may use three nodes. */
	idle_max = files.rlim_cur / 8 + 3;
	TAILQ_INIT(&idle[0]);
	TAILQ_INIT(&idle[1]);

	result = node_enter(open(directory, O_PATH | O_DIRECTORY), &root);
	if (result < 0)
		errx(1, "cannot share %s: %s", directory, strerror(-result));
	root_device = node_find(FUSE_ROOT_ID)->device;
}
