// SPDX-License-Identifier: MIT
/* Maps each kind of memory in the matrix of sva.c. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "sva.h"

static void map(struct memory *memory, size_t size, int flags)
{
	memory->size = size;
	MUST(mmap(PLACE, size, PROT_READ | PROT_WRITE, flags | MAP_FIXED_NOREPLACE, memory->fd,
		  0) == PLACE);
}

static void map_small_pages(struct memory *memory, int flags)
{
	map(memory, HUGE_LEN, MAP_PRIVATE | MAP_ANONYMOUS | flags);
	MUST(!madvise(PLACE, HUGE_LEN, MADV_NOHUGEPAGE));
	memcpy(PLACE, memory->original, HALF);
}

static void map_anonymous(struct memory *memory)
{
	map_small_pages(memory, 0);
}

static void map_swapped(struct memory *memory)
{
	map_anonymous(memory);
	for (int tries = 0; !madvise(PLACE, HALF, MADV_PAGEOUT) && !is_swapped(PLACE); tries++) {
		MUST(tries < 100);
		drain_page_batches();
	}
	MUST(is_swapped(PLACE));
}

static void map_stack(struct memory *memory)
{
	map_small_pages(memory, MAP_GROWSDOWN | MAP_STACK);
}

static void map_huge(struct memory *memory)
{
	map(memory, HUGE_LEN, MAP_PRIVATE | MAP_ANONYMOUS);
	MUST(!madvise(PLACE, HUGE_LEN, MADV_HUGEPAGE));
	memcpy(PLACE, memory->original, HALF);
	make_huge(PLACE);
}

static void map_file(struct memory *memory, int fd, size_t size, int flags)
{
	memory->fd = fd;
	MUST(!ftruncate(fd, (off_t)size) && pwrite(fd, memory->original, HALF, 0) == HALF);
	map(memory, size, flags);
}

static void map_shared_memory(struct memory *memory)
{
	map_file(memory, memfd_create("shared", 0), HUGE_LEN, MAP_SHARED);
}

static void map_shared_file(struct memory *memory)
{
	map_file(memory, scratch_file(0), LEN, MAP_SHARED);
}

static void map_private_file(struct memory *memory)
{
	map_file(memory, scratch_file(0), LEN, MAP_PRIVATE);
}

static void map_private_hugetlb(struct memory *memory)
{
	map(memory, HUGE_LEN, MAP_PRIVATE | MAP_ANONYMOUS | MAP_HUGETLB);
	memcpy(PLACE, memory->original, HALF);
}

/* hugetlbfs has no write(). */
static void map_shared_hugetlb(struct memory *memory)
{
	memory->fd = memfd_create("hugetlb", MFD_HUGETLB);
	MUST(!ftruncate(memory->fd, HUGE_LEN));
	map(memory, HUGE_LEN, MAP_SHARED);
	memcpy(PLACE, memory->original, HALF);
}

static const struct {
	enum kind kind;
	const char *name;
	void (*map)(struct memory *memory);
} kinds[] = {
	{ ANONYMOUS, "anonymous memory", map_anonymous },
	{ SWAPPED, "swapped-out memory", map_swapped },
	{ STACK, "a stack", map_stack },
	{ HUGE, "a transparent huge page", map_huge },
	{ SHARED_MEMORY, "shared memory", map_shared_memory },
	{ SHARED_FILE, "a shared file", map_shared_file },
	{ PRIVATE_FILE, "a private file", map_private_file },
	{ PRIVATE_HUGETLB, "a private hugetlb page", map_private_hugetlb },
	{ SHARED_HUGETLB, "a shared hugetlb page", map_shared_hugetlb },
};

/* Prints the kind, so that a failure can be placed. */
void memory_map(struct memory *memory, enum kind kind, const void *original)
{
	size_t row = 0;

	while (kinds[row].kind != kind)
		row++;
	dprintf(STDOUT_FILENO, "# in %s\n", kinds[row].name);
	*memory = (struct memory){ .kind = kind, .original = original, .fd = -1 };
	kinds[row].map(memory);
}

void memory_unmap(struct memory *memory)
{
	MUST(!munmap(PLACE, OTHER_PLACE + HUGE_LEN - PLACE));
	if (memory->fd >= 0)
		close(memory->fd);
}

/* A shared file has what is in memory, also once its cache is gone. A private one is as it was. */
bool memory_file_is_right(struct memory *memory)
{
	uint8_t expected[LEN] = { 0 }, seen[LEN];

	if (memory->fd < 0)
		return true;
	if (memory->kind & SHARED)
		memcpy(expected, PLACE, LEN);
	else
		memcpy(expected, memory->original, HALF);
	MUST(!munmap(PLACE, memory->size) && !fdatasync(memory->fd));
	MUST(!posix_fadvise(memory->fd, 0, 0, POSIX_FADV_DONTNEED));
	return pread(memory->fd, seen, LEN, 0) == LEN && !memcmp(seen, expected, LEN);
}
