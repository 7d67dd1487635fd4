/* SPDX-License-Identifier: GPL-2.0-or-later OR MIT */
/* What the interpreter's files share. */
#ifndef _WDE_RV_H
#define _WDE_RV_H

#include "../internal.h"

/* wde_insn.code. Unless noted, the fields are the instruction's own. */
enum wde_code {
	RV_ILLEGAL,
	RV_ECALL,
	RV_EBREAK,
	RV_JOB,
	RV_STACK,
	RV_FENCE,		/* orders all but a store before a load */
	RV_FULL_FENCE,
	RV_FENCE_I,
	RV_FLOAT,		/* imm is the instruction */
	RV_ATOMIC,		/* likewise */
	RV_CHECK_SP,		/* follows whatever else writes sp */
	RV_MOVE_SP,		/* addi sp, sp, imm, and the check */

	/* imm is the target's address, except in RV_JALR. */
	RV_JAL, RV_JALR, RV_BEQ, RV_BNE, RV_BLT, RV_BGE, RV_BLTU, RV_BGEU,

	RV_LB, RV_LH, RV_LW, RV_LD, RV_LBU, RV_LHU, RV_LWU, RV_FLW, RV_FLD,
	RV_SB, RV_SH, RV_SW, RV_SD, RV_FSW, RV_FSD,

	RV_LI,			/* lui and auipc too; imm is the value */
	RV_ADDI, RV_SLTI, RV_SLTIU, RV_XORI, RV_ORI, RV_ANDI, RV_SLLI, RV_SRLI, RV_SRAI,
	RV_ADDIW, RV_SLLIW, RV_SRLIW, RV_SRAIW,
	RV_ADD, RV_SUB, RV_SLL, RV_SLT, RV_SLTU, RV_XOR, RV_SRL, RV_SRA, RV_OR, RV_AND,
	RV_ADDW, RV_SUBW, RV_SLLW, RV_SRLW, RV_SRAW,
	RV_MUL, RV_MULH, RV_MULHSU, RV_MULHU, RV_MULW,
	RV_DIV, RV_DIVU, RV_REM, RV_REMU, RV_DIVW, RV_DIVUW, RV_REMW, RV_REMUW,

	/* Two instructions that write one register */
	RV_SLLI_SRLI,		/* left by imm, and right by rs2 */
	RV_SLLI_SRAI,
	RV_SLLI_ADD,		/* rs1 << imm, plus rs2 */

	RV_CODES
};

/* Of an instruction that the main loop leaves to a function */
enum wde_outcome {
	RV_DONE,
	RV_AGAIN,
	RV_MISS,
	RV_ENDED,		/* the job has its status */
};

#define RV_RA		1
#define RV_SP		2

/* What slower things cost, in simple instructions. It keeps any code's slice short. */
#define RV_COST_DECODE	8
#define RV_COST_DIVIDE	4
#define RV_COST_FLOAT	16
#define RV_COST_ORDER	16
#define RV_COST_PAGE	32

static inline void wde_rv_charge(struct wde_hart *hart, long cost)
{
	hart->credit -= cost;
	hart->overhead += cost;
}

static inline void wde_rv_set_stack(struct wde_hart *hart, u64 base, u64 size)
{
	hart->stack_base = base;
	hart->stack_size = size;
	hart->stack_room = size ?: ~0ULL;
}

static inline bool wde_rv_is_compressed(u32 word)
{
	return (word & 3) != 3;
}

static inline bool wde_rv_is_branch(u8 code)
{
	return code >= RV_BEQ && code <= RV_BGEU;
}

static inline bool wde_rv_ends_trace(u8 code)
{
	return code == RV_JAL || code == RV_JALR || code == RV_ECALL || code == RV_EBREAK ||
	       code == RV_JOB || code == RV_FENCE_I || code == RV_ILLEGAL;
}

/* decode.c */
void wde_rv_decode(struct wde_insn *insn, u32 word, u64 pc);
unsigned int wde_rv_access_size(u8 code);
bool wde_rv_writes_float(const struct wde_insn *insn);
bool wde_rv_fuse(struct wde_insn *first, const struct wde_insn *second);

/* trace.c */
struct wde_insn *wde_rv_find_trace(struct wde_hart *hart, u64 pc);
struct wde_insn *wde_rv_trace(struct wde_hart *hart, struct wde_insn *from);
void wde_rv_unlink_traces(struct wde_hart *hart);

/* The code in memory may have changed. */
static inline void wde_rv_drop_code(struct wde_hart *hart)
{
	hart->nr_insns = 0;
	wde_jit_drop_code(hart);
}

/* memory.c */
u8 *wde_rv_peek_page(struct wde_hart *hart, u64 address);
u8 *wde_rv_page(struct wde_hart *hart, u64 address, bool write);
enum wde_outcome wde_rv_access(struct wde_hart *hart, const struct wde_insn *insn);
void wde_rv_drop_pages(struct wde_hart *hart);

static __always_inline struct wde_hart_page *wde_rv_slot(struct wde_hart *hart, u64 address,
							 bool write)
{
	return &hart->pages[write][(address >> WDE_PAGE_SHIFT) % WDE_HART_PAGES];
}

/* Bytes that run into the next page fail too, since that page has another slot. */
static __always_inline bool wde_rv_point(const struct wde_hart_page *page, u64 address,
					 unsigned int size, void **host)
{
	u64 mismatch = ((address + size - 1) | ~WDE_PAGE_MASK) ^ page->end;

	/* The thread chooses the address, so even a mispredicted access must not use it. */
	*host = (void *)((address + page->offset) & array_index_mask_nospec(mismatch, 1));
	return likely(!mismatch);
}

/* atomic.c */
bool wde_rv_atomic_writes(const struct wde_insn *insn);
enum wde_outcome wde_rv_atomic(struct wde_hart *hart, const struct wde_insn *insn);

/* divide.c */
bool wde_rv_divide(struct wde_hart *hart, const struct wde_insn *insn);

/* run.c */
enum wde_step wde_rv_run(struct wde_hart *hart);

/* ../jit/run.c */
#ifdef __KERNEL__
#define wde_jit_run	wde_rv_run
#else
enum wde_step wde_jit_run(struct wde_hart *hart);
#endif

#endif /* _WDE_RV_H */
