// SPDX-License-Identifier: MIT
/*
 * Lets a check act in the middle of a job. No way to hold a job works on every device, so the job
 * is made longer until the check is in time. A check that never is in time has tested nothing, and
 * is skipped.
 */
#include "work.h"

#define FIRST_SIZE	(256 * 1024UL)
#define LAST_SIZE	(64 * 1024 * 1024UL)
#define GROWTH		4
#define HITS		3
#define ATTEMPTS	12

/* The exit status of an attempt that came too late */
#define MISSED		78

#define SETTLE_US	20000

static void make_attempt(const struct subject *subject, bool (*attempt)(struct trial *trial),
			 size_t size, double delay)
{
	/* It and its snapshot are shared with the children of the attempt. */
	struct trial *trial = map_file(-1, sizeof(*trial), MAP_SHARED | MAP_ANONYMOUS, NULL);

	*trial = (struct trial){ work_shared(subject, size), delay };
	trial->is_longest = size == LAST_SIZE || trial->work.input.size < size;
	/* Populated, so that taking it is quick. */
	trial->snapshot = map_file(-1, trial->work.output.size,
				   MAP_SHARED | MAP_ANONYMOUS | MAP_POPULATE, NULL);
	_exit(attempt(trial) ? 0 : MISSED);
}

void race(const struct subject *subject, bool (*attempt)(struct trial *trial))
{
	static const double delays[] = { 0.25, 0.1, 0.5, 0 };
	size_t size = FIRST_SIZE;
	int hits = 0;

	for (int i = 0; i < ATTEMPTS && hits < HITS; i++) {
		pid_t child = spawn();
		int status;

		if (!child)
			make_attempt(subject, attempt, size, delays[i % ARRAY_SIZE(delays)]);
		status = exit_status_of(child);
		if (status == MISSED)
			size = MIN(size * GROWTH, LAST_SIZE);
		else if (status)
			_exit(status);
		hits += !status;
		expect_taken(subject, 0);
	}
	skip_unless(hits, "each of %d jobs ended before the check could act", ATTEMPTS);
}

/* The input stays in its file. The device must ask for each page again, which slows the job. */
static void submit_slow_job(struct work *work)
{
	memset(work->output.at, POISON, work->output.size);
	advise(&work->input, MADV_DONTNEED);
	work_submit(work);
}

/* Opens a queue, and runs a job twice. It returns when the second run has done a part. */
void trial_start(struct trial *trial)
{
	struct work *work = &trial->work;
	double begin;
	int err;

	fill_random(&work->input);
	work_open(work);
	submit_slow_job(work);
	begin = seconds_now();
	err = work_wait(work);
	trial->duration = seconds_now() - begin;
	expect_success_of(err, work, "a job that nothing disturbed");

	trial->last = work->output.size - 1;
	while (trial->last && work->output.view[trial->last] == POISON)
		trial->last--;
	submit_slow_job(work);
	if (trial->delay)
		usleep((useconds_t)(trial->duration * trial->delay * 1e6));
}

bool trial_is_running(const struct trial *trial)
{
	return __atomic_load_n(&trial->work.output.view[trial->last], __ATOMIC_SEQ_CST) == POISON;
}

/* From the end, so that a device that goes on has not yet written what is copied first. */
void trial_take_snapshot(const struct trial *trial)
{
	const struct buffer *output = &trial->work.output;

	for (size_t end = output->size, part; end; end -= part) {
		part = MIN(end, (size_t)getpagesize());
		memcpy(trial->snapshot + end - part, output->view + end - part, part);
	}
}

/*
 * Says whether the snapshot has an unfinished job. A driver may also let every job finish before
 * its stop returns. So with the longest job, it is enough that it was running before the stop.
 */
bool trial_was_cut_short(const struct trial *trial, bool was_running)
{
	return trial->snapshot[trial->last] == POISON || (was_running && trial->is_longest);
}

/* Gives a job that should have been dropped the time to go on. */
void trial_outwait_job(const struct trial *trial)
{
	usleep((useconds_t)(2 * trial->duration * 1e6) + SETTLE_US);
}

void expect_snapshot(const struct trial *trial, const char *event)
{
	const struct buffer *output = &trial->work.output;

	expect(!memcmp(trial->snapshot, output->view, output->size),
	       "the device wrote to the output after %s", event);
}
