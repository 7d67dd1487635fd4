// SPDX-License-Identifier: MIT
/* One call of a function on the device, and what the CPU does for it on the way. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "offload.h"

enum { RA = 1, SP = 2, GP = 3, TP = 4, A0 = 10, A1 = 11, A7 = 17 };

#define ECALL		0x00000073
#define LOAD_A7(value)	(0x00000893 | (value) << 20)

/* Where the first function returns to. */
static const uint32_t exit_code[] = { LOAD_A7(WDRT_EXIT), ECALL };

/* Tasks with the default stack, kept for their warm pages. Exchanged atomically. */
static struct wda_task *spares[16];

static struct wda_services services;
static char runtime_trouble[256];

static void load_runtime(void)
{
	void *library = dlopen(WDRT_LIBRARY, RTLD_NOW);
	__typeof__(wdrt_init) *init = library ? dlsym(library, "wdrt_init") : NULL;
	int err = init ? init(&services) : 0;

	if (!init || err)
		snprintf(runtime_trouble, sizeof(runtime_trouble), "%s",
			 init ? strerror(-err) : dlerror());
}

int wda_runtime_load(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, load_runtime);
	if (runtime_trouble[0])
		return wda_fail(ELIBACC, "cannot load the device's runtime: %s", runtime_trouble);
	return 0;
}

/* The device checks sp itself. The pages on both sides are for buffers that overrun. */
static struct wda_task *create(size_t stack_size)
{
	struct wda_task *task = aligned_alloc(_Alignof(struct wda_task), sizeof(*task));
	size_t guard = getpagesize();
	uint8_t *area = mmap(NULL, stack_size + 2 * guard, PROT_NONE,
			     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);

	if (task && area != MAP_FAILED &&
	    !mprotect(area + guard, stack_size, PROT_READ | PROT_WRITE)) {
		*task = (struct wda_task){ .stack = area + guard, .stack_size = stack_size };
		return task;
	}
	if (area != MAP_FAILED)
		munmap(area, stack_size + 2 * guard);
	free(task);
	wda_fail(ENOMEM, "no memory for a stack of %zu bytes", stack_size);
	return NULL;
}

static struct wda_task *take_spare(void)
{
	struct wda_task *task = NULL;

	for (size_t i = 0; !task && i < sizeof(spares) / sizeof(void *); i++)
		if (__atomic_load_n(&spares[i], __ATOMIC_RELAXED))
			task = __atomic_exchange_n(&spares[i], NULL, __ATOMIC_ACQUIRE);
	return task;
}

void wda_task_end(struct wda_task *task)
{
	size_t guard = getpagesize();

	for (size_t i = 0; i < sizeof(spares) / sizeof(void *); i++) {
		struct wda_task *none = NULL;

		if (task->stack_size == DEFAULT_STACK_SIZE &&
		    __atomic_compare_exchange_n(&spares[i], &none, task, false, __ATOMIC_RELEASE,
						__ATOMIC_RELAXED))
			return;
	}
	munmap(task->stack - guard, task->stack_size + 2 * guard);
	free(task);
}

/* A task whose job is ready to submit. With no @frame, the arguments go in its own. */
struct wda_task *wda_task_begin(const void *twin, struct wda_frame *frame, size_t stack_size)
{
	struct wda_context *context;
	struct wda_task *task;

	if (wda_runtime_load())
		return NULL;
	task = (stack_size == DEFAULT_STACK_SIZE ? take_spare() : NULL) ?: create(stack_size);
	if (!task)
		return NULL;

	task->twin = twin;
	task->last_fault = NULL;
	task->faults = 0;
	task->bad_call = false;
	task->local = (struct wdrt_local){ .services = services, .twins = &wda_twins };
	context = &task->context;
	context->pc = (uintptr_t)twin;
	context->x[RA] = (uintptr_t)exit_code;
	context->x[SP] = (uintptr_t)task->stack + stack_size;
	context->x[GP] = (uintptr_t)&task->local;
	context->x[TP] = (uintptr_t)&task->local.error;
	context->x[A0] = (uintptr_t)(frame ?: &task->frame);
	context->stack_base = (uintptr_t)task->stack;
	context->stack_size = stack_size;
	context->mode = WDA_MODE_TRAP_DIVISION | WDA_MODE_KEEP_NANS;
	context->fcsr = wda_fcsr_from_cpu();
	wda_prep(&task->job, WDA_OP_RUN, context, sizeof(*context), NULL, 0);
	return task;
}

/* Of a task whose job has ended. */
bool wda_task_needs_cpu(const struct wda_task *task)
{
	return task->job.result.status == WDA_FAULT ||
	       (task->job.result.status == WDA_OK && task->context.x[A7] != WDRT_EXIT);
}

/* The task goes on with the calling thread's errno, rounding mode and thread-locals. */
void wda_task_take_state(struct wda_task *task)
{
	task->local.error = errno;
	task->context.fcsr = wda_fcsr_from_cpu();
	wda_thread_locals(&task->local);
}

void wda_task_lend_state(struct wda_task *task)
{
	wda_fcsr_to_cpu(task->context.fcsr);
	errno = task->local.error;
}

static bool fail(struct wda_task *task, enum wda_status status, const void *address)
{
	task->job.result.status = status;
	task->job.result.fault_address = (void *)address;
	return false;
}

/* Some pages only come for their owner: userfaultfd serves no IOMMU. */
static bool bring_in_page(struct wda_task *task)
{
	__typeof__(wda_bring_in) *bring_in = wda_caller == CALLER_ESCORT ?
					     wda_bring_in_cancellably : wda_bring_in;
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

static bool call_for(struct wda_task *task)
{
	const void *function = (void *)task->context.x[A1];

	/* Or a wild pointer would take the whole process with it. */
	if (!wda_is_code(function)) {
		task->fault_errno = ENOMEM;
		task->bad_call = true;
		return fail(task, WDA_FAULT, function);
	}
	wda_task_lend_state(task);
	wda_frame_call((void *)task->context.x[A0], function);
	wda_task_take_state(task);
	return true;
}

/* The task needs the CPU. Returns whether it can go on; if not, its job's result says why. */
bool wda_task_serve(struct wda_task *task)
{
	task->bad_call = false;
	if (task->job.result.status == WDA_FAULT)
		return bring_in_page(task);
	switch (task->context.x[A7]) {
	case WDRT_CALL:
		if (!call_for(task))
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

/* A call of a wild pointer fails in the runtime, and is the caller's doing. */
static void say_where(struct wda_task *task, const char *device)
{
	struct wda_result *result = &task->job.result;
	const char *first = wda_name_at((uintptr_t)task->twin);

	result->function = wda_name_at(task->bad_call ? task->context.x[RA] - 1 : task->context.pc);
	wda_fail_further(", in %s", result->function ?: "no known function");
	if (first && (!result->function || strcmp(first, result->function) != 0))
		wda_fail_further(" under %s", first);
	wda_fail_further(", on %s", device);
}

/* Of a task that has ended: 0, or an errno and a wda_last_error(). It completes the result. */
int wda_task_outcome(struct wda_task *task, const char *device)
{
	struct wda_result *result = &task->job.result;
	int err;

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
	say_where(task, device);
	return err;
}
