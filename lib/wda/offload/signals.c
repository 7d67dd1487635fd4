// SPDX-License-Identifier: MIT
/* Detects signal handlers and raises faults, on behalf of plain calls. */
#include <sys/syscall.h>
#include <unwind.h>
#include <valgrind/valgrind.h>

#include "offload.h"

/* While a handler runs, it is installed and its signal is blocked, unless its flags differ. */
static bool any_handler_may_be_running(const sigset_t *blocked)
{
	struct sigaction action;

	for (int signo = 1; signo < NSIG; signo++) {
		if (sigaction(signo, NULL, &action) || action.sa_handler == SIG_IGN)
			continue;
		if (action.sa_flags & (SA_NODEFER | SA_RESETHAND) ||
		    (action.sa_handler != SIG_DFL && sigismember(blocked, signo)))
			return true;
	}
	return false;
}

static _Unwind_Reason_Code check_frame(struct _Unwind_Context *frame, void *interrupted)
{
	_Unwind_GetIPInfo(frame, interrupted);
	return *(int *)interrupted ? _URC_NORMAL_STOP : _URC_NO_REASON;
}

/*
 * Returns whether a signal handler called us, so that the C library's locks may be held. @blocked
 * is the caller's mask. We unwind only when we must, since that can crash on a coroutine's stack.
 */
bool wda_in_signal_handler(const sigset_t *blocked)
{
	int interrupted = 0;

	if (any_handler_may_be_running(blocked))
		_Unwind_Backtrace(check_frame, &interrupted);
	return interrupted;
}

/*
 * If a handler jumps from a signal stack that lies inside the thread's own stack, glibc thinks that
 * our frames have returned and skips our cleanup. So this disables such a stack while a job runs,
 * and stores it in @saved. Otherwise @saved is unchanged.
 */
void wda_suspend_signal_stack(stack_t *saved)
{
	/* glibc keeps a thread's descriptor above its stack, except for the main thread. */
	uintptr_t here = (uintptr_t)__builtin_frame_address(0), top = pthread_self();
	const stack_t none = { .ss_flags = SS_DISABLE };
	stack_t stack;

	if (!sigaltstack(NULL, &stack) && !(stack.ss_flags & (SS_DISABLE | SS_ONSTACK)) &&
	    (uintptr_t)stack.ss_sp > here && (top < here || (uintptr_t)stack.ss_sp < top) &&
	    !sigaltstack(&none, NULL))
		*saved = stack;
}

void wda_resume_signal_stack(stack_t *saved)
{
	if (saved->ss_sp)
		sigaltstack(saved, NULL);
	saved->ss_sp = NULL;
}

/* Returns the signal that the CPU would have raised for the error that ended @task. */
siginfo_t wda_signal_for(const struct wda_task *task)
{
	siginfo_t info = { .si_signo = SIGSEGV, .si_code = SEGV_MAPERR };

	switch (task->job.result.status) {
	case WDA_FAULT:
		/* madvise() gives EFAULT for a page beyond the end of its file. */
		if (task->fault_errno == EFAULT || task->fault_errno == EHWPOISON)
			info = (siginfo_t){ .si_signo = SIGBUS, .si_code = BUS_ADRERR };
		else if (task->fault_errno == EINVAL)
			info.si_code = SEGV_ACCERR;
		break;
	case WDA_STACK_OVERFLOW:
		break;
	case WDA_ILLEGAL:
		/* This comes from __builtin_trap(), which is a breakpoint on arm64. */
#ifndef __aarch64__
		info = (siginfo_t){ .si_signo = SIGILL, .si_code = ILL_ILLOPN };
		break;
#endif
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

/* Like a fault of the CPU, the signal can be caught, but not blocked or ignored. */
void wda_raise_fault(siginfo_t *info, bool fatal)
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
	/* Valgrind would take a signal with a fault's code for a crash of its own. */
	if (RUNNING_ON_VALGRIND ||
	    syscall(SYS_rt_tgsigqueueinfo, getpid(), gettid(), info->si_signo, info))
		raise(info->si_signo);
}
