/* SPDX-License-Identifier: MIT */
/*
 * What the library tells the checkers that a program may be run under. The library is not
 * instrumented, so ThreadSanitizer sees its calls of libc and none of its atomics, and the
 * leak checker looks for pointers in none of its mappings.
 *
 * The sanitizers' functions are weak: each is NULL unless the program has brought it.
 */
#ifndef WDA_CHECKERS_H
#define WDA_CHECKERS_H

#include <stdbool.h>
#include <stddef.h>

#define WEAK	__attribute__((weak))

WEAK void __tsan_acquire(const void *address);
WEAK void __tsan_release(const void *address);
WEAK void *__tsan_get_current_fiber(void);
WEAK void *__tsan_create_fiber(unsigned int flags);
WEAK void __tsan_switch_to_fiber(void *fiber, unsigned int flags);
WEAK void __tsan_destroy_fiber(void *fiber);
WEAK void AnnotateIgnoreWritesBegin(const char *file, int line);
WEAK void AnnotateIgnoreWritesEnd(const char *file, int line);

WEAK void __sanitizer_start_switch_fiber(void **fake_stack, const void *base, size_t size);
WEAK void __sanitizer_finish_switch_fiber(void *fake_stack, const void **base, size_t *size);
WEAK void __asan_unpoison_memory_region(const void *start, size_t size);

WEAK void __lsan_register_root_region(const void *start, size_t size);
WEAK void __lsan_unregister_root_region(const void *start, size_t size);

/* Goes just before an atomic that releases @word, if another thread may use the program's data. */
static inline void wda_announce_release(const void *word)
{
	if (__builtin_expect(!!__tsan_release, 0))
		__tsan_release(word);
}

/* Goes just after the atomic that acquires it. */
static inline void wda_announce_acquire(const void *word)
{
	if (__builtin_expect(!!__tsan_acquire, 0))
		__tsan_acquire(word);
}

/*
 * Code on a device may order any two of the program's threads, and ThreadSanitizer cannot see it.
 * So once a device runs code, all that is handed to it comes before all that later comes from it.
 */
extern bool wda_device_runs_code;	/* atomic */

static inline void wda_announce_to_device(void)
{
	if (__tsan_release && __atomic_load_n(&wda_device_runs_code, __ATOMIC_RELAXED))
		__tsan_release(&wda_device_runs_code);
}

static inline void wda_announce_from_device(void)
{
	wda_announce_acquire(&wda_device_runs_code);
}

/*
 * Hides all of the calling thread's accesses from ThreadSanitizer, or ends that. It would see a
 * device's memcpy(), but not the atomics that order it with the program.
 */
static inline void wda_hide_accesses(bool hide)
{
	if (AnnotateIgnoreWritesBegin)
		(hide ? AnnotateIgnoreWritesBegin : AnnotateIgnoreWritesEnd)(__FILE__, __LINE__);
}

/* For a mapping in which the program may have its only pointer to some memory. */
static inline void wda_announce_mapped(const void *start, size_t size)
{
	if (__lsan_register_root_region)
		__lsan_register_root_region(start, size);
}

/* The range must be just the same. */
static inline void wda_announce_unmapped(const void *start, size_t size)
{
	if (__lsan_unregister_root_region)
		__lsan_unregister_root_region(start, size);
}

#endif /* WDA_CHECKERS_H */
