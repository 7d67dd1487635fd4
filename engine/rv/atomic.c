// SPDX-License-Identifier: GPL-2.0-or-later OR MIT
/*
 * The A extension, on the CPU's own compare-and-exchange, so that it is atomic
 * against the process's threads and ordered in full. A store-conditional
 * succeeds if the memory has the value that was loaded.
 */
#include "rv.h"

enum {
	AMO_ADD = 0x00,
	AMO_SWAP = 0x01,
	LOAD_RESERVED = 0x02,
	STORE_CONDITIONAL = 0x03,
	AMO_XOR = 0x04,
	AMO_OR = 0x08,
	AMO_AND = 0x0c,
	AMO_MIN = 0x10,
	AMO_MAX = 0x14,
	AMO_MINU = 0x18,
	AMO_MAXU = 0x1c,
};

#define DOUBLEWORD	(1 << 12)
#define RELEASE		(1 << 25)

/* A word is kept sign-extended, which leaves both kinds of comparison as they were. */
static u64 wde_amo_load(void *host, unsigned int size)
{
	return size == 8 ? READ_ONCE(*(u64 *)host) : (u64)(s32)READ_ONCE(*(u32 *)host);
}

static bool wde_amo_exchange(void *host, unsigned int size, u64 old, u64 new)
{
	if (size == 8)
		return cmpxchg((u64 *)host, old, new) == old;
	return cmpxchg((u32 *)host, (u32)old, (u32)new) == (u32)old;
}

static u64 wde_amo_combine(u32 op, u64 old, u64 operand)
{
	switch (op) {
	case AMO_ADD:
		return old + operand;
	case AMO_XOR:
		return old ^ operand;
	case AMO_OR:
		return old | operand;
	case AMO_AND:
		return old & operand;
	case AMO_MIN:
	case AMO_MAX:
		return ((s64)old < (s64)operand) == (op == AMO_MIN) ? old : operand;
	case AMO_MINU:
	case AMO_MAXU:
		return (old < operand) == (op == AMO_MINU) ? old : operand;
	default:
		return operand;
	}
}

static enum wde_outcome wde_amo_trap(struct wde_hart *hart, enum wda_status status)
{
	wde_job_end(&hart->queue->job, status);
	return RV_ENDED;
}

bool wde_rv_atomic_writes(const struct wde_insn *insn)
{
	return insn->imm >> 27 != LOAD_RESERVED;
}

/* One attempt only: the CPUs could keep a loop here going for ever. */
enum wde_outcome wde_rv_atomic(struct wde_hart *hart, const struct wde_insn *insn)
{
	unsigned int size = insn->imm & DOUBLEWORD ? 8 : 4;
	u64 operand = size == 8 ? hart->x[insn->rs2] : (u64)(s32)hart->x[insn->rs2];
	u64 address = hart->x[insn->rs1], result;
	u32 op = insn->imm >> 27;
	void *host;

	if ((op > STORE_CONDITIONAL && op % 4) || (op == LOAD_RESERVED && insn->rs2))
		return wde_amo_trap(hart, WDA_ILLEGAL);
	if (address & (size - 1))
		return wde_amo_trap(hart, WDA_MISALIGNED);
	host = wde_rv_page(hart, address, wde_rv_atomic_writes(insn));
	if (!host)
		return RV_MISS;
	wde_rv_charge(hart, RV_COST_ORDER);

	if (op == LOAD_RESERVED) {
		if (insn->imm & RELEASE)
			smp_mb(); /* the thread's own, as is the next */
		result = wde_amo_load(host, size);
		smp_rmb(); /* acquires */
		hart->reserved_address = address;
		hart->reserved_size = size;
		hart->reserved_value = result;
	} else if (op == STORE_CONDITIONAL) {
		result = hart->reserved_size != size || hart->reserved_address != address ||
			 !wde_amo_exchange(host, size, hart->reserved_value, operand);
		hart->reserved_size = 0;
	} else {
		result = wde_amo_load(host, size);
		if (!wde_amo_exchange(host, size, result, wde_amo_combine(op, result, operand)))
			return RV_AGAIN;
	}
	hart->x[insn->rd] = result;
	return RV_DONE;
}
