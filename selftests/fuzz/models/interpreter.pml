/* SPDX-License-Identifier: MIT */
/*
 * The interpreter's fences and atomics, on a CPU that orders nothing else. A device thread
 * runs one side of a litmus test, and the other side is a thread with all of its barriers.
 */

/* Each barrier, and the file, function and text that are its place in the code */
#define FENCE_LOADS	1	/* engine/rv/run.c wde_rv_run also keeps a load before a store */
#define FENCE_STORES	2	/* engine/rv/run.c wde_rv_run smp_wmb(); */
#define FULL_FENCE	3	/* engine/rv/run.c wde_rv_run smp_mb(); */
#define FENCE_I		4	/* engine/rv/run.c wde_rv_run before the fetches */
#define LR_ACQUIRE	5	/* engine/rv/atomic.c wde_rv_atomic smp_rmb(); */
#define LR_RELEASE	6	/* engine/rv/atomic.c wde_rv_atomic smp_mb(); */
#define AFTER_AMO	7	/* engine/process/shim.h cmpxchg smp_mb(); */
#define KEPT		100

#define HART		0
#define CPU		1
#define THREADS		2

#define DATA		0
#define FLAG		1
#define PLACES		2
#define DEPTH		3

#include "memory.pml"

mtype = { HART_SENDS, HART_RECEIVES, BOTH_ANNOUNCE };

mtype test;
byte flag, data;

proctype hart()
{
	if
	:: test == HART_SENDS ->
		store(HART, DATA, 1, RELAXED);
		store(HART, FLAG, 1, FENCE_STORES)
	:: test == HART_RECEIVES ->
		if
		:: load(HART, FLAG, flag, FENCE_LOADS)
		:: load(HART, FLAG, flag, FENCE_I)
		:: load(HART, FLAG, flag, LR_ACQUIRE)
		fi;
		load(HART, DATA, data, RELAXED)
	:: test == BOTH_ANNOUNCE ->
		if
		:: store(HART, DATA, 1, RELAXED); fence(HART, FULL_FENCE)
		:: store(HART, DATA, 1, RELAXED); fence(HART, LR_RELEASE)
		:: update(HART, DATA, flag, 1, KEPT); fence(HART, AFTER_AMO)
		fi;
		load(HART, FLAG, flag, RELAXED)
	fi
}

proctype cpu()
{
	if
	:: test == HART_SENDS -> load(CPU, FLAG, flag, KEPT); load(CPU, DATA, data, RELAXED)
	:: test == HART_RECEIVES -> store(CPU, DATA, 1, RELAXED); store(CPU, FLAG, 1, KEPT)
	:: test == BOTH_ANNOUNCE ->
		store(CPU, FLAG, 1, RELAXED);
		fence(CPU, KEPT);
		load(CPU, DATA, data, RELAXED)
	fi
}

init {
	choose_mutant();
	if
	:: test = HART_SENDS
	:: test = HART_RECEIVES
	:: test = BOTH_ANNOUNCE
	fi;
	atomic { run hart(); run cpu() }
	_nr_pr == 1;
	assert((test == BOTH_ANNOUNCE -> flag || data : !flag || data))
}
