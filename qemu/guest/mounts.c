// SPDX-License-Identifier: GPL-2.0-or-later
/* Mounts the host's files in the guest: read-only, except for the working directory. */
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#include "init.h"

#define P9_OPTIONS	"trans=virtio,version=9p2000.L,msize=512000,access=any,cache=loose"

static void make_directories(const char *path)
{
	char part[PATH_MAX];

	if (!access(path, F_OK))
		return;
	for (int len = 1; path[len - 1]; len++) {
		if (path[len] && path[len] != '/')
			continue;
		snprintf(part, sizeof(part), "%.*s", len, path);
		mkdir(part, 0755);
	}
}

static void must_mount(const char *source, const char *target, const char *type,
		       unsigned long flags, const char *options)
{
	make_directories(target);
	if (mount(source, target, type, flags, options))
		fail(target);
}

void mount_early(void)
{
	must_mount("dev", "/dev", "devtmpfs", 0, NULL);
}

static void mount_own(void)
{
	must_mount("proc", "/proc", "proc", 0, NULL);
	must_mount("sys", "/sys", "sysfs", 0, NULL);
	must_mount("dev", "/dev", "devtmpfs", 0, NULL);
	must_mount("pts", "/dev/pts", "devpts", 0, NULL);
	must_mount("shm", "/dev/shm", "tmpfs", 0, NULL);
	must_mount("run", "/run", "tmpfs", 0, "mode=755");
	must_mount("tmp", "/run/tmp", "tmpfs", 0, "size=90%");

	/* A kernel may be built without any of these. */
	mount("config", "/sys/kernel/config", "configfs", 0, NULL);
	mount("debug", "/sys/kernel/debug", "debugfs", 0, NULL);
	mount("trace", "/sys/kernel/tracing", "tracefs", 0, NULL);
	mount("cgroup", "/sys/fs/cgroup", "cgroup2", 0, NULL);

	if (symlink("/proc/self/fd", "/dev/fd") || symlink("fd/0", "/dev/stdin") ||
	    symlink("fd/1", "/dev/stdout") || symlink("fd/2", "/dev/stderr"))
		fail("/dev/fd");
}

/* Lays ROOT/usr over the host's. The host's data stays in view, and its programs do not. */
static void mount_programs(const char *root)
{
	char usr[PATH_MAX];

	snprintf(usr, sizeof(usr), "/host%s/usr", root);
	must_mount(usr, "/usr", NULL, MS_BIND, NULL);
	must_mount("usr", "/host/usr", "overlay", MS_RDONLY, "lowerdir=/usr:/host/usr");
	must_mount("/usr/bin", "/host/usr/bin", NULL, MS_BIND, NULL);
	must_mount("/usr/sbin", "/host/usr/sbin", NULL, MS_BIND, NULL);
}

void mount_host(const char *directory, const char *root, int share)
{
	bool whole = !strcmp(directory, "/");

	make_directories("/host");
	if (whole)
		share_mount("/host", share);
	else
		must_mount("root", "/host", "9p", MS_RDONLY, P9_OPTIONS);
	if (root)
		mount_programs(root);
	/* Move the mount, because a chroot alone would forbid user namespaces. */
	if (chdir("/host") || mount(".", "/", NULL, MS_MOVE, NULL) || chroot("."))
		fail("changing the root");
	mount_own();
	make_directories(directory);
	if (!whole)
		share_mount(directory, share);
	share_raise_read_ahead(directory);
	if (chdir(directory))
		fail(directory);
}
