// SPDX-License-Identifier: MIT
/*
 * Whether a push or a pull could ever succeed. An idle graph is not deadlocked as
 * such: another thread may yet push or pull elsewhere. So this works out which
 * nodes could fire once more if the host did all that it can.
 */
#include <stdlib.h>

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

/* Whether it has one input at most, and that only from nodes of which the same is known. */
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

/* Sets may_fire in as few nodes as agree with @rule. */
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

/* It takes a cycle, or a node that joins two inputs. */
bool wda_graph_can_stall(struct wda_graph *graph)
{
	spread(graph, is_downstream_only);
	for_each_node(node, graph)
		if (!node->may_fire)
			return true;
	return false;
}

/* If the graph is not idle and @ask is set, there will be news when it is. */
bool wda_graph_is_stalled(struct wda_graph *graph, const struct wda_node *edge, bool ask)
{
	if (!graph->can_stall || !wda_schedulers_idle(graph->grid, ask))
		return false;
	spread(graph, may_fire);
	return !edge->may_fire;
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

/* 0, or -EDEADLK with every wait that will never end. */
int wda_graph_check_stall(struct wda_graph *graph, const struct wda_node *edge, bool ask)
{
	char *text = NULL;
	FILE *file;
	size_t len;

	if (!wda_graph_is_stalled(graph, edge, ask))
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
