// SPDX-License-Identifier: MIT
/*
 * Runs a plain call of a kernel on a device. Such a call cannot return an error, so this is the
 * only part of libwda that prints. It raises the signal that the CPU would have raised.
 *
 * A signal handler may jump out of a kernel or fork in it, as with any function. So signals are
 * blocked here, except while we sleep and while the CPU runs a call for the kernel. At those times
 * we hold no lock, and are not inside the C library.
 */
#include <poll.h>
#include <stdio.h>

#include "offload.h"

/* Sleeps are limited, because another call on the same queue may take our completion. */
#define FIRST_SLEEP_NS		NS_PER_MS
#define LONGEST_SLEEP_NS	(64 * NS_PER_MS)
#define CANCEL_POLL_NS		(16 * NS_PER_MS)
#define LONGEST_SHORTAGE_NS	(30 * NS_PER_S)

struct call {
	struct wda_task *task;		/* NULL once it has been freed */
	struct wda_call_queue *slot;	/* while the task has a job, or is about to */
	bool paused;			/* its last job was stopped for a fork */
	enum wda_caller caller;		/* outside the call */
	struct wda_interruptions outside;
	stack_t signal_stack;
	char device[WD_NAME_SIZE];
};

static __thread struct {
	struct wda_call_pool *pool;
	bool named;		/* the user named a device, so never use the CPU */
	int64_t cpu_until;	/* no device is tried before then; or 0 */
	struct call *asleep;
} self __attribute__((tls_model("initial-exec")));

static void print_error(void)
{
	dprintf(STDERR_FILENO, "%s: %s\n", program_invocation_short_name, wda_last_error());
}

static void enter_library(struct call *call)
{
	call->outside = wda_hold_interruptions();
	wda_caller = CALLER_CPU_ONLY;
}

static void leave_library(struct call *call)
{
	wda_caller = call->caller;
	wda_allow_interruptions(&call->outside);
}

static _Noreturn void abort_call(struct call *call)
{
	print_error();
	leave_library(call);
	abort();
}

/* If the signal handler returns, the instruction is tried again. */
static void raise_fault(struct call *call)
{
	struct wda_task *task = call->task;
	siginfo_t info;

	wda_task_error(task, call->device);
	print_error();
	leave_library(call);
	info = wda_signal_for(task);
	wda_raise_fault(&info, false);
	if (task->job.result.status == WDA_STACK_OVERFLOW ||
	    task->job.result.status == WDA_BREAKPOINT)
		wda_raise_fault(&info, true);
	enter_library(call);
	task->faults = 0;
}

static bool serve(struct call *call)
{
	bool can_resume;

	leave_library(call);
	can_resume = wda_task_serve(call->task);
	enter_library(call);
	return can_resume;
}

static void release_queue(struct call *call)
{
	wda_unlock(call->slot->queue);
	wda_call_queue_put(call->slot);
	call->slot = NULL;
}

/* Cancels the job. The context keeps the task's state, so the task can continue later. */
static void stop_job(struct call *call)
{
	struct wda_queue *queue = call->slot->queue;

	wda_ring_cancel(queue, &call->task->job);
	wda_job_await(queue, &call->task->job, -1);
	release_queue(call);
}

/* A queue that has lost its descriptor can stop a job only by being closed. */
static bool can_pause(struct wda_queue *queue)
{
	return wda_device_fd(queue) >= 0 ||
	       (wda_in_ring(queue) == 1 && wda_can_open_another(queue));
}

/*
 * A signal handler may fork while its thread sleeps in a call. The job is stopped first, so that
 * both processes can continue the kernel when the handler returns.
 */
static void pause_before_fork(void)
{
	struct call *call = self.asleep;
	int error = errno;

	if (!call)
		return;

	UNINTERRUPTED_IN_SCOPE();

	if (!call->slot)
		return;
	call->paused = can_pause(wda_lock(call->slot->queue));
	if (call->paused)
		stop_job(call);
	else
		wda_unlock(call->slot->queue);
	errno = error;
}

WDA_FORK_HOOK(.repair = wda_call_pools_after_fork, .prepare = pause_before_fork);

/* Sleeps with the program's signal mask and cancellation state. */
static short sleep_interruptible(struct call *call, int fd, int64_t ns)
{
	short events;

	self.asleep = call;
	wda_restore_cancel(&call->outside.cancellation);
	events = wda_poll(fd, ns, &call->outside.blocked);
	if (call->caller == CALLER_PROXY)
		pthread_testcancel();
	call->outside.cancellation = wda_disable_cancel();
	self.asleep = NULL;
	return events;
}

/* Afterwards the queue is locked again, unless the call has been paused and has none. */
static void sleep_on_queue(struct call *call, int64_t waited)
{
	int64_t longest = call->caller == CALLER_PROXY ? CANCEL_POLL_NS : LONGEST_SLEEP_NS;
	struct wda_queue *queue = call->slot->queue;
	unsigned long epoch = queue->epoch;
	int fd = wda_device_fd(queue);
	short events;

	wda_unlock(queue);
	events = sleep_interruptible(call, fd, fd < 0 ? wda_sleep_time(waited) :
						      MIN(MAX(waited, FIRST_SLEEP_NS), longest));
	if (!call->slot)
		return;
	wda_ring_harvest(wda_lock(queue));
	if (queue->epoch != epoch || queue->attachment != ATTACHED_TO_DEVICE)
		return;
	/* If poll() found a completion at once, its request for an interrupt is still set. */
	__atomic_store_n(&queue->rings->control.notify, 0, __ATOMIC_RELAXED);
	if (events & (POLLERR | POLLHUP) && !queue->poller && wda_device_fd(queue) == fd)
		wda_detach(queue, WDA_NO_DEVICE);
}

static bool has_room(const struct call *call)
{
	return wda_in_ring(call->slot->queue) < WDA_RING_ENTRIES;
}

static bool has_ended(const struct call *call)
{
	return call->task->job.library.place != JOB_IN_RING;
}

static OFF_PATH void sleep_until(struct call *call, bool (*done)(const struct call *call))
{
	int64_t start = wda_now_ns();

	wda_suspend_signal_stack(&call->signal_stack);
	do
		sleep_on_queue(call, wda_now_ns() - start);
	while (call->slot && !done(call));
	wda_resume_signal_stack(&call->signal_stack);
}

/* A kernel that has begun on a device cannot move to the CPU, so it waits out a shortage. */
static OFF_PATH void wait_for_queue(struct call *call)
{
	int64_t deadline = wda_now_ns() + LONGEST_SHORTAGE_NS;

	for (;;) {
		call->slot = wda_call_queue_open(self.pool, true);
		if (call->slot)
			return;
		if (!wda_is_shortage(-errno) || wda_now_ns() > deadline) {
			wda_fail_further(", and a kernel that has begun on a device needs one");
			abort_call(call);
		}
		sleep_interruptible(call, -1, LONGEST_SLEEP_NS);
	}
}

static void take_queue_with_room(struct call *call)
{
	while (!call->slot || !has_room(call)) {
		if (call->slot)
			sleep_until(call, has_room);
		else
			call->slot = wda_call_queue_take(self.pool);
		if (!call->slot)
			wait_for_queue(call);
	}
}

static void run_job(struct call *call)
{
	struct wda_queue *queue;
	int err;

	take_queue_with_room(call);
	queue = call->slot->queue;
	call->paused = false;
	wda_thread_locals(&call->task->local);
	err = wda_job_start(queue, &call->task->job);
	memcpy(call->device, queue->device, WD_NAME_SIZE);
	if (!err)
		wda_spin(queue);
	if (!has_ended(call))
		sleep_until(call, has_ended);
	if (call->slot)
		release_queue(call);
	if (err)
		abort_call(call);
}

/* The program has left the call by longjmp, pthread_exit, cancellation or an exception. */
static void clean_up(struct call *call)
{
	int error = errno;

	UNINTERRUPTED_IN_SCOPE();

	if (call->slot) {
		wda_lock_to_close(call->slot->queue);
		stop_job(call);
	}
	if (call->task)
		wda_task_free(call->task);
	call->task = NULL;
	wda_resume_signal_stack(&call->signal_stack);
	self.asleep = NULL;
	wda_caller = call->caller;
	errno = error;
}

/* This can be called twice for one call, and is also called at the normal end of each. */
static void abandon(void *arg)
{
	struct call *call = arg;

	if (call->task)
		clean_up(call);
}

/* A C++ exception does not run glibc's list of cleanups, so this does it. */
static void pop_cleanup(struct _pthread_cleanup_buffer *cleanup)
{
	_pthread_cleanup_pop(cleanup, true);
}

/* On return, errno has the value that the kernel left in it. */
static void run(struct call *call)
{
	struct _pthread_cleanup_buffer cleanup __attribute__((cleanup(pop_cleanup)));
	struct wda_task *task = call->task;
	int error;

	_pthread_cleanup_push(&cleanup, abandon, call);
	for (;;) {
		run_job(call);
		if (call->paused && task->job.result.status == WDA_CANCELLED)
			continue;
		if (wda_task_needs_cpu(task) && serve(call))
			continue;
		if (task->job.result.status == WDA_OK)
			break;
		raise_fault(call);
	}
	wda_note_last(&task->job.result, call->device);
	wda_task_state_to_cpu(task);
	error = errno;
	call->task = NULL;
	wda_task_free(task);
	errno = error;
}

/* Leaves self.pool NULL if this thread must always use the CPU. */
static int find_pool(bool may_create)
{
	const char *wanted = wda_wanted_device(NULL);

	self.named = !wanted || *wanted;
	if (!wanted)
		return -errno;
	if (!strcmp(wanted, HOST_NAME) || (!self.named && wda_memory_is_tight())) {
		self.cpu_until = NEVER;
		return 0;
	}
	self.pool = wda_call_pool_find(wanted);
	if (self.pool || !may_create)
		return 0;
	self.pool = wda_call_pool_create(wanted);
	return self.pool ? 0 : -errno;
}

/* Does the steps that call malloc() or the loader, which are not safe in a signal handler. */
static OFF_PATH int set_up(struct call *call)
{
	struct wdrt_local local;
	int err;

	if (self.cpu_until == NEVER || wda_in_signal_handler(&call->outside.blocked))
		return 0;
	err = self.pool ? 0 : find_pool(true);
	if (err || !self.pool)
		return err;
	call->slot = wda_call_queue_take(self.pool) ?: wda_call_queue_open(self.pool, self.named);
	if (!call->slot)
		return -errno;
	/* The loader may be waiting for a constructor that needs this queue. */
	wda_unlock(call->slot->queue);
	err = wda_runtime_load();
	if (!err && wda_thread_locals(&local))
		err = wda_no_memory();
	wda_lock(call->slot->queue);
	return err;
}

/* Gives the call a queue and a task, unless it is for the CPU. */
static int begin(struct call *call)
{
	int err = self.pool ? 0 : find_pool(false);

	if (!err && self.pool && wda_runtime_services() && wda_thread_locals_are_known())
		call->slot = wda_call_queue_take(self.pool);
	if (!err && !call->slot)
		err = set_up(call);
	if (!err && call->slot) {
		call->task = wda_task_alloc_for_call(self.named);
		err = call->task ? 0 : -ENOMEM;
	}
	if (err && call->slot)
		release_queue(call);
	return err;
}

static OFF_PATH bool call_on_device(const struct wda_function *function, struct wda_frame *frame)
{
	const void *entry = wda_entry_point_of(function->address, NULL);
	struct call call = { .caller = wda_caller };
	int error = errno, err;
	bool on_device;

	if (!entry)
		return false;
	enter_library(&call);
	self.cpu_until = 0;
	err = begin(&call);
	if (err && self.named)
		abort_call(&call);
	if (err)
		self.cpu_until = wda_is_shortage(err) ? wda_coarse_ns() + SHORTAGE_NS : NEVER;
	on_device = call.task;
	errno = error;
	if (on_device) {
		wda_task_begin(call.task, entry, frame);
		wda_task_state_from_cpu(call.task);
		run(&call);
	}
	leave_library(&call);
	return on_device;
}

/* Returns NULL with the results in @frame, or the code that the CPU is to run. */
const void *wda_plain_call(const struct wda_function *function, struct wda_frame *frame)
{
	int64_t until = self.cpu_until;

	if (wda_caller == CALLER_CPU_ONLY)
		return function->cpu;
	if (until != NEVER && (!until || wda_coarse_ns() >= until) &&
	    call_on_device(function, frame))
		return NULL;
	wda_note_last_on_cpu();
	return function->cpu;
}
