// SPDX-License-Identifier: MIT
/*
 * usage: interleave PROGRAM [ARGUMENT]...
 *
 * Runs a test program, and puts the kernel's messages among its lines.
 *
 * The program writes to a pipe that holds one write, and the log is read before
 * the pipe is. A test's result is thus still in the pipe, and the line that
 * announces the next test waits, while we read what that test made the kernel say.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <syslog.h>
#include <unistd.h>

/* Shows what is new of level "warning" and above. A record is "LEVEL,...;TEXT\n". */
static void copy_log(int kmsg)
{
	char record[8192], *text;
	ssize_t len;

	while ((len = read(kmsg, record, sizeof(record) - 1)) > 0 || errno == EPIPE) {
		if (len < 0) {
			puts("# kernel: (some messages were overwritten)");
			continue;
		}
		record[len] = '\0';
		text = strchr(record, ';');
		if (text && LOG_PRI(strtol(record, NULL, 10)) <= LOG_WARNING)
			printf("# kernel: %.*s\n", (int)strcspn(text + 1, "\n"), text + 1);
	}
}

/* Keeps a part of a line back, so that the kernel's lines do not cut it. */
static void copy_output(int output)
{
	static char line[PIPE_BUF];
	static size_t have;
	char packet[PIPE_BUF];
	ssize_t len = read(output, packet, sizeof(packet));

	for (ssize_t i = 0; i < len; i++) {
		if (packet[i] != '\n')
			line[have++] = packet[i];
		if (packet[i] == '\n' || have == sizeof(line)) {
			printf("%.*s\n", (int)have, line);
			have = 0;
		}
	}
}

static pid_t start(char **argv, int *output)
{
	int ends[2];
	pid_t child;

	if (pipe2(ends, O_DIRECT | O_CLOEXEC) || fcntl(ends[0], F_SETPIPE_SZ, PIPE_BUF) < 0 ||
	    fcntl(ends[0], F_SETFL, O_NONBLOCK))
		err(125, "pipe");
	child = fork();
	if (child < 0)
		err(125, "fork");
	if (!child) {
		dup2(ends[1], STDOUT_FILENO);
		dup2(ends[1], STDERR_FILENO);
		execv(argv[0], argv);
		err(127, "%s", argv[0]);
	}
	*output = ends[0];
	return child;
}

int main(int argc, char **argv)
{
	/* The program's end counts, and not the pipe's, which a stuck test may hold. */
	struct pollfd watch[] = { { -1, POLLIN }, { -1, POLLIN }, { -1, POLLIN } };
	int *kmsg = &watch[0].fd, *output = &watch[1].fd, status;
	pid_t child;

	if (argc < 2)
		errx(125, "usage: interleave PROGRAM [ARGUMENT]...");
	*kmsg = open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (*kmsg < 0 || lseek(*kmsg, 0, SEEK_END) < 0)
		err(125, "/dev/kmsg");
	child = start(argv + 1, output);
	watch[2].fd = (int)syscall(SYS_pidfd_open, child, 0);
	if (watch[2].fd < 0)
		err(125, "pidfd_open");

	while (!watch[2].revents) {
		if (poll(watch, 3, -1) < 0)
			err(125, "poll");
		copy_log(*kmsg);
		if (watch[1].revents)
			copy_output(*output);
		fflush(stdout);
	}
	copy_output(*output);
	waitpid(child, &status, 0);
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
