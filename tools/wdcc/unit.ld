/* SPDX-License-Identifier: MIT */
/* One segment whose addresses are its offsets in the file, so that it runs where it lies. */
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
