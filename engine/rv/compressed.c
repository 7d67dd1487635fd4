// SPDX-License-Identifier: GPL-2.0-or-later OR MIT
/* RV64C: each 16-bit instruction stands for a 32-bit one. */
#include "compressed.h"

#define X_ZERO		0
#define X_LINK		1
#define X_STACK		2

/* Instructions with all of their operands 0 */
#define RV_LW		0x00002003
#define RV_LD		0x00003003
#define RV_FLD		0x00003007
#define RV_ADDI		0x00000013
#define RV_SLLI		0x00001013
#define RV_SRLI		0x00005013
#define RV_SRAI		0x40005013
#define RV_ANDI		0x00007013
#define RV_ADDIW	0x0000001b
#define RV_SW		0x00002023
#define RV_SD		0x00003023
#define RV_FSD		0x00003027
#define RV_ADD		0x00000033
#define RV_SUB		0x40000033
#define RV_XOR		0x00004033
#define RV_OR		0x00006033
#define RV_AND		0x00007033
#define RV_LUI		0x00000037
#define RV_ADDW		0x0000003b
#define RV_SUBW		0x4000003b
#define RV_BEQ		0x00000063
#define RV_BNE		0x00001063
#define RV_JALR		0x00000067
#define RV_JAL		0x0000006f
#define RV_EBREAK	0x00100073

/* Bits @high to @low of @value, moved so that @low lands on @to. */
static inline u32 bits(u32 value, int high, int low, int to)
{
	return (value >> low & ((2U << (high - low)) - 1)) << to;
}

/* Bit 12 is the sign of every signed immediate. This fills the bits from @to up with it. */
static inline u32 sign_from(u16 half, int to)
{
	return -bits(half, 12, 12, 0) << to;
}

static inline u32 short_register(u16 half, int low)
{
	return 8 + bits(half, low + 2, low, 0);
}

static inline u32 r_type(u32 insn, u32 rd, u32 rs1, u32 rs2)
{
	return insn | rd << 7 | rs1 << 15 | rs2 << 20;
}

static inline u32 i_type(u32 insn, u32 rd, u32 rs1, u32 imm)
{
	return r_type(insn, rd, rs1, 0) | imm << 20;
}

static inline u32 s_type(u32 insn, u32 rs2, u32 rs1, u32 imm)
{
	return r_type(insn, 0, rs1, rs2) | bits(imm, 4, 0, 7) | bits(imm, 11, 5, 25);
}

static u32 wde_rvc_quadrant_0(u16 half)
{
	u32 data = short_register(half, 2), base = short_register(half, 7);
	u32 word = bits(half, 12, 10, 3) | bits(half, 6, 6, 2) | bits(half, 5, 5, 6);
	u32 dword = bits(half, 12, 10, 3) | bits(half, 6, 5, 6);
	u32 imm;

	switch (half >> 13) {
	case 0:
		imm = bits(half, 12, 11, 4) | bits(half, 10, 7, 6) | bits(half, 6, 6, 2) |
		      bits(half, 5, 5, 3);
		return imm ? i_type(RV_ADDI, data, X_STACK, imm) : 0;
	case 1:
		return i_type(RV_FLD, data, base, dword);
	case 2:
		return i_type(RV_LW, data, base, word);
	case 3:
		return i_type(RV_LD, data, base, dword);
	case 5:
		return s_type(RV_FSD, data, base, dword);
	case 6:
		return s_type(RV_SW, data, base, word);
	case 7:
		return s_type(RV_SD, data, base, dword);
	default:
		return 0;
	}
}

static u32 wde_rvc_arithmetic(u16 half, u32 imm)
{
	static const u32 insns[8] = { RV_SUB, RV_XOR, RV_OR, RV_AND, RV_SUBW, RV_ADDW };
	u32 insn = insns[bits(half, 12, 12, 2) | bits(half, 6, 5, 0)];
	u32 rd = short_register(half, 7);

	switch (bits(half, 11, 10, 0)) {
	case 0:
		return i_type(RV_SRLI, rd, rd, imm % 64);
	case 1:
		return i_type(RV_SRAI, rd, rd, imm % 64);
	case 2:
		return i_type(RV_ANDI, rd, rd, imm);
	default:
		return insn ? r_type(insn, rd, rd, short_register(half, 2)) : 0;
	}
}

static u32 wde_rvc_adjust_stack(u16 half)
{
	return i_type(RV_ADDI, X_STACK, X_STACK,
		      sign_from(half, 9) | bits(half, 6, 6, 4) | bits(half, 5, 5, 6) |
		      bits(half, 4, 3, 7) | bits(half, 2, 2, 5));
}

static u32 wde_rvc_jump(u16 half)
{
	u32 imm = sign_from(half, 11) | bits(half, 11, 11, 4) | bits(half, 10, 9, 8) |
		  bits(half, 8, 8, 10) | bits(half, 7, 7, 6) | bits(half, 6, 6, 7) |
		  bits(half, 5, 3, 1) | bits(half, 2, 2, 5);

	return RV_JAL | bits(imm, 20, 20, 31) | bits(imm, 10, 1, 21) | bits(imm, 11, 11, 20) |
	       bits(imm, 19, 12, 12);
}

static u32 wde_rvc_branch(u16 half, u32 insn)
{
	u32 imm = sign_from(half, 8) | bits(half, 11, 10, 3) | bits(half, 6, 5, 6) |
		  bits(half, 4, 3, 1) | bits(half, 2, 2, 5);

	return r_type(insn, 0, short_register(half, 7), X_ZERO) | bits(imm, 12, 12, 31) |
	       bits(imm, 10, 5, 25) | bits(imm, 4, 1, 8) | bits(imm, 11, 11, 7);
}

static u32 wde_rvc_quadrant_1(u16 half)
{
	u32 imm = sign_from(half, 5) | bits(half, 6, 2, 0);
	u32 rd = bits(half, 11, 7, 0);

	switch (half >> 13) {
	case 0:
		return i_type(RV_ADDI, rd, rd, imm);
	case 1:
		return rd ? i_type(RV_ADDIW, rd, rd, imm) : 0;
	case 2:
		return i_type(RV_ADDI, rd, X_ZERO, imm);
	case 3:
		if (!imm)
			return 0;
		return rd == X_STACK ? wde_rvc_adjust_stack(half) : RV_LUI | rd << 7 | imm << 12;
	case 4:
		return wde_rvc_arithmetic(half, imm);
	case 5:
		return wde_rvc_jump(half);
	case 6:
		return wde_rvc_branch(half, RV_BEQ);
	default:
		return wde_rvc_branch(half, RV_BNE);
	}
}

static u32 wde_rvc_quadrant_2(u16 half)
{
	u32 rd = bits(half, 11, 7, 0), rs2 = bits(half, 6, 2, 0), top = bits(half, 12, 12, 5);
	u32 load_word = top | bits(half, 6, 4, 2) | bits(half, 3, 2, 6);
	u32 load_dword = top | bits(half, 6, 5, 3) | bits(half, 4, 2, 6);
	u32 store_word = bits(half, 12, 9, 2) | bits(half, 8, 7, 6);
	u32 store_dword = bits(half, 12, 10, 3) | bits(half, 9, 7, 6);

	switch (half >> 13) {
	case 0:
		return i_type(RV_SLLI, rd, rd, top | rs2);
	case 1:
		return i_type(RV_FLD, rd, X_STACK, load_dword);
	case 2:
		return rd ? i_type(RV_LW, rd, X_STACK, load_word) : 0;
	case 3:
		return rd ? i_type(RV_LD, rd, X_STACK, load_dword) : 0;
	case 4:
		if (rs2)
			return r_type(RV_ADD, rd, top ? rd : X_ZERO, rs2);
		if (rd)
			return i_type(RV_JALR, top ? X_LINK : X_ZERO, rd, 0);
		return top ? RV_EBREAK : 0;
	case 5:
		return s_type(RV_FSD, rs2, X_STACK, store_dword);
	case 6:
		return s_type(RV_SW, rs2, X_STACK, store_word);
	default:
		return s_type(RV_SD, rs2, X_STACK, store_dword);
	}
}

u32 wde_rv_expand(u16 half)
{
	switch (half & 3) {
	case 0:
		return wde_rvc_quadrant_0(half);
	case 1:
		return wde_rvc_quadrant_1(half);
	case 2:
		return wde_rvc_quadrant_2(half);
	default:
		return 0;
	}
}
