// SPDX-License-Identifier: MIT
/* Checks that a queue lives as long as it should, and becomes free afterwards. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "check.h"

#define MAX_STARTED	32
#define NR_CHILDREN	4
#define CHILD_ROUNDS	16
#define SPARE_FILES	64

/* Expects that all queues are free, and that the next one to be opened works. */
static void expect_all_free(const struct subject *subject)
{
	struct queue queue;

	expect_taken(subject, 0);
	queue = queue_start(subject);
	expect_started(&queue);
	wd_release_ctx(queue.handle);
}

static void open_takes_one_and_close_returns_it(const struct subject *subject)
{
	struct queue queue = queue_open(subject);

	expect_taken(subject, 1);
	close(queue.fd);
	expect_all_free(subject);
}

static void close_stops_a_started_queue(const struct subject *subject)
{
	struct queue queue = queue_start(subject);

	for (int region = -1; next_region(subject, &region);)
		wd_ctx_unmap_qfr(queue.handle, region);
	close(queue.fd);
	expect_all_free(subject);
}

static void a_mapping_keeps_a_closed_queue(const struct subject *subject)
{
	struct queue queue = queue_start(subject);

	close(queue.fd);
	for (int region = -1; next_region(subject, &region);) {
		expect_taken(subject, 1);
		if (region == UACCE_QFRT_DUS)
			__atomic_load_n((char *)queue.regions[region], __ATOMIC_SEQ_CST);
		wd_ctx_unmap_qfr(queue.handle, region);
	}
	expect_all_free(subject);
}

static void a_duplicate_keeps_a_closed_queue(const struct subject *subject)
{
	struct queue queue = queue_start(subject);
	int first = queue.fd;

	queue.fd = dup(first);
	close(first);
	expect_taken(subject, 1);
	expect_started(&queue);
}

struct opener {
	const struct subject *subject;
	struct queue queue;
};

static void *start_in_thread(void *arg)
{
	struct opener *opener = arg;

	opener->queue = queue_start(opener->subject);
	return NULL;
}

static void a_queue_outlasts_the_thread_that_opened_it(const struct subject *subject)
{
	struct opener opener = { subject };
	pthread_t thread;

	expect(!pthread_create(&thread, NULL, start_in_thread, &opener), "cannot start a thread");
	pthread_join(thread, NULL);
	expect_taken(subject, 1);
	expect_started(&opener.queue);
}

static void a_child_s_exit_leaves_its_parent_s_queue(const struct subject *subject)
{
	struct queue queue = queue_start(subject);
	pid_t child = spawn();

	if (!child) {
		wd_release_ctx(queue.handle);
		_exit(0);
	}
	expect_clean_exit(child);
	expect_taken(subject, 1);
	expect_started(&queue);
}

static void a_child_can_have_a_queue_of_its_own(const struct subject *subject)
{
	struct queue queue = queue_start(subject);
	pid_t child = spawn();

	if (!child) {
		struct queue second = queue_start(subject);

		expect_taken(subject, 2);
		expect_started(&second);
		_exit(0);
	}
	expect_clean_exit(child);
	expect_taken(subject, 1);
	expect_started(&queue);
}

static void exit_returns_a_queue(const struct subject *subject)
{
	pid_t child = spawn();

	if (!child) {
		queue_start(subject);
		_exit(0);
	}
	expect_clean_exit(child);
	expect_all_free(subject);
}

/* As spawn(), but the parent goes on only when the child has written to *@ready. */
static pid_t spawn_holder(int *ready)
{
	int ends[2];
	pid_t child;
	char byte;

	expect_success(pipe2(ends, O_CLOEXEC), "pipe");
	child = spawn();
	*ready = ends[1];
	if (!child)
		return 0;
	close(ends[1]);
	if (read(ends[0], &byte, 1) != 1) {
		expect_clean_exit(child);
		end_check(1, "a child process ended early");
	}
	close(ends[0]);
	return child;
}

static void say_ready(int ready)
{
	expect_success(write(ready, "", 1), "write");
}

static void kill_holder(pid_t child)
{
	int status;

	kill(child, SIGKILL);
	expect(await_exit(child, timeout_seconds, &status), "SIGKILL does not end the holder");
	expect(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL, "the holder ended by itself");
}

static void a_kill_returns_a_queue_that_is_waited_on(const struct subject *subject)
{
	struct queue queue;
	int ready;
	pid_t child = spawn_holder(&ready);

	if (!child) {
		queue = queue_start(subject);
		say_ready(ready);
		for (;;)
			wd_ctx_wait(queue.handle, UINT16_MAX);
	}
	expect_taken(subject, 1);
	kill_holder(child);
	expect_all_free(subject);
}

static void exec_returns_a_queue(const struct subject *subject)
{
	int ready, input[2];
	pid_t child = spawn_holder(&ready);

	if (!child) {
		queue_start(subject);
		/* A program that is sure to be there, and waits for input that never comes. */
		expect_success(pipe(input), "pipe");
		dup2(input[0], STDIN_FILENO);
		say_ready(ready);
		expect_success(execl("/proc/self/exe", "wd", "-d", "host", "crc32", NULL), "exec");
	}
	expect_all_free(subject);
	kill_holder(child);
}

static void a_queue_ends_with_its_opener(const struct subject *subject)
{
	pid_t opener;
	int until[2];
	char byte;

	expect_success(pipe(until), "pipe");
	opener = spawn();
	if (!opener) {
		queue_start(subject);
		close(until[1]);
		/* Its child keeps the descriptor until the check is over. */
		opener = fork();
		expect_success(opener, "fork");
		_exit(opener ? 0 : (int)read(until[0], &byte, 1));
	}
	expect_clean_exit(opener);
	expect_all_free(subject);
}

static void many_run_at_once_and_stop_singly(const struct subject *subject)
{
	int count = MIN(subject->free_queues, MAX_STARTED);
	struct queue queues[MAX_STARTED];
	long long quota;

	if (geteuid() && !wd_get_attr_number(subject->dev, "max_user_instances", &quota))
		count = MIN(count, quota);
	for (int i = 0; i < count; i++)
		queues[i] = queue_start(subject);
	for (int i = 0; i < count; i++) {
		expect_taken(subject, count - i);
		expect_started(&queues[i]);
		wd_release_ctx(queues[i].handle);
	}
	expect_all_free(subject);
}

static int open_node(const struct subject *subject)
{
	int fd = open(subject->dev->char_dev_path, O_RDWR | O_CLOEXEC);

	if (fd < 0 && errno == EDQUOT)
		end_check(CHECK_SKIPPED, "only root may take every queue");
	return fd;
}

/* Returns the last one's descriptor. */
static int take_all(const struct subject *subject)
{
	rlim_t needed = subject->free_queues + SPARE_FILES;
	struct rlimit files;
	int fd = -1;

	getrlimit(RLIMIT_NOFILE, &files);
	files = (struct rlimit){ MAX(files.rlim_cur, needed), MAX(files.rlim_max, needed) };
	if (setrlimit(RLIMIT_NOFILE, &files))
		end_check(CHECK_SKIPPED, "it needs \"ulimit -n %lu\"", (unsigned long)needed);
	for (int i = 0; i < subject->free_queues; i++) {
		fd = open_node(subject);
		expect(fd >= 0, "queue %d of the %d that were free: %s", i + 1,
		       subject->free_queues, strerror(errno));
	}
	return fd;
}

static void queues_run_out_and_one_comes_back(const struct subject *subject)
{
	int last = take_all(subject);
	struct queue queue;

	expect_error(open_node(subject), EBUSY, "opening one more queue than there is");
	expect_taken(subject, subject->free_queues);
	close(last);
	expect_taken(subject, subject->free_queues - 1);
	queue = queue_start(subject);
	expect_started(&queue);
	expect_error(open_node(subject), EBUSY, "opening one more queue than came back");
}

static void a_kill_returns_every_queue(const struct subject *subject)
{
	int ready;
	pid_t child = spawn_holder(&ready);

	if (!child) {
		take_all(subject);
		say_ready(ready);
		for (;;)
			pause();
	}
	expect_error(open_node(subject), EBUSY, "opening while another process has every queue");
	kill_holder(child);
	expect_all_free(subject);
}

/* An open may be refused for a while, because a driver can be slow to free a queue. */
static void open_and_close(const struct subject *subject)
{
	struct queue queue = { 0 };

	for (int round = 0; round < CHILD_ROUNDS; round++) {
		while ((queue.fd = open(subject->dev->char_dev_path, O_RDWR)) < 0) {
			expect(errno == EBUSY || errno == EDQUOT, "open: %s", strerror(errno));
			usleep(1000);
		}
		for (int region = -1; next_region(subject, &region);) {
			queue.regions[region] = map_region(subject, queue.fd, region);
			expect_success((long)queue.regions[region], "mmap");
		}
		expect_success(ioctl(queue.fd, UACCE_CMD_START_Q), "a start");
		expect_started(&queue);
		if (round % 2)
			expect_success(ioctl(queue.fd, UACCE_CMD_PUT_Q), "a stop");
		close(queue.fd);
		for (int region = -1; next_region(subject, &region);)
			munmap(queue.regions[region], subject->dev->qfrs_offs[region]);
	}
}

static void processes_come_and_go_at_once(const struct subject *subject)
{
	pid_t children[NR_CHILDREN];

	for (int i = 0; i < NR_CHILDREN; i++) {
		children[i] = spawn();
		if (!children[i]) {
			open_and_close(subject);
			_exit(0);
		}
	}
	for (int i = 0; i < NR_CHILDREN; i++)
		expect_clean_exit(children[i]);
	expect_all_free(subject);
}

const struct check lifetime_checks[] = {
	CHECK(open_takes_one_and_close_returns_it, NEEDS_COUNT),
	CHECK(close_stops_a_started_queue, NEEDS_COUNT),
	CHECK(a_mapping_keeps_a_closed_queue, NEEDS_COUNT | NEEDS_REGION),
	CHECK(a_duplicate_keeps_a_closed_queue, 0),
	CHECK(a_queue_outlasts_the_thread_that_opened_it, 0),
	CHECK(a_child_s_exit_leaves_its_parent_s_queue, 0),
	CHECK(a_child_can_have_a_queue_of_its_own, NEEDS_COUNT | NEEDS_TWO),
	CHECK(exit_returns_a_queue, NEEDS_COUNT),
	CHECK(a_kill_returns_a_queue_that_is_waited_on, NEEDS_COUNT),
	CHECK(exec_returns_a_queue, NEEDS_COUNT),
	CHECK(a_queue_ends_with_its_opener, NEEDS_CORE),
	CHECK(many_run_at_once_and_stop_singly, NEEDS_COUNT | NEEDS_TWO),
	CHECK(queues_run_out_and_one_comes_back, NEEDS_COUNT),
	CHECK(a_kill_returns_every_queue, NEEDS_COUNT),
	CHECK(processes_come_and_go_at_once, 0),
	{ }
};
