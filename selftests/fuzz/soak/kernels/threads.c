// SPDX-License-Identifier: MIT
/* Rounds of device threads, which share a counter and may call back to the CPU. */
#include <unistd.h>

#include "scramble.h"

#define MAX_THREADS	4
#define STEPS		100

struct task {
	uint8_t *bytes;
	size_t len;
	uint64_t key;
	pid_t process;		/* to ask the CPU for, or 0 */
	atomic_long *counter;
};

static void *run_task(void *arg)
{
	struct task *task = arg;

	if (task->process && getpid() != task->process)
		return NULL;
	scramble(task->bytes, task->len, task->key);
	for (int i = 0; i < STEPS; i++)
		++*task->counter;
	return task;
}

int run_threads(struct round *round)
{
	size_t count = 1 + below(MAX_THREADS), len = round->len / count, started;
	struct wda_thread *threads[MAX_THREADS];
	struct task tasks[MAX_THREADS];
	atomic_long counter = 0;
	int err = 0;

	for (started = 0; started < count; started++) {
		tasks[started] = (struct task){
			arena + round->to + started * len, len, random(), below(8) ? 0 : getpid(),
			&counter,
		};
		threads[started] = wda_thread_create(round->device, run_task, &tasks[started]);
		MUST(threads[started]);
		err = wda_thread_start(threads[started]);
		if (err) {
			wda_thread_destroy(threads[started]);
			break;
		}
		round->self->busy = true;
	}
	for (size_t i = 0; i < started; i++) {
		void *value = NULL;

		err = err ?: wda_thread_join(threads[i], &value);
		MUST(err || (value == &tasks[i] &&
			     !strcmp(wda_thread_device(threads[i]), round->device)));
		wda_thread_destroy(threads[i]);
	}
	if (err)
		return err;
	MUST(counter == (long)count * STEPS);
	for (size_t i = 0; i < count; i++)
		scramble(shadow + round->to + i * len, len, tasks[i].key);
	return 0;
}
