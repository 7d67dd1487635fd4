// SPDX-License-Identifier: MIT
/*
 * A plain call of a kernel. It has no way to return an error, so this alone in
 * libwda prints, and raises the signal that the CPU would have.
 */
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "offload.h"

#define MAX_STACK_SIZE	(1UL << 30)
#define CANCEL_LOOK_MS	20

struct call {
	struct wda_task *task;
	struct wda_queue *queue;
	enum wda_caller caller;		/* outside the call */
	int cancel_state;
	bool under_way;
	char device[WD_NAME_SIZE];
};

__thread enum wda_caller wda_caller;

static size_t stack_size = DEFAULT_STACK_SIZE;

/* A program that has raised its limit needs as much on the device. */
static __attribute__((constructor)) void find_stack_size(void)
{
	struct rlimit limit;

	if (!getrlimit(RLIMIT_STACK, &limit) && limit.rlim_cur > stack_size)
		stack_size = limit.rlim_cur < MAX_STACK_SIZE ? limit.rlim_cur & -getpagesize() :
							       MAX_STACK_SIZE;
}

static void complain(void)
{
	dprintf(STDERR_FILENO, "%s: %s\n", program_invocation_short_name, wda_last_error());
}

static _Noreturn void give_up(void)
{
	complain();
	abort();
}

static siginfo_t signal_for(const struct wda_task *task)
{
	siginfo_t info = { .si_signo = SIGSEGV, .si_code = SEGV_MAPERR };

	switch (task->job.result.status) {
	case WDA_FAULT:
		/* What madvise() says of a page beyond the end of its file. */
		if (task->fault_errno == EFAULT || task->fault_errno == EHWPOISON)
			info = (siginfo_t){ .si_signo = SIGBUS, .si_code = BUS_ADRERR };
		else if (task->fault_errno == EINVAL)
			info.si_code = SEGV_ACCERR;
		break;
	case WDA_STACK_OVERFLOW:
		break;
	case WDA_ILLEGAL:
		info = (siginfo_t){ .si_signo = SIGILL, .si_code = ILL_ILLOPN };
		break;
	case WDA_BREAKPOINT:
		info = (siginfo_t){ .si_signo = SIGTRAP, .si_code = TRAP_BRKPT };
		break;
	case WDA_MISALIGNED:
		info = (siginfo_t){ .si_signo = SIGBUS, .si_code = BUS_ADRALN };
		break;
	case WDA_BAD_DIVISION:
		info = (siginfo_t){ .si_signo = SIGFPE, .si_code = FPE_INTDIV };
		break;
	default:
		abort();
	}
	info.si_addr = task->job.result.fault_address;
	return info;
}

/* As from a CPU, the signal can be caught but neither blocked nor ignored. */
static void raise_fault(siginfo_t *info, bool fatal)
{
	struct sigaction action;
	sigset_t blocked;

	sigaction(info->si_signo, NULL, &action);
	pthread_sigmask(SIG_BLOCK, NULL, &blocked);
	if (fatal || action.sa_handler == SIG_IGN || sigismember(&blocked, info->si_signo)) {
		signal(info->si_signo, SIG_DFL);
		sigdelset(&blocked, info->si_signo);
		pthread_sigmask(SIG_SETMASK, &blocked, NULL);
	}
	if (syscall(SYS_rt_tgsigqueueinfo, getpid(), gettid(), info->si_signo, info))
		raise(info->si_signo);
}

/* The program's own code runs only between these two. */
static void step_out(struct call *call)
{
	wda_caller = call->caller;
	wda_restore_cancel(&call->cancel_state);
}

static void step_in(struct call *call)
{
	call->cancel_state = wda_disable_cancel();
	wda_caller = CALLER_TIED;
}

/* Returns if a handler does, and then the instruction is tried again. */
static void report(struct call *call)
{
	struct wda_task *task = call->task;
	siginfo_t info;

	wda_task_outcome(task, call->device);
	complain();
	info = signal_for(task);
	step_out(call);
	raise_fault(&info, false);
	if (task->job.result.status == WDA_STACK_OVERFLOW ||
	    task->job.result.status == WDA_BREAKPOINT)
		raise_fault(&info, true);
	step_in(call);
	task->faults = 0;
	wda_thread_locals(&task->local);
}

static void unlock_or_give_up(struct call *call, int err)
{
	if (call->queue)
		wda_unlock(call->queue);
	if (err)
		give_up();
}

static bool find_device(struct call *call)
{
	bool found;
	int err;

	call->queue = wda_lock(NULL);
	err = call->queue ? wda_attach(call->queue) : -errno;
	found = call->queue && call->queue->attachment == ATTACHED_TO_DEVICE;
	unlock_or_give_up(call, err);
	return found;
}

static void run_job(struct call *call)
{
	int timeout_ms = call->caller == CALLER_ESCORT ? CANCEL_LOOK_MS : -1;
	struct wda_job *job = &call->task->job;
	int err = wda_job_start(wda_lock(call->queue), job);

	memcpy(call->device, call->queue->device, WD_NAME_SIZE);
	while (!err && !wda_job_await(call->queue, job, timeout_ms)) {
		wda_unlock(call->queue);
		step_out(call);
		pthread_testcancel();
		step_in(call);
		wda_lock(call->queue);
	}
	unlock_or_give_up(call, err);
}

static bool serve(struct call *call)
{
	bool go_on;

	step_out(call);
	go_on = wda_task_serve(call->task);
	step_in(call);
	return go_on;
}

/*
 * The program has left the call by longjmp, pthread_exit or an exception. Only a
 * signal handler can do so while the job runs, and as a rule it has interrupted the wait.
 */
static void abandon(void *arg)
{
	struct call *call = arg;

	if (!call->under_way || !wda_mutex_try(&call->queue->lock))
		return;
	call->under_way = false;
	if (wda_caller != CALLER_TIED)
		step_in(call);
	call->queue->attended = false;
	wda_ring_cancel(call->queue, &call->task->job);
	wda_job_await(call->queue, &call->task->job, -1);
	wda_unlock(call->queue);
	wda_task_end(call->task);
	step_out(call);
}

/* An exception knows nothing of glibc's list. */
static void leave(struct _pthread_cleanup_buffer *cleanup)
{
	_pthread_cleanup_pop(cleanup, true);
}

static void run(struct call *call)
{
	struct _pthread_cleanup_buffer cleanup __attribute__((cleanup(leave)));
	struct wda_task *task = call->task;

	call->under_way = true;
	_pthread_cleanup_push(&cleanup, abandon, call);
	for (;;) {
		run_job(call);
		if (wda_task_needs_cpu(task) && serve(call))
			continue;
		if (task->job.result.status == WDA_OK)
			break;
		report(call);
	}
	call->under_way = false;
}

/* Returns NULL with the results in @frame, or the code that the CPU is to run. */
const void *wda_plain_call(const struct wda_function *function, struct wda_frame *frame)
{
	static const struct wda_result on_cpu = { .flags = WDA_C_HOST };
	struct call call = { .caller = wda_caller };
	int error = errno;
	const void *twin;

	if (call.caller == CALLER_TIED)
		return function->cpu;
	step_in(&call);
	twin = find_device(&call) ? wda_twin_of(function->address, NULL) : NULL;
	if (twin) {
		call.task = wda_task_begin(twin, frame, stack_size);
		if (!call.task)
			give_up();
		errno = error;
		wda_task_take_state(call.task);
		run(&call);
		wda_task_lend_state(call.task);
		error = errno;
		wda_note_last(&call.task->job.result, call.device);
		wda_task_end(call.task);
	} else {
		wda_note_last(&on_cpu, call.device);
	}
	step_out(&call);
	errno = error;
	return twin ? NULL : function->cpu;
}
