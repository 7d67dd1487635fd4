// SPDX-License-Identifier: MIT
/* Finds what is at an address: a function in a device image, or code for the CPU. */
#include <dlfcn.h>
#include <link.h>
#include <stdio.h>

#include "offload.h"

/* Removes the prefix that wdcc or the runtime gives to the symbol of an entry point. */
static const char *source_name(const char *name)
{
	static const char *const prefixes[] = { "twin.", "wdrt_" };

	for (size_t i = 0; i < sizeof(prefixes) / sizeof(prefixes[0]); i++)
		if (!strncmp(name, prefixes[i], strlen(prefixes[i])))
			return name + strlen(prefixes[i]);
	return name;
}

/* Returns the name of the image's function that contains @pc, or NULL. */
const char *wda_image_name_at(const void *image, uint64_t pc)
{
	const Elf64_Ehdr *header = image;
	const Elf64_Shdr *sections = image + header->e_shoff;
	uint64_t offset = pc - (uintptr_t)image;

	if (offset >= header->e_shoff)
		return NULL;
	for (const Elf64_Shdr *at = sections; at < sections + header->e_shnum; at++) {
		const Elf64_Sym *symbols = image + at->sh_offset;
		const char *names = image + sections[at->sh_link].sh_offset;

		for (size_t i = 0; at->sh_type == SHT_SYMTAB && i < at->sh_size / sizeof(*symbols);
		     i++)
			if (ELF64_ST_TYPE(symbols[i].st_info) == STT_FUNC &&
			    offset - symbols[i].st_value < symbols[i].st_size)
				return source_name(names + symbols[i].st_name);
	}
	return NULL;
}

/* The first page of a loaded object has its headers, unless a linker script has left them out. */
static bool object_has_code(const struct dl_find_object *object, uintptr_t address)
{
	const Elf64_Ehdr *header = object->dlfo_map_start;
	uintptr_t offset = address - object->dlfo_link_map->l_addr;
	const Elf64_Phdr *segments;

	if (memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
	    header->e_phoff + header->e_phnum * sizeof(*segments) > (size_t)getpagesize())
		return false;
	segments = object->dlfo_map_start + header->e_phoff;
	for (const Elf64_Phdr *at = segments; at < segments + header->e_phnum; at++)
		if (at->p_type == PT_LOAD && at->p_flags & PF_X &&
		    offset - at->p_vaddr < at->p_memsz)
			return true;
	return false;
}

/* Finds code made at run time. If /proc cannot be opened, any readable address is accepted. */
static bool is_mapped_executable(uintptr_t address)
{
	bool found = false;
	char *line = NULL;
	size_t room = 0;
	FILE *maps;

	UNINTERRUPTED_IN_SCOPE();

	maps = fopen("/proc/self/maps", "rce");
	if (!maps)
		return wda_fault_in(address, 1, false);
	while (!found && getline(&line, &room, maps) > 0) {
		char *at;
		uintptr_t start = strtoull(line, &at, 16), end = strtoull(at + 1, &at, 16);

		found = address >= start && address < end && at[strlen(" rw")] == 'x';
	}
	free(line);
	fclose(maps);
	return found;
}

/* dl_iterate_phdr() would take a lock, which a jump or a fork could leave held. */
bool wda_is_code(const void *address)
{
	struct dl_find_object object;

	return (!_dl_find_object((void *)address, &object) &&
		object_has_code(&object, (uintptr_t)address)) ||
	       is_mapped_executable((uintptr_t)address);
}
