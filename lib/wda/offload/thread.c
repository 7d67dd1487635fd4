// SPDX-License-Identifier: MIT
/* Implements the public wda_thread_*() functions. */
#include "offload.h"

#define MIN_STACK_SIZE	4096UL
#define MAX_STACK_SIZE	(1UL << 40)

static struct wda_thread *create(const char *device, const void *function, void *arg,
				 struct wda_job *job)
{
	const char *wanted = wda_wanted_device(device);
	struct wda_thread *thread = wanted ? wda_alloc(sizeof(*thread)) : NULL;

	if (!thread)
		return NULL;
	memcpy(thread->wanted, wanted, strlen(wanted) + 1);
	thread->function = function;
	thread->args[0] = (uintptr_t)arg;
	thread->job = job;
	thread->stack_size = DEFAULT_STACK_SIZE;
	sigfillset(&thread->blocked);
	thread->result.status = WDA_PENDING;
	return thread;
}

struct wda_thread *wda_thread_create(const char *device, void *(*function)(void *), void *arg)
{
	if (!function)
		return wda_fail_null(EINVAL, "a thread needs a function");
	return create(device, function, arg, NULL);
}

struct wda_thread *wda_thread_create_job(const char *device, struct wda_job *job)
{
	if (!job || job->stream)
		return wda_fail_null(EINVAL, "a thread needs a job that has no stream");
	return create(device, NULL, NULL, job);
}

static int not_joined(void)
{
	return wda_fail(EBUSY, "the thread has been started, and not joined");
}

int wda_thread_set_stack_size(struct wda_thread *thread, size_t size)
{
	if (thread->tq)
		return not_joined();
	if (size < MIN_STACK_SIZE || size > MAX_STACK_SIZE)
		return wda_fail(EINVAL, "a stack must have %lu to %lu bytes, not %zu",
				MIN_STACK_SIZE, MAX_STACK_SIZE, size);
	thread->stack_size = roundup(size, getpagesize());
	return 0;
}

/* Gives the thread a task, unless it will run on the CPU. */
static int find_task(struct wda_thread *thread, bool on_device)
{
	const struct wda_function *function;
	const void *entry = on_device ? wda_entry_point_of(thread->function, &function) : NULL;

	thread->job = NULL;
	/* If any of its code can run on the CPU, it inherits our signal mask, like a pthread. */
	if (!thread->hooks && (!entry || !(function->flags & WDA_FUNCTION_CLOSED)))
		pthread_sigmask(SIG_BLOCK, NULL, &thread->blocked);
	if (!entry && on_device && thread->wanted[0])
		return wda_fail(ENOEXEC,
				"the function has no code for %s: mark it WD_KERNEL, and build it with wdcc",
				thread->wanted);
	if (!entry)
		return 0;
	thread->task = wda_runtime_load() ? NULL : wda_task_alloc(thread->stack_size);
	if (!thread->task)
		return thread->wanted[0] || thread->hooks ? -errno : 0;
	wda_task_begin(thread->task, entry, NULL);
	memcpy(thread->task->frame.integer, thread->args, sizeof(thread->args));
	thread->job = &thread->task->job;
	return 0;
}

static int launch(struct wda_thread *thread)
{
	static const char host[WD_NAME_SIZE] = HOST_NAME;
	struct wda_queue *queue = wda_lock(thread->tq->queue);
	int err = thread->function ? wda_attach_for_blocking(queue) : wda_attach(queue);
	bool unproxied;

	if (!err && thread->function) {
		bool on_device = wda_device_takes_all(queue);

		/* Loading the runtime runs constructors, which may use any queue. */
		wda_unlock(queue);
		err = find_task(thread, on_device);
		wda_lock(queue);
	}
	unproxied = thread->job && !thread->hooks;
	if (!err)
		err = unproxied ? wda_job_start(queue, thread->job) : wda_proxy_start(thread);
	memcpy(thread->device, thread->job ? queue->device : host, WD_NAME_SIZE);
	if (!err && unproxied) {
		thread->state = THREAD_UNPROXIED;
		LIST_INSERT_HEAD(&thread->tq->unproxied, thread, link);
	}
	wda_unlock(queue);
	return err;
}

static void release(struct wda_thread *thread)
{
	struct wda_thread_queue *tq = thread->tq;

	/* Clear this first. Otherwise a late cancel could hit a job that another thread reuses. */
	wda_lock(tq->queue);
	__atomic_store_n(&thread->tq, NULL, __ATOMIC_RELAXED);
	wda_unlock(tq->queue);
	if (thread->task)
		wda_task_free(thread->task);
	thread->task = NULL;
	if (thread->forks == wda_forks() && !thread->hooks)
		wda_thread_queue_put(tq);
}

static void abandon(struct wda_thread *thread)
{
	wda_thread_cancel(thread);
	wda_thread_join(thread, NULL);
}

static int start_on(struct wda_thread *thread, struct wda_thread_queue *tq)
{
	int err;

	thread->tq = tq;
	thread->forks = wda_forks();
	thread->cancelled = false;
	thread->has_proxy = false;
	thread->result = (struct wda_result){ .status = WDA_PENDING };
	err = launch(thread);
	if (err) {
		release(thread);
		errno = -err;
	}
	return err;
}

int wda_thread_start(struct wda_thread *thread)
{
	struct wda_thread_queue *tq;
	int err;

	if (thread->tq)
		return not_joined();
	tq = wda_thread_queue_get(thread->wanted);
	err = tq ? start_on(thread, tq) : -errno;
	/* A job on the CPU has already run, so it needs no watcher. */
	if (err || !thread->job || !strcmp(thread->device, HOST_NAME) || !wda_watcher_start())
		return err;
	abandon(thread);
	return wda_fail(EAGAIN, "cannot make the pthread that watches device threads");
}

/*
 * Starts one of libwda's own threads, which may run for ever. Its proxy starts at once, so it needs
 * no watcher. The proxy blocks all signals except faults.
 */
int wda_thread_start_internal(struct wda_thread *thread, struct wda_thread_queue *tq,
			      const struct wda_thread_hooks *hooks)
{
	wda_fill_but_faults(&thread->blocked);
	thread->hooks = hooks;
	return start_on(thread, tq);
}

/* After a cancelled job, the proxy ends by itself. */
static bool is_cancelled(const struct wda_job *job)
{
	return job && job->result.status == WDA_CANCELLED;
}

int wda_thread_cancel(struct wda_thread *thread)
{
	struct wda_thread_queue *tq = __atomic_load_n(&thread->tq, __ATOMIC_RELAXED);
	int err = 0;

	NO_CANCEL_IN_SCOPE();

	if (!tq || thread->forks != wda_forks())
		return 0;
	wda_lock(tq->queue);
	if (thread->tq == tq) {
		thread->cancelled = true;
		if (thread->job)
			err = wda_ring_cancel(tq->queue, thread->job);
		/* The first pthread_cancel() loads a library, which a stuck page could block. */
		if (thread->state == THREAD_PROXIED && !is_cancelled(thread->job))
			pthread_cancel(thread->proxy);
	}
	wda_unlock(tq->queue);
	return err;
}

static bool has_stopped(const struct wda_queue *queue, const void *arg)
{
	const struct wda_thread *thread = arg;

	return thread->state != THREAD_UNPROXIED || thread->job->library.place != JOB_IN_RING;
}

/* Returns false if the time is up first. */
static bool await_end(struct wda_thread *thread, int timeout_ms, void **value)
{
	struct wda_queue *queue = thread->tq->queue;
	struct timespec until = { 0 };
	bool stopped;

	if (timeout_ms >= 0)
		until = wda_time_after(timeout_ms);
	stopped = wda_wait_until(wda_lock(queue), has_stopped, thread, timeout_ms);
	wda_thread_update(thread);
	wda_unlock(queue);
	if (stopped && thread->has_proxy)
		return wda_join(thread->proxy, timeout_ms < 0 ? NULL : &until, value);
	if (stopped && thread->task)
		*value = (void *)thread->task->frame.integer[0];
	return stopped;
}

int wda_thread_timed_join(struct wda_thread *thread, void **value, int timeout_ms)
{
	struct wda_job on_cpu, *job = thread->job ?: &on_cpu;
	void *returned = NULL;
	int err;

	if (!thread->tq)
		return wda_fail(EINVAL, "the thread has not been started, or has been joined");
	on_cpu.result = (struct wda_result){ .flags = WDA_C_HOST };
	if (thread->forks != wda_forks())
		job->result.status = WDA_FORKED;
	else if (!await_end(thread, timeout_ms, &returned))
		return wda_fail(ETIMEDOUT, "the thread has not finished after %d ms", timeout_ms);
	if (thread->cancelled && thread->has_proxy && returned == PTHREAD_CANCELED)
		job->result.status = WDA_CANCELLED;

	err = thread->task ? wda_task_error(thread->task, thread->device) : wda_job_error(job);
	thread->result = job->result;
	release(thread);
	if (value)
		*value = err ? NULL : returned;
	return err;
}

int wda_thread_join(struct wda_thread *thread, void **value)
{
	return wda_thread_timed_join(thread, value, -1);
}

const struct wda_result *wda_thread_result(const struct wda_thread *thread)
{
	return &thread->result;
}

const char *wda_thread_device(const struct wda_thread *thread)
{
	return thread->device;
}

void wda_thread_destroy(struct wda_thread *thread)
{
	if (thread && thread->tq) {
		struct wda_saved_error saved;

		wda_error_save(&saved);
		abandon(thread);
		wda_error_restore(&saved);
	}
	free(thread);
}
