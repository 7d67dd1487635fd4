// SPDX-License-Identifier: GPL-2.0-or-later OR MIT
/*
 * The entries that a hart may jump to: those whose regions it has compared with memory since the
 * code could last have changed. Compiled code reads this table to go from one region to the next.
 */
#include "fpu.h"
#include "private.h"

static void wde_jit_drop_targets(struct wde_jit_hart *jit)
{
	while (jit->used_targets.count)
		jit->targets[jit->used_targets.slots[--jit->used_targets.count]].key = 0;
}

/* The thread's code may have changed. */
void wde_jit_drop_code(struct wde_hart *hart)
{
	wde_jit_drop_targets(&hart->jit);
	hart->jit.generation = ++hart->jit.step;
	hart->jit.step++;
}

/* Brings the hart up to date with its space's cache. */
void wde_jit_check_targets(struct wde_hart *hart)
{
	u32 options = (wde_jit_of(hart)->identity ? WDE_JIT_IDENTITY : 0) |
		      (hart->mode & WDA_MODE_ARM64 ? WDE_JIT_ARM64 : 0);
	struct wde_jit_hart *jit = &hart->jit;
	u32 nr_regions;

	if (jit->cache != READ_ONCE(hart->queue->space->shared->jit.cache) ||
	    jit->options != options) {
		wde_jit_cache_attach(hart);
		wde_jit_drop_code(hart);
		/* Compiled code only gets a page when the interpreter asks for it. */
		wde_rv_drop_pages(hart);
		jit->options = options;
		jit->look_again = true;
	}
	if (!jit->cache)
		return;
	/* Pairs with wde_jit_cache_add(). */
	nr_regions = smp_load_acquire(&jit->cache->nr_regions);
	if (jit->nr_regions != nr_regions)
		wde_jit_drop_targets(jit);
	if (jit->nr_regions != nr_regions || jit->look_again)
		wde_rv_unlink_traces(hart);
	jit->nr_regions = nr_regions;
	jit->look_again = false;
	jit->step++;
}

/* The entry for @pc, if its region is the thread's present code. */
const struct wde_jit_entry *wde_jit_usable_entry(struct wde_hart *hart, u64 pc)
{
	struct wde_jit_hart *jit = &hart->jit;
	const struct wde_jit_entry *entry = jit->cache ? wde_jit_cache_find(jit->cache, pc) : NULL;
	u64 *compared;

	if (!entry || (entry->region->options & ~WDE_JIT_UNGROUPED) != jit->options)
		return NULL;
	compared = &jit->compared[entry->region->id];
	if (*compared != jit->generation && *compared != jit->step)
		*compared = wde_jit_region_matches(hart, entry->region) ? jit->generation :
									  jit->step;
	if (*compared == jit->generation)
		return entry;
	/* It may only lack a page that the thread has yet to use. */
	jit->look_again = true;
	return NULL;
}

/* The compiled code for hart->pc, or NULL. The hart has a cache. */
const struct wde_jit_target *wde_jit_target(struct wde_hart *hart)
{
	unsigned int slot = hart->pc / 4 % WDE_JIT_TARGETS;
	struct wde_jit_used *used = &hart->jit.used_targets;
	struct wde_jit_target *target = &hart->jit.targets[slot];
	const struct wde_jit_entry *entry;

	if (!wde_fpu_can_round(hart)) {
		hart->jit.look_again = true;
		return NULL;
	}
	if (target->key == hart->pc + 1)
		return target;
	entry = wde_jit_usable_entry(hart, hart->pc);
	if (!entry || !entry->region->enter)
		return NULL;
	if (!target->key)
		used->slots[used->count++] = slot;
	*target = (struct wde_jit_target){
		.key = hart->pc + 1,
		.function = entry->region->function,
		.index = entry - entry->region->entries,
		.enter = entry->region->enter,
	};
	return target;
}

/* Whether the interpreter is to stop at hart->pc. It asks before it links a jump to its target. */
bool wde_jit_has_code(struct wde_hart *hart)
{
	return hart->jit.cache && !hart->jit.is_avoided &&
	       (wde_jit_target(hart) || READ_ONCE(wde_jit_of(hart)->policy) == WDE_JIT_EAGER);
}
