// SPDX-License-Identifier: MIT
/* Each fused instruction's detour must compute the same and come back; nothing else may change. */
#include <errno.h>

#include "../../../lib/runtime/internal.h"
#include "image.h"

#define MAX_INSNS	32
#define MODE		0x06007000	/* the format and the rounding */

#define RD(insn)	((insn) >> 7 & 31)
#define RS1(insn)	((insn) >> 15 & 31)
#define RS2(insn)	((insn) >> 20 & 31)
#define RS3(insn)	((insn) >> 27)

static uint32_t fetch(const char *at)
{
	uint32_t insn;

	memcpy(&insn, at, sizeof(insn));
	return insn;
}

static bool is_fused(uint32_t insn)
{
	return (insn & 0x73) == 0x43;
}

static const char *follow_jump(const char *at)
{
	uint32_t insn = fetch(at);

	MUST((insn & 0xfff) == 0x6f);
	return at + (insn >> 20 & 0x7fe) + (insn >> 9 & 0x800) + (insn & 0xff000) -
	       (insn >> 11 & 0x100000);
}

/* In integers, where fusing makes no difference. */
static void check_detour(const char *at, uint32_t fused)
{
	int64_t f[32], right[32], saved = 0, product, addend;
	const char *pc = follow_jump(at);

	for (int i = 0; i < 32; i++)
		f[i] = 1009 + i * i * 31;
	memcpy(right, f, sizeof(f));
	product = f[RS1(fused)] * f[RS2(fused)];
	addend = f[RS3(fused)];
	right[RD(fused)] = (fused & 8 ? -product : product) + (fused & 4 ? -addend : addend);

	for (uint32_t insn; ((insn = fetch(pc)) & 0x7f) != 0x6f; pc += sizeof(insn)) {
		int64_t a = f[RS1(insn)], b = f[RS2(insn)];

		if ((insn & 0x7f) == 0x27) {
			saved = b;
		} else if ((insn & 0x7f) == 0x07) {
			f[RD(insn)] = saved;
		} else if (RS3(insn) == 4) {
			MUST(a == b && (insn & 0x7000) == 0x1000);
			f[RD(insn)] = -a;
		} else {
			MUST((insn & 0x7f) == 0x53 && RS3(insn) < 3 &&
			     (insn & MODE) == (fused & MODE));
			f[RD(insn)] = RS3(insn) == 2 ? a * b : RS3(insn) ? a - b : a + b;
		}
	}
	MUST(follow_jump(pc) == at + sizeof(fused) && !memcmp(f, right, sizeof(f)));
	reach(UNFUSED);
}

void fuzz_unfuse(void)
{
	size_t count = pick(MAX_INSNS), len = 0, fused = 0;
	size_t gap = 4 * (1 + pick(rarely(8) ? 200000 : 4));
	struct wdrt_span detours;
	uint32_t insns[MAX_INSNS];
	char code[sizeof(insns)], *base;
	int err;

	for (size_t i = 0; i < count; i++) {
		insns[i] = take(4);
		if (rarely(2))
			insns[i] = (insns[i] & ~0x73) | 0x43;
		memcpy(code + len, &insns[i], sizeof(insns[i]));
		len += (insns[i] & 3) == 3 ? 4 : 2;
		fused += is_fused(insns[i]);
	}
	detours.start = (len + 3) / 4 * 4 + gap;
	detours.end = detours.start + 4 * pick(8 * MAX_INSNS);
	base = calloc(1, detours.end);
	MUST(base);
	memcpy(base, code, len);

	err = wdrt_unfuse(base, (struct wdrt_span){ 0, len }, detours);
	if (err) {
		MUST(err == -ENOEXEC && detours.end - detours.start < fused * 6 * 4);
		reach(RAN_OUT_OF_DETOURS);
	}
	for (size_t i = 0, at = 0; i < count && !err; i++, at += len) {
		len = (insns[i] & 3) == 3 ? 4 : 2;
		if (is_fused(insns[i]))
			check_detour(base + at, insns[i]);
		else
			MUST(!memcmp(base + at, code + at, len));
	}
	free(base);
}
