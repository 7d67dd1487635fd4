// SPDX-License-Identifier: MIT
/*
 * Allocates tasks with their stacks, between two guard pages. The device checks sp itself, so the
 * guards are only for buffer overruns. These functions are safe in a signal handler.
 */
#include <sys/mman.h>
#include <sys/resource.h>

#include "offload.h"

#define MAX_CALL_STACK_SIZE	(1UL << 30)
#define MIN_CALL_STACK_SIZE	(64UL << 10)
#define SPARES			16

/* A limit on memory is tight unless it has room for this many stacks. */
#define ENOUGH_STACKS		16

/* Free tasks are cached here, since their pages are already present. Access is atomic. */
static struct wda_task *default_spares[SPARES], *large_spares[SPARES];

static rlim_t limit_on(int resource)
{
	struct rlimit limit = { RLIM_INFINITY };

	getrlimit(resource, &limit);
	return limit.rlim_cur;
}

/* A program that has raised its stack limit needs as much stack on the device. */
static size_t call_stack_size(void)
{
	static size_t known;	/* atomic */
	size_t size = __atomic_load_n(&known, __ATOMIC_RELAXED);

	if (size)
		return size;
	size = limit_on(RLIMIT_STACK) & -getpagesize();
	size = MIN(MAX(size, DEFAULT_STACK_SIZE), MAX_CALL_STACK_SIZE);
	__atomic_store_n(&known, size, __ATOMIC_RELAXED);
	return size;
}

/* Returns whether our stacks and the runtime would use up memory that the program may need. */
bool wda_memory_is_tight(void)
{
	rlim_t enough = ENOUGH_STACKS * call_stack_size();

	return limit_on(RLIMIT_AS) < enough || limit_on(RLIMIT_DATA) < enough;
}

/* Returns the cache for this stack size, or NULL if such tasks are not cached. */
static struct wda_task **spares_for(size_t stack_size)
{
	if (stack_size == DEFAULT_STACK_SIZE)
		return default_spares;
	return stack_size == call_stack_size() ? large_spares : NULL;
}

static size_t task_size(void)
{
	return roundup(sizeof(struct wda_task), getpagesize());
}

static struct wda_task *create(size_t stack_size)
{
	size_t guard = getpagesize(), inside = task_size() + stack_size;
	uint8_t *area = mmap(NULL, inside + 2 * guard, PROT_NONE,
			     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
	struct wda_task *task;

	if (area == MAP_FAILED)
		return NULL;
	if (mprotect(area + guard, inside, PROT_READ | PROT_WRITE)) {
		munmap(area, inside + 2 * guard);
		return NULL;
	}
	task = (struct wda_task *)(area + guard);
	task->stack = area + guard + task_size();
	task->stack_size = stack_size;
	return task;
}

struct wda_task *wda_task_alloc(size_t stack_size)
{
	struct wda_task **spares = spares_for(stack_size), *task = NULL;

	for (int i = 0; spares && !task && i < SPARES; i++)
		if (__atomic_load_n(&spares[i], __ATOMIC_RELAXED))
			task = __atomic_exchange_n(&spares[i], NULL, __ATOMIC_ACQUIRE);
	task = task ?: create(stack_size);
	if (!task)
		wda_fail(ENOMEM, "no memory for a stack of %zu bytes", stack_size);
	return task;
}

/* If a device is @required, this tries smaller stacks when memory is short. */
struct wda_task *wda_task_alloc_for_call(bool required)
{
	size_t size = call_stack_size();
	struct wda_task *task = wda_task_alloc(size);

	while (!task && required && size / 2 >= MIN_CALL_STACK_SIZE) {
		size = size / 2 & -getpagesize();
		task = wda_task_alloc(size);
	}
	return task;
}

void wda_task_free(struct wda_task *task)
{
	struct wda_task **spares = spares_for(task->stack_size);
	size_t guard;

	for (int i = 0; spares && i < SPARES; i++) {
		struct wda_task *none = NULL;

		if (__atomic_compare_exchange_n(&spares[i], &none, task, false, __ATOMIC_RELEASE,
						__ATOMIC_RELAXED))
			return;
	}
	guard = getpagesize();
	munmap((uint8_t *)task - guard, task_size() + task->stack_size + 2 * guard);
}
