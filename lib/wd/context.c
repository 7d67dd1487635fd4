// SPDX-License-Identifier: MIT
/* Opens, maps, starts and closes a queue. */
#include <fcntl.h>
#include <grp.h>
#include <poll.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "../common/descriptor.h"
#include "internal.h"

/* A reset takes a second or two. A driver gives a dead device up sooner than this. */
#define RESET_PATIENCE_S	10
#define RESET_RETRIES_PER_S	50

struct context {
	struct uacce_dev dev;
	struct wd_descriptor *node;
	pid_t owner;	/* a child has no regions, and may have other memory in their place */
	void *regions[UACCE_QFRT_MAX];
	void *priv;
	struct context *next_to_free;
};

/*
 * Contexts of the parent that a child has released. A fork handler may do that, and must not call
 * free(): the fork may be a signal handler's, in the middle of malloc().
 */
static struct context *to_free;

static void free_later(struct context *context)
{
	context->next_to_free = __atomic_load_n(&to_free, __ATOMIC_RELAXED);
	while (!__atomic_compare_exchange_n(&to_free, &context->next_to_free, context, false,
					    __ATOMIC_RELEASE, __ATOMIC_RELAXED))
		;
}

static void free_now(void)
{
	struct context *context = __atomic_exchange_n(&to_free, NULL, __ATOMIC_ACQUIRE), *next;

	for (; context; context = next) {
		next = context->next_to_free;
		free(context);
	}
}

static struct context *context_of(handle_t h)
{
	if (!h)
		wd_fail(EINVAL, "the queue's handle is 0");
	return (struct context *)h;
}

#define MAX_GROUP_LINE	65536

/*
 * Not getgrgid_r(), which may load libraries and open sockets. This runs in programs
 * that are under seccomp, and that will never read the message.
 */
static void name_group(gid_t gid, char *name, size_t size)
{
	FILE *file = fopen("/etc/group", "re");
	char *line = malloc(MAX_GROUP_LINE);
	struct group group, *found;

	snprintf(name, size, "%u", gid);
	while (file && line && !fgetgrent_r(file, &group, line, MAX_GROUP_LINE, &found)) {
		if (group.gr_gid == gid) {
			snprintf(name, size, "%s", group.gr_name);
			break;
		}
	}
	free(line);
	if (file)
		fclose(file);
}

static void explain_denial(const char *path)
{
	char group[WD_NAME_SIZE];
	struct stat node;

	if (!stat(path, &node) && node.st_gid && (node.st_mode & 0060) == 0060) {
		name_group(node.st_gid, group, sizeof(group));
		wd_fail(EACCES, "cannot open %s: permission denied (join the group \"%s\")", path,
			group);
	} else {
		wd_fail(EACCES,
			"cannot open %s: permission denied (have root give you read and write access)",
			path);
	}
}

static void explain_busy(const struct uacce_dev *dev)
{
	char holders[WD_HOLDERS_SIZE];

	wd_describe_holders(dev->name, holders);
	wd_fail(EBUSY, "cannot open %s: every queue is taken%s; \"wd top\" shows root all of them",
		dev->char_dev_path, holders);
}

static void explain_open(const struct uacce_dev *dev, int error)
{
	const char *path = dev->char_dev_path;

	if (error == EACCES)
		explain_denial(path);
	else if (error == EBUSY)
		explain_busy(dev);
	else if (error == EDQUOT)
		wd_fail(error,
			"cannot open %s: this user has all the queues that max_user_instances in sysfs allows",
			path);
	else if (error == ENODEV)
		wd_fail(error, "cannot open %s: it has been removed, or taken out of service",
			path);
	else if (error == EAGAIN)
		wd_fail(error,
			"cannot open %s: it is still being reset after %d seconds (try again later, and see the kernel's log)",
			path, RESET_PATIENCE_S);
	else if (error == ENOENT)
		wd_fail(error, "cannot open %s: no such node (a container must be given it)", path);
	else
		wd_fail(error, "cannot open %s: %s", path, strerror(error));
}

static int fail_on(const struct context *context, const char *action)
{
	int error = errno;
	const char *cause = strerror(error);

	if (error == ENXIO)
		cause = "the device has been removed or reset";
	else if (error == EPERM)
		cause = "another process opened it";
	else if (error == EAGAIN)
		cause = "the process may have no more threads (raise pids.max or \"ulimit -u\")";
	else if (error == EBADF)
		cause = "the program has closed its descriptor";
	return wd_fail(error, "cannot %s a queue of %s: %s", action, context->dev.name, cause);
}

/* This counts sleeps and not clock time, so that time in a frozen process does not count. */
static int open_after_reset(const char *path)
{
	for (int retries = RESET_PATIENCE_S * RESET_RETRIES_PER_S;; retries--) {
		struct timespec left = { .tv_nsec = 1000000000 / RESET_RETRIES_PER_S };
		int fd = open(path, O_RDWR | O_CLOEXEC);

		if (fd >= 0 || errno != EAGAIN || !retries)
			return fd;
		while (nanosleep(&left, &left) && errno == EINTR)
			;
	}
}

/* ENOENT is for a device that is there and has no node, not for one that has gone or come back. */
static int open_node(const struct uacce_dev *dev)
{
	int fd = open_after_reset(dev->char_dev_path);

	if (fd < 0 && errno == ENOENT && (access(dev->dev_root, F_OK) ||
					  !access(dev->char_dev_path, F_OK)))
		errno = ENODEV;
	return fd;
}

handle_t wd_request_ctx(const struct uacce_dev *dev)
{
	struct context *context;

	if (!dev) {
		wd_fail(EINVAL, "%s: no device", __func__);
		return 0;
	}
	free_now();
	context = wd_alloc(sizeof(*context));
	if (!context)
		return 0;
	context->dev = *dev;
	context->owner = getpid();
	context->node = wd_descriptor_adopt(open_node(dev), WD_MARK_OF_LIBWD);
	if (context->node)
		return (handle_t)context;
	explain_open(dev, errno);
	free(context);
	return 0;
}

void wd_release_ctx(handle_t h)
{
	struct context *context = (struct context *)h;

	if (!context)
		return;
	/* Closing would not stop it while a child has the descriptor too. */
	if (context->owner == getpid())
		ioctl(wd_descriptor_number(context->node), UACCE_CMD_PUT_Q);
	for (int region = 0; region < UACCE_QFRT_MAX; region++)
		wd_ctx_unmap_qfr(h, region);
	wd_descriptor_close(context->node);
	if (context->owner == getpid())
		free(context);
	else
		free_later(context);
}

static int command(handle_t h, const char *action, unsigned long cmd, void *arg)
{
	struct context *context = context_of(h);
	int ret;

	if (!context)
		return -EINVAL;
	ret = ioctl(wd_descriptor_number(context->node), cmd, arg);
	return ret < 0 ? fail_on(context, action) : ret;
}

int wd_ctx_start(handle_t h)
{
	return command(h, "start", UACCE_CMD_START_Q, NULL);
}

int wd_release_ctx_force(handle_t h)
{
	return command(h, "stop", UACCE_CMD_PUT_Q, NULL);
}

int wd_ctx_set_io_cmd(handle_t h, unsigned long cmd, void *arg)
{
	return command(h, "control", cmd, arg);
}

unsigned long wd_ctx_get_region_size(handle_t h, enum uacce_qfrt region)
{
	struct context *context = context_of(h);

	if (!context || (unsigned int)region >= UACCE_QFRT_MAX)
		return 0;
	return context->dev.qfrs_offs[region];
}

void *wd_ctx_mmap_qfr(handle_t h, enum uacce_qfrt region)
{
	size_t size = wd_ctx_get_region_size(h, region);
	struct context *context = context_of(h);
	void *memory;

	if (!context)
		return NULL;
	if (!size)
		return wd_fail_null(EINVAL, "%s has no region %d", context->dev.name, region);
	memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED,
		      wd_descriptor_number(context->node), (off_t)region * getpagesize());
	if (memory == MAP_FAILED) {
		fail_on(context, "map");
		return NULL;
	}
	context->regions[region] = memory;
	return memory;
}

void wd_ctx_unmap_qfr(handle_t h, enum uacce_qfrt region)
{
	size_t size = wd_ctx_get_region_size(h, region);
	struct context *context = (struct context *)h;

	if (!size || !context->regions[region])
		return;
	if (context->owner == getpid())
		munmap(context->regions[region], size);
	context->regions[region] = NULL;
}

int wd_ctx_wait(handle_t h, __u16 ms)
{
	struct pollfd wait = { .fd = wd_ctx_get_fd(h), .events = POLLIN };
	int ready;

	if (wait.fd < 0)
		return wait.fd;
	ready = poll(&wait, 1, ms);
	if (ready > 0 && !(wait.revents & POLLIN)) {
		errno = wait.revents & POLLHUP ? ENXIO : EIO;
		ready = -1;
	}
	return ready < 0 ? fail_on((struct context *)h, "wait for") : ready;
}

int wd_ctx_set_priv(handle_t h, void *priv)
{
	struct context *context = context_of(h);

	if (!context)
		return -EINVAL;
	context->priv = priv;
	return 0;
}

void *wd_ctx_get_priv(handle_t h)
{
	struct context *context = context_of(h);

	return context ? context->priv : NULL;
}

char *wd_ctx_get_api(handle_t h)
{
	struct context *context = context_of(h);

	return context ? context->dev.api : NULL;
}

char *wd_ctx_get_dev_name(handle_t h)
{
	struct context *context = context_of(h);

	return context ? context->dev.name : NULL;
}

int wd_ctx_get_fd(handle_t h)
{
	struct context *context = context_of(h);
	int fd;

	if (!context)
		return -EINVAL;
	fd = wd_descriptor_number(context->node);
	if (fd >= 0)
		return fd;
	errno = EBADF;
	return fail_on(context, "use");
}

int wd_is_sva(handle_t h)
{
	struct context *context = context_of(h);

	return context ? !!(context->dev.flags & UACCE_DEV_SVA) : -EINVAL;
}

int wd_get_numa_id(handle_t h)
{
	struct context *context = context_of(h);

	return context ? context->dev.numa_id : -EINVAL;
}
