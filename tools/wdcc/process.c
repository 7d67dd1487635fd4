// SPDX-License-Identifier: MIT
/* Runs other programs, keeps their temporary files, and finds wdcc's installed files. */
#include <dirent.h>
#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>

#include "wdcc.h"

static const int fatal_signals[] = { SIGHUP, SIGINT, SIGPIPE, SIGTERM };

/* The directory of all temporary files: our own, and those that clang names. */
static char *scratch;

bool verbose;

/* A command that is too long for the kernel gets its arguments in a response file. */
static int start(pid_t *pid, const struct words *words, const posix_spawn_file_actions_t *actions)
{
	struct words arguments = { words->at + 1, words->count - 1 };
	const char *shorter[3] = { words->at[0] };
	int err = posix_spawnp(pid, words->at[0], actions, NULL, (char **)words->at, environ);

	if (err != E2BIG)
		return err;
	shorter[1] = text("@%s", temporary("arguments"));
	write_words(shorter[1] + 1, &arguments);
	return posix_spawnp(pid, shorter[0], actions, NULL, (char **)shorter, environ);
}

/* Its standard error goes to the file @errors, unless that is NULL. */
bool run_into(const struct words *words, const char *errors)
{
	posix_spawn_file_actions_t actions;
	int status, err;
	pid_t pid;

	if (posix_spawn_file_actions_init(&actions) ||
	    (errors && posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, errors,
							O_WRONLY | O_CREAT, 0600)))
		die("out of memory");
	err = start(&pid, words, &actions);
	posix_spawn_file_actions_destroy(&actions);
	if (err)
		die("cannot start %s: %s (install clang-19, lld-19 and gcc)",
		    words->at[0], strerror(err));
	while (waitpid(pid, &status, 0) < 0)
		if (errno != EINTR)
			die("cannot wait for %s: %s", words->at[0], strerror(errno));
	if (WIFSIGNALED(status))
		die("%s ended with %s", words->at[0], strsignal(WTERMSIG(status)));
	return !WEXITSTATUS(status);
}

/* Returns whether it succeeded. If not, it has said why. */
bool run(const struct words *words)
{
	return run_into(words, NULL);
}

/* -v shows these, and not the device's link: CMake would take that for the program's. */
bool run_for_cpu(const struct words *words)
{
	if (verbose)
		print_words(stderr, words);
	return run(words);
}

/* A signal handler calls this, so it cannot use readdir(). */
static void remove_temporaries(void)
{
	char entries[4096] __attribute__((aligned(8)));
	int directory = open(scratch, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	const struct dirent64 *entry;
	ssize_t size;

	if (directory < 0)
		return;
	/* NOLINTNEXTLINE(bugprone-signal-handler): it is only a system call. */
	while ((size = getdents64(directory, entries, sizeof(entries))) > 0) {
		for (ssize_t at = 0; at < size; at += entry->d_reclen) {
			entry = (void *)(entries + at);
			unlinkat(directory, entry->d_name, 0);
		}
	}
	close(directory);
	rmdir(scratch);
}

static void interrupted(int signo)
{
	remove_temporaries();
	signal(signo, SIG_DFL);
	raise(signo);
}

/* Like gcc, this skips a directory that cannot be written. */
static void make_directory(void)
{
	const char *const places[] = { getenv("TMPDIR"), "/tmp", "/var/tmp", "." };

	for (size_t i = 0; !scratch && i < sizeof(places) / sizeof(places[0]); i++)
		if (places[i] && *places[i])
			scratch = mkdtemp(text("%s/wdcc-XXXXXX", places[i]));
	if (!scratch)
		die("cannot make a temporary directory: %s (set TMPDIR)", strerror(errno));
	setenv("TMPDIR", scratch, 1);
	atexit(remove_temporaries);
	for (size_t i = 0; i < sizeof(fatal_signals) / sizeof(int); i++)
		if (signal(fatal_signals[i], interrupted) == SIG_IGN)
			signal(fatal_signals[i], SIG_IGN);
}

/* A new path that ends with @name. The programs that run afterwards keep their files beside it. */
const char *temporary(const char *name)
{
	static size_t count;
	sigset_t all, before;

	if (!scratch) {
		sigfillset(&all);
		sigprocmask(SIG_BLOCK, &all, &before);
		make_directory();
		sigprocmask(SIG_SETMASK, &before, NULL);
	}
	return text("%s/%zu-%s", scratch, ++count, name);
}

/* Returns the full path of @path, relative to the parent of wdcc's bin directory. */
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
