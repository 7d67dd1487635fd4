/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Declares a backend for the engine in a test process. Addresses are the process's own, and the
 * test decides which pages exist and when they arrive.
 */
#ifndef RIG_H
#define RIG_H

#include "../../support/support.h"
#include "engine/backend.h"

/* The rig's pages are the engine's, whatever size the system's have. */
#undef PAGE
#define PAGE		((size_t)WDE_PAGE_SIZE)

#define RIG_WORKERS	2
#define RIG_QUEUES	8
#define RIG_LIMIT	(1ULL << (ON_ARM64 ? 48 : 47))	/* the end of user space */
#define RIG_NOP		((struct wda_descriptor){ .op = WDA_OP_NOP })

struct rig_queue {
	struct wde_queue engine;
	struct wda_rings rings;
	unsigned int interrupts;
	unsigned int reports;
	unsigned int misses;
	bool waiting;		/* for rig_supply() */
	bool inline_tails;	/* rig_submit() writes them */
};

struct rig {
	struct wde_worker workers[RIG_WORKERS];
	struct wde_engine engine;
	struct wde_space space;
	struct rig_queue queues[RIG_QUEUES];

	/* NULL for no page. Without this, every address is its own translation. */
	void *(*translate)(u64 page, bool write);
	bool slow_pages;	/* a miss waits for rig_supply() */
	unsigned int fill_limit;	/* pages a miss, if not 0 */
	u64 clock;
	bool busy_cpu;
	char *compiler;
};

extern struct rig rig;

void rig_init(void);
void rig_compile(enum wde_jit_policy policy, bool identity);
struct wde_stats rig_stats(void);
void rig_supply(struct rig_queue *queue);
void rig_ring(struct rig_queue *queue);
void rig_submit(struct rig_queue *queue, struct wda_descriptor desc);
void rig_settle(void);
bool rig_has_completion(struct rig_queue *queue);
struct wda_completion rig_take(struct rig_queue *queue);
struct wda_completion rig_run(struct rig_queue *queue, struct wda_descriptor desc);
struct wda_descriptor rig_job(enum wda_op op, void *dst, u64 dst_len, const void *src, u64 src_len);
struct wda_descriptor rig_fill(u64 address, int byte, u64 len);
struct wda_descriptor rig_thread(struct wda_context *context, u64 tag);

#endif /* RIG_H */
