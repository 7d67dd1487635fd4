// SPDX-License-Identifier: MIT
/* Tests how a device's time is divided between processes. "make bench" has the exact figures. */
#include <sys/resource.h>
#include <sys/stat.h>

#include "../support/fixtures.h"

#define CROWD	4

/* Two queues, to fill the PCI device's two workers, and deep ones, to outlast a busy host. */
static const struct load modest = { WDA_OP_SHA256, 128 * KIB, .queues = 2, .depth = 128 };

struct bounds {
	double least;
	double most;
};

static const struct bounds even = { 0.67, 1.5 }, ahead = { 3, 100 };
static const struct bounds by_crowd = { 0.67 * CROWD, 1.5 * CROWD };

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

		dprintf(STDOUT_FILENO, "# the advantage is %.2f\n", ratio);
		if (ratio > bounds.least && ratio < bounds.most)
			return true;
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

static const char *weighted_cgroup(char *path, const char *name, const char *weight)
{
	sprintf(path, CGROUP "/%s", name);
	MUST(!mkdir(path, 0755) && !write_text(weight, "%s/cpu.weight", path));
	return path;
}

/* The crowd's first client gets a quarter of the crowd's share. */
static void start_crowd(const char *device, struct client *crowd)
{
	for (int i = 0; i < CROWD; i++)
		crowd[i] = client_start(device, &modest);
}

static void stop_crowd(const struct client *crowd)
{
	for (int i = 0; i < CROWD; i++)
		client_stop(&crowd[i]);
}

static bool matches_another_user_s_crowd(const char *device, const struct client *single)
{
	struct client crowd[CROWD];
	bool within;

	become_user(NOBODY);
	start_crowd(device, crowd);
	within = advantage_is(single, &crowd[0], by_crowd);
	stop_crowd(crowd);
	return within;
}

TEST_F(sharing, a_user_wins_nothing_with_more_processes)
{
	struct client single = client_start(variant->device, &modest);

	let_everyone_open(variant->device);
	EXPECT_EQ(true, IN_CHILD(matches_another_user_s_crowd(variant->device, &single)));
	client_stop(&single);
}

TEST_F(sharing, cgroups_share_by_cpu_weight_whatever_they_run)
{
	struct client crowd[CROWD], single = client_start(variant->device, &modest);
	char one[64], many[64];

	cgroup_create();
	MUST(!write_text("+cpu", CGROUP "/cgroup.subtree_control"));
	cgroup_move(single.pid, weighted_cgroup(one, "one", "100"));
	weighted_cgroup(many, "many", "100");
	start_crowd(variant->device, crowd);
	for (int i = 0; i < CROWD; i++)
		cgroup_move(crowd[i].pid, many);
	EXPECT_TRUE(advantage_is(&single, &crowd[0], by_crowd));
	MUST(!write_text("400", "%s/cpu.weight", many));
	EXPECT_TRUE(advantage_is(&single, &crowd[0], even));
	stop_crowd(crowd);
	client_stop(&single);
	cgroup_remove();
}

/* It is due 19 times as much. */
TEST_F(sharing, real_time_goes_first_and_leaves_the_rest_some)
{
	struct load urgent = modest;

	urgent.flags = WDA_OPEN_REALTIME;
	urgent.len = 512 * KIB;
	EXPECT_TRUE(contest(variant->device, &urgent, &modest, ahead));
}

TEST_HARNESS_MAIN
