// SPDX-License-Identifier: MIT
/* Keeps the reason for a thread's last failure. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "internal.h"

static __thread char reason[512];

int wd_fail(int error, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(reason, sizeof(reason), format, args);
	va_end(args);
	errno = error;
	return -error;
}

void *wd_alloc(size_t size)
{
	return calloc(1, size) ?: wd_fail_null(ENOMEM, "out of memory");
}

const char *wd_last_error(void)
{
	return reason;
}
