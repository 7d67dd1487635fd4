// SPDX-License-Identifier: MIT
/* Steps a thread with x86's trap flag. */
#include <errno.h>
#include <signal.h>
#include <ucontext.h>

#include "../../support/support.h"
#include "stepping.h"

#ifdef __x86_64__

#define TRAP_FLAG	0x100

static void (*action)(void);
static volatile long steps, period;

static void step(int signo, siginfo_t *info, void *arg)
{
	ucontext_t *context = arg;
	int error = errno;
	pid_t before;

	if (sigismember(&context->uc_sigmask, SIGUSR1) || ++steps % period)
		return;
	before = getpid();
	action();
	if (getpid() != before)
		context->uc_mcontext.gregs[REG_EFL] &= ~TRAP_FLAG;
	errno = error;
}

void start_stepping(void (*act)(void), long interval)
{
	struct sigaction handler = { .sa_sigaction = step, .sa_flags = SA_SIGINFO };

	MUST(!sigaction(SIGTRAP, &handler, NULL));
	action = act;
	period = interval;
	steps = 0;
	__builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() | TRAP_FLAG);
}

long stop_stepping(void)
{
	__builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() & ~TRAP_FLAG);
	return steps;
}

#endif
