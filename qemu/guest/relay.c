// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Runs QEMU for wd-vm, and relays the streams, signals and exit status of the guest's command.
 *
 * usage: relay -t SECONDS -o OUTCOME -d DIRECTORY [-r ROOT]
 *              [-a ARG | -e VAR | -m MODULE -p PARAMETERS]... -- QEMU...
 *
 * QEMU finds the four ports' sockets as descriptors 3 to 6, and its messages go
 * to OUTCOME.log. Any exit status could be the command's own, so how the run ended
 * is written to the file OUTCOME: "exit N", "signal N", "timeout", "key" or "lost".
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include "channel.h"
#include "server/server.h"

#define OPTIONS		"+t:o:d:r:a:e:m:p:"
#define GRACE_SECONDS	10	/* to end after a signal, or to power off */

enum { PORT_CONTROL, PORT_INPUT, PORT_SHARE, PORT_CLOCK, PORTS };

static int control, input, clock_port;
static pthread_mutex_t control_lock = PTHREAD_MUTEX_INITIALIZER;
static pid_t qemu, server;
static const char *outcome_path;
static uint32_t terminals;
static struct termios cooked;
static _Atomic int last_signal;

static void send_control(enum frame_type type, uint32_t value, const char *text)
{
	pthread_mutex_lock(&control_lock);
	frame_send(control, type, value, text, text ? strlen(text) : 0);
	pthread_mutex_unlock(&control_lock);
}

static void send_window_size(void)
{
	struct winsize size;

	if (!ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) || !ioctl(STDERR_FILENO, TIOCGWINSZ, &size))
		send_control(FRAME_WINDOW, (uint32_t)size.ws_row << 16 | size.ws_col, NULL);
}

/* A program that was killed may have left the alternate screen on, a colour set, or no cursor. */
static void restore_terminal(bool cut_short)
{
	static const char plain[] = "\033[?1047l\033[?25h\033[m\r\n";

	if (cut_short && strcmp(getenv("TERM") ?: "dumb", "dumb") != 0)
		write_all(STDOUT_FILENO, plain, strlen(plain));
	tcsetattr(STDIN_FILENO, TCSADRAIN, &cooked);
}

/* The file server exits after the guest's last write, and that releases the guest's locks. */
static void end_server(void)
{
	for (int ms = 0; ms < GRACE_SECONDS * 1000; ms++) {
		if (waitpid(server, NULL, WNOHANG))
			return;
		usleep(1000);
	}
	kill(server, SIGKILL);
}

static _Noreturn void finish(const char *how, int number)
{
	static pthread_mutex_t once = PTHREAD_MUTEX_INITIALIZER;
	int fd;

	pthread_mutex_lock(&once);
	kill(qemu, SIGKILL);
	waitpid(qemu, NULL, 0);
	end_server();
	if (is_interactive(terminals))
		restore_terminal(strcmp(how, "exit") != 0);
	fd = open(outcome_path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
	if (fd < 0 || dprintf(fd, "%s %d\n", how, number) < 0)
		err(1, "%s", outcome_path);
	_exit(0);
}

static void *pump_input(void *unused)
{
	static struct frame frame;

	if (!is_interactive(terminals)) {
		while (frame_forward(STDIN_FILENO, input, STDIN_FILENO, &frame))
			;
	} else if (keyboard_forward(input)) {
		finish("key", 0);
	}
	frame_send(input, FRAME_DATA, STDIN_FILENO, NULL, 0);
	return NULL;
}

static void *serve_clock(void *unused)
{
	clock_serve(clock_port);
	return NULL;
}

/* The first signal goes to the command, which gets time to clean up. A second ends the run. */
static void *watch_signals(void *set)
{
	for (;;) {
		int signo = sigwaitinfo(set, NULL);

		if (signo == SIGWINCH) {
			send_window_size();
		} else if (signo > 0 && last_signal) {
			finish("signal", last_signal);
		} else if (signo == SIGALRM) {
			finish("timeout", 0);
		} else if (signo > 0) {
			last_signal = signo;
			alarm(GRACE_SECONDS);
			send_control(FRAME_SIGNAL, signo, NULL);
		}
	}
}

/* Returns the command's exit status, or -1 if the guest ended before it. */
static int pump_output(void)
{
	static struct frame frame;
	bool closed[3] = { 0 }, lost = false;

	while (frame_receive(control, &frame)) {
		int fd = frame.value == STDOUT_FILENO ? STDOUT_FILENO : STDERR_FILENO;

		if (frame.type == FRAME_EXIT)
			return lost && !frame.value ? 1 : (int)frame.value;
		if (closed[fd] || write_all(fd, frame.data, frame.len))
			continue;
		if (errno != EPIPE) {
			warn("cannot write the command's output");
			lost = true;
		}
		closed[fd] = true;
		send_control(FRAME_CLOSE, fd, NULL);
	}
	return -1;
}

/* The child ends with us, gets no signal from the terminal, and prints to the log. */
static pid_t fork_child(int log)
{
	pid_t pid = fork();

	if (pid < 0)
		err(1, "fork");
	if (pid)
		return pid;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	/* Do not use setsid(): the scheduler would ignore nice in a new session. */
	setpgid(0, 0);
	dup2(log, STDOUT_FILENO);
	dup2(log, STDERR_FILENO);
	if (!freopen("/dev/null", "r", stdin))
		err(127, "/dev/null");
	return 0;
}

static _Noreturn void exec_qemu(char **argv, int ports[PORTS][2])
{
	int moved[PORTS];

	/* First move the descriptors above the numbers that they are about to get. */
	for (int i = 0; i < PORTS; i++)
		moved[i] = fcntl(ports[i][1], F_DUPFD_CLOEXEC, 10);
	for (int i = 0; i < PORTS; i++)
		if (moved[i] < 0 || dup2(moved[i], 3 + i) < 0)
			err(127, "cannot set QEMU's descriptors up");
	execvp(argv[0], argv);
	err(127, "%s", argv[0]);
}

static void start_children(char **qemu_argv, const char *directory)
{
	int ports[PORTS][2], log;
	char *log_path;

	for (int i = 0; i < PORTS; i++)
		if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ports[i]))
			err(1, "cannot make the guest's ports");
	if (asprintf(&log_path, "%s.log", outcome_path) < 0)
		err(1, "asprintf");
	log = open(log_path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
	if (log < 0)
		err(1, "%s", log_path);
	free(log_path);

	qemu = fork_child(log);
	if (!qemu)
		exec_qemu(qemu_argv, ports);
	for (int i = 0; i < PORTS; i++)
		close(ports[i][1]);
	server = fork_child(log);
	if (!server)
		serve_directory(directory, ports[PORT_SHARE][0]);
	close(ports[PORT_SHARE][0]);
	close(log);
	control = ports[PORT_CONTROL][0];
	input = ports[PORT_INPUT][0];
	clock_port = ports[PORT_CLOCK][0];
}

static void send_command(int argc, char **argv)
{
	int option;

	optind = 1;
	while ((option = getopt(argc, argv, OPTIONS)) != -1) {
		if (option == 'a')
			send_control(FRAME_ARG, 0, optarg);
		else if (option == 'e')
			send_control(FRAME_ENV, 0, optarg);
		else if (option == 'd')
			send_control(FRAME_DIRECTORY, 0, optarg);
		else if (option == 'r')
			send_control(FRAME_ROOT, 0, optarg);
		else if (option == 'm')
			send_control(FRAME_MODULE, 0, optarg);
		else if (option == 'p')
			send_control(FRAME_PARAMETERS, 0, optarg);
	}
	send_window_size();
	send_control(FRAME_START, terminals, NULL);
}

static void take_terminal(void)
{
	struct termios raw;

	for (int fd = 0; fd < 3; fd++) {
		/* If a standard stream is closed, the next open would take its number. */
		if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) != fd)
			err(1, "/dev/null");
		terminals |= isatty(fd) << fd;
	}
	/* In the background, the terminal is not ours to read or to set. */
	if (terminals & 1 && tcgetpgrp(STDIN_FILENO) != getpgrp())
		terminals &= ~1U;
	if (!is_interactive(terminals))
		return;
	tcgetattr(STDIN_FILENO, &cooked);
	raw = cooked;
	cfmakeraw(&raw);
	tcsetattr(STDIN_FILENO, TCSADRAIN, &raw);
}

int main(int argc, char **argv)
{
	static const int watched[] = { SIGALRM, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGWINCH };
	static sigset_t signals;
	const char *directory = NULL;
	unsigned int timeout = 0;
	int option, status;
	pthread_t thread;

	while ((option = getopt(argc, argv, OPTIONS)) != -1) {
		if (option == 't')
			timeout = strtoul(optarg, NULL, 10);
		else if (option == 'o')
			outcome_path = optarg;
		else if (option == 'd')
			directory = optarg;
		else if (option == '?')
			return 2;
	}
	if (!outcome_path || !directory || optind == argc)
		errx(2, "this is a part of wd-vm; run that");

	take_terminal();
	start_children(argv + optind, directory);
	prctl(PR_SET_PDEATHSIG, SIGHUP);
	signal(SIGPIPE, SIG_IGN);
	signal(SIGTTIN, SIG_IGN);
	sigemptyset(&signals);
	for (size_t i = 0; i < sizeof(watched) / sizeof(watched[0]); i++)
		sigaddset(&signals, watched[i]);
	pthread_sigmask(SIG_BLOCK, &signals, NULL);
	alarm(timeout);
	if (pthread_create(&thread, NULL, watch_signals, &signals) ||
	    pthread_create(&thread, NULL, pump_input, NULL) ||
	    pthread_create(&thread, NULL, serve_clock, NULL))
		finish("lost", 0);

	send_command(argc, argv);
	status = pump_output();
	if (status < 0)
		finish("lost", 0);

	/* The kernel's last messages are in the log once it has powered off. */
	send_control(FRAME_BYE, 0, NULL);
	alarm(GRACE_SECONDS);
	pump_output();
	finish("exit", status);
}
