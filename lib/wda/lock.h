/* SPDX-License-Identifier: MIT */
/*
 * A queue's lock, and the condition that goes with it. They behave as pthread's do, but
 * an uncontended lock is inline: the calls into libc cost more than the rest of an empty job.
 * Zeroed memory is a free lock, or a condition that nobody waits for.
 */
#ifndef WDA_LOCK_H
#define WDA_LOCK_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/single_threaded.h>
#include <time.h>

#include "checkers.h"

enum { MUTEX_FREE, MUTEX_HELD, MUTEX_WANTED };

struct wda_mutex {
	uint32_t state;
};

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

static inline bool wda_mutex_try(struct wda_mutex *mutex)
{
	uint32_t state = MUTEX_FREE;

	if (!__libc_single_threaded) {
		if (!__atomic_compare_exchange_n(&mutex->state, &state, MUTEX_HELD, false,
						 __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
			return false;
		wda_announce_acquire(mutex);
		return true;
	}
	if (mutex->state != MUTEX_FREE)
		return false;
	mutex->state = MUTEX_HELD;
	/* A signal handler may try it. */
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
	if (__atomic_exchange_n(&mutex->state, MUTEX_FREE, __ATOMIC_RELEASE) == MUTEX_WANTED)
		wda_futex_wake(&mutex->state, 1);
}

#endif /* WDA_LOCK_H */
