// SPDX-License-Identifier: MIT
/*
 * Measures "wd gzip" and "wd gunzip" against pigz, in MB/s of uncompressed data. Each runs as a
 * process with its default options on all CPUs, from one temporary file to another.
 */
#include <fcntl.h>
#include <spawn.h>
#include <sys/stat.h>

#include "bench.h"

#define WD		"build/bin/wd"
/* A copy of the corpus is far longer than deflate's window, so it does not help the next. */
#define LEAST_SIZE	(32 * MIB)

static int plain, packed, out, unpacked;
static off_t plain_size;

static int temporary_file(void)
{
	char *path = FORMATTED("%s/wd-bench-XXXXXX", getenv("TMPDIR") ?: P_tmpdir);
	int fd = mkostemp(path, O_CLOEXEC);

	if (fd < 0 || unlink(path))
		err(1, "%s", path);
	return fd;
}

static off_t size_of(int fd)
{
	struct stat stat;

	MUST(!fstat(fd, &stat));
	return stat.st_size;
}

/* Returns the command's time in microseconds. */
static double filter(const char * const *command, int from, int to)
{
	posix_spawn_file_actions_t actions;
	double start;
	pid_t child;

	MUST(!lseek(from, 0, SEEK_SET) && !lseek(to, 0, SEEK_SET));
	MUST(!size_of(to) || !ftruncate(to, 0));
	MUST(!posix_spawn_file_actions_init(&actions) &&
	     !posix_spawn_file_actions_adddup2(&actions, from, STDIN_FILENO) &&
	     !posix_spawn_file_actions_adddup2(&actions, to, STDOUT_FILENO));
	start = now_us();
	if (posix_spawnp(&child, command[0], &actions, NULL, (char **)command, environ) ||
	    exit_status(child))
		errx(1, "%s failed", command[0]);
	posix_spawn_file_actions_destroy(&actions);
	return now_us() - start;
}

#define FILTER(from, to, ...)	filter((const char * const []){ __VA_ARGS__, NULL }, from, to)

static void load(void)
{
	struct bytes corpus = whole_corpus();

	if (plain_size)
		return;
	plain = temporary_file();
	packed = temporary_file();
	out = temporary_file();
	unpacked = temporary_file();
	for (; plain_size < LEAST_SIZE; plain_size += (off_t)corpus.len)
		MUST(write(plain, corpus.data, corpus.len) == corpus.len);
	FILTER(plain, packed, "pigz");
}

static void require_plain(int fd)
{
	struct bytes corpus = whole_corpus();
	uint8_t *copy = malloc(corpus.len);

	MUST(copy && size_of(fd) == plain_size);
	for (off_t at = 0; at < plain_size; at += (off_t)corpus.len)
		MUST(pread(fd, copy, corpus.len, at) == corpus.len &&
		     !memcmp(copy, corpus.data, corpus.len));
	free(copy);
}

double gzip_rate(struct trial *trial)
{
	double us, excess;

	load();
	us = trial->ours ? FILTER(plain, out, WD, "-d", trial->device, "gzip") :
			   FILTER(plain, out, "pigz");
	excess = (double)size_of(out) / (double)size_of(packed);
	if (excess > LARGER_BY)
		errx(1, "the output of wd gzip is %.3f times as large as pigz's", excess);
	FILTER(out, unpacked, "pigz", "-d");
	require_plain(unpacked);
	return (double)plain_size / us;
}

double gunzip_rate(struct trial *trial)
{
	double us;

	load();
	us = trial->ours ? FILTER(packed, unpacked, WD, "-d", trial->device, "gunzip") :
			   FILTER(packed, unpacked, "pigz", "-d");
	require_plain(unpacked);
	return (double)plain_size / us;
}
