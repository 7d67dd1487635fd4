// SPDX-License-Identifier: MIT
/* Steps a thread from a child process with ptrace, since on arm64 a thread cannot step itself. */
#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "../../support/support.h"
#include "stepping.h"

#ifdef __aarch64__

#define SYSCALL_STOP	(SIGTRAP | 0x80)

/* The two processes share this. */
static volatile struct {
	enum { STARTING, STEPPING, ENDING } state;
	long steps;
} *shared;

static void (*action)(void);
static pid_t tracee, tracer;
static cpu_set_t allowed;

/* Returns the signal of the next stop. The tracer ends here, once it is no longer wanted. */
static int resume(enum __ptrace_request how, long signo)
{
	int status;

	if (shared->state == ENDING)
		_exit(!!ptrace(PTRACE_DETACH, tracee, NULL, signo == SIGTRAP ? 0 : signo));
	if (ptrace(how, tracee, NULL, signo) || waitpid(tracee, &status, __WALL) < 0 ||
	    !WIFSTOPPED(status))
		_exit(1);
	return WSTOPSIG(status);
}

static void step_once(void)
{
	for (int signo = 0; signo != SIGTRAP;)
		signo = resume(PTRACE_SINGLESTEP, signo);
}

static void run_to_syscall(int signo)
{
	do
		signo = resume(PTRACE_SYSCALL, signo);
	while (signo != SYSCALL_STOP);
}

static bool is_leaving_handler(void)
{
	struct __ptrace_syscall_info info;

	return ptrace(PTRACE_GET_SYSCALL_INFO, tracee, sizeof(info), &info) > 0 &&
	       info.op == PTRACE_SYSCALL_INFO_ENTRY && info.entry.nr == SYS_rt_sigreturn;
}

static void run_handler(void)
{
	run_to_syscall(SIGTRAP);
	while (!is_leaving_handler())
		run_to_syscall(0);
	step_once();
}

static _Noreturn void trace(long interval)
{
	uint64_t blocked;

	closefrom(3);
	if (ptrace(PTRACE_SEIZE, tracee, NULL, PTRACE_O_TRACESYSGOOD) ||
	    ptrace(PTRACE_INTERRUPT, tracee, NULL, NULL) || waitpid(tracee, NULL, __WALL) < 0)
		_exit(1);
	shared->state = STEPPING;
	for (;;) {
		step_once();
		if (ptrace(PTRACE_GETSIGMASK, tracee, sizeof(blocked), &blocked))
			_exit(1);
		/* Only a system call can unblock it. */
		if (blocked >> (SIGUSR1 - 1) & 1)
			run_to_syscall(0);
		else if (!(++shared->steps % interval))
			run_handler();
	}
}

/* Each step switches between the two processes, which is far quicker on one CPU. */
static void stay_on_this_cpu(void)
{
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	MUST(!sched_getaffinity(0, sizeof(allowed), &allowed));
	MUST(!sched_setaffinity(0, sizeof(one), &one));
}

static void take_trap(int signo)
{
	int error = errno;

	action();
	errno = error;
}

/* The two functions below must not be interrupted, or a child could wait for our tracer. */
static void mask_steps(int how)
{
	sigset_t usr1;

	sigemptyset(&usr1);
	sigaddset(&usr1, SIGUSR1);
	pthread_sigmask(how, &usr1, NULL);
}

long stop_stepping(void)
{
	mask_steps(SIG_BLOCK);
	if (tracee == gettid()) {
		shared->state = ENDING;
		MUST(!exit_status(tracer));
	}
	tracer = 0;
	MUST(!sched_setaffinity(0, sizeof(allowed), &allowed));
	mask_steps(SIG_UNBLOCK);
	return shared->steps;
}

void start_stepping(void (*act)(void), long interval)
{
	/* After a jump, the last tracer is still waiting for the handler to return. */
	if (tracer)
		stop_stepping();
	shared = shared ?: mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE,
				MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	MUST(shared != MAP_FAILED && signal(SIGTRAP, take_trap) != SIG_ERR);
	shared->state = STARTING;
	shared->steps = 0;
	action = act;
	tracee = gettid();
	/* This fails if the kernel has no Yama, and is then not needed. */
	prctl(PR_SET_PTRACER, getpid());
	stay_on_this_cpu();
	mask_steps(SIG_BLOCK);
	tracer = _Fork();
	if (!tracer)
		trace(interval);
	MUST(tracer > 0);
	while (shared->state == STARTING)
		MUST(!sched_yield() && !waitpid(tracer, NULL, WNOHANG));
	mask_steps(SIG_UNBLOCK);
}

#endif
