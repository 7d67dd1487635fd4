// SPDX-License-Identifier: GPL-2.0-or-later
/* Tests the arbiter's shares, limits and recovery, with a clock that advances when it is read. */

#include "../support/harness.h"
#include "support/rig.h"

static struct wde_space spaces[RIG_QUEUES];
static struct rig_queue *const q = rig.queues;

static void *one_page(u64 page, bool write)
{
	static u8 only[PAGE];

	return only;
}

/* A queue of that address space, with work that never ends. */
static void keep_busy(int queue, int space, struct wde_policy policy)
{
	rig.translate = one_page;
	if (!spaces[space].engine)
		wde_space_init(&spaces[space], &rig.engine);
	wde_queue_stop(&q[queue].engine);
	wde_queue_set_policy(&q[queue].engine, &policy);
	wde_queue_start(&q[queue].engine, &spaces[space], &q[queue].rings);
	rig_submit(&q[queue], rig_job(WDA_OP_CRC32, NULL, 0, (void *)GIB, 1ULL << 40));
}

static const struct wde_policy usual = { .weight = 1024 };

/* Tries 1000 turns, and shares those that ran among the queues, by their time. */
static const int *turns(void)
{
	u64 spent[RIG_QUEUES], total = 0, ran = 0;
	static int parts[RIG_QUEUES];

	for (int i = 0; i < RIG_QUEUES; i++)
		spent[i] = q[i].engine.usage.time_ns;
	for (int turn = 0; turn < 1000; turn++)
		ran += wde_worker_turn(&rig.workers[0]);
	for (int i = 0; i < RIG_QUEUES; i++) {
		spent[i] = q[i].engine.usage.time_ns - spent[i];
		total += spent[i];
	}
	for (int i = 0; i < RIG_QUEUES; i++)
		parts[i] = total ? (int)(ran * spent[i] / total) : 0;
	return parts;
}

static bool about(int expected, int seen)
{
	return abs(expected - seen) <= 5;
}

TEST(more_queues_win_nothing)
{
	const int *counts;

	for (int i = 0; i < 5; i++)
		keep_busy(i, !!i, usual);
	counts = turns();
	EXPECT_TRUE(about(500, counts[0]));
	for (int i = 1; i < 5; i++)
		EXPECT_TRUE(about(125, counts[i]));
}

TEST(shares_go_by_weight_and_follow_a_change)
{
	keep_busy(0, 0, usual);
	keep_busy(1, 1, (struct wde_policy){ .weight = 3072 });
	EXPECT_TRUE(about(250, turns()[0]));
	wde_queue_set_policy(&q[1].engine, &(struct wde_policy){ .weight = 256 });
	EXPECT_TRUE(about(800, turns()[0]));
}

TEST(spare_time_is_free_and_sleeping_saves_none)
{
	keep_busy(0, 0, (struct wde_policy){ .weight = 15 });
	EXPECT_EQ(1000, turns()[0]);
	wde_queue_set_policy(&q[0].engine, &usual);
	keep_busy(1, 1, usual);
	EXPECT_TRUE(about(500, turns()[0]));
}

static void put_in(int space, struct wde_group outer, struct wde_group inner)
{
	MUST(!wde_space_set_groups(&spaces[space], (struct wde_group[]){ outer, inner }, 2));
}

TEST(groups_share_by_weight_at_each_level_and_go_with_their_last_space)
{
	const struct wde_group light = { 1, 1000 }, heavy = { 2, 3000 }, first = { 1, 10 };
	const int *counts;

	for (int i = 0; i < 5; i++)
		keep_busy(i, i, usual);
	put_in(0, light, first);
	put_in(1, heavy, (struct wde_group){ 2, 10 });
	for (int i = 2; i < 5; i++)
		put_in(i, heavy, first);
	counts = turns();
	EXPECT_TRUE(about(250, counts[0]));
	EXPECT_TRUE(about(375, counts[1]));
	for (int i = 2; i < 5; i++)
		EXPECT_TRUE(about(125, counts[i]));

	for (int i = 0; i < 5; i++)
		ASSERT_EQ(0, wde_space_set_groups(&spaces[i], NULL, 0));
	EXPECT_TRUE(list_empty(&rig.engine.shares.groups));
	EXPECT_TRUE(about(200, turns()[0]));
}

TEST(an_idle_member_leaves_its_time_to_its_own_group)
{
	const struct wde_group one = { 1, 1024 }, other = { 2, 1024 };

	for (int i = 0; i < 3; i++) {
		keep_busy(i, i, usual);
		put_in(i, i ? other : one, one);
	}
	wde_queue_stop(&q[2].engine);
	EXPECT_TRUE(about(500, turns()[1]));
}

TEST(a_paused_queue_takes_no_turns_whatever_happens_to_it_and_saves_none)
{
	keep_busy(0, 0, usual);
	keep_busy(1, 1, usual);
	turns();
	wde_queue_set_paused(&q[0].engine, true);
	wde_queue_doorbell(&q[0].engine);
	wde_queue_set_policy(&q[0].engine, &usual);
	EXPECT_EQ(-ENOENT, wde_queue_cancel(&q[0].engine, 99));
	EXPECT_EQ(0, turns()[0]);
	wde_queue_set_paused(&q[0].engine, false);
	EXPECT_TRUE(about(500, turns()[0]));
}

TEST(real_time_goes_first_and_leaves_a_twentieth)
{
	keep_busy(0, 0, (struct wde_policy){ .weight = 1024, .realtime = true });
	EXPECT_EQ(1000, turns()[0]);
	keep_busy(1, 1, usual);
	turns();
	EXPECT_TRUE(about(50, turns()[1]));
}

/* Returns whether space 0, which has just run, may have a turn out of order. */
static bool may_run_again(void)
{
	struct wde_queue *again;

	raw_spin_lock(&rig.engine.lock);
	again = wde_arbiter_pick_again(&spaces[0]);
	if (again)
		wde_arbiter_put_back(again);
	raw_spin_unlock(&rig.engine.lock);
	return again;
}

TEST(only_a_newcomer_that_is_first_in_line_ends_a_run_of_turns)
{
	keep_busy(0, 0, usual);
	keep_busy(1, 1, usual);
	wde_worker_turn(&rig.workers[0]);
	ASSERT_EQ(0, q[1].engine.usage.time_ns);
	EXPECT_TRUE(may_run_again());
	keep_busy(2, 2, usual);
	EXPECT_TRUE(may_run_again());

	wde_queue_stop(&q[1].engine);
	wde_queue_stop(&q[2].engine);
	keep_busy(3, 3, usual);
	EXPECT_FALSE(may_run_again());
}

TEST(under_round_robin_a_job_is_not_preempted)
{
	struct wde_policy round_robin = { .weight = 1024, .round_robin = true };

	keep_busy(0, 0, round_robin);
	wde_worker_turn(&rig.workers[0]);
	keep_busy(1, 1, round_robin);
	EXPECT_EQ(1000, turns()[0]);
}

TEST(a_job_s_limit_counts_only_its_own_time)
{
	const struct wde_policy limited = { .weight = 1024, .max_job_ns = 60000000 };

	keep_busy(0, 0, limited);
	keep_busy(1, 1, usual);
	EXPECT_EQ(WDA_TIMED_OUT, rig_take(&q[0]).status);
	EXPECT_EQ(60, q[0].engine.usage.time_ns / 1000000);
	EXPECT_LT(50, q[1].engine.usage.time_ns / 1000000);
	EXPECT_EQ(1, q[0].engine.usage.timeouts);
	EXPECT_EQ(1, q[0].reports);
}

TEST(a_hang_shows_its_queue_and_a_reset_ends_only_that)
{
	u64 turn;
	u32 id;

	keep_busy(0, 0, usual);
	turns();
	EXPECT_EQ(0, wde_engine_oldest_turn(&rig.engine, &id));
	wde_engine_hang_soon(&rig.engine);
	keep_busy(3, 1, usual);
	EXPECT_GE(1, turns()[0]);
	turn = wde_engine_oldest_turn(&rig.engine, &id);
	EXPECT_NE(0, turn);
	EXPECT_EQ(3, id);

	wde_engine_reset(&rig.engine, &q[3].engine);
	EXPECT_EQ(WDA_QUEUE_HUNG, q[3].rings.control.state);
	EXPECT_EQ(1000, turns()[0]);
}

TEST_HARNESS_MAIN
