// SPDX-License-Identifier: MIT
/* Finds zlib's own functions. This library links with it, so they are all there. */
#include <dlfcn.h>
#include <pthread.h>

#include "internal.h"

static struct zlib zlib;

#define FIND(name)	zlib.name = dlsym(RTLD_NEXT, #name);

static void find_all(void)
{
	ZLIB_CALLS(FIND)
}

/* Not a constructor, since another library's may come first and use zlib. */
const struct zlib *real(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, find_all);
	return &zlib;
}
