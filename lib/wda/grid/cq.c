// SPDX-License-Identifier: MIT
/* Implements command queues, which are rings in process memory that the first scheduler reads. */
#include "grid.h"

static void stop_recording(struct wda_cq *cq)
{
	if (cq->recording)
		wda_object_put(&cq->recording->object);
	cq->recording = NULL;
}

/* The schedulers have stopped. */
void wda_cq_free(struct wda_cq *cq)
{
	wda_cq_retire(cq, cq->shared.enqueued);
	stop_recording(cq);
	for (struct wda_dropped *range = cq->dropped, *next; range; range = next) {
		next = range->next;
		free(range);
	}
	free(cq);
}

struct wda_cq *wda_cq_create(struct wda_grid *grid)
{
	struct wda_cq *cq;

	GUARD(grid);

	if (!guard.grid)
		return NULL;
	for (uint32_t i = 0; i < grid->shared.nr_cqs; i++) {
		cq = wda_cq_at(grid, i);
		if (!cq->in_use) {
			cq->in_use = true;
			return cq;
		}
	}
	if (grid->shared.nr_cqs == WDA_CQS_PER_GRID)
		return wda_fail_null(EMFILE, "a grid has %d command queues at most",
				     WDA_CQS_PER_GRID);
	cq = aligned_alloc(_Alignof(struct wda_cq), sizeof(*cq));
	if (!cq) {
		wda_no_memory();
		return NULL;
	}
	memset(cq, 0, sizeof(*cq));
	cq->grid = grid;
	cq->in_use = true;
	grid->shared.cqs[grid->shared.nr_cqs] = &cq->shared;
	STORE(grid->shared.nr_cqs, grid->shared.nr_cqs + 1);
	return cq;
}

static bool has_happened(const struct wda_event *event)
{
	return LOAD(event->cq->shared.done) >= event->position;
}

static int poll_event(void *arg)
{
	const struct wda_event *event = arg;
	struct wda_cq *cq = event->cq;

	if (has_happened(event))
		return 0;
	wdrt_request_wakeup(&cq->shared.awaited[(event->position - 1) % WDRT_COMMANDS]);
	/* Programs share no semaphore, so no later command could end this wait. */
	if (wda_schedulers_idle(cq->grid, true) && !has_happened(event))
		wda_grid_end_deadlock(cq->grid);
	return has_happened(event) ? 0 : -EAGAIN;
}

static int await(struct wda_cq *cq, uint64_t position, int timeout_ms)
{
	struct wda_event event = { cq, position };

	if (!wda_grid_wait(cq->grid, poll_event, &event, timeout_ms))
		return 0;
	wda_fail(ETIMEDOUT, "%lu command(s) have not finished after %d ms",
		 position - LOAD(cq->shared.done), timeout_ms);
	wda_grid_name_running(cq->grid);
	return -ETIMEDOUT;
}

static int finish(struct wda_cq *cq, int timeout_ms)
{
	uint64_t position = cq->shared.enqueued;
	int err;

	/* A failure is reported to each thread that is waiting, but not to later callers. */
	if (position == cq->reported)
		return 0;
	err = await(cq, position, timeout_ms);
	if (err)
		return err;
	wda_cq_retire(cq, LOAD(cq->shared.done));
	err = wda_cq_error(cq, position);
	if (err && position == cq->shared.enqueued) {
		cq->failed = false;
		cq->reported = position;
	}
	return err;
}

int wda_finish(struct wda_cq *cq, int timeout_ms)
{
	GUARD(cq ? cq->grid : NULL);

	if (!guard.grid || wda_cq_check_open(cq))
		return -errno;
	if (cq->recording)
		return wda_fail(EBUSY, "the queue is recording a trace, whose commands do not run");
	return finish(cq, timeout_ms);
}

void wda_cq_destroy(struct wda_cq *cq)
{
	struct wda_saved_error saved;

	if (!cq)
		return;

	GUARD(cq->grid);

	if (!guard.grid || !cq->in_use)
		return;
	wda_error_save(&saved);
	stop_recording(cq);
	finish(cq, -1);
	cq->in_use = false;
	wda_error_restore(&saved);
}

/* Checks that the queue can take a command for this object. */
int wda_cq_check(const struct wda_cq *cq, const struct wda_object *object, const char *what)
{
	if (!object || object->grid != cq->grid)
		return wda_fail(EINVAL, "the %s is %s", what, object ? "another grid's" : "NULL");
	return wda_cq_check_open(cq);
}

static int make_room(struct wda_cq *cq)
{
	struct wdrt_cq *shared = &cq->shared;

	wda_grid_check_failure(cq->grid);
	/* The lock is dropped during a wait, so other threads may fill the ring again. */
	while (shared->enqueued - LOAD(shared->done) == WDRT_COMMANDS)
		await(cq, shared->enqueued - WDRT_COMMANDS + 1, -1);
	if (cq->failed)
		return wda_cq_error(cq, shared->enqueued);
	return wda_schedulers_start(cq->grid);
}

/*
 * Call this after the last wait. A failure after it drops this command together with the event's.
 */
static int check_awaited(const struct wdrt_command *command)
{
	if (command->kind != WDRT_AWAIT)
		return 0;
	return wda_cq_error((const struct wda_cq *)command->await.cq, command->await.position);
}

/* The queue takes its own references to the command's objects. */
int wda_cq_add(struct wda_cq *cq, const struct wdrt_command *command)
{
	struct wdrt_cq *shared = &cq->shared;
	struct wdrt_command own;
	int err;

	if (cq->recording)
		return wda_trace_record(cq->recording, command);
	/* Copy it first, because another thread may replace the arguments while we wait. */
	wda_command_copy(&own, command);
	err = make_room(cq) ?: check_awaited(&own);
	if (err) {
		wda_command_drop(&own);
		return err;
	}
	wda_cq_retire(cq, LOAD(shared->done));
	/* The program may have unmapped memory that an earlier command used. */
	for (uint32_t i = 0; cq->grid->is_local && i < cq->grid->shared.nr_schedulers; i++)
		wda_device_recheck_pages(cq->grid->schedulers[i].tq->queue);
	shared->commands[shared->enqueued % WDRT_COMMANDS] = own;
	STORE(shared->enqueued, shared->enqueued + 1);
	wdrt_wake_core(NULL, &cq->grid->shared.dispatcher);
	return 0;
}

int wda_enqueue_launch(struct wda_cq *cq, struct wda_program *program)
{
	struct wda_args *args;

	GUARD(cq ? cq->grid : NULL);

	if (!guard.grid || wda_cq_check(cq, program ? &program->object : NULL, "program") ||
	    wda_program_build_locked(program))
		return -errno;
	args = wda_program_args(program);
	if (!args)
		return -errno;
	return wda_cq_add(cq, &(struct wdrt_command){
		.kind = WDRT_LAUNCH,
		.launch = { &program->shared, args->lists },
		.held = { &program->object, &args->object },
	});
}

int wda_enqueue_trace(struct wda_cq *cq, struct wda_trace *trace)
{
	GUARD(cq ? cq->grid : NULL);

	if (!guard.grid || wda_cq_check(cq, trace ? &trace->object : NULL, "trace") || !trace)
		return -errno;
	return wda_cq_add(cq, &(struct wdrt_command){
		.kind = WDRT_REPLAY,
		.replay = { trace->commands, trace->count },
		.held = { &trace->object },
	});
}

static int check_event_call(const struct wda_cq *cq)
{
	if (cq->recording)
		return wda_fail(EBUSY, "a trace cannot have events: put them around its replay");
	return wda_cq_check_open(cq);
}

int wda_enqueue_event(struct wda_cq *cq, struct wda_event *event)
{
	GUARD(cq ? cq->grid : NULL);

	if (!guard.grid || check_event_call(cq))
		return -errno;
	*event = (struct wda_event){ cq, cq->shared.enqueued };
	/* The event does not repeat a failure that wda_finish() has already reported. */
	if (event->position == cq->reported)
		event->position = 0;
	return 0;
}

static int check_event(const struct wda_event *event, const struct wda_grid *grid)
{
	if (!event->cq || event->cq->grid != grid || event->position > event->cq->shared.enqueued)
		return wda_fail(EINVAL, "the event has not been enqueued on this grid");
	return 0;
}

int wda_enqueue_wait(struct wda_cq *cq, const struct wda_event *event)
{
	GUARD(cq ? cq->grid : NULL);

	if (!guard.grid || check_event_call(cq) || check_event(event, cq->grid))
		return -errno;
	return wda_cq_add(cq, &(struct wdrt_command){
		.kind = WDRT_AWAIT,
		.await = { &event->cq->shared, event->position },
	});
}

int wda_event_wait(const struct wda_event *event, int timeout_ms)
{
	if (!event->cq)
		return check_event(event, NULL);

	GUARD(event->cq->grid);

	if (!guard.grid || check_event(event, guard.grid))
		return -errno;
	return await(event->cq, event->position, timeout_ms) ?:
	       wda_cq_error(event->cq, event->position);
}
