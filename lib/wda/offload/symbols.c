// SPDX-License-Identifier: MIT
/* What lies at an address: a function of a device image, or code of the CPU's. */
#include <link.h>
#include <stdio.h>
#include <stdlib.h>

#include "offload.h"

/* Without what wdcc and the runtime put before a function's name. */
static const char *as_in_source(const char *name)
{
	static const char *const prefixes[] = { "twin.", "wdrt_" };

	for (size_t i = 0; i < sizeof(prefixes) / sizeof(prefixes[0]); i++)
		if (!strncmp(name, prefixes[i], strlen(prefixes[i])))
			return name + strlen(prefixes[i]);
	return name;
}

/* NULL unless @pc is in one of the image's functions. */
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
				return as_in_source(names + symbols[i].st_name);
	}
	return NULL;
}

static int object_has_code(struct dl_phdr_info *object, size_t size, void *address)
{
	for (int i = 0; i < object->dlpi_phnum; i++) {
		const Elf64_Phdr *segment = &object->dlpi_phdr[i];

		if (segment->p_type == PT_LOAD && segment->p_flags & PF_X &&
		    (uintptr_t)address - object->dlpi_addr - segment->p_vaddr < segment->p_memsz)
			return 1;
	}
	return 0;
}

/* For code that a program has made itself. */
static bool is_mapped_executable(uintptr_t address)
{
	FILE *maps = fopen("/proc/self/maps", "rce");
	bool found = false;
	char *line = NULL;
	size_t room = 0;

	if (!maps)
		return false;
	while (!found && getline(&line, &room, maps) > 0) {
		char *at;
		uintptr_t start = strtoull(line, &at, 16), end = strtoull(at + 1, &at, 16);

		found = address >= start && address < end && at[strlen(" rw")] == 'x';
	}
	free(line);
	fclose(maps);
	return found;
}

bool wda_is_code(const void *address)
{
	return dl_iterate_phdr(object_has_code, (void *)address) ||
	       is_mapped_executable((uintptr_t)address);
}
