// SPDX-License-Identifier: MIT
/*
 * Works out where a frame has each argument and result. Clang has already reduced C's types to
 * simpler ones. This file and the CPU's own do the rest, in the same way as LLVM.
 */
#include "split.h"

#define INTEGER_RESULTS	2

LLVMTypeRef argument_type(LLVMValueRef call_or_function, unsigned int index)
{
	return LLVMTypeOf(LLVMIsAFunction(call_or_function) ?
			  LLVMGetParam(call_or_function, index) :
			  LLVMGetOperand(call_or_function, index));
}

uint64_t size_of(LLVMValueRef call_or_function, LLVMTypeRef type)
{
	LLVMValueRef function = LLVMIsAFunction(call_or_function) ?: function_of(call_or_function);

	return LLVMABISizeOfType(LLVMGetModuleDataLayout(LLVMGetGlobalParent(function)), type);
}

/* How many integer registers it takes, if any. */
unsigned int integer_words(LLVMTypeRef type)
{
	if (LLVMGetTypeKind(type) != LLVMIntegerTypeKind)
		return LLVMGetTypeKind(type) == LLVMPointerTypeKind;
	return cpu->fits_integer_registers(type) ? (LLVMGetIntTypeWidth(type) + 63) / 64 : 0;
}

bool is_aggregate(LLVMTypeRef type)
{
	return LLVMGetTypeKind(type) == LLVMStructTypeKind ||
	       LLVMGetTypeKind(type) == LLVMArrayTypeKind;
}

/* These two take an aggregate. */
unsigned int count_members(LLVMTypeRef type)
{
	return LLVMGetTypeKind(type) == LLVMStructTypeKind ? LLVMCountStructElementTypes(type) :
							     LLVMGetArrayLength2(type);
}

LLVMTypeRef member_type(LLVMTypeRef type, unsigned int index)
{
	return LLVMGetTypeKind(type) == LLVMStructTypeKind ? LLVMStructGetTypeAtIndex(type, index) :
							     LLVMGetElementType(type);
}

/* Adds a part to @place, in the next registers of its kind. */
void place_in_register(struct layout *layout, LLVMTypeRef type, struct place *place)
{
	unsigned int words = integer_words(type);

	place->offsets[place->parts++] = words ? 8UL * layout->integers :
						 FRAME_VECTOR + VECTOR_SIZE * layout->vectors;
	layout->integers += words;
	layout->vectors += !words;
}

/* Gives @place its first part. */
void place_on_stack(struct layout *layout, uint64_t size, unsigned int align, struct place *place)
{
	place->on_stack = true;
	place->parts = 1;
	place->offsets[0] = (layout->stack + align - 1) / align * align;
	layout->stack = place->offsets[0] + (size + 7) / 8 * 8;
	if (align > layout->stack_align)
		layout->stack_align = align;
}

/* Call this for each argument in order. Returns false if a frame has no place for it. */
bool place_argument(struct layout *layout, LLVMValueRef call_or_function, unsigned int index,
		    struct place *place)
{
	*place = (struct place){ 0 };
	return cpu->place_argument(layout, call_or_function, index, place);
}

static bool place_parts(struct layout *layout, LLVMTypeRef type, struct place *place)
{
	if (is_aggregate(type)) {
		for (unsigned int i = 0; i < count_members(type); i++)
			if (!place_parts(layout, member_type(type, i), place))
				return false;
		return true;
	}
	if (place->parts == MAX_PARTS || !(integer_words(type) || cpu->fits_vector_register(type)))
		return false;
	place_in_register(layout, type, place);
	return true;
}

/* Each part of a result has registers of its own. */
bool place_result(LLVMTypeRef type, struct place *place)
{
	struct layout layout = { 0 };

	*place = (struct place){ 0 };
	return type == LLVMVoidType() ||
	       (place_parts(&layout, type, place) && layout.integers <= INTEGER_RESULTS &&
		layout.vectors <= cpu->vector_results);
}

bool fits_frame(LLVMValueRef call_or_function)
{
	bool is_call = !LLVMIsAFunction(call_or_function);
	unsigned int count = is_call ? LLVMGetNumArgOperands(call_or_function) :
				       LLVMCountParams(call_or_function);
	struct layout layout = { 0 };
	struct place place;

	for (unsigned int i = 0; i < count; i++)
		if (!place_argument(&layout, call_or_function, i, &place))
			return false;
	return place_result(is_call ? LLVMTypeOf(call_or_function) :
				      LLVMGetReturnType(LLVMGlobalGetValueType(call_or_function)),
			    &place);
}
