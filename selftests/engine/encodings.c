// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Tests which instructions are legal, and what the compressed ones mean, against LLVM's
 * disassembler.
 */
#include <sys/mman.h>

#include "../support/harness.h"
#include "engine/rv/compressed.h"
#include "support/random.h"
#include "support/rig.h"

#define HALVES		(3 << 14)
#define WORDS		(1 << 18)
#define TEXT		48
#define C_EBREAK	0x9002

static u32 insns[WORDS];
static char texts[WORDS][TEXT];

/* An instruction that LLVM does not know leaves its text empty. */
static void ask_llvm(int count)
{
	FILE *input = fdopen(memfd_create("encodings", 0), "w"), *output;
	char command[128], line[TEXT];
	int done = 0;

	MUST(input);
	for (int i = 0; i < count; i++) {
		fprintf(input, "[%u %u", insns[i] & 0xff, insns[i] >> 8 & 0xff);
		if (insns[i] % 4 == 3)
			fprintf(input, " %u %u", insns[i] >> 16 & 0xff, insns[i] >> 24);
		/* A wfi follows each. */
		fprintf(input, "]\n0x73 0 0x50 0x10\n");
	}
	MUST(!fflush(input));
	snprintf(command, sizeof(command),
		 "llvm-mc-19 --disassemble -triple=riscv64 -mattr=+m,+a,+d,+c /dev/fd/%d 2>/dev/null",
		 fileno(input));
	output = popen(command, "r");
	MUST(output);
	while (done < count && fgets(line, sizeof(line), output)) {
		if (!strcmp(line, "\twfi\n"))
			done++;
		else if (line[1] != '.')
			memcpy(texts[done], line + 1, strcspn(line + 1, "\n"));
	}
	/* Its status is a failure if any instruction was unknown. */
	pclose(output);
	fclose(input);
	MUST(done == count && "llvm-mc-19 is installed");
}

/* It writes x0, or adds or shifts by 0 in place. */
static bool does_nothing(u32 word)
{
	u32 major = word & 0x7f, rd = word >> 7 & 31, rest = word & ~(31 << 7 | 31 << 15);

	if (!rd)
		return major == 0x13 || major == 0x33 || major == 0x37;
	return rd == (word >> 15 & 31) &&
	       (rest == 0x13 || rest == 0x1013 || rest == 0x5013 || rest == 0x40005013);
}

/* LLVM prints most as what they stand for, and only the hints under their own names. */
static bool agrees(u16 half, const char *text, const char *expanded)
{
	/* It also takes a c.lui of 0, which is reserved. */
	if (!*text || !half || (half & 0xf07f) == 0x6001)
		return !wde_rv_expand(half);
	if (!strncmp(text, "c.", 2))
		return does_nothing(wde_rv_expand(half));
	return !strcmp(text, expanded);
}

TEST(every_compressed_instruction_means_what_llvm_says)
{
	for (int i = 0; i < HALVES; i++) {
		u16 half = i / 3 * 4 + i % 3;
		u32 word = wde_rv_expand(half);

		/* For c.mv the specification has an add to x0, and LLVM an addi of 0. */
		if ((word & 0xfe0ff07f) == 0x33)
			word = (word >> 20) << 15 | (word & 0xf80) | 0x13;
		insns[2 * i] = half;
		insns[2 * i + 1] = word;
	}
	ask_llvm(2 * HALVES);
	for (int i = 0; i < 2 * HALVES; i += 2) {
		ASSERT_TRUE(agrees(insns[i], texts[i], texts[i + 1]))
			TH_LOG("%04x is \"%s\", not \"%s\"", insns[i], texts[i], texts[i + 1]);
	}
}

static u16 code[PAGE / 2] __attribute__((aligned(PAGE))) = { [0 ... PAGE / 2 - 1] = C_EBREAK };
/* Not beside the code, where a random jump could reach it. */
static struct wda_context *context;

static void *two_pages(u64 page, bool write)
{
	return page == (uintptr_t)code || page == (uintptr_t)context ? (void *)page : NULL;
}

static bool is_legal(u32 word)
{
	memcpy(code, &word, sizeof(word));
	context = context ?: untouched(PAGE);
	*context = (struct wda_context){ .pc = (uintptr_t)code };
	rig.translate = two_pages;
	return rig_run(rig.queues, rig_thread(context, 0)).status != WDA_ILLEGAL ||
	       context->pc != (uintptr_t)code;
}

TEST(the_legal_instructions_are_those_that_llvm_knows)
{
	int count = 0;

	for (u32 major = 3; major < 0x80; major += 4) {
		/* LLVM differs on WDA's own, fences, CSRs, and longer instructions. */
		if (major == 0x0b || major == 0x0f || major == 0x73 || major % 32 == 31)
			continue;
		/* Every funct7 and funct3, with the values of rs2 that can select something */
		for (u32 i = 0; i < 128 * 8 * 6; i++) {
			u32 funct3 = i % 8, funct7 = i / 8 % 128, rs2 = i / 1024;

			/* With rd and rs1 not 0, no jump is to itself. */
			insns[count++] = funct7 << 25 | (rs2 < 5 ? rs2 : below(32)) << 20 |
					 between(1, 31) << 15 | funct3 << 12 | 4 << 7 | major;
		}
	}
	ask_llvm(count);
	for (int i = 0; i < count; i++) {
		ASSERT_EQ(!!texts[i][0], is_legal(insns[i]))
			TH_LOG("%08x is \"%s\"", insns[i], texts[i]);
	}
}

TEST(only_two_custom_instructions_are_legal)
{
	EXPECT_TRUE(is_legal(WDA_INSN_JOB));
	for (int bit = 7; bit < 32; bit++) {
		EXPECT_EQ(bit == 12, is_legal(WDA_INSN_JOB ^ 1U << bit));
		EXPECT_EQ(bit == 12 || (bit >= 15 && bit < 25),
			  is_legal(WDA_INSN_STACK ^ 1U << bit));
	}
}

TEST_HARNESS_MAIN
