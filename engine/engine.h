/* SPDX-License-Identifier: GPL-2.0-or-later OR MIT */
/*
 * What the WDA engine offers its backends: the kernel, QEMU and a process. A backend owns the
 * memory of every object here, runs the workers, and defines the functions of backend.h.
 *
 * Lifetimes: an engine outlives its spaces, and a space outlives the started queues that use it.
 * Calls that start and stop one queue, cancel its jobs or change its streams, are serialised by
 * the backend.
 *
 * Locks: wde_engine.lock and wde_space.lock are innermost and never nest. No function of backend.h
 * is called under either.
 */
#ifndef _WDE_ENGINE_H
#define _WDE_ENGINE_H

#include "fair.h"
#include "rv/hart.h"
#include "uapi/wda_ring.h"

#define WDE_MAX_WORKERS		64
#define WDE_OWN_STREAMS		2	/* that each queue can always open */
#define WDE_MAX_STREAMS		2048	/* in a device, beyond which only those are opened */
#define WDE_FILL_PAGES		64	/* translated, or faulted in, at a time */
#define WDE_MAX_WAITERS		1024	/* in a space; a wake searches them under a lock */
#define WDE_WEIGHT_NICE_0	FAIR_UNIT_WEIGHT
#define WDE_MAX_GROUPS		8
#define WDE_TLB_SETS		1024
#define WDE_TLB_WAYS		2
#ifdef __KERNEL__
#define WDE_BLOCK_SETS		256
#else
#define WDE_BLOCK_SETS		2048	/* untouched memory costs a process nothing */
#endif
#define WDE_BLOCK_SIZE		(WDE_FILL_PAGES * WDE_PAGE_SIZE)
#define WDE_IDLE_NS		500000	/* before an empty queue falls asleep */
#define WDE_CLAIM_PAGES		5	/* a context, two of code and two of data */

struct wde_stats {
	u64 jobs;
	u64 bytes;
	u64 faults;
	u64 instructions;
	u64 compiled;		/* those of them that ran as the host's own code */
};

/* These three mean what the core's struct wd_group, wd_policy and wd_usage do. */
struct wde_group {
	u64 id;
	u32 weight;		/* not 0 */
};

struct wde_policy {
	u32 weight;		/* not 0 */
	bool realtime;
	bool round_robin;
	u64 max_job_ns;
};

struct wde_usage {
	u64 time_ns;
	u64 jobs;
	u64 bytes;
	u64 faults;
	u64 bad_accesses;
	u64 bad_address;
	u64 timeouts;
};

struct wde_job;

/* What runs an operation's steps: a worker, or in wde_job_run_direct() the calling thread. */
struct wde_executor {
	int budget;		/* work left in this slice */
	/* Stands in for the translation cache. It is NULL in a worker. */
	u8 *(*direct_access)(struct wde_job *job, u64 address, u64 *len, bool write);
};

struct wde_worker {
	struct wde_executor executor;
	struct wde_engine *engine;
	u32 cpu;		/* for wda_control.worker_cpu; the backend keeps it current */
	u64 since;		/* when it began the work that it is doing, or 0 */
	u64 spent;		/* in this turn */
	struct wde_stats stats;

	/* Under the engine's lock */
	struct wde_queue *queue;
	u64 turn;

	/* While holds is odd, the worker may be using translations of space. */
	u32 holds;
	struct wde_space *space;

	struct wde_hart hart __attribute__((__aligned__(64)));
} __attribute__((__aligned__(64)));

struct wde_engine {
	struct wde_worker *workers;
	unsigned int nr_workers;
	unsigned int width;	/* how many of them a program can keep busy */
	u32 features;
	u64 address_limit;	/* the end of user space */

	raw_spinlock_t lock;	/* guards the rest, and the schedule of each queue and space */
	unsigned int waiting;	/* queues on the next five lists */
	struct fair_node shares;	/* its leaves are spaces, which have the lists */
	struct list_head realtime;
	struct list_head round_robin;
	struct list_head polling[2];	/* the second for real time */
	bool newcomer;		/* a queue got work since the last choice, and went first in line */
	u64 realtime_lead;
	u64 turns;

	bool hang_wanted;
	u64 hung_turn;
	struct wde_queue *hung_queue;

	unsigned int nr_streams;
	u64 faults;
	u64 starts;

	struct wde_jit jit;
};

struct wde_tlb_entry {
	u64 tag;		/* the page's or block's address, and what it allows */
	u8 *host;
};

/* An address space, and the cache of its translations. */
struct wde_space {
	struct wde_engine *engine;
	struct wde_space *shared;	/* has the waiters: this one, unless it is unwatched */
	struct wde_jit_space jit;	/* likewise, only the shared one's is used */

	/* Under the engine's lock */
	struct fair_node share;
	struct list_head ready;
	struct list_head waiters;	/* queues whose job waits for a word */
	unsigned int nr_waiters;

	raw_spinlock_t lock;	/* guards the rest */
	struct list_head fills;
	struct list_head claims;
	unsigned int changes;	/* between wde_tlb_block() and wde_tlb_unblock() */
	u64 change_first;	/* these two cover all of the changes */
	u64 change_last;
	u64 total_changes;
	u64 total_flushes;
	u64 filled_pages;	/* since wde_tlb_flush(): a bit for each 64th of the table */
	u64 filled_blocks;
	struct wde_tlb_entry tlb[WDE_TLB_SETS][WDE_TLB_WAYS];
	struct wde_tlb_entry blocks[WDE_BLOCK_SETS][WDE_TLB_WAYS];
};

/* The pages that a job waits for. It needs the first page, and will soon need the rest. */
struct wde_miss {
	u64 address;		/* page-aligned */
	unsigned int pages;
	bool write;
	bool again;		/* the job has got no further since it last missed here */
};

/*
 * The last pages that a job missed, as many as a step can use. Their translations
 * are kept here too, or queues that share a set could evict each other's for ever.
 */
struct wde_claim {
	struct list_head node;		/* under the space's lock, with the pages */
	struct wde_tlb_entry pages[WDE_CLAIM_PAGES];	/* the newest first */
};

/* Translations that the backend is looking up, to put them in the cache. */
struct wde_fill {
	struct list_head node;
	struct wde_miss miss;
	bool stale;
	void *host[WDE_FILL_PAGES];
};

/* A compressed stream. The backend embeds it in its own codec state. */
struct wde_stream {
	u8 op;
	enum { WDE_STREAM_UNUSED, WDE_STREAM_OPEN, WDE_STREAM_SHORT } state;
	bool ended;
	bool keep_crc;
	bool keep_blocks;
	bool has_spill;		/* a byte came out when the job had no room for it */
	u8 spill;
	u16 step;		/* input bytes at a time */
	u32 crc;
	u32 block_bits;		/* consumed since the block began */
	u32 block_bytes;	/* and produced */
};

struct wde_job {
	struct wda_descriptor desc;	/* a private copy, checked */
	struct wda_completion done;	/* progress so far */
	struct wde_stream *stream;	/* set under the engine's lock */
	bool begun;			/* the operation has set itself up */
	bool cancelled;
	bool yielded;			/* a thread that has had its turn */
	u64 run_ns;
	long turn;			/* instructions left in a thread's turn */
	struct wda_sha256_state sha256;

	/* While a thread's own job runs in its place, and until the thread has the outcome */
	enum { WDE_CALL_NONE, WDE_CALL_RUNNING, WDE_CALL_OVER } call;
	u64 context;
	u64 outcome[4];
};

/* A thread that waits for its next turn. */
struct wde_thread {
	u64 tag;
	u64 context;
	u64 run_ns;
	u16 flags;
	bool cancelled;
};

enum wde_schedule {
	WDE_STOPPED,
	WDE_IDLE,		/* until the doorbell */
	WDE_READY,		/* on one of the arbiter's lists, unless quiesced or paused */
	WDE_POLLING,		/* on a list too; empty, but still awake */
	WDE_RUNNING,		/* a worker has it */
	WDE_PARKED,		/* until wde_queue_resume() */
};

struct wde_queue {
	struct wde_engine *engine;
	u32 id;
	struct wde_space *space;
	struct wda_rings *rings;	/* the program can write anything here */
	u64 tag_bits;			/* ignored in addresses; changes only while it is stopped */
	struct wde_policy policy;	/* changes only while it is quiesced */
	struct wde_usage usage;
	bool caused_hang;			/* the watchdog blames it */
	u64 serial;			/* of this start, in the engine */

	/* Under the engine's lock */
	enum wde_schedule schedule;
	struct list_head node;
	bool quiesced;			/* no worker may take it */
	bool paused;			/* the same, until the driver says otherwise */
	bool rung;			/* the doorbell rang while it ran */
	bool resumed;
	bool no_page;			/* resumed without the page */
	struct wde_stream *streams[WDA_STREAMS_PER_QUEUE];
	struct list_head waiter;	/* in its space's list, until it is woken */
	u64 awaited;			/* the word's address, without its tag */
	bool woken;

	/* These belong to the worker that runs the queue, or to whoever has quiesced it. */
	u32 sq_head;
	u32 sq_tail;			/* as last read */
	u32 cq_head;			/* as last read */
	u32 cq_tail;
	u32 published;			/* the cq_tail that the program can see */
	struct wda_completion first;	/* of those that it cannot: see wde_ring_post() */
	bool has_inline_tail;			/* the program writes inline tails */
	u32 nudges;			/* as last read */
	u64 idle_since;
	bool has_error;			/* usage has a bad access or a timeout to report */
	enum { WDE_JOB_NONE, WDE_JOB_ACTIVE, WDE_JOB_HELD, WDE_JOB_WAITING } job_state;
	struct wde_job job;
	struct wde_miss miss;		/* has no pages once the job has got past it */
	struct wde_claim claim;

	u64 code_epoch;			/* counts new threads and each fence.i */
	bool threads_next;		/* they alternate with new descriptors */
	u32 threads_head;
	u32 threads_tail;
	struct wde_thread threads[WDA_RING_ENTRIES];
	bool cancelled[WDA_RING_ENTRIES];	/* descriptors that are still in the ring */
};

/* sched/device.c */
void wde_engine_init(struct wde_engine *engine, struct wde_worker *workers,
		     unsigned int nr_workers, u64 address_limit, u32 features);
void wde_engine_read_stats(struct wde_engine *engine, struct wde_stats *stats);
void wde_engine_count_fault(struct wde_engine *engine, struct wde_queue *queue);
u64 wde_engine_oldest_turn(struct wde_engine *engine, u32 *id);
void wde_engine_hang_soon(struct wde_engine *engine);
void wde_engine_reset(struct wde_engine *engine, struct wde_queue *culprit);

static inline bool wde_engine_has_work(const struct wde_engine *engine)
{
	return READ_ONCE(engine->waiting) && !READ_ONCE(engine->hung_turn);
}

/* sched/worker.c */
bool wde_worker_turn(struct wde_worker *worker);

/*
 * The parts of a turn, for a backend that runs each queue on a thread of its owner. All but
 * wde_worker_serve() need the engine's lock.
 */
struct wde_queue *wde_arbiter_pick(struct wde_engine *engine, u64 now);
struct wde_queue *wde_arbiter_pick_again(struct wde_space *space);
void wde_arbiter_put_back(struct wde_queue *queue);
void wde_arbiter_charge(struct wde_queue *queue, u64 ns);
void wde_queue_stop_polling(struct wde_queue *queue);
bool wde_queue_resume_locked(struct wde_queue *queue, bool have_page);
void wde_engine_count_fault_locked(struct wde_engine *engine, struct wde_queue *queue);
void wde_worker_take(struct wde_worker *worker, struct wde_queue *queue, u64 now);
enum wde_schedule wde_worker_serve(struct wde_worker *worker);
void wde_worker_put(struct wde_worker *worker, enum wde_schedule next);

/* Whether a queue that was picked earlier still waits for that turn. */
static inline bool wde_queue_is_picked(const struct wde_queue *queue)
{
	return queue->schedule == WDE_READY && list_empty(&queue->node) && !queue->quiesced &&
	       !queue->paused;
}

/* Whether a queue that is awake has been empty for long enough to sleep. */
static inline bool wde_queue_is_sleepy(const struct wde_queue *queue, u64 now)
{
	return now - queue->idle_since >= WDE_IDLE_NS;
}

/* sched/arbiter.c */
int wde_space_set_groups(struct wde_space *space, const struct wde_group *groups,
			 unsigned int count);

/* sched/queue.c */
void wde_queue_init(struct wde_queue *queue, struct wde_engine *engine, u32 id);
void wde_queue_start(struct wde_queue *queue, struct wde_space *space, struct wda_rings *rings);
void wde_queue_stop(struct wde_queue *queue);
int wde_queue_cancel(struct wde_queue *queue, u64 tag);
void wde_queue_doorbell(struct wde_queue *queue);
void wde_queue_resume(struct wde_queue *queue, bool have_page);
void wde_queue_set_policy(struct wde_queue *queue, const struct wde_policy *policy);
void wde_queue_set_paused(struct wde_queue *queue, bool paused);
void wde_queue_charge(struct wde_queue *queue, u64 ns);
void wde_queue_read_usage(const struct wde_queue *queue, struct wde_usage *usage);

/* mmu/tlb.c */
void wde_space_init(struct wde_space *space, struct wde_engine *engine);
void wde_space_init_unwatched(struct wde_space *space, struct wde_space *shared);
void wde_tlb_fill_begin(struct wde_space *space, struct wde_fill *fill,
			const struct wde_miss *miss);
void wde_tlb_fill_end(struct wde_space *space, struct wde_fill *fill, unsigned int pages);
void wde_tlb_block(struct wde_space *space, u64 first, u64 last);
void wde_tlb_unblock(struct wde_space *space);
void wde_tlb_invalidate(struct wde_space *space, u64 first, u64 last);

/* sched/streams.c */
int wde_stream_open(struct wde_queue *queue, u32 op);
int wde_stream_close(struct wde_queue *queue, u32 id);
void wde_stream_close_all(struct wde_queue *queue);

/* Such an operation cannot run on the CPU, with wde_job_run_direct(). */
static inline bool wde_op_needs_queue(u8 op)
{
	return op == WDA_OP_RUN || op == WDA_OP_WAIT || op == WDA_OP_WAKE;
}

/* process/direct.c, which is not in the kernel */
void wde_job_run_direct(const struct wda_descriptor *desc, struct wde_stream *stream,
			struct wda_completion *done);
size_t wde_populate(u64 address, size_t len, bool write);

#endif /* _WDE_ENGINE_H */
