// SPDX-License-Identifier: GPL-2.0-or-later
/* Runs the command, with its three streams joined to the host's. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <pty.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "channel.h"
#include "init.h"

#define STUCK_MS	5000

/* The first three are our ends of the command's streams. */
enum { WATCH_CHILDREN = 3, WATCH_CONTROL, WATCHES };

struct session {
	int ours[3];
	int theirs[3];
	int input;
	pid_t child;
};

static struct frame frame;

static void open_terminal(int *master, int *slave, bool raw)
{
	struct termios mode;

	if (openpty(master, slave, NULL, NULL, NULL) || tcgetattr(*slave, &mode))
		fail("openpty");
	fcntl(*master, F_SETFD, FD_CLOEXEC);
	fcntl(*slave, F_SETFD, FD_CLOEXEC);
	if (raw)
		cfmakeraw(&mode);
	tcsetattr(*slave, TCSANOW, &mode);
}

static int duplicate(int fd)
{
	return fcntl(fd, F_DUPFD_CLOEXEC, 0);
}

/* A stream is a terminal where the host's is one, and otherwise a pipe. */
static void open_streams(struct session *session, uint32_t terminals)
{
	for (int fd = 0; fd < 3; fd++) {
		bool terminal = terminals & 1 << fd;
		int ends[2];

		if (terminal && is_interactive(terminals) && fd) {
			session->ours[fd] = fd == 1 ? duplicate(session->ours[0]) : -1;
			session->theirs[fd] = duplicate(session->theirs[0]);
		} else if (terminal && (fd || is_interactive(terminals))) {
			open_terminal(&session->ours[fd], &session->theirs[fd], fd);
		} else if (pipe2(ends, O_CLOEXEC)) {
			fail("pipe");
		} else {
			session->ours[fd] = ends[!fd];
			session->theirs[fd] = ends[!!fd];
		}
	}
}

static void set_window(const struct session *session, uint32_t window)
{
	struct winsize size = { .ws_row = window >> 16, .ws_col = window & 0xffff };

	ioctl(session->ours[1], TIOCSWINSZ, &size);
	ioctl(session->ours[2], TIOCSWINSZ, &size);
}

static _Noreturn void exec_command(const struct session *session, const struct command *command)
{
	char **args = command->args.items;
	sigset_t none;

	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	setsid();
	for (int fd = 0; fd < 3; fd++)
		dup2(session->theirs[fd], fd);
	if (is_interactive(command->terminals))
		ioctl(STDIN_FILENO, TIOCSCTTY, 0);
	clearenv();
	for (int i = 0; i < command->env.count; i++)
		putenv(command->env.items[i]);
	execvp(args[0], args);
	dprintf(STDERR_FILENO, "wd-vm: %s: %s\n", args[0], strerror(errno));
	_exit(errno == ENOENT ? 127 : 126);
}

static void *pump_input(void *data)
{
	const struct session *session = data;
	static struct frame in;

	while (frame_receive(session->input, &in) && in.len &&
	       write_all(session->ours[0], in.data, in.len))
		;
	close(session->ours[0]);
	return NULL;
}

static void close_stream(struct session *session, int fd)
{
	close(session->ours[fd]);
	session->ours[fd] = -1;
}

static void handle_control_frame(struct session *session, int control)
{
	if (!frame_receive(control, &frame))
		give_up("the host", "it hung up");
	if (frame.type == FRAME_WINDOW)
		set_window(session, frame.value);
	else if (frame.type == FRAME_SIGNAL)
		kill(-session->child, (int)frame.value);
	else if (frame.type == FRAME_CLOSE)
		close_stream(session, frame.value == 1 ? 1 : 2);
}

/* Reaps orphans too. Returns the command's status as a shell would, or -1. */
static int reap(const struct session *session, int children)
{
	struct signalfd_siginfo info;
	int status;
	pid_t pid;

	if (read(children, &info, sizeof(info)) < 0)
		fail("signalfd");
	while ((pid = waitpid(-1, &status, WNOHANG)) > 0)
		if (pid == session->child)
			return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
	return -1;
}

/* When the command ends, this kills the other processes, but still forwards their output. */
static int poll_session(struct session *session, int control, int children)
{
	int status = -1;

	for (;;) {
		struct pollfd watch[WATCHES] = {
			{ -1 }, { session->ours[1], POLLIN }, { session->ours[2], POLLIN },
			[WATCH_CHILDREN] = { status < 0 ? children : -1, POLLIN },
			[WATCH_CONTROL] = { control, POLLIN },
		};

		if (!poll(watch, WATCHES, status < 0 ? -1 : 0))
			return status;
		for (int fd = 1; fd < 3; fd++)
			if (watch[fd].revents && !frame_forward(watch[fd].fd, control, fd, &frame))
				close_stream(session, fd);
		if (watch[WATCH_CONTROL].revents)
			handle_control_frame(session, control);
		if (watch[WATCH_CHILDREN].revents) {
			status = reap(session, children);
			/* This process is the guest's init, and they are the guest's processes. */
			if (status >= 0)
				kill(-1, SIGKILL);
		}
	}
}

/*
 * A process writes its shared mappings to the host as it exits, and sync() does not wait for
 * FUSE. So wait for all processes, until none exits and the host sends no reply for STUCK_MS.
 */
static void wait_for_orphans(int children)
{
	struct pollfd watch = { children, POLLIN };
	struct signalfd_siginfo info;
	pid_t pid;

	while ((pid = waitpid(-1, NULL, WNOHANG)) >= 0) {
		unsigned long before = share_replies;

		if (pid)
			continue;
		if (poll(&watch, 1, STUCK_MS) > 0 ? read(children, &info, sizeof(info)) < 0 :
						    share_replies == before)
			return;
	}
}

int run_session(const struct command *command, int control, int input)
{
	static struct session session;
	pthread_t thread;
	sigset_t signals;
	int children, status;

	sigemptyset(&signals);
	sigaddset(&signals, SIGCHLD);
	children = signalfd(-1, &signals, SFD_CLOEXEC);
	sigaddset(&signals, SIGPIPE);
	sigprocmask(SIG_BLOCK, &signals, NULL);

	session.input = input;
	open_streams(&session, command->terminals);
	set_window(&session, command->window);
	session.child = fork();
	if (!session.child)
		exec_command(&session, command);
	if (children < 0 || session.child < 0 ||
	    pthread_create(&thread, NULL, pump_input, &session))
		fail("starting the command");
	for (int fd = 0; fd < 3; fd++)
		close(session.theirs[fd]);
	status = poll_session(&session, control, children);
	wait_for_orphans(children);
	return status;
}
