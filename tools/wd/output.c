// SPDX-License-Identifier: MIT
/* Writes an output file, which gets its name only when it is complete and on the disk. */
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <sys/random.h>

#include "tool.h"

#define FD_PATH_SIZE	32

static const int fatal_signals[] = {
	SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGTERM, SIGXCPU, SIGALRM, SIGUSR1, SIGUSR2,
};

/* This is set just before the file gets the name, so that a signal cannot leave the file behind. */
static volatile sig_atomic_t temporary_exists;
static char temporary[PATH_MAX + 32];

static void remove_and_die(int signo)
{
	if (temporary_exists)
		unlink(temporary);
	raise(signo);
}

static void catch_signals(void)
{
	struct sigaction action = { .sa_handler = remove_and_die, .sa_flags = SA_RESETHAND }, old;

	for (size_t i = 0; i < ARRAY_SIZE(fatal_signals); i++) {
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

static int open_directory_of(const char *path, int flags)
{
	char directory[PATH_MAX + 2];

	snprintf(directory, sizeof(directory), "%.*s.", (int)(basename(path) - path), path);
	return open(directory, flags, 0600);
}

static const char *fd_path(char *path, int fd)
{
	snprintf(path, FD_PATH_SIZE, "/proc/self/fd/%d", fd);
	return path;
}

/* A file with no name disappears even after SIGKILL. Giving it a name later needs /proc. */
static int open_unnamed(const char *path)
{
	int fd = open_directory_of(path, O_TMPFILE | O_WRONLY);
	char name[FD_PATH_SIZE];

	if (fd < 0 || !access(fd_path(name, fd), F_OK))
		return fd;
	close(fd);
	return -1;
}

static int open_temporary(const char *path)
{
	unsigned long long random;
	int fd;

	if (getrandom(&random, sizeof(random), 0) < 0)
		return -1;
	snprintf(temporary, sizeof(temporary), "%.*s.wd-%016llx", (int)(basename(path) - path),
		 path, random);
	fd = open_unnamed(path);
	if (fd >= 0)
		return fd;
	temporary_exists = true;
	fd = open(temporary, O_WRONLY | O_CREAT | O_EXCL, 0600);
	temporary_exists = fd >= 0;
	return fd;
}

enum outcome output_create(struct output *output, const char *path, bool replace)
{
	struct stat existing;

	if (!lstat(path, &existing)) {
		if (!replace)
			return refuse_to_replace(path);
	} else if (errno != ENOENT) {
		return report(FAILURE, "%s: %s", path, strerror(errno));
	}
	catch_signals();
	*output = (struct output){ .name = path, .fd = open_temporary(path) };
	return output->fd >= 0 ? SUCCESS : report(FAILURE, "%s: %s", path, strerror(errno));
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
			output->failed = true;
			return false;
		}
	}
	return true;
}

/* A failure to set the owner is ignored. Returns 0, or the errno from setting the mode or times. */
static int copy_attributes(int fd, const struct stat *like)
{
	const struct timespec times[] = { like->st_atim, like->st_mtim };
	mode_t mode = like->st_mode & 0777;
	int err;

	/* Another group must not get the access that was meant for the input's. */
	if (fchown(fd, like->st_uid, like->st_gid) && fchown(fd, -1, like->st_gid))
		mode &= ~0070 | mode << 3;
	err = fchmod(fd, mode) ? errno : 0;
	return futimens(fd, times) ? errno : err;
}

/* Some file systems report a failed write only at fsync() or close(). */
static int close_temporary(struct output *output)
{
	char name[FD_PATH_SIZE];
	int fd = output->fd;

	if (!temporary_exists) {
		temporary_exists = true;
		if (linkat(AT_FDCWD, fd_path(name, fd), AT_FDCWD, temporary, AT_SYMLINK_FOLLOW))
			return -1;
	}
	/* Sync after the link, so that the link count reaches the disk too. */
	if (fsync(fd) && errno != EINVAL)
		return -1;
	output->fd = -1;
	return close(fd);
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

	output->attributes_error = copy_attributes(output->fd, like);
	if (close_temporary(output) || give_name(output->name, replace))
		outcome = errno == EEXIST ? refuse_to_replace(output->name) :
			  report(FAILURE, "%s: %s", output->name, strerror(errno));
	else
		temporary_exists = false;
	output_discard(output);
	return outcome;
}

void output_discard(struct output *output)
{
	if (output->fd >= 0)
		close(output->fd);
	if (temporary_exists)
		unlink(temporary);
	temporary_exists = false;
}

/* Until its directory is on the disk too, a crash can lose the file that was committed. */
enum outcome output_sync_name(const char *path)
{
	int fd = open_directory_of(path, O_RDONLY | O_DIRECTORY);
	enum outcome outcome = SUCCESS;

	/* A directory that we may write and not read cannot be synced alone. */
	if (fd < 0 && errno == EACCES)
		sync();
	else if (fd < 0 || (fsync(fd) && errno != EINVAL))
		outcome = report(FAILURE, "%s: cannot sync its directory: %s", path,
				 strerror(errno));
	if (fd >= 0)
		close(fd);
	return outcome;
}
