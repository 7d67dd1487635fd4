// SPDX-License-Identifier: GPL-2.0-or-later OR MIT
/*
 * The interpreter's loop. The compiler copies its one computed goto into each
 * instruction, so that each has a prediction of its own. Instructions are
 * counted, and the slice checked, only where a trace is left.
 */
#include "float.h"
#include "rv.h"

#define RD	(hart->x[insn->rd])
#define RS1	(hart->x[insn->rs1])
#define RS2	(hart->x[insn->rs2])

/* A copy of a constant size is one access at any alignment, and keeps the CPU's own order. */
static __always_inline bool load(struct wde_hart *hart, const struct wde_insn *insn,
				 unsigned int size, u64 *value)
{
	u64 address = RS1 + insn->imm;
	void *host;

	if (!wde_rv_point(wde_rv_slot(hart, address, false), address, size, &host))
		return false;
	*value = 0;
	__builtin_memcpy(value, host, size);
	return true;
}

static __always_inline bool store(struct wde_hart *hart, const struct wde_insn *insn,
				  unsigned int size, u64 value)
{
	u64 address = RS1 + insn->imm;
	void *host;

	if (!wde_rv_point(wde_rv_slot(hart, address, true), address, size, &host))
		return false;
	__builtin_memcpy(host, &value, size);
	return true;
}

static inline u64 high(u64 a, u64 b)
{
	return (u128)a * b >> 64;
}

static inline u64 if_negative(u64 condition, u64 value)
{
	return (s64)condition < 0 ? value : 0;
}

static inline bool sp_is_good(const struct wde_hart *hart)
{
	return hart->x[RV_SP] - hart->stack_base <= hart->stack_room;
}

/* The thread has got as far as @insn, which is still to run. */
static void wde_rv_stop_before(struct wde_hart *hart, const struct wde_insn *insn)
{
	hart->pc = insn->pc;
	hart->credit -= insn->count - 1;
}

static void wde_rv_stop_after(struct wde_hart *hart, const struct wde_insn *insn)
{
	hart->pc = insn->pc + insn->length;
	hart->credit -= insn->count;
}

static enum wde_step wde_rv_trap(struct wde_hart *hart, const struct wde_insn *insn,
				 enum wda_status status)
{
	wde_rv_stop_before(hart, insn);
	return wde_job_end(&hart->queue->job, status);
}

/* Runs one trace at least, and yields when the credit is spent or it meets compiled code. */
enum wde_step wde_rv_run(struct wde_hart *hart)
{
	static const void *const labels[RV_CODES] __annotate_jump_table = {
		[RV_ILLEGAL] = &&rv_illegal, [RV_ECALL] = &&rv_ecall, [RV_EBREAK] = &&rv_ebreak,
		[RV_FENCE] = &&rv_fence, [RV_FULL_FENCE] = &&rv_full_fence,
		[RV_FENCE_I] = &&rv_fence_i, [RV_FLOAT] = &&rv_float, [RV_ATOMIC] = &&rv_atomic,
		[RV_CHECK_SP] = &&rv_check_sp, [RV_MOVE_SP] = &&rv_move_sp, [RV_JAL] = &&rv_jal,
		[RV_JALR] = &&rv_jalr, [RV_BEQ] = &&rv_beq, [RV_BNE] = &&rv_bne,
		[RV_BLT] = &&rv_blt, [RV_BGE] = &&rv_bge, [RV_BLTU] = &&rv_bltu,
		[RV_BGEU] = &&rv_bgeu, [RV_LB] = &&rv_lb, [RV_LH] = &&rv_lh, [RV_LW] = &&rv_lw,
		[RV_LD] = &&rv_ld, [RV_LBU] = &&rv_lbu, [RV_LHU] = &&rv_lhu, [RV_LWU] = &&rv_lwu,
		[RV_FLW] = &&rv_flw, [RV_FLD] = &&rv_fld, [RV_SB] = &&rv_sb, [RV_SH] = &&rv_sh,
		[RV_SW] = &&rv_sw, [RV_SD] = &&rv_sd, [RV_FSW] = &&rv_fsw, [RV_FSD] = &&rv_fsd,
		[RV_LI] = &&rv_li, [RV_ADDI] = &&rv_addi, [RV_SLTI] = &&rv_slti,
		[RV_SLTIU] = &&rv_sltiu, [RV_XORI] = &&rv_xori, [RV_ORI] = &&rv_ori,
		[RV_ANDI] = &&rv_andi, [RV_SLLI] = &&rv_slli, [RV_SRLI] = &&rv_srli,
		[RV_SRAI] = &&rv_srai, [RV_ADDIW] = &&rv_addiw, [RV_SLLIW] = &&rv_slliw,
		[RV_SRLIW] = &&rv_srliw, [RV_SRAIW] = &&rv_sraiw, [RV_ADD] = &&rv_add,
		[RV_SUB] = &&rv_sub, [RV_SLL] = &&rv_sll, [RV_SLT] = &&rv_slt,
		[RV_SLTU] = &&rv_sltu, [RV_XOR] = &&rv_xor, [RV_SRL] = &&rv_srl,
		[RV_SRA] = &&rv_sra, [RV_OR] = &&rv_or, [RV_AND] = &&rv_and, [RV_ADDW] = &&rv_addw,
		[RV_SUBW] = &&rv_subw, [RV_SLLW] = &&rv_sllw, [RV_SRLW] = &&rv_srlw,
		[RV_SRAW] = &&rv_sraw, [RV_MUL] = &&rv_mul, [RV_MULH] = &&rv_mulh,
		[RV_MULHSU] = &&rv_mulhsu, [RV_MULHU] = &&rv_mulhu, [RV_MULW] = &&rv_mulw,
		[RV_SLLI_SRLI] = &&rv_slli_srli, [RV_SLLI_SRAI] = &&rv_slli_srai,
		[RV_SLLI_ADD] = &&rv_slli_add, [RV_DIV ... RV_REMUW] = &&rv_divide,
		[RV_JOB] = &&rv_job, [RV_STACK] = &&rv_stack,
	};
	struct wde_insn *insn = wde_rv_trace(hart, NULL);
	enum wde_outcome outcome;
	u64 value;

	if (!insn)
		return WDE_STEP_MISS;
	for (;; insn++) {
dispatch:
		goto *labels[insn->code];

rv_li:
		RD = insn->imm;
		continue;
rv_addi:
		RD = RS1 + insn->imm;
		continue;
rv_slti:
		RD = (s64)RS1 < (s64)insn->imm;
		continue;
rv_sltiu:
		RD = insn->imm > RS1;
		continue;
rv_xori:
		RD = RS1 ^ insn->imm;
		continue;
rv_ori:
		RD = RS1 | insn->imm;
		continue;
rv_andi:
		RD = RS1 & insn->imm;
		continue;
rv_slli:
		RD = RS1 << insn->imm;
		continue;
rv_srli:
		RD = RS1 >> insn->imm;
		continue;
rv_srai:
		RD = (s64)RS1 >> insn->imm;
		continue;
rv_addiw:
		RD = (s32)(RS1 + insn->imm);
		continue;
rv_slliw:
		RD = (s32)(RS1 << insn->imm);
		continue;
rv_srliw:
		RD = (s32)((u32)RS1 >> insn->imm);
		continue;
rv_sraiw:
		RD = (s32)RS1 >> insn->imm;
		continue;
rv_add:
		RD = RS1 + RS2;
		continue;
rv_sub:
		RD = RS1 - RS2;
		continue;
rv_sll:
		RD = RS1 << RS2 % 64;
		continue;
rv_slt:
		RD = (s64)RS1 < (s64)RS2;
		continue;
rv_sltu:
		RD = RS1 < RS2;
		continue;
rv_xor:
		RD = RS1 ^ RS2;
		continue;
rv_srl:
		RD = RS1 >> RS2 % 64;
		continue;
rv_sra:
		RD = (s64)RS1 >> RS2 % 64;
		continue;
rv_or:
		RD = RS1 | RS2;
		continue;
rv_and:
		RD = RS1 & RS2;
		continue;
rv_addw:
		RD = (s32)(RS1 + RS2);
		continue;
rv_subw:
		RD = (s32)(RS1 - RS2);
		continue;
rv_sllw:
		RD = (s32)(RS1 << RS2 % 32);
		continue;
rv_srlw:
		RD = (s32)((u32)RS1 >> RS2 % 32);
		continue;
rv_sraw:
		RD = (s32)RS1 >> RS2 % 32;
		continue;
rv_mul:
		RD = RS1 * RS2;
		continue;
rv_mulh:
		RD = high(RS1, RS2) - if_negative(RS1, RS2) - if_negative(RS2, RS1);
		continue;
rv_mulhsu:
		RD = high(RS1, RS2) - if_negative(RS1, RS2);
		continue;
rv_mulhu:
		RD = high(RS1, RS2);
		continue;
rv_mulw:
		RD = (s32)(RS1 * RS2);
		continue;
rv_slli_srli:
		RD = RS1 << insn->imm >> insn->rs2;
		continue;
rv_slli_srai:
		RD = (s64)(RS1 << insn->imm) >> insn->rs2;
		continue;
rv_slli_add:
		RD = (RS1 << insn->imm) + RS2;
		continue;

rv_lb:
		if (!load(hart, insn, 1, &value))
			goto no_page;
		RD = (s64)(value << 56) >> 56;
		continue;
rv_lh:
		if (!load(hart, insn, 2, &value))
			goto no_page;
		RD = (s16)value;
		continue;
rv_lw:
		if (!load(hart, insn, 4, &value))
			goto no_page;
		RD = (s32)value;
		continue;
rv_ld:
		if (!load(hart, insn, 8, &value))
			goto no_page;
		RD = value;
		continue;
rv_lbu:
		if (!load(hart, insn, 1, &value))
			goto no_page;
		RD = value;
		continue;
rv_lhu:
		if (!load(hart, insn, 2, &value))
			goto no_page;
		RD = value;
		continue;
rv_lwu:
		if (!load(hart, insn, 4, &value))
			goto no_page;
		RD = value;
		continue;
rv_flw:
		if (!load(hart, insn, 4, &value))
			goto no_page;
		hart->f[insn->rd] = value | RV_NAN_BOX;
		continue;
rv_fld:
		if (!load(hart, insn, 8, &value))
			goto no_page;
		hart->f[insn->rd] = value;
		continue;
rv_sb:
		if (!store(hart, insn, 1, RS2))
			goto no_page;
		continue;
rv_sh:
		if (!store(hart, insn, 2, RS2))
			goto no_page;
		continue;
rv_sw:
		if (!store(hart, insn, 4, RS2))
			goto no_page;
		continue;
rv_sd:
		if (!store(hart, insn, 8, RS2))
			goto no_page;
		continue;
rv_fsw:
		if (!store(hart, insn, 4, hart->f[insn->rs2]))
			goto no_page;
		continue;
rv_fsd:
		if (!store(hart, insn, 8, hart->f[insn->rs2]))
			goto no_page;
		continue;

rv_beq:
		if (RS1 == RS2)
			goto taken;
		continue;
rv_bne:
		if (RS1 != RS2)
			goto taken;
		continue;
rv_blt:
		if ((s64)RS1 < (s64)RS2)
			goto taken;
		continue;
rv_bge:
		if ((s64)RS1 >= (s64)RS2)
			goto taken;
		continue;
rv_bltu:
		if (RS1 < RS2)
			goto taken;
		continue;
rv_bgeu:
		if (RS1 >= RS2)
			goto taken;
		continue;
rv_jal:
		RD = insn->pc + insn->length;
taken:
		hart->credit -= insn->count;
		if (likely(insn->next && hart->credit > 0)) {
			insn = insn->next;
			goto dispatch;
		}
		hart->pc = insn->imm;
		goto find;
rv_jalr:
		value = (RS1 + insn->imm) & ~1ULL;
		RD = insn->pc + insn->length;
		hart->credit -= insn->count;
		if (likely(insn->next && insn->next->pc == value && hart->credit > 0)) {
			insn = insn->next;
			goto dispatch;
		}
		hart->pc = value;
find:
		if (hart->credit <= 0 || wde_jit_has_code(hart))
			return WDE_STEP_YIELD;
		insn = wde_rv_trace(hart, insn);
		if (!insn)
			return WDE_STEP_MISS;
		goto dispatch;

rv_move_sp:
		hart->x[RV_SP] += insn->imm;
rv_check_sp:
		if (likely(sp_is_good(hart)))
			continue;
		wde_rv_stop_after(hart, insn);
		return wde_job_end(&hart->queue->job, WDA_STACK_OVERFLOW);
rv_stack:
		wde_rv_set_stack(hart, RS1, RS2);
		continue;
rv_divide:
		if (!wde_rv_divide(hart, insn))
			return wde_rv_trap(hart, insn, WDA_BAD_DIVISION);
		continue;
rv_float:
		if (!wde_rv_float(hart, insn->imm))
			return wde_rv_trap(hart, insn, WDA_ILLEGAL);
		hart->x[0] = 0;
		wde_rv_charge(hart, RV_COST_FLOAT);
		continue;
rv_fence:
		smp_rmb(); /* on x86 and arm64 this also keeps a load before a store */
		smp_wmb(); /* these two are the thread's fence */
		continue;
rv_full_fence:
		smp_mb(); /* the thread's */
		wde_rv_charge(hart, RV_COST_ORDER);
		continue;
rv_fence_i:
		smp_rmb(); /* keeps the load that announced new code before the fetches */
		wde_rv_stop_after(hart, insn);
		wde_rv_drop_code(hart);
		/* For the other workers. */
		hart->code_epoch = ++hart->queue->code_epoch;
		insn = NULL;
		goto find;

rv_atomic:
		outcome = wde_rv_atomic(hart, insn);
		if (outcome == RV_DONE)
			continue;
		wde_rv_stop_before(hart, insn);
		if (outcome != RV_AGAIN)
			return outcome == RV_MISS ? WDE_STEP_MISS : WDE_STEP_DONE;
		insn = NULL;
		goto find;
no_page:
		outcome = wde_rv_access(hart, insn);
		if (outcome == RV_DONE)
			continue;
		if (outcome == RV_AGAIN)
			goto dispatch;
		wde_rv_stop_before(hart, insn);
		return WDE_STEP_MISS;

rv_job:
		wde_rv_stop_before(hart, insn);
		return WDE_STEP_CALL;
rv_ecall:
		hart->credit--;
		return wde_rv_trap(hart, insn, WDA_OK);
rv_ebreak:
		return wde_rv_trap(hart, insn, WDA_BREAKPOINT);
rv_illegal:
		return wde_rv_trap(hart, insn, WDA_ILLEGAL);
	}
}
