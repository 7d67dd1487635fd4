/* SPDX-License-Identifier: MIT */
/* Declares the parts of wd-jit. engine/jit/protocol.h says what its code must do. */
#ifndef JIT_H
#define JIT_H

#include <llvm-c/Core.h>

#include "../../engine/rv/rv.h"

#define MODULE_NAME	"device code"
#define ENTER_NAME	"enter"
#define FUNCTION_NAME	"region"

#define MAX_RETURNS	4

/*
 * While a thread is in a loop, the hart's copies of the registers that the loop writes are out of
 * date. They are stored on the way out.
 */
struct loop {
	u64 written;			/* a bit for each variable */
	u32 jumpy;			/* x registers that do not only take small steps up */
	unsigned int nr_streams;
	LLVMBasicBlockRef leave;	/* stores the registers, and returns the outcome */
};

/* An instruction of a region. A pointer to one that the region lacks is NULL. */
struct op {
	struct wde_insn insn;
	struct wde_jit_insn source;
	struct op *next;		/* the one after it in memory */
	struct op *taken;		/* where it jumps, or probably jumps */
	struct op *returns[MAX_RETURNS];	/* of a return: what follows some of its calls */
	unsigned int nr_returns;
	unsigned int jumps_in;		/* a block starts here, unless this is 0 */
	unsigned int skips;		/* of a branch that becomes selects: so many instructions */
	unsigned int visit;
	struct loop *loop;
	bool is_entry;

	LLVMBasicBlockRef block;
	LLVMBasicBlockRef way_in;	/* leads to the block from outside its loop */
};

struct region {
	u32 options;
	u32 id;
	unsigned int count;
	unsigned int visits;
	struct op ops[WDE_JIT_MAX_INSNS];	/* by address */
	struct loop loops[WDE_JIT_MAX_INSNS];	/* by their last instruction */
};

/* The CPU that the code is for */
struct host {
	bool is_arm64;
	bool has_fma;
};

/* A floating-point register is two variables: its bits as a double, and its value as a single. */
enum { X_REGISTERS, DOUBLE_REGISTERS = 32, SINGLE_REGISTERS = 64, VARIABLES = 96 };

struct variable {
	LLVMValueRef slot;
	bool is_live_in;		/* a block of a loop reads it before it writes it */
};

#define MAX_RANGES	16
#define MAX_STREAMS	8
#define RECENT_EXITS	2

/* The slots of an access whose address never goes down while the thread is in its loop */
struct stream {
	LLVMValueRef limit;		/* an address below this is still on the page, or 0 */
	LLVMValueRef offset;		/* from an address there to its pointer */
};

/* Bytes that are known to lie on one page that the thread may use, as offsets from a value. */
struct range {
	LLVMValueRef base;
	s64 start;
	s64 end;
	bool write;
	LLVMValueRef host;		/* points to the start */
};

/* A block is entered at its start, and may be left at any instruction. */
struct block {
	unsigned int count;		/* instructions that are not yet taken from the credit */
	LLVMValueRef skipped;		/* if not NULL, results count only when this is false */
	LLVMValueRef values[VARIABLES];
	struct {
		LLVMValueRef store;
		unsigned int exits_before;
	} written[SINGLE_REGISTERS];
	unsigned int nr_exits;
	LLVMBasicBlockRef exits[RECENT_EXITS];
	unsigned int nr_ranges;
	struct range ranges[MAX_RANGES];
};

struct translation {
	struct region *region;
	const struct host *host;
	LLVMContextRef context;
	LLVMModuleRef module;
	LLVMBuilderRef ir;
	LLVMTypeRef i32, i64, f32, f64, pointer;

	LLVMValueRef function;
	LLVMValueRef hart;
	struct variable variables[VARIABLES];
	LLVMValueRef credit, next_pc, outcome;	/* slots, as a variable has */
	struct stream streams[MAX_STREAMS];
	LLVMBasicBlockRef dispatch;		/* goes on at next_pc, in any region */
	LLVMBasicBlockRef leave;		/* returns the outcome */

	struct op *pending[WDE_JIT_MAX_INSNS];	/* their blocks are still empty */
	unsigned int nr_pending;
	struct op *op;
	struct block block;
};

static inline bool is_call(const struct op *op)
{
	return (op->insn.code == RV_JAL || op->insn.code == RV_JALR) &&
	       op->insn.rd != WDE_X_DISCARD;
}

/* Or a tail call through a pointer */
static inline bool is_switch(const struct op *op)
{
	return op->insn.code == RV_JALR && !is_call(op) && !op->source.target &&
	       op->insn.rs1 != RV_RA;
}

static inline LLVMValueRef constant(struct translation *t, u64 value)
{
	return LLVMConstInt(t->i64, value, false);
}

static inline LLVMValueRef binary(struct translation *t, LLVMOpcode opcode, LLVMValueRef a,
				  LLVMValueRef b)
{
	return LLVMBuildBinOp(t->ir, opcode, a, b, "");
}

static inline LLVMValueRef compare(struct translation *t, LLVMIntPredicate predicate,
				   LLVMValueRef a, LLVMValueRef b)
{
	return LLVMBuildICmp(t->ir, predicate, a, b, "");
}

static inline LLVMValueRef choose(struct translation *t, LLVMValueRef condition, LLVMValueRef yes,
				  LLVMValueRef no)
{
	return LLVMBuildSelect(t->ir, condition, yes, no, "");
}

static inline LLVMValueRef resize(struct translation *t, LLVMValueRef value, unsigned int bits,
				  bool is_signed)
{
	return LLVMBuildIntCast2(t->ir, value, LLVMIntTypeInContext(t->context, bits), is_signed,
				 "");
}

static inline LLVMValueRef reinterpret(struct translation *t, LLVMValueRef value, LLVMTypeRef type)
{
	return LLVMBuildBitCast(t->ir, value, type, "");
}

static inline LLVMValueRef advance(struct translation *t, LLVMValueRef pointer, LLVMValueRef bytes)
{
	return LLVMBuildGEP2(t->ir, LLVMInt8TypeInContext(t->context), pointer, &bytes, 1, "");
}

static inline LLVMValueRef load(struct translation *t, LLVMTypeRef type, LLVMValueRef pointer)
{
	return LLVMBuildLoad2(t->ir, type, pointer, "");
}

static inline LLVMBasicBlockRef new_block(struct translation *t)
{
	return LLVMAppendBasicBlockInContext(t->context, t->function, "");
}

static inline LLVMValueRef at_offset(struct translation *t, LLVMValueRef pointer, size_t offset)
{
	return advance(t, pointer, constant(t, offset));
}

static inline LLVMValueRef in_hart(struct translation *t, size_t offset)
{
	return at_offset(t, t->hart, offset);
}

/* A pointer to a member of what @pointer points to */
#define MEMBER(t, pointer, type, member)	at_offset(t, pointer, offsetof(type, member))
#define HART(t, member)				in_hart(t, offsetof(struct wde_hart, member))

/* flow.c */
void read_region(struct region *region, const struct wde_jit_request *request);
struct op *find_op(struct region *region, u64 pc);

/* loops.c */
void find_loops(struct region *region);

/* function.c */
LLVMModuleRef translate_region(LLVMContextRef context, const struct host *host,
			       struct region *region, struct wde_jit_reply *reply);
LLVMAttributeRef attribute(struct translation *t, const char *name);
LLVMValueRef tail_call(struct translation *t, LLVMValueRef function, LLVMValueRef credit,
		       LLVMValueRef index);

/* registers.c */
LLVMValueRef new_slot(struct translation *t, LLVMTypeRef type);
LLVMValueRef read_x(struct translation *t, unsigned int reg);
void write_x(struct translation *t, unsigned int reg, LLVMValueRef value);
LLVMValueRef read_f(struct translation *t, unsigned int reg, bool is_double);
LLVMValueRef read_low_half(struct translation *t, unsigned int reg);
void write_f(struct translation *t, unsigned int reg, LLVMValueRef value);
void store_loop_registers(struct translation *t);
void load_loop_registers(struct translation *t);
void reload_result(struct translation *t);

/* exits.c */
void tag(struct translation *t, LLVMValueRef instruction, const char *kind);
LLVMValueRef load_unchanging(struct translation *t, LLVMTypeRef type, LLVMValueRef pointer);
void branch_likely(struct translation *t, LLVMValueRef condition, LLVMBasicBlockRef likely,
		   LLVMBasicBlockRef unlikely);
void note_exit(struct translation *t, LLVMBasicBlockRef exit);
void leave(struct translation *t, enum wde_jit_reason reason, unsigned int uncounted);
void exit_here(struct translation *t, enum wde_jit_reason reason);
void exit_unless(struct translation *t, LLVMValueRef condition, enum wde_jit_reason reason);
bool translate_by_assist(struct translation *t);
void build_dispatch(struct translation *t);

/* jumps.c */
LLVMBasicBlockRef way_into(struct translation *t, struct op *op);
void go_to(struct translation *t, u64 pc);
void translate_branch(struct translation *t);
void translate_jump(struct translation *t);

/* integer.c */
void translate_integer(struct translation *t);

/* memory.c */
void reset_streams(struct translation *t);
void translate_access(struct translation *t);

/* float.c */
bool translate_float(struct translation *t);

/* machine.c */
void start_machine(struct host *host);
const void *generate_code(LLVMModuleRef module, struct wde_jit_reply *reply);

#endif /* JIT_H */
