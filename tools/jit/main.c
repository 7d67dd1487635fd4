// SPDX-License-Identifier: MIT
/*
 * wd-jit compiles regions of device code for the engine that has started it. It is a process of
 * its own so that LLVM stays out of the user's program, and so that hostile code can only make it
 * end. The engine then starts another, and interprets that region.
 */
#include <err.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

#include "jit.h"

#define MAX_SECONDS	20		/* of CPU time, for one region */
#define MAX_MEMORY	(1UL << 30)
#define NICENESS	5

/* Jobs come before compiling. None of this is needed for a right result, so none is checked. */
static void limit_self(void)
{
	sigset_t none;

	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	signal(SIGPROF, SIG_DFL);
	/* The terminal's signals are meant for the program. */
	setpgid(0, 0);
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
	setrlimit(RLIMIT_DATA, &(struct rlimit){ MAX_MEMORY, MAX_MEMORY });
	sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){ 0 });
	setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + NICENESS);
}

static void send_all(const void *data, size_t size)
{
	if (send(STDIN_FILENO, data, size, MSG_NOSIGNAL) != (ssize_t)size)
		err(EXIT_FAILURE, "libwda and QEMU start this program, with a socket as its input");
}

static void serve(const struct host *host, const struct wde_jit_request *request)
{
	static struct region region;
	LLVMContextRef context = LLVMContextCreate();
	struct wde_jit_reply reply = { 0 };
	const void *code;

	setitimer(ITIMER_PROF, &(struct itimerval){ .it_value.tv_sec = MAX_SECONDS }, NULL);
	read_region(&region, request);
	code = generate_code(translate_region(context, host, &region, &reply), &reply);
	send_all(&reply, sizeof(reply));
	send_all(code, reply.size);
	LLVMContextDispose(context);
}

int main(void)
{
	static struct wde_jit_request request;
	const u64 version = WDE_JIT_VERSION;
	struct host host;

	limit_self();
	send_all(&version, sizeof(version));
	start_machine(&host);
	while (recv(STDIN_FILENO, &request, sizeof(request), MSG_WAITALL) == sizeof(request)) {
		if (!request.count || request.count > WDE_JIT_MAX_INSNS)
			errx(EXIT_FAILURE, "a request has %u instructions", request.count);
		serve(&host, &request);
	}
	return EXIT_SUCCESS;
}
