// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Forwards the FUSE messages of the working directory between the guest's kernel and the server
 * on the host. These threads belong to init, so they outlive every other process.
 */
#include <errno.h>
#include <fcntl.h>
#include <linux/fuse.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "channel.h"
#include "init.h"

#define READ_AHEAD_KB	"512"
/* A write of this length or more is answered at once, so that guest and host work in parallel. */
#define LONG_WRITE	(32 * 1024)

_Atomic unsigned long share_replies;
static int device, host, deferred[2];
static atomic_bool write_has_failed;

/* ENOENT and ENODEV mean that nobody waits for the reply any more. */
static void deliver(const struct fuse_out_header *message)
{
	if (write(device, message, message->len) < 0 && errno != ENOENT && errno != ENODEV)
		fail("delivering a reply for the working directory");
	share_replies++;
}

static void send_request(const struct fuse_in_header *header)
{
	if (!write_all(host, header, header->len))
		fail("sending a request for the working directory");
}

static void send_write(struct fuse_in_header *header)
{
	const struct fuse_write_in *in = (const void *)(header + 1);
	struct {
		struct fuse_out_header header;
		struct fuse_write_out out;
	} reply = { { sizeof(reply), 0, header->unique }, { in->size } };
	bool waits = in->size < LONG_WRITE || in->flags & (O_APPEND | O_DSYNC | O_DIRECT) ||
		     in->write_flags & FUSE_WRITE_CACHE || write_has_failed;

	if (!waits)
		header->unique = UNIQUE_ANSWERED;
	send_request(header);
	if (!waits)
		deliver(&reply.header);
}

static void *forward_requests(void *unused)
{
	static char request[SHARE_MESSAGE_MAX] ALIGNED;
	struct fuse_in_header *header = (void *)request;

	/* Our allocations must not wait for the writeback that we forward. */
	prctl(PR_SET_IO_FLUSHER, 1, 0, 0, 0);
	for (;;) {
		if (read(device, request, sizeof(request)) < 0) {
			/* The command has unmounted it. */
			if (errno == ENODEV)
				return NULL;
			if (errno != EINTR)
				fail("/dev/fuse");
			continue;
		}
		if (header->opcode == FUSE_WRITE)
			send_write(header);
		else
			send_request(header);
	}
}

static void receive(int from, struct fuse_out_header *message)
{
	if (!share_receive(from, message, sizeof(*message)))
		give_up("the server of the working directory", "it hung up");
}

/*
 * An invalidation waits for pages that are being read or written, and so for later replies.
 * Another thread delivers it, and then the reply that follows it.
 */
static void *forward_replies(void *unused)
{
	static char buffer[SHARE_MESSAGE_MAX] ALIGNED;
	struct fuse_out_header *message = (void *)buffer;
	bool follows = false;

	for (;;) {
		receive(host, message);
		if (message->unique == UNIQUE_ANSWERED && message->error)
			write_has_failed = true;
		if (message->unique && !follows)
			deliver(message);
		else if (!write_all(deferred[1], message, message->len))
			fail("deferring a reply");
		follows = !message->unique;
	}
	return NULL;
}

static void *forward_deferred(void *unused)
{
	static char buffer[SHARE_MESSAGE_MAX] ALIGNED;

	for (;;) {
		receive(deferred[0], (void *)buffer);
		deliver((void *)buffer);
	}
	return NULL;
}

/* FUSE lets a server only lower it. stat() waits for the reply to FUSE_INIT, which does so. */
void share_raise_read_ahead(const char *target)
{
	struct stat status;
	char path[64];
	int fd;

	if (stat(target, &status))
		fail(target);
	snprintf(path, sizeof(path), "/sys/class/bdi/%u:%u/read_ahead_kb", major(status.st_dev),
		 minor(status.st_dev));
	fd = open(path, O_WRONLY | O_CLOEXEC);
	if (fd < 0 || !write_all(fd, READ_AHEAD_KB, strlen(READ_AHEAD_KB)))
		fail(path);
	close(fd);
}

void share_mount(const char *target, int port)
{
	char options[128];

	host = port;
	device = open("/dev/fuse", O_RDWR | O_CLOEXEC);
	if (device < 0)
		fail("the working directory needs CONFIG_FUSE_FS: /dev/fuse");
	snprintf(options, sizeof(options),
		 "fd=%d,rootmode=%o,user_id=0,group_id=0,allow_other,default_permissions,max_read=%d",
		 device, S_IFDIR, SHARE_IO_MAX);
	if (pipe2(deferred, O_CLOEXEC) || mount("work", target, "fuse", 0, options))
		fail(target);
	/* Room for more lock replies than the guest can have threads */
	fcntl(deferred[1], F_SETPIPE_SZ, 4 * 1024 * 1024);
	start_thread(forward_requests);
	start_thread(forward_replies);
	start_thread(forward_deferred);
}
