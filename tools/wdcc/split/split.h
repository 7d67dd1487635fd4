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

/* Where a frame has an argument or a result. */
struct place {
	bool on_stack;
	uint64_t offset;		/* in the frame, or on its stack */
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

#define I8	LLVMInt8Type()
#define I32	LLVMInt32Type()
#define I64	LLVMInt64Type()
#define PTR	LLVMPointerType(I8, 0)

#define FUNCTION_ITSELF	((unsigned int)LLVMAttributeFunctionIndex)

/* This follows "llvm." in the names of intrinsics that obey the rounding mode. */
#define STRICT		"experimental.constrained."

/* The unit's first import is the address of its first_slot. */
#define FIRST_IMPORT	1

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
LLVMValueRef function_of(LLVMValueRef instruction);
bool is_local(LLVMValueRef global);
bool is_weak(LLVMValueRef global);
unsigned int attribute_kind(const char *name);
LLVMAttributeRef attribute_at(LLVMValueRef call_or_function, unsigned int index, const char *name);
void add_attribute(LLVMValueRef call_or_function, const char *name);
LLVMValueRef declare_instead(LLVMModuleRef module, LLVMValueRef global);
void replace(LLVMValueRef instruction, LLVMValueRef value);
LLVMTypeRef procedure_type(unsigned int pointers);
LLVMValueRef number(LLVMTypeRef type, uint64_t value);
void build_before(LLVMValueRef instruction);
void build_at_start(LLVMValueRef function);
void build_in_new_block(LLVMValueRef function);
LLVMValueRef build_local(LLVMValueRef function, uint64_t size, unsigned int align);
LLVMValueRef build_offset(LLVMValueRef pointer, uint64_t offset);
LLVMValueRef build_call(LLVMValueRef function, LLVMValueRef *args, unsigned int count);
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
void rewrite_arithmetic(LLVMValueRef instruction);

/* layout.c */
bool place_argument(struct layout *layout, LLVMValueRef call_or_function, unsigned int index,
		    struct place *place);
bool place_result(LLVMTypeRef type, struct place places[2], unsigned int *count);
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
