/* SPDX-License-Identifier: MIT */
/*
 * A queue's rings: the doorbell against the device's sleep, and the interrupt
 * against the program's. A lost wakeup leaves the program blocked for ever.
 */

/* Each barrier, and the file, function and text that are its place in the code */
#define SUBMIT		1	/* lib/wda/queue/ring.c wda_ring_offer control.sq_tail, tail, __ATOMIC_RELEASE */
#define WAKE_DEVICE	2	/* lib/wda/queue/ring.c wake_device thread_fence(__ATOMIC_SEQ_CST) */
#define HARVEST		3	/* lib/wda/queue/ring.c wda_ring_harvest cq_tail, __ATOMIC_ACQUIRE */
#define GIVE_BACK	4	/* lib/wda/queue/ring.c release_completions cq_head, __ATOMIC_RELEASE */
#define WAS_FULL	5	/* lib/wda/queue/ring.c wake_if_it_was_full fence(__ATOMIC_SEQ_CST) */
#define POLL		6	/* kernel/include/wda_driver.h wda_driver_poll mb(); */
#define TAKE		7	/* engine/sched/ring.c wde_ring_take_descriptor smp_load_acquire */
#define FIND_ROOM	8	/* engine/sched/ring.c wde_ring_take_work smp_load_acquire */
#define POST		9	/* engine/sched/ring.c wde_ring_publish smp_store_release(&rings->control */
#define INTERRUPT	10	/* engine/sched/worker.c wde_worker_interrupt smp_mb(); */
#define FALL_ASLEEP	11	/* engine/sched/worker.c wde_queue_fall_asleep smp_mb(); */
#define WAKE_WAITER	12	/* kernel/core/queue.c wd_queue_wake wake_up */
#define ECHO_SQ		13	/* lib/wda/queue/ring.c wda_ring_offer ].sq_tail, tail, __ATOMIC_RELEASE */
#define HEAR_SQ		14	/* engine/internal.h wde_ring_read_inline_tail smp_load_acquire */
#define ECHO_CQ		15	/* engine/sched/ring.c wde_ring_publish smp_store_release(&rings->cq[ */
#define HEAR_CQ		16	/* lib/wda/queue/queue.h wda_read_inline_tail __ATOMIC_ACQUIRE */
#define POLL_TAIL	17	/* kernel/include/wda_driver.h wda_driver_poll virt_load_acquire */

#define PROGRAM		0
#define DEVICE		1
#define WAIT_QUEUE	2
#define THREADS		3

#define SQ		0	/* stands for all of the descriptors, by their number */
#define SQ_TAIL		1
#define CQ		2	/* likewise for the completions */
#define CQ_READ		3	/* and for the program's reading of them */
#define CQ_HEAD		4
#define CQ_TAIL		5
#define STATE		6
#define NOTIFY		7
#define SQ_INLINE	8	/* stands for the inline tails in all of the descriptors */
#define CQ_ECHO		9
#define PLACES		10
#define DEPTH		14

#include "memory.pml"

#define ENTRIES		2
#define ASLEEP		0
#define AWAKE		1

bool rung, woken;

/* The engine's lock gets no credit for ordering anything. */
inline wake_device()
{
	fence(PROGRAM, WAKE_DEVICE);
	load(PROGRAM, STATE, seen, RELAXED);
	atomic { rung = rung || seen == ASLEEP; seen = 0 }
}

inline submit(count)
{
	store(PROGRAM, SQ, count, RELAXED);
	store(PROGRAM, SQ_TAIL, count, SUBMIT);
	store(PROGRAM, SQ_INLINE, count, ECHO_SQ);
	wake_device()
}

inline poll()
{
	/* poll_wait() takes the lock that a wakeup takes. */
	atomic { pass(WAIT_QUEUE, PROGRAM, WAKE_WAITER); woken = false }
	store(PROGRAM, NOTIFY, 1, RELAXED);
	fence(PROGRAM, POLL);
	load(PROGRAM, CQ_TAIL, seen, POLL_TAIL);
	atomic {
		if
		:: seen == head -> woken
		/* The specification lets a program read the completion now. */
		:: else -> assert(views[PROGRAM].at[CQ] >= seen)
		fi;
		seen = 0
	}
}

inline take(submitted)
{
	if
	:: tail > head ->
		assert(views[PROGRAM].at[CQ] >= tail);
		store(PROGRAM, CQ_READ, tail, RELAXED);
		store(PROGRAM, CQ_HEAD, tail, GIVE_BACK);
		if
		:: tail != submitted ->
			fence(PROGRAM, WAS_FULL);
			load(PROGRAM, CQ_TAIL, seen, RELAXED);
			if
			:: seen - head >= ENTRIES -> wake_device()
			:: else -> seen = 0
			fi
		:: else
		fi;
		head = tail
	:: else
	fi
}

inline poll_completions(submitted)
{
	load(PROGRAM, CQ_ECHO, tail, HEAR_CQ);
	take(submitted)
}

inline harvest(submitted)
{
	load(PROGRAM, CQ_TAIL, tail, HARVEST);
	assert(tail >= head);
	take(submitted)
}

/* Either two jobs, one after the other, with sleep; or more at once than fit, with spinning. */
active proctype program()
{
	byte head, tail, seen;

	choose_mutant();
	if
	:: true ->
		submit(1);
		poll_completions(1);
		do
		:: head == 0 -> poll(); harvest(1)
		:: head == 1 -> break
		od;
		submit(2);
		poll_completions(2);
		do
		:: head == 1 -> poll(); harvest(2)
		:: head == 2 -> break
		od
	:: true ->
		submit(ENTRIES + 1);
		poll_completions(ENTRIES + 1);
		do
		:: head < memory[CQ_TAIL].last -> harvest(ENTRIES + 1)
		:: head == ENTRIES + 1 -> break
		od
	fi
}

inline run_job()
{
	assert(memory[SQ].m[views[DEVICE].at[SQ]].value > done);
	assert(done < ENTRIES || views[DEVICE].at[CQ_READ] > 0);
	done++;
	store(DEVICE, CQ, done, RELAXED);
	store(DEVICE, CQ_TAIL, done, POST);
	store(DEVICE, CQ_ECHO, done, ECHO_CQ);
	fence(DEVICE, INTERRUPT);
	load(DEVICE, NOTIFY, seen, RELAXED);
	if
	:: seen ->
		store(DEVICE, NOTIFY, 0, RELAXED);
		atomic { pass(DEVICE, WAIT_QUEUE, WAKE_WAITER); woken = true; seen = 0 }
	:: else
	fi
}

#define is_full	(done - head == ENTRIES)

active proctype device()
{
	byte done, head, tail, seen;
	bool inline_tails;

end_idle:
	atomic { rung; rung = false }
wake:
	store(DEVICE, STATE, AWAKE, RELAXED);
look:
	if
	:: is_full -> load(DEVICE, CQ_HEAD, head, FIND_ROOM)
	:: else
	fi;
	if
	:: !is_full && tail == done -> load(DEVICE, SQ_TAIL, tail, TAKE); assert(tail >= done)
	:: !is_full && tail == done && inline_tails ->
		load(DEVICE, SQ_INLINE, tail, HEAR_SQ);
		tail = (tail > done -> tail : done)
	:: else
	fi;
	if
	:: !is_full && tail != done -> run_job(); inline_tails = true; goto look
	:: else
	fi;

	inline_tails = false;
	store(DEVICE, STATE, ASLEEP, RELAXED);
	fence(DEVICE, FALL_ASLEEP);
	if
	:: is_full -> load(DEVICE, CQ_HEAD, seen, RELAXED); seen = seen != head
	:: else -> load(DEVICE, SQ_TAIL, seen, RELAXED); seen = seen != done
	fi;
	if
	:: seen -> seen = 0; goto wake
	:: else -> goto end_idle
	fi
}
