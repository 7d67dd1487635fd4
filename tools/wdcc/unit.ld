/* SPDX-License-Identifier: MIT */
/* Links a unit's image as one segment whose addresses are file offsets, so it runs in place. */
ENTRY(wda.head)
PHDRS { image PT_LOAD FILEHDR PHDRS FLAGS(5); }
SECTIONS {
	. = SIZEOF_HEADERS;
	.text : { *(.text .text.*) } :image
	.rodata : { *(.rodata .rodata.* .srodata .srodata.*) } :image
	.writable : { *(.data .data.* .sdata .sdata.* .bss .bss.* .sbss .sbss.* .got) } :image
	/DISCARD/ : { *(.eh_frame .comment .note.* .riscv.attributes .debug_*) }
}
ASSERT(SIZEOF(.writable) == 0, "the device's code has data of its own")
