/* SPDX-License-Identifier: GPL-2.0-or-later OR MIT */
/*
 * What the engine and wd-jit agree on. wd-jit's standard input is a stream socket. It sends its
 * version there, and then a reply to each request, until the engine closes the socket.
 *
 * Compiled code keeps a thread's registers in the hart, as the interpreter does. It handles only
 * the common case of each instruction. In any other case it returns before the instruction has
 * had an effect, and the interpreter runs that instruction. So each fault and trap comes from the
 * interpreter.
 */
#ifndef _WDE_JIT_PROTOCOL_H
#define _WDE_JIT_PROTOCOL_H

#include "../env.h"

/* Count up at each change to this file, or to the fields of a hart that compiled code uses. */
#define WDE_JIT_REVISION	2
#define WDE_JIT_VERSION		((u64)WDE_JIT_REVISION << 32 | sizeof(struct wde_hart))

#define WDE_JIT_MAX_INSNS	1024
#define WDE_JIT_MAX_CODE	(1024UL * 1024)

/* Options of a request */
#define WDE_JIT_IDENTITY	0x1	/* each address is its own translation */
#define WDE_JIT_ARM64		0x2	/* the thread has WDA_MODE_ARM64 */
#define WDE_JIT_UNGROUPED	0x4	/* no two accesses share a check */

/* Flags of an instruction */
#define WDE_JIT_ENTRY		0x1	/* must be an entry */
#define WDE_JIT_NO_ENTRY	0x2	/* another region has an entry for it */
#define WDE_JIT_CASE		0x4	/* a switch has led to it */

struct wde_jit_insn {
	u64 pc;
	u64 target;		/* where a jalr will probably go, or 0 */
	u32 word;		/* only the low half, if it is compressed */
	u32 flags;
};

/* A region: any set of instructions. The thread was at the first when the region was chosen. */
struct wde_jit_request {
	u32 options;
	u32 id;
	u32 count;
	struct wde_jit_insn insns[WDE_JIT_MAX_INSNS];
};

/* The code follows. It runs at any address that is a multiple of 4096. */
struct wde_jit_reply {
	u32 size;		/* 0 if the region could not be compiled */
	u32 enter;		/* the offset of a wde_jit_enter */
	u32 function;		/* and that of the region's own code */
	u32 nr_entries;
	u64 entries[WDE_JIT_MAX_INSNS];
};

/* Why compiled code has returned. hart->pc is the next instruction to run. */
enum wde_jit_reason {
	WDE_JIT_JUMPED,		/* to no known target, or with no credit left */
	WDE_JIT_NO_PAGE,
	WDE_JIT_UNCOMMON,
};

union wde_jit_exit {
	u64 bits;
	struct {
		u16 reason;
		u16 uncounted;	/* instructions that ran, and are not yet taken from the credit */
		u32 id;		/* of the region that returned */
	};
};

struct wde_hart;

/* Runs from entry number @index of a region's @function. It returns a union wde_jit_exit. */
typedef u64 wde_jit_enter(struct wde_hart *hart, const void *function, u64 index);

#endif /* _WDE_JIT_PROTOCOL_H */
