// SPDX-License-Identifier: MIT
/* The host's pushes and pulls, and the descriptor that says when they will succeed. */
#include "graph.h"

struct visit {
	struct wda_graph *graph;
	struct wda_node *edge;
	bool blocking;
};

static struct wda_guard enter(struct wda_graph *graph)
{
	struct wda_grid *grid = graph ? LOAD(graph->grid) : NULL;

	if (grid || !graph)
		return wda_grid_enter(grid);
	wda_fail(EINVAL, "the graph has not been started");
	return (struct wda_guard){ NULL };
}

#define GUARD_GRAPH(graph) \
	struct wda_guard guard __attribute__((cleanup(wda_grid_leave))) = enter(graph)

/* If not, there will be news when that changes. */
static bool is_open(struct wda_node *edge)
{
	struct wdrt_port *port = edge->ports;
	struct wdrt_channel *full;

	if (edge->kind == NODE_SINK) {
		if (!wdrt_peek(port))
			wdrt_ask(&port->awaited);
		return wdrt_peek(port);
	}
	while ((full = wdrt_full_channel(port))) {
		wdrt_ask(&full->awaited);
		if (wdrt_is_full(full))
			return false;
	}
	return true;
}

static bool has_work_for_host(void *arg)
{
	struct wda_graph *graph = arg;

	if (graph->cq->failed)
		return true;
	for_each_node(node, graph)
		if ((node->kind == NODE_SINK || node->refused) && is_open(node))
			return true;
	for_each_node(node, graph)
		if ((node->refused || (node->kind == NODE_SINK && !node->stalled)) &&
		    wda_graph_is_stalled(graph, node, true))
			return true;
	return false;
}

static void update_fd(struct wda_graph *graph)
{
	wda_grid_update_fd(graph->grid, has_work_for_host, graph);
}

static int look(void *arg)
{
	const struct visit *visit = arg;
	struct wda_graph *graph = visit->graph;
	int err;

	/* What a sink has is not lost to a failure. */
	if ((visit->edge->kind == NODE_SINK || !graph->cq->failed) && is_open(visit->edge))
		return 0;
	if (graph->cq->failed)
		return wda_cq_outcome(graph->cq, graph->cq->shared.enqueued);
	err = wda_graph_check_stall(graph, visit->edge, visit->blocking);
	if (err)
		return err;
	/* This wait may take news that the descriptor's users are waiting for. */
	if (visit->blocking)
		update_fd(graph);
	return -EAGAIN;
}

static int await(struct wda_graph *graph, struct wda_node *edge, int timeout_ms)
{
	const char *lack = edge->kind == NODE_SINK ? "item" : "room";
	struct visit visit = { graph, edge, timeout_ms };
	int err = wda_grid_wait(graph->grid, look, &visit, timeout_ms);

	edge->refused = edge->kind == NODE_SOURCE && err == -ETIMEDOUT;
	edge->stalled = err == -EDEADLK;
	if (err != -ETIMEDOUT)
		return err;
	if (!timeout_ms)
		return wda_fail(EAGAIN, "%s has no %s", edge->name, lack);
	return wda_fail(ETIMEDOUT, "%s has no %s after %d ms", edge->name, lack, timeout_ms);
}

/* Keeps the caller's error. */
static ssize_t leave(struct wda_graph *graph, ssize_t ret)
{
	struct wda_saved_error saved;

	if (!graph->grid->event)
		return ret;
	wda_error_save(&saved);
	update_fd(graph);
	wda_error_restore(&saved);
	return ret;
}

static struct wda_node *find_edge(const struct wda_graph *graph, int number, enum node_kind kind)
{
	if (number >= 0 && (size_t)number < graph->nr_nodes && graph->nodes[number]->kind == kind)
		return graph->nodes[number];
	wda_fail(EINVAL, "%d is not one of the graph's %s", number,
		 kind == NODE_SINK ? "sinks" : "sources");
	return NULL;
}

static int check_size(const struct wdrt_port *port, size_t size)
{
	if (size > port->size)
		return wda_fail(EMSGSIZE, "%s takes items of up to %zu bytes, not %zu",
				wda_node_of(port)->name, port->size, size);
	for_each_channel(channel, port)
		if (channel->to->size && size != channel->to->size)
			return wda_fail(EMSGSIZE, "%s.%s takes items of %zu bytes, not %zu",
					wda_node_of(channel->to)->name, channel->to->name,
					channel->to->size, size);
	return 0;
}

int wda_graph_push(struct wda_graph *graph, int source, const void *data, size_t size,
		   int timeout_ms)
{
	struct wda_node *edge;
	int err;

	GUARD_GRAPH(graph);

	edge = guard.grid ? find_edge(graph, source, NODE_SOURCE) : NULL;
	if (!edge || check_size(edge->ports, size))
		return -errno;
	err = await(graph, edge, timeout_ms);
	if (!err) {
		wdrt_move(edge->ports->slots[edge->ports->back].data, data, size);
		wdrt_push(NULL, edge->ports, size);
	}
	return (int)leave(graph, err);
}

static ssize_t take(struct wda_node *sink, void *data, size_t room)
{
	const struct wda_item *item = wdrt_peek(sink->ports);
	size_t size = item->size;

	if (size > room)
		return wda_fail(EMSGSIZE, "the item in %s has %zu bytes, and there is room for %zu",
				sink->name, size, room);
	wdrt_move(data, item->data, size);
	wdrt_pop(NULL, sink->ports);
	return (ssize_t)size;
}

ssize_t wda_graph_pull(struct wda_graph *graph, int sink, void *data, size_t room, int timeout_ms)
{
	struct wda_node *edge;

	GUARD_GRAPH(graph);

	edge = guard.grid ? find_edge(graph, sink, NODE_SINK) : NULL;
	if (!edge)
		return -errno;
	return leave(graph, await(graph, edge, timeout_ms) ?: take(edge, data, room));
}

int wda_graph_fd(struct wda_graph *graph)
{
	GUARD_GRAPH(graph);

	return guard.grid ? (int)leave(graph, wda_grid_fd(guard.grid)) : -errno;
}

const char *wda_graph_device(struct wda_graph *graph)
{
	GUARD_GRAPH(graph);

	return guard.grid ? guard.grid->device : NULL;
}
