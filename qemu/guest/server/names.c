// SPDX-License-Identifier: GPL-2.0-or-later
/* Serves the requests for directories and names. Only the guest follows symbolic links. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "server.h"

/* Any other name could lead out of the working directory. */
bool is_one_name(const char *name)
{
	return !strchr(name, '/') && strcmp(name, "..") != 0;
}

static const char *second_string(const struct request *request)
{
	size_t first = strlen(request->data) + 1;

	return first < request->len ? request->data + first : "";
}

int do_lookup(const struct request *request)
{
	return node_enter(openat(request->node->fd, request->data, O_PATH | O_NOFOLLOW),
			  request->out);
}

int do_forget(const struct request *request)
{
	const struct fuse_forget_in *in = request->in;

	if (request->node)
		node_forget(request->node->id, in->nlookup);
	return NO_REPLY;
}

int do_batch_forget(const struct request *request)
{
	const struct fuse_forget_one *list = (const void *)request->data;

	for (size_t i = 0; i < request->len / sizeof(*list); i++)
		node_forget(list[i].nodeid, list[i].nlookup);
	return NO_REPLY;
}

int do_readlink(const struct request *request)
{
	return result_of(readlinkat(request->node->fd, "", request->out, PATH_MAX - 1));
}

int do_readdir(const struct request *request)
{
	static char entries[32768] ALIGNED;
	const struct fuse_read_in *in = request->in;
	size_t room = in->size < sizeof(entries) ? in->size : sizeof(entries), used = 0;
	ssize_t len;

	if (lseek(request->handle->fd, (off_t)in->offset, SEEK_SET) < 0)
		return -errno;
	len = getdents64(request->handle->fd, entries, room);
	if (len < 0)
		return -errno;
	for (ssize_t at = 0; at < len;) {
		const struct dirent64 *ours = (const void *)(entries + at);
		struct fuse_dirent *theirs = (void *)((char *)request->out + used);
		size_t name_len = strlen(ours->d_name);
		size_t size = FUSE_DIRENT_ALIGN(FUSE_NAME_OFFSET + name_len);

		if (used + size > room)
			break;
		memset(theirs, 0, size);
		theirs->ino = guest_inode_number(request->node->device, ours->d_ino);
		theirs->off = ours->d_off;
		theirs->namelen = name_len;
		theirs->type = ours->d_type;
		memcpy(theirs->name, ours->d_name, name_len);
		used += size;
		at += ours->d_reclen;
	}
	return (int)used;
}

int do_mknod(const struct request *request)
{
	const struct fuse_mknod_in *in = request->in;

	return result_of(mknodat(request->node->fd, request->data, in->mode, in->rdev)) ?:
	       do_lookup(request);
}

int do_mkdir(const struct request *request)
{
	const struct fuse_mkdir_in *in = request->in;

	return result_of(mkdirat(request->node->fd, request->data, in->mode)) ?: do_lookup(request);
}

int do_symlink(const struct request *request)
{
	return result_of(symlinkat(second_string(request), request->node->fd, request->data)) ?:
	       do_lookup(request);
}

int do_link(const struct request *request)
{
	const struct fuse_link_in *in = request->in;
	struct node *old;

	return node_use(in->oldnodeid, &old) ?:
	       result_of(linkat(AT_FDCWD, fd_path(old->fd).text, request->node->fd, request->data,
				AT_SYMLINK_FOLLOW)) ?:
	       do_lookup(request);
}

int do_unlink(const struct request *request)
{
	return result_of(unlinkat(request->node->fd, request->data, 0));
}

int do_rmdir(const struct request *request)
{
	return result_of(unlinkat(request->node->fd, request->data, AT_REMOVEDIR));
}

static bool is_directory(const struct node *parent, const char *name)
{
	struct stat status;

	return !fstatat(parent->fd, name, &status, AT_SYMLINK_NOFOLLOW) && S_ISDIR(status.st_mode);
}

static bool find_path(char *path, size_t size, const struct node *parent, const char *name)
{
	ssize_t len = readlink(fd_path(parent->fd).text, path, size - 1);

	return len > 0 && snprintf(path + len, size - len, "/%s", name) < (ssize_t)size - len;
}

static int move(const struct request *request, uint64_t directory, unsigned int flags)
{
	const char *name = second_string(request);
	char old_path[PATH_MAX], new_path[PATH_MAX];
	struct node *from = request->node, *to;
	int error;

	if (!is_one_name(name))
		return -EINVAL;
	error = node_use(directory, &to) ?:
		result_of(renameat2(from->fd, request->data, to->fd, name, flags));
	if (!error && (is_directory(to, name) || is_directory(from, request->data)) &&
	    find_path(old_path, sizeof(old_path), from, request->data) &&
	    find_path(new_path, sizeof(new_path), to, name))
		nodes_follow_rename(old_path, new_path, flags & RENAME_EXCHANGE);
	return error;
}

int do_rename(const struct request *request)
{
	const struct fuse_rename_in *in = request->in;

	return move(request, in->newdir, 0);
}

int do_rename2(const struct request *request)
{
	const struct fuse_rename2_in *in = request->in;

	return move(request, in->newdir, in->flags);
}
