// SPDX-License-Identifier: MIT
/*
 * A plain call of a kernel. It has no way to return an error, so this alone in
 * libwda prints, and raises the signal that the CPU would have.
 */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "offload.h"

#define MAX_STACK_SIZE	(1UL << 30)

/* Set while the thread has its queue: a signal handler's call must do without. */
static __thread bool busy;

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

/* Returns if a handler does, and then the instruction is tried again. */
static void report(struct wda_task *task, const char *device)
{
	siginfo_t info;

	wda_task_outcome(task, device);
	complain();
	info = signal_for(task);
	raise_fault(&info, false);
	if (task->job.result.status == WDA_STACK_OVERFLOW ||
	    task->job.result.status == WDA_BREAKPOINT)
		raise_fault(&info, true);
	task->faults = 0;
	wda_thread_locals(&task->local);
}

/* Says whether the thread's queue is on a device, and with a @task runs that until it stops. */
static bool use_queue(struct wda_task *task, char device[WD_NAME_SIZE])
{
	struct wda_queue *queue;
	bool on_device;

	busy = true;
	queue = wda_lock(NULL);
	if (!queue || (task ? wda_job_run(queue, &task->job) : wda_attach(queue))) {
		if (queue)
			wda_unlock(queue);
		give_up();
	}
	on_device = queue->attachment == ATTACHED_TO_DEVICE;
	if (on_device)
		memcpy(device, queue->device, WD_NAME_SIZE);
	wda_unlock(queue);
	busy = false;
	return on_device;
}

/* Returns NULL with the results in @frame, or the code that the CPU is to run. */
const void *wda_plain_call(const struct wda_function *function, struct wda_frame *frame)
{
	static const struct wda_result on_cpu = { .flags = WDA_C_HOST };
	char device[WD_NAME_SIZE] = "";
	const void *twin = NULL;
	struct wda_task *task;
	int error = errno;

	if (!busy && use_queue(NULL, device))
		twin = wda_twin_of(function->address, NULL);
	if (!twin) {
		wda_note_last(&on_cpu, device);
		errno = error;
		return function->cpu;
	}
	task = wda_task_begin(twin, frame, stack_size);
	if (!task)
		give_up();
	errno = error;
	wda_task_take_state(task);
	for (;;) {
		use_queue(task, device);
		if (wda_task_needs_cpu(task) && wda_task_serve(task))
			continue;
		if (task->job.result.status == WDA_OK)
			break;
		report(task, device);
	}
	wda_note_last(&task->job.result, device);
	wda_task_lend_state(task);
	error = errno;
	wda_task_end(task);
	errno = error;
	return NULL;
}
