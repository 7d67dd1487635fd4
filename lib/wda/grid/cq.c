// SPDX-License-Identifier: MIT
/* Command queues: rings in the process's memory, which the first scheduler reads. */
#include <stdlib.h>

#include "grid.h"

void wda_command_copy(struct wdrt_command *to, const struct wdrt_command *from)
{
	*to = *from;
	wda_object_get(to->held[0]);
	wda_object_get(to->held[1]);
}

void wda_command_drop(const struct wdrt_command *command)
{
	wda_object_put(command->held[0]);
	wda_object_put(command->held[1]);
}

static void retire(struct wda_cq *cq, uint64_t done)
{
	while (cq->retired < done && !wda_schedulers_stopping(cq->grid))
		wda_command_drop(&cq->shared.commands[cq->retired++ % WDRT_COMMANDS]);
}

/* Lets go of what finished commands hold. */
void wda_grid_retire(struct wda_grid *grid)
{
	for (uint32_t i = 0; i < grid->shared.nr_cqs; i++)
		retire(wda_cq_at(grid, i), LOAD(grid->shared.cqs[i]->done));
}

static void stop_recording(struct wda_cq *cq)
{
	if (cq->recording)
		wda_object_put(&cq->recording->object);
	cq->recording = NULL;
}

/* The schedulers have stopped. */
void wda_cq_free(struct wda_cq *cq)
{
	retire(cq, cq->shared.enqueued);
	stop_recording(cq);
	for (struct wda_loss *loss = cq->losses, *next; loss; loss = next) {
		next = loss->next;
		free(loss);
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
	if (grid->shared.nr_cqs == WDA_CQS_PER_GRID) {
		wda_fail(EMFILE, "a grid has %d command queues at most", WDA_CQS_PER_GRID);
		return NULL;
	}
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

static int look_at_event(void *arg)
{
	const struct wda_event *event = arg;
	struct wda_cq *cq = event->cq;

	if (has_happened(event))
		return 0;
	wdrt_ask(&cq->shared.awaited[(event->position - 1) % WDRT_COMMANDS]);
	/* Programs share no semaphore, so nothing that the host could add would help. */
	if (wda_schedulers_idle(cq->grid, true) && !has_happened(event))
		wda_grid_end_deadlock(cq->grid);
	return has_happened(event) ? 0 : -EAGAIN;
}

static int await(struct wda_cq *cq, uint64_t position, int timeout_ms)
{
	struct wda_event event = { cq, position };

	if (!wda_grid_wait(cq->grid, look_at_event, &event, timeout_ms))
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

	/* Other threads that wait for dropped commands are told too, but no later caller. */
	if (position == cq->told)
		return 0;
	err = await(cq, position, timeout_ms);
	if (err)
		return err;
	retire(cq, LOAD(cq->shared.done));
	err = wda_cq_outcome(cq, position);
	if (err && position == cq->shared.enqueued) {
		cq->failed = false;
		cq->told = position;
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

int wda_cq_check_open(const struct wda_cq *cq)
{
	return cq->in_use ? 0 : wda_fail(EINVAL, "the command queue has been destroyed");
}

/* Whether the queue can take a command for this object. */
int wda_cq_check(const struct wda_cq *cq, const struct wda_object *object, const char *what)
{
	if (!object || object->grid != cq->grid)
		return wda_fail(EINVAL, "the %s is %s", what, object ? "another grid's" : "NULL");
	return wda_cq_check_open(cq);
}

static int make_room(struct wda_cq *cq)
{
	struct wdrt_cq *shared = &cq->shared;

	wda_grid_review(cq->grid);
	/* A wait lets other threads in. */
	while (shared->enqueued - LOAD(shared->done) == WDRT_COMMANDS)
		await(cq, shared->enqueued - WDRT_COMMANDS + 1, -1);
	if (cq->failed)
		return wda_cq_outcome(cq, shared->enqueued);
	return wda_schedulers_start(cq->grid);
}

/* Only now is it sure that the event's commands cannot be dropped without this one. */
static int check_awaited(const struct wdrt_command *command)
{
	if (command->kind != WDRT_AWAIT)
		return 0;
	return wda_cq_outcome((const struct wda_cq *)command->await.cq, command->await.position);
}

/* Takes references of its own. */
int wda_cq_add(struct wda_cq *cq, const struct wdrt_command *command)
{
	struct wdrt_cq *shared = &cq->shared;
	struct wdrt_command own;
	int err;

	if (cq->recording)
		return wda_trace_record(cq->recording, command);
	/* First, or another thread could replace the arguments while we wait. */
	wda_command_copy(&own, command);
	err = make_room(cq) ?: check_awaited(&own);
	if (err) {
		wda_command_drop(&own);
		return err;
	}
	retire(cq, LOAD(shared->done));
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
	    wda_program_seal(program))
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
	/* What wda_finish() has reported is over, and no part of this event. */
	if (event->position == cq->told)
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
	       wda_cq_outcome(event->cq, event->position);
}
