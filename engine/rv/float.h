/* SPDX-License-Identifier: GPL-2.0-or-later OR MIT */
/* Runs floating-point instructions. */
#ifndef _WDE_RV_FLOAT_H
#define _WDE_RV_FLOAT_H

#include "hart.h"

#define RV_MAJOR_AMO	0x2f
#define RV_MAJOR_MSUB	0x47
#define RV_MAJOR_NMSUB	0x4b
#define RV_MAJOR_NMADD	0x4f
#define RV_MAJOR_OP_FP	0x53
#define RV_MAJOR_SYSTEM	0x73

#define RV_ROUNDING_DYNAMIC	7
#define RV_FRM_SHIFT		5

/* The top five bits of OP-FP */
enum {
	RV_FP_ADD = 0x00,
	RV_FP_SUB = 0x01,
	RV_FP_MUL = 0x02,
	RV_FP_DIV = 0x03,
	RV_FP_SIGN = 0x04,
	RV_FP_MIN_MAX = 0x05,
	RV_FP_CONVERT = 0x08,
	RV_FP_SQRT = 0x0b,
	RV_FP_COMPARE = 0x14,
	RV_FP_TO_INTEGER = 0x18,
	RV_FP_FROM_INTEGER = 0x1a,
	RV_FP_MOVE_TO_X = 0x1c,
	RV_FP_MOVE_FROM_X = 0x1e,
};

struct wde_fp_insn {
	u8 rd;
	u8 funct3;
	u8 rs1;
	u8 rs2;
	u8 funct5;		/* or rs3 */
	bool is_double;
};

static inline bool wde_fp_is_half_or_quad(u32 word)
{
	return word >> 26 & 1;
}

static inline struct wde_fp_insn wde_fp_decode(u32 word)
{
	return (struct wde_fp_insn){
		.rd = word >> 7 & 31, .funct3 = word >> 12 & 7, .rs1 = word >> 15 & 31,
		.rs2 = word >> 20 & 31, .is_double = word >> 25 & 1, .funct5 = word >> 27,
	};
}

/*
 * Runs an instruction of the major opcodes OP-FP, MADD, MSUB, NMSUB and NMADD,
 * or an access to a CSR. Returns false if it is illegal, and has then changed
 * nothing. It may write hart->x[0].
 */
bool wde_rv_float(struct wde_hart *hart, u32 word);

/* The same, without the short ways of quickfloat.c */
bool wde_rv_any_float(struct wde_hart *hart, u32 word);

#endif /* _WDE_RV_FLOAT_H */
