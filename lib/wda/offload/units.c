// SPDX-License-Identifier: MIT
/* Keeps the list of loaded units, and the table of their device entry points. */
#include <elf.h>

#include "offload.h"

#define FIRST_SLOTS	256

#define NEXT(unit)	((unit)->library[0])

/* A child of fork() resets this lock, so the data must be consistent after every store. */
static struct wda_mutex lock;
static void *units;			/* the first struct wda_unit */
static uint64_t nr_thread_locals;	/* only ever grows; atomic */

/* Devices and threads read the table at any time, so an old one is never freed. */
struct wdrt_entry_table *wda_entry_table;
static size_t slots_used;

/* This follows the slots of a table, and only the CPU reads it. */
struct table_tail {
	struct wdrt_entry_table *older;		/* for leak checkers */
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

static struct table_tail *tail_of(struct wdrt_entry_table *table)
{
	return (struct table_tail *)&table->slots[table->mask + 1];
}

static size_t slot_of(const struct wdrt_entry_table *table, const void *address)
{
	for (size_t slot = wdrt_hash(address) & table->mask;; slot = (slot + 1) & table->mask) {
		const void *there = __atomic_load_n(&table->slots[slot].address, __ATOMIC_ACQUIRE);

		if (!there || there == address)
			return slot;
	}
}

/* Makes room for @more entries, by doubling the table's size if necessary. */
static bool make_room(size_t more)
{
	size_t old_size = wda_entry_table ? wda_entry_table->mask + 1 : 0;
	size_t size = old_size ?: FIRST_SLOTS, used = 0;
	struct wdrt_entry_table *table;

	while (size < 2 * (slots_used + more))
		size *= 2;
	if (size == old_size)
		return true;
	table = calloc(1, sizeof(*table) + sizeof(struct table_tail) +
			  size * (sizeof(table->slots[0]) + sizeof(void *)));
	if (!table)
		return false;
	table->mask = size - 1;
	tail_of(table)->older = wda_entry_table;
	for (size_t i = 0; i < old_size; i++) {
		size_t slot = slot_of(table, wda_entry_table->slots[i].address);

		if (!wda_entry_table->slots[i].entry)
			continue;
		table->slots[slot] = wda_entry_table->slots[i];
		tail_of(table)->functions[slot] = tail_of(wda_entry_table)->functions[i];
		used++;
	}
	__atomic_store_n(&wda_entry_table, table, __ATOMIC_RELEASE);
	slots_used = used;
	return true;
}

/* An empty function can have the same address as the next one, so the later entry wins. */
static void add_entry_point(const struct wda_unit *unit, uint32_t index)
{
	const struct wda_head *head = unit->image + ((const Elf64_Ehdr *)unit->image)->e_entry;
	const struct wda_function *function = &unit->functions[index];
	size_t slot = slot_of(wda_entry_table, function->address);
	struct wdrt_entry_point *point = &wda_entry_table->slots[slot];

	if (!function->address || (point->entry && unit->flags & WDA_UNIT_RUNTIME))
		return;
	slots_used += !point->address;
	__atomic_store_n(&tail_of(wda_entry_table)->functions[slot], function, __ATOMIC_RELAXED);
	__atomic_store_n(&point->entry, (void *)head + head->entry_points[index], __ATOMIC_RELEASE);
	__atomic_store_n(&point->address, function->address, __ATOMIC_RELEASE);
}

/* Returns the link that points to @unit, or NULL if it is not registered. */
static void **link_to(const struct wda_unit *unit)
{
	for (void **link = &units; *link; link = &NEXT((struct wda_unit *)*link))
		if (*link == unit)
			return link;
	return NULL;
}

/* If the table cannot grow, the unit's functions run on the CPU. */
static void add_unit(struct wda_unit *unit)
{
	if (make_room(unit->nr_functions))
		for (uint32_t i = 0; i < unit->nr_functions; i++)
			add_entry_point(unit, i);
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
	if (!(unit->flags & WDA_UNIT_RUNTIME) || !link_to(unit))
		add_unit(unit);
	wda_mutex_unlock(&lock);
	wda_runtime_load_early();
	errno = error;
}

void wda_unit_unregister(struct wda_unit *unit)
{
	void **link;

	UNINTERRUPTED_IN_SCOPE();

	take_lock();
	link = link_to(unit);
	if (link)
		*link = NEXT(unit);
	for (uint32_t i = 0; wda_entry_table && i < unit->nr_functions; i++) {
		size_t slot = slot_of(wda_entry_table, unit->functions[i].address);

		if (tail_of(wda_entry_table)->functions[slot] == &unit->functions[i])
			__atomic_store_n(&wda_entry_table->slots[slot].entry, NULL,
					 __ATOMIC_RELAXED);
	}
	wda_mutex_unlock(&lock);
}

/* Returns the device entry point of the function at @address, or NULL. */
const void *wda_entry_point_of(const void *address, const struct wda_function **function)
{
	struct wdrt_entry_table *table = __atomic_load_n(&wda_entry_table, __ATOMIC_ACQUIRE);
	size_t slot = table ? slot_of(table, address) : 0;
	const void *entry;

	/* Another thread may be filling a free slot, so check the address again. */
	if (!table || __atomic_load_n(&table->slots[slot].address, __ATOMIC_ACQUIRE) != address)
		return NULL;
	entry = __atomic_load_n(&table->slots[slot].entry, __ATOMIC_ACQUIRE);
	if (entry && function)
		*function = __atomic_load_n(&tail_of(table)->functions[slot], __ATOMIC_RELAXED);
	return entry;
}

/* Returns the name of the function whose device code contains @pc, or NULL. */
const char *wda_name_at(uint64_t pc)
{
	const char *name = NULL;

	UNINTERRUPTED_IN_SCOPE();

	take_lock();
	for (const struct wda_unit *unit = units; unit && !name; unit = NEXT(unit))
		name = wda_image_name_at(unit->image, pc);
	wda_mutex_unlock(&lock);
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
	wda_mutex_unlock(&lock);
	return located;
}

/* If this is true, wda_thread_locals() allocates nothing. */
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
