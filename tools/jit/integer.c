// SPDX-License-Identifier: MIT
/* Integer arithmetic. */
#include "jit.h"

#define IMMEDIATE	0x1
#define WORD		0x2

static const struct {
	LLVMOpcode opcode;
	u8 flags;
} operations[RV_CODES] = {
	[RV_MOVE_SP] = { LLVMAdd, IMMEDIATE }, [RV_ADDI] = { LLVMAdd, IMMEDIATE },
	[RV_SLTI] = { LLVMICmp, IMMEDIATE }, [RV_SLTIU] = { LLVMICmp, IMMEDIATE },
	[RV_XORI] = { LLVMXor, IMMEDIATE }, [RV_ORI] = { LLVMOr, IMMEDIATE },
	[RV_ANDI] = { LLVMAnd, IMMEDIATE }, [RV_SLLI] = { LLVMShl, IMMEDIATE },
	[RV_SRLI] = { LLVMLShr, IMMEDIATE }, [RV_SRAI] = { LLVMAShr, IMMEDIATE },
	[RV_ADDIW] = { LLVMAdd, IMMEDIATE | WORD }, [RV_SLLIW] = { LLVMShl, IMMEDIATE | WORD },
	[RV_SRLIW] = { LLVMLShr, IMMEDIATE | WORD }, [RV_SRAIW] = { LLVMAShr, IMMEDIATE | WORD },
	[RV_ADD] = { LLVMAdd }, [RV_SUB] = { LLVMSub }, [RV_SLL] = { LLVMShl },
	[RV_SLT] = { LLVMICmp }, [RV_SLTU] = { LLVMICmp }, [RV_XOR] = { LLVMXor },
	[RV_SRL] = { LLVMLShr }, [RV_SRA] = { LLVMAShr }, [RV_OR] = { LLVMOr },
	[RV_AND] = { LLVMAnd }, [RV_ADDW] = { LLVMAdd, WORD }, [RV_SUBW] = { LLVMSub, WORD },
	[RV_SLLW] = { LLVMShl, WORD }, [RV_SRLW] = { LLVMLShr, WORD },
	[RV_SRAW] = { LLVMAShr, WORD }, [RV_MUL] = { LLVMMul }, [RV_MULW] = { LLVMMul, WORD },
	[RV_DIV] = { LLVMSDiv }, [RV_DIVU] = { LLVMUDiv }, [RV_REM] = { LLVMSRem },
	[RV_REMU] = { LLVMURem }, [RV_DIVW] = { LLVMSDiv, WORD }, [RV_DIVUW] = { LLVMUDiv, WORD },
	[RV_REMW] = { LLVMSRem, WORD }, [RV_REMUW] = { LLVMURem, WORD },
};

static LLVMValueRef multiply_high(struct translation *t, LLVMValueRef a, LLVMValueRef b)
{
	u8 code = t->op->insn.code;
	LLVMValueRef product = binary(t, LLVMMul, resize(t, a, 128, code != RV_MULHU),
				      resize(t, b, 128, code == RV_MULH));

	return resize(t, binary(t, LLVMLShr, product, resize(t, constant(t, 64), 128, false)), 64,
		      false);
}

/* What these cases give depends on the thread's mode, and the host would trap. */
static void exit_on_bad_division(struct translation *t, LLVMValueRef a, LLVMValueRef b,
				 bool is_signed)
{
	LLVMTypeRef type = LLVMTypeOf(a);
	LLVMValueRef lowest = LLVMConstInt(type, 1ULL << (LLVMGetIntTypeWidth(type) - 1), false);
	LLVMValueRef good = compare(t, LLVMIntNE, b, LLVMConstNull(type));

	if (is_signed)
		good = binary(t, LLVMAnd, good,
			      binary(t, LLVMOr, compare(t, LLVMIntNE, b, LLVMConstAllOnes(type)),
				     compare(t, LLVMIntNE, a, lowest)));
	exit_unless(t, good, WDE_JIT_UNCOMMON);
}

static LLVMValueRef operate(struct translation *t, LLVMValueRef a, LLVMValueRef b)
{
	u8 code = t->op->insn.code;
	LLVMOpcode opcode = operations[code].opcode;
	LLVMTypeRef type = LLVMTypeOf(a);

	if (code >= RV_MULH && code <= RV_MULHU)
		return multiply_high(t, a, b);
	if (opcode == LLVMICmp) {
		bool is_signed = code == RV_SLT || code == RV_SLTI;

		return resize(t, compare(t, is_signed ? LLVMIntSLT : LLVMIntULT, a, b), 64, false);
	}
	if (opcode == LLVMShl || opcode == LLVMLShr || opcode == LLVMAShr)
		b = binary(t, LLVMAnd, b, LLVMConstInt(type, LLVMGetIntTypeWidth(type) - 1, false));
	if (code >= RV_DIV)
		exit_on_bad_division(t, a, b, opcode == LLVMSDiv || opcode == LLVMSRem);
	return binary(t, opcode, a, b);
}

void translate_integer(struct translation *t)
{
	const struct wde_insn *insn = &t->op->insn;
	u8 flags = operations[insn->code].flags;
	unsigned int bits = flags & WORD ? 32 : 64;
	LLVMValueRef result = constant(t, insn->imm);

	if (insn->code != RV_LI) {
		LLVMValueRef a = read_x(t, insn->rs1);
		LLVMValueRef b = flags & IMMEDIATE ? result : read_x(t, insn->rs2);

		result = operate(t, resize(t, a, bits, true), resize(t, b, bits, true));
	}
	write_x(t, insn->rd, resize(t, result, 64, true));
}
