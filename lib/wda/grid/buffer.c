// SPDX-License-Identifier: MIT
/* Lays buffers out over banks, and enqueues the commands that write and read them. */
#include "grid.h"

static size_t divide_up(size_t count, size_t parts)
{
	return parts > 1 ? (count + parts - 1) / parts : count;
}

static int check_config(const struct wda_buffer_config *config)
{
	if (config->memory > WDA_MEMORY_FAST || config->layout > WDA_BLOCK_SHARDED ||
	    config->reserved[0] | config->reserved[1] | config->reserved[2] | config->reserved[3])
		return wda_fail(EINVAL,
				"the buffer has an unknown memory or layout, or a reserved field is not 0");
	if (!config->page_size || !config->rows)
		return wda_fail(EINVAL, "a buffer needs a page_size and rows above 0");
	return 0;
}

/* Arranges all banks in a rectangle that is as close to a square as possible. */
static struct wda_range all_banks(uint32_t count)
{
	uint32_t height = 1;

	for (uint32_t divisor = 2; divisor * divisor <= count; divisor++)
		height = count % divisor ? height : divisor;
	return (struct wda_range){ 0, 0, count / height, height };
}

static int choose_banks(struct wda_buffer *buffer, const struct wda_range *over)
{
	const struct wda_grid *grid = buffer->object.grid;
	bool all = !(over->x | over->y | over->width | over->height);
	struct wdrt_buffer *shared = &buffer->shared;
	uint64_t count;

	if (shared->is_fast) {
		shared->over = (struct wda_range){ 0, 0, grid->info.width, grid->info.height };
		shared->over = all ? shared->over : *over;
		shared->banks_across = grid->info.width;
		buffer->span.banks = shared->over;
		return wda_check_range(grid, &shared->over);
	}
	shared->over = all ? all_banks(grid->info.banks) : *over;
	shared->banks_across = shared->over.width;
	count = (uint64_t)shared->over.width * shared->over.height;
	buffer->span.banks = (struct wda_range){ 0, 0, count, 1 };
	if (over->x || over->y || !count || count > grid->info.banks)
		return wda_fail(EINVAL,
				"a range of banks must begin at (0, 0) and have 1 to %u banks, not %u by %u at (%u, %u)",
				grid->info.banks, over->width, over->height, over->x, over->y);
	return 0;
}

/* Returns how many pages each bank has room for. */
static size_t lay_out(struct wdrt_buffer *shared, const struct wda_buffer_config *config)
{
	size_t across = shared->over.width, down = shared->over.height, banks = across * down;

	shared->page_size = config->page_size;
	shared->columns = config->columns ?: 1;
	shared->pages = (size_t)config->rows * shared->columns;
	if (config->layout == WDA_INTERLEAVED)
		return divide_up(shared->pages, banks);
	if (config->layout != WDA_BLOCK_SHARDED) {
		down = config->layout == WDA_HEIGHT_SHARDED ? banks : 1;
		across = config->layout == WDA_WIDTH_SHARDED ? banks : 1;
	}
	shared->shards_across = across;
	shared->shard_rows = divide_up(config->rows, down);
	shared->shard_columns = divide_up(shared->columns, across);
	return (size_t)shared->shard_rows * shared->shard_columns;
}

static struct wda_banks *banks_of(const struct wda_buffer *buffer)
{
	return &buffer->object.grid->memories[buffer->shared.is_fast];
}

static int place(struct wda_buffer *buffer, const struct wda_buffer_config *config)
{
	size_t pages = lay_out(&buffer->shared, config);
	struct wda_banks *banks = banks_of(buffer);
	struct wda_span *span = &buffer->span;
	int err;

	if (__builtin_mul_overflow(pages, config->page_size, &span->size) ||
	    span->size > SIZE_MAX / 2)
		return wda_fail(ENOSPC, "too little %s for %zu pages of %zu bytes", banks->name,
				buffer->shared.pages, config->page_size);
	span->size = wda_aligned(span->size);
	err = wda_banks_map(buffer->object.grid, banks) ?: wda_banks_take(banks, span);
	if (err)
		return err;
	buffer->shared.bank_stride = banks->stride;
	buffer->shared.base = banks->base + span->offset +
			      (span->banks.y * banks->across + span->banks.x) * banks->stride;
	return 0;
}

static void release(struct wda_object *object)
{
	struct wda_buffer *buffer = container_of(object, struct wda_buffer, object);

	wda_banks_give_back(banks_of(buffer), &buffer->span);
	/* This makes it more likely that a kernel which still uses the buffer gets an error. */
	explicit_bzero(&buffer->shared, sizeof(buffer->shared));
	free(buffer);
}

struct wda_buffer *wda_buffer_create(struct wda_grid *grid, const struct wda_buffer_config *config)
{
	struct wda_buffer *buffer;

	GUARD(grid);

	if (!guard.grid || check_config(config))
		return NULL;
	buffer = wda_alloc(sizeof(*buffer));
	if (!buffer)
		return NULL;
	wda_grid_retire(grid);
	wda_object_init(&buffer->object, grid, release);
	buffer->shared.grid = &grid->shared;
	buffer->shared.is_fast = config->memory == WDA_MEMORY_FAST;
	if (choose_banks(buffer, &config->over) || place(buffer, config)) {
		free(buffer);
		return NULL;
	}
	wda_object_own(&buffer->object);
	return buffer;
}

void wda_buffer_destroy(struct wda_buffer *buffer)
{
	if (buffer)
		wda_object_destroy(&buffer->object);
}

size_t wda_buffer_size(const struct wda_buffer *buffer)
{
	return buffer ? buffer->shared.pages * buffer->shared.page_size : 0;
}

void *wda_buffer_page(const struct wda_buffer *buffer, size_t page)
{
	if (!buffer)
		return wda_no_handle();
	if (page >= buffer->shared.pages)
		return wda_fail_null(EINVAL, "the buffer has no page %zu: it has %zu", page,
				     buffer->shared.pages);
	return wdrt_page_address(&buffer->shared, page);
}

/* Without this check, a bad pointer on the CPU would crash the process. */
static int check_accessible(const void *memory, size_t len, bool write)
{
	size_t good = wda_fault_in((uintptr_t)memory, len, write);

	return good == len ? 0 : wda_bad_pointer((uintptr_t)memory + good, write);
}

static int transfer(struct wda_cq *cq, enum wdrt_command_kind kind, struct wda_buffer *buffer,
		    size_t offset, void *memory, size_t len)
{
	int err;

	GUARD(cq ? cq->grid : NULL);

	if (!guard.grid || wda_cq_check(cq, buffer ? &buffer->object : NULL, "buffer") || !buffer)
		return -errno;
	if (offset > wda_buffer_size(buffer) || len > wda_buffer_size(buffer) - offset)
		return wda_fail(EINVAL, "%zu bytes at offset %zu do not fit a buffer of %zu", len,
				offset, wda_buffer_size(buffer));
	err = cq->grid->on_device ? 0 : check_accessible(memory, len, kind == WDRT_READ);
	return err ?: wda_cq_add(cq, &(struct wdrt_command){
		.kind = kind,
		.transfer = { &buffer->shared, offset, memory, len },
		.held = { &buffer->object },
	});
}

int wda_enqueue_write(struct wda_cq *cq, struct wda_buffer *buffer, size_t offset, const void *src,
		      size_t len)
{
	return transfer(cq, WDRT_WRITE, buffer, offset, (void *)src, len);
}

int wda_enqueue_read(struct wda_cq *cq, void *dst, struct wda_buffer *buffer, size_t offset,
		     size_t len)
{
	return transfer(cq, WDRT_READ, buffer, offset, dst, len);
}
