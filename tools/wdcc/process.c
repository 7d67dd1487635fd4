// SPDX-License-Identifier: MIT
/* The programs that wdcc runs, the files that it leaves between them, and its own. */
#include <errno.h>
#include <libgen.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "wdcc.h"

static const int fatal_signals[] = { SIGHUP, SIGINT, SIGPIPE, SIGTERM };

/* The directory, and then its files. Signals are blocked while it changes. */
static struct words temporaries;

/* Returns whether it succeeded. If not, it has said why. */
bool run(const struct words *words)
{
	int status, err;
	pid_t pid;

	err = posix_spawn(&pid, words->at[0], NULL, NULL, (char **)words->at, environ);
	if (err)
		die("cannot start %s: %s (install clang-19 and lld-19)", words->at[0],
		    strerror(err));
	while (waitpid(pid, &status, 0) < 0)
		if (errno != EINTR)
			die("cannot wait for %s: %s", words->at[0], strerror(errno));
	if (WIFSIGNALED(status))
		die("%s ended with %s", words->at[0], strsignal(WTERMSIG(status)));
	return !WEXITSTATUS(status);
}

static void remove_temporaries(void)
{
	for (size_t i = 1; i < temporaries.count; i++)
		unlink(temporaries.at[i]);
	rmdir(temporaries.at[0]);
}

static void interrupted(int signo)
{
	remove_temporaries();
	signal(signo, SIG_DFL);
	raise(signo);
}

static void make_directory(void)
{
	const char *parent = getenv("TMPDIR");
	char *directory = text("%s/wdcc-XXXXXX", parent && *parent ? parent : "/tmp");

	if (!mkdtemp(directory))
		die("cannot make %s: %s (set TMPDIR)", directory, strerror(errno));
	add_word(&temporaries, directory);
	atexit(remove_temporaries);
	for (size_t i = 0; i < sizeof(fatal_signals) / sizeof(int); i++)
		if (signal(fatal_signals[i], interrupted) == SIG_IGN)
			signal(fatal_signals[i], SIG_IGN);
}

/* A new path that ends with @name, which the linker's messages will show. */
const char *temporary(const char *name)
{
	sigset_t all, before;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &before);
	if (!temporaries.count)
		make_directory();
	add_word(&temporaries, text("%s/%zu-%.200s", temporaries.at[0], temporaries.count, name));
	sigprocmask(SIG_SETMASK, &before, NULL);
	return temporaries.at[temporaries.count - 1];
}

/* @path is below the directory that has wdcc in its bin. */
char *installed(const char *path)
{
	static const char *prefix;

	if (!prefix) {
		char *self = realpath("/proc/self/exe", NULL);

		if (!self)
			die("cannot find where wdcc is: /proc/self/exe: %s", strerror(errno));
		prefix = dirname(dirname(self));
	}
	return text("%s/%s", prefix, path);
}

/* Once installed, wdcc's own lib has only links to the libraries. */
char *library_directory(void)
{
	char *link = installed("lib/libwda.so.0"), *library = realpath(link, NULL);

	if (!library)
		die("cannot find %s: %s; install WarpDrive's libraries", link, strerror(errno));
	return dirname(library);
}
