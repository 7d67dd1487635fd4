// SPDX-License-Identifier: MIT
/* Copies and relocates the embedded image, so that it can run. */
#include <elf.h>
#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#include "internal.h"

asm(".pushsection .rodata\n"
	"wdrt_file: .incbin \"" WDRT_IMAGE "\"\n"
	"wdrt_file_end:\n"
	".popsection");

static int relocate(char *base, struct wdrt_span table)
{
	for (uint64_t at = table.start; at < table.end; at += sizeof(Elf64_Rela)) {
		const Elf64_Rela *rela = (const void *)(base + at);

		if (ELF64_R_TYPE(rela->r_info) != R_RISCV_RELATIVE)
			return -ENOEXEC;
		*(char **)(base + rela->r_offset) = base + rela->r_addend;
	}
	return 0;
}

/* The copy is left writable. */
int wdrt_load(struct wdrt_image *image)
{
	size_t size = (uintptr_t)wdrt_file_end - (uintptr_t)wdrt_file;
	const struct wdrt_directory *directory;
	struct wda_head *head;
	char *base;
	int err;

	base = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE,
		    -1, 0);
	if (base == MAP_FAILED)
		return -errno;
	memcpy(base, wdrt_file, size);
	head = (void *)(base + ((const Elf64_Ehdr *)base)->e_entry);
	directory = (const struct wdrt_directory *)head - 1;

	err = relocate(base, directory->relocations);
	if (!err)
		err = wdrt_unfuse(base, directory->unfused, directory->detours);
	if (err)
		munmap(base, size);
	else
		*image = (struct wdrt_image){ base, size, directory, head };
	return err;
}
