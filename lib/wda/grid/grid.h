/* SPDX-License-Identifier: MIT */
/*
 * Declares the grid layer, which runs programs on cores. It is built on the offload layer. This is
 * the host's side; lib/runtime/grid has the schedulers that run the kernels.
 *
 * The grid's lock guards all of its objects, and is taken before any queue's lock. Schedulers never
 * take it. Each scheduler has a queue. The host has one more, the wait queue, where a WAIT job ends
 * when the grid notifies the host.
 *
 * A failure stops every scheduler, and drops all unfinished commands. The next command starts the
 * schedulers again.
 */
#ifndef WDA_GRID_H
#define WDA_GRID_H

#include <stdio.h>

#include "../../runtime/grid/cores.h"
#include "../offload/offload.h"

#define MEMORY_ALIGNMENT	64UL

/* Objects are reference-counted, because commands keep what they use. */
struct wda_object {
	LIST_ENTRY(wda_object) link;	/* while the caller owns it */
	struct wda_grid *grid;
	unsigned int refs;
	void (*release)(struct wda_object *object);
};

/* An allocation, which has the same offset and size in each bank of a range. */
struct wda_span {
	LIST_ENTRY(wda_span) link;	/* sorted by end offset, highest first */
	struct wda_range banks;
	size_t offset;
	size_t size;
};

/* Buffers are taken from the top of the banks, and programs share the bottom. */
struct wda_banks {
	const char *name;
	uint32_t across, down;
	size_t size;			/* of each */
	size_t stride;
	uint8_t *base;			/* NULL until it is first needed */
	LIST_HEAD(, wda_span) spans;
	LIST_HEAD(, wda_program) programs;
};

struct wda_scheduler {
	struct wda_thread_queue *tq;
	struct wda_thread *thread;
	bool ended;			/* atomic */
};

struct wda_grid {
	struct wdrt_grid shared;
	struct wda_grid_info info;
	char device[WD_NAME_SIZE];
	bool is_local;			/* its device is the embedded one */
	bool on_device;
	unsigned int forks;
	struct wda_scheduler *schedulers;
	struct wda_fiber *fibers;	/* one for each stack, if a checker is watching */

	struct wda_queue *wait_queue;
	struct wda_job wait_job;	/* under the lock of wait_queue */
	struct wd_descriptor *event;	/* NULL until wda_grid_fd(); atomic */

	pthread_mutex_t lock;		/* guards the rest */
	bool event_set;
	bool running;			/* the schedulers */
	bool codecs[2];			/* the schedulers need a deflate or an inflate stream */
	struct wda_banks memories[2];	/* by enum wda_memory */
	uint8_t *stacks;
	size_t stack_size;
	size_t trace_used;
	LIST_HEAD(, wda_object) objects;
};

struct wda_buffer {
	struct wdrt_buffer shared;
	struct wda_object object;
	struct wda_span span;
};

struct wda_arg_list {
	uint64_t *values;
	uint32_t count;
};

struct wda_kernel {
	struct wda_kernel *next;
	struct wda_program *program;
	char *name;
	const char *role;		/* what messages call it, if libwda placed it */
	void *library;			/* from dlopen() */
	struct wda_arg_list common;
	const uint64_t *common_copy;	/* in the program's args */
	struct wda_arg_list own[];	/* by core */
};

/* A copy of a program's arguments for one launch. The values follow the lists. */
struct wda_args {
	struct wda_object object;
	size_t size;
	struct wda_core_args lists[];
};

struct wda_program {
	struct wdrt_program shared;
	struct wda_object object;

	LIST_ENTRY(wda_program) link;	/* in the fast memory's list, once built */
	struct wda_kernel *kernels;
	uint32_t nr_instances;		/* of kernels, on all cores */
	struct wda_args *args;		/* NULL when they have changed */
	bool built;
	size_t fast_used[];		/* by core */
};

struct wda_trace {
	struct wda_object object;
	struct wdrt_command *commands;
	size_t count;
	size_t room;
	size_t size;			/* counted in the grid's trace_used */
	bool has_gap;			/* a command did not fit */
};

/* The commands that a failure has dropped: those after first, up to and including last. */
struct wda_dropped {
	struct wda_dropped *next;
	uint64_t first, last;
	int error;
	char reason[];
};

/* Events point to it, so it is freed only with its grid. A destroyed one is reused. */
struct wda_cq {
	struct wdrt_cq shared;
	struct wda_grid *grid;
	bool in_use;
	uint64_t retired;		/* this many commands have dropped their references */
	struct wda_trace *recording;
	struct wda_dropped *dropped;	/* the newest first */
	uint64_t unexplained;		/* the end of a dropped range that was not recorded */
	bool failed;			/* until wda_finish() has reported it */
	uint64_t reported;		/* the position of that report */
};

struct wda_guard {
	struct wda_grid *grid;		/* NULL after an error */
	struct wda_cancellation cancellation;
};

/* grid.c */
struct wda_grid *wda_grid_create(const char *device, unsigned int flags, unsigned int max_workers);
int wda_check_stack_size(size_t size);

/* object.c */
extern __thread const struct wda_grid *wda_current_grid;	/* on a scheduler's pthread */
struct wda_guard wda_grid_enter(struct wda_grid *grid);
void wda_grid_leave(struct wda_guard *guard);
void *wda_no_handle(void);
int wda_check_range(const struct wda_grid *grid, const struct wda_range *range);
void wda_object_init(struct wda_object *object, struct wda_grid *grid,
		     void (*release)(struct wda_object *object));
void wda_object_own(struct wda_object *object);
void wda_object_put(struct wda_object *object);
void wda_object_destroy(struct wda_object *object);
void wda_command_copy(struct wdrt_command *to, const struct wdrt_command *from);
void wda_command_drop(const struct wdrt_command *command);
void wda_cq_retire(struct wda_cq *cq, uint64_t done);
void wda_grid_retire(struct wda_grid *grid);

/* Locks the grid until the end of the scope. If guard.grid is NULL, return -errno. */
#define GUARD(grid) \
	struct wda_guard guard __attribute__((cleanup(wda_grid_leave))) = wda_grid_enter(grid)

static inline struct wda_grid *wda_grid_of(const struct wdrt_scheduler *sched)
{
	return (struct wda_grid *)sched->grid;
}

static inline size_t wda_nr_cores(const struct wda_grid *grid)
{
	return (size_t)grid->info.width * grid->info.height;
}

static inline size_t wda_aligned(size_t size)
{
	return (size + MEMORY_ALIGNMENT - 1) & -MEMORY_ALIGNMENT;
}

static inline size_t wda_part_index(const struct wda_program *program,
				    const struct wdrt_part *part)
{
	return part->core - program->object.grid->shared.cores;
}

static inline struct wda_cq *wda_cq_at(const struct wda_grid *grid, uint32_t index)
{
	return (struct wda_cq *)grid->shared.cqs[index];
}

static inline int wda_cq_check_open(const struct wda_cq *cq)
{
	return cq->in_use ? 0 : wda_fail(EINVAL, "the command queue has been destroyed");
}

/* schedulers.c; the grid is locked for all that follow */
int wda_schedulers_open(struct wda_grid *grid, unsigned int flags, unsigned int max_workers);
void wda_schedulers_close(struct wda_grid *grid);
int wda_schedulers_start(struct wda_grid *grid);
int wda_scheduler_join(struct wda_grid *grid, uint32_t index);
int wda_schedulers_stop(struct wda_grid *grid);
bool wda_schedulers_idle(struct wda_grid *grid, bool notify);

/* True while a scheduler that was told to stop is still in a call that may use its launch. */
static inline bool wda_schedulers_stopping(const struct wda_grid *grid)
{
	return grid->running && grid->shared.stop;
}

/* fibers.c */
int wda_fibers_alloc(struct wda_grid *grid);
void wda_fibers_end(struct wda_grid *grid, const struct wdrt_scheduler *sched);
void wda_fibers_free(struct wda_grid *grid);

/* wait.c */
int wda_grid_wait(struct wda_grid *grid, int (*check)(void *arg), void *arg, int timeout_ms);
int wda_grid_fd(struct wda_grid *grid);
void wda_grid_update_fd(struct wda_grid *grid, bool (*is_ready)(void *arg), void *arg);

/* failure.c */
void wda_grid_check_failure(struct wda_grid *grid);
void wda_grid_name_running(const struct wda_grid *grid);
void wda_grid_end_deadlock(struct wda_grid *grid);
int wda_cq_error(const struct wda_cq *cq, uint64_t position);

/* banks.c */
uint8_t *wda_reserve(size_t size, int protection, bool wipe);
void wda_unreserve(uint8_t *area, size_t size);
void wda_banks_init(struct wda_grid *grid);
void wda_banks_free(struct wda_grid *grid);
int wda_banks_map(struct wda_grid *grid, struct wda_banks *banks);
int wda_banks_take(struct wda_banks *banks, struct wda_span *span);
void wda_banks_give_back(struct wda_banks *banks, struct wda_span *span);
size_t wda_banks_ceiling(const struct wda_banks *banks, uint32_t x, uint32_t y);
void *wda_stack_for(struct wda_grid *grid, size_t core, unsigned int slot);

/* program.c */
struct wdrt_part **wda_parts_on(struct wda_program *program, const struct wda_range *ranges,
				unsigned int count);
int wda_program_build_locked(struct wda_program *program);

static inline void wda_free_parts(struct wdrt_part ***set)
{
	free(*set);
}

#define FREED	__attribute__((cleanup(wda_free_parts)))

#define for_each_part(part, set) \
	for (struct wdrt_part **at = (set), *(part); ((part) = *at); at++)

/* kernel.c */
const void *wda_code_for(const struct wda_grid *grid, const void *function, const char *name);
struct wda_kernel *wda_kernel_add(struct wda_program *program, const void *function,
				  const char *name, const struct wda_range *ranges,
				  unsigned int count);

/* args.c */
struct wda_args *wda_program_args(struct wda_program *program);
void wda_kernel_free_args(struct wda_kernel *kernel);

/* cq.c */
int wda_cq_check(const struct wda_cq *cq, const struct wda_object *object, const char *what);
int wda_cq_add(struct wda_cq *cq, const struct wdrt_command *command);
void wda_cq_free(struct wda_cq *cq);

/* trace.c */
int wda_trace_record(struct wda_trace *trace, const struct wdrt_command *command);

#endif /* WDA_GRID_H */
