// SPDX-License-Identifier: MIT
/* Checks that a job reaches only its own process, and ends with its queue. */
#include <signal.h>
#include <sys/wait.h>

#include "work.h"

#define NR_WORKERS	4
#define WORKER_JOBS	8
#define NR_SUCCESSORS	4

/* A driver may unbind an address space some time after its last queue has closed. */
#define UNBIND_US	100000

/* Keeps the process bound to the device, so that the IOMMU does not do a driver's work for it. */
static struct work open_bystander(const struct subject *subject)
{
	struct work work = work_private(subject, SMALL_JOB);

	work_open(&work);
	work_refill(&work);
	return work;
}

static void each_has_its_own_bytes_at_one_address(const struct subject *subject)
{
	struct work work = work_private(subject, SMALL_JOB);
	int count = MIN(subject->free_queues, NR_WORKERS);
	pid_t children[NR_WORKERS];

	for (int i = 0; i < count; i++) {
		children[i] = spawn();
		if (children[i])
			continue;
		work_open(&work);
		for (int job = 0; job < WORKER_JOBS; job++) {
			work_refill(&work);
			expect_job(&work, "a job beside those of other processes");
		}
		_exit(0);
	}
	for (int i = 0; i < count; i++)
		expect_clean_exit(children[i]);
}

/* Returns a child that calls @inspect when the parent has closed *@gate. */
static pid_t spawn_inspector(struct trial *trial, void (*inspect)(const struct trial *trial),
			     int *gate)
{
	int ends[2];
	pid_t child;
	char byte;

	expect_success(pipe(ends), "pipe");
	child = spawn();
	*gate = ends[1];
	if (child)
		return child;
	close(ends[1]);
	expect_success(read(ends[0], &byte, 1), "read");
	inspect(trial);
	_exit(0);
}

static void expect_all_poison(const struct trial *trial)
{
	expect(is_poison(trial->work.output.view, trial->work.output.size),
	       "a job that began after fork wrote to the child's copy");
}

static void a_job_after_fork_leaves_the_child_s_copy(const struct subject *subject)
{
	struct trial trial = { open_bystander(subject) };
	struct work *work = &trial.work;
	int gate, err;
	pid_t child;

	expect_job(work, "the job before fork");
	poison(&work->output);
	child = spawn_inspector(&trial, expect_all_poison, &gate);
	work_submit(work);
	err = work_wait(work);
	close(gate);
	expect_clean_exit(child);
	expect_success_of(err, work, "the job after fork");
}

/* What the parent still lacked after fork returned, the child must lack for ever. */
static void expect_no_more_than_snapshot(const struct trial *trial)
{
	const struct buffer *output = &trial->work.output;

	for (size_t at = 0, part; at < output->size; at += part) {
		part = MIN(output->size - at, WD_CHECK_ALIGNMENT);
		expect(!is_poison(trial->snapshot + at, part) || is_poison(output->view + at, part),
		       "the device wrote to the child's copy after fork returned");
	}
}

static bool fork_under_job(struct trial *trial)
{
	struct work *work = &trial->work;
	int gate, err;
	pid_t child;

	work->output = private_buffer(work->output.size);
	trial_start(trial);
	child = spawn_inspector(trial, expect_no_more_than_snapshot, &gate);
	trial_take_snapshot(trial);
	err = work_wait(work);
	close(gate);
	expect_clean_exit(child);
	expect_success_of(err, work, "a job whose process forked");
	return trial_was_cut_short(trial, false);
}

static void fork_under_a_job_leaves_the_child_s_copy(const struct subject *subject)
{
	race(subject, fork_under_job);
}

/* Returns whether that was in time. */
static bool start_and_close(struct trial *trial)
{
	bool was_running;

	if (trial->work.subject->free_queues > 1)
		open_bystander(trial->work.subject);
	trial_start(trial);
	was_running = trial_is_running(trial);
	work_close(&trial->work);
	trial_take_snapshot(trial);
	return trial_was_cut_short(trial, was_running);
}

static bool close_under_job(struct trial *trial)
{
	bool in_time = start_and_close(trial);

	trial_outwait_job(trial);
	expect_snapshot(trial, "its queue had been stopped and closed");
	return in_time;
}

static void no_write_follows_close(const struct subject *subject)
{
	race(subject, close_under_job);
}

static bool reopen_under_job(struct trial *trial)
{
	const struct subject *subject = trial->work.subject;
	struct work next = work_private(subject, SMALL_JOB);
	bool in_time = start_and_close(trial);

	expect_taken(subject, subject->free_queues > 1);
	work_open(&next);
	trial_outwait_job(trial);
	expect_no_completion(&next);
	expect_queue_works(&next, "the first job of a reused queue");
	expect_snapshot(trial, "its queue had been closed and reused");
	return in_time;
}

static void a_reused_queue_has_nothing_of_its_last_job(const struct subject *subject)
{
	race(subject, reopen_under_job);
}

static void start_and_die(struct trial *trial, bool *was_running)
{
	trial_start(trial);
	*was_running = trial_is_running(trial);
	raise(SIGKILL);
}

static bool kill_under_job(struct trial *trial)
{
	bool *was_running = map_file(-1, sizeof(bool), MAP_SHARED | MAP_ANONYMOUS, NULL);
	const struct subject *subject = trial->work.subject;
	struct work next = work_private(subject, SMALL_JOB);
	pid_t child = spawn();
	int status;

	if (!child)
		start_and_die(trial, was_running);
	expect_success(waitpid(child, &status, 0), "waitpid");
	trial_take_snapshot(trial);
	if (WIFEXITED(status))
		_exit(WEXITSTATUS(status));
	expect(WTERMSIG(status) == SIGKILL, "a child process died: %s",
	       strsignal(WTERMSIG(status)));
	trial_outwait_job(trial);
	expect_snapshot(trial, "its process had been killed");
	expect_taken(subject, 0);
	work_open(&next);
	expect_no_completion(&next);
	expect_queue_works(&next, "the first job after another process was killed");
	return trial_was_cut_short(trial, *was_running);
}

static void no_write_follows_a_kill(const struct subject *subject)
{
	race(subject, kill_under_job);
}

/* The first owner lives on, and has its buffers at the same addresses as the second. */
static void a_reused_queue_works_for_its_new_owner(const struct subject *subject)
{
	struct work work = work_private(subject, SMALL_JOB);
	pid_t child;
	int status;

	open_bystander(subject);
	work_open(&work);
	work_refill(&work);
	expect_job(&work, "the first owner's job");
	work_close(&work);
	expect_taken(subject, 1);
	poison(&work.output);

	child = spawn();
	if (!child) {
		work_open(&work);
		work_refill(&work);
		expect_job(&work, "the second owner's job");
		_exit(0);
	}
	status = exit_status_of(child);
	expect(is_poison(work.output.view, work.output.size),
	       "the second owner's job wrote to the memory of the first");
	_exit(status);
}

/* Linux gives out the lowest free PASID. So each child gets that of the child before it. */
static void a_reused_pasid_reaches_only_its_new_owner(const struct subject *subject)
{
	struct work work = work_shared(subject, SMALL_JOB);

	for (int i = 0; i < NR_SUCCESSORS; i++) {
		struct buffer old = work.output;
		pid_t child;
		int status;

		poison(&old);
		work.input = shared_buffer(work.input.size, work.input.at);
		work.output = shared_buffer(work.output.size, work.output.at);
		work_refill(&work);
		usleep(UNBIND_US);
		child = spawn();
		if (!child) {
			work_open(&work);
			expect_job(&work, "the job of a new process");
			work_close(&work);
			_exit(0);
		}
		status = exit_status_of(child);
		expect(is_poison(old.view, old.size),
		       "a job wrote to the pages of a process that had ended");
		if (status)
			_exit(status);
		expect_taken(subject, 0);
	}
}

const struct check process_checks[] = {
	CHECK(each_has_its_own_bytes_at_one_address, NEEDS_TWO),
	CHECK(a_job_after_fork_leaves_the_child_s_copy, 0),
	CHECK(fork_under_a_job_leaves_the_child_s_copy, 0),
	CHECK(no_write_follows_close, 0),
	CHECK(no_write_follows_a_kill, 0),
	CHECK(a_reused_queue_has_nothing_of_its_last_job, 0),
	CHECK(a_reused_queue_works_for_its_new_owner, NEEDS_TWO),
	CHECK(a_reused_pasid_reaches_only_its_new_owner, 0),
	{ }
};
