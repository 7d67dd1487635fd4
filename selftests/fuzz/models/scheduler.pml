/* SPDX-License-Identifier: MIT */
/*
 * The waking of a grid's core against its scheduler's sleep. A waker changes a word twice, and
 * wakes the core each time. The core must see the last value. wait.pml has the sleep itself.
 */

/* Each barrier, and the file, function and text that are its place in the code */
#define POST		1	/* lib/runtime/grid/scheduler.c wdrt_wake_core posted, 1, __ATOMIC_SEQ_CST */
#define UNPOST		2	/* lib/runtime/grid/scheduler.c empty_inbox posted, 0, __ATOMIC_SEQ_CST */
#define LINK		3	/* lib/runtime/grid/scheduler.c wdrt_wake_core __ATOMIC_SEQ_CST, __ATOMIC_RELAXED */
#define UNLINK		4	/* lib/runtime/grid/scheduler.c empty_inbox inbox, NULL, __ATOMIC_SEQ_CST */
#define SEE_SLEEP	5	/* lib/runtime/grid/scheduler.c mark_awake sleep_seq, __ATOMIC_SEQ_CST */
#define SLEEP		6	/* lib/runtime/grid/scheduler.c go_to_sleep FULL_FENCE() */

#define WAKER		0
#define SCHEDULER	1
#define THREADS		2

#define WORD		0
#define POSTED		1
#define NEXT_POSTED	2
#define INBOX		3
#define SLEEP_SEQ	4
#define PLACES		5
#define DEPTH		12

#include "memory.pml"

#define CHANGES		2

/* A sequentially consistent load is a full barrier and a load, in RISC-V code. */
inline mark_awake(me)
{
	fence(me, SEE_SLEEP);
	load(me, SLEEP_SEQ, seen, RELAXED);
	atomic {
		if
		:: seen % 2 && seen == newest(SLEEP_SEQ) ->
			update(me, SLEEP_SEQ, seen, seen + 1, RELAXED)
		:: else
		fi;
		seen = 0
	}
}

active proctype waker()
{
	byte value, seen;

	choose_mutant();
	do
	:: value < CHANGES ->
		value++;
		store(WAKER, WORD, value, RELAXED);
		update(WAKER, POSTED, seen, 1, POST);
		if
		:: !seen ->
			store(WAKER, NEXT_POSTED, value, RELAXED);
			update(WAKER, INBOX, seen, value, LINK);
			mark_awake(WAKER)
		:: else
		fi
	:: else -> break
	od
}

inline empty_inbox()
{
	update(SCHEDULER, INBOX, core, 0, UNLINK);
	begin_load(SCHEDULER, NEXT_POSTED);
	update(SCHEDULER, POSTED, seen, 0, UNPOST);
	end_load(SCHEDULER, seen);
	assert(seen == core)
}

inline go_to_sleep()
{
	update(SCHEDULER, SLEEP_SEQ, seq, seq + 1, RELAXED);
	fence(SCHEDULER, SLEEP);
	load(SCHEDULER, INBOX, seen, RELAXED);
	if
	:: seen -> mark_awake(SCHEDULER)
	:: else -> newest(SLEEP_SEQ) != seq + 1
	fi
}

active proctype scheduler()
{
	byte value, seen, seq, core;

	without != UNCHOSEN;
	do
	:: value < CHANGES ->
		load(SCHEDULER, INBOX, seen, RELAXED);
		if
		:: seen -> empty_inbox(); load(SCHEDULER, WORD, value, RELAXED)
		:: else -> go_to_sleep()
		fi
	:: else -> break
	od
}
