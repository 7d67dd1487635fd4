// SPDX-License-Identifier: GPL-2.0-or-later
/* Tests the arbiter's slices, parking and sleep, one turn at a time. */

#include "../support/harness.h"
#include "support/rig.h"

static struct rig_queue *const a = &rig.queues[0], *const b = &rig.queues[1];

static bool turn(void)
{
	return wde_worker_turn(&rig.workers[0]);
}

static size_t filled(const uint8_t *memory, size_t len)
{
	const uint8_t *end = memchr(memory, 0, len);

	return end ? end - memory : len;
}

TEST(a_long_job_gives_way_after_each_slice)
{
	uint8_t *memory = untouched(16 * MIB);

	rig_submit(a, rig_fill((uintptr_t)memory, 1, 16 * MIB));
	turn();
	turn();
	EXPECT_LT(0, filled(memory, 16 * MIB));
	EXPECT_EQ(WDA_OK, rig_run(b, RIG_NOP).status);
	EXPECT_GE(256 * KIB, filled(memory, 16 * MIB));
	EXPECT_EQ(16 * MIB, rig_take(a).produced);
}

TEST(a_deflate_slice_is_shorter_at_a_higher_level)
{
	static const size_t most[] = { [1] = 32768, [6] = 4096, [7] = 2048, [8] = 512, [9] = 128 };
	struct wda_descriptor job = rig_job(WDA_OP_DEFLATE, untouched(MIB), MIB,
					    text_bytes(128 * KIB, 1), 128 * KIB);

	job.stream = wde_stream_open(&a->engine, WDA_OP_DEFLATE);
	job.flags = WDA_F_FIRST | WDA_F_LAST;
	for (job.level = 1; job.level <= 9; job.level += job.level == 1 ? 5 : 1) {
		u64 before = 0;

		rig_submit(a, job);
		while (turn() && !rig_has_completion(a)) {
			ASSERT_GE(before + most[job.level], a->engine.job.done.consumed);
			before = a->engine.job.done.consumed;
		}
		ASSERT_EQ(WDA_OK, rig_take(a).status);
	}
}

TEST(a_parked_job_takes_no_turns_and_delays_no_other)
{
	char byte = 0;

	rig.slow_pages = true;
	rig_submit(a, rig_fill((uintptr_t)&byte, 7, 1));
	rig_settle();
	ASSERT_TRUE(a->waiting);
	wde_queue_doorbell(&a->engine);
	EXPECT_FALSE(turn());
	EXPECT_EQ(WDA_OK, rig_run(b, RIG_NOP).status);

	rig_supply(a);
	EXPECT_EQ(WDA_OK, rig_take(a).status);
	EXPECT_EQ(7, byte);
	EXPECT_EQ(1, a->misses);
}

TEST(a_stop_drops_a_parked_job_and_a_late_page_does_not_revive_it)
{
	char byte = 1;

	rig.slow_pages = true;
	rig_submit(a, rig_fill((uintptr_t)&byte, 0, 1));
	rig_settle();
	wde_queue_stop(&a->engine);
	rig_supply(a);
	wde_queue_doorbell(&a->engine);
	EXPECT_FALSE(turn());
	EXPECT_EQ(1, byte);
	EXPECT_EQ(WDA_QUEUE_STOPPED, a->rings.control.state);
}

TEST(an_empty_queue_stays_awake_briefly_and_then_costs_nothing)
{
	EXPECT_FALSE(turn());
	rig_submit(a, RIG_NOP);
	EXPECT_EQ(WDA_QUEUE_AWAKE, a->rings.control.state);
	rig_settle();
	EXPECT_EQ(WDA_QUEUE_ASLEEP, a->rings.control.state);
	EXPECT_LE(500000, rig.clock);
	EXPECT_GE(1500000, rig.clock);

	rig.busy_cpu = true;
	rig.clock = 0;
	rig_submit(a, RIG_NOP);
	rig_settle();
	EXPECT_GE(300000, rig.clock);
}

TEST(an_interrupt_comes_only_when_asked_for)
{
	rig_run(a, RIG_NOP);
	EXPECT_EQ(0, a->interrupts);
	a->rings.control.notify = 1;
	rig_run(a, RIG_NOP);
	rig_run(a, RIG_NOP);
	EXPECT_EQ(1, a->interrupts);
}

TEST(indices_wrap_around)
{
	struct wda_descriptor nop = RIG_NOP;
	u32 *indices[] = {
		&a->engine.sq_head, &a->engine.sq_tail, &a->engine.cq_head, &a->engine.cq_tail,
		&a->engine.published,
		&a->rings.control.sq_tail, &a->rings.control.cq_head, &a->rings.control.cq_tail,
	};

	for (int inline_tails = 0; inline_tails < 2; inline_tails++) {
		rig_init();
		a->inline_tails = inline_tails;
		for (size_t i = 0; i < ARRAY_SIZE(indices); i++)
			*indices[i] = -300U;
		for (nop.tag = 0; nop.tag < 400; nop.tag++) {
			struct wda_completion done = rig_run(a, nop);

			ASSERT_EQ(nop.tag, done.tag);
			ASSERT_EQ(a->rings.control.cq_tail, done.cq_tail);
		}
		rig_settle();
		EXPECT_EQ(100, a->rings.control.cq_tail);
	}
}

/* A real program keeps the inline tail and the index equal. They differ here to tell them apart. */
TEST(after_one_inline_tail_the_next_is_trusted_unless_it_is_out_of_range)
{
	static const struct {
		bool first_has_tail;
		u32 second, jobs;
	} cases[] = {
		{ true, 2, 2 }, { false, 2, 1 }, { true, 1, 1 }, { true, 2 + WDA_RING_ENTRIES, 1 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		rig_init();
		a->inline_tails = cases[i].first_has_tail;
		rig_submit(a, RIG_NOP);
		a->rings.sq[1].sq_tail = cases[i].second;
		rig_settle();
		EXPECT_EQ(cases[i].jobs, a->rings.control.cq_tail);
	}
}

TEST(a_completion_index_from_the_future_breaks_the_queue)
{
	for (int i = 0; i < WDA_RING_ENTRIES; i++)
		rig_submit(a, RIG_NOP);
	a->rings.control.cq_head = WDA_RING_ENTRIES + 1;
	rig_settle();
	EXPECT_EQ(WDA_QUEUE_BROKEN, a->rings.control.state);
	EXPECT_EQ(1, a->interrupts);
}

TEST(a_fault_is_reported_though_the_same_slice_breaks_the_queue)
{
	rig.slow_pages = true;
	rig_submit(a, rig_fill(GIB, 1, 1));
	rig_settle();
	a->rings.control.sq_tail += 2 * WDA_RING_ENTRIES;
	wde_queue_resume(&a->engine, false);
	rig_settle();
	EXPECT_EQ(WDA_QUEUE_BROKEN, a->rings.control.state);
	EXPECT_EQ(1, a->reports);
}

TEST_HARNESS_MAIN
