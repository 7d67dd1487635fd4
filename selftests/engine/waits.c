// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Tests WAIT and WAKE, and the instructions with which a thread runs a job and changes its stack.
 */
#include <zlib.h>

#include "../support/harness.h"
#include "support/rig.h"

enum { SP = 2, T0 = 5, T1 = 6, A0 = 10, A1, A2, A3 };

#define ADDI(rd, rs, imm)	(0x13 | (rd) << 7 | (rs) << 15 | (u32)(imm) << 20)
#define ECALL			0x73

static struct rig_queue *const waiter = &rig.queues[0], *const waker = &rig.queues[1];
static const u32 runs_a_job[] = { WDA_INSN_JOB, ECALL };
static u32 words[2];

static struct wda_descriptor on_word(enum wda_op op, const u32 *word, u64 value)
{
	struct wda_descriptor desc = rig_job(op, NULL, 0, word, sizeof(*word));

	desc.arg = value;
	return desc;
}

static struct wda_descriptor thread(struct wda_context *context, const u32 *code,
				    struct wda_descriptor job)
{
	context->pc = (uintptr_t)code;
	memcpy(&context->x[A0], &job, sizeof(job));
	return rig_thread(context, 77);
}

static void nudge(struct rig_queue *queue)
{
	queue->rings.control.nudges++;
	rig_ring(queue);
}

TEST(a_wake_finds_a_waiter_whose_pointer_has_another_tag)
{
	waiter->engine.tag_bits = WDE_TOP_BYTE;
	waker->engine.tag_bits = WDE_TOP_BYTE;
	rig_submit(waiter, on_word(WDA_OP_WAIT, tagged(words, 1), 0));
	rig_settle();
	EXPECT_FALSE(rig_has_completion(waiter));
	words[0] = 1;
	EXPECT_EQ(1, rig_run(waker, on_word(WDA_OP_WAKE, tagged(words, 2), 0)).result);
	EXPECT_EQ(WDA_OK, rig_take(waiter).status);
}

TEST(a_wait_lets_the_device_sleep_until_the_word_changes_and_it_is_woken)
{
	EXPECT_EQ(WDA_OK, rig_run(waiter, on_word(WDA_OP_WAIT, words, 1)).status);
	rig_submit(waiter, on_word(WDA_OP_WAIT, words, 0));
	rig_submit(waiter, RIG_NOP);
	rig_settle();
	EXPECT_EQ(WDA_QUEUE_ASLEEP, waiter->rings.control.state);

	EXPECT_EQ(1, rig_run(waker, on_word(WDA_OP_WAKE, words, 0)).result);
	nudge(waiter);
	rig_settle();
	words[0] = 1;
	EXPECT_EQ(0, rig_run(waker, on_word(WDA_OP_WAKE, words + 1, 0)).result);
	rig_settle();
	EXPECT_FALSE(rig_has_completion(waiter));

	EXPECT_EQ(1, rig_run(waker, on_word(WDA_OP_WAKE, words, 0)).result);
	EXPECT_EQ(WDA_OK, rig_take(waiter).status);
	EXPECT_EQ(WDA_OK, rig_take(waiter).status);
	EXPECT_EQ(0, rig_run(waker, on_word(WDA_OP_WAKE, words, 0)).result);
}

TEST(a_nudge_is_seen_asleep_and_awake)
{
	for (u32 asleep = 0; asleep < 2; asleep++) {
		rig_submit(waiter, on_word(WDA_OP_WAIT, words, words[0]));
		/* Another queue's work ends the turn before this one can fall asleep. */
		while (waiter->engine.job_state != WDE_JOB_WAITING)
			rig_run(waker, RIG_NOP);
		if (asleep)
			rig_settle();
		EXPECT_EQ(asleep ? WDA_QUEUE_ASLEEP : WDA_QUEUE_AWAKE, waiter->rings.control.state);
		words[0]++;
		nudge(waiter);
		EXPECT_EQ(WDA_OK, rig_take(waiter).status);
	}
}

TEST(a_wake_does_not_reach_another_address_space)
{
	static struct wde_space other;

	wde_space_init(&other, &rig.engine);
	wde_queue_stop(&waker->engine);
	wde_queue_start(&waker->engine, &other, &waker->rings);
	rig_submit(waiter, on_word(WDA_OP_WAIT, words, 0));
	rig_settle();
	EXPECT_EQ(0, rig_run(waker, on_word(WDA_OP_WAKE, words, 0)).result);
}

TEST(a_cancel_or_a_stop_ends_a_wait)
{
	for (int stop = 0; stop < 2; stop++) {
		rig_submit(waiter, thread(untouched(PAGE), runs_a_job,
					  on_word(WDA_OP_WAIT, words, 0)));
		rig_settle();
		if (stop) {
			wde_queue_stop(&waiter->engine);
		} else {
			EXPECT_EQ(0, wde_queue_cancel(&waiter->engine, 77));
			EXPECT_EQ(WDA_CANCELLED, rig_take(waiter).status);
		}
		EXPECT_EQ(0, rig_run(waker, on_word(WDA_OP_WAKE, words, 0)).result);
	}
}

TEST(a_cancelled_wait_leaves_the_wake_to_the_next)
{
	struct rig_queue *second = &rig.queues[2];

	rig_submit(waiter, on_word(WDA_OP_WAIT, words, 0));
	rig_settle();
	rig_submit(second, on_word(WDA_OP_WAIT, words, 0));
	rig_settle();
	words[0] = 1;
	rig_submit(waker, on_word(WDA_OP_WAKE, words, 0));
	EXPECT_EQ(0, wde_queue_cancel(&waiter->engine, 0));
	rig_settle();
	EXPECT_TRUE(rig_has_completion(second));
}

TEST(beyond_the_limit_a_wait_ends_at_once)
{
	struct rig_queue *queues = untouched(WDE_MAX_WAITERS * sizeof(*queues));

	for (int i = 0; i < WDE_MAX_WAITERS; i++) {
		wde_queue_init(&queues[i].engine, &rig.engine, RIG_QUEUES + i);
		wde_queue_start(&queues[i].engine, &rig.space, &queues[i].rings);
		rig_submit(&queues[i], on_word(WDA_OP_WAIT, words, 0));
		rig_settle();
		ASSERT_FALSE(rig_has_completion(&queues[i]));
	}
	EXPECT_EQ(WDA_OK, rig_run(waiter, on_word(WDA_OP_WAIT, words, 0)).status);
	wde_queue_stop(&queues[0].engine);
	rig_submit(waiter, on_word(WDA_OP_WAIT, words, 0));
	rig_settle();
	EXPECT_FALSE(rig_has_completion(waiter));
}

TEST(a_word_must_be_whole_and_aligned)
{
	for (enum wda_op op = WDA_OP_WAIT; op <= WDA_OP_WAKE; op++) {
		EXPECT_EQ(WDA_BAD_FIELD, rig_run(waiter, rig_job(op, NULL, 0, words, 8)).status);
		EXPECT_EQ(WDA_BAD_FIELD,
			  rig_run(waiter, rig_job(op, NULL, 0, (u8 *)words + 1, 4)).status);
		EXPECT_EQ(WDA_BAD_FIELD, rig_run(waiter, on_word(op, words, 1ULL << 32)).status);
	}
	EXPECT_EQ(WDA_FAULT, rig_run(waiter, on_word(WDA_OP_WAIT, (void *)-4L, 0)).status);
}

TEST(a_thread_gets_the_outcome_of_its_job_and_only_it_completes)
{
	struct wda_context *context = untouched(PAGE);
	u8 *data = random_bytes(MIB, 1);
	struct wda_completion done;
	struct wde_stats stats;

	done = rig_run(waiter, thread(context, runs_a_job,
				      rig_job(WDA_OP_CRC32, NULL, 0, data, MIB)));
	EXPECT_TRUE(done.tag == 77 && done.status == WDA_OK && !done.consumed && !done.result);
	EXPECT_FALSE(rig_has_completion(waiter));
	EXPECT_EQ(WDA_OK, context->x[A0]);
	EXPECT_EQ(MIB, context->x[A1]);
	EXPECT_EQ(0, context->x[A2]);
	EXPECT_EQ(crc32(0, data, MIB), context->x[A3]);
	EXPECT_EQ(2, context->instructions);
	wde_engine_read_stats(&rig.engine, &stats);
	EXPECT_TRUE(stats.jobs == 2 && stats.bytes == MIB);

	rig_run(waiter, thread(context, runs_a_job, rig_job(WDA_OP_COPY, data, 9, data + 1, 9)));
	EXPECT_EQ(WDA_OVERLAP, context->x[A0]);
	rig_run(waiter, thread(context, runs_a_job, thread(untouched(PAGE), runs_a_job, RIG_NOP)));
	EXPECT_EQ(WDA_BAD_OP, context->x[A0]);
}

static u8 *absent;

static void *all_but_one(u64 page, bool write)
{
	return page == (uintptr_t)absent ? NULL : (void *)page;
}

TEST(a_fault_in_its_job_ends_the_thread_where_it_can_go_on)
{
	struct wda_context *context = untouched(PAGE);
	u8 *data = untouched(4 * PAGE);
	struct wda_descriptor fill = rig_fill((uintptr_t)data, 5, 4 * PAGE), desc;
	struct wda_completion done;

	rig.translate = all_but_one;
	absent = data + 2 * PAGE;
	fill.flags = WDA_F_HOLD;
	desc = thread(context, runs_a_job, fill);
	done = rig_run(waiter, desc);
	EXPECT_TRUE(done.tag == 77 && done.status == WDA_FAULT && done.flags == WDA_C_WRITE);
	EXPECT_EQ((uintptr_t)absent, done.fault_address);
	EXPECT_EQ((uintptr_t)runs_a_job, context->pc);
	EXPECT_EQ(0, context->instructions);
	absent = NULL;
	EXPECT_EQ(WDA_OK, rig_run(waiter, desc).status);
	EXPECT_TRUE(all_are(data, 5, 4 * PAGE));
}

TEST(a_thread_can_move_to_another_stack_which_is_then_checked)
{
	static const u32 code[] = {
		WDA_INSN_STACK | T0 << 15 | T1 << 20, ADDI(SP, T0, 64), ECALL,
		ADDI(SP, SP, 1), ECALL,
	};
	struct wda_context *context = untouched(PAGE);
	struct wda_descriptor desc = thread(context, code, RIG_NOP);

	context->stack_base = 1000;
	context->stack_size = 100;
	context->x[T0] = 5000;
	context->x[T1] = 64;
	EXPECT_EQ(WDA_OK, rig_run(waiter, desc).status);
	EXPECT_TRUE(context->stack_base == 5000 && context->stack_size == 64);
	context->pc += 4;
	EXPECT_EQ(WDA_STACK_OVERFLOW, rig_run(waiter, desc).status);
}

TEST_HARNESS_MAIN
