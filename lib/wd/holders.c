// SPDX-License-Identifier: MIT
/* Finds the processes that hold a device's queues, as far as /proc shows this user. */
#include <dirent.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "internal.h"

#define NAMED	3

struct holder {
	long pid;
	unsigned int queues;
};

/* This compares the link's text, because stat() could wait for some other file's server. */
static bool is_node_of(int fds, const char *fd, const char *device)
{
	char target[PATH_MAX];
	ssize_t len = readlinkat(fds, fd, target, sizeof(target) - 1);

	if (len <= 0)
		return false;
	target[len] = '\0';
	return !strncmp(target, "/dev/", strlen("/dev/")) && !strcmp(basename(target), device);
}

static unsigned int queues_of(long pid, const char *device)
{
	unsigned int queues = 0;
	struct dirent *fd;
	char path[64];
	int directory;
	DIR *fds;

	snprintf(path, sizeof(path), "/proc/%ld/fd", pid);
	fds = opendir(path);
	if (!fds)
		return 0;
	directory = dirfd(fds);
	while (directory >= 0 && (fd = readdir(fds)))
		queues += is_node_of(directory, fd->d_name, device);
	closedir(fds);
	return queues;
}

static void find_largest(struct holder largest[NAMED], const char *device)
{
	DIR *proc = opendir("/proc");
	struct dirent *entry;

	if (!proc)
		return;
	while ((entry = readdir(proc))) {
		struct holder next = { strtol(entry->d_name, NULL, 10) };

		next.queues = next.pid > 0 ? queues_of(next.pid, device) : 0;
		for (int i = 0; i < NAMED; i++) {
			struct holder smaller = largest[i];

			if (next.queues <= smaller.queues)
				continue;
			largest[i] = next;
			next = smaller;
		}
	}
	closedir(proc);
}

/* A process chooses its own name, and this may go to a terminal. */
static void read_name(long pid, char *name, size_t size)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%ld/comm", pid);
	if (wd_read_text(path, name, size) < 0)
		name[0] = '\0';
	for (; *name; name++)
		if (*name < ' ' || *name > '~')
			*name = '?';
}

void wd_describe_holders(const char *device, char text[WD_HOLDERS_SIZE])
{
	struct holder largest[NAMED] = { 0 };
	size_t len = 0;

	find_largest(largest, device);
	text[0] = '\0';
	for (int i = 0; i < NAMED && largest[i].queues; i++) {
		char name[20];

		read_name(largest[i].pid, name, sizeof(name));
		len += snprintf(text + len, WD_HOLDERS_SIZE - len, ", %u by process %ld (%s)",
				largest[i].queues, largest[i].pid, name);
	}
}
