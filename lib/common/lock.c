// SPDX-License-Identifier: MIT
/* The parts of a lock that sleep and wake. None changes errno, or is a cancellation point. */
#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lock.h"

__thread long wda_identity;

static __attribute__((noinline)) void futex(const uint32_t *word, int op, uint32_t value,
					    const struct timespec *until)
{
	int error = errno;

	syscall(SYS_futex, word, op, value, until, NULL, FUTEX_BITSET_MATCH_ANY);
	errno = error;
}

void wda_futex_wait(const uint32_t *word, uint32_t value, const struct timespec *until)
{
	futex(word, FUTEX_WAIT_BITSET_PRIVATE, value, until);
}

void wda_futex_wake(uint32_t *word, int count)
{
	futex(word, FUTEX_WAKE_PRIVATE, count, NULL);
}

/* Whoever has slept cannot tell whether others still do, so its unlock wakes one in any case. */
__attribute__((noinline)) void wda_mutex_contend(struct wda_mutex *mutex)
{
	for (;;) {
		uintptr_t old = __atomic_load_n(&mutex->state, __ATOMIC_RELAXED);
		uintptr_t new = (old ?: wda_self()) | MUTEX_WANTED;

		if (!__atomic_compare_exchange_n(&mutex->state, &old, new, false, __ATOMIC_ACQUIRE,
						 __ATOMIC_RELAXED))
			continue;
		if (old == MUTEX_FREE)
			break;
		wda_futex_wait(&mutex->low_half, (uint32_t)new, NULL);
	}
	wda_announce_acquire(mutex);
}

/* The caller of these two holds the mutex. */
void wda_condition_wait(struct wda_condition *condition, struct wda_mutex *mutex,
			const struct timespec *until)
{
	uint32_t seen = condition->broadcasts;

	condition->sleepers++;
	wda_mutex_unlock(mutex);
	wda_futex_wait(&condition->broadcasts, seen, until);
	wda_mutex_lock(mutex);
	condition->sleepers--;
}

void wda_condition_broadcast(struct wda_condition *condition)
{
	if (!condition->sleepers)
		return;
	__atomic_store_n(&condition->broadcasts, condition->broadcasts + 1, __ATOMIC_RELAXED);
	wda_futex_wake(&condition->broadcasts, INT_MAX);
}
