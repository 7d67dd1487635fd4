// SPDX-License-Identifier: GPL-2.0-or-later OR MIT
/*
 * Threads: jobs that run a process's code, and take turns on their queue.
 *
 * A step loads the registers from the thread's context and stores them back, under one
 * translation. So a thread that is not running costs the device only an entry in its queue's array
 * of threads, and can be dropped at any moment.
 *
 * A job that a thread runs takes its place as the queue's job, under its tag. So it is sliced,
 * parked, held and cancelled like any other.
 */
#include "check.h"
#include "../rv/rv.h"

#define JOB_REGISTER	10	/* a0 */
#define MODES	(WDA_MODE_TRAP_DIVISION | WDA_MODE_KEEP_NANS | WDA_MODE_ARM64)

/* Instructions that each step is charged, so that a thread which keeps missing uses up its turn. */
#define MISS_COST	2048

static bool wde_thread_load(struct wde_hart *hart, const struct wda_context *context)
{
	u64 reserved = 0;

	memcpy(hart->x, context->x, sizeof(context->x));
	memcpy(hart->f, context->f, sizeof(context->f));
	hart->x[0] = 0;
	hart->pc = READ_ONCE(context->pc);
	hart->fcsr = READ_ONCE(context->fcsr);
	hart->mode = READ_ONCE(context->mode);
	wde_rv_set_stack(hart, READ_ONCE(context->stack_base), READ_ONCE(context->stack_size));
	hart->reserved_size = 0;
	for (size_t i = 0; i < ARRAY_SIZE(context->reserved); i++)
		reserved |= READ_ONCE(context->reserved[i]);
	return !reserved && !(hart->mode & ~MODES) && hart->fcsr <= 0xff && !(hart->pc & 1);
}

static void wde_thread_store(const struct wde_hart *hart, struct wda_context *context,
			     u64 instructions)
{
	memcpy(context->x, hart->x, sizeof(context->x));
	memcpy(context->f, hart->f, sizeof(context->f));
	context->pc = hart->pc;
	context->stack_base = hart->stack_base;
	context->stack_size = hart->stack_size;
	context->fcsr = hart->fcsr;
	context->instructions += instructions;
	wde_backend_wrote(context, sizeof(*context));
}

/*
 * Decoded code is valid for one queue, until its epoch or any mapping changes. The worker holds
 * the space, so a later change waits for this slice.
 */
static void wde_thread_check_code(struct wde_hart *hart, const struct wde_queue *queue)
{
	u64 changes = READ_ONCE(queue->space->total_changes);

	if (hart->code_owner != queue->serial || hart->code_epoch != queue->code_epoch ||
	    hart->code_changes != changes)
		wde_rv_drop_code(hart);
	hart->code_owner = queue->serial;
	hart->code_epoch = queue->code_epoch;
	hart->code_changes = changes;
}

static void wde_thread_describe(struct wde_job *job, u64 tag, u64 context, u16 flags)
{
	job->desc = (struct wda_descriptor){
		.op = WDA_OP_RUN,
		.flags = flags,
		.tag = tag,
		.dst = context,
	};
	job->done = (struct wda_completion){ .tag = tag };
}

/* The context has been stored, with its pc at the instruction. */
static enum wde_step wde_thread_start_job(struct wde_queue *queue, const struct wde_hart *hart)
{
	struct wde_job *job = &queue->job;
	u16 hold = job->desc.flags & WDA_F_HOLD;
	enum wda_status status;

	job->call = WDE_CALL_RUNNING;
	job->context = job->desc.dst;
	job->begun = false;
	memcpy(&job->desc, &hart->x[JOB_REGISTER], sizeof(job->desc));
	job->desc.tag = job->done.tag;
	job->desc.flags = (job->desc.flags & ~WDA_F_HOLD) | hold;
	status = job->desc.op == WDA_OP_RUN ? WDA_BAD_OP :
					      wde_op_check(&job->desc, queue->tag_bits);
	if (status == WDA_OK)
		return WDE_STEP_MORE;
	wde_stream_skip_job(queue);
	return wde_job_end(job, status);
}

/* The thread's own job is done. Its next step takes the outcome. */
void wde_thread_return(struct wde_queue *queue)
{
	struct wde_job *job = &queue->job;

	job->outcome[0] = job->done.status | (u64)job->done.flags << 16;
	job->outcome[1] = job->done.consumed;
	job->outcome[2] = job->done.produced;
	job->outcome[3] = job->done.result;
	job->call = WDE_CALL_OVER;
	job->begun = true;
	wde_thread_describe(job, job->desc.tag, job->context, job->desc.flags & WDA_F_HOLD);
}

static void wde_thread_take_outcome(struct wde_hart *hart, struct wde_job *job)
{
	memcpy(&hart->x[JOB_REGISTER], job->outcome, sizeof(job->outcome));
	hart->pc += sizeof(u32);
	hart->credit--;
	job->call = WDE_CALL_NONE;
}

enum wde_step wde_thread_step(struct wde_worker *worker, struct wde_queue *queue)
{
	struct wde_hart *hart = &worker->hart;
	struct wde_job *job = &queue->job;
	struct wda_context *context;
	long allowed, spent, done;
	enum wde_step step;

	if (!job->begun)
		job->turn = WDE_SLICE / WDE_COST_INSTRUCTION;
	job->begun = true;
	context = (void *)wde_access(worker, queue, job->desc.dst, sizeof(*context), true);
	if (!context)
		return WDE_STEP_MISS;
	if (!wde_thread_load(hart, context))
		return wde_job_end(job, WDA_BAD_FIELD);
	wde_thread_check_code(hart, queue);

	allowed = min_t(long, job->turn, worker->executor.budget / WDE_COST_INSTRUCTION);
	hart->worker = worker;
	hart->queue = queue;
	hart->credit = allowed;
	hart->overhead = 0;
	if (job->call == WDE_CALL_OVER)
		wde_thread_take_outcome(hart, job);
	step = wde_jit_run(hart);
	spent = allowed - hart->credit;
	done = spent - hart->overhead;

	wde_thread_store(hart, context, done);
	wde_rv_drop_pages(hart);
	WRITE_ONCE(worker->stats.instructions, worker->stats.instructions + done);
	worker->executor.budget -= (int)spent * WDE_COST_INSTRUCTION;
	job->turn -= spent + MISS_COST;
	if (done)
		queue->miss.again = false;
	return step == WDE_STEP_CALL ? wde_thread_start_job(queue, hart) : step;
}

/* There is room, because no descriptor is taken while the array is full. */
void wde_thread_suspend(struct wde_queue *queue)
{
	const struct wda_descriptor *desc = &queue->job.desc;

	WARN_ON_ONCE(wde_threads_waiting(queue) >= WDA_RING_ENTRIES);
	queue->threads[queue->threads_tail++ % WDA_RING_ENTRIES] = (struct wde_thread){
		.tag = desc->tag,
		.context = desc->dst,
		.run_ns = queue->job.run_ns,
		.flags = desc->flags,
	};
	queue->job_state = WDE_JOB_NONE;
}

void wde_thread_resume(struct wde_queue *queue)
{
	const struct wde_thread *thread = &queue->threads[queue->threads_head++ % WDA_RING_ENTRIES];
	struct wde_job *job = &queue->job;

	wde_thread_describe(job, thread->tag, thread->context, thread->flags);
	job->call = WDE_CALL_NONE;
	job->begun = false;
	job->yielded = false;
	job->run_ns = thread->run_ns;
	job->cancelled = thread->cancelled;
	queue->job_state = WDE_JOB_ACTIVE;
}

bool wde_thread_cancel(struct wde_queue *queue, u64 tag)
{
	for (u32 at = queue->threads_head; at != queue->threads_tail; at++) {
		struct wde_thread *thread = &queue->threads[at % WDA_RING_ENTRIES];

		if (thread->tag == tag) {
			thread->cancelled = true;
			return true;
		}
	}
	return false;
}
