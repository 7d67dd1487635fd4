// SPDX-License-Identifier: MIT
/* Has the scenes that use plain calls, device threads and parallel-for. */
#include "scenes.h"

#define COUNT	1000

/* Only wdcc can tell that a function calls nothing. */
#ifdef __WDCC__
#define CANCELS_ANYWHERE	true
#else
#define CANCELS_ANYWHERE	false
#endif

struct meeting {
	long value;
	int began, may_end;
};

static WD_KERNEL void *add_one(void *value)
{
	++*(long *)value;
	return value;
}

static void *call_kernel(void *unused)
{
	long value = 1;

	CHECK(add_one(&value) == &value && value == 2);
	return NULL;
}

SCENE(plain_calls)
{
	in_pthreads(call_kernel, NULL);
	call_kernel(NULL);
}

static struct wda_thread *start(void *(*function)(void *), void *arg)
{
	struct wda_thread *thread = wda_thread_create(NULL, function, arg);

	CHECK(thread && !wda_thread_start(thread));
	return thread;
}

static void *start_and_join(void *unused)
{
	for (long i = 0; i < 5; i++) {
		long value = i;
		struct wda_thread *thread = start(add_one, &value);

		CHECK(!wda_thread_join(thread, NULL) && value == i + 1);
		CHECK(!wda_thread_start(thread) && !wda_thread_join(thread, NULL));
		CHECK(value == i + 2);
		wda_thread_destroy(thread);
	}
	return NULL;
}

SCENE(threads_joined)
{
	in_pthreads(start_and_join, NULL);
}

static void *meet(void *arg)
{
	struct meeting *meeting = arg;

	meeting->value++;
	raise_flag(&meeting->began);
	await_flag(&meeting->may_end);
	return NULL;
}

SCENE(thread_joined_with_a_time_limit)
{
	struct meeting meeting = { 0 };
	struct wda_thread *thread = start(meet, &meeting);

	CHECK(wda_thread_timed_join(thread, NULL, 0) == -ETIMEDOUT);
	CHECK(wda_thread_timed_join(thread, NULL, 5) == -ETIMEDOUT);
	raise_flag(&meeting.may_end);
	CHECK(!wda_thread_timed_join(thread, NULL, 60000) && meeting.value == 1);
	wda_thread_destroy(thread);
}

static void *sleep_with_arrays(void *meeting)
{
	/* Many small arrays leave many of AddressSanitizer's marks. */
	for (int i = 0; i < 200; i++) {
		volatile size_t size = 1;
		volatile char *array = __builtin_alloca(size);

		*array = 0;
	}
	return meet(meeting);
}

static WD_KERNEL void *spin(void *arg)
{
	struct meeting *meeting = arg;

	meeting->value++;
	raise_flag(&meeting->began);
	while (!__atomic_load_n(&meeting->may_end, __ATOMIC_RELAXED))
		;
	return NULL;
}

static void cancel(void *(*function)(void *))
{
	struct meeting meeting = { 0 };
	struct wda_thread *thread = start(function, &meeting);

	await_flag(&meeting.began);
	CHECK(!wda_thread_cancel(thread) && wda_thread_join(thread, NULL) == -ECANCELED);
	CHECK(meeting.value == 1);
	wda_thread_destroy(thread);
}

SCENE(threads_cancelled)
{
	for (int i = 0; i < 5; i++) {
		cancel(sleep_with_arrays);
		if (CANCELS_ANYWHERE)
			cancel(spin);
	}
}

static void *run_job_as_thread(void *unused)
{
	struct wda_thread *thread;
	struct wda_job job;
	char text[64];

	wda_prep_fill(&job, text, 'x', sizeof(text));
	thread = wda_thread_create_job(NULL, &job);
	CHECK(thread && !wda_thread_start(thread) && !wda_thread_join(thread, NULL));
	CHECK(text[63] == 'x');
	wda_prep_fill(&job, NULL, 'x', sizeof(text));
	CHECK(!wda_thread_start(thread) && wda_thread_join(thread, NULL) == -EFAULT);
	wda_thread_destroy(thread);
	return NULL;
}

SCENE(threads_of_jobs)
{
	in_pthreads(run_job_as_thread, NULL);
}

static WD_KERNEL void double_each(size_t begin, size_t end, void *values)
{
	for (size_t i = begin; i < end; i++)
		((long *)values)[i] *= 2;
}

static void *double_in_parallel(void *unused)
{
	long values[COUNT];

	for (int i = 0; i < COUNT; i++)
		values[i] = i;
	for (int i = 0; i < 3; i++)
		CHECK(!wda_parallel_for(NULL, 0, COUNT, double_each, values));
	for (int i = 0; i < COUNT; i++)
		CHECK(values[i] == 8L * i);
	return NULL;
}

SCENE(parallel_for)
{
	in_pthreads(double_in_parallel, NULL);
}

SCENE(race_of_thread_and_starter)
{
	struct meeting meeting = { 0 };
	struct wda_thread *thread = start(meet, &meeting);

	await_flag(&meeting.began);
	CHECK(wda_thread_timed_join(thread, NULL, 1) == -ETIMEDOUT && meeting.value == 1);
	wda_thread_destroy(thread);
}

SCENE(overflow_in_parallel_for)
{
	long *values = calloc(COUNT, sizeof(*values));

	CHECK(!wda_parallel_for(NULL, 0, COUNT + 1, double_each, values));
	free(values);
}
