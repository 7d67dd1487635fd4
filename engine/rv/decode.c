// SPDX-License-Identifier: GPL-2.0-or-later OR MIT
/* Decodes an instruction into the form that the interpreter runs. */
#include "compressed.h"
#include "float.h"
#include "rv.h"

#define ECALL		0x00000073
#define EBREAK		0x00100073
#define SOURCES		0x01ff8000	/* rs1 and rs2 */
#define FENCE_TSO	0x8
#define FENCE_STORES	0x5	/* w and o */
#define FENCE_LOADS	0xa	/* r and i */

/* By funct3. A gap is RV_ILLEGAL. */
static const u8 branches[8] = { RV_BEQ, RV_BNE, 0, 0, RV_BLT, RV_BGE, RV_BLTU, RV_BGEU };
static const u8 loads[8] = { RV_LB, RV_LH, RV_LW, RV_LD, RV_LBU, RV_LHU, RV_LWU };
static const u8 stores[8] = { RV_SB, RV_SH, RV_SW, RV_SD };
static const u8 float_loads[8] = { [2] = RV_FLW, RV_FLD };
static const u8 float_stores[8] = { [2] = RV_FSW, RV_FSD };

/* The rows are for a funct7 of 0, 0x20 and 1. */
static const u8 immediates[3][8] = {
	{ RV_ADDI, RV_SLLI, RV_SLTI, RV_SLTIU, RV_XORI, RV_SRLI, RV_ORI, RV_ANDI },
	{ [5] = RV_SRAI },
};

static const u8 word_immediates[3][8] = {
	{ RV_ADDIW, RV_SLLIW, [5] = RV_SRLIW },
	{ [5] = RV_SRAIW },
};

static const u8 registers[3][8] = {
	{ RV_ADD, RV_SLL, RV_SLT, RV_SLTU, RV_XOR, RV_SRL, RV_OR, RV_AND },
	{ RV_SUB, [5] = RV_SRA },
	{ RV_MUL, RV_MULH, RV_MULHSU, RV_MULHU, RV_DIV, RV_DIVU, RV_REM, RV_REMU },
};

static const u8 word_registers[3][8] = {
	{ RV_ADDW, RV_SLLW, [5] = RV_SRLW },
	{ RV_SUBW, [5] = RV_SRAW },
	{ RV_MULW, [4] = RV_DIVW, RV_DIVUW, RV_REMW, RV_REMUW },
};

static inline u32 field(u32 word, int low, int bits)
{
	return word >> low & ((1U << bits) - 1);
}

/* The instruction's top bit, from bit @at of an immediate upwards. */
static inline u64 sign(u32 word, int at)
{
	return word >> 31 ? ~0ULL << at : 0;
}

static u8 wde_decode_functs(const u8 table[3][8], u32 funct7, u32 funct3)
{
	if (funct7 > 1 && funct7 != 0x20)
		return RV_ILLEGAL;
	return table[funct7 == 1 ? 2 : !!funct7][funct3];
}

/* A shift's amount has @shift_bits, and what is left of the immediate is its funct7. */
static u8 wde_decode_immediate(struct wde_insn *insn, u32 word, const u8 table[3][8],
			       int shift_bits)
{
	u32 funct3 = field(word, 12, 3);

	if (funct3 % 4 != 1)
		return table[0][funct3];
	insn->imm = field(word, 20, shift_bits);
	return wde_decode_functs(table, word >> (20 + shift_bits) << (shift_bits - 5), funct3);
}

static u8 wde_decode_fence(u32 word)
{
	if (field(word, 12, 3))
		return field(word, 12, 3) == 1 ? RV_FENCE_I : RV_ILLEGAL;
	if (word >> 28 != FENCE_TSO && word >> 24 & FENCE_STORES && word >> 20 & FENCE_LOADS)
		return RV_FULL_FENCE;
	return RV_FENCE;
}

/* On entry, insn->imm is the immediate of an I-type instruction. */
static u8 wde_decode_opcode(struct wde_insn *insn, u32 word, u64 pc)
{
	u32 funct3 = field(word, 12, 3), opcode = field(word, 0, 7);

	switch (opcode) {
	case 0x03:
		return loads[funct3];
	case 0x07:
		insn->rd = field(word, 7, 5);
		return float_loads[funct3];
	case 0x0b:
		if (word == WDA_INSN_JOB)
			return RV_JOB;
		return (word & ~SOURCES) == WDA_INSN_STACK ? RV_STACK : RV_ILLEGAL;
	case 0x0f:
		insn->rd = WDE_X_DISCARD;
		return wde_decode_fence(word);
	case 0x13:
		return wde_decode_immediate(insn, word, immediates, 6);
	case 0x1b:
		return wde_decode_immediate(insn, word, word_immediates, 5);
	case 0x17:
	case 0x37:
		insn->imm = (sign(word, 31) | (word & ~0xfffU)) + (opcode == 0x17 ? pc : 0);
		return RV_LI;
	case 0x23:
	case 0x27:
		insn->imm = sign(word, 11) | field(word, 25, 6) << 5 | field(word, 7, 5);
		insn->rd = WDE_X_DISCARD;
		return opcode == 0x23 ? stores[funct3] : float_stores[funct3];
	case 0x2f:
		insn->imm = word;
		return funct3 == 2 || funct3 == 3 ? RV_ATOMIC : RV_ILLEGAL;
	case 0x33:
		return wde_decode_functs(registers, word >> 25, funct3);
	case 0x3b:
		return wde_decode_functs(word_registers, word >> 25, funct3);
	case 0x63:
		insn->imm = pc + (sign(word, 12) | field(word, 7, 1) << 11 |
				  field(word, 25, 6) << 5 | field(word, 8, 4) << 1);
		insn->rd = WDE_X_DISCARD;
		return branches[funct3];
	case 0x67:
		return funct3 ? RV_ILLEGAL : RV_JALR;
	case 0x6f:
		insn->imm = pc + (sign(word, 20) | field(word, 12, 8) << 12 |
				  field(word, 20, 1) << 11 | field(word, 21, 10) << 1);
		return RV_JAL;
	case 0x43:
	case 0x47:
	case 0x4b:
	case 0x4f:
	case 0x53:
	case 0x73:
		insn->imm = word;
		return word == ECALL ? RV_ECALL : word == EBREAK ? RV_EBREAK : RV_FLOAT;
	default:
		return RV_ILLEGAL;
	}
}

/* Leaves the fields that belong to the trace to the caller. */
void wde_rv_decode(struct wde_insn *insn, u32 word, u64 pc)
{
	insn->pc = pc;
	insn->length = wde_rv_is_compressed(word) ? 2 : 4;
	if (wde_rv_is_compressed(word))
		word = wde_rv_expand(word);
	insn->rd = field(word, 7, 5) ?: WDE_X_DISCARD;
	insn->rs1 = field(word, 15, 5);
	insn->rs2 = field(word, 20, 5);
	insn->imm = sign(word, 11) | field(word, 20, 11);
	insn->code = wde_decode_opcode(insn, word, pc);

	if (insn->code == RV_ADDI && insn->rd == RV_SP && insn->rs1 == RV_SP)
		insn->code = RV_MOVE_SP;
	else if (insn->code == RV_ADDI && !insn->rs1)
		insn->code = RV_LI;
}

/* In bytes. It is 0 for all but loads and stores. */
unsigned int wde_rv_access_size(u8 code)
{
	static const u8 sizes[RV_CODES] = {
		[RV_LB] = 1, [RV_LH] = 2, [RV_LW] = 4, [RV_LD] = 8, [RV_FLW] = 4, [RV_FLD] = 8,
		[RV_SB] = 1, [RV_SH] = 2, [RV_SW] = 4, [RV_SD] = 8, [RV_FSW] = 4, [RV_FSD] = 8,
		[RV_LBU] = 1, [RV_LHU] = 2, [RV_LWU] = 4,
	};

	return sizes[code];
}

/* Whether its rd field names a floating-point register. */
bool wde_rv_writes_float(const struct wde_insn *insn)
{
	u32 major = field(insn->imm, 0, 7), funct5 = field(insn->imm, 27, 5);

	if (insn->code != RV_FLOAT)
		return insn->code == RV_FLW || insn->code == RV_FLD;
	if (major != RV_MAJOR_OP_FP)
		return major != RV_MAJOR_SYSTEM;
	return funct5 != RV_FP_COMPARE && funct5 != RV_FP_TO_INTEGER && funct5 != RV_FP_MOVE_TO_X;
}

/*
 * Makes @first do the work of both, if it can. Neither can fault, so the state between them is
 * never visible.
 */
bool wde_rv_fuse(struct wde_insn *first, const struct wde_insn *second)
{
	u8 rd = first->rd;

	if (second->rd != rd || (second->rs1 != rd && second->code != RV_ADD))
		return false;
	if (first->code == RV_LI && second->code == RV_ADDI) {
		first->imm += second->imm;
	} else if (first->code == RV_LI && second->code == RV_ADDIW) {
		first->imm = (s32)(first->imm + second->imm);
	} else if (first->code == RV_LI && second->code == RV_SLLI) {
		first->imm <<= second->imm;
	} else if (first->code == RV_SLLI && (second->code == RV_SRLI || second->code == RV_SRAI)) {
		first->code = second->code == RV_SRLI ? RV_SLLI_SRLI : RV_SLLI_SRAI;
		first->rs2 = second->imm;
	} else if (first->code == RV_SLLI && second->code == RV_ADD &&
		   (second->rs1 == rd) != (second->rs2 == rd)) {
		first->code = RV_SLLI_ADD;
		first->rs2 = second->rs1 == rd ? second->rs2 : second->rs1;
	} else {
		return false;
	}
	return true;
}
