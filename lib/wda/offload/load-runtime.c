// SPDX-License-Identifier: MIT
/*
 * Loads libwdrt, the device's runtime. We hold no lock during the load, because the loader's lock
 * may be held by a thread whose constructor is about to call a kernel.
 */
#include "../../common/origin.h"
#include "offload.h"

static const struct wda_services *services;	/* atomic */

/* Returns NULL until the runtime is loaded. */
const struct wda_services *wda_runtime_services(void)
{
	return __atomic_load_n(&services, __ATOMIC_ACQUIRE);
}

/* It is beside libwda. A run path would not do, because a sanitizer's dlopen() loses it. */
static void *open_library(void)
{
	char path[PATH_MAX];

	return dlopen(wda_beside_library(path, WDRT_LIBRARY) ? path : WDRT_LIBRARY, RTLD_NOW);
}

static OFF_PATH int open_runtime(void)
{
	const struct wda_services *found = NULL;
	__typeof__(wdrt_init) *init;
	void *library;
	int err;

	UNINTERRUPTED_IN_SCOPE();

	library = open_library();
	init = library ? dlsym(library, "wdrt_init") : NULL;
	if (!init)
		return wda_fail(ELIBACC, "cannot load the device's runtime: %s", dlerror());
	err = init(&found);
	if (err)
		return wda_fail(ELIBACC, "cannot load the device's runtime: %s", strerror(-err));
	__atomic_store_n(&wda_device_runs_code, true, __ATOMIC_RELAXED);
	__atomic_store_n(&services, found, __ATOMIC_RELEASE);
	return 0;
}

int wda_runtime_load(void)
{
	return wda_runtime_services() ? 0 : open_runtime();
}

static bool will_be_needed(void)
{
	const char *wanted = wda_wanted_device(NULL);

	if (!wanted || *wanted)
		return wanted && strcmp(wanted, HOST_NAME) != 0;
	return !wda_memory_is_tight() && wda_has_hardware();
}

/*
 * A unit's constructor calls this. Loading at the first kernel call can be too late: the program
 * may have changed its root, or a constructor may be waiting for the caller. If the load fails
 * here, that first call tries again and reports the error.
 */
void wda_runtime_load_early(void)
{
	static bool tried;	/* atomic */
	struct wda_saved_error saved;

	if (__atomic_exchange_n(&tried, true, __ATOMIC_RELAXED))
		return;
	wda_error_save(&saved);
	if (will_be_needed())
		wda_runtime_load();
	wda_error_restore(&saved);
}
