// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Random code, compiled against interpreted. Each stream runs on many inputs, and at times with a
 * page missing. How it ends, its registers, its count and its memory must be the same.
 */
#include <inttypes.h>
#include <sys/mman.h>

#include "../support/harness.h"
#include "engine/jit/private.h"
#include "support/program.h"
#include "support/rig.h"

#define ROUNDS		BY_TIER(2, 40)
#define INPUTS		BY_TIER(300, 1000)
#define DATA_PAGES	2		/* they hold the first record */
#define MAPPED		(sizeof(program) / PAGE * PAGE)
#define RA		1
#define PATIENCE	1800		/* seconds; the compiler gives way to all other work */

struct outcome {
	struct wda_completion done;
	struct wda_context context;
	u8 data[DATA_PAGES * PAGE];
};

static struct rig_queue *const compiled = &rig.queues[0], *const interpreted = &rig.queues[1];
static struct wde_space interpreted_space;
static struct wda_context context __attribute__((aligned(PAGE)));
static bool identity;
static u64 missing_page, read_only_page;

/* In reverse if it may be, so that what runs off the end of a page does not find the next one. */
static u8 *frame(u64 offset)
{
	return (u8 *)LOAD_ADDRESS + (identity ? offset : MAPPED - PAGE - offset);
}

static void *translate(u64 page, bool write)
{
	if (page == (uintptr_t)&context)
		return &context;
	if (page - LOAD_ADDRESS >= MAPPED || page == missing_page ||
	    (write && page == read_only_page))
		return NULL;
	return frame(page - LOAD_ADDRESS);
}

/* Accesses from one register, which the compiler checks together. They often lie on two pages. */
static void group_piece(void)
{
	u32 base = other_x(sum, 0), offset = other_x(sum, base);

	i_type(OP_IMM, 7, offset, any_x(), 255);
	set_register(base, address_of(record->scratch) + between(200, 500));
	r_type(OP, 0, 0, base, base, offset);
	for (int accesses = between(2, 8); accesses; accesses--) {
		u32 imm = one_in(2) ? between(-16, 16) : between(-200, 200);
		u32 reg = other_x(base, 0);

		if (one_in(6))
			i_type(OP_IMM, 0, base, base, between(0, 7));
		if (one_in(2)) {
			i_type(LOAD, below(7), reg, base, imm);
			keep_x(reg);
		} else if (one_in(3)) {
			i_type(LOAD_FP, between(2, 3), one_in(2) ? base : reg, base, imm);
		} else {
			s_type(ONE_OF(STORE, STORE_FP), between(2, 3), reg, base, imm);
		}
	}
	i_type(LOAD, 3, base, base, 0);
	keep_x(base);
}

/* A branch over so little that it becomes a conditional move. */
static void skip_piece(void)
{
	u16 *branch = here;
	u32 rd = 0;

	r_type(BRANCH, ONE_OF(0, 1, 4, 5, 6, 7), 0, 0, any_x(), any_x());
	for (int skipped = between(1, 4); skipped; skipped--) {
		u32 before = rd;

		rd = one_in(2) && rd ? rd : any_x();
		if (one_in(2))
			immediate_op(rd, any_x());
		else
			register_op(rd, before, any_x());
	}
	aim(branch, here);
	keep_x(rd);
}

/* A function with more callers, at times, than its return is linked to. */
static void call_piece(void)
{
	u16 *jump = here, *function;

	emit(JAL);
	function = here;
	i_type(OP_IMM, 0, counter, RA, 0);
	for (int pieces = below(4); pieces; pieces--)
		forward_piece();
	i_type(OP_IMM, 0, RA, counter, 0);
	i_type(JALR, 0, 0, RA, 0);
	aim(jump, here);
	for (int calls = between(1, 6); calls; calls--) {
		u32 offset = address_of(function) - address_of(here);

		u_type(AUIPC, RA, offset);
		i_type(JALR, 0, RA, RA, offset);
		integer_piece();
	}
}

/* A loop that steps over the end of a page, which the compiler only checks once for each page. */
static void stream_piece(void)
{
	u32 base = other_x(sum, 0), value = other_x(sum, base), step = ONE_OF(1, 2, 4, 8, 11, 24);
	u16 *top, *leave = NULL;

	set_register(base, address_of(record->scratch) + SCRATCH / 2 - below(12 * step));
	i_type(OP_IMM, 0, counter, 0, between(1, 16));
	top = here;
	for (int accesses = between(1, 3); accesses; accesses--) {
		if (one_in(2))
			i_type(LOAD, below(7), value, base, between(-16, 16));
		else
			s_type(STORE, below(4), sum, base, between(-16, 16));
		keep_x(value);
		if (!leave && one_in(4)) {
			leave = here;
			r_type(BRANCH, 0, 0, 0, value, 0);
		}
	}
	i_type(OP_IMM, 0, base, base, one_in(8) ? -(step / 2) : step);
	i_type(OP_IMM, 0, counter, counter, -1);
	r_type(BRANCH, 1, 0, 0, counter, 0);
	aim(here - 2, top);
	if (leave)
		aim(leave, here);
}

/* A computed jump to one of four cases, each of which goes on into the next. */
static void switch_piece(void)
{
	u32 target = other_x(sum, 0), offset = other_x(sum, target);

	i_type(OP_IMM, 7, offset, any_x(), 0x18);
	u_type(AUIPC, target, 0);
	r_type(OP, 0, 0, target, target, offset);
	i_type(JALR, 0, 0, target, 12);
	for (int i = 0; i < 4; i++) {
		u32 rd = any_x();

		immediate_op(rd, any_x());
		r_type(OP, 0, 0, sum, sum, rd);
	}
}

/* To an integer and back, with each rounding, as floor() and its like do. */
static void rounding_piece(void)
{
	bool is_double = one_in(2);
	u32 x = other_x(sum, 0), f = any_f(is_double), rounding = ONE_OF(0, 1, 2, 3, 4, 7);

	reload(LOAD_FP, f, &record->f[any_f(is_double)]);
	if (one_in(2)) {
		/* A small number of quarters */
		u32 quarter = any_f(is_double);

		i_type(OP_IMM, 7, x, any_x(), 31);
		i_type(OP_IMM, 0, x, x, -16);
		r_type(OP_FP, 7, 0x1a << 2 | is_double, f, x, 2);
		i_type(OP_IMM, 0, x, 0, 4);
		r_type(OP_FP, 7, 0x1a << 2 | is_double, quarter, x, 2);
		r_type(OP_FP, 7, 3 << 2 | is_double, f, f, quarter);
	}
	i_type(SYSTEM, 1, 0, 0, 1);
	r_type(OP_FP, rounding, 0x18 << 2 | is_double, x, f, below(4));
	keep_x(x);
	r_type(OP_FP, rounding, 0x1a << 2 | is_double, f, x, below(4));
	keep_f(f);
	i_type(SYSTEM, 2, x, 0, 1);
	keep_x(x);
}

/* LLVM must not work these out by itself, as it does not know how they are to be rounded. */
static void constant_piece(void)
{
	bool is_double = one_in(2);
	u32 x = other_x(sum, 0), f = any_f(is_double), rd = any_f(is_double);

	set_register(x, one_in(2) ? below(4) : edgy_integer());
	if (one_in(2))
		r_type(OP_FP, 7, 0x1a << 2 | is_double, f, x, below(4));
	else
		r_type(OP_FP, 0, 0x1e << 2 | is_double, f, x, 0);
	r_type(OP_FP, 7, below(4) << 2 | is_double, rd, f, f);
	keep_f(rd);
}

/* Several in a row on few registers, which LLVM may try to combine. */
static void chain_piece(void)
{
	bool is_double = one_in(2);
	u32 f[] = { any_f(is_double), any_f(is_double), any_f(is_double) };

	for (int i = 0; i < 3; i++)
		reload(LOAD_FP, f[i], &record->f[any_f(is_double)]);
	for (int steps = between(2, 4); steps; steps--) {
		u32 rd = f[below(3)], rs1 = f[below(3)], rs2 = f[below(3)];

		if (one_in(3))
			r_type(OP_FP, below(3), 4 << 2 | is_double, rd, rs1, one_in(2) ? rs1 : rs2);
		else if (one_in(2))
			r_type(MADD + 4 * below(4), 7, f[below(3)] << 2 | is_double, rd, rs1, rs2);
		else
			r_type(OP_FP, 7, below(4) << 2 | is_double, rd, rs1, rs2);
	}
	for (int i = 0; i < 3; i++)
		keep_f(f[i]);
}

static void any_float_piece(void)
{
	if (one_in(8))
		constant_piece();
	else if (one_in(8))
		chain_piece();
	else if (one_in(4))
		rounding_piece();
	else
		float_piece();
}

static void any_memory_piece(void)
{
	if (one_in(4))
		stream_piece();
	else if (one_in(2))
		group_piece();
	else
		memory_piece();
}

static void flow_piece(void)
{
	if (one_in(16))
		call_piece();
	else if (one_in(6))
		skip_piece();
	else if (one_in(16))
		switch_piece();
	else if (one_in(16))
		group_piece();
	else
		any_piece();
}

static void (*chosen_piece)(void);

/* After an exit, the interpreter goes on to the next jump. A call's target is an entry too. */
static void piece_and_way_back(void)
{
	chosen_piece();
	if (one_in(2))
		emit(4 << 20 | counter << 7 | JAL);
}

static void load_pages(size_t from, size_t to)
{
	for (size_t at = from / PAGE * PAGE; at < to; at += PAGE)
		memcpy(frame(at), (u8 *)&program + at, PAGE);
}

static void run(struct rig_queue *queue, const struct wda_context *start, struct outcome *outcome)
{
	WRITE_ONCE(rig.engine.jit.policy, queue == compiled ? WDE_JIT_EAGER : WDE_JIT_OFF);
	load_pages(0, sizeof(outcome->data));
	context = *start;
	outcome->done = rig_run(queue, rig_thread(&context, 0));
	outcome->context = context;
	for (size_t at = 0; at < sizeof(outcome->data); at += PAGE)
		memcpy(outcome->data + at, frame(at), PAGE);
}

static int differences(const char *name, const void *ours, const void *theirs, size_t size)
{
	const u64 *a = ours, *b = theirs;
	int found = 0;

	for (size_t i = 0; i < size / sizeof(u64); i++) {
		if (a[i] == b[i])
			continue;
		printf("# word %zu of the %s is %" PRIx64 ", not %" PRIx64 "\n",
		       i, name, a[i], b[i]);
		found++;
	}
	fflush(stdout);
	return found;
}

static void take_pages(u64 missing, u64 read_only)
{
	missing_page = missing;
	read_only_page = read_only;
	wde_tlb_invalidate(&rig.space, 0, UINT64_MAX);
	wde_tlb_invalidate(&interpreted_space, 0, UINT64_MAX);
}

static bool runs_alike(u32 mode)
{
	static struct outcome ours, theirs;
	struct wda_context start = { .pc = address_of(program.code), .mode = mode };
	bool lacks_page = one_in(16), alike;

	fill_record();
	if (one_in(16))
		start.mode |= WDA_MODE_TRAP_DIVISION;
	if (one_in(16))
		start.stack_size = 1ULL << 63;
	if (lacks_page)
		take_pages(one_in(2) ? LOAD_ADDRESS : 0, LOAD_ADDRESS + PAGE * below(DATA_PAGES));
	run(compiled, &start, &ours);
	run(interpreted, &start, &theirs);
	alike = !(differences("context", &ours.context, &theirs.context, sizeof(start)) +
		  differences("data", ours.data, theirs.data, sizeof(ours.data))) &&
		ours.done.status == theirs.done.status && ours.done.flags == theirs.done.flags &&
		ours.done.fault_address == theirs.done.fault_address;
	if (lacks_page)
		take_pages(0, 0);
	return alike;
}

FIXTURE(compiler) {
};

FIXTURE_VARIANT(compiler) {
	bool identity;
	u32 mode;
};

FIXTURE_VARIANT_ADD(compiler, translated) { false, WDA_MODE_KEEP_NANS };
FIXTURE_VARIANT_ADD(compiler, identity) { true, 0 };
FIXTURE_VARIANT_ADD(compiler, arm64) { false, WDA_MODE_ARM64 };

FIXTURE_SETUP(compiler)
{
	ASSERT_EQ((void *)LOAD_ADDRESS, mmap((void *)LOAD_ADDRESS, MAPPED, PROT_READ | PROT_WRITE,
					     MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE,
					     -1, 0));
	identity = variant->identity;
	rounds_as_c = true;
	/* Other streams for each variant */
	for (u32 i = 0; i < variant->mode; i++)
		random64();
	rig.translate = translate;
	rig_compile(WDE_JIT_EAGER, identity);
	wde_space_init(&interpreted_space, &rig.engine);
	wde_queue_stop(&interpreted->engine);
	wde_queue_start(&interpreted->engine, &interpreted_space, &interpreted->rings);
}

FIXTURE_TEARDOWN(compiler)
{
}

/* Of the instructions, at least @percent must have run compiled. */
static void compare(struct __test_metadata *_metadata, void (*piece)(void), u32 mode, u64 percent)
{
	struct wde_stats stats;

	record = program.records;
	chosen_piece = piece;
	for (int round = 0; round < ROUNDS; round++) {
		memset(program.code, 0, sizeof(program.code));
		here = program.code;
		write_stream(piece_and_way_back);
		emit(SYSTEM);
		load_pages((u8 *)program.code - (u8 *)&program, (u8 *)here - (u8 *)&program);
		take_pages(0, 0);
		for (int input = 0; input < INPUTS; input++) {
			ASSERT_TRUE(runs_alike(mode))
				TH_LOG("on input %d of stream %d", input, round);
		}
	}
	stats = rig_stats();
	TH_LOG("%" PRIu64 " of %" PRIu64 " instructions were compiled", stats.compiled,
	       stats.instructions / 2);
	ASSERT_LE(stats.instructions / 2 * percent, stats.compiled * 100);
	ASSERT_EQ(NULL, interpreted_space.jit.cache);
	for (u32 i = 0; rig.space.jit.cache && i < rig.space.jit.cache->nr_regions; i++)
		ASSERT_NE(NULL, rig.space.jit.cache->regions[i]->enter);
}

TEST_F_TIMEOUT(compiler, integer_arithmetic_matches_the_interpreter, PATIENCE)
{
	compare(_metadata, integer_piece, variant->mode, 50);
}

TEST_F_TIMEOUT(compiler, floating_point_matches_the_interpreter, PATIENCE)
{
	compare(_metadata, any_float_piece, variant->mode, 50);
}

TEST_F_TIMEOUT(compiler, loads_stores_and_atomics_match_the_interpreter, PATIENCE)
{
	compare(_metadata, any_memory_piece, variant->mode, 50);
}

TEST_F_TIMEOUT(compiler, branches_loops_and_calls_match_the_interpreter, PATIENCE)
{
	compare(_metadata, flow_piece, variant->mode, 50);
}

TEST_HARNESS_MAIN
