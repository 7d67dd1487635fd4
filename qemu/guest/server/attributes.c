// SPDX-License-Identifier: GPL-2.0-or-later
/* Serves the requests for a file's status and extended attributes. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/statfs.h>
#include <sys/sysmacros.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "server.h"

/* The user who runs wd-vm is root in the guest, so that user's id and 0 are swapped. */
static uint32_t swap_with_root(uint32_t id, uint32_t own)
{
	return id == own ? 0 : id ?: own;
}

void fill_attributes(const struct statx *status, struct fuse_attr *attr, uint32_t *valid_nsec)
{
	*attr = (struct fuse_attr) {
		.ino = guest_inode_number(device_of(status), status->stx_ino),
		.size = status->stx_size,
		.blocks = status->stx_blocks,
		.atime = status->stx_atime.tv_sec,
		.mtime = status->stx_mtime.tv_sec,
		.ctime = status->stx_ctime.tv_sec,
		.atimensec = status->stx_atime.tv_nsec,
		.mtimensec = status->stx_mtime.tv_nsec,
		.ctimensec = status->stx_ctime.tv_nsec,
		.mode = status->stx_mode,
		.nlink = status->stx_nlink,
		.uid = swap_with_root(status->stx_uid, geteuid()),
		.gid = swap_with_root(status->stx_gid, getegid()),
		.rdev = makedev(status->stx_rdev_major, status->stx_rdev_minor),
		.blksize = status->stx_blksize,
	};
	/* One tick of the guest's clock, which halves the requests that a path costs. */
	*valid_nsec = S_ISDIR(status->stx_mode);
	/* stdio writes pieces of this size, and each is a request. */
	if (S_ISREG(status->stx_mode))
		attr->blksize = 128 * 1024;
}

int do_getattr(const struct request *request)
{
	struct fuse_attr_out *out = request->out;
	struct statx status;
	int error = stat_fd(request->node->fd, &status);

	if (error)
		return error;
	memset(out, 0, sizeof(*out));
	fill_attributes(&status, &out->attr, &out->attr_valid_nsec);
	return sizeof(*out);
}

/* Follows a change by a guest user other than root. Unless we are root, the host has done it. */
int clear_setid(int fd)
{
	struct stat status;
	mode_t bits;

	if (geteuid())
		return 0;
	if (fstat(fd, &status))
		return -errno;
	bits = status.st_mode & (S_ISUID | (status.st_mode & 0010 ? S_ISGID : 0));
	return bits ? result_of(chmod(fd_path(fd).text, status.st_mode & ~bits)) : 0;
}

/* O_TRUNC comes here, and must set the times of an empty file too. truncate() may not. */
static int truncate_by_name(const struct node *node, off_t size)
{
	int fd = open(fd_path(node->fd).text, O_WRONLY | O_NONBLOCK), error;

	if (fd < 0)
		return -errno;
	error = result_of(ftruncate(fd, size));
	close(fd);
	return error;
}

static int set_size(const struct node *node, const struct fuse_setattr_in *in)
{
	const struct handle *handle = in->valid & FATTR_FH ? handle_find(node, in->fh) : NULL;
	off_t size = (off_t)in->size;
	int error;

	/* An open file may be written whatever its mode has become. */
	error = handle && handle->access != O_RDONLY ? result_of(ftruncate(handle->fd, size)) :
						       truncate_by_name(node, size);
	return error ?: in->valid & FATTR_KILL_SUIDGID ? clear_setid(node->fd) : 0;
}

/* tar and cp believe that they are root, and would fail where the host keeps the owner. */
static int set_owner(const char *path, const struct fuse_setattr_in *in)
{
	if (!chown(path, in->valid & FATTR_UID ? swap_with_root(in->uid, geteuid()) : -1U,
		   in->valid & FATTR_GID ? swap_with_root(in->gid, getegid()) : -1U))
		return 0;
	return errno == EINVAL || (errno == EPERM && geteuid()) ? 0 : -errno;
}

static struct timespec new_time(bool set, bool now, uint64_t seconds, uint32_t nanoseconds)
{
	if (!set || now)
		return (struct timespec) { .tv_nsec = set ? UTIME_NOW : UTIME_OMIT };
	return (struct timespec) { (time_t)seconds, nanoseconds };
}

int do_setattr(const struct request *request)
{
	const struct fuse_setattr_in *in = request->in;
	const struct fd_path path = fd_path(request->node->fd);
	const uint32_t valid = in->valid;
	const struct timespec times[] = {
		new_time(valid & FATTR_ATIME, valid & FATTR_ATIME_NOW, in->atime, in->atimensec),
		new_time(valid & FATTR_MTIME, valid & FATTR_MTIME_NOW, in->mtime, in->mtimensec),
	};
	int error;

	error = valid & (FATTR_UID | FATTR_GID) ? set_owner(path.text, in) : 0;
	if (error)
		return error;
	if (valid & FATTR_MODE && chmod(path.text, in->mode))
		return -errno;
	error = valid & FATTR_SIZE ? set_size(request->node, in) : 0;
	if (error)
		return error;
	if (valid & (FATTR_ATIME | FATTR_MTIME) && utimensat(AT_FDCWD, path.text, times, 0))
		return -errno;
	return do_getattr(request);
}

int do_statfs(const struct request *request)
{
	struct fuse_statfs_out *out = request->out;
	struct statfs status;

	if (fstatfs(request->node->fd, &status))
		return -errno;
	out->st = (struct fuse_kstatfs) {
		.blocks = status.f_blocks,
		.bfree = status.f_bfree,
		.bavail = status.f_bavail,
		.files = status.f_files,
		.ffree = status.f_ffree,
		.bsize = status.f_bsize,
		.namelen = status.f_namelen,
		.frsize = status.f_frsize,
	};
	return sizeof(*out);
}

/* The others are the host's labels, capabilities and access lists. */
static bool is_shared_xattr(const char *name)
{
	return !strncmp(name, "user.", strlen("user.")) ||
	       !strncmp(name, "trusted.", strlen("trusted."));
}

/* A request with a size of 0 asks for the length. */
static int xattr_reply(const struct request *request, ssize_t len)
{
	const struct fuse_getxattr_in *in = request->in;
	struct fuse_getxattr_out *out = request->out;

	if (len < 0)
		return -errno;
	if (in->size)
		return len > in->size ? -ERANGE : (int)len;
	*out = (struct fuse_getxattr_out) { .size = len };
	return sizeof(*out);
}

int do_getxattr(const struct request *request)
{
	if (!is_shared_xattr(request->data))
		return -EOPNOTSUPP;
	return xattr_reply(request, getxattr(fd_path(request->node->fd).text, request->data,
					     request->out, XATTR_SIZE_MAX));
}

int do_listxattr(const struct request *request)
{
	return xattr_reply(request, listxattr(fd_path(request->node->fd).text, request->out,
					      XATTR_LIST_MAX));
}

int do_setxattr(const struct request *request)
{
	const struct fuse_setxattr_in *in = request->in;
	size_t value = strlen(request->data) + 1;

	if (value + in->size > request->len)
		return -EINVAL;
	if (!is_shared_xattr(request->data))
		return -EOPNOTSUPP;
	return result_of(setxattr(fd_path(request->node->fd).text, request->data,
				  request->data + value, in->size, (int)in->flags));
}

int do_removexattr(const struct request *request)
{
	if (!is_shared_xattr(request->data))
		return -EOPNOTSUPP;
	return result_of(removexattr(fd_path(request->node->fd).text, request->data));
}
