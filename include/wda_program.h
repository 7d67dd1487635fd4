/* SPDX-License-Identifier: MIT */
/*
 * Programs: kernels on a grid of cores. The rules for errors are those of wda.h.
 *
 * Include: wda.h
 * Link: -lwda
 * See also: wda_last_error(3), wda-programs(7), warpdrive-errors(7)
 */
#ifndef WDA_PROGRAM_H
#define WDA_PROGRAM_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct wda_buffer;
struct wda_core;
struct wda_cq;
struct wda_grid;
struct wda_kernel;
struct wda_program;
struct wda_trace;

/**
 * wda_grid_open - open, describe, stop and close a grid of cores
 *
 * Any thread may use a grid and what has been made from it, but neither its own
 * kernels nor a child of fork() may.
 *
 * Return: A pointer, or NULL with errno set; or else 0 or a negative errno.
 *
 * Errors: Those of wda_open(), and these. The first four can come from the host's
 * other calls on a grid or a graph too.
 * * EINVAL: A handle is NULL, or a number is out of range.
 * * ENOMEM: Out of memory.
 * * ECANCELED: The grid is the parent process's.
 * * EDEADLK: The caller is one of the grid's kernels.
 * * ELIBACC: The device's runtime, libwdrt.so.0, cannot be loaded.
 * * EBUSY: It is too late to set the stack size; or a kernel that is to stop is in
 *   a call that cannot be cancelled.
 */

/* A rectangle of cores. */
struct wda_range {
	uint32_t x, y;
	uint32_t width, height;
};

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

/*
 * Destroys all that has been made from the grid, and drops unfinished commands;
 * nothing touches their memory afterwards. NULL is ignored.
 */
void wda_grid_close(struct wda_grid *grid);

/* Where the grid is, and what it has. */
const struct wda_grid_info *wda_grid_info(const struct wda_grid *grid);

/* For each kernel, until a program is built: 16 KiB to 64 MiB, and by default 256 KiB. */
int wda_grid_set_stack_size(struct wda_grid *grid, size_t size);

/* Drops every queue's unfinished commands with ECANCELED, and stops the kernels. */
int wda_grid_cancel(struct wda_grid *grid);

/**
 * wda_buffer_create - make buffers in a grid's banked or fast memory
 *
 * Return: A pointer, or NULL with errno set. wda_memory_use() gives 0 or a negative
 * errno.
 *
 * Errors: Those that wda_grid_open() lists for any call, and:
 * * EINVAL: A field of @config is wrong, or there is no such @page or @memory.
 * * ENOSPC: The buffer does not fit.
 */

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

/* The bytes in all of its pages, or 0 for NULL. */
size_t wda_buffer_size(const struct wda_buffer *buffer);

/* A page is ordinary memory, which the CPU can use between launches. */
void *wda_buffer_page(const struct wda_buffer *buffer, size_t page);

/* Fills in *@use for one of the two memories. */
int wda_memory_use(struct wda_grid *grid, enum wda_memory memory, struct wda_memory_use *use);

/**
 * wda_program_create - place kernels, circular buffers and semaphores on cores
 *
 * @ranges is an array of @count rectangles of cores, which may overlap, or NULL
 * for the whole grid.
 *
 * Return: A pointer, or NULL with errno set; or else 0 or a negative errno.
 *
 * Errors: Those that wda_grid_open() lists for any call, and:
 * * EINVAL: A range is empty or outside the grid, a number is beyond its limit, a
 *   size is 0, or the program to build has no kernel.
 * * EBUSY: The program has been built.
 * * EEXIST: A core has that circular buffer or semaphore already.
 * * ENOSPC: A core has all its kernels, or too little fast memory.
 * * ENOEXEC: wdcc(1) has made no code of the function for the device.
 * * ENOENT: The shared object cannot be loaded, or lacks @name.
 */

#define WDA_KERNELS_PER_CORE	8
#define WDA_CBS_PER_CORE	32
#define WDA_SEMAPHORES_PER_CORE	16

/* An empty program, for wda_enqueue_launch() once it has kernels. */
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

/**
 * wda_kernel_set_args - give a kernel its arguments
 *
 * These copy @args. A launch has the arguments of the time when it was enqueued.
 *
 * Return: 0 or a negative errno.
 *
 * Errors: Those that wda_grid_open() lists for any call, and:
 * * EINVAL: @count is too large, @args is NULL, or the kernel is not on that core.
 */

#define WDA_ARGS_PER_KERNEL	256	/* common ones, and as many again for each core */

/* Those that wda_common_arg() gives, on every core. */
int wda_kernel_set_common_args(struct wda_kernel *kernel, const uint64_t *args, unsigned int count);

/* Those that wda_arg() gives, on the core at (@x, @y). */
int wda_kernel_set_args(struct wda_kernel *kernel, unsigned int x, unsigned int y,
			const uint64_t *args, unsigned int count);

/**
 * wda_cq_create - enqueue writes, reads and launches
 *
 * A command queue runs its commands in order, one at a time, beside the grid's
 * other queues. Enqueuing returns at once, unless 256 commands are waiting. A
 * command's own outcome comes from wda_finish().
 *
 * Return: A queue, or NULL with errno set; or else 0 or a negative errno.
 *
 * Errors: Those that wda_grid_open() lists for any call; those of
 * wda_program_build(); a failure that wda_finish() has not yet given; and:
 * * EMFILE: The grid has all its queues.
 * * EINVAL: The transfer is beyond the buffer, or a handle is another grid's.
 * * EFAULT: The grid is on the CPU, and @src or @dst is a bad pointer.
 * * ENOSPC: The queue is recording a trace, which does not fit.
 * * EBUSY: A kernel that was to stop is in a call that cannot be cancelled.
 */

#define WDA_CQS_PER_GRID	16

/* An empty queue. */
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

/**
 * wda_finish - wait for a command queue, or for an event in one
 *
 * A @timeout_ms of 0 only looks, and -1 has no limit. After a fault, a kernel's
 * mistake or a deadlock, every queue's unfinished commands are dropped. Such a
 * queue takes no more until wda_finish() has given the error.
 *
 * Return: 0 or a negative errno.
 *
 * Errors: Those that wda_grid_open() lists for any call; a kernel's outcome as a
 * thread, which warpdrive-errors(7) lists; and:
 * * ETIMEDOUT: The commands are still under way.
 * * EDEADLK: Every unfinished kernel of the grid is waiting.
 * * EINVAL: A kernel made a wrong call; or the event is not one of this grid's.
 * * ECANCELED: wda_grid_cancel() dropped the commands.
 * * EBUSY: The queue is recording a trace.
 */

/* A point in a queue's commands. It is a plain value, and needs no freeing. */
struct wda_event {
	struct wda_cq *cq;
	uint64_t position;
};

/* Waits for all of the queue's commands. */
int wda_finish(struct wda_cq *cq, int timeout_ms);

/* Sets *@event to happen when all that is now in the queue has run. */
int wda_enqueue_event(struct wda_cq *cq, struct wda_event *event);

/* The queue's later commands wait for the event. */
int wda_enqueue_wait(struct wda_cq *cq, const struct wda_event *event);

/* The caller waits for it. */
int wda_event_wait(const struct wda_event *event, int timeout_ms);

/**
 * wda_trace_begin - record commands, and replay them as one
 *
 * Return: A trace, or NULL with errno set; or else 0 or a negative errno.
 *
 * Errors: Those of any command, as for wda_enqueue_launch(), and:
 * * EBUSY: The queue is recording already.
 * * EINVAL: It is not recording, or the trace is another grid's.
 * * ENOSPC: A command did not fit in the grid's trace_size, so there is no trace.
 */

/* Between these, the queue's commands are recorded and not run. They cannot include events. */
int wda_trace_begin(struct wda_cq *cq);
struct wda_trace *wda_trace_end(struct wda_cq *cq);

/*
 * Replays it, on any queue of the grid. Launches have the arguments that were
 * recorded, and writes take their source as it is at the replay.
 */
int wda_enqueue_trace(struct wda_cq *cq, struct wda_trace *trace);

/* Replays that have been enqueued still run. */
void wda_trace_destroy(struct wda_trace *trace);

/**
 * wda_arg - a kernel's arguments and core, and its turn
 *
 * A kernel calls these with the handle that it was given.
 *
 * Return: The coordinate, or the argument.
 *
 * Errors: None is returned. Asking for an argument that was not set ends the launch,
 * and wda_finish() gives EINVAL.
 */

/* These two are for the inline calls alone. A handle begins with the second. */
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

/* Ends the launch for want of an argument. It too is for the inline calls alone. */
__attribute__((__noreturn__, __cold__))
void wda_core_lacks_arg(struct wda_core *core, unsigned int index, int is_common);

/* The column and the row of the core that runs the kernel. */
static inline unsigned int wda_core_x(struct wda_core *core)
{
	return ((const struct wda_core_head *)core)->x;
}

static inline unsigned int wda_core_y(struct wda_core *core)
{
	return ((const struct wda_core_head *)core)->y;
}

/* An argument from wda_kernel_set_args(), or from wda_kernel_set_common_args(). */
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

/**
 * wda_cb_reserve - pass pages between the kernels of a core
 *
 * A kernel calls these, with the number of a circular buffer that
 * wda_program_add_cb() has given its core.
 *
 * Return: wda_cb_reserve() and wda_cb_wait() give the address of the first page.
 * The others follow it, so pages that are asked for together must not wrap.
 *
 * Errors: None is returned. A buffer that the core lacks, too many pages, or pages
 * that wrap end the launch, and wda_finish() gives EINVAL.
 */

/* The first waits for @pages that are free. The second hands them on, once they are filled. */
void *wda_cb_reserve(struct wda_core *core, unsigned int cb, unsigned int pages);
void wda_cb_push(struct wda_core *core, unsigned int cb, unsigned int pages);

/* The first waits for @pages that are filled. The second frees them, once they are read. */
void *wda_cb_wait(struct wda_core *core, unsigned int cb, unsigned int pages);
void wda_cb_pop(struct wda_core *core, unsigned int cb, unsigned int pages);

/**
 * wda_semaphore_set - signal between the kernels of a program
 *
 * A kernel calls these, with the number of a semaphore from
 * wda_program_add_semaphore(). Whoever sees a new value sees all that the kernel
 * wrote before it.
 *
 * Errors: None is returned. A core outside the grid, or one that lacks the
 * semaphore, ends the launch, and wda_finish() gives EINVAL.
 */

/* These set that of the core at (@x, @y), add to it, and set those of a @range of cores. */
void wda_semaphore_set(struct wda_core *core, unsigned int semaphore, unsigned int x,
		       unsigned int y, uint32_t value);
void wda_semaphore_add(struct wda_core *core, unsigned int semaphore, unsigned int x,
		       unsigned int y, int32_t amount);
void wda_semaphore_multicast(struct wda_core *core, unsigned int semaphore,
			     const struct wda_range *range, uint32_t value);

/* These wait until this core's semaphore is @value; or is at least that. */
void wda_semaphore_wait(struct wda_core *core, unsigned int semaphore, uint32_t value);
void wda_semaphore_wait_min(struct wda_core *core, unsigned int semaphore, uint32_t value);

/**
 * wda_core_read - copy from and to other cores' fast memory
 *
 * A kernel calls these to read from the core at (@x, @y), to write to it, and to
 * write to a @range of cores. @place is an address in this core's fast memory, and
 * stands for the same one in the other's. The copy is done on return.
 *
 * Errors: None is returned. A core outside the grid, or a @place outside fast memory,
 * ends the launch, and wda_finish() gives EINVAL.
 */
void wda_core_read(struct wda_core *core, void *dst, unsigned int x, unsigned int y,
		   const void *place, size_t len);
void wda_core_write(struct wda_core *core, unsigned int x, unsigned int y, void *place,
		    const void *src, size_t len);
void wda_core_multicast(struct wda_core *core, const struct wda_range *range, void *place,
			const void *src, size_t len);

/**
 * wda_page - reach a buffer from a kernel
 *
 * A buffer from wda_buffer_create() reaches a kernel as an argument, like any pointer.
 *
 * Return: wda_page() and wda_shard() give an address.
 *
 * Errors: None is returned. Another grid's buffer, a page beyond the last, or a shard
 * that is not on this core ends the launch, and wda_finish() gives EINVAL.
 */

/* Where a page is. */
void *wda_page(struct wda_core *core, const struct wda_buffer *buffer, size_t page);

/* These copy one whole page out, or in. */
void wda_page_read(struct wda_core *core, void *dst, const struct wda_buffer *buffer, size_t page);
void wda_page_write(struct wda_core *core, const struct wda_buffer *buffer, size_t page,
		    const void *src);

/* This core's pages of a buffer in fast memory, row by row. */
void *wda_shard(struct wda_core *core, const struct wda_buffer *buffer);

#ifdef __cplusplus
}
#endif

#endif /* WDA_PROGRAM_H */
