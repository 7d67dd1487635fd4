/* SPDX-License-Identifier: MIT */
/*
 * A lock, and the condition that goes with it. They behave as pthread's do, but
 * an uncontended lock is inline: the calls into libc cost more than the rest of an empty job.
 * And a signal handler can tell whether the code that it has interrupted holds one.
 * Zeroed memory is a free lock, or a condition that nobody waits for.
 */
#ifndef WDA_LOCK_H
#define WDA_LOCK_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/single_threaded.h>
#include <time.h>

#include "checkers.h"

#define MUTEX_FREE	0UL
#define MUTEX_WANTED	1UL

struct wda_mutex {
	union {
		uintptr_t state;	/* the holder's wda_self(), perhaps with MUTEX_WANTED */
		uint32_t low_half;	/* for the futex */
	};
};

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "MUTEX_WANTED is in low_half");

extern __thread long wda_identity __attribute__((tls_model("initial-exec")));

/* Stands for the calling thread, in a child of fork() too. */
static inline uintptr_t wda_self(void)
{
	return (uintptr_t)&wda_identity;
}

struct wda_condition {
	uint32_t broadcasts;
	uint32_t sleepers;
};

/* lock.c; @until is on CLOCK_MONOTONIC, or NULL. Any wait may end for no reason. */
void wda_futex_wait(const uint32_t *word, uint32_t value, const struct timespec *until);
void wda_futex_wake(uint32_t *word, int count);
void wda_mutex_contend(struct wda_mutex *mutex);
void wda_condition_wait(struct wda_condition *condition, struct wda_mutex *mutex,
			const struct timespec *until);
void wda_condition_broadcast(struct wda_condition *condition);

static inline bool wda_mutex_is_mine(const struct wda_mutex *mutex)
{
	return (__atomic_load_n(&mutex->state, __ATOMIC_RELAXED) & ~MUTEX_WANTED) == wda_self();
}

static inline bool wda_mutex_try(struct wda_mutex *mutex)
{
	uintptr_t state = MUTEX_FREE;

	if (!__libc_single_threaded) {
		if (!__atomic_compare_exchange_n(&mutex->state, &state, wda_self(), false,
						 __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
			return false;
		wda_announce_acquire(mutex);
		return true;
	}
	if (mutex->state != MUTEX_FREE)
		return false;
	mutex->state = wda_self();
	/* A signal handler may look at it. */
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	return true;
}

static inline void wda_mutex_lock(struct wda_mutex *mutex)
{
	if (!wda_mutex_try(mutex))
		wda_mutex_contend(mutex);
}

static inline void wda_mutex_unlock(struct wda_mutex *mutex)
{
	if (__libc_single_threaded) {
		__atomic_store_n(&mutex->state, MUTEX_FREE, __ATOMIC_RELEASE);
		return;
	}
	wda_announce_release(mutex);
	if (__atomic_exchange_n(&mutex->state, MUTEX_FREE, __ATOMIC_RELEASE) & MUTEX_WANTED)
		wda_futex_wake(&mutex->low_half, 1);
}

#endif /* WDA_LOCK_H */
