// SPDX-License-Identifier: MIT
/* Connects the stages into a graph, and runs it. */
#include <errno.h>

#include "recogniser.h"

static int add_sink(struct wda_graph *graph, const char *name, const char *after, int *sink)
{
	*sink = wda_graph_add_sink(graph, name);
	return *sink < 0 ? *sink : wda_graph_connect(graph, after, name, CHANNEL_DEPTH);
}

/* Whatever the outcome, the caller destroys it. */
int pipeline_build(struct pipeline *pipeline)
{
	struct wda_graph *graph = wda_graph_create(pipeline->device, pipeline->flags);
	const struct model *model = pipeline->model;
	const char *last = "tracks";
	int error;

	pipeline->graph = graph;
	if (!graph)
		return -errno;
	pipeline->debouncer = (struct debouncer){ 0 };
	pipeline->source = wda_graph_add_source(graph, last, sizeof(struct track));
	if (pipeline->source < 0)
		return pipeline->source;

	for (int i = 0; i < (model ? STAGES : CLASSIFY); i++) {
		const struct stage *stage = &stages[i];

		error = wda_graph_add_kernel(graph, stage->name, stage->function,
					     &pipeline->debouncer, stage->ports, stage->port_count);
		if (!error)
			error = wda_graph_connect(graph, last, stage->name, CHANNEL_DEPTH);
		if (error)
			return error;
		last = stage->name;
	}

	error = add_sink(graph, model ? "actions" : "shapes", last, &pipeline->sink);
	if (!error && model)
		error = wda_graph_set_constant(graph, "classify.model", model, sizeof(*model));
	if (!error && pipeline->with_guesses)
		error = add_sink(graph, "guesses", "classify", &pipeline->guess_sink);
	return error ?: wda_graph_set_priority(graph, pipeline->priority);
}

int pipeline_start(struct pipeline *pipeline)
{
	return pipeline_build(pipeline) ?: wda_graph_start(pipeline->graph);
}

void pipeline_destroy(struct pipeline *pipeline)
{
	wda_graph_destroy(pipeline->graph);
	pipeline->graph = NULL;
}

/* At most one channel's worth of tracks is in flight, so a push never waits for a pull. */
int pipeline_run(struct pipeline *pipeline, const struct track *tracks, size_t count, void *results,
		 struct guess *guesses)
{
	size_t size = pipeline->model ? sizeof(struct action) : sizeof(struct shape);
	struct wda_graph *graph = pipeline->graph;
	size_t pushed = 0;
	ssize_t result;

	for (size_t i = 0; i < count; i++) {
		for (; pushed < count && pushed - i < CHANNEL_DEPTH; pushed++) {
			result = wda_graph_push(graph, pipeline->source, &tracks[pushed],
						sizeof(*tracks), -1);
			if (result < 0)
				return result;
		}
		result = wda_graph_pull(graph, pipeline->sink, (char *)results + i * size, size,
					-1);
		if (result >= 0 && pipeline->with_guesses)
			result = wda_graph_pull(graph, pipeline->guess_sink, &guesses[i],
						sizeof(*guesses), -1);
		if (result < 0)
			return result;
	}
	return 0;
}
