// SPDX-License-Identifier: MIT
/*
 * Loads and stores. Each is checked against the pages that the hart has been given. Those that
 * follow one another, from one register and close together, are a group with one check.
 */
#include "jit.h"

#define MAX_GROUP_BYTES	256

static bool is_store(const struct wde_insn *insn)
{
	return insn->code >= RV_SB;
}

static struct range range_of(const struct wde_insn *insn, LLVMValueRef base)
{
	return (struct range){
		.base = base,
		.start = (s64)insn->imm,
		.end = (s64)insn->imm + wde_rv_access_size(insn->code),
		.write = is_store(insn),
	};
}

/* Widens @range for the accesses that are sure to follow the present one, unless one faults. */
static void add_group(const struct translation *t, struct range *range)
{
	u8 base = t->op->insn.rs1;

	for (const struct op *op = t->op; op->next && !op->next->jumps_in; op = op->next) {
		const struct wde_insn *later = &op->next->insn;
		struct range more;

		if ((op->insn.rd == base && !wde_rv_writes_float(&op->insn)) ||
		    wde_rv_ends_trace(later->code) || wde_rv_is_branch(later->code))
			return;
		if (!wde_rv_access_size(later->code) || later->rs1 != base)
			continue;
		more = range_of(later, range->base);
		more.start = min_t(s64, more.start, range->start);
		more.end = more.end > range->end ? more.end : range->end;
		more.write |= range->write;
		if (more.end - more.start <= MAX_GROUP_BYTES)
			*range = more;
	}
}

static bool is_identity(const struct translation *t)
{
	return t->region->options & WDE_JIT_IDENTITY;
}

/* How far into its page a range may start */
static u64 last_start(const struct range *range)
{
	return WDE_PAGE_SIZE - (range->end - range->start);
}

/* Exits unless the range at @address is on a page of the hart's. Returns the host's address. */
static LLVMValueRef look_up(struct translation *t, const struct range *range, LLVMValueRef address)
{
	const u64 size = sizeof(struct wde_jit_page);
	/* In two steps and not three, since a chase of pointers waits for each. */
	LLVMValueRef scaled = binary(t, LLVMUDiv, address, constant(t, WDE_PAGE_SIZE / size));
	LLVMValueRef slot = binary(t, LLVMAnd, scaled, constant(t, (WDE_JIT_PAGES - 1) * size));
	LLVMValueRef page = advance(t, range->write ? HART(t, jit.pages[1]) : HART(t, jit.pages[0]),
				    slot);
	LLVMValueRef first = load_unchanging(t, t->i64, MEMBER(t, page, struct wde_jit_page, base));
	LLVMValueRef offset = binary(t, LLVMSub, address, first);

	exit_unless(t, compare(t, LLVMIntULE, offset, constant(t, last_start(range))),
		    WDE_JIT_NO_PAGE);
	if (is_identity(t))
		return address;
	return binary(t, LLVMAdd, address,
		      load_unchanging(t, t->i64, MEMBER(t, page, struct wde_jit_page, offset)));
}

/* On each way into a loop */
void reset_streams(struct translation *t)
{
	for (int i = 0; i < MAX_STREAMS; i++) {
		LLVMBuildStore(t->ir, constant(t, 0), t->streams[i].limit);
		LLVMBuildStore(t->ir, LLVMGetUndef(t->i64), t->streams[i].offset);
	}
}

/* As look_up(). The credit runs out long before small steps could wrap an address around. */
static LLVMValueRef follow_stream(struct translation *t, const struct stream *stream,
				  const struct range *range, LLVMValueRef address)
{
	LLVMBasicBlockRef next_page = new_block(t), rest = new_block(t);
	LLVMValueRef host, page;

	branch_likely(t, compare(t, LLVMIntULT, address, load(t, t->i64, stream->limit)), rest,
		      next_page);
	LLVMPositionBuilderAtEnd(t->ir, next_page);
	host = look_up(t, range, address);
	page = binary(t, LLVMAnd, address, constant(t, WDE_PAGE_MASK));
	LLVMBuildStore(t->ir, binary(t, LLVMAdd, page, constant(t, last_start(range) + 1)),
		       stream->limit);
	LLVMBuildStore(t->ir, binary(t, LLVMSub, host, address), stream->offset);
	LLVMBuildBr(t->ir, rest);
	LLVMPositionBuilderAtEnd(t->ir, rest);
	return is_identity(t) ? address :
				binary(t, LLVMAdd, address, load(t, t->i64, stream->offset));
}

static void check_range(struct translation *t, struct range *range)
{
	LLVMValueRef address = binary(t, LLVMAdd, range->base, constant(t, range->start)), host;
	struct loop *loop = t->op->loop;

	if (loop && !(loop->jumpy >> t->op->insn.rs1 & 1) && loop->nr_streams < MAX_STREAMS)
		host = follow_stream(t, &t->streams[loop->nr_streams++], range, address);
	else
		host = look_up(t, range, address);
	range->host = LLVMBuildIntToPtr(t->ir, host, t->pointer, "");
}

/* The host's pointer for the present access */
static LLVMValueRef locate(struct translation *t)
{
	struct range wanted = range_of(&t->op->insn, read_x(t, t->op->insn.rs1)), *range;

	for (range = t->block.ranges; range < t->block.ranges + MAX_RANGES; range++)
		if (range->base == wanted.base && range->start <= wanted.start &&
		    range->end >= wanted.end && range->write >= wanted.write)
			return advance(t, range->host, constant(t, wanted.start - range->start));

	range = &t->block.ranges[t->block.nr_ranges++ % MAX_RANGES];
	*range = wanted;
	if (!(t->region->options & WDE_JIT_UNGROUPED))
		add_group(t, range);
	check_range(t, range);
	return advance(t, range->host, constant(t, wanted.start - range->start));
}

/* One access of the host's, in the thread's order, since other threads may be watching. */
static LLVMValueRef as_written(LLVMValueRef access)
{
	LLVMSetVolatile(access, true);
	LLVMSetAlignment(access, 1);
	return access;
}

static LLVMValueRef value_to_store(struct translation *t, const struct wde_insn *insn)
{
	if (insn->code == RV_FSW)
		return read_low_half(t, insn->rs2);
	if (insn->code == RV_FSD)
		return read_f(t, insn->rs2, true);
	return resize(t, read_x(t, insn->rs2), 8 * wde_rv_access_size(insn->code), false);
}

void translate_access(struct translation *t)
{
	const struct wde_insn *insn = &t->op->insn;
	LLVMTypeRef type = LLVMIntTypeInContext(t->context, 8 * wde_rv_access_size(insn->code));
	LLVMValueRef host = locate(t);

	if (is_store(insn))
		as_written(LLVMBuildStore(t->ir, value_to_store(t, insn), host));
	else if (wde_rv_writes_float(insn))
		write_f(t, insn->rd,
			as_written(load(t, insn->code == RV_FLW ? t->f32 : t->f64, host)));
	else
		write_x(t, insn->rd,
			resize(t, as_written(load(t, type, host)), 64, insn->code <= RV_LD));
}
