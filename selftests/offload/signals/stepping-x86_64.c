// SPDX-License-Identifier: MIT
/* Steps a thread with x86's trap flag. */
#include <stdint.h>

#include "stepping.h"

#ifdef __x86_64__

#define TRAP_FLAG	0x100

void set_stepping(bool on)
{
	uint64_t flags = __builtin_ia32_readeflags_u64();

	__builtin_ia32_writeeflags_u64(on ? flags | TRAP_FLAG : flags & ~TRAP_FLAG);
}

void stop_stepping_in_child(ucontext_t *context)
{
	context->uc_mcontext.gregs[REG_EFL] &= ~TRAP_FLAG;
}

#endif
