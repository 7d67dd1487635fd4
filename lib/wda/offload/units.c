// SPDX-License-Identifier: MIT
/* The units that the process has loaded, and the table of their functions' twins. */
#include <elf.h>
#include <stdlib.h>

#include "offload.h"

#define FIRST_SLOTS	256

#define NEXT(unit)	((unit)->library[0])

/* A child of fork() does not wait for it, so what it guards is whole after every store. */
static struct wda_mutex lock;
static struct wda_unit *units;
static uint64_t nr_thread_locals;	/* only ever grows; atomic */

/* Devices and threads read the table at any time, so an old one is never freed. */
struct wdrt_twins *wda_twins;
static size_t slots_used;

/* What follows a table's slots, for the CPU alone. */
struct table_tail {
	struct wdrt_twins *older;		/* for leak checkers */
	const struct wda_function *functions[];	/* by slot; atomic */
};

static pthread_key_t locals_key;
static bool have_key;
static __thread struct {
	void **addresses;
	uint64_t count;
} locals __attribute__((tls_model("initial-exec")));

static void take_lock(void)
{
	wda_watch_forks();
	wda_mutex_lock(&lock);
}

static void drop_lock(void)
{
	wda_mutex_unlock(&lock);
}

static void repair_after_fork(void)
{
	lock = (struct wda_mutex){ 0 };
}

WDA_FORK_HOOK(.repair = repair_after_fork);

static void free_locals(void *addresses)
{
	UNINTERRUPTED_IN_SCOPE();

	memset(&locals, 0, sizeof(locals));
	free(addresses);
}

static struct table_tail *tail_of(struct wdrt_twins *twins)
{
	return (struct table_tail *)&twins->slots[twins->mask + 1];
}

static size_t slot_of(const struct wdrt_twins *twins, const void *address)
{
	for (size_t slot = wdrt_hash(address) & twins->mask;; slot = (slot + 1) & twins->mask) {
		const void *there = __atomic_load_n(&twins->slots[slot].address, __ATOMIC_ACQUIRE);

		if (!there || there == address)
			return slot;
	}
}

/* The table doubles each time. */
static bool make_room(size_t more)
{
	size_t old_size = wda_twins ? wda_twins->mask + 1 : 0, size = old_size ?: FIRST_SLOTS;
	struct wdrt_twins *twins;
	size_t used = 0;

	while (size < 2 * (slots_used + more))
		size *= 2;
	if (size == old_size)
		return true;
	twins = calloc(1, sizeof(*twins) + sizeof(struct table_tail) +
			  size * (sizeof(twins->slots[0]) + sizeof(void *)));
	if (!twins)
		return false;
	twins->mask = size - 1;
	tail_of(twins)->older = wda_twins;
	for (size_t i = 0; i < old_size; i++) {
		size_t slot = slot_of(twins, wda_twins->slots[i].address);

		if (!wda_twins->slots[i].entry)
			continue;
		twins->slots[slot] = wda_twins->slots[i];
		tail_of(twins)->functions[slot] = tail_of(wda_twins)->functions[i];
		used++;
	}
	__atomic_store_n(&wda_twins, twins, __ATOMIC_RELEASE);
	slots_used = used;
	return true;
}

/* Only an empty function shares its address, with the next one: so the later wins. */
static void add_twin(const struct wda_unit *unit, uint32_t index)
{
	const struct wda_head *head = unit->image + ((const Elf64_Ehdr *)unit->image)->e_entry;
	const struct wda_function *function = &unit->functions[index];
	size_t slot = slot_of(wda_twins, function->address);
	struct wdrt_twin *twin = &wda_twins->slots[slot];

	if (!function->address || (twin->entry && unit->flags & WDA_UNIT_RUNTIME))
		return;
	slots_used += !twin->address;
	__atomic_store_n(&tail_of(wda_twins)->functions[slot], function, __ATOMIC_RELAXED);
	__atomic_store_n(&twin->entry, (void *)head + head->twins[index], __ATOMIC_RELEASE);
	__atomic_store_n(&twin->address, function->address, __ATOMIC_RELEASE);
}

static bool is_registered(const struct wda_unit *unit)
{
	const struct wda_unit *at = units;

	while (at && at != unit)
		at = NEXT(at);
	return at;
}

/* With no memory for its twins, a unit's functions run on the CPU. */
static void add_unit(struct wda_unit *unit)
{
	if (make_room(unit->nr_functions))
		for (uint32_t i = 0; i < unit->nr_functions; i++)
			add_twin(unit, i);
	unit->first_slot = nr_thread_locals;
	__atomic_store_n(&nr_thread_locals, nr_thread_locals + unit->nr_thread_locals,
			 __ATOMIC_RELAXED);
	NEXT(unit) = units;
	__atomic_store_n(&units, unit, __ATOMIC_RELEASE);
}

void wda_unit_register(struct wda_unit *unit)
{
	int error = errno;

	UNINTERRUPTED_IN_SCOPE();

	take_lock();
	/* Several threads may be loading the runtime. */
	if (!(unit->flags & WDA_UNIT_RUNTIME) || !is_registered(unit))
		add_unit(unit);
	drop_lock();
	wda_runtime_load_early();
	errno = error;
}

void wda_unit_unregister(struct wda_unit *unit)
{
	struct wda_unit *before = NULL, *at;

	UNINTERRUPTED_IN_SCOPE();

	take_lock();
	for (at = units; at && at != unit; at = NEXT(at))
		before = at;
	if (at && before)
		NEXT(before) = NEXT(unit);
	else if (at)
		units = NEXT(unit);
	for (uint32_t i = 0; wda_twins && i < unit->nr_functions; i++) {
		size_t slot = slot_of(wda_twins, unit->functions[i].address);

		if (tail_of(wda_twins)->functions[slot] == &unit->functions[i])
			__atomic_store_n(&wda_twins->slots[slot].entry, NULL, __ATOMIC_RELAXED);
	}
	drop_lock();
}

/* The device's code for the function at @address, or NULL. */
const void *wda_twin_of(const void *address, const struct wda_function **function)
{
	struct wdrt_twins *twins = __atomic_load_n(&wda_twins, __ATOMIC_ACQUIRE);
	size_t slot = twins ? slot_of(twins, address) : 0;
	const void *twin;

	/* A free slot may be in the middle of being given to another function. */
	if (!twins || __atomic_load_n(&twins->slots[slot].address, __ATOMIC_ACQUIRE) != address)
		return NULL;
	twin = __atomic_load_n(&twins->slots[slot].entry, __ATOMIC_ACQUIRE);
	if (twin && function)
		*function = __atomic_load_n(&tail_of(twins)->functions[slot], __ATOMIC_RELAXED);
	return twin;
}

/* The function that has device code at @pc, or NULL. */
const char *wda_name_at(uint64_t pc)
{
	const char *name = NULL;

	UNINTERRUPTED_IN_SCOPE();

	take_lock();
	for (const struct wda_unit *unit = units; unit && !name; unit = NEXT(unit))
		name = wda_image_name_at(unit->image, pc);
	drop_lock();
	return name;
}

static bool locate_all(void)
{
	void **addresses;

	have_key = have_key || !pthread_key_create(&locals_key, free_locals);
	addresses = have_key ? calloc(nr_thread_locals, sizeof(void *)) : NULL;
	if (!addresses || pthread_setspecific(locals_key, addresses)) {
		free(addresses);
		return false;
	}
	for (const struct wda_unit *unit = units; unit; unit = NEXT(unit))
		if (unit->nr_thread_locals)
			unit->locate(addresses + unit->first_slot);
	free(locals.addresses);
	locals.addresses = addresses;
	locals.count = nr_thread_locals;
	return true;
}

static OFF_PATH bool update_locals(void)
{
	bool located;

	UNINTERRUPTED_IN_SCOPE();

	take_lock();
	located = locate_all();
	drop_lock();
	return located;
}

/* Then wda_thread_locals() allocates nothing. */
bool wda_thread_locals_are_known(void)
{
	return locals.count == __atomic_load_n(&nr_thread_locals, __ATOMIC_RELAXED);
}

/* Gives a task the calling thread's thread-locals, until this is next called. */
int wda_thread_locals(struct wdrt_local *local)
{
	bool located = wda_thread_locals_are_known() || update_locals();

	local->thread_locals = locals.addresses;
	local->nr_thread_locals = locals.count;
	return located ? 0 : -ENOMEM;
}
