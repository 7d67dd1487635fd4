/* SPDX-License-Identifier: GPL-2.0-or-later OR MIT */
/* What the files of this directory share. */
#ifndef _WDE_JIT_PRIVATE_H
#define _WDE_JIT_PRIVATE_H

#include "../rv/rv.h"

#define WDE_JIT_SLOTS	32768

struct wde_jit_entry {
	u64 pc;
	const struct wde_jit_region *region;
};

/* One mapping, which is read-only once it is made: this, its two arrays, and its code. */
struct wde_jit_region {
	size_t size;
	u32 id;
	u32 options;
	u32 count;
	u32 nr_entries;
	wde_jit_enter *enter;		/* NULL if the compiler failed, so it is not asked again */
	const void *function;
	struct wde_jit_entry *entries;
	struct wde_jit_insn insns[];
};

/* Under wde_jit.lock. It only grows, so workers read the last three fields without that lock. */
struct wde_jit_cache {
	struct list_head node;
	struct wde_space *space;	/* NULL once that has let go of it */
	unsigned int users;
	size_t bytes;
	u32 nr_entries;
	u32 nr_regions;
	struct wde_jit_region *regions[WDE_JIT_MAX_REGIONS];
	const struct wde_jit_entry *slots[WDE_JIT_SLOTS];
};

static inline struct wde_jit *wde_jit_of(const struct wde_hart *hart)
{
	return &hart->worker->engine->jit;
}

/* cache.c */
struct wde_jit_cache *wde_jit_cache_get(struct wde_jit *jit, struct wde_space *space);
void wde_jit_cache_put(struct wde_jit *jit, struct wde_jit_cache *cache);
void wde_jit_free_unused(struct wde_jit *jit);
void wde_jit_cache_attach(struct wde_hart *hart);
const struct wde_jit_entry *wde_jit_cache_find(const struct wde_jit_cache *cache, u64 pc);
void wde_jit_cache_add(struct wde_jit *jit, struct wde_jit_cache *cache,
		       struct wde_jit_region *region);

/* compiler.c */
bool wde_jit_wake_thread(struct wde_jit *jit);
struct wde_jit_request *wde_jit_request_begin(struct wde_hart *hart);
void wde_jit_request_end(struct wde_hart *hart);

/* discover.c */
void wde_jit_discover(struct wde_hart *hart, struct wde_jit_request *request, u64 pc);

/* fetch.c */
const u8 *wde_jit_code_page(struct wde_hart *hart, u64 pc);
bool wde_jit_fetch(struct wde_hart *hart, u64 pc, u32 *word);
bool wde_jit_region_matches(struct wde_hart *hart, const struct wde_jit_region *region);

/* pages.c */
void wde_jit_check_pages(struct wde_hart *hart);
void wde_jit_drop_pages(struct wde_hart *hart, bool write);

/* region.c */
struct wde_jit_region *wde_jit_region_alloc(const struct wde_jit_request *request,
					    const struct wde_jit_reply *reply, void **code);
bool wde_jit_region_seal(struct wde_jit_region *region);
void wde_jit_region_free(struct wde_jit_region *region);

/* spawn.c uses glibc's other name for clone(), which the sanitizers do not take for a fork. */
int __clone(int (*function)(void *), void *stack, int flags, void *arg, ...);
int wde_jit_spawn(const char *path);

/* targets.c */
void wde_jit_check_targets(struct wde_hart *hart);
const struct wde_jit_entry *wde_jit_usable_entry(struct wde_hart *hart, u64 pc);
const struct wde_jit_target *wde_jit_target(struct wde_hart *hart);

#endif /* _WDE_JIT_PRIVATE_H */
