/* SPDX-License-Identifier: MIT */
/*
 * A WAIT job against whoever changes its word: a program that then nudges, or a
 * device thread that then runs WAKE. The job must end, and see what came before.
 */

/* Each barrier, and the file, function and text that are its place in the code */
#define NUDGE		1	/* lib/wda/queue/ring.c wda_ring_nudge __ATOMIC_RELEASE */
#define WAKE_DEVICE	2	/* lib/wda/queue/ring.c wake_device thread_fence(__ATOMIC_SEQ_CST) */
#define SEE_NUDGES	3	/* engine/ops/wait.c wde_wait_step smp_load_acquire */
#define SEE_WORD	4	/* engine/ops/wait.c wde_wait_word_changed smp_load_acquire */
#define LIST		5	/* engine/ops/wait.c wde_wait_add_waiter raw_spin_lock */
#define WAKE		6	/* engine/ops/wait.c wde_wake_step raw_spin_lock */
#define FALL_ASLEEP	7	/* engine/sched/worker.c wde_queue_fall_asleep smp_mb(); */
#define THE_USERS	100	/* the release of the word, which is not ours to take out */

#define CHANGER		0
#define DEVICE		1
#define ENGINE_LOCK	2
#define THREADS		3

#define DATA		0
#define WORD		1
#define NUDGES		2
#define STATE		3
#define PLACES		4
#define DEPTH		12

#include "memory.pml"

#define AWAKE		0
#define ASLEEP		1

/* Under the engine's lock */
bool listed, woken, rung;

inline nudge()
{
	nudges++;
	store(CHANGER, NUDGES, nudges, NUDGE);
	fence(CHANGER, WAKE_DEVICE);
	load(CHANGER, STATE, seen, RELAXED);
	atomic { rung = rung || seen == ASLEEP }
}

inline wake()
{
	atomic {
		under(CHANGER, ENGINE_LOCK, WAKE);
		woken = woken || listed;
		rung = rung || listed;
		listed = false
	}
}

inline notify()
{
	if
	:: true -> nudge()
	:: true -> wake()
	fi
}

/* The first notification is left over from an earlier wait. */
active proctype changer()
{
	byte nudges, seen;

	choose_mutant();
	if
	:: notify()
	:: skip
	fi;
	store(CHANGER, DATA, 1, RELAXED);
	store(CHANGER, WORD, 1, THE_USERS);
	notify()
}

inline enlist()
{
	atomic { under(DEVICE, ENGINE_LOCK, LIST); listed = true; woken = false }
}

inline is_stirred()
{
	load(DEVICE, NUDGES, seen, RELAXED);
	seen = seen != nudges || woken
}

active proctype device()
{
	byte nudges, seen;

	without != UNCHOSEN;
step:
	load(DEVICE, NUDGES, nudges, SEE_NUDGES);
	load(DEVICE, WORD, seen, SEE_WORD);
	if
	:: !seen -> enlist(); load(DEVICE, WORD, seen, SEE_WORD)
	:: else
	fi;
	if
	:: seen -> goto done
	:: else
	fi;

	do
	:: is_stirred();
		if
		:: seen -> listed = false; goto step
		:: else
		fi;
		store(DEVICE, STATE, ASLEEP, RELAXED);
		fence(DEVICE, FALL_ASLEEP);
		is_stirred();
		atomic { seen || rung; rung = rung && seen }
		store(DEVICE, STATE, AWAKE, RELAXED)
	od;
done:
	assert(has_seen_all(DEVICE, DATA))
}
