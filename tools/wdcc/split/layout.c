// SPDX-License-Identifier: MIT
/*
 * Works out where x86-64 passes each argument and result. Clang has already reduced C's types to
 * scalars, vectors and copies in memory. This file does the rest in the same way as LLVM.
 */
#include "split.h"

#define VECTOR_SIZE	16

static LLVMTargetDataRef data_layout(LLVMValueRef call_or_function)
{
	LLVMValueRef function = LLVMIsAFunction(call_or_function) ?: function_of(call_or_function);

	return LLVMGetModuleDataLayout(LLVMGetGlobalParent(function));
}

/* How many integer registers it takes, if any. */
static unsigned int integer_words(LLVMTypeRef type)
{
	if (LLVMGetTypeKind(type) != LLVMIntegerTypeKind)
		return LLVMGetTypeKind(type) == LLVMPointerTypeKind;
	return LLVMGetIntTypeWidth(type) <= 64 ? 1 : LLVMGetIntTypeWidth(type) == 128 ? 2 : 0;
}

static unsigned int scalar_bits(LLVMTypeRef type)
{
	if (LLVMGetTypeKind(type) == LLVMIntegerTypeKind)
		return LLVMGetIntTypeWidth(type);
	return type == LLVMFloatType() ? 32 : 64;
}

static bool takes_vector_register(LLVMTypeRef type)
{
	if (LLVMGetTypeKind(type) != LLVMVectorTypeKind)
		return type == LLVMFloatType() || type == LLVMDoubleType();
	return LLVMGetVectorSize(type) * scalar_bits(LLVMGetElementType(type)) <= 8 * VECTOR_SIZE;
}

static void on_stack(struct layout *layout, struct place *place, uint64_t size, unsigned int align)
{
	place->on_stack = true;
	place->offset = (layout->stack + align - 1) / align * align;
	layout->stack = place->offset + (size + 7) / 8 * 8;
	if (align > layout->stack_align)
		layout->stack_align = align;
}

static bool place_value(struct layout *layout, LLVMTypeRef type, struct place *place)
{
	unsigned int words = integer_words(type);

	*place = (struct place){ 0 };
	if (words && layout->integers + words <= WDA_FRAME_INTEGERS) {
		place->offset = offsetof(struct wda_frame, integer) + 8UL * layout->integers;
		layout->integers += words;
	} else if (words) {
		layout->integers = WDA_FRAME_INTEGERS;
		on_stack(layout, place, 8UL * words, 8 * words);
	} else if (!takes_vector_register(type)) {
		return false;
	} else if (layout->vectors < WDA_FRAME_VECTORS) {
		place->offset =
			offsetof(struct wda_frame, vector) + VECTOR_SIZE * layout->vectors++;
	} else {
		unsigned int size = LLVMGetTypeKind(type) == LLVMVectorTypeKind ? VECTOR_SIZE : 8;

		on_stack(layout, place, size, size);
	}
	return true;
}

/* Call this for each argument in order. Returns false if a frame has no place for it. */
bool place_argument(struct layout *layout, LLVMValueRef call_or_function, unsigned int index,
		    struct place *place)
{
	LLVMAttributeRef copy = attribute_at(call_or_function, index + 1, "byval");
	LLVMAttributeRef stated = attribute_at(call_or_function, index + 1, "align");
	unsigned int align = stated ? LLVMGetEnumAttributeValue(stated) : 0;
	LLVMValueRef value = LLVMIsAFunction(call_or_function) ?
			     LLVMGetParam(call_or_function, index) :
			     LLVMGetOperand(call_or_function, index);

	if (!copy)
		return place_value(layout, LLVMTypeOf(value), place);
	place->copied = LLVMABISizeOfType(data_layout(call_or_function),
					  LLVMGetTypeAttributeValue(copy));
	/* Even an empty struct takes a word. */
	on_stack(layout, place, place->copied ?: 1, align > 8 ? align : 8);
	place->is_copy = true;
	return true;
}

/* A result has no parts, or one, or is a struct of them. */
bool place_result(LLVMTypeRef type, struct place places[2], unsigned int *count)
{
	bool is_struct = LLVMGetTypeKind(type) == LLVMStructTypeKind;
	struct layout layout = { 0 };

	*count = is_struct ? LLVMCountStructElementTypes(type) : type != LLVMVoidType();
	for (unsigned int i = 0; i < *count; i++)
		if (i == 2 ||
		    !place_value(&layout, is_struct ? LLVMStructGetTypeAtIndex(type, i) : type,
				 &places[i]))
			return false;
	return layout.integers <= 2;
}

bool fits_frame(LLVMValueRef call_or_function)
{
	bool is_call = !LLVMIsAFunction(call_or_function);
	unsigned int count = is_call ? LLVMGetNumArgOperands(call_or_function) :
				       LLVMCountParams(call_or_function);
	struct layout layout = { 0 };
	struct place places[2];

	for (unsigned int i = 0; i < count; i++)
		if (!place_argument(&layout, call_or_function, i, places))
			return false;
	return place_result(is_call ? LLVMTypeOf(call_or_function) :
				      LLVMGetReturnType(LLVMGlobalGetValueType(call_or_function)),
			    places, &count);
}
