// SPDX-License-Identifier: MIT
/*
 * Changes memory in each way in the matrix of sva.c. The kernel may skip a busy page, so most
 * changes are repeated until there is evidence that they happened.
 */
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sva.h"

#ifndef MADV_GUARD_INSTALL
#define MADV_GUARD_INSTALL	102
#endif

#define MAX_TRIES	50
#define MAX_KSM_SCANS	500

/* The work goes on after each try. */
#define TRY_UNTIL(evidence, work, attempt) do {		\
	for (int tries = 0;; tries++) {			\
		attempt;				\
		MUST(work_goes_on(work));		\
		if (evidence)				\
			break;				\
		MUST(tries < MAX_TRIES);		\
		drain_page_batches();			\
	}						\
} while (0)

static long long device_faults(const struct work *work)
{
	return attribute(work->device, "stats/faults");
}

static bool has_moved_from(uint64_t frame)
{
	uint64_t now = page_frame(PLACE);

	return now && now != frame;
}

void by_migration(struct memory *memory, struct work *work)
{
	long long migrated = vm_event("pgmigrate_success");
	uint64_t frame = page_frame(PLACE);

	TRY_UNTIL(has_moved_from(frame), work, migrate(PLACE, memory->size));
	MUST(vm_event("pgmigrate_success") > migrated);
}

/*
 * Compaction only moves a page up, and only into a block that is partly used. So
 * this puts the work's pages in the middle of others, and makes holes in those.
 */
static uint64_t compact(size_t around)
{
	uint8_t *others = untouched(2 * around);
	uint64_t frame;

	MUST(!madvise(others, around, MADV_POPULATE_WRITE));
	migrate(PLACE, LEN);
	MUST(!madvise(others + around, around, MADV_POPULATE_WRITE));
	for (size_t at = 0; at < 2 * around; at += 32 * PAGE)
		MUST(!madvise(others + at, 31 * PAGE, MADV_DONTNEED));
	frame = page_frame(PLACE);
	MUST(!write_text("1", "/proc/sys/vm/compact_memory") && !munmap(others, 2 * around));
	return frame;
}

void by_compaction(struct memory *memory, struct work *work)
{
	size_t around = 0;
	uint64_t frame;

	TRY_UNTIL(frame && has_moved_from(frame), work, frame = compact(around += 1024 * PAGE));
}

/* Only kswapd writes a file's pages back by itself. */
static void page_out(struct memory *memory)
{
	MUST(!msync(PLACE, LEN, MS_SYNC) && !madvise(PLACE, LEN, MADV_PAGEOUT));
}

void by_reclaim(struct memory *memory, struct work *work)
{
	long long faults = device_faults(work), swapped = vm_event("pswpout");

	TRY_UNTIL(device_faults(work) > faults &&
		  (memory->kind == SHARED_FILE || vm_event("pswpout") > swapped), work,
		  page_out(memory));
}

/* The work writes both buffers between the two calls, so only the page after them may be lost. */
static void free_lazily(struct work *work)
{
	PLACE[LEN] = 1;
	drain_page_batches();
	MUST(!madvise(PLACE, LEN + PAGE, MADV_FREE));
	MUST(work_goes_on(work));
	MUST(!madvise(PLACE, LEN + PAGE, MADV_PAGEOUT));
}

void by_lazy_freeing(struct memory *memory, struct work *work)
{
	TRY_UNTIL(!PLACE[LEN], work, free_lazily(work));
}

/* A page that has been cleaned must fault at the next write, or the file will never have that. */
void by_writeback(struct memory *memory, struct work *work)
{
	long long faults = device_faults(work);

	TRY_UNTIL(device_faults(work) > faults, work, MUST(!msync(PLACE, LEN, MS_SYNC)));
}

void by_dropping_page_tables(struct memory *memory, struct work *work)
{
	long long faults = device_faults(work);

	MUST(!madvise(PLACE, memory->size, MADV_DONTNEED));
	MUST(work_goes_on(work) && device_faults(work) > faults);
}

void by_mapping_again(struct memory *memory, struct work *work)
{
	long long faults = device_faults(work);

	MUST(mmap(PLACE, memory->size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, memory->fd,
		  0) == PLACE);
	MUST(work_goes_on(work) && device_faults(work) > faults);
}

void by_collapse(struct memory *memory, struct work *work)
{
	uint64_t frame = page_frame(PLACE);

	collapse(PLACE);
	MUST(work_goes_on(work) && has_moved_from(frame));
}

/* Advice about a part of a huge page splits it. */
void by_split(struct memory *memory, struct work *work)
{
	long long splits = huge_page_splits();

	TRY_UNTIL(huge_page_splits() > splits, work,
		  MUST(!madvise(PLACE + LEN, PAGE, MADV_COLD)));
}

/* KSM only takes pages that stay the same. The work writes them all the while. */
void by_merging(struct memory *memory, struct work *work)
{
	long long copies = vm_event("cow_ksm"), scans = ksm_scans();
	uint8_t *equal = untouched(HALF), merged[HALF];

	work->steady = true;
	MUST(work_goes_on(work));
	memcpy(equal, memcpy(merged, PLACE, HALF), HALF);
	MUST(!madvise(equal, HALF, MADV_MERGEABLE) && !madvise(PLACE, LEN, MADV_MERGEABLE));
	while (vm_event("cow_ksm") == copies)
		MUST(work_goes_on(work) && ksm_scans() < scans + MAX_KSM_SCANS);
	work->steady = false;
	MUST(work_goes_on(work) && !memcmp(equal, merged, HALF));
	MUST(!munmap(equal, HALF));
}

/* The child looks at its copy before and after the parent's work has rewritten it all. */
void by_fork(struct memory *memory, struct work *work)
{
	pid_t child = fork_tied();
	uint8_t copy[LEN];

	if (!child) {
		memcpy(copy, PLACE, LEN);
		raise(SIGSTOP);
		_exit(!!memcmp(copy, PLACE, LEN));
	}
	MUST(waitpid(child, NULL, WUNTRACED) == child && work_goes_on(work));
	MUST(!kill(child, SIGCONT) && exit_status(child) == 0);
}

static const void *second_view(struct memory *memory)
{
	if (!(memory->kind & SHARED))
		return NULL;
	MUST(mmap(OTHER_PLACE, LEN, PROT_READ, MAP_SHARED | MAP_FIXED | MAP_POPULATE, memory->fd,
		  0) == OTHER_PLACE);
	return OTHER_PLACE;
}

const void *by_munmap(struct memory *memory)
{
	const void *view = second_view(memory);

	MUST(!munmap(PLACE, memory->size));
	return view;
}

const void *by_mremap(struct memory *memory)
{
	MUST(mremap(PLACE, memory->size, memory->size, MREMAP_MAYMOVE | MREMAP_FIXED,
		    OTHER_PLACE) == OTHER_PLACE);
	return OTHER_PLACE;
}

const void *by_write_protection(struct memory *memory)
{
	MUST(!mprotect(PLACE, memory->size, PROT_READ));
	return PLACE;
}

const void *by_full_protection(struct memory *memory)
{
	const void *view = second_view(memory);

	MUST(!mprotect(PLACE, memory->kind & HUGETLB ? HUGE_LEN : LEN, PROT_NONE));
	return view;
}

const void *by_guard_pages(struct memory *memory)
{
	const void *view = second_view(memory);

	MUST(!madvise(PLACE, LEN, MADV_GUARD_INSTALL));
	return view;
}

const void *by_truncation(struct memory *memory)
{
	MUST(!ftruncate(memory->fd, 0));
	return NULL;
}
