// SPDX-License-Identifier: GPL-2.0-or-later
/* Runs as the guest's first process: sets the machine up, runs one command, and powers off. */
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/reboot.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "channel.h"
#include "init.h"

/* Bad page or KASAN, oops, warning, soft lockup */
#define BAD_TAINTS	(1 << 5 | 1 << 7 | 1 << 9 | 1 << 14)

#define CLOCK_CHECK_SECONDS	5

static int kmsg = -1, clock_port;
static struct frame frame;

/* dprintf() does not work here, because it fails when /dev/kmsg refuses to seek. */
static void log_urgent(const char *what, const char *detail)
{
	char line[512];

	snprintf(line, sizeof(line), "<0>init: %.400s: %s\n", what, detail);
	write_all(kmsg, line, strlen(line));
}

/* The host sees the guest end without an exit status, and shows the log. */
void give_up(const char *what, const char *why)
{
	log_urgent(what, why);
	reboot(RB_POWER_OFF);
	_exit(1);
}

void fail(const char *what)
{
	give_up(what, strerror(errno));
}

/* The thread has real-time priority, so that load in the guest does not delay it. */
void start_thread(void *(*run)(void *))
{
	struct sched_param priority = { sched_get_priority_max(SCHED_FIFO) };
	sigset_t all, before;
	pthread_t thread;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before);
	errno = pthread_create(&thread, NULL, run, NULL);
	if (errno)
		fail("pthread_create");
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	pthread_setschedparam(thread, SCHED_FIFO, &priority);
}

/* A port appears a little after its device, and is connected a little later still. */
static int open_port(const char *pattern)
{
	struct pollfd port = { .events = POLLOUT };
	glob_t found;

	for (int tries = 0; glob(pattern, 0, NULL, &found); tries++) {
		if (tries == 10000)
			fail(pattern);
		usleep(1000);
	}
	port.fd = open(found.gl_pathv[0], O_RDWR | O_CLOEXEC);
	if (port.fd < 0)
		fail(found.gl_pathv[0]);
	globfree(&found);
	while (poll(&port, 1, -1) < 0 || !(port.revents & POLLOUT))
		usleep(1000);
	return port.fd;
}

static void *follow_host_clock(void *unused)
{
	do
		sleep(CLOCK_CHECK_SECONDS);
	while (clock_catch_up(clock_port));
	return NULL;
}

static void set_clock(int port)
{
	if (!clock_catch_up(port))
		fail("setting the clock");
	clock_port = port;
	start_thread(follow_host_clock);
}

static char *frame_text(void)
{
	char *text = strdup(frame.data);

	if (!text)
		fail("strdup");
	return text;
}

static void append(struct strings *list)
{
	char **items = reallocarray(list->items, list->count + 2, sizeof(*items));

	if (!items)
		fail("realloc");
	items[list->count++] = frame_text();
	items[list->count] = NULL;
	list->items = items;
}

static void receive_command(int control, struct command *command)
{
	while (frame_receive(control, &frame)) {
		switch (frame.type) {
		case FRAME_ARG:
			append(&command->args);
			break;
		case FRAME_ENV:
			append(&command->env);
			break;
		case FRAME_MODULE:
			append(&command->modules);
			break;
		case FRAME_PARAMETERS:
			append(&command->parameters);
			break;
		case FRAME_DIRECTORY:
			free(command->directory);
			command->directory = frame_text();
			break;
		case FRAME_ROOT:
			free(command->root);
			command->root = frame_text();
			break;
		case FRAME_WINDOW:
			command->window = frame.value;
			break;
		case FRAME_START:
			command->terminals = frame.value;
			return;
		default:
			break;
		}
	}
	give_up("the host", "it hung up");
}

/* Linux loads a module in spite of a misspelt parameter, and only logs it. */
static bool logged_unknown_parameter(int log)
{
	char record[8192];
	ssize_t len;

	while ((len = read(log, record, sizeof(record))) > 0)
		if (memmem(record, len, ": unknown parameter '", strlen(": unknown parameter '")))
			return true;
	return false;
}

static void load_module(const char *path, const char *parameters)
{
	int log = open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0 || log < 0 || lseek(log, 0, SEEK_END) < 0 ||
	    syscall(SYS_finit_module, fd, parameters, 0))
		fail(path);
	if (*parameters && logged_unknown_parameter(log))
		give_up(path, "unknown parameter (modinfo -p lists the module's parameters)");
	close(fd);
	close(log);
}

/* A distribution's kernel has the drivers for our ports and file systems as modules. */
static void load_early_modules(void)
{
	glob_t found;

	if (glob("/modules/*", 0, NULL, &found))
		return;
	for (size_t i = 0; i < found.gl_pathc; i++)
		load_module(found.gl_pathv[i], "");
	globfree(&found);
}

/* The command may have silenced the console, but it cannot clear a taint. */
static void report_taint(int tainted)
{
	char text[32] = "";

	if (read(tainted, text, sizeof(text) - 1) <= 0)
		fail("reading the kernel's taint");
	if (strtoul(text, NULL, 10) & BAD_TAINTS)
		log_urgent("WARNING: the kernel is tainted", strtok(text, "\n"));
}

/* kmemleak's notice has too low a log level for the console, so print what its scans found. */
static void report_leaks(void)
{
	FILE *leaks = fopen("/sys/kernel/debug/kmemleak", "re");
	char line[256];

	if (!leaks)
		return;
	for (int lines = 0; lines < 200 && fgets(line, sizeof(line), leaks); lines++)
		log_urgent("WARNING: kmemleak", strtok(line, "\n") ?: "");
	fclose(leaks);
}

int main(void)
{
	static struct command command;
	int control, input, tainted, status;

	/* On a host, this would end every process. */
	if (getpid() != 1) {
		fputs("this is the init of wd-vm's guest; run wd-vm\n", stderr);
		return 2;
	}
	mount_early();
	kmsg = open("/dev/kmsg", O_WRONLY | O_CLOEXEC);
	load_early_modules();
	control = open_port("/dev/vport*p1");
	input = open_port("/dev/vport*p2");
	receive_command(control, &command);
	if (!command.directory || !command.args.count ||
	    command.parameters.count != command.modules.count)
		give_up("the host", "it sent no command");

	mount_host(command.directory, command.root, open_port("/dev/vport*p3"));
	if (sethostname("wd-vm", strlen("wd-vm")))
		fail("sethostname");
	tainted = open("/proc/sys/kernel/tainted", O_RDONLY | O_CLOEXEC);
	for (int i = 0; i < command.modules.count; i++)
		load_module(command.modules.items[i], command.parameters.items[i]);

	set_clock(open_port("/dev/vport*p4"));
	status = run_session(&command, control, input);
	sync();
	report_taint(tainted);
	report_leaks();
	frame_send(control, FRAME_EXIT, status, NULL, 0);
	/* Powering off would drop whatever the host has not yet taken. */
	while (frame_receive(control, &frame) && frame.type != FRAME_BYE)
		;
	return reboot(RB_POWER_OFF);
}
