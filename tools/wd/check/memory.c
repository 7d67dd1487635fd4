// SPDX-License-Identifier: MIT
/* Checks jobs on each kind of memory, and while Linux moves or reclaims their pages. */
#include <fcntl.h>

#include "work.h"

/* glibc has it from 2.37 on. */
#ifndef MADV_COLLAPSE
#define MADV_COLLAPSE	25
#endif

/* More pages than a device asks for at once */
#define STACK_ROOM	(1024 * 1024UL)
#define LARGE_JOB	(1024 * 1024UL)

#define PAGEMAP_SWAPPED	(1ULL << 62)
#define PAGEOUT_TRIES	10

static void untouched_pages(const struct subject *subject)
{
	struct work work = work_private(subject, LARGE_JOB);

	work_open(&work);
	fill_random(&work.input);
	expect_job(&work, "a job with an untouched output");
	advise(&work.input, MADV_DONTNEED);
	poison(&work.output);
	expect_job(&work, "a job with an untouched input");
}

static bool is_swapped(int pagemap, const struct buffer *buffer)
{
	uintptr_t page = getpagesize(), first = (uintptr_t)buffer->at / page;
	uint64_t entry;

	for (uintptr_t i = first; i < first + whole_pages(buffer->size) / page; i++)
		if (pread(pagemap, &entry, sizeof(entry), (off_t)(i * sizeof(entry))) !=
		    sizeof(entry) || !(entry & PAGEMAP_SWAPPED))
			return false;
	return true;
}

static void swap_out(const struct buffer *buffer)
{
	int pagemap = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);

	skip_unless(pagemap >= 0, "cannot open /proc/self/pagemap: %s", strerror(errno));
	for (int tries = 0; !is_swapped(pagemap, buffer); tries++) {
		skip_unless(tries < PAGEOUT_TRIES, "no page goes to swap; add some with swapon");
		advise_reclaim(buffer, MADV_PAGEOUT);
	}
	close(pagemap);
}

static void swapped_pages(const struct subject *subject)
{
	struct work work = work_private(subject, SMALL_JOB);

	work_open(&work);
	/* The second job has pages that the device has known. */
	for (int round = 0; round < 2; round++) {
		work_refill(&work);
		swap_out(&work.input);
		swap_out(&work.output);
		expect_job(&work, "a job on swapped pages");
	}
}

static void shared_pages(const struct subject *subject)
{
	struct work work = work_shared(subject, SMALL_JOB);

	work_open(&work);
	work_refill(&work);
	expect_job(&work, "a job on shared memory");
}

static void a_file_that_is_not_in_memory(const struct subject *subject)
{
	struct work work = work_private(subject, LARGE_JOB);
	size_t size = work.input.size;
	int fd = disk_file(size);

	work_refill(&work);
	expect(pwrite(fd, work.input.view, size, 0) == (ssize_t)size, "cannot write to a file");
	drop_from_cache(fd, size);
	work.input.at = map_file(fd, size, MAP_SHARED, NULL);
	expect_success(mprotect(work.input.at, size, PROT_READ), "mprotect");
	work_open(&work);
	expect_job(&work, "a job that reads a file");
}

static void a_private_mapping_leaves_its_file(const struct subject *subject)
{
	struct work work = work_private(subject, SMALL_JOB);
	size_t size = work.output.size;
	int fd = memory_file(size);
	struct buffer file = buffer_at(map_file(fd, size, MAP_SHARED, NULL), size);

	poison(&file);
	map_file(fd, size, MAP_PRIVATE, work.output.at);
	/* This maps the file's own pages, for reading. */
	expect(is_poison(work.output.at, size), "a private mapping does not show its file");
	work_open(&work);
	fill_random(&work.input);
	expect_job(&work, "a job that writes a private mapping of a file");
	expect(is_poison(file.view, size), "the device wrote to the file of a private mapping");
}

static void stack_pages(const struct subject *subject)
{
	uint8_t stack[STACK_ROOM] __attribute__((aligned(WD_CHECK_ALIGNMENT)));
	struct work work = work_private(subject, SMALL_JOB);

	skip_unless(work.output.size <= sizeof(stack) - SMALL_JOB,
		    "the adapter's output is too large for a stack");
	work.input = buffer_at(stack, work.input.size);
	work.output = buffer_at(stack + SMALL_JOB, work.output.size);
	work_open(&work);
	work_refill(&work);
	expect_job(&work, "a job on the stack");
}

/* Moves @buffer to memory that can become huge pages, and is not yet. Returns all that memory. */
static struct buffer align_for_huge_pages(struct buffer *buffer)
{
	/* A huge page stands for one page of a page table. */
	size_t huge = getpagesize() / sizeof(uint64_t) * getpagesize();
	size_t size = roundup(buffer->size, huge);
	uint8_t *memory = map_private(size + huge);

	memory += -(uintptr_t)memory % huge;
	*buffer = buffer_at(memory, buffer->size);
	return buffer_at(memory, size);
}

/* Linux may decline, as when the device is using a page just then. */
static bool collapse(const struct buffer *memory)
{
	return !madvise(memory->at, memory->size, MADV_HUGEPAGE) &&
	       !madvise(memory->at, memory->size, MADV_COLLAPSE);
}

static void make_huge(struct buffer *buffer)
{
	struct buffer memory = align_for_huge_pages(buffer);

	poison(buffer);
	skip_unless(collapse(&memory), "Linux makes no huge page: %s", strerror(errno));
}

static void huge_pages(const struct subject *subject)
{
	struct work work = work_private(subject, SMALL_JOB);

	make_huge(&work.input);
	make_huge(&work.output);
	work_open(&work);
	work_refill(&work);
	expect_job(&work, "a job on huge pages");
}

static bool reclaim_pages(struct trial *trial)
{
	struct work *work = &trial->work;
	bool was_running;

	/* Linux leaves a page that is mapped twice. */
	work->input.view = work->input.at;
	work->output = private_buffer(work->output.size);
	trial_start(trial);
	was_running = trial_is_running(trial);
	advise(&work->output, MADV_PAGEOUT);
	advise(&work->input, MADV_PAGEOUT);
	expect_right(work, "a job whose pages went to swap");
	return was_running;
}

static void reclaim_under_a_job(const struct subject *subject)
{
	struct buffer probe = private_buffer(1);

	poison(&probe);
	swap_out(&probe);
	race(subject, reclaim_pages);
}

static bool collapse_and_split_output(struct trial *trial)
{
	struct work *work = &trial->work;
	struct buffer memory = align_for_huge_pages(&work->output);
	bool was_running;

	trial_start(trial);
	was_running = trial_is_running(trial) && collapse(&memory);
	/* Advice for a part of a huge page splits it. */
	advise(&(struct buffer){ .at = memory.at, .size = getpagesize() }, MADV_COLD);
	expect_right(work, "a job whose output moved to a huge page");
	return was_running;
}

static void huge_page_collapse_under_a_job(const struct subject *subject)
{
	make_huge(&(struct buffer){ .size = 1 });
	race(subject, collapse_and_split_output);
}

const struct check memory_checks[] = {
	CHECK(untouched_pages, 0),
	CHECK(swapped_pages, 0),
	CHECK(shared_pages, 0),
	CHECK(a_file_that_is_not_in_memory, 0),
	CHECK(a_private_mapping_leaves_its_file, 0),
	CHECK(stack_pages, 0),
	CHECK(huge_pages, 0),
	CHECK(reclaim_under_a_job, 0),
	CHECK(huge_page_collapse_under_a_job, 0),
	{ }
};
