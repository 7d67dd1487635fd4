// SPDX-License-Identifier: MIT
/* Tests a grid's memories: layouts, the allocator, the device's settings, and who can see what. */
#include "support/grid.h"

#define ROWS		10
#define COLUMNS		7
#define PAGES		(ROWS * COLUMNS)
#define PAGE_SIZE	24

GRID_FIXTURE(buffer);

static struct wda_buffer *create(struct wda_grid *grid, uint32_t memory, size_t size,
				 struct wda_range over)
{
	return wda_buffer_create(grid, &(struct wda_buffer_config){
		memory, WDA_HEIGHT_SHARDED, size, 1, 1, over,
	});
}

static struct wda_memory_use use_of(struct wda_grid *grid, enum wda_memory memory)
{
	struct wda_memory_use use;

	MUST(!wda_memory_use(grid, memory, &use));
	return use;
}

static WD_KERNEL void find_shard(struct wda_core *core)
{
	void *(*shards)[8] = COMMON(void *, 1);

	shards[wda_core_y(core)][wda_core_x(core)] = wda_shard(core, COMMON(void *, 0));
}

/* Over 3 by 2 cores, worked out for these numbers: which core has the page, and where. */
static void locate(enum wda_layout layout, int page, int *shard, int *within)
{
	int row = page / COLUMNS, column = page % COLUMNS;
	const int places[][2] = {
		[WDA_INTERLEAVED] = { page % 6, page / 6 },
		[WDA_HEIGHT_SHARDED] = { row / 2, row % 2 * 7 + column },
		[WDA_WIDTH_SHARDED] = { column / 2, row * 2 + column % 2 },
		[WDA_BLOCK_SHARDED] = { row / 5 * 3 + column / 3, row % 5 * 3 + column % 3 },
	};

	*shard = places[layout][0];
	*within = places[layout][1];
}

TEST_F(buffer, each_layout_puts_pages_on_the_right_cores)
{
	const struct wda_range over = { 4, 5, 3, 2 };
	uint8_t *data = random_bytes((size_t)PAGES * PAGE_SIZE, 1), *shards[8][8];
	struct wda_kernel *kernel = add(self->program, find_shard, &over, 1, NULL, 0);

	for (int layout = WDA_INTERLEAVED; layout <= WDA_BLOCK_SHARDED; layout++) {
		const struct wda_buffer_config config = {
			WDA_MEMORY_FAST, layout, PAGE_SIZE, ROWS, COLUMNS, over,
		};
		struct wda_buffer *buffer = wda_buffer_create(self->grid, &config);

		OK(wda_enqueue_write(self->cq, buffer, 0, data, wda_buffer_size(buffer)));
		OK(wda_kernel_set_common_args(kernel, ARGS(WORD(buffer), WORD(shards))));
		OK(run(self->cq, self->program));
		for (int page = 0, shard, within; page < PAGES; page++) {
			uint8_t *expected;

			locate(layout, page, &shard, &within);
			expected = shards[over.y + shard / 3][over.x + shard % 3] +
				   within * PAGE_SIZE;
			ASSERT_EQ(expected, wda_buffer_page(buffer, page));
			ASSERT_EQ(0, memcmp(expected, data + page * PAGE_SIZE, PAGE_SIZE));
		}
		NOT_MADE(EINVAL, wda_buffer_page(buffer, PAGES), "no page 70");
	}
}

static WD_KERNEL void reverse_pages(struct wda_core *core)
{
	for (size_t page = wda_core_x(core); page < PAGES; page += 8)
		wda_page_write(core, COMMON(void *, 1), PAGES - 1 - page,
			       wda_page(core, COMMON(void *, 0), page));
}

TEST_F(buffer, kernels_and_commands_agree_on_pages_in_banked_memory)
{
	struct wda_kernel *kernel = add(self->program, reverse_pages, AREA(0, 0, 8, 1), NULL, 0);
	const size_t page_size = 1500, size = PAGES * page_size;
	uint8_t *data = random_bytes(size, 2), *back = untouched(size);

	for (int layout = WDA_INTERLEAVED; layout <= WDA_BLOCK_SHARDED; layout++) {
		struct wda_buffer_config config = {
			WDA_MEMORY_BANKED, layout, page_size, ROWS, COLUMNS,
		};
		struct wda_buffer *from = wda_buffer_create(self->grid, &config), *to;

		config.layout = (layout + 1) % 4;
		to = wda_buffer_create(self->grid, &config);
		OK(wda_kernel_set_common_args(kernel, ARGS(WORD(from), WORD(to))));
		/* In parts that begin and end within pages. */
		OK(wda_enqueue_write(self->cq, from, 4000, data + 4000, size - 4000));
		OK(wda_enqueue_write(self->cq, from, 0, data, 4000));
		OK(wda_enqueue_launch(self->cq, self->program));
		OK(wda_enqueue_read(self->cq, back, to, 0, 7));
		OK(wda_enqueue_read(self->cq, back + 7, to, 7, size - 7));
		wda_buffer_destroy(to);
		OK(wda_finish(self->cq, PATIENCE_MS));
		for (int page = 0; page < PAGES; page++)
			ASSERT_EQ(0, memcmp(data + page * page_size,
					    back + (PAGES - 1 - page) * page_size, page_size));
		wda_buffer_destroy(from);
		EXPECT_EQ(0, use_of(self->grid, WDA_MEMORY_BANKED).used);
	}
}

TEST_F(buffer, the_allocator_reports_its_use_and_fills_holes)
{
	const struct wda_range all = { 0 }, left = { 0, 0, 4, 8 }, right = { 4, 0, 4, 8 };
	struct wda_buffer *top = create(self->grid, WDA_MEMORY_FAST, 256 * KIB, all);
	struct wda_buffer *middle = create(self->grid, WDA_MEMORY_FAST, 512 * KIB, left);
	struct wda_memory_use use = use_of(self->grid, WDA_MEMORY_FAST);
	void *place = wda_buffer_page(top, 0);
	struct wda_buffer *beside;

	EXPECT_EQ(64, use.banks);
	EXPECT_EQ(2, use.buffers);
	EXPECT_EQ(32 * MIB, use.used);
	EXPECT_EQ(768 * KIB, use.fullest);
	EXPECT_EQ(256 * KIB, use.largest_free);
	NOT_MADE(ENOSPC, create(self->grid, WDA_MEMORY_FAST, 256 * KIB + 1, all),
		 "too little fast memory: the buffer needs 262208 bytes of each of 64 bank(s), but the largest free block has 262144");
	/* The other half of the cores still has room. */
	beside = create(self->grid, WDA_MEMORY_FAST, 768 * KIB, right);
	EXPECT_NE(NULL, beside);
	wda_buffer_destroy(beside);

	wda_buffer_destroy(top);
	EXPECT_EQ(256 * KIB, use_of(self->grid, WDA_MEMORY_FAST).largest_free);
	EXPECT_EQ(place, wda_buffer_page(create(self->grid, WDA_MEMORY_FAST, 256 * KIB, all), 0));
	wda_buffer_destroy(middle);
	EXPECT_EQ(768 * KIB, use_of(self->grid, WDA_MEMORY_FAST).largest_free);
	EXPECT_EQ(0, use_of(self->grid, WDA_MEMORY_BANKED).used);
}

TEST_F(buffer, live_buffers_never_overlap)
{
	const uint16_t *random = random_bytes(600UL * 6 * sizeof(*random), 3);
	struct { struct wda_buffer *buffer; size_t pages; uint8_t mark; } live[24] = { 0 };
	int refusals = 0;

	for (int i = 0; i < 600; i++, random += 6) {
		struct wda_range over = { random[1] % 2, random[2] % 2, 1 + random[3] % 2, 1 };
		typeof(live[0]) *slot = &live[random[0] % 24];
		size_t page_size = 64 + random[4] * 4UL;

		/* Both ends of each page are enough, since pages are whole. */
		for (size_t page = 0; slot->buffer && page < slot->pages; page++) {
			uint8_t *at = wda_buffer_page(slot->buffer, page);

			ASSERT_TRUE(all_are(at, slot->mark, 64));
			ASSERT_EQ(slot->mark, at[wda_buffer_size(slot->buffer) / slot->pages - 1]);
		}
		wda_buffer_destroy(slot->buffer);
		slot->pages = over.width;
		slot->mark = i % 255 + 1;
		slot->buffer = wda_buffer_create(self->grid, &(struct wda_buffer_config){
			WDA_MEMORY_FAST, WDA_INTERLEAVED, page_size, slot->pages, 1, over,
		});
		refusals += !slot->buffer;
		for (size_t page = 0; slot->buffer && page < slot->pages; page++)
			memset(wda_buffer_page(slot->buffer, page), slot->mark, page_size);
	}
	EXPECT_TRUE(refusals > 10 && refusals < 300);
}

TEST_F(buffer, programs_share_fast_memory_with_each_other_and_not_with_buffers)
{
	const struct wda_range core = { 2, 1, 1, 1 };
	struct wda_buffer *buffer = create(self->grid, WDA_MEMORY_FAST, 512 * KIB, core);
	struct wda_program *programs[2];
	long counter = 0;

	for (int i = 0; i < 2; i++) {
		programs[i] = adder(self->grid, &counter, 1);
		OK(wda_program_add_cb(programs[i], 0, 300 * KIB, 2, &core, 1));
	}
	REFUSED(ENOSPC, wda_program_add_cb(programs[0], 1, KIB, 425, EVERYWHERE),
		"circular buffer 1 needs 435200 bytes, and core (2, 1) has 434176 left");
	REFUSED(ENOSPC, wda_enqueue_launch(self->cq, programs[0]),
		"needs 614400 bytes on core (2, 1), where buffers leave 524288");
	wda_buffer_destroy(buffer);
	OK(run(self->cq, programs[0]));
	OK(run(self->cq, programs[1]));
	EXPECT_EQ(2, counter);
	EXPECT_EQ(600 * KIB, use_of(self->grid, WDA_MEMORY_FAST).used);

	wda_program_destroy(programs[0]);
	NOT_MADE(ENOSPC, create(self->grid, WDA_MEMORY_FAST, 512 * KIB, core), "block has 434176");
	wda_program_destroy(programs[1]);
	EXPECT_NE(NULL, create(self->grid, WDA_MEMORY_FAST, MIB, core));
}

TEST_F(buffer, bad_buffers_and_transfers_are_refused)
{
	struct wda_grid *other = wda_grid_open(variant->device, 0);
	struct wda_range one = { 0, 0, 1, 1 };
	struct wda_buffer *buffer = create(self->grid, WDA_MEMORY_BANKED, 100, one);
	char bytes[100];

	NOT_MADE(EINVAL, create(self->grid, WDA_MEMORY_FAST, 0, one), "page_size");
	NOT_MADE(EINVAL, create(self->grid, 2, 1, one), "unknown memory");
	NOT_MADE(EINVAL, create(self->grid, WDA_MEMORY_FAST, 1, (struct wda_range){ 7, 7, 2, 1 }),
		 "core (8, 7) is outside the 8 by 8 grid");
	NOT_MADE(EINVAL, create(self->grid, WDA_MEMORY_BANKED, 1, (struct wda_range){ 0, 0, 3, 3 }),
		 "1 to 8 banks, not 3 by 3");
	NOT_MADE(ENOSPC, create(self->grid, WDA_MEMORY_BANKED, 129 * MIB, one),
		 "too little banked memory");
	NOT_MADE(ENOSPC, create(self->grid, WDA_MEMORY_BANKED, SIZE_MAX, one), "too little");
	REFUSED(EINVAL, wda_enqueue_write(self->cq, buffer, 1, bytes, 100),
		"do not fit a buffer of 100");
	REFUSED(EINVAL, wda_enqueue_read(self->cq, bytes, buffer, SIZE_MAX, 2), "do not fit");
	REFUSED(EINVAL, wda_enqueue_read(self->cq, bytes, NULL, 0, 1), "the buffer is NULL");
	REFUSED(EINVAL, wda_enqueue_read(wda_cq_create(other), bytes, buffer, 0, 1),
		"another grid's");
	REFUSED(EFAULT,
		wda_enqueue_read(self->cq, (void *)8, buffer, 0, 1) ?: wda_finish(self->cq, -1),
		"cannot write address 0x8");
	wda_grid_close(other);
}

static WD_KERNEL void swap_fast_memory(struct wda_core *core)
{
	uint64_t *words = wda_cb_reserve(core, 0, 1), found = 0;

	for (size_t i = 0; i < 2 * PAGE / sizeof(*words); i++) {
		found |= words[i];
		words[i] = ~0ULL;
	}
	*COMMON(uint64_t *, 0) = found;
	*COMMON(void **, 1) = words;
}

static uint64_t found_in_fast_memory(struct wda_grid *grid, void **where)
{
	struct wda_program *program = wda_program_create(grid);
	uint64_t found = 1;

	MUST(!wda_program_add_cb(program, 0, 2 * PAGE, 1, ONE(3, 3)));
	add(program, swap_fast_memory, ONE(3, 3), ARGS(WORD(&found), WORD(where)));
	MUST(!run(wda_cq_create(grid), program));
	return found;
}

TEST_F(buffer, another_process_finds_fast_memory_zeroed)
{
	void *where;

	EXPECT_EQ(0, found_in_fast_memory(self->grid, &where));
	EXPECT_EQ(~0ULL, found_in_fast_memory(self->grid, &where));
	EXPECT_EQ(0, IN_CHILD(!all_are(where, 0, 2 * PAGE)));
	EXPECT_EQ(0, IN_CHILD(!!found_in_fast_memory(wda_grid_open(variant->device, 0), &where)));
	EXPECT_EQ(~0ULL, found_in_fast_memory(self->grid, &where));
}

FIXTURE(settings) {};
ON_BOTH_DEVICES(settings);
FIXTURE_SETUP(settings) {}

FIXTURE_TEARDOWN_PARENT(settings)
{
	static const char *const defaults[][2] = {
		{ "grid_width", "8" }, { "grid_height", "8" }, { "fast_memory_kib", "1024" },
		{ "banks", "8" }, { "bank_mib", "128" }, { "trace_kib", "1024" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(defaults); i++)
		MUST(!set_setting(variant->device, defaults[i][0], defaults[i][1]));
	cgroup_remove();
}

TEST_F(settings, settings_shape_the_grids_that_are_opened_afterwards)
{
	struct wda_grid *before = wda_grid_open(variant->device, 0), *grid;
	const struct wda_grid_info *info;
	struct wda_program *program;
	struct wda_cq *cq;
	long counter = 0;

	EXPECT_EQ(EINVAL, set_setting(variant->device, "grid_width", "33"));
	EXPECT_EQ(EINVAL, set_setting(variant->device, "fast_memory_kib", "0"));
	SET("grid_width", "32");
	SET("grid_height", "3");
	SET("fast_memory_kib", "5");
	SET("banks", "3");
	SET("bank_mib", "1");
	SET("trace_kib", "0");
	grid = wda_grid_open(variant->device, 0);
	ASSERT_NE(NULL, grid);
	info = wda_grid_info(grid);
	EXPECT_TRUE(info->width == 32 && info->height == 3 && info->fast_size == 5 * KIB);
	EXPECT_TRUE(info->banks == 3 && info->bank_size == MIB && !info->trace_size);
	EXPECT_EQ(8, wda_grid_info(before)->width);

	cq = wda_cq_create(grid);
	program = wda_program_create(grid);
	NOT_MADE(EINVAL, wda_program_add_kernel(program, add_to, ONE(0, 3)), "the 32 by 3 grid");
	REFUSED(ENOSPC, wda_program_add_cb(program, 0, KIB, 6, EVERYWHERE), "left of 5120");
	OK(wda_program_add_cb(program, 0, KIB, 5, EVERYWHERE));
	add(program, add_to, EVERYWHERE, ARGS(WORD(&counter), 1));
	OK(run(cq, program));
	EXPECT_EQ(96, counter);
	OK(wda_trace_begin(cq));
	REFUSED(ENOSPC, wda_enqueue_launch(cq, program), "too little trace memory");
}

static WD_KERNEL void touch_fast_memory(struct wda_core *core)
{
	char *bytes = wda_cb_reserve(core, 0, 1);

	for (size_t at = 0; at < MIB; at += PAGE)
		bytes[at] = 1;
}

static long long charged(void)
{
	return number_in(CGROUP "/memory.current", "");
}

TEST_F(settings, fast_memory_is_charged_to_its_users_cgroup_until_the_close)
{
	struct wda_program *program;
	struct wda_grid *grid;
	long long before;

	cgroup_create();
	cgroup_enter();
	grid = wda_grid_open(variant->device, 0);
	program = wda_program_create(grid);
	OK(wda_program_add_cb(program, 0, MIB, 1, AREA(0, 0, 8, 1)));
	add(program, touch_fast_memory, AREA(0, 0, 8, 1), NULL, 0);
	before = charged();
	OK(run(wda_cq_create(grid), program));
	EXPECT_LT(7 * MIB, charged() - before);
	before = charged();
	wda_grid_close(grid);
	EXPECT_TRUE(EVENTUALLY(before - charged() > 7 * (long long)MIB));
}

TEST_HARNESS_MAIN
