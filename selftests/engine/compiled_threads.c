// SPDX-License-Identifier: GPL-2.0-or-later
/* Tests that a thread keeps the engine's promises when it is compiled, and when compiling fails. */
#include <fcntl.h>
#include <sys/mman.h>

#include "../support/harness.h"
#include "engine/jit/private.h"
#include "support/loops.h"

#define SD(value, address)	(0x3023 | (address) << 15 | (value) << 20)
#define FADD_F0_F1		0x02107053
#define LONG_WAIT_SECONDS	100

static struct rig_queue *const queue = &rig.queues[0], *const other = &rig.queues[1];
static const u32 stores_for_ever[] = { ADDI(A0, A0, 1), SD(A0, A1), JUMP_BACK(2) };
static u64 missing_page, read_only_page;

static void *translate(u64 page, bool write)
{
	return page == missing_page || (write && page == read_only_page) ? NULL : (void *)page;
}

static bool has_request(void)
{
	return READ_ONCE(rig.engine.jit.client);
}

static bool becomes_compiled(void)
{
	u64 before = rig_stats().compiled;
	time_t end = time(NULL) + LONG_WAIT_SECONDS;

	while (rig_stats().compiled < before + 100000 && time(NULL) < end) {
		turns(1);
		if (has_request())
			usleep(1000);
	}
	return rig_stats().compiled >= before + 100000;
}

static struct wda_context *start_storing(void)
{
	struct wda_context *context = context_at(stores_for_ever);

	context->x[A1] = (uintptr_t)untouched(PAGE) + 24;
	rig_submit(queue, rig_thread(context, 1));
	MUST(becomes_compiled());
	return context;
}

FIXTURE(compiled) {
};

FIXTURE_VARIANT(compiled) {
	bool identity;
};

FIXTURE_VARIANT_ADD(compiled, translated) { false };
FIXTURE_VARIANT_ADD(compiled, identity) { true };

FIXTURE_SETUP(compiled)
{
	rig.translate = translate;
	rig_compile(WDE_JIT_HOT, variant->identity);
}

FIXTURE_TEARDOWN(compiled)
{
}

TEST_F(compiled, a_short_thread_starts_no_compiler)
{
	struct wda_context *context = context_at(counts_down);

	context->x[A1] = 100000;
	EXPECT_EQ(WDA_OK, rig_run(queue, rig_thread(context, 0)).status);
	EXPECT_EQ(NULL, rig.space.jit.cache);
}

TEST_F(compiled, each_instruction_is_counted_once)
{
	struct wda_context *context = context_at(counts_down);
	const u64 rounds = 200000000;

	context->x[A1] = rounds;
	rig_submit(queue, rig_thread(context, 0));
	ASSERT_TRUE(becomes_compiled());
	EXPECT_EQ(WDA_OK, rig_take(queue).status);
	EXPECT_EQ(2 * rounds, context->x[A0]);
	EXPECT_EQ(3 * rounds + 1, context->instructions);
}

/* The rig's clock passes the time of a shared slice at each look. */
TEST_F(compiled, an_endless_loop_gives_way_within_a_slice_and_can_be_cancelled)
{
	struct wda_context *context = start_storing();
	u64 before = context->instructions;

	EXPECT_EQ(WDA_OK, rig_run(other, RIG_NOP).status);
	EXPECT_EQ(0, rig_run(queue, RIG_NOP).tag);
	EXPECT_GT(before + 4 * WDE_SLICE / WDE_COST_INSTRUCTION, context->instructions);
	ASSERT_EQ(0, wde_queue_cancel(&queue->engine, 1));
	EXPECT_EQ(WDA_CANCELLED, rig_take(queue).status);
}

TEST_F(compiled, nothing_is_stored_after_an_invalidation)
{
	struct wda_context *context = start_storing();
	u64 address = context->x[A1], stored = *(u64 *)address;
	struct wda_completion done;

	read_only_page = address & WDE_PAGE_MASK;
	wde_tlb_invalidate(&rig.space, address, address);
	turns(10);
	ASSERT_TRUE(rig_has_completion(queue));
	done = rig_take(queue);
	EXPECT_EQ(WDA_FAULT, done.status);
	EXPECT_EQ(WDA_C_WRITE, done.flags);
	EXPECT_EQ(address, done.fault_address);
	EXPECT_EQ((uintptr_t)&stores_for_ever[1], context->pc);
	EXPECT_EQ(stored, *(u64 *)address);
}

TEST_F(compiled, nothing_is_loaded_after_an_invalidation)
{
	struct wda_context *context = context_at(strides);

	context->x[A0] = (uintptr_t)untouched(PAGE);
	rig_submit(queue, rig_thread(context, 1));
	ASSERT_TRUE(becomes_compiled());
	missing_page = context->x[A0];
	wde_tlb_invalidate(&rig.space, missing_page, missing_page);
	turns(10);
	ASSERT_TRUE(rig_has_completion(queue));
	EXPECT_EQ(missing_page, rig_take(queue).fault_address);
}

TEST_F(compiled, a_page_of_one_process_is_not_there_for_the_next)
{
	struct wda_context *first = start_storing(), *second = context_at(stores_for_ever);
	static struct wde_space space;

	wde_space_init(&space, &rig.engine);
	wde_queue_stop(&other->engine);
	wde_queue_start(&other->engine, &space, &other->rings);
	second->x[A1] = (uintptr_t)untouched(PAGE);
	wde_jit_enable(&rig.engine, WDE_JIT_EAGER, variant->identity);
	rig_submit(other, rig_thread(second, 2));
	turns(20);
	ASSERT_NE(NULL, space.jit.cache);

	/* The first process keeps its translation. */
	second->x[A1] = first->x[A1];
	missing_page = first->x[A1] & WDE_PAGE_MASK;
	turns(20);
	ASSERT_TRUE(rig_has_completion(other));
	EXPECT_EQ(WDA_FAULT, rig_take(other).status);
	EXPECT_FALSE(rig_has_completion(queue));
}

TEST_F(compiled, code_that_is_unmapped_stops_running)
{
	start_storing();
	missing_page = (uintptr_t)stores_for_ever & WDE_PAGE_MASK;
	wde_tlb_invalidate(&rig.space, missing_page, missing_page);
	turns(10);
	ASSERT_TRUE(rig_has_completion(queue));
	EXPECT_EQ(WDA_FAULT, rig_take(queue).status);
}

TEST_F(compiled, the_next_job_runs_the_changed_code)
{
	u32 *code = memcpy(untouched(PAGE), counts_down, sizeof(counts_down));
	struct wda_context *context = context_at(code);

	wde_jit_enable(&rig.engine, WDE_JIT_EAGER, variant->identity);
	for (u64 step = 1; step < 4; step++) {
		u64 before = rig_stats().compiled;

		code[0] = ADDI(A0, A0, step);
		*context = (struct wda_context){ .pc = (uintptr_t)code, .x[A1] = 100000 };
		EXPECT_EQ(WDA_OK, rig_run(queue, rig_thread(context, 0)).status);
		EXPECT_EQ(step * 100000, context->x[A0]);
		EXPECT_LT(before + 290000, rig_stats().compiled);
	}
}

/* Each round is on a new page, and soon the cache of translations has only those. */
TEST_F(compiled, a_loop_is_compiled_though_data_has_pushed_its_page_out)
{
	struct wda_context *context = context_at(strides);

	context->x[A0] = (uintptr_t)untouched(GIB);
	context->x[A1] = 3 * PAGE;
	rig_submit(queue, rig_thread(context, 1));
	for (u64 end = context->x[A0] + GIB / 2; context->x[A0] < end;)
		turns(1);
	context->x[A1] = 0;
	EXPECT_TRUE(becomes_compiled());
}

/* Each NaN goes to the interpreter, and going there and back costs more than staying there. */
TEST_F(compiled, a_loop_is_interpreted_while_it_carries_a_nan)
{
	static const u32 sums[] = { ADDI(A0, A0, 1), FADD_F0_F1, JUMP_BACK(2) };
	struct wda_context *context = context_at(sums);
	struct wde_stats before;

	rig_submit(queue, rig_thread(context, 1));
	ASSERT_TRUE(becomes_compiled());
	context->f[0] = ~0ULL;
	before = rig_stats();
	turns(20);
	EXPECT_GT((rig_stats().instructions - before.instructions) / 10,
		  rig_stats().compiled - before.compiled);

	context->f[0] = 0;
	before = rig_stats();
	turns(20);
	EXPECT_LT((rig_stats().instructions - before.instructions) / 10 * 9,
		  rig_stats().compiled - before.compiled);
}

TEST(a_process_with_more_code_than_its_cache_holds_starts_a_new_one)
{
	const int loops = WDE_JIT_MAX_REGIONS + 10;
	u32 *code = untouched(loops * sizeof(counts_down));
	struct wda_context *context = context_at(code);

	rig_compile(WDE_JIT_EAGER, false);
	for (int i = 0; i < loops; i++, code += ARRAY_SIZE(counts_down)) {
		memcpy(code, counts_down, sizeof(counts_down));
		*context = (struct wda_context){ .pc = (uintptr_t)code, .x[A1] = 100 };
		ASSERT_EQ(WDA_OK, rig_run(queue, rig_thread(context, 0)).status);
		ASSERT_EQ(200, context->x[A0]);
		ASSERT_GE(16 * MIB, rig.engine.jit.bytes);
	}
	EXPECT_LT(loops * 290, rig_stats().compiled);
	EXPECT_GT(loops / 2, rig.space.jit.cache->nr_regions);
}

/* In place of the compiler, a script that answers with its version and then runs @commands. */
static void use_broken_compiler(const char *commands)
{
	int fd = memfd_create("compiler", 0);
	static char path[64];

	dprintf(fd, "#!/bin/sh\nprintf '");
	for (int i = 0; i < 8; i++)
		dprintf(fd, "\\%o", (u8)(WDE_JIT_VERSION >> 8 * i));
	dprintf(fd, "' >&0\n%s\n", commands);
	/* A file cannot be run while it is open for writing. */
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	snprintf(path, sizeof(path), "/proc/%d/fd/%d", getpid(), open(path, O_RDONLY));
	close(fd);
	rig.compiler = path;
	wde_jit_enable(&rig.engine, WDE_JIT_HOT, false);
}

static bool counts_down_right(void)
{
	struct wda_context *context = context_at(counts_down);

	context->x[A1] = 2000000;
	return rig_run(queue, rig_thread(context, 0)).status == WDA_OK &&
	       context->x[A0] == 4000000;
}

TEST(without_a_compiler_code_is_interpreted)
{
	rig.compiler = "/no/such/compiler";
	wde_jit_enable(&rig.engine, WDE_JIT_HOT, false);
	EXPECT_TRUE(counts_down_right());
	EXPECT_TRUE(EVENTUALLY(READ_ONCE(rig.engine.jit.policy) == WDE_JIT_OFF));
	EXPECT_TRUE(counts_down_right());
	EXPECT_EQ(0, rig_stats().compiled);
}

TEST(code_that_ends_the_compiler_is_interpreted_and_not_sent_again)
{
	use_broken_compiler("kill -KILL $$");
	for (int i = 0; i < 3; i++) {
		EXPECT_TRUE(counts_down_right());
		ASSERT_TRUE(EVENTUALLY(!has_request()));
		EXPECT_EQ(1, rig.space.jit.cache->nr_regions);
	}
	EXPECT_EQ(0, rig_stats().compiled);

	rig_compile(WDE_JIT_HOT, false);
	ASSERT_TRUE(EVENTUALLY(!READ_ONCE(rig.engine.jit.has_thread)));
	start_storing();
}

TEST(no_job_waits_for_a_compiler_that_does_not_answer)
{
	use_broken_compiler("while read -r _; do :; done");
	EXPECT_TRUE(counts_down_right());
	EXPECT_TRUE(counts_down_right());
	EXPECT_EQ(WDA_OK, rig_run(other, RIG_NOP).status);
	EXPECT_TRUE(has_request());
}

TEST_HARNESS_MAIN
