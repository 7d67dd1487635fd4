// SPDX-License-Identifier: GPL-2.0-or-later
/* Serves the requests that open, read and write files. */
#include <errno.h>
#include <fcntl.h>
#include <sys/uio.h>
#include <unistd.h>

#include "server.h"

/* The host may just have put a FIFO under the name, and this thread must not wait. */
static int host_flags(uint32_t flags)
{
	return (int)(flags & (O_ACCMODE | O_EXCL)) | O_NONBLOCK | O_NOCTTY;
}

/* This takes ownership of fd. */
static int open_reply(struct node *node, int fd, uint32_t flags, struct fuse_open_out *out)
{
	struct handle *handle;

	*out = (struct fuse_open_out) { .fh = fd, .open_flags = cache_open_flags(node, flags) };
	handle = handle_add(node, fd, (int)flags & O_ACCMODE);
	if (!handle) {
		close(fd);
		return -ENOMEM;
	}
	handle->direct = out->open_flags & FOPEN_DIRECT_IO;
	return sizeof(*out);
}

/* The guest opens its own devices and FIFOs. */
static int check_type(int fd)
{
	struct stat status;

	if (fstat(fd, &status))
		return -errno;
	return S_ISREG(status.st_mode) || S_ISDIR(status.st_mode) ? 0 : -ESTALE;
}

int do_open(const struct request *request)
{
	const struct fuse_open_in *in = request->in;
	int fd = check_type(request->node->fd) ?:
		 result_of(open(fd_path(request->node->fd).text, host_flags(in->flags)));

	return fd < 0 ? fd : open_reply(request->node, fd, in->flags, request->out);
}

static int create(const struct request *request, const char *name, int how)
{
	const struct fuse_create_in *in = request->in;
	struct fuse_entry_out *entry = request->out;
	int fd = openat(request->node->fd, name, host_flags(in->flags) | how, in->mode);
	int result;

	if (fd < 0)
		return -errno;
	result = check_type(fd) ?: node_enter(open(fd_path(fd).text, O_PATH), entry);
	if (result < 0) {
		close(fd);
		return result;
	}
	result = open_reply(node_find(entry->nodeid), fd, in->flags, (void *)(entry + 1));
	if (result < 0) {
		node_forget(entry->nodeid, 1);
		return result;
	}
	return (int)sizeof(*entry) + result;
}

/* The host may have made the name since the guest looked. After ESTALE, it looks again. */
int do_create(const struct request *request)
{
	const struct fuse_create_in *in = request->in;
	int result = create(request, request->data, O_CREAT | O_EXCL);

	return result == -EEXIST && !(in->flags & O_EXCL) ? -ESTALE : result;
}

int do_tmpfile(const struct request *request)
{
	return create(request, ".", O_TMPFILE);
}

int do_release(const struct request *request)
{
	locks_release(request->handle);
	handle_close(request->node, request->handle);
	return 0;
}

int do_read(const struct request *request)
{
	const struct fuse_read_in *in = request->in;

	if (in->size > SHARE_IO_MAX)
		return -EINVAL;
	cache_after_read(request->node);
	return result_of(pread(request->handle->fd, request->out, in->size, (off_t)in->offset));
}

static int take_write_error(struct handle *handle)
{
	int error = handle->error;

	handle->error = 0;
	return error;
}

/* Only the host knows where the end is. A page of a shared mapping goes to its own place. */
static int write_part(const struct request *request, size_t done)
{
	const struct fuse_write_in *in = request->in;
	struct iovec data = { (void *)(request->data + done), request->len - done };
	int how = 0;

	if (in->flags & O_APPEND && !(in->write_flags & FUSE_WRITE_CACHE))
		how |= RWF_APPEND;
	/* Only a write through the guest's cache is followed by a request to sync. */
	if (in->flags & O_DSYNC && request->handle->direct)
		how |= RWF_SYNC;
	return result_of(pwritev2(request->handle->fd, &data, 1, (off_t)(in->offset + done), how));
}

/* Use this where a short write cannot be reported to the guest. */
static int write_whole(const struct request *request)
{
	size_t done = 0;

	while (done < request->len) {
		int result = write_part(request, done);

		if (result <= 0)
			return result ?: -EIO;
		done += result;
	}
	return (int)done;
}

int do_write(const struct request *request)
{
	const struct fuse_write_in *in = request->in;
	struct fuse_write_out *out = request->out;
	struct handle *handle = request->handle;
	const bool answered = request->unique == UNIQUE_ANSWERED;
	const bool mapped = in->write_flags & FUSE_WRITE_CACHE;
	int result = mapped ? 0 : take_write_error(handle);

	cache_notice_other_writers(request->node);
	if (!result && in->write_flags & FUSE_WRITE_KILL_SUIDGID)
		result = clear_setid(handle->fd);
	if (!result)
		result = answered || mapped ? write_whole(request) : write_part(request, 0);
	if (result < 0) {
		if (answered)
			handle->error = result;
		return result;
	}
	cache_after_write(request->node);
	if (handle->direct && !mapped)
		cache_after_direct_write(request->node, in->offset);
	*out = (struct fuse_write_out) { .size = result };
	if (handle->direct || mapped)
		return sizeof(*out);
	if (!answered)
		send_reply(request->unique, sizeof(*out), out);
	cache_after_cached_write(request->node, in->offset);
	return NO_REPLY;
}

int do_fsync(const struct request *request)
{
	const struct fuse_fsync_in *in = request->in;
	int fd = request->handle->fd;

	return take_write_error(request->handle) ?:
	       result_of(in->fsync_flags & FUSE_FSYNC_FDATASYNC ? fdatasync(fd) : fsync(fd));
}

int do_fallocate(const struct request *request)
{
	const struct fuse_fallocate_in *in = request->in;

	return result_of(fallocate(request->handle->fd, (int)in->mode, (off_t)in->offset,
				   (off_t)in->length));
}

int do_lseek(const struct request *request)
{
	const struct fuse_lseek_in *in = request->in;
	struct fuse_lseek_out *out = request->out;
	off_t offset = lseek(request->handle->fd, (off_t)in->offset, (int)in->whence);

	if (offset < 0)
		return -errno;
	out->offset = offset;
	return sizeof(*out);
}
