/* SPDX-License-Identifier: MIT */
/*
 * Weak memory, for a model that has defined THREADS, PLACES and DEPTH.
 *
 * A place keeps every value that it has had, oldest first. A thread's view says how
 * far it has got in each place. It may load any value from there on, and its store
 * may land anywhere after there. Only barriers pass views between threads. So
 * stores overtake stores, and loads overtake both, as on Arm.
 *
 * A store also overtakes a load that is split into begin_load() and end_load(). A load
 * need not be split if a branch on its value comes before the next store, since Arm keeps
 * that order. litmus.pml shows each of the four ways to overtake.
 *
 * This is weaker than Armv8 in two ways: a store need not reach all threads at once, and
 * an acquire can overtake a release.
 *
 * Each barrier has a number. With WITHOUT=N in the environment, that one does nothing.
 */

#define RELAXED		0
#define UNCHOSEN	255
#define in_force(b)	((b) != RELAXED && (b) != without)

typedef view { byte at[PLACES] }
typedef message { byte value; view carried }
typedef history { byte last; message m[DEPTH] }

history memory[PLACES];
view views[THREADS];
view fenced;		/* what full barriers have seen */
byte without = UNCHOSEN;

/* For each thread, the place of its unfinished load plus 1, and then the value */
byte loading[THREADS], loaded[THREADS];

/* Scratch, for use within one step */
hidden byte i_, j_, k_;

/* Whether all of the accesses to a place so far happened before now. */
#define has_seen_all(me, place)	(views[me].at[place] == memory[place].last)

inline choose_mutant()
{
	c_code { now.without = atoi(getenv("WITHOUT")); }
}

inline join(into, from)
{
	for (i_ : 0 .. PLACES - 1) {
		into.at[i_] = (from.at[i_] > into.at[i_] -> from.at[i_] : into.at[i_])
	}
}

/* Moves the thread on in a place, by any amount. */
inline catch_up(me, place)
{
	do
	:: views[me].at[place] < memory[place].last -> views[me].at[place]++
	:: break
	od;
	skip	/* spin cannot break out into a d_step */
}

inline load(me, place, into, acquire)
{
	atomic {
		catch_up(me, place);
		d_step {
			into = memory[place].m[views[me].at[place]].value;
			if
			:: in_force(acquire) ->
				j_ = views[me].at[place];
				join(views[me], memory[place].m[j_].carried)
			:: else
			fi;
			skip
		}
	}
}

/* A relaxed load, which may be carried out at any time until end_load() or a barrier. */
inline begin_load(me, place)
{
	if
	:: load(me, place, loaded[me], RELAXED)
	:: loading[me] = place + 1
	fi
}

inline finish_loading(me, forced)
{
	true;	/* or the else would also look at the caller's other options */
	if
	:: (forced) && loading[me] ->
		load(me, loading[me] - 1, loaded[me], RELAXED);
		loading[me] = 0
	:: else
	fi
}

inline end_load(me, into)
{
	atomic { finish_loading(me, true); into = loaded[me]; loaded[me] = 0 }
}

#define renumber(v, place)	v.at[place] = v.at[place] + (v.at[place] >= k_ -> 1 : 0)

/* Opens a gap at k_ in a history. */
inline make_gap(place)
{
	j_ = memory[place].last;
	do
	:: j_ >= k_ ->
		memory[place].m[j_ + 1].value = memory[place].m[j_].value;
		for (i_ : 0 .. PLACES - 1) {
			memory[place].m[j_ + 1].carried.at[i_] = memory[place].m[j_].carried.at[i_]
		}
		j_--
	:: else -> break
	od;
	memory[place].last++;
	for (i_ : 0 .. PLACES - 1) {
		for (j_ : 1 .. memory[i_].last) {
			renumber(memory[i_].m[j_].carried, place)
		}
	}
	for (i_ : 0 .. THREADS - 1) {
		renumber(views[i_], place)
	}
	renumber(fenced, place)
}

inline store(me, place, new, release)
{
	atomic {
		finish_loading(me, in_force(release));
		catch_up(me, place);
		d_step {
			k_ = views[me].at[place] + 1;
			make_gap(place);
			views[me].at[place] = k_;
			memory[place].m[k_].value = new;
			for (i_ : 0 .. PLACES - 1) {
				memory[place].m[k_].carried.at[i_] =
					(in_force(release) -> views[me].at[i_] : 0)
			}
			skip
		}
	}
}

/*
 * Reads the newest value into @old, and then stores @new, as one access that acquires and
 * releases. Every store to such a place must be one of these, so that none can come between.
 */
inline update(me, place, old, new, barrier)
{
	atomic {
		finish_loading(me, in_force(barrier));
		d_step {
			k_ = memory[place].last;
			old = memory[place].m[k_].value;
			views[me].at[place] = k_ + 1;
			memory[place].last++;
			memory[place].m[k_ + 1].value = new;
			join(memory[place].m[k_ + 1].carried, memory[place].m[k_].carried);
			if
			:: in_force(barrier) ->
				join(views[me], memory[place].m[k_].carried);
				join(memory[place].m[k_ + 1].carried, views[me])
			:: else
			fi;
			skip
		}
	}
}

#define newest(place)	memory[place].m[memory[place].last].value

inline fence(me, barrier)
{
	atomic {
		finish_loading(me, in_force(barrier));
		d_step {
			if
			:: in_force(barrier) -> join(views[me], fenced); join(fenced, views[me])
			:: else
			fi;
			skip
		}
	}
}

/*
 * A lock, or a wakeup, is a channel for views. Its view is that of a thread which
 * never runs. What a lock guards is an ordinary variable, used in an atomic block.
 */
inline pass(from, to, barrier)
{
	d_step {
		if
		:: in_force(barrier) -> join(views[to], views[from])
		:: else
		fi;
		skip
	}
}

inline under(me, lock, barrier)
{
	pass(lock, me, barrier);
	pass(me, lock, barrier)
}
