// SPDX-License-Identifier: MIT
/* Makes and fills the buffers of jobs. */
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <sched.h>
#include <sys/vfs.h>

#include "work.h"

size_t whole_pages(size_t size)
{
	return roundup(size, (size_t)getpagesize());
}

/* In small pages, so that each is absent until it is touched. */
void *map_private(size_t size)
{
	void *memory = map_file(-1, size, MAP_PRIVATE | MAP_ANONYMOUS, NULL);

	madvise(memory, size, MADV_NOHUGEPAGE);
	return memory;
}

/* Replaces what is at @place, unless that is NULL. */
void *map_file(int fd, size_t size, int flags, void *place)
{
	void *memory = mmap(place, size, READ_WRITE, flags | (place ? MAP_FIXED : 0), fd, 0);

	expect_success((long)memory, "mmap");
	return memory;
}

int memory_file(size_t size)
{
	int fd = memfd_create("wd-check", MFD_CLOEXEC);

	expect_success(fd, "memfd_create");
	expect_success(ftruncate(fd, (off_t)whole_pages(size)), "ftruncate");
	return fd;
}

static int create_on_disk(const char *directory)
{
	char path[PATH_MAX];
	struct statfs system;
	int fd;

	if (!directory || statfs(directory, &system) || system.f_type == TMPFS_MAGIC ||
	    system.f_type == RAMFS_MAGIC)
		return -1;
	snprintf(path, sizeof(path), "%s/wd-check-XXXXXX", directory);
	fd = mkostemp(path, O_CLOEXEC);
	if (fd >= 0)
		unlink(path);
	return fd;
}

/* Returns a file that has no name, and is full of poison. Its pages are clean. */
int disk_file(size_t size)
{
	const char * const directories[] = { getenv("TMPDIR"), "/var/tmp", "." };
	struct buffer contents = private_buffer(whole_pages(size));
	int fd = -1;

	for (size_t i = 0; i < ARRAY_SIZE(directories) && fd < 0; i++)
		fd = create_on_disk(directories[i]);
	skip_unless(fd >= 0, "it needs a file on a disk; set TMPDIR to a directory there");
	poison(&contents);
	skip_unless(write(fd, contents.view, contents.size) == (ssize_t)contents.size && !fsync(fd),
		    "it cannot write a file; set TMPDIR to a directory that has room");
	return fd;
}

/* Writes the file back. Its pages then leave memory. It must not be mapped. */
void drop_from_cache(int fd, size_t size)
{
	size_t pages = whole_pages(size) / getpagesize();
	void *memory = map_file(fd, size, MAP_SHARED, NULL);
	unsigned char *resident = map_private(pages);

	expect_success(fsync(fd), "fsync");
	posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
	expect_success(mincore(memory, size, resident), "mincore");
	munmap(memory, size);
	skip_unless(!memchr(resident, 1, pages),
		    "a file's pages stay in memory; set TMPDIR to another file system");
}

struct buffer buffer_at(void *memory, size_t size)
{
	return (struct buffer){ memory, memory, size };
}

struct buffer private_buffer(size_t size)
{
	return buffer_at(map_private(size), size);
}

/* Its view is a second mapping. @place is as for map_file(). */
struct buffer shared_buffer(size_t size, void *place)
{
	int fd = memory_file(size);
	struct buffer buffer = { .at = map_file(fd, size, MAP_SHARED, place), .size = size };

	buffer.view = map_file(fd, size, MAP_SHARED, NULL);
	close(fd);
	return buffer;
}

/* No two calls give the same bytes, even in different processes. */
void fill_random(const struct buffer *buffer)
{
	static uint32_t calls;
	uint64_t state = (uint64_t)getpid() << 32 | ++calls, *words = (uint64_t *)buffer->view;

	for (size_t i = 0; i < buffer->size / sizeof(*words); i++) {
		state = state * 6364136223846793005ULL + 1;
		words[i] = state ^ state >> 32;
	}
}

void poison(const struct buffer *buffer)
{
	memset(buffer->view, POISON, buffer->size);
}

bool is_poison(const uint8_t *bytes, size_t size)
{
	return !size || (bytes[0] == POISON && !memcmp(bytes, bytes + 1, size - 1));
}

void advise(const struct buffer *buffer, int advice)
{
	skip_unless(!madvise(buffer->at, buffer->size, advice),
		    "this kernel refuses madvise(%d): %s", advice, strerror(errno));
}

/* Each CPU holds new pages back from reclaim, until madvise() runs on that CPU. */
static void drain_page_batches(void)
{
	struct buffer nothing = private_buffer(1);
	cpu_set_t allowed, one;

	if (sched_getaffinity(0, sizeof(allowed), &allowed))
		return;
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		if (!CPU_ISSET(cpu, &allowed))
			continue;
		CPU_ZERO(&one);
		CPU_SET(cpu, &one);
		if (!sched_setaffinity(0, sizeof(one), &one))
			advise(&nothing, MADV_COLD);
	}
	sched_setaffinity(0, sizeof(allowed), &allowed);
}

/* For advice that only applies to pages that reclaim can find. */
void advise_reclaim(const struct buffer *buffer, int advice)
{
	drain_page_batches();
	advise(buffer, advice);
	drain_page_batches();
}
