// SPDX-License-Identifier: GPL-2.0-or-later
/* Tests device threads in the engine: turns, counting, decoded code, and cancelling. */

#include "../support/harness.h"
#include "support/loops.h"

static struct rig_queue *const queue = &rig.queues[0];

TEST(every_instruction_is_counted_once_across_slices)
{
	struct wda_context *context = context_at(counts_down);
	struct wde_stats stats;

	context->x[A1] = 100000;
	EXPECT_EQ(WDA_OK, rig_run(queue, rig_thread(context, 0)).status);
	EXPECT_EQ(200000, context->x[A0]);
	EXPECT_EQ(300001, context->instructions);
	EXPECT_EQ((uintptr_t)&counts_down[3], context->pc);
	wde_engine_read_stats(&rig.engine, &stats);
	EXPECT_EQ(300001, stats.instructions);
	EXPECT_EQ(1, stats.jobs);
}

TEST(endless_threads_share_evenly_and_let_later_jobs_by)
{
	struct wda_context *contexts[3];

	for (int i = 0; i < 3; i++) {
		contexts[i] = context_at(counts_for_ever);
		rig_submit(queue, rig_thread(contexts[i], i + 1));
	}
	turns(300);
	for (int i = 0; i < 3; i++) {
		EXPECT_LT(90 * 8000, contexts[i]->x[A0]);
		EXPECT_GT(110 * 8200, contexts[i]->x[A0]);
	}
	EXPECT_EQ(0, rig_run(queue, RIG_NOP).tag);
}

TEST(more_threads_than_the_ring_holds_wait_in_it)
{
	struct wda_context *last = context_at(counts_down);

	for (int i = 0; i < WDA_RING_ENTRIES; i++) {
		rig_submit(queue, rig_thread(context_at(counts_for_ever), i));
		turns(10);
	}
	last->x[A1] = 1;
	rig_submit(queue, rig_thread(last, 1000));
	turns(1000);
	EXPECT_EQ(0, last->instructions);
	ASSERT_EQ(0, wde_queue_cancel(&queue->engine, 5));
	EXPECT_EQ(5, rig_take(queue).tag);
	EXPECT_EQ(1000, rig_take(queue).tag);
}

TEST(a_thread_that_misses_all_the_time_still_gives_way)
{
	struct wda_context *context = context_at(strides);

	context->x[A0] = (uintptr_t)untouched(GIB);
	context->x[A1] = MIB;
	rig_submit(queue, rig_thread(context, 1));
	EXPECT_EQ(0, rig_run(queue, RIG_NOP).tag);
	EXPECT_GT(100, queue->misses);
}

TEST(a_thread_that_walks_through_memory_asks_for_the_pages_ahead)
{
	struct wda_context *context = context_at(strides);
	uintptr_t start = (uintptr_t)untouched(GIB);

	context->x[A0] = start;
	context->x[A1] = PAGE;
	rig_submit(queue, rig_thread(context, 1));
	while (context->x[A0] < start + 6400 * PAGE)
		turns(1);
	EXPECT_GT(130, queue->misses);
}

TEST(changed_code_is_seen_after_fence_i_and_by_the_next_job)
{
	static const u32 original[] = { SW(A1, A2), FENCE_I, ADDI(A0, 0, 1), ECALL };
	u32 *code = memcpy(untouched(PAGE), original, sizeof(original));
	struct wda_context *context = context_at(code);

	context->x[A1] = ADDI(A0, 0, 2);
	context->x[A2] = (uintptr_t)&code[2];
	EXPECT_EQ(WDA_OK, rig_run(queue, rig_thread(context, 0)).status);
	EXPECT_EQ(2, context->x[A0]);

	code[2] = ADDI(A0, 0, 3);
	context->pc = (uintptr_t)&code[2];
	EXPECT_EQ(WDA_OK, rig_run(queue, rig_thread(context, 0)).status);
	EXPECT_EQ(3, context->x[A0]);
}

TEST(fence_i_reaches_the_other_workers)
{
	static const u32 original[] = { ADDI(A0, 0, 1), BNEZ_A1(8), JUMP_BACK(2), FENCE_I,
					JUMP_BACK(4) };
	u32 *code = memcpy(untouched(PAGE), original, sizeof(original));
	struct wda_context *context = context_at(code);

	rig_submit(queue, rig_thread(context, 0));
	turns(10);
	code[0] = ADDI(A0, 0, 2);
	context->x[A1] = 1;
	wde_worker_turn(&rig.workers[0]);
	context->x[A1] = 0;
	context->pc = (uintptr_t)code;
	wde_worker_turn(&rig.workers[1]);
	EXPECT_EQ(2, context->x[A0]);
}

static void *all_but_the_code(u64 page, bool write)
{
	return page == ((uintptr_t)counts_for_ever & WDE_PAGE_MASK) ? NULL : (void *)page;
}

TEST(code_that_is_unmapped_stops_running)
{
	rig_submit(queue, rig_thread(context_at(counts_for_ever), 0));
	turns(10);
	rig.translate = all_but_the_code;
	wde_tlb_invalidate(&rig.space, (uintptr_t)counts_for_ever, (uintptr_t)counts_for_ever);
	turns(10);
	ASSERT_TRUE(rig_has_completion(queue));
	EXPECT_EQ(WDA_FAULT, rig_take(queue).status);
}

TEST(a_cancel_does_not_wait_for_a_page_and_leaves_another_s_request_alone)
{
	struct wda_context *first = context_at(counts_for_ever), *second = context_at(counts_down);
	u64 count;

	rig_submit(queue, rig_thread(first, 1));
	turns(10);
	rig.slow_pages = true;
	rig_submit(queue, rig_thread(second, 2));
	turns(10);
	count = first->x[A0];
	ASSERT_TRUE(queue->waiting);

	EXPECT_EQ(-ENOENT, wde_queue_cancel(&queue->engine, 3));
	EXPECT_EQ(0, wde_queue_cancel(&queue->engine, 1));
	EXPECT_TRUE(queue->waiting);
	EXPECT_EQ(0, wde_queue_cancel(&queue->engine, 2));
	EXPECT_FALSE(queue->waiting);
	EXPECT_EQ(WDA_CANCELLED, rig_take(queue).status);
	EXPECT_EQ(WDA_CANCELLED, rig_take(queue).status);
	EXPECT_EQ(count, first->x[A0]);
	EXPECT_EQ(0, second->instructions);
}

TEST_HARNESS_MAIN
