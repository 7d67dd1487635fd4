/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Small pieces of device code, for tests of how threads are run. */
#ifndef LOOPS_H
#define LOOPS_H

#include "rig.h"

enum { A0 = 10, A1 = 11, A2 = 12 };

#define ADDI(rd, rs, imm)	(0x13 | (rd) << 7 | (rs) << 15 | (u32)(imm) << 20)
#define SW(value, address)	(0x2023 | (address) << 15 | (value) << 20)
#define LD(rd, address)		(0x3003 | (rd) << 7 | (address) << 15)
#define ADD(rd, a, b)		(0x33 | (rd) << 7 | (a) << 15 | (b) << 20)
#define JUMP_BACK(words)	(0xffdff06f - (((words) - 1) << 22))
#define BNEZ_A1(bytes)		(0x59063 | (bytes) << 7)
#define BNEZ_A1_BACK_2		0xfe059ce3
#define FENCE_I			0x100f
#define ECALL			0x73

static const u32 counts_for_ever[] = { ADDI(A0, A0, 1), JUMP_BACK(1) };
static const u32 counts_down[] = { ADDI(A0, A0, 2), ADDI(A1, A1, -1), BNEZ_A1_BACK_2, ECALL };
static const u32 strides[] = { LD(A2, A0), ADD(A0, A0, A1), JUMP_BACK(2) };

static struct wda_context *context_at(const void *code)
{
	struct wda_context *context = untouched(PAGE);

	context->pc = (uintptr_t)code;
	return context;
}

static void turns(int count)
{
	while (count--)
		wde_worker_turn(&rig.workers[count % RIG_WORKERS]);
}

#endif /* LOOPS_H */
