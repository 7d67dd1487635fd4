// SPDX-License-Identifier: MIT
/*
 * The sequences on the host, where the shim is linked in with ld's --wrap.
 * libwda's codec for the CPU keeps a device's rules, and here passes for one.
 * With odd seeds it loses jobs and disappears, and memory runs out.
 */
#include <time.h>

#include "sequences.h"
#include "wda.h"

#define WRAP(name)	typeof(name) real_##name __asm__("__real_" #name);	\
			typeof(name) wrap_##name __asm__("__wrap_" #name)

WRAP(wda_open);
WRAP(wda_queue_device);
WRAP(wda_run);
WRAP(clock_gettime);
WRAP(malloc);
WRAP(calloc);

static uint64_t bytes, jobs;
static time_t seconds;
static __thread unsigned int dice;
static __thread bool upset, in_job;

uint64_t device_bytes(void)
{
	return bytes;
}

uint64_t device_jobs(void)
{
	return jobs;
}

size_t allocated_bytes(void) __asm__("__sanitizer_get_current_allocated_bytes");

size_t memory_in_use(void)
{
	return allocated_bytes();
}

void device_upset(uint64_t seed)
{
	dice = seed;
	upset = seed % 2;
	__atomic_add_fetch(&seconds, 2, __ATOMIC_RELAXED);
}

static bool mishap(int one_in)
{
	return upset && !in_job && !(rand_r(&dice) % one_in);
}

/* A hidden queue would refuse the CPU. */
struct wda_queue *wrap_wda_open(const char *device, unsigned int flags)
{
	return real_wda_open(device, flags & ~WDA_OPEN_HIDDEN);
}

const char *wrap_wda_queue_device(struct wda_queue *queue)
{
	return mishap(5) ? NULL : "stand-in";
}

int wrap_wda_run(struct wda_queue *queue, struct wda_job *job)
{
	int err;

	__atomic_add_fetch(&jobs, 1, __ATOMIC_RELAXED);
	in_job = true;
	err = real_wda_run(queue, job);
	in_job = false;
	if (!mishap(8)) {
		__atomic_add_fetch(&bytes, job->result.consumed, __ATOMIC_RELAXED);
		return err;
	}
	memset(job->dst, 0xee, job->result.produced);
	job->result = (struct wda_result){ .status = WDA_NO_DEVICE };
	return -1;
}

/* The shim soon looks for a device again. In a job, the codec's own calls find none. */
int wrap_clock_gettime(clockid_t clock, struct timespec *now)
{
	*now = (struct timespec){ in_job ? -1 : __atomic_add_fetch(&seconds, mishap(3) || !upset,
								   __ATOMIC_RELAXED) };
	return 0;
}

void *wrap_malloc(size_t size)
{
	return mishap(12) ? NULL : real_malloc(size);
}

void *wrap_calloc(size_t count, size_t size)
{
	return mishap(30) ? NULL : real_calloc(count, size);
}
