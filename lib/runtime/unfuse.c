// SPDX-License-Identifier: MIT
/*
 * Replaces each fused multiply-add in the image by a jump to a separate multiplication and
 * addition. Debian's libm for RV64 fuses them and rounds once, where most of the libm for x86-64
 * rounds twice.
 */
#include <errno.h>
#include <stdbool.h>
#include <string.h>

#include "internal.h"

#define LONGEST_DETOUR	(6 * sizeof(uint32_t))

enum opcode { FMADD = 0x43, FMSUB = 0x47, FNMSUB = 0x4b, FNMADD = 0x4f, OP_FP = 0x53, JAL = 0x6f };
enum operation { FADD, FSUB, FMUL, FSGNJ = 4 };

/* The caller adds the register. The device has no interrupts, so the space below sp is free. */
#define SAVE		0xfe013c27	/* fsd rs2, -8(sp) */
#define RESTORE		0xff813007	/* fld rd, -8(sp) */

#define FORMAT		0x06000000
#define ROUNDING	0x00007000
#define NEGATE		0x00001000	/* in place of the rounding mode, for FSGNJ */

static uint32_t arithmetic(enum operation operation, uint32_t mode, uint32_t rd, uint32_t rs1,
			   uint32_t rs2)
{
	return operation << 27 | rs2 << 20 | rs1 << 15 | rd << 7 | mode | OP_FP;
}

static uint32_t jump(const void *from, const void *to)
{
	uint32_t offset = (const char *)to - (const char *)from;

	return (offset & 0x100000) << 11 | (offset & 0x7fe) << 20 | (offset & 0x800) << 9 |
	       (offset & 0xff000) | JAL;
}

static bool is_fused(uint32_t insn)
{
	uint32_t opcode = insn & 0x7f;

	return opcode == FMADD || opcode == FMSUB || opcode == FNMSUB || opcode == FNMADD;
}

static uint32_t *write_detour(uint32_t *out, uint32_t insn, const void *next)
{
	uint32_t opcode = insn & 0x7f, mode = insn & (FORMAT | ROUNDING);
	uint32_t rd = insn >> 7 & 31, addend = insn >> 27;
	uint32_t product = rd == addend ? rd ^ 1 : rd;

	if (product != rd)
		*out++ = SAVE | product << 20;
	*out++ = arithmetic(FMUL, mode, product, insn >> 15 & 31, insn >> 20 & 31);
	if (opcode == FNMADD)
		*out++ = arithmetic(FSGNJ, (insn & FORMAT) | NEGATE, product, product, product);
	if (opcode == FNMSUB)
		*out++ = arithmetic(FSUB, mode, rd, addend, product);
	else
		*out++ = arithmetic(opcode == FMADD ? FADD : FSUB, mode, rd, product, addend);
	if (product != rd)
		*out++ = RESTORE | product << 7;
	*out = jump(out, next);
	return out + 1;
}

int wdrt_unfuse(char *base, struct wdrt_span code, struct wdrt_span detours)
{
	uint32_t *out = (void *)(base + detours.start), insn, replacement;

	for (char *at = base + code.start; at < base + code.end; at += (insn & 3) == 3 ? 4 : 2) {
		memcpy(&insn, at, sizeof(insn));
		if (!is_fused(insn))
			continue;
		if ((char *)out + LONGEST_DETOUR > base + detours.end)
			return -ENOEXEC;
		replacement = jump(at, out);
		memcpy(at, &replacement, sizeof(replacement));
		out = write_detour(out, insn, at + sizeof(insn));
	}
	return 0;
}
