// SPDX-License-Identifier: MIT
/*
 * Shows a test script the counters of the local device, which exist only inside a process. With
 * this in LD_PRELOAD, each process that used libwda adds them to the file $WD_TEST_COUNTERS when
 * it exits.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "wda.h"

static const char *path;

/* The program may change its environment. */
static void __attribute__((constructor)) find_file(void)
{
	path = getenv("WD_TEST_COUNTERS");
}

static void __attribute__((destructor)) write_counters(void)
{
	typeof(wda_device_counter) *counter = dlsym(RTLD_DEFAULT, "wda_device_counter");
	int fd = counter && path ? open(path, O_WRONLY | O_APPEND) : -1;

	if (fd >= 0)
		dprintf(fd, "jobs %lld\nbytes %lld\ninstructions %lld\n", counter("local", "jobs"),
			counter("local", "bytes"), counter("local", "instructions"));
}
