/* SPDX-License-Identifier: MIT */
/*
 * Tests memory.pml itself, with the usual litmus tests. Without its barrier, each
 * must give the outcome that Armv8 then allows.
 */

/* Each barrier, and what it prevents */
#define MP_RELEASE	1	/* a store overtakes a store */
#define MP_ACQUIRE	2	/* a load overtakes a load */
#define SB_FENCE	3	/* a load overtakes a store */
#define LB_RELEASE	4	/* a store overtakes a load */
#define TWO_W_FENCE	5	/* a store overtakes a store, and so decides the last value */
#define KEPT		100

#define LEFT		0
#define RIGHT		1
#define THREADS		2

#define X		0
#define Y		1
#define PLACES		2
#define DEPTH		3

#include "memory.pml"

mtype = { MP, SB, LB, TWO_W };

mtype test;
byte a, b;

proctype left()
{
	if
	:: test == MP -> store(LEFT, X, 1, RELAXED); store(LEFT, Y, 1, MP_RELEASE)
	:: test == SB -> store(LEFT, X, 1, RELAXED); fence(LEFT, SB_FENCE); load(LEFT, Y, a, RELAXED)
	:: test == LB -> begin_load(LEFT, X); store(LEFT, Y, 1, LB_RELEASE); end_load(LEFT, a)
	:: test == TWO_W ->
		store(LEFT, X, 2, RELAXED);
		fence(LEFT, TWO_W_FENCE);
		store(LEFT, Y, 1, RELAXED)
	fi
}

proctype right()
{
	if
	:: test == MP -> load(RIGHT, Y, a, MP_ACQUIRE); load(RIGHT, X, b, RELAXED)
	:: test == SB -> store(RIGHT, Y, 1, RELAXED); fence(RIGHT, KEPT); load(RIGHT, X, b, RELAXED)
	:: test == LB -> load(RIGHT, Y, b, KEPT); store(RIGHT, X, 1, KEPT)
	:: test == TWO_W ->
		store(RIGHT, Y, 2, RELAXED);
		fence(RIGHT, KEPT);
		store(RIGHT, X, 1, RELAXED)
	fi
}

init {
	choose_mutant();
	if
	:: test = MP
	:: test = SB
	:: test = LB
	:: test = TWO_W
	fi;
	atomic { run left(); run right() }
	_nr_pr == 1;
	assert(test != MP || !a || b);
	assert(test != SB || a || b);
	assert(test != LB || !a || !b);
	assert(test != TWO_W || newest(X) == 1 || newest(Y) == 1)
}
