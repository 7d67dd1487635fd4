// SPDX-License-Identifier: MIT
/* Sets up one call of a function on the device, and serves its requests to the CPU. */
#include "offload.h"

enum { RA = 1, SP = 2, GP = 3, TP = 4, A0 = 10, A1 = 11, A7 = 17 };

#define ECALL		0x00000073
#define LOAD_A7(value)	(0x00000893 | (value) << 20)

/* Makes the device's arithmetic give the CPU's results. */
#ifdef __aarch64__
#define CPU_MODE	WDA_MODE_ARM64
#else
#define CPU_MODE	(WDA_MODE_TRAP_DIVISION | WDA_MODE_KEEP_NANS)
#endif

__thread enum wda_caller wda_caller;

/* The task's first function returns to this code. */
static const uint32_t exit_code[] = { LOAD_A7(WDRT_EXIT), ECALL };

/*
 * Makes the task's job ready to submit, once the runtime is loaded. With no @frame,
 * the arguments go in the task's own.
 */
void wda_task_begin(struct wda_task *task, const void *entry, struct wda_frame *frame)
{
	struct wda_context *context = &task->context;

	task->entry = entry;
	task->last_fault = NULL;
	task->faults = 0;
	task->bad_call = false;
	task->local = (struct wdrt_local){ *wda_runtime_services(), .table = &wda_entry_table };
	context->pc = (uintptr_t)entry;
	context->x[RA] = (uintptr_t)exit_code;
	context->x[SP] = (uintptr_t)task->stack + task->stack_size;
	context->x[GP] = (uintptr_t)&task->local;
	context->x[TP] = (uintptr_t)&task->local.error;
	context->x[A0] = (uintptr_t)(frame ?: &task->frame);
	context->stack_base = (uintptr_t)task->stack;
	context->stack_size = task->stack_size;
	context->mode = CPU_MODE;
	context->fcsr = wda_fcsr_from_cpu();
	wda_prep(&task->job, WDA_OP_RUN, context, sizeof(*context), NULL, 0);
	wda_announce_to_device();
}

/* The task's job must have ended. */
bool wda_task_needs_cpu(const struct wda_task *task)
{
	return task->job.result.status == WDA_FAULT ||
	       (task->job.result.status == WDA_OK && task->context.x[A7] != WDRT_EXIT);
}

/* Gives the task the calling thread's errno, rounding mode and thread-local variables. */
void wda_task_state_from_cpu(struct wda_task *task)
{
	task->local.error = errno;
	task->context.fcsr = wda_fcsr_from_cpu();
	wda_thread_locals(&task->local);
	wda_announce_to_device();
}

void wda_task_state_to_cpu(struct wda_task *task)
{
	wda_announce_from_device();
	wda_fcsr_to_cpu(task->context.fcsr);
	errno = task->local.error;
}

static bool fail(struct wda_task *task, enum wda_status status, const void *address)
{
	task->job.result.status = status;
	task->job.result.fault_address = (void *)address;
	return false;
}

/* Only the process itself can fault in some pages: userfaultfd does not serve an IOMMU. */
static bool bring_in_page(struct wda_task *task)
{
	__typeof__(wda_fault_in) *bring_in = wda_caller == CALLER_PROXY ?
					     wda_fault_in_cancellable : wda_fault_in;
	const struct wda_result *result = &task->job.result;

	if (task->last_fault != result->fault_address ||
	    task->instructions_at_fault != task->context.instructions)
		task->faults = 0;
	task->last_fault = result->fault_address;
	task->instructions_at_fault = task->context.instructions;
	errno = 0;
	if (task->faults++ < MAX_RESUMES &&
	    bring_in((uintptr_t)result->fault_address, 1, result->flags & WDA_C_WRITE))
		return true;
	task->fault_errno = errno;
	return false;
}

static bool call_on_cpu(struct wda_task *task)
{
	const void *function = (void *)task->context.x[A1];

	/* Without this check, a bad function pointer would crash the whole process. */
	if (!wda_is_code(function)) {
		task->fault_errno = ENOMEM;
		task->bad_call = true;
		return fail(task, WDA_FAULT, function);
	}
	wda_task_state_to_cpu(task);
	wda_frame_call((void *)task->context.x[A0], function);
	wda_task_state_from_cpu(task);
	return true;
}

/* Serves the task's request. Returns whether it can resume; if not, its job's result says why. */
bool wda_task_serve(struct wda_task *task)
{
	task->bad_call = false;
	if (task->job.result.status == WDA_FAULT)
		return bring_in_page(task);
	switch (task->context.x[A7]) {
	case WDRT_CALL:
		if (!call_on_cpu(task))
			return false;
		break;
	case WDRT_THREAD_LOCALS:
		if (wda_thread_locals(&task->local))
			return fail(task, WDA_NO_MEMORY, NULL);
		break;
	default:
		return fail(task, WDA_ILLEGAL, NULL);
	}
	task->context.pc += sizeof(uint32_t);
	return true;
}

/* A call through a bad pointer fails inside the runtime, so the message names the caller. */
static void add_location(struct wda_task *task, const char *device)
{
	struct wda_result *result = &task->job.result;
	const char *first = wda_name_at((uintptr_t)task->entry);

	result->function = wda_name_at(task->bad_call ? task->context.x[RA] - 1 : task->context.pc);
	wda_fail_further(", in %s", result->function ?: "no known function");
	if (first && (!result->function || strcmp(first, result->function) != 0))
		wda_fail_further(" under %s", first);
	wda_fail_further(", on %s", device);
}

/* Completes the result of an ended task. Returns 0, or a negative errno with the error set. */
int wda_task_error(struct wda_task *task, const char *device)
{
	struct wda_result *result = &task->job.result;
	int err;

	wda_announce_from_device();
	switch (result->status) {
	case WDA_OK:
		return 0;
	case WDA_BAD_OP:
		/* The queue has moved to the CPU. */
		result->status = WDA_NO_DEVICE;
		break;
	case WDA_STACK_OVERFLOW:
		result->fault_address = (void *)task->context.x[SP];
		break;
	case WDA_ILLEGAL ... WDA_BAD_DIVISION:
		result->fault_address = (void *)task->context.pc;
		break;
	default:
		break;
	}
	err = wda_job_error(&task->job);
	add_location(task, device);
	return err;
}
