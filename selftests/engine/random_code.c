// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Runs random bytes as code. The sanitizers watch the engine, and the tests check how each job
 * ends.
 */

#include "../support/harness.h"
#include "support/random.h"
#include "support/rig.h"

#define BASE		0x10000000ULL
#define THREADS		3
#define ROUNDS		BY_TIER(500, 2000)
#define RESTARTS	12
#define PATIENCE	12	/* turns, before a thread is cancelled */

enum { CODE, MORE_CODE, CONTEXTS, DATA, READ_ONLY, LOWEST, HIGHEST, FRAMES };

static const u64 pages[FRAMES] = {
	BASE, BASE + PAGE, BASE + 2 * PAGE, BASE + 3 * PAGE, BASE + 4 * PAGE,
	0, RIG_LIMIT - PAGE,
};

/* The last one ends with its page. */
static const u64 context_offsets[THREADS] = { 0, 1000, PAGE - sizeof(struct wda_context) };

static struct rig_queue *const a = &rig.queues[0];
static u8 *frames[FRAMES];

static unsigned int endings[WDA_STACK_OVERFLOW + 1];
static unsigned int changed_code, spoilt_contexts;

static void *sandbox(u64 page, bool write)
{
	for (int i = 0; i < FRAMES; i++)
		if (pages[i] == page && !(write && i == READ_ONLY))
			return frames[i];
	return NULL;
}

static struct wda_context *context_of(u64 thread)
{
	return (void *)(frames[CONTEXTS] + context_offsets[thread]);
}

static u32 any_word(void)
{
	return random64();
}

/* Most of these are legal, and many of the jumps stay near. */
static u32 likely_word(void)
{
	u32 major = ONE_OF(0x03, 0x03, 0x07, 0x0f, 0x13, 0x13, 0x17, 0x1b, 0x23, 0x23, 0x23, 0x27,
			   0x2f, 0x33, 0x33, 0x37, 0x3b, 0x43, 0x47, 0x4b, 0x4f, 0x53, 0x53, 0x63,
			   0x63, 0x67, 0x6f, 0x73);
	u32 word = (any_word() & ~0x7f) | major;

	if (one_in(32))
		return one_in(2) ? any_word() : ONE_OF(0x00000073, 0x00100073, 0x0000100f);
	switch (major) {
	case 0x07:
	case 0x27:
	case 0x2f:
		return (word & ~0x0c006000) | 0x2000 | (one_in(4) ? 0x18000000 : 0);
	case 0x0f:
	case 0x1b:
	case 0x67:
		return word & ~0x7000;
	case 0x23:
		return word & (one_in(2) ? ~0x4000 : 0x01ffbfff);
	case 0x33:
	case 0x3b:
		return word & 0x03ffffff;
	case 0x43 ... 0x53:
		return word & (one_in(2) ? ~0x04004000 : 0x1bffbfff);
	case 0x63:
		return one_in(2) ? word | 0xfe000080 : word & ~0xfe000080;
	case 0x6f:
		return (one_in(2) ? word | 0xfc1ff000 : word & ~0xfc1ff000) & ~0x00200000;
	case 0x73:
		return word & 0x003fffff;
	default:
		return word;
	}
}

/* In the sandbox, at the edges of its pages, or anywhere at all */
static u64 any_address(void)
{
	u64 page = pages[below(one_in(4) ? FRAMES : READ_ONLY)];

	if (one_in(8))
		return edgy_integer();
	if (one_in(4))
		return page + PAGE * below(2) + between(-8, 8);
	return page + 8 * below(PAGE / 8);
}

static bool is_valid(const struct wda_context *context)
{
	return all_are(context->reserved, 0, sizeof(context->reserved)) &&
	       !(context->mode & ~(WDA_MODE_TRAP_DIVISION | WDA_MODE_KEEP_NANS | WDA_MODE_ARM64));
}

static void invent_context(struct wda_context *context)
{
	memset(context, 0, sizeof(*context));
	for (int i = 0; i < 32; i++) {
		context->x[i] = any_address();
		context->f[i] = one_in(2) ? edgy_float(true) : edgy_float(false) | NAN_BOX;
	}
	context->pc = (one_in(8) ? any_address() : BASE + 4 * below(2 * PAGE / 4)) & ~1ULL;
	context->fcsr = below(256);
	context->mode = below(8);
	context->instructions = edgy_integer();
	if (one_in(4)) {
		context->stack_base = context->x[2] - below(PAGE);
		context->stack_size = one_in(2) ? PAGE : edgy_integer();
	}
	/* The fields from pc on */
	if (one_in(8))
		((u64 *)context)[between(64, 71)] = edgy_integer();
}

static void start(u64 thread)
{
	rig_submit(a, rig_thread((void *)(pages[CONTEXTS] + context_offsets[thread]), thread));
}

/* Runs the threads together, on both workers, until each has ended once. */
static void run_threads(struct __test_metadata *_metadata)
{
	bool running[THREADS], valid[THREADS], cancelled[THREADS] = { 0 };
	int left = THREADS;

	for (int i = 0; i < THREADS; i++) {
		running[i] = true;
		valid[i] = is_valid(context_of(i));
		start(i);
	}
	for (int turn = 0; left; turn++) {
		ASSERT_GT(PATIENCE + THREADS, turn);
		for (int i = 0; i < THREADS && turn == PATIENCE; i++) {
			cancelled[i] = running[i];
			ASSERT_EQ(running[i] ? 0 : -ENOENT, wde_queue_cancel(&a->engine, i));
		}
		if (one_in(16))
			wde_tlb_invalidate(&rig.space, 0, UINT64_MAX);
		wde_worker_turn(&rig.workers[below(RIG_WORKERS)]);

		for (; rig_has_completion(a); left--) {
			struct wda_completion done = rig_take(a);

			ASSERT_TRUE(done.tag < THREADS && running[done.tag]);
			ASSERT_GT(ARRAY_SIZE(endings), done.status);
			ASSERT_EQ(cancelled[done.tag], done.status == WDA_CANCELLED);
			ASSERT_FALSE(done.status == WDA_FAULT &&
				     sandbox(done.fault_address & ~(PAGE - 1),
					     done.flags & WDA_C_WRITE));
			running[done.tag] = false;
			endings[done.status]++;
			spoilt_contexts += valid[done.tag] && !is_valid(context_of(done.tag)) &&
					   done.status == WDA_BAD_FIELD;
		}
	}
}

static void run_round(struct __test_metadata *_metadata, u32 (*word)(void))
{
	static u8 code[PAGE], read_only[PAGE];

	for (int frame = 0; frame < FRAMES; frame++)
		if (one_in(4))
			for (size_t i = 0; i < PAGE / 4; i++)
				((u32 *)frames[frame])[i] = word();
	memcpy(code, frames[CODE], PAGE);
	memcpy(read_only, frames[READ_ONLY], PAGE);

	for (int restart = 0; restart < RESTARTS; restart++) {
		/* Mostly, a thread goes on after whatever stopped it. */
		for (int i = 0; i < THREADS; i++) {
			if (!restart || one_in(4))
				invent_context(context_of(i));
			else
				context_of(i)->pc += 4;
		}
		run_threads(_metadata);
	}
	ASSERT_EQ(0, memcmp(read_only, frames[READ_ONLY], PAGE));
	changed_code += !!memcmp(code, frames[CODE], PAGE);
}

static void check_that_the_queue_works(struct __test_metadata *_metadata)
{
	/* addi a0, a0, 1; ecall */
	static const u32 code[] = { 0x00150513, 0x00000073 };

	memcpy(frames[CODE], code, sizeof(code));
	*context_of(0) = (struct wda_context){ .pc = BASE, .x[10] = 41 };
	start(0);
	ASSERT_EQ(WDA_OK, rig_take(a).status);
	ASSERT_EQ(42, context_of(0)->x[10]);
}

static void run_rounds(struct __test_metadata *_metadata, u32 (*word)(void), int rounds)
{
	rig.translate = sandbox;
	for (int i = 0; i < FRAMES; i++)
		frames[i] = memset(aligned_alloc(PAGE, PAGE), 0, PAGE);
	for (int round = 0; round < rounds; round++) {
		run_round(_metadata, word);
		check_that_the_queue_works(_metadata);
	}
}

static void try_code(struct __test_metadata *_metadata, u32 (*word)(void))
{
	static const bool possible[ARRAY_SIZE(endings)] = {
		[WDA_OK] = true, [WDA_FAULT] = true, [WDA_BAD_FIELD] = true, [WDA_CANCELLED] = true,
		[WDA_ILLEGAL] = true, [WDA_BREAKPOINT] = true, [WDA_MISALIGNED] = true,
		[WDA_BAD_DIVISION] = true, [WDA_STACK_OVERFLOW] = true,
	};

	run_rounds(_metadata, word, ROUNDS);
	for (size_t status = 0; status < ARRAY_SIZE(endings); status++) {
		if (endings[status])
			TH_LOG("%u jobs ended with status %zu", endings[status], status);
		/* Pure chance seldom hits on the rarer ones. */
		if (endings[status] || word == likely_word)
			EXPECT_EQ(possible[status], !!endings[status]);
	}
	EXPECT_LT(0, changed_code);
	EXPECT_LT(0, spoilt_contexts);
}

TEST(random_bytes_do_no_harm)
{
	try_code(_metadata, any_word);
}

TEST(random_instructions_do_no_harm_and_end_in_every_way)
{
	try_code(_metadata, likely_word);
}

/* It compiles each piece of code that a thread comes to, so it has fewer rounds. */
TEST(random_instructions_do_no_harm_when_they_are_compiled)
{
	rig_compile(WDE_JIT_EAGER, false);
	run_rounds(_metadata, likely_word, ROUNDS / 50);
	EXPECT_LT(0, rig_stats().compiled);
}

TEST_HARNESS_MAIN
