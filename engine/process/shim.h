/* SPDX-License-Identifier: GPL-2.0-or-later OR MIT */
/* Implements the kernel's primitives in a process. QEMU's headers already have some. */
#ifndef _WDE_SHIM_H
#define _WDE_SHIM_H

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define u8	uint8_t
#define u16	uint16_t
#define u32	uint32_t
#define u64	uint64_t
#define s8	int8_t
#define s16	int16_t
#define s32	int32_t
#define s64	int64_t
#define u128	unsigned __int128

#ifndef container_of
#define container_of(p, type, member)	((type *)((char *)(p) - offsetof(type, member)))
#endif
#ifndef ARRAY_SIZE
#define ARRAY_SIZE(array)	(sizeof(array) / sizeof((array)[0]))
#endif
#define min_t(type, a, b)	({ type _a = (a), _b = (b); _a < _b ? _a : _b; })

#define READ_ONCE(x)		__atomic_load_n(&(x), __ATOMIC_RELAXED)
#define WRITE_ONCE(x, v)	__atomic_store_n(&(x), (v), __ATOMIC_RELAXED)
#define smp_load_acquire(p)	__atomic_load_n((p), __ATOMIC_ACQUIRE)
#define smp_store_release(p, v)	__atomic_store_n((p), (v), __ATOMIC_RELEASE)
#ifndef smp_mb
#define smp_mb()		__atomic_thread_fence(__ATOMIC_SEQ_CST)
#endif
#ifndef smp_rmb
#define smp_rmb()		__atomic_thread_fence(__ATOMIC_ACQUIRE)
#define smp_wmb()		__atomic_thread_fence(__ATOMIC_RELEASE)
#endif
/*
 * The kernel's is a full barrier. For arm64, clang's is only an acquire and a release, which a
 * later load can pass.
 */
#ifdef __x86_64__
#define cmpxchg(p, old, new)	__sync_val_compare_and_swap((p), (old), (new))
#else
#define cmpxchg(p, old, new) ({							\
	__auto_type _found = __sync_val_compare_and_swap((p), (old), (new));	\
										\
	smp_mb(); /* after the store */						\
	_found;									\
})
#endif
#ifndef likely
#define likely(x)		__builtin_expect(!!(x), 1)
#define unlikely(x)		__builtin_expect(!!(x), 0)
#endif
#define __annotate_jump_table

/* These would protect nothing: local runs its own process's code, and QEMU is no barrier. */
#define array_index_nospec(index, size)		((void)(size), (index))
#define array_index_mask_nospec(index, size)	((void)(index), (void)(size), ~0UL)

#ifndef barrier
#define barrier()		__atomic_signal_fence(__ATOMIC_SEQ_CST)
#endif

/* A thread can lose its CPU at any time, so these locks sleep and do not spin. */
#define raw_spinlock_t		pthread_mutex_t
#define raw_spin_lock_init(l)	pthread_mutex_init((l), NULL)
#define raw_spin_lock(l)	pthread_mutex_lock(l)
#define raw_spin_unlock(l)	pthread_mutex_unlock(l)
#define spin_cpu_relax()	sched_yield()
#define lockdep_assert_held(l)	((void)(l))
#define might_sleep()		barrier()
#define preempt_disable()	barrier()
#define preempt_enable()	barrier()
#define need_resched()		false

#define kzalloc_obj(object, ...)	calloc(1, sizeof(object))
#define kfree(p)			free(p)

/* A library must not print or exit, so only the tests' builds check these. */
#ifdef __SANITIZE_ADDRESS__
#define WARN_ON_ONCE(x)		((x) ? __builtin_trap() : (void)0)
#else
#define WARN_ON_ONCE(x)		((void)sizeof(x))
#endif

struct list_head {
	struct list_head *next, *prev;
};

#define list_first_entry(head, type, member)	container_of((head)->next, type, member)
#define list_for_each(at, head)	for ((at) = (head)->next; (at) != (head); (at) = (at)->next)

static inline void INIT_LIST_HEAD(struct list_head *head)
{
	head->next = head;
	head->prev = head;
}

static inline bool list_empty(const struct list_head *head)
{
	return READ_ONCE(head->next) == head;
}

static inline void list_add_tail(struct list_head *node, struct list_head *head)
{
	node->next = head;
	node->prev = head->prev;
	WRITE_ONCE(head->prev->next, node);
	head->prev = node;
}

static inline void list_del_init(struct list_head *node)
{
	WRITE_ONCE(node->prev->next, node->next);
	node->next->prev = node->prev;
	INIT_LIST_HEAD(node);
}

#endif /* _WDE_SHIM_H */
