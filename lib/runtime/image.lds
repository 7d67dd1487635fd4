/* SPDX-License-Identifier: MIT */
/* Links the runtime's image as one segment whose addresses are its offsets in the file. */
#include <features.h>

#define LIBM(name)	*libm.a:name.o(.text)

ENTRY(wda.head)
PHDRS {
	image PT_LOAD FILEHDR PHDRS FLAGS(5);
	errno PT_TLS;
}
SECTIONS {
	. = SIZEOF_HEADERS;
	/* glibc builds these without FMA for x86-64, and with it for RV64 and arm64. */
	.unfused : {
#ifdef WDRT_BESIDE_x86_64
		LIBM(e_acosh) LIBM(s_asinh) LIBM(s_cbrt) LIBM(e_cosh) LIBM(s_erf) LIBM(e_exp2)
		LIBM(e_exp10) LIBM(e_exp10f) LIBM(e_log10)
#if __GLIBC_MINOR__ < 41
		/* From 2.41 on, these round correctly with or without FMA. */
		LIBM(e_acosf) LIBM(e_acoshf) LIBM(e_asinf) LIBM(s_asinhf) LIBM(s_atanf)
		LIBM(e_atan2f) LIBM(s_cbrtf) LIBM(e_coshf) LIBM(s_erff) LIBM(s_expm1f)
		LIBM(e_log10f) LIBM(s_log1pf) LIBM(e_sinhf) LIBM(k_tanf) LIBM(s_tanf)
#endif
#endif
	} :image
	.detours : ALIGN(4) { LONG(0) . += 12K; }
	.text : { *(.text .text.*) }
	.rodata : { *(.rodata .rodata.* .srodata .srodata.* .data.rel.ro .data.rel.ro.*) }
	.got : { *(.got) }
	.exports : { wdrt_exports = .; KEEP(*(.exports)) }
	.rela.dyn : { *(.rela.dyn) }
	.dynamic : { *(.dynamic) }

	/* A struct wdrt_directory, and a struct wda_head. */
	.head : ALIGN(8) {
		QUAD(__GLIBC_MINOR__)
		QUAD(wdrt_call)
		QUAD(wdrt_thread_local_address)
		QUAD(ADDR(.rela.dyn))	QUAD(ADDR(.rela.dyn) + SIZEOF(.rela.dyn))
		QUAD(ADDR(.exports))	QUAD(ADDR(.exports) + SIZEOF(.exports))
		QUAD(ADDR(.unfused))	QUAD(ADDR(.unfused) + SIZEOF(.unfused))
		QUAD(ADDR(.detours))	QUAD(ADDR(.detours) + SIZEOF(.detours))
		QUAD(wda.head + 8)	QUAD(ADDR(.head) + SIZEOF(.head))
		wda.head = .;
		QUAD(0)
		. += 2K;
	}
	.writable : { *(.data .data.* .sdata .sdata.* .bss .bss.* .sbss .sbss.*) }
	.tbss : { *(.tdata .tdata.* .tbss .tbss.*) } :errno
	/DISCARD/ : { *(.eh_frame .comment .note.* .riscv.attributes .dynsym .dynstr .*hash) }
}
ASSERT(SIZEOF(.writable) == 0, "the runtime has writable data")
ASSERT(SIZEOF(.tbss) == 4, "the runtime has a thread-local variable besides errno")
