// SPDX-License-Identifier: MIT
/* Gives the embedded device's engine its compiler, which is installed below libwda's directory. */
#include <limits.h>
#include <valgrind/valgrind.h>

#include "../../common/origin.h"
#include "../../common/spawn.h"
#include "local.h"

#define COMPILER	"warpdrive/wd-jit"

/* Returns -1 for a bad setting. valgrind has no floating-point flags, and cannot start it. */
int local_compiler_policy(void)
{
	const char *name = secure_getenv(LOCAL_JIT_VARIABLE);
	int policy = name && *name ? wde_jit_parse_policy(name) : WDE_JIT_HOT;

	return policy > 0 && RUNNING_ON_VALGRIND ? WDE_JIT_OFF : policy;
}

/* Finding the path may wait for the loader's lock, which a worker must not do. */
static void *compiler_main(void *engine)
{
	char path[PATH_MAX];

	pthread_setname_np(pthread_self(), "wda-jit");
	wde_jit_serve(engine, wda_beside_library(path, COMPILER) ? path : "");
	return NULL;
}

int wde_backend_start_compiler(struct wde_engine *engine)
{
	sigset_t blocked;

	wda_fill_but_faults(&blocked);
	return wda_spawn_detached(&blocked, compiler_main, engine);
}
