// SPDX-License-Identifier: MIT
/*
 * Runs a thread's proxy: the pthread that makes its library calls, or that runs all of it on the
 * CPU. The proxy can be cancelled only in the thread's own code, and returns the thread's value.
 */
#include "offload.h"

/* Extra stack for libwda, the C library and thread-local variables. */
#define STACK_MARGIN	(256UL << 10)

static void *run_on_cpu(struct wda_thread *thread)
{
	const struct wda_function *function = NULL;
	struct wda_frame frame = { 0 };

	memcpy(frame.integer, thread->args, sizeof(thread->args));
	wda_entry_point_of(thread->function, &function);
	/* Code that calls no library holds none of its locks, and may never reach a safe point. */
	if (function && function->flags & WDA_FUNCTION_CLOSED) {
		wda_caller = CALLER_CPU_ONLY;
		pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
	}
	pthread_setcancelstate(PTHREAD_CANCEL_ENABLE, NULL);
	wda_frame_call(&frame, function ? function->cpu : thread->function);
	wda_disable_cancel();
	return (void *)frame.integer[0];
}

static void resume(struct wda_thread *thread)
{
	struct wda_queue *queue = wda_lock(thread->tq->queue);

	if (thread->cancelled)
		thread->job->result.status = WDA_CANCELLED;
	else if (wda_job_start(queue, thread->job))
		thread->job->result.status = WDA_NO_DEVICE;
	else if (thread->cancelled)
		/* The cancel came while we waited for room in the ring. */
		wda_ring_cancel(queue, thread->job);
	wda_job_await(queue, thread->job, -1);
	wda_unlock(queue);
}

static void *serve_device(struct wda_thread *thread)
{
	struct wda_task *task = thread->task;

	if (thread->hooks)
		resume(thread);
	while (wda_task_needs_cpu(task)) {
		bool can_resume;

		pthread_setcancelstate(PTHREAD_CANCEL_ENABLE, NULL);
		can_resume = wda_task_serve(task);
		wda_disable_cancel();
		if (!can_resume)
			break;
		resume(thread);
	}
	return (void *)task->frame.integer[0];
}

static bool bring_in(const void *address, size_t len, bool write)
{
	size_t good;

	pthread_setcancelstate(PTHREAD_CANCEL_ENABLE, NULL);
	good = wda_fault_in_cancellable((uintptr_t)address, len, write);
	wda_disable_cancel();
	return good;
}

/* A job cannot resume after a fault. So this faults in all of its pages, and runs it again. */
static void *serve_job(struct wda_thread *thread)
{
	const struct wda_job *job = thread->job;

	for (int tries = 0; tries < MAX_RESUMES && job->result.status == WDA_FAULT; tries++) {
		if (!bring_in(job->result.fault_address, 1, job->result.flags & WDA_C_WRITE))
			break;
		bring_in(job->src, job->src_len, false);
		bring_in(job->dst, job->dst_len, job->op != WDA_OP_COMPARE);
		resume(thread);
	}
	return NULL;
}

static void mark_ended(void *arg)
{
	struct wda_thread *thread = arg;

	wda_lock(thread->tq->queue);
	thread->state = THREAD_ENDED;
	wda_unlock(thread->tq->queue);
	if (thread->hooks)
		thread->hooks->ended((void *)thread->args[0]);
}

static void *proxy(void *arg)
{
	struct wda_thread *thread = arg;
	void *value;

	wda_disable_cancel();
	wda_caller = CALLER_PROXY;
	if (thread->hooks)
		thread->hooks->began((void *)thread->args[0]);
	pthread_cleanup_push(mark_ended, thread);
	if (thread->task)
		value = serve_device(thread);
	else
		value = thread->job ? serve_job(thread) : run_on_cpu(thread);
	pthread_cleanup_pop(true);
	return value;
}

int wda_proxy_start(struct wda_thread *thread)
{
	size_t stack_size = thread->task ? DEFAULT_STACK_SIZE : thread->stack_size + STACK_MARGIN;
	int err = wda_spawn(&thread->proxy, stack_size, &thread->blocked, proxy, thread);

	thread->has_proxy = !err;
	thread->state = err ? THREAD_ENDED : THREAD_PROXIED;
	return err;
}

/* Once the thread's job has ended, this ends the thread, or starts a proxy if it needs the CPU. */
void wda_thread_update(struct wda_thread *thread)
{
	if (thread->state != THREAD_UNPROXIED || thread->job->library.place == JOB_IN_RING)
		return;
	LIST_REMOVE(thread, link);
	thread->state = THREAD_ENDED;
	if (thread->task ? !wda_task_needs_cpu(thread->task) :
			   thread->job->result.status != WDA_FAULT)
		return;
	if (thread->cancelled)
		thread->job->result.status = WDA_CANCELLED;
	else if (wda_proxy_start(thread))
		thread->job->result.status = WDA_NO_MEMORY;
}
