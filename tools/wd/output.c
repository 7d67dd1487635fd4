// SPDX-License-Identifier: MIT
/* An output file gets its name only when it is whole and on the disk. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "tool.h"

static const int fatal_signals[] = { SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGTERM, SIGXCPU };

static char temporary[PATH_MAX];
static volatile sig_atomic_t temporary_exists;

static void remove_and_die(int signo)
{
	if (temporary_exists)
		unlink(temporary);
	raise(signo);
}

static void catch_signals(sigset_t *caught)
{
	struct sigaction action = { .sa_handler = remove_and_die, .sa_flags = SA_RESETHAND }, old;

	sigemptyset(caught);
	for (size_t i = 0; i < sizeof(fatal_signals) / sizeof(fatal_signals[0]); i++) {
		sigaddset(caught, fatal_signals[i]);
		if (!sigaction(fatal_signals[i], NULL, &old) && old.sa_handler != SIG_IGN)
			sigaction(fatal_signals[i], &action, NULL);
	}
	/* A file that grows too large is then an error like any other. */
	signal(SIGXFSZ, SIG_IGN);
}

static enum outcome refuse_to_replace(const char *path)
{
	return report(WARNING, "%s already exists; not overwritten (-f overwrites it)", path);
}

enum outcome output_create(struct output *output, const char *path, bool replace)
{
	int directory = (int)(basename(path) - path);
	sigset_t signals, old;
	struct stat existing;

	if (!lstat(path, &existing)) {
		if (!replace)
			return refuse_to_replace(path);
	} else if (errno != ENOENT) {
		return report(FAILURE, "%s: %s", path, strerror(errno));
	}

	snprintf(temporary, sizeof(temporary), "%.*s.wd-XXXXXX", directory, path);
	catch_signals(&signals);
	sigprocmask(SIG_BLOCK, &signals, &old);
	*output = (struct output){ .name = path, .fd = mkstemp(temporary) };
	temporary_exists = output->fd >= 0;
	if (!temporary_exists)
		report(FAILURE, "%s: %s", path, strerror(errno));
	sigprocmask(SIG_SETMASK, &old, NULL);
	return temporary_exists ? SUCCESS : FAILURE;
}

bool output_write(struct output *output, const void *data, size_t len)
{
	struct pollfd room = { .fd = output->fd, .events = POLLOUT };

	for (size_t done = 0; done < len && output->fd >= 0;) {
		ssize_t n = write(output->fd, (const char *)data + done, len - done);

		if (n >= 0) {
			done += n;
		} else if (errno == EAGAIN || errno == EINTR) {
			poll(&room, 1, -1);
		} else {
			report(FAILURE, "%s: %s", output->name, strerror(errno));
			return false;
		}
	}
	return true;
}

/* Only root can give a file away, and some file systems have none of this. */
static void copy_attributes(int fd, const struct stat *like)
{
	const struct timespec times[] = { like->st_atim, like->st_mtim };
	mode_t mode = like->st_mode & 01777;

	/* Another group must not get the access that was meant for the input's. */
	if (fchown(fd, like->st_uid, like->st_gid) && fchown(fd, -1, like->st_gid))
		mode &= ~0070 | mode << 3;
	fchmod(fd, mode);
	futimens(fd, times);
}

static int give_name(const char *path, bool replace)
{
	if (!renameat2(AT_FDCWD, temporary, AT_FDCWD, path, replace ? 0 : RENAME_NOREPLACE))
		return 0;
	if (replace || errno != EINVAL)
		return -1;
	/* This file system cannot check and rename in one step. */
	if (access(path, F_OK))
		return rename(temporary, path);
	errno = EEXIST;
	return -1;
}

enum outcome output_commit(struct output *output, const struct stat *like, bool replace)
{
	enum outcome outcome = SUCCESS;

	copy_attributes(output->fd, like);
	if ((fsync(output->fd) && errno != EINVAL) || give_name(output->name, replace))
		outcome = errno == EEXIST ? refuse_to_replace(output->name) :
			  report(FAILURE, "%s: %s", output->name, strerror(errno));
	else
		temporary_exists = false;
	output_discard(output);
	return outcome;
}

void output_discard(struct output *output)
{
	close(output->fd);
	if (temporary_exists)
		unlink(temporary);
	temporary_exists = false;
}
