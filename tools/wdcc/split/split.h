/* SPDX-License-Identifier: MIT */
/*
 * Declares the steps that split one file's LLVM module, a *unit*, into two modules.
 *
 * The host's module keeps every variable and function. The device's is a copy that has only
 * functions, and that imports each address from a table in the host's. Values are matched by name.
 *
 * Each function that another file or a pointer could reach gets a *device entry point*, which takes
 * a struct wda_frame. A function that cannot be offloaded is left out, unless a kernel needs it.
 */
#ifndef SPLIT_H
#define SPLIT_H

#include <llvm-c/Core.h>
#include <llvm-c/TargetMachine.h>
#include <stdint.h>

#include "../wdcc.h"
#include "wda_unit.h"

/* A set of values, in the order in which they were added. */
struct set {
	LLVMValueRef *at;
	size_t count;
	void *tree;
};

struct unit {
	const struct command *command;
	LLVMModuleRef host;
	LLVMModuleRef device;

	/* These are values of the host's module. */
	struct set kernels;
	struct set callable;		/* functions that other code could call */
	struct set replaceable;		/* those that another definition could replace */

	/* These are values of the device's module. */
	struct set exported;		/* the callable ones, in the order of the head */
	struct set calls_out;		/* functions that may call out of the unit */
	struct set imports;
	struct set thread_locals;
	LLVMValueRef head;

	struct buffer graph;
	struct buffer image;
};

#define MAX_PARTS	4
#define VECTOR_SIZE	16UL

/* Where a frame has an argument or a result. Each scalar or vector in it is a *part*. */
struct place {
	bool on_stack;
	unsigned int parts;
	uint64_t offsets[MAX_PARTS];	/* in the frame, or on its stack */
	bool is_copy;			/* of a struct, which the argument points to */
	uint64_t copied;		/* its size */
};

/* How much the arguments so far have taken. */
struct layout {
	unsigned int integers;
	unsigned int vectors;
	uint64_t stack;
	unsigned int stack_align;
};

/* What depends on the CPU. wdcc's own struct wda_frame may be for another one. */
struct cpu {
	unsigned int frame_integers;
	unsigned int vector_results;	/* how many vector registers a result may take */
	uint64_t frame_size;
	uint64_t va_list_size;
	LLVMTypeKind long_double;
	const char *intrinsics;		/* the prefix of its own */
	const char *bad_vector;		/* why a call does not fit in a frame */
	const char *stub;		/* assembly, whose operand is a struct wda_function */
	const char *stub_constraint;
	const char *load_from_got;	/* assembly, or NULL if the linker needs no such help */
	const char *landing_pad;	/* an attribute for the functions that we add, or NULL */

	bool (*place_argument)(struct layout *layout, LLVMValueRef call_or_function,
			       unsigned int index, struct place *place);
	bool (*fits_vector_register)(LLVMTypeRef type);
	bool (*fits_integer_registers)(LLVMTypeRef type);
	void (*fill_va_list)(LLVMValueRef list, LLVMValueRef frame, LLVMValueRef stack,
			     const struct layout *fixed);
	/* These may replace the instruction: before the split, and in the device's module. */
	void (*normalise)(LLVMValueRef instruction);
	void (*imitate)(LLVMValueRef instruction);
};

/* The offsets of the members of the CPU's struct wda_frame */
#define FRAME_VECTOR		(8UL * cpu->frame_integers)
#define FRAME_STACK		(FRAME_VECTOR + VECTOR_SIZE * WDA_FRAME_VECTORS)
#define FRAME_STACK_SIZE	(FRAME_STACK + 8)
#define FRAME_RESULT		(FRAME_STACK + 16)

#define I8	LLVMInt8Type()
#define I32	LLVMInt32Type()
#define I64	LLVMInt64Type()
#define PTR	LLVMPointerType(I8, 0)

#define FUNCTION_ITSELF	((unsigned int)LLVMAttributeFunctionIndex)

/* This follows "llvm." in the names of intrinsics that obey the rounding mode. */
#define STRICT		"experimental.constrained."

/* The unit's first import is the address of its first_slot. */
#define FIRST_IMPORT	1

/* unit.c */
extern const struct cpu *cpu;

/* cpu-x86_64.c and cpu-arm64.c */
extern const struct cpu cpu_x86_64, cpu_arm64;

/* ir.c */
extern LLVMBuilderRef builder;
void append(struct set *set, LLVMValueRef value);
size_t set_add(struct set *set, LLVMValueRef value);
bool set_has(const struct set *set, LLVMValueRef value);
void set_add_callers(struct set *functions);
LLVMValueRef *functions_of(LLVMModuleRef module);
LLVMValueRef *instructions_of(LLVMValueRef function);
const char *name_of(LLVMValueRef value);
void rename_value(LLVMValueRef value, const char *name);
LLVMValueRef find_global(LLVMModuleRef module, const char *name);
LLVMValueRef callee_of(LLVMValueRef instruction);
const char *callee_name(LLVMValueRef instruction);
LLVMValueRef function_of(LLVMValueRef instruction);
bool is_local(LLVMValueRef global);
bool is_weak(LLVMValueRef global);
bool has_flag(LLVMModuleRef module, const char *name);
unsigned int attribute_kind(const char *name);
LLVMAttributeRef attribute_at(LLVMValueRef call_or_function, unsigned int index, const char *name);
void add_attribute(LLVMValueRef call_or_function, const char *name);
void copy_attributes(LLVMValueRef to, LLVMValueRef from, unsigned int index);
LLVMValueRef declare_instead(LLVMModuleRef module, LLVMValueRef global);
void replace(LLVMValueRef instruction, LLVMValueRef value);
LLVMTypeRef procedure_type(unsigned int pointers);
bool is_floating(LLVMTypeRef type);
bool is_strict_call(LLVMValueRef instruction);
bool is_cast_to_integer(LLVMValueRef instruction, bool *is_signed);
unsigned int scalar_bits(LLVMTypeRef type);
LLVMValueRef number(LLVMTypeRef type, uint64_t value);
void build_before(LLVMValueRef instruction);
void build_at_start(LLVMValueRef function);
void build_in_new_block(LLVMValueRef function);
LLVMValueRef build_local(LLVMValueRef function, uint64_t size, unsigned int align);
LLVMValueRef build_offset(LLVMValueRef pointer, uint64_t offset);
LLVMValueRef build_call(LLVMValueRef function, LLVMValueRef *args, unsigned int count);
LLVMValueRef find_intrinsic(const char *name, LLVMTypeRef *types, unsigned int count);
LLVMValueRef build_intrinsic(const char *name, LLVMTypeRef type, LLVMValueRef arg);
void run_passes(LLVMModuleRef module, const char *passes, LLVMTargetMachineRef machine);

/* prepare.c */
bool find_kernels(struct unit *unit);
void prepare_host(struct unit *unit);

/* normalise.c */
void normalise(LLVMValueRef instruction);

/* device.c */
void make_device_module(struct unit *unit);
void make_image(struct unit *unit);

/* flatten.c */
void flatten_arguments(LLVMModuleRef module);

/* write-graph.c */
void write_graph(struct unit *unit);

/* refuse.c */
const char *signature_refusal(LLVMValueRef function, bool needs_frame);
const char *instruction_refusal(const struct unit *unit, LLVMValueRef instruction);

/* inline-asm.c */
bool is_portable_asm(LLVMValueRef call);
void rewrite_asm(LLVMValueRef call);

/* arithmetic.c */
const char *library_function_for(LLVMValueRef instruction);
LLVMValueRef build_fcvt(LLVMValueRef value, LLVMTypeRef type, bool is_signed, const char *rounding,
			bool is_strict);
void rewrite_arithmetic(LLVMValueRef instruction);

/* layout.c */
LLVMTypeRef argument_type(LLVMValueRef call_or_function, unsigned int index);
uint64_t size_of(LLVMValueRef call_or_function, LLVMTypeRef type);
unsigned int integer_words(LLVMTypeRef type);
unsigned int count_members(LLVMTypeRef type);
LLVMTypeRef member_type(LLVMTypeRef type, unsigned int index);
bool is_aggregate(LLVMTypeRef type);
void place_in_register(struct layout *layout, LLVMTypeRef type, struct place *place);
void place_on_stack(struct layout *layout, uint64_t size, unsigned int align, struct place *place);
bool place_argument(struct layout *layout, LLVMValueRef call_or_function, unsigned int index,
		    struct place *place);
bool place_result(LLVMTypeRef type, struct place *place);
bool fits_frame(LLVMValueRef call_or_function);

/* calls.c */
enum route {
	ROUTE_NATIVE,
	ROUTE_ENTRY_POINT,	/* through a frame, within the unit */
	ROUTE_SERVICE,		/* through a frame, to whatever has the address */
};

enum route route_of(const struct unit *unit, LLVMValueRef call);
LLVMValueRef build_service(size_t offset, LLVMTypeRef result, LLVMValueRef *args,
			   unsigned int count);
LLVMValueRef load_value(LLVMTypeRef type, LLVMValueRef address);
LLVMValueRef entry_point_of(LLVMValueRef function);
void rewrite_calls(struct unit *unit, LLVMValueRef function);

/* imports.c */
void rewrite_imports(struct unit *unit);

/* host.c */
void finish_host(struct unit *unit);

#endif /* SPLIT_H */
