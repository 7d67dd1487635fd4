// SPDX-License-Identifier: MIT
/*
 * Pushes items to sources and pulls them from sinks, and keeps the graph's descriptor up to date.
 */
#include "graph.h"

struct request {
	struct wda_graph *graph;
	struct wda_node *endpoint;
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

/* Returns whether a push or pull would succeed. If not, the host is notified when it would. */
static bool can_proceed(struct wda_node *endpoint)
{
	struct wdrt_port *port = endpoint->ports;
	struct wdrt_channel *full;

	if (endpoint->kind == NODE_SINK) {
		if (!wdrt_peek(port))
			wdrt_request_wakeup(&port->awaited);
		return wdrt_peek(port);
	}
	while ((full = wdrt_full_channel(port))) {
		wdrt_request_wakeup(&full->awaited);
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
		if ((node->kind == NODE_SINK || node->refused) && can_proceed(node))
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

static int check(void *arg)
{
	const struct request *request = arg;
	struct wda_graph *graph = request->graph;
	int err;

	/* The items in a sink can still be pulled after a failure. */
	if ((request->endpoint->kind == NODE_SINK || !graph->cq->failed) &&
	    can_proceed(request->endpoint))
		return 0;
	if (graph->cq->failed)
		return wda_cq_error(graph->cq, graph->cq->shared.enqueued);
	err = wda_graph_check_stall(graph, request->endpoint, request->blocking);
	if (err)
		return err;
	/* This wait may consume a notification that users of the descriptor need. */
	if (request->blocking)
		update_fd(graph);
	return -EAGAIN;
}

static int await(struct wda_graph *graph, struct wda_node *endpoint, int timeout_ms)
{
	const char *missing = endpoint->kind == NODE_SINK ? "item" : "room";
	struct request request = { graph, endpoint, timeout_ms };
	int err = wda_grid_wait(graph->grid, check, &request, timeout_ms);

	endpoint->refused = endpoint->kind == NODE_SOURCE && err == -ETIMEDOUT;
	endpoint->stalled = err == -EDEADLK;
	if (err != -ETIMEDOUT)
		return err;
	if (!timeout_ms)
		return wda_fail(EAGAIN, "%s has no %s", endpoint->name, missing);
	return wda_fail(ETIMEDOUT, "%s has no %s after %d ms", endpoint->name, missing, timeout_ms);
}

/* Updates the descriptor, and preserves the caller's error. */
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

static struct wda_node *find_endpoint(const struct wda_graph *graph, int number,
				      enum node_kind kind)
{
	if (number >= 0 && (size_t)number < graph->nr_nodes && graph->nodes[number]->kind == kind)
		return graph->nodes[number];
	return wda_fail_null(EINVAL, "%d is not one of the graph's %s", number,
			     kind == NODE_SINK ? "sinks" : "sources");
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
	struct wda_node *endpoint;
	int err;

	GUARD_GRAPH(graph);

	endpoint = guard.grid ? find_endpoint(graph, source, NODE_SOURCE) : NULL;
	if (!endpoint || check_size(endpoint->ports, size))
		return -errno;
	err = await(graph, endpoint, timeout_ms);
	if (!err) {
		wdrt_move(endpoint->ports->slots[endpoint->ports->back].data, data, size);
		wdrt_push(NULL, endpoint->ports, size);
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
	struct wda_node *endpoint;

	GUARD_GRAPH(graph);

	endpoint = guard.grid ? find_endpoint(graph, sink, NODE_SINK) : NULL;
	if (!endpoint)
		return -errno;
	return leave(graph, await(graph, endpoint, timeout_ms) ?: take(endpoint, data, room));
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
