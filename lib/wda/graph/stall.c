// SPDX-License-Identifier: MIT
/*
 * Decides whether a push or a pull can ever succeed. An idle graph need not be deadlocked, because
 * another thread may push or pull elsewhere. So this finds the nodes that could fire again if the
 * host made every possible push and pull.
 */
#include "graph.h"

static bool may_get_item(const struct wdrt_port *input)
{
	for_each_channel(channel, input)
		if (!wdrt_is_empty(channel) || wda_node_of(channel->from)->may_fire)
			return true;
	return false;
}

static bool may_get_room(const struct wdrt_channel *channel)
{
	return !wdrt_is_full(channel) || wda_node_of(channel->to)->may_fire;
}

static bool may_be_ready(const struct wdrt_port *port)
{
	if (port->kind == WDA_PORT_INPUT)
		return may_get_item(port);
	for_each_channel(channel, port)
		if (!may_get_room(channel))
			return false;
	return true;
}

static bool may_fire(struct wda_node *node)
{
	for_each_port(port, node)
		if (!may_be_ready(port))
			return false;
	return true;
}

/*
 * Returns whether the node has at most one input, fed only by nodes that already passed this test.
 */
static bool is_downstream_only(struct wda_node *node)
{
	int inputs = 0;

	for_each_port(port, node) {
		if (port->kind != WDA_PORT_INPUT)
			continue;
		inputs++;
		for_each_channel(channel, port)
			if (!wda_node_of(channel->from)->may_fire)
				return false;
	}
	return inputs <= 1;
}

/* Computes the least fixed point: sets may_fire only in the nodes where @rule forces it. */
static void spread(struct wda_graph *graph, bool (*rule)(struct wda_node *node))
{
	bool more = true;

	for_each_node(node, graph)
		node->may_fire = false;
	while (more) {
		more = false;
		for_each_node(node, graph) {
			if (node->may_fire || !rule(node))
				continue;
			node->may_fire = true;
			more = true;
		}
	}
}

/* Only a graph with a cycle, or with a node that has several inputs, can stall. */
bool wda_graph_can_stall(struct wda_graph *graph)
{
	spread(graph, is_downstream_only);
	for_each_node(node, graph)
		if (!node->may_fire)
			return true;
	return false;
}

/* With @notify, a graph that is still busy notifies the host when it becomes idle. */
bool wda_graph_is_stalled(struct wda_graph *graph, const struct wda_node *endpoint, bool notify)
{
	if (!graph->can_stall || !wda_schedulers_idle(graph->grid, notify))
		return false;
	spread(graph, may_fire);
	return !endpoint->may_fire;
}

static void describe_wait(FILE *file, const struct wdrt_port *port)
{
	const char *node = wda_node_of(port)->name;

	if (port->kind == WDA_PORT_INPUT) {
		if (!may_get_item(port))
			fprintf(file, "\n  %s waits for an item on %s.%s", node, node, port->name);
		return;
	}
	for_each_channel(channel, port)
		if (!may_get_room(channel))
			fprintf(file, "\n  %s waits for room in %s.%s -> %s.%s, which holds %u",
				node, node, port->name, wda_node_of(channel->to)->name,
				channel->to->name, channel->depth);
}

/* Returns 0, or -EDEADLK with an error that lists each wait that will never end. */
int wda_graph_check_stall(struct wda_graph *graph, const struct wda_node *endpoint, bool notify)
{
	char *text = NULL;
	FILE *file;
	size_t len;

	if (!wda_graph_is_stalled(graph, endpoint, notify))
		return 0;
	file = open_memstream(&text, &len);
	if (file) {
		fprintf(file, "deadlock on %s:", graph->grid->device);
		for_each_node(node, graph)
			for_each_port(port, node)
				describe_wait(file, port);
	}
	wda_fail_at_length(EDEADLK, file && !fclose(file) ? text : "deadlock");
	free(text);
	return -EDEADLK;
}
