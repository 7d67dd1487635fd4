// SPDX-License-Identifier: MIT
/* The units that the process has loaded, and the table of their functions' twins. */
#include <elf.h>
#include <stdlib.h>

#include "offload.h"

#define FIRST_SLOTS	256

#define NEXT(unit)	((unit)->library[0])

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct wda_unit *units;
static unsigned long registrations;
static uint64_t nr_thread_locals;

/* Devices read the table at any time, so an old one is never freed. It doubles each time. */
struct wdrt_twins *wda_twins;
static const struct wda_function **functions;	/* by slot */
static size_t slots_used;

static pthread_key_t locals_key;
static bool have_key;
static __thread struct {
	void **addresses;
	uint64_t count;
	unsigned long registrations;
} locals;

static void take_lock(void)
{
	pthread_mutex_lock(&lock);
}

static void drop_lock(void)
{
	pthread_mutex_unlock(&lock);
}

static void free_locals(void *addresses)
{
	free(addresses);
	memset(&locals, 0, sizeof(locals));
}

static __attribute__((constructor)) void set_up(void)
{
	pthread_atfork(take_lock, drop_lock, drop_lock);
	have_key = !pthread_key_create(&locals_key, free_locals);
}

static size_t slot_of(const struct wdrt_twins *twins, const void *address)
{
	size_t slot = wdrt_hash(address) & twins->mask;

	while (twins->slots[slot].address && twins->slots[slot].address != address)
		slot = (slot + 1) & twins->mask;
	return slot;
}

static bool make_room(size_t more)
{
	size_t old_size = wda_twins ? wda_twins->mask + 1 : 0, size = old_size ?: FIRST_SLOTS;
	const struct wda_function **moved;
	struct wdrt_twins *twins;

	while (size < 2 * (slots_used + more))
		size *= 2;
	if (size == old_size)
		return true;
	twins = calloc(1, sizeof(*twins) + size * sizeof(twins->slots[0]));
	moved = calloc(size, sizeof(void *));
	if (!twins || !moved) {
		free(twins);
		free(moved);
		return false;
	}
	twins->mask = size - 1;
	slots_used = 0;
	for (size_t i = 0; i < old_size; i++) {
		size_t slot = slot_of(twins, wda_twins->slots[i].address);

		if (!wda_twins->slots[i].entry)
			continue;
		twins->slots[slot] = wda_twins->slots[i];
		moved[slot] = functions[i];
		slots_used++;
	}
	free(functions);
	functions = moved;
	__atomic_store_n(&wda_twins, twins, __ATOMIC_RELEASE);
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
	functions[slot] = function;
	__atomic_store_n(&twin->entry, (void *)head + head->twins[index], __ATOMIC_RELEASE);
	__atomic_store_n(&twin->address, function->address, __ATOMIC_RELEASE);
}

/* With no memory for its twins, a unit's functions run on the CPU. */
void wda_unit_register(struct wda_unit *unit)
{
	take_lock();
	unit->first_slot = nr_thread_locals;
	nr_thread_locals += unit->nr_thread_locals;
	NEXT(unit) = units;
	units = unit;
	__atomic_store_n(&registrations, registrations + 1, __ATOMIC_RELAXED);
	if (make_room(unit->nr_functions))
		for (uint32_t i = 0; i < unit->nr_functions; i++)
			add_twin(unit, i);
	drop_lock();
}

void wda_unit_unregister(struct wda_unit *unit)
{
	struct wda_unit *before = NULL, *at;

	take_lock();
	for (at = units; at && at != unit; at = NEXT(at))
		before = at;
	if (at && before)
		NEXT(before) = NEXT(unit);
	else if (at)
		units = NEXT(unit);
	for (uint32_t i = 0; wda_twins && i < unit->nr_functions; i++) {
		size_t slot = slot_of(wda_twins, unit->functions[i].address);

		if (functions[slot] == &unit->functions[i])
			__atomic_store_n(&wda_twins->slots[slot].entry, NULL, __ATOMIC_RELAXED);
	}
	drop_lock();
}

/* The device's code for the function at @address, or NULL. */
const void *wda_twin_of(const void *address, const struct wda_function **function)
{
	const void *twin = NULL;

	take_lock();
	if (wda_twins) {
		size_t slot = slot_of(wda_twins, address);

		twin = wda_twins->slots[slot].entry;
		if (twin && function)
			*function = functions[slot];
	}
	drop_lock();
	return twin;
}

/* The function that has device code at @pc, or NULL. */
const char *wda_name_at(uint64_t pc)
{
	const char *name = NULL;

	take_lock();
	for (const struct wda_unit *unit = units; unit && !name; unit = NEXT(unit))
		name = wda_image_name_at(unit->image, pc);
	drop_lock();
	return name;
}

static bool locate_all(void)
{
	void **addresses = have_key ? calloc(nr_thread_locals + 1, sizeof(void *)) : NULL;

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
	locals.registrations = registrations;
	return true;
}

/* Gives a task the calling thread's thread-locals, until this is next called. */
int wda_thread_locals(struct wdrt_local *local)
{
	bool located = true;

	if (locals.registrations != __atomic_load_n(&registrations, __ATOMIC_RELAXED)) {
		take_lock();
		located = locate_all();
		drop_lock();
	}
	local->thread_locals = locals.addresses;
	local->nr_thread_locals = locals.count;
	return located ? 0 : -ENOMEM;
}
