// SPDX-License-Identifier: MIT
/*
 * Tests correct programs: placing kernels, arguments, circular buffers, semaphores, and a matrix
 * product.
 */
#include <math.h>

#include "support/grid.h"

GRID_FIXTURE(program);

static WD_KERNEL void mark(struct wda_core *core)
{
	int (*marks)[8] = COMMON(void *, 0);

	marks[wda_core_y(core)][wda_core_x(core)] += COMMON(int, 1);
}

TEST_F(program, the_grid_is_eight_by_eight)
{
	const struct wda_grid_info *info = wda_grid_info(self->grid);

	EXPECT_EQ(8, info->width);
	EXPECT_EQ(8, info->height);
	EXPECT_EQ(MIB, info->fast_size);
	EXPECT_LT(info->fast_size * 64, info->banks * info->bank_size);
	if (!strcmp(variant->device, PCI))
		EXPECT_EQ(2, info->workers);
}

TEST_F(program, kernels_run_once_on_a_core_a_range_or_a_set)
{
	const struct wda_range set[] = { { 0, 4, 4, 2 }, { 3, 5, 2, 3 } };
	int marks[8][8] = { 0 };

	add(self->program, mark, ONE(7, 0), ARGS(WORD(marks), 1));
	add(self->program, mark, AREA(1, 1, 3, 4), ARGS(WORD(marks), 10));
	add(self->program, mark, set, 2, ARGS(WORD(marks), 100));
	add(self->program, mark, EVERYWHERE, ARGS(WORD(marks), 1000));
	OK(run(self->cq, self->program));
	for (int y = 0; y < 8; y++) {
		for (int x = 0; x < 8; x++) {
			bool in_range = x >= 1 && x < 4 && y >= 1 && y < 5;
			bool in_set = (x < 4 && y >= 4 && y < 6) || (x >= 3 && x < 5 && y >= 5);

			EXPECT_EQ(1000 + 100 * in_set + 10 * in_range + (x == 7 && !y),
				  marks[y][x]);
		}
	}
}

static WD_KERNEL void store_product(struct wda_core *core)
{
	*(long *)wda_arg(core, 0) = (long)(wda_arg(core, 1) * wda_common_arg(core, 0));
}

TEST_F(program, each_launch_has_the_arguments_of_its_time)
{
	struct wda_kernel *kernel = add(self->program, store_product, AREA(2, 3, 2, 1), NULL, 0);
	static long products[600][2];

	/* More than the queue holds, with no wait in between. */
	for (int i = 0; i < 600; i++) {
		OK(wda_kernel_set_common_args(kernel, ARGS(i)));
		OK(wda_kernel_set_args(kernel, 2, 3, ARGS(WORD(&products[i][0]), 3)));
		OK(wda_kernel_set_args(kernel, 3, 3, ARGS(WORD(&products[i][1]), i)));
		OK(wda_enqueue_launch(self->cq, self->program));
	}
	wda_program_destroy(self->program);
	OK(wda_finish(self->cq, PATIENCE_MS));
	for (long i = 0; i < 600; i++) {
		ASSERT_EQ(3 * i, products[i][0]);
		ASSERT_EQ(i * i, products[i][1]);
	}
}

TEST_F(program, a_kernel_comes_from_a_shared_object)
{
	const char *plugin = beside_program("kernels.so");
	struct wda_kernel *kernel;
	long sum = 0;

	NOT_MADE(ENOENT, wda_program_load_kernel(self->program, "absent.so", "f", EVERYWHERE),
		 "absent.so");
	NOT_MADE(ENOENT, wda_program_load_kernel(self->program, plugin, "absent", EVERYWHERE),
		 "undefined symbol: absent");
	kernel = wda_program_load_kernel(self->program, plugin, "sum_columns", EVERYWHERE);
	OK(wda_kernel_set_common_args(kernel, ARGS(WORD(&sum))));
	OK(wda_enqueue_launch(self->cq, self->program));
	wda_program_destroy(self->program);
	OK(wda_finish(self->cq, PATIENCE_MS));
	EXPECT_EQ(8 * 28, sum);
}

#define NUMBERS	600

/* Never gets more than the buffer's six pages ahead. */
static WD_KERNEL void produce(struct wda_core *core)
{
	long *consumed = COMMON(long *, 0), *lead = COMMON(long *, 1);

	for (long i = 0; i < NUMBERS; i += 2) {
		long *pages = wda_cb_reserve(core, 5, 2);

		pages[0] = i;
		pages[1] = i + 1;
		wda_cb_push(core, 5, 2);
		*lead = i + 2 - *consumed > *lead ? i + 2 - *consumed : *lead;
	}
}

/* Its sum is in a floating-point register across each wait. */
static WD_KERNEL void consume(struct wda_core *core)
{
	long *consumed = COMMON(long *, 0);
	double sum = 0;

	while (*consumed < NUMBERS) {
		const long *pages = wda_cb_wait(core, 5, 3);

		for (int i = 0; i < 3; i++)
			sum += pages[i] == (*consumed)++ ? 0.5 : NAN;
		wda_cb_pop(core, 5, 3);
	}
	*COMMON(double *, 1) = sum;
}

TEST_F(program, a_circular_buffer_keeps_order_and_holds_the_producer_back)
{
	long consumed, lead;
	double sum;

	OK(wda_program_add_cb(self->program, 5, sizeof(long), 6, ONE(1, 0)));
	add(self->program, consume, ONE(1, 0), ARGS(WORD(&consumed), WORD(&sum)));
	add(self->program, produce, ONE(1, 0), ARGS(WORD(&consumed), WORD(&lead)));
	for (int launch = 0; launch < 2; launch++) {
		consumed = 0;
		lead = 0;
		sum = 0;
		OK(run(self->cq, self->program));
		EXPECT_EQ(NUMBERS / 2, (long)sum);
		EXPECT_EQ(6, lead);
	}
}

#define LAPS	5

/* A token goes round all 64 cores, in their fast memory. */
static WD_KERNEL void relay(struct wda_core *core)
{
	unsigned int me = wda_core_y(core) * 8 + wda_core_x(core), next = (me + 1) % 64;
	long *token = wda_cb_reserve(core, 0, 1), value = 0;

	for (uint32_t lap = 0; lap < LAPS; lap++) {
		wda_semaphore_wait_min(core, 3, lap + !!me);
		value = (me || lap ? *token : 0) * 3 % 1000003 + me;
		wda_core_write(core, next % 8, next / 8, token, &value, sizeof(value));
		wda_semaphore_add(core, 3, next % 8, next / 8, 1);
	}
	if (me == 63)
		*COMMON(long *, 0) = value;
}

TEST_F(program, semaphores_order_writes_between_cores)
{
	long result, expected = 0;

	for (int i = 0; i < 64 * LAPS; i++)
		expected = expected * 3 % 1000003 + i % 64;
	OK(wda_program_add_semaphore(self->program, 3, 0, EVERYWHERE));
	OK(wda_program_add_cb(self->program, 0, sizeof(long), 1, EVERYWHERE));
	add(self->program, relay, EVERYWHERE, ARGS(WORD(&result)));
	for (int launch = 0; launch < 2; launch++) {
		result = 0;
		OK(run(self->cq, self->program));
		EXPECT_EQ(expected, result);
	}
}

/* With what the last launch left, this would wait for ever. */
static WD_KERNEL void leave_a_mess(struct wda_core *core)
{
	wda_semaphore_wait(core, 0, 4);
	wda_semaphore_add(core, 0, 0, 0, 1);
	wda_cb_reserve(core, 0, 3);
	wda_cb_push(core, 0, 2);
	wda_cb_pop(core, 0, 1);
}

TEST_F(program, each_launch_begins_with_fresh_semaphores_and_circular_buffers)
{
	OK(wda_program_add_semaphore(self->program, 0, 4, ONE(0, 0)));
	OK(wda_program_add_cb(self->program, 0, 1, 3, ONE(0, 0)));
	add(self->program, leave_a_mess, ONE(0, 0), NULL, 0);
	OK(run(self->cq, self->program));
	OK(run(self->cq, self->program));
}

#define MESSAGE	3000
enum { SENT, UNANSWERED };

static const struct wda_range audience = { 0, 0, 4, 3 };

static WD_KERNEL void announce(struct wda_core *core)
{
	uint8_t *place = wda_cb_reserve(core, 0, 1), (*answers)[MESSAGE] = COMMON(void *, 1);

	wda_core_multicast(core, &audience, place, COMMON(void *, 0), MESSAGE);
	wda_semaphore_multicast(core, SENT, &audience, 9);
	wda_semaphore_wait(core, UNANSWERED, 0);
	for (int i = 0; i < 12; i++)
		wda_core_read(core, answers[i], i % 4, i / 4, place, MESSAGE);
}

static WD_KERNEL void answer(struct wda_core *core)
{
	uint8_t *message = wda_cb_reserve(core, 0, 1);

	wda_semaphore_wait(core, SENT, 9);
	message[wda_core_y(core) * 4 + wda_core_x(core)] ^= 0xff;
	wda_semaphore_add(core, UNANSWERED, 1, 1, -1);
}

TEST_F(program, multicast_reaches_a_range_and_reads_come_back)
{
	uint8_t *message = random_bytes(MESSAGE, 1);
	uint8_t (*answers)[MESSAGE] = untouched(12UL * MESSAGE);

	OK(wda_program_add_semaphore(self->program, UNANSWERED, 12, ONE(1, 1)));
	OK(wda_program_add_semaphore(self->program, SENT, 0, &audience, 1));
	OK(wda_program_add_cb(self->program, 0, MESSAGE, 1, &audience, 1));
	add(self->program, answer, &audience, 1, NULL, 0);
	add(self->program, announce, ONE(1, 1), ARGS(WORD(message), WORD(answers)));
	OK(run(self->cq, self->program));
	for (int i = 0; i < 12; i++) {
		answers[i][i] ^= 0xff;
		EXPECT_EQ(0, memcmp(message, answers[i], MESSAGE));
	}
}

static WD_KERNEL void wait_for_go(struct wda_core *core)
{
	wda_semaphore_wait(core, 0, 1);
}

static WD_KERNEL void sleep_then_go(struct wda_core *core)
{
	char byte;

	if (write(COMMON(int, 0), "", 1) == 1 && read(COMMON(int, 1), &byte, 1) == 1)
		wda_semaphore_multicast(core, 0, &(struct wda_range){ 0, 0, 8, 8 }, 1);
}

TEST_F(program, waiting_kernels_run_no_instructions)
{
	int asleep[2], awake[2];
	long long before;
	char byte;

	ASSERT_EQ(0, pipe(asleep) || pipe(awake));
	OK(wda_program_add_semaphore(self->program, 0, 0, EVERYWHERE));
	add(self->program, wait_for_go, EVERYWHERE, NULL, 0);
	add(self->program, sleep_then_go, ONE(7, 7), ARGS(asleep[1], awake[0]));
	OK(wda_enqueue_launch(self->cq, self->program));
	ASSERT_EQ(1, read(asleep[0], &byte, 1));
	EXPECT_TRUE(EVENTUALLY((before = COUNTER("instructions"), usleep(100000),
				before == COUNTER("instructions"))));
	/* A kernel that is in a library call is no deadlock. */
	REFUSED(ETIMEDOUT, wda_finish(self->cq, 20), "1 command(s) have not finished");
	ASSERT_EQ(1, write(awake[1], "", 1));
	OK(wda_finish(self->cq, PATIENCE_MS));
}

static WD_KERNEL void count_in_turn(struct wda_core *core)
{
	unsigned int *turn = COMMON(unsigned int *, 0);

	while (__atomic_load_n(turn, __ATOMIC_ACQUIRE) != 7 - wda_core_x(core))
		wda_yield(core);
	__atomic_fetch_add(turn, 1, __ATOMIC_RELEASE);
}

TEST_F(program, a_kernel_that_yields_can_poll_memory)
{
	unsigned int turn = 0;

	add(self->program, count_in_turn, AREA(0, 0, 8, 1), ARGS(WORD(&turn)));
	OK(run(self->cq, self->program));
	EXPECT_EQ(8, turn);
}

/* C = A B, each of 8 by 8 tiles. Core (x, y) makes tile (y, x). */
#define TILE	8
#define TILES	8
#define SIDE	(TILE * TILES)

enum { CB_A, CB_B, CB_C };

struct tile {
	float at[TILE][TILE];
};

static WD_KERNEL void read_tiles(struct wda_core *core)
{
	for (unsigned int k = 0; k < TILES; k++) {
		wda_page_read(core, wda_cb_reserve(core, CB_A, 1), COMMON(void *, 0),
			      wda_core_y(core) * TILES + k);
		wda_cb_push(core, CB_A, 1);
		wda_page_read(core, wda_cb_reserve(core, CB_B, 1), COMMON(void *, 1),
			      k * TILES + wda_core_x(core));
		wda_cb_push(core, CB_B, 1);
	}
}

static WD_KERNEL void multiply_tiles(struct wda_core *core)
{
	struct tile *c = memset(wda_cb_reserve(core, CB_C, 1), 0, sizeof(*c));

	for (int step = 0; step < TILES; step++) {
		const struct tile *a = wda_cb_wait(core, CB_A, 1), *b = wda_cb_wait(core, CB_B, 1);

		for (int i = 0; i < TILE; i++)
			for (int j = 0; j < TILE; j++)
				for (int k = 0; k < TILE; k++)
					c->at[i][j] += a->at[i][k] * b->at[k][j];
		wda_cb_pop(core, CB_A, 1);
		wda_cb_pop(core, CB_B, 1);
	}
	wda_cb_push(core, CB_C, 1);
}

static WD_KERNEL void write_tile(struct wda_core *core)
{
	wda_page_write(core, COMMON(void *, 0), wda_arg(core, 0), wda_cb_wait(core, CB_C, 1));
	wda_cb_pop(core, CB_C, 1);
}

static struct wda_buffer *tiles(struct wda_grid *grid, enum wda_memory memory,
				enum wda_layout layout)
{
	return wda_buffer_create(grid, &(struct wda_buffer_config){
		memory, layout, sizeof(struct tile), TILES, TILES,
	});
}

static float *element(struct tile *matrix, int row, int column)
{
	return &matrix[row / TILE * TILES + column / TILE].at[row % TILE][column % TILE];
}

TEST_F(program, a_tiled_matrix_product_on_64_cores_is_exact)
{
	struct wda_buffer *in_a = tiles(self->grid, WDA_MEMORY_FAST, WDA_BLOCK_SHARDED);
	struct wda_buffer *in_b = tiles(self->grid, WDA_MEMORY_FAST, WDA_WIDTH_SHARDED);
	struct wda_buffer *out = tiles(self->grid, WDA_MEMORY_BANKED, WDA_INTERLEAVED);
	static struct tile a[TILES * TILES], b[TILES * TILES], c[TILES * TILES];
	const int16_t *random = random_bytes(2UL * SIDE * SIDE * sizeof(*random), 5);
	struct wda_kernel *writer;

	for (int i = 0; i < SIDE * SIDE; i++) {
		*element(a, i / SIDE, i % SIDE) = *random++ / 77.0f;
		*element(b, i / SIDE, i % SIDE) = *random++ / 13.0f;
	}
	for (int cb = CB_A; cb <= CB_C; cb++)
		OK(wda_program_add_cb(self->program, cb, sizeof(struct tile), 2, EVERYWHERE));
	add(self->program, read_tiles, EVERYWHERE, ARGS(WORD(in_a), WORD(in_b)));
	add(self->program, multiply_tiles, EVERYWHERE, NULL, 0);
	writer = add(self->program, write_tile, EVERYWHERE, ARGS(WORD(out)));
	for (int i = 0; i < 64; i++)
		OK(wda_kernel_set_args(writer, i % 8, i / 8, ARGS(i)));

	OK(wda_enqueue_write(self->cq, in_a, 0, a, sizeof(a)));
	OK(wda_enqueue_write(self->cq, in_b, 0, b, sizeof(b)));
	OK(wda_enqueue_launch(self->cq, self->program));
	OK(wda_enqueue_read(self->cq, c, out, 0, sizeof(c)));
	OK(wda_finish(self->cq, PATIENCE_MS));
	for (int i = 0; i < SIDE * SIDE; i++) {
		float sum = 0;

		for (int k = 0; k < SIDE; k++)
			sum += *element(a, i / SIDE, k) * *element(b, k, i % SIDE);
		ASSERT_TRUE(sum == *element(c, i / SIDE, i % SIDE));
	}
	if (ON_DEVICE)
		EXPECT_LT(2 * SIDE * SIDE * SIDE, COUNTER("instructions") - self->instructions);
}

TEST_HARNESS_MAIN
