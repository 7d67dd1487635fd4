// SPDX-License-Identifier: MIT
/* Makes a page that does not arrive, with a FUSE server that holds back its answer. */
#include <errno.h>
#include <fcntl.h>
#include <linux/fuse.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "support.h"

#define MOUNT_POINT	"/dev/shm"
#define FILE_NODE	2
#define FAILURE_US	1300000

static void reply(int fuse, const struct fuse_in_header *in, int error, void *body, size_t len)
{
	struct fuse_out_header out = { sizeof(out) + len, error, in->unique };
	struct iovec parts[] = { { &out, sizeof(out) }, { body, len } };

	MUST(writev(fuse, parts, 2) > 0 || errno == ENOENT);
}

/* Serves one file, of LATE_FILE_PAGES pages of fives. */
static _Noreturn void serve(int fuse, int asked, int release)
{
	struct fuse_entry_out entry = {
		.nodeid = FILE_NODE, .entry_valid = 1000, .attr_valid = 1000,
		.attr = {
			.ino = FILE_NODE, .size = LATE_FILE_PAGES * PAGE,
			.mode = S_IFREG | 0444, .nlink = 1,
		},
	};
	struct fuse_init_out init = { FUSE_KERNEL_VERSION, FUSE_KERNEL_MINOR_VERSION };
	struct fuse_open_out open = { .open_flags = FOPEN_NOFLUSH };
	struct fuse_in_header *in = untouched(MIB);
	char order = 0;

	while (read(fuse, in, MIB) > 0) {
		if (in->opcode == FUSE_INIT) {
			reply(fuse, in, 0, &init, sizeof(init));
		} else if (in->opcode == FUSE_LOOKUP) {
			reply(fuse, in, 0, &entry, sizeof(entry));
		} else if (in->opcode == FUSE_OPEN) {
			reply(fuse, in, 0, &open, sizeof(open));
		} else if (in->opcode == FUSE_READ) {
			MUST(order || (write(asked, "", 1) == 1 && read(release, &order, 1) == 1));
			if (order && !usleep(FAILURE_US))
				reply(fuse, in, -EIO, NULL, 0);
			else
				reply(fuse, in, 0, memset(untouched(PAGE), 5, PAGE), PAGE);
		} else if (in->opcode != FUSE_FORGET && in->opcode != FUSE_INTERRUPT) {
			reply(fuse, in, -ENOSYS, NULL, 0);
		}
	}
	_exit(0);
}

/* Moves the caller to a mount namespace of its own. */
void late_page_create(struct late_page *late)
{
	int fuse = open("/dev/fuse", O_RDWR), file;
	char options[64];

	snprintf(options, sizeof(options), "fd=%d,rootmode=40000,user_id=0,group_id=0", fuse);
	MUST(fuse >= 0 && !unshare(CLONE_NEWNS) && !mount("late", MOUNT_POINT, "fuse", 0, options));
	MUST(!pipe(late->asked) && !pipe(late->release));
	late->server = fork_tied();
	if (!late->server)
		serve(fuse, late->asked[1], late->release[0]);
	close(fuse);
	file = open(MOUNT_POINT "/file", O_RDONLY);
	MUST(file >= 0);
	late->page = mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE, file, 0);
	MUST(late->page != MAP_FAILED);
	close(file);
}

void late_page_await_read(struct late_page *late)
{
	struct pollfd asked = { .fd = late->asked[0], .events = POLLIN };
	char byte;

	MUST(poll(&asked, 1, 20000) == 1 && read(asked.fd, &byte, 1) == 1);
}

void late_page_release(struct late_page *late)
{
	MUST(write(late->release[1], "", 1) == 1);
}

/* From now on, each read takes longer than a second and then fails. */
void late_page_fail_slowly(struct late_page *late)
{
	MUST(write(late->release[1], "F", 1) == 1);
}

void late_page_destroy(struct late_page *late)
{
	kill(late->server, SIGKILL);
	exit_status(late->server);
	MUST(!munmap(late->page, PAGE) && !umount2(MOUNT_POINT, MNT_DETACH));
	for (int i = 0; i < 2; i++) {
		close(late->asked[i]);
		close(late->release[i]);
	}
}
