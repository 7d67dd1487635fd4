// SPDX-License-Identifier: MIT
/* libwda's table of entry points and its names of functions, against plain arrays. */
#include <elf.h>
#include <sanitizer/lsan_interface.h>

#include "../../../lib/wda/offload/offload.h"
#include "../../../lib/runtime/internal.h"
#include "image.h"

#define UNITS		6
#define FUNCTIONS	64
#define ADDRESSES	1024
#define CODE_SIZE	16	/* of each function, with a gap as long after it */

struct image {
	Elf64_Ehdr header;
	int64_t imports;
	int32_t entry_points[FUNCTIONS];
	char code[FUNCTIONS][2 * CODE_SIZE];
	Elf64_Sym symbols[FUNCTIONS];
	char names[FUNCTIONS][sizeof("twin.x")];
	Elf64_Shdr sections[3];
};

/* Each is freed when it goes, as dlclose() would, so that a later use shows. */
static struct loaded {
	struct wda_unit unit;
	struct wda_function functions[FUNCTIONS];
	struct image image;
} *loaded[UNITS];

static struct {
	const struct wda_function *function;
	const void *entry;
} expected[ADDRESSES];

static struct wdrt_image runtime;

static void write_image(struct image *image, size_t count)
{
	image->header.e_entry = offsetof(struct image, imports);
	image->header.e_shoff = offsetof(struct image, sections);
	image->header.e_shnum = ARRAY_SIZE(image->sections);
	image->sections[1] = (Elf64_Shdr) {
		.sh_type = SHT_SYMTAB, .sh_link = 2, .sh_offset = offsetof(struct image, symbols),
		.sh_size = count * sizeof(Elf64_Sym),
	};
	image->sections[2].sh_offset = offsetof(struct image, names);
	for (size_t i = 0; i < count; i++) {
		image->entry_points[i] = (int32_t)(image->code[i] - (char *)&image->imports);
		memcpy(image->names[i], i % 2 ? "twin." : "wdrt_", strlen("twin.") + 1);
		image->names[i][strlen("twin.")] = (char)('0' + i);
		image->symbols[i] = (Elf64_Sym) {
			.st_name = i * sizeof(image->names[i]), .st_info = STT_FUNC,
			.st_value = image->code[i] - (char *)image, .st_size = CODE_SIZE,
		};
	}
}

/* Thread-local N of a unit is at address N. */
static void locate(void **addresses)
{
	addresses[0] = (void *)1;
	addresses[1] = (void *)2;
}

static struct loaded *load(void)
{
	struct loaded *new = calloc(1, sizeof(*new));
	size_t first = pick(ADDRESSES), step = pick(8);

	MUST(new);
	new->unit = (struct wda_unit){
		.size = sizeof(new->unit), .flags = rarely(4) ? WDA_UNIT_RUNTIME : 0,
		.image = &new->image, .functions = new->functions,
		.nr_functions = pick(FUNCTIONS + 1),
		.locate = locate,
	};
	/* Their slots are never used again. */
	if (rarely(64) && rarely(16))
		new->unit.nr_thread_locals = 2;
	write_image(&new->image, new->unit.nr_functions);
	for (size_t i = 0; i < new->unit.nr_functions; i++) {
		size_t at = (first + i * step) % ADDRESSES;

		new->functions[i].address = (void *)(at * CODE_SIZE);
		if (at && !(expected[at].entry && new->unit.flags)) {
			expected[at].function = &new->functions[i];
			expected[at].entry = new->image.code[i];
		}
	}
	wda_unit_register(&new->unit);
	/* A device might still be reading an old table, so none is freed. */
	__lsan_ignore_object(wda_entry_table);
	return new;
}

static void unload(struct loaded **old)
{
	if (!*old)
		return;
	wda_unit_unregister(&(*old)->unit);
	for (size_t i = 0; i < (*old)->unit.nr_functions; i++) {
		size_t at = (uintptr_t)(*old)->functions[i].address / CODE_SIZE;

		if (expected[at].entry == (*old)->image.code[i]) {
			expected[at].entry = NULL;
			reach(LOST_AN_ENTRY);
		}
	}
	free(*old);
	*old = NULL;
}

static void check_entry_point(size_t at)
{
	const struct wda_function *function = NULL;

	MUST(wda_entry_point_of((void *)(at * CODE_SIZE), &function) == expected[at].entry);
	MUST(function == (expected[at].entry ? expected[at].function : NULL));
	if (function)
		reach(FOUND_AN_ENTRY);
}

static void check_unit(const struct loaded *unit)
{
	size_t function = pick(FUNCTIONS), offset = pick(2 * CODE_SIZE);
	const char *name = wda_name_at((uintptr_t)&unit->image.code[function][offset]);
	struct wdrt_local local;

	MUST(!!name == (function < unit->unit.nr_functions && offset < CODE_SIZE));
	if (name) {
		MUST(name[0] == (char)('0' + function) && !name[1]);
		reach(NAMED_A_FUNCTION);
	}
	if (unit->unit.nr_thread_locals) {
		MUST(!wda_thread_locals(&local));
		MUST(local.nr_thread_locals > unit->unit.first_slot + 1);
		MUST(local.thread_locals[unit->unit.first_slot + 1] == (void *)2);
	}
}

/* The runtime's real image, at any address in it or out of it. */
static void check_runtime(void)
{
	uint64_t offset = rarely(8) ? take(8) : pick(runtime.size);
	const char *name = wda_image_name_at(runtime.base, (uintptr_t)runtime.base + offset);

	MUST(!name || (offset < runtime.size && name > runtime.base &&
		       name + strlen(name) < runtime.base + runtime.size));
	if (rarely(64))
		MUST(!wda_is_code(runtime.base + offset % runtime.size) &&
		     wda_is_code(check_runtime));
}

void units_set_up(void)
{
	MUST(!wdrt_load(&runtime));
}

void fuzz_units(void)
{
	check_runtime();
	for (int moves = 0; moves < 64 && has_input(); moves++) {
		struct loaded **unit = &loaded[pick(UNITS)];

		if (!*unit)
			*unit = load();
		else if (rarely(2))
			unload(unit);
		else
			check_unit(*unit);
		check_entry_point(pick(ADDRESSES));
	}
	for (size_t at = pick(8); at < ADDRESSES; at += 8)
		check_entry_point(at);
	for (int i = 0; i < UNITS; i++)
		unload(&loaded[i]);
	if (wda_entry_table && wda_entry_table->mask >= ADDRESSES)
		reach(GREW_THE_TABLE);
}
