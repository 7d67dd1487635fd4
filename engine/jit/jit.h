/* SPDX-License-Identifier: GPL-2.0-or-later OR MIT */
/*
 * Runs hot code as the host's own, in the backends that are processes. In the kernel, all of this
 * is empty.
 *
 * A worker picks a region of code, and goes on interpreting. A thread of the engine has the region
 * compiled by another process, wd-jit, and adds the result to the address space's cache. Before a
 * worker runs a region, it compares the region's instructions with those in memory.
 *
 * Lifetimes: a region lasts as long as its cache. A cache is kept by its space, by a request, and
 * by each hart that last ran in that space.
 *
 * wde_jit.lock is innermost, and is not held while code is compiled.
 */
#ifndef _WDE_JIT_H
#define _WDE_JIT_H

#include "protocol.h"

struct wde_engine;
struct wde_space;

#ifdef __KERNEL__

struct wde_jit { };
struct wde_jit_space { };
struct wde_jit_hart { };

static inline void wde_jit_init(struct wde_jit *jit)
{
}

static inline bool wde_jit_has_code(struct wde_hart *hart)
{
	return false;
}

static inline void wde_jit_drop_code(struct wde_hart *hart)
{
}

static inline void wde_jit_add_page(struct wde_hart *hart, u64 address, u8 *host, bool write)
{
}

#else

#define WDE_JIT_PAGES		65536
#define WDE_JIT_TARGETS		16384
#define WDE_JIT_COPIES		8
#define WDE_JIT_MAX_REGIONS	2048	/* in a space */

enum wde_jit_policy {
	WDE_JIT_OFF,
	WDE_JIT_HOT,
	WDE_JIT_EAGER,		/* for tests: a worker waits until any code is compiled */
};

struct wde_jit {
	int policy;			/* becomes WDE_JIT_OFF if the compiler cannot be used */
	bool identity;

	pthread_mutex_t lock;		/* guards the rest, and each space's cache */
	pthread_cond_t changed;
	struct list_head caches;
	size_t bytes;			/* of the regions in those */
	struct list_head unused;	/* caches that the compiler's thread is to free */
	bool has_thread;
	struct wde_jit_cache *client;	/* that the request is for; NULL if there is none */
	bool is_ready;			/* the worker has written the request */
	struct wde_jit_request request;
};

struct wde_jit_space {
	struct wde_jit_cache *cache;
	u64 interpreted;		/* since its last request; an estimate */
};

/* Address - base is below a page's size only if the slot holds that address's page. */
struct wde_jit_page {
	u64 base;
	u64 offset;			/* from an address there to its pointer */
};

struct wde_jit_target {
	u64 key;			/* the pc, plus 1 */
	const void *function;
	u64 index;
	wde_jit_enter *enter;
};

/* The slots of a table that are in use, so that it can be emptied quickly. */
struct wde_jit_used {
	unsigned int count;
	u16 slots[WDE_JIT_PAGES];
};

/* A page of code, as it was in one step */
struct wde_jit_copy {
	const u8 *host;
	u64 step;
	u8 bytes[WDE_PAGE_SIZE];
	bool is_good;
};

struct wde_jit_hart {
	/* Compiled code reads these three. */
	bool (*assist)(struct wde_hart *hart, u32 word);
	struct wde_jit_page pages[2][WDE_JIT_PAGES];	/* for reading, and for writing */
	struct wde_jit_target targets[WDE_JIT_TARGETS];

	struct wde_jit_cache *cache;
	u64 host_fpu;			/* the worker's own settings, while compiled code runs */
	long until_sample;
	bool is_avoided;		/* the interpreter does not stop at compiled code */

	/* What the pages are good for */
	u64 pages_owner;
	u64 pages_changes;
	u64 pages_added;
	struct wde_jit_used used_pages[2];

	/* What the targets are good for */
	u32 options;
	u32 nr_regions;
	bool look_again;		/* a region was passed over in the last step */
	struct wde_jit_used used_targets;

	/* By region, when it was last compared. It matched if that is generation. */
	u64 compared[WDE_JIT_MAX_REGIONS];
	u64 generation;			/* changes when the code may have */
	u64 step;			/* changes more often, and is never a generation */
	struct wde_jit_copy copies[WDE_JIT_COPIES];
};

/* compiler.c */
int wde_jit_parse_policy(const char *name);
void wde_jit_init(struct wde_jit *jit);
void wde_jit_enable(struct wde_engine *engine, enum wde_jit_policy policy, bool identity);
void wde_jit_stop(struct wde_engine *engine);
void wde_jit_serve(struct wde_engine *engine, const char *compiler);

/* cache.c */
void wde_jit_space_exit(struct wde_space *space);
void wde_jit_exit(struct wde_engine *engine);

/* targets.c */
bool wde_jit_has_code(struct wde_hart *hart);
void wde_jit_drop_code(struct wde_hart *hart);

/* pages.c */
void wde_jit_add_page(struct wde_hart *hart, u64 address, u8 *host, bool write);

#endif /* __KERNEL__ */
#endif /* _WDE_JIT_H */
