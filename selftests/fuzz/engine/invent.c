// SPDX-License-Identifier: GPL-2.0-or-later
/* Invents descriptors, contexts, code and data that are usually well formed. */
#include <zlib.h>

#include "sandbox.h"

#define CODE_WORDS	24
#define ECALL		0x00000073
#define REG_T0		5
#define REG_T2		7
#define REG_A0		10

static u64 any_address(void)
{
	if (rarely(32))
		return take(8);
	if (rarely(4))
		return address_of(pick(FRAMES)) + PAGE * pick(2) + pick(16) - 8;
	return address_of(DATA + pick(4)) + (rarely(2) ? pick(PAGE) : 0);
}

static u64 any_length(void)
{
	if (rarely(32))
		return rarely(2) ? take(8) : -pick(4);
	return pick(rarely(3) ? 3 * PAGE : 200);
}

static u64 any_number(void)
{
	if (rarely(2))
		return take(8);
	return PICK(0, 1ULL << 31, 1ULL << 63, 0x7ffULL << 52, 0x3ffULL << 52, 0xffffffff7f800000,
		    0xffffffff3f800000, 0xffffffff00000000) + pick(3) - 1;
}

static struct wda_descriptor describe(u8 op);

static u64 invent_context(void)
{
	size_t slot = pick(CONTEXT_SLOTS), size = sizeof(struct wda_context);
	size_t offset = slot ? slot * size : PAGE - size;
	struct wda_context *context = (void *)(memory + CONTEXTS * PAGE + offset);

	/* A thread goes on after whatever stopped it. */
	if (context->pc && !rarely(3)) {
		context->pc += 4;
		return address_of(CONTEXTS) + offset;
	}
	*context = (struct wda_context){ .pc = BASE, .mode = pick(4) };
	context->pc += rarely(4) ? 0 : 4 * pick(CODE_WORDS);
	for (int i = 0; i < 4; i++) {
		context->x[i] = i == 3 ? any_number() : any_address();
		context->f[i] = any_number();
	}
	if (rarely(2)) {
		struct wda_descriptor job = describe(pick(WDA_OP_WAKE + 1));

		memcpy(&context->x[REG_A0], &job, sizeof(job));
	}
	if (rarely(4)) {
		context->stack_base = context->x[2] - pick(256);
		context->stack_size = any_length();
	}
	context->x[REG_T0] = BASE;
	context->x[REG_T2] = BASE;
	context->fcsr = pick(256);
	if (rarely(8))
		context->pc = rarely(2) ? BASE + PAGE - 2 * pick(4) : any_address();
	if (rarely(16))
		((u64 *)context)[pick(size / sizeof(u64))] = any_number();
	return address_of(CONTEXTS) + offset;
}

static struct wda_descriptor describe(u8 op)
{
	struct wda_descriptor desc = { .op = op };
	bool is_codec = op == WDA_OP_DEFLATE || op == WDA_OP_INFLATE;

	if (op != WDA_OP_NOP && op != WDA_OP_FILL && op < WDA_OP_RUN) {
		desc.src = any_address();
		desc.src_len = any_length();
	}
	if (op != WDA_OP_NOP && op != WDA_OP_CRC32 && op < WDA_OP_RUN) {
		desc.dst = any_address();
		desc.dst_len = op < WDA_OP_CRC32 && desc.src ? desc.src_len : any_length();
	}
	if (op == WDA_OP_FILL || op == WDA_OP_CRC32)
		desc.arg = take(1);
	if (op == WDA_OP_SHA256) {
		desc.arg = any_address();
		desc.flags = pick(4);
	}
	if (op == WDA_OP_WAIT || op == WDA_OP_WAKE) {
		desc.src = rarely(4) ? any_address() : address_of(DATA) + 4 * pick(2);
		desc.src_len = sizeof(u32);
		desc.arg = op == WDA_OP_WAIT && rarely(4);
	}
	if (is_codec) {
		desc.stream = op == WDA_OP_DEFLATE ? 1 : 2;
		desc.flags = pick(64) & ~(op == WDA_OP_INFLATE ? WDA_F_FLUSH : WDA_F_BLOCKS);
		desc.level = op == WDA_OP_DEFLATE ? pick(10) : 0;
	}
	return desc;
}

struct wda_descriptor any_descriptor(void)
{
	struct wda_descriptor desc = describe(rarely(3) ? WDA_OP_RUN : pick(WDA_OP_WAKE + 1));

	if (desc.op == WDA_OP_RUN) {
		desc.dst = invent_context();
		desc.dst_len = sizeof(struct wda_context);
	}
	if (rarely(4))
		desc.flags |= WDA_F_HOLD;
	while (rarely(8))
		((u8 *)&desc)[pick(sizeof(desc))] ^= take(1);
	return desc;
}

/* It uses the first four registers, since those have values, and its offsets are short. */
static u32 any_instruction(void)
{
	u32 major = PICK(0x03, 0x07, 0x0b, 0x0f, 0x13, 0x17, 0x1b, 0x23, 0x27, 0x2f, 0x33, 0x37,
			 0x3b, 0x43, 0x47, 0x4b, 0x4f, 0x53, 0x53, 0x53, 0x63, 0x67, 0x6f, 0x73);
	u32 word = take(4), few_registers = word & 0xfe31f180;

	if (rarely(8))
		return word;
	if (rarely(8))
		return PICK(ECALL, 0x00100073, 0x0000100f, 0x0000006f, WDA_INSN_JOB, WDA_INSN_JOB,
			    WDA_INSN_STACK | (word & 0x00318000));
	if (major == 0x2f || major == 0x07 || major == 0x27)
		return (few_registers & ~0x6000) | 0x2000 | major;
	if (major >= 0x43 && major <= 0x53)
		return (few_registers & ~0x04000000) | major;
	return (few_registers & (rarely(4) ? ~0U : 0x03ffffff)) | major;
}

/* Two that write one register, as the decoder likes to fuse them. */
static void invent_pair(u32 *code)
{
	u32 rd = pick(4);

	for (int i = 0; i < 2; i++)
		code[i] = rd << 7 | rd << 15 | pick(4) << 20 |
			  PICK(0x1013, 0x5013, 0x40005013, 0x13, 0x1b, 0x33, 0x37, 0x17, 0x40005033,
			       0x4000503b, 0x4000501b, 0xe2001053);
}

/* A loop that enters a long run at each of its instructions, and so fills the cache of code. */
static void invent_sweep(u32 *code)
{
	code[0] = 0x00000297;		/* auipc t0, 0 */
	code[1] = 0x00428293;		/* addi t0, t0, 4 */
	code[2] = 0x00828067;		/* jr 8(t0) */
	for (size_t at = 3; at < PAGE / 4; at++)
		code[at] = at % 32 ? 0x00130313 : 0x00438067;	/* addi t1, t1, 1; jr 4(t2) */
}

void invent_code(void)
{
	u32 *code = (u32 *)(memory + CODE * PAGE);

	for (size_t at = pick(CODE_WORDS), left = 1 + pick(CODE_WORDS); left; left--)
		code[at++ % CODE_WORDS] = any_instruction();
	invent_pair(&code[pick(CODE_WORDS)]);
	code[0] = rarely(2) ? WDA_INSN_JOB : code[0];
	code[CODE_WORDS] = ECALL;
	code[PAGE / 4 - 1] = any_instruction();
	if (rarely(32))
		invent_sweep(code);
}

/* Any bytes, or a deflate stream at the start of a page. */
void invent_data(void)
{
	u8 *page = memory + (DATA + pick(4)) * PAGE, plain[2 * PAGE] = { 0 }, packed[PAGE];
	uLongf len = sizeof(packed);

	if (rarely(2)) {
		take_bytes(page + pick(PAGE - 32), pick(32));
		return;
	}
	take_bytes(plain, pick(16));
	MUST(compress2(packed, &len, plain, pick(rarely(2) ? sizeof(plain) : 100), 1) == Z_OK);
	memcpy(page, packed + 2, len - 2);
}
