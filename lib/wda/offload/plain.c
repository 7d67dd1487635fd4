// SPDX-License-Identifier: MIT
/*
 * A plain call of a kernel. It has no way to return an error, so this alone in
 * libwda prints, and raises the signal that the CPU would have.
 *
 * To the program a kernel is a function like any other, which a signal handler may leave by a
 * jump or may fork in. So signals are blocked in here, except where we hold no lock and are
 * in no call of the C library: while we sleep, and while the CPU works for the kernel.
 */
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "offload.h"

/* Another call may come to share the queue, and take the completion that would wake us. */
#define FIRST_SLEEP_NS		NS_PER_MS
#define LONGEST_SLEEP_NS	(64 * NS_PER_MS)
#define CANCEL_LOOK_NS		(16 * NS_PER_MS)
#define LONGEST_SHORTAGE_NS	(30 * NS_PER_S)

struct call {
	struct wda_task *task;		/* NULL once it has been given back */
	struct wda_call_queue *slot;	/* while the task has a job, or is about to */
	bool paused;			/* its last job, for a fork */
	enum wda_caller caller;		/* outside the call */
	struct wda_interruptions outside;
	stack_t signal_stack;
	char device[WD_NAME_SIZE];
};

__thread enum wda_caller wda_caller;

static __thread struct {
	struct wda_call_pool *pool;
	bool named;		/* its device, so that the CPU must not stand in */
	int64_t cpu_until;	/* no device is tried before then; or 0 */
	struct call *asleep;
} self __attribute__((tls_model("initial-exec")));

static void complain(void)
{
	dprintf(STDERR_FILENO, "%s: %s\n", program_invocation_short_name, wda_last_error());
}

static void step_in(struct call *call)
{
	call->outside = wda_hold_interruptions();
	wda_caller = CALLER_TIED;
}

static void step_out(struct call *call)
{
	wda_caller = call->caller;
	wda_allow_interruptions(&call->outside);
}

static _Noreturn void give_up(struct call *call)
{
	complain();
	step_out(call);
	abort();
}

/* Returns if a handler does, and then the instruction is tried again. */
static void report(struct call *call)
{
	struct wda_task *task = call->task;
	siginfo_t info;

	wda_task_outcome(task, call->device);
	complain();
	step_out(call);
	info = wda_signal_for(task);
	wda_raise_fault(&info, false);
	if (task->job.result.status == WDA_STACK_OVERFLOW ||
	    task->job.result.status == WDA_BREAKPOINT)
		wda_raise_fault(&info, true);
	step_in(call);
	task->faults = 0;
}

static bool serve(struct call *call)
{
	bool go_on;

	step_out(call);
	go_on = wda_task_serve(call->task);
	step_in(call);
	return go_on;
}

static void release_queue(struct call *call)
{
	wda_unlock(call->slot->queue);
	wda_call_queue_put(call->slot);
	call->slot = NULL;
}

/* Takes the job off the device, which leaves in the context where it had got to. */
static void stop_job(struct call *call)
{
	struct wda_queue *queue = call->slot->queue;

	wda_ring_cancel(queue, &call->task->job);
	wda_job_await(queue, &call->task->job, -1);
	release_queue(call);
}

/* Without its descriptor, a queue stops a job only by ending. */
static bool can_pause(struct wda_queue *queue)
{
	return wda_device_fd(queue) >= 0 ||
	       (wda_in_ring(queue) == 1 && wda_can_open_another(queue));
}

static void pause_call(struct call *call)
{
	UNINTERRUPTED_IN_SCOPE();

	if (!call->slot)
		return;
	call->paused = can_pause(wda_lock(call->slot->queue));
	if (call->paused)
		stop_job(call);
	else
		wda_unlock(call->slot->queue);
}

/*
 * Comes before a fork. If the caller is a signal handler that has interrupted a kernel, both
 * processes must be able to go on with it. They do so when the handler returns.
 */
void wda_plain_call_pause(void)
{
	int error = errno;

	if (self.asleep)
		pause_call(self.asleep);
	errno = error;
}

/* With the program's signals, and its asynchronous cancellation. */
static short sleep_in_the_open(struct call *call, int fd, int64_t ns)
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
	int64_t longest = call->caller == CALLER_PROXY ? CANCEL_LOOK_NS : LONGEST_SLEEP_NS;
	struct wda_queue *queue = call->slot->queue;
	unsigned long epoch = queue->epoch;
	int fd = wda_device_fd(queue);
	short events;

	wda_unlock(queue);
	events = sleep_in_the_open(call, fd, fd < 0 ? wda_nap_for(waited) :
						      MIN(MAX(waited, FIRST_SLEEP_NS), longest));
	if (!call->slot)
		return;
	wda_ring_harvest(wda_lock(queue));
	if (queue->epoch != epoch || queue->attachment != ATTACHED_TO_DEVICE)
		return;
	/* A poll that found its completion has left a request for an interrupt behind. */
	__atomic_store_n(&queue->rings->control.notify, 0, __ATOMIC_RELAXED);
	if (events & (POLLERR | POLLHUP) && !queue->attendant && wda_device_fd(queue) == fd)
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
static OFF_PATH void open_queue_to_go_on(struct call *call)
{
	int64_t deadline = wda_now_ns() + LONGEST_SHORTAGE_NS;

	for (;;) {
		call->slot = wda_call_queue_open(self.pool, true);
		if (call->slot)
			return;
		if (!wda_is_shortage(-errno) || wda_now_ns() > deadline) {
			wda_fail_further(", and a kernel that has begun on a device needs one");
			give_up(call);
		}
		sleep_in_the_open(call, -1, LONGEST_SLEEP_NS);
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
			open_queue_to_go_on(call);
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
		give_up(call);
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
		wda_task_end(call->task);
	call->task = NULL;
	wda_resume_signal_stack(&call->signal_stack);
	self.asleep = NULL;
	wda_caller = call->caller;
	errno = error;
}

/* It can come twice, and also comes at the end of every call. */
static void abandon(void *arg)
{
	struct call *call = arg;

	if (call->task)
		clean_up(call);
}

/* An exception knows nothing of glibc's list. */
static void leave(struct _pthread_cleanup_buffer *cleanup)
{
	_pthread_cleanup_pop(cleanup, true);
}

/* Leaves errno as the kernel did. */
static void run(struct call *call)
{
	struct _pthread_cleanup_buffer cleanup __attribute__((cleanup(leave)));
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
		report(call);
	}
	wda_note_last(&task->job.result, call->device);
	wda_task_lend_state(task);
	error = errno;
	call->task = NULL;
	wda_task_end(task);
	errno = error;
}

/* Leaves the thread without a pool if it is to use the CPU for good. */
static int find_pool(bool may_create)
{
	const char *wanted = wda_wanted(NULL);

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

/* All that calls malloc() or the loader, which a signal handler must not. */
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
		err = wda_fail(ENOMEM, "out of memory");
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
	step_in(&call);
	self.cpu_until = 0;
	err = begin(&call);
	if (err && self.named)
		give_up(&call);
	if (err)
		self.cpu_until = wda_is_shortage(err) ? wda_coarse_ns() + SHORTAGE_NS : NEVER;
	on_device = call.task;
	errno = error;
	if (on_device) {
		wda_task_begin(call.task, entry, frame);
		wda_task_take_state(call.task);
		run(&call);
	}
	step_out(&call);
	return on_device;
}

/* Returns NULL with the results in @frame, or the code that the CPU is to run. */
const void *wda_plain_call(const struct wda_function *function, struct wda_frame *frame)
{
	int64_t until = self.cpu_until;

	if (wda_caller == CALLER_TIED)
		return function->cpu;
	if (until != NEVER && (!until || wda_coarse_ns() >= until) &&
	    call_on_device(function, frame))
		return NULL;
	wda_note_last_on_cpu();
	return function->cpu;
}
