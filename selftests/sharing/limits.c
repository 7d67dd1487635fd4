// SPDX-License-Identifier: MIT
/* Tests the limits on queues, on time and on the real-time class, and their settings. */
#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <sched.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/resource.h>

#include "../support/fixtures.h"

SETTINGS_FIXTURE(quota);

/* Whether exactly @count more queues can be opened. They stay open. */
static bool has_room_for(const char *device, int count)
{
	while (count--) {
		if (open_node(device) < 0)
			return false;
	}
	return open_node(device) < 0 && errno == EDQUOT;
}

static bool user_has_room_for(const char *device, uid_t user, int count)
{
	become_user(user);
	return has_room_for(device, count);
}

TEST_F(quota, by_default_a_user_gets_half_of_the_queues)
{
	int half = attribute(variant->device, "max_instances") / 2;

	let_everyone_open(variant->device);
	EXPECT_EQ(half, attribute(variant->device, "max_user_instances"));
	EXPECT_TRUE(IN_CHILD(user_has_room_for(variant->device, NOBODY, half)));
	EXPECT_TRUE(all_queues_are_free(variant->device));
}

TEST_F(quota, the_quota_spans_a_user_s_processes_and_limits_nobody_else)
{
	let_everyone_open(variant->device);
	SET("max_user_instances", "3");
	ASSERT_EQ(0, setresuid(NOBODY, NOBODY, 0));
	ASSERT_LE(0, open_node(variant->device));
	ASSERT_EQ(0, setresuid(0, 0, 0));
	EXPECT_TRUE(IN_CHILD(user_has_room_for(variant->device, NOBODY, 2)));
	EXPECT_TRUE(IN_CHILD(user_has_room_for(variant->device, NOBODY - 1, 3)));
	for (int i = 0; i < 8; i++)
		EXPECT_LE(0, open_node(variant->device));
}

TEST_F(quota, libwda_names_the_quota_and_a_closed_queue_comes_back)
{
	struct wda_queue *queue;

	let_everyone_open(variant->device);
	SET("max_user_instances", "1");
	become_user(NOBODY);
	queue = wda_open(variant->device, 0);
	ASSERT_NE(NULL, queue);
	EXPECT_EQ(NULL, wda_open(variant->device, 0));
	EXPECT_EQ(EDQUOT, errno);
	EXPECT_NE(NULL, strstr(wda_last_error(), "max_user_instances"));
	wda_close(queue);
	EXPECT_TRUE(EVENTUALLY(wda_open(variant->device, 0)));
}

TEST_F(quota, a_dead_process_s_queues_come_back)
{
	let_everyone_open(variant->device);
	SET("max_user_instances", "3");
	for (int round = 0; round < 3; round++) {
		EXPECT_TRUE(IN_CHILD(user_has_room_for(variant->device, NOBODY, 3)));
		ASSERT_TRUE(all_queues_are_free(variant->device));
	}
}

TEST_F(quota, a_user_namespace_s_users_count_against_its_owner)
{
	pid_t child;

	let_everyone_open(variant->device);
	SET("max_user_instances", "3");
	child = fork_tied();
	if (!child) {
		become_user(NOBODY);
		MUST(open_node(variant->device) >= 0 && !unshare(CLONE_NEWUSER) && !raise(SIGSTOP));
		MUST(!setuid(0) && open_node(variant->device) >= 0 && !setuid(1));
		_exit(!has_room_for(variant->device, 1));
	}
	ASSERT_EQ(child, waitpid(child, NULL, WUNTRACED));
	EXPECT_EQ(0, write_text("0 100000 2", "/proc/%d/uid_map", child));
	ASSERT_EQ(0, kill(child, SIGCONT));
	EXPECT_EQ(0, exit_status(child));
}

SETTINGS_FIXTURE(real_time);

static int real_time_error(const char *device, uid_t user, rlim_t rtprio, int namespaces)
{
	struct wda_queue *queue;

	MUST(!setrlimit(RLIMIT_RTPRIO, &(struct rlimit){ rtprio, rtprio }));
	become_user(user);
	MUST(!unshare(namespaces));
	MUST(wda_open(device, 0));
	queue = wda_open(device, WDA_OPEN_REALTIME);
	return queue ? -wda_nop(queue) : errno;
}

TEST_F(real_time, real_time_needs_the_capability_or_the_limit)
{
	let_everyone_open(variant->device);
	EXPECT_EQ(0, IN_CHILD(real_time_error(variant->device, 0, 0, 0)));
	EXPECT_EQ(0, IN_CHILD(real_time_error(variant->device, NOBODY, 1, 0)));
	EXPECT_EQ(EPERM, IN_CHILD(real_time_error(variant->device, NOBODY, 0, 0)));
}

TEST_F(real_time, a_user_namespace_s_capability_does_not_give_real_time)
{
	let_everyone_open(variant->device);
	EXPECT_EQ(EPERM, IN_CHILD(real_time_error(variant->device, NOBODY, 0, CLONE_NEWUSER)));
	EXPECT_EQ(EPERM, IN_CHILD(real_time_error(variant->device, 0, 0, CLONE_NEWUSER)));
	EXPECT_EQ(0, IN_CHILD(real_time_error(variant->device, NOBODY, 1, CLONE_NEWUSER)));
}

static int set_class(int fd, uint32_t sched_class)
{
	struct wd_set_class request = { sizeof(request), sched_class };

	return ioctl(fd, WD_IOC_SET_CLASS, &request) ? errno : 0;
}

static bool can_leave_real_time_but_not_return(const char *device)
{
	struct raw raw;

	raw_open(&raw, device);
	MUST(!set_class(raw.fd, WD_CLASS_REALTIME));
	MUST(!setrlimit(RLIMIT_RTPRIO, &(struct rlimit){ 0, 0 }));
	become_user(NOBODY);
	return !set_class(raw.fd, WD_CLASS_FAIR) && set_class(raw.fd, WD_CLASS_REALTIME) == EPERM;
}

TEST_F(real_time, the_ioctl_asks_for_permission_each_time_and_refuses_an_unknown_class)
{
	EXPECT_TRUE(IN_CHILD(can_leave_real_time_but_not_return(variant->device)));
	EXPECT_EQ(EINVAL, set_class(open_node(variant->device), WD_CLASS_REALTIME + 1));
}

FIXTURE(four_workers) {};
ONCE_ON(four_workers, soft);

FIXTURE_SETUP(four_workers)
{
}

FIXTURE_TEARDOWN_PARENT(four_workers)
{
	soft_remove("four");
}

TEST_F(four_workers, four_address_spaces_progress)
{
	struct load load = { WDA_OP_SHA256, 128 * KIB, .queues = 1, .depth = 32 };
	const char *device = soft_create("four", 8, 4);
	struct client clients[4];
	long began[4];

	for (int i = 0; i < 4; i++)
		clients[i] = client_start(device, &load);
	for (int i = 0; i < 4; i++)
		began[i] = client_done(&clients[i]);
	for (int i = 0; i < 4; i++)
		EXPECT_TRUE(EVENTUALLY(client_done(&clients[i]) - began[i] > 4 * MIB));
	for (int i = 0; i < 4; i++)
		client_stop(&clients[i]);
}

SETTINGS_FIXTURE(max_job_ms);

/* In huge pages, since the wait for a page is none of the job's time, and can be long. */
static void start_endless_hash(struct wda_queue *queue, struct wda_job *job)
{
	void *zeros = untouched(64 * GIB);

	MUST(!madvise(zeros, 64 * GIB, MADV_HUGEPAGE));
	wda_prep_sha256(job, NULL, WDA_F_FIRST | WDA_F_LAST, untouched(PAGE), zeros, 64 * GIB);
	MUST(queue && wda_submit(queue, job, 1) == 1);
}

TEST_F(max_job_ms, the_limit_ends_a_long_job_and_the_next_one_runs)
{
	struct wda_queue *queue = wda_open(variant->device, 0);
	struct wda_job job, next;

	SET("max_job_ms", "100");
	start_endless_hash(queue, &job);
	wda_prep_nop(&next);
	ASSERT_EQ(1, wda_submit(queue, &next, 1));
	EXPECT_EQ(-ETIME, wda_wait(queue, &job, 20000));
	EXPECT_EQ(WDA_TIMED_OUT, job.result.status);
	EXPECT_NE(NULL, strstr(wda_last_error(), "max_job_ms"));
	EXPECT_EQ(0, wda_wait(queue, &next, 5000));
}

TEST_F(max_job_ms, the_limit_ends_a_job_that_was_already_running)
{
	struct wda_queue *queue = wda_open(variant->device, 0);
	struct wda_job job;

	start_endless_hash(queue, &job);
	EXPECT_EQ(-ETIMEDOUT, wda_wait(queue, &job, 200));
	SET("max_job_ms", "20");
	EXPECT_EQ(-ETIME, wda_wait(queue, &job, 20000));
}

TEST_F(max_job_ms, the_limit_does_not_end_many_short_jobs)
{
	struct load load = { WDA_OP_SHA256, 128 * KIB, .queues = 1, .depth = 128 };
	struct client client;
	long done;

	SET("max_job_ms", "500");
	client = client_start(variant->device, &load);
	usleep(1200000);
	done = client_done(&client);
	EXPECT_TRUE(EVENTUALLY(client_done(&client) > done));
	client_stop(&client);
}

SETTINGS_FIXTURE(settings);

static const struct {
	const char *name;
	const char *range;
	const char *good[2];
	const char *bad[4];
} ranges[] = {
	{ "scheduler", "round-robin", { "round-robin", "fair" }, { "fifo", "fairer", "0", "\n" } },
	{ "max_user_instances", "1 to 1024", { "1", "1024" }, { "0", "1025", "-1", "half" } },
	{ "max_job_ms", "0 to 86400000", { "86400000", "0" },
	  { "86400001", "-1", "1s", "4294967297" } },
	{ "watchdog_ms", "500 to 3600000", { "500", "3600000" }, { "499", "3600001", "0", "\n" } },
	{ "isolate_strategy", "0 to 65535", { "65535", "0" }, { "65536", "-1", "1.5", "never" } },
	{ "isolate", "0 to 1", { "1", "0" }, { "2", "-1", "10", "maybe" } },
};

/* Whether a new line of the kernel's log has both. */
static bool has_logged(int kmsg, const char *name, const char *range)
{
	char line[2048];
	ssize_t len;

	while ((len = read(kmsg, line, sizeof(line) - 1)) > 0) {
		line[len] = '\0';
		if (strstr(line, name) && strstr(line, range))
			return true;
	}
	return false;
}

TEST_F(settings, a_bad_value_is_refused_with_the_range_and_changes_nothing)
{
	int kmsg = open("/dev/kmsg", O_RDONLY | O_NONBLOCK);

	MUST(kmsg >= 0);
	ASSERT_EQ(0, lseek(kmsg, 0, SEEK_END));
	for (int i = 0; i < ARRAY_SIZE(ranges); i++) {
		const char *name = ranges[i].name, *before = setting(variant->device, name);

		for (int j = 0; j < ARRAY_SIZE(ranges[i].bad); j++) {
			EXPECT_EQ(EINVAL, set_setting(variant->device, name, ranges[i].bad[j]));
			EXPECT_TRUE(has_logged(kmsg, name, ranges[i].range))
				TH_LOG("for %s = %s", name, ranges[i].bad[j]);
			EXPECT_STREQ(before, setting(variant->device, name));
		}
	}
}

TEST_F(settings, both_ends_of_each_range_are_taken)
{
	for (int i = 0; i < ARRAY_SIZE(ranges); i++) {
		for (int j = 0; j < ARRAY_SIZE(ranges[i].good); j++) {
			SET(ranges[i].name, ranges[i].good[j]);
			EXPECT_STREQ(ranges[i].good[j], setting(variant->device, ranges[i].name));
		}
	}
}

static int open_error(const char *device, const char *name, int flags)
{
	return open(FORMATTED("/sys/class/uacce/%s/%s", device, name), flags) < 0 ? errno : 0;
}

TEST_F(settings, anyone_may_read_and_only_root_may_write)
{
	become_user(NOBODY);
	for (int i = 0; i < ARRAY_SIZE(ranges); i++) {
		EXPECT_EQ(0, open_error(variant->device, ranges[i].name, O_RDONLY));
		EXPECT_EQ(EACCES, open_error(variant->device, ranges[i].name, O_WRONLY));
	}
	EXPECT_EQ(EACCES, open_error(variant->device, "device/hang", O_WRONLY));
}

QUEUE_FIXTURE(deadline);

/* Returns once the device is at it. */
static uint8_t *start_endless_fill(struct wda_queue *queue, struct wda_job *job)
{
	uint8_t *memory = untouched(64 * GIB);

	wda_prep_fill(job, memory, 1, 64 * GIB);
	MUST(wda_submit(queue, job, 1) == 1);
	MUST(EVENTUALLY(__atomic_load_n(memory, __ATOMIC_RELAXED)));
	return memory;
}

static bool fill_has_stopped(struct wda_queue *queue, const uint8_t *memory)
{
	size_t filled = 0;

	while (memory[filled])
		filled += PAGE;
	usleep(50000);
	return !wda_nop(queue) && all_are(memory + filled, 0, MIB);
}

TEST_F(deadline, jobs_that_are_in_time_keep_their_results)
{
	struct wda_job jobs[3];

	for (int i = 0; i < ARRAY_SIZE(jobs); i++)
		wda_prep_crc32(&jobs[i], 0, "123456789", 9);
	ASSERT_EQ(3, wda_submit(self->queue, jobs, 3));
	EXPECT_EQ(0, wda_wait_or_cancel(self->queue, &jobs[0], 20000));
	EXPECT_EQ(0, wda_drain(self->queue, 20000));
	EXPECT_EQ(0, wda_wait(self->queue, &jobs[1], 0));
	EXPECT_EQ(0, wda_wait(self->queue, &jobs[2], 0));
	for (int i = 0; i < ARRAY_SIZE(jobs); i++)
		EXPECT_EQ(0xcbf43926, jobs[i].result.value);
	EXPECT_EQ(0, wda_drain(self->queue, -1));
}

TEST_F(deadline, a_timeout_stops_a_running_job)
{
	struct wda_job job, *done;
	uint8_t *memory = start_endless_fill(self->queue, &job);

	EXPECT_EQ(-ETIMEDOUT, wda_wait_or_cancel(self->queue, &job, 20));
	EXPECT_EQ(WDA_CANCELLED, job.result.status);
	EXPECT_TRUE(fill_has_stopped(self->queue, memory));
	EXPECT_EQ(0, wda_reap(self->queue, &done, 1, 0));
}

TEST_F(deadline, a_drain_stops_a_running_job_and_those_behind_it)
{
	struct wda_job jobs[2], *done[2];
	uint8_t *memory = start_endless_fill(self->queue, &jobs[0]), *after = untouched(PAGE);

	wda_prep_fill(&jobs[1], after, 2, PAGE);
	ASSERT_EQ(1, wda_submit(self->queue, &jobs[1], 1));
	EXPECT_EQ(2, wda_drain(self->queue, 20));
	EXPECT_TRUE(fill_has_stopped(self->queue, memory));
	EXPECT_TRUE(all_are(after, 0, PAGE));
	EXPECT_EQ(2, wda_reap(self->queue, done, 2, 0));
	EXPECT_EQ(WDA_CANCELLED, jobs[0].result.status);
	EXPECT_EQ(WDA_CANCELLED, jobs[1].result.status);
}

static uint8_t *start_filling_a_missing_page(struct wda_queue *queue, struct wda_job *job,
					     int *uffd)
{
	uint8_t *page = missing_pages(PAGE, O_NONBLOCK, uffd);
	struct uffd_msg message;

	wda_prep_fill(job, page, 1, PAGE);
	MUST(wda_submit(queue, job, 1) == 1);
	/* libwda asks for such a page only while the program waits for the job. */
	MUST(EVENTUALLY(wda_wait(queue, job, 1) == -ETIMEDOUT &&
			read(*uffd, &message, sizeof(message)) > 0));
	return page;
}

static bool page_comes_and_is_left_alone(struct wda_queue *queue, uint8_t *page, int uffd)
{
	MUST(!wda_nop(queue));
	supply_page(uffd, page, untouched(PAGE));
	usleep(50000);
	return !wda_nop(queue) && all_are(page, 0, PAGE);
}

TEST_F(deadline, a_timeout_does_not_wait_for_userfaultfd)
{
	struct wda_job job;
	int uffd;
	uint8_t *page = start_filling_a_missing_page(self->queue, &job, &uffd);

	EXPECT_EQ(-ETIMEDOUT, wda_wait_or_cancel(self->queue, &job, 20));
	EXPECT_TRUE(page_comes_and_is_left_alone(self->queue, page, uffd));
}

TEST_F(deadline, a_drain_does_not_wait_for_userfaultfd)
{
	struct wda_job job;
	int uffd;
	uint8_t *page = start_filling_a_missing_page(self->queue, &job, &uffd);

	EXPECT_EQ(1, wda_drain(self->queue, 20));
	EXPECT_EQ(-ECANCELED, wda_wait(self->queue, &job, 0));
	EXPECT_TRUE(page_comes_and_is_left_alone(self->queue, page, uffd));
}

TEST_HARNESS_MAIN
