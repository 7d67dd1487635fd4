// SPDX-License-Identifier: MIT
/* Records traces, which are lists of commands that one command replays. */
#include "grid.h"

static void release(struct wda_object *object)
{
	struct wda_trace *trace = container_of(object, struct wda_trace, object);

	for (size_t i = 0; i < trace->count; i++)
		wda_command_drop(&trace->commands[i]);
	object->grid->trace_used -= trace->size;
	free(trace->commands);
	free(trace);
}

/* The size of a launch includes its arguments, unless the previous command has the same ones. */
static size_t size_of(const struct wdrt_command *command, const struct wdrt_command *before)
{
	if (command->kind != WDRT_LAUNCH || (before && before->held[1] == command->held[1]))
		return sizeof(*command);
	return sizeof(*command) + container_of(command->held[1], struct wda_args, object)->size;
}

static int append(struct wda_trace *trace, const struct wdrt_command *commands, size_t count)
{
	const struct wdrt_command *before = trace->count ? trace->commands + trace->count - 1 :
							   NULL;
	struct wda_grid *grid = trace->object.grid;
	size_t size = 0;

	for (size_t i = 0; i < count; before = &commands[i++])
		size += size_of(&commands[i], before);
	wda_grid_retire(grid);
	if (size > grid->info.trace_size - grid->trace_used)
		return wda_fail(ENOSPC,
				"too little trace memory: the command needs %zu bytes, and %zu are left of %zu (see trace_kib)",
				size, grid->info.trace_size - grid->trace_used,
				grid->info.trace_size);
	if (trace->count + count > trace->room) {
		size_t room = 2 * (trace->count + count);
		void *more = reallocarray(trace->commands, room, sizeof(*commands));

		if (!more)
			return wda_no_memory();
		trace->commands = more;
		trace->room = room;
	}
	for (size_t i = 0; i < count; i++)
		wda_command_copy(&trace->commands[trace->count++], &commands[i]);
	trace->size += size;
	grid->trace_used += size;
	return 0;
}

/* A nested trace is copied, so that the dispatcher needs only one position for each queue. */
int wda_trace_record(struct wda_trace *trace, const struct wdrt_command *command)
{
	int err = command->kind == WDRT_REPLAY ?
		  append(trace, command->replay.commands, command->replay.count) :
		  append(trace, command, 1);

	trace->has_gap |= err;
	return err;
}

int wda_trace_begin(struct wda_cq *cq)
{
	GUARD(cq ? cq->grid : NULL);

	if (!guard.grid || wda_cq_check_open(cq))
		return -errno;
	if (cq->recording)
		return wda_fail(EBUSY, "the queue is already recording a trace");
	cq->recording = wda_alloc(sizeof(*cq->recording));
	if (!cq->recording)
		return -errno;
	wda_object_init(&cq->recording->object, cq->grid, release);
	return 0;
}

struct wda_trace *wda_trace_end(struct wda_cq *cq)
{
	struct wda_trace *trace;

	GUARD(cq ? cq->grid : NULL);

	if (!guard.grid)
		return NULL;
	trace = cq->recording;
	cq->recording = NULL;
	if (!trace)
		return wda_fail_null(EINVAL, "the queue is not recording a trace");
	if (trace->has_gap) {
		wda_object_put(&trace->object);
		return wda_fail_null(ENOSPC,
				     "too little trace memory for all of the trace (see trace_kib)");
	}
	wda_object_own(&trace->object);
	return trace;
}

void wda_trace_destroy(struct wda_trace *trace)
{
	if (trace)
		wda_object_destroy(&trace->object);
}
