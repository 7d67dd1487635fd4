// SPDX-License-Identifier: MIT
/* Starts, waits for and checks the work in any of its forms. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "work.h"

#define TRIAL_LEN	(2 * PAGE)

const struct form *const forms[FORMS] = { &as_job, &as_thread, &as_program };

/* Where the jobs' feeder has failed, it has left the reason itself. */
static int note(struct work *work, int err)
{
	if (err && !work->error[0])
		snprintf(work->error, sizeof(work->error), "%s", wda_last_error());
	return err;
}

int work_open(struct work *work, const struct form *form, const char *device)
{
	*work = (struct work){ .form = form, .device = device };
	return note(work, form->open(work));
}

/* Work that is running is dropped. */
void work_close(struct work *work)
{
	if (work->form)
		work->form->close(work);
	work->form = NULL;
}

/* The first round copies @first to @second. */
int work_start(struct work *work, void *second, const void *first, size_t len, long rounds)
{
	MUST(!work->running);
	work->buffers[0] = (uint64_t *)first;
	work->buffers[1] = second;
	work->words = len / sizeof(uint64_t);
	work->limit = rounds;
	work->steady = rounds == 1;
	work->alive = false;
	work->begun = 0;
	work->rounds = 0;
	work->turns = 0;
	work->error[0] = '\0';
	work->outcome = note(work, work->form->start(work));
	work->running = !work->outcome;
	return work->outcome;
}

/* Gives -ETIMEDOUT while it runs, and then its outcome. */
int work_wait(struct work *work, int timeout_ms)
{
	int err = work->running ? work->form->wait(work, timeout_ms) : work->outcome;

	if (err == -ETIMEDOUT)
		return err;
	work->running = false;
	work->outcome = note(work, err);
	return err;
}

static void *await_work(void *arg)
{
	struct work *work = arg;

	work->waiter_task = gettid();
	work_wait(work, PATIENCE_MS);
	return NULL;
}

/* Has the pthread work->waiter wait for the work's end. */
void work_start_waiter(struct work *work)
{
	MUST(!pthread_create(&work->waiter, NULL, await_work, work));
}

bool work_waiter_sleeps(struct work *work)
{
	return EVENTUALLY(work->waiter_task && is_asleep(work->waiter_task));
}

int work_cancel(struct work *work)
{
	work->form->cancel(work);
	return work_wait(work, PATIENCE_MS);
}

/* Waits until both buffers have been written in rounds that began after the call, or it ends. */
bool work_goes_on(struct work *work)
{
	long enough = work->begun + 2;

	for (int waited = 0; work->rounds < enough; waited++) {
		MUST(waited < PATIENCE_MS);
		if (work_wait(work, 1) != -ETIMEDOUT)
			return false;
	}
	return true;
}

int work_finish(struct work *work)
{
	work->limit = 0;
	return work_wait(work, PATIENCE_MS);
}

/* Of work that has finished, and whose first buffer was @original. */
bool work_is_right(const struct work *work, const void *original)
{
	const uint64_t *result = work->buffers[work->rounds % 2], *words = original;
	size_t moved = work->turns % work->words, rest = work->words - moved;

	return work->rounds && !memcmp(result + moved, words, rest * sizeof(*words)) &&
	       !memcmp(result, words + rest, moved * sizeof(*words));
}

int work_copy(struct work *work, void *dst, const void *src, size_t len)
{
	return work_start(work, dst, src, len, 1) ?: work_wait(work, PATIENCE_MS);
}

/* As the user is told it. */
void *work_fault_address(const struct work *work)
{
	const char *words = strstr(work->error, "address 0x");

	MUST(words);
	return (void *)strtoul(words + strlen("address "), NULL, 16);
}

/* Starts endless work on buffers of its own, and sees it run. */
void work_set_going(struct work *work)
{
	work_start(work, untouched(TRIAL_LEN), random_bytes(TRIAL_LEN, 1), TRIAL_LEN, ENDLESS);
	if (!work_goes_on(work))
		give_up(__FILE__, __LINE__, work->error);
}

/* Of work that was set going. */
bool work_ends_right(struct work *work)
{
	return !work_finish(work) && work_is_right(work, random_bytes(TRIAL_LEN, 1));
}

bool work_succeeds(const struct form *form, const char *device)
{
	struct work work;
	bool right;

	if (work_open(&work, form, device))
		give_up(__FILE__, __LINE__, work.error);
	work_set_going(&work);
	right = work_ends_right(&work);
	work_close(&work);
	return right;
}

/* With loads and stores of its own: memcpy() would be a job. */
void work_round(struct work *work)
{
	long round = work->begun++;
	const volatile uint64_t *from = work->buffers[round % 2];
	volatile uint64_t *to = work->buffers[(round + 1) % 2];
	size_t turn = !work->steady, kept = work->words - turn;

	for (size_t i = 0; i < kept; i++)
		to[i + turn] = from[i];
	if (turn)
		to[0] = from[kept];
	work->turns += turn;
	work->rounds++;
}
