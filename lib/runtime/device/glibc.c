// SPDX-License-Identifier: MIT
/* Supplies the symbols that the objects taken from glibc need from the rest of that library. */
#include "prototypes.h"
#include "entry-point.h"

const uintptr_t __stack_chk_guard = 0x9d3c61f4a7e25b00;

void __stack_chk_fail(void)
{
	__builtin_trap();
}

ENTRY_POINT(__errno_location, WDRT_ALWAYS)
{
	WORD(0) = (uintptr_t)&errno;
}
