// SPDX-License-Identifier: MIT
/*
 * Rewrites calls to pass a frame, and makes the entry points that receive one. A variadic function
 * is always called through its entry point, and gets the frame as its one extra argument, because
 * the front end has compiled va_arg for the CPU's va_list.
 */
#include "split.h"

/*
 * These come from builtins.o. The CPU's copies are hidden symbols of each program, so their entry
 * points could not be found by address.
 */
static const char builtins[] = "__muldc3 __mulsc3 __divdc3 __divsc3";

enum route route_of(const struct unit *unit, LLVMValueRef call)
{
	LLVMValueRef callee = callee_of(call);
	LLVMTypeRef type = LLVMGetCalledFunctionType(call);

	if (!callee)
		return LLVMIsAInlineAsm(LLVMGetCalledValue(call)) ? ROUTE_NATIVE : ROUTE_SERVICE;
	if (LLVMIsDeclaration(callee))
		return LLVMGetIntrinsicID(callee) || is_among(name_of(callee), builtins) ?
		       ROUTE_NATIVE : ROUTE_SERVICE;
	if (set_has(&unit->replaceable, find_global(unit->host, name_of(callee))) &&
	    (callee != function_of(call) || is_weak(callee)))
		return ROUTE_SERVICE;
	return type == LLVMGlobalGetValueType(callee) && !LLVMIsFunctionVarArg(type) ?
	       ROUTE_NATIVE : ROUTE_ENTRY_POINT;
}

/* Calls the member of struct wda_services at @offset, which has two arguments at most. */
LLVMValueRef build_service(size_t offset, LLVMTypeRef result, LLVMValueRef *args,
			   unsigned int count)
{
	LLVMContextRef context = LLVMGetGlobalContext();
	LLVMMetadataRef name = LLVMMDStringInContext2(context, "gp", 2);
	LLVMMetadataRef node = LLVMMDNodeInContext2(context, &name, 1);
	LLVMValueRef gp =
		build_intrinsic("llvm.read_register", I64, LLVMMetadataAsValue(context, node));
	LLVMValueRef services = LLVMBuildIntToPtr(builder, gp, PTR, "");
	LLVMTypeRef types[] = { LLVMTypeOf(args[0]), LLVMTypeOf(args[count - 1]) };

	return LLVMBuildCall2(builder, LLVMFunctionType(result, types, count, false),
			      LLVMBuildLoad2(builder, PTR, build_offset(services, offset), ""),
			      args, count, "");
}

/* Small integers fill their word, since the CPU's code may count on it. */
static void store_value(LLVMValueRef value, LLVMValueRef address, bool is_signed)
{
	if (LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMIntegerTypeKind &&
	    LLVMGetIntTypeWidth(LLVMTypeOf(value)) < 64)
		value = LLVMBuildIntCast2(builder, value, I64, is_signed, "");
	LLVMSetAlignment(LLVMBuildStore(builder, value, address), 1);
}

LLVMValueRef load_value(LLVMTypeRef type, LLVMValueRef address)
{
	LLVMValueRef value = LLVMBuildLoad2(builder, type, address, "");

	LLVMSetAlignment(value, 1);
	return value;
}

static LLVMValueRef stack_of(LLVMValueRef frame)
{
	return LLVMBuildLoad2(builder, PTR, build_offset(frame, FRAME_STACK), "");
}

/* Returns the rest of @offsets, after those of the value's parts. */
static const uint64_t *store_parts(LLVMValueRef value, LLVMValueRef base, const uint64_t *offsets,
				   bool is_signed)
{
	if (!is_aggregate(LLVMTypeOf(value))) {
		store_value(value, build_offset(base, *offsets), is_signed);
		return offsets + 1;
	}
	for (unsigned int i = 0; i < count_members(LLVMTypeOf(value)); i++)
		offsets = store_parts(LLVMBuildExtractValue(builder, value, i, ""), base, offsets,
				      is_signed);
	return offsets;
}

static LLVMValueRef load_parts(LLVMTypeRef type, LLVMValueRef base, const uint64_t **offsets)
{
	LLVMValueRef value = LLVMGetPoison(type);

	if (!is_aggregate(type))
		return load_value(type, build_offset(base, *(*offsets)++));
	for (unsigned int i = 0; i < count_members(type); i++)
		value = LLVMBuildInsertValue(builder, value,
					     load_parts(member_type(type, i), base, offsets),
					     i, "");
	return value;
}

static LLVMValueRef load_from(LLVMTypeRef type, LLVMValueRef frame, const struct place *place)
{
	LLVMValueRef base = place->on_stack ? stack_of(frame) : frame;
	const uint64_t *offsets = place->offsets;

	return place->is_copy ? build_offset(base, *offsets) : load_parts(type, base, &offsets);
}

static void store_result(LLVMValueRef function, LLVMValueRef result, LLVMValueRef frame)
{
	struct place place;

	place_result(LLVMTypeOf(result), &place);
	if (place.parts)
		store_parts(result, frame, place.offsets, attribute_at(function, 0, "signext"));
}

static LLVMValueRef load_result(LLVMTypeRef type, LLVMValueRef frame)
{
	struct place place;

	place_result(type, &place);
	return type == LLVMVoidType() ? NULL : load_from(type, frame, &place);
}

/*
 * Creates the entry point if it does not exist yet, which moves the builder. The prefix of its
 * symbol is part of the image format.
 */
LLVMValueRef entry_point_of(LLVMValueRef function)
{
	LLVMModuleRef module = LLVMGetGlobalParent(function);
	char *name = text("twin.%s", name_of(function));
	LLVMValueRef entry = LLVMGetNamedFunction(module, name), frame, call, *args;
	unsigned int count = LLVMCountParams(function);
	struct layout layout = { 0 };

	if (entry)
		return entry;
	entry = LLVMAddFunction(module, name, procedure_type(1));
	add_attribute(entry, "nounwind");
	frame = LLVMGetParam(entry, 0);
	args = zeroed(count, sizeof(void *));

	build_in_new_block(entry);
	for (unsigned int i = 0; i < count; i++) {
		struct place place;

		place_argument(&layout, function, i, &place);
		args[i] = load_from(argument_type(function, i), frame, &place);
	}
	args[count] = frame;
	count += LLVMIsFunctionVarArg(LLVMGlobalGetValueType(function));
	call = build_call(function, args, count);
	/* The back end aligns a copy as the call says, whatever the function does. */
	for (unsigned int i = 1; i <= LLVMCountParams(function); i++)
		if (attribute_at(function, i, "align"))
			LLVMAddCallSiteAttribute(call, i, attribute_at(function, i, "align"));
	store_result(function, call, frame);
	LLVMBuildRetVoid(builder);
	free(args);
	return entry;
}

static struct layout lay_out(LLVMValueRef call_or_function, unsigned int count)
{
	struct layout layout = { 0 };
	struct place place;

	for (unsigned int i = 0; i < count; i++)
		place_argument(&layout, call_or_function, i, &place);
	return layout;
}

/* Leaves the builder before the call. */
static void store_arguments(LLVMValueRef call, LLVMValueRef frame)
{
	unsigned int count = LLVMGetNumArgOperands(call);
	struct layout whole = lay_out(call, count), layout = { 0 };
	LLVMValueRef stack = whole.stack ? build_local(function_of(call), whole.stack,
						       whole.stack_align) : NULL;

	build_before(call);
	for (unsigned int i = 0; i < count; i++) {
		LLVMValueRef value = LLVMGetOperand(call, i);
		struct place place;

		place_argument(&layout, call, i, &place);
		if (place.is_copy)
			LLVMBuildMemCpy(builder, build_offset(stack, place.offsets[0]), 1, value, 1,
					number(I64, place.copied));
		else
			store_parts(value, place.on_stack ? stack : frame, place.offsets,
				    attribute_at(call, i + 1, "signext"));
	}
	if (stack)
		LLVMBuildStore(builder, stack, build_offset(frame, FRAME_STACK));
	LLVMBuildStore(builder, number(I64, whole.stack), build_offset(frame, FRAME_STACK_SIZE));
}

static void call_through(LLVMValueRef call, LLVMValueRef frame, enum route route)
{
	LLVMValueRef args[] = { frame, LLVMGetCalledValue(call) };
	LLVMValueRef entry = route == ROUTE_ENTRY_POINT ? entry_point_of(args[1]) : NULL;

	store_arguments(call, frame);
	if (entry)
		build_call(entry, args, 1);
	else
		build_service(offsetof(struct wda_services, call), LLVMVoidType(), args, 2);
	replace(call, load_result(LLVMTypeOf(call), frame));
}

static void start_va_list(LLVMValueRef call)
{
	LLVMValueRef function = function_of(call), list = LLVMGetOperand(call, 0), frame;
	LLVMValueRef native = build_local(function, sizeof(void *), sizeof(void *));
	struct layout fixed = lay_out(function, LLVMCountParams(function));

	build_before(call);
	build_intrinsic("llvm.va_start", PTR, native);
	frame = LLVMBuildLoad2(builder, PTR, LLVMBuildLoad2(builder, PTR, native, ""), "");
	cpu->fill_va_list(list, frame, build_offset(stack_of(frame), fixed.stack), &fixed);
	replace(call, NULL);
}

static void rewrite_native(LLVMValueRef call)
{
	const char *name = callee_name(call);

	if (starts_with(name, "llvm.va_start")) {
		start_va_list(call);
	} else if (starts_with(name, "llvm.va_copy")) {
		build_before(call);
		LLVMBuildMemCpy(builder, LLVMGetOperand(call, 0), 1, LLVMGetOperand(call, 1), 1,
				number(I64, cpu->va_list_size));
		replace(call, NULL);
	} else if (is_among(name, "llvm.var.annotation.* llvm.instrprof.*")) {
		/* These, and the next two, refer to variables that the host never emits. */
		replace(call, NULL);
	} else if (is_among(name, "llvm.annotation.* llvm.ptr.annotation.*") ||
		   starts_with(name, "llvm.threadlocal.address")) {
		replace(call, LLVMGetOperand(call, 0));
	} else if (LLVMGetTailCallKind(call) == LLVMTailCallKindMustTail) {
		/* The device's convention may not allow what the CPU's does. */
		LLVMSetTailCallKind(call, LLVMTailCallKindTail);
	}
}

/* One frame serves all of a function's calls. */
void rewrite_calls(struct unit *unit, LLVMValueRef function)
{
	LLVMValueRef frame = NULL;

	/* Arithmetic can become a call, or assembly of the device's. */
	for (LLVMValueRef *at = instructions_of(function); *at; at++) {
		if (LLVMIsACallInst(*at) && LLVMIsAInlineAsm(LLVMGetCalledValue(*at)))
			rewrite_asm(*at);
		else
			rewrite_arithmetic(*at);
	}
	for (LLVMValueRef *at = instructions_of(function); *at; at++) {
		enum route route;

		if (!LLVMIsACallInst(*at))
			continue;
		route = route_of(unit, *at);
		if (route == ROUTE_NATIVE) {
			rewrite_native(*at);
			continue;
		}
		if (route == ROUTE_SERVICE)
			set_add(&unit->calls_out, function);
		frame = frame ?: build_local(function, cpu->frame_size, 16);
		call_through(*at, frame, route);
	}
}
