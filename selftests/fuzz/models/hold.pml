/* SPDX-License-Identifier: MIT */
/*
 * A job that holds a fault twice, and then the end of its queue. The device must take each
 * answer once and see the page, and a program that sees the end must see the last completion.
 */

/* Each barrier, and the file, function and text that are its place in the code */
#define POST		1	/* engine/sched/ring.c wde_ring_publish smp_store_release(&rings->control */
#define HARVEST		2	/* lib/wda/queue/ring.c wda_ring_harvest cq_tail, __ATOMIC_ACQUIRE */
#define GIVE_ANSWER	3	/* lib/wda/queue/ring.c wda_ring_answer __ATOMIC_RELEASE */
#define TAKE_ANSWER	4	/* engine/sched/ring.c wde_ring_take_answer smp_load_acquire */
#define WAKE_DEVICE	5	/* lib/wda/queue/ring.c wake_device thread_fence(__ATOMIC_SEQ_CST) */
#define FALL_ASLEEP	6	/* engine/sched/worker.c wde_queue_fall_asleep smp_mb(); */
#define END		7	/* engine/internal.h wde_publish_state smp_store_release */
#define SEE_END		8	/* lib/wda/queue/ring.c wda_ring_harvest state, __ATOMIC_ACQUIRE */

#define PROGRAM		0
#define DEVICE		1
#define THREADS		2

#define PAGES		0	/* how many the program has brought in */
#define ANSWER		1
#define CQ_TAIL		2
#define STATE		3
#define PLACES		4
#define DEPTH		12

#include "memory.pml"

#define FAULTS		2

#define AWAKE		0
#define ASLEEP		1
#define ENDED		2

bool rung;

active proctype program()
{
	byte head, tail, state;

	choose_mutant();
	do
	:: head < FAULTS && head < newest(CQ_TAIL) ->
		load(PROGRAM, CQ_TAIL, tail, HARVEST);
		if
		:: tail > head ->
			head++;
			store(PROGRAM, PAGES, head, RELAXED);
			store(PROGRAM, ANSWER, 1, GIVE_ANSWER);
			fence(PROGRAM, WAKE_DEVICE);
			load(PROGRAM, STATE, state, RELAXED);
			atomic { rung = rung || state == ASLEEP; state = 0 }
		:: else
		fi
	:: head == FAULTS -> break
	od;
	load(PROGRAM, STATE, state, SEE_END);
	load(PROGRAM, CQ_TAIL, tail, HARVEST);
	assert(state != ENDED || tail == FAULTS + 1)
}

inline await_answer()
{
	do
	:: load(DEVICE, ANSWER, seen, TAKE_ANSWER);
		if
		:: seen -> break
		:: else
		fi;
		store(DEVICE, STATE, ASLEEP, END);
		fence(DEVICE, FALL_ASLEEP);
		load(DEVICE, ANSWER, seen, RELAXED);
		atomic { seen || rung; rung = rung && seen }
		store(DEVICE, STATE, AWAKE, END)
	od
}

active proctype device()
{
	byte posted, seen;

	without != UNCHOSEN;
	do
	:: posted < FAULTS ->
		posted++;
		store(DEVICE, ANSWER, 0, RELAXED);
		store(DEVICE, CQ_TAIL, posted, POST);
		await_answer();
		load(DEVICE, PAGES, seen, RELAXED);
		assert(seen == posted)
	:: else -> break
	od;
	store(DEVICE, CQ_TAIL, FAULTS + 1, POST);
	store(DEVICE, STATE, ENDED, END)
}
