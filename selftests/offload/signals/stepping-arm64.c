// SPDX-License-Identifier: MIT
/* Steps a thread from a child process with ptrace, since on arm64 a thread cannot step itself. */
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

static volatile enum { STARTING, STEPPING, ENDING } *state;
static pid_t tracee, tracer;
static cpu_set_t allowed;

/* Returns the signal of the next stop. The tracer ends here, once it is no longer wanted. */
static int resume(enum __ptrace_request how, long signo)
{
	int status;

	if (*state == ENDING)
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

static _Noreturn void trace(void)
{
	uint64_t blocked;

	closefrom(3);
	if (ptrace(PTRACE_SEIZE, tracee, NULL, PTRACE_O_TRACESYSGOOD) ||
	    ptrace(PTRACE_INTERRUPT, tracee, NULL, NULL) || waitpid(tracee, NULL, __WALL) < 0)
		_exit(1);
	*state = STEPPING;
	for (;;) {
		step_once();
		if (ptrace(PTRACE_GETSIGMASK, tracee, sizeof(blocked), &blocked))
			_exit(1);
		/* Only a system call can unblock it. */
		if (blocked >> (SIGUSR1 - 1) & 1)
			run_to_syscall(0);
		else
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

/* No handler runs in here. Otherwise its child could wait for our tracer. */
static void end_tracer(void)
{
	sigset_t usr1, before;

	sigemptyset(&usr1);
	sigaddset(&usr1, SIGUSR1);
	pthread_sigmask(SIG_BLOCK, &usr1, &before);
	if (tracee == gettid()) {
		*state = ENDING;
		MUST(!exit_status(tracer));
	}
	tracer = 0;
	MUST(!sched_setaffinity(0, sizeof(allowed), &allowed));
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void set_stepping(bool on)
{
	if (tracer)
		end_tracer();
	if (!on)
		return;
	state = state ?: mmap(NULL, sizeof(*state), PROT_READ | PROT_WRITE,
			      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	MUST(state != MAP_FAILED);
	*state = STARTING;
	tracee = gettid();
	/* This fails if the kernel has no Yama, and is then not needed. */
	prctl(PR_SET_PTRACER, getpid());
	stay_on_this_cpu();
	tracer = _Fork();
	if (!tracer)
		trace();
	MUST(tracer > 0);
	while (*state == STARTING)
		MUST(!sched_yield() && !waitpid(tracer, NULL, WNOHANG));
}

/* A child is not traced. */
void stop_stepping_in_child(ucontext_t *context)
{
}

#endif
