/* SPDX-License-Identifier: GPL-2.0-or-later OR MIT */
/*
 * A worker's RV64GC processor. Nothing in it outlasts a slice except its
 * caches: a thread's registers live in its process, in a struct wda_context.
 */
#ifndef _WDE_RV_HART_H
#define _WDE_RV_HART_H

#include "../jit/jit.h"
#include "uapi/wda_ring.h"

#define WDE_HART_PAGES	256
#define WDE_HART_INSNS	4096
#define WDE_HART_TRACES	1024

/* A single in a register has these bits set, or else counts as a NaN. */
#define RV_NAN_BOX	0xffffffff00000000ULL

/* Writes to x0 go here. */
#define WDE_X_DISCARD	32

/*
 * A decoded instruction. A trace is a run of them that is entered at its first,
 * and left at a taken branch or at its last.
 */
struct wde_insn {
	u8 code;
	u8 rd;
	u8 rs1;
	u8 rs2;
	u8 count;		/* instructions of the trace up to this one, inclusive */
	u8 length;		/* in bytes */
	bool first;
	bool is_case;		/* a computed jump that is not a return has led here */
	u64 imm;
	struct wde_insn *next;	/* the trace that it last jumped to */
	u64 pc;
};

/* A page that the thread has used in this slice. */
struct wde_hart_page {
	u64 end;		/* the address of its last byte, or 0 */
	uintptr_t offset;	/* from its addresses to pointers */
};

struct wde_hart {
	u64 x[WDE_X_DISCARD + 1];
	u64 f[32];
	u32 fcsr;
	u32 mode;		/* WDA_MODE_* */
	u64 pc;
	u64 stack_base;
	u64 stack_size;
	u64 stack_room;		/* the size, or all of memory for none */

	struct wde_worker *worker;
	struct wde_queue *queue;
	long credit;		/* instructions that the slice still allows */
	long overhead;		/* the part of what it has spent that was not instructions */

	/* From a load-reserved to its store-conditional; no size means none. */
	u64 reserved_address;
	u64 reserved_value;
	unsigned int reserved_size;

	/* For reading, and for writing */
	struct wde_hart_page pages[2][WDE_HART_PAGES];
	u16 used_pages[2 * WDE_HART_PAGES];
	unsigned int nr_used_pages;

	/* What the decoded code is good for */
	u64 code_owner;
	u64 code_changes;
	u64 code_epoch;

	unsigned int nr_insns;
	u16 traces[WDE_HART_TRACES];
	struct wde_insn insns[WDE_HART_INSNS];

	struct wde_jit_hart jit;
};

#endif /* _WDE_RV_HART_H */
