// SPDX-License-Identifier: GPL-2.0-or-later
/* Receives the guest's requests, checks them, and sends the replies. */
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "server.h"

/* Linux 6.6's FUSE_DIRECT_IO_ALLOW_MMAP, as a bit of flags2 */
#define DIRECT_IO_ALLOW_MMAP	(1U << 4)
/* Nothing tells us when a process of the host gives up a lock. */
#define LOCK_RETRY_MS		5

bool guest_maps_direct_files;
static int guest;

int result_of(long value)
{
	return value < 0 ? -errno : (int)value;
}

static void send_message(uint64_t unique, int error, const void *data, size_t len)
{
	static char message[SHARE_MESSAGE_MAX];
	struct fuse_out_header header = { sizeof(header) + len, error, unique };

	/* In one piece, which costs the guest one interrupt. */
	memcpy(message, &header, sizeof(header));
	if (len)
		memcpy(message + sizeof(header), data, len);
	/* If the guest has ended, its last writes are still to be read. */
	write_all(guest, message, header.len);
}

void send_reply(uint64_t unique, int result, const void *data)
{
	if (result != NO_REPLY)
		send_message(unique, result < 0 ? result : 0, data, result < 0 ? 0 : result);
}

/* A reply must follow at once. The guest delivers it when it has dropped the node's pages. */
void send_invalidation(const struct node *node, uint64_t from)
{
	struct fuse_notify_inval_inode_out range = { .ino = node->id, .off = (int64_t)from };

	send_message(0, FUSE_NOTIFY_INVAL_INODE, &range, sizeof(range));
}

/* No FUSE_WRITEBACK_CACHE, with which the guest would ignore the host's changes of size. */
static int do_init(const struct request *request)
{
	const uint32_t wanted = FUSE_ASYNC_READ | FUSE_BIG_WRITES | FUSE_MAX_PAGES |
				FUSE_POSIX_LOCKS | FUSE_FLOCK_LOCKS | FUSE_PARALLEL_DIROPS |
				FUSE_HANDLE_KILLPRIV_V2 | FUSE_INIT_EXT;
	const struct fuse_init_in *in = request->in;
	struct fuse_init_out *out = request->out;

	guest_maps_direct_files = in->flags & FUSE_INIT_EXT && in->flags2 & DIRECT_IO_ALLOW_MMAP;
	*out = (struct fuse_init_out) {
		.major = FUSE_KERNEL_VERSION,
		.minor = FUSE_KERNEL_MINOR_VERSION,
		.max_readahead = in->max_readahead,
		.flags = in->flags & wanted,
		.flags2 = guest_maps_direct_files ? DIRECT_IO_ALLOW_MMAP : 0,
		/* A release that was held back would keep its locks past a later request. */
		.max_background = UINT16_MAX,
		.congestion_threshold = UINT16_MAX,
		.max_write = SHARE_IO_MAX,
		.max_pages = SHARE_IO_MAX / 4096,
		.time_gran = 1,
	};
	return sizeof(*out);
}

static const struct {
	operation *run;
	/* A handle's number is the first field of the struct. A name follows the struct. */
	enum { NOTHING, NODE, NODE_AND_NAME, HANDLE } needs;
	size_t size;
} operations[] = {
	[FUSE_INIT] = { do_init, NOTHING, offsetof(struct fuse_init_in, flags2) },
	[FUSE_INTERRUPT] = { do_interrupt, NOTHING, sizeof(struct fuse_interrupt_in) },
	[FUSE_FORGET] = { do_forget, NOTHING, sizeof(struct fuse_forget_in) },
	[FUSE_BATCH_FORGET] = { do_batch_forget, NOTHING, sizeof(struct fuse_batch_forget_in) },

	[FUSE_GETATTR] = { do_getattr, NODE },
	[FUSE_SETATTR] = { do_setattr, NODE, sizeof(struct fuse_setattr_in) },
	[FUSE_STATFS] = { do_statfs, NODE },
	[FUSE_GETXATTR] = { do_getxattr, NODE, sizeof(struct fuse_getxattr_in) },
	[FUSE_SETXATTR] = { do_setxattr, NODE, FUSE_COMPAT_SETXATTR_IN_SIZE },
	[FUSE_LISTXATTR] = { do_listxattr, NODE, sizeof(struct fuse_getxattr_in) },
	[FUSE_REMOVEXATTR] = { do_removexattr, NODE },
	[FUSE_READLINK] = { do_readlink, NODE },
	[FUSE_OPEN] = { do_open, NODE, sizeof(struct fuse_open_in) },
	[FUSE_OPENDIR] = { do_open, NODE, sizeof(struct fuse_open_in) },
	[FUSE_TMPFILE] = { do_tmpfile, NODE, sizeof(struct fuse_create_in) },

	[FUSE_LOOKUP] = { do_lookup, NODE_AND_NAME },
	[FUSE_CREATE] = { do_create, NODE_AND_NAME, sizeof(struct fuse_create_in) },
	[FUSE_MKNOD] = { do_mknod, NODE_AND_NAME, sizeof(struct fuse_mknod_in) },
	[FUSE_MKDIR] = { do_mkdir, NODE_AND_NAME, sizeof(struct fuse_mkdir_in) },
	[FUSE_SYMLINK] = { do_symlink, NODE_AND_NAME },
	[FUSE_LINK] = { do_link, NODE_AND_NAME, sizeof(struct fuse_link_in) },
	[FUSE_UNLINK] = { do_unlink, NODE_AND_NAME },
	[FUSE_RMDIR] = { do_rmdir, NODE_AND_NAME },
	[FUSE_RENAME] = { do_rename, NODE_AND_NAME, sizeof(struct fuse_rename_in) },
	[FUSE_RENAME2] = { do_rename2, NODE_AND_NAME, sizeof(struct fuse_rename2_in) },

	[FUSE_READ] = { do_read, HANDLE, sizeof(struct fuse_read_in) },
	[FUSE_READDIR] = { do_readdir, HANDLE, sizeof(struct fuse_read_in) },
	[FUSE_WRITE] = { do_write, HANDLE, sizeof(struct fuse_write_in) },
	[FUSE_FSYNC] = { do_fsync, HANDLE, sizeof(struct fuse_fsync_in) },
	[FUSE_FSYNCDIR] = { do_fsync, HANDLE, sizeof(struct fuse_fsync_in) },
	[FUSE_FALLOCATE] = { do_fallocate, HANDLE, sizeof(struct fuse_fallocate_in) },
	[FUSE_LSEEK] = { do_lseek, HANDLE, sizeof(struct fuse_lseek_in) },
	[FUSE_GETLK] = { do_getlk, HANDLE, sizeof(struct fuse_lk_in) },
	[FUSE_SETLK] = { do_setlk, HANDLE, sizeof(struct fuse_lk_in) },
	[FUSE_SETLKW] = { do_setlkw, HANDLE, sizeof(struct fuse_lk_in) },
	[FUSE_FLUSH] = { do_flush, HANDLE, sizeof(struct fuse_flush_in) },
	[FUSE_RELEASE] = { do_release, HANDLE, sizeof(struct fuse_release_in) },
	[FUSE_RELEASEDIR] = { do_release, HANDLE, sizeof(struct fuse_release_in) },
};

static int run_operation(const struct fuse_in_header *header, void *out)
{
	struct request request = { .unique = header->unique, .in = header + 1, .out = out };
	uint32_t code = header->opcode;
	size_t fixed;
	int error;

	if (code >= sizeof(operations) / sizeof(operations[0]) || !operations[code].run)
		return -ENOSYS;
	fixed = sizeof(*header) + operations[code].size;
	if (header->len < fixed)
		return -EINVAL;
	request.data = (const char *)header + fixed;
	request.len = header->len - fixed;
	if (operations[code].needs == NOTHING) {
		request.node = node_find(header->nodeid);
		return operations[code].run(&request);
	}
	error = node_use(header->nodeid, &request.node);
	if (error)
		return error;
	if (operations[code].needs == NODE_AND_NAME && !is_one_name(request.data))
		return -EINVAL;
	if (operations[code].needs == HANDLE) {
		request.handle = handle_find(request.node, *(const uint64_t *)request.in);
		if (!request.handle)
			return -EBADF;
	}
	return operations[code].run(&request);
}

void serve_directory(const char *directory, int port)
{
	static char in[SHARE_MESSAGE_MAX + 1] ALIGNED, out[SHARE_IO_MAX] ALIGNED;
	const struct fuse_in_header *header = (const void *)in;
	struct pollfd requests = { .fd = port, .events = POLLIN };

	guest = port;
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	/* The guest has already applied its own umask. */
	umask(0);
	nodes_init(directory);
	for (;;) {
		if (locks_retry() && poll(&requests, 1, LOCK_RETRY_MS) <= 0)
			continue;
		if (!share_receive(guest, in, sizeof(*header)))
			_exit(0);
		in[header->len] = '\0';
		send_reply(header->unique, run_operation(header, out), out);
	}
}
