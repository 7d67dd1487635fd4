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

char *format_into(char *text, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(text, MAX_FORMATTED, format, args);
	va_end(args);
	return text;
}

/* Unlike read_file(), this also reads a file that has no size, such as those in /proc. */
char *read_text(char *text, size_t size, const char *path)
{
	int fd = open(path, O_RDONLY);
	ssize_t len = 0, got;

	while ((got = read(fd, text + len, size - 1 - len)) > 0)
		len += got;
	MUST(!got && !close(fd));
	text[len] = '\0';
	return text;
}

char *attribute_text(const char *device, const char *name)
{
	return (char *)read_file(FORMATTED("/sys/class/uacce/%s/%s", device, name)).data;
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
	char text[16 * KIB] = "\n", *start = FORMATTED("\n%s", name), *line;

	read_text(text + 1, sizeof(text) - 1, path);
	for (line = text; (line = strstr(line, start)); line++)
		if (!name[0] || strchr(" \t", line[strlen(start)]))
			break;
	MUST(line);
	return strtoll(line + strlen(start), NULL, 10);
}

long long fdinfo_number(int fd, const char *name)
{
	return number_in(FORMATTED("/proc/self/fdinfo/%d", fd), name);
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
	return open(FORMATTED("/dev/uacce/%s", device), O_RDWR);
}

/* The child dies with its parent, unless it changes its user. */
pid_t fork_tied(void)
{
	pid_t child = fork();

	MUST(child > 0 || (!child && !prctl(PR_SET_PDEATHSIG, SIGKILL)));
	return child;
}

/* The child begins when it is sent SIGCONT. */
pid_t fork_stopped(void)
{
	pid_t child = fork_tied();

	MUST(child ? waitpid(child, NULL, WUNTRACED) == child : !raise(SIGSTOP));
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

void supply_page(int uffd, void *page, const void *contents)
{
	struct uffdio_copy copy = { (uintptr_t)page, (uintptr_t)contents, PAGE };

	MUST(!ioctl(uffd, UFFDIO_COPY, &copy));
}

/* Returns the new device's name. */
const char *soft_create(const char *item, unsigned int queues, unsigned int workers)
{
	char *name;

	MUST(!mkdir(FORMATTED(CONFIGFS "/%s", item), 0755));
	MUST(!write_text(FORMATTED("%u", queues), CONFIGFS "/%s/queues", item));
	MUST(!write_text(FORMATTED("%u", workers), CONFIGFS "/%s/workers", item));
	MUST(!write_text("1", CONFIGFS "/%s/live", item));
	name = (char *)read_file(FORMATTED(CONFIGFS "/%s/name", item)).data;
	return strsep(&name, "\n");
}

void soft_remove(const char *item)
{
	MUST(!rmdir(FORMATTED(CONFIGFS "/%s", item)) || errno == ENOENT);
}

/* From this process alone. An empty directory takes its place. */
void hide_directory(const char *path)
{
	MUST(!unshare(CLONE_NEWNS) && !mount("none", path, "tmpfs", 0, NULL));
}

void hide_device(const char *device)
{
	hide_directory(FORMATTED("/sys/class/uacce/%s", device));
}

bool is_asleep(pid_t task)
{
	char stat[512];

	return strstr(read_text(stat, sizeof(stat), FORMATTED("/proc/%d/stat", task)), ") S ");
}

bool all_queues_are_free(const char *device)
{
	return EVENTUALLY(attribute(device, "available_instances") == 1024);
}

bool kernel_has_warned(void)
{
	return number_in("/proc/sys/kernel/tainted", "") & TAINT_WARN;
}
