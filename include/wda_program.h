/* SPDX-License-Identifier: MIT */
/* A program is a set of kernels that run on a grid of cores. */
#ifndef WDA_PROGRAM_H
#define WDA_PROGRAM_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/**
 * DOC: Notes
 * Only a kernel makes the calls that take a struct wda_core. They return no error: a mistake ends
 * the launch, and wda_finish() gives EINVAL. The other calls are the host's. Any thread may use a
 * grid and what has been made from it, but its own kernels and a child of fork() may not.
 * wda_last_error() has the reason for a failure in words. See wda-programs(7) and
 * warpdrive-errors(7). Any of the host's calls can fail with these errors:
 * * EINVAL: A handle is NULL, or a number is out of range.
 * * ENOMEM: There is not enough memory.
 * * ECANCELED: The grid belongs to the parent process.
 * * EDEADLK: The caller is one of the grid's kernels.
 */

struct wda_buffer;
struct wda_core;
struct wda_cq;
struct wda_grid;
struct wda_kernel;
struct wda_program;
struct wda_trace;

/**
 * struct wda_range - a rectangle of cores
 * @x: the first column
 * @y: the first row
 * @width: the number of columns
 * @height: the number of rows
 */
struct wda_range {
	uint32_t x, y;
	uint32_t width, height;
};

/**
 * struct wda_grid_info - where a grid is, and what it has
 * @device: a device's name, "local" or "host"
 * @width: the number of columns of cores
 * @height: the number of rows of cores
 * @workers: the number of workers that the cores are divided among
 * @banks: the number of banks of banked memory
 * @fast_size: the size of each core's fast memory
 * @bank_size: the size of each bank
 * @trace_size: the room for all traces together
 *
 * The library owns this struct, and a later version may add fields at the end.
 */
struct wda_grid_info {
	const char *device;
	uint32_t width, height;
	uint32_t workers;
	uint32_t banks;
	size_t fast_size;
	size_t bank_size;
	size_t trace_size;
};

/**
 * wda_grid_open() - open the process's own view of a device's cores and memories
 * @device: as for wda_open()
 * @flags: as for wda_open()
 * Return: A grid, or NULL with errno set as by wda_open(), or to ELIBACC if the device's runtime,
 * libwdrt.so.0, cannot be loaded.
 */
struct wda_grid *wda_grid_open(const char *device, unsigned int flags);

/**
 * wda_grid_close() - free a grid and all that has been made from it
 * @grid: the grid; NULL is ignored
 *
 * Unfinished commands are dropped, and nothing touches their memory afterwards.
 */
void wda_grid_close(struct wda_grid *grid);

/**
 * wda_grid_info() - describe a grid
 * @grid: the grid
 * Return: A &struct wda_grid_info, or NULL with errno set.
 */
const struct wda_grid_info *wda_grid_info(const struct wda_grid *grid);

/**
 * wda_grid_set_stack_size() - set the size of each kernel's stack
 * @grid: the grid
 * @size: 16 KiB to 64 MiB; the default is 256 KiB
 * Return: 0 or a negative errno, which is EBUSY once a program has been built.
 */
int wda_grid_set_stack_size(struct wda_grid *grid, size_t size);

/**
 * wda_grid_cancel() - stop a grid's kernels, and end all unfinished commands with ECANCELED
 * @grid: the grid
 * Return: 0 or a negative errno, which is EBUSY if a kernel is in a call that cannot be cancelled.
 */
int wda_grid_cancel(struct wda_grid *grid);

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

/**
 * struct wda_buffer_config - the shape of a buffer, a matrix of pages numbered row by row
 * @memory: WDA_MEMORY_BANKED, or WDA_MEMORY_FAST, in which each core is a bank
 * @layout: one of the layouts below
 * @page_size: the size of a page
 * @rows: the number of rows of pages
 * @columns: the number of columns of pages; 0 means 1
 * @over: a &struct wda_range of the cores that hold the buffer; in banked memory, it means the
 *   first width times height banks. All zeros means every bank.
 * @reserved: must be zero
 *
 * The layout says which bank has each page:
 * * WDA_INTERLEAVED: Page n is in bank n modulo the number of banks.
 * * WDA_HEIGHT_SHARDED: Each bank has some whole rows.
 * * WDA_WIDTH_SHARDED: Each bank has some whole columns.
 * * WDA_BLOCK_SHARDED: The rows are divided down the range, and the columns across it.
 */
struct wda_buffer_config {
	uint32_t memory;
	uint32_t layout;
	size_t page_size;
	uint32_t rows;
	uint32_t columns;
	struct wda_range over;
	uint64_t reserved[4];
};

/**
 * struct wda_memory_use - how full one of a grid's memories is
 * @banks: the number of banks
 * @bank_size: the size of each bank
 * @buffers: the number of buffers
 * @used: the bytes that buffers and built programs use, in all banks together
 * @fullest: the bytes that are used in the fullest bank
 * @largest_free: the most bytes of each bank that a new buffer over all banks could have
 * @reserved: for later versions
 */
struct wda_memory_use {
	size_t banks;
	size_t bank_size;
	size_t buffers;
	size_t used;
	size_t fullest;
	size_t largest_free;
	uint64_t reserved[4];
};

/**
 * wda_buffer_create() - make a buffer in a grid's banked or fast memory
 * @grid: the grid
 * @config: a &struct wda_buffer_config
 *
 * The buffer holds zeros, or what an earlier buffer of the grid left there.
 * Return: A buffer, or NULL with errno set: to EINVAL if a field of @config is wrong, or to ENOSPC
 * if the buffer does not fit.
 */
struct wda_buffer *wda_buffer_create(struct wda_grid *grid, const struct wda_buffer_config *config);

/**
 * wda_buffer_destroy() - free a buffer
 * @buffer: the buffer; its reads and writes may be unfinished, but a launch that uses it may not
 */
void wda_buffer_destroy(struct wda_buffer *buffer);

/**
 * wda_buffer_size() - get the size of a buffer
 * @buffer: the buffer
 * Return: The number of bytes in all of its pages, or 0 for NULL.
 */
size_t wda_buffer_size(const struct wda_buffer *buffer);

/**
 * wda_buffer_page() - find a page of a buffer, for the CPU to use between launches
 * @buffer: the buffer
 * @page: the page's number
 * Return: The page, which is ordinary memory; or NULL with errno set, to EINVAL if there is none.
 */
void *wda_buffer_page(const struct wda_buffer *buffer, size_t page);

/**
 * wda_memory_use() - say how full one of a grid's memories is
 * @grid: the grid
 * @memory: WDA_MEMORY_BANKED or WDA_MEMORY_FAST
 * @use: a &struct wda_memory_use to fill in
 * Return: 0 or a negative errno, which is EINVAL if there is no such memory.
 */
int wda_memory_use(struct wda_grid *grid, enum wda_memory memory, struct wda_memory_use *use);

#define WDA_KERNELS_PER_CORE	8
#define WDA_CBS_PER_CORE	32
#define WDA_SEMAPHORES_PER_CORE	16

/**
 * wda_program_create() - make an empty program, for wda_program_add_kernel()
 * @grid: the grid
 * Return: A program, or NULL with errno set.
 */
struct wda_program *wda_program_create(struct wda_grid *grid);

/**
 * wda_program_destroy() - free a program
 * @program: the program; launches that have been enqueued or recorded still run
 */
void wda_program_destroy(struct wda_program *program);

/**
 * wda_program_add_kernel() - place a kernel on cores
 * @program: a program that has not been built
 * @function: runs once on each of the cores at each launch
 * @ranges: an array of &struct wda_range, which may overlap, or NULL for the whole grid
 * @count: the number of @ranges
 * Return: A kernel that the program owns, or NULL with errno set:
 * * EINVAL: A range is empty or outside the grid, or @function is NULL.
 * * EBUSY: The program has been built.
 * * ENOSPC: A core has WDA_KERNELS_PER_CORE (8) kernels already.
 * * ENOEXEC: wdcc(1) has made no device code for the function.
 */
struct wda_kernel *wda_program_add_kernel(struct wda_program *program,
					  void (*function)(struct wda_core *core),
					  const struct wda_range *ranges, unsigned int count);

/**
 * wda_program_load_kernel() - place a kernel from a shared object on cores
 * @program: a program that has not been built
 * @path: the shared object, as dlopen() finds it
 * @name: the name of the function
 * @ranges: the cores, as for wda_program_add_kernel()
 * @count: the number of @ranges
 * Return: The same as wda_program_add_kernel(). ENOENT means that the shared object cannot be
 * loaded, or lacks @name.
 */
struct wda_kernel *wda_program_load_kernel(struct wda_program *program, const char *path,
					   const char *name, const struct wda_range *ranges,
					   unsigned int count);

/**
 * wda_program_add_cb() - give cores a circular buffer, which is empty at each launch
 * @program: a program that has not been built
 * @cb: the circular buffer's number, below WDA_CBS_PER_CORE (32)
 * @page_size: the size of a page
 * @pages: the number of pages
 * @ranges: the cores, as for wda_program_add_kernel()
 * @count: the number of @ranges
 * Return: 0, or a negative errno:
 * * EINVAL: A range is empty or outside the grid, @cb is too large, or a size is 0.
 * * EBUSY: The program has been built.
 * * EEXIST: A core has a circular buffer with this number already.
 * * ENOSPC: A core has too little fast memory.
 */
int wda_program_add_cb(struct wda_program *program, unsigned int cb, size_t page_size,
		       unsigned int pages, const struct wda_range *ranges, unsigned int count);

/**
 * wda_program_add_semaphore() - give cores a semaphore
 * @program: a program that has not been built
 * @semaphore: the semaphore's number, below WDA_SEMAPHORES_PER_CORE (16)
 * @initial: its value at the start of each launch
 * @ranges: the cores, as for wda_program_add_kernel()
 * @count: the number of @ranges
 * Return: The same as wda_program_add_cb().
 */
int wda_program_add_semaphore(struct wda_program *program, unsigned int semaphore, uint32_t initial,
			      const struct wda_range *ranges, unsigned int count);

/**
 * wda_program_build() - allocate a program's fast memory
 * @program: the program; afterwards only its arguments can change
 *
 * The first wda_enqueue_launch() of a program does this too.
 * Return: 0 or a negative errno, which is EINVAL if the program has no kernel, or ENOSPC if a core
 * has too little fast memory.
 */
int wda_program_build(struct wda_program *program);

#define WDA_ARGS_PER_KERNEL	256	/* common ones, and as many again for each core */

/**
 * wda_kernel_set_common_args() - set the arguments that wda_common_arg() gives on every core
 * @kernel: a kernel from wda_program_add_kernel()
 * @args: the arguments, which are copied; a launch keeps those that were set when it was enqueued
 * @count: their number, at most WDA_ARGS_PER_KERNEL (256)
 * Return: 0 or a negative errno, which is EINVAL if @count is too large or @args is NULL.
 */
int wda_kernel_set_common_args(struct wda_kernel *kernel, const uint64_t *args, unsigned int count);

/**
 * wda_kernel_set_args() - set the arguments that wda_arg() gives on one core
 * @kernel: a kernel from wda_program_add_kernel()
 * @x: the core's column
 * @y: the core's row
 * @args: as for wda_kernel_set_common_args()
 * @count: their number, at most WDA_ARGS_PER_KERNEL (256), in addition to the common ones
 * Return: 0 or a negative errno, which is EINVAL if @count is too large, @args is NULL, or the
 * kernel is not on that core.
 */
int wda_kernel_set_args(struct wda_kernel *kernel, unsigned int x, unsigned int y,
			const uint64_t *args, unsigned int count);

#define WDA_CQS_PER_GRID	16

/**
 * wda_cq_create() - make an empty command queue
 * @grid: the grid
 *
 * A command queue runs its commands in order, one at a time, and in parallel with the grid's other
 * queues. A call that enqueues returns at once, unless 256 commands are waiting. The outcome of a
 * command comes from wda_finish().
 * Return: A queue, or NULL with errno set, to EMFILE if the grid has WDA_CQS_PER_GRID (16) already.
 */
struct wda_cq *wda_cq_create(struct wda_grid *grid);

/**
 * wda_cq_destroy() - wait for a command queue's commands, and free it
 * @cq: the command queue
 */
void wda_cq_destroy(struct wda_cq *cq);

/**
 * wda_enqueue_write() - enqueue a copy into a buffer
 * @cq: the command queue
 * @buffer: the buffer
 * @offset: where to start in the buffer, counted through its pages in order
 * @src: the data, which must last until the command has run
 * @len: the number of bytes
 * Return: 0, an earlier failure that wda_finish() has not yet given, or:
 * * EINVAL: The copy goes beyond the buffer, or a handle belongs to another grid.
 * * EFAULT: The grid is on the CPU, and the pointer is bad.
 * * ENOSPC: The queue is recording a trace, which does not fit.
 * * EBUSY: A kernel that had to stop is in a call that cannot be cancelled.
 */
int wda_enqueue_write(struct wda_cq *cq, struct wda_buffer *buffer, size_t offset, const void *src,
		      size_t len);

/**
 * wda_enqueue_read() - enqueue a copy out of a buffer
 * @cq: the command queue
 * @dst: receives the data, and must last until the command has run
 * @buffer: the buffer
 * @offset: where to start in the buffer, counted through its pages in order
 * @len: the number of bytes
 * Return: The same as wda_enqueue_write().
 */
int wda_enqueue_read(struct wda_cq *cq, void *dst, struct wda_buffer *buffer, size_t offset,
		     size_t len);

/**
 * wda_enqueue_launch() - enqueue a run of a program
 * @cq: the command queue
 * @program: the program; it begins when no other queue's launch has any of its cores
 * Return: 0, or an error of wda_program_build() or wda_enqueue_write().
 */
int wda_enqueue_launch(struct wda_cq *cq, struct wda_program *program);

/**
 * struct wda_event - a point in a queue's commands; a plain value that needs no freeing
 * @cq: the command queue
 * @position: the point, which wda_enqueue_event() sets
 */
struct wda_event {
	struct wda_cq *cq;
	uint64_t position;
};

/**
 * wda_finish() - wait for all of a queue's commands
 * @cq: the command queue
 * @timeout_ms: the longest wait; 0 does not wait, and -1 has no limit
 *
 * After a fault, a kernel's mistake or a deadlock, the unfinished commands of every queue are
 * dropped. Such a queue takes no more commands until this call has given the error.
 * Return: 0, a kernel's outcome as warpdrive-errors(7) lists it for a thread, or:
 * * ETIMEDOUT: The commands are still under way.
 * * EDEADLK: Every unfinished kernel of the grid is waiting.
 * * EINVAL: A kernel made a wrong call.
 * * ECANCELED: wda_grid_cancel() dropped the commands.
 * * EBUSY: The queue is recording a trace.
 */
int wda_finish(struct wda_cq *cq, int timeout_ms);

/**
 * wda_enqueue_event() - make an event that happens when the commands now in a queue have run
 * @cq: the command queue
 * @event: a &struct wda_event to fill in
 * Return: 0, or an error of wda_enqueue_write(). EBUSY also means that @cq is recording a trace.
 */
int wda_enqueue_event(struct wda_cq *cq, struct wda_event *event);

/**
 * wda_enqueue_wait() - make a queue's later commands wait for an event
 * @cq: the command queue
 * @event: an event from wda_enqueue_event()
 * Return: The same as wda_enqueue_event(). EINVAL means that the event is not one of this grid's.
 */
int wda_enqueue_wait(struct wda_cq *cq, const struct wda_event *event);

/**
 * wda_event_wait() - wait for an event
 * @event: an event from wda_enqueue_event()
 * @timeout_ms: the longest wait; 0 does not wait, and -1 has no limit
 * Return: The same as wda_finish(). EINVAL also means that the event was never enqueued.
 */
int wda_event_wait(const struct wda_event *event, int timeout_ms);

/**
 * wda_trace_begin() - record a queue's commands instead of running them
 * @cq: the command queue; it takes no events until wda_trace_end()
 * Return: 0 or a negative errno, which is EBUSY if the queue is recording already.
 */
int wda_trace_begin(struct wda_cq *cq);

/**
 * wda_trace_end() - stop recording a queue's commands
 * @cq: the command queue
 * Return: A trace for wda_enqueue_trace(), or NULL with errno set:
 * * EINVAL: The queue is not recording.
 * * ENOSPC: A command did not fit in the grid's trace_size, so there is no trace.
 */
struct wda_trace *wda_trace_end(struct wda_cq *cq);

/**
 * wda_enqueue_trace() - enqueue a replay of recorded commands
 * @cq: any command queue of the trace's grid
 * @trace: a trace from wda_trace_end()
 *
 * Launches have the arguments that were recorded. Writes read their source at the time of the
 * replay.
 * Return: The same as wda_enqueue_launch().
 */
int wda_enqueue_trace(struct wda_cq *cq, struct wda_trace *trace);

/**
 * wda_trace_destroy() - free a trace
 * @trace: the trace; replays that have been enqueued still run
 */
void wda_trace_destroy(struct wda_trace *trace);

/* Only the inline calls use these two structs. A kernel's handle begins with the second. */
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

/**
 * wda_core_lacks_arg() - end a launch from wda_arg() or wda_common_arg(); not for programs to call
 * @core: the kernel's handle
 * @index: the argument that was not set
 * @is_common: 1 for a common argument, and otherwise 0
 */
__attribute__((__noreturn__, __cold__))
void wda_core_lacks_arg(struct wda_core *core, unsigned int index, int is_common);

/**
 * wda_core_x() - say where a kernel runs
 * @core: the kernel's handle
 * Return: The column of the kernel's core.
 */
static inline unsigned int wda_core_x(struct wda_core *core)
{
	return ((const struct wda_core_head *)core)->x;
}

/**
 * wda_core_y() - say where a kernel runs
 * @core: the kernel's handle
 * Return: The row of the kernel's core.
 */
static inline unsigned int wda_core_y(struct wda_core *core)
{
	return ((const struct wda_core_head *)core)->y;
}

/**
 * wda_arg() - get an argument from wda_kernel_set_args()
 * @core: the kernel's handle
 * @index: the argument's number; one that was not set ends the launch
 * Return: The argument.
 */
static inline uint64_t wda_arg(struct wda_core *core, unsigned int index)
{
	const struct wda_core_args *args = ((const struct wda_core_head *)core)->args;

	if (index >= args->nr_own)
		wda_core_lacks_arg(core, index, 0);
	return args->own[index];
}

/**
 * wda_common_arg() - get an argument from wda_kernel_set_common_args()
 * @core: the kernel's handle
 * @index: the argument's number; one that was not set ends the launch
 * Return: The argument.
 */
static inline uint64_t wda_common_arg(struct wda_core *core, unsigned int index)
{
	const struct wda_core_args *args = ((const struct wda_core_head *)core)->args;

	if (index >= args->nr_common)
		wda_core_lacks_arg(core, index, 1);
	return args->common[index];
}

/**
 * wda_yield() - let other kernels run
 * @core: the kernel's handle
 *
 * A kernel that neither waits nor calls this keeps its worker.
 */
void wda_yield(struct wda_core *core);

/**
 * wda_cb_reserve() - wait for free pages in a circular buffer
 * @core: the kernel's handle
 * @cb: a number that wda_program_add_cb() has given this core
 * @pages: the number of pages
 *
 * The pages are contiguous, so they must not wrap around the end of the buffer. A buffer that the
 * core lacks, too many pages, or pages that wrap end the launch.
 * Return: The address of the first page. Fill the pages, and then call wda_cb_push().
 */
void *wda_cb_reserve(struct wda_core *core, unsigned int cb, unsigned int pages);

/**
 * wda_cb_push() - pass on pages from wda_cb_reserve(), once they are filled
 * @core: the kernel's handle
 * @cb: the circular buffer's number
 * @pages: the number of pages
 */
void wda_cb_push(struct wda_core *core, unsigned int cb, unsigned int pages);

/**
 * wda_cb_wait() - wait for filled pages in a circular buffer
 * @core: the kernel's handle
 * @cb: the circular buffer's number
 * @pages: the number of pages, with the same rules as for wda_cb_reserve()
 * Return: The address of the first page. Read the pages, and then call wda_cb_pop().
 */
void *wda_cb_wait(struct wda_core *core, unsigned int cb, unsigned int pages);

/**
 * wda_cb_pop() - free pages from wda_cb_wait(), once they are read
 * @core: the kernel's handle
 * @cb: the circular buffer's number
 * @pages: the number of pages
 */
void wda_cb_pop(struct wda_core *core, unsigned int cb, unsigned int pages);

/**
 * wda_semaphore_set() - set a semaphore of any core
 * @core: the kernel's handle
 * @semaphore: a number from wda_program_add_semaphore()
 * @x: the other core's column
 * @y: the other core's row
 * @value: the new value
 *
 * A kernel that sees the new value also sees all that the caller wrote before it. A core that is
 * outside the grid, or lacks the semaphore, ends the launch.
 */
void wda_semaphore_set(struct wda_core *core, unsigned int semaphore, unsigned int x,
		       unsigned int y, uint32_t value);

/**
 * wda_semaphore_add() - add to a semaphore of any core, with the rules of wda_semaphore_set()
 * @core: the kernel's handle
 * @semaphore: the semaphore's number
 * @x: the other core's column
 * @y: the other core's row
 * @amount: the number to add
 */
void wda_semaphore_add(struct wda_core *core, unsigned int semaphore, unsigned int x,
		       unsigned int y, int32_t amount);

/**
 * wda_semaphore_multicast() - do wda_semaphore_set() for a rectangle of cores
 * @core: the kernel's handle
 * @semaphore: the semaphore's number
 * @range: a &struct wda_range of cores
 * @value: the new value
 */
void wda_semaphore_multicast(struct wda_core *core, unsigned int semaphore,
			     const struct wda_range *range, uint32_t value);

/**
 * wda_semaphore_wait() - wait until a semaphore of this core has a value
 * @core: the kernel's handle
 * @semaphore: the semaphore's number; one that the core lacks ends the launch
 * @value: the exact value to wait for
 */
void wda_semaphore_wait(struct wda_core *core, unsigned int semaphore, uint32_t value);

/**
 * wda_semaphore_wait_min() - wait until a semaphore of this core has at least a value
 * @core: the kernel's handle
 * @semaphore: as for wda_semaphore_wait()
 * @value: the lowest value that ends the wait
 */
void wda_semaphore_wait_min(struct wda_core *core, unsigned int semaphore, uint32_t value);

/**
 * wda_core_read() - copy from another core's fast memory
 * @core: the kernel's handle
 * @dst: receives the data
 * @x: the other core's column
 * @y: the other core's row
 * @place: an address in this core's fast memory, which stands for the same place in the other's
 * @len: the number of bytes
 *
 * The copy is complete on return. A core outside the grid, or a @place outside fast memory, ends
 * the launch.
 */
void wda_core_read(struct wda_core *core, void *dst, unsigned int x, unsigned int y,
		   const void *place, size_t len);

/**
 * wda_core_write() - copy to another core's fast memory, with the rules of wda_core_read()
 * @core: the kernel's handle
 * @x: the other core's column
 * @y: the other core's row
 * @place: as for wda_core_read()
 * @src: the data
 * @len: the number of bytes
 */
void wda_core_write(struct wda_core *core, unsigned int x, unsigned int y, void *place,
		    const void *src, size_t len);

/**
 * wda_core_multicast() - do wda_core_write() for a rectangle of cores
 * @core: the kernel's handle
 * @range: a &struct wda_range of cores
 * @place: as for wda_core_read()
 * @src: the data
 * @len: the number of bytes
 */
void wda_core_multicast(struct wda_core *core, const struct wda_range *range, void *place,
			const void *src, size_t len);

/**
 * wda_page() - find a page of a buffer, in a kernel
 * @core: the kernel's handle
 * @buffer: a buffer from wda_buffer_create(), passed to the kernel as an argument like any pointer
 * @page: the page's number
 *
 * A buffer of another grid, or a page beyond the last, ends the launch.
 * Return: The address of the page.
 */
void *wda_page(struct wda_core *core, const struct wda_buffer *buffer, size_t page);

/**
 * wda_page_read() - copy a whole page out of a buffer, with the rules of wda_page()
 * @core: the kernel's handle
 * @dst: receives the page
 * @buffer: the buffer
 * @page: the page's number
 */
void wda_page_read(struct wda_core *core, void *dst, const struct wda_buffer *buffer, size_t page);

/**
 * wda_page_write() - copy a whole page into a buffer, with the rules of wda_page()
 * @core: the kernel's handle
 * @buffer: the buffer
 * @page: the page's number
 * @src: the data
 */
void wda_page_write(struct wda_core *core, const struct wda_buffer *buffer, size_t page,
		    const void *src);

/**
 * wda_shard() - find this core's pages of a buffer in fast memory
 * @core: the kernel's handle
 * @buffer: as for wda_page(); one that has no shard on this core ends the launch
 * Return: The address of the pages, which lie row by row.
 */
void *wda_shard(struct wda_core *core, const struct wda_buffer *buffer);

#ifdef __cplusplus
}
#endif

#endif /* WDA_PROGRAM_H */
