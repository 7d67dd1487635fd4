// SPDX-License-Identifier: MIT
/*
 * Executes the command queues, on the first scheduler. A command that cannot finish yet is tried
 * again when the dispatcher is next woken.
 */
#include "cores.h"

/* The most rounds over the queues before the cores get a turn. */
#define ROUNDS	8

/* Adjacent pages are copied together. */
static void transfer(const struct wdrt_command *command)
{
	const struct wdrt_buffer *buffer = command->transfer.buffer;
	size_t page = command->transfer.offset / buffer->page_size;
	size_t skip = command->transfer.offset % buffer->page_size;
	uint8_t *memory = command->transfer.memory;

	for (size_t left = command->transfer.len, len; left; left -= len, memory += len, skip = 0) {
		uint8_t *start = wdrt_page_address(buffer, page++) + skip;

		len = buffer->page_size - skip;
		for (; len < left && wdrt_page_address(buffer, page) == start + len; page++)
			len += buffer->page_size;
		len = len < left ? len : left;
		if (command->kind == WDRT_WRITE)
			wdrt_move(start, memory, len);
		else
			wdrt_move(memory, start, len);
	}
}

static void prepare(struct wdrt_part *part)
{
	part->core->taken = true;
	part->kernels_left = part->nr_kernels;
	for (uint32_t i = 0; i < part->nr_kernels; i++)
		part->kernels[i].state = WDRT_NEW;
	for (struct wdrt_cb *cb = part->cbs; cb < part->cbs + part->nr_cbs; cb++) {
		cb->pushed = 0;
		cb->popped = 0;
		cb->back = 0;
		cb->front = 0;
	}
	for (uint32_t i = 0; i < part->nr_semaphores; i++)
		if (part->semaphores[i])
			*part->semaphores[i] = part->initial[i];
}

static bool is_free(const struct wdrt_grid *grid, const struct wdrt_part *part)
{
	const struct wdrt_program *ahead = grid->first_waiting;

	return !part->core->taken &&
	       (!ahead || ahead == part->program || !ahead->by_core[part->core - grid->cores]);
}

/* first_waiting keeps small launches from starving one that needs many cores. */
static bool may_begin(struct wdrt_grid *grid, struct wdrt_program *program)
{
	for (const struct wdrt_part *part = program->parts; part; part = part->next) {
		if (!is_free(grid, part)) {
			grid->first_waiting = grid->first_waiting ?: program;
			return false;
		}
	}
	if (grid->first_waiting == program)
		grid->first_waiting = NULL;
	return true;
}

/* No kernel starts until every semaphore has its value. */
static bool begin_launch(struct wdrt_scheduler *sched, const struct wdrt_command *command)
{
	struct wdrt_program *program = command->launch.program;
	struct wdrt_part *part;

	if (!may_begin(sched->grid, program))
		return false;
	program->args = command->launch.args;
	program->parts_left = program->nr_busy_parts;
	for (part = program->parts; part; part = part->next)
		prepare(part);
	for (part = program->parts; part; part = part->next) {
		if (!part->nr_kernels)
			continue;
		STORE(part->core->part, part);
		wdrt_wake_core(sched, part->core);
	}
	return true;
}

/* Cores stay taken to the end, since other cores may read their fast memory. */
static bool end_launch(struct wdrt_program *program)
{
	if (LOAD(program->parts_left))
		return false;
	for (struct wdrt_part *part = program->parts; part; part = part->next)
		part->core->taken = false;
	return true;
}

/* Returns whether the command has ended. */
static bool begin(struct wdrt_scheduler *sched, struct wdrt_cq *cq,
		  const struct wdrt_command *command)
{
	if (command->kind == WDRT_LAUNCH) {
		cq->launched = begin_launch(sched, command);
		return false;
	}
	if (command->kind == WDRT_AWAIT)
		return command->await.cq->done >= command->await.position;
	/* A replay that gets here is an empty one. */
	if (command->kind != WDRT_REPLAY)
		transfer(command);
	return true;
}

/* The command that is next in the queue, or in the trace at its head; or NULL. */
static const struct wdrt_command *next_command(struct wdrt_cq *cq)
{
	const struct wdrt_command *head = &cq->commands[cq->done % WDRT_COMMANDS];

	if (cq->done == LOAD(cq->enqueued))
		return NULL;
	if (head->kind != WDRT_REPLAY || !head->replay.count)
		return head;
	cq->trace_end = head->replay.commands + head->replay.count;
	return head->replay.commands;
}

/* Sets cq->current to what follows it. */
static void advance(struct wdrt_scheduler *sched, struct wdrt_cq *cq)
{
	size_t slot = cq->done % WDRT_COMMANDS;

	if (cq->trace_end && ++cq->current < cq->trace_end)
		return;
	cq->trace_end = NULL;
	STORE(cq->done, cq->done + 1);
	if (wdrt_take_wakeup(&cq->awaited[slot]))
		wdrt_notify_host(sched->grid);
	cq->current = next_command(cq);
}

/* Ends a launch, and tries one more command. Returns whether either has ended. */
static bool step(struct wdrt_scheduler *sched, struct wdrt_cq *cq)
{
	bool ended = cq->launched;

	if (ended) {
		if (!end_launch(cq->current->launch.program))
			return false;
		cq->launched = false;
		advance(sched, cq);
	} else if (!cq->current) {
		cq->current = next_command(cq);
	}
	if (!cq->current || !begin(sched, cq, cq->current))
		return ended;
	advance(sched, cq);
	return true;
}

/* Advances the queues in round-robin order. */
void wdrt_dispatch(struct wdrt_scheduler *sched)
{
	struct wdrt_grid *grid = sched->grid;
	uint32_t count = LOAD(grid->nr_cqs);

	for (int round = 0; round < ROUNDS; round++) {
		bool again = false;

		for (uint32_t i = 0; i < count; i++)
			again |= step(sched, grid->cqs[i]);
		/* With one queue, no command can start until its launch has ended. */
		if (!again || (count == 1 && grid->cqs[0]->launched))
			return;
	}
	wdrt_wake_core(sched, &grid->dispatcher);
}
