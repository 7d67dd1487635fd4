// SPDX-License-Identifier: MIT
/*
 * A thread's registers. In a loop they are variables. Elsewhere each block takes them from the
 * hart and puts them back at once, so that most entries and exits have next to nothing to do.
 */
#include "jit.h"

#define CANONICAL_NAN	0x7fc00000

/* It leaves the builder at the end of its block. */
LLVMValueRef new_slot(struct translation *t, LLVMTypeRef type)
{
	LLVMBasicBlockRef current = LLVMGetInsertBlock(t->ir);
	LLVMBasicBlockRef first = LLVMGetEntryBasicBlock(t->function);
	LLVMValueRef slot;

	LLVMPositionBuilder(t->ir, first, LLVMGetFirstInstruction(first));
	slot = LLVMBuildAlloca(t->ir, type, "");
	LLVMPositionBuilderAtEnd(t->ir, current);
	return slot;
}

static LLVMTypeRef type_of(struct translation *t, unsigned int index)
{
	return index < DOUBLE_REGISTERS ? t->i64 : index < SINGLE_REGISTERS ? t->f64 : t->f32;
}

static LLVMValueRef slot_of(struct translation *t, unsigned int index)
{
	if (!t->variables[index].slot)
		t->variables[index].slot = new_slot(t, type_of(t, index));
	return t->variables[index].slot;
}

static LLVMValueRef place_in_hart(struct translation *t, unsigned int index)
{
	size_t first = index < DOUBLE_REGISTERS ? offsetof(struct wde_hart, x) :
						  offsetof(struct wde_hart, f);

	return advance(t, t->hart, constant(t, first + index % 32 * sizeof(u64)));
}

static LLVMValueRef load_variable(struct translation *t, unsigned int index)
{
	t->variables[index].is_live_in = true;
	return load(t, type_of(t, index), slot_of(t, index));
}

static LLVMValueRef load_from_hart(struct translation *t, unsigned int index)
{
	LLVMValueRef place = place_in_hart(t, index), box;

	if (index >= SINGLE_REGISTERS) {
		box = load(t, t->i32, advance(t, place, constant(t, sizeof(float))));
		exit_unless(t, compare(t, LLVMIntEQ, box, LLVMConstAllOnes(t->i32)),
			    WDE_JIT_UNCOMMON);
	}
	return load(t, type_of(t, index), place);
}

static LLVMValueRef get(struct translation *t, unsigned int index)
{
	if (!t->block.values[index])
		t->block.values[index] = t->op->loop ? load_variable(t, index) :
						       load_from_hart(t, index);
	return t->block.values[index];
}

static void set(struct translation *t, unsigned int index, LLVMValueRef value)
{
	if (t->op->loop)
		LLVMBuildStore(t->ir, value, slot_of(t, index));
	t->block.values[index] = value;
}

/* Only the exits since the block's last store to this register need that store. */
static void move_store_to_exits(struct translation *t, unsigned int index)
{
	LLVMBasicBlockRef current = LLVMGetInsertBlock(t->ir);
	LLVMValueRef store = t->block.written[index].store;
	unsigned int first = t->block.written[index].exits_before;

	if (!store || t->block.nr_exits - first > RECENT_EXITS)
		return;
	for (unsigned int i = first; i < t->block.nr_exits; i++) {
		LLVMBasicBlockRef exit = t->block.exits[i % RECENT_EXITS];

		LLVMPositionBuilderBefore(t->ir, LLVMGetFirstInstruction(exit));
		LLVMInsertIntoBuilder(t->ir, LLVMInstructionClone(store));
	}
	LLVMInstructionEraseFromParent(store);
	LLVMPositionBuilderAtEnd(t->ir, current);
}

static void set_and_store(struct translation *t, unsigned int index, LLVMValueRef value)
{
	set(t, index, value);
	if (t->op->loop)
		return;
	move_store_to_exits(t, index);
	t->block.written[index].store = LLVMBuildStore(t->ir, value, place_in_hart(t, index));
	t->block.written[index].exits_before = t->block.nr_exits;
}

/* It may be called in an exit, so it leaves the block's values alone. */
void store_loop_registers(struct translation *t)
{
	for (unsigned int index = 0; t->op->loop && index < SINGLE_REGISTERS; index++)
		if (t->op->loop->written >> index & 1)
			LLVMBuildStore(t->ir, load_variable(t, index), place_in_hart(t, index));
}

LLVMValueRef read_x(struct translation *t, unsigned int reg)
{
	return reg ? get(t, X_REGISTERS + reg) : constant(t, 0);
}

/* It may exit, so it must be the instruction's first effect. */
void write_x(struct translation *t, unsigned int reg, LLVMValueRef value)
{
	if (!reg || reg == WDE_X_DISCARD)
		return;
	if (t->block.skipped) {
		value = choose(t, t->block.skipped, read_x(t, reg), value);
		if (LLVMIsASelectInst(value))
			tag(t, value, "unpredictable");
	}
	if (reg == RV_SP) {
		LLVMValueRef base = load_unchanging(t, t->i64, HART(t, stack_base));
		LLVMValueRef room = load_unchanging(t, t->i64, HART(t, stack_room));

		exit_unless(t, compare(t, LLVMIntULE, binary(t, LLVMSub, value, base), room),
			    WDE_JIT_UNCOMMON);
	}
	set_and_store(t, X_REGISTERS + reg, value);
}

static LLVMValueRef low_half(struct translation *t, LLVMValueRef bits)
{
	return LLVMBuildExtractElement(t->ir, reinterpret(t, bits, LLVMVectorType(t->f32, 2)),
				       constant(t, 0), "");
}

static LLVMValueRef box(struct translation *t, LLVMValueRef single)
{
	LLVMValueRef pair = reinterpret(t, constant(t, RV_NAN_BOX), LLVMVectorType(t->f32, 2));

	return reinterpret(t, LLVMBuildInsertElement(t->ir, pair, single, constant(t, 0), ""),
			   t->f64);
}

static LLVMValueRef unbox(struct translation *t, LLVMValueRef value)
{
	LLVMValueRef bits = reinterpret(t, value, t->i64);
	LLVMValueRef is_boxed = compare(t, LLVMIntUGE, bits, constant(t, RV_NAN_BOX));

	bits = choose(t, is_boxed, bits, constant(t, CANONICAL_NAN));
	return reinterpret(t, resize(t, bits, 32, false), t->f32);
}

LLVMValueRef read_f(struct translation *t, unsigned int reg, bool is_double)
{
	return get(t, (is_double ? DOUBLE_REGISTERS : SINGLE_REGISTERS) + reg);
}

/* As a single, whether or not it is one. */
LLVMValueRef read_low_half(struct translation *t, unsigned int reg)
{
	return low_half(t, read_f(t, reg, true));
}

/* @value is a single or a double. */
void write_f(struct translation *t, unsigned int reg, LLVMValueRef value)
{
	bool is_double = LLVMTypeOf(value) == t->f64;

	set(t, SINGLE_REGISTERS + reg, is_double ? unbox(t, value) : value);
	set_and_store(t, DOUBLE_REGISTERS + reg, is_double ? value : box(t, value));
}

static void reload(struct translation *t, unsigned int index)
{
	if (index < SINGLE_REGISTERS)
		set(t, index, load(t, type_of(t, index), place_in_hart(t, index)));
	else
		set(t, index, unbox(t, load(t, t->f64, place_in_hart(t, index))));
}

/* On the way into the loop of t->op */
void load_loop_registers(struct translation *t)
{
	for (unsigned int index = 0; index < VARIABLES; index++)
		if (t->variables[index].is_live_in)
			reload(t, index);
}

/* After the engine has run the present instruction on the hart. */
void reload_result(struct translation *t)
{
	const struct wde_insn *insn = &t->op->insn;
	unsigned int reg = insn->rd % WDE_X_DISCARD;

	memset(t->block.written, 0, sizeof(t->block.written));
	if (wde_rv_writes_float(insn)) {
		reload(t, DOUBLE_REGISTERS + reg);
		reload(t, SINGLE_REGISTERS + reg);
	} else if (reg) {
		reload(t, X_REGISTERS + reg);
	}
}
