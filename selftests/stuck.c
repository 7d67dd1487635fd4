// SPDX-License-Identifier: MIT
/* A page that does not come, from a FUSE server that takes the request and keeps it. */
#include <fcntl.h>
#include <linux/fuse.h>
#include <sched.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include "support/fixtures.h"

#define MOUNT_POINT	"/dev/shm"
#define FILE_NODE	2

FIXTURE(stuck) {
	pid_t server;
	int asked[2];		/* the server has a read */
	int release[2];		/* and may answer it */
	uint8_t *page;
};

ON_BOTH_DEVICES(stuck);

static void reply(int fuse, const struct fuse_in_header *in, int error, void *body, size_t len)
{
	struct fuse_out_header out = { sizeof(out) + len, error, in->unique };
	struct iovec parts[] = { { &out, sizeof(out) }, { body, len } };

	MUST(writev(fuse, parts, 2) > 0 || errno == ENOENT);
}

/* Serves one file, of one page of fives. */
static _Noreturn void serve(int fuse, int asked, int release)
{
	struct fuse_entry_out entry = {
		.nodeid = FILE_NODE, .entry_valid = 1000, .attr_valid = 1000,
		.attr = { .ino = FILE_NODE, .size = PAGE, .mode = S_IFREG | 0444, .nlink = 1 },
	};
	struct fuse_init_out init = { FUSE_KERNEL_VERSION, FUSE_KERNEL_MINOR_VERSION };
	struct fuse_open_out open = { .open_flags = FOPEN_NOFLUSH };
	struct fuse_in_header *in = untouched(MIB);
	char byte;

	while (read(fuse, in, MIB) > 0) {
		if (in->opcode == FUSE_INIT) {
			reply(fuse, in, 0, &init, sizeof(init));
		} else if (in->opcode == FUSE_LOOKUP) {
			reply(fuse, in, 0, &entry, sizeof(entry));
		} else if (in->opcode == FUSE_OPEN) {
			reply(fuse, in, 0, &open, sizeof(open));
		} else if (in->opcode == FUSE_READ) {
			MUST(write(asked, "", 1) == 1 && read(release, &byte, 1) == 1);
			reply(fuse, in, 0, memset(untouched(PAGE), 5, PAGE), PAGE);
		} else if (in->opcode != FUSE_FORGET && in->opcode != FUSE_INTERRUPT) {
			reply(fuse, in, -ENOSYS, NULL, 0);
		}
	}
	_exit(0);
}

FIXTURE_SETUP(stuck)
{
	int fuse = open("/dev/fuse", O_RDWR), file;
	char options[64];

	snprintf(options, sizeof(options), "fd=%d,rootmode=40000,user_id=0,group_id=0", fuse);
	ASSERT_EQ(0, unshare(CLONE_NEWNS));
	ASSERT_EQ(0, mount("stuck", MOUNT_POINT, "fuse", 0, options));
	ASSERT_EQ(0, pipe(self->asked) || pipe(self->release));
	self->server = fork();
	if (!self->server)
		serve(fuse, self->asked[1], self->release[0]);
	close(fuse);
	file = open(MOUNT_POINT "/file", O_RDONLY);
	self->page = mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE, file, 0);
	ASSERT_NE(MAP_FAILED, self->page);
	close(file);
}

FIXTURE_TEARDOWN(stuck)
{
	kill(self->server, SIGKILL);
	exit_status(self->server);
}

/* Returns the copy's destination once the server has the read. */
static uint8_t *get_stuck(FIXTURE_DATA(stuck) * self, struct raw *raw, const char *device)
{
	uint8_t *dst = memset(untouched(PAGE), 0, PAGE);
	struct wda_descriptor copy = {
		.op = WDA_OP_COPY,
		.src = (uintptr_t)self->page, .src_len = PAGE,
		.dst = (uintptr_t)dst, .dst_len = PAGE,
	};
	char byte;

	raw_open(raw, device);
	raw_submit(raw, &copy);
	MUST(read(self->asked[0], &byte, 1) == 1);
	return dst;
}

/* Forked beforehand: under PRI the stuck process can neither fork nor map. */
static pid_t bystander(const char *device, int *go)
{
	int ends[2];
	pid_t child;
	char byte;

	MUST(!pipe(ends));
	*go = ends[1];
	child = fork();
	if (child)
		return child;
	MUST(read(ends[0], &byte, 1) == 1);
	/* The pauses give its bindings time to be taken down, or to be put off. */
	for (int i = 0; i < 3; i++) {
		child = fork();
		if (!child)
			_exit(!device_works(device));
		MUST(exit_status(child) == 0);
		usleep(150000);
	}
	_exit(open("/dev/fuse", O_RDWR) < 0);
}

TEST_F(stuck, others_come_and_go_and_the_job_ends_when_the_page_comes)
{
	int go;
	pid_t other = bystander(variant->device, &go);
	struct raw raw;
	uint8_t *dst = get_stuck(self, &raw, variant->device);

	ASSERT_EQ(1, write(go, "", 1));
	EXPECT_EQ(0, exit_status(other));
	EXPECT_EQ(0, raw_poll(&raw, 0));
	ASSERT_EQ(1, write(self->release[1], "", 1));
	EXPECT_EQ(WDA_OK, raw_take(&raw).status);
	EXPECT_TRUE(all_are(dst, 5, PAGE));
}

TEST_F(stuck, a_stop_does_not_wait_for_the_page)
{
	struct raw raw;
	uint8_t *dst = get_stuck(self, &raw, variant->device);

	ASSERT_EQ(0, ioctl(raw.fd, UACCE_CMD_PUT_Q));
	ASSERT_EQ(1, write(self->release[1], "", 1));
	EXPECT_TRUE(device_works(variant->device));
	EXPECT_TRUE(all_are(dst, 0, PAGE));
}

TEST_F(stuck, a_cancel_does_not_wait_for_the_page)
{
	struct wda_cancel cancel = { .size = sizeof(cancel) };
	struct raw raw;
	uint8_t *dst = get_stuck(self, &raw, variant->device);

	ASSERT_EQ(0, ioctl(raw.fd, WDA_IOC_CANCEL, &cancel));
	EXPECT_EQ(WDA_CANCELLED, raw_take(&raw).status);
	EXPECT_EQ(WDA_OK, raw_run(&raw, &(struct wda_descriptor){ .op = WDA_OP_NOP }).status);
	ASSERT_EQ(1, write(self->release[1], "", 1));
	EXPECT_TRUE(device_works(variant->device));
	EXPECT_TRUE(all_are(dst, 0, PAGE));
}

TEST_F(stuck, a_killed_owner_s_queue_returns_even_if_only_mapped)
{
	pid_t owner = fork();
	struct raw raw;

	if (!owner) {
		get_stuck(self, &raw, variant->device);
		close(raw.fd);
		raise(SIGKILL);
	}
	ASSERT_EQ(128 + SIGKILL, exit_status(owner));
	EXPECT_TRUE(all_queues_are_free(variant->device));
}

TEST_F(stuck, starting_a_queue_on_another_device_holds_up_nobody_else)
{
	const char *other_device = strcmp(variant->device, PCI) ? PCI : SOFT;
	int go;
	pid_t other = bystander(other_device, &go), owner = fork();
	struct raw raw;

	if (!owner) {
		get_stuck(self, &raw, variant->device);
		MUST(write(go, "", 1) == 1);
		_exit(ioctl(open_node(other_device), UACCE_CMD_START_Q));
	}
	EXPECT_EQ(0, exit_status(other));
	ASSERT_EQ(1, write(self->release[1], "", 1));
	EXPECT_EQ(0, exit_status(owner));
}

TEST_HARNESS_MAIN
