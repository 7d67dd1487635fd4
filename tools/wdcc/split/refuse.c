// SPDX-License-Identifier: MIT
/* Says why something cannot be offloaded. Anything that is not known to work is refused. */
#include "split.h"

/* Those that the back end handles with no library but builtins.o and libgcc. */
static const char good_intrinsics[] =
	"abs.* annotation.* arithmetic.fence.* assume bitreverse.* bswap.* canonicalize.* ceil.* "
	"copysign.* ctlz.* ctpop.* cttz.* dbg.* debugtrap donothing expect.* fabs.* floor.* fma.* "
	"fshl.* fshr.* get.rounding invariant.* is.constant.* is.fpclass.* lifetime.* llrint.* "
	"llround.* lrint.* lround.* maximum.* maxnum.* memcpy.* memmove.* memset.* minimum.* "
	"minnum.* objectsize.* powi.* prefetch.* ptr.annotation.* ptrmask.* rint.* round.* "
	"roundeven.* sadd.* scmp.* sideeffect smax.* smin.* smul.with.* sqrt.* ssub.* "
	"stackrestore.* stacksave.* threadlocal.address.* trap trunc.* uadd.* ubsantrap ucmp.* "
	"umax.* umin.* umul.with.* usub.* va_copy.* va_end.* va_start.* var.annotation.* "
	"vector.reduce.* instrprof.* fptosi.sat.* fptoui.sat.* experimental.noalias.scope.decl";

/* These names follow the prefix STRICT. */
static const char good_strict_intrinsics[] =
	"fadd.* fcmp.* fcmps.* fdiv.* fma.* fmul.* fpext.* fptosi.* fptoui.* fptrunc.* fsub.* "
	"sitofp.* sqrt.* uitofp.*";

static const char jumps[] =
	"setjmp _setjmp sigsetjmp __sigsetjmp longjmp _longjmp siglongjmp __longjmp_chk "
	"llvm.eh.sjlj.*";

static const char *type_refusal(LLVMTypeRef type)
{
	const char *reason = NULL;

	if (LLVMGetTypeKind(type) == cpu->long_double)
		return "it uses long double";
	switch (LLVMGetTypeKind(type)) {
	case LLVMFP128TypeKind:
	case LLVMHalfTypeKind:
	case LLVMBFloatTypeKind:
		return "it uses a floating type of 16 or 128 bits";
	case LLVMX86_MMXTypeKind:
	case LLVMX86_AMXTypeKind:
	case LLVMScalableVectorTypeKind:
	case LLVMTargetExtTypeKind:
		return "it uses a target intrinsic";
	case LLVMPointerTypeKind:
		return LLVMGetPointerAddressSpace(type) ? "it uses another address space" : NULL;
	case LLVMArrayTypeKind:
	case LLVMVectorTypeKind:
		return type_refusal(LLVMGetElementType(type));
	case LLVMStructTypeKind:
		for (unsigned int i = 0; !reason && i < LLVMCountStructElementTypes(type); i++)
			reason = type_refusal(LLVMStructGetTypeAtIndex(type, i));
		return reason;
	default:
		return NULL;
	}
}

static const char *convention_refusal(unsigned int convention)
{
	if (convention == LLVMCCallConv || convention == LLVMFastCallConv)
		return NULL;
	return "it uses a calling convention other than C's";
}

const char *signature_refusal(LLVMValueRef function, bool needs_frame)
{
	LLVMTypeRef type = LLVMGlobalGetValueType(function);
	const char *reason = type_refusal(LLVMGetReturnType(type));

	for (unsigned int i = 0; !reason && i < LLVMCountParams(function); i++)
		reason = type_refusal(LLVMTypeOf(LLVMGetParam(function, i)));
	if (!reason && (needs_frame || LLVMIsFunctionVarArg(type)) && !fits_frame(function))
		reason = cpu->bad_vector;
	return reason ?: convention_refusal(LLVMGetFunctionCallConv(function));
}

static const char *intrinsic_refusal(LLVMValueRef call, const char *name)
{
	if (is_among(name, good_intrinsics) || library_function_for(call) ||
	    (starts_with(name, STRICT) && is_among(name + strlen(STRICT), good_strict_intrinsics)))
		return NULL;
	if (starts_with(name, "frameaddress.") && LLVMIsNull(LLVMGetOperand(call, 0)))
		return NULL;
	if (is_among(name, "frameaddress.* returnaddress addressofreturnaddress.* eh.*"))
		return "it looks at the CPU's call stack";
	return text("it uses the %sintrinsic llvm.%s",
		    starts_with(name, cpu->intrinsics) ? "target " : "", name);
}

static const char *call_refusal(const struct unit *unit, LLVMValueRef call)
{
	LLVMValueRef callee = callee_of(call);
	const char *name = callee ? name_of(callee) : "";
	enum route route;

	if (LLVMIsAInlineAsm(LLVMGetCalledValue(call)))
		return is_portable_asm(call) ? NULL : "it uses inline assembly";
	if (is_among(name, jumps))
		return "it uses setjmp or longjmp";
	if (attribute_at(call, FUNCTION_ITSELF, "returns_twice") ||
	    is_among(name, "getcontext setcontext swapcontext vfork"))
		return text("it calls %s, which switches or shares the stack as setjmp does", name);
	if (callee && LLVMGetIntrinsicID(callee))
		return intrinsic_refusal(call, name + strlen("llvm."));
	route = route_of(unit, call);
	if ((route != ROUTE_NATIVE && !fits_frame(call)) ||
	    (route == ROUTE_ENTRY_POINT && !fits_frame(callee)))
		return cpu->bad_vector;
	return convention_refusal(LLVMGetInstructionCallConv(call));
}

static const char *atomic_refusal(LLVMValueRef instruction, LLVMValueRef value)
{
	LLVMModuleRef module = LLVMGetGlobalParent(function_of(instruction));
	uint64_t size = LLVMStoreSizeOfType(LLVMGetModuleDataLayout(module), LLVMTypeOf(value));

	if (size <= sizeof(uint64_t) && LLVMGetAlignment(instruction) >= size)
		return NULL;
	return "it has an atomic operation that is misaligned or wider than 64 bits";
}

static const char *conversion_refusal(LLVMTypeRef integer)
{
	if (LLVMGetTypeKind(integer) != LLVMIntegerTypeKind || LLVMGetIntTypeWidth(integer) <= 128)
		return NULL;
	return "it converts between floating point and an integer of more than 128 bits";
}

static const char *operand_refusal(LLVMValueRef operand)
{
	const char *reason = type_refusal(LLVMTypeOf(operand));

	if (LLVMIsABlockAddress(operand))
		return "it takes the address of a label that it never goes to";
	if (LLVMIsAConstant(operand) && !LLVMIsAGlobalValue(operand))
		for (int i = 0; !reason && i < LLVMGetNumOperands(operand); i++)
			reason = operand_refusal(LLVMGetOperand(operand, i));
	return reason;
}

const char *instruction_refusal(const struct unit *unit, LLVMValueRef instruction)
{
	const char *reason = type_refusal(LLVMTypeOf(instruction));

	for (int i = 0; !reason && i < LLVMGetNumOperands(instruction); i++)
		reason = operand_refusal(LLVMGetOperand(instruction, i));
	if (reason)
		return reason;
	switch (LLVMGetInstructionOpcode(instruction)) {
	case LLVMCall:
		return call_refusal(unit, instruction);
	case LLVMCallBr:
		return "it uses inline assembly";
	case LLVMInvoke:
	case LLVMLandingPad:
	case LLVMResume:
		return "it has a cleanup that must run at an exception (-fexceptions)";
	case LLVMVAArg:
		return "it uses a va_list other than C's";
	case LLVMFPToSI:
	case LLVMFPToUI:
		return conversion_refusal(LLVMTypeOf(instruction));
	case LLVMSIToFP:
	case LLVMUIToFP:
		return conversion_refusal(LLVMTypeOf(LLVMGetOperand(instruction, 0)));
	case LLVMFRem:
		return library_function_for(instruction) ? NULL :
							   "it takes the remainder of vectors";
	case LLVMLoad:
		return LLVMGetOrdering(instruction) ? atomic_refusal(instruction, instruction) :
						      NULL;
	case LLVMStore:
		return LLVMGetOrdering(instruction) ?
		       atomic_refusal(instruction, LLVMGetOperand(instruction, 0)) : NULL;
	case LLVMAtomicRMW:
	case LLVMAtomicCmpXchg:
		return atomic_refusal(instruction, LLVMGetOperand(instruction, 1));
	default:
		return NULL;
	}
}
