// SPDX-License-Identifier: MIT
/* Records a thread's last failure, as an errno and as a message. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "queue.h"

static __thread char reason[REASON_SIZE];

/* A reason that does not fit there is kept whole under this key. */
static __thread bool is_long;
static pthread_key_t long_reason;
static bool have_key;

static __attribute__((constructor)) void set_up(void)
{
	have_key = !pthread_key_create(&long_reason, free);
}

int wda_fail(int error, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(reason, sizeof(reason), format, args);
	va_end(args);
	is_long = false;
	errno = error;
	return -error;
}

int wda_fail_as_libwd(void)
{
	/* A device that has gone is ENODEV, whichever call found it out. */
	return wda_fail(errno == ENXIO ? ENODEV : errno, "%s", wd_last_error());
}

int wda_fail_at_length(int error, const char *text)
{
	char *whole = have_key && strlen(text) >= sizeof(reason) ? strdup(text) : NULL;
	char *old = whole ? pthread_getspecific(long_reason) : NULL;

	wda_fail(error, "%s", text);
	is_long = whole && !pthread_setspecific(long_reason, whole);
	free(is_long ? old : whole);
	errno = error;
	return -error;
}

int wda_no_memory(void)
{
	return wda_fail(ENOMEM, "out of memory");
}

int wda_bad_pointer(uintmax_t address, bool write)
{
	return wda_fail(EFAULT, "bad pointer: cannot %s address 0x%jx", write ? "write" : "read",
			address);
}

/* Returns zeroed memory, or NULL with the error set. */
void *wda_alloc(size_t size)
{
	return calloc(1, size) ?: wda_fail_null(ENOMEM, "out of memory");
}

/* Adds to the reason for the failure that has just been recorded. */
void wda_fail_further(const char *format, ...)
{
	size_t len = strlen(reason);
	va_list args;

	va_start(args, format);
	vsnprintf(reason + len, sizeof(reason) - len, format, args);
	va_end(args);
}

void wda_error_save(struct wda_saved_error *saved)
{
	saved->error = errno;
	saved->is_long = is_long;
	memcpy(saved->reason, reason, sizeof(reason));
}

void wda_error_restore(const struct wda_saved_error *saved)
{
	memcpy(reason, saved->reason, sizeof(reason));
	/* Another long reason may have replaced it since. */
	is_long = saved->is_long &&
		  !strncmp(reason, pthread_getspecific(long_reason), sizeof(reason) - 1);
	errno = saved->error;
}

const char *wda_last_error(void)
{
	return is_long ? pthread_getspecific(long_reason) : reason;
}

static OFF_PATH int explain(const struct wda_job *job)
{
	const struct wda_result *result = &job->result;
	uintmax_t address = (uintptr_t)result->fault_address;

	switch (result->status) {
	case WDA_FAULT:
		return wda_bad_pointer(address, result->flags & WDA_C_WRITE);
	case WDA_OUTPUT_FULL:
		return wda_fail(ENOSPC, "the output does not fit in %zu bytes", job->dst_len);
	case WDA_CORRUPT:
		return wda_fail(EBADMSG, "the compressed data is corrupt");
	case WDA_TRUNCATED:
		return wda_fail(ENODATA, "the compressed data ends too soon");
	case WDA_BAD_OP:
		return wda_fail(EOPNOTSUPP, "there is no operation %u", job->op);
	case WDA_BAD_FIELD:
		if (job->flags & WDA_F_FLUSH && job->dst_len < WDA_FLUSH_ROOM)
			return wda_fail(EINVAL, "a flush needs %d bytes of room", WDA_FLUSH_ROOM);
		return wda_fail(EINVAL,
				"the job has a flag, field or level (0 to 9) that its operation does not take");
	case WDA_OVERLAP:
		return wda_fail(EINVAL, "the source and the destination overlap");
	case WDA_BAD_STREAM:
		return wda_fail(EPROTO,
				"the stream cannot go on: its device was reset, or it needs WDA_F_FIRST to begin or WDA_F_CONTINUE after a job that fell short");
	case WDA_CANCELLED:
		return wda_fail(ECANCELED, "cancelled");
	case WDA_TIMED_OUT:
		return wda_fail(ETIME,
				"ran for longer than the device's max_job_ms in sysfs allows");
	case WDA_HUNG:
		return wda_fail(EIO, "the device hung on this queue, and was reset");
	case WDA_ILLEGAL:
		return wda_fail(EILSEQ, "illegal instruction at address 0x%jx", address);
	case WDA_BREAKPOINT:
		return wda_fail(EILSEQ, "breakpoint at address 0x%jx", address);
	case WDA_MISALIGNED:
		return wda_fail(EFAULT, "misaligned atomic access by the instruction at 0x%jx",
				address);
	case WDA_BAD_DIVISION:
		return wda_fail(EDOM, "integer division by zero, or overflow, at address 0x%jx",
				address);
	case WDA_STACK_OVERFLOW:
		return wda_fail(EOVERFLOW, "stack overflow at address 0x%jx", address);
	case WDA_NO_MEMORY:
		return wda_fail(ENOMEM, "no memory or thread was left to serve a library call");
	case WDA_PENDING:
		return wda_fail(EINPROGRESS, "the job has not finished");
	case WDA_NO_DEVICE:
		return wda_fail(ENODEV, "the device went away or was reset during the job");
	case WDA_FORKED:
		return wda_fail(ECANCELED, "the job is the parent process's");
	default:
		return wda_fail(EIO, "the job ended with the unknown status %u", result->status);
	}
}

int wda_job_error(const struct wda_job *job)
{
	return job->result.status == WDA_OK ? 0 : explain(job);
}
