// SPDX-License-Identifier: MIT
/* Makes the process's one embedded device when it is first named. It is never freed. */
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "local.h"

/* A container's quota may be far below its number of CPUs. */
#define MAX_DEFAULT_WORKERS	8

/* With five levels of page tables. */
#define USER_SPACE_END		(1ULL << 56)

static struct local_device *the_device;	/* atomic */

struct local_device *local_device_current(void)
{
	struct local_device *device = __atomic_load_n(&the_device, __ATOMIC_ACQUIRE);

	wda_announce_acquire(&the_device);
	return device;
}

/* The parent's threads are gone, and may have held any lock of its device. */
void wda_local_after_fork(void)
{
	the_device = NULL;
	local_threads_after_fork();
}

static int usable_cpus(void)
{
	cpu_set_t cpus;

	return sched_getaffinity(0, sizeof(cpus), &cpus) ? CPU_SETSIZE : CPU_COUNT(&cpus);
}

/* By default, half of the CPUs are left to the program. Returns 0 for a bad setting. */
static unsigned int workers_wanted(void)
{
	const char *text = secure_getenv(LOCAL_WORKERS_VARIABLE);
	unsigned long count = usable_cpus() / 2;
	char *end;

	if (!text || !*text)
		return MIN(count, MAX_DEFAULT_WORKERS) ?: 1;
	count = strtoul(text, &end, 10);
	return *end || count > WDE_MAX_WORKERS ? 0 : count;
}

/* Returns NULL with errno set, which is EINVAL for a bad setting. */
struct local_device *local_device_get(void)
{
	struct local_device *device = local_device_current(), *first = NULL;
	unsigned int workers;
	size_t size;
	int policy;

	if (device)
		return device;
	workers = workers_wanted();
	policy = local_compiler_policy();
	if (!workers || policy < 0) {
		errno = EINVAL;
		return NULL;
	}
	size = sizeof(*device) + workers * sizeof(device->workers[0]);
	device = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (device == MAP_FAILED)
		return NULL;
	wde_engine_init(&device->engine, device->workers, workers, USER_SPACE_END, 0);
	wde_jit_enable(&device->engine, policy, true);
	wde_space_init(&device->space, &device->engine);
	device->may_poll = usable_cpus() > 1;
	device->free_workers = ~0ULL >> (64 - workers);
	pthread_mutex_init(&device->fault_lock, NULL);
	pthread_mutex_init(&device->threads_lock, NULL);
	pthread_cond_init(&device->work, NULL);

	wda_announce_release(&the_device);
	if (__atomic_compare_exchange_n(&the_device, &first, device, false, __ATOMIC_RELEASE,
					__ATOMIC_ACQUIRE))
		return device;
	munmap(device, size);
	return local_device_current();
}

void wda_local_read_stats(struct wde_stats *stats)
{
	struct local_device *device = local_device_current();

	*stats = (struct wde_stats){ 0 };
	if (device)
		wde_engine_read_stats(&device->engine, stats);
}

u64 wde_backend_clock(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

void wde_backend_sleep(void)
{
	usleep(20);
}

bool wde_backend_may_poll(void)
{
	return local_device_current()->may_poll;
}

/* The page tables have seen the store already. */
void wde_backend_wrote(void *host, size_t len)
{
}

/* There is no administrator to tell: the job's status says it all. */
void wde_backend_report(struct wde_queue *queue)
{
}
