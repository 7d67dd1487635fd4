/* SPDX-License-Identifier: MIT */
/*
 * Programs: kernels on a grid of cores. Include wda.h, whose rules for errors
 * hold here. Documentation/programs.md is the guide.
 *
 * Any thread may use a grid and what has been made from it, but neither a kernel
 * nor a child of fork() may. Closing the grid destroys all of that.
 */
#ifndef WDA_PROGRAM_H
#define WDA_PROGRAM_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define WDA_KERNELS_PER_CORE	8
#define WDA_CBS_PER_CORE	32
#define WDA_SEMAPHORES_PER_CORE	16
#define WDA_ARGS_PER_KERNEL	256	/* common ones, and as many again for each core */
#define WDA_CQS_PER_GRID	16

struct wda_buffer;
struct wda_core;
struct wda_cq;
struct wda_grid;
struct wda_kernel;
struct wda_program;
struct wda_trace;

/* A rectangle of cores. Where a call takes @ranges and their @count, NULL is the whole grid. */
struct wda_range {
	uint32_t x, y;
	uint32_t width, height;
};

/* Grids */

/* The library owns this, and a later version may add fields at the end. */
struct wda_grid_info {
	const char *device;	/* its name, or "host" */
	uint32_t width, height;
	uint32_t workers;	/* that the cores are divided among */
	uint32_t banks;
	size_t fast_size;	/* of each core's fast memory */
	size_t bank_size;
	size_t trace_size;	/* for all traces together */
};

/* The process's own view of a device's cores and memories. The arguments are wda_open()'s. */
struct wda_grid *wda_grid_open(const char *device, unsigned int flags);

/* Drops unfinished commands; nothing touches their memory afterwards. */
void wda_grid_close(struct wda_grid *grid);

const struct wda_grid_info *wda_grid_info(const struct wda_grid *grid);

/* For each kernel; 256 KiB by default. It can be set until a program is built. */
int wda_grid_set_stack_size(struct wda_grid *grid, size_t size);

/*
 * Drops every queue's unfinished commands with ECANCELED, and stops the kernels.
 * Gives -EBUSY if one is in a call that cannot be cancelled.
 */
int wda_grid_cancel(struct wda_grid *grid);

/* Buffers */

enum wda_memory {
	WDA_MEMORY_BANKED,
	WDA_MEMORY_FAST,	/* each core is a bank */
};

enum wda_layout {
	WDA_INTERLEAVED,	/* page n is in bank n modulo their number */
	WDA_HEIGHT_SHARDED,	/* each bank has some whole rows */
	WDA_WIDTH_SHARDED,	/* each has some whole columns */
	WDA_BLOCK_SHARDED,	/* rows are divided down the range, and columns across it */
};

/* A buffer is a matrix of pages, which are numbered row by row. */
struct wda_buffer_config {
	uint32_t memory;	/* enum wda_memory */
	uint32_t layout;	/* enum wda_layout */
	size_t page_size;
	uint32_t rows;
	uint32_t columns;	/* 0 means 1 */
	/* The cores that hold it, or the first width times height banks. All zero for all. */
	struct wda_range over;
	uint64_t reserved[4];	/* zero */
};

struct wda_memory_use {
	size_t banks;
	size_t bank_size;
	size_t buffers;
	size_t used;		/* in all banks together, by buffers and built programs */
	size_t fullest;		/* used in the bank that has most */
	size_t largest_free;	/* the most that a buffer over all banks could have of each */
	uint64_t reserved[4];
};

/* It holds zeros, or what an earlier buffer of the grid left there. */
struct wda_buffer *wda_buffer_create(struct wda_grid *grid, const struct wda_buffer_config *config);

/* Its reads and writes may be unfinished, but not a launch whose kernels use it. */
void wda_buffer_destroy(struct wda_buffer *buffer);

size_t wda_buffer_size(const struct wda_buffer *buffer);

/* A page is ordinary memory, which the CPU can use between launches. */
void *wda_buffer_page(const struct wda_buffer *buffer, size_t page);

int wda_memory_use(struct wda_grid *grid, enum wda_memory memory, struct wda_memory_use *use);

/* Programs */

struct wda_program *wda_program_create(struct wda_grid *grid);

/* Launches that have been enqueued or recorded still run. */
void wda_program_destroy(struct wda_program *program);

/* Runs @function once on each of these cores at each launch. The program owns the result. */
struct wda_kernel *wda_program_add_kernel(struct wda_program *program,
					  void (*function)(struct wda_core *core),
					  const struct wda_range *ranges, unsigned int count);

/* The same, with the function @name of the shared object that dlopen() finds as @path. */
struct wda_kernel *wda_program_load_kernel(struct wda_program *program, const char *path,
					   const char *name, const struct wda_range *ranges,
					   unsigned int count);

/* Gives each of these cores a circular buffer with this number, which is empty at each launch. */
int wda_program_add_cb(struct wda_program *program, unsigned int cb, size_t page_size,
		       unsigned int pages, const struct wda_range *ranges, unsigned int count);

/* Likewise a semaphore, which is @initial at each launch. */
int wda_program_add_semaphore(struct wda_program *program, unsigned int semaphore, uint32_t initial,
			      const struct wda_range *ranges, unsigned int count);

/* Takes its fast memory, after which only its arguments can change. The first launch does this. */
int wda_program_build(struct wda_program *program);

/* A launch has the arguments of the time when it was enqueued. These two copy them. */
int wda_kernel_set_common_args(struct wda_kernel *kernel, const uint64_t *args, unsigned int count);
int wda_kernel_set_args(struct wda_kernel *kernel, unsigned int x, unsigned int y,
			const uint64_t *args, unsigned int count);

/* Command queues. Each runs its commands in order, one at a time, beside the others. */

/* A point in a queue's commands. It is a plain value, and needs no freeing. */
struct wda_event {
	struct wda_cq *cq;
	uint64_t position;
};

struct wda_cq *wda_cq_create(struct wda_grid *grid);

/* Waits for its commands first. */
void wda_cq_destroy(struct wda_cq *cq);

/* @offset counts through the pages in order. The memory must last until the command has run. */
int wda_enqueue_write(struct wda_cq *cq, struct wda_buffer *buffer, size_t offset, const void *src,
		      size_t len);
int wda_enqueue_read(struct wda_cq *cq, void *dst, struct wda_buffer *buffer, size_t offset,
		     size_t len);

/* It begins when no other queue's launch has any of its cores. */
int wda_enqueue_launch(struct wda_cq *cq, struct wda_program *program);

/* Sets *@event to happen when all that is now in the queue has run. */
int wda_enqueue_event(struct wda_cq *cq, struct wda_event *event);

/* The queue's later commands wait for the event. */
int wda_enqueue_wait(struct wda_cq *cq, const struct wda_event *event);

/*
 * These wait up to @timeout_ms, or with -1 for as long as it takes. After a
 * fault, a mistake or a deadlock (-EDEADLK), every queue's unfinished commands
 * are dropped. Such a queue takes no more until wda_finish() has given the error.
 */
int wda_event_wait(const struct wda_event *event, int timeout_ms);
int wda_finish(struct wda_cq *cq, int timeout_ms);

/* Traces. Between the first two calls, the queue's commands are recorded and not run. */

int wda_trace_begin(struct wda_cq *cq);
struct wda_trace *wda_trace_end(struct wda_cq *cq);
int wda_enqueue_trace(struct wda_cq *cq, struct wda_trace *trace);

/* Replays that have been enqueued still run. */
void wda_trace_destroy(struct wda_trace *trace);

/*
 * What a kernel calls, with the handle that it was given. None of these returns
 * an error: a mistake ends the launch, and wda_finish() says what it was.
 */

/* These three are for the next four calls alone. A handle begins with the second. */
struct wda_core_args {
	const uint64_t *own;
	const uint64_t *common;
	uint32_t nr_own;
	uint32_t nr_common;
};

struct wda_core_head {
	const struct wda_core_args *args;
	uint32_t x, y;
};

__attribute__((__noreturn__, __cold__))
void wda_core_lacks_arg(struct wda_core *core, unsigned int index, int is_common);

static inline unsigned int wda_core_x(struct wda_core *core)
{
	return ((const struct wda_core_head *)core)->x;
}

static inline unsigned int wda_core_y(struct wda_core *core)
{
	return ((const struct wda_core_head *)core)->y;
}

static inline uint64_t wda_arg(struct wda_core *core, unsigned int index)
{
	const struct wda_core_args *args = ((const struct wda_core_head *)core)->args;

	if (index >= args->nr_own)
		wda_core_lacks_arg(core, index, 0);
	return args->own[index];
}

static inline uint64_t wda_common_arg(struct wda_core *core, unsigned int index)
{
	const struct wda_core_args *args = ((const struct wda_core_head *)core)->args;

	if (index >= args->nr_common)
		wda_core_lacks_arg(core, index, 1);
	return args->common[index];
}

/* Lets other kernels run. One that neither waits nor calls this keeps its worker. */
void wda_yield(struct wda_core *core);

/* The first and the third wait for @pages that are free, or filled, and give their address. */
void *wda_cb_reserve(struct wda_core *core, unsigned int cb, unsigned int pages);
void wda_cb_push(struct wda_core *core, unsigned int cb, unsigned int pages);
void *wda_cb_wait(struct wda_core *core, unsigned int cb, unsigned int pages);
void wda_cb_pop(struct wda_core *core, unsigned int cb, unsigned int pages);

/* On any core. Whoever sees the new value sees all that the kernel wrote before. */
void wda_semaphore_set(struct wda_core *core, unsigned int semaphore, unsigned int x,
		       unsigned int y, uint32_t value);
void wda_semaphore_add(struct wda_core *core, unsigned int semaphore, unsigned int x,
		       unsigned int y, int32_t amount);
void wda_semaphore_multicast(struct wda_core *core, unsigned int semaphore,
			     const struct wda_range *range, uint32_t value);

/* Until this core's semaphore is @value; or is at least that. */
void wda_semaphore_wait(struct wda_core *core, unsigned int semaphore, uint32_t value);
void wda_semaphore_wait_min(struct wda_core *core, unsigned int semaphore, uint32_t value);

/* A @place is an address in this core's fast memory, and stands for the same one in the other's. */
void wda_core_read(struct wda_core *core, void *dst, unsigned int x, unsigned int y,
		   const void *place, size_t len);
void wda_core_write(struct wda_core *core, unsigned int x, unsigned int y, void *place,
		    const void *src, size_t len);
void wda_core_multicast(struct wda_core *core, const struct wda_range *range, void *place,
			const void *src, size_t len);

/* A buffer reaches a kernel as an argument, like any pointer. */
void *wda_page(struct wda_core *core, const struct wda_buffer *buffer, size_t page);
void wda_page_read(struct wda_core *core, void *dst, const struct wda_buffer *buffer, size_t page);
void wda_page_write(struct wda_core *core, const struct wda_buffer *buffer, size_t page,
		    const void *src);

/* This core's pages of a buffer in fast memory, row by row. */
void *wda_shard(struct wda_core *core, const struct wda_buffer *buffer);

#ifdef __cplusplus
}
#endif

#endif /* WDA_PROGRAM_H */
