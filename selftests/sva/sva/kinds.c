// SPDX-License-Identifier: MIT
/* Maps each kind of memory in the matrix of sva.c. */
#include <fcntl.h>
#include <linux/mman.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "sva.h"

static const struct {
	enum kind kind;
	const char *name;
	int flags;
} kinds[] = {
	{ ANONYMOUS, "anonymous memory", MAP_ANONYMOUS },
	{ SWAPPED, "swapped-out memory", MAP_ANONYMOUS },
	{ STACK, "a stack", MAP_ANONYMOUS | MAP_GROWSDOWN | MAP_STACK },
	{ HUGE, "a transparent huge page", MAP_ANONYMOUS },
	{ SHARED_MEMORY, "shared memory" },
	{ SHARED_FILE, "a shared file" },
	{ PRIVATE_FILE, "a private file" },
	{ PRIVATE_HUGETLB, "a private hugetlb page", MAP_ANONYMOUS | MAP_HUGETLB | MAP_HUGE_2MB },
	{ SHARED_HUGETLB, "a shared hugetlb page" },
};

static size_t size_of(enum kind kind)
{
	if (kind & (SHARED_FILE | PRIVATE_FILE))
		return LEN;
	return kind & (HUGE | HUGETLB) ? HUGE_LEN : HUGE_PAGE;
}

/* Returns -1 for a kind that has no file. */
static int create_file(enum kind kind)
{
	if (kind & (SHARED_MEMORY | SHARED_HUGETLB))
		return memfd_create("shared", kind & HUGETLB ? MFD_HUGETLB | MAP_HUGE_2MB : 0);
	return kind & (SHARED_FILE | PRIVATE_FILE) ? scratch_file(0) : -1;
}

static void swap_out(void)
{
	for (int tries = 0; !madvise(PLACE, HALF, MADV_PAGEOUT) && !is_swapped(PLACE); tries++) {
		MUST(tries < 100);
		drain_page_batches();
	}
	MUST(is_swapped(PLACE));
}

/* Prints the kind, so that a failure can be placed. */
void memory_map(struct memory *memory, enum kind kind, const void *original)
{
	int flags = MAP_FIXED_NOREPLACE | (kind & SHARED ? MAP_SHARED : MAP_PRIVATE);
	size_t row = 0;

	while (kinds[row].kind != kind)
		row++;
	dprintf(STDOUT_FILENO, "# in %s\n", kinds[row].name);
	*memory = (struct memory){ kind, original, size_of(kind), create_file(kind) };
	MUST(memory->fd < 0 || !ftruncate(memory->fd, (off_t)memory->size));
	MUST(mmap(PLACE, memory->size, PROT_READ | PROT_WRITE, flags | kinds[row].flags, memory->fd,
		  0) == PLACE);
	if (kind & NO_FILE & ~HUGE)
		MUST(!madvise(PLACE, memory->size, MADV_NOHUGEPAGE));

	/* hugetlbfs has no write(). */
	if (kind == HUGE)
		fill_as_huge_page(PLACE, original, HALF);
	else if (kind & (NO_FILE | HUGETLB))
		memcpy(PLACE, original, HALF);
	else
		MUST(pwrite(memory->fd, original, HALF, 0) == HALF);

	if (kind == SWAPPED)
		swap_out();
}

void memory_unmap(struct memory *memory)
{
	MUST(!munmap(PLACE, OTHER_PLACE + HUGE_PAGE - PLACE));
	if (memory->fd >= 0)
		close(memory->fd);
}

/* A shared file has what is in memory, also once its cache is gone. A private one is as it was. */
bool memory_file_is_right(struct memory *memory)
{
	uint8_t expected[LEN], seen[LEN];

	if (memory->fd < 0)
		return true;
	memset(expected, 0, LEN);
	if (memory->kind & SHARED)
		memcpy(expected, PLACE, LEN);
	else
		memcpy(expected, memory->original, HALF);
	MUST(!munmap(PLACE, memory->size) && !fdatasync(memory->fd));
	MUST(!posix_fadvise(memory->fd, 0, 0, POSIX_FADV_DONTNEED));
	return pread(memory->fd, seen, LEN, 0) == LEN && !memcmp(seen, expected, LEN);
}
