/* SPDX-License-Identifier: MIT */
/*
 * Declares the grid's runtime, which runs kernels and commands. It is compiled for the device into
 * libwdrt's image, and for the CPU into libwda. All of its state is in process memory.
 *
 * A *scheduler* is a thread that runs its share of the cores; there is one for each worker. Kernels
 * are coroutines on it, so the kernels of one core need no lock. The first scheduler also runs the
 * *dispatcher*, which executes the command queues.
 *
 * Code that changes something that a core may be waiting for calls wdrt_wake_core(), and the
 * scheduler then checks that core's kernels. A scheduler with no runnable core sleeps in a WAIT
 * job. There is no lock, because a scheduler can be preempted or cancelled at any point.
 */
#ifndef WDRT_CORES_H
#define WDRT_CORES_H

#include <errno.h>
#include <stdbool.h>

#include "wda.h"
#include "wda_unit.h"

#define WDRT_COMMANDS	256

#define container_of(p, type, member)	((type *)((char *)(p) - offsetof(type, member)))

#ifdef __riscv
#define ANNOUNCE_ACQUIRE(word)
#define ANNOUNCE_RELEASE(word)
#else
#include "../../common/checkers.h"
#define ANNOUNCE_ACQUIRE(word)	(wda_announce_acquire(word), wda_announce_from_device())
#define ANNOUNCE_RELEASE(word)	(wda_announce_release(word), wda_announce_to_device())
#endif

/* LOAD() acquires and STORE() releases. x86-64 needs no fence for that, nor does its device. */
#if defined(__x86_64__) || defined(WDRT_BESIDE_x86_64)
#define KEEP_ORDER(order)	__atomic_signal_fence(order)
#else
#define KEEP_ORDER(order)	__atomic_thread_fence(order)
#endif
#define LOAD(x) ({								\
	__auto_type load_from = &(x);						\
	__auto_type loaded = __atomic_load_n(load_from, __ATOMIC_RELAXED);	\
										\
	KEEP_ORDER(__ATOMIC_ACQUIRE);						\
	ANNOUNCE_ACQUIRE(load_from);						\
	loaded;									\
})
#define STORE(x, value) ({							\
	__auto_type store_to = &(x);						\
										\
	ANNOUNCE_RELEASE(store_to);						\
	KEEP_ORDER(__ATOMIC_RELEASE);						\
	__atomic_store_n(store_to, (value), __ATOMIC_RELAXED);			\
})
#define FULL_FENCE()	__atomic_thread_fence(__ATOMIC_SEQ_CST)

/* The saved state of a coroutine. The compiler has put its other registers on its stack. */
struct wdrt_context {
	void *pc;
	void *sp;
	void *fp;
	void *stack_base;
	uint64_t stack_size;	/* 0 for no check */
};

enum wdrt_state {
	WDRT_NEW,
	WDRT_READY,
	WDRT_DONE,
	/* In these states, the kernel waits for *word to compare with value as the name says. */
	WDRT_UNTIL_EQUAL,
	WDRT_UNTIL_AT_LEAST,
	WDRT_UNTIL_REACHED,	/* a counter, which wraps */
};

/* One kernel on one core: a coroutine, and the handle that its function gets. */
struct wda_core {
	struct wda_core_head head;
	struct wdrt_context context;
	enum wdrt_state state;
	uint32_t value;
	const uint32_t *word;
	/* A format for deadlock reports. It takes these two numbers, and then the word. */
	const char *wait;
	uint32_t wait_numbers[2];

	const void *code;	/* see wdrt_invoke() */
	uint32_t index;		/* of its arguments, among the launch's */
	struct wdrt_part *part;
	struct wdrt_scheduler *sched;
	struct wda_kernel *kernel;
};

struct wdrt_cb {
	uint8_t *base;
	size_t page_size;
	uint32_t pages;		/* 0 if there is no such buffer */
	uint32_t pushed, popped;
	uint32_t back, front;	/* the next page to fill, and to read */
};

/* What a program has on one core. */
struct wdrt_part {
	struct wdrt_part *next;
	struct wdrt_program *program;
	struct wdrt_core *core;
	uint32_t nr_kernels;
	uint32_t kernels_left;
	uint32_t nr_cbs;		/* these two are one more than the highest number */
	uint32_t nr_semaphores;
	struct wda_core kernels[WDA_KERNELS_PER_CORE];
	struct wdrt_cb cbs[WDA_CBS_PER_CORE];
	uint32_t *semaphores[WDA_SEMAPHORES_PER_CORE];
	uint32_t initial[WDA_SEMAPHORES_PER_CORE];
};

/* A program has exclusive use of its cores, so only one launch of it runs at a time. */
struct wdrt_program {
	struct wdrt_part *parts;
	struct wdrt_part **by_core;
	const struct wda_core_args *args;	/* of the present launch */
	uint32_t nr_busy_parts;		/* those with kernels */
	uint32_t parts_left;		/* atomic */
};

struct wdrt_core {
	struct wdrt_scheduler *sched;
	uint32_t x, y;
	uint8_t *fast;
	struct wdrt_part *part;		/* while its kernels run */
	bool taken;			/* by a launch; the dispatcher's own */

	bool runnable;			/* these two are the scheduler's own */
	struct wdrt_core *next_runnable;
	uint32_t posted;		/* it is in the inbox, or about to be */
	struct wdrt_core *next_posted;
};

/* Why a scheduler ended: a format with its numbers, or else the status of a job. */
struct wdrt_failure {
	int error;
	enum wda_status status;
	const char *format;
	uint64_t numbers[4];
};

struct wdrt_scheduler {
	struct wdrt_context context;
	struct wdrt_grid *grid;
	struct wda_core *running;
	struct wdrt_core *first, *last;	/* the runnable cores, in order */
	uint32_t streams[2];		/* its queue's, for deflate and inflate */
	struct wdrt_failure failure;

	/* Other threads write these. */
	struct wdrt_core *inbox __attribute__((aligned(64)));
	uint32_t sleep_seq;		/* odd while it sleeps; whoever makes it even wakes it */
};

/* The head of a struct wda_buffer. */
struct wdrt_buffer {
	struct wdrt_grid *grid;
	uint8_t *base;			/* of its first shard */
	size_t bank_stride;
	size_t page_size;
	size_t pages;
	struct wda_range over;
	uint32_t banks_across;		/* in the whole memory */
	uint32_t columns;
	uint32_t shard_rows;		/* 0 if it is interleaved */
	uint32_t shard_columns;
	uint32_t shards_across;		/* the matrix of pages */
	bool is_fast;
};

enum wdrt_command_kind {
	WDRT_WRITE,
	WDRT_READ,
	WDRT_LAUNCH,
	WDRT_AWAIT,
	WDRT_REPLAY,
};

struct wdrt_command {
	enum wdrt_command_kind kind;
	union {
		struct {
			const struct wdrt_buffer *buffer;
			size_t offset;
			uint8_t *memory;
			size_t len;
		} transfer;
		struct {
			struct wdrt_program *program;
			const struct wda_core_args *args;
		} launch;
		struct {
			const struct wdrt_cq *cq;
			uint64_t position;
		} await;
		struct {
			const struct wdrt_command *commands;
			size_t count;
		} replay;
	};
	struct wda_object *held[2];	/* libwda's references */
};

struct wdrt_cq {
	uint64_t enqueued;		/* by the host */

	/* Only the dispatcher writes these. */
	uint64_t done __attribute__((aligned(64)));
	const struct wdrt_command *current;	/* the first command, or one in its trace */
	const struct wdrt_command *trace_end;
	bool launched;			/* current is a launch, and has begun */
	struct wdrt_command commands[WDRT_COMMANDS];
	/* See wdrt_request_wakeup(). A slot may be reused before its flag has been taken. */
	uint32_t awaited[WDRT_COMMANDS];
};

struct wdrt_grid {
	uint32_t width, height;
	size_t fast_size;
	struct wdrt_core *cores;	/* row by row */
	struct wdrt_core dispatcher;	/* scheduled like a core */
	uint32_t nr_schedulers;
	struct wdrt_scheduler *schedulers;
	uint32_t nr_cqs;
	struct wdrt_cq *cqs[WDA_CQS_PER_GRID];
	struct wdrt_program *first_waiting;	/* no other launch may take its cores */
	uint32_t stop;

	uint32_t notify_seq __attribute__((aligned(64)));	/* the host waits on this */
	uint32_t idle_awaited;		/* the host wants to know when all schedulers sleep */
};

struct wdrt_result {
	enum wda_status status;
	uint64_t produced;
	uint64_t result;
};

/* lib/runtime/device/machine.c and lib/wda/grid/machine.c each implement these. */
void wdrt_machine_sleep(struct wdrt_scheduler *sched, uint32_t sleep_seq);
void wdrt_machine_wake(struct wdrt_scheduler *sched);
void wdrt_machine_wake_host(struct wdrt_grid *grid);
struct wdrt_result wdrt_run_job(struct wdrt_scheduler *sched, const struct wda_descriptor *desc);
void wdrt_move(void *dst, const void *src, size_t len);

/* scheduler.c; @from is NULL for the host */
void *wda_grid_schedule(void *sched);
void wdrt_wake_core(struct wdrt_scheduler *from, struct wdrt_core *core);
void wdrt_wake_scheduler(struct wdrt_scheduler *sched);
void wdrt_notify_host(struct wdrt_grid *grid);
void wdrt_suspend(struct wda_core *self);
_Noreturn void wdrt_fail(struct wda_core *self, const struct wdrt_failure *failure);

/* dispatch.c */
void wdrt_dispatch(struct wdrt_scheduler *sched);

/* pages.c */
uint8_t *wdrt_page_address(const struct wdrt_buffer *buffer, size_t page);
struct wdrt_core *wdrt_core_at(struct wda_core *self, uint64_t x, uint64_t y);
void wdrt_check_range(struct wda_core *self, const struct wda_range *range);

/* The message follows the kernel's name. Its format takes up to four %lu. */
#define FAIL(self, error, status, format, ...) \
	wdrt_fail(self, &(struct wdrt_failure){ error, status, format, { __VA_ARGS__ } })
#define MISUSE(self, format, ...)	FAIL(self, EINVAL, WDA_OK, format, __VA_ARGS__)

static inline void wdrt_block(struct wda_core *self, const uint32_t *word, enum wdrt_state until,
			      uint32_t value)
{
	self->state = until;
	self->word = word;
	self->value = value;
	wdrt_suspend(self);
}

/*
 * A waiter sets a flag, and then checks its condition again. Code that changes the condition takes
 * the flag, and wakes the waiter if it was set. The waiter may then set it again.
 */
static inline void wdrt_request_wakeup(uint32_t *flag)
{
	__atomic_store_n(flag, 1, __ATOMIC_RELAXED);
	FULL_FENCE();
}

static inline bool wdrt_take_wakeup(uint32_t *flag)
{
	FULL_FENCE();
	if (!__atomic_load_n(flag, __ATOMIC_RELAXED))
		return false;
	STORE(*flag, 0);
	return true;
}

#endif /* WDRT_CORES_H */
