// SPDX-License-Identifier: GPL-2.0-or-later
/* Tests the translation cache. */

#include "../support/harness.h"
#include "support/rig.h"

#define BASE	0x10000000ULL

static struct rig_queue *const a = &rig.queues[0];
static uint8_t frames[2][PAGE] __attribute__((aligned(PAGE)));
static int frame;
static bool read_only;

/* Every page is the present frame. */
static void *one_frame(u64 page, bool write)
{
	return write && read_only ? NULL : frames[__atomic_load_n(&frame, __ATOMIC_SEQ_CST)];
}

TEST(a_translation_lasts_until_it_is_invalidated)
{
	static const u64 ranges[][2] = {
		{ BASE, BASE }, { BASE + 5, BASE + 5 }, { BASE - PAGE, BASE }, { 0, GIB },
		{ 0, UINT64_MAX },
	};

	rig.translate = one_frame;
	rig_run(a, rig_fill(BASE, 1, 1));
	wde_tlb_invalidate(&rig.space, 0, BASE - 1);
	wde_tlb_invalidate(&rig.space, BASE + PAGE, UINT64_MAX);
	rig_run(a, rig_fill(BASE, 1, 1));
	EXPECT_EQ(1, a->misses);

	for (size_t i = 0; i < ARRAY_SIZE(ranges); i++) {
		frame = !frame;
		wde_tlb_invalidate(&rig.space, ranges[i][0], ranges[i][1]);
		rig_run(a, rig_fill(BASE, (int)i + 2, 1));
		EXPECT_EQ(i + 2, frames[frame][0]);
	}
}

TEST(an_invalidation_reaches_a_page_that_was_used_with_a_tag)
{
	rig.translate = one_frame;
	a->engine.tag_bits = WDE_TOP_BYTE;
	EXPECT_EQ(WDA_OK, rig_run(a, rig_fill(BASE | WDE_TOP_BYTE, 1, 1)).status);
	frame = 1;
	wde_tlb_invalidate(&rig.space, BASE, BASE);
	rig_run(a, rig_fill(BASE | WDE_TOP_BYTE, 2, 1));
	EXPECT_EQ(1, frames[0][0]);
	EXPECT_EQ(2, frames[1][0]);
}

TEST(a_translation_for_reading_allows_no_write)
{
	struct wda_completion done;

	rig.translate = one_frame;
	read_only = true;
	EXPECT_EQ(WDA_OK, rig_run(a, rig_job(WDA_OP_CRC32, NULL, 0, (void *)BASE, 1)).status);
	done = rig_run(a, rig_fill(BASE + 3, 1, 1));
	EXPECT_EQ(WDA_FAULT, done.status);
	EXPECT_EQ(BASE + 3, done.fault_address);
	EXPECT_EQ(0, frames[0][3]);
}

static uint8_t blocks[2][3 * WDE_BLOCK_SIZE] __attribute__((aligned(PAGE)));
static u64 moved;

/* In one piece, but for a page that has been moved. */
static void *huge_page(u64 page, bool write)
{
	return write && read_only ? NULL : blocks[page == moved] + (page - BASE);
}

TEST(a_block_is_translated_once_and_invalidated_by_any_of_its_pages)
{
	static const u64 offsets[] = { 0, 5 * PAGE, WDE_BLOCK_SIZE - PAGE, WDE_BLOCK_SIZE };

	rig.translate = huge_page;
	for (size_t i = 0; i < ARRAY_SIZE(offsets); i++) {
		u64 at = offsets[i], after = sizeof(blocks[0]) - at - PAGE;

		moved = 0;
		a->misses = 0;
		wde_tlb_invalidate(&rig.space, 0, UINT64_MAX);
		rig_run(a, rig_fill(BASE, 1, sizeof(blocks[0])));
		rig_run(a, rig_fill(BASE, 1, sizeof(blocks[0])));
		EXPECT_EQ(3, a->misses);

		moved = BASE + at;
		wde_tlb_invalidate(&rig.space, moved, moved + PAGE - 1);
		rig_run(a, rig_fill(BASE, 2, sizeof(blocks[0])));
		EXPECT_TRUE(all_are(blocks[0], 2, at) && all_are(blocks[0] + at + PAGE, 2, after));
		EXPECT_TRUE(all_are(blocks[0] + at, 1, PAGE) && all_are(blocks[1] + at, 2, PAGE));
		memset(blocks[1], 0, sizeof(blocks[1]));
	}
}

TEST(a_block_for_reading_allows_no_write)
{
	rig.translate = huge_page;
	read_only = true;
	rig_run(a, rig_job(WDA_OP_CRC32, NULL, 0, (void *)BASE, sizeof(blocks[0])));
	EXPECT_EQ(WDA_FAULT, rig_run(a, rig_fill(BASE + 7 * PAGE, 1, 1)).status);
	EXPECT_TRUE(all_are(blocks[0], 0, sizeof(blocks[0])));
}

TEST(a_fill_that_overlaps_a_change_is_dropped)
{
	const struct wde_miss miss = { BASE, 2, true };
	struct wde_fill fill = { .host = { frames[1], frames[1] } };

	rig.translate = one_frame;
	wde_tlb_fill_begin(&rig.space, &fill, &miss);
	wde_tlb_invalidate(&rig.space, BASE + PAGE, BASE + PAGE);
	wde_tlb_fill_end(&rig.space, &fill, 2);

	wde_tlb_block(&rig.space, BASE + PAGE, BASE + PAGE);
	wde_tlb_fill_begin(&rig.space, &fill, &miss);
	wde_tlb_unblock(&rig.space);
	wde_tlb_fill_end(&rig.space, &fill, 2);
	rig_run(a, rig_fill(BASE + PAGE, 1, 1));
	EXPECT_EQ(0, frames[1][0]);

	wde_tlb_block(&rig.space, BASE + 2 * PAGE, UINT64_MAX);
	wde_tlb_fill_begin(&rig.space, &fill, &miss);
	wde_tlb_fill_end(&rig.space, &fill, 2);
	rig_run(a, rig_fill(BASE, 1, 1));
	EXPECT_EQ(1, frames[1][0]);
}

TEST(a_job_s_own_translations_are_invalidated_too)
{
	rig.translate = one_frame;
	rig.slow_pages = true;
	rig_submit(a, rig_fill(BASE, 1, 1));
	wde_worker_turn(&rig.workers[0]);
	rig_supply(a);

	frame = 1;
	wde_tlb_invalidate(&rig.space, BASE, BASE);
	rig.slow_pages = false;
	rig_take(a);
	EXPECT_EQ(0, frames[0][0]);
	EXPECT_EQ(1, frames[1][0]);
}

/* The next page after @page that the cache keeps in its first set. */
static u64 next_in_first_set(u64 page)
{
	struct wde_fill fill = { .host = { frames[0] } };
	struct wde_miss miss = { page, 1 };

	do {
		miss.address += PAGE;
		wde_tlb_fill_begin(&rig.space, &fill, &miss);
		wde_tlb_fill_end(&rig.space, &fill, 1);
	} while ((rig.space.tlb[0][0].tag & WDE_PAGE_MASK) != miss.address);
	return miss.address;
}

TEST(queues_whose_pages_all_share_one_set_make_progress)
{
	u64 pages[2 * RIG_QUEUES] = { 0 }, page = BASE;

	rig.translate = one_frame;
	for (int i = 0; i < 2 * RIG_QUEUES; i++) {
		page = next_in_first_set(page);
		pages[i] = page;
	}
	wde_tlb_invalidate(&rig.space, 0, UINT64_MAX);

	for (size_t i = 0; i < RIG_QUEUES; i++)
		rig_submit(&rig.queues[i], rig_job(WDA_OP_COMPARE, (void *)pages[2 * i], PAGE,
						   (void *)pages[2 * i + 1], PAGE));
	/* Two to miss, one to compare, and one to fall asleep. */
	for (int turns = 0; turns < 4 * RIG_QUEUES; turns++)
		wde_worker_turn(&rig.workers[0]);
	for (int i = 0; i < RIG_QUEUES; i++)
		EXPECT_TRUE(rig_has_completion(&rig.queues[i]));
}

TEST(a_miss_says_whether_it_is_the_same_one_again)
{
	rig.translate = one_frame;
	rig.slow_pages = true;
	for (int job = 0; job < 2; job++) {
		wde_tlb_invalidate(&rig.space, BASE, BASE);
		rig_submit(a, rig_fill(BASE, 1, 1));
		wde_worker_turn(&rig.workers[0]);
		EXPECT_FALSE(a->engine.miss.again);
		wde_queue_resume(&a->engine, true);
		wde_worker_turn(&rig.workers[0]);
		EXPECT_TRUE(a->engine.miss.again);
		rig_supply(a);
		rig_take(a);
	}
}

static bool quit;

static void *work(void *worker)
{
	while (!__atomic_load_n(&quit, __ATOMIC_RELAXED))
		wde_worker_turn(worker);
	return NULL;
}

static bool is_written(const uint8_t *page)
{
	return __atomic_load_n(page, __ATOMIC_RELAXED);
}

TEST(no_worker_writes_a_frame_once_its_invalidation_has_returned)
{
	pthread_t thread;

	rig.translate = one_frame;
	rig_submit(a, rig_fill(BASE, 1, 1ULL << 46));
	ASSERT_EQ(0, pthread_create(&thread, NULL, work, &rig.workers[1]));
	for (int round = 0; round < 500; round++) {
		uint8_t *old = frames[frame];

		while (!is_written(old))
			sched_yield();
		__atomic_store_n(&frame, !frame, __ATOMIC_SEQ_CST);
		wde_tlb_invalidate(&rig.space, 0, UINT64_MAX);
		memset(old, 0, PAGE);
		while (!is_written(frames[frame]))
			sched_yield();
		ASSERT_TRUE(all_are(old, 0, PAGE));
	}
	wde_queue_stop(&a->engine);
	__atomic_store_n(&quit, true, __ATOMIC_RELAXED);
	pthread_join(thread, NULL);
}

TEST_HARNESS_MAIN
