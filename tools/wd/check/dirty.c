// SPDX-License-Identifier: MIT
/*
 * Checks that a device's write makes a clean page dirty. If it does not, the result looks right
 * until Linux reclaims the page, and is then lost.
 */
#include "work.h"

/* What the device does with the output's pages before the job that must make them dirty */
enum history { NOTHING, READ, WRITTEN };

/* The output must be large enough to be an input too. */
static size_t room_for(const struct work *work)
{
	return whole_pages(MAX(work->input.size, work->output.size));
}

/* The result does not matter, and Linux may free these pages at any time. */
static void read_the_output(const struct work *work)
{
	struct work reader = work_private(work->subject, work->input.size);
	int err;

	reader.queue = work->queue;
	reader.input.at = work->output.at;
	work_submit(&reader);
	err = work_wait(&reader);
	expect(!err, "a job that reads clean pages failed: %s", strerror(-err));
}

static void write_to_file(const struct subject *subject, enum history history)
{
	struct work work = work_private(subject, SMALL_JOB);
	size_t size = room_for(&work);
	int fd = disk_file(size);

	work.output = buffer_at(map_file(fd, size, MAP_SHARED, NULL), work.output.size);
	/* This maps the pages, and leaves them clean. */
	expect(is_poison(work.output.at, size), "a mapping does not show its file");
	work_open(&work);
	fill_random(&work.input);
	if (history == READ)
		read_the_output(&work);
	if (history == WRITTEN) {
		expect_job(&work, "the job before the writeback");
		expect_success(msync(work.output.at, size, MS_SYNC), "msync");
		fill_random(&work.input);
	}
	expect_job(&work, "a job that writes a file");

	expect_success(munmap(work.output.at, size), "munmap");
	drop_from_cache(fd, size);
	work.output.view = map_file(fd, size, MAP_SHARED, NULL);
	expect(work_is_right(&work), "the job's output was in memory, and never reached the file");
}

static void a_write_reaches_the_file(const struct subject *subject)
{
	write_to_file(subject, NOTHING);
}

static void a_write_after_a_read_reaches_the_file(const struct subject *subject)
{
	write_to_file(subject, READ);
}

static void a_write_after_writeback_reaches_the_file(const struct subject *subject)
{
	write_to_file(subject, WRITTEN);
}

static void write_to_freed_pages(const struct subject *subject, enum history history)
{
	struct work work = work_private(subject, SMALL_JOB);
	/* Nothing writes to the last page, so it shows whether reclaim works. */
	struct buffer all = private_buffer(room_for(&work) + getpagesize());

	work.output = buffer_at(all.at, work.output.size);
	work_open(&work);
	fill_random(&work.input);
	poison(&all);
	if (history == WRITTEN) {
		expect_job(&work, "the job before MADV_FREE");
		fill_random(&work.input);
	}
	advise_reclaim(&all, MADV_FREE);
	if (history == READ)
		read_the_output(&work);
	expect_job(&work, "a job that writes after MADV_FREE");

	advise_reclaim(&all, MADV_PAGEOUT);
	expect(work_is_right(&work), "the job's output was in memory, and reclaim discarded it");
	skip_unless(!all.view[all.size - 1], "Linux does not reclaim pages after MADV_FREE");
}

static void a_write_cancels_madv_free(const struct subject *subject)
{
	write_to_freed_pages(subject, WRITTEN);
}

static void a_write_after_a_read_cancels_madv_free(const struct subject *subject)
{
	write_to_freed_pages(subject, READ);
}

const struct check dirty_checks[] = {
	CHECK(a_write_reaches_the_file, 0),
	CHECK(a_write_after_a_read_reaches_the_file, 0),
	CHECK(a_write_after_writeback_reaches_the_file, 0),
	CHECK(a_write_cancels_madv_free, 0),
	CHECK(a_write_after_a_read_cancels_madv_free, 0),
	{ }
};
