// SPDX-License-Identifier: MIT
/* Has helpers for sysfs, configfs, processes and unusual kinds of memory. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/userfaultfd.h>
#include <sched.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support.h"

#define TAINT_WARN	0x200

char *attribute_text(const char *device, const char *name)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "/sys/class/uacce/%s/%s", device, name);
	return (char *)read_file(path).data;
}

long long attribute(const char *device, const char *name)
{
	char *text = attribute_text(device, name), *end;
	long long value = strtoll(text, &end, 10);

	MUST(end != text && !strcmp(end, "\n"));
	return value;
}

/* The name that PCI_DRIVER knows the PCI device by. The device must be bound. */
const char *find_pci_address(void)
{
	static char path[PATH_MAX];

	MUST(realpath("/sys/class/uacce/" PCI "/device", path));
	return basename(path);
}

/* The number after @name, at the start of a line of a file such as /proc/vmstat. */
long long number_in(const char *path, const char *name)
{
	char text[16 * KIB] = "\n", start[64], *line;
	int fd = open(path, O_RDONLY);
	ssize_t len = 1, got;

	while ((got = read(fd, text + len, sizeof(text) - 1 - len)) > 0)
		len += got;
	MUST(!got && !close(fd));
	snprintf(start, sizeof(start), "\n%s", name);
	for (line = text; (line = strstr(line, start)); line++)
		if (!name[0] || strchr(" \t", line[strlen(start)]))
			break;
	MUST(line);
	return strtoll(line + strlen(start), NULL, 10);
}

/* Returns 0 or the write's errno. */
int write_text(const char *text, const char *format, ...)
{
	char path[PATH_MAX];
	va_list args;
	int fd, error;

	va_start(args, format);
	vsnprintf(path, sizeof(path), format, args);
	va_end(args);
	fd = open(path, O_WRONLY);
	MUST(fd >= 0);
	error = write(fd, text, strlen(text)) < 0 ? errno : 0;
	close(fd);
	return error;
}

int open_node(const char *device)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "/dev/uacce/%s", device);
	return open(path, O_RDWR);
}

/* The child dies with its parent, unless it changes its user. */
pid_t fork_tied(void)
{
	pid_t child = fork();

	MUST(child > 0 || (!child && !prctl(PR_SET_PDEATHSIG, SIGKILL)));
	return child;
}

/* As a shell gives it. */
int exit_status(pid_t child)
{
	int status;

	MUST(child > 0 && waitpid(child, &status, 0) == child);
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

void become_user(uid_t uid)
{
	MUST(!setresgid(uid, uid, uid) && !setresuid(uid, uid, uid));
}

void pin_to_cpu(int cpu)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	MUST(!sched_setaffinity(0, sizeof(cpus), &cpus));
}

/* A file with no name, in the working directory: it has real writeback, unlike $TMPDIR. */
int scratch_file(size_t len)
{
	char path[] = "scratch-XXXXXX";
	int fd = mkstemp(path);

	MUST(!ftruncate(fd, (off_t)len) && !unlink(path));
	return fd;
}

/* Memory whose pages only come through *@uffd. */
void *missing_pages(size_t len, int flags, int *uffd)
{
	struct uffdio_api api = { .api = UFFD_API };
	void *memory = untouched(len);
	struct uffdio_register range = {
		.range = { (uintptr_t)memory, len },
		.mode = UFFDIO_REGISTER_MODE_MISSING,
	};

	*uffd = (int)syscall(SYS_userfaultfd, flags);
	MUST(*uffd >= 0 && !ioctl(*uffd, UFFDIO_API, &api) &&
	     !ioctl(*uffd, UFFDIO_REGISTER, &range));
	return memory;
}

/* Returns the new device's name. */
const char *soft_create(const char *item, unsigned int queues, unsigned int workers)
{
	char text[PATH_MAX], *name;

	snprintf(text, sizeof(text), CONFIGFS "/%s", item);
	MUST(!mkdir(text, 0755));
	snprintf(text, sizeof(text), "%u", queues);
	MUST(!write_text(text, CONFIGFS "/%s/queues", item));
	snprintf(text, sizeof(text), "%u", workers);
	MUST(!write_text(text, CONFIGFS "/%s/workers", item));
	MUST(!write_text("1", CONFIGFS "/%s/live", item));
	snprintf(text, sizeof(text), CONFIGFS "/%s/name", item);
	name = (char *)read_file(text).data;
	name[strcspn(name, "\n")] = '\0';
	return name;
}

void soft_remove(const char *item)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), CONFIGFS "/%s", item);
	MUST(!rmdir(path) || errno == ENOENT);
}

/* From this process alone. */
void hide_device(const char *device)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "/sys/class/uacce/%s", device);
	MUST(!unshare(CLONE_NEWNS) && !mount("none", path, "tmpfs", 0, NULL));
}

bool is_asleep(pid_t task)
{
	char path[64], stat[512] = "";
	int fd;

	snprintf(path, sizeof(path), "/proc/%d/stat", task);
	fd = open(path, O_RDONLY);
	MUST(read(fd, stat, sizeof(stat) - 1) > 0 && !close(fd));
	return strstr(stat, ") S ");
}

bool all_queues_are_free(const char *device)
{
	return EVENTUALLY(attribute(device, "available_instances") == 1024);
}

bool kernel_has_warned(void)
{
	FILE *file = fopen("/proc/sys/kernel/tainted", "r");
	char line[32];

	MUST(file && fgets(line, sizeof(line), file));
	fclose(file);
	return strtoul(line, NULL, 10) & TAINT_WARN;
}
