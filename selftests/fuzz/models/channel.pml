/* SPDX-License-Identifier: MIT */
/*
 * A graph's channel of one slot. Each item must arrive intact, and neither side may wait for
 * ever. A command queue uses the same counters and flags. scheduler.pml has the wakeup itself.
 */

/* Each barrier, and the file, function and text that are its place in the code */
#define PUSH		1	/* lib/runtime/graph/channel.c wdrt_push STORE(output->pushed */
#define SEE_PUSH	2	/* lib/runtime/graph/channel.h wdrt_is_empty LOAD( */
#define POP		3	/* lib/runtime/graph/channel.c wdrt_pop STORE(channel->popped */
#define REQUEST		4	/* lib/runtime/grid/cores.h wdrt_request_wakeup FULL_FENCE() */
#define TAKE		5	/* lib/runtime/grid/cores.h wdrt_take_wakeup FULL_FENCE() */
#define SEE_POP		6	/* lib/runtime/graph/channel.h wdrt_is_full LOAD( */
#define WAKEUP		100

#define WRITER		0
#define READER		1
#define WRITERS_CORE	2
#define READERS_CORE	3
#define THREADS		4

#define SLOT		0
#define PUSHED		1
#define POPPED		2
#define WRITER_WAITS	3
#define READER_WAITS	4
#define PLACES		5
#define DEPTH		10

#include "memory.pml"

#define ITEMS		2

bool posted[THREADS];

inline wake_node(me, flag, core)
{
	fence(me, TAKE);
	load(me, flag, seen, RELAXED);
	if
	:: seen ->
		store(me, flag, 0, RELAXED);
		atomic { pass(me, core, WAKEUP); posted[core] = true; seen = 0 }
	:: else
	fi
}

inline block(me, flag, core)
{
	do
	:: atomic { posted[core]; posted[core] = false; pass(core, me, WAKEUP) }
		load(me, flag, seen, RELAXED);
		if
		:: !seen -> break
		:: else
		fi
	od
}

inline await(me, counter, wanted, barrier, flag, core)
{
	do
	:: load(me, counter, seen, barrier);
		if
		:: seen == wanted -> break
		:: else
		fi;
		store(me, flag, 1, RELAXED);
		fence(me, REQUEST);
		load(me, counter, seen, barrier);
		if
		:: seen != wanted -> block(me, flag, core)
		:: else
		fi
	od
}

active proctype writer()
{
	byte pushed, seen;

	choose_mutant();
	do
	:: pushed < ITEMS ->
		await(WRITER, POPPED, pushed, SEE_POP, WRITER_WAITS, WRITERS_CORE);
		/* A kernel may work in its input, so the slot's last use may have been a store. */
		assert(has_seen_all(WRITER, SLOT));
		pushed++;
		store(WRITER, SLOT, pushed, RELAXED);
		store(WRITER, PUSHED, pushed, PUSH);
		wake_node(WRITER, READER_WAITS, READERS_CORE)
	:: else -> break
	od
}

active proctype reader()
{
	byte popped, seen, item;

	without != UNCHOSEN;
	do
	:: popped < ITEMS ->
		popped++;
		await(READER, PUSHED, popped, SEE_PUSH, READER_WAITS, READERS_CORE);
		if
		:: begin_load(READER, SLOT)
		:: store(READER, SLOT, popped, RELAXED); loaded[READER] = popped
		fi;
		store(READER, POPPED, popped, POP);
		end_load(READER, item);
		assert(item == popped);
		wake_node(READER, WRITER_WAITS, WRITERS_CORE)
	:: else -> break
	od
}
