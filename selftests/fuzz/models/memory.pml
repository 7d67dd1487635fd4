/* SPDX-License-Identifier: MIT */
/*
 * Weak memory, for a model that has defined THREADS, PLACES and DEPTH.
 *
 * A place keeps every value that it has had, oldest first. A thread's view says how
 * far it has got in each place. It may load any value from there on, and its store
 * may land anywhere after there. Only barriers pass views between threads. So
 * stores overtake stores, and loads overtake both, as on Arm.
 *
 * A load never takes its value from a store that has yet to run. What that would
 * hide shows as a race: see has_seen_all().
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
	od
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

inline fence(me, barrier)
{
	d_step {
		if
		:: in_force(barrier) -> join(views[me], fenced); join(fenced, views[me])
		:: else
		fi;
		skip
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
