// SPDX-License-Identifier: MIT
/* Checks that a device forgets a translation when the process changes its mapping. */
#include "work.h"

static void a_replaced_one_is_translated_again(const struct subject *subject)
{
	struct work work = work_shared(subject, SMALL_JOB);
	struct buffer old = work.output;
	int err;

	work_open(&work);
	/* These pages must be present, as this check comes before those of page faults. */
	for (int round = 0; round < 2; round++) {
		work.input = shared_buffer(work.input.size, work.input.at);
		work.output = shared_buffer(work.output.size, work.output.at);
		fill_random(&(struct buffer){ .view = work.input.at, .size = work.input.size });
		memset(work.output.at, POISON, work.output.size);
		poison(&old);
		work_submit(&work);
		err = work_wait(&work);
		expect(is_poison(old.view, old.size),
		       "the device wrote to pages that mmap had replaced before the job");
		expect_success_of(err, &work, "a job on new pages at an old address");
		old = work.output;
	}
}

/* Each makes a buffer bad. Its view stays. */
static void unmap(const struct buffer *buffer)
{
	expect_success(munmap(buffer->at, buffer->size), "munmap");
}

static void forbid_writes(const struct buffer *buffer)
{
	expect_success(mprotect(buffer->at, buffer->size, PROT_READ), "mprotect");
}

static void forbid_all(const struct buffer *buffer)
{
	expect_success(mprotect(buffer->at, buffer->size, PROT_NONE), "mprotect");
}

static void move(const struct buffer *buffer)
{
	expect_success((long)mremap(buffer->at, buffer->size, buffer->size,
				    MREMAP_MAYMOVE | MREMAP_FIXED, map_private(buffer->size)),
		       "mremap");
}

static void run_first_job(struct work *work)
{
	work_open(work);
	work_refill(work);
	expect_job(work, "the job before the change");
	poison(&work->output);
}

static void expect_next_job_faults(struct work *work, const struct buffer *bad)
{
	int err;

	work_submit(work);
	err = work_wait(work);
	expect(bad != &work->output || is_poison(bad->view, bad->size),
	       "the device wrote to an output that the process could not write");
	expect_fault(err, work, bad->at, bad->size, "the job after the change");
	expect_queue_works(work, "the job after a fault");
}

static void change_between_jobs(const struct subject *subject, bool of_output,
				void (*change)(const struct buffer *buffer))
{
	struct work work = work_shared(subject, SMALL_JOB);
	const struct buffer *bad = of_output ? &work.output : &work.input;

	run_first_job(&work);
	change(bad);
	expect_next_job_faults(&work, bad);
}

static void an_unmapped_input_faults(const struct subject *subject)
{
	change_between_jobs(subject, false, unmap);
}

static void an_unreadable_input_faults(const struct subject *subject)
{
	change_between_jobs(subject, false, forbid_all);
}

static void a_truncated_input_faults(const struct subject *subject)
{
	struct work work = work_private(subject, SMALL_JOB);
	int fd = memory_file(work.input.size);

	map_file(fd, work.input.size, MAP_SHARED, work.input.at);
	run_first_job(&work);
	expect_success(ftruncate(fd, 0), "ftruncate");
	expect_next_job_faults(&work, &work.input);
}

static void an_unmapped_output_faults(const struct subject *subject)
{
	change_between_jobs(subject, true, unmap);
}

static void a_read_only_output_faults(const struct subject *subject)
{
	change_between_jobs(subject, true, forbid_writes);
}

static void a_moved_output_faults(const struct subject *subject)
{
	change_between_jobs(subject, true, move);
}

/* A job that succeeds must have been done with the buffer before the change. */
static bool change_under_job(struct trial *trial, const struct buffer *bad,
			     void (*change)(const struct buffer *buffer), const char *event)
{
	struct work *work = &trial->work;
	int err;

	trial_start(trial);
	change(bad);
	trial_take_snapshot(trial);
	err = work_wait(work);
	if (bad == &work->output)
		expect_snapshot(trial, event);
	if (!err) {
		expect_success_of(err, work, "a job that lost a buffer");
		return false;
	}
	expect_fault(err, work, bad->at, bad->size, "a job that lost a buffer");
	expect_queue_works(work, "the job after a fault");
	return true;
}

static bool unmap_input(struct trial *trial)
{
	return change_under_job(trial, &trial->work.input, unmap, "munmap returned");
}

static void munmap_of_the_input_ends_a_job(const struct subject *subject)
{
	race(subject, unmap_input);
}

static bool unmap_output(struct trial *trial)
{
	return change_under_job(trial, &trial->work.output, unmap, "munmap returned");
}

static void no_write_follows_munmap(const struct subject *subject)
{
	race(subject, unmap_output);
}

static bool protect_output(struct trial *trial)
{
	return change_under_job(trial, &trial->work.output, forbid_writes, "mprotect returned");
}

static void no_write_follows_mprotect(const struct subject *subject)
{
	race(subject, protect_output);
}

static bool move_output(struct trial *trial)
{
	return change_under_job(trial, &trial->work.output, move, "mremap returned");
}

static void no_write_follows_mremap(const struct subject *subject)
{
	race(subject, move_output);
}

const struct check mapping_checks[] = {
	CHECK(a_replaced_one_is_translated_again, GUARDS_JOBS),
	CHECK(an_unmapped_input_faults, 0),
	CHECK(an_unreadable_input_faults, 0),
	CHECK(a_truncated_input_faults, 0),
	CHECK(an_unmapped_output_faults, 0),
	CHECK(a_read_only_output_faults, 0),
	CHECK(a_moved_output_faults, 0),
	CHECK(munmap_of_the_input_ends_a_job, 0),
	CHECK(no_write_follows_munmap, 0),
	CHECK(no_write_follows_mprotect, 0),
	CHECK(no_write_follows_mremap, 0),
	{ }
};
