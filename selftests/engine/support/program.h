/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Writes random RV64GC programs that end, and that have one right answer. A
 * stream is made of pieces, and a piece sets up whatever it needs to be safe.
 */
#ifndef PROGRAM_H
#define PROGRAM_H

#include <elf.h>

#include "random.h"
#include "rig.h"

#define LOAD_ADDRESS	0x100000
#define STREAMS		300
#define PIECES		100
#define SCRATCH		1024
#define SP		2

enum major {
	LOAD = 0x03, LOAD_FP = 0x07, MISC_MEM = 0x0f, OP_IMM = 0x13, AUIPC = 0x17, OP_IMM_32 = 0x1b,
	STORE = 0x23, STORE_FP = 0x27, AMO = 0x2f, OP = 0x33, LUI = 0x37, OP_32 = 0x3b, MADD = 0x43,
	MSUB = 0x47, NMSUB = 0x4b, NMADD = 0x4f, OP_FP = 0x53, BRANCH = 0x63, JALR = 0x67,
	JAL = 0x6f, SYSTEM = 0x73,
};

struct record {
	u64 scratch[SCRATCH / 8];
	u64 x[32];
	u64 f[32];
	u64 fcsr;
	u8 unused[PAGE - SCRATCH - 65 * sizeof(u64)];
};

static struct {
	Elf64_Ehdr file;
	Elf64_Phdr segment;
	/* A page ends in the middle of each scratch area. */
	u8 before[PAGE - SCRATCH / 2 - sizeof(Elf64_Ehdr) - sizeof(Elf64_Phdr)];
	struct record records[STREAMS];
	u8 after[SCRATCH / 2];
	u16 code[4 * MIB];
} program;

static u16 *here;
static bool rounds_as_c;	/* most operations round as frm says, or towards zero */

/* The stream at hand */
static struct record *record;
static u32 counter;		/* no random instruction writes this register */
static u32 sum;			/* gathers results, which would mostly be overwritten unseen */
static u32 doubles;		/* a bit for each f register that is meant to hold one */

static u32 address_of(const void *part)
{
	return LOAD_ADDRESS + ((const u8 *)part - (const u8 *)&program);
}

static void emit16(u32 half)
{
	MUST(here < program.code + ARRAY_SIZE(program.code));
	*here++ = half;
}

static void emit(u32 word)
{
	emit16(word);
	emit16(word >> 16);
}

static void r_type(enum major major, u32 funct3, u32 funct7, u32 rd, u32 rs1, u32 rs2)
{
	emit(funct7 << 25 | rs2 << 20 | rs1 << 15 | funct3 << 12 | rd << 7 | major);
}

static void i_type(enum major major, u32 funct3, u32 rd, u32 rs1, u32 imm)
{
	r_type(major, funct3, imm >> 5, rd, rs1, imm & 31);
}

static void s_type(enum major major, u32 funct3, u32 rs2, u32 rs1, u32 imm)
{
	r_type(major, funct3, imm >> 5, imm & 31, rs1, rs2);
}

/* The upper part of @value, for a signed 12-bit immediate to complete */
static void u_type(enum major major, u32 rd, u32 value)
{
	emit(((value + 0x800) & ~0xfffU) | rd << 7 | major);
}

static void set_register(u32 rd, u32 value)
{
	u_type(LUI, rd, value);
	i_type(OP_IMM, 0, rd, rd, value);
}

/* Half of them are the few that compressed instructions can name, so that results get used. */
static u32 any_x(void)
{
	u32 reg;

	do {
		reg = one_in(2) ? 8 + below(8) : one_in(16) ? 0 : below(32);
	} while (reg == counter);
	return reg;
}

static u32 other_x(u32 a, u32 b)
{
	u32 reg;

	do {
		reg = any_x();
	} while (!reg || reg == a || reg == b);
	return reg;
}

static u32 any_f(bool is_double)
{
	u32 reg;

	do {
		reg = below(32);
	} while ((doubles >> reg & 1) != is_double && !one_in(64));
	return reg;
}

static u32 any_imm(void)
{
	return one_in(2) ? below(4096) : ONE_OF(0, 1, 0x7ff, 0x800, 0xfff);
}

static void keep_x(u32 reg)
{
	if (!one_in(4))
		r_type(OP, 0, 0, sum, sum, reg);
}

static void keep_f(u32 reg)
{
	u32 temporary = other_x(sum, 0);

	r_type(OP_FP, 0, 0x71, temporary, reg, 0);
	keep_x(temporary);
}

/* Results drift away from the edges, or towards NaNs. This brings back a first value. */
static void reload(enum major major, u32 rd, const u64 *value)
{
	u32 base = other_x(sum, 0);

	u_type(LUI, base, address_of(value));
	i_type(major, 3, rd, base, address_of(value));
}

static void register_op(u32 rd, u32 rs1, u32 rs2)
{
	u32 funct7 = ONE_OF(0, 0, 0x20, 1, 1);

	if (funct7 == 0x20)
		r_type(ONE_OF(OP, OP_32), 5 * below(2), funct7, rd, rs1, rs2);
	else if (one_in(2))
		r_type(OP, below(8), funct7, rd, rs1, rs2);
	else if (funct7)
		r_type(OP_32, ONE_OF(0, 4, 5, 6, 7), funct7, rd, rs1, rs2);
	else
		r_type(OP_32, ONE_OF(0, 1, 5), funct7, rd, rs1, rs2);
}

static void immediate_op(u32 rd, u32 rs1)
{
	bool word = one_in(3);
	u32 funct3 = word || one_in(2) ? ONE_OF(0, 1, 5) : below(8), imm = any_imm();

	if (funct3 % 4 == 1)
		imm = imm % (word ? 32 : 64) | (funct3 == 5 && one_in(2) ? 0x400 : 0);
	i_type(word ? OP_IMM_32 : OP_IMM, funct3, rd, rs1, imm);
}

/* What compilers emit together, and near misses of it */
static void pair(u32 rd)
{
	u32 first = one_in(8) ? any_x() : rd;
	u32 rs1 = one_in(4) ? any_x() : first, rs2 = one_in(2) ? any_x() : first;

	if (one_in(2))
		i_type(OP_IMM, 1, first, any_x(), below(64));
	else if (one_in(4))
		i_type(OP_IMM, 0, first, 0, any_imm());
	else
		u_type(ONE_OF(LUI, AUIPC), first, edgy_integer());
	do {
		if (one_in(3))
			r_type(OP, 0, 0, rd, rs1, rs2);
		else
			immediate_op(rd, rs1);
	} while (one_in(3));
}

/* Gives the register that it writes. The immediates' bits are simply random. */
static u32 compressed_op(u32 rd)
{
	u32 imm = random64() & 0x107c, small = below(8);

	switch (below(6)) {
	case 0: /* c.addi4spn */
		emit16(between(1, 255) << 5 | small << 2);
		return 8 + small;
	case 1: /* c.addi, c.li, c.slli, and c.addiw */
		emit16(ONE_OF(0x0001, 0x4001, 0x0002, rd ? 0x2001 : 0x0001) | rd << 7 | imm);
		return rd;
	case 2: /* c.lui and c.addi16sp */
		rd = one_in(3) ? SP : rd;
		emit16(0x6001 | rd << 7 | (imm ?: 4));
		return rd;
	case 3: /* c.srli, c.srai and c.andi */
		emit16(0x8001 | below(3) << 10 | small << 7 | imm);
		return 8 + small;
	case 4: /* c.sub to c.addw */
		emit16(0x8c01 | small << 7 | (imm & 0x1000 ? imm & ~0x40 : imm));
		return 8 + small;
	default: /* c.mv and c.add */
		emit16(0x8002 | (imm & 0x1000) | rd << 7 | other_x(0, 0) << 2);
		return rd;
	}
}

static void integer_piece(void)
{
	u32 rd = any_x(), rs1 = any_x(), rs2 = any_x();

	if (one_in(3))
		reload(LOAD, rs1, &record->x[below(32)]);
	if (one_in(4))
		rd = compressed_op(rd);
	else if (one_in(3))
		pair(rd);
	else if (one_in(3))
		immediate_op(rd, rs1);
	else
		register_op(rd, rs1, rs2);
	keep_x(rd);
}

static void csr_piece(void)
{
	u32 rd = any_x(), funct3 = ONE_OF(1, 2, 3, 5, 6, 7), csr = between(1, 3);

	i_type(SYSTEM, funct3, rd, any_x(), csr);
	keep_x(rd);
	/* frm may be reserved now. */
	i_type(SYSTEM, 5, rd, below(5), 2);
	keep_x(rd);
}

static void float_op(bool is_double, u32 rs1)
{
	u32 rd = any_f(is_double), rs2 = any_f(is_double), x = any_x();
	u32 funct3 = ONE_OF(0, 1, 2, 3, 4, 4, 7, 7);
	u32 funct5 = ONE_OF(0, 1, 2, 3, 4, 5, 0x08, 0x0b, 0x14, 0x18, 0x1a, 0x1c, 0x1e);
	bool to_x = funct5 == 0x14 || funct5 == 0x18 || funct5 == 0x1c;

	if (rounds_as_c && !one_in(8))
		funct3 = funct5 == 0x18 ? 1 : 7;
	if (one_in(5)) {
		funct5 = any_f(is_double);
		r_type(MADD + 4 * below(4), funct3, funct5 << 2 | is_double, rd, rs1, rs2);
		keep_f(rd);
		return;
	}
	if (funct5 == 0x04 || funct5 == 0x14)
		funct3 = below(3);
	if (funct5 == 0x05 || funct5 == 0x1c || funct5 == 0x1e)
		funct3 = funct5 == 0x1e ? 0 : below(2);
	if (funct5 == 0x0b || funct5 >= 0x18)
		rs2 = funct5 == 0x18 || funct5 == 0x1a ? below(4) : 0;
	if (funct5 == 0x1a || funct5 == 0x1e)
		rs1 = x;
	if (funct5 == 0x08) {
		rs2 = is_double;
		is_double = !is_double;
		rd = any_f(is_double);
	}
	r_type(OP_FP, funct3, funct5 << 2 | is_double, to_x ? x : rd, rs1, rs2);
	if (to_x)
		keep_x(x);
	else
		keep_f(rd);
}

static void float_piece(void)
{
	bool is_double = one_in(2);
	u32 rs1 = any_f(is_double), flags = other_x(sum, 0);

	if (one_in(16))
		csr_piece();
	if (one_in(2))
		reload(LOAD_FP, rs1, &record->f[any_f(is_double)]);
	float_op(is_double, rs1);
	/* Flags that stayed set would hide later ones. */
	if (!one_in(4)) {
		i_type(SYSTEM, 1, flags, 0, 1);
		keep_x(flags);
	}
}

/* Often where the page ends. There are @room bytes of scratch from there on. */
static u32 scratch_address(u32 room)
{
	return address_of(record->scratch) +
	       (one_in(2) ? SCRATCH / 2 - below(12) : below(SCRATCH - room));
}

static void plain_access(void)
{
	u32 base = other_x(0, 0), reg = any_x(), f = below(32), imm = any_imm();

	set_register(base, scratch_address(8) - ((imm ^ 0x800) - 0x800));
	if (one_in(3)) {
		i_type(LOAD, below(7), reg, base, imm);
		keep_x(reg);
	} else if (one_in(2)) {
		s_type(STORE, below(4), reg, base, imm);
	} else if (one_in(2)) {
		i_type(LOAD_FP, between(2, 3), f, base, imm);
		keep_f(f);
	} else {
		s_type(STORE_FP, between(2, 3), f, base, imm);
	}
}

/* No offset takes these further than 512 bytes. */
static void compressed_access(void)
{
	u32 funct3 = ONE_OF(1, 2, 3, 5, 6, 7), half = funct3 << 13 | (random64() & 0x1ffc);
	bool from_sp = one_in(2);
	u32 rd = from_sp ? other_x(0, 0) : 8 + (half >> 2 & 7);

	set_register(from_sp ? SP : 8 + (half >> 7 & 7), scratch_address(512));
	emit16(from_sp ? (half & ~0xf80) | rd << 7 | 2 : half);
	if (funct3 == 1)
		keep_f(rd);
	else
		keep_x(rd);
}

/* @layout gives the bit of the offset for each bit of the instruction, from @top down. */
static u32 scatter(u32 offset, int top, const char *layout)
{
	u32 word = 0;

	for (; *layout; layout++, top--)
		if (*layout != '-')
			word |= (offset >> (*layout - (*layout > '9' ? 'a' - 10 : '0')) & 1) << top;
	return word;
}

/* Gives a target to the branch or the jump at @insn. */
static void aim(u16 *insn, const u16 *target)
{
	u32 offset = address_of(target) - address_of(insn), bits;

	if ((*insn & 0x7f) == JAL)
		bits = scatter(offset, 31, "ka987654321bjihgfedc");
	else if ((*insn & 0x7f) == BRANCH)
		bits = scatter(offset, 31, "ca98765-------------4321b");
	else
		bits = scatter(offset, 12, *insn >> 13 == 5 ? "b498a673215" : "843---76215");
	insn[0] |= bits;
	insn[1] |= bits >> 16;
}

static void atomic_access(void)
{
	u32 funct3 = between(2, 3), order = below(4), base = other_x(0, 0), rs2 = other_x(base, 0);
	u32 rd = any_x(), status = other_x(base, rs2);
	u16 *retry;

	set_register(base, scratch_address(16) & -(1 << funct3));
	if (!one_in(4)) {
		/* 3 is a store-conditional, which has no reservation here. */
		u32 funct5 = ONE_OF(0, 1, 3, 4, 8, 12, 16, 20, 24, 28);

		r_type(AMO, funct3, funct5 << 2 | order, rd, base, any_x());
		keep_x(rd);
		return;
	}
	rd = other_x(base, status);
	retry = here;
	r_type(AMO, funct3, 2 << 2 | order, rd, base, 0);
	if (one_in(4)) {
		/* Nor has it one for this address. */
		i_type(OP_IMM, 0, base, base, 8);
		r_type(AMO, funct3, 3 << 2 | order, status, base, rs2);
	} else {
		r_type(AMO, funct3, 3 << 2 | order, status, base, rs2);
		r_type(BRANCH, 1, 0, 0, status, 0);
		aim(here - 2, retry);
	}
	keep_x(rd);
	keep_x(status);
}

static void memory_piece(void)
{
	if (one_in(32))
		emit(one_in(4) ? 0x1000 | MISC_MEM : below(256) << 20 | MISC_MEM);
	if (one_in(4))
		atomic_access();
	else if (one_in(3))
		compressed_access();
	else
		plain_access();
}

/* Three of these are within a compressed branch's reach. */
static void straight_piece(void)
{
	if (one_in(2))
		integer_piece();
	else if (one_in(2))
		float_piece();
	else
		memory_piece();
}

static void branch_piece(void)
{
	u32 rs1 = any_x(), rs2 = one_in(4) ? rs1 : any_x();
	u16 *branch = here;

	if (one_in(3))
		emit16(ONE_OF(0xc001, 0xe001) | (rs1 & 7) << 7);
	else
		r_type(BRANCH, ONE_OF(0, 1, 4, 5, 6, 7), 0, 0, rs1, rs2);
	if (one_in(4)) {
		/* Into the middle of a pair */
		i_type(OP_IMM, 1, rs1, rs1, below(64));
		aim(branch, here);
		immediate_op(rs1, rs1);
		keep_x(rs1);
		return;
	}
	for (int pieces = below(4); pieces; pieces--)
		straight_piece();
	aim(branch, here);
}

/* Over zeros, which are illegal. At most 2 KiB. */
static void jump_piece(void)
{
	u32 link = any_x(), base = other_x(0, 0), kind = below(5);
	u16 *jump = here, *target = here + 6 + below(one_in(8) ? 1000 : 8);
	/* The lowest bit of a computed target does not count. */
	u32 to = address_of(target) + below(2), offset = to - address_of(here);

	if (kind == 0) {
		u_type(AUIPC, base, offset);
		i_type(JALR, 0, link, base, offset);
	} else if (kind == 1) {
		set_register(base, to);
		emit16(ONE_OF(0x8002, 0x9002) | base << 7);
		link = 1;
	} else {
		emit(kind == 2 ? 0xa001 : kind == 3 ? link << 7 | JAL : BRANCH);
		aim(jump, target);
	}
	here = target;
	keep_x(link);
}

static void forward_piece(void)
{
	if (one_in(12))
		jump_piece();
	else if (one_in(6))
		branch_piece();
	else
		straight_piece();
}

/* Now and then it is long enough to outlast a slice. */
static void loop_piece(void)
{
	u32 small = below(8);
	u16 *top, *leave;

	i_type(OP_IMM, 0, counter, 0, between(1, one_in(64) ? 2000 : 5));
	top = here;
	while (here - top < 400 && !one_in(6))
		forward_piece();
	i_type(OP_IMM, 0, counter, counter, -1);
	if (here - top < 120 && one_in(2)) {
		i_type(OP_IMM, 0, 8 + small, counter, 0);
		emit16(0xe001 | small << 7);
		aim(here - 1, top);
		return;
	}
	leave = here;
	if (one_in(2)) {
		r_type(BRANCH, 1, 0, 0, counter, 0);
		aim(leave, top);
		return;
	}
	r_type(BRANCH, 0, 0, 0, counter, 0);
	if (here - top < 1000 && one_in(2))
		emit16(0xa001);
	else
		emit(JAL);
	aim(leave + 2, top);
	aim(leave, here);
}

static void any_piece(void)
{
	if (one_in(16))
		loop_piece();
	else
		forward_piece();
}

static void fill_record(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(record->scratch); i++)
		record->scratch[i] = one_in(2) ? random64() : edgy_integer();
	for (int i = 0; i < 32; i++) {
		record->x[i] = edgy_integer();
		record->f[i] = doubles >> i & 1 ? edgy_float(true) : edgy_float(false) | NAN_BOX;
	}
	record->fcsr = below(5 << 5);
}

static void write_stream(void (*piece)(void))
{
	counter = one_in(4) ? between(3, 7) : between(16, 31);
	sum = counter == 31 ? 3 : counter + 1;
	doubles = random64();
	fill_record();

	set_register(counter, address_of(record));
	i_type(LOAD, 3, 1, counter, offsetof(struct record, fcsr));
	i_type(SYSTEM, 1, 0, 1, 3);
	for (u32 i = 0; i < 32; i++) {
		i_type(LOAD, 3, i == counter ? 0 : i, counter, offsetof(struct record, x) + 8 * i);
		i_type(LOAD_FP, 3, i, counter, offsetof(struct record, f) + 8 * i);
	}
	for (int i = 0; i < PIECES; i++)
		piece();
	set_register(counter, address_of(record));
	for (u32 i = 0; i < 32; i++) {
		s_type(STORE, 3, i, counter, offsetof(struct record, x) + 8 * i);
		s_type(STORE_FP, 3, i, counter, offsetof(struct record, f) + 8 * i);
	}
	i_type(SYSTEM, 2, 1, 0, 3);
	s_type(STORE, 3, 1, counter, offsetof(struct record, fcsr));
}

#endif /* PROGRAM_H */
