// SPDX-License-Identifier: MIT
/* Finds zlib's own functions. This library links with it, so they are all there. */
#include <dlfcn.h>

#include "internal.h"

static struct zlib zlib;
static bool found;	/* atomic */

#define FIND(name)	__atomic_store_n(&zlib.name, dlsym(RTLD_NEXT, #name), __ATOMIC_RELAXED);

/*
 * dlsym() takes the loader's lock, whose holder may be waiting for a thread that calls zlib.
 * So this runs early, and threads that race here each do the work and do not wait.
 */
static void __attribute__((constructor, noinline)) find_all(void)
{
	if (__atomic_load_n(&found, __ATOMIC_ACQUIRE))
		return;
	ZLIB_CALLS(FIND)
	__atomic_store_n(&found, true, __ATOMIC_RELEASE);
}

const struct zlib *real(void)
{
	/* Another library's constructor may come before ours. */
	if (!__atomic_load_n(&found, __ATOMIC_ACQUIRE))
		find_all();
	return &zlib;
}
