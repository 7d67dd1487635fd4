// SPDX-License-Identifier: MIT
/* Who gets a device's time. The bounds are wide; "make bench" has the accurate figures. */
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/resource.h>

#include "../support/fixtures.h"
#include "uapi/warpdrive.h"

/* Two queues, to fill the PCI device's two workers, and deep ones, to outlast a busy host. */
static const struct load modest = { WDA_OP_SHA256, 128 * KIB, .queues = 2, .depth = 128 };

struct bounds {
	double least;
	double most;
};

static const struct bounds even = { 0.5, 2 }, ahead = { 3, 100 };

SETTINGS_FIXTURE(sharing);

/* How many times more work @a finishes than @b, once there has been enough to tell. */
static double advantage(const struct client *a, const struct client *b)
{
	long a_began = client_done(a), b_began = client_done(b);

	usleep(600000);
	MUST(EVENTUALLY(client_done(a) - a_began + client_done(b) - b_began > 24 * MIB));
	MUST(EVENTUALLY(client_done(a) > a_began && client_done(b) > b_began));
	return (double)(client_done(a) - a_began) / (double)(client_done(b) - b_began);
}

/* A busy host can starve a client of its CPU, so that its queues run dry for a sample. */
static bool advantage_is(const struct client *a, const struct client *b, struct bounds bounds)
{
	for (int tries = 0; tries < 4; tries++) {
		double ratio = advantage(a, b);

		if (ratio > bounds.least && ratio < bounds.most)
			return true;
		printf("# the advantage is %.2f\n", ratio);
	}
	return false;
}

static bool contest(const char *device, const struct load *load, const struct load *rival,
		    struct bounds bounds)
{
	struct client b = client_start(device, rival), a = client_start(device, load);
	bool within = advantage_is(&a, &b, bounds);

	client_stop(&a);
	client_stop(&b);
	return within;
}

TEST_F(sharing, more_queues_win_nothing)
{
	struct load greedy = modest;

	greedy.queues = 16;
	EXPECT_TRUE(contest(variant->device, &greedy, &modest, even));
}

TEST_F(sharing, under_round_robin_more_queues_do_win)
{
	struct load greedy = modest;

	greedy.queues = 16;
	SET("scheduler", "round-robin");
	EXPECT_TRUE(contest(variant->device, &greedy, &modest, ahead));
}

TEST_F(sharing, deeper_queues_win_nothing)
{
	struct load deep = { WDA_OP_SHA256, MIB, .queues = 2, .depth = 128 }, shallow = deep;

	shallow.depth = 16;
	EXPECT_TRUE(contest(variant->device, &deep, &shallow, even));
}

TEST_F(sharing, longer_jobs_win_nothing)
{
	struct load greedy = modest;

	greedy.len = MIB;
	EXPECT_TRUE(contest(variant->device, &greedy, &modest, even));
}

/* Ten steps of nice are worth 9.3 times. */
TEST_F(sharing, a_nice_process_gets_less)
{
	struct load nice = modest;

	nice.nice = 10;
	EXPECT_TRUE(contest(variant->device, &modest, &nice, ahead));
}

TEST_F(sharing, a_renice_counts_for_queues_that_are_running)
{
	struct client a = client_start(variant->device, &modest);
	struct client b = client_start(variant->device, &modest);

	ASSERT_EQ(0, setpriority(PRIO_PROCESS, a.pid, -10));
	EXPECT_TRUE(advantage_is(&a, &b, ahead));
	ASSERT_EQ(0, setpriority(PRIO_PROCESS, a.pid, 10));
	EXPECT_TRUE(advantage_is(&b, &a, ahead));
	client_stop(&a);
	client_stop(&b);
}

/* It is due 19 times as much. */
TEST_F(sharing, real_time_goes_first_and_leaves_the_rest_some)
{
	struct load urgent = modest;

	urgent.flags = WDA_OPEN_REALTIME;
	urgent.len = 512 * KIB;
	EXPECT_TRUE(contest(variant->device, &urgent, &modest, ahead));
}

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

TEST_F(sharing, real_time_needs_the_capability_or_the_limit)
{
	let_everyone_open(variant->device);
	EXPECT_EQ(0, IN_CHILD(real_time_error(variant->device, 0, 0, 0)));
	EXPECT_EQ(0, IN_CHILD(real_time_error(variant->device, NOBODY, 1, 0)));
	EXPECT_EQ(EPERM, IN_CHILD(real_time_error(variant->device, NOBODY, 0, 0)));
}

TEST_F(sharing, a_user_namespace_s_capability_does_not_give_real_time)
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

TEST_F(sharing, the_ioctl_asks_for_permission_each_time_and_refuses_an_unknown_class)
{
	EXPECT_TRUE(IN_CHILD(can_leave_real_time_but_not_return(variant->device)));
	EXPECT_EQ(EINVAL, set_class(open_node(variant->device), WD_CLASS_REALTIME + 1));
}

FIXTURE(four_workers) {};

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

TEST_HARNESS_MAIN
