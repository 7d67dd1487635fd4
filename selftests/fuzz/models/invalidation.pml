/* SPDX-License-Identifier: MIT */
/*
 * An invalidation against a worker's access and a fill. When the page is freed,
 * every access to it must have happened before, and none may follow.
 */

/* Each barrier, and the file, function and text that are its place in the code */
#define SET_SPACE	1	/* engine/mmu/tlb.c wde_access_run smp_store_release(&worker->space */
#define HOLD		2	/* engine/mmu/tlb.c wde_access_run smp_store_release(&worker->holds */
#define LET_GO		3	/* engine/internal.h wde_worker_end_hold smp_store_release */
#define SEE_HOLDS	4	/* engine/mmu/tlb.c wde_tlb_wait_for_workers holds = smp_load_acquire */
#define SEE_SPACE	5	/* engine/mmu/tlb.c wde_tlb_wait_for_workers acquire(&worker->space) */
#define SEE_END		6	/* engine/mmu/tlb.c wde_tlb_wait_for_workers while (smp_load_acquire */
#define LOOKUP		7	/* engine/mmu/tlb.c wde_tlb_lookup raw_spin_lock */
#define BLOCK		8	/* engine/mmu/tlb.c wde_tlb_block raw_spin_lock */
#define BEGIN_FILL	9	/* engine/mmu/tlb.c wde_tlb_fill_begin raw_spin_lock */

#define WORKER		0
#define SYSTEM		1
#define FILLER		2
#define SPACE_LOCK	3
#define THREADS		4

#define HOLDS		0
#define SPACE		1
#define PTE		2
#define PAGE		3	/* the old page; a store here stands for any access */
#define PLACES		4
#define DEPTH		6

#include "memory.pml"

#define OURS		1
#define OTHER		2
#define OLD		0	/* in PTE */
#define NEW		1

/* Under the space's lock */
bool cached, filling, stale, changing;

bool freed;

active proctype system()
{
	byte holds, seen;
	bool ats;

	choose_mutant();
	/* An MMU notifier comes before and after the change; an IOMMU's invalidation, after. */
	if
	:: ats = true; store(SYSTEM, PTE, NEW, RELAXED)
	:: ats = false
	fi;
	atomic {
		under(SYSTEM, SPACE_LOCK, BLOCK);
		changing = true;
		stale = stale || filling;
		cached = false
	}

	load(SYSTEM, HOLDS, holds, SEE_HOLDS);
	if
	:: holds % 2 -> load(SYSTEM, SPACE, seen, SEE_SPACE)
	:: else
	fi;
	if
	:: seen == OURS ->
		do
		:: load(SYSTEM, HOLDS, seen, SEE_END);
			if
			:: seen != holds -> break
			:: else
			fi
		od
	:: else
	fi;

	if
	:: !ats -> store(SYSTEM, PTE, NEW, RELAXED)
	:: else
	fi;
	atomic { assert(has_seen_all(SYSTEM, PAGE)); freed = true }
	atomic { under(SYSTEM, SPACE_LOCK, BLOCK); changing = false }
}

active proctype filler()
{
	byte page;

	atomic {
		without != UNCHOSEN;
		under(FILLER, SPACE_LOCK, BEGIN_FILL);
		stale = changing;
		filling = true
	}
	load(FILLER, PTE, page, RELAXED);
	atomic { filling = false; cached = !stale && page == OLD }
}

/* Two slices, each for this address space or another. */
active proctype worker()
{
	byte holds, space;
	bool hit;

	without != UNCHOSEN;
	do
	:: holds < 4 ->
		if
		:: space = OURS
		:: space = OTHER
		fi;
		store(WORKER, SPACE, space, SET_SPACE);
		store(WORKER, HOLDS, holds + 1, HOLD);
		if
		:: space == OURS -> atomic { under(WORKER, SPACE_LOCK, LOOKUP); hit = cached }
		:: else -> hit = false
		fi;
		if
		:: hit -> atomic { assert(!freed); store(WORKER, PAGE, 1, RELAXED) }
		:: else
		fi;
		store(WORKER, HOLDS, holds + 2, LET_GO);
		holds = holds + 2
	:: else -> break
	od
}
