// SPDX-License-Identifier: GPL-2.0-or-later OR MIT
/* Integer division, whose corner cases RISC-V defines and the CPU may trap on. */
#include "rv.h"

/* Returns false if there is no result, and the thread wants that to end it. */
bool wde_rv_divide(struct wde_hart *hart, const struct wde_insn *insn)
{
	/* The codes are in the order of their funct3. */
	unsigned int kind = insn->code - RV_DIV;
	bool is_signed = !(kind & 1), remainder = kind & 2, word = kind & 4;
	u64 a = hart->x[insn->rs1], b = hart->x[insn->rs2], result;
	u64 lowest = word ? ~0ULL << 31 : 1ULL << 63;

	if (word) {
		a = is_signed ? (u64)(s32)a : (u32)a;
		b = is_signed ? (u64)(s32)b : (u32)b;
	}
	if (!b || (is_signed && a == lowest && b == ~0ULL)) {
		if (hart->mode & WDA_MODE_TRAP_DIVISION)
			return false;
		if (b)
			result = remainder ? 0 : a;
		else if (remainder)
			result = a;
		else
			result = hart->mode & WDA_MODE_ARM64 ? 0 : ~0ULL;
	} else if (is_signed) {
		result = remainder ? (s64)a % (s64)b : (s64)a / (s64)b;
	} else {
		result = remainder ? a % b : a / b;
	}
	hart->x[insn->rd] = word ? (u64)(s32)result : result;
	wde_rv_charge(hart, RV_COST_DIVIDE);
	return true;
}
