// SPDX-License-Identifier: MIT
/*
 * Appends, locks, shared mappings and renames in the working directory. vm.sh runs this on the
 * host, which shows that it asks for nothing more than Linux gives, and then in the guest.
 */
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "../../support/harness.h"
#include "../../support/support.h"

#define PROCESSES	4
#define ROUNDS		25
/* No divisor of a page, so that records lie across pages. */
#define RECORD		1000

FIXTURE(files) {
	int fd;		/* "file", which is empty */
};

FIXTURE_SETUP(files)
{
	ASSERT_EQ(0, mkdir(_metadata->name, 0755));
	ASSERT_EQ(0, chdir(_metadata->name));
	self->fd = open("file", O_RDWR | O_CREAT, 0644);
	ASSERT_LE(0, self->fd);
}

FIXTURE_TEARDOWN(files)
{
}

static int must_open(const char *name, int flags)
{
	int fd = open(name, flags, 0644);

	MUST(fd >= 0);
	return fd;
}

static void put(const char *name, const char *text)
{
	int fd = must_open(name, O_WRONLY | O_CREAT | O_TRUNC);

	MUST(write(fd, text, strlen(text)) == (ssize_t)strlen(text) && !close(fd));
}

static const char *text_of(int fd)
{
	static char text[64];
	ssize_t len = pread(fd, text, sizeof(text) - 1, 0);

	text[len < 0 ? 0 : len] = '\0';
	return text;
}

static const char *text_in(const char *name)
{
	int fd = must_open(name, O_RDONLY);
	const char *text = text_of(fd);

	close(fd);
	return text;
}

static void *map(int fd)
{
	void *memory = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	MUST(memory != MAP_FAILED);
	return memory;
}

/* Each process has its own number, and goes through its work ROUNDS times. */
static bool in_parallel(void (*work)(int number))
{
	pid_t children[PROCESSES];
	bool fine = true;

	for (int i = 0; i < PROCESSES; i++) {
		children[i] = fork_tied();
		if (children[i])
			continue;
		for (int round = 0; round < ROUNDS; round++)
			work(i);
		_exit(0);
	}
	for (int i = 0; i < PROCESSES; i++)
		fine &= !exit_status(children[i]);
	return fine;
}

static void append_record(int number)
{
	int fd = must_open("log", O_CREAT | O_APPEND | (number % 2 ? O_RDWR : O_WRONLY));
	char record[RECORD];

	memset(record, 'a' + number, RECORD);
	MUST(write(fd, record, RECORD) == RECORD && !close(fd));
}

TEST_F(files, appends_arrive_whole)
{
	int counts[PROCESSES] = { 0 };
	struct bytes log;

	ASSERT_TRUE(in_parallel(append_record));
	log = read_file("log");
	ASSERT_EQ(PROCESSES * ROUNDS * RECORD, log.len);
	for (size_t at = 0; at < log.len; at += RECORD) {
		ASSERT_TRUE(all_are(log.data + at, log.data[at], RECORD));
		ASSERT_GT(PROCESSES, (unsigned int)(log.data[at] - 'a'));
		counts[log.data[at] - 'a']++;
	}
	for (int i = 0; i < PROCESSES; i++)
		EXPECT_EQ(ROUNDS, counts[i]);
}

/* Reads "log" as it grows, until it has the total length. */
static bool follows_without_gaps(void (*work)(int number), size_t total)
{
	int fd = must_open("log", O_CREAT | O_RDONLY);
	pid_t writers = fork_tied();
	char data[4 * RECORD];
	ssize_t len;

	if (!writers)
		_exit(!in_parallel(work));
	/* It does not sleep, so that it reads in the middle of writes. */
	for (size_t seen = 0; seen < total; seen += len) {
		len = read(fd, data, sizeof(data));
		if (len < 0 || memchr(data, 0, len))
			return false;
	}
	return !exit_status(writers);
}

TEST_F(files, a_reader_that_follows_appends_sees_only_what_was_written)
{
	EXPECT_TRUE(follows_without_gaps(append_record, (size_t)PROCESSES * ROUNDS * RECORD));
}

TEST_F(files, a_reader_that_comes_after_an_appender_sees_only_what_was_written)
{
	must_open("log", O_CREAT | O_APPEND | O_WRONLY);
	EXPECT_TRUE(follows_without_gaps(append_record, (size_t)PROCESSES * ROUNDS * RECORD));
}

static void write_on_or_read_all(int number)
{
	static int fd;

	if (number) {
		struct bytes log = read_file("log");

		MUST(!memchr(log.data, 0, log.len));
		return;
	}
	fd = fd ?: must_open("log", O_WRONLY);
	for (int i = 0; i < 10; i++)
		MUST(dprintf(fd, "%*d", RECORD, i) == RECORD);
}

TEST_F(files, readers_of_a_growing_file_see_only_what_was_written)
{
	EXPECT_TRUE(follows_without_gaps(write_on_or_read_all, 10UL * ROUNDS * RECORD));
}

TEST_F(files, appending_can_be_switched_on_and_off)
{
	int fd = must_open("log", O_CREAT | O_WRONLY | O_APPEND);

	ASSERT_EQ(3, write(fd, "abc", 3));
	ASSERT_EQ(0, fcntl(fd, F_SETFL, 0));
	ASSERT_EQ(1, pwrite(fd, "A", 1, 0));
	ASSERT_EQ(0, fcntl(fd, F_SETFL, O_APPEND));
	ASSERT_EQ(1, pwrite(fd, "d", 1, 0));
	EXPECT_STREQ("Abcd", text_in("log"));
}

static int lock(int fd, int command, short type, off_t start, off_t len)
{
	struct flock range = { .l_type = type, .l_start = start, .l_len = len };

	return fcntl(fd, command, &range) ? errno : 0;
}

static void count_and_close(int fd)
{
	int count = 0;

	MUST(pread(fd, &count, sizeof(count), 0) >= 0);
	count++;
	MUST(pwrite(fd, &count, sizeof(count), 0) == sizeof(count) && !close(fd));
}

static void count_under_flock(int number)
{
	int fd = must_open("file", O_RDWR);

	MUST(!flock(fd, LOCK_EX));
	count_and_close(fd);
}

static void count_under_fcntl(int number)
{
	int fd = must_open("file", O_RDWR);

	MUST(!lock(fd, number % 2 ? F_SETLKW : F_OFD_SETLKW, F_WRLCK, 0, 0));
	count_and_close(fd);
}

TEST_F(files, a_lock_guards_a_count)
{
	ASSERT_TRUE(in_parallel(count_under_flock));
	EXPECT_EQ(PROCESSES * ROUNDS, *(int *)read_file("file").data);
	ASSERT_TRUE(in_parallel(count_under_fcntl));
	EXPECT_EQ(2 * PROCESSES * ROUNDS, *(int *)read_file("file").data);
}

static bool sees_parent_s_lock(int fd, short type, off_t start, off_t len)
{
	struct flock found = { .l_type = F_WRLCK };

	return !fcntl(fd, F_GETLK, &found) && found.l_pid == getppid() && found.l_type == type &&
	       found.l_start == start && found.l_len == len;
}

TEST_F(files, a_lock_has_its_range_its_type_and_its_holder)
{
	ASSERT_EQ(0, lock(self->fd, F_SETLK, F_RDLCK, 10, 5));
	EXPECT_EQ(0, IN_CHILD(lock(self->fd, F_SETLK, F_RDLCK, 0, 0)));
	EXPECT_EQ(0, IN_CHILD(lock(self->fd, F_SETLK, F_WRLCK, 15, 0)));
	EXPECT_EQ(EAGAIN, IN_CHILD(lock(self->fd, F_SETLK, F_WRLCK, 14, 1)));
	EXPECT_EQ(1, IN_CHILD(sees_parent_s_lock(self->fd, F_RDLCK, 10, 5)));
}

TEST_F(files, a_close_ends_the_locks_of_the_process_but_not_of_another_open_file)
{
	ASSERT_EQ(0, lock(self->fd, F_SETLK, F_WRLCK, 0, 1));
	ASSERT_EQ(0, lock(self->fd, F_OFD_SETLK, F_WRLCK, 1, 1));
	close(must_open("file", O_RDONLY));
	EXPECT_EQ(0, IN_CHILD(lock(self->fd, F_SETLK, F_WRLCK, 0, 1)));
	EXPECT_EQ(EAGAIN, IN_CHILD(lock(self->fd, F_SETLK, F_WRLCK, 1, 1)));
}

static void do_nothing(int signo)
{
}

TEST_F(files, a_signal_ends_the_wait_for_a_lock)
{
	struct sigaction action = { .sa_handler = do_nothing };
	int other = must_open("file", O_RDWR);

	ASSERT_EQ(0, flock(self->fd, LOCK_EX));
	ASSERT_EQ(0, lock(self->fd, F_OFD_SETLK, F_WRLCK, 0, 0));
	ASSERT_EQ(0, sigaction(SIGALRM, &action, NULL));
	ualarm(50000, 50000);
	EXPECT_EQ(EINTR, flock(other, LOCK_EX) ? errno : 0);
	EXPECT_EQ(EINTR, lock(other, F_SETLKW, F_WRLCK, 0, 0));
	signal(SIGALRM, SIG_IGN);
}

/* Either may be the one that closes the circle. The other gets its lock. */
TEST_F(files, a_deadlock_is_refused)
{
	int ready[2], ours;
	pid_t child;
	char byte;

	ASSERT_EQ(0, pipe(ready));
	ASSERT_EQ(0, lock(self->fd, F_SETLK, F_WRLCK, 0, 1));
	child = fork_tied();
	if (!child) {
		MUST(!lock(self->fd, F_SETLK, F_WRLCK, 1, 1) && write(ready[1], "", 1) == 1);
		_exit(lock(self->fd, F_SETLKW, F_WRLCK, 0, 1));
	}
	ASSERT_EQ(1, read(ready[0], &byte, 1));
	ours = lock(self->fd, F_SETLKW, F_WRLCK, 1, 1);
	close(self->fd);
	EXPECT_EQ(EDEADLK, ours + exit_status(child));
}

static void count_in_a_mapping(int number)
{
	int fd = must_open(number % 2 ? "file" : "link", O_RDWR), *count = map(fd);

	__atomic_add_fetch(count, 1, __ATOMIC_RELAXED);
	MUST(!close(fd) && !munmap(count, PAGE));
}

TEST_F(files, mappings_share_a_page_under_any_name)
{
	int *count;

	ASSERT_EQ(0, ftruncate(self->fd, PAGE));
	ASSERT_EQ(0, link("file", "link"));
	count = map(self->fd);
	ASSERT_TRUE(in_parallel(count_in_a_mapping));
	EXPECT_EQ(PROCESSES * ROUNDS, *count);
}

TEST_F(files, a_mapping_agrees_with_reads_writes_and_appends)
{
	int appender = must_open("log", O_CREAT | O_WRONLY | O_APPEND);
	int fd = must_open("log", O_RDWR);
	char *text;

	ASSERT_EQ(3, write(appender, "abc", 3));
	text = map(fd);
	text[0] = 'A';
	EXPECT_STREQ("Abc", text_in("log"));
	ASSERT_EQ(1, pwrite(fd, "B", 1, 1));
	text[2] = 'C';
	ASSERT_EQ(1, write(appender, "d", 1));
	EXPECT_STREQ("ABCd", text);
	ASSERT_EQ(0, munmap(text, PAGE));
	EXPECT_STREQ("ABCd", text_in("log"));
}

/* A page that is written back has zeros after what was the end of the file. */
TEST_F(files, a_busy_mapping_overwrites_no_append)
{
	int appender = must_open("log", O_CREAT | O_WRONLY | O_APPEND);
	volatile char *first;
	struct bytes log;
	pid_t child;

	ASSERT_EQ(1, write(appender, "x", 1));
	first = map(must_open("log", O_RDWR));
	child = fork_tied();
	if (!child)
		for (;;)
			*first = 'x';
	for (int i = 1; i < 400; i++)
		ASSERT_EQ(1, write(appender, "x", 1));
	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
	log = read_file("log");
	EXPECT_EQ(400, log.len);
	EXPECT_TRUE(all_are(log.data, 'x', log.len));
}

TEST_F(files, an_open_file_outlives_its_name)
{
	struct stat status;

	put("file", "old");
	put("next", "new");
	ASSERT_EQ(0, rename("next", "file"));
	ASSERT_EQ(0, fchmod(self->fd, 0600));
	ASSERT_EQ(0, ftruncate(self->fd, 2));
	*(char *)map(self->fd) = 'O';
	ASSERT_EQ(0, fstat(self->fd, &status));
	EXPECT_EQ(0, status.st_nlink);
	EXPECT_STREQ("Ol", text_of(self->fd));
	ASSERT_EQ(0, stat("file", &status));
	EXPECT_NE(0600, status.st_mode & 0777);
	EXPECT_STREQ("new", text_in("file"));
}

static void replace_or_read(int number)
{
	char name[] = { (char)('a' + number), 0 };

	if (number % 2) {
		put(name, "whole");
		MUST(!rename(name, "file"));
	} else {
		MUST(!strcmp(text_in("file"), "whole"));
	}
}

TEST_F(files, a_rename_replaces_a_file_in_one_step)
{
	put("file", "whole");
	EXPECT_TRUE(in_parallel(replace_or_read));
}

TEST_F(files, a_rename_can_exchange_or_refuse_to_replace)
{
	put("a", "first");
	put("b", "second");
	EXPECT_EQ(EEXIST, renameat2(AT_FDCWD, "a", AT_FDCWD, "b", RENAME_NOREPLACE) ? errno : 0);
	ASSERT_EQ(0, renameat2(AT_FDCWD, "a", AT_FDCWD, "b", RENAME_EXCHANGE));
	ASSERT_EQ(0, renameat2(AT_FDCWD, "a", AT_FDCWD, "c", RENAME_NOREPLACE));
	EXPECT_STREQ("first", text_in("b"));
	EXPECT_STREQ("second", text_in("c"));
}

TEST_F(files, a_process_stays_in_a_directory_that_is_renamed)
{
	ASSERT_EQ(0, mkdir("before", 0755));
	ASSERT_EQ(0, chdir("before"));
	ASSERT_EQ(0, rename("../before", "../after"));
	put("inside", "here");
	EXPECT_STREQ("here", text_in("../after/inside"));
}

TEST_F(files, a_file_with_no_name_can_be_given_one)
{
	int fd = must_open(".", O_TMPFILE | O_WRONLY);
	const char *path = FORMATTED("/proc/self/fd/%d", fd);

	ASSERT_EQ(4, write(fd, "done", 4));
	ASSERT_EQ(0, linkat(AT_FDCWD, path, AT_FDCWD, "named", AT_SYMLINK_FOLLOW));
	EXPECT_STREQ("done", text_in("named"));
}

TEST_HARNESS_MAIN
